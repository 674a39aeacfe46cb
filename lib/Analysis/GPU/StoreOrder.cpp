#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/Channels.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

using Waits = llvm::MapVector<Operation *, bool>;

bool tile_gpu::isBulkSum(Operation *op) {
  auto sum = dyn_cast<tile::AtomicRedViewOp>(op);
  return sum && sum.getMode() == tile::AtomicMode::AddF &&
         sum.getOrder() == tile::MemoryOrder::Relaxed &&
         sum.getScope() != tile::MemoryScope::System &&
         isa<Float16Type, BFloat16Type, Float32Type>(
             getElementTypeOrSelf(sum.getValue()));
}

bool tile_gpu::goesByTma(Operation *op) {
  return getPlan<BulkStoreAttr>(op) != nullptr;
}

static auto getTokens(Operation *op) {
  return llvm::make_filter_range(op->getOperands(), [](Value operand) {
    return isa<tile::TokenType>(operand.getType());
  });
}

/// Such a load has ended for the whole block when any thread is past it.
static bool isRingLoad(Operation *op) {
  auto stream = getPlan<StreamAttr>(op);
  return stream && stream.getParts() == 1;
}

/// Visits the ops before `token`, and those before each op for which `visit`
/// gives true. A token with no known source counts as the op that holds it.
static void walkHistory(Value token, function_ref<bool(Operation *)> visit) {
  SetVector<Value> tokens;
  if (token)
    tokens.insert(token);
  for (size_t next = 0; next < tokens.size(); ++next) {
    Value current = tokens[next];
    Operation *op = current.getDefiningOp();
    if (std::optional<tile::Channel> carried = tile::getChannelInto(current))
      for (OpOperand *source : carried->sources)
        tokens.insert(source->get());
    else if (!op)
      visit(current.getParentBlock()->getParentOp());
    else if (isa<tile::JoinTokensOp, tile::MakeTokenOp>(op) || visit(op))
      tokens.insert_range(getTokens(op));
  }
}

static SetVector<Operation *> findSources(Value token) {
  SetVector<Operation *> sources;
  walkHistory(token, [&](Operation *op) {
    if (!isRingLoad(op))
      sources.insert(op);
    return isRingLoad(op);
  });
  return sources;
}

SetVector<Operation *> tile_gpu::findPredecessors(Operation *access) {
  return findSources(tile::getInputToken(access));
}

SetVector<Operation *> tile_gpu::findSuccessors(Operation *access) {
  SetVector<Operation *> successors;
  SetVector<Value> tokens;
  tokens.insert(access->getResults().back());
  for (size_t next = 0; next < tokens.size(); ++next) {
    for (OpOperand &use : tokens[next].getUses()) {
      if (std::optional<tile::Channel> carried = tile::getChannelFrom(use))
        tokens.insert_range(carried->sinks);
      else if (isa<tile::JoinTokensOp>(use.getOwner()))
        tokens.insert(use.getOwner()->getResult(0));
      else
        successors.insert(use.getOwner());
    }
  }
  return successors;
}

bool tile_gpu::followsRingLoad(Operation *store) {
  bool found = false;
  walkHistory(tile::getInputToken(store), [&](Operation *op) {
    found |= isRingLoad(op);
    return !found;
  });
  return found;
}

static bool followsWriteByThreads(Operation *store) {
  bool found = false;
  walkHistory(tile::getInputToken(store), [&](Operation *op) {
    found |= !tile::isWeakLoad(op) && !goesByTma(op);
    return !found;
  });
  return found;
}

/// `index` as a value, which may be null, plus a constant.
static std::pair<Value, APInt> splitConstant(Value index) {
  APInt constant;
  if (matchPattern(index, m_ConstantInt(&constant)))
    return {nullptr, constant};
  if (auto sum = index.getDefiningOp<arith::AddIOp>();
      sum && matchPattern(sum.getRhs(), m_ConstantInt(&constant)))
    return {sum.getLhs(), constant};
  return {index, APInt(tile::getValueBits(index.getType()), 0)};
}

/// Whether constant sizes and strides give each element an address of its own.
static bool hasNoOverlap(const ArrayOperands &array) {
  SmallVector<std::pair<uint64_t, uint64_t>> axes;
  for (auto [stride, size] : llvm::zip(array.strides, array.sizes))
    if (getUnsignedConstant(size) != 1)
      axes.emplace_back(getUnsignedConstant(stride).value_or(0),
                        getUnsignedConstant(size).value_or(-1));
  llvm::sort(axes);
  uint64_t span = 1;
  for (auto [stride, size] : axes)
    if (std::exchange(span, llvm::SaturatingMultiply(stride, size)) > stride)
      return false;
  return true;
}

/// Whether two indices of an axis, on which tiles do not overlap, `differ`.
static bool areApart(Operation *one, Operation *other,
                     function_ref<bool(Value, Value)> differ) {
  ViewAccess a = *ViewAccess::of(one), b = *ViewAccess::of(other);
  // Where an array overlaps itself, even one sum adds in no fixed order.
  bool commute = isBulkSum(one) && isBulkSum(other);
  return a.view == b.view && (commute || hasNoOverlap(a.array)) &&
         llvm::any_of(llvm::seq(std::ssize(a.indices)), [&](int64_t axis) {
           return a.type.getStep(axis) >= a.type.getTileShape()[axis] &&
                  a.indices[axis].getType() == b.indices[axis].getType() &&
                  differ(a.indices[axis], b.indices[axis]);
         });
}

static bool areApartInOneIteration(Operation *one, Operation *other) {
  return areApart(one, other, [](Value a, Value b) {
    auto [aValue, aConstant] = splitConstant(a);
    auto [bValue, bConstant] = splitConstant(b);
    return aValue == bValue && aConstant != bConstant;
  });
}

static bool areApartInTwoIterations(Operation *one, Operation *other,
                                    scf::ForOp loop) {
  auto countsIterations = [&](Value index) {
    Value counter = loop.getInductionVar();
    auto sum = index.getDefiningOp<arith::AddIOp>();
    return index == counter ||
           (sum && llvm::is_contained(sum->getOperands(), counter) &&
            llvm::any_of(sum->getOperands(), [&](Value term) {
              return loop.isDefinedOutsideOfLoop(term);
            }));
  };
  return loop.isDefinedOutsideOfLoop(ViewAccess::of(one)->view) &&
         areApart(one, other, [&](Value a, Value b) {
           return a == b && countsIterations(a);
         });
}

/// Where `store` must wait for what it follows: at itself, at the loop that
/// holds it if all of that comes from outside, or nowhere.
static Operation *findWaitFor(Operation *store, const Waits &waits) {
  auto loop = dyn_cast_or_null<scf::ForOp>(
      store->getParentOfType<LoopLikeOpInterface>().getOperation());
  bool followsOutside = false;
  // With each token, whether it may come from an earlier iteration.
  SetVector<std::pair<Value, unsigned>> tokens;
  for (Value token : getTokens(store))
    tokens.insert({token, false});
  for (size_t next = 0; next < tokens.size(); ++next) {
    auto [token, isEarlier] = tokens[next];
    Operation *op = token.getDefiningOp();
    if (loop && loop.isDefinedOutsideOfLoop(token)) {
      followsOutside |= !findSources(token).empty();
    } else if (auto carried = tile::getChannelInto(token)) {
      Operation *owner = op ? op : token.getParentBlock()->getParentOp();
      if (owner != loop && !isa<scf::IfOp>(owner)) {
        if (!findSources(token).empty())
          return store;
        continue;
      }
      for (OpOperand *source : carried->sources)
        tokens.insert({source->get(), isEarlier || owner == loop});
    } else {
      bool onlyPasses = op && (isa<tile::JoinTokensOp, tile::MakeTokenOp>(op) ||
                               isRingLoad(op));
      if (!onlyPasses && !(op && goesByTma(op) &&
                           (isEarlier ? areApartInTwoIterations(op, store, loop)
                                      : areApartInOneIteration(op, store))))
        return store;
      if (!waits.contains(op))
        for (Value earlier : getTokens(op))
          tokens.insert({earlier, isEarlier});
    }
  }
  return followsOutside ? loop.getOperation() : nullptr;
}

Waits tile_gpu::findStoreWaits(tile::EntryOp kernel) {
  Waits waits;
  kernel.walk([&](Operation *store) {
    if (!goesByTma(store))
      return;
    if (Operation *place = findWaitFor(store, waits))
      waits[place] |= followsWriteByThreads(store);
    for (Operation *later : findSuccessors(store)) {
      if (goesByTma(later))
        continue;
      for (Operation *op = later->getParentOp(); !op->isAncestor(store);
           op = op->getParentOp())
        if (isa<LoopLikeOpInterface>(op))
          later = op;
      waits.try_emplace(later, false);
    }
  });
  return waits;
}

bool tile_gpu::isOrderedWrite(Operation *op) {
  if (auto store = dyn_cast<TmaStoreOp>(op))
    return store.getFollowsRing();
  return isa<TmaStoreWaitOp>(op) ||
         (tile::getInputToken(op) && !tile::isWeakLoad(op));
}
