//===- CApiTest.cpp - Registration through MLIR's C API -------------------===//

#include "trigon/embed/MlirCApi.h"

#include "mlir-c/Pass.h"

#include <gtest/gtest.h>

static MlirStringRef ref(const char *text) {
  return mlirStringRefCreateFromCString(text);
}

TEST(MlirCApi, RegistersTheDialectAndItsPasses) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__trigon__(), registry);
  MlirContext context =
      mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirRegisterTrigonPasses();
  mlirRegisterTrigonPasses();
  MlirModule module = mlirModuleCreateParse(
      context,
      ref(R"(func.func @f(%holds: i1) { trigon.check %holds, "no" return })"));
  ASSERT_FALSE(mlirModuleIsNull(module));

  MlirPassManager passes = mlirPassManagerCreate(context);
  auto append = [](MlirStringRef part, void *text) {
    static_cast<std::string *>(text)->append(part.data, part.length);
  };
  std::string text;
  mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(passes),
                               ref("trigon-upstream"), append, &text);
  EXPECT_TRUE(mlirLogicalResultIsSuccess(
      mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))));
  mlirOperationPrint(mlirModuleGetOperation(module), append, &text);
  EXPECT_NE(text.find("cf.assert"), std::string::npos) << text;

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
}
