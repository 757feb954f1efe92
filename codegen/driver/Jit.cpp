//===- Jit.cpp - Compiling each unit on its first use ---------------------===//

#include "trigon/codegen/driver/Jit.h"
#include "trigon/codegen/device/DeviceCode.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Explain.h"
#include "trigon/codegen/driver/Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

#include <atomic>
#include <chrono>
#include <mutex>
#include <pthread.h>

using namespace mlir;
using namespace trigon;
using llvm::Error;
using llvm::Expected;
namespace orc = llvm::orc;

/// One compilation runs at a time, and fork() waits for it: a child must not
/// inherit a lock of LLVM's that another thread holds.
static std::unique_lock<std::mutex> lockCompiler() {
  static std::mutex mutex;
  [[maybe_unused]] static int registered = pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return std::unique_lock(mutex);
}

using Clock = std::chrono::steady_clock;

static double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Jit::Backend {
  Machine machine;
  std::unique_ptr<orc::LLJIT> linker;
  /// What the linker has said of the current object.
  std::string linkErrors;
  unsigned objects = 0;

  Error startLinker();
  Expected<TrigonUnit> link(StringRef object, StringRef symbol);
};

Error Jit::Backend::startLinker() {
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

Expected<TrigonUnit> Jit::Backend::link(StringRef object, StringRef symbol) {
  if (!linker)
    if (Error error = startLinker())
      return error;
  // A library for each unit, so that their symbols never clash.
  auto library = linker->createJITDylib("unit" + std::to_string(objects++));
  if (!library)
    return library.takeError();
  if (Error error = linker->addObjectFile(
          *library, llvm::MemoryBuffer::getMemBufferCopy(object, symbol)))
    return error;
  auto address = linker->lookup(*library, symbol);
  if (!address)
    return makeError("{0}{1}", std::exchange(linkErrors, ""),
                     toString(address.takeError()));
  return address->toPtr<TrigonUnit>();
}

Jit::Jit(std::unique_ptr<Program> program, std::unique_ptr<Backend> backend)
    : program(std::move(program)), backend(std::move(backend)) {}

Jit::~Jit() {
  auto lock = lockCompiler();
  functions.clear();
  backend.reset();
  program.reset();
}

Expected<std::unique_ptr<Jit>> Jit::create(Source source, Target target,
                                           Tuning tuning) {
  auto lock = lockCompiler();
  Expected<Machine> machine = Machine::create(target.cpu);
  if (!machine)
    return machine.takeError();
  if (Error error = machine->checkRunsHere())
    return error;
  auto program =
      Program::parse(std::move(source), std::move(target), std::move(tuning));
  if (!program)
    return program.takeError();
  return std::unique_ptr<Jit>(new Jit(
      std::move(*program), std::make_unique<Backend>(std::move(*machine))));
}

Error Jit::check(StringRef name) {
  auto lock = lockCompiler();
  return program->check(name);
}

Error Jit::checkVariant(StringRef family, StringRef variant) {
  auto lock = lockCompiler();
  return program->checkVariant(family, variant);
}

Expected<JitFunction &> Jit::specialize(StringRef name,
                                        const TypeBindings &types,
                                        const Stages &stages) {
  auto lock = lockCompiler();
  auto entry = program->findEntry(name);
  if (!entry)
    return entry.takeError();
  std::string key = entry->name;
  for (const std::string &variable : entry->typeVariables)
    key += "," + (types.contains(variable) ? types.at(variable) : "f32");
  for (const std::vector<std::string> &names : stages)
    key += ";" + llvm::join(names, ",");
  if (auto found = functions.find(key); found != functions.end())
    return found->second;

  Clock::time_point start = Clock::now();
  Expected<Plan> plan = program->plan(entry->name, types, stages);
  if (!plan)
    return plan.takeError();
  return functions
      .try_emplace(key, *this, Specialization{entry->name, types, stages},
                   std::move(*plan), secondsSince(start))
      .first->second;
}

Expected<TrigonUnit> Jit::compile(Plan &plan, size_t part, int64_t unit) {
  // The other units are only declared.
  func::FuncOp wanted = plan.functions[part].units[unit], clone;
  OwningOpRef<ModuleOp> module = ModuleOp::create(plan.module->getLoc());
  (*module)->setAttrs((*plan.module)->getAttrDictionary());
  for (Operation &op : *plan.module->getBody()) {
    bool isOther = isa<func::FuncOp>(op) && &op != wanted;
    Operation *copy = isOther ? op.cloneWithoutRegions() : op.clone();
    module->push_back(copy);
    if (isOther)
      cast<func::FuncOp>(copy).setPrivate();
    else if (&op == wanted)
      clone = cast<func::FuncOp>(copy);
  }
  if (unit == 0)
    renameBody(clone);
  StringRef symbol = clone.getName();

  if (Error error = program->lower(*module, plan.remarks))
    return error;
  llvm::LLVMContext llvmContext;
  std::unique_ptr<llvm::Module> code = translateToLLVM(
      *module, llvmContext, program->getTarget(), backend->machine.get());
  if (!code)
    return program->takeDiagnostics();
  if (Error error = backend->machine.optimize(*code))
    return error;
  auto object = backend->machine.compile(*code);
  if (!object)
    return object.takeError();
  return backend->link(*object, symbol);
}

template <size_t Number>
void JitFunction::addPart() {
  const PlannedFunction &planned = plan.functions[Number];
  Part &part = parts.emplace_back();
  part.slots.resize(planned.units.size());
  part.errors.resize(planned.units.size());
  part.function = {
      TRIGON_ABI_VERSION, planned.description.c_str(), part.slots.data(),
      [](void *self, int64_t unit, const char **error) {
        return static_cast<JitFunction *>(self)->getUnit(Number, unit, error);
      },
      this};
}

JitFunction::JitFunction(Jit &jit, Specialization specialization, Plan plan,
                         double planningSeconds)
    : jit(jit), specialization(std::move(specialization)),
      plan(std::move(plan)), compileSeconds(planningSeconds) {
  addPart<0>();
  if (this->plan.functions.size() > 1)
    addPart<1>();
}

Expected<JitFunction &>
JitFunction::bind(std::vector<std::string> names) const {
  Stages stages = specialization.stages;
  llvm::sort(stages.emplace_back(std::move(names)));
  return jit.specialize(specialization.name, specialization.types, stages);
}

TrigonUnit JitFunction::getUnit(size_t part, int64_t unit, const char **error) {
  auto lock = lockCompiler();
  auto &[slots, errors, function] = parts[part];
  // The runtime reads the slots without the lock.
  std::atomic_ref slot(slots[unit]);
  if (!slot.load() && errors[unit].empty()) {
    Clock::time_point start = Clock::now();
    if (Expected<TrigonUnit> code = jit.compile(plan, part, unit))
      slot.store(*code);
    else
      errors[unit] = toString(code.takeError());
    compileSeconds += secondsSince(start);
  }
  *error = errors[unit].c_str();
  return slot.load();
}

size_t JitFunction::countResults() const {
  func::FuncOp body = plan.functions.front().units.front();
  return body.getNumResults();
}

double JitFunction::getCompileSeconds() const {
  auto lock = lockCompiler();
  return compileSeconds;
}

std::string JitFunction::explain(StringRef report) const {
  auto lock = lockCompiler();
  return trigon::explain(*jit.program, plan, report) +
         llvm::formatv("compile time: {0:f3} s\n", compileSeconds).str();
}
