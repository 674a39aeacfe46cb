#include "Interpreter/AccessOrder.h"

#include <algorithm>

using namespace llvm;
using namespace mlir::tile::interp;

static size_t getListNumber(AccessKind kind) {
  return (kind.writes ? 2 : 0) + (kind.isAtomic ? 1 : 0);
}

uint64_t AccessOrder::addToken(Operation *op, ArrayRef<uint64_t> inputs) {
  const uint64_t newest = tokens.size();
  tokens.push_back({.op = op, .inputs = to_vector<2>(inputs)});
  frontier.assign(1, newest);
  return newest;
}

bool AccessOrder::precedesNewest(uint64_t token) {
  // Inputs are older than their users, so the search can pause at `token`.
  const uint64_t newest = tokens.size() - 1;
  while (!frontier.empty() && frontier.front() > token) {
    std::ranges::pop_heap(frontier);
    const uint64_t ancestor = frontier.back();
    frontier.pop_back();
    for (const uint64_t input : tokens[ancestor].inputs) {
      if (std::exchange(tokens[input].follower, newest) == newest)
        continue;
      frontier.push_back(input);
      std::ranges::push_heap(frontier);
    }
  }
  return tokens[token].follower == newest;
}

mlir::Operation *AccessOrder::findUnordered(const History &history,
                                            AccessKind kind) {
  for (const bool writes : {true, false})
    for (const bool isAtomic : {false, true}) {
      if (!(writes || kind.writes) || (isAtomic && kind.isAtomic))
        continue;
      for (uint32_t link = history[getListNumber({writes, isAtomic})];
           link != 0; link = links[link].next)
        if (!precedesNewest(links[link].token))
          return tokens[links[link].token].op;
    }
  return nullptr;
}

uint32_t AccessOrder::extend(History history, AccessKind kind) {
  // Whatever follows a weak write also follows all that the write did.
  if (kind.writes && !kind.isAtomic)
    history = {};
  uint32_t &list = history[getListNumber(kind)];
  links.push_back({.token = tokens.size() - 1, .next = list});
  list = links.size() - 1;
  histories.push_back(history);
  return histories.size() - 1;
}

std::optional<AccessOrder::Conflict> AccessOrder::record(const Memory &memory,
                                                         AccessKind kind,
                                                         ArrayRef<Lane> lanes,
                                                         unsigned bits) {
  // Most nibbles of a tile share one history, which is then checked once.
  const size_t firstNew = histories.size();
  SmallDenseMap<uint32_t, uint32_t> successors;
  for (const Lane &lane : lanes) {
    // Lanes are aligned, so none crosses a page.
    const uint64_t nibble =
        2 * memory.getIdentity(lane.address) + (lane.isHighNibble ? 1 : 0);
    const MutableArrayRef<uint32_t> page(pages[nibble / kPageNibbles]);
    for (uint32_t &history : page.slice(nibble % kPageNibbles, bits / 4)) {
      if (history >= firstNew)
        continue;
      auto [successor, isNew] = successors.try_emplace(history);
      if (isNew) {
        if (Operation *earlier = findUnordered(histories[history], kind))
          return Conflict{earlier, lane};
        successor->second = extend(histories[history], kind);
      }
      history = successor->second;
    }
  }
  return std::nullopt;
}
