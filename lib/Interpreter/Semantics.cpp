#include "Interpreter/Semantics.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

Semantics::Semantics() {
  for (auto addFamily :
       {addCastOps, addControlOps, addFloatOps, addIntegerOps, addKernelOps,
        addMatrixOps, addMemoryOps, addPrintOp, addShapeOps})
    addFamily(*this);
}

const Semantics::Evaluator *Semantics::find(Operation *op) const {
  auto found = evaluators.find(op->getName().getStringRef());
  return found == evaluators.end() ? nullptr : &found->second;
}

void Semantics::add(StringRef name, Evaluator evaluator) {
  evaluators[name] = std::move(evaluator);
}

void Semantics::addFunction(StringRef name, Function function) {
  add(name, [function = std::move(function)](Operation *op, TileBlock &block) {
    block.set(op->getResult(0), function(op, block));
    return success();
  });
}

Elements interp::mapElements(
    Operation *op, TileBlock &block,
    function_ref<uint64_t(uint64_t, uint64_t, uint64_t)> function) {
  // A scalar beside tiles, such as the condition of a select, has a step of 0.
  constexpr uint64_t kAbsent = 0;
  const uint64_t *inputs[] = {&kAbsent, &kAbsent, &kAbsent};
  size_t steps[] = {0, 0, 0};
  size_t count = 1;
  for (unsigned i = 0; i < op->getNumOperands(); ++i) {
    const Elements &operand = block.get(op->getOperand(i));
    inputs[i] = operand.data();
    steps[i] = operand.size() > 1 ? 1 : 0;
    count = std::max(count, operand.size());
  }
  Elements result;
  result.resize_for_overwrite(count);
  uint64_t *output = result.data();
  for (size_t i = 0; i < count; ++i)
    output[i] = function(inputs[0][i * steps[0]], inputs[1][i * steps[1]],
                         inputs[2][i * steps[2]]);
  return result;
}
