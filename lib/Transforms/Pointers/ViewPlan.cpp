#include "Transforms/Pointers/ViewPlan.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Pointers/Evaluator.h"
#include "Transforms/Pointers/UnusedElements.h"
#include "Transforms/Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::keepPointers(Operation *access, const Twine &reason) {
  remarkMissed(access, kRaisePass, "raise",
               Twine(isa<LoadPtrOp>(access) ? "the load" : "the store") +
                   " keeps its pointers: " + reason);
  return failure();
}

/// No tile that starts in such an array reaches 2^31, where TMA's coordinates
/// end.
static int64_t getLargestSize(int64_t side) {
  return (int64_t{1} << 31) - side;
}

namespace {
/// An inequality in which one coordinate `i` stands alone.
struct Bound {
  static std::optional<Bound> of(const Polynomial &gap,
                                 ArrayRef<int64_t> shape) {
    for (auto [axis, side] : llvm::enumerate(shape)) {
      Symbol i = Symbol::coordinate(static_cast<int64_t>(axis), side);
      if (Polynomial limit = gap + i + 1; !limit.hasCoordinates())
        return Bound{i.number, limit, true};
      if (Polynomial limit = Polynomial(i) - gap; !limit.hasCoordinates())
        return Bound{i.number, limit, false};
    }
    return std::nullopt;
  }

  int64_t axis;
  /// `i < limit`, or else `i >= limit`.
  Polynomial limit;
  bool isUpper;
};
} // namespace

/// Turns the end of each wrapped index into a bound of the mask, or else into a
/// condition. Returns whether there was one of the second kind.
static bool resolveWraps(Operation *access, ArrayRef<int64_t> shape,
                         Reading &address, Reading &mask, IndexReader &reader) {
  // A mask on a wrapped index says nothing about where it wraps.
  Inequalities masked = mask.unwrapped.empty() ? mask.bounds : Inequalities();
  bool isTested = false;
  for (const Polynomial &gap : address.unwrapped) {
    if (masked.implies(gap))
      continue;
    std::optional<Bound> bound = Bound::of(gap, shape);
    std::optional<Inequalities> unused;
    if (bound && bound->isUpper && isa<LoadPtrOp>(access))
      unused = findWhenUnused(access->getResult(0), bound->axis, gap, reader);
    if (unused) {
      address.conditions.add(*unused);
      mask.bounds.add(gap);
    } else {
      reader.require(address, gap);
      isTested = true;
    }
  }
  return isTested;
}

/// `i < size - start` suggests the array that the author had in mind. With it
/// the base often stays fixed from tile to tile, and one descriptor serves all.
static void findArray(ViewPlan::Axis &axis, Operation *access, Reading &address,
                      const IndexReader &reader, bool mayTest) {
  if (axis.limits.empty())
    axis.size = axis.side;
  if (axis.limits.size() != 1)
    return;
  Polynomial size = axis.limits[0].getPositiveTerms();
  Polynomial start = size - axis.limits[0];
  Reading fits;
  for (const Polynomial &number : {size, start}) {
    reader.require(fits, number);
    reader.require(fits, Polynomial(getLargestSize(axis.side)) - number);
  }
  auto loop = access->getParentOfType<scf::ForOp>();
  if ((loop && !Evaluator(loop).canTest(fits.conditions) &&
       Evaluator(loop).canTest(address.conditions)) ||
      size == Polynomial() || (!mayTest && !fits.conditions.empty()) ||
      llvm::any_of(fits.conditions, [&](const Polynomial &gap) {
        return reader.neverHolds(gap);
      }))
    return;
  address.dependOn(fits);
  axis.start = start;
  axis.size = size;
  axis.limits.clear();
}

/// Pointers may repeat in a store, but the elements of a view may not. So each
/// stride must clear the axes within it, taken to be those after it, and one of
/// stride 1.
static void requireDistinctPlaces(ArrayRef<ViewPlan::Axis> axes,
                                  Reading &address, const IndexReader &reader) {
  SmallVector<ViewPlan::Axis, 0> order(llvm::reverse(axes));
  auto *unit = llvm::find_if(order, [](const ViewPlan::Axis &axis) {
    return axis.stride == Polynomial(1);
  });
  if (unit != order.end())
    std::rotate(order.begin(), unit, unit + 1);
  Polynomial arraySpan = 1, tileSpan = 1;
  for (const ViewPlan::Axis &axis : order) {
    if (!reader.alwaysHolds(axis.stride - tileSpan))
      reader.require(address, axis.stride - arraySpan);
    arraySpan = axis.stride * (axis.limits.empty() ? axis.size : axis.side);
    tileSpan = axis.stride * axis.side;
  }
}

/// Unless `mayTest`, the view is one that adds no conditions where there is a
/// choice.
static FailureOr<ViewPlan> makePlan(Operation *access, IndexReader &reader,
                                    bool mayTest) {
  using Axis = ViewPlan::Axis;
  auto pointers = cast<PointerAccessOpInterface>(access);
  ArrayRef<int64_t> shape = getShapeOf(pointers.getPtr());
  if (cast<AccessOpInterface>(access).getOrder() != MemoryOrder::Weak)
    return keepPointers(access, "it is not weak");
  if (getElementCount(pointers.getPtr().getType()) == 1)
    return keepPointers(access, "it has only one element");
  Reading address = reader.read(pointers.getPtr());
  if (!address.obstacle.empty())
    return keepPointers(access, "its address " + address.obstacle);
  Reading mask =
      pointers.getMask() ? reader.read(pointers.getMask()) : Reading();
  if (!mask.obstacle.empty())
    return keepPointers(access, "its mask " + mask.obstacle);
  address.dependOn(mask);

  ViewPlan plan{access, address.base, address.value};
  plan.failsAtEdges = resolveWraps(access, shape, address, mask, reader);
  SmallVector<SmallVector<Polynomial, 0>> limits(shape.size());
  for (const Polynomial &gap : mask.bounds) {
    std::optional<Bound> bound = Bound::of(gap, shape);
    if (!gap.hasCoordinates()) {
      plan.switches.add(gap);
    } else if (!bound || bound->limit.isTooLarge()) {
      return keepPointers(access, "its mask is not a bound along one axis");
    } else if (bound->isUpper) {
      limits[bound->axis].push_back(bound->limit);
    } else {
      // A view has no lower edge. `start + i >= 0` seldom needs one, but
      // `start + i >= first` does.
      reader.require(address, gap);
      plan.failsAtEdges |= gap != gap.getPositiveTerms();
    }
  }

  for (auto [number, side] : llvm::enumerate(shape)) {
    if (side == 1)
      continue;
    Symbol i = Symbol::coordinate(static_cast<int64_t>(number), side);
    Axis axis{.side = side,
              .stride = address.value.getFactorOf(i),
              .limits = limits[number]};
    if (axis.stride.hasCoordinates())
      return keepPointers(access, "its address is not linear along each axis");
    if (reader.neverHolds(axis.stride - 1))
      return keepPointers(access, "a stride is zero or negative");
    reader.require(address, axis.stride);
    axis.hasWideStride =
        !mayTest && !reader.alwaysHolds(Polynomial(INT32_MAX) - axis.stride);
    if (!axis.hasWideStride)
      reader.require(address, Polynomial(INT32_MAX) - axis.stride);
    findArray(axis, access, address, reader, mayTest);
    plan.offset = plan.offset - (axis.start + i) * axis.stride;
    plan.axes.push_back(axis);
  }
  if (isa<StorePtrOp>(access))
    requireDistinctPlaces(plan.axes, address, reader);
  if (plan.offset.isTooLarge())
    return keepPointers(access, "its address is too long a computation");
  if (llvm::any_of(address.conditions, [&](const Polynomial &gap) {
        return reader.neverHolds(gap);
      }))
    return keepPointers(access, "its test would always fail");
  plan.conditions = address.conditions;
  return plan;
}

/// A test copies the kernel. That is worth it for an array that the host can
/// describe, but one that moves from block to block needs a window anyway.
FailureOr<ViewPlan> ViewPlan::of(Operation *access, IndexReader &reader) {
  FailureOr<ViewPlan> tested = makePlan(access, reader, /*mayTest=*/true);
  if (failed(tested) || tested->conditions.empty() ||
      (tested->offset == Polynomial() &&
       tile_gpu::getParameterNumber(tested->base)))
    return tested;
  FailureOr<ViewPlan> untested = makePlan(access, reader, /*mayTest=*/false);
  return succeeded(untested) && untested->conditions.empty() ? untested
                                                             : tested;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

/// The power of two, up to the side, that divides each term of the start.
static int64_t getStep(const ViewPlan::Axis &axis) {
  int64_t step = axis.side;
  for (int64_t coefficient : llvm::make_second_range(axis.start.getTerms()))
    step = std::gcd(step, coefficient);
  return step;
}

static Value buildSize(Evaluator &at, const ViewPlan::Axis &axis) {
  TileBuilder &b = at.getBuilder();
  if (axis.limits.empty())
    return AssumeOp::create(
        b, b.getI32Type(), b.getAttr<BoundedAttr>(0, getLargestSize(axis.side)),
        at.build(axis.size, 32));
  Value size = b.fill(b.getI64Type(), axis.side);
  for (const Polynomial &limit : axis.limits)
    size = arith::MinSIOp::create(b, at.build(limit, 64), size);
  size = arith::MaxSIOp::create(b, size, b.fill(b.getI64Type(), 0));
  return b.toUnsigned(size, 32);
}

/// Whether all that the view is made of is defined outside `loop`.
static bool isInvariant(const ViewPlan &plan, scf::ForOp loop) {
  auto varies = [&](const Polynomial &part) {
    return part.mentions([&](const Symbol &symbol) {
      return !DominanceInfo().properlyDominates(symbol.value, loop);
    });
  };
  return loop.isDefinedOutsideOfLoop(plan.base) && !varies(plan.offset) &&
         llvm::none_of(plan.axes, [&](const ViewPlan::Axis &axis) {
           return varies(axis.stride) || varies(axis.size) ||
                  llvm::any_of(axis.limits, varies);
         });
}

static Value buildPlannedView(Evaluator &at, const ViewPlan &plan) {
  TileBuilder &b = at.getBuilder();
  b.setLoc(plan.access->getLoc());
  SmallVector<int64_t> sides, steps, sizes, strides;
  SmallVector<Value> dynamicSizes, dynamicStrides;
  for (const ViewPlan::Axis &axis : plan.axes) {
    sides.push_back(axis.side);
    steps.push_back(getStep(axis));
    std::optional<int64_t> size =
        axis.limits.empty() ? axis.size.getConstant() : std::nullopt;
    sizes.push_back(size.value_or(ShapedType::kDynamic));
    if (!size)
      dynamicSizes.push_back(buildSize(at, axis));
    strides.push_back(axis.stride.getConstant().value_or(ShapedType::kDynamic));
    if (!axis.stride.getConstant())
      dynamicStrides.push_back(
          at.build(axis.stride, axis.hasWideStride ? 64 : 32));
  }
  Value base = at.build(plan.base);
  base = b.createOrFold<OffsetOp>(base, at.build(plan.offset, 64));
  auto array = b.getType<TensorViewType>(
      sizes, cast<PointerType>(base.getType()).getPointee(), strides);
  std::optional<Padding> padding;
  if (isa<LoadPtrOp>(plan.access))
    padding = Padding::Zero;
  auto order = llvm::to_vector(llvm::seq(std::ssize(sides)));
  Type type =
      steps == sides
          ? Type(b.getType<PartitionViewType>(sides, array, padding, order))
          : b.getType<StridedViewType>(sides, array, padding, order, steps);
  return buildTileView(
      b, cast<TileViewType>(type),
      MakeTensorViewOp::create(b, array, base, dynamicSizes, dynamicStrides));
}

static SmallVector<Value> buildIndices(Evaluator &at, const ViewPlan &plan) {
  TileBuilder &b = at.getBuilder();
  SmallVector<Value> indices;
  for (const ViewPlan::Axis &axis : plan.axes) {
    Polynomial index;
    for (const auto &[monomial, coefficient] : axis.start.getTerms())
      index.add(monomial, coefficient / getStep(axis));
    indices.push_back(at.build(index, 32));
  }
  // This index is past the end of every array, and is aligned like any other.
  bool isInner = plan.axes.front().stride == Polynomial(1);
  Value &index = isInner ? indices.back() : indices.front();
  for (const Polynomial &gap : plan.switches) {
    Value holds =
        arith::CmpIOp::create(b, arith::CmpIPredicate::sge, at.build(gap, 64),
                              b.fill(b.getI64Type(), 0));
    index = arith::SelectOp::create(b, holds, index,
                                    b.fill(b.getI32Type(), INT32_MIN));
  }
  return indices;
}

Operation *ViewPlan::build(bool hoistsView) const {
  // The view stays within branches, among them that of its test.
  Operation *place = access;
  while (hoistsView && isa<scf::ForOp>(place->getParentOp()) &&
         isInvariant(*this, cast<scf::ForOp>(place->getParentOp())))
    place = place->getParentOp();
  Evaluator early(place), late(access);
  Value view = buildPlannedView(early, *this);
  SmallVector<Value> indices = buildIndices(late, *this);

  TileBuilder &b = late.getBuilder();
  auto type = cast<TileViewType>(view.getType());
  Type token = b.getType<TokenType>();
  if (auto load = dyn_cast<LoadPtrOp>(access))
    return LoadViewOp::create(
        b,
        getTileType(type.getTileShape(), type.getTensorView().getElementType()),
        token, view, indices, nullptr, load.getToken(), load.getOrderAttr(),
        nullptr, load.getOptimizationHintsAttr());
  auto store = cast<StorePtrOp>(access);
  return StoreViewOp::create(
      b, token, b.reshape(store.getValue(), type.getTileShape()), view, indices,
      nullptr, store.getToken(), store.getOrderAttr(), nullptr,
      store.getOptimizationHintsAttr());
}

void ViewPlan::apply() const {
  SmallVector<Value> results(build(/*hoistsView=*/true)->getResults());
  if (auto load = dyn_cast<LoadPtrOp>(access)) {
    TileBuilder b(load);
    results[0] = b.reshape(results[0], getShapeOf(load.getResult()));
    if (load.getMask() && !tile_gpu::padsWithZeroBits(load))
      results[0] = arith::SelectOp::create(b, load.getMask(), results[0],
                                           load.getPadding());
  }
  access->replaceAllUsesWith(results);
  access->erase();
}
