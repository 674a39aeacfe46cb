// A kernel's body, decoded into a tree of records. Structuring its control flow
// needs to know how each block can end before anything is built.

#ifndef TILE_TARGET_TILEIR_RECORDS_H
#define TILE_TARGET_TILEIR_RECORDS_H

#include "Target/TileIR/OpFormat.h"
#include "Target/TileIR/Tables.h"

namespace mlir::tile::tileir {

/// How deeply regions may nest, in the bytecode and in the imported kernel.
constexpr unsigned kMaxNesting = 200;

/// Names a value within a kernel. Bytecode reuses the numbers of a block that
/// has ended; these are unique. Arguments and results have consecutive ones.
using ValueId = unsigned;

/// Ways to leave a block or an op, as bits. `Fall` goes on to the next op.
enum Exit : uint8_t { Fall = 1, Continue = 2, Break = 4, Return = 8 };

struct Record;

struct RecordBlock {
  SmallVector<Type> argumentTypes;
  ValueId firstArgument = 0;
  /// Ends with a terminator, or with an `if` that cannot fall through.
  std::vector<Record> records;
  unsigned exits = 0;
};

struct Record {
  const OpFormat *format;
  Location loc;
  SmallVector<Type, 2> resultTypes = {};
  ValueId firstResult = 0;
  NamedAttrList attributes = {};
  SmallVector<ValueId, 4> operands = {};
  SmallVector<int32_t, 4> operandGroupSizes = {};
  std::vector<RecordBlock> regions = {};
  unsigned exits = Fall;
};

/// `debugIds` has an entry for each op, or fewer.
RecordBlock readKernelBody(StringRef bytes, ArrayRef<Type> parameters,
                           ArrayRef<uint64_t> debugIds, Tables &tables,
                           StringRef arch);

/// Fills `block`, whose arguments are the parameters, up to its terminator.
/// With `accumulatesTokens`, a token that a loop carries follows all its
/// earlier values.
void buildKernelBody(const RecordBlock &body, Block &block, Reporter &reporter,
                     bool accumulatesTokens);

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_RECORDS_H
