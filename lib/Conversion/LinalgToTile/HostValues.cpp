#include "Conversion/LinalgToTile/HostValues.h"
#include "Conversion/LinalgToTile/Storage.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

Type from_linalg::getHostType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? MemRefType::get(tensor.getShape(), getNodeType(tensor))
                : type;
}

/// Sums are of type `index`, and all else has the type of its node.
Value HostValues::convert(Value integer, Type type) {
  if (integer.getType() == type)
    return integer;
  if (!integer.getType().isIndex())
    integer = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), integer);
  return type.isIndex() ? integer
                        : b.createOrFold<arith::IndexCastOp>(type, integer);
}

Value HostValues::getIndex(const Index &index) {
  return convert(getNumber(shapes.graph.sum(index)), b.getIndexType());
}

Value HostValues::compute(Expr node) {
  auto getOperand = [&](unsigned number) {
    return convert(getNumber(node->operands[number]), b.getIndexType());
  };
  switch (node->kind) {
  case Node::Constant:
    return arith::ConstantOp::create(b, cast<TypedAttr>(node->attribute));
  case Node::Scalar:
    return values.at(node->value);
  case Node::Size:
    return node->value ? b.createOrFold<memref::DimOp>(values.at(node->value),
                                                       node->number)
                       : getOperand(0);
  case Node::Stride:
    return memref::ExtractStridedMetadataOp::create(b, values.at(node->value))
        .getStrides()[node->number];
  case Node::Quotient: {
    // Only an empty array has a size of 0 to divide by.
    Value divisor = b.createOrFold<arith::MaxSIOp>(getOperand(1), getIndex(1));
    return b.createOrFold<arith::FloorDivSIOp>(getOperand(0), divisor);
  }
  case Node::Sum: {
    Value sum = getIndex(0);
    for (const Index::Term &term : node->index.getTerms()) {
      Value product = getIndex(term.coefficient);
      for (Expr atom : term.atoms)
        product = b.createOrFold<arith::MulIOp>(
            convert(getNumber(atom), b.getIndexType()), product);
      sum = b.createOrFold<arith::AddIOp>(product, sum);
    }
    return sum;
  }
  case Node::NonNegative: {
    Value number = getOperand(0);
    return arith::CmpIOp::create(b, arith::CmpIPredicate::sge, number,
                                 getIndex(0));
  }
  default: {
    OperationState state(b.getLoc(), *node->name);
    for (Expr operand : node->operands)
      state.addOperands(convert(getNumber(operand), operand->type));
    state.addTypes(node->type);
    state.addAttributes(cast<DictionaryAttr>(node->attribute).getValue());
    return b.create(state)->getResult(0);
  }
  }
}

Value HostValues::getNumber(Expr node) {
  if (Value known = numbers.lookup(node))
    return known;
  Value number = compute(node);
  return numbers[node] = number;
}

Value HostValues::getMemory(Value tensor) {
  if (Value known = values.lookup(tensor))
    return known;
  auto global = cast<memref::GlobalOp>(findGlobal(tensor));
  return memref::GetGlobalOp::create(b, global.getType(), global.getSymName());
}

Value HostValues::getAddress(Value tensor, const Index &offset) {
  Value memory = getMemory(tensor);
  if (offset == 0)
    return memory;
  auto type = MemRefType::get(
      {}, getElementTypeOrSelf(memory),
      b.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, ArrayRef<int64_t>()));
  return memref::ReinterpretCastOp::create(
      b, type, memory, OpFoldResult(getIndex(offset)), Sizes(), Sizes());
}

Value HostValues::get(Value value) {
  Type type = getHostType(value.getType());
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return convert(getNumber(shapes.getScalar(value)), type);
  Value stored = value;
  while (!values.contains(stored) && skipReshapes(stored) != stored)
    stored = stored.getDefiningOp()->getOperand(0);
  Value memory = getMemory(stored);
  if (stored == value && memory.getType() == type)
    return memory;
  auto getAll = [&](ArrayRef<Index> indices, ArrayRef<int64_t> fixed) {
    Sizes all;
    for (auto [index, number] : llvm::zip_equal(indices, fixed))
      all.push_back(ShapedType::isDynamic(number)
                        ? OpFoldResult(getIndex(index))
                        : b.getIndexAttr(number));
    return all;
  };
  Indices sizes = shapes.getSizes(value);
  Sizes shape = getAll(sizes, memref.getShape());
  return memref::ReinterpretCastOp::create(
      b, memref, memory, b.getIndexAttr(0), shape,
      getAll(getRowMajorStrides(sizes), memref.getStridesAndOffset().first));
}

void HostValues::allocate(Value tensor) {
  auto type = cast<MemRefType>(getHostType(tensor.getType()));
  Values sizes;
  for (auto [axis, size] : llvm::enumerate(shapes.getSizes(tensor)))
    if (type.isDynamicDim(axis))
      sizes.push_back(getIndex(size));
  values[tensor] = memref::AllocOp::create(b, type, sizes);
}
