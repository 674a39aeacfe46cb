#include "Analysis/GPU/Conflicts.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/Origins.h"
#include "TileDialect/Analysis/TokenOrder.h"

using namespace mlir;
using namespace mlir::tile_gpu;

namespace {
enum class Kind : uint8_t {
  Read,
  Write,
  /// By the first thread alone, whose own order holds anyway.
  ScalarWrite
};

struct Class {
  Kind kind;
  /// Null, or those of a weak access and the one parameter that they come from.
  Value pointers, parameter;
  /// Whether each element is in one thread only.
  bool isSpread = false;

  bool operator==(const Class &) const = default;
};
} // namespace

static std::optional<Kind> getKind(Operation *op) {
  // Every thread waits for the kernels before, so that hides no write.
  if (llvm::none_of(op->getResultTypes(), llvm::IsaPred<tile::TokenType>) ||
      op->getNumRegions() != 0 || isMemoryEffectFree(op) ||
      isa<tile::WaitForPrerequisitesOp>(op))
    return std::nullopt;
  if (auto store = dyn_cast<tile::StorePtrOp>(op);
      store && store.getOrder() == tile::MemoryOrder::Weak &&
      getNumElements(store.getValue().getType()) == 1)
    return Kind::ScalarWrite;
  return hasEffect<MemoryEffects::Write>(op) ? Kind::Write : Kind::Read;
}

static Class classify(Operation *op, Kind kind) {
  if (!isa<tile::LoadPtrOp, tile::StorePtrOp>(op) ||
      tile::getMemoryOrder(op) != tile::MemoryOrder::Weak)
    return {kind};
  Value pointers = getPointers(op);
  SmallVector<Value> roots = tile::findAddressRoots(pointers);
  if (roots.size() != 1 || !getParameterNumber(roots.front()))
    return {kind};
  const bool isSpread = isa<RankedTensorType>(pointers.getType()) &&
                        getLayout(pointers.getType(), getNumWarps(op))
                                .getThreadMap()
                                .getIgnoredInputs() == 0;
  return {kind, pointers, roots.front(), isSpread};
}

static bool conflict(const Class &earlier, const Class &later) {
  if (earlier.kind == later.kind && later.kind != Kind::Write)
    return false;
  if (!earlier.pointers || !later.pointers)
    return true;
  // A thread has the order of its own accesses.
  if (earlier.parameter == later.parameter)
    return earlier.pointers != later.pointers || !later.isSpread;
  Type first = earlier.pointers.getType(), second = later.pointers.getType();
  if (tile::getTileShape(first) != tile::getTileShape(second) ||
      getElementTypeOrSelf(first) != getElementTypeOrSelf(second))
    return false;
  return first != second || !later.isSpread;
}

Conflicts::Conflicts(tile::EntryOp kernel) {
  const bool mayTellApart = kernel->hasAttr(kAliasesInPlaceAttr);
  // These have room even when the rest is taken.
  SmallVector<Class> classes{{Kind::Read}, {Kind::Write}, {Kind::ScalarWrite}};
  SmallVector<std::pair<Operation *, size_t>> members;
  kernel.walk([&](Operation *op) {
    const std::optional<Kind> kind = getKind(op);
    if (!kind)
      return;
    const bool hasRoom = classes.size() < std::numeric_limits<Classes>::digits;
    const Class own =
        mayTellApart && hasRoom ? classify(op, *kind) : Class{*kind};
    members.emplace_back(op, llvm::find(classes, own) - classes.begin());
    if (members.back().second == classes.size())
      classes.push_back(own);
  });
  for (auto [op, number] : members) {
    Entry &entry = ofOp[op];
    entry.own = Classes{1} << number;
    for (auto [bit, earlier] : llvm::enumerate(classes))
      entry.earlier |= Classes{conflict(earlier, classes[number])} << bit;
  }
}
