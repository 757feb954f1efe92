//===- Components.cpp - Principal components ------------------------------===//

#include "trigon/codegen/driver/Errors.h"
#include "trigon/tools/sweep/Steps.h"

#include <Eigen/Eigenvalues>

using namespace llvm;
using namespace trigon;
using namespace trigon::sweep;

Expected<Tensor> sweep::findComponents(Steps &steps, const Tensor &points,
                                       int64_t count) {
  Tensor middle, covariance, components;
  if (Error error = steps.call("_covariance", points, {&middle, &covariance}))
    return error;
  int64_t width = points.getColumns();
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(
      Eigen::MatrixXf::Map(covariance.getRow<float>().data(), width, width));
  if (solver.info() != Eigen::Success)
    return makeError("the points are too large to have principal components");

  // The eigenvalues rise. The largest entry of a direction is made positive.
  std::vector<float> directions;
  for (int64_t number : seq(count)) {
    ArrayRef direction(&solver.eigenvectors()(0, width - 1 - number), width);
    float largest = *max_element(direction, [](float lhs, float rhs) {
      return std::abs(lhs) < std::abs(rhs);
    });
    for (float entry : direction)
      directions.push_back(largest < 0 ? -entry : entry);
  }
  if (Error error = steps.call(
          "_project", {points, middle, {std::move(directions), {count, width}}},
          &components))
    return error;
  return components;
}
