#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/Channels.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

SmallVector<Operation *> tile_gpu::getMmas(tile::EntryOp kernel) {
  SmallVector<Operation *> mmas;
  kernel.walk([&](Operation *op) {
    if (isMma(op))
      mmas.push_back(op);
  });
  return mmas;
}

int64_t tile_gpu::getDepthAxis(OpOperand &operand) {
  return getIndexSpace(operand.get().getType()).getRank() - 1 -
         operand.getOperandNumber() % 3;
}

int64_t tile_gpu::getOperandBytes(tile::MmaOpInterface mma) {
  return std::max(getBytes(mma.getLhs().getType()),
                  getBytes(mma.getRhs().getType()));
}

int64_t tile_gpu::getMostSlices(tile::MmaOpInterface mma) {
  Type lhs = mma.getLhs().getType();
  return tile::getTileShape(lhs).back() * getElementBytes(lhs) /
         fragments::kDepthBytes;
}

bool tile_gpu::needsPromotion(Operation *op) {
  auto mma = dyn_cast<tile::MmaFOp>(op);
  return mma && isFloat8(mma.getLhs().getType()) && !mma.getFastAcc();
}

bool tile_gpu::widensFloat8(Operation *mma) {
  if (!isa<tile::MmaFOp>(mma) || !isFloat8(mma->getOperand(0).getType()))
    return false;
  FailureOr<tile::Target> target = tile::Target::of(mma);
  return failed(target) || !target->has(tile::Feature::Fp8MmaSync);
}

Layout tile_gpu::getScaleLayout(OpOperand &scales, const Layout &acc) {
  ArrayRef<int64_t> shape = tile::getTileShape(scales.get().getType());
  IndexSpace space(shape);
  int64_t depthAxis = getDepthAxis(scales);
  LinearMap fromAcc = fragments::toOperand(
      tile::getTileShape(scales.getOwner()->getResult(0).getType()), shape,
      depthAxis);
  // In a tile of columns' scales, column c has the index c.
  BitList lanes = depthAxis == space.getRank() - 1
                      ? acc.lane.then(fromAcc).bases
                      : BitList{0, 0, 1, 2, 4};
  return Layout::fromThreads(space, lanes, acc.warp.then(fromAcc).bases);
}

static bool roundsToTf32(Operation *op) {
  auto cast = dyn_cast_or_null<tile::FToFOp>(op);
  return cast && getElementTypeOrSelf(op->getOperand(0)).isF32() &&
         getElementTypeOrSelf(cast.getType()).isTF32() &&
         cast.getRounding() == tile::Rounding::NearestEven;
}

tile::FToFOp tile_gpu::findTf32Rounding(Value tile) {
  while (tile.hasOneUse() &&
         isa<tile::ReshapeOp, tile::PermuteOp>(*tile.user_begin()))
    tile = tile.user_begin()->getResult(0);
  return tile.hasOneUse() && roundsToTf32(*tile.user_begin())
             ? cast<tile::FToFOp>(*tile.user_begin())
             : nullptr;
}

Operation *tile_gpu::findFragmentRounding(OpOperand &operand) {
  Operation *cast = Rearranged::of(operand.get()).root.getDefiningOp();
  // Outside the loop it is done once, for all trips.
  if (!roundsToTf32(cast) || cast->getBlock() != operand.getOwner()->getBlock())
    return nullptr;
  FailureOr<tile::Target> target = tile::Target::of(cast);
  return succeeded(target) && !target->has(tile::Feature::Tf32Nearest)
             ? cast
             : nullptr;
}

Rearranged Rearranged::of(Value tile, ArrayRef<Operation *> skipped) {
  LinearMap map =
      LinearMap::identity(getIndexSpace(tile.getType()).getNumBits());
  for (Operation *op = tile.getDefiningOp();
       (isa_and_nonnull<tile::ReshapeOp, tile::PermuteOp>(op) ||
        llvm::is_contained(skipped, op)) &&
       isa<RankedTensorType>(op->getOperand(0).getType());
       op = tile.getDefiningOp()) {
    if (std::optional<LinearMap> toSource = getSourceIndexMap(op))
      map = map.then(*toSource);
    tile = op->getOperand(0);
  }
  return {tile, map};
}

bool tile_gpu::canReadInPlace(MmaPath path, OpOperand &operand,
                              const LinearMap &offsets) {
  Type type = operand.get().getType();
  // Pairs of fp4 cannot be transposed.
  bool transposesBytes =
      path == MmaPath::Tcgen05 &&
      (isFloat8(type) || isa<tile::MmaIOp>(operand.getOwner()));
  return path == MmaPath::Fma ||
         (path == MmaPath::MmaSync && !widensFloat8(operand.getOwner())) ||
         (path != MmaPath::MmaSync &&
          MatrixDescriptor::derive(offsets, tile::getTileShape(type),
                                   getDepthAxis(operand), getElementBytes(type),
                                   transposesBytes));
}

static bool makesFreshTile(Operation *op) {
  return isMma(op) || isa<tile::LoadViewOp, tile::LoadPtrOp, LoadSharedOp,
                          WgmmaWaitOp, MmaSyncOp>(op);
}

/// The tiles of which each iteration of `loop` makes every element anew.
static DenseSet<Value> findFreshTiles(Operation *loop) {
  DenseSet<Value> fresh;
  auto isFresh = [&](Value value) { return fresh.contains(value); };
  auto inherits = [&](Operation *op) {
    if (makesFreshTile(op))
      return true;
    // A mask that is known for some registers would leave them the other value.
    if (isa<arith::SelectOp>(op) &&
        !llvm::all_of(op->getOperands().drop_front(), [&](Value arm) {
          return isFresh(arm) || matchPattern(arm, m_Constant());
        }))
      return false;
    return !isa<LoopLikeOpInterface>(op) &&
           llvm::any_of(op->getOperands(), isFresh);
  };
  loop->walk([&](Operation *op) {
    if (!isa<scf::IfOp>(op)) {
      if (inherits(op))
        fresh.insert_range(op->getResults());
      return;
    }
    for (const tile::Channel &channel : tile::getChannels(op))
      if (llvm::all_of(channel.sources, [&](OpOperand *source) {
            return isFresh(source->get());
          }))
        fresh.insert_range(channel.sinks);
  });
  return fresh;
}

/// Whether `lhs` is the transposition of another MMA's left operand. It then
/// passes through shared memory anyway, where it takes no registers.
static bool isTransposedLhs(Value lhs) {
  auto permute = lhs.getDefiningOp<tile::PermuteOp>();
  return permute &&
         llvm::any_of(permute->getOperand(0).getUses(), [](OpOperand &use) {
           return isMma(use.getOwner()) && use.getOperandNumber() == 0;
         });
}

bool tile_gpu::goesToTensorMemory(OpOperand &operand) {
  // Wider operands would crowd out the sums.
  constexpr int64_t kMaxColumns = 128;
  BufferType buffer = tmem::getMatrixBuffer(operand.get().getType());
  // A tile from memory would pass through shared memory anyway, for its layout.
  return operand.getOperandNumber() == 0 && buffer &&
         !isa<ScaledMmaOp>(operand.getOwner()) &&
         tmem::countColumns(buffer) <= kMaxColumns &&
         !isTransposedLhs(operand.get()) &&
         !isa_and_nonnull<tile::LoadPtrOp, tile::LoadViewOp>(
             Rearranged::of(operand.get()).root.getDefiningOp());
}

int64_t tile_gpu::countHandOverStages(OpOperand &operand) {
  Operation *mma = operand.getOwner();
  return Rearranged::of(operand.get()).root.getParentBlock() ==
                     mma->getBlock() &&
                 mma->getParentOfType<LoopLikeOpInterface>()
             ? 2
             : 1;
}

bool tile_gpu::staysInRegisters(MmaPath path, OpOperand &operand) {
  if (path != MmaPath::Wgmma)
    return path == MmaPath::MmaSync;
  if (operand.getOperandNumber() != 0 || isTransposedLhs(operand.get()))
    return false;
  // ptxas 13.0 reuses the registers of this operand once the MMA is done,
  // even if the next iteration needs them. So they must not outlive one.
  auto loop = operand.getOwner()->getParentOfType<LoopLikeOpInterface>();
  Value root = Rearranged::of(operand.get()).root;
  auto isYielded = [](Value tile) {
    return llvm::any_of(tile.getUsers(), [](Operation *user) {
      return user->hasTrait<OpTrait::IsTerminator>();
    });
  };
  // A tile from memory would pass through shared memory anyway, for its layout.
  if (!loop)
    return !isa_and_nonnull<tile::LoadPtrOp, tile::LoadViewOp>(
        root.getDefiningOp());
  if (isYielded(root) || isYielded(operand.get()))
    return false;
  // The common case needs no walk of the loop.
  Operation *source = root.getDefiningOp();
  return (source && makesFreshTile(source) && loop->isProperAncestor(source)) ||
         findFreshTiles(loop).contains(root);
}

/// Whether `op` repeats each integer for the codes that may be packed in it.
static bool unpacks(Operation *op) {
  constexpr int64_t kMinCodeBits = 4;
  auto broadcast = dyn_cast<tile::BroadcastOp>(op);
  if (!broadcast)
    return false;
  Type source = broadcast.getSource().getType();
  return isa<RankedTensorType>(source) &&
         getElementTypeOrSelf(source).isInteger() &&
         getNumElements(broadcast.getType()) * kMinCodeBits <=
             getNumElements(source) *
                 getElementTypeOrSelf(source).getIntOrFloatBitWidth();
}

bool tile_gpu::feedsMma(Value tile) {
  SetVector<Value> reached;
  reached.insert(tile);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isMma(user) && use.getOperandNumber() != 2)
        return true;
      if (user->hasTrait<OpTrait::Elementwise>() ||
          isa<tile::ReshapeOp, tile::PermuteOp>(user) || unpacks(user))
        reached.insert_range(user->getResults());
    }
  }
  return false;
}

bool tile_gpu::isSideInput(Operation *load) {
  Value tile = load->getResult(0);
  if (!isa<RankedTensorType>(tile.getType()) || feedsMma(tile))
    return false;
  auto loop = load->getParentOfType<LoopLikeOpInterface>();
  bool isInStep =
      llvm::any_of(*load->getBlock(), [](Operation &op) { return isMma(&op); });
  if (loop && isInStep)
    return true;
  // Integers there are mostly indices, which a copying role loads for itself.
  if (getElementTypeOrSelf(tile).isInteger())
    return false;
  if (loop)
    return tile::holds<tile::MmaOpInterface>(loop);
  // What comes before the first loop has nothing to run ahead of.
  for (Operation *op = load; !isa<tile::EntryOp>(op); op = op->getParentOp())
    for (Operation *earlier = op; (earlier = earlier->getPrevNode());)
      if (earlier->getNumRegions() != 0 &&
          tile::holds<tile::MmaOpInterface>(earlier))
        return true;
  return false;
}

SmallVector<Operation *> tile_gpu::getReaders(Value memory) {
  SmallVector<Operation *> readers;
  SmallVector<Value> aliases = {memory};
  while (!aliases.empty()) {
    for (Operation *user : aliases.pop_back_val().getUsers()) {
      if (isa<ViewOp, RingWaitOp>(user))
        aliases.push_back(user->getResult(0));
      else if (isa<LoadSharedOp, TmemLoadOp, MmaSyncOp, WgmmaOp, Tcgen05MmaOp>(
                   user))
        readers.push_back(user);
    }
  }
  return readers;
}

WgmmaWaitOp tile_gpu::getWait(WgmmaOp mma) {
  auto wait =
      mma->hasOneUse() ? dyn_cast<WgmmaWaitOp>(*mma->user_begin()) : nullptr;
  return wait && wait->getNumOperands() == 1 &&
                 wait->getBlock() == mma->getBlock()
             ? wait
             : nullptr;
}

Operation *tile_gpu::getEndOfRead(Operation *reader) {
  while (isa<WgmmaOp>(reader) && reader->hasOneUse())
    reader = *reader->user_begin();
  return reader;
}

bool tile_gpu::hasStagingRoom(Block &block) {
  DenseSet<std::pair<Value, Type>> seen;
  int64_t bytes = 0;
  auto add = [&](StageOp stage) -> WalkResult {
    if (seen.insert({stage.getSource(), stage.getType()}).second)
      bytes += getBytes(stage.getType());
    return success(bytes <= kStagingRoomBytes && stage.getOrigin() == 0);
  };
  return !block.walk(add).wasInterrupted();
}

bool tile_gpu::sharesStagingRoom(WgmmaOp mma, Operation *loop) {
  std::array owners = {getOwner(mma.getLhs()), getOwner(mma.getRhs())};
  auto isStagedInLoop = [&](Operation *op) {
    return isa_and_nonnull<StageOp>(op) && loop->isAncestor(op);
  };
  return llvm::any_of(owners, isStagedInLoop) &&
         !hasStagingRoom(loop->getRegion(0).front()) &&
         tile::containsOp(loop, [&](Operation *op) {
           return isa<StageOp>(op) && !llvm::is_contained(owners, op);
         });
}

bool tile_gpu::isReadLate(Operation *op) {
  auto read = dyn_cast<LoadSharedOp>(op);
  return read && read.getSource().getDefiningOp<RingWaitOp>() &&
         getBytes(read.getSource().getType()) <= kSmallTileBytes &&
         !feedsMma(read);
}
