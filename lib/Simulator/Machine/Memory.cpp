#include "Simulator/Machine/Memory.h"
#include "Simulator/Machine/Fault.h"

using namespace mlir::tile::sim;

uint64_t GlobalMemory::add(std::span<std::byte> bytes, std::string name,
                           bool writable) {
  // A buffer that is passed twice keeps one address, or races would hide.
  for (size_t index = 0; index < buffers.size(); ++index)
    if (!bytes.empty() && buffers[index].bytes.data() == bytes.data() &&
        buffers[index].bytes.size() == bytes.size())
      return getAddress(index);
  buffers.push_back({bytes, std::move(name), writable});
  return getAddress(buffers.size() - 1);
}

std::byte *GlobalMemory::resolve(uint64_t address, uint64_t size,
                                 bool forWriting) const {
  size_t index = getIndex(address);
  if (index >= buffers.size())
    fail("out of bounds: global address {0:x} is in no buffer", address);
  const Buffer &buffer = buffers[index];
  uint64_t offset = address - getAddress(index);
  if (offset > buffer.bytes.size() || size > buffer.bytes.size() - offset)
    fail("out of bounds: {0} of {1} bytes at {2}, which has {3} bytes",
         forWriting ? "write" : "read", size, describe(address),
         buffer.bytes.size());
  if (forWriting && !buffer.writable)
    fail("write to {0}, which is constant", describe(address));
  return buffer.bytes.data() + offset;
}

std::string GlobalMemory::describe(uint64_t address) const {
  size_t index = getIndex(address);
  if (index >= buffers.size())
    return llvm::formatv("global address {0:x}", address);
  return llvm::formatv("byte {0} of {1}",
                       static_cast<int64_t>(address - getAddress(index)),
                       buffers[index].name);
}
