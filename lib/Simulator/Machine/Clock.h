// Vector clocks: the happens-before order within one cluster.

#ifndef TILE_SIMULATOR_MACHINE_CLOCK_H
#define TILE_SIMULATOR_MACHINE_CLOCK_H

#include "Simulator/Machine/Memory.h"

#include <algorithm>
#include <array>

namespace mlir::tile::sim {

/// Something whose work is known to be done in order: a thread, the cp.async
/// copies of a thread, the TMA loads that signal one mbarrier, and so on.
using Agent = uint32_t;

/// A step of an agent. Times start at 1.
struct Event {
  Agent agent;
  int32_t time;
  bool operator==(const Event &) const = default;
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

  /// Keeps only what `other` knows too.
  void meet(const Clock &other) {
    times.resize(std::min(times.size(), other.times.size()));
    std::transform(times.begin(), times.end(), other.times.begin(),
                   times.begin(),
                   [](int32_t a, int32_t b) { return std::min(a, b); });
  }

  /// Makes all that is known so far visible to the async proxy.
  void fence(Space space) {
    for (size_t row = 0; row < times.size(); row += kColumns)
      times[row + getColumn(space)] = times[row + kPlain];
  }

  void clear() { times.clear(); }

private:
  friend class FrozenClock;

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

/// A copy of a clock that takes little room, since threads mostly keep step.
class FrozenClock {
public:
  explicit FrozenClock(const Clock &clock) {
    for (size_t at = 0; at < clock.times.size(); at += Clock::kColumns) {
      Row row;
      std::copy_n(&clock.times[at], row.size(), row.begin());
      if (runs.empty() || runs.back().row != row)
        runs.push_back({0, row});
      runs.back().end = at / Clock::kColumns + 1;
    }
  }

  Clock thaw() const {
    Clock clock;
    clock.grow(runs.empty() ? 0 : runs.back().end * Clock::kColumns);
    Agent agent = 0;
    for (const Run &run : runs)
      for (; agent < run.end; ++agent)
        std::ranges::copy(run.row, &clock.times[agent * Clock::kColumns]);
    return clock;
  }

  bool knows(Event event) const {
    return get(event, Clock::kPlain) >= event.time;
  }
  bool knowsThroughFence(Event event, Space space) const {
    return get(event, Clock::getColumn(space)) >= event.time;
  }

private:
  using Row = std::array<int32_t, Clock::kColumns>;
  struct Run {
    Agent end;
    Row row;
  };

  int32_t get(Event event, size_t column) const {
    auto run = std::ranges::upper_bound(runs, event.agent, {}, &Run::end);
    return run == runs.end() ? 0 : run->row[column];
  }

  std::vector<Run> runs;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_CLOCK_H
