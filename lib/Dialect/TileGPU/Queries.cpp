// Small questions about tiles, buffers and kernels that many passes ask.

#include "Dialect/TileGPU/SharedLayout.h"
#include "Dialect/TileGPU/TileGPU.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;

FailureOr<ResourcesAttr> tile_gpu::requireResources(tile::EntryOp kernel) {
  if (auto resources = getPlan<ResourcesAttr>(kernel))
    return resources;
  return emitError(kernel.getLoc())
         << "kernel '" << kernel.getName()
         << "' has no plan; run --tile-gpu-plan first";
}

Block &tile_gpu::getComputeBlock(tile::EntryOp kernel) {
  auto roles = kernel.getOps<RolesOp>();
  return roles.empty() ? kernel.front() : (*roles.begin()).getCompute().front();
}

bool tile_gpu::isInCopyRole(Operation *op) {
  auto roles = op->getParentOfType<RolesOp>();
  return roles && roles.getCopy().isAncestor(op->getParentRegion());
}

int64_t tile_gpu::getNumWarps(Operation *op) {
  auto resources = getPlan<ResourcesAttr>(op->getParentOfType<tile::EntryOp>());
  return isInCopyRole(op) ? resources.getCopyWarps() : resources.getWarps();
}

Layout tile_gpu::getLayout(Type type, int64_t numWarps) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto attr = tensor ? dyn_cast_or_null<LayoutAttr>(tensor.getEncoding())
                     : LayoutAttr();
  if (!attr)
    return Layout::blocked(IndexSpace({}), 0, 1, numWarps);
  return {{BitList(attr.getReg())},
          {BitList(attr.getLane())},
          {BitList(attr.getWarp())}};
}

RankedTensorType tile_gpu::withLayout(Type tile, const Layout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout.reg.bases, layout.lane.bases,
                      layout.warp.bases));
}

Type tile_gpu::getHeldTile(Type tileOrBuffer) {
  auto buffer = dyn_cast<BufferType>(tileOrBuffer);
  return buffer ? buffer.getTile() : tileOrBuffer;
}

int64_t tile_gpu::getElementBytes(Type type) {
  return llvm::divideCeil(
      tile::getStorageBits(getElementTypeOrSelf(getHeldTile(type))), 8);
}

int64_t tile_gpu::getNumElements(Type type) {
  return ShapedType::getNumElements(tile::getTileShape(getHeldTile(type)));
}

int64_t tile_gpu::getBytes(Type type) {
  return getNumElements(type) * getElementBytes(type);
}

IndexSpace tile_gpu::getIndexSpace(Type type) {
  return IndexSpace(tile::getTileShape(getHeldTile(type)));
}

BufferType tile_gpu::getPanelBuffer(Type tile, int64_t innerAxis) {
  auto tensor = cast<RankedTensorType>(tile);
  Panels panels(tensor.getShape(), innerAxis, getElementBytes(tile));
  return BufferType::get(tile.getContext(), tensor.dropEncoding(),
                         panels.offsets.bases);
}

Operation *tile_gpu::getOwner(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  while (isa_and_nonnull<ViewOp, RingWaitOp>(op))
    op = op->getOperand(0).getDefiningOp();
  return op;
}

std::optional<LinearMap> tile_gpu::getSourceIndexMap(Operation *op) {
  if (!isa<tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp>(op))
    return std::nullopt;
  Type source = op->getOperand(0).getType();
  if (auto permute = dyn_cast<tile::PermuteOp>(op))
    return getIndexSpace(source).unpermute(permute.getPermutation());
  IndexSpace result = getIndexSpace(op->getResult(0).getType());
  if (isa<tile::ReshapeOp>(op))
    return LinearMap::identity(result.getNumBits());
  return result.wrapTo(tile::getTileShape(source));
}

template <typename Getter>
static Value getFromAccess(Operation *op, Getter getter) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<tile::LoadPtrOp, tile::StorePtrOp, tile::AtomicRMWOp,
            tile::AtomicCASOp, AsyncCopyOp>(getter)
      .Default(Value());
}

Value tile_gpu::getPointers(Operation *op) {
  return getFromAccess(op, [](auto access) { return access.getPtr(); });
}

Value tile_gpu::getMask(Operation *op) {
  return getFromAccess(op, [](auto access) { return access.getMask(); });
}
