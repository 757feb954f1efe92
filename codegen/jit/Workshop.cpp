//===- Workshop.cpp - One thread's compiler -------------------------------===//

#include "trigon/codegen/jit/Workshop.h"
#include "trigon/codegen/device/DeviceCode.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/jit/Cache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::jit;
using llvm::Error;
using llvm::Expected;

std::string Specialization::getKey() const {
  std::string key = name;
  auto variables = llvm::to_vector(types.keys());
  llvm::sort(variables);
  for (StringRef variable : variables)
    key += ("," + variable + "=" + types.at(variable)).str();
  for (const std::vector<std::string> &names : stages)
    key += ";" + llvm::join(names, ",");
  return key;
}

Specialization Specialization::fromKey(StringRef key) {
  auto [call, bound] = key.split(';');
  auto [name, types] = call.split(',');
  Specialization specialization{name.str(), {}, {}};
  for (StringRef binding : llvm::split(types, ','))
    if (!binding.empty())
      specialization.types[binding.split('=').first] =
          binding.split('=').second;
  for (StringRef stage : llvm::split(bound, ';'))
    if (auto names = llvm::to_vector(llvm::split(stage, ',')); !stage.empty())
      specialization.stages.emplace_back(names.begin(), names.end());
  return specialization;
}

Expected<std::unique_ptr<Workshop>>
Workshop::create(Source source, Target target, Tuning tuning) {
  Expected<Machine> machine = Machine::create(target.cpu);
  if (!machine)
    return machine.takeError();
  if (Error error = machine->checkRunsHere())
    return error;
  auto program =
      Program::parse(std::move(source), std::move(target), std::move(tuning));
  if (!program)
    return program.takeError();
  return std::unique_ptr<Workshop>(
      new Workshop(std::move(*machine), std::move(*program)));
}

Expected<std::string> Workshop::plan(const Specialization &specialization) {
  const auto &[name, types, stages] = specialization;
  Expected<Plan> plan = program->plan(name, types, stages);
  if (!plan)
    return plan.takeError();
  std::string image = PlanImage::write(*plan, specialization.getKey() + "|");
  plans.try_emplace(digest({image}), std::move(*plan));
  return image;
}

Expected<Plan &> Workshop::restore(const PlanImage &image, StringRef name) {
  if (auto found = plans.find(image.digest); found != plans.end())
    return found->second;
  Expected<Plan> plan = program->restore(image.bytecode, name);
  if (!plan)
    return plan.takeError();
  return plans.try_emplace(image.digest, std::move(*plan)).first->second;
}

/// A copy of `whole` that only declares the functions other than `wanted`.
static OwningOpRef<ModuleOp> isolate(ModuleOp whole, Operation *wanted) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(whole.getLoc());
  (*module)->setAttrs(whole->getAttrDictionary());
  for (Operation &op : *whole.getBody()) {
    bool isOther = isa<func::FuncOp>(op) && &op != wanted;
    Operation *copy = isOther ? op.cloneWithoutRegions() : op.clone();
    module->push_back(copy);
    if (isOther)
      cast<func::FuncOp>(copy).setPrivate();
  }
  return module;
}

Expected<std::string> Workshop::compile(const PlanImage &image, StringRef name,
                                        StringRef unit,
                                        function_ref<bool()> shouldStop) {
  Expected<Plan &> plan = restore(image, name);
  if (!plan)
    return plan.takeError();
  OwningOpRef<ModuleOp> module =
      isolate(*plan->module, plan->module->lookupSymbol(unit));
  auto function = module->lookupSymbol<func::FuncOp>(unit);
  if (!function)
    return makeError("the plan has no unit '{0}'", unit);
  if (llvm::any_of(image.parts, [&](const auto &part) {
        return part.units.front() == unit;
      }))
    renameBody(function);
  UnitImage result{function.getName().str(), {}, {}};

  auto checkWanted = [&] {
    return shouldStop() ? makeError("stopped") : Error::success();
  };
  if (Error error = checkWanted())
    return error;
  if (Error error = program->lower(*module, result.remarks))
    return error;
  if (Error error = checkWanted())
    return error;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translateToLLVM(*module, context, program->getTarget(), machine.get());
  if (!code)
    return program->takeDiagnostics();
  if (Error error = machine.optimize(*code))
    return error;
  if (Error error = checkWanted())
    return error;
  auto object = machine.compile(*code);
  if (!object)
    return object.takeError();
  result.object = *object;
  return result.write();
}
