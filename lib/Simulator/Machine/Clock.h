// Vector clocks: the happens-before order within one cluster.

#ifndef TILE_SIMULATOR_MACHINE_CLOCK_H
#define TILE_SIMULATOR_MACHINE_CLOCK_H

#include "Simulator/Machine/Memory.h"

#include <algorithm>

namespace mlir::tile::sim {

/// Something whose work is known to be done in order: a thread, the cp.async
/// copies of a thread, the TMA loads that signal one mbarrier, and so on.
using Agent = uint32_t;

/// A step of an agent. Times start at 1.
struct Event {
  Agent agent;
  int32_t time;
};

/// For each agent, the last of its steps that happens before this point, and
/// the last that does so by way of a proxy fence on each state space.
class Clock {
public:
  bool knows(Event event) const { return get(event, kPlain) >= event.time; }
  bool knowsThroughFence(Event event, Space space) const {
    return get(event, getColumn(space)) >= event.time;
  }

  void learn(Event event) {
    size_t index = event.agent * kColumns + kPlain;
    grow((event.agent + 1) * kColumns);
    times[index] = std::max(times[index], event.time);
  }

  void join(const Clock &other) {
    grow(other.times.size());
    std::transform(other.times.begin(), other.times.end(), times.begin(),
                   times.begin(),
                   [](int32_t a, int32_t b) { return std::max(a, b); });
  }

  /// Makes all that is known so far visible to the async proxy.
  void fence(Space space) {
    for (size_t row = 0; row < times.size(); row += kColumns)
      times[row + getColumn(space)] = times[row + kPlain];
  }

  void clear() { times.clear(); }

private:
  static constexpr size_t kPlain = 0, kColumns = 3;
  static size_t getColumn(Space space) {
    return space == Space::Shared ? 1 : 2;
  }
  int32_t get(Event event, size_t column) const {
    size_t index = event.agent * kColumns + column;
    return index < times.size() ? times[index] : 0;
  }
  void grow(size_t size) {
    if (times.size() < size)
      times.resize(size);
  }

  std::vector<int32_t> times;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_CLOCK_H
