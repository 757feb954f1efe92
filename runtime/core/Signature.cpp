//===- Signature.cpp - A function's description, parsed -------------------===//

#include "trigon/runtime/core/Signature.h"

#include "trigon/runtime/core/Failure.h"

#include <nlohmann/json.hpp>

namespace trigon::runtime {

using nlohmann::json;

static std::string join(const std::vector<std::string> &items) {
  std::string text;
  for (const std::string &item : items)
    text += (text.empty() ? "" : ", ") + item;
  return text;
}

static void addOnce(std::vector<std::string> &items, const std::string &item) {
  if (std::ranges::find(items, item) == items.end())
    items.push_back(item);
}

std::string ElementType::name() const {
  if (*this == forestHandle)
    return "forest";
  std::string width = std::to_string(bits);
  switch (code) {
  case TRIGON_INT:
    return "i" + width;
  case TRIGON_UINT:
    return "u" + width;
  case TRIGON_FLOAT:
    return "f" + width;
  case TRIGON_BFLOAT:
    return "bf" + width;
  case TRIGON_BOOL:
    return bits == 8 ? "bool" : "bool" + width;
  default:
    return concat("<DLPack type ", int{code}, " of ", width, " bits>");
  }
}

std::string ValueType::spelling() const {
  if (isGraph)
    return "a graph";
  std::vector<std::string> extents;
  extents.reserve(shape.size());
  for (const Extent &extent : shape)
    extents.push_back(extent.spelling);
  return element.name() + (isArray ? "[" + join(extents) + "]" : "");
}

std::optional<size_t> Site::find(const std::string &variant) const {
  auto found = std::ranges::find(variants, variant, &Variant::name);
  if (found == variants.end())
    return std::nullopt;
  return found - variants.begin();
}

static ElementType parseElement(const std::string &name) {
  if (name == "forest")
    return forestHandle;
  for (uint8_t code :
       {TRIGON_FLOAT, TRIGON_INT, TRIGON_UINT, TRIGON_BFLOAT, TRIGON_BOOL})
    for (uint8_t bits : {8, 16, 32, 64})
      if (ElementType type{code, bits}; type.name() == name)
        return type;
  fail(TRIGON_INVALID_ARGUMENT,
       "the function's description has the unknown type '", name, "'");
}

/// Null, which has no elements, if there is no such member.
static const json &getMember(const json &object, const char *key) {
  static const json absent;
  return object.contains(key) ? object[key] : absent;
}

/// The destructor of a `json` that has elements allocates, and would end the
/// process if that failed.
static void dismantle(json *value) {
  if (value->is_structured())
    for (json &element : *value)
      dismantle(&element);
  value->clear();
}

static ValueType parseValue(const json &value) {
  ValueType type{value.value("name", ""), parseElement(value.at("type")),
                 value.contains("shape")};
  type.isGraph = value.contains("graph");
  for (const json &extent : getMember(value, "shape")) {
    if (extent.is_number())
      type.shape.push_back({extent.get<int64_t>(), extent.dump()});
    else
      type.shape.push_back(
          {std::nullopt, extent.is_null() ? "_" : extent.get<std::string>()});
  }
  return type;
}

static Site parseSite(const json &value) {
  Site site{value.at("family"), value.value("location", "")};
  for (const json &variant : value.at("variants"))
    site.variants.push_back({variant.at("name"), variant.at("unit")});
  if (value.contains("declined"))
    value["declined"].get_to(site.declined);
  return site;
}

Signature::Signature(const char *description) try : description(description) {
  json root = json::parse(description);
  std::unique_ptr<json, void (*)(json *)> dismantler(&root, dismantle);
  name = root.at("name");
  std::string targetName = root.at("target");
  if (targetName == "cuda")
    target = TargetKind::Cuda;
  else if (targetName == "cuda-sim")
    target = TargetKind::CudaSim;
  else if (targetName != "cpu")
    fail(TRIGON_INVALID_ARGUMENT,
         "the function's description has the unknown target '", targetName,
         "'");
  for (const json &parameter : root.at("parameters"))
    parameters.push_back(parseValue(parameter));
  for (const json &result : root.at("results"))
    results.push_back(parseValue(result));
  if (root.contains("takes"))
    takes = root["takes"].get<WordLayout>();
  if (root.contains("makes"))
    makes = root["makes"].get<WordLayout>();
  for (const json &site : getMember(root, "sites"))
    sites.push_back(parseSite(site));
} catch (const json::exception &error) {
  fail(TRIGON_INVALID_ARGUMENT,
       "the function's description is malformed: ", error.what());
}

void Signature::checkForced(const std::string &family,
                            const std::string &variant) const {
  for (const Site &site : sites)
    if (!site.isInternal() && site.family == family && site.find(variant))
      return;

  std::string refusal = concat("cannot force ", family, "=", variant, ": ");
  std::vector<std::string> families, variants;
  for (const Site &site : sites) {
    if (site.isInternal())
      continue;
    addOnce(families, site.family);
    if (site.family != family)
      continue;
    if (auto found = site.declined.find(variant); found != site.declined.end())
      fail(TRIGON_VARIANT_ERROR, refusal, found->second,
           site.location.empty() ? "" : " (at " + site.location + ")");
    for (const Variant &known : site.variants)
      addOnce(variants, known.name);
  }
  if (variants.empty())
    fail(TRIGON_VARIANT_ERROR, refusal, "'", name, "' makes no '", family,
         "' choice",
         families.empty() ? "" : "; its families are " + join(families));
  fail(TRIGON_VARIANT_ERROR, refusal, "the variants of '", name, "' are ",
       join(variants));
}

} // namespace trigon::runtime
