#include "TileDialect/Dialect/Tile/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// A non-weak load counts as a write, so that upstream passes neither merge,
/// hoist nor delete it: a spin loop has to keep spinning.
static void addLoadEffects(MemoryOrder order, Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (order != MemoryOrder::Weak)
    effects.emplace_back(MemoryEffects::Write::get());
}

void LoadViewOp::getEffects(Effects &effects) {
  addLoadEffects(getOrder(), effects);
}

void LoadPtrOp::getEffects(Effects &effects) {
  addLoadEffects(getOrder(), effects);
}

void InlinePtxOp::getEffects(Effects &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}
