#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Conversion/TileToGPU/Staging.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LOWERMMAPASS
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

namespace {
class MmaLowering {
public:
  MmaLowering(Operation *mma, MmaAttr plan, const tile::AxisInfoAnalysis &facts)
      : b(mma), mma(mma), path(plan.getPath()), slices(plan.getSlices()),
        inRegisters{staysInRegisters(path, mma->getOpOperand(0)),
                    staysInRegisters(path, mma->getOpOperand(1))},
        loadedAxes{findLoadedAxis(mma->getOperand(0), facts),
                   findLoadedAxis(mma->getOperand(1), facts)} {}

  void lower();

private:
  Value convert(Value tile, Type element, unsigned operandNumber = 2);
  bool isWorthKeeping(unsigned number, LoadSharedOp read) const;
  Rearranged trace(OpOperand &operand) const;
  std::optional<LinearMap> findOffsetsInPlace(unsigned number) const;
  void orderDepthAsAccumulator();
  Value getOperand(unsigned number, int64_t slice);
  Value stage(OpOperand &operand, int64_t slice);
  Value view(Value buffer, Type tile, const LinearMap &offsets);
  Value multiplyByFma(Value lhs, Value rhs, Value acc);
  Value multiply(Value lhs, Value rhs, Value acc);
  bool isUnsigned(unsigned operandNumber) const;
  bool saturates() const;

  TileBuilder b;
  Operation *mma;
  MmaPath path;
  int64_t slices;
  std::array<bool, 2> inRegisters;
  std::array<std::optional<int64_t>, 2> loadedAxes;
};
} // namespace

bool MmaLowering::isUnsigned(unsigned operandNumber) const {
  auto op = dyn_cast<tile::MmaIOp>(mma);
  return op &&
         (operandNumber == 0 ? op.getLhsSignedness() : op.getRhsSignedness()) ==
             tile::Signedness::Unsigned;
}

bool MmaLowering::saturates() const {
  auto op = dyn_cast<tile::MmaIOp>(mma);
  return op && op.getSaturating();
}

Value MmaLowering::convert(Value tile, Type element, unsigned operandNumber) {
  Type type = tile::withElementType(tile.getType(), element);
  if (type == tile.getType())
    return tile;
  if (isa<FloatType>(element))
    return tile::FToFOp::create(b, type, tile);
  if (isUnsigned(operandNumber))
    return arith::ExtUIOp::create(b, type, tile);
  return arith::ExtSIOp::create(b, type, tile);
}

Value MmaLowering::view(Value buffer, Type tile, const LinearMap &offsets) {
  Type type =
      b.getType<BufferType>(cast<RankedTensorType>(tile), offsets.bases);
  return type == buffer.getType() ? buffer : ViewOp::create(b, type, buffer);
}

/// Whether another MMA runs after `tile` is made in the block of `mma`.
/// The plan has room for the operands of one such MMA at a time.
static bool followsOtherMma(Operation *mma, Value tile) {
  if (tile.getParentBlock() != mma->getBlock())
    return false;
  for (Operation *op = mma->getPrevNode(); op != tile.getDefiningOp();
       op = op->getPrevNode())
    if (tile::holds<WgmmaOp>(op) ||
        (op->getNumRegions() != 0 && tile::holds<LoadSharedOp>(op)))
      return true;
  return false;
}

Value MmaLowering::stage(OpOperand &operand, int64_t slice) {
  auto type = cast<RankedTensorType>(operand.get().getType());
  int64_t depthAxis = getDepthAxis(operand);
  if (slices > 1) {
    SmallVector<int64_t> shape(type.getShape());
    shape[depthAxis] /= slices;
    return StageOp::create(
        b, getPanelBuffer(type.clone(shape), depthAxis), operand.get(),
        getIndexSpace(type).at(depthAxis, slice * shape[depthAxis]));
  }

  // Beside its definition, a tile is staged outside the loops that use it.
  Staging staging(path, operand, loadedAxes[operand.getOperandNumber()]);
  // The pieces of a split loop share it.
  Block *home = staging.root.getParentBlock();
  for (Operation *user : staging.root.getUsers())
    if (auto earlier = dyn_cast<StageOp>(user);
        earlier && home != mma->getBlock() &&
        earlier.getType() == staging.written && earlier->getBlock() == home &&
        earlier->isBeforeInBlock(home->findAncestorOpInBlock(*mma)))
      return view(earlier, type, staging.read.getOffsetMap());
  OpBuilder::InsertionGuard guard(b);
  if (!followsOtherMma(mma, staging.root))
    b.setInsertionPointAfterValue(staging.root);
  return view(StageOp::create(b, staging.written, staging.root, 0), type,
              staging.read.getOffsetMap());
}

/// Whether mma.sync should hold an operand in registers for all of its loop.
bool MmaLowering::isWorthKeeping(unsigned number, LoadSharedOp read) const {
  Type type = mma->getOperand(number).getType();
  int64_t rowBytes = tile::getTileShape(type).back() * getElementBytes(type);
  return path == MmaPath::MmaSync && number == 0 &&
         read->getBlock() != mma->getBlock() &&
         std::max(getBytes(type) / getNumWarps(mma),
                  fragments::kRows * rowBytes) <= kMaxKeptWarpBytes;
}

Rearranged MmaLowering::trace(OpOperand &operand) const {
  Operation *rounding =
      path == MmaPath::MmaSync ? findFragmentRounding(operand) : nullptr;
  return rounding ? Rearranged::of(operand.get(), rounding)
                  : Rearranged::of(operand.get());
}

/// The offsets of an operand that the MMA can read in the buffer it came from.
std::optional<LinearMap>
MmaLowering::findOffsetsInPlace(unsigned number) const {
  OpOperand &operand = mma->getOpOperand(number);
  auto [root, toRoot] = trace(operand);
  auto read = root.getDefiningOp<LoadSharedOp>();
  if (!read || read.getOrigin())
    return std::nullopt;
  LinearMap offsets = toRoot.then(read.getSource().getType().getOffsetMap());
  if (!canReadInPlace(path, operand, offsets) || isWorthKeeping(number, read))
    return std::nullopt;
  return offsets;
}

/// Whether `tile` is computed, element by element, from the sums of an MMA.
static bool followsAccumulator(Value tile) {
  SetVector<Value> reached;
  reached.insert(tile);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (isa_and_nonnull<WgmmaWaitOp, MmaSyncOp>(op))
      return true;
    if (op && op->hasTrait<OpTrait::Elementwise>())
      reached.insert_range(op->getOperands());
  }
  return false;
}

/// Of 16 columns, lane i holds 2i, 2i + 1, 2i + 8 and 2i + 9 of an accumulator,
/// but 4i to 4i + 3 of an 8-bit left operand. A sum may take its terms in any
/// order, so where the right operand is staged anyway, both are renumbered and
/// the left one stays where it is.
void MmaLowering::orderDepthAsAccumulator() {
  Value lhs = mma->getOperand(0);
  if (path != MmaPath::Wgmma || slices > 1 || !inRegisters[0] ||
      getElementBytes(lhs.getType()) != 1 || findOffsetsInPlace(1) ||
      !followsAccumulator(lhs))
    return;
  for (OpOperand &operand : mma->getOpOperands().take_front(2)) {
    auto type = cast<RankedTensorType>(operand.get().getType());
    int64_t inner = 2 * getIndexSpace(type).at(getDepthAxis(operand), 1);
    int64_t outer = type.getNumElements() / (8 * inner);
    Value swapped = tile::PermuteOp::create(
        b, type.clone({outer, 4, 2, inner}),
        b.reshape(operand.get(), {outer, 2, 4, inner}), ArrayRef{0, 2, 1, 3});
    operand.set(b.reshape(swapped, type.getShape()));
  }
}

Value MmaLowering::getOperand(unsigned number, int64_t slice) {
  OpOperand &operand = mma->getOpOperand(number);
  Value tile = operand.get();
  if (slices > 1)
    return stage(operand, slice);

  if (std::optional<LinearMap> offsets = findOffsetsInPlace(number)) {
    auto read = trace(operand).root.getDefiningOp<LoadSharedOp>();
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfter(read);
    return view(read.getSource(),
                tile::withElementType(tile.getType(),
                                      getElementTypeOrSelf(read.getType())),
                *offsets);
  }
  if (!inRegisters[number])
    return stage(operand, slice);
  // Every fp8 value is an f16, and mma.sync takes that on all targets.
  return path == MmaPath::MmaSync && widensFloat8(mma)
             ? convert(tile, b.getF16Type())
             : tile;
}

/// Keeps `sum` far enough from the limits of i32 for `term` to be added.
static Value addSaturating(TileBuilder &b, Value sum, Value term) {
  Type type = sum.getType();
  Value rise = arith::MaxSIOp::create(b, term, b.zero(type));
  Value fall = arith::MinSIOp::create(b, term, b.zero(type));
  Value highest = arith::SubIOp::create(b, b.fill(type, INT32_MAX), rise);
  Value lowest = arith::SubIOp::create(b, b.fill(type, INT32_MIN), fall);
  sum = arith::MinSIOp::create(b, sum, highest);
  return arith::AddIOp::create(b, arith::MaxSIOp::create(b, sum, lowest), term);
}

Value MmaLowering::multiplyByFma(Value lhs, Value rhs, Value acc) {
  constexpr int64_t kUnroll = 4;
  Type i32 = b.getI32Type();
  Type element = getElementTypeOrSelf(acc);
  int64_t depth = cast<BufferType>(lhs.getType()).getShape().back();
  int64_t unroll = std::min(depth, kUnroll);

  // The column or row of an operand at a step of a round, spread over the
  // accumulator.
  auto readLine = [&](Value buffer, unsigned number, Value round,
                      int64_t step) {
    RankedTensorType tile = cast<BufferType>(buffer.getType()).getTile();
    int64_t axis = getDepthAxis(mma->getOpOperand(number));
    SmallVector<int64_t> shape(tile.getShape());
    shape[axis] = 1;
    int64_t stride = getIndexSpace(tile).at(axis, 1);
    Value origin = arith::XOrIOp::create(
        b, arith::MulIOp::create(b, round, b.fill(i32, unroll * stride)),
        b.fill(i32, step * stride));
    Value line = LoadSharedOp::create(b, tile.clone(shape), buffer, origin);
    return b.broadcast(convert(line, element, number),
                       tile::getTileShape(acc.getType()));
  };
  auto body = [&](OpBuilder &, Location, Value round, ValueRange carried) {
    Value sum = saturates() ? b.zero(acc.getType()) : carried[0];
    for (int64_t step : llvm::seq(unroll)) {
      Value column = readLine(lhs, 0, round, step);
      Value row = readLine(rhs, 1, round, step);
      if (isa<FloatType>(element))
        sum = math::FmaOp::create(b, column, row, sum);
      else
        sum = arith::AddIOp::create(b, sum,
                                    arith::MulIOp::create(b, column, row));
    }
    scf::YieldOp::create(b,
                         saturates() ? addSaturating(b, carried[0], sum) : sum);
  };
  // Left to --tile-gpu-insert-barriers, this one would go inside the loop.
  if (llvm::any_of(std::array{lhs, rhs}, [&](Value buffer) {
        Operation *owner = getOwner(buffer);
        return isa_and_nonnull<StageOp>(owner) &&
               owner->getBlock() == b.getBlock();
      }))
    BarrierOp::create(b);
  return scf::ForOp::create(b, b.zero(i32), b.fill(i32, depth / unroll),
                            b.fill(i32, 1), acc, body)
      .getResult(0);
}

Value MmaLowering::multiply(Value lhs, Value rhs, Value acc) {
  if (path == MmaPath::Fma)
    return multiplyByFma(lhs, rhs, acc);
  if (path == MmaPath::MmaSync) {
    // Ada sums fp8 as coarsely as Hopper does. The tensor cores that also take
    // scales keep all the bits of f32.
    bool promotes = needsPromotion(mma) && !widensFloat8(mma) &&
                    !tile::Target::of(mma)->has(tile::Feature::ScaledMmaSync);
    return MmaSyncOp::create(b, lhs, rhs, acc, mma->getOperands().drop_front(3),
                             promotes, isUnsigned(0), isUnsigned(1),
                             saturates());
  }

  // A sum that starts at zero has nothing to be added to.
  bool promotes = needsPromotion(mma) && !matchPattern(acc, m_PosZeroFloat());
  Value sum = WgmmaOp::create(
      b, lhs, rhs,
      promotes ? b.splat(acc.getType(), b.getF32FloatAttr(0)) : acc,
      isUnsigned(0), isUnsigned(1), saturates());
  sum = WgmmaWaitOp::create(b, sum.getType(), sum, 0).getResult(0);
  return promotes ? arith::AddFOp::create(b, acc, sum) : sum;
}

void MmaLowering::lower() {
  orderDepthAsAccumulator();
  // An f16 accumulator is summed in f32 and rounded once for each op.
  Value acc = mma->getOperand(2);
  Type element = getElementTypeOrSelf(acc);
  if (element.isF16())
    acc = convert(acc, b.getF32Type());
  for (int64_t slice : llvm::seq(slices)) {
    Value lhs = getOperand(0, slice);
    acc = multiply(lhs, getOperand(1, slice), acc);
  }
  mma->getResult(0).replaceAllUsesWith(convert(acc, element));
  mma->erase();
}

/// Stages a tile only once for neighbouring MMAs. Where there is room, that
/// holds for all MMAs, and each tile is staged as soon as it is made, so that
/// one barrier serves several.
static void mergeStages(Block &block) {
  if (block.getOps<StageOp>().empty())
    return;
  bool hasRoom = hasStagingRoom(block);
  SmallVector<StageOp> live;
  // The plan gives an inner block's operands the same room.
  Operation *nested = nullptr;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto stage = dyn_cast<StageOp>(op);
    if (!stage) {
      if (tile::holds<StageOp>(&op)) {
        live.clear();
        nested = &op;
      }
      continue;
    }
    Value source = stage.getSource();
    StageOp *same = llvm::find_if(live, [&](StageOp each) {
      return each.getSource() == source && each.getType() == stage.getType() &&
             each.getOrigin() == stage.getOrigin();
    });
    if (same != live.end()) {
      stage.replaceAllUsesWith(same->getResult());
      stage.erase();
      continue;
    }
    if (!hasRoom)
      live.clear();
    else if (Operation *maker = source.getDefiningOp();
             maker && maker->getBlock() == &block)
      stage->moveAfter(nested && maker->isBeforeInBlock(nested) ? nested
                                                                : maker);
    live.push_back(stage);
  }
}

namespace {
struct LowerMma final : tile_gpu::impl::LowerMmaPassBase<LowerMma> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    // Operands are placed as the plan saw them, before any MMA is a loop.
    SmallVector<MmaLowering, 4> mmas;
    std::optional<tile::AxisInfoAnalysis> facts;
    WalkResult result = getOperation().walk([&](Operation *op) -> WalkResult {
      if (!isMma(op))
        return WalkResult::advance();
      auto plan = getPlan<MmaAttr>(op);
      if (!plan)
        return emitError(op->getLoc()) << "run --tile-gpu-plan first";
      if (plan.getPath() == MmaPath::Tcgen05 || isa<PairMmaOp>(op))
        return emitError(op->getLoc())
               << "run --tile-gpu-add-issuing-roles first";
      if (plan.getPath() == MmaPath::MmaSync && failed(tile::Target::of(op)))
        return WalkResult::interrupt();
      if (!facts)
        facts.emplace(getOperation());
      mmas.emplace_back(op, plan, *facts);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    for (MmaLowering &mma : mmas)
      mma.lower();
    getOperation().walk([](Block *block) { mergeStages(*block); });
    tile::eraseDeadValues(getOperation());
  }
};
} // namespace
