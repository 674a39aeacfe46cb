// Tries the variants of one schedule, and keeps all that lower.

#ifndef TILE_SCHEDULE_EXPLORER_H
#define TILE_SCHEDULE_EXPLORER_H

#include "Schedule/Proposals.h"
#include "Schedule/Trial.h"

namespace mlir::tile_gpu {

class Explorer {
public:
  /// `assembled` are the candidates whose spills are known.
  Explorer(tile::EntryOp kernel, Trials &trials, ArrayRef<Candidate> assembled);

  /// Each of these adds to `found`, and gives the best of what it added.
  std::optional<Candidate> tryOccupancies(const Schedule &schedule,
                                          Occupancy constraint);
  std::optional<Candidate> trySwaps(Schedule schedule, Occupancy constraint);
  std::optional<Candidate> tryCuts(Schedule schedule,
                                   std::optional<Candidate> best,
                                   decltype(proposeMmaCuts) propose,
                                   Occupancy constraint = {});

  SmallVector<Candidate, 0> found;

private:
  std::optional<Candidate> tryOne(const KernelCopy &copy,
                                  const Schedule &schedule);
  std::optional<Candidate> tryOccupancies(const KernelCopy &copy,
                                          Schedule schedule,
                                          Occupancy constraint);
  std::optional<Candidate> tryPipelines(const KernelCopy &copy,
                                        Schedule schedule);
  int64_t getShortfall(const Candidate &candidate) const;
  double getUsualDiscount(const Candidate &candidate) const;

  tile::EntryOp kernel;
  Trials &trials;
  ArrayRef<Candidate> assembled;
  bool hasMmas;
};

void keepBetter(std::optional<Candidate> &best,
                const std::optional<Candidate> &other);

/// Whether `candidate` is resident with no spill, and has so many stages.
bool fits(const std::optional<Candidate> &candidate, int64_t stages);

/// Whether `candidate` spends much of its time waiting for loads.
bool stalls(const Candidate &candidate);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_EXPLORER_H
