#include "GpuArray.h"

using mlir::tile::run::GpuArray;

/// On each side. A multiple of 256 keeps the driver's alignment.
constexpr int64_t kGuardBytes = 4096;
constexpr char kGuardValue = 0x5A;

GpuArray::GpuArray(const tilert::Stream &stream,
                   llvm::MutableArrayRef<char> host)
    : stream(stream), host(host),
      buffer(stream, host.size() + (2 * kGuardBytes),
             TILE_RT_MEMORY_SYNCHRONOUS) {
  stream.fill(buffer.data(), kGuardValue, buffer.size());
  stream.copy(getAddress(), host.data(), host.size());
}

char *GpuArray::getAddress() const {
  return static_cast<char *>(buffer.data()) + kGuardBytes;
}

std::optional<int64_t> GpuArray::findStrayWrite() const {
  std::string guard(kGuardBytes, 0);
  for (const int64_t offset : {-kGuardBytes, std::ssize(host)}) {
    stream.copy(guard.data(), getAddress() + offset, guard.size());
    stream.synchronize();
    const size_t changed = guard.find_first_not_of(kGuardValue);
    if (changed != std::string::npos)
      return offset + static_cast<int64_t>(changed);
  }
  return std::nullopt;
}

void GpuArray::download() const {
  stream.copy(host.data(), getAddress(), host.size());
  stream.synchronize();
}

void GpuArray::remember() {
  remembered.emplace(stream, buffer.size(), TILE_RT_MEMORY_SYNCHRONOUS);
  stream.copy(remembered->data(), buffer.data(), buffer.size());
}

void GpuArray::restore() const {
  if (remembered)
    stream.copy(buffer.data(), remembered->data(), buffer.size());
}
