// The kernel's frame: its parameters, and the walk over its ops.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/TileGPU/Schedule.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpSize;

KernelEmitter::KernelEmitter(tile::EntryOp kernel, LLVM::LLVMFuncOp function,
                             SymbolTable &symbols, tile::Target target,
                             Value sharedMemory)
    : ThreadBuilder(function, symbols), kernel(kernel), target(target),
      resources(getPlan<ResourcesAttr>(kernel)), sharedMemory(sharedMemory) {}

int64_t KernelEmitter::getNumThreads() const {
  auto all = tile::EntryOp(kernel).getOps<RolesOp>();
  if (all.empty())
    return kWarpSize * resources.getWarps();
  RolesOp roles = *all.begin();
  return kWarpSize * roles.getFirstWarp(roles->getNumRegions());
}

LogicalResult KernelEmitter::emitKernel() {
  auto threads = static_cast<int32_t>(getNumThreads());
  function->setAttr(NVVM::NVVMDialect::getKernelFuncAttrName(), getUnitAttr());
  function->setAttr(NVVM::NVVMDialect::getReqntidAttrName(),
                    getDenseI32ArrayAttr({threads, 1, 1}));
  if (resources.getPdl())
    function->setAttr("tile.uses_pdl", getUnitAttr());
  // Left alone, ptxas weighs registers against occupancy itself.
  if (resources.getCopyWarps() != 0 ||
      (resources.getSharedBudget() < target.getMaxSharedBytesPerBlock() &&
       resources.getRegisters() < kMaxThreadRegisters))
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
  spreadBlocks(*this);
  markTileBlock(*this);
  if (resources.getCluster() > 1 && !hasPartner)
    fail(kernel, "has a cluster but is neither persistent nor spread");
  when(hasWork, [&] { emitBlock(kernel.front()); });
  LLVM::ReturnOp::create(*this, ValueRange());

  return failure(hasFailed);
}

void KernelEmitter::fail(Operation *op, const Twine &message) {
  if (!hasFailed)
    mlir::emitError(op->getLoc()) << "'" << op->getName() << "' " << message;
  hasFailed = true;
  for (Value result : op->getResults())
    if (tile::isScalarOrTile(result.getType()))
      set(result,
          Registers(layoutOf(result).getNumRegisters(),
                    LLVM::PoisonOp::create(*this, registerTypeOf(result))));
    else
      set(result, {sharedMemory});
}

static EmitPatterns gatherPatterns() {
  EmitPatterns patterns;
  for (auto add :
       {addControlFlowPatterns, addElementPatterns, addGlobalAccessPatterns,
        addSharedAccessPatterns, addReductionPatterns, addMmaPatterns,
        addTcgen05Patterns, addCopyPatterns, addTensorMapPatterns,
        addTmaStorePatterns, addOutputPatterns, addGridPatterns})
    add(patterns);
  return patterns;
}

void KernelEmitter::emitBlock(Block &block) {
  static const EmitPatterns kAll = gatherPatterns();
  for (Operation &op : block.without_terminator()) {
    setLoc(op.getLoc());
    auto found = kAll.patterns.find(op.getName().getTypeID());
    if (found != kAll.patterns.end()) {
      found->second(*this, &op);
    } else if (isThreadOp(&op)) {
      Operation *copy = clone(op);
      for (OpOperand &operand : copy->getOpOperands())
        operand.set(getScalar(operand.get()));
      for (auto [result, own] : llvm::zip(op.getResults(), copy->getResults()))
        set(result, {own});
    } else {
      emitElementwise(*this, &op);
    }
  }
}

Value KernelEmitter::isOwner(const Layout &layout) {
  Bits copies = layout.getThreadMap().getIgnoredInputs();
  return copies ? equal(bitAnd(role.thread, i32(copies)), 0) : nullptr;
}

void KernelEmitter::barrier() {
  if (role.numWarps == 1)
    syncWarp();
  else if (role.barrierId == 0)
    NVVM::BarrierOp::create(*this, getLoc());
  else
    NVVM::BarrierOp::create(*this, Type(), i32(role.barrierId),
                            i32(role.numWarps * kWarpSize), nullptr, nullptr);
}

Value KernelEmitter::getShared(Operation *op) {
  if (auto allocation = getPlan<AllocationAttr>(op))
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
