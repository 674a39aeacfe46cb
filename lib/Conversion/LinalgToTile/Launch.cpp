#include "Conversion/LinalgToTile/Launch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

/// On the y and z axes.
constexpr int64_t kMaxBlocks = 65535;

static AssumeOp assumeMultiple(Value value, int64_t divisor) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(value.getLoc(),
                                              value.getParentBlock());
  return AssumeOp::create(
      b, b.getAttr<DivByAttr>(divisor, std::nullopt, std::nullopt), value);
}

Launch::Argument &Launch::getArgument(Expr number, Value tensor, Type type,
                                      int64_t divisor) {
  for (Argument &known : arguments)
    if (known.number == number && known.tensor == tensor)
      return known;
  Value parameter = entry.front().addArgument(type, entry.getLoc());
  if (divisor > 1)
    parameter = assumeMultiple(parameter, divisor);
  if (type.isInteger(32) && number->bounds.low >= 0) {
    OpBuilder b = OpBuilder::atBlockBegin(&entry.front());
    if (divisor > 1)
      b.setInsertionPointAfterValue(parameter);
    parameter = AssumeOp::create(
        b, entry.getLoc(), b.getAttr<BoundedAttr>(0, std::nullopt), parameter);
  }
  return arguments.emplace_back(Argument{number, tensor, 1, parameter});
}

Value Launch::getNumber(Expr node, int64_t wanted) {
  int64_t divisor = node->kind == Node::Sum
                        ? std::gcd(node->index.getDivisor(), kWideAccessBytes)
                        : 1;
  Argument &argument = getArgument(node, nullptr, node->type, divisor);
  if (wanted > divisor)
    argument.wanted = std::max(argument.wanted, wanted);
  return argument.parameter;
}

/// With the offset in the address, the host can build a descriptor for TMA.
Value Launch::getPointer(Value tensor, Index &offset) {
  Type element = getNodeType(tensor.getType());
  int64_t bytes = getStorageBits(element) / 8;
  bool isStrided = alignments.contains(tensor);
  Index taken =
      isStrided || !graph.sum(offset)->isOnHost ? 0 : std::exchange(offset, 0);
  int64_t alignment =
      isStrided ? alignments.at(tensor)
                : std::gcd(taken.getDivisor() * bytes, kWideAccessBytes);
  Argument &argument = getArgument(graph.sum(taken), tensor,
                                   PointerType::get(element), alignment);
  if (!taken.getConstant() && alignment < kWideAccessBytes)
    argument.wanted = kWideAccessBytes / bytes;
  return argument.parameter;
}

void Launch::assumeAligned(EntryOp variant) const {
  for (auto [argument, parameter] :
       llvm::zip_equal(arguments, variant.getArguments()))
    if (argument.wanted > 1) {
      AssumeOp known = assumeMultiple(
          parameter, argument.tensor ? kWideAccessBytes : argument.wanted);
      parameter.replaceAllUsesExcept(known, known);
    }
}

/// The back end orders and clusters the blocks of an MMA by x and y.
std::array<Exprs, 3> Launch::mapLoops(const Kernel &kernel,
                                      const Tiling &tiling) {
  Exprs parallel = kernel.getParallelLoops();
  std::array<Exprs, 3> axes;
  for (Expr loop : llvm::reverse(tiling.order)) {
    if (!llvm::is_contained(parallel, loop) || tiling.isWhole(loop))
      continue;
    int64_t size = tiling.getSize(loop);
    Index count = graph.quotient(loop->index + (size - 1), size);
    unsigned axis = loop == tiling.columns                ? 1
                    : !tiling.rows || loop == tiling.rows ? 0
                                                          : 2;
    if (axis == 2 && (!tiling.columns || tiling.isWhole(tiling.columns)))
      axis = 1;
    if ((grid[axis] * count).getBounds().high > kMaxBlocks)
      axis = 0;
    axes[axis].insert(axes[axis].begin(), loop);
    grid[axis] = grid[axis] * count;
  }
  return axes;
}

/// The biases, residuals and masks of a kernel with many tiles of MMAs. Copied
/// ahead like the operands, they keep the tensor cores waiting less, and arrive
/// in the accumulator's layout.
static DenseSet<Expr> findSideInputs(const Kernel &kernel,
                                     const Tiling &tiling) {
  SmallVector<Expr> mmas = kernel.find({Node::Mma, Node::Attention});
  if (mmas.empty() || !llvm::all_of(mmas, usesTensorCores) ||
      tiling.getSize(tiling.rows) < 128)
    return {};
  Exprs operands;
  for (Expr mma : mmas)
    operands.append(mma->operands.begin() + (mma->kind == Node::Attention),
                    mma->operands.begin() + 2);
  DenseSet<Expr> inputs;
  for (Expr load : kernel.find(Node::Load)) {
    Exprs axes = tiling.getAxes(load->free);
    auto isWide = [&](Expr loop) {
      return getStride(load, loop) == 1 &&
             tiling.getSize(loop) * axes.size() >= 128;
    };
    if (llvm::any_of(axes, isWide))
      inputs.insert(load);
  }
  for (Expr operand : getNodes(operands))
    inputs.erase(operand);
  return inputs;
}

LogicalResult Launch::emit(EntryOp empty, const Kernel &kernel,
                           const Tiling &tiling,
                           const DenseMap<Value, Value> &overwritten) {
  entry = empty;
  TileBuilder b(entry.front().getTerminator());
  Emitter emitter(graph, kernel, tiling, *this, b);
  emitter.overwritten = overwritten;
  emitter.runAhead = findSideInputs(kernel, tiling);
  if (tiling.avoidsClusters && !entry.getOptimizationHints())
    entry.setOptimizationHintsAttr(b.getDictionaryAttr(b.getNamedAttr(
        stringifyHint(Hint::ClusterSize), b.getI64IntegerAttr(1))));
  emitter.isSilent =
      llvm::any_of(kernel.find({Node::Mma, Node::Attention}), usesTensorCores);
  // Under a causal mask the last queries take longest, so they start first.
  bool isCausal = llvm::any_of(kernel.find(Node::Attention), [&](Expr x) {
    return x->operands[3]->dependsOn(tiling.rows);
  });
  ValueRange block = GetTileBlockIdOp::create(b).getResults();
  for (auto [axis, loops] : llvm::enumerate(mapLoops(kernel, tiling))) {
    Value number = block[axis];
    if (isCausal && loops == Exprs{tiling.rows})
      number = arith::SubIOp::create(
          b,
          b.createOrFold<arith::SubIOp>(emitter.countTiles(tiling.rows),
                                        b.fill(number.getType(), 1)),
          number);
    emitter.enter(loops, number);
  }
  LogicalResult status = emitter.emitStores();
  entry.setFunctionType(
      b.getFunctionType(entry.front().getArgumentTypes(), {}));
  return status;
}
