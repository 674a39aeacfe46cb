// Allocation, copies and fills.

#include "Runtime/Allocations.h"
#include "Runtime/Errors.h"

using namespace tilert;

static void checkKind(const DeviceState &device, TileRtMemoryKind kind) {
  if (kind != TILE_RT_MEMORY_POOL && kind != TILE_RT_MEMORY_SYNCHRONOUS &&
      kind != TILE_RT_MEMORY_PINNED)
    refuse("there is no memory kind ", kind);
  if (kind == TILE_RT_MEMORY_POOL && !device.hasMemoryPools)
    refuse(device.name.data(), " has no memory pools: use synchronous memory");
}

template <typename T>
static TileRtArgument pass(T *const &address) {
  return {static_cast<const void *>(&address), sizeof(void *)};
}

TileRtStatus tileRtMemoryAllocate(TileRtStream stream, TileRtMemoryKind kind,
                                  size_t bytes, void **address) {
  return guard([&] {
    require(address, "address") = nullptr;
    checkKind(require(stream, "stream").device, kind);
    if (bytes == 0)
      return;
    const InContext context(stream->device);
    if (kind == TILE_RT_MEMORY_POOL)
      context->cuMemAllocAsync(address, bytes, stream->handle);
    else if (kind == TILE_RT_MEMORY_SYNCHRONOUS)
      context->cuMemAlloc_v2(address, bytes);
    else
      context->cuMemHostAlloc(address, bytes,
                              cu::kHostPortable | cu::kHostMapped);
    trackAllocation(*stream, kind, *address, bytes);
  });
}

TileRtStatus tileRtMemoryFree(TileRtStream stream, TileRtMemoryKind kind,
                              void *address) {
  return guard([&] {
    checkKind(require(stream, "stream").device, kind);
    if (!address)
      return;
    const InContext context(stream->device);
    freeAllocation(*stream, kind, address);
  });
}

TileRtStatus tileRtMemoryCopy(TileRtStream stream, void *destination,
                              const void *source, size_t bytes) {
  return guard([&] {
    require(stream, "stream");
    if (bytes == 0)
      return;
    if (!destination || !source)
      refuse("a copy of ", bytes, " bytes has a null address");
    const InContext context(stream->device);
    context->cuMemcpyAsync(destination, const_cast<void *>(source), bytes,
                           stream->handle);
    noteUses(*stream, findCapture(stream->handle),
             std::array{pass(destination), pass(source)});
  });
}

TileRtStatus tileRtMemoryFill(TileRtStream stream, void *destination,
                              uint8_t value, size_t bytes) {
  return guard([&] {
    require(stream, "stream");
    if (bytes == 0)
      return;
    if (!destination)
      refuse("a fill of ", bytes, " bytes has a null address");
    const InContext context(stream->device);
    context->cuMemsetD8Async(destination, value, bytes, stream->handle);
    noteUses(*stream, findCapture(stream->handle),
             std::array{pass(destination)});
  });
}
