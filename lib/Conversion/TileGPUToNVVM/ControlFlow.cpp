// Loops, branches and roles.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Narrow numbers cross control flow in whole words, which takes fewer
/// registers.
static bool travelsPacked(KernelEmitter &b, Type type) {
  return (isa<FloatType>(getElementTypeOrSelf(type)) ||
          getElementTypeOrSelf(type).isInteger(8)) &&
         getElementBytes(type) < 4 &&
         getLayout(type, b.role.numWarps).getNumRegisters() *
                 getElementBytes(type) >=
             4;
}

static SmallVector<Type> getCarriedTypes(KernelEmitter &b, TypeRange types) {
  SmallVector<Type> lowered;
  for (Type type : llvm::make_filter_range(types, tile::isScalarOrTile)) {
    int64_t count = getLayout(type, b.role.numWarps).getNumRegisters();
    if (travelsPacked(b, type))
      lowered.append(count * getElementBytes(type) / 4, b.getI32Type());
    else
      lowered.append(count, b.getRegisterType(getElementTypeOrSelf(type)));
  }
  return lowered;
}

static Registers flatten(KernelEmitter &b, ValueRange values) {
  Registers flat;
  for (Value value : values)
    flat.append(travelsPacked(b, value.getType()) ? b.packWords(b.get(value))
                                                  : b.get(value));
  return flat;
}

static void distribute(KernelEmitter &b, ValueRange values,
                       ValueRange lowered) {
  for (Value value : values) {
    Registers own =
        lowered.take_front(getCarriedTypes(b, value.getType()).size());
    lowered = lowered.drop_front(own.size());
    b.set(value, travelsPacked(b, value.getType())
                     ? b.unpackWords(own, b.registerTypeOf(value))
                     : own);
  }
}

/// If the lanes of a warp met again only at an edge of `op`, ptxas would take
/// all that it carries to differ between them. The places in the rings, and the
/// descriptors made of them, would then leave the uniform registers.
static void reconverge(KernelEmitter &b, Operation *op) {
  if (op->getNumResults() == 0 && !isa<LoopLikeOpInterface>(op))
    return;
  // In a combiner, the lanes may take different ways.
  if (!op->getParentOfType<RolesOp>() ||
      op->getParentOfType<tile::ReduceOp>() ||
      op->getParentOfType<tile::ScanOp>())
    return;
  for (Operation &last : llvm::reverse(*b.getInsertionBlock())) {
    if (isa<scf::IfOp>(last) && last.getNumResults() == 0)
      return b.syncWarp();
    if (!isMemoryEffectFree(&last))
      return;
  }
}

static void emitControlFlow(KernelEmitter &b, Operation *op) {
  if (isa<LoopLikeOpInterface>(op))
    reconverge(b, op);
  OperationState state(b.getLoc(), op->getName(), flatten(b, op->getOperands()),
                       getCarriedTypes(b, op->getResultTypes()),
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions()) {
    Region *lowered = state.addRegion();
    if (region.empty())
      continue;
    OpBuilder::InsertionGuard guard(b);
    Block *block = &lowered->emplaceBlock();
    b.setInsertionPointToStart(block);
    for (Type type : getCarriedTypes(b, region.getArgumentTypes()))
      block->addArgument(type, op->getLoc());
    distribute(b, region.getArguments(), block->getArguments());
    b.emitBlock(region.front());
    reconverge(b, op);
    Operation *end = region.front().getTerminator();
    b.OpBuilder::create(end->getLoc(), end->getName().getIdentifier(),
                        flatten(b, end->getOperands()));
  }
  Operation *lowered = b.OpBuilder::create(state);
  markTileBlock(b, op, lowered);
  distribute(b, op->getResults(), lowered->getResults());
}

/// The roles from `number` to before `end`, for the warps that no earlier one
/// has taken. Those that have as many `registers` get them by one instruction,
/// which all warps of a group must run.
static void emitRolesFrom(KernelEmitter &b, RolesOp roles, unsigned number,
                          unsigned end, ArrayRef<int64_t> registers) {
  const KernelEmitter::Role block = b.role;
  unsigned next = number + 1;
  while (!registers.empty() && next < end &&
         registers[next] == registers[number])
    ++next;
  auto isBelow = [&](Value value, int64_t limit) {
    return b.compare(LLVM::ICmpPredicate::ult, value, b.i32(limit));
  };
  auto own = [&] {
    b.setLoc(roles.getLoc());
    if (!registers.empty()) {
      NVVM::SetMaxRegisterOp::create(
          b, registers[number],
          registers[number] > b.resources.getRegisters()
              ? NVVM::SetMaxRegisterAction::increase
              : NVVM::SetMaxRegisterAction::decrease);
      emitRolesFrom(b, roles, number, next, {});
      return Registers();
    }
    int64_t first = roles.getFirstWarp(number);
    int64_t warps = roles.getWarps()[number];
    b.role = {b.add(block.thread, b.i32(-first * tile::kWarpSize)),
              b.add(block.warp, b.i32(-first)), warps,
              kFirstRoleBarrier + number};
    b.when(first + warps < roles.getFirstWarp(next)
               ? isBelow(b.role.warp, warps)
               : nullptr,
           [&] { b.emitBlock(roles->getRegion(number).front()); });
    b.role = block;
    return Registers();
  };
  auto later = [&] {
    emitRolesFrom(b, roles, next, end, registers);
    return Registers();
  };
  next < end
      ? b.choose(isBelow(block.warp, roles.getFirstWarp(next)), own, later)
      : own();
}

static void emitRoles(KernelEmitter &b, RolesOp roles) {
  emitRolesFrom(b, roles, 0, roles->getNumRegions(),
                roles.getRegisters().value_or(ArrayRef<int64_t>()));
}

static void emitBarrier(KernelEmitter &b, BarrierOp) { b.barrier(); }

/// With an empty mask, this counts no event.
static void emitSchedulingBarrier(KernelEmitter &b, SchedulingBarrierOp) {
  NVVM::PMEventOp::create(b, b.getI16IntegerAttr(0), nullptr);
}

static void emitThreadId(KernelEmitter &b, ThreadIdOp op) {
  b.set(op.getThread(), {b.role.thread});
  b.set(op.getWarp(), {b.role.warp});
}

void tile_gpu::addControlFlowPatterns(EmitPatterns &patterns) {
  patterns.addForEach<scf::ForOp, scf::WhileOp, scf::IfOp>(emitControlFlow)
      .add(emitRoles)
      .add(emitBarrier)
      .add(emitSchedulingBarrier)
      .add(emitThreadId);
}
