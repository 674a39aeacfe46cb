// Follows the body of a `linalg.generic`, and its reduction loops.

#include "Conversion/LinalgToTile/Fuser.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Expr Fuser::lookUp(Value value, Context &context) {
  if (Expr known = context.values.lookup(value))
    return known;
  auto element = dyn_cast<BlockArgument>(value);
  auto op = element
                ? dyn_cast<linalg::GenericOp>(element.getOwner()->getParentOp())
                : nullptr;
  if (!op)
    return getScalar(value);
  OpOperand *operand = op.getMatchingOpOperand(element);
  if (!isa<TensorType>(operand->get().getType()))
    return getScalar(operand->get());
  Indices at = llvm::map_to_vector<4>(
      op.getMatchingIndexingMap(operand).getResults(),
      [&](AffineExpr index) { return shapes.evaluate(index, context.loops); });
  const llvm::SaveAndRestore outerHints(
      hints, op->hasAttr(kHintsAttr) ? op->getAttr(kHintsAttr) : hints);
  return context.values[value] = getElement(operand->get(), at, context.guard);
}

Exprs Fuser::run(Operation *op, Context &context) {
  auto lookUpAll = [&](ValueRange values) {
    return llvm::map_to_vector<4>(values,
                                  [&](Value x) { return lookUp(x, context); });
  };
  graph.loc = op->getLoc();
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return {graph.sum(context.loops[index.getDim()])};
  if (isa<tensor::DimOp>(op))
    return {shapes.getScalar(op->getResult(0))};
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return {getCheckedElement(
        extract.getTensor(),
        llvm::map_to_vector(lookUpAll(extract.getIndices()), Index::of),
        context.guard)};

  Exprs operands = lookUpAll(op->getOperands());
  if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    context.checks.emplace_back(
        graph.apply<arith::OrIOp>({operands[0], graph.negate(context.guard)}),
        assertion.getMsgAttr());
    return {};
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    auto take = [&](Block *block, Expr condition) {
      Context inner = context;
      inner.guard = graph.both(context.guard, condition);
      Exprs results =
          block ? run(*block, block->back().getOperands(), inner) : Exprs();
      context.checks = inner.checks;
      return results;
    };
    Exprs results = take(branch.thenBlock(), operands[0]);
    for (auto [result, other] : llvm::zip_equal(
             results, take(branch.elseBlock(), graph.negate(operands[0]))))
      result = graph.apply<arith::SelectOp>({operands[0], result, other});
    return results;
  }
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Index first = Index::of(operands[0]);
    Index stride = Index::of(operands[2]);
    Index trips =
        graph.quotient(Index::of(operands[1]) - first + stride - 1, stride);
    Expr trip = kernel.makeLoop(graph, Index::of(graph.apply<arith::MaxSIOp>(
                                           {graph.sum(trips), graph.sum(0)})));
    Context inner = context;
    inner.loops.push_back(Index::of(trip));
    inner.values[loop.getInductionVar()] =
        graph.sum(first + Index::of(trip) * stride, operands[0]->type);
    return fold({trip}, Exprs(ArrayRef(operands).drop_front(3)), inner,
                loop.getInductionVar(), [&](const Exprs &state) {
                  for (auto [carried, value] :
                       llvm::zip_equal(loop.getRegionIterArgs(), state))
                    inner.values[carried] = value;
                  return run(*loop.getBody(), loop.getYieldedValues(), inner);
                });
  }
  graph.loc = op->getLoc();
  // What is not read is 0, which must divide nothing.
  if (isIntegerDivision(op->getName()) && operands[1]->kind != Node::Constant &&
      operands[1]->kind != Node::Sum)
    operands[1] = graph.apply<arith::SelectOp>(
        {context.guard, operands[1], graph.sum(1, operands[1]->type)});
  return graph.apply(op, operands);
}

Exprs Fuser::run(Block &body, ValueRange wanted, Context &context) {
  DenseSet<Value> needed = getSlice(body, wanted);
  for (Operation &op : body.without_terminator())
    if (!isMemoryEffectFree(&op) || llvm::any_of(op.getResults(), [&](Value x) {
          return needed.contains(x);
        }))
      for (auto [result, value] :
           llvm::zip_equal(op.getResults(), run(&op, context)))
        context.values[result] = value;
  return llvm::map_to_vector<4>(wanted, [&](Value value) {
    Expr element = lookUp(value, context);
    for (auto [condition, message] : context.checks)
      element = graph.checked(element, condition, message);
    return element;
  });
}

Exprs Fuser::fold(const Exprs &loops, const Exprs &initial,
                  const Context &context, Value key,
                  function_ref<Exprs(const Exprs &)> step) {
  if (loops.empty() || initial.empty())
    return step(initial);
  Exprs variation{context.guard};
  for (const Index &index : context.loops)
    variation.push_back(graph.sum(index));
  Exprs state;
  SmallVector<Type> types;
  for (auto [number, value] : llvm::enumerate(initial))
    state.push_back(graph.intern({.kind = Node::State,
                                  .type = types.emplace_back(value->type),
                                  .operands = variation,
                                  .value = key,
                                  .number = static_cast<unsigned>(number)}));
  Exprs operands = initial;
  operands.append(state);
  operands.append(step(state));
  graph.loc = key.getLoc();
  Expr all = graph.intern({.kind = Node::Fold,
                           .type = graph.types.getTupleType(types),
                           .operands = operands,
                           .loops = loops});
  return llvm::map_to_vector<4>(
      llvm::seq<unsigned>(initial.size()),
      [&](unsigned number) { return graph.result(all, number); });
}

/// A loop of the same extent that the op does not use yet, if there is one. So
/// a row that is reduced and then scaled is the same nodes both times.
Expr Fuser::chooseLoop(const Index &extent, const Context &context,
                       bool takesOwn) {
  Exprs candidates(llvm::reverse(openLoops));
  if (takesOwn)
    llvm::append_range(candidates, llvm::reverse(kernel.loops));
  candidates.append(reductionLoops);
  for (Expr loop : candidates)
    if (loop->index == extent && !context.guard->dependsOn(loop) &&
        llvm::none_of(context.loops, [&](const Index &index) {
          return graph.sum(index)->dependsOn(loop);
        }))
      return loop;
  return reductionLoops.emplace_back(kernel.makeLoop(graph, extent));
}

static bool isProduct(Value term) {
  if (auto widened = term.getDefiningOp<arith::ExtFOp>())
    term = widened.getIn();
  Operation *op = term.getDefiningOp();
  return isa_and_present<arith::MulFOp, arith::MulIOp>(op) &&
         op->getOperand(0) != op->getOperand(1);
}

Expr Fuser::computeGeneric(OpResult tensor, ArrayRef<Index> at, Expr guard) {
  auto op = cast<linalg::GenericOp>(tensor.getOwner());
  unsigned number = tensor.getResultNumber();
  Block &body = *op.getBody();
  ValueRange yielded = body.back().getOperands();
  Context context{.loops = getLoopIndices(tensor, at), .guard = guard};
  if (op.getNumReductionLoops() == 0) {
    visits.emplace_back(op, context.loops);
    return run(body, yielded[number], context)[0];
  }

  std::optional<Combiner> combiner = matchCombiner(tensor);
  // The results of a sequential reduction share one `Fold`.
  SmallVector<const void *> key{op.getOperation(), guard};
  for (const Index &index : context.loops)
    key.push_back(graph.sum(index));
  if (Expr all = combiner ? nullptr : elements.lookup(key))
    return graph.result(all, number);

  Exprs initial;
  for (Value soFar : op.getRegionOutputArgs())
    initial.push_back(lookUp(soFar, context));
  Exprs loops;
  for (auto [index, extent, kind] : llvm::zip_equal(
           context.loops, shapes.getExtents(op), op.getIteratorTypesArray())) {
    if (kind == utils::IteratorType::parallel || extent == 1)
      continue;
    if (extent == 0)
      return initial[number];
    // The depth of an MMA is tiled unlike the kernel's own loops.
    loops.push_back(
        combiner ? chooseLoop(extent, context, !isProduct(combiner->term))
                 : kernel.makeLoop(graph, extent));
    index = Index::of(loops.back());
  }
  visits.emplace_back(op, context.loops);

  if (!combiner) {
    Exprs results =
        fold(loops, initial, context, op.getResult(0), [&](const Exprs &state) {
          for (auto [soFar, value] :
               llvm::zip_equal(op.getRegionOutputArgs(), state))
            context.values[soFar] = value;
          return run(body, yielded, context);
        });
    if (!loops.empty())
      elements[key] = results[0]->operands[0];
    return results[number];
  }
  openLoops.append(loops);
  Expr term = run(body, combiner->term, context)[0];
  openLoops.pop_back_n(loops.size());
  graph.loc = op.getLoc();
  OperationName name = combiner->op->getName();
  Expr total = graph.reduce(name, loops, term);
  if (!term->type.isInteger())
    initial[number] = graph.convert(initial[number], total->type);
  // An MMA starts from +0 by itself.
  Expr unscaled = total->is<arith::MulFOp>() ? total->operands[0] : total;
  if (unscaled->kind != Node::Mma || initial[number] != graph.zero(total->type))
    total = graph.apply(name, total->type, {total, initial[number]});
  return term->type.isInteger() ? total : graph.convert(total, term->type);
}
