//===- Format.cpp - What the functions need of f32 and f64 ----------------===//
//
// Each polynomial interpolates the exact P of Format.h at the Chebyshev nodes
// of its interval. It was solved in 60 digits, from P's Taylor series, and then
// rounded to the format. Each is within 0.07 ulp of its function.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/math/Format.h"

using namespace trigon::elementary;

const Format &Format::of(const Val &value) {
  static const Format binary32 = {
      .fractionBits = 23,
      .bias = 127,
      .expLimit = 104,
      .angleLimit = 0x1p17,
      .ln2 = {0x1.62e43p-1, -0x1.05c61p-29},
      .halfPi = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50},
      .twoThirds = {0x1.555556p-1, -0x1.555556p-26},
      .exp = {0x1p-1, 0x1.555556p-3, 0x1.5554e4p-5, 0x1.1110ep-7, 0x1.6d491p-10,
              0x1.a12a34p-13},
      .atanh = {0x1.99999ap-2, 0x1.24928ep-2, 0x1.c6c086p-3, 0x1.87a09cp-3},
      .tanh = {-0x1.555556p-2, 0x1.1110eap-3, -0x1.ba08c4p-5, 0x1.64a976p-6,
               -0x1.116a16p-7, 0x1.2c83cp-9},
      .sin = {-0x1.555556p-3, 0x1.11110ep-7, -0x1.a0132cp-13, 0x1.6d969ep-19},
      .cos = {0x1.555554p-5, -0x1.6c1286p-10, 0x1.9baff2p-16},
      .asin = {0x1.555554p-3, 0x1.33343p-4, 0x1.6d5bbap-5, 0x1.fd8da2p-6,
               0x1.18f91ep-6, 0x1.13fed4p-5}};
  static const Format binary64 = {
      .fractionBits = 52,
      .bias = 1023,
      .expLimit = 746,
      .angleLimit = 0x1p32,
      .ln2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
      .halfPi = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                 -0x1.f1976b7ed8fbcp-110},
      .twoThirds = {0x1.5555555555555p-1, 0x1.5555555555555p-55},
      .exp = {0x1p-1, 0x1.5555555555557p-3, 0x1.5555555555556p-5,
              0x1.111111110ff8bp-7, 0x1.6c16c16c16214p-10,
              0x1.a01a01ac9de9ep-13, 0x1.a01a01a74077ap-16,
              0x1.71ddfff6573d6p-19, 0x1.27e4da1e12fb1p-22,
              0x1.af5282aacdb2ep-26, 0x1.1f75a3caadff5p-29},
      .atanh = {0x1.999999999999ap-2, 0x1.2492492492524p-2,
                0x1.c71c71c6ea01fp-3, 0x1.745d177b22bcfp-3, 0x1.3b1395976d2fp-3,
                0x1.1118d458653bcp-3, 0x1.df7a2eafecf14p-4,
                0x1.e0499f72e39b9p-4},
      .tanh = {-0x1.5555555555555p-2, 0x1.11111111110a8p-3,
               -0x1.ba1ba1ba0f126p-5, 0x1.664f487e0a749p-6,
               -0x1.226e3473dce5cp-7, 0x1.d6d39ae3905e2p-9,
               -0x1.7d9f6f23e8682p-10, 0x1.3526e9ed54da1p-11,
               -0x1.f243823c8c981p-13, 0x1.8445870f6fe41p-14,
               -0x1.05bbdae896297p-15, 0x1.b33642a122cddp-18},
      .sin = {-0x1.5555555555555p-3, 0x1.111111111111p-7,
              -0x1.a01a01a0197d4p-13, 0x1.71de3a54361f8p-19,
              -0x1.ae6453ca65b3dp-26, 0x1.612146c012422p-33,
              -0x1.aaf7413aa6338p-41},
      .cos = {0x1.5555555555555p-5, -0x1.6c16c16c168dcp-10,
              0x1.a01a019f2e74fp-16, -0x1.27e4f9eed5802p-22,
              0x1.1eeb3ef5846aap-29, -0x1.905ff8538dfd9p-37},
      .asin = {0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5,
               0x1.f1c71c1db0623p-6, 0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6,
               0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7, 0x1.52420b04b37bep-7,
               0x1.65a9c4dfcf8b1p-8, 0x1.1d189408314efp-6,
               -0x1.e6aaa8a0a04cep-7, 0x1.d72b2bc8155f8p-6}};
  return value.getElementType().isF32() ? binary32 : binary64;
}
