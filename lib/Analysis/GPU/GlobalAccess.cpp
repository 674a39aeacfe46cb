#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/GPU/Window.h"
#include "Analysis/Origins.h"
#include "Analysis/RareBranches.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::AxisInfoAnalysis;

static Value skipAssumptions(Value value) {
  while (auto assume = value.getDefiningOp<tile::AssumeOp>())
    value = assume.getValue();
  return value;
}

Value tile_gpu::getTensorView(Value tileView) {
  Operation *op = tileView.getDefiningOp();
  return isa_and_nonnull<tile::MakePartitionViewOp, tile::MakeStridedViewOp,
                         tile::MakeGatherScatterViewOp>(op)
             ? op->getOperand(0)
             : tileView;
}

FailureOr<ArrayOperands> ArrayOperands::of(Value view) {
  auto make = skipAssumptions(getTensorView(view))
                  .getDefiningOp<tile::MakeTensorViewOp>();
  if (!make)
    return failure();
  tile::TensorViewType type = make.getType();
  MLIRContext *context = type.getContext();
  return ArrayOperands{
      make.getBase(),
      getMixedValues(type.getShape(), make.getDynamicShape(), context),
      getMixedValues(type.getStrides(), make.getDynamicStrides(), context)};
}

std::optional<ViewAccess> ViewAccess::of(Operation *op) {
  auto access = dyn_cast<tile::ViewAccessOpInterface>(op);
  if (!access)
    return std::nullopt;
  FailureOr<ArrayOperands> array = ArrayOperands::of(access.getView());
  if (failed(array))
    return std::nullopt;
  SmallVector<bool> mayCross(access.getIndices().size(), true);
  if (DenseBoolArrayAttr inbounds = access.getInboundsAttr())
    llvm::transform(inbounds.asArrayRef(), mayCross.begin(),
                    std::logical_not());
  return ViewAccess{access.getView(), access.getView().getType(),
                    access.getIndices(), mayCross, *array};
}

int64_t tile_gpu::getDivisor(OpFoldResult number,
                             const AxisInfoAnalysis &facts) {
  std::optional<int64_t> constant = getConstantIntValue(number);
  return std::gcd(kMaxAccessBytes,
                  constant ? *constant
                           : facts.getDivisibility(cast<Value>(number)));
}

/// The tile axis along which memory is contiguous, if one is known.
static std::optional<int64_t> findContiguousAxis(const ViewAccess &access) {
  ArrayRef<int64_t> shape = access.type.getTileShape();
  std::optional<int64_t> best;
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if (isOneInteger(access.getStride(axis)) &&
        access.type.getSparseAxis() != axis &&
        (!best || shape[axis] >= shape[*best]))
      best = axis;
  return best;
}

static int64_t getOriginDivisor(const ViewAccess &access, int64_t axis,
                                const AxisInfoAnalysis &facts) {
  return std::gcd(kMaxAccessBytes, access.type.getStep(axis)) *
         getDivisor(access.indices[axis], facts);
}

/// The alignment in bytes, up to 16, of the tile's rows along `inner`.
static int64_t getRowAlignment(const ViewAccess &access, int64_t inner,
                               int64_t elementBytes,
                               const AxisInfoAnalysis &facts) {
  int64_t alignment =
      std::min(getDivisor(getTensorView(access.view), facts),
               getOriginDivisor(access, inner, facts) * elementBytes);
  for (int64_t axis : llvm::seq(std::ssize(access.indices)))
    if (axis != inner && !isOneInteger(access.getSize(axis)))
      alignment = std::min(
          alignment, getDivisor(access.getStride(axis), facts) * elementBytes);
  return std::max(alignment, elementBytes);
}

static AccessAttr analyzeView(const ViewAccess &access,
                              const AxisInfoAnalysis &facts) {
  ArrayRef<int64_t> shape = access.type.getTileShape();
  MLIRContext *context = access.type.getContext();
  std::optional<int64_t> axis = findContiguousAxis(access);
  if (!axis)
    return AccessAttr::get(context, std::max<int64_t>(std::ssize(shape), 1) - 1,
                           1, 1);
  int64_t bytes = getElementBytes(access.type.getTensorView().getElementType());
  int64_t width = std::min(
      shape[*axis], getRowAlignment(access, *axis, bytes, facts) / bytes);
  int64_t maskRun = access.mayCrossEdge[*axis]
                        ? getDivisor(access.getSize(*axis), facts)
                        : width;
  return AccessAttr::get(context, *axis, width, std::min(width, maskRun));
}

/// The bits of the index of `pointers` along which an iota reaches them with no
/// factor. Neighbours there are mostly adjacent, as in `i % width` or `i / 2`.
static Bits guessDenseBits(Value pointers) {
  constexpr size_t kMaxProducers = 64;
  llvm::MapVector<Value, LinearMap> reached;
  reached[pointers] =
      LinearMap::identity(getIndexSpace(pointers.getType()).getNumBits());
  Bits dense = 0;
  for (size_t next = 0; next < std::min(reached.size(), kMaxProducers);
       ++next) {
    auto [value, toValue] = reached.begin()[next];
    Operation *op = value.getDefiningOp();
    if (!op || !isa<RankedTensorType>(value.getType()))
      continue;
    if (isa<tile::IotaOp>(op))
      dense |= toValue.getPreimage(1);
    else if (std::optional<LinearMap> toSource = getSourceIndexMap(op))
      reached.try_emplace(op->getOperand(0), toValue.then(*toSource));
    else if (isa<tile::OffsetOp, arith::AddIOp>(op))
      for (Value operand : op->getOperands())
        reached.try_emplace(operand, toValue);
    else if (isa<arith::SubIOp, arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp,
                 arith::ShRUIOp, arith::RemSIOp, arith::RemUIOp, arith::ExtSIOp,
                 arith::ExtUIOp, arith::TruncIOp, tile::AssumeOp>(op))
      reached.try_emplace(op->getOperand(0), toValue);
  }
  return dense;
}

AccessAttr tile_gpu::analyzeAccess(Operation *op,
                                   const AxisInfoAnalysis &facts) {
  if (auto known = getPlan<AccessAttr>(op))
    return known;
  if (std::optional<ViewAccess> access = ViewAccess::of(op))
    return analyzeView(*access, facts);

  Value pointers = getPointers(op);
  ArrayRef<int64_t> shape = tile::getTileShape(pointers.getType());
  if (shape.empty())
    return AccessAttr::get(op->getContext(), 0, 1, 1);
  int64_t best = 0;
  for (int64_t axis : llvm::seq(std::ssize(shape)))
    if (shape[axis] > 1 && facts.getContiguity(pointers, axis) >=
                               facts.getContiguity(pointers, best))
      best = axis;
  if (facts.getContiguity(pointers, best) == 1 && shape.size() > 1) {
    Bits dense = guessDenseBits(pointers);
    for (int64_t axis : llvm::seq(std::ssize(shape)))
      if (dense & getIndexSpace(pointers.getType()).getMask(axis))
        best = axis;
  }
  int64_t bytes = getElementBytes(tile::getPointeeTile(pointers.getType()));
  int64_t width =
      std::min(facts.getAccessWidth(pointers, best), kMaxAccessBytes / bytes);
  Value mask = getMask(op);
  return AccessAttr::get(op->getContext(), best, width,
                         mask ? std::min(width, facts.getConstancy(mask, best))
                              : width);
}

AccessAttr tile_gpu::analyzeCopy(Operation *load,
                                 const AxisInfoAnalysis &facts) {
  AccessAttr access = analyzeAccess(load, facts);
  if (!getPointers(load))
    return access;
  return AccessAttr::get(load->getContext(), access.getAxis(),
                         access.getMaskRun(), access.getMaskRun());
}

bool tile_gpu::padsWithZeroBits(Operation *load) {
  if (auto viewLoad = dyn_cast<tile::LoadViewOp>(load))
    return viewLoad.getView().getType().getPadding().value_or(
               tile::Padding::Zero) == tile::Padding::Zero;
  Value padding = cast<tile::LoadPtrOp>(load).getPadding();
  while (padding &&
         isa_and_nonnull<tile::BitcastOp, tile::BroadcastOp, tile::ReshapeOp>(
             padding.getDefiningOp()))
    padding = padding.getDefiningOp()->getOperand(0);
  return !padding || matchPattern(padding, m_Zero()) ||
         matchPattern(padding, m_PosZeroFloat());
}

static bool isMmaOperand(Value tile) {
  return llvm::any_of(tile.getUsers(), [](Operation *user) {
    return isa<tile::MmaOpInterface>(user) ||
           (isa<tile::ReshapeOp, tile::PermuteOp>(user) &&
            isMmaOperand(user->getResult(0)));
  });
}

/// Both engines pad with zeros. Other padding is put in as threads read the
/// buffer, which the plan of an MMA's operand leaves no room for.
static std::optional<StringRef> findPaddingObstacle(Operation *load) {
  if (!tile::isLoad(load) || padsWithZeroBits(load) ||
      !(isMmaOperand(load->getResult(0)) ||
        findTf32Rounding(load->getResult(0))))
    return std::nullopt;
  return "its padding is not zero, and it is an operand of an MMA";
}

std::optional<int64_t> tile_gpu::getUnsignedConstant(OpFoldResult number) {
  APInt constant;
  auto value = dyn_cast<Value>(number);
  if (value && matchPattern(value, m_ConstantInt(&constant)))
    return static_cast<int64_t>(constant.getZExtValue());
  return getConstantIntValue(number);
}

bool tile_gpu::fitsIn32Bits(OpFoldResult number) {
  if (std::optional<int64_t> constant = getUnsignedConstant(number))
    return llvm::isUInt<32>(*constant);
  return tile::getValueBits(cast<Value>(number).getType()) <= 32;
}

bool tile_gpu::mayBeFar(const ViewAccess &access, int64_t axis,
                        const AxisInfoAnalysis &facts) {
  OpFoldResult size = access.getSize(axis);
  std::optional<int64_t> constant = getUnsignedConstant(size);
  uint64_t largest = constant ? *constant
                              : facts.getFacts(cast<Value>(size))
                                    .range.getUnsignedMax()
                                    .getZExtValue();
  uint64_t step = access.type.getStep(axis);
  uint64_t lastStart = (std::max<uint64_t>(largest, 1) - 1) / step * step;
  return !llvm::isUInt<31>(lastStart) ||
         !llvm::isUInt<31>(lastStart + access.type.getTileShape()[axis] - 1);
}

bool tile_gpu::mayBeFar(const ViewAccess &access,
                        const AxisInfoAnalysis &facts) {
  return llvm::any_of(llvm::seq(std::ssize(access.indices)), [&](int64_t axis) {
    return mayBeFar(access, axis, facts);
  });
}

std::optional<StringRef>
tile_gpu::findTmaObstacle(Operation *op, const AxisInfoAnalysis &facts) {
  constexpr size_t kMaxRank = 5;
  constexpr int64_t kBoxAlignment = 128;

  std::optional<ViewAccess> access = ViewAccess::of(op);
  if (!access)
    return "its view comes through control flow";
  Type type = access->getTile();
  ArrayRef<int64_t> shape = tile::getTileShape(type);
  int64_t bytes = getElementBytes(type);
  std::optional<int64_t> inner = findContiguousAxis(*access);
  if (access->type.getSparseAxis())
    return "it is a gather";
  bool hasWindow = needsWindow(op, facts);
  if (shape.size() > kMaxRank && !hasWindow)
    return "its rank is above 5";
  if (!inner)
    return "no axis is known to have stride 1";
  if (std::optional<StringRef> obstacle = findPaddingObstacle(op))
    return obstacle;
  if (shape[*inner] * bytes < kMaxAccessBytes ||
      ShapedType::getNumElements(Panels(shape, *inner, bytes).box) * bytes <
          kBoxAlignment)
    return "its rows are under 16 bytes, or its tile under 128";
  if (getRowAlignment(*access, *inner, bytes, facts) < kMaxAccessBytes)
    return "its base and strides are not known to be multiples of 16 bytes";
  if (!isa<tile::LoadViewOp>(op) &&
      analyzeView(*access, facts).getMaskRun() * bytes < kMaxAccessBytes)
    return "its rows are not known to end on a multiple of 16 bytes";
  if (hasWindow)
    return findWindowObstacle(op, *inner, facts);
  if (!llvm::all_of(access->array.sizes, fitsIn32Bits))
    return "a size may not fit in 32 bits";
  return std::nullopt;
}

std::optional<StringRef>
tile_gpu::findCpAsyncObstacle(Operation *load, const AxisInfoAnalysis &facts) {
  constexpr int64_t kMinCopyBytes = 4;
  if (!getPointers(load) && !ViewAccess::of(load))
    return "its view comes through control flow";
  if (std::optional<StringRef> obstacle = findPaddingObstacle(load))
    return obstacle;
  if (analyzeCopy(load, facts).getWidth() *
          getElementBytes(load->getResult(0).getType()) <
      kMinCopyBytes)
    return "it is not known to come in aligned pieces of 4 bytes";
  return std::nullopt;
}

std::optional<unsigned> tile_gpu::getParameterNumber(Value value) {
  auto argument = dyn_cast<BlockArgument>(skipAssumptions(value));
  if (!argument || !isa<tile::EntryOp>(argument.getOwner()->getParentOp()))
    return std::nullopt;
  return argument.getArgNumber();
}

static constexpr StringLiteral kWrittenAttr = "tile_gpu.written";

void tile_gpu::noteWrittenParameters(tile::EntryOp kernel) {
  kernel->setAttr(kWrittenAttr,
                  DenseBoolArrayAttr::get(kernel.getContext(),
                                          findWrittenParameters(kernel)));
}

SmallVector<bool> tile_gpu::findWrittenParameters(tile::EntryOp kernel) {
  auto noted = kernel->getAttrOfType<DenseBoolArrayAttr>(kWrittenAttr);
  if (noted && noted.size() == kernel.getNumArguments())
    return SmallVector<bool>(noted.asArrayRef());
  SmallVector<Value> targets;
  // Addresses that become integers, or that PTX gets to see.
  SmallVector<Value> exposed;
  bool writesAnywhere = false;
  kernel.walk([&](Operation *op) {
    auto ptx = dyn_cast<tile::InlinePtxOp>(op);
    writesAnywhere |= ptx && !ptx.getPure();
    if (ptx || isa<tile::PtrToIntOp>(op))
      llvm::append_range(
          exposed, llvm::make_filter_range(op->getOperands(), tile::isAddress));
    else if (tile::getMemoryOrder(op) && !tile::isLoad(op))
      targets.push_back(tile::getAddress(op).front());
    else if (auto maps = dyn_cast<TensorMapsOp>(op))
      for (auto [view, map] : llvm::zip(maps.getViews(), maps.getMaps()))
        if (llvm::any_of(map.getUsers(), llvm::IsaPred<TmaStoreOp>))
          targets.push_back(view);
  });

  SmallVector<bool> written(kernel.getNumArguments());
  auto mark = [&](ArrayRef<Value> addresses) {
    for (Value root : tile::findAddressRoots(addresses)) {
      if (std::optional<unsigned> number = getParameterNumber(root))
        written[*number] = true;
      else
        writesAnywhere |= !root.getDefiningOp<tile::GetGlobalOp>();
    }
  };
  mark(targets);
  if (writesAnywhere)
    mark(exposed);
  return written;
}

bool tile_gpu::isMadeOfParameters(Value view) {
  ArrayOperands array = *ArrayOperands::of(view);
  auto isKnown = [](OpFoldResult number) {
    return getConstantIntValue(number) ||
           getParameterNumber(cast<Value>(number));
  };
  if (!llvm::all_of(array.sizes, isKnown) ||
      !llvm::all_of(array.strides, isKnown))
    return false;
  if (array.base.getDefiningOp<AnchorOp>())
    return true;
  // A launcher may refuse the arguments of any but a window, even one that is
  // never made.
  Operation *parent = view.getParentBlock()->getParentOp();
  if (tile::hasRareElse(parent)) {
    scf::ForOp blocks = getTileBlockLoop(parent);
    parent = parent->getParentOp();
    if (parent == blocks)
      parent = parent->getParentOp();
  }
  return isa<tile::EntryOp>(parent) && getParameterNumber(array.base);
}
