//===- Images.cpp - Plans and compiled units as bytes ---------------------===//

#include "trigon/codegen/jit/Images.h"
#include "trigon/codegen/jit/Cache.h"
#include "trigon/passes/calls/Analysis.h"

#include "mlir/Bytecode/BytecodeWriter.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::jit;

static json::Array writeRemarks(ArrayRef<Remark> remarks) {
  json::Array list;
  auto clean = [](StringRef text) {
    return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
  };
  for (const auto &[position, text] : remarks)
    list.push_back(json::Array{clean(position.file), position.line,
                               position.column, clean(text)});
  return list;
}

template <typename T>
static T get(const json::Value &value) {
  T result{};
  json::Path::Root root;
  if (!fromJSON(value, result, root))
    report_fatal_error("the compiler cannot read its own image");
  return result;
}

static std::vector<Remark> readRemarks(const json::Array &list) {
  std::vector<Remark> remarks;
  for (const json::Value &entry : list) {
    const json::Array &fields = *entry.getAsArray();
    remarks.push_back({{get<std::string>(fields[0]), get<unsigned>(fields[1]),
                        get<unsigned>(fields[2])},
                       get<std::string>(fields[3])});
  }
  return remarks;
}

static json::Object readHeader(StringRef bytes) {
  return std::move(
      *cantFail(json::parse(bytes.split('\0').first)).getAsObject());
}

std::string PlanImage::write(const Plan &plan, StringRef prefix) {
  json::Array parts;
  for (const PlannedFunction &function : plan.functions) {
    json::Array units;
    for (mlir::func::FuncOp unit : function.units)
      units.push_back(unit.getName());
    parts.push_back(json::Array{function.description, std::move(units)});
  }
  std::string bytes;
  raw_string_ostream stream(bytes);
  stream << json::Value(json::Object{
                {"parts", std::move(parts)},
                {"remarks", writeRemarks(plan.remarks)},
                {"calls", calls::analyzeCalls(*plan.module, prefix)}})
         << '\0';
  if (failed(mlir::writeBytecodeToFile(*plan.module, stream)))
    report_fatal_error("the compiler cannot write its own plan");
  return bytes;
}

PlanImage::PlanImage(StringRef bytes)
    : bytecode(bytes.split('\0').second), digest(jit::digest({bytes})) {
  json::Object header = readHeader(bytes);
  for (const json::Value &entry : *header.getArray("parts")) {
    const json::Array &fields = *entry.getAsArray();
    parts.push_back({get<std::string>(fields[0]),
                     get<std::vector<std::string>>(fields[1])});
  }
  remarks = readRemarks(*header.getArray("remarks"));
  calls = get<calls::Automaton>(header["calls"]);
}

std::string UnitImage::write() const {
  std::string bytes;
  raw_string_ostream(bytes)
      << json::Value(json::Object{{"symbol", symbol},
                                  {"remarks", writeRemarks(remarks)}})
      << '\0' << object;
  return bytes;
}

UnitImage UnitImage::read(StringRef bytes) {
  json::Object header = readHeader(bytes);
  return {get<std::string>(header["symbol"]),
          readRemarks(*header.getArray("remarks")), bytes.split('\0').second};
}
