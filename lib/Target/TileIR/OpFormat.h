// How each op is laid out in bytecode, and what it is imported as.

#ifndef TILE_TARGET_TILEIR_OPFORMAT_H
#define TILE_TARGET_TILEIR_OPFORMAT_H

#include "mlir/IR/Builders.h"

#include <vector>

namespace mlir::tile::tileir {

class Reporter;

/// One item of an op's record.
struct Field {
  enum class Kind : uint8_t {
    ResultType,
    ResultTypes,
    Flags,
    // Attributes. `Unit` takes no bytes: it is one of the flags.
    Unit,
    UnitByte,
    Enum,
    Integer,
    String,
    Symbol,
    Constant,
    Tagged,
    TaggedArray,
    Permutation,
    Inbounds,
    PointerHints,
    ViewHints,
    // Operands. Each of these fields makes one group, empty if it is absent.
    Operand,
    Operands,
    Regions,
  };

  Kind kind;
  /// The attribute that the field becomes.
  StringRef name = {};
  /// How many cases an enum has, how many regions there are, or how many
  /// operands a list has at least.
  unsigned count = 0;
  unsigned minorVersion = 0;
  std::optional<unsigned> flagBit = {};

  /// The field exists from this minor version on.
  constexpr Field since(unsigned minor) const {
    return {kind, name, count, minor, flagBit};
  }
  /// The field is present if this bit of the flags is set.
  constexpr Field ifFlag(unsigned bit) const {
    return {kind, name, count, minorVersion, bit};
  }
};

constexpr Field kType{Field::Kind::ResultType};
constexpr Field kTypes{Field::Kind::ResultTypes};
constexpr Field kFlags{Field::Kind::Flags};
constexpr Field kOperand{Field::Kind::Operand};
constexpr Field kOperands{Field::Kind::Operands};

constexpr Field unitField(StringRef name, unsigned bit) {
  return Field{Field::Kind::Unit, name}.ifFlag(bit);
}
constexpr Field enumField(StringRef name, unsigned cases) {
  return {Field::Kind::Enum, name, cases};
}

/// An op without regions on its way in. `state` starts as the `tile` op of the
/// same name, with the record's result types, attributes and operands.
struct PendingOp {
  OpBuilder &builder;
  Reporter &reporter;
  OperationState &state;
  ArrayRef<ValueRange> operandGroups;

  /// Creates the op that `state` describes, under another name if one is given.
  ValueRange create(StringRef name = {});
  /// Removes an enum attribute and gives its number.
  std::optional<int64_t> takeEnum(StringRef name);
};

/// The ops that `KernelBuilder` imports itself.
enum class Structure : uint8_t {
  None,
  If,
  For,
  Loop,
  Combiner,
  Yield,
  Continue,
  Break,
  Return,
};

/// Builds the op and gives its results. Types may be wrong for the op: that is
/// for the verifier to say.
using ImportFn = ValueRange (*)(PendingOp &);

struct OpFormat {
  uint64_t opcode;
  StringRef name;
  std::vector<Field> fields;
  /// Null if the op becomes the `tile` op of its name, field for field.
  ImportFn import = nullptr;
  Structure structure = Structure::None;
};

ArrayRef<OpFormat> getArithmeticFormats();
ArrayRef<OpFormat> getTileFormats();
ArrayRef<OpFormat> getStructureFormats();

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_OPFORMAT_H
