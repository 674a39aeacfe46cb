#include "Conversion/ScalarsToLLVM/BitFields.h"
#include "Conversion/ScalarsToLLVM/FloatCasts.h"
#include "Dialect/Tile/Canonicalization.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::scalars;

static constexpr unsigned kByteBits = 8, kNumBytes = 256;

/// The ops whose results on the GPU are exactly those that `evaluate` gives.
static bool isExact(Operation *op) {
  auto isPlain = [](Type type) {
    return type.isIntOrFloat() && !type.isTF32();
  };
  if (op->getNumResults() != 1 || !isPlain(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isPlain))
    return false;
  if (isa<BitcastOp, arith::BitcastOp, arith::SelectOp>(op))
    return true;
  // Narrow floats have their own rules for overflow.
  if (isEmulatedFloat(op->getResult(0).getType()))
    return false;
  if (auto convert = dyn_cast<FToFOp>(op))
    return convert.getRounding() == Rounding::NearestEven;
  if (auto truncate = dyn_cast<arith::TruncFOp>(op))
    return getRounding(truncate) == Rounding::NearestEven;
  return isa_and_present<arith::ArithDialect>(op->getDialect());
}

/// The result of `op`, whose operands are block arguments, for these values of
/// them; or null.
static Attribute evaluate(Operation *op, ArrayRef<Attribute> operands) {
  Type type = op->getResult(0).getType();
  // Upstream folds these only if they lose nothing.
  if (isa<FToFOp, arith::TruncFOp, arith::ExtFOp>(op)) {
    APFloat value = cast<FloatAttr>(operands[0]).getValue();
    bool losesInfo = false;
    value.convert(cast<FloatType>(type).getFloatSemantics(),
                  APFloat::rmNearestTiesToEven, &losesInfo);
    return FloatAttr::get(type, value);
  }
  if (isa<BitcastOp>(op)) {
    auto real = dyn_cast<FloatAttr>(operands[0]);
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(operands[0]).getValue();
    if (auto to = dyn_cast<FloatType>(type))
      return FloatAttr::get(type, APFloat(to.getFloatSemantics(), bits));
    return IntegerAttr::get(type, bits);
  }
  SmallVector<OpFoldResult, 1> results;
  if (failed(op->fold(operands, results)) || results.empty())
    return {};
  if (auto same = dyn_cast<Value>(results[0]))
    return operands[cast<BlockArgument>(same).getArgNumber()];
  return cast<Attribute>(results[0]);
}

/// The GPU makes other NaNs than APFloat does.
static bool isNumber(Attribute value) {
  auto real = dyn_cast_or_null<FloatAttr>(value);
  return real ? !real.getValue().isNaN() : isa_and_nonnull<IntegerAttr>(value);
}

const BitFieldAnalysis::Table *
BitFieldAnalysis::tabulate(Operation *op, ArrayRef<Fact> operands) {
  SmallVector<const void *, 6> key = {
      op->getName().getAsOpaquePointer(),
      op->getPropertiesAsAttribute().getAsOpaquePointer(),
      op->getResult(0).getType().getAsOpaquePointer()};
  size_t size = 1;
  for (const Fact &operand : operands) {
    key.push_back(operand.table);
    size = std::max(size, operand.table->size());
  }
  auto [entry, isNew] = tables.try_emplace(key);
  Table &table = entry->second;
  if (isNew) {
    // On a copy, a folder can neither see nor change the program.
    Block arguments;
    OwningOpRef<Operation *> copy = op->clone();
    for (OpOperand &operand : copy.get()->getOpOperands())
      operand.set(arguments.addArgument(operand.get().getType(), op->getLoc()));
    for (size_t byte : llvm::seq(size)) {
      table.push_back(evaluate(
          *copy, llvm::map_to_vector(operands, [&](const Fact &operand) {
            return (*operand.table)[byte % operand.table->size()];
          })));
      if (!isNumber(table.back())) {
        table.clear();
        break;
      }
    }
  }
  return table.empty() ? nullptr : &table;
}

std::optional<APInt> BitFieldAnalysis::getConstant(Value integer) {
  Fact fact = describe(integer);
  if (!fact.table || fact.word)
    return std::nullopt;
  return cast<IntegerAttr>(fact.table->front()).getValue();
}

Value BitFieldAnalysis::skipKnownSelects(Value value) {
  while (auto select = value.getDefiningOp<arith::SelectOp>()) {
    std::optional<APInt> condition = getConstant(select.getCondition());
    if (!condition)
      break;
    value =
        condition->isZero() ? select.getFalseValue() : select.getTrueValue();
  }
  return value;
}

/// For a user that looks only at the low `width` bits, at most eight.
BitFieldAnalysis::Fact BitFieldAnalysis::describeLowBits(Value integer,
                                                         unsigned width) {
  Type type = integer.getType();
  Table &bytes = tables[{nullptr, type.getAsOpaquePointer()}];
  while (bytes.size() < kNumBytes)
    bytes.push_back(IntegerAttr::get(
        type, APInt(type.getIntOrFloatBitWidth(), bytes.size())));

  // The bits are best taken from the word that was loaded.
  Operation *op = skipKnownSelects(integer).getDefiningOp();
  std::optional<APInt> place;
  if (isa_and_nonnull<arith::ShRUIOp, arith::ShRSIOp, LLVM::ExtractElementOp>(
          op))
    place = getConstant(op->getOperand(1));
  if (!place)
    return {&bytes, integer};
  Value word = op->getOperand(0);
  uint64_t position = place->getLimitedValue(UINT8_MAX);
  if (isa<LLVM::ExtractElementOp>(op)) {
    auto split = word.getDefiningOp<LLVM::BitcastOp>();
    word = split ? split.getArg() : word;
    position *= type.getIntOrFloatBitWidth();
  }
  if (!word.getType().isInteger() ||
      position + width > std::min(32U, word.getType().getIntOrFloatBitWidth()))
    return {&bytes, integer};
  return {&bytes, word, static_cast<unsigned>(position)};
}

BitFieldAnalysis::Fact BitFieldAnalysis::describeResult(Operation *op) {
  if (!isExact(op))
    return {};
  unsigned usedBits = UINT_MAX;
  if (isa<arith::TruncIOp>(op))
    usedBits = op->getResult(0).getType().getIntOrFloatBitWidth();
  else if (isa<arith::AndIOp>(op))
    if (std::optional<APInt> mask = getConstant(op->getOperand(1)))
      usedBits = mask->getActiveBits();

  Fact result;
  SmallVector<Fact, 3> operands;
  for (Value value : op->getOperands()) {
    Fact operand = describe(value);
    if (!operand.table && usedBits <= kByteBits &&
        value.getType().getIntOrFloatBitWidth() > kByteBits)
      operand = describeLowBits(value, usedBits);
    if (!operand.table ||
        (operand.word && result.word &&
         (operand.word != result.word || operand.position != result.position)))
      return {};
    if (operand.word)
      result = {nullptr, operand.word, operand.position,
                std::max(result.depth, operand.depth + 1)};
    operands.push_back(operand);
  }
  result.table = tabulate(op, operands);
  return result;
}

BitFieldAnalysis::Fact BitFieldAnalysis::describe(Value value) {
  if (auto known = facts.find(value); known != facts.end())
    return known->second;
  Fact fact;
  TypedAttr constant;
  if (matchPattern(value, m_Constant(&constant))) {
    if (isNumber(constant) && constant.getType() == value.getType())
      fact.table = &(tables[{constant.getAsOpaquePointer()}] = {constant});
  } else if (Value chosen = skipKnownSelects(value); chosen != value) {
    fact = describe(chosen);
  } else if (Operation *op = value.getDefiningOp()) {
    fact = describeResult(op);
  }
  if (!fact.table && value.getType().isInteger(kByteBits))
    fact = describeLowBits(value, kByteBits);
  return facts[value] = fact;
}

FloatAttr scalars::convertExactly(Attribute number, FloatType type) {
  if (!isNumber(number))
    return {};
  const llvm::fltSemantics &semantics = type.getFloatSemantics();
  auto real = dyn_cast<FloatAttr>(number);
  APFloat value = real ? real.getValue() : APFloat(semantics);
  bool losesInfo = false;
  APFloat::opStatus status =
      real ? value.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo)
           : value.convertFromAPInt(cast<IntegerAttr>(number).getValue(),
                                    /*IsSigned=*/true,
                                    APFloat::rmNearestTiesToEven);
  return status == APFloat::opOK && !losesInfo ? FloatAttr::get(type, value)
                                               : FloatAttr();
}

std::optional<FieldFunction> BitFieldAnalysis::getFunction(Value number,
                                                           FloatType type) {
  Fact fact = describe(number);
  if (!fact.table || !fact.word)
    return std::nullopt;
  const Table &table = *fact.table;
  unsigned used = 0;
  for (unsigned bit = 1; bit < kNumBytes; bit *= 2)
    if (llvm::any_of(llvm::seq(kNumBytes), [&](unsigned byte) {
          return table[byte] != table[byte ^ bit];
        }))
      used |= bit;
  if (used == 0)
    return std::nullopt;

  unsigned low = llvm::countr_zero(used);
  FieldFunction function{fact.word, fact.position + low, {}, fact.depth};
  for (unsigned code : llvm::seq(llvm::bit_floor(used) * 2 >> low))
    function.values.push_back(convertExactly(table[code << low], type));
  if (llvm::is_contained(function.values, FloatAttr()))
    return std::nullopt;
  return function;
}
