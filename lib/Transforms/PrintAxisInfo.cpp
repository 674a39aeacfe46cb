#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PRINTAXISINFOPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void printFacts(raw_ostream &out, const AxisInfoAnalysis &analysis,
                       Value value) {
  AxisFacts facts = analysis.getFacts(value);
  auto printEachAxis = [&](StringRef name, auto get) {
    out << ' ' << name << "=[";
    llvm::interleaveComma(llvm::seq<int64_t>(std::ssize(facts.axes)), out,
                          [&](int64_t axis) { out << get(axis); });
    out << ']';
  };
  out << "divisor=" << analysis.getDivisibility(value);
  if (!facts.axes.empty()) {
    printEachAxis("contiguity", [&](int64_t axis) {
      return analysis.getContiguity(value, axis);
    });
    printEachAxis("divisibility", [&](int64_t axis) {
      return uint64_t{1} << std::min(facts.axes[axis].divisibility, 62U);
    });
    printEachAxis("constancy", [&](int64_t axis) {
      return analysis.getConstancy(value, axis);
    });
    if (isa<PointerType>(getElementTypeOrSelf(value)))
      printEachAxis("width", [&](int64_t axis) {
        return analysis.getAccessWidth(value, axis);
      });
  }
  if (!facts.range.isFullSet())
    out << " range=[" << facts.range.getSignedMin() << ", "
        << facts.range.getSignedMax() << ']';
}

namespace {
struct PrintAxisInfo final : tile::impl::PrintAxisInfoPassBase<PrintAxisInfo> {
  void runOnOperation() override {
    AxisInfoAnalysis analysis(getOperation());
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      auto position = dyn_cast<FileLineColLoc>(getSourceLocation(op->getLoc()));
      for (Value result : op->getResults()) {
        llvm::outs() << "line " << (position ? position.getLine() : 0) << ": ";
        printFacts(llvm::outs(), analysis, result);
        llvm::outs() << '\n';
      }
    });
    markAllAnalysesPreserved();
  }
};
} // namespace
