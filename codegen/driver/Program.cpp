//===- Program.cpp - A source file on its way down ------------------------===//

#include "trigon/codegen/driver/Program.h"
#include "trigon/codegen/Pipelines.h"
#include "trigon/codegen/Profiles.h"
#include "trigon/codegen/device/DeviceCode.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Stamp.h"
#include "trigon/passes/Input.h"
#include "trigon/passes/Support.h"
#include "trigon/passes/preparation/Marks.h"
#include "trigon/runtime/Runtime.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace trigon;
using llvm::Error;
using llvm::Expected;

/// On a module that is planned already: the name of its target.
static constexpr StringLiteral kPlannedFor = "trigon.planned_for";

namespace {
class RemarkCollector : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit RemarkCollector(std::vector<Remark> &remarks) : remarks(remarks) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    std::string text;
    for (const auto &part : remark.getArgs()) {
      if (!text.empty())
        text += part.key == "Reason" ? ": " : "; ";
      if (!llvm::is_contained({"Remark", "Reason", "Suggestion"}, part.key))
        text += part.key + " = ";
      text += part.val;
    }
    if (remark.getRemarkType() == llvm::remarks::Type::Missed)
      text.insert(0, "missed: ");
    remarks.push_back({SourcePosition::get(remark.getLocation()), text});
  }

private:
  std::vector<Remark> &remarks;
};
} // namespace

Expected<TypeBindings> trigon::parseTypeBindings(ArrayRef<StringRef> texts) {
  static constexpr StringLiteral kElements[] = {
      "f16", "bf16", "f32", "f64", "i8", "u8", "i32", "i64", "bool"};
  TypeBindings types;
  for (StringRef text : texts) {
    auto [variable, element] = text.split('=');
    if (element == "int")
      element = "i64";
    if (variable.empty() || !llvm::is_contained(kElements, element))
      return makeError("cannot read '{0}' as VARIABLE=TYPE; the types are: {1}",
                       text, llvm::join(ArrayRef(kElements), ", "));
    types[variable] = element;
  }
  return types;
}

Program::Program(Source source, Target target)
    : source(std::move(source)), target(std::move(target)) {
  // MLIR's parser takes no byte order mark.
  StringRef text = this->source.text;
  text.consume_front("\xef\xbb\xbf");
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBuffer(text, this->source.name), llvm::SMLoc());
  DialectRegistry registry;
  registerDialects(registry);
  registerTranslations(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  (void)remark::enableOptimizationRemarks(
      context, std::make_unique<RemarkCollector>(pendingRemarks),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {.all = "trigon",
       .passed = "trigon",
       .missed = "trigon",
       .analysis = "trigon",
       .failed = "trigon"});
}

Expected<std::unique_ptr<Program>> Program::parse(Source source, Target target,
                                                  Tuning tuning) {
  std::unique_ptr<Program> program(
      new Program(std::move(source), std::move(target)));
  if (failed(program->source.isMlir() ? program->parseModule()
                                      : program->parseLanguage()))
    return program->takeDiagnostics();
  if (Error error = program->adopt(std::move(tuning)))
    return error;
  return program;
}

LogicalResult Program::parseLanguage() {
  syntax = frontend::Program::parse(sources, context);
  if (!syntax)
    return failure();
  llvm::copy_if(syntax->functions(), std::back_inserter(entries),
                [](const auto &function) { return function.isEntry; });
  return success();
}

Error Program::adopt(Tuning given) {
  if (given.own)
    if (Error error = checkStamp(*given.own, source, target))
      return error;
  given.defaults = getDefaultProfile(target);
  tuning = std::make_shared<Tuning>(std::move(given));
  for (frontend::FunctionInfo &entry : entries)
    for (const Tunable &tunable : getTunables(entry.name)) {
      auto found = llvm::find_if(entry.parameters, [&](const auto &parameter) {
        return parameter.name == tunable.name;
      });
      if (found == entry.parameters.end() || found->rank ||
          found->element != "i64")
        return makeError("'{0}' has no parameter '{1}' of type int to tune",
                         entry.name, tunable.name);
      found->defaultValue = std::to_string(TRIGON_TUNED);
    }
  return Error::success();
}

ArrayRef<Tunable> Program::getTunables(StringRef function) const {
  if (!tuning->own)
    return {};
  auto found = tuning->own->tunables.find(function.str());
  return found == tuning->own->tunables.end() ? ArrayRef<Tunable>()
                                              : ArrayRef(found->second);
}

LogicalResult Program::parseModule() {
  constexpr int64_t kMostNesting = 1000;
  const llvm::MemoryBuffer &text =
      *sources.getMemoryBuffer(sources.getMainFileID());
  if (!isBytecode(text) && measureNesting(text.getBuffer()) > kMostNesting)
    return emitError(
               FileLineColLoc::get(&context, text.getBufferIdentifier(), 1, 1))
           << "MLIR may nest at most " << kMostNesting << " deep";
  // StableHLO's ops and torch-mlir's are matched by name.
  context.allowUnregisteredDialects();
  parsedModule = parseSourceFile<ModuleOp>(sources, &context);
  if (!parsedModule) {
    if (StringRef(diagnostics).contains("custom op"))
      diagnostics += "note: ops of dialects that Trigon does not link must be "
                     "in MLIR's generic form";
    return failure();
  }
  auto planned = (*parsedModule)->getAttrOfType<StringAttr>(kPlannedFor);
  if (planned && planned != getTargetName(target.kind))
    return parsedModule->emitError("this module was planned for the target '")
           << planned.getValue() << "', not '" << getTargetName(target.kind)
           << "'";
  if (!planned && failed(raiseModule()))
    return failure();
  for (auto function : parsedModule->getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    if (failed(verifySignature(function)))
      return failure();
    entries.push_back(getFunctionInfo(function));
  }
  return success();
}

LogicalResult Program::raiseModule() {
  auto findForeign = [](Operation *op) {
    return WalkResult(success(isCompilable(op) ||
                              isa<ModuleOp, func::CallOp, func::FuncOp>(op)));
  };
  if (!parsedModule->walk(findForeign).wasInterrupted())
    return success();
  PassManager pm = PassManager::on<ModuleOp>(&context);
  pm.addPass(createRaisePass({.inexact = source.isInexact, .whole = true}));
  LogicalResult result = pm.run(*parsedModule);
  raisingRemarks = std::exchange(pendingRemarks, {});
  return result;
}

Error Program::takeDiagnostics() {
  std::string text = StringRef(diagnostics).rtrim().str();
  diagnostics.clear();
  if (text.empty())
    return makeError("{0} could not be compiled", source.name);
  return llvm::make_error<Diagnostics>(text, llvm::inconvertibleErrorCode());
}

Expected<const frontend::FunctionInfo &>
Program::findEntry(StringRef name) const {
  if (name.empty() && entries.size() == 1)
    return entries.front();
  SmallVector<StringRef> names;
  for (const frontend::FunctionInfo &entry : entries) {
    if (entry.name == name)
      return entry;
    names.push_back(entry.name);
  }
  if (syntax && llvm::any_of(syntax->functions(), [&](const auto &function) {
        return function.name == name;
      }))
    return makeError("'{0}' cannot be called from outside {1}: give each of "
                     "its parameters a type",
                     name, source.name);
  if (names.empty() && syntax && !syntax->functions().empty())
    return makeError("{0} has no function that can be called from outside: "
                     "each parameter needs a type",
                     source.name);
  if (names.empty())
    return makeError("{0} defines no {1}function", source.name,
                     syntax ? "" : "public ");
  if (name.empty())
    return makeError("{0} has several functions; name one of: {1}", source.name,
                     llvm::join(names, ", "));
  return makeError("{0} has no function '{1}'; it has: {2}", source.name, name,
                   llvm::join(names, ", "));
}

/// Whether `accept` takes some binding of `variables` to common element types.
static bool anyBinding(ArrayRef<std::string> variables, TypeBindings &types,
                       function_ref<bool()> accept) {
  if (variables.empty())
    return accept();
  for (const char *element : {"f32", "f64", "i32", "i64", "u8"}) {
    types[variables.front()] = element;
    if (anyBinding(variables.drop_front(), types, accept))
      return true;
  }
  return false;
}

Error Program::check(StringRef name) {
  if (!syntax)
    return Error::success();
  constexpr size_t kMostVariables = 3;
  std::vector<std::string> reports;
  for (const frontend::FunctionInfo &entry : entries) {
    if (!name.empty() && entry.name != name)
      continue;
    // With more variables there are too many bindings; its call will tell.
    if (entry.typeVariables.size() > kMostVariables)
      continue;
    TypeBindings types;
    std::string firstReport;
    bool isRight = anyBinding(entry.typeVariables, types, [&] {
      if (syntax->build(entry.name, types))
        return true;
      std::string report = toString(takeDiagnostics());
      if (firstReport.empty())
        firstReport = report;
      return false;
    });
    if (!isRight && !llvm::is_contained(reports, firstReport))
      reports.push_back(firstReport);
  }
  diagnostics = llvm::join(reports, "\n");
  return reports.empty() ? Error::success() : takeDiagnostics();
}

Error Program::checkVariant(StringRef family, StringRef variant) {
  std::map<std::string, std::vector<std::string>, std::less<>> families = {
      {"search",
       {"plain", "dense", "quantized", "projected", "landmarks", "tree",
        "carried"}},
      {"select", {"stream", "radix"}},
      {"sort", {"warpsort", "merge", "radix"}},
      {"graph", {"csr", "frontier", "shards", "windows"}},
      {"forest",
       {"direct", "shared-data", "shared-forest", "split-forest", "walk",
        "ranked"}}};
  auto isKnown = [&] {
    auto found = families.find(family);
    return found != families.end() &&
           llvm::is_contained(found->second, variant);
  };
  if (isKnown())
    return Error::success();

  // An MLIR module may bring choices of its own.
  auto add = [&](auto choice) {
    if (isInternal(choice.getFamily()))
      return;
    std::vector<std::string> &names = families[choice.getFamily().str()];
    for (StringRef name :
         choice.getNames().template getAsValueRange<StringAttr>())
      if (!llvm::is_contained(names, name))
        names.push_back(name.str());
  };
  if (parsedModule)
    parsedModule->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<ChoiceOp, DispatchOp>(add);
    });
  if (isKnown())
    return Error::success();

  auto found = families.find(family);
  if (found == families.end())
    return makeError("unknown family of variants '{0}'; expected one of: {1}",
                     family,
                     llvm::join(llvm::make_first_range(families), ", "));
  return makeError("unknown {0} variant '{1}'; expected one of: {2}", family,
                   variant, llvm::join(found->second, ", "));
}

OwningOpRef<ModuleOp> Program::build(StringRef name,
                                     const TypeBindings &types) {
  if (syntax)
    return name.empty() ? syntax->buildAll(types) : syntax->build(name, types);
  OwningOpRef<ModuleOp> module = parsedModule->clone();
  for (auto function : module->getOps<func::FuncOp>())
    if (!name.empty() && function.getName() != name)
      function.setPrivate();
  return module;
}

/// Marks the parameters of `function` that `stages` bind.
static Error markBound(func::FuncOp function, const Stages &stages) {
  Builder builder(function.getContext());
  SmallVector<std::string> names;
  for (const auto &parameter : getFunctionInfo(function).parameters) {
    // A name that comes from a position would change with it.
    function.setArgAttr(names.size(), signature::kName,
                        builder.getStringAttr(parameter.name));
    names.push_back(parameter.name);
  }
  for (auto [stage, bound] : llvm::enumerate(stages)) {
    if (bound.empty())
      return makeError("name a parameter of '{0}' to bind", function.getName());
    for (const std::string &name : bound) {
      size_t number = llvm::find(names, name) - names.begin();
      if (number == names.size())
        return makeError("cannot bind '{0}': the parameters of '{1}' are: {2}",
                         name, function.getName(), llvm::join(names, ", "));
      if (function.getArgAttr(number, kBoundAttrName))
        return makeError("cannot bind '{0}' twice", name);
      function.setArgAttr(number, kBoundAttrName,
                          builder.getI64IntegerAttr(int64_t(stage)));
    }
  }
  return Error::success();
}

/// Lists the functions of the `wanted` entries, and erases what they do not
/// use.
static void findFunctions(Plan &plan, ArrayRef<StringRef> wanted,
                          TargetKind target) {
  ModuleOp module = *plan.module;
  DenseSet<Operation *> units;
  for (StringRef entry : wanted) {
    using enum PlannedFunction::Part;
    auto add = [&](func::FuncOp function, PlannedFunction::Part part) {
      PlannedFunction &planned = plan.functions.emplace_back(
          PlannedFunction::get(function, entry, part, target));
      units.insert_range(planned.units);
      for (func::FuncOp variant : llvm::drop_begin(planned.units))
        variant.setPrivate();
    };
    auto function = module.lookupSymbol<func::FuncOp>(entry);
    auto binder = function->getAttrOfType<FlatSymbolRefAttr>(kBinderAttrName);
    add(function, binder ? Rest : Whole);
    if (binder)
      add(module.lookupSymbol<func::FuncOp>(binder), Binder);
  }
  // Calls are inlined by now, so no other function is needed.
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (!units.contains(function) && function.symbolKnownUseEmpty(module))
      function.erase();
}

Expected<Plan> Program::plan(StringRef name, const TypeBindings &types,
                             const Stages &stages) {
  if (!name.empty() || entries.empty())
    if (Error error = findEntry(name).takeError())
      return error;
  Plan plan{build(name, types)};
  if (!plan.module)
    return takeDiagnostics();
  ModuleOp module = *plan.module;
  for (const Remark &remark : raisingRemarks)
    if (!llvm::is_contained(plan.remarks, remark))
      plan.remarks.push_back(remark);
  SmallVector<StringRef> wanted;
  for (const frontend::FunctionInfo &entry : entries)
    if (name.empty() || entry.name == name)
      wanted.push_back(entry.name);

  bool isPlanned = module->hasAttr(kPlannedFor);
  if (isPlanned && !stages.empty())
    return makeError("cannot bind arguments in {0}, which is planned already",
                     source.name);
  if (!stages.empty())
    for (StringRef entry : wanted)
      if (Error error =
              markBound(module.lookupSymbol<func::FuncOp>(entry), stages))
        return error;
  for (StringRef entry : wanted) {
    if (getTunables(entry).empty())
      continue;
    if (isPlanned)
      return makeError("cannot tune arguments in {0}, which is planned already",
                       source.name);
    auto names = llvm::map_to_vector(
        cantFail(findEntry(entry)).parameters,
        [](const auto &parameter) { return parameter.name; });
    leaveArgumentsOpen(module.lookupSymbol<func::FuncOp>(entry), names,
                       getTunables(entry));
  }
  auto buildPipeline = [&](OpPassManager &pm) {
    buildPlanningPipeline(pm, target, tuning);
  };
  if (!isPlanned)
    if (Error error = run(buildPipeline, module, plan.remarks))
      return error;
  module->setAttr(kPlannedFor,
                  StringAttr::get(&context, getTargetName(target.kind)));

  findFunctions(plan, wanted, target.kind);
  return plan;
}

Expected<Plan> Program::restore(StringRef bytecode, StringRef name) {
  // It was verified before it was written.
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  Plan plan{parseSourceString<ModuleOp>(bytecode, config)};
  if (!plan.module)
    return takeDiagnostics();
  findFunctions(plan, name, target.kind);
  return plan;
}

Error Program::lower(ModuleOp units, std::vector<Remark> &remarks) {
  // Units are called through slots, so none may be dropped as unused.
  for (auto function : units.getOps<func::FuncOp>())
    if (!function.isDeclaration())
      function.setPublic();
  return run([&](OpPassManager &pm) { buildLoweringPipeline(pm, target); },
             units, remarks);
}

Error Program::run(function_ref<void(OpPassManager &)> buildPipeline,
                   ModuleOp module, std::vector<Remark> &remarks) {
  PassManager pm = PassManager::on<ModuleOp>(&context);
  buildPipeline(pm);
  // Verifying after every pass would be a tenth of a cold start.
  pm.enableVerifier(false);
  LogicalResult result =
      success(succeeded(pm.run(module)) && succeeded(verify(module)));
  for (Remark &remark : std::exchange(pendingRemarks, {}))
    if (!llvm::is_contained(remarks, remark))
      remarks.push_back(std::move(remark));
  return failed(result) ? takeDiagnostics() : Error::success();
}

void trigon::renameBody(func::FuncOp function) {
  std::string name = (function.getName() + "_body").str();
  while (SymbolTable::lookupSymbolIn(function->getParentOp(), name))
    name += '_';
  function.setName(name);
}
