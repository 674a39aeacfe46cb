// The pass first writes the ops of all roles into the computing one, in an
// order in which one thread could run them. It then moves the issuers' ops out.
// As each role keeps that order, no wait can last for ever.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/SumChains.h"
#include "Analysis/LoopInvariance.h"
#include "Conversion/TileToGPU/Descriptors.h"
#include "Conversion/TileToGPU/MmaRings.h"
#include "Conversion/TileToGPU/Replayer.h"
#include "Conversion/TileToGPU/Staging.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Conversion/TileToGPU/Passes.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Channels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ADDISSUINGROLESPASS
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;
using Use = MmaRings::Use;

static constexpr StringLiteral kPass = "tile-gpu-add-issuing-roles";

namespace {
/// A chain that has its place in tensor memory.
struct Sum {
  SmallVector<Operation *> mmas;
  /// The issuer's ops that take the buffer and hand it on.
  Operation *take = nullptr;
  Operation *handOn = nullptr;
  /// Where the computing role has seen all the MMAs end.
  Operation *await = nullptr;
  unsigned issuer = 0;
};

struct Issuer {
  DenseSet<Operation *> ops;
  /// The rings of loads that it reads. It takes every buffer of those.
  DenseSet<Value> loads;
};

class IssuingRoles {
public:
  IssuingRoles(RolesOp roles, const tile::AxisInfoAnalysis &facts)
      : roles(roles), facts(facts), compute(roles->getRegion(0).front()),
        rings(roles) {}

  LogicalResult run(ArrayRef<SumChain> chains, int64_t columns);

private:
  Sum place(const SumChain &chain);
  void assignIssuers(MutableArrayRef<Sum> sums);
  Value readInPlace(OpOperand &operand, const Sum &sum);
  Value handOver(Value tile, BufferType buffer, int64_t stages, Operation *mma,
                 unsigned issuer);
  Value getOperand(OpOperand &operand, const Sum &sum);
  LogicalResult issue(Operation *mma, const Sum &sum);
  LogicalResult buildRole(const Issuer &issuer, Region &role);
  void dropNeedlessWaits();

  RolesOp roles;
  const tile::AxisInfoAnalysis &facts;
  Block &compute;
  MmaRings rings;
  SmallVector<Issuer, tmem::kMaxIssuers> issuers;
  /// The issuer's wait and release for each tile that has been handed over.
  DenseMap<std::tuple<Value, Type, unsigned>, std::pair<Value, Operation *>>
      handed;
  /// The waits for loads that the computing role can leave to an issuer.
  DenseSet<Operation *> delegated;
};
} // namespace

/// The first op of the block of `tile` that uses it, if that comes before
/// `limit`; else `limit`, which may be null.
static Operation *findFirstUser(Value tile, Operation *limit = nullptr) {
  for (Operation *user : tile.getUsers()) {
    user = tile.getParentBlock()->findAncestorOpInBlock(*user);
    if (!limit || user->isBeforeInBlock(limit))
      limit = user;
  }
  return limit;
}

static void moveToFirstUser(TileBuilder &b, OpResult tile) {
  if (Operation *user = findFirstUser(tile))
    b.setInsertionPoint(user);
  else
    b.setInsertionPointAfter(tile.getOwner());
}

/// Has the users of `sum` read it from a ring that they have filled. That is
/// empty once the issuer is done with it.
static Operation *readBack(TileBuilder &b, RingOp ring, Value sum) {
  auto await = RingAcquireOp::create(b, ring);
  sum.replaceAllUsesWith(
      TmemLoadOp::create(b, sum.getType(), await.getBuffer()));
  return await;
}

/// Turns the chain's tiles into flags that say whether the buffer holds a sum
/// yet, and gives the last.
static Value carryFlag(const SumChain &chain, bool isFilled) {
  TileBuilder b(chain.start->getOwner());
  Type flag = b.getI1Type();
  Value yes = b.fill(flag, 1);
  chain.start->set(b.fill(flag, isFilled));
  for (Value value : chain.carried)
    value.setType(flag);
  for (Operation *mma : chain.mmas)
    mma->getResult(0).replaceAllUsesWith(yes);
  Value last = isMma(chain.end.getDefiningOp()) ? yes : chain.end;
  // The computing role need not run a loop to know that.
  for (Value value : chain.carried) {
    auto loop = value.getDefiningOp<scf::ForOp>();
    if (!loop)
      continue;
    unsigned number = cast<OpResult>(value).getResultNumber();
    Value before = loop.getInitArgs()[number];
    Value yielded = loop.getYieldedValues()[number];
    if (yielded != yes)
      continue;
    b.setInsertionPoint(loop);
    Value after =
        b.createOrFold<arith::OrIOp>(tile::buildHasTrips(b, loop), before);
    value.replaceAllUsesWith(after);
    last = last == value ? after : last;
  }
  return last;
}

/// A sum that starts at zero goes from the issuer to the computing role. Any
/// other goes the opposite way first, and comes back when the issuer releases
/// it.
Sum IssuingRoles::place(const SumChain &chain) {
  Operation *first = chain.start->getOwner(), *last = chain.end.getDefiningOp();
  Type type = chain.end.getType();
  bool startsAtZero = matchPattern(chain.start->get(), m_Zero()) ||
                      matchPattern(chain.start->get(), m_PosZeroFloat());
  TileBuilder b(first);
  b.setLoc(chain.mmas.front()->getLoc());
  RingOp ring = rings.add(b.getLoc(), Use::Sums, tmem::getMatrixBuffer(type),
                          startsAtZero ? CopyEngine::Mma : CopyEngine::Threads);
  Sum sum{chain.mmas};
  if (startsAtZero) {
    sum.take = RingAcquireOp::create(b, ring);
    moveToFirstUser(b, cast<OpResult>(chain.end));
    sum.await = RingWaitOp::create(b, ring);
    // A loop with no trips has left the buffer as it was.
    auto branch = scf::IfOp::create(b, type, b.fill(b.getI1Type(), 1),
                                    /*withElseRegion=*/true);
    RingReleaseOp::create(b, ring, 0);
    Value(chain.end).replaceAllUsesWith(branch.getResult(0));
    branch.getConditionMutable().set(carryFlag(chain, /*isFilled=*/false));
    b.setInsertionPointToStart(branch.thenBlock());
    auto load = TmemLoadOp::create(b, type, sum.await->getResult(0));
    scf::YieldOp::create(b, load.getTile());
    b.setInsertionPointToStart(branch.elseBlock());
    scf::YieldOp::create(b, b.zero(type));
    if (matchPattern(branch.getCondition(), m_One())) {
      load->moveBefore(branch);
      branch->replaceAllUsesWith(load);
      branch.erase();
    }
    b.setInsertionPointAfter(last);
    sum.handOn = RingCommitOp::create(b, ring);
    return sum;
  }

  auto fill = [&](Value tile) {
    auto acquire = RingAcquireOp::create(b, ring);
    TmemStoreOp::create(b, tile, acquire.getBuffer());
    return acquire;
  };
  Operation *acquire = fill(chain.start->get());
  RingCommitOp::create(b, ring);
  sum.take = RingWaitOp::create(b, ring);
  auto result = cast<OpResult>(chain.end);
  auto loop = dyn_cast<scf::ForOp>(first->getParentOp());
  if (loop && result.hasOneUse() &&
      *result.user_begin() == loop.getBody()->getTerminator()) {
    // A sum that is only yielded, as attention's is, waits in tensor memory
    // until the next iteration needs it.
    OpOperand &yielded = *result.use_begin();
    Value argument = loop.getRegionIterArg(yielded.getOperandNumber());
    Value initial = loop.getInitArgs()[yielded.getOperandNumber()];
    b.setInsertionPoint(findFirstUser(argument, acquire));
    readBack(b, ring, argument);
    b.setInsertionPoint(loop);
    fill(initial);
    yielded.set(argument);
    result = loop->getResult(yielded.getOperandNumber());
  }
  moveToFirstUser(b, result);
  sum.await = readBack(b, ring, result);
  carryFlag(chain, /*isFilled=*/true);
  b.setInsertionPointAfter(last);
  sum.handOn = RingReleaseOp::create(b, ring, 0);
  return sum;
}

/// With an issuer for each ring of sums, one MMA never waits behind another
/// that lacks an operand. So attention's next scores are made during a softmax.
void IssuingRoles::assignIssuers(MutableArrayRef<Sum> sums) {
  DenseMap<Value, unsigned> numbers;
  for (Sum &sum : sums) {
    sum.issuer = numbers
                     .try_emplace(sum.take->getOperand(0),
                                  numbers.size() % tmem::kMaxIssuers)
                     .first->second;
    issuers.resize(std::min<size_t>(numbers.size(), tmem::kMaxIssuers));
    issuers[sum.issuer].ops.insert_range(
        std::array<Operation *, 2>{sum.take, sum.handOn});
  }
}

static bool mayWriteMemory(Operation *op) {
  return isa<TmaStoreOp>(op) ||
         (isa<tile::TileDialect>(op->getDialect()) && !isMemoryEffectFree(op) &&
          !tile::isWeakLoad(op));
}

/// A token may order a write after a load. Without its own wait, the computing
/// role knows that the load is over only once it has the sum.
static bool isAwaitedInTime(RingWaitOp wait, const Sum &sum) {
  Operation *op = sum.await->getBlock()->findAncestorOpInBlock(*wait);
  for (; op && op != sum.await; op = op->getNextNode())
    if (tile::containsOp(op, mayWriteMemory))
      return false;
  // A loop round the MMAs might not run.
  return op && sum.take->getBlock()->findAncestorOpInBlock(*wait);
}

/// Null if the operand is in no ring, or lies there as the MMA cannot read it.
Value IssuingRoles::readInPlace(OpOperand &operand, const Sum &sum) {
  auto [root, toRoot] = Rearranged::of(operand.get());
  auto read = root.getDefiningOp<LoadSharedOp>();
  auto wait = read ? read.getSource().getDefiningOp<RingWaitOp>() : nullptr;
  if (!wait || read.getOrigin())
    return nullptr;
  LinearMap offsets = toRoot.then(wait.getType().getOffsetMap());
  if (!canReadInPlace(MmaPath::Tcgen05, operand, offsets))
    return nullptr;
  issuers[sum.issuer].loads.insert(wait.getRing());
  if (isAwaitedInTime(wait, sum))
    delegated.insert(wait);
  TileBuilder b(operand.getOwner());
  return ViewOp::create(
      b,
      b.getType<BufferType>(cast<RankedTensorType>(operand.get().getType()),
                            offsets.bases),
      wait);
}

/// Beside its definition, a tile leaves its registers early, and is handed over
/// outside the loops that use it.
Value IssuingRoles::handOver(Value tile, BufferType buffer, int64_t stages,
                             Operation *mma, unsigned issuer) {
  Operation *user = tile.getParentBlock()->findAncestorOpInBlock(*mma);
  auto &[wait, release] = handed[{tile, buffer, issuer}];
  if (wait) {
    if (release->isBeforeInBlock(user))
      release->moveAfter(user);
    return wait;
  }
  TileBuilder b(mma);
  b.setInsertionPointAfterValue(tile);
  RingOp ring = rings.add(b.getLoc(), Use::Operand, buffer, CopyEngine::Threads,
                          stages, issuer);
  Value empty = RingAcquireOp::create(b, ring).getBuffer();
  if (buffer.isInTensorMemory())
    TmemStoreOp::create(b, tile, empty);
  else
    StoreSharedOp::create(b, tile, empty);
  RingCommitOp::create(b, ring);
  wait = RingWaitOp::create(b, ring);
  b.setInsertionPointAfter(user);
  release = RingReleaseOp::create(b, ring, 0);
  issuers[issuer].ops.insert_range(
      std::array<Operation *, 2>{wait.getDefiningOp(), release});
  return wait;
}

Value IssuingRoles::getOperand(OpOperand &operand, const Sum &sum) {
  Operation *mma = operand.getOwner();
  auto type = cast<RankedTensorType>(operand.get().getType());
  Value buffer = readInPlace(operand, sum);
  if (!buffer && goesToTensorMemory(operand))
    return handOver(operand.get(), tmem::getMatrixBuffer(type), 1, mma,
                    sum.issuer);
  if (!buffer) {
    Staging staging(MmaPath::Tcgen05, operand,
                    findLoadedAxis(operand.get(), facts));
    Value whole = handOver(staging.root, staging.written,
                           countHandOverStages(operand), mma, sum.issuer);
    TileBuilder b(mma);
    buffer = ViewOp::create(b, staging.read, whole);
  }
  issuers[sum.issuer].ops.insert(buffer.getDefiningOp());
  return buffer;
}

/// Tensor memory has a row of scales for each row or column of the sums, and
/// takes no fewer than fill a word in each lane.
static Value shapeScales(OpOperand &operand) {
  Value scales = operand.get();
  TileBuilder b(operand.getOwner());
  b.setInsertionPointAfterValue(scales);
  auto type = cast<RankedTensorType>(scales.getType());
  SmallVector<int64_t> shape(type.getShape());
  int64_t row = type.getRank() - 2;
  if (getDepthAxis(operand) == row) {
    auto order = llvm::to_vector(llvm::seq<int32_t>(type.getRank()));
    std::swap(order[row], order.back());
    std::swap(shape[row], shape.back());
    scales = tile::PermuteOp::create(b, type.clone(shape), scales, order);
  }
  shape[row] = std::max(shape[row], tmem::kMaxRows);
  shape.back() = std::max(shape.back(), tmem::kScalesPerWord);
  return b.repeatTile(scales, shape);
}

LogicalResult IssuingRoles::issue(Operation *mma, const Sum &sum) {
  Value lhs = getOperand(mma->getOpOperand(0), sum);
  Value rhs = getOperand(mma->getOpOperand(1), sum);
  SmallVector<Value> scales;
  for (OpOperand &operand : mma->getOpOperands().drop_front(3)) {
    Value tile = shapeScales(operand);
    BufferType buffer = tmem::getScaleBuffer(tile.getType());
    if (!buffer)
      return emitError(mma->getLoc(), "the scales do not fit in tensor memory");
    scales.push_back(handOver(tile, buffer, 1, mma, sum.issuer));
  }
  TileBuilder b(mma);
  auto op = Tcgen05MmaOp::create(b, lhs, rhs, sum.take->getResult(0),
                                 mma->getOperand(2), scales);
  if (auto scaled = dyn_cast<ScaledMmaOp>(mma))
    op.setScaleRun(isFloat8(scaled.getLhsScale().getType()) ? 16 : 32);
  if (auto integers = dyn_cast<tile::MmaIOp>(mma)) {
    op.setLhsUnsigned(integers.getLhsSignedness() ==
                      tile::Signedness::Unsigned);
    op.setRhsUnsigned(integers.getRhsSignedness() ==
                      tile::Signedness::Unsigned);
    op.setSaturating(integers.getSaturating());
  }
  issuers[sum.issuer].ops.insert(op);
  mma->erase();
  return success();
}

LogicalResult IssuingRoles::buildRole(const Issuer &issuer, Region &role) {
  auto isOwn = [&](Operation *op) {
    return issuer.ops.contains(op) ||
           (isa<RingWaitOp, RingReleaseOp>(op) &&
            issuer.loads.contains(op->getOperand(0)));
  };
  Replay replay;
  WalkResult result = compute.walk([&](Operation *op) -> WalkResult {
    auto mma = dyn_cast<Tcgen05MmaOp>(op);
    if (isOwn(op))
      if (std::optional<StringRef> obstacle = replay.add(
              op, mma ? op->getOperands().slice(3, 1) : ValueRange()))
        return emitError(op->getLoc())
               << "no other warp can issue the MMA: " << *obstacle;
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  TileBuilder b(roles);
  b.setInsertionPointToStart(&role.emplaceBlock());
  if (replay.waitsForPrerequisites())
    waitForPrerequisites(b);
  IRMapping mapping;
  replayInto(b, compute, replay, mapping, [&](Operation *op) {
    if (isOwn(op))
      b.clone(*op, mapping);
  });
  return success();
}

/// Once the computing role is out of a GEMM's inner loop, it can store one tile
/// while the next is summed.
void IssuingRoles::dropNeedlessWaits() {
  llvm::MapVector<Value, SmallVector<Operation *>> users;
  compute.walk([&](Operation *op) {
    if (isa<RingWaitOp, RingReleaseOp>(op))
      users[op->getOperand(0)].push_back(op);
  });
  for (ArrayRef<Operation *> ops : llvm::make_second_range(users))
    if (llvm::all_of(ops, [&](Operation *op) {
          return op->use_empty() &&
                 (isa<RingReleaseOp>(op) || delegated.contains(op));
        }))
      for (Operation *op : ops)
        op->erase();
}

LogicalResult IssuingRoles::run(ArrayRef<SumChain> chains, int64_t columns) {
  SmallVector<Sum, 0> sums;
  for (const SumChain &chain : chains)
    sums.push_back(place(chain));
  rings.share(Use::Sums);
  assignIssuers(sums);
  for (const Sum &sum : sums)
    for (Operation *mma : sum.mmas)
      if (failed(issue(mma, sum)))
        return failure();
  rings.share(Use::Operand);
  if (failed(rings.allocate(columns)))
    return failure();

  size_t others = roles->getNumRegions();
  SmallVector<int64_t> warps(roles.getWarps());
  warps.append(issuers.size(), 1);
  OpBuilder b(roles);
  auto all = RolesOp::create(b, roles.getLoc(), warps, nullptr, warps.size());
  // The issuers join the copying role's group of warps, or follow it.
  if (std::optional<ArrayRef<int64_t>> given = roles.getRegisters()) {
    SmallVector<int64_t> registers(*given);
    registers.append(issuers.size(), given->back());
    all.setRegisters(ArrayRef(registers));
  }
  for (auto [number, issuer] : llvm::enumerate(issuers))
    if (failed(buildRole(issuer, all->getRegion(others + number))))
      return failure();
  for (size_t role : llvm::seq(others))
    all->getRegion(role).takeBody(roles->getRegion(role));
  roles.erase();

  for (const Issuer &issuer : issuers) {
    for (Operation *op : issuer.ops)
      op->dropAllReferences();
    for (Operation *op : issuer.ops)
      op->erase();
  }
  tile::eraseDeadValues(all);
  dropNeedlessWaits();
  tile::eraseDeadValues(all);
  tile::remarkPassed(all, kPass, "mma",
                     issuers.size() == 1 ? "1 warp issues the MMAs"
                                         : std::to_string(issuers.size()) +
                                               " warps issue the MMAs");
  return success();
}

/// An f16 accumulator is summed in f32 and rounded once for each op.
static void widenSum(Operation *mma) {
  Value sum = mma->getResult(0);
  Type narrow = sum.getType();
  if (!getElementTypeOrSelf(narrow).isF16())
    return;
  TileBuilder b(mma);
  sum.setType(tile::withElementType(narrow, b.getF32Type()));
  mma->setOperand(
      2, matchPattern(mma->getOperand(2), m_PosZeroFloat())
             ? b.zero(sum.getType())
             : tile::FToFOp::create(b, sum.getType(), mma->getOperand(2)));
  b.setInsertionPointAfter(mma);
  auto rounded = tile::FToFOp::create(b, narrow, sum);
  sum.replaceAllUsesExcept(rounded, rounded);
}

/// Gives a kernel that has no roles the computing one, for the time being
/// alone.
static RolesOp ensureRoles(tile::EntryOp kernel, int64_t warps) {
  if (auto all = kernel.getOps<RolesOp>(); !all.empty())
    return *all.begin();
  OpBuilder b(kernel.front().getTerminator());
  auto roles = RolesOp::create(b, kernel.getLoc(), {warps}, nullptr, 1);
  Block &compute = roles->getRegion(0).emplaceBlock();
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(kernel.front().begin(), roles->getIterator())))
    if (!isa<LogicalGridOp>(op))
      op.moveBefore(&compute, compute.end());
  return roles;
}

static LogicalResult addIssuingRoles(tile::EntryOp kernel) {
  if (failed(checkPreconditions(kernel)))
    return failure();
  auto mmas = llvm::filter_to_vector(getMmas(kernel), usesTcgen05);
  if (mmas.empty())
    return success();
  FailureOr<ResourcesAttr> resources = requireResources(kernel);
  if (failed(resources))
    return failure();
  for (Operation *mma : mmas) {
    widenSum(mma);
    if (getRole(mma) != 0 || tile::holds<TmemAllocOp>(kernel) ||
        !tmem::getMatrixBuffer(mma->getResult(0).getType()))
      return emitError(mma->getLoc()) << "the plan gives this MMA to tcgen05, "
                                         "but its sums cannot have a "
                                         "place in tensor memory";
  }
  if (tile::containsOp(
          kernel, [](Operation *op) { return op->hasAttr(StreamAttr::kKey); }))
    return emitError(kernel.getLoc(), "run --tile-gpu-specialize first");
  auto schedule = getPlan<ScheduleAttr>(kernel);
  tile::AxisInfoAnalysis facts(kernel);
  return IssuingRoles(ensureRoles(kernel, resources->getWarps()), facts)
      .run(findSumChains(kernel),
           llvm::bit_floor<uint64_t>(tile::kTensorMemoryColumns /
                                     (schedule ? schedule.getBlocks() : 1)));
}

namespace {
struct AddIssuingRoles final
    : tile_gpu::impl::AddIssuingRolesPassBase<AddIssuingRoles> {
  void runOnOperation() override {
    if (failed(addIssuingRoles(getOperation())))
      signalPassFailure();
  }
};
} // namespace
