//===- Build.cpp - Which build of the compiler this is --------------------===//

#include "trigon/codegen/jit/Build.h"
#include "trigon/runtime/Runtime.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>

using namespace llvm;

static std::string readBuildId(const dl_phdr_info &file) {
  for (const auto &segment : ArrayRef(file.dlpi_phdr, file.dlpi_phnum)) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    StringRef notes(
        reinterpret_cast<const char *>(file.dlpi_addr + segment.p_vaddr),
        segment.p_memsz);
    while (segment.p_type == PT_NOTE && notes.size() >= sizeof(ElfW(Nhdr))) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
      notes = notes.substr(sizeof(*note) + alignTo(note->n_namesz, 4));
      if (note->n_type == NT_GNU_BUILD_ID)
        return toHex(notes.take_front(note->n_descsz));
      notes = notes.substr(alignTo(note->n_descsz, 4));
    }
  }
  return "";
}

/// It is read from memory, as an upgrade may have replaced the file.
static std::string identifyFileOf(const void *function) {
  std::pair<uintptr_t, std::string> search{
      reinterpret_cast<uintptr_t>(function), ""};
  auto visit = [](dl_phdr_info *file, size_t, void *data) -> int {
    auto &[address, id] = *static_cast<decltype(search) *>(data);
    for (const auto &segment : ArrayRef(file->dlpi_phdr, file->dlpi_phnum))
      if (segment.p_type == PT_LOAD &&
          address - file->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
        id = readBuildId(*file);
        return 1;
      }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.second;
}

std::string trigon::jit::identifyBuild() {
  std::string ids;
  for (const void *function :
       {reinterpret_cast<const void *>(&identifyBuild),
        reinterpret_cast<const void *>(&trigon_call),
        reinterpret_cast<const void *>(&mlir::verify),
        reinterpret_cast<const void *>(&sys::getProcessTriple)}) {
    std::string id = identifyFileOf(function);
    if (id.empty())
      return "";
    ids += id + " ";
  }
  return ids;
}
