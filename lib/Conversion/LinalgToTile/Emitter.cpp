#include "Conversion/LinalgToTile/Emitter.h"
#include "Support/Assertions.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// A node is emitted once in each loop that binds it, which can multiply.
constexpr int64_t kMaxEmittedNodes = 50000;
constexpr size_t kMaxLoopDepth = 32;

DictionaryAttr from_linalg::getKernelHints(ArrayRef<Operation *> ops) {
  NamedAttrList kept;
  for (Operation *op : ops)
    if (auto hints = op->getAttrOfType<DictionaryAttr>(kHintsAttr))
      for (NamedAttribute hint : hints)
        if (Hint kind = *symbolizeHint(hint.getName());
            kind != Hint::AllowTma && kind != Hint::Latency)
          kept.set(hint.getName(), hint.getValue());
  return kept.empty() ? nullptr : kept.getDictionary(ops[0]->getContext());
}

void from_linalg::remarkSequential(const Kernel &kernel, EntryOp entry,
                                   StringRef pass) {
  Location own = entry.getLoc();
  for (Expr fold : kernel.find(Node::Fold)) {
    entry->setLoc(fold->loc);
    remarkMissed(entry, pass, "reduction",
                 "the reduction takes one element at a time, since it is no "
                 "sum, product, "
                 "minimum, maximum, arg-max or bitwise op");
  }
  entry->setLoc(own);
}

Emitter::Emitter(Graph &graph, const Kernel &kernel, const Tiling &tiling,
                 Parameters &parameters, TileBuilder &b)
    : graph(graph), kernel(kernel), tiling(tiling), parameters(parameters),
      b(b), scopes(1, Scope{b.getBlock()}) {
  for (Expr node : getNodes(kernel.stores)) {
    unsigned depth = 0;
    for (Expr operand : node->operands)
      depth = std::max(depth, depths.lookup(operand));
    depths[node] = depth + !node->loops.empty();
    if (node->kind == Node::Reduce || node->kind == Node::Mma)
      reductions.push_back(node);
  }
}

Value Emitter::getConstant(int64_t number) {
  return emit(graph.sum(number, b.getI32Type())).value;
}

SmallVector<int64_t> Emitter::getShape(ArrayRef<Expr> axes) const {
  return llvm::map_to_vector(axes, [&](Expr x) { return tiling.getSize(x); });
}

Exprs Emitter::join(ArrayRef<Expr> first, ArrayRef<Expr> second) const {
  return tiling.getAxes(
      llvm::to_vector(llvm::concat<const Expr>(first, second)));
}

/// `axes` has all of the tile's, in any order.
Value Emitter::arrange(const Tile &tile, const Exprs &axes) {
  if (tile.axes == axes)
    return tile.value;
  SmallVector<int32_t> permutation;
  SmallVector<int64_t> permuted;
  SmallVector<int64_t> narrow(axes.size(), 1);
  for (auto [axis, loop] : llvm::enumerate(axes))
    if (const Expr *found = llvm::find(tile.axes, loop);
        found != tile.axes.end()) {
      permutation.push_back(static_cast<int32_t>(found - tile.axes.begin()));
      permuted.push_back(narrow[axis] = tiling.getSize(loop));
    }
  Value value = tile.value;
  if (!llvm::is_sorted(permutation))
    value = b.createOrFold<PermuteOp>(
        getTileType(permuted, getElementTypeOrSelf(value)), value, permutation);
  if (!tile.axes.empty())
    value = b.reshape(value, narrow);
  return b.broadcast(value, getShape(axes));
}

size_t Emitter::findHome(ArrayRef<Expr> loops) const {
  size_t home = scopes.size() - 1;
  while (home > 0 && llvm::none_of(loops, [&](Expr x) {
           return scopes[home].indices.contains(x);
         }))
    --home;
  return home;
}

Emitter::Tiles Emitter::emitAll(Expr node) {
  size_t home = findHome(node->free);
  if (auto known = scopes[home].known.find(node);
      known != scopes[home].known.end())
    return known->second;
  if (!hasFailed &&
      (++emittedNodes > kMaxEmittedNodes || scopes.size() > kMaxLoopDepth)) {
    emitError(node->loc)
        << "cannot convert to a kernel: fusing the function takes more than "
        << kMaxEmittedNodes << " ops or " << kMaxLoopDepth << " nested loops";
    hasFailed = true;
  }
  if (hasFailed && !node->loops.empty()) {
    auto tuple = dyn_cast<TupleType>(node->type);
    return llvm::map_to_vector<1>(
        tuple ? tuple.getTypes() : node->type,
        [&](Type type) { return Tile{b.zero(type)}; });
  }

  OpBuilder::InsertionGuard guard(b);
  while (b.getBlock() != scopes[home].block)
    b.setInsertionPoint(b.getBlock()->getParentOp());
  auto inner = llvm::drop_begin(scopes, home + 1);
  std::vector<Scope> hidden(std::move_iterator(inner.begin()),
                            std::move_iterator(inner.end()));
  scopes.resize(home + 1);
  Location user = b.getLoc();
  b.setLoc(node->loc);
  Tiles tiles = compute(node);
  b.setLoc(user);
  scopes[home].known[node] = tiles;
  llvm::move(hidden, std::back_inserter(scopes));
  return tiles;
}

Emitter::Tiles Emitter::emitApply(Expr node) {
  // What is loaded before a loop holds its registers throughout.
  emit(*llvm::max_element(node->operands, [&](Expr first, Expr second) {
    return depths.lookup(first) < depths.lookup(second);
  }));
  Tiles operands =
      llvm::map_to_vector<1>(node->operands, [&](Expr x) { return emit(x); });
  if (isIntegerDivision(*node->name) &&
      node->operands[1]->kind != Node::Constant)
    operands[1] = mask(operands[1], b.getIntegerAttr(node->type, 1),
                       node->operands[1]->free);
  Exprs axes;
  for (const Tile &operand : operands)
    axes = join(axes, operand.axes);
  OperationState state(b.getLoc(), *node->name);
  for (const Tile &operand : operands)
    state.addOperands(arrange(operand, axes));
  auto tuple = dyn_cast<TupleType>(node->type);
  for (Type type : tuple ? tuple.getTypes() : node->type)
    state.addTypes(getTileType(getShape(axes), type));
  state.addAttributes(cast<DictionaryAttr>(node->attribute).getValue());
  return llvm::map_to_vector<1>(
      b.create(state)->getResults(),
      [&](Value result) { return Tile{result, axes}; });
}

Emitter::Tile Emitter::emitChecked(Expr node) {
  Expr condition = node->operands[1];
  Tile holds = mask(emit(condition), b.getBoolAttr(true), condition->free);
  auto assertion =
      AssertOp::create(b, holds.value, cast<StringAttr>(node->attribute));
  if (isSilent)
    assertion->setDiscardableAttr(kSilentAttr, b.getUnitAttr());
  return emit(node->operands[0]);
}

Emitter::Tiles Emitter::compute(Expr node) {
  if (node->isOnHost && node->kind != Node::Constant && node->kind != Node::Sum)
    if (Value given = parameters.getNumber(node, 1))
      return {{given}};
  switch (node->kind) {
  case Node::Constant:
    return {{arith::ConstantOp::create(b, cast<TypedAttr>(node->attribute))}};
  case Node::Size:
    return {{b.resize(emit(node->operands[0]).value, node->type,
                      Signedness::Signed)}};
  case Node::Loop:
    return {getCoordinates(node)};
  case Node::Quotient:
    return {emitQuotient(node)};
  case Node::Sum: {
    Tile sum = emitIndex(node->index, node->type.isInteger(64)
                                          ? getIndexType(node->index)
                                          : b.getI32Type());
    return {{b.resize(sum.value, node->type, Signedness::Signed), sum.axes}};
  }
  case Node::NonNegative:
    return {emitNonNegative(node)};
  case Node::Apply:
    return emitApply(node);
  case Node::Load:
    return {emitLoad(node)};
  case Node::Checked:
    return {emitChecked(node)};
  case Node::Reduce:
  case Node::Mma:
    return {emitReductions(node)};
  case Node::Attention:
    return emitAttention(node);
  case Node::Fold:
    return emitFold(node);
  case Node::Result:
    return {emitAll(node->operands[0])[node->number]};
  default:
    llvm_unreachable("launches give scalars, and loops their states");
  }
}

Value Emitter::countTiles(Expr loop) {
  int64_t size = tiling.getSize(loop);
  OpBuilder::InsertionGuard guard(b);
  while (b.getBlock() != scopes.front().block)
    b.setInsertionPoint(b.getBlock()->getParentOp());
  Value padded =
      b.createOrFold<arith::AddIOp>(getExtent(loop), getConstant(size - 1));
  return b.createOrFold<arith::DivUIOp>(padded, getConstant(size));
}

void Emitter::enter(ArrayRef<Expr> loops, Value number, bool mayOverrun) {
  Scope scope{.block = b.getBlock(), .mayOverrun = mayOverrun};
  for (Expr loop : llvm::reverse(loops)) {
    scope.indices[loop] = number;
    if (loop == loops.front())
      break;
    Value count = countTiles(loop);
    scope.indices[loop] = b.createOrFold<arith::RemUIOp>(number, count);
    number = b.createOrFold<arith::DivUIOp>(number, count);
  }
  scopes.push_back(std::move(scope));
}

Emitter::Values Emitter::emitLoops(ArrayRef<Expr> all, const Values &initial,
                                   function_ref<Values(const Values &)> step,
                                   int64_t maxUnrolled,
                                   std::pair<Value, Value> range) {
  Exprs loops = llvm::filter_to_vector<4>(
      all, [&](Expr x) { return !tiling.isWhole(x); });
  auto runStep = [&](Value number, const Values &carried) {
    enter(loops, number);
    Values next = step(carried);
    scopes.pop_back();
    return next;
  };
  Value count = getConstant(1);
  for (Expr loop : loops)
    count = b.createOrFold<arith::MulIOp>(countTiles(loop), count);
  if (int64_t trips = getConstantIntValue(count).value_or(INT64_MAX);
      trips <= maxUnrolled) {
    Values carried = initial;
    for (int64_t trip : llvm::seq(trips))
      carried = runStep(getConstant(trip), carried);
    return carried;
  }
  // One flat loop keeps a pipeline of copies full.
  auto loop = scf::ForOp::create(b, range.first ? range.first : getConstant(0),
                                 range.second ? range.second : count,
                                 getConstant(1), initial);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Values next =
      runStep(loop.getInductionVar(), Values(loop.getRegionIterArgs()));
  if (!initial.empty())
    scf::YieldOp::create(b, next);
  return loop.getResults();
}

LogicalResult Emitter::emitStores() {
  Exprs inner = llvm::filter_to_vector<4>(tiling.order, [&](Expr loop) {
    return llvm::is_contained(kernel.loops, loop) && !tiling.isWhole(loop) &&
           findHome(loop) == 0;
  });
  auto emitSome = [&](bool areInner) {
    auto stores = llvm::filter_to_vector(kernel.stores, [&](Expr store) {
      return areInner ==
             llvm::any_of(inner, [&](Expr x) { return store->dependsOn(x); });
    });
    // One store may overwrite what another's value is read from.
    for (Expr store : stores)
      emit(store->operands[2]);
    for (Expr store : stores)
      emitStore(store);
    return Values();
  };
  emitSome(/*areInner=*/false);
  emitLoops(inner, {}, [&](auto &) { return emitSome(/*areInner=*/true); });
  return failure(hasFailed);
}
