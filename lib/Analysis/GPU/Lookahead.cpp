#include "Analysis/GPU/Lookahead.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "mlir/Analysis/TopologicalSortUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static bool isShort(scf::ForOp loop) {
  constexpr uint64_t kMaxTrips = 16;
  std::optional<APInt> trips = loop.getStaticTripCount();
  return trips && !trips->isZero() && trips->ule(kMaxTrips);
}

static std::optional<Lookahead> lookThrough(ArrayRef<Block *> bodies,
                                            Operation *load) {
  Lookahead result{.bodies = SmallVector<Block *, 2>(bodies)};
  scf::ForOp outermost = result.getOutermost();
  for (Block *body : bodies.drop_front())
    for (Value bound : body->getParentOp()->getOperands().take_front(3))
      if (!outermost.isDefinedOutsideOfLoop(bound))
        return std::nullopt;

  SetVector<Value> needed;
  for (Value operand : load->getOperands())
    if (!isa<tile::TokenType, BufferType>(operand.getType()))
      needed.insert(operand);
  SetVector<Operation *> ops;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (outermost.isDefinedOutsideOfLoop(value))
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (argument.getArgNumber() == 0)
        continue;
      if (bodies.size() > 1)
        return std::nullopt;
      result.carried.push_back(argument);
      needed.insert(outermost.getTiedLoopYieldedValue(argument)->get());
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (op->getNumRegions() != 0 || isMma(op) ||
        !(tile::isSafeToSpeculate(op) ||
          isa<tile::AssumeOp, ConvertLayoutOp>(op)))
      return std::nullopt;
    ops.insert(op);
    needed.insert_range(op->getOperands());
  }
  result.ops = topologicalSort(ops).takeVector();
  return result;
}

std::optional<Lookahead> Lookahead::of(Operation *load) {
  std::optional<Lookahead> widest;
  SmallVector<Block *, 2> bodies;
  for (auto loop = dyn_cast<scf::ForOp>(load->getParentOp()); loop;
       loop = dyn_cast<scf::ForOp>(loop->getParentOp())) {
    bodies.insert(bodies.begin(), loop.getBody());
    std::optional<Lookahead> wider = lookThrough(bodies, load);
    if (!wider)
      break;
    widest = std::move(wider);
    if (!isShort(loop))
      break;
  }
  return widest;
}

bool Lookahead::isShortSighted() const {
  scf::ForOp loop = getOutermost();
  return isShort(loop) && loop->getParentOfType<LoopLikeOpInterface>();
}
