// Reductions and scans: a tree over the bits of the axis, whose steps stay in
// a thread, cross lanes by shuffles, or cross warps through shared memory.

#include "Analysis/GPU/Scratch.h"
#include "Analysis/GPU/ShapeOps.h"
#include "Analysis/GPU/SharedAccess.h"
#include "Analysis/LoopInvariance.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

#include <map>

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
/// One element of each input.
using Tuple = SmallVector<Value, 2>;
/// This thread's tuples, by the part of their index that registers hold.
using Tuples = std::map<Bits, Tuple>;

class ReductionEmitter {
public:
  ReductionEmitter(KernelEmitter &b, Operation *op, int64_t axis,
                   bool isReversed)
      : b(b), op(op), axis(axis), isReversed(isReversed),
        layout(b.layoutOf(op->getOperand(0))), held(layout),
        space(getIndexSpace(op->getOperand(0).getType())),
        anyOrder(takesAnyOrder(op)), thread(b.getThreadIndex(layout)) {}

  void reduce();
  void scan();

private:
  /// One step of the tree, and the totals of the halves that come first.
  struct Level {
    Bits bit;
    Tuples earlier;
  };

  /// The reduction of all that comes before some elements. The identity is
  /// never used: the maximum of NaNs is NaN, not -inf.
  struct Prefix {
    /// Empty if nothing comes before, in any thread.
    Tuple total;
    /// Whether something comes before in this thread; null if in all.
    Value exists;
  };

  Tuples getInputs() const;
  Tuples reduceInRegisters(ArrayRef<Bits> &bits);
  Tuple extend(const Prefix &prefix, const Tuple &later);
  Prefix extendIf(Value condition, const Prefix &prefix, const Tuple &later);

  void setResults(const Tuples &tuples);
  Tuple combine(const Tuple &earlier, const Tuple &later);
  Tuple select(Value condition, const Tuple &whenTrue, const Tuple &whenFalse);
  Value comesLater(Bits bit);
  Bits getEarlierHalf(Bits bit) const { return isReversed ? bit : 0; }
  Tuples joinRegisters(Tuples &totals, Bits bit);
  Tuples shuffle(Tuples totals, Bits lane);
  Tuples joinLanes(Tuples &totals, Bits bit);
  void joinIntoEarlier(Tuples &totals, Bits lane);
  void joinAndScatter(Tuples &totals, Bits bit, Bits split);
  void spreadFromFirst(Tuples &totals, Bits lanes);
  BitList orderBitsWithinWarp();
  BitList chooseLanesForWarps() const;
  Tuples gatherFromWarps(const Tuples &totals, ArrayRef<Bits> lanes = {});
  void exchangeAtOnce(MutableArrayRef<Registers> partials,
                      const Layout &written, const Layout &read,
                      unsigned indexBits);
  Bits getWarpBits() const {
    return layout.warp.getOutputMask() & space.getMask(axis);
  }

  KernelEmitter &b;
  Operation *op;
  int64_t axis;
  bool isReversed;
  Layout layout;
  /// That of the totals so far, in which lanes may have split the work.
  Layout held;
  IndexSpace space;
  bool anyOrder;
  Value thread;
};
} // namespace

Tuples ReductionEmitter::getInputs() const {
  Tuples tuples;
  for (Value input : op->getOperands())
    for (auto [number, element] : llvm::enumerate(b.get(input)))
      tuples[layout.reg(number)].push_back(element);
  return tuples;
}

void ReductionEmitter::setResults(const Tuples &tuples) {
  for (OpResult result : op->getResults())
    b.set(result, llvm::map_to_vector(tuples, [&](const auto &entry) {
            return entry.second[result.getResultNumber()];
          }));
}

Tuple ReductionEmitter::combine(const Tuple &earlier, const Tuple &later) {
  Block &body = op->getRegion(0).front();
  for (unsigned input : llvm::seq(op->getNumOperands())) {
    b.set(body.getArgument(2 * input), {later[input]});
    b.set(body.getArgument(2 * input + 1), {earlier[input]});
  }
  b.emitBlock(body);
  b.setLoc(op->getLoc());
  return llvm::map_to_vector<2>(
      body.getTerminator()->getOperands(),
      [&](Value yielded) { return b.getScalar(yielded); });
}

Tuple ReductionEmitter::select(Value condition, const Tuple &whenTrue,
                               const Tuple &whenFalse) {
  Tuple selected;
  for (auto [first, second] : llvm::zip(whenTrue, whenFalse))
    selected.push_back(b.select(condition, first, second));
  return selected;
}

/// Whether this thread holds the later of the halves that differ in `bit`.
Value ReductionEmitter::comesLater(Bits bit) {
  return b.equal(b.bitAnd(thread, b.i32(bit)), getEarlierHalf(bit) ^ bit);
}

Tuples ReductionEmitter::joinRegisters(Tuples &totals, Bits bit) {
  Tuples joined;
  Tuples earlier;
  for (Bits index : llvm::make_first_range(totals)) {
    if (index & bit)
      continue;
    Bits first = index | getEarlierHalf(bit);
    earlier[index] = totals.at(first);
    joined[index] = combine(totals.at(first), totals.at(first ^ bit));
  }
  totals = std::move(joined);
  return earlier;
}

/// The totals of the lane whose number differs in the bits `lane`.
Tuples ReductionEmitter::shuffle(Tuples totals, Bits lane) {
  for (Tuple &total : llvm::make_second_range(totals))
    for (Value &element : total)
      element = b.shuffle(element, NVVM::ShflKind::bfly, lane);
  return totals;
}

Tuples ReductionEmitter::joinLanes(Tuples &totals, Bits bit) {
  Tuples others = shuffle(totals, layout.lane.getPreimage(bit));
  Value isLater = comesLater(bit);
  for (auto &[index, own] : totals) {
    const Tuple &other = others.at(index);
    own = combine(select(isLater, other, own), select(isLater, own, other));
  }
  return others;
}

/// Unless the combiner commutes, only the earlier lane gets the right totals.
void ReductionEmitter::joinIntoEarlier(Tuples &totals, Bits lane) {
  Tuples later = shuffle(totals, lane);
  for (auto &[index, own] : totals)
    own = combine(own, later.at(index));
}

/// Of the totals that differ in `split`, each lane goes on with one, and sends
/// the other. That halves this step's shuffles and all later work.
void ReductionEmitter::joinAndScatter(Tuples &totals, Bits bit, Bits split) {
  Value isLater = comesLater(bit);
  Tuples kept, sent;
  for (const auto &[index, low] : totals) {
    if (index & split)
      continue;
    kept[index] = select(isLater, totals.at(index | split), low);
    sent[index] = select(isLater, low, totals.at(index | split));
  }
  Tuples received = shuffle(std::move(sent), layout.lane.getPreimage(bit));
  for (auto &[index, own] : kept)
    own = combine(own, received.at(index));
  totals = std::move(kept);
  llvm::replace(held.lane.bases, bit, split);
  llvm::erase(held.reg.bases, split);
}

/// Gives the totals of the first lane to all that differ from it in `lanes`.
void ReductionEmitter::spreadFromFirst(Tuples &totals, Bits lanes) {
  if (isCommutative(op->getRegion(0)) || lanes == 0)
    return;
  Value first = b.bitAnd(b.role.thread, b.i32((tile::kWarpSize - 1) & ~lanes));
  for (Tuple &total : llvm::make_second_range(totals))
    for (Value &element : total)
      element = b.shuffle(element, NVVM::ShflKind::idx, first);
}

/// The bits of the axis that a warp holds, in the order in which they are
/// joined.
BitList ReductionEmitter::orderBitsWithinWarp() {
  Bits inRegisters = layout.reg.getOutputMask();
  BitList bits = splitBits(space.getMask(axis) & ~getWarpBits());
  // Shuffles are fewest once the registers have been reduced. The halves of a
  // word go last of those, so that one instruction can work on both till then.
  Bits halves = getElementBytes(op->getOperand(0).getType()) == 2 ? 1 : 0;
  if (anyOrder)
    llvm::sort(bits, [&](Bits a, Bits b) {
      return std::tuple(a & ~inRegisters, a & halves, a) <
             std::tuple(b & ~inRegisters, b & halves, b);
    });
  else if (getWarpBits() && !bits.empty() &&
           bits.back() > splitBits(getWarpBits()).front())
    b.fail(op, "needs warps to hold the highest bits of its axis");
  return bits;
}

/// Gives every thread the totals of all the warps along the axis, as if its
/// registers held the warps' bits. Or else `lanes` do, if there are any.
Tuples ReductionEmitter::gatherFromWarps(const Tuples &totals,
                                         ArrayRef<Bits> lanes) {
  // In the scratch the warps' totals are neighbours, for wide reads.
  LinearMap order{splitBits(getWarpBits())};
  order.bases.append(splitBits(space.getMask() & ~space.getMask(axis)));
  LinearMap toScratch;
  for (Bits bit : splitBits(space.getMask()))
    toScratch.bases.push_back(order.getPreimage(bit));
  Layout written = held.map(toScratch);
  BitList warps = written.warp.bases;
  for (Bits &base : warps)
    base &= ~toScratch(getWarpBits());
  BitList readers = layout.lane.then(toScratch).bases;
  for (auto [number, lane] : llvm::enumerate(lanes))
    readers[llvm::Log2_32(lane)] = Bits{1} << number;
  Layout read = Layout::fromThreads(IndexSpace(int64_t{order.getNumInputs()}),
                                    readers, warps);

  SmallVector<Registers> partials(op->getNumOperands());
  for (const Tuple &total : llvm::make_second_range(totals))
    for (auto [ofInput, partial] : llvm::zip_equal(partials, total))
      ofInput.push_back(partial);
  auto scratch = getPlan<AllocationAttr>(op);
  if (!scratch || scratch.getBytes() >= getScratchBytes(op, INT64_MAX)) {
    exchangeAtOnce(partials, written, read, order.getNumBits());
  } else {
    for (auto [number, ofInput] : llvm::enumerate(partials)) {
      if (number != 0)
        b.barrier();
      ofInput = exchange(b, op, ofInput, written, read);
    }
  }

  Tuples gathered;
  for (const Registers &ofInput : partials)
    for (auto [number, partial] : llvm::enumerate(ofInput))
      gathered[order(read.reg(number))].push_back(partial);
  return gathered;
}

/// All the inputs share one barrier.
void ReductionEmitter::exchangeAtOnce(MutableArrayRef<Registers> partials,
                                      const Layout &written, const Layout &read,
                                      unsigned indexBits) {
  SmallVector<SharedWindow> windows;
  Value base = b.getShared(op);
  // With many totals in each thread, neighbouring lanes would share banks.
  constexpr int64_t kManyWritten = 8, kManyRead = 16;
  bool isDense =
      written.getNumRegisters() < kManyWritten &&
      (read.getNumRegisters() < kManyRead || !read.lane.getOutputMask());
  for (auto [type, ofInput] : llvm::zip(op->getOperandTypes(), partials)) {
    int64_t bytes = getElementBytes(type);
    windows.push_back(
        {base, isDense ? getDenseOffsets(indexBits, bytes)
                       : chooseExchangeLayout(
                             written, read, bytes,
                             b.target.has(tile::Feature::MatrixStore))});
    storeShared(b, std::exchange(ofInput, {}), written, windows.back());
    base = b.addBytes(base, getPartialBytes(type, layout, axis));
  }
  b.barrier();
  for (auto [input, ofInput, window] :
       llvm::zip(op->getOperands(), partials, windows))
    loadShared(b, ofInput, b.registerTypeOf(input), read, window);
}

/// The lanes that share the work of joining the warps' totals, by a tree. For a
/// few cheap steps, each thread is quicker alone.
BitList ReductionEmitter::chooseLanesForWarps() const {
  constexpr int64_t kMaxOpsAlone = 12;
  size_t steps = llvm::popcount(getWarpBits());
  BitList free =
      splitBits(layout.lane.then(space.drop(axis)).getIgnoredInputs());
  int64_t ops = std::ssize(op->getRegion(0).front().getOperations()) - 1;
  if (free.size() < steps || steps < 3 ||
      ((int64_t{1} << steps) - 1) * ops <= kMaxOpsAlone)
    return {};
  free.truncate(steps);
  return free;
}

/// If an input counts positions, and the combiner only compares those and picks
/// one, as in an argmax: how they follow from an element's index.
static std::optional<LinearMap> findPositions(OpOperand &input) {
  LinearMap toPosition =
      LinearMap::identity(getIndexSpace(input.get().getType()).getNumBits());
  if (!skipShapeOps(input.get(), toPosition).getDefiningOp<tile::IotaOp>() ||
      !getElementTypeOrSelf(input.get()).isInteger(32))
    return std::nullopt;
  Block &body = input.getOwner()->getRegion(0).front();
  const unsigned number = input.getOperandNumber();
  SetVector<Value> positions(llvm::from_range,
                             body.getArguments().slice(2 * number, 2));
  auto isPosition = [&](Value value) { return positions.contains(value); };
  for (Operation &op : body.without_terminator()) {
    if (op.getNumRegions() != 0)
      return std::nullopt;
    if (llvm::none_of(op.getOperands(), isPosition))
      continue;
    if (!isa<arith::CmpIOp, arith::SelectOp, arith::MinSIOp, arith::MinUIOp,
             arith::MaxSIOp, arith::MaxUIOp>(op) ||
        !llvm::all_of(op.getOperands().take_back(2), isPosition))
      return std::nullopt;
    if (!isa<arith::CmpIOp>(op))
      positions.insert(op.getResult(0));
  }
  for (OpOperand &yielded : body.getTerminator()->getOpOperands())
    if (isPosition(yielded.get()) != (yielded.getOperandNumber() == number))
      return std::nullopt;
  return toPosition;
}

/// Joins the first of `bits`, as long as registers hold them. Among those, the
/// positions are constants, and the thread's part is added once at the end.
Tuples ReductionEmitter::reduceInRegisters(ArrayRef<Bits> &bits) {
  Tuples totals = getInputs();
  SmallVector<std::pair<unsigned, Value>> ownParts;
  for (OpOperand &input : op->getOpOperands()) {
    if (std::optional<LinearMap> toPosition = findPositions(input)) {
      ownParts.emplace_back(input.getOperandNumber(),
                            b.apply(*toPosition, thread));
      for (auto &[index, tuple] : totals)
        tuple[input.getOperandNumber()] = b.i32((*toPosition)(index));
    }
  }
  while (!bits.empty() && (bits.front() & layout.reg.getOutputMask()))
    joinRegisters(totals, bits.consume_front());
  for (auto [number, own] : ownParts)
    for (Tuple &total : llvm::make_second_range(totals))
      total[number] = b.setBits(own, total[number]);
  return totals;
}

void ReductionEmitter::reduce() {
  const BitList order = orderBitsWithinWarp();
  ArrayRef<Bits> bits = order;
  Tuples totals = reduceInRegisters(bits);
  for (Bits bit : bits) {
    // Totals that go on through shared memory may be in any lane.
    Bits spare = held.reg.getOutputMask() & ~space.getMask(axis);
    if (bit & layout.reg.getOutputMask())
      joinRegisters(totals, bit);
    else if (anyOrder && getWarpBits() && spare)
      joinAndScatter(totals, bit, splitBits(spare).front());
    else
      joinIntoEarlier(totals, layout.lane.getPreimage(bit));
  }
  if (!getWarpBits()) {
    spreadFromFirst(totals, layout.lane.getPreimage(space.getMask(axis)));
  } else if (BitList lanes = chooseLanesForWarps(); !lanes.empty()) {
    totals = gatherFromWarps(totals, lanes);
    for (Bits lane : lanes)
      joinIntoEarlier(totals, lane);
    spreadFromFirst(totals, LinearMap{lanes}.getOutputMask());
  } else {
    totals = gatherFromWarps(totals);
    for (Bits bit : splitBits(getWarpBits()))
      joinRegisters(totals, bit);
  }
  // Such a number often bounds a loop. Unless ptxas knows that all lanes have
  // the same, the descriptors of wgmma leave the uniform registers there.
  if (op->getResult(0).getType().isInteger() && tile::holds<WgmmaOp>(b.kernel))
    for (Value &total : totals.begin()->second)
      total = b.shuffle(total, NVVM::ShflKind::idx, 0);
  setResults(totals);
}

Tuple ReductionEmitter::extend(const Prefix &prefix, const Tuple &later) {
  if (prefix.total.empty())
    return later;
  Tuple combined = combine(prefix.total, later);
  return prefix.exists ? select(prefix.exists, combined, later) : combined;
}

ReductionEmitter::Prefix ReductionEmitter::extendIf(Value condition,
                                                    const Prefix &prefix,
                                                    const Tuple &later) {
  if (prefix.total.empty())
    return {later, condition};
  return {select(condition, extend(prefix, later), prefix.total),
          prefix.exists ? LLVM::OrOp::create(b, prefix.exists, condition)
                        : Value()};
}

void ReductionEmitter::scan() {
  Tuples totals = getInputs();
  auto levels = llvm::map_to_vector(orderBitsWithinWarp(), [&](Bits bit) {
    return Level{bit, bit & layout.reg.getOutputMask()
                          ? joinRegisters(totals, bit)
                          : joinLanes(totals, bit)};
  });

  // Going back down the tree, each part learns the reduction of all before it.
  std::map<Bits, Prefix> before;
  for (Bits index : llvm::make_first_range(totals))
    before[index] = {};

  if (Bits warpBits = getWarpBits()) {
    Tuples gathered = gatherFromWarps(totals);
    LinearMap warps{splitBits(warpBits)};
    Bits flip = isReversed ? warpBits : 0;
    Value own = b.bitXor(b.bitAnd(thread, b.i32(warpBits)), b.i32(flip));
    for (Bits position : llvm::seq(warps.getNumInputs() - 1)) {
      Value isBefore =
          b.compare(LLVM::ICmpPredicate::ult, b.i32(warps(position)), own);
      for (auto &[index, prefix] : before)
        prefix = extendIf(isBefore, prefix,
                          gathered.at(index | (warps(position) ^ flip)));
    }
  }

  for (const Level &level : llvm::reverse(levels)) {
    std::map<Bits, Prefix> halves;
    for (const auto &[index, prefix] : before) {
      const Tuple &earlier = level.earlier.at(index);
      if (level.bit & layout.reg.getOutputMask()) {
        Bits first = index | getEarlierHalf(level.bit);
        halves[first] = prefix;
        halves[first ^ level.bit] = {extend(prefix, earlier), nullptr};
      } else {
        halves[index] = extendIf(comesLater(level.bit), prefix, earlier);
      }
    }
    before = std::move(halves);
  }

  Tuples results = getInputs();
  for (auto &[index, element] : results)
    element = extend(before.at(index), element);
  setResults(results);
}

static void emitReduce(KernelEmitter &b, tile::ReduceOp op) {
  ReductionEmitter(b, op, static_cast<int64_t>(op.getDim()), false).reduce();
}

static void emitScan(KernelEmitter &b, tile::ScanOp op) {
  ReductionEmitter(b, op, static_cast<int64_t>(op.getDim()), op.getReverse())
      .scan();
}

void tile_gpu::addReductionPatterns(EmitPatterns &patterns) {
  patterns.add(emitReduce).add(emitScan);
}
