#include "Analysis/GPU/Concatenation.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Each takes instructions of its own.
static constexpr size_t kMaxParts = 16;

static bool onlyRepeats(Operation *op) {
  return isa_and_nonnull<tile::ReshapeOp, tile::BroadcastOp>(op);
}

/// The op whose result `tile` repeats. `index` is carried back to that.
static Operation *findSource(Value tile, LinearMap &index) {
  Operation *op = tile.getDefiningOp();
  for (; onlyRepeats(op); op = op->getOperand(0).getDefiningOp())
    index = index.then(*getSourceIndexMap(op));
  return op;
}

/// The input bit of `index` that is clear just where `condition` holds, or 0.
static Bits findSelector(Value condition, LinearMap index) {
  auto test = dyn_cast_or_null<arith::CmpIOp>(findSource(condition, index));
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      !matchPattern(test.getRhs(), m_Zero()) ||
      !isa_and_nonnull<tile::IotaOp>(findSource(test.getLhs(), index)))
    return 0;
  Bits bit = (index.getNumInputs() - 1) & ~index.getIgnoredInputs();
  return llvm::has_single_bit(bit) ? bit : 0;
}

namespace {
class Matcher {
public:
  explicit Matcher(Value tile) : found{tile} {}

  /// `index` goes from the whole tile to `part`. The selects above `part` have
  /// tested the bits `tested`.
  LogicalResult match(Value part, LinearMap index, Bits tested);

  Concatenation found;
};
} // namespace

LogicalResult Matcher::match(Value part, LinearMap index, Bits tested) {
  Operation *source = findSource(part, index);
  if (auto select = dyn_cast_or_null<arith::SelectOp>(source)) {
    Bits bit = findSelector(select.getCondition(), index);
    bool isNext = tested == 0 || 2 * bit == splitBits(tested).front();
    return success(
        bit != 0 && isNext &&
        succeeded(match(select.getTrueValue(), index, tested | bit)) &&
        succeeded(match(select.getFalseValue(), index, tested | bit)));
  }
  auto load = dyn_cast_or_null<tile::LoadViewOp>(source);
  if (!load || found.loads.size() == kMaxParts)
    return failure();
  if (found.loads.empty())
    found.partBits = tested;
  found.loads.push_back(load);
  auto first = cast<tile::LoadViewOp>(found.loads.front());
  return success(
      tested == found.partBits && load.getView() == first.getView() &&
      load->getBlock() == first->getBlock() &&
      index == LinearMap::compress(~tested, index.getNumBits()) &&
      getNumElements(load.getResult().getType()) == index.getOutputMask() + 1 &&
      tile::getFollowers(load->getResults().back()).empty());
}

/// The selects that `load` reaches as their only user, nearest first.
static SmallVector<Value> findSelects(Operation *load) {
  SmallVector<Value> selects;
  for (Value tile = load->getResult(0); tile.hasOneUse();) {
    Operation *user = *tile.user_begin();
    if (!onlyRepeats(user) && !isa<arith::SelectOp>(user))
      break;
    tile = user->getResult(0);
    if (!onlyRepeats(user))
      selects.push_back(tile);
  }
  return selects;
}

std::optional<Concatenation> Concatenation::of(Operation *load) {
  SmallVector<Value> selects = findSelects(load);
  selects.truncate(std::min<size_t>(selects.size(), llvm::Log2_64(kMaxParts)));
  for (Value tile : llvm::reverse(selects)) {
    Matcher matcher(tile);
    if (succeeded(matcher.match(
            tile,
            LinearMap::identity(getIndexSpace(tile.getType()).getNumBits()),
            0)) &&
        llvm::is_contained(matcher.found.loads, load) &&
        llvm::all_of(matcher.found.loads, [&](Operation *part) {
          return llvm::is_contained(findSelects(part), tile);
        }))
      return matcher.found;
  }
  return std::nullopt;
}

Operation *Concatenation::getLastLoad() const {
  return *llvm::max_element(loads, std::mem_fn(&Operation::isBeforeInBlock));
}

LinearMap Concatenation::getStackedIndex() const {
  LinearMap order{
      splitBits(getIndexSpace(tile.getType()).getMask() & ~partBits)};
  order.bases.append(splitBits(partBits));
  return order.invert();
}
