//===- Frontend.cpp - From .tg source to the Trigon dialect ---------------===//

#include "trigon/dialect/frontend/Frontend.h"

#include "trigon/dialect/frontend/Annotations.h"
#include "trigon/dialect/frontend/Evaluator.h"
#include "trigon/dialect/frontend/Parser.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::frontend;

using TypeBindings = llvm::StringMap<std::string>;

/// Spells a number or a bool, or a constant that is defined as one.
static std::optional<std::string> spellLiteral(const ast::Module &syntax,
                                               const ast::Expr *expr) {
  using Kind = ast::Expr::Kind;
  if (expr->kind == Kind::Name && syntax.globals.contains(expr->text))
    expr = syntax.globals.at(expr->text);
  if (expr->kind == Kind::Integer)
    return std::to_string(expr->integer);
  if (expr->kind == Kind::Bool)
    return expr->text.str();
  bool isNegated = expr->kind == Kind::Unary && expr->text == "-";
  const ast::Expr &size = isNegated ? *expr->operands.front() : *expr;
  if (size.kind != Kind::Float &&
      (size.kind != Kind::Name || size.text != "inf"))
    return std::nullopt;
  std::string text = (isNegated ? "-" : "") + size.text.str();
  llvm::erase(text, '_');
  return text;
}

static FunctionInfo describe(const ast::Module &syntax,
                             const ast::Function &function) {
  FunctionInfo info{function.name.str(), function.doc};
  info.isEntry = true;
  for (const ast::Parameter &parameter : function.parameters) {
    ParameterInfo &described = info.parameters.emplace_back();
    described.name = parameter.name;
    const std::optional<ast::Type> &type = parameter.type;
    if (type)
      described.annotation = type->spelling;
    if (!type || type->isTuple()) {
      info.isEntry = false;
      continue;
    }
    described.element = type->element == "int" ? "i64" : type->element;
    if (!type->extents.empty() && !type->isHandle())
      described.rank = type->extents.size();
    else if (parameter.defaultValue && !type->isHandle())
      described.defaultValue = spellLiteral(syntax, parameter.defaultValue);
    // As in Python, only the last parameters can be left out.
    if (!described.defaultValue)
      for (ParameterInfo &earlier : info.parameters)
        earlier.defaultValue.reset();
    if (type->isVariable() &&
        !llvm::is_contained(info.typeVariables, described.element))
      info.typeVariables.push_back(described.element);
  }
  return info;
}

namespace {

/// Builds the `func.func` for one entry function.
class EntryBuilder {
public:
  EntryBuilder(const ast::Module &syntax, const ast::Function &function)
      : syntax(syntax), function(function),
        location(syntax.locate(function.position)),
        builder(location.getContext()), ir(*body, location) {}

  OwningOpRef<func::FuncOp> build(const TypeBindings &types);

private:
  std::optional<Element> getElement(const ast::Type &type,
                                    const TypeBindings &types);
  void addArgument(const ast::Parameter &parameter, const TypeBindings &types);
  Attribute addResults(const Object &object);
  DictionaryAttr withSign(NamedAttrList attributes, Element element);

  const ast::Module &syntax;
  const ast::Function &function;
  Location location;
  Builder builder;
  BlockPtr body = std::make_unique<Block>();
  Emitter ir;
  SmallVector<Argument> arguments;
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> argumentAttributes, resultAttributes;
};

} // namespace

std::optional<Element> EntryBuilder::getElement(const ast::Type &type,
                                                const TypeBindings &types) {
  Location at = syntax.locate(type.position);
  if (!type.isVariable())
    return resolveElement(ir, at, type);
  auto given = types.find(type.element);
  if (given == types.end())
    return Element::F32;
  std::optional<Element> element = parseElement(given->second);
  if (!element)
    ir.error(at) << "expected an element type for " << type.element
                 << ", but got '" << given->second << "'";
  return element;
}

DictionaryAttr EntryBuilder::withSign(NamedAttrList attributes,
                                      Element element) {
  if (element == Element::U8)
    attributes.set(signature::kUnsigned, builder.getUnitAttr());
  return attributes.getDictionary(builder.getContext());
}

void EntryBuilder::addArgument(const ast::Parameter &parameter,
                               const TypeBindings &types) {
  Location at = syntax.locate(parameter.position);
  if (!parameter.type || parameter.type->isTuple()) {
    ir.error(at) << "expected a type such as 'f32[n, d]' or 'int' for '"
                 << parameter.name << "', to compile '" << function.name
                 << "' on its own";
    return;
  }
  std::optional<Element> element = getElement(*parameter.type, types);
  if (!element)
    return;

  NamedAttrList attributes;
  attributes.set(signature::kName, builder.getStringAttr(parameter.name));
  if (parameter.type->isHandle()) {
    arguments.push_back(
        {parameter.type->isForest()
             ? Object::forest(body->addArgument(getForestType(ir), at))
             : Object::graph(body->addArgument(getGraphType(ir, *element), at),
                             *element),
         at});
    argumentAttributes.push_back(withSign(attributes, *element));
    return;
  }

  Shape shape;
  SmallVector<Attribute> extents;
  for (const ast::Expr *extent : parameter.type->extents) {
    bool isNamed = extent->kind == ast::Expr::Kind::Name;
    shape.push_back(isNamed ? Value() : ir.index(extent->integer));
    extents.push_back(isNamed ? Attribute(builder.getStringAttr(extent->text))
                              : builder.getI64IntegerAttr(extent->integer));
  }
  Value value = body->addArgument(
      shape.empty() ? ir.getType(*element) : ir.getTensorType(shape, *element),
      at);
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (!extent)
      extent = ir.measure(value, static_cast<int64_t>(axis));
  arguments.push_back({{value, *element, shape}, at});
  if (!shape.empty())
    attributes.set(signature::kShape, builder.getArrayAttr(extents));
  argumentAttributes.push_back(withSign(attributes, *element));
}

/// Returns the numbers of the results, nested as `object` is.
Attribute EntryBuilder::addResults(const Object &object) {
  if (object.is(Object::Kind::Tuple))
    return builder.getArrayAttr(llvm::map_to_vector(
        object.items, [&](const Object &item) { return addResults(item); }));
  Attribute number =
      builder.getI64IntegerAttr(static_cast<int64_t>(results.size()));
  if (ir.expect(object, Wanted::numbers(),
                "the result of '" + function.name + "'")) {
    Object settled = settle(ir, object);
    results.push_back(settled.value);
    resultAttributes.push_back(withSign({}, settled.element));
  }
  return number;
}

/// Folding and literals leave scalars behind that nothing reads.
static void eraseUnusedScalars(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
        op->getResult(0).getType().isIntOrIndexOrFloat() &&
        isOpTriviallyDead(op))
      op->erase();
  });
}

OwningOpRef<func::FuncOp> EntryBuilder::build(const TypeBindings &types) {
  for (const ast::Parameter &parameter : function.parameters)
    addArgument(parameter, types);
  if (ir.hasFailed())
    return {};
  Object result = Evaluator(syntax, ir).run({&function}, arguments);
  Attribute nesting;
  if (!result.is(Object::Kind::None))
    nesting = addResults(result);
  if (ir.hasFailed())
    return {};

  ir.create<func::ReturnOp>(results);
  auto op = func::FuncOp::create(
      location, function.name,
      builder.getFunctionType(body->getArgumentTypes(), ValueRange(results)));
  op.getBody().push_back(body.release());
  op.setAllArgAttrs(argumentAttributes);
  op.setAllResultAttrs(resultAttributes);
  if (!function.doc.empty())
    op->setAttr(signature::kDoc, builder.getStringAttr(function.doc));
  auto isTuple = [](const Object &item) {
    return item.is(Object::Kind::Tuple);
  };
  if (result.items.size() == 1 || llvm::any_of(result.items, isTuple))
    op->setAttr(signature::kReturns, nesting);
  eraseUnusedScalars(op);
  return op;
}

static OwningOpRef<ModuleOp>
buildModule(const ast::Module &syntax,
            ArrayRef<const ast::Function *> functions,
            const TypeBindings &types) {

  OwningOpRef<ModuleOp> module = ModuleOp::create(syntax.locate({}));
  bool hasFailed = false;
  for (const ast::Function *function : functions) {
    if (auto op = EntryBuilder(syntax, *function).build(types))
      module->push_back(op.release());
    else
      hasFailed = true;
  }
  if (hasFailed || failed(verify(*module)))
    return {};
  return module;
}

Program::Program(std::unique_ptr<ast::Module> syntax, MLIRContext &context)
    : syntax(std::move(syntax)), context(context) {
  context.loadDialect<TrigonDialect, func::FuncDialect>();
  for (const ast::Function *function : this->syntax->functions)
    infos.push_back(describe(*this->syntax, *function));
}

Program::~Program() = default;

std::unique_ptr<Program> Program::parse(const llvm::SourceMgr &sources,
                                        MLIRContext &context) {
  const llvm::MemoryBuffer &buffer =
      *sources.getMemoryBuffer(sources.getMainFileID());
  auto syntax = std::make_unique<ast::Module>();
  syntax->file = StringAttr::get(&context, buffer.getBufferIdentifier());
  if (buffer.getBufferSize() > kMaxSourceBytes) {
    emitError(FileLineColLoc::get(syntax->file, 1, 1))
        << "a program has at most " << kMaxSourceBytes << " bytes, but "
        << buffer.getBufferIdentifier() << " has " << buffer.getBufferSize();
    return nullptr;
  }
  syntax->text = buffer.getBuffer();
  FailureOr<std::vector<Token>> tokens = tokenize(*syntax);
  if (failed(tokens) ||
      failed(Parser(*syntax, std::move(*tokens)).parseModule()))
    return nullptr;
  return std::unique_ptr<Program>(new Program(std::move(syntax), context));
}

OwningOpRef<ModuleOp> Program::build(StringRef name,
                                     const TypeBindings &types) const {
  SmallVector<StringRef> names;
  for (const ast::Function *function : syntax->functions) {
    if (function->name == name)
      return buildModule(*syntax, function, types);
    names.push_back(function->name);
  }
  emitError(UnknownLoc::get(&context))
      << syntax->file.getValue() << " has no function '" << name << "'"
      << suggest(name, names);
  return {};
}

OwningOpRef<ModuleOp> Program::buildAll(const TypeBindings &types) const {
  SmallVector<const ast::Function *> entries;
  for (auto [function, info] : llvm::zip_equal(syntax->functions, infos))
    if (info.isEntry)
      entries.push_back(function);
  return buildModule(*syntax, entries, types);
}
