// The operands of matrix multiplications, and where instructions can read them.

#ifndef TILE_ANALYSIS_GPU_MMAOPERANDS_H
#define TILE_ANALYSIS_GPU_MMAOPERANDS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// An MMA that has no instruction yet.
inline bool isMma(Operation *op) { return isa<tile::MmaOpInterface>(op); }

/// In program order, which is how a schedule numbers them.
SmallVector<Operation *> getMmas(tile::EntryOp kernel);

inline bool isFloat8(Type tile) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(tile));
}

/// The axis along which operand 0 or 1 of an MMA is summed, or that of their
/// scales, which are operands 3 and 4.
int64_t getDepthAxis(OpOperand &operand);

/// Those of the larger of the two operands.
int64_t getOperandBytes(tile::MmaOpInterface mma);

/// The most slices of its depth that leave an MMA its instruction.
int64_t getMostSlices(tile::MmaOpInterface mma);

/// Whether sums of fp8 MMAs must leave the tensor cores after each op.
bool needsPromotion(Operation *op);

/// Whether mma.sync must take the fp8 operands of `mma` as f16.
bool widensFloat8(Operation *mma);

/// The layout in which mma.sync takes operand 3 or 4, for sums in the layout
/// `acc`. Each lane has all the scales of the rows or columns that it supplies.
Layout getScaleLayout(OpOperand &scales, const Layout &acc);

/// A tile as a reshaping and permutation of another.
struct Rearranged {
  Value root;
  LinearMap toRoot;

  /// Also looks through the conversions in `skipped`.
  static Rearranged of(Value tile, ArrayRef<Operation *> skipped = {});
};

/// The conversion to tf32, ties to even, that is the only use of an f32 tile,
/// maybe after reshapes and permutations. TMA can make it on the way.
tile::FToFOp findTf32Rounding(Value tile);

/// The same conversion, if it makes `operand` and the target has no instruction
/// for it. mma.sync can then take the f32 tile, and round it more cheaply.
Operation *findFragmentRounding(OpOperand &operand);

/// Whether `path` can read this operand from a buffer with these offsets.
bool canReadInPlace(MmaPath path, OpOperand &operand, const LinearMap &offsets);

/// Whether an operand that is not in a buffer already goes to the instruction
/// in registers. If not, it is staged.
bool staysInRegisters(MmaPath path, OpOperand &operand);

/// Whether an operand of tcgen05 that is not in a buffer already is handed over
/// in tensor memory. If not, that is in shared memory, in so many stages.
bool goesToTensorMemory(OpOperand &operand);
int64_t countHandOverStages(OpOperand &operand);

/// Whether `tile` reaches a factor of an MMA, as elements, codes or scales.
bool feedsMma(Value tile);

/// Whether `load` brings scales, a bias, a residual or the like to the ops in
/// or around a loop of MMAs. In a ring, those would wait for no memory.
bool isSideInput(Operation *load);

/// The ops that read the memory of a buffer or ring.
SmallVector<Operation *> getReaders(Value memory);

/// What a warp may keep in registers of an operand that serves a whole loop.
constexpr int64_t kMaxKeptWarpBytes = 4096;

/// Tiles of no more bytes cost a ring next to nothing.
constexpr int64_t kSmallTileBytes = 2048;

/// Whether `op` reads a small tile from a ring. Its buffer is held to the end
/// of the iteration, which lets ptxas read each element just before its use.
bool isReadLate(Operation *op);

/// The wait that takes only the result of `mma`, which has no other use; or
/// null.
WgmmaWaitOp getWait(WgmmaOp mma);

/// The op at which `reader` is done with its operands: for a wgmma, the wait or
/// the terminator that its sum goes on to.
Operation *getEndOfRead(Operation *reader);

/// The MMAs of a block take turns in the memory for their staged operands,
/// unless all of those fit in this.
constexpr int64_t kStagingRoomBytes = 32768;

/// Whether they do. Slices never count as fitting, as they are cut for lack of
/// room.
bool hasStagingRoom(Block &block);

/// Whether `loop` stages operands both for `mma` and for another. In flight,
/// `mma` would keep the memory that the plan has them use in turn.
bool sharesStagingRoom(WgmmaOp mma, Operation *loop);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_MMAOPERANDS_H
