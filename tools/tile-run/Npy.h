// Arrays on the host, and NumPy's file format for them.

#ifndef TILE_RUN_NPY_H
#define TILE_RUN_NPY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tile::run {

constexpr uint64_t kMaxArrayBytes = uint64_t(16) << 30;
constexpr size_t kMaxNpyHeaderBytes = 1 << 16;

/// The type of an item, as in NumPy's `<f4`.
struct NpyType {
  /// `b`, `i`, `u`, `f` or `V`.
  char kind = 'V';
  unsigned bytes = 1;
  bool isBigEndian = false;

  std::string str() const;
};

/// Whatever the file's order, the items are row-major and little-endian here.
struct HostArray {
  NpyType type;
  llvm::SmallVector<int64_t> shape;
  std::shared_ptr<llvm::WritableMemoryBuffer> storage;

  static llvm::Expected<HostArray> makeZeros(NpyType type,
                                             llvm::ArrayRef<int64_t> shape);
  llvm::MutableArrayRef<char> getBytes() const { return storage->getBuffer(); }
};

/// Reads format 1.0, 2.0 or 3.0, in either byte order and either axis order.
llvm::Expected<HostArray> decodeNpy(llvm::StringRef file);

/// The contents of a file that holds `array`.
std::string encodeNpy(const HostArray &array);

} // namespace mlir::tile::run

#endif // TILE_RUN_NPY_H
