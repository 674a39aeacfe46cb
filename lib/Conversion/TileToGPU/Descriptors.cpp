#include "Conversion/TileToGPU/Descriptors.h"
#include "Analysis/GPU/Replay.h"
#include "Analysis/GPU/Window.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

Panels tile_gpu::getPanels(Operation *op) {
  Type tile = ViewAccess::of(op)->getTile();
  auto stream = getPlan<StreamAttr>(op);
  return {tile::getTileShape(tile),
          stream ? stream.getInnerAxis()
                 : getPlan<BulkStoreAttr>(op).getInnerAxis(),
          getElementBytes(tile)};
}

static Type getTensorMapType(Operation *op) {
  Panels panels = getPanels(op);
  tile::TileViewType view = ViewAccess::of(op)->type;
  SmallVector<int64_t> axes;
  SmallVector<int64_t> box;
  for (int64_t axis : panels.axes) {
    axes.push_back(view.getTensorAxis(axis));
    box.push_back(panels.box[axis]);
  }
  auto stream = getPlan<StreamAttr>(op);
  // With boxes no taller than a warp's rows, each warp can store on its own.
  auto *rows = llvm::find_if(llvm::drop_begin(box),
                             [](int64_t side) { return side > 1; });
  if (!stream && panels.swizzleBytes && rows != box.end() &&
      *rows >= fragments::kRows) {
    std::fill(rows, box.end(), 1);
    *rows = fragments::kRows;
  }
  return TensorMapType::get(op->getContext(), axes, box, panels.swizzleBytes,
                            stream && stream.getRoundsToTf32(),
                            isa<tile::AtomicRedViewOp>(op));
}

SmallVector<Value> tile_gpu::buildOrigin(TileBuilder &b, Operation *op,
                                         const IRMapping &mapping) {
  ViewAccess access = *ViewAccess::of(op);
  Type i32 = b.getI32Type();
  SmallVector<Value> origin;
  for (int64_t axis : getPanels(op).axes) {
    int64_t step = access.type.getStep(axis);
    Value index =
        b.toUnsigned(mapping.lookupOrDefault(access.indices[axis]), 64);
    // 2^32 - 1 is past the end of every array that TMA copies.
    Value overflows =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ugt, index,
                              b.fill(index.getType(), UINT32_MAX / step));
    Value start =
        arith::MulIOp::create(b, b.toUnsigned(index, 32), b.fill(i32, step));
    origin.push_back(
        arith::SelectOp::create(b, overflows, b.fill(i32, UINT32_MAX), start));
  }
  return origin;
}

void tile_gpu::cloneUnordered(TileBuilder &b, Operation *op,
                              IRMapping &mapping) {
  for (Value operand : op->getOperands())
    if (isa<tile::TokenType>(operand.getType()))
      mapping.map(operand, tile::MakeTokenOp::create(b));
  b.clone(*op, mapping)->removeDiscardableAttr(StreamAttr::kKey);
}

void tile_gpu::waitForPrerequisites(TileBuilder &b) {
  tile::WaitForPrerequisitesOp::create(b, b.getType<tile::TokenType>(),
                                       nullptr);
}

/// The tensor view of `access` at the start of its role, where a stride that is
/// not fixed is 0.
static Value buildFirstView(TileBuilder &b, Operation *access,
                            IRMapping &prologue, bool loadsMustWait) {
  auto compute = [&](Value value) {
    SmallVector<Operation *> ops = *getPrologue(value);
    for (Operation *op : ops) {
      if (prologue.contains(op) || isa<LogicalGridOp>(op))
        continue;
      if (loadsMustWait && !isMemoryEffectFree(op))
        waitForPrerequisites(b);
      cloneUnordered(b, op, prologue);
    }
    return prologue.lookupOrDefault(value);
  };
  Value view = getTensorView(ViewAccess::of(access)->view);
  if (isFixed(view, access))
    return compute(view);
  Operation *make = view.getDefiningOp();
  while (isa<tile::AssumeOp>(make))
    make = make->getOperand(0).getDefiningOp();
  IRMapping first;
  for (Value operand : make->getOperands())
    first.map(operand, isFixed(operand, access) ? compute(operand)
                                                : b.zero(operand.getType()));
  return b.clone(*make, first)->getResult(0);
}

TensorMaps tile_gpu::makeTensorMaps(TileBuilder &b,
                                    ArrayRef<Operation *> accesses,
                                    bool isNative, bool loadsMustWait) {
  llvm::MapVector<std::pair<Value, Type>, SmallVector<Operation *>> users;
  for (Operation *op : accesses)
    if (std::optional<ViewAccess> access = ViewAccess::of(op))
      users[{getTensorView(access->view), getTensorMapType(op)}].push_back(op);
  TensorMaps result;
  if (users.empty())
    return result;

  IRMapping prologue;
  SmallVector<Value> views;
  SmallVector<Type> types;
  bool onHost = isNative;
  for (auto &[key, ops] : users) {
    views.push_back(buildFirstView(b, ops.front(), prologue, loadsMustWait));
    types.push_back(key.second);
    onHost &= isMadeOfParameters(key.first);
  }
  auto maps = TensorMapsOp::create(b, types, views, onHost);
  for (auto [map, ops] :
       llvm::zip(maps.getMaps(), llvm::make_second_range(users))) {
    for (Operation *op : ops)
      result.ofAccess[op] = map;
    TensorMaps::Moving moving{map,
                              getTensorView(ViewAccess::of(ops.front())->view)};
    Panels panels = getPanels(ops.front());
    for (int64_t axis : findMovingStrides(ops.front()))
      moving.axes.push_back(llvm::find(panels.axes, axis) -
                            panels.axes.begin());
    if (!moving.axes.empty())
      result.moving.push_back(std::move(moving));
  }
  return result;
}

/// No view is carried by control flow, so every copy uses the last that was
/// made.
void tile_gpu::addRestrides(const TensorMaps &maps, const IRMapping &mapping) {
  for (const TensorMaps::Moving &moving : maps.moving) {
    Value view = mapping.lookupOrDefault(moving.view);
    TileBuilder b(view.getDefiningOp());
    b.setInsertionPointAfterValue(view);
    ArrayOperands array = *ArrayOperands::of(view);
    ArrayRef<int64_t> order =
        cast<TensorMapType>(moving.map.getType()).getAxes();
    auto strides = llvm::map_to_vector(moving.axes, [&](int64_t axis) {
      return b.toUnsigned(array.strides[order[axis]], 32);
    });
    tile::remarkPassed(RestrideOp::create(b, moving.map, strides, moving.axes),
                       "tile-gpu-specialize", "stream",
                       "the descriptor is rewritten when these strides change");
  }
}
