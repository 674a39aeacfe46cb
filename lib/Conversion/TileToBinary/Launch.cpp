#include "Conversion/TileToBinary/Launch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// CUDA C++ Programming Guide, "Technical Specifications".
static constexpr int64_t kMaxGrid[] = {INT32_MAX, UINT16_MAX, UINT16_MAX};

namespace {
/// Where the value of one parameter comes from.
struct Argument {
  enum class Part : uint8_t { Whole, Size, Stride };
  unsigned operand;
  Part part = Part::Whole;
  unsigned axis = 0;

  std::string describe() const {
    if (part == Part::Whole)
      return "argument " + std::to_string(operand);
    return llvm::formatv("{0} {1} of argument {2}",
                         part == Part::Size ? "size" : "stride", axis, operand);
  }
};
} // namespace

/// With fewer operands than parameters, each memref brings its sizes and
/// strides along.
static SmallVector<Argument> listArguments(gpu::LaunchFuncOp launch,
                                           EntryOp kernel) {
  const bool unpacks = launch.getNumKernelOperands() < kernel.getNumArguments();
  SmallVector<Argument> arguments;
  for (const unsigned operand : llvm::seq(launch.getNumKernelOperands())) {
    arguments.push_back({operand});
    auto array =
        dyn_cast<MemRefType>(launch.getKernelOperand(operand).getType());
    if (!array || !unpacks)
      continue;
    for (const auto part : {Argument::Part::Size, Argument::Part::Stride})
      for (const unsigned axis : llvm::seq<unsigned>(array.getRank()))
        arguments.push_back({operand, part, axis});
  }
  return arguments;
}

static std::array<Value, 3> getSides(gpu::KernelDim3 sides) {
  return {sides.x, sides.y, sides.z};
}

/// The size or stride, or `ShapedType::kDynamic`.
static int64_t getStaticExtent(MemRefType array, const Argument &argument) {
  return argument.part == Argument::Part::Size
             ? array.getDimSize(argument.axis)
             : array.getStridesAndOffset().first[argument.axis];
}

/// The host keeps each i4 in a byte of its own, and has no tf32.
static bool isLaidOutAlike(Type number) {
  return number.isIndex() || number.isInteger(1) ||
         number.getIntOrFloatBitWidth() % 8 == 0;
}

/// Why `given` cannot be passed whole as a `parameter`, or "".
static StringRef findMismatch(Type given, Type parameter) {
  auto pointer = dyn_cast<PointerType>(parameter);
  if (!pointer) {
    if (given != parameter && !(given.isIndex() && parameter.isInteger(64)))
      return "the types must be the same";
    return isLaidOutAlike(given) ? "" : "pass its bits as an integer";
  }
  if (isa<LLVM::LLVMPointerType>(given))
    return "";
  auto array = dyn_cast<MemRefType>(given);
  if (!array || !array.isStrided())
    return "a pointer takes a ranked, strided memref or an !llvm.ptr";
  if (array.getElementType() != pointer.getPointee())
    return "the element types must be the same";
  return isLaidOutAlike(pointer.getPointee())
             ? ""
             : "a memref stores these elements otherwise, so pass an !llvm.ptr";
}

static LogicalResult verifyArguments(gpu::LaunchFuncOp launch, EntryOp kernel) {
  const SmallVector<Argument> arguments = listArguments(launch, kernel);
  if (arguments.size() != kernel.getNumArguments()) {
    InFlightDiagnostic error = launch.emitOpError()
                               << "passes " << launch.getNumKernelOperands()
                               << " arguments";
    if (arguments.size() != launch.getNumKernelOperands())
      error << ", or " << arguments.size() << " with their sizes and strides";
    return error << ", but the kernel has " << kernel.getNumArguments()
                 << " parameters";
  }
  for (auto [number, argument, parameter] :
       llvm::enumerate(arguments, kernel.getArgumentTypes())) {
    const Type given = launch.getKernelOperand(argument.operand).getType();
    auto refuse = [&](const Twine &reason) {
      return launch.emitOpError()
             << "cannot pass " << argument.describe() << " (" << given
             << ") as parameter " << number << " (" << parameter
             << "): " << reason;
    };
    if (argument.part == Argument::Part::Whole) {
      if (const StringRef why = findMismatch(given, parameter); !why.empty())
        return refuse(why);
      continue;
    }
    if (!parameter.isIntOrIndex() || getValueBits(parameter) < 8)
      return refuse("sizes and strides are integers of 8 bits or more");
    const int64_t extent = getStaticExtent(cast<MemRefType>(given), argument);
    if (ShapedType::isStatic(extent) &&
        !llvm::isUIntN(getValueBits(parameter), extent))
      return refuse(Twine(extent) + " does not fit, read as unsigned");
  }
  return success();
}

static LogicalResult verifyGrid(gpu::LaunchFuncOp launch) {
  for (auto [value, limit, axis] :
       llvm::zip(getSides(launch.getGridSizeOperandValues()), kMaxGrid,
                 StringRef("xyz"))) {
    const int64_t side = getConstantIntValue(value).value_or(1);
    if (side < 1 || side > limit)
      return launch.emitOpError() << "has " << side << " blocks along "
                                  << Twine(axis) << ", not 1 to " << limit;
  }
  return success();
}

/// In the kernel, or in a function that it calls.
static bool hasGridBarrier(EntryOp kernel) {
  SymbolTableCollection symbols;
  SetVector<Operation *> functions;
  functions.insert(kernel);
  bool isFound = false;
  for (size_t next = 0; next < functions.size(); ++next)
    functions[next]->walk([&](Operation *op) {
      isFound |= isa<GridBarrierOp>(op);
      if (auto call = dyn_cast<func::CallOp>(op))
        functions.insert(
            symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr()));
    });
  return isFound;
}

LogicalResult tile::verifyLaunch(gpu::LaunchFuncOp launch, EntryOp kernel) {
  if (!llvm::all_of(getSides(launch.getBlockSizeOperandValues()), isOneInteger))
    return launch.emitOpError() << "must have the constant threads (1, 1, 1): "
                                   "a tile kernel chooses its own";
  if (const Value bytes = launch.getDynamicSharedMemorySize();
      bytes && !isZeroInteger(bytes))
    return launch.emitOpError() << "must have no dynamic shared memory: a tile "
                                   "kernel declares its own";
  if (launch.hasClusterSize())
    return launch.emitOpError() << "must have no clusters: a tile kernel asks "
                                   "for them by the hint 'num_cta_in_cga'";
  if (hasGridBarrier(kernel))
    return launch.emitOpError()
           << "cannot make the cooperative launch that 'tile.grid_barrier_tko' "
              "needs; use Tile's runtime";
  return success(succeeded(verifyGrid(launch)) &&
                 succeeded(verifyArguments(launch, kernel)));
}

static Value getIndex(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIndexOp::create(b, value);
}

static Value castInteger(ImplicitLocOpBuilder &b, Value value, Type type) {
  return value.getType() == type
             ? value
             : b.createOrFold<arith::IndexCastOp>(type, value);
}

static void assertFits(ImplicitLocOpBuilder &b, Value value, unsigned bits,
                       const Twine &what) {
  const Value fits = arith::CmpIOp::create(b, arith::CmpIPredicate::ule, value,
                                           getIndex(b, llvm::maxUIntN(bits)));
  cf::AssertOp::create(b, fits,
                       (what + " does not fit in i" + Twine(bits)).str());
}

/// The address of the first element.
static Value getAddress(ImplicitLocOpBuilder &b,
                        memref::ExtractStridedMetadataOp array) {
  const Type element = array.getSource().getType().getElementType();
  const Value base =
      memref::ExtractAlignedPointerAsIndexOp::create(b, array.getSource());
  const Value bytes = arith::MulIOp::create(
      b, array.getOffset(), getIndex(b, getStorageBits(element) / 8));
  return castInteger(b, arith::AddIOp::create(b, base, bytes), b.getI64Type());
}

void tile::lowerLaunch(gpu::LaunchFuncOp launch, EntryOp kernel) {
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  SmallVector<Value> values;
  memref::ExtractStridedMetadataOp array;
  for (auto [argument, parameter] : llvm::zip_equal(
           listArguments(launch, kernel), kernel.getArgumentTypes())) {
    Value value = launch.getKernelOperand(argument.operand);
    if (argument.part != Argument::Part::Whole) {
      value = argument.part == Argument::Part::Size
                  ? array.getSizes()[argument.axis]
                  : array.getStrides()[argument.axis];
      const unsigned bits = getValueBits(parameter);
      if (bits < 64 && ShapedType::isDynamic(getStaticExtent(
                           array.getSource().getType(), argument)))
        assertFits(b, value, bits,
                   kernel.getName() + ": " + argument.describe());
      value = castInteger(b, value, parameter);
    } else if (isa<MemRefType>(value.getType())) {
      array = memref::ExtractStridedMetadataOp::create(b, value);
      value = getAddress(b, array);
    } else if (parameter.isInteger(1)) {
      // The kernel reads a whole byte.
      value = arith::ExtUIOp::create(b, b.getI8Type(), value);
    }
    values.push_back(value);
  }
  launch.getKernelOperandsMutable().assign(values);
}
