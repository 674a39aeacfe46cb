#include "Conversion/LinalgToTile/Signature.h"
#include "Support/Assertions.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;
using arith::CmpIPredicate;

LogicalResult Signature::describe(Value argument, std::string name, Type type,
                                  Attribute stated) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return success();
  Location loc = argument.getLoc();
  Type element = shaped.getElementType();
  if (element.isIndex() || getStorageBits(element) < 8)
    return refuse(loc) << name << " is an array of " << element
                       << ", whose elements have no fixed whole bytes";
  // A tensor is row-major, with any pitch.
  FailureOr<SmallVector<int64_t>> fixed =
      SmallVector<int64_t>(shaped.getRank(), ShapedType::kDynamic);
  if (auto memref = dyn_cast<MemRefType>(type))
    fixed = getStrides(memref, loc);
  else if (!fixed->empty())
    fixed->back() = 1;
  if (failed(fixed))
    return failure();
  FailureOr<int64_t> bytes = getAlignment(stated, alignment, loc);
  if (failed(bytes))
    return failure();
  shapes.setGivenStrides(argument, *fixed);
  arrays[argument] = {std::move(name), shaped, *fixed, *bytes};
  return success();
}

LogicalResult Signature::describeArrays() {
  Block &body = program.getBody();
  for (auto [number, type] : llvm::enumerate(source.getArgumentTypes()))
    if (failed(describe(body.getArgument(number),
                        "argument " + std::to_string(number), type,
                        source.getArgAttr(number, kAlignmentAttr))))
      return failure();
  for (auto [output, number] :
       llvm::zip_equal(program.getOutputs().drop_front(source.getNumResults()),
                       program.written))
    outputs.push_back({output.get(), body.getArgument(number),
                       "argument " + std::to_string(number)});
  for (auto [number, type] : llvm::enumerate(source.getResultTypes())) {
    Value tensor = program.getOutputs()[number].get();
    outputs.push_back({tensor,
                       body.addArgument(tensor.getType(), body.back().getLoc()),
                       "result " + std::to_string(number)});
    if (failed(describe(outputs.back().array, outputs.back().name,
                        tensor.getType(),
                        source.getResultAttr(number, kAlignmentAttr))))
      return failure();
  }
  if (outputs.empty())
    return refuse(source.getLoc())
           << "the function returns no tensor and writes no argument";
  return success();
}

static std::optional<int64_t> findParameter(Value value) {
  while (isa_and_present<AssumeOp, PtrToIntOp, arith::ExtSIOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  auto parameter = dyn_cast<BlockArgument>(value);
  if (!parameter ||
      !(value.getType().isInteger(32) || isa<PointerType>(value.getType())))
    return std::nullopt;
  return parameter.getArgNumber();
}

/// Restates `condition` as the tests of a launch record, if it has their form.
static bool describeTests(Value condition, SmallVector<int64_t> &tests) {
  if (auto either = condition.getDefiningOp<arith::OrIOp>())
    return describeTests(either.getLhs(), tests) &&
           describeTests(either.getRhs(), tests);
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison)
    return false;
  Value tested = comparison.getLhs();
  std::optional<int64_t> mask = -1;
  std::optional<int64_t> wanted = getConstantIntValue(comparison.getRhs());
  if (auto bits = tested.getDefiningOp<arith::AndIOp>())
    std::tie(tested, mask) =
        std::pair(bits.getLhs(), getConstantIntValue(bits.getRhs()));
  if (comparison.getPredicate() == CmpIPredicate::ule && mask == -1 &&
      (wanted == 0 || wanted == 1))
    std::tie(mask, wanted) = std::pair(~*wanted, 0);
  else if (comparison.getPredicate() != CmpIPredicate::eq ||
           wanted.value_or(0) < 0)
    return false;
  if (std::optional<int64_t> other = findParameter(comparison.getRhs()))
    wanted = ~*other;
  std::optional<int64_t> parameter = findParameter(tested);
  if (!parameter || !mask || !wanted)
    return false;
  tests.append({*parameter, *mask, *wanted});
  return true;
}

void Signature::require(TileBuilder &b, Value condition, const Twine &message) {
  auto assertion = AssertOp::create(b, condition, message.str());
  if (!isSilent)
    return;
  assertion->setDiscardableAttr(kSilentAttr, b.getUnitAttr());
  // Tile's runtime can still say what is wrong.
  if (SmallVector<int64_t> tests; describeTests(condition, tests))
    checks.push_back(b.getDictionaryAttr(
        {b.getNamedAttr("message", assertion.getMessageAttr()),
         b.getNamedAttr("tests", b.getDenseI64ArrayAttr(tests))}));
}

/// `value`, known to be a multiple of `divisor`.
Value Signature::assumeMultiple(TileBuilder &b, Value value, int64_t divisor,
                                const Twine &name) {
  if (divisor <= 1)
    return value;
  Value bits = b.toBits(value);
  Value rest =
      arith::AndIOp::create(b, bits, b.fill(bits.getType(), divisor - 1));
  require(b,
          arith::CmpIOp::create(b, CmpIPredicate::eq, rest,
                                b.fill(bits.getType(), 0)),
          name + " is not aligned as its function promises");
  return AssumeOp::create(
      b, b.getAttr<DivByAttr>(divisor, std::nullopt, std::nullopt), value);
}

void Signature::addArray(Value argument, EntryOp entry, TileBuilder &b) {
  const auto &[name, type, fixedStrides, bytes] = arrays.at(argument);
  Type element = getNodeType(argument.getType());
  int64_t rank = type.getRank();
  Value base = entry.front().addArgument(PointerType::get(element), b.getLoc());
  Values given;
  while (std::ssize(given) < 2 * rank)
    given.push_back(entry.front().addArgument(b.getI32Type(), b.getLoc()));
  ArrayRef<Value> sizes = ArrayRef(given).take_front(rank);
  auto compare = [&](CmpIPredicate predicate, Value value,
                     int64_t number) -> Value {
    return arith::CmpIOp::create(b, predicate, value,
                                 b.fill(value.getType(), number));
  };

  int64_t baseBytes =
      std::max(bytes, program.baseAlignments.lookup(
                          cast<BlockArgument>(argument).getArgNumber()));
  pointers[argument] = assumeMultiple(b, base, baseBytes, name);
  if (rank > 1 && baseBytes < kWideAccessBytes)
    remarkMissed(entry, kConversionPass, "alignment",
                 name + " gets no TMA and no wide accesses without "
                        "{tile.alignment = 16} or the option alignment=16");
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    numbers[shapes.getGiven(Node::Size, argument, axis)] = size;
    if (int64_t fixed = type.getDimSize(axis); ShapedType::isStatic(fixed))
      require(b, compare(CmpIPredicate::eq, size, fixed),
              "size " + Twine(axis) + " of " + name + " must be " +
                  Twine(fixed));
  }
  for (auto [axis, stride, fixed] :
       llvm::enumerate(ArrayRef(given).take_back(rank), fixedStrides)) {
    if (ShapedType::isDynamic(fixed)) {
      numbers[shapes.getGiven(Node::Stride, argument, axis)] =
          assumeMultiple(b, stride, bytes * 8 / getStorageBits(element), name);
      continue;
    }
    Value isRight = compare(CmpIPredicate::eq, stride, fixed);
    // Libraries give any stride to an axis that nothing steps along: one of
    // size 1, or any of an empty array.
    for (auto [other, size] : llvm::enumerate(sizes))
      isRight = arith::OrIOp::create(
          b, isRight, compare(CmpIPredicate::ule, size, other == axis ? 1 : 0));
    require(b, isRight,
            "stride " + Twine(axis) + " of " + name + " must be " +
                Twine(fixed));
  }
}

void Signature::emitPrologue(EntryOp entry, TileBuilder &b, bool silent) {
  isSilent = silent;
  Graph &graph = shapes.graph;
  for (Value argument : program.getBody().getArguments()) {
    b.setLoc(argument.getLoc());
    if (arrays.contains(argument)) {
      addArray(argument, entry, b);
      continue;
    }
    Value scalar =
        entry.front().addArgument(argument.getType(), argument.getLoc());
    numbers[shapes.getScalar(argument)] =
        scalar.getType().isIndex()
            ? b.resize(scalar, b.getI64Type(), Signedness::Signed)
            : scalar;
  }
  entry.setFunctionType(
      b.getFunctionType(entry.front().getArgumentTypes(), {}));

  SmallVector<Requirement> requirements(shapes.getPreconditions());
  for (Operation &op : program.getBody())
    requirements.append(shapes.getRequirements(&op));
  DenseMap<Value, Value> contents;
  for (const Output &output : outputs) {
    contents[output.array] = output.tensor;
    for (auto [axis, size, wanted] : llvm::enumerate(
             shapes.getSizes(output.array), shapes.getSizes(output.tensor)))
      requirements.push_back({graph.equal(size, wanted),
                              "size " + std::to_string(axis) +
                                  " of the array for " + output.name +
                                  " must be that of the tensor",
                              output.array.getLoc()});
  }
  const Kernel none;
  const Tiling untiled;
  Emitter scalars(graph, none, untiled, *this, b);
  for (const Requirement &requirement : requirements) {
    b.setLoc(requirement.loc);
    if (!isTrue(requirement.condition))
      require(b, scalars.emitScalar(requirement.condition),
              requirement.message);
  }

  // Packed rows end as they start. The kernel knows each size by one name.
  for (Value argument : program.getBody().getArguments()) {
    const auto array = arrays.find(argument);
    if (array == arrays.end() || getRank(argument) < 2)
      continue;
    const auto &[name, type, strides, bytes] = array->second;
    auto memref = dyn_cast<MemRefType>(type);
    Expr row = shapes.getSizes(contents.lookup_or(argument, argument))
                   .back()
                   .getAtom();
    b.setLoc(argument.getLoc());
    if (numbers.contains(row) && (!memref || memref.getLayout().isIdentity()) &&
        type.isDynamicDim(type.getRank() - 1))
      numbers[row] = assumeMultiple(
          b, numbers.at(row), bytes * 8 / getStorageBits(type.getElementType()),
          name);
  }
  if (!checks.empty())
    entry->setAttr("tile.checks", b.getArrayAttr(checks));
}
