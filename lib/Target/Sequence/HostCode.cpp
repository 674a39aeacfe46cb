// A scalar takes one register. A memref takes those of a `View`, so the machine
// knows nothing of shapes.

#include "Target/Sequence/HostCode.h"
#include "Target/Sequence/Assembler.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::sequence;

namespace {
/// The offset and the strides are in elements.
struct View {
  Register buffer, offset;
  Registers sizes, strides;
};

class HostCode {
public:
  HostCode(func::FuncOp host, NumberSymbol numberSymbol,
           tilert::Sequence &sequence)
      : host(host), numberSymbol(numberSymbol), b(sequence) {}

  LogicalResult run();

private:
  Register get(OpFoldResult scalar);
  Registers getEach(ArrayRef<OpFoldResult> scalars);
  View getView(Value memref) const;
  /// Each memref has a pointer of its own, which its last use releases.
  void setView(Value memref, const View &view);
  Registers getPackedStrides(ArrayRef<Register> sizes);
  View getPackedView(Register buffer, const Registers &sizes) {
    return {buffer, b.getConstant(0), sizes, getPackedStrides(sizes)};
  }
  Register getElementBytes(Value memref) {
    return b.getConstant(getStorageBits(getElementTypeOrSelf(memref)) / 8);
  }
  Register getPointer(Value memref, ArrayRef<Register> indices = {});
  void require(Register condition, Value cause, std::string message,
               Registers values = {});

  void defineArguments();
  void define(ValueRange values);
  void alias(ValueRange values, ValueRange others);
  using Copies = SmallVector<Registers>;
  Copies copy(ValueRange values);
  void assign(ValueRange targets, const Copies &copies);
  /// Gives copies of the terminator's operands.
  FailureOr<Copies> translate(Block &block);
  LogicalResult translateAndAssign(Block &block, ValueRange targets);
  LogicalResult dispatch(Operation *op);
  LogicalResult translateScalar(Operation *op);

  LogicalResult translate(scf::ForOp op);
  LogicalResult translate(scf::WhileOp op);
  LogicalResult translate(scf::IfOp op);
  LogicalResult translate(gpu::LaunchFuncOp op);
  LogicalResult translate(memref::GetGlobalOp op);
  LogicalResult translate(memref::CopyOp op);
  LogicalResult translate(memref::AllocOp op);
  void translate(func::ReturnOp op);
  void translate(cf::AssertOp op);
  void translate(memref::LoadOp op);
  void translate(memref::DimOp op);
  void translate(memref::CollapseShapeOp op);
  void translate(memref::ExpandShapeOp op);
  void translate(memref::ReinterpretCastOp op);
  void translate(memref::SubViewOp op);
  void translate(memref::ExtractStridedMetadataOp op);

  func::FuncOp host;
  NumberSymbol numberSymbol;
  Assembler b;
  SymbolTableCollection symbols;
  DenseMap<Value, Registers> registers;
  /// Pointers that only the present op uses.
  Registers passing;
};
} // namespace

static InFlightDiagnostic refuse(Operation *op) {
  return op->emitOpError() << "cannot be part of a launch sequence: ";
}

static bool isMemRef(Value value) { return isa<MemRefType>(value.getType()); }

static bool fitsRegisters(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  const Type scalar = memref ? memref.getElementType() : type;
  if (!scalar.isIntOrIndexOrFloat() ||
      (!scalar.isIndex() && scalar.getIntOrFloatBitWidth() > 64))
    return false;
  return !memref || (memref.isStrided() && getStorageBits(scalar) % 8 == 0);
}

Register HostCode::get(OpFoldResult scalar) {
  if (auto value = dyn_cast<Value>(scalar))
    return registers.at(value).front();
  return b.getConstant(*getConstantIntValue(scalar));
}

Registers HostCode::getEach(ArrayRef<OpFoldResult> scalars) {
  return llvm::map_to_vector(scalars,
                             [&](OpFoldResult each) { return get(each); });
}

View HostCode::getView(Value memref) const {
  const ArrayRef<Register> all = registers.at(memref);
  const size_t rank = (all.size() - 2) / 2;
  return {all[0], all[1], Registers(all.slice(2, rank)),
          Registers(all.take_back(rank))};
}

void HostCode::setView(Value memref, const View &view) {
  Registers all{b.compute(Opcode::Move, view.buffer), view.offset};
  all.append(view.sizes);
  all.append(cast<MemRefType>(memref.getType()).getLayout().isIdentity()
                 ? getPackedStrides(view.sizes)
                 : view.strides);
  registers[memref] = std::move(all);
}

Registers HostCode::getPackedStrides(ArrayRef<Register> sizes) {
  Registers strides(sizes.size(), b.getConstant(1));
  for (size_t axis = sizes.size(); axis-- > 1;)
    strides[axis - 1] = b.multiply(strides[axis], sizes[axis]);
  return strides;
}

Register HostCode::getPointer(Value memref, ArrayRef<Register> indices) {
  View view = getView(memref);
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    view.offset = b.add(view.offset, b.multiply(index, stride));
  if (b.findConstant(view.offset) == 0)
    return view.buffer;
  return passing.emplace_back(b.compute(
      Opcode::Offset,
      {view.buffer, b.multiply(view.offset, getElementBytes(memref))}));
}

/// The message names the arguments that `cause` is computed from.
void HostCode::require(Register condition, Value cause, std::string message,
                       Registers values) {
  constexpr size_t kMaxVisited = 64;
  SmallVector<std::string> facts;
  SetVector<Value> visited;
  visited.insert(cause);
  for (size_t next = 0; next < std::min(visited.size(), kMaxVisited); ++next) {
    const Value value = visited[next];
    auto size = value.getDefiningOp<memref::DimOp>();
    auto argument = dyn_cast<BlockArgument>(size ? size.getSource() : value);
    if (argument && argument.getOwner() == &host.front() &&
        value.getType().isIntOrIndex()) {
      const std::optional<int64_t> axis =
          size ? size.getConstantIndex() : std::nullopt;
      const std::string fact =
          (axis ? "size " + std::to_string(*axis) + " of " : "") + "argument " +
          std::to_string(argument.getArgNumber()) + " is {}";
      if (!llvm::is_contained(facts, fact)) {
        facts.push_back(fact);
        values.push_back(get(value));
      }
    } else if (Operation *op = value.getDefiningOp()) {
      visited.insert_range(op->getOperands());
    }
  }
  if (!facts.empty())
    message += " (" + llvm::join(facts, ", ") + ")";
  b.require(condition, std::move(message), values);
}

void HostCode::defineArguments() {
  // The executor fills these in, so they come before any constant.
  for (const Value argument : host.getArguments()) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    for (int64_t count = 1 + (type ? 2 * type.getRank() : 0); count-- > 0;)
      registers[argument].push_back(b.makeRegister());
  }
  for (const Value argument : host.getArguments()) {
    Registers &own = registers[argument];
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type) {
      own.front() = b.signExtend(own.front(), argument.getType());
      continue;
    }
    for (auto [axis, size] : llvm::enumerate(type.getShape()))
      if (ShapedType::isStatic(size))
        own[1 + axis] = b.getConstant(size);
    // The caller passes the first element, whatever offset the type states.
    const int64_t offset =
        std::max<int64_t>(type.getStridesAndOffset().second, 0);
    own.insert(own.begin() + 1, b.getConstant(offset));
    if (offset > 0)
      b.emit(Opcode::Offset, own.front(),
             {own.front(),
              b.multiply(b.getConstant(-offset), getElementBytes(argument))});
  }
}

void HostCode::define(ValueRange values) {
  for (const Value value : values) {
    auto type = dyn_cast<MemRefType>(value.getType());
    for (int64_t count = type ? 2 + (2 * type.getRank()) : 1; count-- > 0;)
      registers[value].push_back(b.makeRegister());
  }
}

void HostCode::alias(ValueRange values, ValueRange others) {
  for (auto [value, other] : llvm::zip_equal(values, others))
    registers[value] = registers.lookup(other);
}

HostCode::Copies HostCode::copy(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) -> Registers {
    return llvm::map_to_vector(registers.at(value), [&](Register each) {
      return b.compute(Opcode::Move, each);
    });
  });
}

void HostCode::assign(ValueRange targets, const Copies &copies) {
  for (auto [target, sources] : llvm::zip_equal(targets, copies)) {
    for (auto [to, from] : llvm::zip_equal(registers.at(target), sources))
      b.emit(Opcode::Move, to, from);
    if (isMemRef(target))
      b.emit(Opcode::Release, 0, sources.front());
  }
}

FailureOr<HostCode::Copies> HostCode::translate(Block &block) {
  DenseMap<Operation *, SmallVector<Value>> dying;
  const auto findLastUses = [&](ValueRange values, Operation *first) {
    for (const Value memref : llvm::make_filter_range(values, isMemRef)) {
      Operation *last = first;
      for (Operation *user : memref.getUsers())
        if (user = block.findAncestorOpInBlock(*user);
            last->isBeforeInBlock(user))
          last = user;
      dying[last].push_back(memref);
    }
  };
  findLastUses(block.getArguments(), &block.front());
  Copies yielded;
  for (Operation &op : block) {
    findLastUses(op.getResults(), &op);
    if (isa<scf::YieldOp, scf::ConditionOp>(op))
      yielded = copy(op.getOperands());
    else if (failed(dispatch(&op)))
      return failure();
    if (isa<func::ReturnOp>(op))
      break;
    for (const Value memref : dying.lookup(&op))
      passing.push_back(getView(memref).buffer);
    for (const Register pointer : std::exchange(passing, {}))
      b.emit(Opcode::Release, 0, pointer);
  }
  return yielded;
}

LogicalResult HostCode::translateAndAssign(Block &block, ValueRange targets) {
  const FailureOr<Copies> yielded = translate(block);
  if (succeeded(yielded))
    assign(targets, *yielded);
  return yielded;
}

LogicalResult HostCode::translate(scf::ForOp op) {
  define(op.getBody()->getArguments());
  assign(op.getInductionVar(), copy(op.getLowerBound()));
  assign(op.getRegionIterArgs(), copy(op.getInitArgs()));
  const Register index = get(op.getInductionVar());
  const Register end = get(op.getUpperBound()), step = get(op.getStep());
  const Opcode less = op.getUnsignedCmp() ? Opcode::LessUnsigned : Opcode::Less;
  const size_t skip = b.jumpUnless(b.compute(less, {index, end}));
  require(b.compute(less, {b.getConstant(0), step}), op.getStep(),
          "the step of a loop is not positive");

  const size_t start = b.getPosition();
  if (failed(translateAndAssign(*op.getBody(), op.getRegionIterArgs())))
    return failure();
  // By the distance to the end, as the next index may not fit.
  const Type type = op.getStep().getType();
  const Register left =
      b.zeroExtend(b.compute(Opcode::Subtract, {end, index}), type);
  const size_t exit = b.jumpUnless(
      b.compute(Opcode::LessUnsigned, {b.zeroExtend(step, type), left}));
  b.emit(Opcode::Move, index, b.signExtend(b.add(index, step), type));
  b.jumpBack(start);
  b.land(skip);
  b.land(exit);
  alias(op.getResults(), op.getRegionIterArgs());
  return success();
}

LogicalResult HostCode::translate(scf::WhileOp op) {
  define(op.getBeforeArguments());
  define(op.getResults());
  alias(op.getAfterArguments(), op.getResults());
  assign(op.getBeforeArguments(), copy(op.getInits()));
  const size_t start = b.getPosition();
  FailureOr<Copies> passed = translate(*op.getBeforeBody());
  if (failed(passed))
    return failure();
  const Register goesOn = passed->front().front();
  passed->erase(passed->begin());
  assign(op.getResults(), *passed);
  const size_t exit = b.jumpUnless(goesOn);
  if (failed(translateAndAssign(*op.getAfterBody(), op.getBeforeArguments())))
    return failure();
  b.jumpBack(start);
  b.land(exit);
  return success();
}

LogicalResult HostCode::translate(scf::IfOp op) {
  define(op.getResults());
  size_t jump = b.jumpUnless(get(op.getCondition()));
  if (failed(translateAndAssign(*op.thenBlock(), op.getResults())))
    return failure();
  if (Block *otherwise = op.elseBlock()) {
    b.land(std::exchange(jump, b.jumpUnless(b.getConstant(0))));
    if (failed(translateAndAssign(*otherwise, op.getResults())))
      return failure();
  }
  b.land(jump);
  return success();
}

LogicalResult HostCode::translate(gpu::LaunchFuncOp op) {
  auto kernel = symbols.lookupNearestSymbolFrom<EntryOp>(op, op.getKernel());
  if (!kernel)
    return refuse(op) << op.getKernel() << " is no 'tile.entry'";
  if (op.getNumKernelOperands() != kernel.getNumArguments())
    return refuse(op) << "it passes " << op.getNumKernelOperands()
                      << " arguments, but the kernel has "
                      << kernel.getNumArguments() << " parameters";
  Registers operands =
      getEach({op.getGridSizeX(), op.getGridSizeY(), op.getGridSizeZ()});
  for (auto [number, value, parameter] :
       llvm::enumerate(op.getKernelOperands(), kernel.getArgumentTypes())) {
    const Type type = value.getType();
    if (isMemRef(value) && isa<PointerType>(parameter))
      operands.push_back(getPointer(value));
    else if (type == parameter || (type.isIndex() && parameter.isInteger(64)))
      operands.push_back(b.zeroExtend(get(value), type));
    else
      return refuse(op) << "it passes " << type << " as parameter " << number
                        << ", which is " << parameter;
  }
  const FailureOr<int64_t> number = numberSymbol(kernel);
  if (succeeded(number))
    b.emit(Opcode::Launch, *number, operands);
  return number;
}

LogicalResult HostCode::translate(memref::GetGlobalOp op) {
  const FailureOr<int64_t> number =
      numberSymbol(symbols.lookupNearestSymbolFrom(op, op.getNameAttr()));
  if (failed(number))
    return failure();
  const Register buffer = b.makeRegister();
  b.emit(Opcode::Global, *number, buffer);
  const Registers sizes =
      getEach(getAsIndexOpFoldResult(op.getContext(), op.getType().getShape()));
  setView(op, getPackedView(buffer, sizes));
  return success();
}

LogicalResult HostCode::translate(memref::AllocOp op) {
  if (!op.getType().getLayout().isIdentity())
    return refuse(op) << "its layout is not the identity";
  const Registers sizes = getEach(op.getMixedSizes());
  Registers factors = sizes;
  factors.push_back(getElementBytes(op));
  passing.push_back(b.compute(Opcode::Allocate, factors));
  setView(op, getPackedView(passing.back(), sizes));
  return success();
}

LogicalResult HostCode::translate(memref::CopyOp op) {
  for (const Type type : op->getOperandTypes())
    if (!cast<MemRefType>(type).getLayout().isIdentity())
      return refuse(op) << "the layout of " << type << " is not the identity";
  Register bytes = getElementBytes(op.getSource());
  for (const Register size : getView(op.getSource()).sizes)
    bytes = b.multiply(bytes, size);
  b.emit(Opcode::Copy, 0,
         {getPointer(op.getTarget()), getPointer(op.getSource()), bytes});
  return success();
}

void HostCode::translate(func::ReturnOp op) {
  Registers operands;
  for (const Value value : op.getOperands()) {
    if (!isMemRef(value)) {
      operands.push_back(b.zeroExtend(get(value), value.getType()));
      continue;
    }
    operands.push_back(getPointer(value));
    operands.append(getView(value).sizes);
  }
  b.emit(Opcode::Return, 0, operands);
}

void HostCode::translate(cf::AssertOp op) {
  std::string message = op.getMsg().str();
  // Without its folder, so that the cubin is the same wherever it is compiled.
  if (auto at = dyn_cast<FileLineColLoc>(getSourceLocation(op.getLoc())))
    message += llvm::formatv(", at {0}:{1}",
                             llvm::sys::path::filename(at.getFilename()),
                             at.getLine());
  require(get(op.getArg()), op.getArg(), std::move(message));
}

void HostCode::translate(memref::LoadOp op) {
  const Register pointer =
      getPointer(op.getMemRef(), getEach(getAsOpFoldResult(op.getIndices())));
  const Register bits =
      b.compute(Opcode::Load, {pointer, getElementBytes(op.getMemRef())});
  registers[op] = {b.signExtend(bits, op.getType())};
}

void HostCode::translate(memref::DimOp op) {
  const Registers sizes = getView(op.getSource()).sizes;
  const Register axis = get(op.getIndex());
  Register size = b.getConstant(0);
  for (auto [number, each] : llvm::enumerate(sizes)) {
    const Register candidate = b.getConstant(number);
    if (!b.findConstant(axis))
      size =
          b.compute(Opcode::Select,
                    {b.compute(Opcode::Equal, {axis, candidate}), each, size});
    else if (axis == candidate)
      size = each;
  }
  registers[op] = {size};
}

void HostCode::translate(memref::CollapseShapeOp op) {
  const View source = getView(op.getSrc());
  View view{source.buffer, source.offset};
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Register size = b.getConstant(1), stride = source.strides[group.front()];
    for (const int64_t axis : group) {
      size = b.multiply(size, source.sizes[axis]);
      if (op.getSrcType().getDimSize(axis) != 1)
        stride = source.strides[axis];
    }
    view.sizes.push_back(size);
    view.strides.push_back(stride);
  }
  setView(op, view);
}

void HostCode::translate(memref::ExpandShapeOp op) {
  const View source = getView(op.getSrc());
  View view{source.buffer, source.offset,
            getEach(getMixedValues(op.getStaticOutputShape(),
                                   op.getOutputShape(), op.getContext()))};
  view.strides.assign(view.sizes.size(), b.getConstant(1));
  for (auto [group, outer] :
       llvm::zip_equal(op.getReassociationIndices(), source.strides)) {
    Register stride = outer;
    for (const int64_t axis : llvm::reverse(group)) {
      view.strides[axis] = stride;
      stride = b.multiply(stride, view.sizes[axis]);
    }
  }
  setView(op, view);
}

void HostCode::translate(memref::ReinterpretCastOp op) {
  setView(op, {getView(op.getSource()).buffer, get(op.getMixedOffsets()[0]),
               getEach(op.getMixedSizes()), getEach(op.getMixedStrides())});
}

void HostCode::translate(memref::SubViewOp op) {
  const View source = getView(op.getSource());
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  View view{source.buffer, source.offset};
  for (auto [axis, start, size, step, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(),
                       op.getMixedStrides(), source.strides)) {
    view.offset = b.add(view.offset, b.multiply(get(start), stride));
    if (dropped[axis])
      continue;
    view.sizes.push_back(get(size));
    view.strides.push_back(b.multiply(get(step), stride));
  }
  setView(op, view);
}

void HostCode::translate(memref::ExtractStridedMetadataOp op) {
  const View view = getView(op.getSource());
  setView(op.getBaseBuffer(), getPackedView(view.buffer, {}));
  registers[op.getOffset()] = {view.offset};
  for (const size_t axis : llvm::seq(view.sizes.size())) {
    registers[op.getSizes()[axis]] = {view.sizes[axis]};
    registers[op.getStrides()[axis]] = {view.strides[axis]};
  }
}

LogicalResult HostCode::translateScalar(Operation *op) {
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    Registers chosen;
    for (auto [a, c] : llvm::zip_equal(registers.at(select.getTrueValue()),
                                       registers.at(select.getFalseValue())))
      chosen.push_back(
          b.compute(Opcode::Select, {get(select.getCondition()), a, c}));
    registers[select] = std::move(chosen);
    return success();
  }
  std::optional<Register> result;
  if (llvm::none_of(op->getOperands(), isMemRef) &&
      llvm::none_of(op->getResults(), isMemRef))
    result = translateScalarOp(
        op, getEach(SmallVector<OpFoldResult>(op->getOperands())), b);
  if (!result)
    return refuse(op) << "the host has no such instruction";
  registers[op->getResult(0)] = {*result};
  // Kernels take sizes as i32, and must not get one that has wrapped.
  if (isa<arith::IndexCastOp>(op) && *result != get(op->getOperand(0)))
    require(b.compute(Opcode::Equal, {*result, get(op->getOperand(0))}),
            op->getOperand(0),
            llvm::formatv("a size or an index of {{} does not fit {0}",
                          op->getResult(0).getType()),
            {get(op->getOperand(0))});
  return success();
}

LogicalResult HostCode::dispatch(Operation *op) {
  for (const Type type : op->getResultTypes())
    if (!fitsRegisters(type))
      return refuse(op) << "the host cannot hold " << type;
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::ForOp, scf::WhileOp, scf::IfOp, gpu::LaunchFuncOp,
            memref::GetGlobalOp, memref::CopyOp, memref::AllocOp>(
          [&](auto typed) { return translate(typed); })
      .Case<func::ReturnOp, cf::AssertOp, memref::LoadOp, memref::DimOp,
            memref::CollapseShapeOp, memref::ExpandShapeOp,
            memref::ReinterpretCastOp, memref::SubViewOp,
            memref::ExtractStridedMetadataOp>([&](auto typed) {
        translate(typed);
        return success();
      })
      .Case([&](memref::CastOp cast) {
        setView(cast, getView(cast.getSource()));
        return success();
      })
      // Liveness says when a buffer is free.
      .Case([](memref::DeallocOp) { return success(); })
      .Default([&](Operation *) { return translateScalar(op); });
}

LogicalResult HostCode::run() {
  if (!host.getBody().hasOneBlock())
    return refuse(host) << "its body is not one block";
  for (const Type type : host.getArgumentTypes())
    if (!fitsRegisters(type))
      return refuse(host) << "the host cannot hold " << type;
  defineArguments();
  return translate(host.front());
}

LogicalResult sequence::translateHostCode(func::FuncOp host,
                                          NumberSymbol numberSymbol,
                                          tilert::Sequence &sequence) {
  return HostCode(host, numberSymbol, sequence).run();
}
