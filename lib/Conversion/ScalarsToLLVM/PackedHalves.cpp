#include "Conversion/ScalarsToLLVM/PackedHalves.h"
#include "Conversion/ScalarsToLLVM/PackedCodes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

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

static bool hasPackedForm(Operation *op) {
  if (!isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, math::FmaOp>(op))
    return false;
  arith::FastMathFlagsAttr flags =
      cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
  return !flags || flags.getValue() == arith::FastMathFlags::none;
}

/// At worst, two operands must now be put together instead of one result.
Value Packer::packArithmetic(Operation *low, Operation *high,
                             Operation *place) {
  if (low->getName() != high->getName() || !hasPackedForm(low) ||
      !hasPackedForm(high))
    return {};
  for (unsigned number : llvm::seq(low->getNumOperands()))
    pack(low->getOperand(number), high->getOperand(number));

  e.moveTo(place);
  SmallVector<Value, 3> operands;
  for (auto [first, second] :
       llvm::zip(low->getOperands(), high->getOperands())) {
    Value pair = LLVM::PoisonOp::create(e, VectorType::get(2, first.getType()));
    pair = LLVM::InsertElementOp::create(e, pair, first, getLane(0));
    operands.push_back(
        LLVM::InsertElementOp::create(e, pair, second, getLane(1)));
  }
  return isa<arith::AddFOp>(low)   ? e.apply<LLVM::FAddOp>(operands)
         : isa<arith::SubFOp>(low) ? e.apply<LLVM::FSubOp>(operands)
         : isa<arith::MulFOp>(low) ? e.apply<LLVM::FMulOp>(operands)
                                   : e.apply<LLVM::FMAOp>(operands);
}

void Packer::pack(Value low, Value high) {
  Operation *first = low.getDefiningOp(), *second = high.getDefiningOp();
  Operation *place = findPlace(first, second);
  if (!place)
    return;
  Value pair;
  if (std::optional<FieldFunction> lowCode = fields.getFunction(low)) {
    e.moveTo(place);
    if (std::optional<FieldFunction> highCode = fields.getFunction(high))
      pair = decodePair(e, *lowCode, *highCode);
  }
  if (!pair)
    pair = packArithmetic(first, second, place);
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
