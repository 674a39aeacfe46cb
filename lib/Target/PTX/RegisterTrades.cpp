#include "Target/PTX/RegisterTrades.h"
#include "TileDialect/Support/Target.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr StringLiteral kSchedulingBarrier = "\n\tpmevent.mask \t0;";
static constexpr StringLiteral kThreads = "\n.reqntid ", kLimit = "\n.maxnreg ";

/// A thread gets its registers in steps of so many.
static constexpr int64_t kRegisterStep = 8;

/// 0 if the kernel does not say.
static int64_t countThreads(StringRef ptx) {
  int64_t threads = 0;
  ptx.split(kThreads).second.consumeInteger(10, threads);
  return threads;
}

std::string tile::withoutSchedulingBarriers(StringRef ptx) {
  return llvm::join(llvm::split(ptx, kSchedulingBarrier), "");
}

/// In place of any limit that there is.
static std::string limitRegisters(StringRef ptx, int64_t limit) {
  const size_t place = ptx.find(kThreads);
  const size_t old = ptx.find(kLimit, place);
  const size_t start = old == StringRef::npos ? place : old;
  const size_t end = old == StringRef::npos ? place : ptx.find('\n', old + 1);
  return (ptx.take_front(start) + kLimit + Twine(limit) + ptx.drop_front(end))
      .str();
}

/// Left alone, ptxas often takes some registers more than let 12, 16, 32 or 64
/// warps share an SM. This holds it to that count.
static std::optional<RegisterTrade>
tradeForBlocks(StringRef ptx, const KernelResources &used,
               const AssemblerOptions &options) {
  constexpr int64_t kMaxSpillBytes = 32, kNearMiss = 8;
  const int64_t fewest = options.fewestRegisters;
  const int64_t threads = countThreads(ptx), registers = used.registers;
  if (fewest == 0 || threads == 0)
    return std::nullopt;
  for (const auto [limit, most] : {std::pair(168, 224), std::pair(128, 176),
                                   std::pair(64, 112), std::pair(32, 64)}) {
    const bool isAllowed = limit >= fewest;
    // A few registers are not worth the loads that they keep in flight.
    if ((!isAllowed && registers > limit + kNearMiss) ||
        registers <= std::max(limit, 48) || registers > most)
      continue;
    const int64_t before = kRegistersPerSM / (registers * threads),
                  after = kRegistersPerSM / (limit * threads);
    const bool maySpill = isAllowed && !options.avoidsAllSpills &&
                          2 * after >= 3 * before && limit > 32;
    if (after > before)
      return RegisterTrade{
          limitRegisters(withoutSchedulingBarriers(ptx), limit), limit,
          maySpill ? kMaxSpillBytes : 0};
  }
  return std::nullopt;
}

/// With its scheduling barriers, a kernel has more loads in flight. That is
/// worth registers, unless they would leave a block alone on its SM, or few
/// warps with far more each.
static std::optional<RegisterTrade> tradeForLoads(StringRef ptx,
                                                  const KernelResources &used) {
  // If it takes as many, or a few more, ptxas had sunk no load.
  constexpr int64_t kFewRegisters = 8, kManyRegisters = 128;
  const int64_t threads = countThreads(ptx);
  if (threads == 0 || !ptx.contains(kSchedulingBarrier))
    return std::nullopt;
  const int64_t share = kRegistersPerSM / threads;
  const int64_t most =
      std::min<int64_t>(used.registers <= share / 2 ? share / 2 : share,
                        std::max(used.registers * 3 / 2, kManyRegisters));
  // Fewer are of use only if they make room for another block.
  const int64_t steps = share / kRegisterStep;
  const int64_t blocks =
      steps / llvm::divideCeilSigned(std::max<int64_t>(used.registers, 1),
                                     kRegisterStep);
  const int64_t roomy = steps / (blocks + 1) * kRegisterStep;
  return RegisterTrade{ptx.str(), most, 0,
                       llvm::seq(roomy + 1, used.registers + kFewRegisters)};
}

/// With no limit, ptxas may spill a little for the sake of another block. This
/// names one that leaves it more registers.
static std::optional<RegisterTrade>
tradeForNoSpill(StringRef ptx, const KernelResources &used) {
  constexpr int64_t kMaxRegisters = 255;
  const int64_t threads = countThreads(ptx);
  if (used.spillStoreBytes == 0 || threads == 0 || ptx.contains(kLimit))
    return std::nullopt;
  const int64_t limit =
      std::min({used.registers * 3 / 2 / kRegisterStep * kRegisterStep,
                kRegistersPerSM / threads / kRegisterStep * kRegisterStep,
                kMaxRegisters});
  if (limit <= used.registers)
    return std::nullopt;
  return RegisterTrade{limitRegisters(withoutSchedulingBarriers(ptx), limit),
                       limit};
}

SmallVector<RegisterTrade, 2>
tile::proposeTrades(StringRef ptx, ArrayRef<KernelResources> kernels,
                    const AssemblerOptions &options) {
  SmallVector<RegisterTrade, 2> trades;
  if (kernels.size() == 1)
    for (const std::optional<RegisterTrade> &trade :
         {tradeForBlocks(ptx, kernels.front(), options),
          options.avoidsAllSpills ? tradeForNoSpill(ptx, kernels.front())
                                  : std::nullopt,
          tradeForLoads(ptx, kernels.front())})
      if (trade)
        trades.push_back(*trade);
  return trades;
}
