// The table of what each op does. There is one file for each family of ops.

#ifndef TILE_INTERPRETER_SEMANTICS_H
#define TILE_INTERPRETER_SEMANTICS_H

#include "Interpreter/Numbers.h"
#include "Interpreter/TileBlock.h"

#include <functional>

namespace mlir::tile::interp {

class Semantics {
public:
  using Evaluator = std::function<LogicalResult(Operation *, TileBlock &)>;
  /// Gives the one result of an op that cannot fail.
  using Function = std::function<Elements(Operation *, TileBlock &)>;

  Semantics();

  /// Null for an op that the interpreter does not know.
  const Evaluator *find(Operation *op) const;

  void add(StringRef name, Evaluator evaluator);
  void addFunction(StringRef name, Function function);

  template <typename Op>
  void add(LogicalResult (*evaluator)(Op, TileBlock &)) {
    add(Op::getOperationName(), [=](Operation *op, TileBlock &block) {
      return evaluator(cast<Op>(op), block);
    });
  }
  template <typename Op>
  void add(Elements (*function)(Op, TileBlock &)) {
    addFunction(Op::getOperationName(), [=](Operation *op, TileBlock &block) {
      return function(cast<Op>(op), block);
    });
  }

private:
  llvm::StringMap<Evaluator> evaluators;
};

/// Applies `function` to the operands of an elementwise op, element by element.
/// The arguments for which there is no operand are 0.
Elements
mapElements(Operation *op, TileBlock &block,
            function_ref<uint64_t(uint64_t, uint64_t, uint64_t)> function);

void addCastOps(Semantics &semantics);
void addControlOps(Semantics &semantics);
void addFloatOps(Semantics &semantics);
void addIntegerOps(Semantics &semantics);
void addKernelOps(Semantics &semantics);
void addMatrixOps(Semantics &semantics);
void addMemoryOps(Semantics &semantics);
void addPrintOp(Semantics &semantics);
void addShapeOps(Semantics &semantics);

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_SEMANTICS_H
