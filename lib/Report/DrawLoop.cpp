// Draws a loop's chart. Each row is an SVG whose widths are percentages, so
// that it fits any window and its text keeps its size.
//
// Groups that do not ping-pong are drawn in step, though the model lets them
// drift. So a unit can be busier than its bars suggest.

#include "Report/Report.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::report;
using tile_gpu::Unit;
using Bar = LoopChart::Bar;

constexpr int kIterations = 2;
/// In pixels.
constexpr int kLaneHeight = 20, kStripHeight = 7, kUnitLaneHeight = 9;
/// In percent of a row: the narrowest bar, and the narrowest with a caption.
constexpr double kMinWidth = 0.02, kMinCaptionWidth = 2;

namespace {
struct UnitName {
  StringLiteral style, title;
};
constexpr UnitName kUnitNames[] = {{"tensor", "Tensor cores"},
                                   {"special", "Special functions"},
                                   {"issue", "Issue slots"},
                                   {"shared", "Shared memory"},
                                   {"l2", "L2"},
                                   {"wait", ""}};

/// Bars that follow one another at one height of a row.
struct Lane {
  std::vector<Bar> bars;
  int height;
  /// Whose they are, if the row does not say.
  std::string role;
  /// By how many cycles they are late.
  double lag = 0;
};

class Chart {
public:
  Chart(raw_ostream &out, const LoopChart &chart,
        function_ref<Link(const Position &)> getLink)
      : out(out), chart(chart), getLink(getLink),
        groups(llvm::divideCeilSigned(chart.warps, kWarpsPerGroup)) {}

  void draw();

private:
  double toPercent(double cycles) const {
    return 100 * cycles / (kIterations * chart.cycles);
  }
  /// Groups that ping-pong are as far out of step as they can be.
  double getLag(int64_t group) const {
    return chart.pingPongs ? chart.cycles * static_cast<double>(group) /
                                 static_cast<double>(groups)
                           : 0;
  }
  void drawBar(const Bar &bar, const Lane &lane, int top, double shift);
  void drawRow(const Twine &title, ArrayRef<Lane> lanes);
  void drawUnit(Unit unit);
  void drawAxis();

  raw_ostream &out;
  const LoopChart &chart;
  function_ref<Link(const Position &)> getLink;
  int64_t groups;
};
} // namespace

static std::vector<Bar> select(ArrayRef<Bar> bars, Unit unit) {
  std::vector<Bar> chosen;
  llvm::copy_if(bars, std::back_inserter(chosen),
                [&](const Bar &bar) { return bar.unit == unit; });
  return chosen;
}

void Chart::drawBar(const Bar &bar, const Lane &lane, int top, double shift) {
  double left = std::max(0.0, toPercent(bar.start + shift));
  double width = std::min(100.0, toPercent(bar.end + shift)) - left;
  if (width < kMinWidth)
    return;
  Link link = getLink(bar.origin);
  bool waits = bar.unit == Unit::None;
  // The keyboard visits an op once, in its role's row.
  bool isRepeat = !lane.role.empty() || shift != 0;
  out << llvm::formatv(
      "<a href='#{0}' class={1}{2}><title>{3}{4}{5}{6}{7}: about {8:N} "
      "cycles</title>",
      link.anchor, kUnitNames[llvm::to_underlying(bar.unit)].style,
      isRepeat ? " tabindex=-1" : "", lane.role, waits ? "Wait: " : "",
      escape(bar.op), link.text.empty() ? "" : ", ", link.text,
      std::llround(bar.end - bar.start));
  std::string box = llvm::formatv("x={0:F2}% y={1} width={2:F2}% height={3}",
                                  left, top, width, lane.height);
  out << "<rect " << box << " />";
  // An SVG of its own clips the caption to the bar.
  if (lane.height == kLaneHeight && width >= kMinCaptionWidth)
    out << "<svg " << box << "><text x=3 y=14>"
        << (waits ? "wait" : escape(StringRef(bar.op).split('.').second))
        << "</text></svg>";
  out << "</a>\n";
}

void Chart::drawRow(const Twine &title, ArrayRef<Lane> lanes) {
  int height = 0;
  for (const Lane &lane : lanes)
    height += lane.height;
  out << "<div>" << title
      << "</div><svg height=" << std::max(height, kUnitLaneHeight) << ">";
  int top = 0;
  for (const Lane &lane : lanes) {
    // Earlier iterations reach into those that are shown.
    for (int iteration = -2; iteration < kIterations; ++iteration)
      for (const Bar &bar : lane.bars)
        drawBar(bar, lane, top, lane.lag + iteration * chart.cycles);
    top += lane.height;
  }
  for (int iteration = 1; iteration < kIterations; ++iteration)
    out << llvm::formatv("<line class=seam x1={0}% x2={0}% y2=100% />",
                         100 * iteration / kIterations);
  out << "</svg>\n";
}

void Chart::drawUnit(Unit unit) {
  std::vector<Lane> lanes;
  auto addLane = [&](std::vector<Bar> bars, const Twine &role, double lag = 0) {
    if (!bars.empty())
      lanes.push_back(
          {std::move(bars), kUnitLaneHeight, (role + ": ").str(), lag});
  };
  for (int64_t group : llvm::seq(groups))
    addLane(select(chart.uses, unit), "Warp group " + Twine(group),
            getLag(group));
  addLane(select(chart.transfers, unit), "Computing role");
  if (unit == Unit::Shared || unit == Unit::L2) {
    std::vector<Bar> copies = chart.copies;
    for (Bar &bar : copies)
      bar.unit = unit;
    addLane(std::move(copies), "Copying role");
  }
  size_t number = llvm::to_underlying(unit);
  drawRow(llvm::formatv("<small>{0}% busy</small>{1}",
                        std::llround(100 * chart.load[number]),
                        kUnitNames[number].title),
          lanes);
}

void Chart::drawAxis() {
  constexpr double kMaxTicks = 10, kLastTickPercent = 94;
  double least = std::max(1.0, kIterations * chart.cycles / kMaxTicks);
  double step = std::pow(10, std::floor(std::log10(least)));
  step *= least <= step       ? 1
          : least <= 2 * step ? 2
          : least <= 5 * step ? 5
                              : 10;
  out << "<div>Cycles</div><svg class=axis height=20>";
  for (int tick = 0; toPercent(tick * step) < kLastTickPercent; ++tick)
    out << llvm::formatv(
        "<line x1={0:F2}% x2={0:F2}% y2=5 /><text x={0:F2}% y=16{1}{2}>{3:N}"
        "</text>",
        toPercent(tick * step), tick > 0 ? " text-anchor=middle" : "",
        tick % 2 ? " class=minor" : "", std::llround(tick * step));
  out << "</svg>";
}

void Chart::draw() {
  out << "<div class=chart>";
  std::vector<Bar> inFlight = select(chart.uses, Unit::Tensor);
  llvm::erase_if(inFlight, [](const Bar &bar) { return !bar.isAsync; });
  for (int64_t group : llvm::seq(groups))
    drawRow(
        "Warp group " + Twine(group),
        {{chart.path, kLaneHeight, "", getLag(group)},
         {inFlight, inFlight.empty() ? 0 : kStripHeight, "", getLag(group)}});
  if (!chart.copies.empty())
    drawRow("Copying role", Lane{chart.copies, kLaneHeight});
  for (size_t unit : llvm::seq(tile_gpu::kNumUnits))
    drawUnit(static_cast<Unit>(unit));
  drawAxis();
  out << "</div>";
}

void report::drawLoop(raw_ostream &out, const LoopChart &chart,
                      function_ref<Link(const Position &)> getLink) {
  Chart(out, chart, getLink).draw();
}
