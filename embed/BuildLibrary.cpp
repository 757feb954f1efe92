//===- BuildLibrary.cpp - Compiles outlined functions, and calls them -----===//

#include "trigon/codegen/driver/AheadOfTime.h"
#include "trigon/embed/Embed.h"
#include "trigon/passes/Scalar.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

constexpr StringLiteral kCall = "trigon_host_call",
                        kCollect = "trigon_host_collect";

static Type toBufferType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType())
                : type;
}

static int64_t countWords(TypeRange types) {
  return llvm::sum_of(llvm::map_range(types, [](Type type) -> int64_t {
    return isa<ShapedType>(type) ? 1 + cast<ShapedType>(type).getRank() : 1;
  }));
}

static Type getBitsType(Type type) {
  return isa<FloatType>(type)
             ? IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth())
             : type;
}

static Value reinterpret(ArrayBuilder &b, Value value, Type type) {
  return value.getType() == type ? value
                                 : arith::BitcastOp::create(b, type, value);
}

/// A function that writes its other arguments to the words of runtime/Host.h,
/// from `next` on, and calls `descriptor`; or, without one, collects. As its
/// arguments, the buffers stay alive.
static func::FuncOp addStub(func::FuncOp function, TypeRange types,
                            int64_t next, LLVM::GlobalOp descriptor,
                            SymbolTable &symbols) {
  ArrayBuilder b(function);
  Type i64 = b.getI64Type();
  SmallVector<Type> parameters{
      MemRefType::get(countWords(function.getArgumentTypes()) +
                          countWords(function.getResultTypes()),
                      i64)};
  llvm::append_range(parameters, llvm::map_range(types, toBufferType));
  auto stub = func::FuncOp::create(
      b.getLoc(),
      (function.getName() + (descriptor ? "_call" : "_collect")).str(),
      b.getFunctionType(parameters, {}));
  stub.setPrivate();
  symbols.insert(stub, function->getIterator());
  b.setInsertionPointToStart(stub.addEntryBlock());
  Value words = stub.getArgument(0);
  auto put = [&](Value value) {
    memref::StoreOp::create(b, Scalar(b, value).to(i64), words,
                            b.index(next++));
  };
  auto addressOf = [&](Value buffer) -> Value {
    return Scalar(b, memref::ExtractAlignedPointerAsIndexOp::create(b, buffer))
        .to(i64);
  };
  for (Value argument : stub.getArguments().drop_front()) {
    auto array = dyn_cast<MemRefType>(argument.getType());
    put(array ? addressOf(argument)
              : reinterpret(b, argument, getBitsType(argument.getType())));
    for (int64_t axis : llvm::seq(array ? array.getRank() : 0))
      put(b.createOrFold<memref::DimOp>(argument, axis));
  }
  Values passed{addressOf(words)};
  if (descriptor)
    passed.insert(passed.begin(),
                  LLVM::PtrToIntOp::create(
                      b, i64, LLVM::AddressOfOp::create(b, descriptor)));
  func::CallOp::create(b, descriptor ? kCall : kCollect, TypeRange(), passed);
  func::ReturnOp::create(b);
  return stub;
}

/// A result that is only copied into the host's buffer is no concern of the
/// host's.
static void replaceResult(ArrayBuilder &b, Value old, memref::AllocOp buffer) {
  auto view = old.hasOneUse()
                  ? dyn_cast<bufferization::ToBufferOp>(*old.user_begin())
                  : nullptr;
  auto copy = view && view->hasOneUse()
                  ? dyn_cast<memref::CopyOp>(*view->user_begin())
                  : nullptr;
  if (!copy || copy->getBlock() != buffer->getBlock() ||
      copy.getSource() != view.getResult())
    return old.replaceAllUsesWith(bufferization::ToTensorOp::create(
        b, old.getType(), buffer, /*restrict=*/true, /*writable=*/true));
  copy.getSourceMutable().assign(buffer);
  view.erase();
  freeByHand(buffer, copy);
}

static void callOnBuffers(func::CallOp call, func::FuncOp start,
                          func::FuncOp collect) {
  ArrayBuilder b(call);
  b.setInsertionPointToStart(
      &call->getParentWithTrait<OpTrait::AutomaticAllocationScope>()
           ->getRegion(0)
           .front());
  Value words = memref::AllocaOp::create(
      b, cast<MemRefType>(start.getArgumentTypes().front()));
  b.setInsertionPoint(call);
  Values arguments{words}, results{words};
  for (Value given : call.getOperands())
    arguments.push_back(
        !isa<TensorType>(given.getType())
            ? given
            : b.createOrFold<bufferization::ToBufferOp>(
                  toBufferType(given.getType()), given, /*read_only=*/true));
  func::CallOp::create(b, start, arguments);

  int64_t next = countWords(call.getOperandTypes());
  auto get = [&](int64_t word, Type type) -> Value {
    return Scalar(b, memref::LoadOp::create(b, words, b.index(word))).to(type);
  };
  for (Type type : call.getResultTypes()) {
    auto array = dyn_cast<MemRefType>(toBufferType(type));
    Values sizes;
    for (int64_t axis : llvm::seq(array ? array.getRank() : 0))
      if (array.isDynamicDim(axis))
        sizes.push_back(get(next + 1 + axis, b.getIndexType()));
    results.push_back(array
                          ? memref::AllocOp::create(b, array, sizes)
                          : reinterpret(b, get(next, getBitsType(type)), type));
    next += countWords(type);
  }
  func::CallOp::create(b, collect, results);
  for (auto [old, result] :
       llvm::zip_equal(call.getResults(), llvm::drop_begin(results))) {
    if (auto buffer = result.getDefiningOp<memref::AllocOp>())
      replaceResult(b, old, buffer);
    else
      old.replaceAllUsesWith(result);
  }
  call.erase();
}

/// The planner runs in a context of its own, and its remarks are passed on.
static llvm::Error compile(ModuleOp functions, const Target &target,
                           StringRef path) {
  Source source{"outlined.mlir"};
  llvm::raw_string_ostream text(source.text);
  functions.print(text,
                  OpPrintingFlags().enableDebugInfo().printGenericOpForm());
  auto program = Program::parse(source, target);
  if (!program)
    return program.takeError();
  llvm::Expected<Plan> plan = (*program)->plan("", {});
  if (!plan)
    return plan.takeError();
  for (const Remark &each : plan->remarks) {
    auto location =
        FileLineColLoc::get(functions.getContext(), each.position.file,
                            each.position.line, each.position.column);
    StringRef words = each.text;
    auto options = remark::RemarkOpts::name("Planned").category("trigon");
    if (words.consume_front("missed: "))
      remark::missed(location, options) << words;
    else
      remark::passed(location, options) << words;
  }
  return writeOutput(**program, *plan, OutputKind::Shared, path);
}

namespace trigon {
#define GEN_PASS_DEF_BUILDLIBRARYPASS
#include "trigon/embed/Passes.h.inc"
} // namespace trigon

namespace {
struct BuildLibrary : trigon::impl::BuildLibraryPassBase<BuildLibrary> {
  using BuildLibraryPassBase::BuildLibraryPassBase;

  void runOnOperation() final;
};
} // namespace

void BuildLibrary::runOnOperation() {
  ModuleOp module = getOperation();
  auto fail = [&](const Twine &why) {
    emitError(module.getLoc(), why);
    signalPassFailure();
  };
  llvm::Expected<TargetKind> kind = parseTargetName(target);
  if (!kind)
    return fail(toString(kind.takeError()));
  if (library.empty())
    return fail("name the library to write, as in 'library=libkernels.so'");

  auto findStray = [](Operation *op) -> WalkResult {
    if (op->hasAttr(kOutlinedAttrName))
      return WalkResult::skip();
    if (!isa_and_present<TrigonDialect>(op->getDialect()))
      return WalkResult::advance();
    return op->emitOpError("is not outlined; it must be on tensors, hold no op "
                           "of the host, and be in no unregistered op");
  };
  if (module.walk<WalkOrder::PreOrder>(findStray).wasInterrupted())
    return signalPassFailure();

  OwningOpRef<ModuleOp> functions = ModuleOp::create(module.getLoc());
  OpBuilder b = OpBuilder::atBlockEnd(functions->getBody());
  SymbolTable symbols(module);
  llvm::MapVector<Operation *, std::string> names;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function->hasAttr(kOutlinedAttrName) || function.isDeclaration())
      continue;
    // By its code, so that the libraries of several modules can share a
    // process.
    OwningOpRef<func::FuncOp> copy = function.clone();
    copy->setPublic();
    copy->setName(names[function] =
                      "outlined_" +
                      llvm::utohexstr(llvm::xxh3_64bits(debugString(**copy))));
    b.insert(copy.release());
  }
  if (names.empty()) {
    auto nothing = func::FuncOp::create(b, module.getLoc(), "outlined_nothing",
                                        b.getFunctionType({}, {}));
    b.setInsertionPointToStart(nothing.addEntryBlock());
    func::ReturnOp::create(b, module.getLoc());
  }
  if (llvm::Error error = compile(*functions, {*kind, cpu}, library))
    return fail(toString(std::move(error)));

  b.setInsertionPointToStart(module.getBody());
  for (StringRef name : {kCall, kCollect})
    if (SmallVector<Type> words(name == kCall ? 2 : 1, b.getI64Type());
        !names.empty() && !symbols.lookup(name))
      func::FuncOp::create(b, module.getLoc(), name,
                           b.getFunctionType(words, {}))
          .setPrivate();
  DenseMap<Operation *, SmallVector<func::CallOp>> calls;
  module.walk([&](func::CallOp call) {
    if (call->getParentOfType<ModuleOp>() == module)
      calls[symbols.lookup(call.getCallee())].push_back(call);
  });
  for (auto &[op, name] : names) {
    auto function = cast<func::FuncOp>(op);
    b.setInsertionPoint(function);
    auto descriptor = LLVM::GlobalOp::create(
        b, module.getLoc(), b.getI8Type(), /*isConstant=*/true,
        LLVM::Linkage::External, "trigon_function_" + name, Attribute());
    func::FuncOp start =
        addStub(function, function.getArgumentTypes(), 0, descriptor, symbols);
    func::FuncOp collect =
        addStub(function, function.getResultTypes(),
                countWords(function.getArgumentTypes()), nullptr, symbols);
    for (func::CallOp call : calls[function])
      callOnBuffers(call, start, collect);
    symbols.erase(function);
  }
}
