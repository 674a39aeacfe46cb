// As an implicit GEMM, a convolution sums along channels. Its operands come in
// wide pieces only if those are neighbours in memory, whatever order the front
// end gave the axes. So tensors between convolutions are kept with channels
// last, and others are copied into that layout.

#include "Conversion/LinalgToTile/Storage.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// 16 bytes of f16.
constexpr int64_t kChannelRun = 8;

static std::optional<unsigned> findAxis(AffineMap map, unsigned loop) {
  return map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
}

static bool isLast(Value tensor, unsigned axis) {
  return llvm::all_of(
      cast<ShapedType>(tensor.getType()).getShape().drop_front(axis + 1),
      [](int64_t size) { return size == 1; });
}

namespace {
struct Layouts {
  void setChannels(Value tensor, unsigned axis);
  void stage(OpOperand &operand, unsigned axis, int64_t extraChannels);
  bool layOutConvolution(linalg::GenericOp op);
  void inherit(Operation *op);

  Shapes &shapes;
  Storage &storage;
  DenseMap<Value, unsigned> channelAxes{};
};
} // namespace

void Layouts::setChannels(Value tensor, unsigned axis) {
  if (storage.exposed.contains(tensor.getDefiningOp()))
    return;
  channelAxes[tensor] = axis;
  shapes.setInnermost(tensor, axis);
}

void Layouts::stage(OpOperand &operand, unsigned axis, int64_t extraChannels) {
  GenericBuilder b(operand.getOwner());
  auto pad = operand.get().getDefiningOp<tensor::PadOp>();
  Value border = pad ? pad.getConstantPaddingValue() : nullptr;
  // A border of zeros stays a mask of the loads.
  if (!border || (extraChannels > 0 && !matchPattern(border, m_PosZeroFloat())))
    pad = nullptr;
  Value tensor = pad ? pad.getSource() : operand.get();
  if (extraChannels > 0) {
    Sizes none(getRank(tensor), b.getIndexAttr(0));
    Sizes extra = none;
    extra[axis] = b.getIndexAttr(extraChannels);
    tensor = tensor::PadOp::create(
        b, Type(), tensor, none, extra,
        b.constant(b.getZeroAttr(getElementTypeOrSelf(tensor))));
  } else if (!tensor.getDefiningOp<linalg::GenericOp>() ||
             storage.exposed.contains(tensor.getDefiningOp())) {
    tensor = b.copy(tensor);
  }
  storage.pin(tensor, "a convolution reads it with its channels last");
  setChannels(tensor, axis);
  operand.set(pad ? tensor::PadOp::create(b, Type(), tensor,
                                          pad.getMixedLowPad(),
                                          pad.getMixedHighPad(), border)
                  : tensor);
}

/// Only then do channels of zeros change nothing.
static bool isSumOfProducts(Block &body) {
  return llvm::all_of(body.without_terminator(),
                      [](Operation &op) {
                        return isa<arith::ExtFOp, arith::TruncFOp,
                                   arith::MulFOp, arith::AddFOp>(op);
                      }) &&
         linalg::detail::isContractionBody(
             body, [](Operation *product, Operation *sum) {
               return isa<arith::MulFOp>(product) && isa<arith::AddFOp>(sum);
             });
}

bool Layouts::layOutConvolution(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumResults() != 1 ||
      op.getNumReductionLoops() < 2 || !linalg::isaConvolutionOpInterface(op) ||
      !isSumOfProducts(*op.getBlock()))
    return false;
  FailureOr<linalg::ConvolutionDimensions> loops =
      linalg::inferConvolutionDims(op);
  if (failed(loops) || loops->inputChannel.size() != 1 ||
      loops->outputChannel.size() != 1 ||
      !llvm::all_of(op.getInputs(), [](Value input) {
        return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(input));
      }))
    return false;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  int64_t channels = extents[loops->inputChannel[0]];
  int64_t filters = extents[loops->outputChannel[0]];
  if (channels < 3 || filters < 2)
    return false;
  // Three colours become four, which still makes a piece of 8 bytes.
  int64_t extra =
      (channels <= 4 ? 4 : llvm::alignTo(channels, kChannelRun)) - channels;
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    unsigned axis = *findAxis(map, loops->inputChannel[0]);
    std::optional<unsigned> filterAxis = findAxis(map, loops->outputChannel[0]);
    bool isWide = isLast(input->get(), axis) ||
                  (filterAxis && isLast(input->get(), *filterAxis) &&
                   filters % kChannelRun == 0);
    if (extra > 0 || !isWide)
      stage(*input, axis, extra);
  }
  setChannels(op.getResult(0), *findAxis(op.getIndexingMapsArray().back(),
                                         loops->outputChannel[0]));
  return true;
}

/// Whatever reads a tensor along its channels keeps them last too.
void Layouts::inherit(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  for (OpOperand &operand : op->getOpOperands()) {
    auto known = channelAxes.find(operand.get());
    if (known == channelAxes.end())
      continue;
    std::optional<unsigned> axis = known->second;
    if (generic) {
      auto loop = dyn_cast<AffineDimExpr>(
          generic.getMatchingIndexingMap(&operand).getResult(*axis));
      axis = loop ? findAxis(generic.getIndexingMapsArray().back(),
                             loop.getPosition())
                  : std::nullopt;
    }
    if (axis && (generic || isa<tensor::PadOp, tensor::ConcatOp>(op)))
      return setChannels(op->getResults().back(), *axis);
  }
}

void from_linalg::layOutConvolutions(Program &program, Shapes &shapes,
                                     Storage &storage) {
  Layouts layouts{shapes, storage};
  program.function->walk([&](Operation *op) {
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!generic || !layouts.layOutConvolution(generic))
      layouts.inherit(op);
  });
}
