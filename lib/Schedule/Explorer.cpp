#include "Schedule/Explorer.h"
#include "Schedule/Planner.h"
#include "Transforms/CutMma.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The registers to spare that make a spill unlikely.
static constexpr int64_t kSlack = 16;
/// For the usual schedule of a kernel as written, of one that is reshaped, and
/// of one with no MMA.
static constexpr double kDiscount = 0.85, kReshapedDiscount = 0.93,
                        kMemoryDiscount = 0.75;

void tile_gpu::keepBetter(std::optional<Candidate> &best,
                          const std::optional<Candidate> &other) {
  if (other && (!best || other->getRank() < best->getRank()))
    best = other;
}

bool tile_gpu::fits(const std::optional<Candidate> &candidate, int64_t stages) {
  return candidate && !candidate->spills() && candidate->isResident &&
         candidate->cycles.fewestStages >= stages;
}

bool tile_gpu::stalls(const Candidate &candidate) {
  constexpr double kMaxStalled = 0.25;
  return candidate.cycles.stalled >= kMaxStalled;
}

Explorer::Explorer(tile::EntryOp kernel, Trials &trials,
                   ArrayRef<Candidate> assembled)
    : kernel(kernel), trials(trials), assembled(assembled),
      hasMmas(tile::findMainMma(kernel)) {}

/// By how many registers ptxas has shown the estimate to be too low.
int64_t Explorer::getShortfall(const Candidate &candidate) const {
  // A spill's size says little of its cause.
  constexpr int64_t kMaxLacking = 24;
  int64_t shortfall = 0;
  for (const Candidate &each : assembled) {
    // Warps that also copy need registers for other things.
    if (!each.spills() || (each.used.copies == CopyMode::Multistage &&
                           candidate.used.copies > CopyMode::Multistage))
      continue;
    // What swapped operands cost says nothing of the kernel as written.
    if (!each.used.swapped.empty() && candidate.used.swapped.empty())
      continue;
    // Nor does what wide tiles cost say anything of narrow ones.
    if (!hasMmas && each.widenedRegisters > 0 && candidate.used.rematerialize)
      continue;
    // With no MMA, what was missed grows with a thread's share of the tiles.
    // Fewer warps would only spill again, and take ptxas ever longer.
    if (!hasMmas) {
      int64_t needed =
          each.registerLimit +
          std::min(each.registerLimit / 2, each.spillBytes / kSpillPerRegister);
      shortfall = std::max(shortfall, (needed - each.registers) *
                                          candidate.registers / each.registers);
      continue;
    }
    int64_t lacking =
        each.isSerialized
            ? kMaxLacking
            : std::min(kMaxLacking, each.spillBytes / kSpillPerRegister);
    shortfall =
        std::max(shortfall, each.registerLimit - each.registers + lacking);
  }
  return shortfall;
}

double Explorer::getUsualDiscount(const Candidate &candidate) const {
  if (!candidate.schedule.cuts() && candidate.schedule.swapped.empty())
    return hasMmas ? kDiscount : kMemoryDiscount;
  // A kernel is reshaped to fit, so one that still spills has earned nothing.
  return candidate.spills() ? 1 : kReshapedDiscount;
}

std::optional<Candidate> Explorer::tryOne(const KernelCopy &copy,
                                          const Schedule &schedule) {
  std::optional<Candidate> candidate = trials.lower(copy, schedule);
  if (!candidate)
    return std::nullopt;
  candidate->estimateSpill(getShortfall(*candidate));
  for (const Candidate &each : assembled) {
    if (each.used == candidate->used) {
      candidate->spillBytes = each.spillBytes;
      candidate->isSerialized = each.isSerialized;
    }
  }
  found.push_back(*candidate);
  return candidate;
}

/// Gives up what costs registers, step by step, until the kernel fits.
std::optional<Candidate> Explorer::tryPipelines(const KernelCopy &copy,
                                                Schedule schedule) {
  // Moving registers takes a whole copying group. With several blocks on an SM
  // that lowers the count at launch, so it is done only at need.
  schedule.copyRegisters = schedule.blocks == 1 ? kCopyRegisters : 0;
  std::optional<Candidate> last = tryOne(copy, schedule);
  if (last && schedule.copyRegisters == 0 && !last->used.stagingRole &&
      (last->spills() ||
       last->registers + getShortfall(*last) + kSlack > last->registerLimit)) {
    found.pop_back();
    schedule.copyRegisters = kCopyRegisters;
    last = tryOne(copy, schedule);
  }
  if (last && last->gainsByRematerializing()) {
    found.pop_back();
    schedule.rematerialize = true;
    last = tryOne(copy, schedule);
  }
  // A copying role that computes addresses can use what the others do not need.
  if (last && last->used.copyRegisters >= kBusyCopyRegisters) {
    Schedule even = schedule;
    even.copyRegisters = 0;
    if (std::optional<Candidate> other = trials.lower(copy, even);
        other && other->registers + getShortfall(*other) + 2 * kSlack <=
                     other->registerLimit) {
      found.pop_back();
      last = tryOne(copy, schedule = even);
    }
  }
  std::optional<Candidate> best = last;
  // A staging role takes registers and shared memory that may be better spent.
  if (schedule.stagingRole && (!last || last->used.stagingRole)) {
    schedule.stagingRole = false;
    keepBetter(best, tryPipelines(copy, schedule));
    return best;
  }
  if (!last && schedule.pipeline > PipelineMode::InOrder) {
    schedule.pipeline = PipelineMode::InOrder;
    best = last = tryOne(copy, schedule);
  }
  while (last && last->spills()) {
    if (last->used.copyRegisters == kCopyRegisters)
      schedule.copyRegisters = kLeanCopyRegisters;
    else if (last->used.pipeline == PipelineMode::Across)
      schedule.pipeline = PipelineMode::Within;
    else if (last->used.pipeline == PipelineMode::Within)
      schedule.pipeline = PipelineMode::InOrder;
    else if (last->used.prefetch)
      schedule.prefetch = false;
    else
      break;
    last = tryOne(copy, schedule);
    keepBetter(best, last);
  }
  return best;
}

std::optional<Candidate> Explorer::tryOccupancies(const Schedule &schedule,
                                                  Occupancy constraint) {
  std::optional<KernelCopy> copy = trials.restructure(kernel, schedule);
  return copy ? tryOccupancies(*copy, schedule, constraint) : std::nullopt;
}

std::optional<Candidate> Explorer::tryOccupancies(const KernelCopy &copy,
                                                  Schedule schedule,
                                                  Occupancy constraint) {
  Proposals proposals =
      proposeOccupancies(copy.kernel, trials.target, schedule, constraint);
  auto tryOccupancy = [&](Occupancy occupancy) {
    schedule.warps = occupancy.warps;
    schedule.blocks = occupancy.blocks;
    return tryPipelines(copy, schedule);
  };

  std::optional<Candidate> best;
  for (const Occupancy &occupancy : proposals.usual) {
    size_t before = found.size();
    std::optional<Candidate> candidate = tryOccupancy(occupancy);
    // A further block is usual only if it costs no overlap, and no third stage
    // of a copying role.
    int64_t stages =
        trials.target.hasTma() && schedule.copies != CopyMode::Multistage ? 3
                                                                          : 2;
    bool isUsual =
        &occupancy == &proposals.usual.back() ||
        (fits(candidate,
              schedule.stages ? std::min(schedule.stages, stages) : stages) &&
         (!hasMmas ||
          (found.size() == before + 1 &&
           candidate->registers + kSlack / 2 <= candidate->registerLimit)));
    // Four groups have too few registers each to be taken on trust.
    if (candidate && isUsual &&
        !(candidate->hasWgmma && occupancy.warps > 2 * tile::kWarpsPerGroup)) {
      candidate->discount = getUsualDiscount(*candidate);
      for (Candidate &each : llvm::drop_begin(found, before))
        each.discount = getUsualDiscount(each);
    }
    keepBetter(best, candidate);
    if (candidate && isUsual)
      break;
  }
  // The estimate knows too little of memory to improve on other kernels, but it
  // does know what the barriers between many warps cost.
  bool triesAll = hasMmas || !fits(best, 1);
  int64_t usualWarps = best ? best->schedule.warps : 0;
  for (Occupancy occupancy : proposals.others) {
    if (!triesAll && (occupancy.warps >= usualWarps ||
                      occupancy.warps < tile::kWarpsPerGroup))
      continue;
    size_t before = found.size();
    std::optional<Candidate> candidate = tryOccupancy(occupancy);
    // A grid may be too small for the further blocks that such rings count on.
    if (occupancy.blocks > std::max<int64_t>(constraint.blocks, 1) &&
        candidate && candidate->cycles.fewestStages < 2)
      found.truncate(before);
    else
      keepBetter(best, candidate);
  }
  return best;
}

std::optional<Candidate> Explorer::trySwaps(Schedule schedule,
                                            Occupancy constraint) {
  std::optional<Candidate> best = tryOccupancies(schedule, constraint);
  if (Schedule pair = schedule; pair.tcgen05 && hasMmas && pair.cluster != 1) {
    pair.spread = 2;
    // That most kernels cannot run in pairs is no reason for anything else.
    llvm::SaveAndRestore error(trials.error);
    keepBetter(best, tryOccupancies(pair, constraint));
  }
  for (const SmallVector<int64_t> &swapped :
       proposeSwaps(kernel, (trials.target.hasWgmma() && schedule.wgmma) ||
                                schedule.tcgen05)) {
    schedule.swapped = swapped;
    keepBetter(best, tryOccupancies(schedule, constraint));
  }
  return best;
}

/// Halves one axis at a time, while the kernel spills or its rings run dry.
std::optional<Candidate> Explorer::tryCuts(Schedule schedule,
                                           std::optional<Candidate> best,
                                           decltype(proposeMmaCuts) propose,
                                           Occupancy constraint) {
  constexpr int kMaxHalvings = 12;
  if (best)
    schedule = schedule.withCutsOf(best->schedule);
  for (int round = 0; round < kMaxHalvings; ++round) {
    if (propose == proposeMmaCuts
            ? fits(best, 2) && !(best->cycles.hasRings() && stalls(*best))
            : fits(best, 1))
      break;
    std::optional<Candidate> next;
    std::optional<Schedule> firstLegal;
    for (const Schedule &cut : propose(kernel, schedule)) {
      std::optional<KernelCopy> copy = trials.restructure(kernel, cut);
      if (!copy)
        continue;
      firstLegal = firstLegal.value_or(cut);
      size_t before = found.size();
      tryOccupancies(*copy, cut, constraint);
      // The way to a kernel that fits may lead through slower ones.
      for (const Candidate &each : llvm::drop_begin(found, before))
        if (!next ||
            std::pair(each.spills() ? each.spillBytes : 0, each.getRank()) <
                std::pair(next->spills() ? next->spillBytes : 0,
                          next->getRank()))
          next = each;
    }
    if (next ? fits(best, 1) && next->getRank() >= best->getRank()
             : !firstLegal)
      break;
    schedule = schedule.withCutsOf(next ? next->schedule : *firstLegal);
    best = next;
  }
  return best;
}
