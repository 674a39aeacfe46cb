// Parameters, special registers, traps and printing.

#include "Simulator/Machine/Block.h"
#include "Simulator/Machine/MemoryInstructions.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>

using namespace mlir::tile::sim;

Behavior ptx::readParameter(size_t index) {
  return [=](Thread &thread, Registers registers) {
    registers.set(0, thread.block->device.launch.parameters[index]);
  };
}

template <typename Getter>
static Behavior produce(Getter get) {
  return [=](Thread &thread, Registers registers) {
    registers.set<uint64_t>(0, get(thread));
  };
}

Behavior ptx::readSpecialRegister(std::string_view name) {
  if (name == "laneid")
    return produce([](Thread &thread) { return thread.getLane(); });
  if (name == "lanemask.eq")
    return produce([](Thread &thread) { return 1U << thread.getLane(); });
  if (name == "cluster.ctarank")
    return produce([](Thread &thread) { return thread.block->getRank(); });
  if (name == "warpsize")
    return produce([](Thread &) { return kLanes; });
  if (name == "envreg1" || name == "envreg2")
    return produce([shift = name == "envreg1" ? 32 : 0](Thread &thread) {
      return thread.block->device.launch.workspaceAddress >> shift;
    });
  // Few and with a gap: code that takes %smid to be dense or unique fails here.
  if (name == "smid")
    return produce([](Thread &thread) { return thread.block->number % 2 * 2; });
  if (name == "nsmid")
    return produce([](Thread &) { return 3; });

  size_t dot = name.find('.');
  if (dot == std::string_view::npos)
    return nullptr;
  int axis = name.back() - 'x';
  name = name.substr(0, dot);
  if (name == "tid")
    return produce([=](Thread &thread) { return axis ? 0 : thread.id; });
  if (name == "ntid")
    return produce([=](Thread &thread) {
      return axis ? 1 : thread.block->device.launch.threadsPerBlock;
    });
  if (name == "ctaid")
    return produce(
        [=](Thread &thread) { return thread.block->coordinates[axis]; });
  if (name == "nctaid")
    return produce(
        [=](Thread &thread) { return thread.block->device.launch.grid[axis]; });
  if (name == "nclusterid")
    return produce([=](Thread &thread) {
      const Launch &launch = thread.block->device.launch;
      return launch.grid[axis] / (axis ? 1 : launch.clusterBlocks);
    });
  return nullptr;
}

Behavior ptx::enterTileBlock() {
  return [](Thread &thread, Registers registers) {
    Block &block = *thread.block;
    std::array coordinates{registers.get(0), registers.get(1),
                           registers.get(2)};
    thread.tileBlock = block.getTileBlock(++thread.round, coordinates);
    block.device.order.getTileBlock(thread.tileBlock).coordinates = coordinates;
  };
}

Behavior ptx::predicated(Behavior body) {
  if (!body)
    return nullptr;
  return [body = std::move(body)](Thread &thread, Registers registers) {
    if (registers.getPredicate(0))
      body(thread, {registers.at(1)});
  };
}

Behavior ptx::trap(std::string reason) {
  return [reason = std::move(reason)](Thread &, Registers) {
    throw Fault{reason};
  };
}

template <typename T>
static T read(Thread &thread, uint64_t address) {
  T value;
  readGeneric(thread, address, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

static std::string readString(Thread &thread, uint64_t address) {
  std::string text;
  while (char next = read<char>(thread, address++))
    text += next;
  return text;
}

/// Reads the next of vprintf's arguments, which are each aligned to their size.
template <typename T>
static T takeArgument(Thread &thread, uint64_t &cursor) {
  cursor = llvm::alignTo(cursor, sizeof(T)) + sizeof(T);
  return read<T>(thread, cursor - sizeof(T));
}

template <typename T>
static std::string formatOne(const std::string &specifier, T value) {
  int length = std::snprintf(nullptr, 0, specifier.c_str(), value);
  if (length < 0)
    fail("cannot print with '{0}'", specifier);
  std::string text(length, '\0');
  std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
  return text;
}

static std::string formatArgument(Thread &thread, const std::string &specifier,
                                  uint64_t &cursor) {
  char conversion = specifier.back();
  if (specifier == "%%")
    return "%";
  if (conversion == 's')
    return formatOne(
        specifier,
        readString(thread, takeArgument<uint64_t>(thread, cursor)).c_str());
  if (llvm::StringRef("aAeEfFgG").contains(conversion))
    return formatOne(specifier, takeArgument<double>(thread, cursor));
  if (!llvm::StringRef("cdiouxXp").contains(conversion))
    fail("'{0}' is not a format that vprintf knows", specifier);
  if (conversion == 'p' || llvm::StringRef(specifier).contains('l'))
    return formatOne(specifier, takeArgument<uint64_t>(thread, cursor));
  return formatOne(specifier, takeArgument<uint32_t>(thread, cursor));
}

Behavior ptx::print() {
  return [](Thread &thread, Registers registers) {
    std::string format = readString(thread, registers.getAddress(0));
    uint64_t cursor = registers.getAddress(1);
    uint32_t count = 0;
    for (size_t index = 0; index < format.size(); ++index) {
      if (format[index] != '%') {
        llvm::outs() << format[index];
        continue;
      }
      size_t end = format.find_first_not_of("#0- +.123456789hl", index + 1);
      if (end == std::string::npos)
        fail("the format ends inside a specifier");
      llvm::outs() << formatArgument(
          thread, format.substr(index, end - index + 1), cursor);
      index = end;
      ++count;
    }
    registers.set(0, count);
  };
}

Behavior ptx::failAssertion() {
  return [](Thread &thread, Registers registers) {
    fail("assertion failed: {0}", readString(thread, registers.getAddress(0)));
  };
}
