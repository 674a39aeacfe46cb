#include "Runtime/Queue.h"
#include "Runtime/Errors.h"
#include "Runtime/Sequence.h"

#include <algorithm>
#include <bit>

using namespace tilert;

/// As the driver's own allocations are, so that rows start on whole sectors.
constexpr int64_t kTemporaryAlignment = 256;

uint64_t Register::getBits() const {
  return (block ? std::bit_cast<uint64_t>(block->address) : 0) + number;
}

void Queue::addLaunch(size_t kernel, std::array<uint32_t, 3> grid,
                      std::span<const int64_t> numbers,
                      std::span<const Register> registers) {
  commands.push_back({operands.size(), numbers.size(), false, kernel, grid});
  for (const int64_t number : numbers)
    operands.push_back(registers[number]);
}

void Queue::addCopy(Register destination, Register source, int64_t bytes) {
  if (bytes == 0)
    return;
  commands.push_back({operands.size(), 3, true});
  operands.push_back(std::move(destination));
  operands.push_back(std::move(source));
  operands.push_back({bytes});
}

namespace {
struct Release {
  void operator()(void *address) const {
    if (!isKept)
      allocator.release(allocator.context, address);
  }
  const TileRtAllocator &allocator;
  bool isKept = false;
};
} // namespace

void Queue::allocate(Block &block, int result, const TileRtValue &array) const {
  if (block.bytes == 0)
    return;
  void *address =
      allocator.allocate(allocator.context, result, &array, block.bytes);
  if (!address)
    fail(TILE_RT_OUT_OF_MEMORY, "there is no memory for the ", block.bytes,
         " bytes of ", result < 0 ? "the temporaries" : "a result");
  block.owner.reset(address, Release{allocator});
  block.address = static_cast<char *>(address);
  if (std::bit_cast<uintptr_t>(address) % kBufferAlignment != 0)
    refuse("the allocator gave the address ", address,
           ", which is not aligned to ", kBufferAlignment, " bytes");
}

void Queue::keep(Block &block) {
  if (auto *release = std::get_deleter<Release>(block.owner))
    release->isKept = true;
}

void Queue::allocateTemporary(Block &block) const {
  allocate(block, -1,
           {.type = TILE_RT_TYPE_I8, .rank = 1, .shape = {block.bytes}});
}

/// Each takes the lowest gap between those that are live at its first use.
Block Queue::placeTemporaries() {
  for (size_t now = 0; now < commands.size(); ++now)
    for (const Register &operand : getOperands(commands[now]))
      if (operand.block && operand.block->needsAddress())
        operand.block->lastUse = now;

  struct Place {
    Block *block;
    int64_t start, end;
  };
  // The live ones are in the order of their addresses.
  std::vector<Place> all, live;
  Block whole;
  for (size_t now = 0; now < commands.size(); ++now) {
    std::erase_if(live, [&](Place each) { return each.block->lastUse < now; });
    for (const Register &operand : getOperands(commands[now])) {
      Block *block = operand.block.get();
      if (!block || !block->needsAddress() ||
          std::ranges::count(live, block, &Place::block))
        continue;
      const int64_t bytes = (block->bytes + kTemporaryAlignment - 1) /
                            kTemporaryAlignment * kTemporaryAlignment;
      int64_t start = 0;
      auto next = live.begin();
      for (; next != live.end() && next->start - start < bytes; ++next)
        start = next->end;
      all.push_back(*live.insert(next, {block, start, start + bytes}));
      whole.bytes = std::max(whole.bytes, start + bytes);
    }
  }
  allocateTemporary(whole);
  for (const Place &place : all)
    place.block->address = whole.address + place.start;
  return whole;
}

void Queue::flush(std::span<const Register> live) {
  for (const Register &each : live)
    if (each.block && each.block->needsAddress())
      allocateTemporary(*each.block);
  const Block temporaries = placeTemporaries();
  for (const Command &command : commands) {
    const std::span<const Register> own = getOperands(command);
    if (command.isCopy)
      machine.copy(std::bit_cast<void *>(own[0].getBits()),
                   std::bit_cast<void *>(own[1].getBits()), own[2].number);
    else
      machine.launch(command.kernel, command.grid, own);
  }
  commands.clear();
  operands.clear();
}
