//===- Exports.cpp - What a built library shows to C ----------------------===//

#include "trigon/codegen/driver/Exports.h"
#include "trigon/codegen/driver/Machine.h"
#include "trigon/codegen/driver/Program.h"
#include "trigon/runtime/Runtime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using trigon::Export;
using Part = trigon::PlannedFunction::Part;

/// Whether C, C++, their libraries or ours may already use `name`.
static bool isTaken(const std::string &name) {
  static const Regex reserved(
      "^([0-9_].*|(trigon|Trigon|TRIGON).*|.*_(t|MIN|MAX)|NULL|"
      "alignas|alignof|and_eq|asm|assert|atexit|auto|bitand|bitor|bool|break|"
      "case|catch|char|class|co_await|co_return|co_yield|compl|complex|concept|"
      "const|const_cast|consteval|constexpr|constinit|continue|decltype|"
      "default|delete|do|double|dynamic_cast|else|enum|errno|explicit|export|"
      "extern|false|float|for|friend|goto|if|inline|int|linux|long|main|"
      "mutable|namespace|new|noexcept|not_eq|nullptr|offsetof|operator|or_eq|"
      "private|protected|public|register|reinterpret_cast|requires|restrict|"
      "return|short|signed|sizeof|static|static_assert|static_cast|std|struct|"
      "switch|template|this|thread_local|throw|true|try|typedef|typeid|"
      "typename|typeof|union|unix|unsigned|using|virtual|void|volatile|while|"
      "xor|xor_eq)$");
  // A library's symbols include those of the libraries that it needs.
  auto defines = [&](const std::string &path) {
    return sys::DynamicLibrary::getPermanentLibrary(path.c_str())
               .getAddressOfSymbol(name.c_str()) != nullptr;
  };
  return reserved.match(name) || defines("libm.so.6") ||
         defines(trigon::getRuntimePath());
}

static std::string getDescriptorSymbol(const Export &entry) {
  return "trigon_function_" + entry.symbol;
}

std::vector<Export> trigon::nameExports(const Plan &plan) {
  StringSet<> used;
  for (const PlannedFunction &function : plan.functions)
    used.insert(function.info.name);

  std::vector<Export> exports;
  for (const PlannedFunction &function : plan.functions) {
    std::string symbol = function.info.name;
    std::ranges::replace_if(symbol, [](char c) { return !isAlnum(c); }, '_');
    if (symbol != function.info.name || isTaken(symbol)) {
      do
        symbol.insert(0, "tg_");
      while (!used.insert(symbol).second);
    }
    renameBody(function.units.front());
    Export &entry = exports.emplace_back(&function, symbol);
    for (mlir::func::FuncOp unit : function.units)
      entry.units.push_back(unit.getName().str());
  }
  return exports;
}

static void defineExport(Module &module, const Export &entry,
                         ArrayRef<Constant *> units) {
  IRBuilder<> b(module.getContext());
  PointerType *pointer = b.getPtrTy();
  auto defineGlobal = [&](Constant *value, bool isConstant,
                          GlobalValue::LinkageTypes linkage,
                          const Twine &name) {
    return new GlobalVariable(module, value->getType(), isConstant, linkage,
                              value, name);
  };
  Constant *slots = defineGlobal(
      ConstantArray::get(ArrayType::get(pointer, units.size()), units),
      /*isConstant=*/false, GlobalValue::PrivateLinkage,
      entry.symbol + ".units");
  Constant *description = b.CreateGlobalString(
      entry.function->description, entry.symbol + ".description", 0, &module);
  Constant *null = ConstantPointerNull::get(pointer);
  GlobalVariable *descriptor = defineGlobal(
      ConstantStruct::getAnon({b.getInt64(TRIGON_ABI_VERSION), description,
                               slots, null, null, null, null}),
      /*isConstant=*/true, GlobalValue::ExternalLinkage,
      getDescriptorSymbol(entry));
  if (entry.function->part != Part::Whole)
    return;
  // Two libraries in one process may each have a function of this name.
  Constant *ownDescriptor = GlobalAlias::create(
      GlobalValue::PrivateLinkage, entry.symbol + ".function", descriptor);

  if (GlobalValue *hidden = module.getNamedValue(entry.symbol))
    hidden->setName(entry.symbol + ".hidden");
  Function *function = Function::Create(
      FunctionType::get(b.getInt32Ty(), {pointer, pointer, pointer}, false),
      Function::ExternalLinkage, entry.symbol, module);
  b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  FunctionCallee call = module.getOrInsertFunction(
      "trigon_call", b.getInt32Ty(), pointer, pointer, pointer, pointer);
  b.CreateRet(b.CreateCall(call, {function->getArg(0), ownDescriptor,
                                  function->getArg(1), function->getArg(2)}));
}

void trigon::defineExports(Module &module, ArrayRef<Export> exports) {
  for (GlobalValue &value : module.global_values())
    if (!value.isDeclaration() && value.hasExternalLinkage())
      value.setLinkage(GlobalValue::InternalLinkage);
  // An entry may take a unit's name, so all the units are found first.
  std::vector<std::vector<Constant *>> units(exports.size());
  for (auto [entry, list] : zip(exports, units))
    for (const std::string &unit : entry.units)
      list.push_back(module.getFunction(unit));
  for (auto [entry, list] : zip(exports, units))
    defineExport(module, entry, list);
}

/// Prints `text` so that nothing in it can end the comment or start a trigraph.
static void printComment(raw_ostream &os, StringRef text) {
  os << "/*";
  for (StringRef line : split(text.rtrim(), '\n')) {
    os << (line.empty() ? "\n *" : "\n * ");
    char last = ' ';
    for (char c : line) {
      if (is_contained({"*/", "/*", "??"}, std::string{last, c}))
        os << ' ';
      last = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
      os << last;
    }
  }
  os << "\n */\n";
}

/// A line for each result, such as "results[0]: f32 array of rank 2".
static std::string listResults(const trigon::PlannedFunction &function) {
  std::string text;
  json::Value description = cantFail(json::parse(function.description));
  for (auto [index, value] :
       enumerate(*description.getAsObject()->getArray("results"))) {
    const json::Object &result = *value.getAsObject();
    text += formatv("results[{0}]: {1}", index, result.getString("type"));
    if (const json::Array *shape = result.getArray("shape"))
      text += formatv(" array of rank {0}", shape->size());
    text += '\n';
  }
  return text;
}

void trigon::printHeader(raw_ostream &os, ArrayRef<Export> exports) {
  os << "/* Written by `trigon build`. Link with the library beside this file, "
        "and with\n * -lTrigonRuntime. */\n\n"
        "#include \"trigon/runtime/Forest.h\"\n"
        "#include \"trigon/runtime/Graph.h\"\n"
        "#include \"trigon/runtime/Runtime.h\"\n\n"
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n";
  for (const Export &entry : exports) {
    const frontend::FunctionInfo &info = entry.function->info;
    Part part = entry.function->part;
    StringRef use = part == Part::Rest
                        ? "Call a copy that trigon_prepare has filled.\n"
                    : part == Part::Binder ? "The binder, for trigon_prepare.\n"
                                           : "";
    printComment(os, formatSignature(info) + "\n\n" +
                         (info.doc.empty() ? "" : info.doc + "\n\n") +
                         use.str() + listResults(*entry.function));
    if (part == Part::Whole)
      os << "TrigonStatus " << entry.symbol
         << "(TrigonContext *context, const TrigonValue *arguments,\n"
            "    TrigonValue *results);\n";
    os << "extern const TrigonFunction " << getDescriptorSymbol(entry)
       << ";\n\n";
  }
  os << "#ifdef __cplusplus\n}\n#endif\n";
}
