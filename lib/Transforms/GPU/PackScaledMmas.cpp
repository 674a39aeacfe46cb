#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "Transforms/GPU/PadMmas.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PACKSCALEDMMASPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static constexpr StringLiteral kPass = "tile-gpu-pack-scaled-mmas";
static constexpr int64_t kNibbleBits = 4;

/// Follows `from` back through shape ops, and through ops that keep the low
/// bits of each element.
static Rearranged trace(Rearranged from) {
  while (Operation *op = from.root.getDefiningOp()) {
    if (std::optional<LinearMap> toSource = getSourceIndexMap(op))
      from.toRoot = from.toRoot.then(*toSource);
    else if (!isa<tile::BitcastOp, arith::TruncIOp>(op))
      break;
    from.root = op->getOperand(0);
  }
  return from;
}

/// The index bit of the elements for which `shifts` is 4, if it is 0 for all
/// others; else 0.
static Bits findHighHalves(const Rearranged &shifts) {
  auto product = shifts.root.getDefiningOp<arith::MulIOp>();
  APInt factor;
  if (!product || !matchPattern(product.getRhs(), m_ConstantInt(&factor)) ||
      factor != kNibbleBits)
    return 0;
  auto [halves, toHalves] = trace({product.getLhs(), shifts.toRoot});
  if (!halves.getDefiningOp<tile::IotaOp>() ||
      getNumElements(halves.getType()) != 2)
    return 0;
  return toHalves.getPreimage(1);
}

/// The tile of `shape` whose element i is element `toSource(i)` of `source`.
static Value rearrange(TileBuilder &b, Value source, const LinearMap &toSource,
                       ArrayRef<int64_t> shape) {
  // Each run of bits that stay together is an axis: its stride and its side.
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (Bits base : toSource.bases) {
    if (axes.empty() || axes.front().first * axes.front().second != base)
      axes.insert(axes.begin(), {base, 1});
    axes.front().second *= 2;
  }
  auto sorted = axes;
  llvm::sort(sorted, std::greater());
  auto order = llvm::map_to_vector(axes, [&](auto axis) {
    return static_cast<int32_t>(llvm::find(sorted, axis) - sorted.begin());
  });
  Value split =
      b.reshape(source, llvm::to_vector(llvm::make_second_range(sorted)));
  Type permuted = tile::getTileType(
      llvm::to_vector(llvm::make_second_range(axes)), b.getI8Type());
  return b.reshape(b.createOrFold<tile::PermuteOp>(permuted, split, order),
                   shape);
}

/// The bytes that an fp4 operand was unpacked from along its depth, or null.
static Value findPacked(TileBuilder &b, OpOperand &operand) {
  IndexSpace space = getIndexSpace(operand.get().getType());
  int64_t axis = getDepthAxis(operand);
  auto [nibbles, toNibbles] =
      trace({operand.get(), LinearMap::identity(space.getNumBits())});
  auto shift = nibbles.getDefiningOp<arith::ShRUIOp>();
  if (!shift || !getElementTypeOrSelf(nibbles).isInteger(8))
    return nullptr;
  auto [bytes, toBytes] = trace({shift.getLhs(), toNibbles});
  Bits half = space.at(axis, 1);
  if (findHighHalves(trace({shift.getRhs(), toNibbles})) != half ||
      toBytes.getIgnoredInputs() != half ||
      getElementBytes(bytes.getType()) != 1)
    return nullptr;
  llvm::erase(toBytes.bases, 0);
  SmallVector<int64_t> shape(tile::getShapeOf(operand.get()));
  shape[axis] /= 2;
  return rearrange(b, b.toBits(bytes), toBytes, shape);
}

static Value pack(TileBuilder &b, OpOperand &operand) {
  if (Value bytes = findPacked(b, operand))
    return bytes;
  tile::remarkMissed(operand.getOwner(), kPass, "mma",
                     "threads pack an fp4 operand, as it does not come from "
                     "bytes that hold neighbours along K");
  return b.regroupBits(b.toBits(operand.get()), getDepthAxis(operand), 8);
}

static void rewrite(tile::MmaFScaledOp op) {
  bool isPacked =
      !isFloat8(op.getLhs().getType()) && !isFloat8(op.getRhs().getType());
  bool isE4M3 = isa<Float8E4M3FNType>(getElementTypeOrSelf(op.getLhsScale()));
  int64_t depth = tile::getShapeOf(op.getLhs()).back();
  int64_t runs = depth / (isE4M3 ? 16 : 32);
  if ((isE4M3 && !isPacked) ||
      depth < fragments::kDepthBytes * (isPacked ? 2 : 1) ||
      tile::getShapeOf(op.getLhsScale()).back() > runs)
    return;

  TileBuilder b(op);
  SmallVector<Value> operands(op->getOperands());
  for (OpOperand &operand : op->getOpOperands().take_front(2)) {
    Value &value = operands[operand.getOperandNumber()];
    Type type = value.getType();
    // Beside fp8, fp4 takes a byte anyway, and each of its values is an E4M3.
    if (isPacked)
      value = pack(b, operand);
    else if (!isFloat8(type))
      value = tile::FToFOp::create(
          b, tile::withElementType(type, b.getType<Float8E4M3FNType>()), value);

    Value &scales = operands[3 + operand.getOperandNumber()];
    SmallVector<int64_t> shape(tile::getShapeOf(scales));
    shape[getDepthAxis(operand)] = runs;
    scales = b.repeatElements(scales, shape);
  }
  Operation *mma = ScaledMmaOp::create(b, op.getType(), operands);
  op->replaceAllUsesWith(mma);
  op.erase();
  // No FMA takes these operands.
  padMma(mma, tile::MmaAxis::Rows, fragments::kRows);
  padMma(mma, tile::MmaAxis::Columns, fragments::kColumns);
}

namespace {
struct PackScaledMmas final
    : tile_gpu::impl::PackScaledMmasPassBase<PackScaledMmas> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)))
      return signalPassFailure();
    if (!tile::holds<tile::MmaFScaledOp>(kernel))
      return;
    kernel.walk(rewrite);
    tile::decomposeCompositeOps(kernel);
    tile::simplify(kernel);
  }
};
} // namespace
