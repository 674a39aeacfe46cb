// The steps of the import, and what they share.

#ifndef TILE_TARGET_TRITON_CONVERSIONS_H
#define TILE_TARGET_TRITON_CONVERSIONS_H

#include "Target/Triton/TritonOps.h"
#include "TileDialect/Analysis/AxisInfo.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile::triton {

using Values = SmallVector<Value, 2>;

/// What replaces the results of an op, or failure after an error.
struct Replacement : FailureOr<Values> {
  using FailureOr::FailureOr;
  Replacement(Value value) : FailureOr(Values{value}) {}
  Replacement(ValueRange values) : FailureOr(Values(values)) {}
  Replacement(const InFlightDiagnostic &) : FailureOr(failure()) {}
};

/// A function for each kind of op, which builds its equivalent before it. The
/// ops that it builds are verified, so it need only check what it relies on.
class Conversions {
public:
  template <typename Op>
  void add(Replacement (*convert)(TileBuilder &, Op)) {
    functions[TypeID::get<Op>()] = [=](TileBuilder &b, Operation *op) {
      return convert(b, cast<Op>(op));
    };
  }

  /// Converts the ops of `kernel` in order, those of a region before its owner.
  LogicalResult apply(EntryOp kernel) const;

private:
  DenseMap<TypeID, std::function<Replacement(TileBuilder &, Operation *)>>
      functions;
};

void addArithmetic(Conversions &conversions);
void addCombiners(Conversions &conversions);
void addDots(Conversions &conversions);
void addInlineAsm(Conversions &conversions);
void addKernelOps(Conversions &conversions);
void addLibdevice(Conversions &conversions);
void addMemoryOps(Conversions &conversions);
void addShapeOps(Conversions &conversions);

/// Leaves only kernels, with structured control flow and no calls.
LogicalResult convertFunctions(ModuleOp module);

/// Turns `tl.multiple_of`, `tl.assume` and their like into `tile.assume`, and
/// drops the other attributes of Triton.
void convertFacts(EntryOp kernel);

/// Completes the hints that give a tile only a divisor, once its ops are
/// converted and `facts` can tell where its runs start.
void placeDivisors(EntryOp kernel, const AxisInfoAnalysis &facts);

/// Persistent kernels count their tiles a second time for the stores, to help
/// Triton's pipeliner. That would hide that loads and stores have the same
/// rows.
void mergeCounters(EntryOp kernel);

/// Keeps the runs in addresses such as `(start + iota) % width`, which a
/// negative dividend would break.
void assumeSignsOfDividends(EntryOp kernel, const AxisInfoAnalysis &facts);

/// Lets `value` be known as a multiple of `divisor` from the builder's place.
void assumeMultiple(TileBuilder &b, Value value, Attribute divisor);

/// Lets an integer be known as a usual argument from the builder's place.
void assumeUsual(TileBuilder &b, Value value);

/// Allows the contraction of products and sums, as Triton does by default.
void allowContraction(EntryOp kernel);

/// Comes after the other conversions, as it analyses their integers.
LogicalResult convertDescriptors(EntryOp kernel);

/// Before that: versions the loops of MMAs whose descriptors have loaded sizes.
void testRowLengths(EntryOp kernel);

bool isDescriptorAccess(Operation *op);

/// Triton requires this of a descriptor's base, its strides and the offsets
/// within a row.
constexpr int64_t kAlignmentBytes = 16;

/// Lets the loads that Triton would run ahead pass the writes through other
/// parameters. It comes after --tile-order-memory.
void relaxLoads(EntryOp kernel);

/// `value`, known to count a multiple of the 16 bytes that TMA works in.
Value assumeAligned(TileBuilder &b, Value value, int64_t unitBytes);

/// A descriptor as `convertDescriptors` takes it. Sizes are i32, strides i64.
Value buildDescriptor(TileBuilder &b, tt::DescriptorType type, Value base,
                      ValueRange sizes, ValueRange strides, Value padsWithNaN);

/// Replaces 16-bit elements atomically with what `update` makes of them, and
/// gives the old ones. `mask` may be null.
Value buildHalfUpdate(TileBuilder &b, Value pointers, Value mask,
                      MemoryOrder order, MemoryScope scope,
                      function_ref<Value(Value)> update);

/// A weak load, with a mask and padding or neither.
Value buildLoad(TileBuilder &b, Value pointers, Value mask = {},
                Value padding = {});

/// Deals the elements of `value` to `count` tiles of rank 1 in turn. If there
/// are too few, they are repeated.
Values deal(TileBuilder &b, Value value, int64_t count);

/// The inverse of `deal`.
Value collect(TileBuilder &b, ValueRange hands, ArrayRef<int64_t> shape);

inline Value convertFloats(TileBuilder &b, Value value, Type element,
                           Rounding rounding = Rounding::NearestEven) {
  if (getElementTypeOrSelf(value) == element)
    return value;
  return FToFOp::create(b, withElementType(value.getType(), element), value,
                        rounding);
}

/// Whether a function may take `count` elements at a time.
inline LogicalResult checkPack(Operation *op, uint32_t count) {
  constexpr uint32_t kMaxPack = 64;
  if (llvm::isPowerOf2_32(count) && count <= kMaxPack)
    return success();
  return op->emitOpError() << "must pack a power of two of elements, up to "
                           << kMaxPack << ", but packs " << count;
}

/// Checks that the operands and results of `op` have one shape.
inline LogicalResult checkElementwise(Operation *op) {
  Values values(op->getOperands());
  llvm::append_range(values, op->getResults());
  if (op->getNumResults() > 0 &&
      llvm::all_equal(llvm::map_range(values, getShapeOf)))
    return success();
  return op->emitOpError("needs results, of the same shape as its operands");
}

} // namespace mlir::tile::triton

#endif // TILE_TARGET_TRITON_CONVERSIONS_H
