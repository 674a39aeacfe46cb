// The ops that the tile dialect has under the same name.

#include "Target/TileIR/Hints.h"
#include "Target/TileIR/OpFormat.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;
using Kind = Field::Kind;

static constexpr Field kOrder = enumField("order", 5);
static constexpr Field kScope = enumField("scope", 3);
static constexpr Field kMode = enumField("mode", 10);
static constexpr Field kInbounds{Kind::Inbounds, "inbounds"};
static constexpr Field kPointerHints{Kind::PointerHints, kHintsAttr};
static constexpr Field kViewHints{Kind::ViewHints, kHintsAttr};

// Bytecode has the value after the indices; the dialect has it first.
static ValueRange importAtomicRedView(PendingOp &op) {
  ArrayRef<ValueRange> given = op.operandGroups;
  const ValueRange groups[] = {given[2], given[0], given[1], given[3]};
  op.state.operands.clear();
  for (ValueRange group : groups)
    op.state.addOperands(group);
  return PendingOp{op.builder, op.reporter, op.state, groups}.create();
}

// Version 13.1 has no token result, and nvcc ends its formats with a zero.
static ValueRange importPrint(PendingOp &op) {
  StringRef format = cast<StringAttr>(op.state.attributes.get("format"));
  op.state.attributes.set("format",
                          op.builder.getStringAttr(format.split('\0').first));
  size_t numResults = op.state.types.size();
  if (numResults == 0)
    op.state.addTypes(op.builder.getType<TokenType>());
  return op.create().take_front(numResults);
}

// Up to version 13.5 it cannot be asked to wrap.
static ValueRange importMmaI(PendingOp &op) {
  constexpr int64_t kWraps = 0;
  if (op.takeEnum("overflow") != kWraps)
    op.state.addAttribute("saturating", op.builder.getUnitAttr());
  return op.create();
}

ArrayRef<OpFormat> tileir::getTileFormats() {
  static const std::vector<Field> unary = {kType, kOperand};
  static const std::vector<Field> afterToken = {kType, kFlags,
                                                kOperand.ifFlag(0)};
  static const OpFormat formats[] = {
      {48, "get_tile_block_id", {kType, kType, kType}},
      {46, "get_num_tile_blocks", {kType, kType, kType}},
      {6, "assume", {kType, {Kind::Tagged, "predicate"}, kOperand}},
      {5, "assert", {{Kind::String, "message"}, kOperand}},
      {85,
       "print_tko",
       {kTypes,
        kFlags.since(2),
        {Kind::String, "format"},
        kOperands,
        kOperand.ifFlag(0)},
       importPrint},

      {58, "iota", {kType}},
      {11, "broadcast", unary},
      {91, "reshape", unary},
      {111, "pack", unary},
      {112, "unpack", unary},
      {83, "permute", {kType, {Kind::Permutation, "permutation"}, kOperand}},
      {12, "cat", {kType, {Kind::Integer, "dim"}, kOperand, kOperand}},
      {38, "extract", {kTypes, kOperands}},
      {118, "insert", {kTypes, kOperands}},

      {73,
       "mmaf",
       {kType, kFlags.since(3), unitField("fast_acc", 0), kOperand, kOperand,
        kOperand}},
      {74,
       "mmai",
       {kType, enumField("lhs_signedness", 2), enumField("rhs_signedness", 2),
        enumField("overflow", 2).since(6), kOperand, kOperand, kOperand},
       importMmaI},
      {114,
       "mmaf_scaled",
       {kType, kOperand, kOperand, kOperand, kOperand, kOperand}},

      {81, "offset", {kType, kOperand, kOperand}},
      {51, "int_to_ptr", unary},
      {86, "ptr_to_int", unary},
      {87, "ptr_to_ptr", unary},
      {44, "get_global", {kType, {Kind::Symbol, "name"}}},
      {113,
       "alloca",
       {kType,
        kFlags,
        unitField("global", 0),
        {Kind::Integer, "count"},
        {Kind::Integer, "alignment"}}},
      {67, "make_tensor_view", {kTypes, kOperand, kOperands, kOperands}},
      {66, "make_partition_view", unary},
      {116, "make_strided_view", unary},
      {115, "make_gather_scatter_view", unary},
      {47, "get_tensor_shape", {kTypes, kOperand}},
      {45, "get_index_space_shape", {kTypes, kOperand}},

      {61,
       "load_ptr_tko",
       {kType, kType, kFlags, kOrder, kScope.ifFlag(0), kPointerHints.ifFlag(1),
        kOperand, kOperand.ifFlag(2), kOperand.ifFlag(3), kOperand.ifFlag(4)}},
      {101,
       "store_ptr_tko",
       {kType, kFlags, kOrder, kScope.ifFlag(0), kPointerHints.ifFlag(1),
        kOperand, kOperand, kOperand.ifFlag(2), kOperand.ifFlag(3)}},
      {62,
       "load_view_tko",
       {kTypes, kFlags, kOrder, kScope.ifFlag(0), kViewHints.ifFlag(1),
        kInbounds.since(4), kOperand, kOperands, kOperand.ifFlag(2)}},
      {102,
       "store_view_tko",
       {kTypes, kFlags, kOrder, kScope.ifFlag(0), kViewHints.ifFlag(1),
        kInbounds.since(4), kOperand, kOperand, kOperands, kOperand.ifFlag(2)}},
      {7,
       "atomic_cas_tko",
       {kType, kType, kFlags, kOrder, kScope, kOperand, kOperand, kOperand,
        kOperand.ifFlag(0), kOperand.ifFlag(1)}},
      {8,
       "atomic_rmw_tko",
       {kType, kType, kFlags, kOrder, kScope, kMode, kOperand, kOperand,
        kOperand.ifFlag(0), kOperand.ifFlag(1)}},
      {117,
       "atomic_red_view_tko",
       {kTypes, kFlags, kOrder, kScope, kMode, kInbounds.since(5), kOperand,
        kOperands, kOperand, kOperand.ifFlag(0)},
       importAtomicRedView},

      {68, "make_token", {kType}},
      {60, "join_tokens", {kTypes, kOperands}},
      {122, "memory_fence_alias_tko", unary},
      {119, "gdc_launch_dependents_tko", afterToken},
      {120, "gdc_wait_tko", afterToken},
  };
  return formats;
}
