// A loaded kernel, with all that a launch looks up ready to hand.

#ifndef TILE_RUNTIME_MODULE_H
#define TILE_RUNTIME_MODULE_H

#include "Runtime/Device.h"
#include "Runtime/LaunchRecord.h"

#include <memory>

struct TileRtKernelImpl {
  /// The device's context must be current, here and in every method.
  TileRtKernelImpl(tilert::DeviceState &device,
                   std::shared_ptr<tilert::cu::ModuleImpl> module,
                   const std::string &name, const tilert::KernelRecord *record);

  /// Opts in to this much dynamic shared memory, or throws the limit.
  void allowSharedBytes(uint32_t bytes) {
    if (bytes > allowedSharedBytes.load(std::memory_order_acquire))
      raiseSharedLimit(bytes);
  }
  /// How many blocks the whole device holds at once.
  uint64_t countResidentBlocks(uint32_t threads, uint32_t sharedBytes) const;

  tilert::DeviceState &device;
  /// Shared with the graphs that launch the kernel.
  std::shared_ptr<tilert::cu::ModuleImpl> module;
  std::string name;
  /// Null for a kernel of another compiler.
  const tilert::KernelRecord *record;
  /// Unlike the kernel's address, never used again.
  uint64_t id;
  tilert::cu::Function function = nullptr;
  std::vector<TileRtParameter> parameters;
  uint32_t maxThreads;

private:
  uint32_t getAttribute(int attribute) const;
  void raiseSharedLimit(uint32_t bytes);
  void discoverParameters();
  void takeRecordedParameters();

  std::mutex raising;
  std::atomic<uint32_t> allowedSharedBytes;
  /// For the threads and shared memory of the record; 0 if not worked out.
  uint64_t usualResidentBlocks = 0;
};

#endif // TILE_RUNTIME_MODULE_H
