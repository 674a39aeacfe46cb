// The kernel's frame: parameters, roles and control flow.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpSize;

KernelEmitter::KernelEmitter(tile::EntryOp kernel, LLVM::LLVMFuncOp function,
                             SymbolTable &symbols, tile::Target target,
                             Value sharedMemory)
    : ThreadBuilder(function, symbols), kernel(kernel), target(target),
      resources(getPlan<ResourcesAttr>(kernel)), sharedMemory(sharedMemory) {}

int64_t KernelEmitter::getNumThreads() const {
  // setmaxnreg acts on whole groups of warps.
  return kWarpSize * (resources.getWarps() + (resources.getCopyRegisters()
                                                  ? tile::kWarpsPerGroup
                                                  : resources.getCopyWarps()));
}

LogicalResult KernelEmitter::emitKernel() {
  auto threads = static_cast<int32_t>(getNumThreads());
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), getUnitAttr());
  function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(),
                    getDenseI32ArrayAttr({threads, 1, 1}));
  // Left alone, ptxas weighs registers against occupancy itself.
  if (resources.getCopyWarps() != 0 ||
      resources.getSharedBudget() < target.getMaxSharedBytesPerBlock())
    function->setAttr(
        NVVM::NVVMDialect::getMaxnregAttrName(),
        getI32IntegerAttr(static_cast<int32_t>(resources.getRegisters())));

  role.thread = NVVM::ThreadIdXOp::create(
      *this, getI32Type(), getAttr<LLVM::ConstantRangeAttr>(32, 0, threads));
  role.numWarps = resources.getWarps();
  // The shuffle tells ptxas that the value can live in a uniform register.
  role.warp = LLVM::LShrOp::create(*this, role.thread, i32(kLaneBits));
  if (tile::holds<RolesOp, WgmmaOp>(kernel))
    role.warp = shuffle(role.warp, NVVM::ShflKind::idx, 0);

  for (auto [parameter, passed] :
       llvm::zip(kernel.getArguments(), function.getArguments())) {
    Type type = registerTypeOf(parameter);
    set(parameter,
        {passed.getType() == type ? passed : fromBits(passed, type)});
  }
  Value hasWork;
  kernel.walk(
      [&](LogicalGridOp grid) { hasWork = emitLogicalGrid(*this, grid); });
  markTileBlock(*this);
  if (resources.getPaired() && !hasPartner)
    fail(kernel, "is paired but not persistent");
  if (!tile::holds<RolesOp>(kernel))
    awaitEarlierKernel(*this);
  when(hasWork, [&] { emitComputation(kernel.front()); });
  LLVM::ReturnOp::create(*this, ValueRange());

  return failure(hasFailed);
}

void KernelEmitter::fail(Operation *op, const Twine &message) {
  if (!hasFailed)
    mlir::emitError(op->getLoc()) << "'" << op->getName() << "' " << message;
  hasFailed = true;
  // A ring's fault is found by its users, when it has its registers already.
  if (op->getNumResults() != 0 && registers.contains(op->getResult(0)))
    return;
  for (Value result : op->getResults())
    if (tile::isScalarOrTile(result.getType()))
      set(result,
          Registers(layoutOf(result).getNumRegisters(),
                    LLVM::PoisonOp::create(*this, registerTypeOf(result))));
    else
      set(result, {sharedMemory});
}

void KernelEmitter::emitOps(Block::iterator first, Block::iterator end) {
  for (Operation &op : llvm::make_range(first, end)) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      break;
    setLoc(op.getLoc());
    if (op.hasAttr(kPingPongBeginAttr))
      takeTurn();
    if (!emitStructure(&op) &&
        llvm::none_of(std::array{emitElementOp, emitGlobalAccess,
                                 emitSharedAccess, emitReduction, emitMma,
                                 emitRingOp, emitTensorMaps, emitTmaStore,
                                 emitOutput, emitGridOp},
                      [&](auto emit) { return emit(*this, &op); }))
      fail(&op, "cannot be lowered for a GPU");
    if (op.hasAttr(kPingPongEndAttr))
      passTurn();
  }
}

Value KernelEmitter::getGroup() {
  return LLVM::LShrOp::create(*this, role.warp,
                              i32(llvm::Log2_64(tile::kWarpsPerGroup)));
}

void KernelEmitter::takeTurn() {
  NVVM::BarrierOp::create(*this, Type(),
                          add(getGroup(), i32(kPingPongBarriers)),
                          i32(role.numWarps * kWarpSize), nullptr, nullptr);
}

void KernelEmitter::passTurn() {
  NVVM::BarrierArriveOp::create(
      *this, add(bitXor(getGroup(), i32(1)), i32(kPingPongBarriers)),
      i32(role.numWarps * kWarpSize));
}

/// The second group gives the first its first turn, and a last one that is only
/// taken to leave the barrier clear.
void KernelEmitter::emitComputation(Block &block) {
  bool hasPingPong = llvm::any_of(block, [](Operation &op) {
    return !isa<RolesOp>(op) && tile::containsOp(&op, [](Operation *nested) {
      return nested->hasAttr(kPingPongBeginAttr);
    });
  });
  if (hasPingPong)
    when(equal(getGroup(), 1), [&] { passTurn(); });
  emitBlock(block);
  if (hasPingPong)
    when(equal(getGroup(), 0), [&] { takeTurn(); });
}

bool KernelEmitter::emitStructure(Operation *op) {
  if (isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    emitControlFlow(op);
  else if (auto roles = dyn_cast<RolesOp>(op))
    emitRoles(roles);
  else if (isa<BarrierOp>(op))
    barrier();
  else
    return false;
  return true;
}

/// Narrow floats cross control flow in whole words, which takes fewer
/// registers.
bool KernelEmitter::travelsPacked(Type type) const {
  return isa<FloatType>(getElementTypeOrSelf(type)) &&
         getElementBytes(type) < 4 &&
         getLayout(type, role.numWarps).getNumRegisters() *
                 getElementBytes(type) >=
             4;
}

SmallVector<Type> KernelEmitter::getCarriedTypes(TypeRange types) {
  SmallVector<Type> lowered;
  for (Type type : llvm::make_filter_range(types, tile::isScalarOrTile)) {
    int64_t count = getLayout(type, role.numWarps).getNumRegisters();
    if (travelsPacked(type))
      lowered.append(count * getElementBytes(type) / 4, getI32Type());
    else
      lowered.append(count, getRegisterType(getElementTypeOrSelf(type)));
  }
  return lowered;
}

Registers KernelEmitter::flatten(ValueRange values) {
  Registers flat;
  for (Value value : values)
    flat.append(travelsPacked(value.getType()) ? packWords(get(value))
                                               : get(value));
  return flat;
}

void KernelEmitter::distribute(ValueRange values, ValueRange lowered) {
  for (Value value : values) {
    Registers own = lowered.take_front(getCarriedTypes(value.getType()).size());
    lowered = lowered.drop_front(own.size());
    set(value, travelsPacked(value.getType())
                   ? unpackWords(own, registerTypeOf(value))
                   : own);
  }
}

void KernelEmitter::emitControlFlow(Operation *op) {
  OperationState state(getLoc(), op->getName(), flatten(op->getOperands()),
                       getCarriedTypes(op->getResultTypes()),
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions()) {
    Region *lowered = state.addRegion();
    if (region.empty())
      continue;
    InsertionGuard guard(*this);
    Block *block = &lowered->emplaceBlock();
    setInsertionPointToStart(block);
    for (Type type : getCarriedTypes(region.getArgumentTypes()))
      block->addArgument(type, op->getLoc());
    distribute(region.getArguments(), block->getArguments());
    emitBlock(region.front());
    Operation *end = region.front().getTerminator();
    OpBuilder::create(end->getLoc(), end->getName().getIdentifier(),
                      flatten(end->getOperands()));
  }
  Operation *lowered = OpBuilder::create(state);
  markTileBlock(*this, op, lowered);
  distribute(op->getResults(), lowered->getResults());
}

/// The descriptors are made while the other role sets up the rings, and those
/// of the launcher are fetched while the kernel before still runs.
void KernelEmitter::emitCopyRole(Block &block) {
  auto rest = llvm::find_if(block, llvm::IsaPred<TensorMapsOp>);
  bool hasHostMaps =
      rest != block.end() && cast<TensorMapsOp>(*rest).getOnHost();
  rest = rest == block.end() ? block.begin() : std::next(rest);
  if (!hasHostMaps)
    awaitEarlierKernel(*this);
  emitOps(block.begin(), rest);
  awaitRings(*this);
  if (hasHostMaps)
    awaitEarlierKernel(*this);
  emitOps(rest, block.end());
  finishCopies(*this);
}

void KernelEmitter::emitRoles(RolesOp roles) {
  initializeRings(*this);
  Role block = role;
  auto reallocate = [&](int64_t count, NVVM::SetMaxRegisterAction action) {
    if (resources.getCopyRegisters())
      NVVM::SetMaxRegisterOp::create(*this, count, action);
  };
  auto isBelow = [&](Value value, int64_t limit) {
    return compare(LLVM::ICmpPredicate::ult, value, i32(limit));
  };
  auto compute = [&] {
    reallocate(resources.getComputeRegisters(),
               NVVM::SetMaxRegisterAction::increase);
    role = {block.thread, block.warp, resources.getWarps(), kComputeBarrier};
    awaitRings(*this);
    awaitEarlierKernel(*this);
    emitComputation(roles.getCompute().front());
    if (tile::holds<TmaStoreOp>(roles))
      finishStores(*this);
    return Registers();
  };
  auto copy = [&] {
    setLoc(roles.getLoc());
    reallocate(resources.getCopyRegisters(),
               NVVM::SetMaxRegisterAction::decrease);
    role = {add(block.thread, i32(-resources.getWarps() * kWarpSize)),
            add(block.warp, i32(-resources.getWarps())),
            resources.getCopyWarps(), kCopyBarrier};
    auto work = [&] {
      emitCopyRole(roles.getCopy().front());
      return Registers();
    };
    // Whoever has arrived at the cluster's barrier also waits at it.
    auto idle = [&] {
      if (resources.getPaired())
        awaitRings(*this);
      return Registers();
    };
    return choose(isBelow(role.warp, role.numWarps), work, idle);
  };
  choose(isBelow(block.warp, resources.getWarps()), compute, copy);
  role = block;
}

Value KernelEmitter::isOwner(const Layout &layout) {
  Bits copies = layout.getThreadMap().getIgnoredInputs();
  return copies ? equal(bitAnd(role.thread, i32(copies)), 0) : nullptr;
}

void KernelEmitter::barrier() {
  if (role.barrierId == 0)
    NVVM::BarrierOp::create(*this, getLoc());
  else
    NVVM::BarrierOp::create(*this, Type(), i32(role.barrierId),
                            i32(role.numWarps * kWarpSize), nullptr, nullptr);
}

Value KernelEmitter::getShared(Operation *op, StringRef key) {
  if (auto allocation = op->getAttrOfType<AllocationAttr>(key))
    return addBytes(sharedMemory, allocation.getOffset());
  fail(op, "has no shared memory; run --tile-gpu-allocate-shared");
  return sharedMemory;
}

Value KernelEmitter::addParameter(Type type, DictionaryAttr attributes) {
  // The three of a persistent grid stay last.
  unsigned position = function.getNumArguments() -
                      (function->hasAttr("tile.persistent") ? 3 : 0);
  SmallVector<DictionaryAttr> all;
  function.getAllArgAttrs(all);
  all.insert(all.begin() + position, attributes);
  Value parameter =
      function.front().insertArgument(position, type, function.getLoc());
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      getType<LLVM::LLVMVoidType>(),
      llvm::to_vector(function.front().getArgumentTypes())));
  function.setAllArgAttrs(all);
  return parameter;
}

SmallVector<SmallVector<unsigned, 8>>
tile_gpu::groupRegisters(const Layout &layout, const LinearMap &within) {
  LinearMap outer{
      splitBits(layout.reg.getOutputMask() & ~within.getOutputMask())};
  SmallVector<SmallVector<unsigned, 8>> groups(outer.getNumInputs());
  for (auto [number, group] : llvm::enumerate(groups))
    for (Bits position : llvm::seq(within.getNumInputs()))
      group.push_back(layout.reg.getPreimage(outer(number) | within(position)));
  return groups;
}

SmallVector<SmallVector<unsigned, 8>>
tile_gpu::groupRuns(Operation *access, const Layout &layout, int64_t width) {
  LinearMap run;
  if (width > 1)
    run.bases =
        splitBits(getIndexSpace(getPointers(access).getType())
                      .at(getPlan<AccessAttr>(access).getAxis(), width - 1));
  return groupRegisters(layout, run);
}

Registers tile_gpu::pick(const Registers &tile, ArrayRef<unsigned> numbers) {
  return llvm::map_to_vector(numbers,
                             [&](unsigned number) { return tile[number]; });
}
