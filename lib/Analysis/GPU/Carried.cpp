#include "Analysis/GPU/Carried.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile_gpu;

SmallVector<Carried> tile_gpu::getCarried(Operation *op) {
  SmallVector<Carried> all;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [init, next, argument, result] :
         llvm::zip(loop.getInitArgsMutable(),
                   loop.getBody()->getTerminator()->getOpOperands(),
                   loop.getRegionIterArgs(), loop.getResults()))
      all.push_back({{&init, &next}, {argument, result}});
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [init, next, argument] :
         llvm::zip(op->getOpOperands(), loop.getYieldOp()->getOpOperands(),
                   loop.getBeforeArguments()))
      all.push_back({{&init, &next}, {argument}});
    for (auto [passed, argument, result] :
         llvm::zip(loop.getConditionOp().getArgsMutable(),
                   loop.getAfterArguments(), loop.getResults()))
      all.push_back({{&passed}, {argument, result}});
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (OpResult result : branch.getResults()) {
      unsigned number = result.getResultNumber();
      all.push_back({{&branch.thenYield()->getOpOperand(number),
                      &branch.elseYield()->getOpOperand(number)},
                     {result}});
    }
  }
  return all;
}

std::optional<Carried> tile_gpu::getCarriedInto(Value reader) {
  Operation *op = reader.getDefiningOp();
  for (Carried &carried :
       getCarried(op ? op : reader.getParentBlock()->getParentOp()))
    if (llvm::is_contained(carried.readers, reader))
      return carried;
  return std::nullopt;
}

std::optional<Carried> tile_gpu::getCarriedFrom(OpOperand &source) {
  Operation *op = source.getOwner();
  if (op->hasTrait<OpTrait::IsTerminator>())
    op = op->getParentOp();
  for (Carried &carried : getCarried(op))
    if (llvm::is_contained(carried.sources, &source))
      return carried;
  return std::nullopt;
}
