#include "Conversion/TileToGPU/LowerWindows.h"
#include "Analysis/GPU/Window.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

/// The two axes that place a window have 2^30 positions each. With the 4 bits
/// of its alignment, they span all addresses, which wrap round.
static constexpr int64_t kPlaceBits = 30, kAlignmentBits = 4;
static constexpr int64_t kPlaces = int64_t{1} << kPlaceBits;

namespace {
/// All that is decided about one access, before any is rewritten.
struct Window {
  Operation *op;
  int64_t innerAxis;
  SmallVector<WindowAxis> axes;
};
} // namespace

static Value buildView(const Window &window) {
  ViewAccess access = *ViewAccess::of(window.op);
  TileBuilder b(window.op);
  b.setInsertionPointAfterValue(access.view);
  b.setLoc(getTensorView(access.view).getLoc());
  int64_t run = kMaxAccessBytes / getElementBytes(access.getTile());
  SmallVector<int64_t> sides{1, 1}, steps{1, 1};
  SmallVector<int64_t> sizes{kPlaces, kPlaces}, strides{run * kPlaces, run};
  SmallVector<Value> dynamicSizes, dynamicStrides;
  for (auto [axis, kind] : llvm::enumerate(window.axes)) {
    if (kind == WindowAxis::Collapsed)
      continue;
    bool isKept = kind == WindowAxis::Kept;
    sides.push_back(access.type.getTileShape()[axis]);
    steps.push_back(isKept ? access.type.getStep(axis) : 1);
    dispatchIndexOpFoldResult(isKept ? access.getSize(axis)
                                     : b.getIndexAttr(sides.back()),
                              dynamicSizes, sizes);
    dispatchIndexOpFoldResult(access.getStride(axis), dynamicStrides, strides);
  }
  auto array = b.getType<tile::TensorViewType>(
      sizes, access.type.getTensorView().getElementType(), strides);
  auto type = b.getType<tile::StridedViewType>(
      sides, array, access.type.getPadding(),
      llvm::to_vector(llvm::seq(std::ssize(sides))), steps);
  return tile::MakeStridedViewOp::create(
      b, type,
      tile::MakeTensorViewOp::create(
          b, array, AnchorOp::create(b, access.array.base.getType()),
          dynamicSizes, dynamicStrides));
}

static SmallVector<Value> buildIndices(TileBuilder &b, const Window &window,
                                       Value view) {
  ViewAccess access = *ViewAccess::of(window.op);
  auto number = [&](int64_t value) { return b.fill(b.getI64Type(), value); };
  SmallVector<Value> indices(2);
  Value offset = number(0);
  Value isOutside = b.fill(b.getI1Type(), 0);
  for (int64_t axis : llvm::seq(std::ssize(window.axes))) {
    if (window.axes[axis] == WindowAxis::Kept) {
      indices.push_back(access.indices[axis]);
      continue;
    }
    Value size = b.toUnsigned(access.getSize(axis), 64);
    Value start =
        tile::buildTileStart(b, access.type, axis, access.indices[axis]);
    if (window.axes[axis] == WindowAxis::Collapsed) {
      isOutside = b.createOrFold<arith::OrIOp>(
          arith::CmpIOp::create(b, arith::CmpIPredicate::uge, start, size),
          isOutside);
    } else {
      Value side = number(access.type.getTileShape()[axis]);
      Value left = arith::SubIOp::create(
          b, size, arith::MinUIOp::create(b, start, size));
      Value missing =
          arith::SubIOp::create(b, side, arith::MinUIOp::create(b, left, side));
      indices.push_back(b.toUnsigned(missing, 32));
      start = arith::SubIOp::create(b, start, missing);
    }
    offset = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(start,
                                      b.toUnsigned(access.getStride(axis), 64)),
        offset);
  }
  Value bytes = arith::SubIOp::create(
      b,
      b.toBits(
          tile::OffsetOp::create(b, access.array.base, offset).getResult()),
      b.toBits(ArrayOperands::of(view)->base));
  auto getPlace = [&](int64_t firstBit) {
    Value high = arith::ShRUIOp::create(b, bytes, number(firstBit));
    return b.toUnsigned(
        arith::AndIOp::create(b, high, number(kPlaces - 1)).getResult(), 32);
  };
  Value coarse = getPlace(kAlignmentBits + kPlaceBits);
  indices[0] = b.createOrFold<arith::SelectOp>(
      isOutside, b.fill(b.getI32Type(), kPlaces), coarse);
  indices[1] = getPlace(kAlignmentBits);
  return indices;
}

static void renumberInnerAxis(Operation *op, int64_t axis) {
  if (auto widths = getPlan<AccessAttr>(op))
    setPlan<AccessAttr>(op, axis, widths.getWidth(), widths.getMaskRun());
  if (auto stream = getPlan<StreamAttr>(op))
    setPlan<StreamAttr>(op, stream.getEngine(), stream.getRing(),
                        stream.getStages(), axis, stream.getRoundsToTf32(),
                        stream.getMulticast(), stream.getParts());
  else
    setPlan<BulkStoreAttr>(op, axis,
                           getPlan<BulkStoreAttr>(op).getFollowsRing());
}

static void moveOnto(const Window &window, Value view) {
  auto access = cast<tile::ViewAccessOpInterface>(window.op);
  TileBuilder b(access);
  SmallVector<Value> indices = buildIndices(b, window, view);
  llvm::TypeSwitch<Operation *>(access)
      .Case<tile::LoadViewOp, tile::StoreViewOp, tile::AtomicRedViewOp>(
          [&](auto op) { op.getIndicesMutable().assign(indices); });
  access.getViewMutable().set(view);
  access.setInboundsAttr(nullptr);
  renumberInnerAxis(
      access,
      2 + window.innerAxis -
          llvm::count(ArrayRef(window.axes).take_front(window.innerAxis),
                      WindowAxis::Collapsed));

  Type type = ViewAccess::of(access)->getTile();
  if (!isa<tile::LoadViewOp>(window.op))
    return access->setOperand(
        0, b.reshape(access->getOperand(0), tile::getTileShape(type)));
  Value tile = access->getResult(0);
  b.setInsertionPointAfter(access);
  auto asWritten = tile::ReshapeOp::create(b, tile.getType(), tile);
  tile.replaceAllUsesExcept(asWritten, asWritten);
  tile.setType(type);
}

LogicalResult tile_gpu::lowerToWindows(ArrayRef<Operation *> accesses,
                                       const tile::AxisInfoAnalysis &facts) {
  SmallVector<Window, 0> windows;
  for (Operation *op : accesses) {
    if (!needsWindow(op, facts))
      continue;
    auto stream = getPlan<StreamAttr>(op);
    int64_t innerAxis = stream ? stream.getInnerAxis()
                               : getPlan<BulkStoreAttr>(op).getInnerAxis();
    if (std::optional<StringRef> obstacle =
            findWindowObstacle(op, innerAxis, facts))
      return emitError(op->getLoc())
             << "the plan gives this access to TMA, but " << *obstacle;
    windows.push_back({op, innerAxis, getWindowAxes(op, innerAxis, facts)});
  }

  // Through a window, no analysis can tell which array is written.
  if (!windows.empty())
    noteWrittenParameters(windows.front().op->getParentOfType<tile::EntryOp>());

  // The loads of one view share a window, and so a descriptor; its stores too.
  DenseMap<std::tuple<Value, int64_t, unsigned>, Value> views;
  for (const Window &window : windows) {
    Value &view = views[{ViewAccess::of(window.op)->view, window.innerAxis,
                         isa<tile::LoadViewOp>(window.op)}];
    if (!view)
      view = buildView(window);
    moveOnto(window, view);
    tile::remarkPassed(window.op, "tile-gpu-lower-views", "stream",
                       "TMA reaches the array through a window");
  }
  return success();
}
