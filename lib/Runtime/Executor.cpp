#include "Runtime/Executor.h"
#include "Runtime/Errors.h"

#include <algorithm>
#include <bit>
#include <utility>

using namespace tilert;

/// A long loop is sent in parts, so that the GPU need not wait for its end.
constexpr size_t kMaxHeldCommands = 4096;
/// Small enough that the sum of all that are held cannot overflow.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 44;
constexpr std::array<int64_t, 3> kMaxGrid = {INT32_MAX, UINT16_MAX, UINT16_MAX};

static int64_t toBits(bool truth) { return truth ? -1 : 0; }
static int64_t toBits(float value) { return std::bit_cast<int32_t>(value); }
static int64_t toBits(double value) { return std::bit_cast<int64_t>(value); }

template <typename Float>
static int64_t convertInteger(int64_t a, bool isUnsigned) {
  return toBits(isUnsigned ? static_cast<Float>(static_cast<uint64_t>(a))
                           : static_cast<Float>(a));
}

/// What is poison in `arith`, such as a shift past the width, gives any value.
static int64_t compute(Opcode opcode, int64_t a, int64_t b) {
  const uint64_t x = a, y = b;
  const auto u = std::bit_cast<double>(a), v = std::bit_cast<double>(b);
  switch (opcode) {
  case Opcode::Add:
    return x + y;
  case Opcode::Subtract:
    return x - y;
  case Opcode::Multiply:
    return x * y;
  case Opcode::Divide:
    return b == -1 ? -x : a / b;
  case Opcode::DivideUnsigned:
    return x / y;
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::ShiftLeft:
    return x << (y % 64);
  case Opcode::ShiftRight:
    return a >> (y % 64);
  case Opcode::ShiftRightUnsigned:
    return x >> (y % 64);
  case Opcode::Equal:
    return toBits(a == b);
  case Opcode::Less:
    return toBits(a < b);
  case Opcode::LessUnsigned:
    return toBits(x < y);
  case Opcode::AddFloat:
    return toBits(u + v);
  case Opcode::SubtractFloat:
    return toBits(u - v);
  case Opcode::MultiplyFloat:
    return toBits(u * v);
  case Opcode::DivideFloat:
    return toBits(u / v);
  case Opcode::EqualFloat:
    return toBits(u == v);
  case Opcode::LessFloat:
    return toBits(u < v);
  case Opcode::F32ToF64:
    return toBits(double{std::bit_cast<float>(static_cast<int32_t>(a))});
  case Opcode::F64ToF32:
    return toBits(static_cast<float>(u));
  case Opcode::F64ToI64:
    if (b && u >= 0 && u < 0x1p64)
      return static_cast<uint64_t>(u);
    return u >= -0x1p63 && u < 0x1p63 ? static_cast<int64_t>(u) : 0;
  case Opcode::I64ToF32:
    return convertInteger<float>(a, b);
  default:
    return convertInteger<double>(a, b);
  }
}

namespace {
using Operands = std::span<const int64_t>;

/// One run of a sequence.
class Run {
public:
  Run(const FunctionRecord &function, const Sequence &sequence,
      std::span<const std::shared_ptr<Block>> globals, Machine &machine,
      const TileRtAllocator &allocator)
      : function(function), sequence(sequence), globals(globals),
        machine(machine), queue(machine, allocator),
        registers(sequence.registers.size()) {
    for (size_t index = 0; index < registers.size(); ++index)
      registers[index].number = sequence.registers[index];
  }

  void setArguments(std::span<const TileRtValue> arguments);
  /// Up to the return, whose operands it gives.
  Operands execute();
  void finish(Operands returned, std::span<TileRtValue> results);

private:
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    tilert::refuse("`", function.name, "`: ", parts...);
  }
  int64_t get(int64_t operand) const { return registers[operand].number; }
  int64_t countBytes(int64_t elementBytes, Operands sizes) const;
  /// The pointer in `operand`, which must have `bytes` ahead of it.
  const Register &getPointer(int64_t operand, int64_t bytes) const;
  std::string format(std::string message, Operands values) const;
  Register evaluate(Opcode opcode, Operands operands);
  int64_t load(Operands operands);
  void launch(size_t kernel, Operands operands);

  const FunctionRecord &function;
  const Sequence &sequence;
  std::span<const std::shared_ptr<Block>> globals;
  Machine &machine;
  Queue queue;
  std::vector<Register> registers;
  /// Written arguments, each with the aligned copy that stands in for it.
  std::vector<std::pair<Register, Register>> staged;
};
} // namespace

void Run::setArguments(std::span<const TileRtValue> arguments) {
  const std::vector<ArrayLayout> layouts = checkArguments(function, arguments);
  auto next = registers.begin();
  for (size_t number = 0; number < arguments.size(); ++number) {
    const TileRtValue &given = arguments[number];
    const ValueRecord &declared = function.arguments[number];
    Register &first = *next++;
    if (!declared.isArray) {
      first.number = static_cast<int64_t>(given.bits);
      continue;
    }
    const int64_t bytes = layouts[number].bytes;
    first = {0, std::make_shared<Block>(Block{
                    bytes, bytes ? static_cast<char *>(given.data) : nullptr,
                    !declared.isWritten})};
    for (const int64_t *extents : {given.shape, layouts[number].strides.data()})
      for (const int64_t extent : std::span(extents, given.rank))
        *next++ = {extent};
    if (!declared.strides.empty() || first.getBits() % kBufferAlignment == 0)
      continue;
    const Register original =
        std::exchange(first, {0, std::make_shared<Block>(Block{bytes})});
    queue.addCopy(first, original, bytes);
    if (declared.isWritten)
      staged.emplace_back(original, first);
  }
  // These stay live to the end.
  for (const auto &[original, copy] : staged)
    registers.push_back(copy);
}

int64_t Run::countBytes(int64_t elementBytes, Operands sizes) const {
  int64_t bytes = elementBytes;
  for (const int64_t size : sizes) {
    if (get(size) < 0)
      refuse("an array would have the size ", get(size));
    if (__builtin_mul_overflow(bytes, get(size), &bytes) ||
        bytes > kMaxBufferBytes)
      fail(TILE_RT_OUT_OF_MEMORY, "`", function.name,
           "`: an array would have more than ", kMaxBufferBytes, " bytes");
  }
  return bytes;
}

const Register &Run::getPointer(int64_t operand, int64_t bytes) const {
  const Register &pointer = registers[operand];
  const int64_t size = pointer.block ? pointer.block->bytes : 0;
  if (!pointer.block || bytes < 0 ||
      (bytes > 0 && (pointer.number < 0 || pointer.number > size - bytes)))
    refuse("an index is out of bounds: it leads to ", bytes, " bytes at byte ",
           pointer.number, " of an array of ", size);
  return pointer;
}

std::string Run::format(std::string message, Operands values) const {
  // The text of the program's own message comes first, and may hold anything.
  for (size_t index = values.size(); index-- > 0;)
    if (const size_t at = message.rfind("{}"); at != std::string::npos)
      message.replace(at, 2, std::to_string(get(values[index])));
  return message;
}

int64_t Run::load(Operands operands) {
  int64_t number = 0;
  const int64_t bytes = std::min<int64_t>(get(operands[1]), sizeof(number));
  const Register &pointer = getPointer(operands[0], bytes);
  queue.flush(registers);
  machine.read(&number, std::bit_cast<void *>(pointer.getBits()), bytes);
  return number;
}

void Run::launch(size_t kernel, Operands operands) {
  const Operands sides = operands.first(kMaxGrid.size());
  if (std::ranges::any_of(sides, [&](int64_t side) { return get(side) == 0; }))
    return;
  std::array<uint32_t, 3> grid{};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const int64_t side = get(sides[axis]);
    if (side < 0 || side > kMaxGrid[axis])
      refuse("these sizes need a grid of ", side, " blocks along ", "xyz"[axis],
             ", where the limit is ", kMaxGrid[axis]);
    grid[axis] = side;
  }
  queue.addLaunch(kernel, grid, operands.subspan(grid.size()), registers);
}

Register Run::evaluate(Opcode opcode, Operands operands) {
  const int64_t a = get(operands.front()), b = get(operands.back());
  switch (opcode) {
  case Opcode::Move:
    return registers[operands[0]];
  case Opcode::Select:
    return registers[operands[a ? 1 : 2]];
  case Opcode::Allocate:
    return {0, std::make_shared<Block>(Block{countBytes(1, operands)})};
  case Opcode::Offset:
    return {compute(Opcode::Add, a, b), registers[operands[0]].block};
  case Opcode::Load:
    return {load(operands)};
  case Opcode::Divide:
  case Opcode::DivideUnsigned:
    if (b == 0)
      refuse("an integer is divided by zero");
    [[fallthrough]];
  default:
    return {compute(opcode, a, b)};
  }
}

Operands Run::execute() {
  for (size_t next = 0;;) {
    const Instruction &instruction = sequence.instructions[next++];
    const Operands operands = instruction.operands;
    const int64_t target = instruction.result;
    switch (instruction.getOpcode()) {
    case Opcode::JumpUnless:
      if (!get(operands[0]))
        next = target;
      if (queue.size() >= kMaxHeldCommands)
        queue.flush(registers);
      break;
    case Opcode::Assert:
      if (!get(operands[0]))
        refuse(format(sequence.messages[target], operands.subspan(1)));
      break;
    case Opcode::Global:
      registers[operands[0]] = {0, globals[target]};
      break;
    case Opcode::Release:
      registers[operands[0]] = {};
      break;
    case Opcode::Launch:
      launch(target, operands);
      break;
    case Opcode::Copy: {
      const int64_t bytes = get(operands[2]);
      queue.addCopy(getPointer(operands[0], bytes),
                    getPointer(operands[1], bytes), bytes);
      break;
    }
    case Opcode::Return:
      return operands;
    default:
      registers[target] = evaluate(instruction.getOpcode(), operands);
    }
  }
}

void Run::finish(Operands returned, std::span<TileRtValue> results) {
  for (const auto &[original, copy] : staged)
    queue.addCopy(original, copy, original.block->bytes);
  std::vector<std::shared_ptr<Block>> blocks;
  std::vector<TileRtValue> values;
  for (size_t number = 0; number < results.size(); ++number) {
    const ValueRecord &declared = function.results[number];
    const int64_t first = returned.front();
    const Operands sizes = returned.subspan(1, declared.shape.size());
    returned = returned.subspan(1 + sizes.size());
    TileRtValue &result = values.emplace_back(TileRtValue{
        .type = static_cast<TileRtType>(declared.type), .rank = sizes.size()});
    if (!declared.isArray) {
      result.bits = get(first);
      continue;
    }
    std::ranges::transform(sizes, result.shape,
                           [&](int64_t size) { return get(size); });
    const int64_t bytes = countBytes(getBytes(result.type), sizes);
    const Register &source = getPointer(first, bytes);
    // A whole temporary that has no memory yet becomes the result.
    std::shared_ptr<Block> block = source.block;
    if (!block->needsAddress() || block->bytes != bytes) {
      block = std::make_shared<Block>(Block{bytes});
      queue.addCopy({0, block}, source, bytes);
    }
    queue.allocate(*block, static_cast<int>(number), result);
    result.data = block->address;
    blocks.push_back(std::move(block));
  }
  queue.flush({});
  for (const std::shared_ptr<Block> &block : blocks)
    Queue::keep(*block);
  std::ranges::copy(values, results.begin());
}

Executor::Executor(const FunctionRecord &function, const LoadGlobal &loadGlobal,
                   Machine &machine, const TileRtAllocator &allocator)
    : function(function), signature(function) {
  const auto load = [&](const Sequence &sequence, auto &blocks) {
    for (const size_t global : sequence.findTargets(Opcode::Global)) {
      blocks.resize(std::max(blocks.size(), global + 1));
      if (!blocks[global])
        blocks[global] = loadGlobal(global);
    }
  };
  load(function.body, globals);
  if (function.initializer.instructions.empty())
    return;
  // What only the initializer reads is freed with this list.
  std::vector<std::shared_ptr<Block>> all = globals;
  load(function.initializer, all);
  Run run(function, function.initializer, all, machine, allocator);
  run.finish(run.execute(), {});
}

void Executor::call(std::span<const TileRtValue> arguments,
                    std::span<TileRtValue> results, Machine &machine,
                    const TileRtAllocator &allocator) const {
  if (results.size() != function.results.size())
    refuse("`", function.name, "` has ", function.results.size(),
           " results, and there is room for ", results.size());
  Run run(function, function.body, globals, machine, allocator);
  run.setArguments(arguments);
  run.finish(run.execute(), results);
}
