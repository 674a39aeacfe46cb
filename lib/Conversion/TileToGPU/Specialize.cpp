#include "Analysis/GPU/Concatenation.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Replay.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/GPU/Window.h"
#include "Conversion/TileToGPU/Descriptors.h"
#include "Conversion/TileToGPU/LowerViews.h"
#include "Conversion/TileToGPU/Replayer.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static bool isWholeAsPlanned(Operation *load) {
  auto stream = getPlan<StreamAttr>(load);
  std::optional<Concatenation> whole = Concatenation::of(load);
  return whole && std::ssize(whole->loads) == stream.getParts() &&
         stream.getEngine() == CopyEngine::Tma && !stream.getMulticast() &&
         llvm::all_of(whole->loads, [&](Operation *part) {
           return getPlan<StreamAttr>(part) == stream;
         });
}

/// What fills one buffer together with a streamed load.
static Concatenation getWhole(Operation *load) {
  return getPlan<StreamAttr>(load).getParts() > 1
             ? *Concatenation::of(load)
             : Concatenation{load->getResult(0), {load}};
}

namespace {
/// Builds the copying role from the kernel's own ops.
class CopyRoleBuilder {
public:
  CopyRoleBuilder(TileBuilder &b, const Replay &replay,
                  const llvm::MapVector<Operation *, Value> &rings,
                  const tile::AxisInfoAnalysis &facts)
      : b(b), replay(replay), rings(rings), facts(facts) {}

  void build(Block &original, bool isNative);

private:
  void addCopy(Operation *op);

  TileBuilder &b;
  const Replay &replay;
  const llvm::MapVector<Operation *, Value> &rings;
  const tile::AxisInfoAnalysis &facts;
  IRMapping mapping;
  TensorMaps tensorMaps;
};
} // namespace

void CopyRoleBuilder::build(Block &original, bool isNative) {
  auto loads = llvm::to_vector(llvm::make_first_range(rings));
  tensorMaps =
      makeTensorMaps(b, loads, isNative, replay.waitsForPrerequisites());
  if (replay.waitsForPrerequisites())
    waitForPrerequisites(b);
  replayInto(b, original, replay, mapping, [&](Operation *op) { addCopy(op); });
  addRestrides(tensorMaps, mapping);
}

void CopyRoleBuilder::addCopy(Operation *op) {
  if (!rings.contains(op))
    return;
  Value ring = rings.lookup(op);
  if (isa<tile::LoadViewOp>(op)) {
    Concatenation whole = getWhole(op);
    if (op != whole.getLastLoad())
      return;
    SmallVector<Value> origins;
    for (Operation *part : whole.loads)
      origins.append(buildOrigin(b, part, mapping));
    auto empty = RingAcquireOp::create(b, ring);
    TmaLoadOp::create(b, empty.getBuffer(), empty.getFull(),
                      tensorMaps.ofAccess.at(op), origins, getPanels(op).axes,
                      mayBeFar(*ViewAccess::of(op), facts));
  } else {
    AsyncCopyOp::create(b, RingAcquireOp::create(b, ring).getBuffer(),
                        mapping.lookupOrDefault(getPointers(op)),
                        mapping.lookupOrDefault(getMask(op)))
        ->setDiscardableAttr(AccessAttr::kKey, getPlan<AccessAttr>(op));
  }
  RingCommitOp::create(b, ring);
}

/// Gives each load of a multicast ring the origin that it has in the cluster's
/// other block. Each op on the way there is repeated in its place.
static LogicalResult addPartnerOrigins(Region &role) {
  std::optional<Variation> variation;
  IRMapping partner;
  WalkResult result = role.walk([&](TmaLoadOp load) -> WalkResult {
    if (!cast<RingOp>(getOwner(load.getBuffer())).getMulticast())
      return WalkResult::advance();
    TileBuilder b(load);
    scf::ForOp loop = getTileBlockLoop(load);
    if (loop && !variation) {
      variation.emplace(loop.getInductionVar());
      b.setInsertionPointToStart(loop.getBody());
      partner.map(loop.getInductionVar(),
                  PartnerOp::create(b, loop.getInductionVar()));
    }
    if (!loop || !partner.contains(loop.getInductionVar()) ||
        !variation->hasSteadyControl(load) ||
        variation->of(load.getOrigin()) == Variation::Unknown)
      return emitError(load.getLoc(),
                       "the plan multicasts this load, but a "
                       "block cannot tell what its partner loads");
    for (Operation *op : variation->getSlice(load.getOrigin())) {
      b.setInsertionPointAfter(op);
      if (!partner.contains(op))
        b.clone(*op, partner);
    }
    load.getOriginMutable().append(
        llvm::map_to_vector(load.getOrigin(), [&](Value coordinate) {
          return partner.lookupOrDefault(coordinate);
        }));
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

/// The tile that a load's ring holds.
static Type getStreamedTile(Operation *load) {
  Type tile = load->getResult(0).getType();
  return getPlan<StreamAttr>(load).getRoundsToTf32()
             ? tile::withElementType(tile,
                                     FloatTF32Type::get(tile.getContext()))
             : tile;
}

/// Drops the conversion that TMA makes, and retypes the tiles ahead of it.
static void dropRounding(Operation *load) {
  tile::FToFOp rounding = findTf32Rounding(load->getResult(0));
  Type element = getElementTypeOrSelf(rounding.getType());
  for (Operation *op = load; op != rounding;
       op = *op->getResult(0).user_begin())
    op->getResult(0).setType(
        tile::withElementType(op->getResult(0).getType(), element));
  rounding.replaceAllUsesWith(rounding->getOperand(0));
  rounding.erase();
}

/// Moves the first axis of `stacked` to where `whole` has its parts.
static Value unstack(TileBuilder &b, Value stacked,
                     const Concatenation &whole) {
  int64_t parts = std::ssize(whole.loads);
  if (parts == 1)
    return stacked;
  auto type = cast<RankedTensorType>(whole.tile.getType());
  int64_t inner = splitBits(whole.partBits).front();
  int64_t outer = type.getNumElements() / (parts * inner);
  Value moved = tile::PermuteOp::create(
      b, type.clone({outer, parts, inner}),
      b.reshape(stacked, {parts, outer, inner}), ArrayRef{1, 0, 2});
  return b.reshape(moved, type.getShape());
}

static void consumeFromRing(Concatenation whole, Value ring) {
  Operation *load = whole.getLastLoad();
  if (getPlan<StreamAttr>(load).getRoundsToTf32())
    dropRounding(load);
  TileBuilder b(load);
  auto wait = RingWaitOp::create(b, ring);
  Value tile = LoadSharedOp::create(b, wait.getType().getTile(), wait, nullptr);
  whole.tile.replaceAllUsesWith(unstack(b, tile, whole));

  Block *block = load->getBlock();
  if (isa<RolesOp>(block->getParentOp()))
    b.setInsertionPointToEnd(block);
  else
    b.setInsertionPoint(block->getTerminator());
  RingReleaseOp::create(b, ring, 0);

  for (Operation *part : whole.loads) {
    b.setInsertionPoint(part);
    // Once the wait is over, the read of global memory is too.
    Value token = b.join(tile::getInputToken(part));
    if (Value unused = part->getResult(0); !unused.use_empty())
      unused.replaceAllUsesWith(b.zero(unused.getType()));
    part->getResult(1).replaceAllUsesWith(token);
    part->erase();
  }
}

/// For --tile-gpu-pipeline to move the copy ahead of its wait.
static void copyInPlace(Operation *load, Value ring) {
  TileBuilder b(load);
  AsyncCopyOp::create(b, RingAcquireOp::create(b, ring).getBuffer(),
                      getPointers(load), getMask(load))
      ->setDiscardableAttr(AccessAttr::kKey, getPlan<AccessAttr>(load));
  RingCommitOp::create(b, ring);
  consumeFromRing(getWhole(load), ring);
}

/// Also checks that --tile-gpu-lower-views has prepared all of TMA's accesses.
static LogicalResult findStores(tile::EntryOp kernel,
                                const tile::AxisInfoAnalysis &facts,
                                SmallVector<Operation *> &stores) {
  WalkResult result =
      kernel.walk([&](tile::ViewAccessOpInterface op) -> WalkResult {
        bool isStore = getPlan<BulkStoreAttr>(op) != nullptr;
        if (isStore)
          stores.push_back(op);
        if ((isStore && (op.getToken() || !op->use_empty())) ||
            ((isStore || getPlan<StreamAttr>(op)) && needsWindow(op, facts)))
          return emitError(op.getLoc()) << "run --tile-gpu-lower-views first";
        return WalkResult::advance();
      });
  return failure(result.wasInterrupted());
}

static void storeByTma(Operation *store, Value map,
                       const tile::AxisInfoAnalysis &facts) {
  TileBuilder b(store);
  TmaStoreOp::create(b, store->getOperand(0), map, buildOrigin(b, store, {}),
                     getPanels(store).axes,
                     mayBeFar(*ViewAccess::of(store), facts),
                     getPlan<BulkStoreAttr>(store).getFollowsRing());
  store->erase();
}

namespace {
struct Specialize final : tile_gpu::impl::SpecializePassBase<Specialize> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    if (failed(target))
      return signalPassFailure();

    auto planned = getPlan<ResourcesAttr>(kernel);
    bool hasRoles = !planned || planned.getCopyWarps() != 0;
    Replay replay;
    SmallVector<Operation *> loads;
    WalkResult checked = kernel.walk([&](Operation *op) -> WalkResult {
      auto stream = getPlan<StreamAttr>(op);
      if (!stream)
        return WalkResult::advance();
      loads.push_back(op);
      if (!getPlan<AccessAttr>(op) ||
          (stream.getEngine() == CopyEngine::Tma ? !isa<tile::LoadViewOp>(op)
                                                 : !isa<tile::LoadPtrOp>(op)))
        return emitError(op->getLoc()) << "run --tile-gpu-lower-views first";
      if (stream.getRoundsToTf32() && !findTf32Rounding(op->getResult(0)))
        return emitError(op->getLoc())
               << "the plan rounds this load to tf32, but the kernel does not";
      if (stream.getParts() > 1 && !isWholeAsPlanned(op))
        return emitError(op->getLoc())
               << "the plan concatenates this load, but the kernel does not";
      if (std::optional<StringRef> obstacle =
              hasRoles ? replay.add(op) : Replay::findOrderObstacle(op))
        return emitError(op->getLoc())
               << "the plan streams this load, but " << *obstacle;
      return WalkResult::advance();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    if (loads.empty())
      return;
    FailureOr<ResourcesAttr> resources = requireResources(kernel);
    if (failed(resources))
      return signalPassFailure();

    tile::AxisInfoAnalysis facts(kernel);
    SmallVector<Operation *> stores;
    if (failed(findStores(kernel, facts, stores)))
      return signalPassFailure();
    Block &body = kernel.getBody().front();
    auto original =
        llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
    if (!hasRoles && (!stores.empty() ||
                      llvm::any_of(loads, llvm::IsaPred<tile::LoadViewOp>))) {
      emitError(kernel.getLoc(), "the plan uses TMA, but has no copying warp");
      return signalPassFailure();
    }
    TileBuilder b(hasRoles ? body.getTerminator() : &body.front());
    DenseMap<int64_t, Value> numbered;
    llvm::MapVector<Operation *, Value> rings;
    for (Operation *load : loads) {
      auto stream = getPlan<StreamAttr>(load);
      Value &ring = numbered[stream.getRing()];
      if (!ring)
        ring = RingOp::create(b, load->getLoc(),
                              b.getType<RingType>(getPanelBuffer(
                                  getStreamedTile(load), stream.getInnerAxis(),
                                  stream.getParts())),
                              stream.getStages(), stream.getEngine(),
                              stream.getMulticast());
      rings[load] = ring;
    }
    if (!hasRoles) {
      for (auto [load, ring] : rings)
        copyInPlace(load, ring);
      tile::eraseDeadValues(kernel);
      return;
    }

    auto roles = RolesOp::create(
        b, kernel.getLoc(), {resources->getWarps(), resources->getCopyWarps()},
        resources->getCopyRegisters()
            ? b.getDenseI64ArrayAttr({resources->getComputeRegisters(),
                                      resources->getCopyRegisters()})
            : nullptr,
        2);
    Block &compute = roles->getRegion(0).emplaceBlock();
    Region &copy = roles->getRegion(1);
    b.setInsertionPointToStart(&copy.emplaceBlock());
    CopyRoleBuilder(b, replay, rings, facts).build(body, target->native);
    if (failed(addPartnerOrigins(copy)))
      return signalPassFailure();
    b.setInsertionPointToStart(&compute);
    b.setLoc(kernel.getLoc());
    TensorMaps maps =
        makeTensorMaps(b, stores, target->native, /*loadsMustWait=*/false);
    for (Operation *op : original)
      if (!isa<LogicalGridOp>(op))
        op->moveBefore(&compute, compute.end());
    addRestrides(maps, {});
    for (Operation *store : stores)
      storeByTma(store, maps.ofAccess.at(store), facts);
    SmallVector<std::pair<Concatenation, Value>> consumed;
    for (auto [load, ring] : rings)
      if (Concatenation whole = getWhole(load); load == whole.getLastLoad())
        consumed.emplace_back(whole, ring);
    for (auto &[whole, ring] : consumed)
      consumeFromRing(whole, ring);
    // A tile that TMA brings may also be part of another load's address.
    copy.walk([](tile::LoadViewOp load) {
      if (auto widths = getPlan<AccessAttr>(load))
        lowerViewAccess(load, widths);
    });
    tile::eraseDeadValues(kernel);
  }
};
} // namespace
