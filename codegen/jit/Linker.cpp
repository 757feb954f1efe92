//===- Linker.cpp - Object files become code in this process --------------===//

#include "trigon/codegen/jit/Linker.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Machine.h"

#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace llvm;
using namespace trigon;
using jit::Linker;

Linker::Linker() = default;
Linker::~Linker() = default;

Error Linker::start() {
  // Python loads us with RTLD_LOCAL, so the process's own symbols need not
  // hold the runtime's, or those of the C libraries beneath it.
  auto addLibraries = [](orc::LLJIT &jit) -> Expected<orc::JITDylibSP> {
    orc::JITDylib &libraries =
        jit.getExecutionSession().createBareJITDylib("libraries");
    for (const std::string &path : {getRuntimePath(), std::string("libm.so.6"),
                                    std::string("libgcc_s.so.1")}) {
      auto generator = orc::DynamicLibrarySearchGenerator::Load(
          path.c_str(), jit.getDataLayout().getGlobalPrefix());
      if (!generator)
        return generator.takeError();
      libraries.addGenerator(std::move(*generator));
    }
    return &libraries;
  };
  if (Error error = orc::LLJITBuilder()
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .setProcessSymbolsJITDylibSetup(addLibraries)
                        .create()
                        .moveInto(linker))
    return error;
  linker->getExecutionSession().setErrorReporter(
      [this](Error error) { linkErrors += toString(std::move(error)) + "\n"; });
  return Error::success();
}

Expected<TrigonUnit> Linker::link(StringRef object, StringRef symbol) {
  if (!linker)
    if (Error error = start())
      return error;
  // A library for each unit, so that their symbols never clash.
  auto library = linker->createJITDylib("unit" + std::to_string(objects++));
  if (!library)
    return library.takeError();
  if (Error error = linker->addObjectFile(
          *library, MemoryBuffer::getMemBufferCopy(object, symbol)))
    return error;
  auto address = linker->lookup(*library, symbol);
  if (!address)
    return makeError("{0}{1}", std::exchange(linkErrors, ""),
                     toString(address.takeError()));
  return address->toPtr<TrigonUnit>();
}
