#include "Conversion/TileGPUToNVVM/Shuffles.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

/// A thread's words, by the register bits of their first element's index.
using Words = std::map<Bits, Value>;

/// Whether the elements that this thread holds in `layout` have `bit`.
static Value holdsBit(KernelEmitter &b, const Layout &layout, Bits bit) {
  Bits position = layout.getThreadMap().getPreimage(bit);
  return b.equal(b.bitAnd(b.role.thread, b.i32(position)), position);
}

/// Swaps the words that differ in `bit`, in the threads where `condition`
/// holds.
static void swapIf(KernelEmitter &b, Words &words, Bits bit, Value condition) {
  Words before = words;
  for (auto &[index, word] : words)
    word = b.select(condition, before.at(index ^ bit), word);
}

/// Keeps the words whose `bits` are those that this thread has in `layout`.
static void keepOwn(KernelEmitter &b, Words &words, Bits bits,
                    const Layout &layout) {
  for (Bits bit : splitBits(bits)) {
    Value isSet = holdsBit(b, layout, bit);
    for (auto &[index, word] : words)
      if (!(index & bit))
        word = b.select(isSet, words.at(index | bit), word);
    std::erase_if(words, [&](const auto &word) { return word.first & bit; });
  }
}

/// As swapIf, and then transposes: of two words that differ in `bit`, one gets
/// both low halves and the other both high ones. One `prmt` each does it all.
static void swapAndInterleave(KernelEmitter &b, Words &words, Bits bit,
                              Value condition) {
  constexpr int64_t kLowHalves = 0x5410, kHighHalves = 0x7632,
                    kOtherWord = 0x4444;
  Words before = words;
  for (auto &[index, word] : words) {
    int64_t bytes = index & bit ? kHighHalves : kLowHalves;
    Value selector =
        b.select(condition, b.i32(bytes ^ kOtherWord), b.i32(bytes));
    word = b.permuteBytes(before.at(index & ~bit), before.at(index | bit),
                          selector);
  }
}

static Words receive(KernelEmitter &b, const LayoutShuffle &plan,
                     const Words &sent, const Layout &to) {
  // The lane that has a word follows from the receiver's index and the round
  // alike. In both, a leaving bit stands for its partner.
  auto getLane = [&](Bits index) {
    for (auto [leaving, arriving] : plan.trades)
      if (index & leaving)
        index ^= arriving;
    return plan.senders.lane.getPreimage(index);
  };
  LinearMap toLane{llvm::map_to_vector<8>(to.getThreadMap().bases, getLane)};
  Value first = b.apply(toLane, b.role.thread);

  LinearMap gathered{splitBits(plan.gathered)};
  Words received;
  for (auto [index, word] : sent) {
    for (Bits number : llvm::seq(gathered.getNumInputs())) {
      Bits round = index | gathered(number);
      received[round] = b.shuffle(word, NVVM::ShflKind::idx,
                                  b.bitXor(first, b.i32(getLane(round))));
    }
  }
  return received;
}

Registers tile_gpu::shuffleTile(KernelEmitter &b, const LayoutShuffle &plan,
                                const Registers &tile, const Layout &from,
                                const Layout &to) {
  bool packs = plan.word.getNumBits() > 0;
  Words words;
  for (ArrayRef<unsigned> group : groupRegisters(from, plan.word))
    words[from.reg(group[0])] =
        packs ? b.pack(pick(tile, group)) : tile[group[0]];

  keepOwn(b, words, plan.dropped, to);
  for (auto [leaving, arriving] : plan.trades)
    swapIf(b, words, leaving, holdsBit(b, from, arriving));
  if (plan.numShuffles > 0)
    words = receive(b, plan, words, to);
  keepOwn(b, words, plan.picked, to);
  // Users pack the lowest bits, so a word takes those that arrive.
  LinearMap inWord = plan.word;
  SmallVector<LayoutShuffle::Trade> trades = plan.trades;
  for (auto &[leaving, arriving] : trades) {
    Value isSet = holdsBit(b, to, leaving);
    if (packs && words.begin()->second.getType().isInteger(32) &&
        arriving < inWord.bases.back()) {
      swapAndInterleave(b, words, leaving, isSet);
      std::swap(arriving, inWord.bases.back());
    } else {
      swapIf(b, words, leaving, isSet);
    }
  }

  Registers result(to.getNumRegisters());
  for (ArrayRef<unsigned> group : groupRegisters(to, inWord)) {
    Bits index = to.reg(group[0]);
    for (auto [leaving, arriving] : trades)
      if (index & arriving)
        index ^= arriving | leaving;
    Value word = words.at(index);
    for (auto [number, element] :
         llvm::zip(group,
                   packs ? b.unpack(word, tile[0].getType()) : Registers{word}))
      result[number] = element;
  }
  return result;
}
