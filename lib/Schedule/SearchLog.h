// What the search for schedules is told from outside, and what it found.

#ifndef TILE_SCHEDULE_SEARCHLOG_H
#define TILE_SCHEDULE_SEARCHLOG_H

#include "Schedule/Estimate.h"
#include "TileDialect/Dialect/TileGPU/Schedule.h"
#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace mlir::tile_gpu {

/// A spill of no more than this is rarely in a hot loop.
constexpr int64_t kHarmlessSpillBytes = 64;

/// The bytes that ptxas spills for each register that is lacking.
constexpr int64_t kSpillPerRegister = 8;

struct Candidate {
  Schedule schedule;
  /// The same, less what this kernel has no use for. Equal ones give equal
  /// code.
  Schedule used;
  Cycles cycles;
  /// What a computing thread needs, and may have.
  int64_t registers = 0;
  int64_t registerLimit = 0;
  /// What it needs besides, where wide tiles wait that could be narrow.
  int64_t widenedRegisters = 0;
  int64_t sharedBytes = 0;
  /// Whether an SM has the shared memory for as many blocks as scheduled.
  bool isResident = true;
  /// As ptxas reported them, or else as estimated.
  int64_t spillBytes = 0;
  /// Whether ptxas makes each wgmma wait for the one before.
  bool isSerialized = false;
  bool hasMmas = false;
  bool hasWgmma = false;
  /// Whether it keeps tiles in global memory, which is a spill of its own kind.
  bool usesPool = false;
  /// Below 1 for the kinds of schedule that measured best, which give way only
  /// to a clear gain.
  double discount = 1;

  /// For a kernel that needs `shortfall` more registers than estimated.
  void estimateSpill(int64_t shortfall);
  bool spills() const {
    // With no MMA, all of a kernel is hot, and neither more blocks nor fewer
    // warps are worth a spill.
    bool isCrowded = !hasMmas && (schedule.blocks > 1 ||
                                  schedule.warps <= tile::kWarpsPerGroup);
    return spillBytes >
               (isCrowded ? 2 * kSpillPerRegister : kHarmlessSpillBytes) ||
           isSerialized;
  }
  /// Whether a lean copying role may end a small spill in the hot loop. ptxas
  /// serialises a loop of wgmma before it spills there.
  bool mayGainByLeanRole() const {
    return hasMmas && !hasWgmma && used.copyRegisters == kCopyRegisters;
  }
  /// Whether narrow tiles would end a spill, or make room for a second block.
  bool gainsByRematerializing() const;
  /// Whether its registers leave no room for a second block.
  bool fillsSM() const;
  /// With the spills.
  double getCycles() const;
  bool spillsHeavily() const;
  /// The lowest wins.
  double getRank() const;
  /// As in "about 4200 cycles, bound by L2; 150 of 168 registers".
  std::string describe() const;
};

/// What came of each trial, so that no attempt repeats one.
using TrialResults = std::vector<std::pair<Schedule, std::optional<Candidate>>>;

struct KernelLog {
  TrialResults trials;
  /// Of the kernel and its target, if the log wants those.
  std::string fingerprint;
  /// The winner comes first.
  SmallVector<Candidate, 0> ranking;
  /// The candidates that ptxas has seen, with their real spills.
  SmallVector<Candidate, 0> assembled;
  /// What is to win, whatever the search finds.
  std::optional<Schedule> standIn;

  /// The winner and the runners-up that are worth showing.
  ArrayRef<Candidate> getBest() const;
  /// The op of a printed log that gives `candidate` to the kernel `name`.
  std::string printRequest(StringAttr name, const Candidate &candidate) const;
};

/// The schedules that are as fast as the winner, as far as the estimate can
/// tell. With a lean role, the copying warps give up all the registers they
/// can.
enum class StandIn : uint8_t { Winner, LeanRole, RunnerUp, SecondRunnerUp };

/// It lasts over all attempts of one compilation.
struct SearchLog {
  /// The schedules to use instead of a search, as `print` wrote them; or null.
  ModuleOp given;
  bool wantsFingerprints = false;
  /// Whether only the candidates that ptxas has seen may win.
  bool isLastAttempt = false;
  /// Whether the caller can do without wgmma, and whether it has to.
  bool mayDropWgmma = false, crashedOnWgmma = false;
  /// As the kernels' target says.
  bool avoidsAllSpills = false;
  std::map<std::string, KernelLog> kernels;

  /// Notes what ptxas made of the winner. Returns whether another may do
  /// better.
  bool addSpill(StringRef kernel, int64_t bytes, bool isSerialized);
  /// Returns whether the kernel has such a schedule, and will get it.
  bool askFor(StandIn which, StringRef kernel);
  /// A module that names each kernel, with its schedule. Comments give the
  /// estimates and the runners-up.
  std::string print(MLIRContext *context) const;
};

/// On the modules of a printed log.
constexpr StringLiteral kFingerprintAttr = "tile_gpu.fingerprint";

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_SEARCHLOG_H
