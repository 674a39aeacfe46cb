#include "Analysis/GPU/MmaOperands.h"
#include "Schedule/Planner.h"
#include "Schedule/Search.h"

#include <random>

using namespace mlir;
using namespace mlir::tile_gpu;

std::optional<Candidate> tile_gpu::drawSchedule(tile::EntryOp kernel,
                                                Trials &trials,
                                                const Schedule &usual,
                                                unsigned seed) {
  constexpr int kMaxDraws = 12;
  // ptxas takes long over heavy spills.
  constexpr int64_t kMaxLacking = 32;
  std::mt19937 random(seed);
  auto pick = [&]<typename T>(std::initializer_list<T> options) {
    return options.begin()[random() % options.size()];
  };
  size_t mmas = getMmas(kernel).size();
  for (int draw = 0; draw < kMaxDraws; ++draw) {
    Schedule schedule = usual;
    schedule.warps = std::clamp<int64_t>(usual.warps * pick({1, 2, 2, 4}) / 2,
                                         1, tile::kMaxWarps);
    schedule.blocks = pick({1, 1, 2, 3});
    schedule.copyRegisters =
        pick({int64_t{0}, kLeanCopyRegisters, kCopyRegisters});
    schedule.prefetch = pick({false, true});
    schedule.rematerialize = pick({false, true});
    schedule.stagingRole = pick({false, true, true});
    schedule.pipeline = pick({PipelineMode::InOrder, PipelineMode::Within,
                              PipelineMode::Across, PipelineMode::Across});
    if (mmas > 0 && usual.copies != CopyMode::None && !usual.tcgen05 &&
        pick({false, false, false, true}))
      schedule = withoutCopyingRole(schedule);
    if (mmas > 0) {
      schedule.rowPieces = pick({1, 1, 2, 4});
      schedule.columnPieces = pick({1, 1, 2});
      schedule.sliceBytes = pick({0, 0, 0, 1024, 4096, 16384});
    }
    if (mmas > 0 && schedule.tcgen05)
      schedule.spread = pick({1, 2});
    if (mmas == 0) {
      schedule.maxElements = pick({0, 0, 1024, 4096});
      schedule.spread = pick({1, 1, 2, 4, 8});
    }
    schedule.swapped.clear();
    for (size_t number : llvm::seq(mmas))
      if (pick({false, false, true}))
        schedule.swapped.push_back(static_cast<int64_t>(number));
    std::optional<Candidate> candidate = trials.run(kernel, schedule);
    if (candidate &&
        candidate->registers <= candidate->registerLimit + kMaxLacking)
      return candidate;
  }
  return std::nullopt;
}
