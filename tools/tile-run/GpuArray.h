// An array's copy on the GPU, between guard bytes that show a stray write.

#ifndef TILE_RUN_GPUARRAY_H
#define TILE_RUN_GPUARRAY_H

#include "TileDialect/Runtime/Runtime.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace mlir::tile::run {

class GpuArray {
public:
  GpuArray(const tilert::Stream &stream, llvm::MutableArrayRef<char> host);

  char *getAddress() const;
  /// The offset from the array of the first guard byte that has changed.
  std::optional<int64_t> findStrayWrite() const;
  void download() const;

  /// Keeps the present contents on the GPU, for `restore`.
  void remember();
  void restore() const;

private:
  tilert::Stream stream;
  llvm::MutableArrayRef<char> host;
  tilert::Buffer buffer;
  std::optional<tilert::Buffer> remembered;
};

} // namespace mlir::tile::run

#endif // TILE_RUN_GPUARRAY_H
