#include "Analysis/GPU/LayoutShuffle.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kWordBytes = 4;
/// In issue slots: a word that passes the crossbar of shared memory, as a
/// shuffled one does too, and the barriers around a use of scratch.
static constexpr int64_t kWordCost = 2, kBarriersCost = 48;

std::optional<LayoutShuffle> LayoutShuffle::plan(const Layout &from,
                                                 const Layout &to,
                                                 int64_t elementBytes) {
  auto keeps = [](const LinearMap &held, const LinearMap &wanted) {
    return llvm::all_of_zip(held.bases, wanted.bases, [](Bits has, Bits wants) {
      return has == 0 || has == wants;
    });
  };
  if (!keeps(from.warp, to.warp))
    return std::nullopt;

  LayoutShuffle plan;
  Bits before = from.reg.getOutputMask(), after = to.reg.getOutputMask();
  for (Bits bit : splitBits(before & after))
    if (elementBytes * plan.word.getNumInputs() < kWordBytes)
      plan.word.bases.push_back(bit);

  plan.senders = from;
  auto dropCopies = [&](LinearMap &held, const LinearMap &wanted) {
    for (auto [has, wants] : llvm::zip(held.bases, wanted.bases))
      if (has == 0 && (wants & before))
        plan.dropped |= has = wants;
  };
  dropCopies(plan.senders.lane, to.lane);
  dropCopies(plan.senders.warp, to.warp);
  plan.senders.reg.bases = splitBits(before & ~plan.dropped);

  plan.picked = before & ~after & ~plan.dropped;
  plan.gathered = after & ~before;
  for (auto [leaving, arriving] :
       llvm::zip(splitBits(plan.picked), splitBits(plan.gathered))) {
    plan.trades.push_back({leaving, arriving});
    plan.picked ^= leaving;
    plan.gathered ^= arriving;
  }

  auto countWords = [&](const Layout &layout) {
    return layout.getNumRegisters() / plan.word.getNumInputs() *
           llvm::divideCeilSigned(elementBytes, kWordBytes);
  };
  int64_t sent = countWords(plan.senders);
  int64_t received = sent << llvm::popcount(plan.gathered);
  plan.numShuffles = keeps(from.lane, to.lane) ? 0 : received;
  plan.numSelects = countWords(from) - sent + received - countWords(to) +
                    std::ssize(plan.trades) * (sent + received);

  int64_t sharedWords = llvm::divideCeilSigned(
      (from.getNumRegisters() + to.getNumRegisters()) * elementBytes,
      kWordBytes);
  if (plan.numSelects + kWordCost * plan.numShuffles >
      kWordCost * sharedWords + kBarriersCost)
    return std::nullopt;
  return plan;
}

std::optional<LayoutShuffle> LayoutShuffle::of(Operation *op) {
  auto conversion = dyn_cast<ConvertLayoutOp>(op);
  if (!conversion)
    return std::nullopt;
  int64_t warps = getNumWarps(op);
  return plan(getLayout(conversion.getSource().getType(), warps),
              getLayout(conversion.getType(), warps),
              getElementBytes(conversion.getType()));
}
