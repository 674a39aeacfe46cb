#include "Conversion/LinalgToTile/Kernel.h"
#include "Support/Assertions.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using arith::CmpIPredicate;

constexpr StringLiteral kAlignmentAttr = "tile.alignment";
constexpr int64_t kMaxAlignment = 256;
constexpr int64_t kWideAccessBytes = 16;

/// An argument or result as the function states it.
struct Kernel::Declaration {
  unsigned position;
  std::string name;
  ShapedType type;
  Attribute alignment;
  Location loc;
};

static EntryOp createEntry(func::FuncOp source) {
  OpBuilder b(source);
  auto entry =
      EntryOp::create(b, source.getLoc(), source.getName(), TypeRange());
  b.setInsertionPointToEnd(&entry.front());
  ReturnOp::create(b, source.getLoc());
  return entry;
}

Kernel::Kernel(func::FuncOp source, Program &program, Promises promises)
    : source(source), program(program), promises(promises),
      entry(createEntry(source)), b(entry.front().getTerminator()) {}

Value Kernel::addParameter(Type type, Location loc) {
  return entry.front().addArgument(type, loc);
}

void Kernel::leaveLoops() {
  while (b.getBlock() != &entry.front())
    b.setInsertionPoint(b.getBlock()->getParentOp());
}

Value Kernel::getConstant(int64_t number) {
  Value &constant = constants[number];
  if (!constant) {
    OpBuilder atStart = OpBuilder::atBlockBegin(&entry.front());
    constant =
        arith::ConstantIntOp::create(atStart, entry.getLoc(), number, 32);
  }
  return constant;
}

Value Kernel::getSize(OpFoldResult size) {
  if (std::optional<int64_t> number = getConstantIntValue(size))
    return getConstant(static_cast<int32_t>(*number));
  auto value = cast<Value>(size);
  if (auto dim = value.getDefiningOp<tensor::DimOp>())
    return shapes.at(dim.getSource())[*dim.getConstantIndex()];
  OpBuilder::InsertionGuard guard(b);
  leaveLoops();
  return b.resize(getScalar(value), b.getI32Type(), Signedness::Signed);
}

bool Kernel::haveOneShape(const Array &first, const Array &second) const {
  return llvm::equal(first.sizes, second.sizes, [&](Value one, Value other) {
    return equalSizes.isEquivalent(one.getAsOpaquePointer(),
                                   other.getAsOpaquePointer());
  });
}

void Kernel::require(Value condition, const Twine &message) {
  auto assertion = AssertOp::create(b, condition, message.str());
  if (!promises.haveMessages)
    assertion->setDiscardableAttr(kSilentAttr, b.getUnitAttr());
}

void Kernel::requireEqual(Value first, Value second, const Twine &message) {
  if (equalSizes.isEquivalent(first.getAsOpaquePointer(),
                              second.getAsOpaquePointer()))
    return;
  equalSizes.unionSets(first.getAsOpaquePointer(), second.getAsOpaquePointer());
  require(arith::CmpIOp::create(b, CmpIPredicate::eq, first, second), message);
}

/// `value`, known to be a multiple of `divisor`.
Value Kernel::assumeMultiple(Value value, int64_t divisor,
                             const Twine &message) {
  if (divisor <= 1)
    return value;
  Value bits = b.toBits(value);
  Value rest =
      arith::AndIOp::create(b, bits, b.fill(bits.getType(), divisor - 1));
  require(arith::CmpIOp::create(b, CmpIPredicate::eq, rest,
                                b.fill(bits.getType(), 0)),
          message);
  return AssumeOp::create(
      b, b.getAttr<DivByAttr>(divisor, std::nullopt, std::nullopt), value);
}

/// The strides that `type` fixes. A tensor is row-major, with any pitch.
static FailureOr<SmallVector<int64_t>> getStrides(ShapedType type,
                                                  Location loc) {
  SmallVector<int64_t> strides(type.getRank(), ShapedType::kDynamic);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref) {
    if (!strides.empty())
      strides.back() = 1;
    return strides;
  }
  int64_t offset = 0;
  strides.clear();
  if (memref.getMemorySpace())
    return refuse(loc) << type << " is not in the default memory space";
  if (failed(memref.getStridesAndOffset(strides, offset)) ||
      llvm::any_of(strides, [](int64_t stride) {
        return ShapedType::isStatic(stride) && !llvm::isUInt<31>(stride);
      }))
    return refuse(loc) << type << " must have strides from 0 to 2^31-1";
  return strides;
}

static FailureOr<int64_t> getAlignment(Attribute stated, int64_t otherwise,
                                       Location loc) {
  auto number = dyn_cast_if_present<IntegerAttr>(stated);
  uint64_t bytes = number ? number.getValue().getLimitedValue() : otherwise;
  if ((stated && !number) || !llvm::isPowerOf2_64(bytes) ||
      bytes > kMaxAlignment)
    return refuse(loc)
           << "an alignment must be a power of two up to " << kMaxAlignment
           << ", but is "
           << (stated ? stated
                      : Builder(loc.getContext()).getI64IntegerAttr(otherwise));
  return static_cast<int64_t>(bytes);
}

LogicalResult Kernel::addArray(const Declaration &declaration) {
  const auto &[position, name, type, statedAlignment, loc] = declaration;
  b.setLoc(loc);
  Type element = type.getElementType();
  if (element.isIndex() || getStorageBits(element) < 8)
    return refuse(loc) << name << " is an array of " << element
                       << ", whose elements have no fixed whole bytes";
  FailureOr<SmallVector<int64_t>> fixedStrides = getStrides(type, loc);
  FailureOr<int64_t> alignment =
      getAlignment(statedAlignment, promises.alignment, loc);
  if (failed(fixedStrides) || failed(alignment))
    return failure();

  int64_t rank = type.getRank();
  Value base = addParameter(PointerType::get(element), loc);
  SmallVector<Value> numbers;
  while (std::ssize(numbers) < 2 * rank)
    numbers.push_back(addParameter(b.getI32Type(), loc));
  ArrayRef<Value> sizes = ArrayRef(numbers).take_front(rank);
  ArrayRef<Value> strides = ArrayRef(numbers).take_back(rank);

  const std::string misaligned =
      name + " is not aligned as its function promises";
  Array &array = arrays[position] = {.name = name};
  int64_t baseAlignment =
      std::max(*alignment, program.baseAlignments.lookup(position));
  array.memory = assumeMultiple(base, baseAlignment, misaligned);
  if (rank > 1 && baseAlignment < kWideAccessBytes)
    remarkMissed(entry, kPassName, "alignment",
                 name + " gets no TMA and no wide accesses without "
                        "{tile.alignment = 16} or the option alignment=16");
  if (rank == 0)
    return success();

  int64_t alignedRun = *alignment * 8 / getStorageBits(element);
  auto memref = dyn_cast<MemRefType>(type);
  bool hasPackedRows = rank > 1 && (!memref || memref.getLayout().isIdentity());
  SmallVector<Value> dynamicSizes;
  SmallVector<Value> dynamicStrides;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    int64_t fixed = type.getDimSize(axis);
    if (ShapedType::isDynamic(fixed)) {
      bool isRow = hasPackedRows && &size == &sizes.back();
      dynamicSizes.push_back(
          assumeMultiple(size, isRow ? alignedRun : 1, misaligned));
      array.sizes.push_back(size);
      continue;
    }
    array.sizes.push_back(getConstant(fixed));
    requireEqual(size, array.sizes.back(),
                 "size " + Twine(axis) + " of " + name + " must be " +
                     Twine(fixed));
  }
  for (auto [axis, stride, fixed] : llvm::enumerate(strides, *fixedStrides)) {
    if (ShapedType::isDynamic(fixed)) {
      dynamicStrides.push_back(assumeMultiple(stride, alignedRun, misaligned));
      continue;
    }
    Value isRight =
        arith::CmpIOp::create(b, CmpIPredicate::eq, stride, getConstant(fixed));
    // Libraries give any stride to an axis that nothing steps along: one of
    // size 1, or any of an empty array.
    for (auto [other, size] : llvm::enumerate(sizes))
      isRight = arith::OrIOp::create(
          b, isRight,
          arith::CmpIOp::create(b, CmpIPredicate::ule, size,
                                getConstant(other == axis ? 1 : 0)));
    require(isRight, "stride " + Twine(axis) + " of " + name + " must be " +
                         Twine(fixed));
  }
  array.memory = MakeTensorViewOp::create(
      b, b.getType<TensorViewType>(type.getShape(), element, *fixedStrides),
      array.memory, dynamicSizes, dynamicStrides);
  return success();
}

void Kernel::requireEqualLoops(linalg::GenericOp op) {
  SmallVector<std::pair<Value, std::string>> extents(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (auto [axis, index] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      Value size = shapes.at(operand.get())[axis];
      std::string name = "size " + std::to_string(axis) + " of operand " +
                         std::to_string(operand.getOperandNumber());
      auto &[extent, extentName] = extents[loop.getPosition()];
      if (extent)
        requireEqual(extent, size, Twine(name) + " must equal " + extentName);
      else
        std::tie(extent, extentName) = std::pair(size, name);
    }
  }
}

void Kernel::translate(Operation *op) {
  b.setLoc(op->getLoc());
  if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    requireEqualLoops(generic);
    for (auto [result, init] :
         llvm::zip_equal(generic.getResults(), generic.getOutputs())) {
      SmallVector<Value> shape = shapes.at(init);
      shapes[result] = shape;
    }
  } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    require(getScalar(assertion.getArg()), assertion.getMsg());
  } else if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    scalars.map(dim.getResult(),
                b.resize(getSize(dim.getResult()), b.getIndexType(),
                         Signedness::Unsigned));
  } else if (auto type = dyn_cast<ShapedType>(op->getResult(0).getType())) {
    // The operands of `tensor.empty` are its dynamic sizes.
    SmallVector<Value> shape = llvm::map_to_vector(
        getMixedValues(type.getShape(), op->getOperands(), b.getContext()),
        [&](OpFoldResult size) { return getSize(size); });
    shapes[op->getResult(0)] = shape;
  } else {
    b.clone(*op, scalars);
  }
}

LogicalResult Kernel::emitPrologue() {
  for (auto [argument, restated] : llvm::zip_equal(
           source.getArguments(), program.getBody().getArguments())) {
    unsigned position = argument.getArgNumber();
    auto type = dyn_cast<ShapedType>(argument.getType());
    if (!type) {
      scalars.map(restated,
                  addParameter(argument.getType(), argument.getLoc()));
      continue;
    }
    if (failed(addArray({position, "argument " + std::to_string(position), type,
                         source.getArgAttr(position, kAlignmentAttr),
                         argument.getLoc()})))
      return failure();
    shapes[restated] = getArray(position).sizes;
  }
  for (auto [number, type] : llvm::enumerate(source.getResultTypes()))
    if (failed(addArray(
            {static_cast<unsigned>(source.getNumArguments() + number),
             "result " + std::to_string(number), cast<ShapedType>(type),
             source.getResultAttr(number, kAlignmentAttr), source.getLoc()})))
      return failure();
  entry.setFunctionType(
      b.getFunctionType(entry.front().getArgumentTypes(), {}));

  for (Operation &op : program.getBody())
    translate(&op);
  for (const Output &output : program.outputs) {
    b.setLoc(output.loc);
    const Array &array = getArray(output.position);
    for (auto [axis, size, wanted] :
         llvm::enumerate(array.sizes, shapes.at(output.tensor)))
      requireEqual(size, wanted,
                   "size " + Twine(axis) + " of the array for " + array.name +
                       " must be that of the tensor");
  }
  return success();
}
