#include "Analysis/GPU/LayoutChoice.h"
#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/MixedLayouts.h"
#include "Analysis/GPU/MmaOperands.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <set>

using namespace mlir;
using namespace mlir::tile_gpu;

/// Above that of any load.
static constexpr int64_t kMmaWeight = int64_t{1} << 40;
/// How many copies of a tile are made before further demands are converted.
static constexpr size_t kMaxCopies = 16;
/// How many producers are searched for a way to meet a demand.
static constexpr int kSearchBudget = 32;

static constexpr int64_t kLongBytes = 8;

static bool isTile(Value value) {
  return isa<RankedTensorType>(value.getType());
}

/// The tile whose layout is the one that `op` works in.
static Value getWorkingTile(Operation *op) {
  if (op->getNumResults() > 0 && isTile(op->getResult(0)) &&
      !isa<tile::ReduceOp>(op))
    return op->getResult(0);
  auto tiles = llvm::make_filter_range(op->getOperands(), isTile);
  return tiles.empty() ? Value() : *tiles.begin();
}

/// Whether `op` can work in any layout, at no cost of its own.
static bool isFlexible(Operation *op) {
  return !getPointers(op) &&
         !isa<WgmmaOp, MmaSyncOp, WgmmaWaitOp, tile::ReduceOp, tile::ScanOp>(
             op) &&
         (isa<LoadSharedOp>(op) || isMemoryEffectFree(op));
}

static int64_t getNumWarps(Value value) {
  return getNumWarps(&value.getParentBlock()->front());
}

/// Whether `mma` is a GEMM of its own, and tall enough to be split both ways.
static bool onlyAccumulates(MmaSyncOp mma) {
  return isa<BlockArgument>(mma.getAcc()) &&
         isa<BufferType>(mma.getLhs().getType()) &&
         mma.getType().getShape().drop_back().back() >= fragments::kGroupRows;
}

LayoutChoice::LayoutChoice(tile::EntryOp kernel) {
  // Such kernels go on to reduce rows, or to use them as an operand.
  int64_t mmas = 0;
  bool mayChain = false;
  kernel.walk([&](Operation *op) {
    if (auto mma = dyn_cast<MmaSyncOp>(op)) {
      ++mmas;
      mayChain |= !onlyAccumulates(mma);
    }
    keepsRowsInWarps |= (mmas > 1 && mayChain) || isa<tile::ReduceOp>(op);
    noteCrossing(op);
    if (isa<tile::LoadPtrOp>(op) && getPlan<AccessAttr>(op) &&
        getElementBytes(op->getResult(0).getType()) < kLongBytes)
      shortLoads.try_emplace(tile::getTileShape(op->getResult(0).getType()),
                             op);
  });

  spreadOpinions(kernel);
  unified = unifyMixedLayouts(kernel, [&](Value tile) {
    auto found = opinions.find(tile);
    return found == opinions.end() ? nullptr : &found->second.layout;
  });
  if (!unified.empty()) {
    opinions.clear();
    spreadOpinions(kernel);
  }

  // The first round only learns what loop bodies want of carried tiles.
  spreadDemands(kernel.getBody(), /*isFinal=*/false);
  demands.clear();
  spreadDemands(kernel.getBody(), /*isFinal=*/true);
}

void LayoutChoice::noteCrossing(Operation *op) {
  auto note = [&](Type large, Type small, Bits along) -> Crossings & {
    Crossings &known = crossings[getNumElements(large)];
    for (Bits bit : splitBits(along))
      known.elements[llvm::Log2_32(bit)] += getNumElements(small);
    return known;
  };
  if (auto reduce = dyn_cast<tile::ReduceOp>(op)) {
    Type input = op->getOperand(0).getType();
    Bits along = getIndexSpace(input).getMask(reduce.getDim());
    note(input, op->getResult(0).getType(), along).reduced |= along;
  } else if (isa<tile::BroadcastOp>(op) &&
             isa<FloatType>(getElementTypeOrSelf(op->getResult(0)))) {
    // Integers are mostly indices, which each warp makes for itself.
    note(op->getResult(0).getType(), op->getOperand(0).getType(),
         getSourceIndexMap(op)->getIgnoredInputs());
  }
}

/// Warps trade a bit for one that registers hold, if far less crosses that. So
/// a few long rows that are mixed with each other are split by columns.
Layout LayoutChoice::avoidCrossings(Operation *access, Layout layout) const {
  constexpr int64_t kFarLess = 8;
  Type tile = getPointers(access).getType();
  auto known = crossings.find(getNumElements(tile));
  if (known == crossings.end() || isa<AsyncCopyOp>(access))
    return layout;
  auto getCost = [&](Bits bit) {
    return known->second.elements[llvm::Log2_32(bit)];
  };
  IndexSpace space = getIndexSpace(tile);
  Bits run = space.at(getPlan<AccessAttr>(access).getAxis(),
                      getAccessWidth(access, layout) - 1);
  BitList spare = splitBits(layout.reg.getOutputMask() & ~run);
  Bits reduced = known->second.reduced;
  for (Bits &base : llvm::reverse(layout.warp.bases)) {
    auto cheaper = llvm::find_if(llvm::reverse(spare), [&](Bits bit) {
      // Warps take a reduced bit only for another, as in a norm's gradient.
      return base != 0 && (!(bit & reduced) || (base & reduced)) &&
             kFarLess * getCost(bit) < getCost(base);
    });
    if (cheaper != spare.rend()) {
      base = *cheaper;
      llvm::erase(spare, base);
    }
  }
  return Layout::fromThreads(space, layout.lane.bases, layout.warp.bases);
}

ArrayRef<Layout> LayoutChoice::getLayouts(Operation *op) const {
  auto found = chosen.find(op);
  return found == chosen.end() ? ArrayRef<Layout>() : found->second;
}

Layout LayoutChoice::getOperandLayout(OpOperand &operand,
                                      const Layout &working) const {
  Operation *op = operand.getOwner();
  if (std::optional<LinearMap> toSource = getSourceIndexMap(op))
    return working.map(*toSource);
  if (isa<tile::PrintOp>(op))
    return getNaturalLayout(operand.get());
  if (isa<WgmmaOp, MmaSyncOp>(op) && operand.getOperandNumber() < 2) {
    Type type = operand.get().getType();
    auto fragment =
        operand.getOperandNumber() == 0 ? fragments::lhs : fragments::rhs;
    return fragment(tile::getTileShape(type), getElementBytes(type),
                    tile::getTileShape(op->getResult(0).getType()), working);
  }
  if (isa<MmaSyncOp>(op) && operand.getOperandNumber() > 2)
    return getScaleLayout(operand, working);
  return working;
}

Layout LayoutChoice::getResultLayout(Operation *op, const Layout &working) {
  if (auto reduce = dyn_cast<tile::ReduceOp>(op))
    return working.map(
        getIndexSpace(op->getOperand(0).getType()).drop(reduce.getDim()));
  return working;
}

Layout LayoutChoice::getNaturalLayout(Value value) const {
  if (std::optional<Opinion> opinion = getWeightiest(value))
    return opinion->layout;
  return getDefaultLayout(value.getType(), ::getNumWarps(value));
}

std::optional<LayoutChoice::Opinion>
LayoutChoice::getWeightiest(ValueRange values) const {
  std::optional<Opinion> best;
  for (Value value : values) {
    auto found = opinions.find(value);
    if (found != opinions.end() &&
        (!best || found->second.weight > best->weight))
      best = found->second;
  }
  return best;
}

void LayoutChoice::offer(Value value, const Opinion &opinion) {
  std::optional<Opinion> held = getWeightiest(value);
  if (!isTile(value) || (held && held->weight >= opinion.weight))
    return;
  opinions[value] = opinion;
  changed.push_back(value);
}

std::optional<LayoutChoice::Opinion>
LayoutChoice::formOpinion(Operation *op) const {
  Value working = getWorkingTile(op);
  if (!working || isa<tile::BroadcastOp>(op))
    return std::nullopt;
  Type type = working.getType();

  if (isa<WgmmaOp, MmaSyncOp>(op)) {
    using fragments::WarpSplit;
    WarpSplit split = keepsRowsInWarps ? WarpSplit::Rows : WarpSplit::Square;
    return Opinion{
        getAccumulatorLayout(op, isa<WgmmaOp>(op) ? WarpSplit::Groups : split),
        kMmaWeight};
  }

  if (isa<TmemLoadOp, TmemStoreOp>(op))
    return Opinion{getTensorMemoryLayout(op), kMmaWeight};

  std::optional<Opinion> inherited = getWeightiest(op->getOperands());
  if (getPointers(op)) {
    if (inherited ? suitsAccess(op, inherited->layout)
                  : op->hasAttr(kScatteredAttr))
      return inherited;
    // Long indices go where their values are, even if they only meet through
    // reductions, as in a sort.
    if (Operation *values = shortLoads.lookup(tile::getTileShape(type));
        values && isa<tile::LoadPtrOp>(op) &&
        getElementBytes(type) == kLongBytes &&
        getElementTypeOrSelf(type).isInteger() &&
        getNumWarps(values) == getNumWarps(op) &&
        suitsAccess(op, getCoalescedLayout(values)))
      return Opinion{avoidCrossings(values, getCoalescedLayout(values)),
                     getNumElements(type) * 2 * kMaxAccessBytes};
    // Among loads of one shape the longest runs win, since they suit them all.
    return Opinion{avoidCrossings(op, getCoalescedLayout(op)),
                   getNumElements(type) * 2 * kMaxAccessBytes +
                       getPlan<AccessAttr>(op).getWidth()};
  }
  if (isa<tile::ReduceOp, tile::ScanOp>(op)) {
    Opinion opinion = inherited.value_or(Opinion{getNaturalLayout(working), 0});
    return Opinion{adaptToReduction(op, opinion.layout), opinion.weight};
  }
  if (inherited && isa<tile::PermuteOp>(op))
    inherited->layout = inherited->layout.map(getSourceIndexMap(op)->invert());
  if (auto common = unified.find(op); inherited && common != unified.end())
    inherited->layout = common->second;
  return inherited;
}

void LayoutChoice::passOn(const Step &step) {
  if (const auto *value = std::get_if<tile::Channel>(&step)) {
    for (OpOperand *source : value->sources)
      if (std::optional<Opinion> opinion = getWeightiest(source->get()))
        for (Value reader : value->sinks)
          offer(reader, *opinion);
    return;
  }
  Operation *op = std::get<Operation *>(step);
  if (std::optional<Opinion> opinion = formOpinion(op))
    for (Value result : op->getResults())
      offer(result, {getResultLayout(op, opinion->layout), opinion->weight});
}

/// Sweeps in program order, over the steps whose inputs have changed.
void LayoutChoice::spreadOpinions(tile::EntryOp kernel) {
  std::vector<Step> steps;
  DenseMap<Value, SmallVector<size_t, 2>> readers;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool isTerminator = op->hasTrait<OpTrait::IsTerminator>();
    for (const tile::Channel &value :
         tile::getChannels(isTerminator ? op->getParentOp() : op)) {
      for (OpOperand *source : value.sources)
        readers[source->get()].push_back(steps.size());
      steps.emplace_back(value);
    }
    if (isTerminator || tile::hasChannels(op))
      return;
    for (Value operand : op->getOperands())
      readers[operand].push_back(steps.size());
    steps.emplace_back(op);
  });

  auto all = llvm::seq(steps.size());
  std::set<size_t> pending(all.begin(), all.end());
  for (size_t last = 0; !pending.empty();) {
    auto next = pending.lower_bound(last);
    last =
        pending.extract(next == pending.end() ? pending.begin() : next).value();
    passOn(steps[last++]);
    for (Value value : std::exchange(changed, {}))
      for (size_t reader : readers[value])
        pending.insert(reader);
  }
}

bool LayoutChoice::canProduce(Value value, const Layout &layout,
                              int &budget) const {
  std::optional<Opinion> opinion = getWeightiest(value);
  if (!opinion || opinion->layout == layout)
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || --budget < 0)
    return false;
  if (getPointers(op) ? !suitsAccess(op, layout) : !isFlexible(op))
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    return !isTile(operand.get()) ||
           canProduce(operand.get(), getOperandLayout(operand, layout), budget);
  });
}

void LayoutChoice::demand(Value value, const Layout &layout) {
  if (!isTile(value))
    return;
  SmallVector<Layout, 1> &layouts = demands[value];
  if (!llvm::is_contained(layouts, layout))
    layouts.push_back(layout);
}

SmallVector<Layout, 1> LayoutChoice::choose(Operation *op, bool isFinal) const {
  Value working = getWorkingTile(op);
  if (!working)
    return {};
  bool isResult = working.getDefiningOp() == op;
  SmallVector<Layout, 1> wanted;
  if (isResult)
    wanted = demands.lookup(working);

  std::optional<Opinion> opinion = formOpinion(op);
  if (!opinion) {
    if (isa<StageOp, StoreSharedOp>(op)) {
      Value buffer = isa<StageOp>(op) ? op->getResult(0) : op->getOperand(1);
      if (std::optional<Layout> transposing =
              getTransposingLayout(working, cast<BufferType>(buffer.getType()),
                                   tile_gpu::getNumWarps(op)))
        return {*transposing};
    }
    if (wanted.empty() && isFinal)
      return {getNaturalLayout(working)};
    wanted.truncate(std::min(wanted.size(), isFlexible(op) ? kMaxCopies : 1));
    return wanted;
  }
  if (!llvm::is_contained(wanted, opinion->layout) &&
      (getPointers(op) || isFlexible(op))) {
    for (const Layout &layout : wanted) {
      int budget = kSearchBudget;
      if (canProduce(working, layout, budget) &&
          (!getPointers(op) || suitsAccess(op, layout)))
        return {layout};
    }
  }
  return {opinion->layout};
}

void LayoutChoice::decideCarried(const tile::Channel &value, bool isFinal) {
  Value first = value.sinks.front();
  if (!isTile(first) || carried.contains(first))
    return;
  std::optional<Layout> layout;
  for (Value reader : llvm::reverse(value.sinks))
    if (demands.contains(reader))
      layout = demands[reader].front();
  if (opinions.contains(first) || (isFinal && !layout))
    layout = getNaturalLayout(first);
  if (layout)
    for (Value reader : value.sinks)
      carried[reader] = *layout;
}

void LayoutChoice::spreadDemands(Region &region, bool isFinal) {
  if (region.empty())
    return;
  for (Operation &op : llvm::reverse(region.front())) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      continue;
    if (!isa<RolesOp, scf::ForOp, scf::WhileOp, scf::IfOp>(op)) {
      chosen[&op] = choose(&op, isFinal);
      for (const Layout &working : chosen[&op])
        for (OpOperand &operand : op.getOpOperands())
          if (isTile(operand.get()))
            demand(operand.get(), getOperandLayout(operand, working));
      continue;
    }

    SmallVector<tile::Channel> flows = tile::getChannels(&op);
    auto demandSources = [&](bool mayWait) {
      for (const tile::Channel &value : flows) {
        Value first = value.sinks.front();
        if (!mayWait || opinions.contains(first))
          decideCarried(value, isFinal);
        if (carried.contains(first))
          for (OpOperand *source : value.sources)
            demand(source->get(), carried[first]);
      }
    };
    demandSources(/*mayWait=*/!isFinal && !isa<scf::IfOp>(op));
    // What the body of a while loop wants goes back through its test.
    for (Region &nested : llvm::reverse(op.getRegions())) {
      spreadDemands(nested, isFinal);
      demandSources(/*mayWait=*/false);
    }
  }
}
