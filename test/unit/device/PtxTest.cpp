//===- PtxTest.cpp - The PTX that kernels become --------------------------===//

#include "Kernel.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

#include <fstream>
#include <gmock/gmock.h>

using namespace trigon::test;
using testing::HasSubstr;
using testing::Not;

namespace {

const char *const arithmetic = R"(
  %f = llvm.sitofp %x : i32 to f32
  %root = llvm.intr.sqrt(%f) : (f32) -> f32
  %product = llvm.fmul %root, %f : f32
  %sum = llvm.fadd %product, %f : f32
  %quotient = llvm.fdiv %sum, %root : f32
  %mine = llvm.call @tile(%tid) : (i32) -> !shared
  llvm.store %quotient, %mine : f32, !shared
  nvvm.barrier0
  %first = llvm.call @tile(%c0) : (i32) -> !shared
  %four = llvm.load %first : !shared -> vector<4xf32>
  %bits = llvm.trunc %x : i32 to i4
  %mask = llvm.bitcast %bits : i4 to vector<4xi1>
  llvm.intr.masked.store %four, %to, %mask {alignment = 4 : i32} : vector<4xf32>, vector<4xi1> into !global
)";

TEST(Ptx, RoundsEachOperationAsIeeeSays) {
  Kernel kernel{arithmetic};
  std::string ptx = kernel.ptx("sm_80");
  for (const char *expected : {".target sm_80", ".entry k_1(", "sqrt.rn.f32",
                               "mul.rn.f32", "add.rn.f32", "div.rn.f32"})
    EXPECT_THAT(ptx, HasSubstr(expected)) << kernel.diagnostics;
  for (const char *unwanted : {"fma", "approx", "ftz", ".func"})
    EXPECT_THAT(ptx, Not(HasSubstr(unwanted)));
}

TEST(Ptx, IsEmbeddedInTheHostsCode) {
  std::string code = Kernel{arithmetic}.hostCode();
  EXPECT_THAT(code, testing::ContainsRegex(
                        "@k.1.info = internal constant .* ptr null, i64 256"));
  EXPECT_THAT(code, HasSubstr(".entry k_1("));
  EXPECT_THAT(code, HasSubstr(R"(c"k_1\00")"));
}

TEST(Ptx, Assembles) {
  llvm::ErrorOr<std::string> ptxas = llvm::sys::findProgramByName("ptxas");
  if (!ptxas)
    GTEST_SKIP() << "ptxas is not on the PATH";
  llvm::SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("kernel", "ptx", path));
  llvm::FileRemover remover(path);
  for (const char *gpu : {"sm_80", "sm_90"}) {
    for (const std::string &ptx :
         {Kernel{arithmetic}.ptx(gpu), emptyPtx(gpu)}) {
      std::ofstream(path.c_str()) << ptx;
      EXPECT_EQ(llvm::sys::ExecuteAndWait(
                    *ptxas, {"ptxas", "-arch", gpu, path, "-o", "/dev/null"}),
                0)
          << ptx;
    }
  }
}

TEST(Ptx, KnowsNewGpusAndRefusesUnknownOnes) {
  for (std::string gpu : {"sm_70", "sm_88", "sm_90a", "sm_100", "sm_120"})
    EXPECT_THAT(emptyPtx(gpu), HasSubstr(".target " + gpu));
  for (std::string gpu : {"h100", "sm_81", "sm_35", ""}) {
    Kernel kernel;
    EXPECT_EQ(kernel.ptx(gpu), "");
    EXPECT_THAT(kernel.diagnostics, HasSubstr("unknown GPU '" + gpu + "'"));
  }
}

TEST(Ptx, RefusesWhatNeedsLibdevice) {
  Kernel kernel{R"(
    %f = llvm.sitofp %x : i32 to f32
    %e = llvm.intr.exp(%f) : (f32) -> f32
    llvm.store %e, %to : f32, !global)"};
  EXPECT_EQ(kernel.ptx("sm_80"), "");
  EXPECT_THAT(kernel.diagnostics, HasSubstr("uses 'llvm.exp.f32'"));
}

} // namespace
