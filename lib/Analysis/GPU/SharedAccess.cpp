#include "Analysis/GPU/SharedAccess.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kBankBytes = 4;
/// All 32 banks.
static constexpr int64_t kPassBytes = 128;

/// Whether the index bits `run` are contiguous in memory, in this order, and no
/// other bit moves an element within such a run.
static bool isContiguous(const LinearMap &offsets, ArrayRef<Bits> run,
                         int64_t elementBytes) {
  Bits runBytes = elementBytes << run.size();
  for (Bits bit : LinearMap::identity(offsets.getNumBits()).bases) {
    const Bits *position = llvm::find(run, bit);
    if (position == run.end()
            ? offsets(bit) % runBytes != 0
            : offsets(bit) != elementBytes << (position - run.begin()))
      return false;
  }
  return !llvm::is_contained(run, 0);
}

/// The longest contiguous run of at most `maxBytes` among `candidates`.
static BitList findRun(const LinearMap &offsets, ArrayRef<Bits> candidates,
                       int64_t elementBytes, int64_t maxBytes) {
  BitList run;
  for (int64_t bytes = elementBytes; bytes < maxBytes; bytes *= 2) {
    const Bits *next = llvm::find_if(
        candidates, [&](Bits bit) { return offsets(bit) == bytes; });
    if (next == candidates.end())
      break;
    run.push_back(*next);
  }
  while (!run.empty() && !isContiguous(offsets, run, elementBytes))
    run.pop_back();
  return run;
}

static int64_t countPasses(const SharedAccess &access, const Layout &layout,
                           const LinearMap &offsets, int64_t elementBytes) {
  LinearMap words = LinearMap{access.passBits}.then(offsets);
  for (Bits &base : words.bases)
    base /= kBankBytes;
  LinearMap banks = words;
  for (Bits &base : banks.bases)
    base %= kPassBytes / kBankBytes;
  int64_t conflicts = int64_t{1} << (words.getRank() - banks.getRank());
  int64_t perInstruction = access.registers.getNumInputs();
  int64_t instructions = layout.getNumRegisters() / perInstruction;
  return instructions * conflicts *
         llvm::divideCeilSigned(perInstruction * elementBytes, kBankBytes);
}

/// `ldmatrix` and `stmatrix` move up to four 8x8 matrices of 16-bit values.
/// Lane 8i+j gives the address of row j of matrix i. Each lane then holds one
/// 32-bit piece of a row, or, transposed, of a column.
static std::optional<SharedAccess> matchMatrix(const Layout &layout,
                                               ArrayRef<Bits> registers,
                                               const LinearMap &offsets,
                                               int64_t elementBytes) {
  ArrayRef<Bits> lanes = layout.lane.bases;
  if (elementBytes > kBankBytes || layout.lane.getIgnoredInputs() != 0)
    return std::nullopt;

  SharedAccess access;
  BitList word = findRun(offsets, registers, elementBytes, kBankBytes);
  BitList row = word;
  row.append({lanes[0], lanes[1]});
  // Transposed, two neighbouring bytes travel as one value.
  BitList half = findRun(offsets, registers, elementBytes, 2);
  BitList column = half;
  llvm::append_range(column, lanes.drop_front(2));
  BitList others(registers);
  llvm::erase_if(others,
                 [&](Bits bit) { return llvm::is_contained(half, bit); });
  auto isWhole = [&](ArrayRef<Bits> run) {
    return elementBytes << run.size() == kMaxAccessBytes &&
           isContiguous(offsets, run, elementBytes);
  };
  if (isWhole(row)) {
    access.kind = SharedAccess::Kind::Matrix;
    access.passBits.assign(lanes.drop_front(2));
  } else if (!others.empty() && isWhole(column)) {
    access.kind = SharedAccess::Kind::TransposedMatrix;
    // The lowest bit along the lanes' axis keeps the pairs that MMA wants.
    word = half;
    word.push_back(llvm::is_contained(others, lanes[0] / 2) ? lanes[0] / 2
                                                            : others[0]);
    access.passBits = {word.back(), lanes[0], lanes[1]};
  } else {
    return std::nullopt;
  }
  access.registers.bases = word;
  access.addressLanes.bases = access.passBits;
  for (Bits bit : registers) {
    if (llvm::is_contained(word, bit) ||
        access.addressLanes.getNumBits() == kLaneBits)
      continue;
    access.registers.bases.push_back(bit);
    access.addressLanes.bases.push_back(bit);
  }
  access.addressLanes.bases.resize(kLaneBits);
  return access;
}

SharedAccess SharedAccess::choose(const Layout &layout,
                                  const LinearMap &offsets,
                                  int64_t elementBytes, bool allowMatrix,
                                  Bits apart, ArrayRef<Bits> leading) {
  Bits free = layout.reg.getOutputMask() & ~apart;
  BitList registers;
  for (Bits bit : leading)
    if (std::exchange(free, free & ~bit) & bit)
      registers.push_back(bit);
  registers.append(splitBits(free));
  SharedAccess vector;
  vector.registers.bases =
      findRun(offsets, registers, elementBytes, kMaxAccessBytes);
  vector.addressLanes = layout.lane;
  int64_t laneBytes =
      std::max(kBankBytes, elementBytes << vector.registers.getNumBits());
  vector.passBits.assign(
      ArrayRef(layout.lane.bases)
          .take_front(llvm::Log2_64(kPassBytes / laneBytes)));
  vector.passes = countPasses(vector, layout, offsets, elementBytes);

  if (!allowMatrix || (layout.lane.getOutputMask() & apart))
    return vector;
  std::optional<SharedAccess> matrix =
      matchMatrix(layout, registers, offsets, elementBytes);
  if (!matrix ||
      matrix->registers.getNumBits() <= vector.registers.getNumBits())
    return vector;
  matrix->passes = countPasses(*matrix, layout, offsets, elementBytes);
  return *matrix;
}

/// The runs of index bits that `layout` could move as a piece of 16 bytes.
static SmallVector<BitList>
proposeRuns(const Layout &layout, const Layout &other, int64_t elementBytes) {
  Bits own = layout.reg.getOutputMask();
  Bits common = own & other.reg.getOutputMask();
  BitList commonFirst = splitBits(common);
  commonFirst.append(splitBits(own & ~common));
  SmallVector<BitList> runs = {splitBits(common), commonFirst,
                               layout.reg.bases};

  ArrayRef<Bits> lanes = layout.lane.bases;
  if (layout.lane.getIgnoredInputs() == 0 && elementBytes <= kBankBytes) {
    BitList &row = runs.emplace_back(
        ArrayRef(commonFirst)
            .take_front(llvm::Log2_64(kBankBytes / elementBytes)));
    row.append({lanes[0], lanes[1]});
    runs.emplace_back(lanes.drop_front(2));
  }
  for (BitList &run : runs)
    run.truncate(std::min<size_t>(
        run.size(), llvm::Log2_64(kMaxAccessBytes / elementBytes)));
  return runs;
}

/// The unswizzled layout with the bits of `order` lowest.
static LinearMap arrange(BitList order, const Layout &source,
                         const Layout &target, int64_t elementBytes) {
  Bits sourceRegisters = source.reg.getOutputMask();
  Bits targetRegisters = target.reg.getOutputMask();
  Bits warps = source.warp.getOutputMask() | target.warp.getOutputMask();
  for (Bits group : {source.lane.getOutputMask(), target.lane.getOutputMask(),
                     warps, sourceRegisters & targetRegisters})
    order.append(splitBits(group));

  LinearMap distinct;
  for (Bits bit : order)
    if (bit != 0 && !llvm::is_contained(distinct.bases, bit))
      distinct.bases.push_back(bit);
  return distinct.invert().then(
      getDenseOffsets(distinct.getNumBits(), elementBytes));
}

/// Gives each of `passBits` that does not change the bank a bank bit, at or
/// above `runBytes`, that none of the others changes.
static void spreadOverBanks(LinearMap &offsets, ArrayRef<Bits> passBits,
                            int64_t runBytes) {
  Bits used = LinearMap{BitList(passBits)}.then(offsets).getOutputMask();
  BitList free =
      splitBits((kPassBytes - std::max(runBytes, kBankBytes)) & ~used);
  for (Bits bit : passBits)
    if (bit != 0 && offsets(bit) >= kPassBytes && !free.empty())
      offsets.bases[llvm::Log2_32(bit)] ^= free.pop_back_val();
}

LinearMap tile_gpu::chooseExchangeLayout(const Layout &source,
                                         const Layout &target,
                                         int64_t elementBytes,
                                         bool hasMatrixStore) {
  SmallVector<BitList> runs = proposeRuns(source, target, elementBytes);
  runs.append(proposeRuns(target, source, elementBytes));

  auto write = [&](const LinearMap &offsets) {
    return SharedAccess::choose(source, offsets, elementBytes, hasMatrixStore);
  };
  auto read = [&](const LinearMap &offsets) {
    return SharedAccess::choose(target, offsets, elementBytes, true);
  };
  auto cost = [](const SharedAccess &access, const Layout &layout) {
    return access.passes +
           layout.getNumRegisters() / access.registers.getNumInputs();
  };

  LinearMap best;
  int64_t bestCost = INT64_MAX;
  for (const BitList &run : runs) {
    // The writer's bits pick the banks, and the reader's are XORed into them.
    BitList order = run;
    order.append(write(arrange(run, source, target, elementBytes)).passBits);
    LinearMap offsets = arrange(order, source, target, elementBytes);
    spreadOverBanks(offsets, read(offsets).passBits,
                    elementBytes << run.size());
    int64_t total = cost(write(offsets), source) + cost(read(offsets), target);
    if (total < bestCost) {
      best = offsets;
      bestCost = total;
    }
  }
  return best;
}
