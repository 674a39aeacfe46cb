#include "Analysis/LoopMemory.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::tile;
using MemoryEffects::EffectInstance;

static bool isRead(const EffectInstance &effect) {
  return isa<MemoryEffects::Read>(effect.getEffect());
}

/// The effects of `op` without those of the ops in it, if they are known.
static FailureOr<SmallVector<EffectInstance>> getOwnEffects(Operation *op) {
  SmallVector<EffectInstance> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return failure();
  // To read and give nothing is to wait, as `affine.dma_wait` does, for a write
  // that the op does not name.
  if (op->getNumResults() == 0 && !effects.empty() &&
      llvm::all_of(effects, isRead))
    return failure();
  return effects;
}

FailureOr<SmallVector<Value>> tile::getBuffersIfOnlyReads(Operation *root) {
  SmallVector<Value> buffers;
  auto doesMore = [&](Operation *op) {
    if (isWeakLoad(op))
      return false;
    FailureOr<SmallVector<EffectInstance>> effects = getOwnEffects(op);
    if (failed(effects))
      return true;
    for (const EffectInstance &effect : *effects) {
      if (!isRead(effect) || !effect.getValue())
        return true;
      buffers.push_back(effect.getValue());
    }
    return false;
  };
  if (containsOp(root, doesMore))
    return failure();
  return buffers;
}

bool tile::affectsOnlyItsBuffers(Operation *op) {
  FailureOr<SmallVector<EffectInstance>> effects = getOwnEffects(op);
  return succeeded(effects) &&
         llvm::all_of(*effects, [](const EffectInstance &effect) {
           return static_cast<bool>(effect.getValue());
         });
}

LoopWrites::LoopWrites(Operation *loop, AliasAnalysis &aliases)
    : aliases(aliases) {
  loop->walk([&](Operation *op) {
    FailureOr<SmallVector<EffectInstance>> effects = getOwnEffects(op);
    if (failed(effects)) {
      anyWriter = op;
      return;
    }
    for (const EffectInstance &effect : *effects) {
      if (isRead(effect) || isa<MemoryEffects::Allocate>(effect.getEffect()))
        continue;
      if (Value buffer = effect.getValue())
        writers.try_emplace(buffer, op);
      else
        anyWriter = op;
    }
  });
}

Operation *LoopWrites::findWriter(Value buffer) {
  auto [answer, isNew] = answers.try_emplace(buffer, anyWriter);
  if (isNew && !anyWriter)
    for (auto [written, writer] : writers)
      if (!aliases.alias(buffer, written).isNo())
        return answer->second = writer;
  return answer->second;
}
