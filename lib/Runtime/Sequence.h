// A whole function as data: the launch sequence, a program for a small register
// machine, with the kernels that it launches and the weights that it reads.
//
// Sequences follow the cubin's ELF file, so any launcher still loads the cubin.
// Their kernels are cubins of their own, as they are compiled in parallel. In
// the encoding of Encoding.h:
//
//   trailer:     "TILESEQ\0", version, checksum of the rest, list of functions,
//                list of kernels, list of globals
//
// The other records hold their fields in the order of this file.

#ifndef TILE_RUNTIME_SEQUENCE_H
#define TILE_RUNTIME_SEQUENCE_H

#include "tile-c/Runtime.h"

#include <string>
#include <string_view>
#include <vector>

namespace tilert {

/// What kernels may assume of the start of every buffer but a strided argument.
constexpr int64_t kBufferAlignment = 16;
constexpr int64_t kDynamic = -1;

/// A register holds a number or a pointer. An integer is sign-extended to 64
/// bits, so true is -1, and a float is the integer of its bits. Stored
/// sequences hold these opcodes by number: add new ones at the end.
enum class Opcode : uint8_t {
  // result = a op b. Arithmetic wraps, and a divisor of 0 fails the call.
  Add,
  Subtract,
  Multiply,
  Divide,
  DivideUnsigned,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  Equal,
  Less,
  LessUnsigned,
  // Likewise, on f64.
  AddFloat,
  SubtractFloat,
  MultiplyFloat,
  DivideFloat,
  EqualFloat,
  LessFloat,
  // result = a, from one type to another. An i64 is signed unless b is true.
  F32ToF64,
  F64ToF32,
  F64ToI64,
  I64ToF32,
  I64ToF64,
  /// result = a
  Move,
  /// result = a ? b : c
  Select,
  /// Goes on at instruction `target` unless a.
  JumpUnless,
  /// Fails the call unless a. In message `target`, each "{}" stands for the
  /// next of the other operands.
  Assert,
  /// result = a new buffer, whose bytes are the product of the operands.
  Allocate,
  /// a = the start of global `target`.
  Global,
  /// result = pointer a, moved by b bytes.
  Offset,
  /// No later instruction uses the pointer in a.
  Release,
  /// Runs kernel `target` on the grid (a, b, c), with the other operands.
  Launch,
  /// Copies c bytes to pointer a from pointer b.
  Copy,
  /// result = the b bytes at pointer a, zero-extended, once all before has run.
  Load,
  /// Ends with each result: a scalar, or a pointer and then the sizes.
  Return
};

struct Instruction {
  int64_t opcode = 0;
  /// A register, or what the opcode calls `target`.
  int64_t result = 0;
  /// The registers a, b, c and so on.
  std::vector<int64_t> operands;

  Opcode getOpcode() const { return static_cast<Opcode>(opcode); }
};

/// The fields of TileRtValueType, and what a call checks besides.
struct ValueRecord {
  int64_t type = TILE_RT_TYPE_UNKNOWN;
  int64_t isUnsigned = 0, isArray = 0, isWritten = 0;
  /// The bytes of `tile.alignment`, or else 1.
  int64_t alignment = 1;
  /// Each may be kDynamic. No strides mean row-major order with no gaps.
  std::vector<int64_t> shape, strides;

  /// A scalar has one. An array has its pointer, sizes and strides.
  size_t countRegisters() const { return 1 + (2 * shape.size()); }
};

struct Sequence {
  /// Their first values. The arguments replace those at the start.
  std::vector<int64_t> registers;
  std::vector<Instruction> instructions;
  std::vector<std::string> messages;

  /// The `result` or `target` of each instruction with this opcode.
  std::vector<int64_t> findTargets(Opcode opcode) const;
};

struct FunctionRecord {
  std::string name;
  std::vector<ValueRecord> arguments, results;
  Sequence body;
  /// Runs when the function is loaded, to compute globals. It may be empty.
  Sequence initializer;
};

struct KernelImage {
  std::string name;
  std::string_view cubin;
};

struct GlobalRecord {
  int64_t bytes = 0;
  int64_t isConstant = 1;
  /// Empty if it starts uninitialised.
  std::string_view contents;
};

/// Cubins and weights are large, so this only refers to them.
struct Sequences {
  std::vector<FunctionRecord> functions;
  std::vector<KernelImage> kernels;
  std::vector<GlobalRecord> globals;
};

void appendSequences(std::string &cubin, Sequences sequences);
/// Whether a cubin's trailer is sequences, or what is left of some.
bool holdsSequences(std::string_view trailer);
/// Throws unless they are whole, of a known version and safe to execute.
Sequences decodeSequences(std::string_view trailer);

} // namespace tilert

#endif // TILE_RUNTIME_SEQUENCE_H
