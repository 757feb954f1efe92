//===- Plan.cpp - Functions as units of compilation -----------------------===//

#include "trigon/codegen/driver/Plan.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/dialect/ir/GraphOps.h"
#include "trigon/passes/preparation/Marks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace trigon;
namespace json = llvm::json;

SourcePosition SourcePosition::get(Location location) {
  auto range = location->findInstanceOf<FileLineColRange>();
  if (!range)
    return {};
  return {range.getFilename().str(), range.getStartLine(),
          range.getStartColumn()};
}

std::string SourcePosition::str() const {
  return line ? llvm::formatv("{0}:{1}:{2}", file, line, column).str()
              : "<unknown>";
}

StringRef trigon::getTargetName(TargetKind kind) {
  switch (kind) {
  case TargetKind::Cpu:
    return "cpu";
  case TargetKind::Cuda:
    return "cuda";
  case TargetKind::CudaSim:
    return "cuda-sim";
  }
  llvm_unreachable("unknown target");
}

llvm::Expected<TargetKind> trigon::parseTargetName(StringRef name) {
  for (TargetKind kind :
       {TargetKind::Cpu, TargetKind::Cuda, TargetKind::CudaSim})
    if (name == getTargetName(kind))
      return kind;
  return makeError("unknown target '{0}'; expected cpu, cuda or cuda-sim",
                   name);
}

//===----------------------------------------------------------------------===//
// Signatures
//===----------------------------------------------------------------------===//

namespace {
/// An argument or a result.
struct Slot {
  Type type;
  DictionaryAttr attributes;

  static Slot argument(func::FuncOp function, unsigned index) {
    return {function.getArgumentTypes()[index], function.getArgAttrDict(index)};
  }
  static Slot result(func::FuncOp function, unsigned index) {
    return {function.getResultTypes()[index],
            function.getResultAttrDict(index)};
  }

  template <typename Attr>
  Attr get(StringRef name) const {
    return attributes ? attributes.getAs<Attr>(name) : Attr();
  }

  /// Empty if the language has no such type.
  StringRef getElementName() const {
    if (auto forest = dyn_cast<ForestType>(type); forest && !forest.isLaidOut())
      return "forest";
    Type element = getElementTypeOrSelf(type);
    if (auto graph = dyn_cast<DigraphType>(type); graph && !graph.isArranged())
      element = graph.getWeights();
    if (element.isSignlessInteger(8))
      return get<Attribute>(signature::kUnsigned) ? "u8" : "i8";
    if (element.isSignlessInteger(64) || type.isIndex())
      return "i64";
    return element.isSignlessInteger(32)  ? "i32"
           : element.isSignlessInteger(1) ? "bool"
           : element.isF16()              ? "f16"
           : element.isBF16()             ? "bf16"
           : element.isF32()              ? "f32"
           : element.isF64()              ? "f64"
                                          : "";
  }

  /// Each extent's name or number, or null if it has neither.
  json::Array getShape() const {
    json::Array shape;
    auto names = get<ArrayAttr>(signature::kShape);
    for (auto [axis, extent] :
         llvm::enumerate(cast<ShapedType>(type).getShape())) {
      Attribute given = names && axis < names.size() ? names[axis] : nullptr;
      if (ShapedType::isStatic(extent))
        shape.emplace_back(extent);
      else if (auto name = dyn_cast_if_present<StringAttr>(given))
        shape.emplace_back(json::fixUTF8(name.getValue()));
      else if (auto number = dyn_cast_if_present<IntegerAttr>(given))
        shape.emplace_back(number.getValue().getSExtValue());
      else
        shape.emplace_back(nullptr);
    }
    return shape;
  }

  json::Object describe() const {
    json::Object object{{"type", getElementName()}};
    if (isa<ShapedType>(type))
      object["shape"] = getShape();
    if (isa<DigraphType>(type))
      object["graph"] = true;
    return object;
  }

  /// As the language writes it.
  std::string getAnnotation() const {
    if (isa<DigraphType>(type))
      return ("graph[" + getElementName() + "]").str();
    if (!isa<ShapedType>(type))
      return getElementName().str();
    SmallVector<std::string> extents;
    for (const json::Value &extent : getShape()) {
      std::optional<int64_t> number = extent.getAsInteger();
      extents.push_back(number ? std::to_string(*number)
                               : extent.getAsString().value_or("?").str());
    }
    return (getElementName() + "[" + llvm::join(extents, ", ") + "]").str();
  }
};
} // namespace

/// The nested result numbers of `returns`; none if it holds anything else.
static std::optional<json::Value> describeReturns(Attribute returns,
                                                  unsigned results) {
  if (auto number = dyn_cast<IntegerAttr>(returns);
      number && number.getValue().ult(results))
    return json::Value(number.getValue().getZExtValue());
  auto tuple = dyn_cast<ArrayAttr>(returns);
  if (!tuple)
    return std::nullopt;
  json::Array parts;
  for (Attribute element : tuple) {
    std::optional<json::Value> part = describeReturns(element, results);
    if (!part)
      return std::nullopt;
    parts.push_back(std::move(*part));
  }
  return json::Value(std::move(parts));
}

static std::optional<json::Value> describeReturns(func::FuncOp function) {
  unsigned results = function.getNumResults();
  if (Attribute returns = function->getAttr(signature::kReturns))
    return describeReturns(returns, results);
  if (results == 1)
    return json::Value(0);
  return json::Value(json::Array(llvm::seq(results)));
}

LogicalResult trigon::verifySignature(func::FuncOp function) {
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (Slot{type, nullptr}.getElementName().empty() ||
        isa<VectorType, UnrankedTensorType, UnrankedMemRefType>(type))
      return function.emitError("cannot pass a value of type ")
             << type << "; expected a scalar or a ranked tensor of "
             << "f16, bf16, f32, f64, i1, i8, i32 or i64";
  if (llvm::any_of(function.getResultTypes(), isHandle))
    return function.emitError("cannot return a graph or a forest");
  if (!describeReturns(function))
    return function.emitError("expected '")
           << signature::kReturns << "' to hold numbers of results";
  return success();
}

frontend::FunctionInfo trigon::getFunctionInfo(func::FuncOp function) {
  frontend::FunctionInfo info{.name = json::fixUTF8(function.getName()),
                              .isEntry = true};
  if (auto doc = function->getAttrOfType<StringAttr>(signature::kDoc))
    info.doc = json::fixUTF8(doc.getValue());
  for (unsigned index : llvm::seq(function.getNumArguments())) {
    Slot slot = Slot::argument(function, index);
    if (slot.get<Attribute>(kPreparedAttrName))
      break;
    auto name = slot.get<StringAttr>(signature::kName);
    frontend::ParameterInfo parameter{
        name ? json::fixUTF8(name.getValue()) : "arg" + std::to_string(index),
        slot.getAnnotation(),
        isa<DigraphType>(slot.type) ? "graph" : slot.getElementName().str()};
    if (auto array = dyn_cast<ShapedType>(slot.type))
      parameter.rank = array.getRank();
    info.parameters.push_back(std::move(parameter));
  }
  return info;
}

std::string trigon::formatSignature(const frontend::FunctionInfo &function) {
  auto format = [](const frontend::ParameterInfo &parameter) {
    return parameter.name + ": " + parameter.annotation +
           (parameter.defaultValue ? " = " + *parameter.defaultValue : "");
  };
  return function.name + "(" +
         llvm::join(llvm::map_range(function.parameters, format), ", ") + ")";
}

//===----------------------------------------------------------------------===//
// Planned functions
//===----------------------------------------------------------------------===//

static json::Object describe(const Site &site) {
  json::Array variants;
  for (const Site::Variant &variant : site.variants)
    variants.push_back(
        json::Object{{"name", variant.name}, {"unit", variant.unit}});
  json::Object declined;
  for (const auto &[name, reason] : site.declined)
    declined[name] = reason;
  return json::Object{{"family", site.family},
                      {"location", json::fixUTF8(site.position.str())},
                      {"variants", std::move(variants)},
                      {"declined", std::move(declined)}};
}

/// For each word that `types` take in a frame, whether it is an address.
static json::Array describeWords(TypeRange types) {
  json::Array words;
  for (Type type : types) {
    auto array = dyn_cast<ShapedType>(type);
    words.push_back(array || isHandle(type));
    for (int64_t axis = 0; array && axis < array.getRank(); ++axis)
      words.push_back(false);
  }
  return words;
}

static std::string describe(const PlannedFunction &planned, StringRef name,
                            TargetKind target) {
  func::FuncOp function = planned.units.front();
  json::Array parameters, results, sites;
  for (auto [index, parameter] : llvm::enumerate(planned.info.parameters)) {
    json::Object object = Slot::argument(function, index).describe();
    object["name"] = parameter.name;
    parameters.push_back(std::move(object));
  }
  for (const Site &site : planned.sites)
    sites.push_back(describe(site));
  json::Object description{{"name", name},
                           {"doc", planned.info.doc},
                           {"target", getTargetName(target)},
                           {"parameters", std::move(parameters)},
                           {"sites", std::move(sites)}};

  ArrayRef<Type> taken =
      function.getArgumentTypes().drop_front(planned.info.parameters.size());
  if (function->hasAttr(kBinderAttrName))
    description["takes"] = describeWords(taken);
  if (planned.part == PlannedFunction::Part::Binder) {
    description["makes"] = describeWords(function.getResultTypes());
  } else {
    for (unsigned index : llvm::seq(function.getNumResults()))
      results.push_back(Slot::result(function, index).describe());
    description["returns"] = describeReturns(function);
  }
  description["results"] = std::move(results);
  return llvm::formatv("{0}", json::Value(std::move(description)));
}

/// Makes a site of `dispatch`, and appends the variants that are new to
/// `units`.
static Site readSite(DispatchOp dispatch, std::vector<func::FuncOp> &units) {
  Site site{dispatch.getFamily().str(), SourcePosition::get(dispatch.getLoc())};
  for (auto [name, symbol] :
       llvm::zip(dispatch.getNames().getAsValueRange<StringAttr>(),
                 dispatch.getUnits().getAsRange<FlatSymbolRefAttr>())) {
    auto unit =
        SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(dispatch, symbol);
    if (!llvm::is_contained(units, unit))
      units.push_back(unit);
    site.variants.push_back(
        {name.str(), llvm::find(units, unit) - units.begin()});
  }
  site.prepares = dispatch->hasAttr(kPreparesAttrName);
  if (DictionaryAttr declined = dispatch.getDeclinedAttr())
    for (NamedAttribute entry : declined)
      if (auto reason = dyn_cast<StringAttr>(entry.getValue()))
        site.declined.emplace_back(entry.getName().str(), reason.str());
  return site;
}

PlannedFunction PlannedFunction::get(func::FuncOp function, StringRef name,
                                     Part part, TargetKind target) {
  PlannedFunction planned{
      .info = getFunctionInfo(function), .units = {function}, .part = part};
  // A variant may hold choices of its own, so the list grows as it is read.
  for (size_t next = 0; next < planned.units.size(); ++next) {
    func::FuncOp unit = planned.units[next];
    unit.walk([&](DispatchOp dispatch) {
      if (planned.sites.size() <= dispatch.getSite())
        planned.sites.resize(dispatch.getSite() + 1);
      planned.sites[dispatch.getSite()] = readSite(dispatch, planned.units);
    });
  }
  planned.description = describe(planned, name, target);
  return planned;
}
