// How a tile is spread over the registers of a role's threads.

#ifndef TILEDIALECT_DIALECT_TILEGPU_LAYOUT_H
#define TILEDIALECT_DIALECT_TILEGPU_LAYOUT_H

#include "TileDialect/Dialect/TileGPU/LinearMap.h"

namespace mlir::tile_gpu {

constexpr unsigned kLaneBits = 5;
/// The widest access that one thread can make.
constexpr int64_t kMaxAccessBytes = 16;

/// Register r of lane l of warp w holds the element with row-major index
/// `reg(r) ^ lane(l) ^ warp(w)`.
///
/// Each index bit is the base of exactly one register, lane or warp bit. A lane
/// or warp base may be zero: those threads hold copies. Register bases ascend,
/// so two layouts that differ only in the order of registers are equal.
struct Layout {
  LinearMap reg;
  LinearMap lane;
  LinearMap warp;

  /// The layout with these thread bases, and all other bits in registers.
  static Layout fromThreads(const IndexSpace &space, BitList lanes,
                            BitList warps);
  /// Each thread holds runs of up to `width` elements along `axis`, lanes hold
  /// neighbouring runs, and warps split the outermost bits. Unless
  /// `keepsWidth`, a small tile gives up width before it leaves threads with
  /// copies.
  static Layout blocked(const IndexSpace &space, int64_t axis, int64_t width,
                        int64_t numWarps, bool keepsWidth = false);

  int64_t getNumRegisters() const { return reg.getNumInputs(); }
  int64_t getNumWarps() const { return warp.getNumInputs(); }
  /// From a thread's number within its role to its part of the index.
  LinearMap getThreadMap() const;
  /// How many neighbours along `axis` each thread holds.
  int64_t getRunLength(const IndexSpace &space, int64_t axis) const;
  /// The layout in which each thread holds the images of its elements.
  Layout map(const LinearMap &indexMap) const;
  /// Whether this is a layout of a tile with this index space.
  bool covers(const IndexSpace &space) const;

  bool operator==(const Layout &) const = default;
};

/// The fragments of `mma.sync` and `wgmma` (PTX ISA, "Matrix Fragments for
/// mma.m16n8k16" and "Register Fragments" of wgmma). Tiles are [batch,] rows,
/// columns.
namespace fragments {

constexpr int64_t kRows = 16;
constexpr int64_t kGroupRows = 64;
constexpr int64_t kColumns = 8;
/// The depth of one instruction.
constexpr int64_t kDepthBytes = 32;

enum class WarpSplit : uint8_t {
  /// Four warps make 64 rows, and further groups split rows before columns.
  Groups,
  /// Rows before columns, which keeps each row within one warp.
  Rows,
  /// As square as may be, which loads the fewest operands.
  Square,
};

Layout accumulator(ArrayRef<int64_t> shape, int64_t numWarps, WarpSplit split);
Layout lhs(ArrayRef<int64_t> shape, int64_t elementBytes,
           ArrayRef<int64_t> accShape, const Layout &acc);
Layout rhs(ArrayRef<int64_t> shape, int64_t elementBytes,
           ArrayRef<int64_t> accShape, const Layout &acc);

/// From an accumulator index to the index, at depth 0, of the operand element
/// that it uses. `depthAxis` is the operand's.
LinearMap toOperand(ArrayRef<int64_t> accShape, ArrayRef<int64_t> shape,
                    int64_t depthAxis);

} // namespace fragments
} // namespace mlir::tile_gpu

#endif // TILEDIALECT_DIALECT_TILEGPU_LAYOUT_H
