// The `tile_gpu` dialect: layouts, buffers, copies, roles, barriers.
//
// It is public so that passes can be written on it, but it is not stable: its
// ops, attributes and passes, and all headers of this folder, may change in any
// release.

#ifndef TILEDIALECT_DIALECT_TILEGPU_TILEGPU_H
#define TILEDIALECT_DIALECT_TILEGPU_TILEGPU_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Dialect/TileGPU/Layout.h"
#include "TileDialect/Support/Target.h"

#include "TileDialect/Dialect/TileGPU/TileGPUDialect.h.inc"
#include "TileDialect/Dialect/TileGPU/TileGPUEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUTypes.h.inc"

#define GET_OP_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUOps.h.inc"

namespace mlir::tile_gpu {

constexpr int64_t kMbarrierBytes = 8;
constexpr int64_t kTensorMapBytes = 128;
/// Each stage has two mbarriers, which no shared memory has room for beyond.
constexpr int64_t kMaxStages = 4096;
/// Along one axis of an MMA.
constexpr int64_t kMaxPieces = 64;

/// Larger clusters need the launcher's consent.
constexpr int64_t kMaxClusterBlocks = 8;

/// On a kernel, the number of blocks that share each tile block.
constexpr StringLiteral kSpreadAttr = "tile_gpu.spread";
/// Names the AllocationAttr of an op's mbarriers.
constexpr StringLiteral kBarriersKey = "tile_gpu.barriers";
/// Marks a load that is made an iteration ahead, and a kernel that has all
/// such.
constexpr StringLiteral kPrefetchedAttr = "tile_gpu.prefetched";
/// Mark a loop whose MMAs have been reordered, and one that has also given its
/// first iteration to a prologue.
constexpr StringLiteral kPipelinedAttr = "tile_gpu.pipelined";
constexpr StringLiteral kPeeledAttr = "tile_gpu.peeled";
/// On a kernel, the most tile blocks that its grid may have.
constexpr StringLiteral kMaxBlocksAttr = "tile_gpu.max_blocks";
/// Marks a kernel that has all the barriers it needs.
constexpr StringLiteral kSynchronizedAttr = "tile_gpu.synchronized";
/// Marks a kernel whose rings and roles synchronise by the ops of `nvvm`.
constexpr StringLiteral kProtocolLoweredAttr = "tile_gpu.protocol_lowered";

/// Named barrier 0 is the block's. One for each role follows, then one for the
/// start and two for ping-pong.
constexpr int64_t kFirstRoleBarrier = 1, kMaxRoles = 12;

/// The part of the plan of this kind that is attached to `op`, or null.
template <typename Attr>
Attr getPlan(Operation *op) {
  return op->getAttrOfType<Attr>(Attr::kKey);
}

template <typename Attr, typename... Fields>
void setPlan(Operation *op, Fields... fields) {
  op->setDiscardableAttr(Attr::kKey, Attr::get(op->getContext(), fields...));
}

/// The kernel's resources; an error that names the missing pass if it has none.
FailureOr<ResourcesAttr> requireResources(tile::EntryOp kernel);

/// The number of blocks that share each of the kernel's tile blocks.
int64_t getSpread(tile::EntryOp kernel);

/// The computing role, or the whole kernel if it has no roles.
Block &getComputeBlock(tile::EntryOp kernel);

/// The number of the role that runs `op`; 0 outside of any.
unsigned getRole(Operation *op);

/// The number of warps that run `op`.
int64_t getNumWarps(Operation *op);

/// Whether `op` is already one thread's: an address in shared memory, or an
/// instruction of `nvvm` or `tile_nvvm`.
bool isThreadOp(Operation *op);

/// The layout of a tile. Every thread holds a copy of a scalar.
Layout getLayout(Type type, int64_t numWarps);
RankedTensorType withLayout(Type tile, const Layout &layout);

/// The tile itself, or the one that a buffer holds.
Type getHeldTile(Type tileOrBuffer);
/// The bytes that one element of a scalar, tile or buffer takes in memory.
int64_t getElementBytes(Type type);
int64_t getNumElements(Type type);
int64_t getBytes(Type type);
IndexSpace getIndexSpace(Type type);

/// The type of a buffer that holds `tile` as Panels. For several `parts`, it
/// has one more axis in front.
BufferType getPanelBuffer(Type tile, int64_t innerAxis, int64_t parts = 1);

/// The distance between a ring's buffers.
inline int64_t getStageBytes(RingType ring) {
  return std::max(kMaxAccessBytes, getBytes(ring.getBuffer()));
}

/// The `stage`, `ring` or `shared_at` op that owns the memory of a buffer or
/// ring.
Operation *getOwner(Value buffer);

/// For a broadcast, reshape or permute, the map from an index of its result to
/// the index of the same element in its source.
std::optional<LinearMap> getSourceIndexMap(Operation *op);

/// The operand of the pointer loads, stores, atomics and copies; else null.
Value getPointers(Operation *op);
Value getMask(Operation *op);

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_DIALECT_TILEGPU_TILEGPU_H
