#include "Conversion/LinalgToTile/Shapes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Shapes::Shapes(Program &program)
    : graph(program.function->getLoc()), program(program) {
  for (Operation &op : program.getBody()) {
    graph.loc = op.getLoc();
    findEqualities(&op, [&](auto &...equality) { unify(equality...); });
  }
}

void Shapes::unify(const Index &first, const Index &second,
                   const Twine &message) {
  auto isArgumentSize = [&](Expr atom) {
    return atom && atom->kind == Node::Size &&
           isa_and_present<BlockArgument>(atom->value) &&
           cast<BlockArgument>(atom->value).getOwner() == &program.getBody();
  };
  // An earlier equality of the same op may have replaced a size.
  auto update = [&](const Index &size) {
    return size.substitute([&](Expr atom) {
      return isArgumentSize(atom) ? getGivenSize(atom->value, atom->number)
                                  : Index::of(atom);
    });
  };
  Index one = update(first);
  Index other = update(second);
  for (const auto &[size, equal] :
       {std::pair(one, other), std::pair(other, one)}) {
    SmallVector<Expr> atoms = equal.getAtoms();
    if (!isArgumentSize(size.getAtom()) ||
        !llvm::all_of(atoms, isArgumentSize) ||
        llvm::is_contained(atoms, size.getAtom()))
      continue;
    preconditions.push_back(
        {graph.equal(one, other), message.str(), graph.loc});
    equals[size.getAtom()] = equal;
    sizes.clear();
    scalars.clear();
    return;
  }
}

Expr Shapes::getGiven(Node::Kind kind, Value tensor, unsigned axis) {
  return graph.intern({.kind = kind,
                       .type = graph.types.getI32Type(),
                       .value = tensor,
                       .number = axis});
}

Index Shapes::getGivenSize(Value tensor, unsigned axis) {
  Expr size = getGiven(Node::Size, tensor, axis);
  if (!equals.contains(size))
    return Index::of(size);
  return equals.at(size).substitute(
      [&](Expr atom) { return getGivenSize(atom->value, atom->number); });
}

Index Shapes::getSize(OpFoldResult size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return *number;
  Expr scalar = getScalar(cast<Value>(size));
  if (scalar->kind == Node::Sum || scalar->kind == Node::Constant)
    return Index::of(scalar);
  return Index::of(graph.intern({.kind = Node::Size,
                                 .type = graph.types.getI32Type(),
                                 .operands = {scalar}}));
}

/// From its op alone; empty if that does not tell.
Indices Shapes::inferSizes(Value tensor) {
  auto getAll = [&](ArrayRef<OpFoldResult> all) {
    return llvm::map_to_vector<4>(all,
                                  [&](auto size) { return getSize(size); });
  };
  if (!tensor.getDefiningOp())
    return {};
  return llvm::TypeSwitch<Operation *, Indices>(tensor.getDefiningOp())
      .Case([&](DestinationStyleOpInterface op) {
        return getSizes(op.getTiedOpOperand(cast<OpResult>(tensor))->get());
      })
      .Case([&](tensor::CastOp op) { return getSizes(op.getSource()); })
      .Case([&](tensor::EmptyOp op) { return getAll(op.getMixedSizes()); })
      .Case([&](tensor::ExpandShapeOp op) {
        return getAll(op.getMixedOutputShape());
      })
      .Case([&](tensor::ReshapeOp op) {
        auto shape = op.getShape().getDefiningOp<tensor::FromElementsOp>();
        return shape ? getAll(getAsOpFoldResult(shape.getElements()))
                     : Indices();
      })
      .Case([&](tensor::CollapseShapeOp op) {
        Indices source = getSizes(op.getSrc());
        return llvm::map_to_vector<4>(
            op.getReassociationIndices(), [&](auto &axes) {
              return getProduct(
                  ArrayRef(source).slice(axes.front(), axes.size()));
            });
      })
      .Case([&](tensor::ExtractSliceOp op) {
        Indices kept;
        for (auto [axis, size] : llvm::enumerate(op.getMixedSizes()))
          if (!op.getDroppedDims().test(axis))
            kept.push_back(getSize(size));
        return kept;
      })
      .Case([&](tensor::PadOp op) {
        Indices padded = getSizes(op.getSource());
        for (auto [size, low, high] :
             llvm::zip_equal(padded, op.getMixedLowPad(), op.getMixedHighPad()))
          size = size + getSize(low) + getSize(high);
        return padded;
      })
      .Case([&](tensor::ConcatOp op) {
        Indices joined = getSizes(op.getInputs().front());
        for (Value part : op.getInputs().drop_front())
          joined[op.getDim()] =
              joined[op.getDim()] + getSizes(part)[op.getDim()];
        return joined;
      })
      .Default(Indices());
}

Indices Shapes::getSizes(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.hasStaticShape())
    return Indices(type.getShape().begin(), type.getShape().end());
  if (auto known = sizes.find(tensor); known != sizes.end())
    return known->second;
  Indices all = inferSizes(tensor);
  bool isInferred = !all.empty();
  all.resize(type.getRank());
  for (auto [axis, size] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(size))
      all[axis] = size;
    else if (!isInferred)
      all[axis] = getGivenSize(tensor, axis);
  return sizes[tensor] = all;
}

Indices Shapes::getExtents(linalg::GenericOp op) {
  SmallVector<std::optional<Index>> extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    for (auto [index, size] :
         llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                         getSizes(operand.get())))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        if (!extents[loop.getPosition()] || size.getConstant())
          extents[loop.getPosition()] = size;
  }
  return llvm::map_to_vector<4>(extents, [](auto &extent) { return *extent; });
}

Indices Shapes::getStrides(Value tensor) {
  auto set = strides.find(tensor);
  return set == strides.end() ? getRowMajorStrides(getSizes(tensor))
                              : set->second;
}

void Shapes::setStrides(Value tensor, Indices given) {
  strides[tensor] = std::move(given);
}

void Shapes::setGivenStrides(Value argument, ArrayRef<int64_t> fixed) {
  Indices given;
  for (auto [axis, stride] : llvm::enumerate(fixed))
    given.push_back(ShapedType::isStatic(stride)
                        ? stride
                        : Index::of(getGiven(Node::Stride, argument, axis)));
  setStrides(argument, given);
}

void Shapes::setInnermost(Value tensor, unsigned axis) {
  Indices moved = getSizes(tensor);
  std::rotate(moved.begin() + axis, moved.begin() + axis + 1, moved.end());
  moved = getRowMajorStrides(moved);
  std::rotate(moved.begin() + axis, moved.end() - 1, moved.end());
  setStrides(tensor, moved);
}

Index Shapes::getOffset(Value tensor, ArrayRef<Index> at) {
  Index offset;
  for (auto [index, stride] : llvm::zip_equal(at, getStrides(tensor)))
    offset = offset + index * stride;
  return offset;
}

bool Shapes::isInside(Value tensor, const Index &offset) {
  // An argument's strides may leave gaps.
  return !(isa<BlockArgument>(tensor) && strides.contains(tensor)) &&
         offset.isNonNegative() &&
         (getProduct(getSizes(tensor)) - offset - 1).isNonNegative();
}

Expr Shapes::inferScalar(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() > 0 || program.readBack.contains(op))
    return graph.intern({.kind = Node::Scalar,
                         .type = getNodeType(value.getType()),
                         .value = value});
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return graph.sum(getSizes(dim.getSource())[*dim.getConstantIndex()]);
  if (isa<tensor::ExtractOp>(op))
    return nullptr;
  Exprs operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(getScalar(operand)))
      return nullptr;
  graph.loc = op->getLoc();
  return graph.apply(op, operands)[cast<OpResult>(value).getResultNumber()];
}

Expr Shapes::getScalar(Value value) {
  if (auto known = scalars.find(value); known != scalars.end())
    return known->second;
  Location user = graph.loc;
  Expr scalar = inferScalar(value);
  graph.loc = user;
  return scalars[value] = scalar;
}

Index Shapes::evaluate(AffineExpr expr, ArrayRef<Index> dimensions,
                       ArrayRef<Index> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return dimensions[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Index lhs = evaluate(binary.getLHS(), dimensions, symbols);
  Index rhs = evaluate(binary.getRHS(), dimensions, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return graph.remainder(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return graph.quotient(lhs + rhs - 1, rhs);
  default:
    return graph.quotient(lhs, rhs);
  }
}

void Shapes::findEqualities(Operation *op, Equate equate) {
  auto equateAxes = [&](ArrayRef<Index> first, ArrayRef<Index> second,
                        const Twine &one, const Twine &other) {
    for (auto [axis, size, wanted] : llvm::enumerate(first, second))
      equate(size, wanted,
             "size " + Twine(axis) + " of " + one + " must equal that of " +
                 other);
  };
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    SmallVector<std::pair<Index, std::string>> extents(generic.getNumLoops());
    for (OpOperand &operand : op->getOpOperands())
      for (auto [axis, index] : llvm::enumerate(
               generic.getMatchingIndexingMap(&operand).getResults())) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        if (!loop)
          continue;
        Index size = getSizes(operand.get())[axis];
        std::string name = "size " + std::to_string(axis) + " of operand " +
                           std::to_string(operand.getOperandNumber());
        auto &[extent, extentName] = extents[loop.getPosition()];
        if (extentName.empty())
          std::tie(extent, extentName) = std::pair(size, name);
        else
          equate(size, extent, Twine(name) + " must equal " + extentName);
      }
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    for (Value part : concat.getInputs()) {
      Indices whole = getSizes(concat);
      whole[concat.getDim()] = getSizes(part)[concat.getDim()];
      equateAxes(getSizes(part), whole, "each part", "the concatenation");
    }
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    Indices kept;
    for (auto [axis, size] : llvm::enumerate(insert.getMixedSizes()))
      if (!insert.getDroppedDims().test(axis))
        kept.push_back(getSize(size));
    equateAxes(getSizes(insert.getSource()), kept, "the source", "the slice");
  } else if (isa<tensor::ExpandShapeOp, tensor::ReshapeOp>(op)) {
    equate(getProduct(getSizes(op->getOperand(0))),
           getProduct(getSizes(op->getResult(0))),
           "a reshape must keep the number of elements");
  }
  if (isa<tensor::CastOp, tensor::ConcatOp, tensor::PadOp,
          tensor::CollapseShapeOp>(op))
    equateAxes(inferSizes(op->getResult(0)), getSizes(op->getResult(0)),
               "the tensor", "its type");
}

/// The steps of the loops at which `index` is lowest, and highest.
static std::array<Indices, 2>
findExtremeCorners(Shapes &shapes, AffineExpr index, ArrayRef<Index> extents) {
  constexpr int64_t kFar = 1 << 20;
  const Indices origin(extents.size());
  std::array corners{origin, origin};
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    Indices far = origin;
    far[loop] = kFar;
    Index rise = shapes.evaluate(index, far) - shapes.evaluate(index, origin);
    corners[rise.isNonNegative() ? 1 : 0][loop] = extent - 1;
  }
  return corners;
}

SmallVector<Requirement> Shapes::getRequirements(Operation *op) {
  SmallVector<Requirement> requirements;
  auto require = [&](Expr condition, const Twine &message) {
    if (!isTrue(condition))
      requirements.push_back({condition, message.str(), op->getLoc()});
  };
  // Nothing is read where an extent is 0.
  auto requireInside = [&](ArrayRef<Index> extents, const Index &index,
                           const Index &size, const Twine &message) {
    Expr isEmpty = graph.boolean(false);
    for (const Index &extent : extents)
      isEmpty =
          graph.apply<arith::OrIOp>({isEmpty, graph.nonNegative(extent * -1)});
    require(graph.apply<arith::OrIOp>({graph.isBelow(index, size), isEmpty}),
            message);
  };
  graph.loc = op->getLoc();
  findEqualities(op, [&](auto &first, auto &second, auto &message) {
    require(graph.equal(first, second), message);
  });
  if (auto assertion = dyn_cast<cf::AssertOp>(op))
    require(getScalar(assertion.getArg()), assertion.getMsg());

  if (isa<tensor::EmptyOp, tensor::ExtractSliceOp, tensor::ExpandShapeOp,
          tensor::ReshapeOp, tensor::PadOp>(op))
    for (const Index &size : getSizes(op->getResult(0))) {
      Index given = size.substitute([](Expr atom) {
        bool isScalar = atom->kind == Node::Size && !atom->value;
        return Index::of(isScalar ? atom->operands[0] : atom);
      });
      require(graph.nonNegative(given), "a size must not be negative");
    }

  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    Indices extents = getExtents(generic);
    // Upstream's verifier makes such a test of static shapes.
    if (generic.hasDynamicShape())
      for (OpOperand &operand : op->getOpOperands())
        for (auto [axis, index] : llvm::enumerate(
                 generic.getMatchingIndexingMap(&operand).getResults()))
          if (!isa<AffineDimExpr>(index))
            for (const Indices &corner :
                 findExtremeCorners(*this, index, extents))
              requireInside(extents, evaluate(index, corner),
                            getSizes(operand.get())[axis],
                            "size " + Twine(axis) + " of operand " +
                                Twine(operand.getOperandNumber()) +
                                " is too small for the indices that are read");
  } else if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    for (auto [index, size] :
         llvm::zip_equal(insert.getIndices(), getSizes(insert.getDest())))
      if (Expr known = getScalar(index); known && known->isOnHost)
        require(graph.isBelow(Index::of(known), size),
                "the index must lie inside its tensor");
  } else if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    Value whole =
        isa<tensor::InsertSliceOp>(op) ? op->getOperand(1) : op->getOperand(0);
    Indices extents = llvm::map_to_vector<4>(
        slice.getMixedSizes(), [&](auto size) { return getSize(size); });
    auto getKnown = [&](OpFoldResult number) {
      auto value = dyn_cast<Value>(number);
      return value ? getScalar(value) : graph.sum(*getConstantIntValue(number));
    };
    for (auto [offset, extent, stride, size] :
         llvm::zip_equal(slice.getMixedOffsets(), extents,
                         slice.getMixedStrides(), getSizes(whole))) {
      // The kernel guards a slice whose place only it can know.
      Expr first = getKnown(offset);
      Expr step = getKnown(stride);
      if (!first || !step || !first->isOnHost || !step->isOnHost)
        continue;
      for (const Index &steps : {Index(0), extent - 1})
        requireInside(extents, Index::of(first) + Index::of(step) * steps, size,
                      "the slice must lie inside its tensor");
    }
  }
  return requirements;
}
