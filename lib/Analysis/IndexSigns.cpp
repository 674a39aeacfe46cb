#include "Analysis/IndexSigns.h"
#include "Analysis/Channels.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tile;

bool tile::isNegativeOnlyByOverflow(Value index,
                                    const AxisInfoAnalysis &facts) {
  SetVector<Value> parts;
  parts.insert(index);
  for (size_t next = 0; next < parts.size(); ++next) {
    Value part = parts[next];
    Operation *op = part.getDefiningOp();
    if (facts.getFacts(part).range.isAllNonNegative())
      continue;
    if (std::optional<Channel> channel = getChannelInto(part))
      for (OpOperand *source : channel->sources)
        parts.insert(source->get());
    else if (scf::ForOp loop = scf::getForInductionVarOwner(part))
      parts.insert(loop.getLowerBound());
    else if (isa_and_present<arith::RemSIOp>(op))
      parts.insert(op->getOperand(0));
    else if (isa_and_present<arith::SelectOp>(op))
      parts.insert_range(op->getOperands().drop_front());
    else if (isa_and_present<arith::AddIOp, arith::DivSIOp, arith::ExtSIOp,
                             arith::MaxSIOp, arith::MinSIOp, arith::MulIOp,
                             AssumeOp, BroadcastOp, PermuteOp, ReshapeOp>(op))
      parts.insert_range(op->getOperands());
    else
      return false;
  }
  return true;
}
