#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tmem::kLaneBytes;

/// The offsets that put the index bits `lanes`, of which one may be zero, on
/// the bits of the lane, and `bytes` on those of the place in the lane. Empty
/// if a lane is too short.
static BitList place(Type tile, const BitList &lanes, const BitList &bytes) {
  if (getElementBytes(tile) << bytes.size() > kLaneBytes)
    return {};
  return llvm::map_to_vector<8>(
      splitBits(getIndexSpace(tile).getMask()), [&](Bits bit) -> Bits {
        return LinearMap{lanes}.getPreimage(bit) * kLaneBytes +
               LinearMap{bytes}.getPreimage(bit) * getElementBytes(tile);
      });
}

static BitList getMatrixOffsets(Type tile) {
  ArrayRef<int64_t> shape = tile::getTileShape(tile);
  int64_t row = std::ssize(shape) - 2;
  if (row < 0 || shape[row] < tmem::kMinRows || shape.back() < tmem::kMinSums ||
      getElementBytes(tile) > tmem::kColumnBytes ||
      shape.back() * getElementBytes(tile) < fragments::kDepthBytes)
    return {};
  IndexSpace space(shape);
  Bits rows = space.at(row, std::min(shape[row], tmem::kMaxRows) - 1);
  BitList lanes = splitBits(rows);
  // 64 rows take the first half of each quarter.
  if (shape[row] == tmem::kMinRows)
    lanes.insert(lanes.begin() + 4, 0);
  return place(tile, lanes, splitBits(space.getMask() & ~rows));
}

static BitList getScaleOffsets(Type tile) {
  ArrayRef<int64_t> shape = tile::getTileShape(tile);
  int64_t row = std::ssize(shape) - 2;
  if (row < 0 || shape[row] < tmem::kMaxRows ||
      shape.back() < tmem::kScalesPerWord || getElementBytes(tile) != 1)
    return {};
  IndexSpace space(shape);
  Bits word = tmem::kScalesPerWord - 1;
  Bits lanes = space.at(row, tile::kWarpSize - 1);
  BitList bytes = splitBits(word | (space.getMask(row) & ~lanes));
  bytes.append(splitBits(space.getMask() & ~space.getMask(row) & ~word));
  return place(tile, splitBits(lanes), bytes);
}

static BufferType getBuffer(Type tile, const BitList &offsets) {
  return offsets.empty()
             ? nullptr
             : BufferType::get(tile.getContext(),
                               cast<RankedTensorType>(tile).dropEncoding(),
                               offsets, MemorySpace::Tensor);
}

BufferType tmem::getMatrixBuffer(Type tile) {
  return getBuffer(tile, getMatrixOffsets(tile));
}

BufferType tmem::getScaleBuffer(Type tile) {
  return getBuffer(tile, getScaleOffsets(tile));
}

bool tmem::isLayoutOf(Type tile, ArrayRef<Bits> offsets) {
  return !offsets.empty() && (offsets.equals(getMatrixOffsets(tile)) ||
                              offsets.equals(getScaleOffsets(tile)));
}

bool tmem::holdsScales(BufferType buffer) {
  return buffer.getOffsetMap().getOutputMask() < tile::kWarpSize * kLaneBytes;
}

int64_t tmem::countColumns(BufferType buffer) {
  return buffer.getOffsetMap().getOutputMask() % kLaneBytes / kColumnBytes + 1;
}

Layout tmem::getRegisterLayout(BufferType buffer, int64_t numWarps) {
  LinearMap offsets = buffer.getOffsetMap();
  auto lane = [&](Bits number) {
    return offsets.getPreimage(number * kLaneBytes);
  };
  BitList lanes = {lane(1), lane(2), lane(4)};
  BitList warps = {lane(32), lane(64)};
  if (holdsScales(buffer)) {
    lanes.append({lane(8), lane(16)});
  } else {
    Bits run = getRunBytes(buffer);
    lanes.insert(lanes.begin(),
                 {offsets.getPreimage(run), offsets.getPreimage(2 * run)});
    // A second group takes other rows if there are any, else the last columns.
    warps.push_back(lane(16)
                        ? lane(16)
                        : llvm::bit_floor(offsets.getPreimage(kLaneBytes - 1)));
  }
  warps.resize(llvm::Log2_64(numWarps));
  return Layout::fromThreads(getIndexSpace(buffer), lanes, warps);
}
