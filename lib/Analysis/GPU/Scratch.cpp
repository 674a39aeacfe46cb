#include "Analysis/GPU/Scratch.h"
#include "Analysis/AccessHints.h"
#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/StoreOrder.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;

int64_t tile_gpu::getPartialBytes(Type input, const Layout &layout,
                                  int64_t axis) {
  Bits warps = layout.warp.getOutputMask() & getIndexSpace(input).getMask(axis);
  if (warps == 0)
    return 0;
  int64_t bytes = getBytes(input) / tile::getTileShape(input)[axis];
  return llvm::alignTo(bytes << llvm::popcount(warps), kMaxAccessBytes);
}

int64_t tile_gpu::getBulkStoreBytes(Type tile, int64_t innerAxis,
                                    int64_t limit) {
  int64_t bytes = getElementBytes(tile);
  Panels panels(tile::getTileShape(tile), innerAxis, bytes);
  return std::clamp(limit, ShapedType::getNumElements(panels.box) * bytes,
                    getBytes(tile));
}

bool tile_gpu::sharesResult(Operation *op) {
  if (!isa<tile::LoadPtrOp, tile::AtomicRMWOp, tile::AtomicCASOp,
           tile::InlinePtxOp>(op) ||
      !hasEffect<MemoryEffects::Write>(op))
    return false;
  return llvm::any_of(op->getResults(), [&](Value result) {
    return tile::isScalarOrTile(result.getType()) && !result.use_empty() &&
           getLayout(result.getType(), getNumWarps(op))
                   .getThreadMap()
                   .getIgnoredInputs() != 0;
  });
}

bool tile_gpu::isCommutative(Region &combiner) {
  Block &body = combiner.front();
  Operation *end = body.getTerminator();
  return body.getOperations().size() == end->getNumOperands() + 1 &&
         llvm::all_of(end->getOpOperands(), [&](OpOperand &yielded) {
           Operation *op = yielded.get().getDefiningOp();
           return op && op->hasTrait<OpTrait::IsCommutative>() &&
                  std::ranges::is_permutation(
                      SmallVector<Value>(op->getOperands()),
                      body.getArguments().slice(
                          size_t{2} * yielded.getOperandNumber(), 2),
                      std::equal_to<Value>());
         });
}

bool tile_gpu::takesAnyOrder(Operation *op) {
  return isa<tile::ReduceOp>(op) &&
         (op->hasAttr(tile::kAnyOrderAttr) || isCommutative(op->getRegion(0)));
}

int64_t tile_gpu::getScratchBytes(Operation *op, int64_t limit) {
  if ((isa<ConvertLayoutOp>(op) && !LayoutShuffle::of(op)) ||
      sharesResult(op)) {
    int64_t bytes = 0;
    for (Type type : op->getResultTypes())
      if (tile::isScalarOrTile(type))
        bytes = std::max(bytes, getBytes(type));
    return std::min(limit, bytes);
  }
  return llvm::TypeSwitch<Operation *, int64_t>(op)
      .Case<tile::ReduceOp, tile::ScanOp>([&](auto reduction) {
        int64_t total = 0;
        int64_t largest = 0;
        for (Type input : op->getOperandTypes()) {
          int64_t bytes = getPartialBytes(
              input, getLayout(input, getNumWarps(op)), reduction.getDim());
          total += bytes;
          largest = std::max(largest, bytes);
        }
        // Where they do not fit side by side, the inputs take turns.
        return total <= limit ? total : std::min(limit, largest);
      })
      .Case([&](TmaStoreOp store) {
        if (store.getMap().getType().getAdds())
          limit = std::max(limit, kSumScratchBytes);
        return getBulkStoreBytes(store.getTile().getType(),
                                 store.getTileAxes()[0], limit);
      })
      .Case([&](tile::PrintOp print) {
        int64_t bytes = 0;
        for (Type type : print.getArgs().getTypes())
          if (isa<RankedTensorType>(type))
            bytes = std::max(bytes, getBytes(type));
        return std::min(limit, bytes);
      })
      .Default(int64_t{0});
}

int64_t tile_gpu::getGatheredBytes(AllGatherOp gather) {
  int64_t bytes = 0;
  for (Type type : gather.getResultTypes())
    bytes += getBytes(type);
  return bytes;
}
