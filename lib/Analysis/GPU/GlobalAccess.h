// What is known of an access to global memory: how wide it can be, and whether
// TMA can make it.

#ifndef TILE_ANALYSIS_GPU_GLOBALACCESS_H
#define TILE_ANALYSIS_GPU_GLOBALACCESS_H

#include "TileDialect/Analysis/AxisInfo.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// The operands behind a tensor view.
struct ArrayOperands {
  Value base;
  SmallVector<OpFoldResult> sizes;
  SmallVector<OpFoldResult> strides;

  /// Looks through assumptions and tile views. Fails for a view that came
  /// through control flow.
  static FailureOr<ArrayOperands> of(Value view);
};

/// The tensor view that a tile view was made from.
Value getTensorView(Value tileView);

/// A view load, store or reduction.
struct ViewAccess {
  Value view;
  tile::TileViewType type;
  SmallVector<Value> indices;
  /// For each tile axis, whether the tile may cross the edge of the array.
  SmallVector<bool> mayCrossEdge;
  ArrayOperands array;

  static std::optional<ViewAccess> of(Operation *op);
  Type getTile() const {
    return tile::getTileType(type.getTileShape(),
                             type.getTensorView().getElementType());
  }
  OpFoldResult getSize(int64_t axis) const {
    return array.sizes[type.getTensorAxis(axis)];
  }
  OpFoldResult getStride(int64_t axis) const {
    return array.strides[type.getTensorAxis(axis)];
  }
};

/// The widest runs of a view or pointer access, capped at 16 bytes.
AccessAttr analyzeAccess(Operation *op, const tile::AxisInfoAnalysis &facts);

/// The same for `cp.async`, which can only leave out the end of a run. That is
/// what the edge of a view does, but not every mask.
AccessAttr analyzeCopy(Operation *load, const tile::AxisInfoAnalysis &facts);

/// Whether a load's padding is all zero bits, or unspecified.
bool padsWithZeroBits(Operation *load);

/// The greatest power of two, up to 16, known to divide `number`.
int64_t getDivisor(OpFoldResult number, const tile::AxisInfoAnalysis &facts);

/// Why TMA cannot make this view load, store or atomic sum, if it cannot.
std::optional<StringRef> findTmaObstacle(Operation *op,
                                         const tile::AxisInfoAnalysis &facts);

/// Whether a tile that starts inside the array may reach coordinate 2^31, which
/// TMA cannot express.
bool mayBeFar(const ViewAccess &access, const tile::AxisInfoAnalysis &facts);
bool mayBeFar(const ViewAccess &access, int64_t axis,
              const tile::AxisInfoAnalysis &facts);

/// Whether a size or stride is known to be below 2^32.
bool fitsIn32Bits(OpFoldResult number);

/// A size or stride, if it is constant.
std::optional<int64_t> getUnsignedConstant(OpFoldResult number);

/// Why `cp.async` cannot make this load, if it cannot.
std::optional<StringRef>
findCpAsyncObstacle(Operation *load, const tile::AxisInfoAnalysis &facts);

/// For each parameter, whether the kernel may write to the memory behind it.
SmallVector<bool> findWrittenParameters(tile::EntryOp kernel);

/// Keeps that answer on the kernel, for after its addresses are rewritten.
void noteWrittenParameters(tile::EntryOp kernel);

/// For such a tile, TMA takes longer to start and to hand over than to copy.
constexpr int64_t kSmallCopyElements = 2048;

/// Whether a launcher can tell this tensor view from the kernel's arguments.
bool isMadeOfParameters(Value view);

/// The number of the kernel parameter that `value` is, under any assumptions.
std::optional<unsigned> getParameterNumber(Value value);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_GLOBALACCESS_H
