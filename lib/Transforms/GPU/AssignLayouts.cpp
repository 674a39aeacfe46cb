#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/LayoutChoice.h"
#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/IndexSigns.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// Carries out a LayoutChoice.
class LayoutWriter {
public:
  explicit LayoutWriter(tile::EntryOp kernel) : choice(kernel) {
    SmallVector<Operation *> ops;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops) {
      if (op->hasTrait<OpTrait::IsTerminator>())
        rewriteCarried(op, op->getParentOp());
      else if (tile::hasChannels(op))
        rewriteCarried(op, op);
      else
        rewrite(op);
    }
  }

private:
  void rewrite(Operation *op);
  void rewriteCarried(Operation *op, Operation *controlFlow);
  void define(Value original, Value version, const Layout &layout);
  void use(OpOperand &operand, const Layout &layout);

  LayoutChoice choice;
  /// For each original tile, itself and then its copies in other layouts.
  DenseMap<Value, SmallVector<Value, 1>> versions;
};
} // namespace

void LayoutWriter::define(Value original, Value version, const Layout &layout) {
  if (!isa<RankedTensorType>(version.getType()))
    return;
  RankedTensorType type = withLayout(version.getType(), layout);
  version.setType(type);
  versions[original].push_back(version);
  if (auto constant = version.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

void LayoutWriter::use(OpOperand &operand, const Layout &layout) {
  Value original = operand.get();
  RankedTensorType type = withLayout(original.getType(), layout);
  for (Value version : versions[original])
    if (version.getType() == type)
      return operand.set(version);

  // Beside the definition, a conversion stays out of the loops that use it.
  OpBuilder builder(original.getContext());
  builder.setInsertionPointAfterValue(original);
  Operation *user = operand.getOwner();
  operand.set(ConvertLayoutOp::create(builder, user->getLoc(), type, original));
  versions[original].push_back(operand.get());
  std::string what = ("operand " + Twine(operand.getOperandNumber()) + " of " +
                      user->getName().getStringRef())
                         .str();
  if (LayoutShuffle::of(operand.get().getDefiningOp()))
    tile::remarkPassed(user, "tile-gpu-assign-layouts", "conversion",
                       what + " is shuffled within each warp");
  else
    tile::remarkMissed(user, "tile-gpu-assign-layouts", "conversion",
                       what + " changes layout through shared memory");
}

void LayoutWriter::rewrite(Operation *op) {
  ArrayRef<Layout> layouts = choice.getLayouts(op);
  OpBuilder builder(op);
  SmallVector<Operation *, 1> copies = {op};
  while (copies.size() < layouts.size())
    copies.push_back(builder.clone(*op));
  for (auto [copy, working] : llvm::zip(copies, layouts)) {
    for (OpOperand &operand : copy->getOpOperands())
      if (isa<RankedTensorType>(operand.get().getType()))
        use(operand, choice.getOperandLayout(operand, working));
    for (auto [original, result] :
         llvm::zip(op->getResults(), copy->getResults()))
      define(original, result, LayoutChoice::getResultLayout(copy, working));
  }
}

void LayoutWriter::rewriteCarried(Operation *op, Operation *controlFlow) {
  for (const tile::Channel &value : tile::getChannels(controlFlow)) {
    if (!isa<RankedTensorType>(value.sinks.front().getType()))
      continue;
    const Layout &layout = choice.getCarriedLayout(value.sinks.front());
    for (OpOperand *source : value.sources)
      if (source->getOwner() == op)
        use(*source, layout);
    if (op == controlFlow)
      for (Value reader : value.sinks)
        define(reader, reader, layout);
  }
}

/// Widening after the trip through shared memory halves its bytes, and the
/// registers that wait for their turn.
static void convertBeforeWidening(ConvertLayoutOp convert) {
  auto widen = convert->getOperand(0).getDefiningOp<arith::ExtFOp>();
  if (!widen || LayoutShuffle::of(convert) ||
      getElementBytes(widen.getIn().getType()) < 2)
    return;
  auto type = cast<RankedTensorType>(convert.getType());
  OpBuilder builder(convert);
  Operation *late = builder.clone(*widen);
  late->getResult(0).setType(type);
  late->moveAfter(convert);
  convert->replaceAllUsesWith(late);
  late->setOperand(0, convert);
  convert->setOperand(0, widen.getIn());
  convert->getResult(0).setType(
      type.clone(getElementTypeOrSelf(widen.getIn())));
  if (widen->use_empty())
    widen.erase();
}

/// Whether `op` is an atomic sum of floats that may go as vectors.
static bool isVectorSum(Operation *op) {
  auto atomic = dyn_cast<tile::AtomicRMWOp>(op);
  if (!atomic || atomic.getMode() != tile::AtomicMode::AddF ||
      !atomic.getResult().use_empty() ||
      getElementTypeOrSelf(atomic.getValue()).isF64())
    return false;
  FailureOr<tile::Target> target = tile::Target::of(op);
  return succeeded(target) && target->has(tile::Feature::WideAtomics);
}

/// How many neighbours along `axis` are sure to load the same value.
static int64_t countRepeats(Operation *load, int64_t axis,
                            const tile::AxisInfoAnalysis &facts) {
  if (!tile::isWeakLoad(load))
    return 1;
  int64_t repeats = facts.getConstancy(getPointers(load), axis);
  for (Value operand : load->getOperands())
    if (isa<RankedTensorType>(operand.getType()))
      repeats = std::min(repeats, facts.getConstancy(operand, axis));
  return repeats;
}

static void recordAccess(Operation *op, const tile::AxisInfoAnalysis &facts) {
  AccessAttr access = analyzeAccess(op, facts);
  // Where an index may wrap, a run can be there and yet be unknown.
  if (isa<tile::LoadPtrOp>(op) && !getPlan<AccessAttr>(op) &&
      op->getParentOfType<tile::EntryOp>()->hasAttr(tile::kExactIndicesAttr) &&
      facts.getContiguity(getPointers(op), access.getAxis()) == 1)
    op->setDiscardableAttr(kScatteredAttr,
                           Builder(op).getI64IntegerAttr(
                               countRepeats(op, access.getAxis(), facts)));
  int64_t width = access.getWidth();
  if (!isa<AsyncCopyOp>(op) && !isVectorSum(op) &&
      tile::getMemoryOrder(op) != tile::MemoryOrder::Weak)
    width = 1;
  setPlan<AccessAttr>(op, access.getAxis(), width,
                      std::min(width, access.getMaskRun()));
}

/// Masks, and indices such as `i / 64`, often change only between long runs.
static void recordRepeats(Operation *op, const tile::AxisInfoAnalysis &facts) {
  if (!isa<arith::CmpIOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
           arith::RemUIOp, arith::FloorDivSIOp>(op))
    return;
  IndexSpace space = getIndexSpace(op->getResult(0).getType());
  Bits same = 0, sameOperands = 0;
  for (int64_t axis : llvm::seq(space.getRank())) {
    auto getRun = [&](Value tile) {
      return space.at(axis, facts.getConstancy(tile, axis) - 1);
    };
    same |= getRun(op->getResult(0));
    sameOperands |= getRun(op->getOperand(0)) & getRun(op->getOperand(1));
  }
  // Equal operands are found without help.
  if (same & ~sameOperands)
    op->setDiscardableAttr(kRepeatsAttr, Builder(op).getI64IntegerAttr(same));
}

/// In runs of over 16 bytes, a thread would write the halves of a sector apart,
/// which L2 takes at half the rate. So the narrower tiles around a write come
/// in runs of as many elements as its own.
static void fitRunsToWrites(ArrayRef<Operation *> accesses) {
  auto getGroup = [](Operation *op) {
    return std::pair(op->getBlock(), getNumElements(getPointers(op).getType()));
  };
  DenseMap<std::pair<Block *, int64_t>, int64_t> runs;
  for (Operation *op : accesses) {
    int64_t width = getPlan<AccessAttr>(op).getWidth();
    int64_t bytes =
        getElementBytes(tile::getPointeeTile(getPointers(op).getType()));
    if (tile::isLoad(op) || bytes > 4 || width * bytes != kMaxAccessBytes)
      continue;
    int64_t &run = runs.try_emplace(getGroup(op), width).first->second;
    run = std::min(run, width);
  }
  for (Operation *op : accesses) {
    auto access = getPlan<AccessAttr>(op);
    if (int64_t run = runs.lookup(getGroup(op)); run && access.getWidth() > run)
      setPlan<AccessAttr>(op, access.getAxis(), run,
                          std::min(run, access.getMaskRun()));
  }
}

namespace {
struct AssignLayouts final
    : tile_gpu::impl::AssignLayoutsPassBase<AssignLayouts> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    if (failed(requireResources(kernel)))
      return signalPassFailure();

    bool hasLayouts = false;
    SmallVector<Operation *> accesses;
    WalkResult checked = kernel.walk([&](Operation *op) -> WalkResult {
      if (isa<tile::MmaOpInterface, tile::CatOp, tile::ExtractOp,
              tile::InsertOp, tile::PackOp, tile::UnpackOp, tile::LoadViewOp,
              tile::StoreViewOp, tile::AtomicRedViewOp>(op))
        return emitError(op->getLoc())
               << "'" << op->getName()
               << "' must be lowered before layouts are assigned";
      for (Type type : op->getResultTypes())
        if (auto tensor = dyn_cast<RankedTensorType>(type))
          hasLayouts |= isa_and_nonnull<LayoutAttr>(tensor.getEncoding());
      if (getPointers(op))
        accesses.push_back(op);
      return WalkResult::advance();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();
    if (hasLayouts)
      return;

    tile::AxisInfoAnalysis facts(kernel);
    for (Operation *access : accesses)
      recordAccess(access, facts);
    kernel.walk([&](Operation *op) { recordRepeats(op, facts); });
    if (!tile::holds<AsyncCopyOp, MmaSyncOp, WgmmaOp, Tcgen05MmaOp>(kernel))
      fitRunsToWrites(accesses);
    const LayoutWriter writer(kernel);
    kernel.walk(convertBeforeWidening);
  }
};
} // namespace
