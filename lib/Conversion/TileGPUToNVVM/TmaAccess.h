// Where a TMA load or store goes. TMA's coordinates are signed, so a thread
// copies by itself any tile that reaches coordinate 2^31.

#ifndef TILE_CONVERSION_TILEGPUTONVVM_TMAACCESS_H
#define TILE_CONVERSION_TILEGPUTONVVM_TMAACCESS_H

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

namespace mlir::tile_gpu {

constexpr int64_t kCoordinateLimit = int64_t{1} << 31;

/// A descriptor's contents, innermost axis first.
struct TensorMapFields {
  TensorMapFields(Value view, TensorMapType type);

  /// The type that TMA rounds to or adds in, or else the unsigned integer of
  /// this size. PTX and the driver number the types differently.
  int64_t getElementCode(bool forDriver) const;
  /// As i32.
  Value getSize(KernelEmitter &b, size_t axis) const;
  /// In elements, as i64. `axis` is not the innermost.
  Value getStride(KernelEmitter &b, size_t axis) const;

  TensorMapType type;
  Type element;
  int64_t elementBytes;
  Value base;
  SmallVector<OpFoldResult> sizes;
  /// In elements, without the innermost.
  SmallVector<OpFoldResult> strides;
};

class TmaAccess {
public:
  /// None, after an error, if the array behind the op's map is not known.
  template <typename Op>
  static std::optional<TmaAccess> of(KernelEmitter &b, Op op, Type tile,
                                     size_t part = 0) {
    auto map = dyn_cast<OpResult>(op.getMap());
    auto maps = map ? dyn_cast<TensorMapsOp>(map.getOwner()) : nullptr;
    if (!maps || !describesArrays(maps)) {
      b.fail(op, "needs a map from 'tile_gpu.tensor_maps'");
      return std::nullopt;
    }
    return TmaAccess(
        b, {maps.getViews()[map.getResultNumber()], op.getMap().getType()},
        tile, op.getTileAxes(),
        op.getOrigin().drop_front(part * op.getTileAxes().size()));
  }
  static bool describesArrays(TensorMapsOp maps);

  /// The index bits that vary within one box.
  Bits getBoxBits() const;
  /// The coordinates of the box that starts at the tile's element `index`.
  Registers getBoxCoordinates(Value index) const;
  /// Whether the tile holds any of the array. A store needs that.
  Value startsInside() const;
  /// Whether the tile starts in the array and passes TMA's last coordinate.
  Value isFar() const;

  // What TMA would do, by one thread, to the elements whose index is `first`
  // but for the bits `varying`. Both are complete on return.
  void loadByThread(const SharedWindow &buffer) const;
  void storeByThread(const SharedWindow &buffer, Value first,
                     Bits varying) const;

private:
  /// 16 bytes of a row, of which `insideBytes` belong to the array.
  struct Piece {
    Value shared;
    Value global;
    Value insideBytes;
  };

  TmaAccess(KernelEmitter &b, TensorMapFields map, Type tile,
            ArrayRef<int64_t> tileAxes, ValueRange origin);
  Value getOffset(size_t axis, Value index) const;
  int64_t getSide(size_t axis) const;
  void forEachPiece(const SharedWindow &buffer, Value first, Bits varying,
                    function_ref<void(const Piece &)> body) const;

  KernelEmitter &b;
  TensorMapFields map;
  IndexSpace space;
  ArrayRef<int64_t> tileAxes;
  /// For each axis of the map: the unsigned start, and whether it is inside.
  Registers starts;
  Registers inside;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_TMAACCESS_H
