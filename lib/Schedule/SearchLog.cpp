#include "Schedule/SearchLog.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// A kernel that spills this much takes about twice as long.
static constexpr int64_t kDoublingSpillBytes = 600;

double Candidate::getCycles() const {
  return cycles.total *
         (spills() ? 1 + static_cast<double>(spillBytes) / kDoublingSpillBytes
                   : 1);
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
  bool wasForeseen = winner.spillBytes > kDoublingSpillBytes / 2;
  winner.spillBytes = bytes + (isSerialized ? kDoublingSpillBytes : 0);
  log.assembled.push_back(winner);
  if (!wasForeseen)
    return winner.spills();
  // The search had nothing that fits, and ptxas is slow on all such kernels.
  bool isBeaten = llvm::any_of(log.assembled, [&](const Candidate &each) {
    return each.getRank() < winner.getRank();
  });
  isLastAttempt |= isBeaten;
  return isBeaten;
}

std::string SearchLog::print(MLIRContext *context) const {
  constexpr size_t kMaxRunnersUp = 5;
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "module {\n";
  for (const auto &[name, log] : kernels) {
    if (log.ranking.empty())
      continue;
    stream << "  // Chosen: " << log.ranking.front().describe() << "\n"
           << "  module " << FlatSymbolRefAttr::get(context, name)
           << " attributes {\n    " << kFingerprintAttr << " = \""
           << log.fingerprint << "\",\n    " << ScheduleAttr::kKey << " = "
           << log.ranking.front().schedule.getAttr(context) << "} {}\n";
    for (const Candidate &other :
         ArrayRef(log.ranking).drop_front().take_front(kMaxRunnersUp))
      stream << "  // Runner-up: " << other.describe() << "\n  //   "
             << other.schedule.getAttr(context) << "\n";
  }
  stream << "}\n";
  return text;
}
