#include "GpuTiming.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <fcntl.h>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;

/// Between these, rounds stop once the kernels have had their budget.
constexpr size_t kFewestRounds = 3, kMostRounds = 25;
constexpr float kBudgetMilliseconds = 1000;

/// Until the result is destroyed. The driver prints through the C library.
static auto muteStandardOutput() {
  std::fflush(stdout);
  const int output = dup(STDOUT_FILENO), nothing = open("/dev/null", O_WRONLY);
  dup2(nothing, STDOUT_FILENO);
  close(nothing);
  return llvm::scope_exit([output] {
    std::fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
  });
}

void run::timeLaunches(const tilert::Stream &stream, ArrayRef<Launch> launches,
                       function_ref<void()> reset,
                       function_ref<void(size_t)> start) {
  const auto unmute = muteStandardOutput();
  const tilert::Device device = stream.getDevice();
  const tilert::Buffer filler(
      stream, size_t{2} * device.getProperty(TILE_RT_L2_CACHE_BYTES),
      TILE_RT_MEMORY_SYNCHRONOUS);
  std::vector<tilert::Event> events;
  while (events.size() <= launches.size())
    events.emplace_back(device, /*timed=*/true);

  std::vector<std::vector<float>> microseconds(launches.size());
  float spent = 0;
  for (size_t round = 0; round < kFewestRounds ||
                         (round < kMostRounds && spent < kBudgetMilliseconds);
       ++round) {
    reset();
    // This empties L2, and keeps the GPU busy while the host queues the rest.
    for (size_t fills = 0; fills < events.size(); ++fills)
      stream.fill(filler.data(), 0, filler.size());
    stream.record(events.front());
    for (size_t number = 0; number < launches.size(); ++number) {
      start(number);
      stream.record(events[number + 1]);
    }
    stream.synchronize();
    for (auto [number, times] : llvm::enumerate(microseconds))
      times.push_back(1000 *
                      events[number + 1].getMillisecondsSince(events[number]));
    spent += events.back().getMillisecondsSince(events.front());
  }

  for (auto [launch, times] : llvm::zip(launches, microseconds)) {
    llvm::sort(times);
    const size_t count = times.size();
    llvm::errs() << llvm::formatv(
        "tile-run: {0}: {1:F1} us (median of {2} runs, {3:F1} to {4:F1})\n",
        launch.entry, (times[(count - 1) / 2] + times[count / 2]) / 2, count,
        times.front(), times.back());
  }
}
