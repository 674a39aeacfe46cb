// Ops about the grid, and about other kernels.

#include "Analysis/LoopInvariance.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Transforms/GPU/MapGrid.h"

using namespace mlir;
using namespace mlir::tile_gpu;

template <typename X, typename Y, typename Z>
static void readRegisters(KernelEmitter &b, Operation *op) {
  b.set(op->getResult(0), {X::create(b, b.getI32Type())});
  b.set(op->getResult(1), {Y::create(b, b.getI32Type())});
  b.set(op->getResult(2), {Z::create(b, b.getI32Type())});
}

/// How many blocks of this kernel are resident on an SM, if each uses all the
/// registers it may.
static int64_t getBlocksPerSM(KernelEmitter &b) {
  int64_t bytes =
      getPlan<AllocationAttr>(b.kernel).getBytes() + tile::kReservedSharedBytes;
  int64_t registers = b.getNumThreads() * b.resources.getRegisters();
  return std::max<int64_t>(1, std::min(b.target.getSharedBytesPerSM() / bytes,
                                       tile::kRegistersPerSM / registers));
}

template <typename Register>
static Value readWide(KernelEmitter &b) {
  return b.resize(Register::create(b, b.getI32Type()), 64);
}

/// Neighbours in the physical grid run neighbouring tile blocks, equally many
/// if their total is even. Otherwise each block works alone.
static void pairBlocks(KernelEmitter &b, LogicalGridOp op) {
  if (b.resources.getCluster() == 1)
    return;
  // Or else they run the same ones.
  if (int64_t blocks = getSpread(b.kernel); blocks > 1) {
    for (Value count : {op.getFirst(), op.getStep()})
      b.set(count,
            {LLVM::UDivOp::create(b, b.getScalar(count), b.i64(blocks))});
    return;
  }
  b.function->setAttr(NVVM::NVVMDialect::getClusterDimAttrName(),
                      b.getDenseI32ArrayAttr({2, 1, 1}));
  Value isOdd = b.i32(1);
  for (Value count : op.getResults().take_front(3))
    isOdd = b.bitAnd(isOdd, b.getScalar(count));
  b.hasPartner = b.bitXor(isOdd, b.i32(1));
  b.rank = b.bitAnd(NVVM::BlockIdXOp::create(b, b.getI32Type()), b.i32(1));
}

Value tile_gpu::emitLogicalGrid(KernelEmitter &b, LogicalGridOp op) {
  Value first = readWide<NVVM::BlockIdXOp>(b);
  Value width = readWide<NVVM::GridDimXOp>(b);
  if (b.target.native) {
    for (Value count : op.getResults().take_front(3))
      b.set(count, {b.addParameter(b.getI32Type())});
    b.function->setAttr("tile.persistent", b.getUnitAttr());
    b.set(op.getFirst(), {first});
    b.set(op.getStep(), {width});
    pairBlocks(b, op);
    return nullptr;
  }
  // Any launcher starts a block for each tile block. As many as the GPU holds
  // do all the work, and the others end at once. %nsmid may be above the number
  // of SMs, which would only cost time.
  readRegisters<NVVM::GridDimXOp, NVVM::GridDimYOp, NVVM::GridDimZOp>(b, op);
  Value row = b.add(
      b.multiply(readWide<NVVM::BlockIdZOp>(b), readWide<NVVM::GridDimYOp>(b)),
      readWide<NVVM::BlockIdYOp>(b));
  first = b.add(b.multiply(row, width), first);
  Value step = b.multiply(readWide<NVVM::SmDimOp>(b), b.i64(getBlocksPerSM(b)));
  if (b.resources.getCluster() > 1) {
    // The launcher's blocks are then clusters.
    b.function->setAttr(NVVM::NVVMDialect::getBlocksAreClustersAttrName(),
                        b.getUnitAttr());
    b.set(op.getX(), {NVVM::ClusterDimXOp::create(b, b.getI32Type())});
    step = b.bitAnd(step, b.i64(~1));
  }
  b.set(op.getFirst(), {first});
  b.set(op.getStep(), {step});
  pairBlocks(b, op);
  return b.compare(LLVM::ICmpPredicate::ult, first, step);
}

/// The launcher's blocks are then clusters, unless it starts a persistent grid.
void tile_gpu::spreadBlocks(KernelEmitter &b) {
  auto blocks = static_cast<int32_t>(getSpread(b.kernel));
  if (blocks == 1)
    return;
  b.function->setAttr(NVVM::NVVMDialect::getClusterDimAttrName(),
                      b.getDenseI32ArrayAttr({blocks, 1, 1}));
  b.function->setAttr(b.function->hasAttr("tile.persistent")
                          ? "tile.spread"
                          : NVVM::NVVMDialect::getBlocksAreClustersAttrName(),
                      b.getUnitAttr());
  b.hasPartner = b.i32(1);
  b.rank =
      b.bitAnd(NVVM::BlockIdXOp::create(b, b.getI32Type()), b.i32(blocks - 1));
}

/// A place or a size of the grid, in tile blocks.
template <typename X, typename Y, typename Z>
static void readGrid(KernelEmitter &b, Operation *op) {
  readRegisters<X, Y, Z>(b, op);
  if (int64_t blocks = getSpread(b.kernel); blocks > 1)
    b.set(op->getResult(0),
          {LLVM::UDivOp::create(b, b.getScalar(op->getResult(0)),
                                b.i32(blocks))});
}

void tile_gpu::markTileBlock(KernelEmitter &b) {
  if (!b.kernel->hasAttr(kGridMappedAttr) ||
      tile::holds<LogicalGridOp>(b.kernel))
    return;
  Type i32 = b.getI32Type();
  Coordinates block{NVVM::BlockIdXOp::create(b, i32),
                    NVVM::BlockIdYOp::create(b, i32),
                    NVVM::BlockIdZOp::create(b, i32)};
  Coordinates counts{NVVM::GridDimXOp::create(b, i32),
                     NVVM::GridDimYOp::create(b, i32),
                     NVVM::GridDimZOp::create(b, i32)};
  if (int64_t blocks = getSpread(b.kernel); blocks > 1)
    for (Coordinates *each : {&block, &counts})
      each->front() = LLVM::UDivOp::create(b, each->front(), b.i32(blocks));
  auto [x, y, z] = findTileBlock(b, block, counts);
  tile_nvvm::TileBlockOp::create(b, x, y, z);
}

void tile_gpu::markTileBlock(KernelEmitter &b, Operation *op,
                             Operation *lowered) {
  auto order = b.kernel->getAttrOfType<StringAttr>(kGridMappedAttr);
  auto loop = dyn_cast<scf::ForOp>(op);
  auto grid =
      loop ? loop.getLowerBound().getDefiningOp<LogicalGridOp>() : nullptr;
  if (!order || !grid)
    return;
  loop = cast<scf::ForOp>(lowered);
  auto inLoop =
      ImplicitLocOpBuilder::atBlockBegin(op->getLoc(), loop.getBody());
  Coordinates counts{b.getScalar(grid.getX()), b.getScalar(grid.getY()),
                     b.getScalar(grid.getZ())};
  auto [x, y, z] = findTileBlock(inLoop, loop, counts, order);
  tile_nvvm::TileBlockOp::create(inLoop, x, y, z);
}

/// A cooperative launch comes with a workspace of its own, whose address is in
/// %envreg1 and %envreg2 and whose second word is a counter. Each barrier adds
/// 2^31 to it in all, so its top bit flips when the last block arrives.
static void emitGridBarrier(KernelEmitter &b, tile::GridBarrierOp) {
  b.function->setAttr("tile.cooperative", b.getUnitAttr());
  Type i32 = b.getI32Type();
  b.barrier();
  b.when(b.isFirstThread(), [&] {
    Value address = b.pack(
        {NVVM::EnvReg2Op::create(b, i32), NVVM::EnvReg1Op::create(b, i32)});
    address = LLVM::BitcastOp::create(b, b.getI64Type(), address);
    b.when(b.equal(address, 0), [&] {
      abortLaunch(b, "a kernel with a grid barrier needs a cooperative launch");
    });
    Value counter =
        b.addBytes(b.fromBits(address, b.pointerType(kGlobalSpace)), 4);

    Value blocks = b.multiply(NVVM::GridDimXOp::create(b, i32),
                              b.multiply(NVVM::GridDimYOp::create(b, i32),
                                         NVVM::GridDimZOp::create(b, i32)));
    Value isFirst = b.equal(b.add(NVVM::BlockIdXOp::create(b, i32),
                                  b.add(NVVM::BlockIdYOp::create(b, i32),
                                        NVVM::BlockIdZOp::create(b, i32))),
                            0);
    Value rest = LLVM::SubOp::create(b, b.i32(int64_t{INT32_MIN} + 1), blocks);
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::release, "device");
    Value before = LLVM::AtomicRMWOp::create(
        b, LLVM::AtomicBinOp::add, counter, b.select(isFirst, rest, b.i32(1)),
        LLVM::AtomicOrdering::monotonic, "device");
    b.repeat(before, [&](Value) {
      Value now =
          LLVM::LoadOp::create(b, i32, counter, 4, false, false, false, false,
                               LLVM::AtomicOrdering::acquire, "device");
      return std::pair(
          b.compare(LLVM::ICmpPredicate::sge, b.bitXor(now, before), b.i32(0)),
          now);
    });
  });
  b.barrier();
}

static void emitPartner(KernelEmitter &b, PartnerOp op) {
  if (!b.hasPartner)
    return b.refuse(op);
  b.set(op,
        {b.bitXor(b.getScalar(op.getNumber()), b.resize(b.hasPartner, 64))});
}

static void emitClusterPlace(KernelEmitter &b, ClusterPlaceOp op) {
  if (!b.hasPartner)
    return b.refuse(op);
  b.set(op.getRank(), {b.rank});
  b.set(op.getHasPartner(), {b.hasPartner});
}

static void emitAliasFence(KernelEmitter &b, tile::AliasFenceOp) {
  NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::alias, nullptr);
}

/// Without PDL, kernels do not overlap.
static void emitDependency(KernelEmitter &b, Operation *op) {
  if (b.target.has(tile::Feature::Pdl))
    NVVM::GriddepcontrolOp::create(
        b, isa<tile::LaunchDependentsOp>(op)
               ? NVVM::GridDepActionKind::launch_dependents
               : NVVM::GridDepActionKind::wait);
}

void tile_gpu::addGridPatterns(EmitPatterns &patterns) {
  using namespace NVVM;
  patterns
      .addForEach<tile::GetTileBlockIdOp>(
          readGrid<BlockIdXOp, BlockIdYOp, BlockIdZOp>)
      .addForEach<tile::GetNumTileBlocksOp>(
          readGrid<GridDimXOp, GridDimYOp, GridDimZOp>)
      // It is emitted ahead of the whole kernel.
      .addForEach<LogicalGridOp>([](KernelEmitter &, Operation *) {})
      .addForEach<tile::LaunchDependentsOp, tile::WaitForPrerequisitesOp>(
          emitDependency)
      .add(emitPartner)
      .add(emitClusterPlace)
      .add(emitGridBarrier)
      .add(emitAliasFence);
}
