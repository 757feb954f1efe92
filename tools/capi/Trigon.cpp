//===- Trigon.cpp - The compiler's C API ----------------------------------===//

#include "trigon/tools/capi/Trigon.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/tools/capi/Internal.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <atomic>
#include <csignal>

using namespace llvm;
using namespace trigon;
using namespace trigon::capi;

#include "Version.inc"

static thread_local std::string lastError, lastText;

std::nullptr_t capi::fail(Error error) {
  lastError = toString(std::move(error));
  return nullptr;
}

const char *capi::keep(std::string text) {
  lastText = std::move(text);
  return lastText.c_str();
}

namespace {
struct BoundFunction : TrigonFunction {
  std::shared_ptr<Jit> jit;
};
} // namespace

static Jit &unwrap(const TrigonProgram *program) { return *program->jit; }

SmallVector<StringRef> capi::splitList(const char *list) {
  SmallVector<StringRef> items;
  SplitString(list, items, ", ");
  return items;
}

static TrigonProgram *create(Source source, const char *target,
                             const char *cpu) {
  Expected<TargetKind> kind = parseTargetName(target ? target : "cpu");
  if (!kind)
    return fail(kind.takeError());
  auto jit = Jit::create(std::move(source), {*kind, pickCpu(cpu ? cpu : "")});
  if (!jit)
    return fail(jit.takeError());
  if (Error error = (*jit)->check())
    return fail(std::move(error));
  return new TrigonProgram{std::move(*jit)};
}

const char *trigon_version() { return kVersion; }

const char *trigon_error() { return lastError.c_str(); }

TrigonProgram *trigon_program_create(const char *source, size_t size,
                                     const char *name, const char *target,
                                     const char *cpu) {
  return create({name ? name : "<source>", std::string(source, size)}, target,
                cpu);
}

TrigonProgram *trigon_program_create_inexact(const char *source, size_t size,
                                             const char *name,
                                             const char *target,
                                             const char *cpu) {
  return create(
      {name ? name : "<source>", std::string(source, size), /*isInexact=*/true},
      target, cpu);
}

TrigonProgram *trigon_program_create_standard(const char *name,
                                              const char *target,
                                              const char *cpu) {
  const Source *source = Source::findStandard(name);
  if (!source)
    return fail(makeError("there is no standard program '{0}'", name));
  return create(*source, target, cpu);
}

void trigon_program_destroy(TrigonProgram *program) { delete program; }

const char *trigon_program_describe(const TrigonProgram *program) {
  json::Array functions;
  for (const auto &function : unwrap(program).getProgram().getEntries()) {
    json::Array parameters;
    for (const frontend::ParameterInfo &parameter : function.parameters)
      parameters.push_back(json::Object{{"name", parameter.name},
                                        {"annotation", parameter.annotation},
                                        {"type", parameter.element},
                                        {"rank", parameter.rank},
                                        {"default", parameter.defaultValue}});
    functions.push_back(json::Object{{"name", function.name},
                                     {"doc", json::fixUTF8(function.doc)},
                                     {"type_variables", function.typeVariables},
                                     {"parameters", std::move(parameters)}});
  }
  return keep(formatv("{0}", json::Value(std::move(functions))));
}

TrigonStatus trigon_program_check_variant(TrigonProgram *program,
                                          const char *family,
                                          const char *variant) {
  Error error = unwrap(program).checkVariant(family, variant);
  if (!error)
    return TRIGON_OK;
  fail(std::move(error));
  return TRIGON_VARIANT_ERROR;
}

const TrigonFunction *trigon_program_function(TrigonProgram *program,
                                              const char *name,
                                              const char *types) {
  Expected<TypeBindings> bindings = parseTypeBindings(splitList(types));
  if (!bindings)
    return fail(bindings.takeError());
  Expected<JitFunction &> function =
      unwrap(program).specialize(name, *bindings);
  return function ? function->get() : fail(function.takeError());
}

TrigonStatus trigon_bind(TrigonContext *context, const TrigonFunction *function,
                         const char *names, const TrigonValue *arguments,
                         const TrigonFunction **bound) {
  *bound = nullptr;
  if (!function->compiler) {
    fail(makeError("a function from `trigon build` is bound by its --bind"));
    return TRIGON_INVALID_ARGUMENT;
  }
  SmallVector<StringRef> given = splitList(names);
  Expected<JitFunction &> split = static_cast<JitFunction *>(function->compiler)
                                      ->bind({given.begin(), given.end()});
  if (!split) {
    fail(split.takeError());
    return TRIGON_INVALID_ARGUMENT;
  }

  SmallVector<TrigonValue> ordered;
  for (const std::string &name : split->getBound())
    ordered.push_back(arguments[find(given, name) - given.begin()]);
  TrigonFunction binder = *split->getBinder(), rest = *split->get();
  binder.prepared = function->prepared;
  TrigonStatus status = trigon_prepare(context, &binder, ordered.data(), &rest);
  if (status == TRIGON_OK)
    *bound = new BoundFunction{rest, split->getJit().shared_from_this()};
  else
    lastError = trigon_context_error(context);
  return status;
}

void trigon_unbind(const TrigonFunction *bound) {
  auto *function =
      static_cast<BoundFunction *>(const_cast<TrigonFunction *>(bound));
  if (function)
    trigon_unprepare(function);
  delete function;
}

const char *trigon_explain(const TrigonFunction *function, const char *report) {
  if (!function->compiler)
    return fail(makeError("a function from `trigon build` keeps no remarks"));
  return keep(static_cast<JitFunction *>(function->compiler)->explain(report));
}

static TrigonStatus runInterruptibly(TrigonContext *context,
                                     function_ref<TrigonStatus()> work) {
  static std::atomic<TrigonContext *> running;
  static volatile std::sig_atomic_t wasInterrupted;
  running = context;
  wasInterrupted = 0;
  struct sigaction cancel = {}, previous = {};
  cancel.sa_handler = [](int) {
    wasInterrupted = 1;
    trigon_context_cancel(running);
  };
  sigaction(SIGINT, &cancel, &previous);
  TrigonStatus status = work();
  sigaction(SIGINT, &previous, nullptr);
  if (wasInterrupted)
    raise(SIGINT);
  return status;
}

TrigonStatus trigon_call_interruptibly(TrigonContext *context,
                                       const TrigonFunction *function,
                                       const TrigonValue *arguments,
                                       TrigonValue *results) {
  return runInterruptibly(context, [&] {
    return trigon_call(context, function, arguments, results);
  });
}

TrigonStatus trigon_bind_interruptibly(TrigonContext *context,
                                       const TrigonFunction *function,
                                       const char *names,
                                       const TrigonValue *arguments,
                                       const TrigonFunction **bound) {
  return runInterruptibly(context, [&] {
    return trigon_bind(context, function, names, arguments, bound);
  });
}
