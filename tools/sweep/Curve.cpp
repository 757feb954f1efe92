//===- Curve.cpp - What a sweep finds, and how it is shown ----------------===//

#include "trigon/tools/sweep/Curve.h"

#include "llvm/Support/Format.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::sweep;

std::optional<size_t> sweep::findElbow(const Curve &curve) {
  const Row &first = curve.front(), &last = curve.back();
  std::optional<size_t> elbow;
  double deepest = 0;
  for (size_t number = 1; number + 1 < curve.size(); ++number) {
    double share = static_cast<double>(curve[number].k - first.k) /
                   static_cast<double>(last.k - first.k);
    double depth = std::lerp(first.getScore(), last.getScore(), share) -
                   curve[number].getScore();
    if (depth > deepest) {
      deepest = depth;
      elbow = number;
    }
  }
  return elbow;
}

std::string sweep::formatTable(ArrayRef<Curve> curves) {
  std::string text;
  raw_string_ostream os(text);
  os << "features       k       inertia"
     << (curves.front().front().error ? "    error" : "") << "   steps\n";
  for (const Curve &curve : curves)
    for (const Row &row : curve) {
      os << format("%8ld %7ld %13.6g", row.features, row.k, row.inertia);
      if (row.error)
        os << format(" %7.2f%%", 100 * *row.error);
      os << format(" %7ld", row.steps) << (row.isEstimate ? "  estimate" : "")
         << (row.isElbow ? "  elbow" : "") << '\n';
    }
  return text;
}

namespace {
/// From zero to a round number, with a tick at each step.
struct Axis {
  Axis(double largest, double origin, double length)
      : origin(origin), length(length) {
    double wanted = (largest > 0 ? largest : 1) / 5;
    step = std::pow(10, std::ceil(std::log10(wanted)));
    step /= step >= 5 * wanted ? 5 : step >= 2 * wanted ? 2 : 1;
    steps = static_cast<int>(std::ceil(5 * wanted / step));
  }
  double place(double value) const {
    return origin + length * value / (step * steps);
  }

  double origin, length, step;
  int steps;
};
} // namespace

std::string sweep::formatPlot(ArrayRef<Curve> curves) {
  constexpr int kLeft = 90, kRight = 590, kTop = 20, kBottom = 370;
  double highest = 0;
  for (const Curve &curve : curves)
    for (const Row &row : curve)
      highest = std::isfinite(row.getScore())
                    ? std::max(highest, row.getScore())
                    : highest;
  Axis x(static_cast<double>(curves.front().back().k), kLeft, kRight - kLeft);
  Axis y(highest, kBottom, kTop - kBottom);

  std::string text;
  raw_string_ostream os(text);
  auto label = [&](double left, double top, StringRef style, auto words) {
    os << formatv("<text x='{0}' y='{1}' {2}>", left, top, style) << words
       << "</text>\n";
  };
  os << "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 420' "
        "font-family='sans-serif' font-size='13'>\n"
        "<rect width='720' height='420' fill='white'/>\n";
  for (int tick : seq_inclusive(0, y.steps)) {
    double top = y.place(tick * y.step);
    os << formatv("<path d='M{0} {1}H{2}' stroke='#ddd'/>\n", kLeft, top,
                  kRight);
    label(kLeft - 8, top + 4, "text-anchor='end'", format("%g", tick * y.step));
  }
  for (int tick : seq_inclusive(0, x.steps))
    label(x.place(tick * x.step), kBottom + 18, "text-anchor='middle'",
          format("%g", tick * x.step));
  label((kLeft + kRight) / 2.0, kBottom + 40, "text-anchor='middle'", "k");
  label(-(kTop + kBottom) / 2.0, 18,
        "text-anchor='middle' transform='rotate(-90)'",
        curves.front().front().error ? "cross-validated error" : "inertia");

  for (auto [number, curve] : enumerate(curves)) {
    std::string colour =
        formatv("hsl({0},65%,40%)", (210 + 137 * number) % 360);
    os << formatv("<polyline fill='none' stroke='{0}' points='", colour);
    auto getX = [&](const Row &row) {
      return x.place(static_cast<double>(row.k));
    };
    for (const Row &row : curve)
      os << formatv("{0},{1} ", getX(row), y.place(row.getScore()));
    os << "'/>\n";
    // An estimate is hollow, and the elbow is large.
    for (const Row &row : curve)
      os << formatv(
          "<circle cx='{0}' cy='{1}' r='{2}' stroke='{3}' fill='{4}'/>\n",
          getX(row), y.place(row.getScore()), row.isElbow ? 6 : 3, colour,
          row.isEstimate ? "white" : colour);
    label(kRight + 16, kTop + 18 * static_cast<double>(number + 1),
          "fill='" + colour + "'",
          formatv("{0} features", curve.front().features));
  }
  os << "</svg>\n";
  return text;
}
