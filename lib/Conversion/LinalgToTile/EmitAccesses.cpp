// An access whose offset is linear in its loops goes through a view, with an
// axis for each loop, and so can use TMA. Any other goes through pointers.

#include "Conversion/LinalgToTile/Emitter.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

struct Emitter::View {
  Value view;
  Exprs loops;
  Values indices;
  DenseBoolArrayAttr inbounds;

  Exprs getAxes(const Tiling &tiling) const {
    return llvm::filter_to_vector<4>(
        loops, [&](Expr x) { return tiling.getSize(x) > 1; });
  }
};

static Type getElement(Expr access) {
  return getNodeType(access->value.getType());
}

/// The elements of a wide access.
static int64_t getRun(Expr access) {
  return kWideAccessBytes * 8 / getStorageBits(getElement(access));
}

/// Those of the access's hints that its op takes.
static DictionaryAttr getHints(Expr load, bool isView, bool runsAhead = false) {
  Builder b(load->type.getContext());
  auto all = dyn_cast_if_present<DictionaryAttr>(load->attribute);
  NamedAttrList hints;
  if (runsAhead)
    hints.set(stringifyHint(Hint::Latency), b.getI64IntegerAttr(2));
  for (NamedAttribute hint : all ? all.getValue() : ArrayRef<NamedAttribute>())
    if (Hint kind = *symbolizeHint(hint.getName());
        kind == Hint::Latency || (kind == Hint::AllowTma && isView))
      hints.set(hint.getName(), hint.getValue());
  return hints.empty() ? nullptr : hints.getDictionary(b.getContext());
}

std::optional<Emitter::View> Emitter::makeView(Expr access) {
  if (!isTrue(access->operands[1]) || access->free.empty() ||
      access->free != access->operands[0]->free)
    return std::nullopt;
  Index start = Index::of(access->operands[0]);
  DenseMap<Expr, Index> strides;
  for (Expr loop : access->free) {
    std::optional<Index> stride = getStride(access, loop);
    if (!stride || !stride->isNonNegative() || !graph.sum(*stride)->isOnHost)
      return std::nullopt;
    strides[loop] = *stride;
    start = start - *stride * Index::of(loop);
  }
  View view{.loops = access->free};
  sortStably(view.loops, [&](Expr first, Expr second) {
    return strides[first].estimate() > strides[second].estimate();
  });
  SmallVector<bool> inbounds;
  for (Expr loop : view.loops) {
    view.indices.push_back(getTileIndex(loop));
    inbounds.push_back(!mayLeave(loop));
  }
  view.inbounds = b.getDenseBoolArrayAttr(inbounds);

  OpBuilder::InsertionGuard guard(b);
  while (b.getBlock() != scopes.front().block)
    b.setInsertionPoint(b.getBlock()->getParentOp());
  SmallVector<int64_t> shape;
  SmallVector<int64_t> steps;
  Values dynamicShape;
  Values dynamicSteps;
  for (Expr loop : view.loops) {
    shape.push_back(loop->index.getConstant().value_or(ShapedType::kDynamic));
    steps.push_back(strides[loop].getConstant().value_or(ShapedType::kDynamic));
    if (ShapedType::isDynamic(shape.back()))
      dynamicShape.push_back(
          getExtent(loop, steps.back() == 1 ? getRun(access) : 1));
    if (ShapedType::isDynamic(steps.back()))
      dynamicSteps.push_back(getUniform(strides[loop], getRun(access)));
  }
  Value base = parameters.getPointer(access->value, start);
  base = b.createOrFold<OffsetOp>(base, getUniform(start, getRun(access)));
  auto type = b.getType<TensorViewType>(shape, getElement(access), steps);
  view.view = MakePartitionViewOp::create(
      b,
      b.getType<PartitionViewType>(
          getShape(view.loops), type, Padding::Zero,
          llvm::to_vector(llvm::seq(std::ssize(shape)))),
      MakeTensorViewOp::create(b, type, base, dynamicShape, dynamicSteps));
  return view;
}

std::pair<Value, Value> Emitter::makePointers(Expr access,
                                              ArrayRef<Expr> loops) {
  Exprs axes = tiling.getAxes(loops);
  Index none;
  Index offset = Index::of(access->operands[0]);
  Value pointers = b.createOrFold<OffsetOp>(
      b.broadcast(parameters.getPointer(access->value, none), getShape(axes)),
      arrange(emitIndex(offset, getIndexType(offset), getRun(access)), axes));
  for (Expr loop : access->free)
    if (getStride(access, loop) == 1)
      getExtent(loop, getRun(access));
  Tile inside = isWithin(loops);
  if (Expr guard = access->operands[1]; !isTrue(guard))
    inside = inside.value ? combine<arith::AndIOp>(emit(guard), inside)
                          : emit(guard);
  return {pointers, inside.value ? arrange(inside, axes) : Value()};
}

Emitter::Tile Emitter::emitLoad(Expr load) {
  Exprs axes = tiling.getAxes(load->free);
  Operation *op = nullptr;
  Value value;
  if (std::optional<View> view = makeView(load)) {
    op = LoadViewOp::create(
        b, getTileType(getShape(view->loops), load->type),
        b.getType<TokenType>(), view->view, view->indices, view->inbounds,
        Value(), MemoryOrder::Weak, nullptr,
        getHints(load, /*isView=*/true, runAhead.contains(load)));
    Exprs inMemory = view->getAxes(tiling);
    value = arrange({b.reshape(op->getResult(0), getShape(inMemory)), inMemory},
                    axes);
  } else {
    auto [pointers, mask] = makePointers(load, load->free);
    Value zeros = mask ? emit(graph.zero(load->type), axes) : Value();
    op = LoadPtrOp::create(b, pointers, mask, zeros, Value(), MemoryOrder::Weak,
                           nullptr, getHints(load, /*isView=*/false));
    value = op->getResult(0);
  }
  loadTokens[load->value].push_back(op->getResult(1));
  return {value, axes};
}

void Emitter::emitStore(Expr store) {
  b.setLoc(store->loc);
  Tile element = emit(store->operands[2]);
  Values reads = loadTokens.lookup(overwritten.lookup(store->value));
  Value token = reads.empty() ? Value() : b.join(reads);
  auto mode = cast_if_present<AtomicModeAttr>(store->attribute);
  if (std::optional<View> view = mode ? std::nullopt : makeView(store)) {
    Value value = b.reshape(arrange(element, view->getAxes(tiling)),
                            getShape(view->loops));
    StoreViewOp::create(b, value, view->view, view->indices, view->inbounds,
                        token, MemoryOrder::Weak, nullptr, nullptr);
    return;
  }
  // An update counts each time, even if it is the same each time.
  ArrayRef<Expr> loops = mode ? ArrayRef<Expr>(kernel.loops) : store->free;
  auto [pointers, mask] = makePointers(store, loops);
  Value value = arrange(element, tiling.getAxes(loops));
  MemoryOrder order = mode ? MemoryOrder::Relaxed : MemoryOrder::Weak;
  auto scope = mode ? b.getAttr<MemoryScopeAttr>(MemoryScope::Device) : nullptr;
  if (mode && mode.getValue() != AtomicMode::Exchange)
    AtomicRMWOp::create(b, mode.getValue(), pointers, value, mask, token, order,
                        scope, nullptr);
  else
    StorePtrOp::create(b, pointers, value, mask, token, order, scope, nullptr);
}
