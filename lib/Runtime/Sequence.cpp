#include "Runtime/Sequence.h"
#include "Runtime/Cubin.h"
#include "Runtime/Encoding.h"

#include <algorithm>

using namespace tilert;

constexpr std::string_view kMagic("TILESEQ\0", 8);
constexpr int64_t kOldestVersion = 1, kVersion = 1;

namespace tilert {
template <typename Coder>
static void transferFields(Coder &coder, Instruction &instruction) {
  coder(instruction.opcode, instruction.result, instruction.operands);
}

template <typename Coder>
static void transferFields(Coder &coder, ValueRecord &value) {
  coder(value.type, value.isUnsigned, value.isArray, value.isWritten,
        value.alignment, value.shape, value.strides);
}

template <typename Coder>
static void transferFields(Coder &coder, Sequence &sequence) {
  coder(sequence.registers, sequence.instructions, sequence.messages);
}

template <typename Coder>
static void transferFields(Coder &coder, FunctionRecord &function) {
  coder(function.name, function.arguments, function.results, function.body,
        function.initializer);
}

template <typename Coder>
static void transferFields(Coder &coder, KernelImage &kernel) {
  coder(kernel.name, kernel.cubin);
}

template <typename Coder>
static void transferFields(Coder &coder, GlobalRecord &global) {
  coder(global.bytes, global.isConstant, global.contents);
}
} // namespace tilert

std::vector<int64_t> Sequence::findTargets(Opcode opcode) const {
  std::vector<int64_t> targets;
  for (const Instruction &instruction : instructions)
    if (instruction.getOpcode() == opcode)
      targets.push_back(instruction.result);
  return targets;
}

/// Each step is a bijection, so damage within one word always shows.
static int64_t computeChecksum(std::string_view bytes) {
  uint64_t sum = bytes.size();
  const auto add = [&](size_t count) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), count);
    bytes.remove_prefix(count);
    sum = std::rotl((sum ^ word) * 0x9E3779B97F4A7C15, 29);
  };
  while (bytes.size() >= sizeof(sum))
    add(sizeof(sum));
  add(bytes.size());
  return static_cast<int64_t>(sum);
}

void tilert::appendSequences(std::string &cubin, Sequences sequences) {
  cubin.resize(cubin.size() - Cubin(cubin).getTrailer().size());
  cubin += kMagic;
  Writer writer(cubin, kVersion);
  const size_t checksumAt = cubin.size();
  int64_t checksum = 0;
  writer(checksum, sequences.functions, sequences.kernels);
  // Growing by doubling would hold the weights three times over.
  size_t bytes = cubin.size() + sizeof(int64_t);
  for (const GlobalRecord &global : sequences.globals)
    bytes += (3 * sizeof(int64_t)) + global.contents.size();
  cubin.reserve(bytes);
  writer(sequences.globals);
  checksum = computeChecksum(
      std::string_view(cubin).substr(checksumAt + sizeof(checksum)));
  std::memcpy(&cubin[checksumAt], &checksum, sizeof(checksum));
}

bool tilert::holdsSequences(std::string_view trailer) {
  return !trailer.empty() &&
         kMagic.starts_with(trailer.substr(0, kMagic.size()));
}

static bool isSound(const ValueRecord &value) {
  const auto isExtent = [](int64_t extent) { return extent >= kDynamic; };
  return getBytes(value.type) && value.type != TILE_RT_TYPE_POINTER &&
         value.alignment > 0 &&
         value.shape.size() <= (value.isArray ? TILE_RT_MAX_RANK : 0) &&
         (value.strides.empty() ||
          value.strides.size() == value.shape.size()) &&
         std::ranges::all_of(value.shape, isExtent) &&
         std::ranges::all_of(value.strides, isExtent);
}

static bool hasItsOperands(const Instruction &instruction, size_t returned) {
  const size_t count = instruction.operands.size();
  switch (instruction.getOpcode()) {
  case Opcode::Global:
  case Opcode::F32ToF64:
  case Opcode::F64ToF32:
  case Opcode::Move:
  case Opcode::JumpUnless:
  case Opcode::Release:
    return count == 1;
  case Opcode::Assert:
  case Opcode::Allocate:
    return count >= 1;
  case Opcode::Select:
  case Opcode::Copy:
    return count == 3;
  case Opcode::Launch:
    return count >= 3;
  case Opcode::Return:
    return count == returned;
  default:
    return count == 2;
  }
}

static size_t countTargets(Opcode opcode, const Sequence &sequence,
                           const Sequences &all) {
  switch (opcode) {
  case Opcode::JumpUnless:
    return sequence.instructions.size();
  case Opcode::Assert:
    return sequence.messages.size();
  case Opcode::Global:
    return all.globals.size();
  case Opcode::Launch:
    return all.kernels.size();
  case Opcode::Release:
  case Opcode::Copy:
  case Opcode::Return:
    return 1;
  default:
    return sequence.registers.size();
  }
}

static const char *findFault(const Sequence &sequence, size_t returned,
                             const Sequences &all) {
  for (const Instruction &instruction : sequence.instructions) {
    if (instruction.opcode < 0 ||
        instruction.opcode > static_cast<int64_t>(Opcode::Return))
      return "an opcode is unknown";
    if (!hasItsOperands(instruction, returned))
      return "an instruction has the wrong number of operands";
    if (static_cast<size_t>(instruction.result) >=
        countTargets(instruction.getOpcode(), sequence, all))
      return "an instruction's target does not exist";
    for (const size_t operand : instruction.operands)
      if (operand >= sequence.registers.size())
        return "a register does not exist";
  }
  return sequence.instructions.empty() ||
                 sequence.instructions.back().getOpcode() != Opcode::Return
             ? "it does not end with a return"
             : nullptr;
}

static const char *findFault(const FunctionRecord &function,
                             const Sequences &all) {
  if (!std::ranges::all_of(function.arguments, isSound) ||
      !std::ranges::all_of(function.results, isSound))
    return "an argument or a result has no valid type";
  size_t given = 0, returned = 0;
  for (const ValueRecord &argument : function.arguments)
    given += argument.countRegisters();
  for (const ValueRecord &result : function.results)
    returned += 1 + result.shape.size();
  if (given > function.body.registers.size())
    return "the arguments have no registers";
  if (const char *fault = findFault(function.body, returned, all))
    return fault;
  return function.initializer.instructions.empty()
             ? nullptr
             : findFault(function.initializer, 0, all);
}

Sequences tilert::decodeSequences(std::string_view trailer) {
  trailer.remove_prefix(std::min(trailer.size(), kMagic.size()));
  Reader reader(trailer, "launch sequence", kOldestVersion, kVersion);
  int64_t checksum = 0;
  reader(checksum);
  if (checksum != computeChecksum(reader.rest))
    reader.failDamaged("it is cut short or changed, as its checksum shows");
  Sequences all;
  reader(all.functions, all.kernels, all.globals);
  if (!reader.rest.empty())
    reader.failDamaged("it goes on past its last global");
  for (const GlobalRecord &global : all.globals)
    if (global.bytes < 0 || (!global.contents.empty() &&
                             global.bytes != std::ssize(global.contents)))
      reader.failDamaged("a global has the wrong size");
  for (const FunctionRecord &function : all.functions)
    if (const char *fault = findFault(function, all))
      reader.failDamaged(fault);
  return all;
}
