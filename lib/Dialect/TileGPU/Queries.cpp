// Small questions about tiles, buffers and kernels that many passes ask.

#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;

FailureOr<ResourcesAttr> tile_gpu::requireResources(tile::EntryOp kernel) {
  if (auto resources = getPlan<ResourcesAttr>(kernel))
    return resources;
  return emitError(kernel.getLoc())
         << "kernel '" << kernel.getName()
         << "' has no plan; run --tile-gpu-plan first";
}

int64_t tile_gpu::getSpread(tile::EntryOp kernel) {
  auto blocks = kernel->getAttrOfType<IntegerAttr>(kSpreadAttr);
  return blocks ? static_cast<int64_t>(
                      blocks.getValue().getLimitedValue(INT64_MAX))
                : 1;
}

Block &tile_gpu::getComputeBlock(tile::EntryOp kernel) {
  auto roles = kernel.getOps<RolesOp>();
  return roles.empty() ? kernel.front()
                       : (*roles.begin())->getRegion(0).front();
}

unsigned tile_gpu::getRole(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (isa<RolesOp>(op->getParentOp()))
      return op->getParentRegion()->getRegionNumber();
  return 0;
}

int64_t tile_gpu::getNumWarps(Operation *op) {
  if (auto roles = op->getParentOfType<RolesOp>())
    return roles.getWarps()[getRole(op)];
  return getPlan<ResourcesAttr>(op->getParentOfType<tile::EntryOp>())
      .getWarps();
}

bool tile_gpu::isThreadOp(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  return isa<SharedAtOp>(op) ||
         ((dialect == "nvvm" || dialect == "tile_nvvm") &&
          op->getNumRegions() == 0 &&
          llvm::none_of(op->getOperandTypes(),
                        llvm::IsaPred<RankedTensorType>));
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

BufferType tile_gpu::getPanelBuffer(Type tile, int64_t innerAxis,
                                    int64_t parts) {
  auto tensor = cast<RankedTensorType>(tile);
  if (parts > 1)
    return getPanelBuffer(
        RankedTensorType(RankedTensorType::Builder(tensor).insertDim(parts, 0)),
        innerAxis + 1);
  Panels panels(tensor.getShape(), innerAxis, getElementBytes(tile));
  return BufferType::get(tile.getContext(), tensor.dropEncoding(),
                         panels.offsets.bases);
}

Operation *tile_gpu::getOwner(Value buffer) {
  Operation *op = buffer.getDefiningOp();
  while (isa_and_nonnull<ViewOp, RingAcquireOp, RingWaitOp>(op))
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

Value tile_gpu::getPointers(Operation *op) {
  auto access = dyn_cast<tile::PointerAccessOpInterface>(op);
  return access ? access.getPtr() : Value();
}

Value tile_gpu::getMask(Operation *op) {
  auto access = dyn_cast<tile::PointerAccessOpInterface>(op);
  return access ? access.getMask() : Value();
}
