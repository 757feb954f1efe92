//===- Clusters.cpp - Groups of inputs with similar features --------------===//

#include "trigon/tools/tune/Clusters.h"

using namespace llvm;
using namespace trigon::tune;
using Point = std::vector<double>;

constexpr int64_t kSteps = 20;

/// Like a logarithm for sizes and for all but the least rates.
static double compress(double feature) { return std::asinh(feature * 1e3); }

static double getDistance(const Point &one, const Point &other) {
  double sum = 0;
  for (auto [a, b] : zip_equal(one, other))
    sum += (a - b) * (a - b);
  return sum;
}

static size_t findNearest(ArrayRef<Point> points, const Point &target) {
  return std::ranges::min_element(
             points, {},
             [&](const Point &point) { return getDistance(point, target); }) -
         points.begin();
}

Clusters::Clusters(const Records &records, Inputs inputs, size_t count) {
  auto size = static_cast<double>(inputs.size());
  for (size_t feature = 0; feature < records.features.size(); ++feature) {
    double sum = 0, squares = 0;
    for (size_t input : inputs) {
      double value = compress(records.samples[input].features[feature]);
      sum += value;
      squares += value * value;
    }
    double mean = means.emplace_back(sum / size);
    double variance = (squares / size) - (mean * mean);
    scales.push_back(variance > 1e-9 ? 1 / std::sqrt(variance) : 0);
  }

  std::vector<Point> points;
  for (size_t input : inputs)
    points.push_back(place(records.samples[input]));
  seed(points, count);
  for (int64_t step = 0; step < kSteps; ++step)
    moveCentres(points);
  for (const Point &centre : centres)
    representatives.push_back(inputs[::findNearest(points, centre)]);
}

Point Clusters::place(const Sample &sample) const {
  Point point;
  for (auto [value, mean, scale] : zip_equal(sample.features, means, scales))
    point.push_back((compress(value) - mean) * scale);
  return point;
}

/// Each is the point farthest from those before it, so no seed is random.
void Clusters::seed(ArrayRef<Point> points, size_t count) {
  auto getGap = [&](const Point &point) {
    return getDistance(point, centres[::findNearest(centres, point)]);
  };
  centres.push_back(points.front());
  while (centres.size() < count) {
    const Point &farthest = *std::ranges::max_element(points, {}, getGap);
    if (getGap(farthest) == 0)
      return;
    centres.push_back(farthest);
  }
}

void Clusters::moveCentres(ArrayRef<Point> points) {
  std::vector<Point> moved = centres;
  std::vector<double> members(centres.size());
  for (const Point &point : points) {
    size_t cluster = ::findNearest(centres, point);
    ++members[cluster];
    for (auto [mean, value] : zip_equal(moved[cluster], point))
      mean += (value - mean) / members[cluster];
  }
  centres = std::move(moved);
}

size_t Clusters::findNearest(const Sample &sample) const {
  return ::findNearest(centres, place(sample));
}
