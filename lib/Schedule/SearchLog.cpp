#include "Schedule/SearchLog.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// A kernel that spills this much takes about twice as long.
static constexpr int64_t kDoublingSpillBytes = 600;

static constexpr double kSerializedSlowdown = 2.5;
/// The estimate cannot tell whether a spill is in a hot loop, so all but the
/// slowest schedules that fit are preferred.
static constexpr double kSpillRisk = 3;
/// For a spill that is known to be outside the loop.
static constexpr double kColdSpillRisk = 1.3;

void Candidate::estimateSpill(int64_t shortfall) {
  constexpr int64_t kSerializingLack = 12;
  int64_t lacking = registers + shortfall - registerLimit;
  // ptxas remakes and reorders much of a kernel with no MMA, and is quick to
  // ask.
  if (!hasMmas && shortfall == 0)
    lacking -= registerLimit / 4;
  spillBytes =
      lacking > 0 ? kHarmlessSpillBytes + lacking * kSpillPerRegister : 0;
  isSerialized = hasWgmma && lacking > kSerializingLack;
}

bool Candidate::spillsHeavily() const {
  return spillBytes > kDoublingSpillBytes / 2;
}

static int64_t getRegistersOfHalfSM(const Schedule &schedule) {
  return tile::kRegistersPerSM / (2 * schedule.warps * tile::kWarpSize);
}

bool Candidate::gainsByRematerializing() const {
  auto crosses = [&](int64_t limit) {
    return registers <= limit && limit < registers + widenedRegisters;
  };
  if (hasMmas)
    return crosses(registerLimit);
  if (crosses(getRegistersOfHalfSM(schedule)))
    return true;
  // ptxas remakes much of such a kernel by itself, so it has the first word
  // while a cluster is left to try.
  return crosses(registerLimit) && (spills() || schedule.spread > 1);
}

bool Candidate::fillsSM() const {
  return registers > getRegistersOfHalfSM(schedule);
}

double Candidate::getCycles() const {
  if (!spills())
    return cycles.total;
  // Further blocks hide no latency once they all wait for their spills.
  int64_t blocks = spillBytes > kDoublingSpillBytes ? schedule.blocks : 1;
  return cycles.total * static_cast<double>(blocks) *
         (isSerialized ? kSerializedSlowdown : 1) *
         (1 + static_cast<double>(spillBytes) / kDoublingSpillBytes);
}

double Candidate::getRank() const {
  // ptxas serialises a loop of wgmma before it spills there.
  bool isInColdCode =
      hasWgmma && !isSerialized && spillBytes <= 2 * kHarmlessSpillBytes;
  double risk = isInColdCode ? kColdSpillRisk : kSpillRisk;
  return getCycles() * discount * (spills() ? risk : 1);
}

std::string Candidate::describe() const {
  return llvm::formatv("about {0} cycles, bound by {1}; {2} of {3} registers, "
                       "{4} bytes of shared memory",
                       std::llround(getCycles()),
                       spills() ? "spills" : cycles.bound, registers,
                       registerLimit, sharedBytes);
}

bool SearchLog::addSpill(StringRef kernel, int64_t bytes, bool isSerialized) {
  auto found = kernels.find(kernel.str());
  if (found == kernels.end() || found->second.ranking.empty())
    return false;
  KernelLog &log = found->second;
  Candidate winner = log.ranking.front();
  if (llvm::any_of(log.assembled, [&](const Candidate &each) {
        return each.used == winner.used;
      }))
    return false;
  bool wasForeseen = winner.spillsHeavily();
  winner.spillBytes = bytes;
  winner.isSerialized = isSerialized;
  log.assembled.push_back(winner);
  if (!wasForeseen ||
      (!winner.usesPool &&
       llvm::any_of(log.ranking, std::mem_fn(&Candidate::usesPool))))
    return winner.spills();
  // The search had nothing that fits, and ptxas is slow on all such kernels.
  bool isBeaten = llvm::any_of(log.assembled, [&](const Candidate &each) {
    return each.getRank() < winner.getRank();
  });
  isLastAttempt |= isBeaten;
  return isBeaten;
}

/// Of the runners-up that are nearly as fast, and of no penalised kind.
static std::optional<Schedule> findRunnerUp(ArrayRef<Candidate> ranking,
                                            int skipped) {
  constexpr double kMaxSlowdown = 1.1;
  for (const Candidate &each : ranking.drop_front())
    if (each.spillBytes == 0 && each.isResident && each.discount <= 1 &&
        each.cycles.total <= kMaxSlowdown * ranking.front().getCycles() &&
        skipped-- == 0)
      return each.schedule;
  return std::nullopt;
}

bool SearchLog::askFor(StandIn which, StringRef kernel) {
  auto found = kernels.find(kernel.str());
  if (found == kernels.end() || found->second.ranking.empty())
    return false;
  KernelLog &log = found->second;
  const Candidate &winner = log.ranking.front();
  if (which == StandIn::Winner) {
    log.standIn = winner.schedule;
  } else if (which != StandIn::LeanRole) {
    log.standIn = findRunnerUp(log.ranking, which == StandIn::RunnerUp ? 0 : 1);
  } else if (winner.mayGainByLeanRole() &&
             !(given && given.lookupSymbol(kernel))) {
    log.standIn = winner.schedule;
    log.standIn->copyRegisters = kLeanCopyRegisters;
  }
  return log.standIn.has_value();
}

ArrayRef<Candidate> KernelLog::getBest() const {
  constexpr size_t kMaxRunnersUp = 5;
  return ArrayRef(ranking).take_front(1 + kMaxRunnersUp);
}

std::string KernelLog::printRequest(StringAttr name,
                                    const Candidate &candidate) const {
  std::string text;
  llvm::raw_string_ostream(text)
      << "  module " << FlatSymbolRefAttr::get(name) << " attributes {\n    "
      << kFingerprintAttr << " = \"" << fingerprint << "\",\n    "
      << ScheduleAttr::kKey << " = "
      << candidate.schedule.getAttr(name.getContext()) << "} {}\n";
  return text;
}

std::string SearchLog::print(MLIRContext *context) const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "module {\n";
  for (const auto &[name, log] : kernels) {
    if (log.ranking.empty())
      continue;
    stream << "  // Chosen: " << log.ranking.front().describe() << "\n"
           << log.printRequest(StringAttr::get(context, name),
                               log.ranking.front());
    for (const Candidate &other : log.getBest().drop_front())
      stream << "  // Runner-up: " << other.describe() << "\n  //   "
             << other.schedule.getAttr(context) << "\n";
  }
  stream << "}\n";
  return text;
}
