#include "Analysis/GPU/Carried.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Replay.h"
#include "Conversion/TileToGPU/Passes.h"
#include "Conversion/TileToGPU/TileBuilder.h"
#include "Dialect/TileGPU/SharedLayout.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// Builds the copying role from the kernel's own ops.
class CopyRoleBuilder {
public:
  CopyRoleBuilder(TileBuilder &b, const Replay &replay,
                  const llvm::MapVector<Operation *, Value> &rings)
      : b(b), replay(replay), rings(rings) {}

  void build(Block &original, bool isNative) {
    noHistory = tile::MakeTokenOp::create(b);
    makeTensorMaps(isNative);
    if (replay.waitsForPrerequisites())
      tile::WaitForPrerequisitesOp::create(b, noHistory.getType(), nullptr);
    replayBlock(original);
  }

private:
  void makeTensorMaps(bool isNative);
  void replayBlock(Block &block);
  void replayControlFlow(Operation *op);
  void clone(Operation *op, IRMapping &into);

  SmallVector<Value> getReplayedOperands(Operation *op) const;

  TileBuilder &b;
  const Replay &replay;
  const llvm::MapVector<Operation *, Value> &rings;
  IRMapping mapping;
  DenseMap<Operation *, Value> tensorMaps;
  Value noHistory;
};
} // namespace

static Panels getPanels(Operation *op) {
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
  return TensorMapType::get(op->getContext(), axes, box, panels.swizzleBytes);
}

/// The coordinates of a view access, in the order of its tensor map.
static SmallVector<Value> buildOrigin(TileBuilder &b, Operation *op,
                                      const IRMapping &mapping) {
  ViewAccess access = *ViewAccess::of(op);
  Type i32 = b.getI32Type();
  SmallVector<Value> origin;
  for (int64_t axis : getPanels(op).axes) {
    // An index that is too large for a coordinate stays beyond the edge.
    int64_t step = access.type.getStep(axis);
    int64_t limit = (INT32_MAX - access.type.getTileShape()[axis]) / step;
    Value index = b.resize(mapping.lookupOrDefault(access.indices[axis]), 64);
    index = arith::MinUIOp::create(b, index, b.integer(index.getType(), limit));
    // A descriptor has no size 0, so an empty axis is met beyond its one
    // element.
    if (auto size = dyn_cast<Value>(access.getSize(axis))) {
      size = mapping.lookupOrDefault(size);
      Value isEmpty = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, size,
                                            b.zero(size.getType()));
      index = arith::SelectOp::create(
          b, isEmpty, b.integer(index.getType(), kMaxAccessBytes), index);
    }
    origin.push_back(
        arith::MulIOp::create(b, b.resize(index, 32), b.integer(i32, step)));
  }
  return origin;
}

void CopyRoleBuilder::clone(Operation *op, IRMapping &into) {
  for (Value operand : op->getOperands())
    if (isa<tile::TokenType>(operand.getType()))
      into.map(operand, noHistory);
  b.clone(*op, into)->removeDiscardableAttr(StreamAttr::kKey);
}

void CopyRoleBuilder::makeTensorMaps(bool isNative) {
  llvm::MapVector<std::pair<Value, Type>, SmallVector<Operation *>> users;
  for (Operation *op : llvm::make_first_range(rings)) {
    auto load = dyn_cast<tile::LoadViewOp>(op);
    if (!load)
      continue;
    users[{getTensorView(load.getView()), getTensorMapType(load)}].push_back(
        load);
  }
  if (users.empty())
    return;

  IRMapping prologue;
  SmallVector<Value> views;
  SmallVector<Type> types;
  bool onHost = isNative;
  for (auto [view, type] : llvm::make_first_range(users)) {
    SmallVector<Operation *> ops = *getPrologue(view);
    for (Operation *op : ops) {
      if (!isMemoryEffectFree(op) && replay.waitsForPrerequisites())
        tile::WaitForPrerequisitesOp::create(b, noHistory.getType(), nullptr);
      if (!prologue.contains(op))
        clone(op, prologue);
    }
    views.push_back(prologue.lookup(view));
    types.push_back(type);
    onHost &= isMadeOfParameters(view);
  }
  auto maps = TensorMapsOp::create(b, types, views, onHost);
  for (auto [map, loads] :
       llvm::zip(maps.getMaps(), llvm::make_second_range(users)))
    for (Operation *load : loads)
      tensorMaps[load] = map;
}

/// The operands of a control-flow op or terminator, less the carried values
/// that the role has no use for.
SmallVector<Value> CopyRoleBuilder::getReplayedOperands(Operation *op) const {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<Carried> carried = getCarriedFrom(operand);
    if (!carried || replay.contains(carried->readers.front()))
      operands.push_back(mapping.lookupOrDefault(operand.get()));
  }
  return operands;
}

void CopyRoleBuilder::replayControlFlow(Operation *op) {
  auto results = llvm::filter_to_vector(
      op->getResults(), [&](Value result) { return replay.contains(result); });
  OperationState state(
      op->getLoc(), op->getName(), getReplayedOperands(op),
      llvm::map_to_vector(results, std::mem_fn(&Value::getType)),
      op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions()) {
    Region *copy = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(b);
    Block *block = &copy->emplaceBlock();
    b.setInsertionPointToStart(block);
    for (BlockArgument argument : region.getArguments())
      if (replay.contains(argument) || !getCarriedInto(argument))
        mapping.map(argument,
                    block->addArgument(argument.getType(), argument.getLoc()));
    replayBlock(region.front());
    Operation *end = region.front().getTerminator();
    b.OpBuilder::create(end->getLoc(), end->getName().getIdentifier(),
                        getReplayedOperands(end));
  }
  mapping.map(results, b.OpBuilder::create(state)->getResults());
}

void CopyRoleBuilder::replayBlock(Block &block) {
  for (Operation &op : block) {
    b.setLoc(op.getLoc());
    if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
      if (replay.contains(&op))
        replayControlFlow(&op);
    } else if (replay.contains(&op)) {
      clone(&op, mapping);
    }
    if (!rings.contains(&op))
      continue;
    if (isa<tile::LoadViewOp>(op)) {
      TmaLoadOp::create(b, rings.lookup(&op), tensorMaps.at(&op),
                        buildOrigin(b, &op, mapping), getPanels(&op).axes);
      continue;
    }
    AsyncCopyOp::create(b, rings.lookup(&op),
                        mapping.lookupOrDefault(getPointers(&op)),
                        mapping.lookupOrDefault(getMask(&op)))
        ->setDiscardableAttr(AccessAttr::kKey, getPlan<AccessAttr>(&op));
  }
}

static void consumeFromRing(Operation *load, Value ring) {
  TileBuilder b(load);
  Value buffer = RingWaitOp::create(b, ring);
  Value tile =
      LoadSharedOp::create(b, load->getResult(0).getType(), buffer, nullptr);
  // Once the wait is over, the read of global memory is too.
  Value token = load->getOperands().back();
  if (!isa<tile::TokenType>(token.getType()))
    token = tile::MakeTokenOp::create(b);
  load->replaceAllUsesWith(ValueRange{tile, token});

  Block *block = load->getBlock();
  if (isa<RolesOp>(block->getParentOp()))
    b.setInsertionPointToEnd(block);
  else
    b.setInsertionPoint(block->getTerminator());
  RingReleaseOp::create(b, ring, 0);
  load->erase();
}

static void storeByTma(tile::StoreViewOp store) {
  TileBuilder b(store);
  Value map =
      TensorMapsOp::create(b, getTensorMapType(store),
                           getTensorView(store.getView()), /*on_host=*/true)
          .getResult(0);
  TmaStoreOp::create(b, store.getValue(), map, buildOrigin(b, store, {}),
                     getPanels(store).axes);
  store.erase();
}

namespace {
struct Specialize final : tile_gpu::impl::SpecializePassBase<Specialize> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    if (failed(target))
      return signalPassFailure();

    Replay replay;
    SmallVector<Operation *> loads;
    WalkResult checked = kernel.walk([&](Operation *op) -> WalkResult {
      auto stream = getPlan<StreamAttr>(op);
      if (!stream)
        return WalkResult::advance();
      loads.push_back(op);
      if (stream.getEngine() == CopyEngine::Tma
              ? !isa<tile::LoadViewOp>(op)
              : !isa<tile::LoadPtrOp>(op) || !getPlan<AccessAttr>(op))
        return emitError(op->getLoc()) << "run --tile-gpu-lower-views first";
      if (std::optional<StringRef> obstacle = replay.add(op))
        return emitError(op->getLoc())
               << "the plan streams this load, but " << *obstacle;
      return WalkResult::advance();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    if (loads.empty())
      return;

    Block &body = kernel.getBody().front();
    auto original =
        llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    TileBuilder b(body.getTerminator());
    DenseMap<int64_t, Value> numbered;
    llvm::MapVector<Operation *, Value> rings;
    for (Operation *load : loads) {
      auto stream = getPlan<StreamAttr>(load);
      Value &ring = numbered[stream.getRing()];
      if (!ring)
        ring = RingOp::create(
            b, load->getLoc(),
            b.getType<RingType>(getPanelBuffer(load->getResult(0).getType(),
                                               stream.getInnerAxis())),
            stream.getStages(), stream.getEngine());
      rings[load] = ring;
    }

    auto roles = RolesOp::create(b, kernel.getLoc());
    Block &compute = roles.getCompute().emplaceBlock();
    b.setInsertionPointToStart(&roles.getCopy().emplaceBlock());
    CopyRoleBuilder(b, replay, rings).build(body, target->native);
    for (Operation *op : original)
      op->moveBefore(&compute, compute.end());
    for (auto [load, ring] : rings)
      consumeFromRing(load, ring);
    kernel.walk([](tile::StoreViewOp store) {
      if (getPlan<BulkStoreAttr>(store) && store->use_empty())
        storeByTma(store);
    });
    eraseDeadOps(kernel);
  }
};
} // namespace
