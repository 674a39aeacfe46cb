#include "Conversion/TileToGPU/LowerViews.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Preconditions.h"
#include "Conversion/TileToGPU/LowerWindows.h"
#include "Conversion/TileToGPU/OrderStores.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/Views.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LOWERVIEWSPASS
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

namespace {
struct Addresses {
  Value pointers;
  /// Null if the tile lies inside the array.
  Value mask;
};
} // namespace

/// Builds the pointers axis by axis, so that only the last step is as large as
/// the tile. That step is along `innerAxis`, where offsets are constants.
static Addresses buildAddresses(TileBuilder &b, const ViewAccess &access,
                                int64_t innerAxis) {
  ArrayRef<int64_t> shape = access.type.getTileShape();
  Type i64 = b.getI64Type();
  Addresses result{access.array.base, nullptr};

  // For each axis, the coordinates relative to the origin, and which are
  // inside.
  SmallVector<Value> coordinates;
  SmallVector<Value> inside;
  for (auto [axis, side] : llvm::enumerate(shape)) {
    Value size = b.toUnsigned(access.getSize(axis), 64);
    Value tested;
    if (access.type.getSparseAxis() == axis) {
      tested = b.toUnsigned(access.indices[axis], 64);
      coordinates.push_back(tested);
    } else {
      Value origin = tile::buildTileStart(
          b, access.type, static_cast<int64_t>(axis), access.indices[axis]);
      result.pointers = tile::OffsetOp::create(
          b, result.pointers,
          arith::MulIOp::create(b, origin,
                                b.toUnsigned(access.getStride(axis), 64)));
      coordinates.push_back(
          tile::IotaOp::create(b, RankedTensorType::get({side}, i64)));
      // What is left of the axis, capped so that each test takes 32 bits.
      size = arith::SubIOp::create(b, size,
                                   arith::MinUIOp::create(b, origin, size));
      size = b.toUnsigned(
          arith::MinUIOp::create(b, size, b.fill(i64, side)).getResult(), 32);
      tested = tile::IotaOp::create(
          b, RankedTensorType::get({side}, size.getType()));
    }
    inside.push_back(arith::CmpIOp::create(b, arith::CmpIPredicate::ult, tested,
                                           b.broadcast(size, side)));
  }

  auto axes = llvm::to_vector(llvm::seq(std::ssize(shape)));
  if (!axes.empty())
    std::rotate(&axes[innerAxis], &axes[innerAxis] + 1, axes.end());
  SmallVector<int64_t> covered(shape.size(), 1);
  for (int64_t axis : axes) {
    SmallVector<int64_t> line(shape.size(), 1);
    covered[axis] = line[axis] = shape[axis];
    auto spread = [&](Value value) {
      return b.broadcast(b.reshape(value, line), covered);
    };
    Value offsets = arith::MulIOp::create(
        b, coordinates[axis],
        b.broadcast(b.toUnsigned(access.getStride(axis), 64), shape[axis]));
    result.pointers = tile::OffsetOp::create(
        b, b.broadcast(result.pointers, covered), spread(offsets));
    if (result.mask)
      result.mask = b.broadcast(result.mask, covered);
    if (!access.mayCrossEdge[axis])
      continue;
    Value mask = spread(inside[axis]);
    result.mask =
        result.mask ? arith::AndIOp::create(b, result.mask, mask) : mask;
  }
  return result;
}

void tile_gpu::lowerViewAccess(Operation *op, AccessAttr widths) {
  ViewAccess access = *ViewAccess::of(op);
  TileBuilder b(op);
  auto [pointers, mask] = buildAddresses(b, access, widths.getAxis());
  Type token = op->getResults().back().getType();
  Operation *lowered = nullptr;
  if (auto load = dyn_cast<tile::LoadViewOp>(op)) {
    Type tile = load.getResult().getType();
    std::optional<tile::Padding> padding = access.type.getPadding();
    lowered = tile::LoadPtrOp::create(
        b, tile, token, pointers, mask,
        mask && padding ? b.splat(tile, tile::getPaddingValue(access.type))
                        : nullptr,
        load.getToken(), load.getOrderAttr(), load.getScopeAttr(), nullptr);
  } else if (auto store = dyn_cast<tile::StoreViewOp>(op)) {
    lowered = tile::StorePtrOp::create(
        b, token, pointers, store.getValue(), mask, store.getToken(),
        store.getOrderAttr(), store.getScopeAttr(), nullptr);
  } else {
    auto update = cast<tile::AtomicRedViewOp>(op);
    lowered = tile::AtomicRMWOp::create(
        b, update.getValue().getType(), token, update.getModeAttr(), pointers,
        update.getValue(), mask, update.getToken(), update.getOrderAttr(),
        update.getScopeAttr(), nullptr);
  }
  lowered->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  lowered->setDiscardableAttr(AccessAttr::kKey, widths);
  op->replaceAllUsesWith(lowered->getResults().take_back(op->getNumResults()));
  op->erase();
}

/// A ring's buffer is padded with zeros, whatever its load says.
static void restorePadding(Operation *load) {
  TileBuilder b(load);
  b.setInsertionPointAfter(load);
  Value tile = load->getResult(0);
  Value mask, padding;
  if (std::optional<ViewAccess> access = ViewAccess::of(load)) {
    mask = buildAddresses(b, *access, getPlan<AccessAttr>(load).getAxis()).mask;
    padding = b.splat(tile.getType(), tile::getPaddingValue(access->type));
  } else {
    mask = getMask(load);
    padding = cast<tile::LoadPtrOp>(load).getPadding();
  }
  if (!mask)
    return;
  auto padded = arith::SelectOp::create(b, mask, tile, padding);
  tile.replaceAllUsesExcept(padded, padded);
}

namespace {
struct LowerViews final : tile_gpu::impl::LowerViewsPassBase<LowerViews> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    tile::AxisInfoAnalysis facts(kernel);
    SmallVector<std::pair<Operation *, AccessAttr>> accesses;
    SmallVector<Operation *> byTma, padded;
    WalkResult found = kernel.walk([&](Operation *op) -> WalkResult {
      auto stream = getPlan<StreamAttr>(op);
      // The plan rests on these facts, which rewriting a load could blur.
      if (stream && (getPointers(op) || ViewAccess::of(op)) &&
          !getPlan<AccessAttr>(op)) {
        op->setDiscardableAttr(AccessAttr::kKey, analyzeCopy(op, facts));
        if (!padsWithZeroBits(op))
          padded.push_back(op);
      }
      if ((stream && stream.getEngine() == CopyEngine::Tma) ||
          getPlan<BulkStoreAttr>(op)) {
        byTma.push_back(op);
        return WalkResult::advance();
      }
      if (!isa<tile::ViewAccessOpInterface>(op))
        return WalkResult::advance();
      if (!ViewAccess::of(op))
        return emitError(op->getLoc()) << "the view comes through control "
                                          "flow; run --tile-decompose first";
      accesses.emplace_back(op, analyzeAccess(op, facts));
      return WalkResult::advance();
    });
    if (found.wasInterrupted())
      return signalPassFailure();
    orderStores(kernel);
    llvm::for_each(padded, restorePadding);
    if (failed(lowerToWindows(byTma, facts)))
      return signalPassFailure();
    for (auto [op, widths] : accesses)
      lowerViewAccess(op, widths);
    tile::eraseDeadValues(kernel);
  }
};
} // namespace
