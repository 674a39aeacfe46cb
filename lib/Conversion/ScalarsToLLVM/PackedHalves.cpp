#include "Conversion/ScalarsToLLVM/PackedHalves.h"
#include "Conversion/ScalarsToLLVM/PackedCodes.h"
#include "Dialect/Tile/Canonicalization.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile::scalars;

namespace {
class Packer {
public:
  Packer(Emitter &e, LLVM::LLVMFuncOp function);
  /// Replaces the two by the halves of one result, if it can.
  void pack(Value low, Value high);
  void eraseReplaced();

private:
  Operation *findPlace(Operation *first, Operation *second) const;
  Value join(Value low, Value high);
  Value applyToPairs(Operation *op, ValueRange pairs);
  bool isSmallSum(Operation *op, FloatType half);
  Value narrow(Value low, Value high, FloatType half, bool mayRound);
  Value packArithmetic(Operation *low, Operation *high, Operation *place);
  Value getLane(int64_t lane) { return e.intConstant(e.getI32Type(), lane); }

  Emitter &e;
  BitFieldAnalysis fields;
  /// Of the original ops. `isBeforeInBlock` would count again after each
  /// change.
  DenseMap<Operation *, size_t> positions;
  SetVector<Operation *> replaced;
};
} // namespace

Packer::Packer(Emitter &e, LLVM::LLVMFuncOp function) : e(e) {
  for (Operation &op : function.getBody().getOps())
    positions.try_emplace(&op, positions.size());
}

/// The later of the two, unless the earlier one's result is needed by then.
Operation *Packer::findPlace(Operation *first, Operation *second) const {
  if (first == second || !positions.contains(first) ||
      !positions.contains(second) || first->getBlock() != second->getBlock())
    return nullptr;
  if (positions.at(first) > positions.at(second))
    std::swap(first, second);
  // A new user comes no earlier than the original that it stands for.
  bool isNeeded = llvm::any_of(first->getUsers(), [&](Operation *user) {
    return user->getBlock() == second->getBlock() && positions.contains(user) &&
           positions.at(user) <= positions.at(second);
  });
  return isNeeded ? nullptr : second;
}

static bool haveSameForm(Operation *low, Operation *high) {
  auto isStrict = [](Operation *op) {
    auto real = dyn_cast<arith::ArithFastMathInterface>(op);
    arith::FastMathFlagsAttr flags =
        real ? real.getFastMathFlagsAttr() : nullptr;
    return !flags || flags.getValue() == arith::FastMathFlags::none;
  };
  return low && high && low->getName() == high->getName() && isStrict(low) &&
         isStrict(high);
}

Value Packer::join(Value low, Value high) {
  Value pair = LLVM::PoisonOp::create(e, VectorType::get(2, low.getType()));
  pair = LLVM::InsertElementOp::create(e, pair, low, getLane(0));
  return LLVM::InsertElementOp::create(e, pair, high, getLane(1));
}

Value Packer::applyToPairs(Operation *op, ValueRange pairs) {
  if (isa<arith::AddFOp, arith::AddIOp>(op))
    return e.apply<LLVM::FAddOp>(pairs);
  if (isa<arith::SubFOp, arith::SubIOp>(op))
    return e.apply<LLVM::FSubOp>(pairs);
  return isa<arith::MulFOp>(op) ? e.apply<LLVM::FMulOp>(pairs)
                                : e.apply<LLVM::FMAOp>(pairs);
}

/// Whether `op` adds or subtracts whole numbers, such as a code and its zero
/// point, so small that neither its own type nor `half` changes the result.
bool Packer::isSmallSum(Operation *op, FloatType half) {
  if (!isa<arith::AddFOp, arith::SubFOp, arith::AddIOp, arith::SubIOp>(op))
    return false;
  double bound = 0;
  for (Value operand : op->getOperands()) {
    std::optional<FieldFunction> code = fields.getFunction(operand, half);
    if (!code)
      return false;
    double largest = 0;
    for (FloatAttr value : code->values) {
      if (!value.getValue().isInteger())
        return false;
      largest = std::max(largest, std::abs(value.getValueAsDouble()));
    }
    bound += largest;
  }
  unsigned width = op->getResult(0).getType().getIntOrFloatBitWidth();
  return bound < std::exp2(std::min(half.getFPMantissaWidth(), width - 1));
}

/// Two numbers as a pair of `half`, or null. They are exact unless `mayRound`.
/// f32 has over twice the digits of a half, so one op on halves rounds the same
/// whether it passes through f32 or not.
Value Packer::narrow(Value low, Value high, FloatType half, bool mayRound) {
  std::optional<FieldFunction> lowCode = fields.getFunction(low, half);
  std::optional<FieldFunction> highCode =
      lowCode ? fields.getFunction(high, half) : std::nullopt;
  if (Value pair = highCode ? decodePair(e, *lowCode, *highCode) : Value())
    return pair;
  Attribute constant;
  if (low == high && matchPattern(low, m_Constant(&constant))) {
    FloatAttr exact = convertExactly(constant, half);
    return exact ? join(e.constant(exact), e.constant(exact)) : Value();
  }

  Operation *first = low.getDefiningOp(), *second = high.getDefiningOp();
  Type type = low.getType();
  if (!haveSameForm(first, second) || first->getNumOperands() == 0 ||
      first->getOperandTypes() != second->getOperandTypes() ||
      !(type == half || type.isF32() || type.isInteger()))
    return {};
  auto narrowOperand = [&](unsigned number, bool rounds) {
    return narrow(first->getOperand(number), second->getOperand(number), half,
                  rounds);
  };
  if (isa<arith::ExtFOp>(first) && first->getOperand(0).getType() == half)
    return join(first->getOperand(0), second->getOperand(0));
  if (isa<arith::SIToFPOp, arith::ExtSIOp>(first))
    return narrowOperand(0, false);
  auto roundsToNearest = [](Operation *op) {
    auto truncate = dyn_cast<arith::TruncFOp>(op);
    return truncate &&
           tile::getRounding(truncate) == tile::Rounding::NearestEven;
  };
  if (type == half)
    return roundsToNearest(first) && roundsToNearest(second)
               ? narrowOperand(0, true)
               : Value();

  if (!(mayRound && isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(first)) &&
      !(isSmallSum(first, half) && isSmallSum(second, half)))
    return {};
  Value lhs = narrowOperand(0, false);
  Value rhs = lhs ? narrowOperand(1, false) : Value();
  return rhs ? applyToPairs(first, {lhs, rhs}) : Value();
}

/// At worst, two operands must now be put together instead of one result.
Value Packer::packArithmetic(Operation *low, Operation *high,
                             Operation *place) {
  if (!haveSameForm(low, high) ||
      !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(low))
    return {};
  for (unsigned number : llvm::seq(low->getNumOperands()))
    pack(low->getOperand(number), high->getOperand(number));

  e.moveTo(place);
  SmallVector<Value, 3> operands;
  for (auto [first, second] :
       llvm::zip(low->getOperands(), high->getOperands()))
    operands.push_back(join(first, second));
  return applyToPairs(low, operands);
}

void Packer::pack(Value low, Value high) {
  Operation *first = low.getDefiningOp(), *second = high.getDefiningOp();
  Operation *place = findPlace(first, second);
  if (!place)
    return;
  e.moveTo(place);
  Operation *before = place->getPrevNode();
  Value pair = narrow(low, high, cast<FloatType>(low.getType()), false);
  if (!pair) {
    // One operand may have been made before the other failed.
    while (place->getPrevNode() != before)
      place->getPrevNode()->erase();
    pair = packArithmetic(first, second, place);
  }
  if (!pair)
    return;
  low.replaceAllUsesWith(LLVM::ExtractElementOp::create(e, pair, getLane(0)));
  high.replaceAllUsesWith(LLVM::ExtractElementOp::create(e, pair, getLane(1)));
  replaced.insert(first);
  replaced.insert(second);
}

void Packer::eraseReplaced() {
  while (!replaced.empty()) {
    Operation *op = replaced.pop_back_val();
    if (!isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp();
          source && !isa<LLVM::ConstantOp>(source))
        replaced.insert(source);
    op->erase();
  }
}

void tile::scalars::packHalves(Emitter &e, LLVM::LLVMFuncOp function) {
  SmallVector<std::array<LLVM::InsertElementOp, 2>> words;
  for (auto high : function.getBody().getOps<LLVM::InsertElementOp>()) {
    auto low = high.getVector().getDefiningOp<LLVM::InsertElementOp>();
    if (low && isa<Float16Type, BFloat16Type>(high.getValue().getType()) &&
        matchPattern(low.getPosition(), m_Zero()) &&
        matchPattern(high.getPosition(), m_One()))
      words.push_back({low, high});
  }
  if (words.empty())
    return;
  Packer packer(e, function);
  for (auto [low, high] : words)
    packer.pack(low.getValue(), high.getValue());
  packer.eraseReplaced();
}
