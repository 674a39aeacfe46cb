#include "Conversion/ScalarsToLLVM/NumericOps.h"
#include "Conversion/ScalarsToLLVM/FloatMath.h"
#include "Dialect/Tile/Canonicalization.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::scalars;

namespace {
/// An op to lower, with the types it had before values took their carriers.
struct Task {
  Operation *op;
  /// Of the first operand, if there is one, and of the first result.
  Type source;
  Type result;
  /// A like cast that shares an instruction with this one, and whether it comes
  /// earlier. The instruction goes where `op` is.
  Operation *partner = nullptr;
  bool partnerIsEarlier = false;
};
} // namespace

static std::optional<FloatCast> getFloatCast(const Task &task) {
  if (!isa<FToFOp, arith::TruncFOp, arith::ExtFOp>(task.op))
    return std::nullopt;
  FloatCast result{cast<FloatType>(task.source), cast<FloatType>(task.result)};
  if (auto convert = dyn_cast<FToFOp>(task.op))
    result.rounding = convert.getRounding();
  else if (auto truncate = dyn_cast<arith::TruncFOp>(task.op))
    result.rounding = getRounding(truncate);
  return result;
}

/// Squares and multiplies, once for each bit of the power. LLVM folds the steps
/// that a constant power does not need.
static Value lowerIntegerPower(Emitter &e, Bits base, Bits power) {
  const int64_t width = Value(base).getType().getIntOrFloatBitWidth();
  Bits result = base.like(1), square = base;
  for (int64_t bit = 0; bit < width; ++bit) {
    result = result.unless((power >> bit).isOdd(), result * square);
    square = square * square;
  }
  // A negative power truncates to zero, unless the base is 1 or -1.
  Bits isUnit = Bits(e, base.equals(1)) | base.equals(-1);
  return result.unless((isUnit ^ 1) & power.isNegative(), 0);
}

/// `arith.bitcast` counts tf32 as 19 bits, `tile.bitcast` as 32.
static Value lowerBitcast(Emitter &e, const Task &task) {
  Value value = task.op->getOperand(0);
  if (isa<arith::BitcastOp>(task.op) && task.source != task.result) {
    if (task.source.isTF32())
      return e.resize(Bits(e, value) >> kTF32PaddingBits,
                      task.result.getIntOrFloatBitWidth());
    if (task.result.isTF32())
      return Bits(e, e.resize(value, 32)) << kTF32PaddingBits;
  }
  return e.bitcast(value, getCarrierType(task.result));
}

static Value lowerConstant(Emitter &e, FloatAttr value) {
  Type type = value.getType();
  if (isNativeFloat(type))
    return e.constant(value);
  const int64_t bits = value.getValue().bitcastToAPInt().getSExtValue();
  return e.intConstant(getCarrierType(type),
                       type.isTF32() ? bits << kTF32PaddingBits : bits);
}

static SmallVector<Value, 2> lower(Emitter &e, const Task &task) {
  Operation *op = task.op;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {lowerConstant(e, cast<FloatAttr>(constant.getValue()))};
  if (isa<BitcastOp, arith::BitcastOp>(op))
    return {lowerBitcast(e, task)};
  if (!task.source)
    return {};

  Value source = op->getOperand(0);
  if (std::optional<FloatCast> conversion = getFloatCast(task))
    return {convertFloat(e, source, *conversion)};
  if (isa<math::IPowIOp>(op))
    return {lowerIntegerPower(e, {e, source}, {e, op->getOperand(1)})};
  if (isa<IToFOp, arith::SIToFPOp, arith::UIToFPOp>(op)) {
    auto own = dyn_cast<IToFOp>(op);
    bool isSigned = own ? own.getSignedness() == Signedness::Signed
                        : isa<arith::SIToFPOp>(op);
    return {
        convertIntToFloat(e, source, isSigned, cast<FloatType>(task.result))};
  }

  auto type = dyn_cast<FloatType>(task.source);
  if (!type)
    return {};
  if (isa<FToIOp, arith::FPToSIOp, arith::FPToUIOp>(op)) {
    auto own = dyn_cast<FToIOp>(op);
    bool isSigned = own ? own.getSignedness() == Signedness::Signed
                        : isa<arith::FPToSIOp>(op);
    return {convertFloatToInt(e, source, type, task.result, isSigned,
                              own && own.getSaturating())};
  }
  return lowerFloatMath(e, op, type);
}

/// Whether `op` is ours to lower. Reports types that no GPU has.
static FailureOr<bool> isNumericOp(Operation *op) {
  if (!isa_and_present<arith::ArithDialect, math::MathDialect, TileDialect>(
          op->getDialect()) ||
      op->getNumResults() == 0)
    return false;
  bool hasFloat = false, allScalar = true;
  auto inspect = [&](Type type) {
    allScalar &= type.isIntOrFloat();
    hasFloat |= isa<FloatType>(getElementTypeOrSelf(type));
    if (!isa<FloatType>(type) || isNativeFloat(type) || isEmulatedFloat(type))
      return true;
    op->emitOpError() << "uses " << type << ", which the GPU does not have";
    return false;
  };
  if (!llvm::all_of(op->getOperandTypes(), inspect) ||
      !llvm::all_of(op->getResultTypes(), inspect))
    return failure();
  if (isa<arith::SelectOp>(op) || (isa<arith::ConstantOp>(op) && !allScalar))
    return false;
  if (hasFloat && !allScalar)
    return op->emitOpError("must work on scalars at this stage");
  return allScalar && (hasFloat || isa<BitcastOp, math::IPowIOp>(op));
}

/// Joins each cast that the GPU does two at a time with the next like cast of
/// its block, at the place of whichever suits the other.
static void pairCasts(const Target &target, MutableArrayRef<Task> tasks) {
  Task *first = nullptr;
  for (Task &second : tasks) {
    std::optional<FloatCast> conversion = getFloatCast(second);
    if (!conversion || !convertsInPairs(target, *conversion))
      continue;
    Task *waiting = std::exchange(first, &second);
    Block *block = second.op->getBlock();
    if (!waiting || waiting->op->getBlock() != block ||
        getFloatCast(*waiting) != conversion)
      continue;

    Operation *producer = second.op->getOperand(0).getDefiningOp();
    auto comesLater = [&](Operation *user) {
      return user->getBlock() != block || second.op->isBeforeInBlock(user);
    };
    if (!producer || producer->getBlock() != block ||
        producer->isBeforeInBlock(waiting->op)) {
      waiting->partner = std::exchange(second.op, nullptr);
      first = nullptr;
    } else if (llvm::all_of(waiting->op->getUsers(), comesLater)) {
      second.partner = std::exchange(waiting->op, nullptr);
      second.partnerIsEarlier = true;
      first = nullptr;
    }
  }
}

static void replace(Operation *op, ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

static std::array<Value, 2> lowerPair(Emitter &e, const Task &task,
                                      const FloatCast &cast) {
  Operation *first = task.op, *second = task.partner;
  if (task.partnerIsEarlier)
    std::swap(first, second);
  auto [low, high] =
      convertFloatPair(e, first->getOperand(0), second->getOperand(0), cast);
  replace(first, low);
  replace(second, high);
  return {low, high};
}

static LLVM::InsertElementOp getSoleInsertion(Value value) {
  return value.hasOneUse()
             ? dyn_cast<LLVM::InsertElementOp>(*value.user_begin())
             : nullptr;
}

/// Where the two bytes of a packed result go side by side into a vector,
/// inserts them as one. LLVM would split the pair and shuffle it back together.
static void keepPacked(Emitter &e, Value low, Value high) {
  auto split = low.getDefiningOp<LLVM::TruncOp>();
  LLVM::InsertElementOp first = getSoleInsertion(low);
  LLVM::InsertElementOp second = getSoleInsertion(high);
  APInt lane, nextLane;
  if (!split || !first || !second || first.getValue() != low ||
      second.getValue() != high || second.getVector() != first ||
      !matchPattern(first.getPosition(), m_ConstantInt(&lane)) ||
      !matchPattern(second.getPosition(), m_ConstantInt(&nextLane)))
    return;
  const int64_t lanes = first.getType().getNumElements();
  const int64_t position = lane.getSExtValue();
  if (lanes % 2 || position % 2 || nextLane.getSExtValue() != position + 1)
    return;

  e.moveTo(second);
  Value pairs = LLVM::InsertElementOp::create(
      e,
      e.bitcast(first.getVector(), VectorType::get(lanes / 2, e.getI16Type())),
      split.getArg(), e.intConstant(e.getI32Type(), position / 2));
  replace(second, e.bitcast(pairs, first.getType()));
}

static void useCarrierTypes(ValueRange values) {
  for (Value value : values)
    value.setType(getCarrierType(value.getType()));
}

LogicalResult scalars::lowerNumericOps(Emitter &e, LLVM::LLVMFuncOp function) {
  std::vector<Task> tasks;
  for (Operation &op : function.getBody().getOps()) {
    FailureOr<bool> isNumeric = isNumericOp(&op);
    if (failed(isNumeric))
      return failure();
    if (*isNumeric)
      tasks.push_back(
          {&op, op.getNumOperands() ? op.getOperand(0).getType() : Type(),
           op.getResult(0).getType()});
  }
  pairCasts(e.getTarget(), tasks);

  for (Block &block : function.getBody()) {
    useCarrierTypes(block.getArguments());
    for (Operation &op : block)
      useCarrierTypes(op.getResults());
  }

  SmallVector<std::array<Value, 2>> pairs;
  for (const Task &task : tasks) {
    if (!task.op)
      continue;
    e.moveTo(task.op);
    std::optional<FloatCast> conversion = getFloatCast(task);
    if (conversion && task.partner) {
      std::array<Value, 2> results = lowerPair(e, task, *conversion);
      if (!isa<Float8E4M3FNType>(conversion->from))
        pairs.push_back(results);
      continue;
    }
    SmallVector<Value, 2> results = lower(e, task);
    if (results.empty())
      return task.op->emitOpError("has no lowering to GPU code");
    replace(task.op, results);
  }
  for (auto [low, high] : pairs)
    keepPacked(e, low, high);
  return success();
}
