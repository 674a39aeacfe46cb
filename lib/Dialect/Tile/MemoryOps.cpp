#include "Dialect/Tile/Checks.h"

using namespace mlir;
using namespace mlir::tile;

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

/// A non-weak load counts as a write, so that upstream passes neither merge,
/// hoist nor delete it: a spin loop has to keep spinning.
static void addLoadEffects(MemoryOrder order, Effects &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  if (order != MemoryOrder::Weak)
    effects.emplace_back(MemoryEffects::Write::get());
}

void LoadViewOp::getEffects(Effects &effects) {
  addLoadEffects(getOrder(), effects);
}

void LoadPtrOp::getEffects(Effects &effects) {
  addLoadEffects(getOrder(), effects);
}

static void nameValueAndToken(Operation *op, StringRef name,
                              OpAsmSetValueNameFn setName) {
  setName(op->getResult(0), name);
  setName(op->getResult(1), "token");
}

void LoadViewOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameValueAndToken(*this, "loaded", setName);
}

void LoadPtrOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameValueAndToken(*this, "loaded", setName);
}

void AtomicRMWOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameValueAndToken(*this, "old", setName);
}

void AtomicCASOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  nameValueAndToken(*this, "old", setName);
}

constexpr MemoryOrder kLoadOrders[] = {MemoryOrder::Weak, MemoryOrder::Relaxed,
                                       MemoryOrder::Acquire};
constexpr MemoryOrder kStoreOrders[] = {MemoryOrder::Weak, MemoryOrder::Relaxed,
                                        MemoryOrder::Release};
constexpr MemoryOrder kAtomicOrders[] = {
    MemoryOrder::Relaxed, MemoryOrder::Acquire, MemoryOrder::Release,
    MemoryOrder::AcqRel};

template <typename AccessOp>
static LogicalResult verifyAccess(AccessOp op, ArrayRef<MemoryOrder> orders) {
  if (failed(verifyChoice(op, "the order", op.getOrder(), orders)))
    return failure();
  bool isWeak = op.getOrder() == MemoryOrder::Weak;
  if (isWeak == op.getScope().has_value())
    return op.emitOpError() << "order " << stringifyMemoryOrder(op.getOrder())
                            << (isWeak ? " takes no scope" : " needs a scope");
  return verifyHints(op, {Hint::AllowTma, Hint::Latency});
}

template <typename AccessOp>
static LogicalResult verifyViewAccess(AccessOp op, Type tile,
                                      ArrayRef<MemoryOrder> orders) {
  TileViewType view = op.getView().getType();
  ArrayRef<int64_t> shape = view.getTileShape();
  DenseBoolArrayAttr inbounds = op.getInboundsAttr();
  if (failed(verifyShape(op, "the tile", tile, shape)) ||
      failed(verifyElement(op, "the tile", tile,
                           view.getTensorView().getElementType())) ||
      failed(verifyCount(op, "indices", op.getIndices().size(), shape.size(),
                         "one for each axis")) ||
      (inbounds && failed(verifyCount(op, "inbounds flags", inbounds.size(),
                                      shape.size(), "one for each axis"))))
    return failure();
  for (auto [axis, index] : llvm::enumerate(op.getIndices())) {
    bool isSparse = view.getSparseAxis() == static_cast<int64_t>(axis);
    if (failed(verifyShape(op, "index " + Twine(axis), index.getType(),
                           shape.slice(axis, isSparse ? 1 : 0))))
      return failure();
  }
  return verifyAccess(op, orders);
}

static LogicalResult verifyAtomicType(Operation *op, AtomicMode mode,
                                      Type value) {
  Type element = getElementTypeOrSelf(value);
  bool fits = element.isInteger(32) || element.isInteger(64);
  StringRef allowed = "i32 or i64";
  if (mode == AtomicMode::AddF) {
    fits = isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
    allowed = "f16, bf16, f32 or f64";
  } else if (mode == AtomicMode::Exchange) {
    fits |= element.isF32() || element.isF64();
    allowed = "i32, i64, f32 or f64";
  } else if (mode == AtomicMode::And || mode == AtomicMode::Or) {
    fits |= element.isInteger(8);
    allowed = "i8, i32 or i64";
  }
  if (fits)
    return success();
  return op->emitOpError() << "this update takes " << allowed
                           << ", but the element type is " << element;
}

LogicalResult LoadViewOp::verify() {
  return verifyViewAccess(*this, getResult().getType(), kLoadOrders);
}

LogicalResult StoreViewOp::verify() {
  return verifyViewAccess(*this, getValue().getType(), kStoreOrders);
}

LogicalResult AtomicRedViewOp::verify() {
  if (getMode() == AtomicMode::Exchange)
    return emitOpError() << "gives no old value, so the mode cannot be xchg";
  if (failed(verifyAtomicType(*this, getMode(), getValue().getType())))
    return failure();
  return verifyViewAccess(*this, getValue().getType(), kAtomicOrders);
}

LogicalResult LoadPtrOp::verify() { return verifyAccess(*this, kLoadOrders); }

LogicalResult StorePtrOp::verify() { return verifyAccess(*this, kStoreOrders); }

LogicalResult AtomicRMWOp::verify() {
  if (failed(verifyAtomicType(*this, getMode(), getValue().getType())))
    return failure();
  return verifyAccess(*this, kAtomicOrders);
}

LogicalResult AtomicCASOp::verify() {
  if (failed(
          verifyAtomicType(*this, AtomicMode::Exchange, getValue().getType())))
    return failure();
  return verifyAccess(*this, kAtomicOrders);
}
