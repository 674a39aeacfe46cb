#include "Simulator/Machine/Memory.h"
#include "Simulator/Machine/Fault.h"

#include <algorithm>

using namespace mlir::tile::sim;

uint64_t GlobalMemory::add(Buffer buffer) {
  // A buffer that is passed twice keeps one address.
  auto same = std::ranges::find_if(buffers, [&](const Buffer &other) {
    return !buffer.bytes.empty() && other.bytes.data() == buffer.bytes.data() &&
           other.bytes.size() == buffer.bytes.size() &&
           other.writable == buffer.writable;
  });
  size_t index = same - buffers.begin();
  if (same == buffers.end())
    buffers.push_back(std::move(buffer));
  return getAddress(index) + buffers[index].skew;
}

std::byte *GlobalMemory::resolve(uint64_t address, uint64_t size,
                                 bool forWriting) const {
  size_t index = getIndex(address);
  if (index >= buffers.size())
    fail("out of bounds: global address {0:x} is in no buffer", address);
  const Buffer &buffer = buffers[index];
  uint64_t offset = getOffset(address);
  if (offset > buffer.bytes.size() || size > buffer.bytes.size() - offset)
    fail("out of bounds: {0} of {1} bytes at {2}, which has {3} bytes",
         forWriting ? "write" : "read", size, describe(address),
         buffer.bytes.size());
  if (forWriting && !buffer.writable)
    fail("write to {0}, which is read-only", describe(address));
  return buffer.bytes.data() + offset;
}

std::string GlobalMemory::describe(uint64_t address) const {
  size_t index = getIndex(address);
  if (index >= buffers.size())
    return llvm::formatv("global address {0:x}", address);
  return llvm::formatv("byte {0} of {1}",
                       static_cast<int64_t>(getOffset(address)),
                       buffers[index].name);
}
