#include "Interpreter/Memory.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace llvm;
using namespace mlir::tile::interp;

/// Allocation n starts at (n + 1) << kSpacingBits, plus its skew.
constexpr unsigned kSpacingBits = 40;

static uint32_t getSkew(const Allocation &allocation) {
  return allocation.keepsPlace
             ? reinterpret_cast<uintptr_t>(allocation.bytes.data())
             : 0;
}

static int64_t getOffset(uint64_t address, const Allocation &allocation) {
  return SignExtend64<kSpacingBits>(address) - getSkew(allocation);
}

static uint64_t getAllocationNumber(uint64_t address) {
  return ((address - SignExtend64<kSpacingBits>(address)) >> kSpacingBits) - 1;
}

std::vector<Lane> mlir::tile::interp::getLanes(uint64_t base, unsigned bits,
                                               ArrayRef<AxisOffsets> axes) {
  // Until the last loop, `address` counts elements from the base.
  std::vector<Lane> lanes{{.address = 0, .position = 0}};
  for (const AxisOffsets &axis : axes) {
    std::vector<Lane> expanded;
    expanded.reserve(lanes.size() * axis.size());
    for (const Lane &lane : lanes)
      for (auto [coordinate, offset] : enumerate(axis))
        if (offset)
          expanded.push_back({.address = lane.address + *offset,
                              .position = static_cast<uint32_t>(
                                  (lane.position * axis.size()) + coordinate)});
    lanes = std::move(expanded);
  }
  for (Lane &lane : lanes) {
    lane.isHighNibble = bits == 4 && lane.address % 2 == 1;
    lane.address =
        base + (bits == 4 ? lane.address / 2 : lane.address * (bits / 8));
  }
  return lanes;
}

uint64_t Memory::add(Allocation allocation) {
  if (!allocation.storage.empty())
    allocation.bytes = allocation.storage;
  // An array that is passed twice keeps one address.
  auto isSame = [&](const Allocation &other) {
    return !allocation.bytes.empty() &&
           other.bytes.data() == allocation.bytes.data() &&
           other.bytes.size() == allocation.bytes.size() &&
           other.isConstant == allocation.isConstant;
  };
  const size_t number = allocation.keepsPlace
                            ? find_if(allocations, isSame) - allocations.begin()
                            : allocations.size();
  if (number == allocations.size())
    allocations.push_back(std::move(allocation));
  return ((number + 1) << kSpacingBits) + getSkew(allocations[number]);
}

void Memory::release(uint64_t address) {
  Allocation &allocation = allocations[getAllocationNumber(address)];
  allocation = {.name = allocation.name, .isReleased = true};
}

const Allocation *Memory::findNearest(uint64_t address) const {
  const uint64_t number = getAllocationNumber(address);
  return number < allocations.size() ? &allocations[number] : nullptr;
}

std::string Memory::describe(uint64_t address) const {
  if (const Allocation *allocation = findNearest(address))
    return formatv("byte {0} of {1}", getOffset(address, *allocation),
                   allocation->name);
  return formatv("address {0:x}", address);
}

std::optional<Memory::Fault> Memory::check(ArrayRef<Lane> lanes, unsigned bits,
                                           bool writes,
                                           const void *user) const {
  const int64_t width = divideCeil(bits, 8);
  for (const Lane &lane : lanes) {
    const Allocation *allocation = findNearest(lane.address);
    if (!allocation)
      return Fault{lane, "out of bounds: no buffer is there"};
    if (allocation->isReleased)
      return Fault{lane, "no longer allocated"};
    const int64_t offset = getOffset(lane.address, *allocation);
    if (offset < 0 || offset + width > std::ssize(allocation->bytes))
      return Fault{lane, formatv("out of bounds: the buffer has {0} bytes",
                                 allocation->bytes.size())};
    if ((lane.address & (width - 1)) != 0)
      return Fault{lane, formatv("not aligned to {0} bytes", width)};
    if (writes && allocation->isConstant)
      return Fault{lane,
                   allocation->storage.empty() ? "read-only" : "constant"};
    if (allocation->owner && allocation->owner != user)
      return Fault{lane, "private to another tile block"};
  }
  return std::nullopt;
}

char *Memory::getHostAddress(uint64_t address) const {
  const Allocation &allocation = allocations[getAllocationNumber(address)];
  return allocation.bytes.data() + getOffset(address, allocation);
}

uint64_t Memory::getIdentity(uint64_t address) const {
  // The top bit keeps the host's addresses apart from the made-up ones.
  if (!allocations[getAllocationNumber(address)].keepsPlace)
    return address;
  return reinterpret_cast<uintptr_t>(getHostAddress(address)) | uint64_t{1}
                                                                    << 63;
}

uint64_t Memory::read(Lane lane, unsigned bits) const {
  uint64_t value = 0;
  std::memcpy(&value, getHostAddress(lane.address), divideCeil(bits, 8));
  return bits == 4 ? (value >> (lane.isHighNibble ? 4 : 0)) & 0xF : value;
}

void Memory::write(Lane lane, unsigned bits, uint64_t value) {
  const uint64_t old = read(lane, bits);
  if (old == value)
    return;
  ++version;
  if (bits == 4)
    value = read(lane, 8) ^ ((old ^ value) << (lane.isHighNibble ? 4 : 0));
  std::memcpy(getHostAddress(lane.address), &value, divideCeil(bits, 8));
}

void Memory::read(ArrayRef<Lane> lanes, unsigned bits, Elements &tile) const {
  for (const Lane &lane : lanes)
    tile[lane.position] = read(lane, bits);
}

std::optional<Lane> Memory::write(ArrayRef<Lane> lanes, unsigned bits,
                                  const Elements &tile) {
  for (const Lane &lane : lanes)
    write(lane, bits, tile[lane.position]);
  for (const Lane &lane : lanes)
    if (read(lane, bits) != tile[lane.position])
      return lane;
  return std::nullopt;
}
