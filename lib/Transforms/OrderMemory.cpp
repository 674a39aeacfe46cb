// A weak load follows the last write that it may alias, and any other access
// follows all that it may alias. An op that synchronises, such as an acquire,
// a fence or a barrier, follows everything, and everything later follows it. A
// print follows the last print.

#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/Footprints.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_ORDERMEMORYPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// What has happened to one area of memory. Each read follows the write.
struct History {
  Value write;
  SmallVector<Value> reads;

  /// The tokens that the next write must follow.
  SmallVector<Value> getLatest() const {
    return reads.empty() ? SmallVector<Value>{write} : reads;
  }

  /// Notes a token that follows all of this history.
  void summarize(Value token, bool hasWritten) {
    *this = hasWritten ? History{token, {}} : History{write, {token}};
  }
};

using Histories = SmallVector<History>;

class MemoryOrderer {
public:
  explicit MemoryOrderer(EntryOp kernel) : footprints(kernel) {}

  LogicalResult orderKernel(EntryOp kernel) {
    Histories histories(footprints.getAreaCount());
    return orderBlock(kernel.front(), histories);
  }

private:
  LogicalResult orderBlock(Block &block, Histories &histories);
  LogicalResult orderRegions(Operation *op, const Footprint &footprint,
                             Histories &histories);
  bool isSplitByIterations(Operation *op, unsigned area) const;

  Footprints footprints;
};
} // namespace

static void orderAccess(Operation *op, const Footprint &footprint,
                        Histories &histories) {
  SmallVector<Value> earlier{getInputToken(op)};
  Value token = op->getResults().back();
  for (unsigned area : footprint.touched.set_bits()) {
    History &history = histories[area];
    if (footprint.written.test(area)) {
      earlier.append(history.getLatest());
      history.summarize(token, /*hasWritten=*/true);
    } else {
      earlier.push_back(history.write);
      history.reads.push_back(token);
    }
  }
  llvm::erase(earlier, Value());
  auto ordered = dyn_cast<OrderedOpInterface>(op);
  if (ordered && !earlier.empty())
    ordered.getTokenMutable().assign(TileBuilder(op).join(earlier));
}

/// Whether `op` is a loop whose iterations touch different tiles of `area`:
/// all accesses use one partition view, with the loop's index on one axis.
bool MemoryOrderer::isSplitByIterations(Operation *op, unsigned area) const {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || !footprints.isOfParameter(area))
    return false;
  SmallVector<Value> shared;
  WalkResult walk = loop.walk([&](Operation *inner) {
    if (!isa<OrderedOpInterface>(inner) ||
        !footprints.get(inner).touched.test(area))
      return WalkResult::advance();
    if (getMemoryOrder(inner) != MemoryOrder::Weak)
      return WalkResult::interrupt();
    SmallVector<Value> address = getAddress(inner);
    if (shared.empty())
      shared = address;
    if (address.front() != shared.front())
      return WalkResult::interrupt();
    for (auto [common, value] : llvm::zip_equal(shared, address))
      if (common != value)
        common = Value();
    return WalkResult::advance();
  });
  return !walk.wasInterrupted() &&
         llvm::is_contained(shared, loop.getInductionVar()) &&
         isa<PartitionViewType>(shared.front().getType()) &&
         loop.isDefinedOutsideOfLoop(shared.front());
}

/// Carries one token for each area that `op` touches. Where nothing in a loop
/// needs the carried token, it only collects the iterations for what comes
/// after the loop, and goes again if nothing does.
LogicalResult MemoryOrderer::orderRegions(Operation *op,
                                          const Footprint &footprint,
                                          Histories &histories) {
  auto areas = llvm::to_vector(footprint.touched.set_bits());
  BitVector split(footprints.getAreaCount());
  for (unsigned area : footprint.written.set_bits())
    split[area] = isSplitByIterations(op, area);

  auto appendLatest = [&](Operation *user, const Histories &from) {
    TileBuilder builder(user);
    for (unsigned area : areas)
      appendOperands(user, builder.join(from[area].getLatest()));
  };
  op = appendSinks(
      op, SmallVector<Type>(areas.size(), TokenType::get(op->getContext())));
  bool isLoop = !isa<scf::IfOp>(op);
  if (isLoop)
    appendLatest(op, histories);

  for (Region &region : op->getRegions()) {
    Histories inner = histories;
    ValueRange carried =
        region.getArguments().take_back(isLoop ? areas.size() : 0);
    for (auto [area, token] : llvm::zip(areas, carried))
      if (!split.test(area))
        inner[area].summarize(token, footprint.written.test(area));
    if (failed(orderBlock(region.front(), inner)))
      return failure();
    for (auto [area, token] : llvm::zip(areas, carried)) {
      if (!split.test(area))
        continue;
      inner[area].reads = inner[area].getLatest();
      inner[area].reads.push_back(token);
    }
    appendLatest(region.front().getTerminator(), inner);
  }

  for (auto [area, token] :
       llvm::zip_equal(areas, op->getResults().take_back(areas.size())))
    histories[area].summarize(token, footprint.written.test(area));
  return success();
}

LogicalResult MemoryOrderer::orderBlock(Block &block, Histories &histories) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    Footprint footprint = footprints.get(&op);
    if (footprint.touched.none())
      continue;
    if (op.getNumRegions() == 0)
      orderAccess(&op, footprint, histories);
    else if (!hasChannels(&op))
      return op.emitOpError() << "holds memory ops but cannot carry tokens; "
                                 "run --tile-decompose first";
    else if (failed(orderRegions(&op, footprint, histories)))
      return failure();
  }
  return success();
}

namespace {
struct OrderMemory final : tile::impl::OrderMemoryPassBase<OrderMemory> {
  void runOnOperation() override {
    if (failed(inlineCalls(getOperation())))
      return signalPassFailure();
    for (EntryOp kernel : getOperation().getOps<EntryOp>()) {
      if (failed(MemoryOrderer(kernel).orderKernel(kernel)))
        return signalPassFailure();
      eraseDeadValues(kernel);
    }
  }
};
} // namespace
