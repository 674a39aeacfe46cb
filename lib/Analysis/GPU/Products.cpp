#include "Analysis/GPU/Products.h"
#include "Dialect/TileGPU/SharedLayout.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::tile_gpu;

int64_t tile_gpu::getDepthAxis(OpOperand &operand) {
  return getIndexSpace(operand.get().getType()).getRank() - 1 -
         operand.getOperandNumber();
}

bool tile_gpu::needsPromotion(Operation *product) {
  auto mma = dyn_cast<tile::MmaFOp>(product);
  return mma && isFloat8(mma.getLhs().getType()) && !mma.getFastAcc();
}

tile::FToFOp tile_gpu::findTf32Rounding(Value tile) {
  while (tile.hasOneUse() &&
         isa<tile::ReshapeOp, tile::PermuteOp>(*tile.user_begin()))
    tile = tile.user_begin()->getResult(0);
  auto cast =
      tile.hasOneUse() ? dyn_cast<tile::FToFOp>(*tile.user_begin()) : nullptr;
  bool matches = cast && getElementTypeOrSelf(tile).isF32() &&
                 getElementTypeOrSelf(cast.getType()).isTF32() &&
                 cast.getRounding() == tile::Rounding::NearestEven;
  return matches ? cast : nullptr;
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
  return path == MmaPath::Fma ||
         (path == MmaPath::Wgmma &&
          MatrixDescriptor::derive(offsets, tile::getTileShape(type),
                                   getDepthAxis(operand),
                                   getElementBytes(type)));
}

bool tile_gpu::staysInRegisters(MmaPath path, OpOperand &operand) {
  if (path != MmaPath::Wgmma)
    return path == MmaPath::MmaSync;
  // A tile that a whole loop reuses would hold its registers throughout.
  auto loop = operand.getOwner()->getParentOfType<LoopLikeOpInterface>();
  return operand.getOperandNumber() == 0 &&
         !(loop &&
           loop.isDefinedOutsideOfLoop(Rearranged::of(operand.get()).root));
}

bool tile_gpu::feedsProduct(Value tile) {
  SetVector<Value> reached;
  reached.insert(tile);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isProduct(user) && use.getOperandNumber() < 2)
        return true;
      if (user->hasTrait<OpTrait::Elementwise>() ||
          isa<tile::ReshapeOp, tile::PermuteOp>(user))
        reached.insert_range(user->getResults());
    }
  }
  return false;
}

SmallVector<Operation *> tile_gpu::getReaders(Value memory) {
  SmallVector<Operation *> readers;
  SmallVector<Value> aliases = {memory};
  while (!aliases.empty()) {
    for (Operation *user : aliases.pop_back_val().getUsers()) {
      if (isa<ViewOp, RingWaitOp>(user))
        aliases.push_back(user->getResult(0));
      else if (isa<LoadSharedOp, WgmmaOp>(user))
        readers.push_back(user);
    }
  }
  return readers;
}
