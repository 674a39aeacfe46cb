#include "Conversion/LinalgToTile/Fuser.h"
#include "Conversion/LinalgToTile/TMTensor.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Indices Fuser::addLoops(ArrayRef<Index> sizes) {
  return llvm::map_to_vector<4>(sizes, [&](const Index &size) -> Index {
    if (size == 1)
      return 0;
    return Index::of(kernel.loops.emplace_back(kernel.makeLoop(graph, size)));
  });
}

void Fuser::store(Value target, ArrayRef<Index> at, Expr guard, Expr element,
                  Attribute mode) {
  graph.loc = target.getLoc();
  kernel.stores.push_back(graph.intern(
      {.kind = Node::Store,
       .type = graph.types.getNoneType(),
       .operands = {graph.sum(shapes.getOffset(target, at)), guard, element},
       .attribute = mode,
       .value = target}));
}

void Fuser::addStore(Value target, Value source, ArrayRef<Index> at) {
  Expr always = graph.boolean(true);
  store(target, at, always, getElement(source, at, always));
}

void Fuser::addSideStore(Value tensor) {
  // A read through a pad may be outside.
  Indices at = places.at(tensor);
  Expr inside = isInside(tensor, at);
  store(tensor, at, inside, getElement(tensor, at, inside));
}

void Fuser::addResults(Operation *op, ValueRange results) {
  Indices first = addLoops(shapes.getSizes(results.front()));
  addStore(results.front(), results.front(), first);
  for (Value result : results.drop_front()) {
    auto generic = cast<linalg::GenericOp>(op);
    Indices loops =
        getLoopIndices<Index>(cast<OpResult>(results.front()), first);
    AffineMap map =
        generic.getIndexingMapMatchingResult(cast<OpResult>(result));
    addStore(result, result,
             llvm::map_to_vector(map.getResults(), [&](auto index) {
               return shapes.evaluate(index, loops);
             }));
  }
}

void Fuser::addUpdate(Operation *op) {
  Expr always = graph.boolean(true);
  Value target = op->getResult(0);
  if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    Indices at = llvm::map_to_vector<4>(insert.getIndices(),
                                        [&](Value x) { return getIndex(x); });
    return store(target, at, isInside(target, at),
                 getScalar(insert.getScalar()));
  }
  Value source = op->getOperand(0);
  Indices from = addLoops(shapes.getSizes(source));
  Expr element = getElement(source, from, always);
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    Indices at = placeSlice(insert, from);
    return store(target, at, isInside(target, at), element);
  }

  // Each row of indices says where one slice of the updates starts.
  auto scatter = cast<tm_tensor::ScatterOp>(op);
  Indices at(getRank(target));
  llvm::copy(llvm::drop_begin(from), at.end() - (from.size() - 1));
  for (auto [column, axis] : llvm::enumerate(scatter.getDimensionMap()))
    at[axis] =
        at[axis] +
        Index::of(getElement(op->getOperand(1),
                             {from[0], static_cast<int64_t>(column)}, always));
  store(target, at, isInside(target, at), element,
        graph.types.getAttr<AtomicModeAttr>(*getAtomicMode(scatter)));
}

Expr Fuser::getScalar(Value value) {
  if (Expr known = shapes.getScalar(value))
    return known;
  if (Expr known = scalars.lookup(value))
    return known;
  Context outside{.guard = graph.boolean(true)};
  Expr scalar = run(value.getDefiningOp(),
                    outside)[cast<OpResult>(value).getResultNumber()];
  return scalars[value] = scalar;
}

Index Fuser::getIndex(OpFoldResult number) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return *constant;
  return Index::of(getScalar(cast<Value>(number)));
}

Expr Fuser::isInside(Value tensor, ArrayRef<Index> at) {
  Expr inside = graph.boolean(true);
  for (auto [index, size] : llvm::zip_equal(at, shapes.getSizes(tensor)))
    inside = graph.both(inside, graph.isBelow(index, size));
  return inside;
}

Expr Fuser::getCheckedElement(Value tensor, ArrayRef<Index> at, Expr guard) {
  return getElement(tensor, at, graph.both(guard, isInside(tensor, at)));
}

Expr Fuser::getElement(Value tensor, ArrayRef<Index> at, Expr guard) {
  Type type = getNodeType(tensor.getType());
  Operation *op = tensor.getDefiningOp();
  if (isa_and_present<tensor::EmptyOp>(op) || guard == graph.boolean(false))
    return graph.zero(type);
  if (TypedAttr splat = getSplat(tensor))
    return graph.constant(splat);
  if (!op || !isFused(op)) {
    Index offset = shapes.getOffset(tensor, at);
    return graph.load(
        tensor, offset,
        shapes.isInside(tensor, offset) ? graph.boolean(true) : guard, hints);
  }

  SmallVector<const void *> key{tensor.getAsOpaquePointer(), guard};
  for (const Index &index : at)
    key.push_back(graph.sum(index));
  if (Expr known = elements.lookup(key))
    return known;
  Location user = std::exchange(graph.loc, op->getLoc());
  Expr element = computeElement(cast<OpResult>(tensor), at, guard);
  graph.loc = user;
  places.try_emplace(tensor, at);
  return elements[key] = element;
}

/// Takes apart only runs of axes with the same number of elements, which keeps
/// divisions small.
Indices Fuser::reshape(ArrayRef<Index> at, ArrayRef<Index> from,
                       ArrayRef<Index> to) {
  size_t taken = from.size();
  size_t given = to.size();
  for (size_t first = from.size(); first-- > 1;)
    for (size_t second = to.size(); second-- > 1;)
      if (getProduct(from.take_front(first)) ==
          getProduct(to.take_front(second)))
        std::tie(taken, given) = std::pair(first, second);
  Index position;
  for (auto [index, size] : llvm::zip(at.take_front(taken), from))
    position = position * size + index;
  Indices result;
  Index outer;
  for (auto [size, stride] :
       llvm::zip(to, getRowMajorStrides(to.take_front(given)))) {
    Index steps = graph.quotient(position, stride);
    // What lies outside is not read, so an axis of size 1 needs no index.
    if (size == 1)
      steps = outer;
    result.push_back(steps - outer * size);
    outer = steps;
  }
  if (taken < from.size())
    result.append(reshape(at.drop_front(taken), from.drop_front(taken),
                          to.drop_front(given)));
  return result;
}

template <typename Slice>
Indices Fuser::placeSlice(Slice op, ArrayRef<Index> at) {
  Indices place;
  for (auto [axis, offset, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    place.push_back(getIndex(offset));
    if (!op.getDroppedDims().test(axis))
      place.back() = place.back() + at.consume_front() * getIndex(stride);
  }
  return place;
}

Expr Fuser::computeInsertion(tensor::InsertSliceOp op, ArrayRef<Index> at,
                             Expr guard) {
  Expr inside = graph.boolean(true);
  Indices from;
  for (auto [axis, index, offset, stride] :
       llvm::enumerate(at, op.getMixedOffsets(), op.getMixedStrides())) {
    Index distance = index - getIndex(offset);
    Index step = getIndex(stride);
    if (step.getBounds().high < 0)
      std::tie(distance, step) = std::pair(distance * -1, step * -1);
    if (op.getDroppedDims().test(axis)) {
      inside = graph.both(inside, graph.isBelow(distance, 1));
      continue;
    }
    from.push_back(graph.quotient(distance, step));
    inside = graph.both(inside, graph.equal(from.back() * step, distance));
  }
  inside = graph.both(inside, isInside(op.getSource(), from));
  return graph.pad(inside,
                   getElement(op.getSource(), from, graph.both(guard, inside)),
                   getElement(op.getDest(), at, guard));
}

Expr Fuser::computePad(tensor::PadOp op, ArrayRef<Index> at, Expr guard) {
  Indices from;
  Context context{.loops = Indices(at), .guard = guard};
  for (auto [index, low, argument] :
       llvm::zip_equal(at, op.getMixedLowPad(), op.getBody()->getArguments())) {
    from.push_back(index - getIndex(low));
    context.values[argument] = graph.sum(index);
  }
  Expr inside = isInside(op.getSource(), from);
  Expr element = getElement(op.getSource(), from, graph.both(guard, inside));
  Block &body = *op.getBody();
  return graph.pad(inside, element,
                   run(body, body.back().getOperands(), context)[0]);
}

Expr Fuser::computeConcat(tensor::ConcatOp op, ArrayRef<Index> at, Expr guard) {
  Indices from(at);
  Index &along = from[op.getDim()];
  Expr element = nullptr;
  for (Value part : op.getInputs()) {
    Index size = shapes.getSizes(part)[op.getDim()];
    Expr next =
        getElement(part, from, graph.both(guard, graph.isBelow(along, size)));
    element = element ? graph.apply<arith::SelectOp>(
                            {graph.nonNegative(along), next, element})
                      : next;
    along = along - size;
  }
  return element;
}

Expr Fuser::computeElement(OpResult tensor, ArrayRef<Index> at, Expr guard) {
  return llvm::TypeSwitch<Operation *, Expr>(tensor.getOwner())
      .Case(
          [&](linalg::GenericOp) { return computeGeneric(tensor, at, guard); })
      .Case([&](tensor::InsertSliceOp op) {
        return computeInsertion(op, at, guard);
      })
      .Case([&](tensor::PadOp op) { return computePad(op, at, guard); })
      .Case([&](tensor::ConcatOp op) { return computeConcat(op, at, guard); })
      .Case([&](tensor::CastOp op) {
        return getElement(op.getSource(), at, guard);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        // The host has checked a slice whose place it knows.
        bool isChecked =
            llvm::all_of(op->getOperands().drop_front(), [&](Value x) {
              return shapes.getScalar(x) && shapes.getScalar(x)->isOnHost;
            });
        Indices place = placeSlice(op, at);
        return isChecked ? getElement(op.getSource(), place, guard)
                         : getCheckedElement(op.getSource(), place, guard);
      })
      .Case([&](tensor::InsertOp op) {
        Expr isHere = graph.boolean(true);
        for (auto [index, place] : llvm::zip_equal(at, op.getIndices()))
          isHere = graph.both(isHere, graph.equal(index, getIndex(place)));
        return graph.apply<arith::SelectOp>(
            {isHere, getScalar(op.getScalar()),
             getElement(op.getDest(), at, guard)});
      })
      .Case([&](tensor::FromElementsOp op) {
        Index position;
        for (auto [index, size] : llvm::zip_equal(at, op.getType().getShape()))
          position = position * size + index;
        Expr element = graph.zero(getNodeType(op.getType()));
        for (auto [number, scalar] : llvm::enumerate(op.getElements()))
          element = graph.apply<arith::SelectOp>(
              {graph.nonNegative(position - static_cast<int64_t>(number)),
               getScalar(scalar), element});
        return element;
      })
      .Default([&](Operation *reshaping) {
        Value source = reshaping->getOperand(0);
        return getElement(
            source,
            reshape(at, shapes.getSizes(tensor), shapes.getSizes(source)),
            guard);
      });
}
