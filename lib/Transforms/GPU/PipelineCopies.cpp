// The multistage pipeline of warps that fill their own rings.
//
// Each copy gets a cursor, which runs ahead of its loop. Past the loop's end
// the copy is masked, so that the body stays free of branches:
//
//   for i:                         copy(0); copy(1)
//     copy(i); a = wait            for i:
//     f(a); release      becomes     a = wait; copy(i+2)
//                                    f(a); release
//                                  wait; release; wait; release
//
// Later passes find the barriers, and how many copies each wait leaves pending.

#include "Analysis/GPU/Lookahead.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Channels.h"
#include "Transforms/GPU/Pipeliner.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::TileBuilder;

static constexpr StringLiteral kPass = "tile-gpu-pipeline";

static scf::ForOp getLoop(Block *body) {
  return cast<scf::ForOp>(body->getParentOp());
}

/// Carries values through nested loops, and gives them as the innermost has
/// them. The caller appends their next values to that one's terminator.
static SmallVector<Value> carry(ArrayRef<Block *> bodies,
                                SmallVector<Value> values) {
  for (Block *body : bodies) {
    Operation *loop =
        tile::appendSinks(body->getParentOp(), ValueRange(values).getTypes());
    tile::appendOperands(loop, values);
    if (body != bodies.front())
      tile::appendOperands(loop->getBlock()->getTerminator(),
                           loop->getResults().take_back(values.size()));
    llvm::copy(body->getArguments().take_back(values.size()), values.begin());
  }
  return values;
}

namespace {
/// The ops of one load, as --tile-gpu-specialize leaves them.
struct Stream {
  static std::optional<Stream> of(AsyncCopyOp copy);

  RingOp getRing() { return wait.getRing().getDefiningOp<RingOp>(); }
  void startCursor(TileBuilder &b);
  /// Copies the tile at the cursor, and moves that on.
  void fill(TileBuilder &b);

  AsyncCopyOp copy;
  RingCommitOp commit;
  RingWaitOp wait;
  RingReleaseOp release;
  Lookahead ahead;
  /// Whether its iteration exists, each loop's index, and what is carried.
  SmallVector<Value> cursor = {};
  /// The op that the copy will precede, and by how many iterations it leads.
  Operation *place = nullptr;
  int64_t distance = 0;
};

/// The part of a buffer that one step of an MMA takes.
struct Slice {
  Value buffer;
  RankedTensorType type;
  /// From one step's origin to the next.
  Bits stride;
  bool isRhs;

  bool operator==(const Slice &) const = default;
};
} // namespace

std::optional<Stream> Stream::of(AsyncCopyOp copy) {
  auto acquire = copy.getBuffer().getDefiningOp<RingAcquireOp>();
  std::optional<Lookahead> ahead = Lookahead::of(copy);
  if (!acquire || !ahead || !acquire.getBuffer().hasOneUse() ||
      !acquire.getFull().use_empty())
    return std::nullopt;
  SmallVector<Operation *> users;
  ahead->getOutermost().walk([&](Operation *op) {
    if (llvm::is_contained(op->getOperands(), acquire.getRing()))
      users.push_back(op);
  });
  if (users.size() != 4 || users.front() != acquire ||
      llvm::any_of(users, [&](Operation *op) {
        return op->getBlock() != copy->getBlock();
      }))
    return std::nullopt;
  Stream stream{copy, dyn_cast<RingCommitOp>(users[1]),
                dyn_cast<RingWaitOp>(users[2]),
                dyn_cast<RingReleaseOp>(users[3]), *ahead};
  if (!stream.commit || !stream.wait || !stream.release)
    return std::nullopt;
  return stream;
}

void Stream::startCursor(TileBuilder &b) {
  cursor = {tile::buildHasTrips(b, ahead.getOutermost())};
  for (Block *body : ahead.bodies)
    cursor.push_back(getLoop(body).getLowerBound());
  for (BlockArgument argument : ahead.carried)
    cursor.push_back(ahead.getOutermost().getTiedLoopInit(argument)->get());
}

void Stream::fill(TileBuilder &b) {
  b.setLoc(copy.getLoc());
  Value &exists = cursor.front();
  auto indices = MutableArrayRef(cursor).slice(1, ahead.bodies.size());
  auto carried = MutableArrayRef(cursor).take_back(ahead.carried.size());
  IRMapping mapping;
  for (auto [body, index] : llvm::zip(ahead.bodies, indices))
    mapping.map(body->getArgument(0), index);
  mapping.map(ahead.carried, carried);
  for (Operation *op : ahead.ops) {
    if (auto assume = dyn_cast<tile::AssumeOp>(op))
      mapping.map(assume.getResult(),
                  mapping.lookupOrDefault(assume.getValue()));
    else
      b.clone(*op, mapping);
  }
  Value mask = tile::BroadcastOp::create(
      b, tile::getMaskType(copy.getPtr().getType()), exists);
  if (copy.getMask())
    mask =
        arith::AndIOp::create(b, mapping.lookupOrDefault(copy.getMask()), mask);
  AsyncCopyOp::create(b, RingAcquireOp::create(b, getRing()).getBuffer(),
                      mapping.lookupOrDefault(copy.getPtr()), mask)
      ->setDiscardableAttrs(copy->getDiscardableAttrDictionary());
  RingCommitOp::create(b, getRing());

  for (auto [argument, value] : llvm::zip(ahead.carried, carried))
    value = mapping.lookupOrDefault(
        ahead.getOutermost().getTiedLoopYieldedValue(argument)->get());
  // Like an odometer: an index moves if all those inside it start again.
  auto select = [&](Value condition, Value ifTrue, Value ifFalse) {
    return b.createOrFold<arith::SelectOp>(condition, ifTrue, ifFalse);
  };
  Value yes = b.fill(b.getI1Type(), 1), no = b.fill(b.getI1Type(), 0);
  Value stays = no;
  for (auto [body, index] : llvm::reverse(llvm::zip(ahead.bodies, indices))) {
    scf::ForOp loop = getLoop(body);
    Value goesOn = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::ugt,
        b.createOrFold<arith::SubIOp>(loop.getUpperBound(), index),
        loop.getStep());
    Value next = b.createOrFold<arith::AddIOp>(index, loop.getStep());
    if (body != ahead.bodies.front())
      next = select(goesOn, next, loop.getLowerBound());
    index = select(stays, index, next);
    stays = select(stays, yes, goesOn);
  }
  exists = b.createOrFold<arith::AndIOp>(exists, stays);
}

/// If a wgmma starts at `place` or right after it, the place under that MMA.
static Operation *placeUnderWgmma(Operation *place) {
  for (Operation *op = place; op; op = op->getNextNode()) {
    if (isa<WgmmaOp>(op))
      return op->getNextNode();
    if (!isMemoryEffectFree(op) &&
        !isa<RingAcquireOp, AsyncCopyOp, RingCommitOp>(op))
      break;
  }
  return place;
}

/// Waits that stand together share a barrier, after which a buffer that was
/// released before it can be filled again. With one buffer in a ring, the wait
/// for another must thus follow its release.
static void placeCopies(MutableArrayRef<Stream> streams) {
  bool areDeep = llvm::all_of(
      streams, [](Stream &each) { return each.getRing().getStages() > 1; });
  SmallVector<std::pair<Operation *, Operation *>> groups;
  for (Stream &stream : streams) {
    Operation *before = stream.wait->getPrevNode();
    while (before && (groups.empty() || before != groups.back().second) &&
           (areDeep || !isa<RingReleaseOp>(before)))
      before = before->getPrevNode();
    if (before)
      stream.wait->moveAfter(before);
    else
      stream.wait->moveBefore(&stream.wait->getBlock()->front());
    if (groups.empty() || before != groups.back().second)
      groups.emplace_back(stream.wait, nullptr);
    groups.back().second = stream.wait;
  }
  for (Stream &stream : streams) {
    auto *group = llvm::find_if(groups, [&](auto each) {
      return stream.release->isBeforeInBlock(each.first);
    });
    stream.distance = stream.getRing().getStages();
    if (group == groups.end()) {
      group = groups.begin();
      --stream.distance;
    }
    stream.distance -= stream.release.getKeep();
    stream.place =
        stream.distance == 0 && !group->second->isBeforeInBlock(stream.wait)
            ? group->first
            : group->second->getNextNode();
    if (stream.distance > 0)
      stream.place = placeUnderWgmma(stream.place);
  }
}

/// A loop that follows another is mostly its remainder, and often empty. Its
/// masked copies would still fill shared memory with zeros.
static void skipIfEmpty(scf::ForOp loop) {
  Operation *earlier = loop->getPrevNode();
  while (earlier &&
         !(earlier->getNumRegions() != 0 && tile::holds<RingWaitOp>(earlier)))
    earlier = earlier->getPrevNode();
  if (!earlier || loop.getStaticTripCount())
    return;
  TileBuilder b(loop);
  auto branch =
      scf::IfOp::create(b, loop.getResultTypes(), tile::buildHasTrips(b, loop),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  loop.replaceAllUsesWith(branch);
  loop->moveBefore(branch.thenBlock(), branch.thenBlock()->end());
  b.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(b, loop.getResults());
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());
}

/// Starts the first copies, in the order that the loop would have made them.
static void buildPrologue(MutableArrayRef<Stream> streams) {
  SmallVector<Stream *> order(llvm::make_pointer_range(streams));
  llvm::sort(order, [](Stream *a, Stream *b) {
    return a->place == b->place ? a < b : a->place->isBeforeInBlock(b->place);
  });
  int64_t most = 0;
  for (Stream &stream : streams) {
    TileBuilder b(stream.ahead.getOutermost());
    stream.startCursor(b);
    most = std::max(most, stream.distance);
  }
  for (int64_t lead = most; lead > 0; --lead) {
    for (Stream *stream : order) {
      TileBuilder b(stream->ahead.getOutermost());
      if (stream->distance >= lead)
        stream->fill(b);
    }
  }
}

static void buildSteadyState(Stream &stream) {
  stream.cursor = carry(stream.ahead.bodies, stream.cursor);
  TileBuilder b(stream.place);
  stream.fill(b);
  tile::appendOperands(stream.copy->getBlock()->getTerminator(), stream.cursor);
}

/// The masked copies must land before the memory can serve anything else.
static void buildEpilogue(Stream &stream, bool holdsOne) {
  TileBuilder b(stream.ahead.getOutermost()->getNextNode());
  b.setLoc(stream.copy.getLoc());
  for (int64_t number : llvm::seq(stream.distance)) {
    if (number > 0 || !holdsOne)
      RingWaitOp::create(b, stream.getRing());
    RingReleaseOp::create(b, stream.getRing(), 0);
  }
}

static int64_t countSteps(MmaSyncOp mma) {
  Type lhs = mma.getLhs().getType();
  return tile::getTileShape(getHeldTile(lhs)).back() * getElementBytes(lhs) /
         fragments::kDepthBytes;
}

/// The MMAs of the loop, if each only adds up buffers of `streams`, which
/// nothing else reads.
static SmallVector<MmaSyncOp> findPlainMmas(MutableArrayRef<Stream> streams) {
  Block *body = streams.front().copy->getBlock();
  auto mmas = llvm::to_vector(body->getOps<MmaSyncOp>());
  size_t reads = 0;
  for (Stream &stream : streams) {
    if (stream.distance == 0 || stream.place != streams.front().place ||
        stream.ahead.bodies != streams.front().ahead.bodies)
      return {};
    for (Operation *reader : getReaders(stream.wait)) {
      if (!llvm::is_contained(mmas, reader))
        return {};
      ++reads;
    }
  }
  bool arePlain = llvm::all_of(mmas, [&](MmaSyncOp mma) {
    return isa<BlockArgument>(mma.getAcc()) && mma.getScales().empty() &&
           llvm::all_of(mma->getUsers(), llvm::IsaPred<scf::YieldOp>) &&
           countSteps(mma) == countSteps(mmas.front());
  });
  // Fragments would be in the way of any other work on tiles.
  bool isAlone = !tile::containsOp(
      streams.front().ahead.getOutermost(), [&](Operation *op) {
        return op->getBlock() != body &&
               (isa<MmaSyncOp, RingWaitOp>(op) || getPointers(op));
      });
  return arePlain && isAlone && reads == 2 * mmas.size()
             ? mmas
             : SmallVector<MmaSyncOp>();
}

static Slice getSlice(OpOperand &operand) {
  Operation *mma = operand.getOwner();
  auto acc = cast<RankedTensorType>(mma->getResult(0).getType());
  RankedTensorType tile = cast<BufferType>(operand.get().getType()).getTile();
  int64_t axis = getDepthAxis(operand), bytes = getElementBytes(tile);
  SmallVector<int64_t> shape(tile.getShape());
  shape[axis] = fragments::kDepthBytes / bytes;
  auto fragment =
      operand.getOperandNumber() == 0 ? fragments::lhs : fragments::rhs;
  return {
      operand.get(),
      withLayout(tile.clone(shape), fragment(shape, bytes, acc.getShape(),
                                             getLayout(acc, getNumWarps(mma)))),
      getIndexSpace(tile).at(axis, shape[axis]),
      operand.getOperandNumber() == 1};
}

/// Only renames registers.
static Value transpose(TileBuilder &b, Value tile, int64_t numWarps) {
  auto type = cast<RankedTensorType>(tile.getType());
  auto order = llvm::to_vector(llvm::seq<int32_t>(type.getRank()));
  SmallVector<int64_t> shape(type.getShape());
  std::swap(order.back(), order.end()[-2]);
  std::swap(shape.back(), shape.end()[-2]);
  Layout layout = getLayout(type, numWarps)
                      .map(getIndexSpace(type).unpermute(order).invert());
  return tile::PermuteOp::create(b, withLayout(type.clone(shape), layout), tile,
                                 order);
}

/// `buffer`, or the same view of what `waits` has for its wait.
static Value remap(TileBuilder &b, Value buffer, const IRMapping &waits) {
  auto view = buffer.getDefiningOp<ViewOp>();
  return view ? ViewOp::create(b, view.getType(),
                               remap(b, view.getSource(), waits))
              : waits.lookup(buffer);
}

/// Runs the MMAs step by step, each while the next one's fragments are read.
/// The wait for the next buffers comes before the last step, whose MMAs cover
/// the barrier and the first reads behind it.
static void prefetchFragments(MutableArrayRef<Stream> streams,
                              MutableArrayRef<MmaSyncOp> mmas) {
  SmallVector<Slice> slices;
  for (MmaSyncOp mma : mmas)
    for (OpOperand &operand : mma->getOpOperands().take_front(2))
      if (!llvm::is_contained(slices, getSlice(operand)))
        slices.push_back(getSlice(operand));

  TileBuilder b(streams.front().ahead.getOutermost());
  b.setLoc(mmas.front().getLoc());
  IRMapping buffers;
  auto wait = [&](bool isHeld) {
    for (Stream &stream : streams)
      buffers.map(stream.wait.getResult(),
                  RingWaitOp::create(b, stream.getRing(), isHeld).getResult());
  };
  auto read = [&](int64_t step) {
    return llvm::map_to_vector(slices, [&](const Slice &slice) -> Value {
      Value buffer = remap(b, slice.buffer, buffers);
      auto load = LoadSharedOp::create(
          b, slice.type, buffer, b.fill(b.getI32Type(), step * slice.stride));
      load->setDiscardableAttr(kPrefetchedAttr, b.getUnitAttr());
      return load;
    });
  };
  // A loop carries narrow neighbours of the last axis in one register, and a
  // fragment has those along K. So the right operands go round transposed.
  int64_t numWarps = getNumWarps(mmas.front());
  auto turn = [&](SmallVector<Value> tiles) {
    for (auto [tile, slice] : llvm::zip(tiles, slices))
      if (slice.isRhs)
        tile = transpose(b, tile, numWarps);
    return tiles;
  };
  wait(/*isHeld=*/false);
  SmallVector<Value> current =
      carry(streams.front().ahead.bodies, turn(read(0)));

  Operation *end = mmas.front()->getBlock()->getTerminator();
  b.setInsertionPoint(end);
  wait(/*isHeld=*/true);
  current = turn(current);
  auto sums = llvm::map_to_vector(
      mmas, [](MmaSyncOp mma) -> Value { return mma.getAcc(); });
  int64_t steps = countSteps(mmas.front());
  SmallVector<Operation *> places;
  for (int64_t step : llvm::seq(steps)) {
    if (step == steps - 1) {
      for (Stream &stream : streams)
        stream.release->moveBefore(end);
      if (places.empty())
        places.push_back(streams.front().release);
      wait(/*isHeld=*/false);
    }
    SmallVector<Value> next = read((step + 1) % steps);
    for (auto [mma, sum] : llvm::zip(mmas, sums)) {
      auto part = cast<MmaSyncOp>(b.clone(*mma));
      for (OpOperand &operand : part->getOpOperands().take_front(2))
        operand.set(
            current[llvm::find(slices, getSlice(operand)) - slices.begin()]);
      part.getAccMutable().set(std::exchange(sum, part));
      if (mma == mmas.front() && step < steps - 1)
        places.push_back(part);
    }
    current = next;
  }
  tile::appendOperands(end, turn(current));
  // All at once, the copies would hold up the reads that queue behind them.
  for (auto [number, stream] : llvm::enumerate(streams))
    stream.place =
        places[stream.distance > 1 ? std::min(number, places.size() - 1) : 0];
  for (auto [mma, sum] : llvm::zip(mmas, sums)) {
    mma.replaceAllUsesWith(sum);
    mma.erase();
  }
  tile::remarkPassed(sums.front().getDefiningOp(), kPass, "prefetch",
                     "each step's fragments are read during the step before");
}

static void eraseWithViews(Operation *op) {
  while (!op->use_empty())
    eraseWithViews(*op->user_begin());
  op->erase();
}

/// The trips of the loop, if it has no other copies, and every ring has a
/// buffer for each trip; else 0.
static int64_t countTripsThatFit(MutableArrayRef<Stream> streams) {
  scf::ForOp loop = streams.front().ahead.getOutermost();
  const uint64_t trips =
      loop.getStaticTripCount().value_or(APInt()).getLimitedValue();
  size_t commits = 0;
  loop.walk([&](RingCommitOp) { ++commits; });
  const bool fit = llvm::all_of(streams, [&](Stream &each) {
    return each.ahead.bodies.size() == 1 &&
           std::cmp_less_equal(trips, each.getRing().getStages());
  });
  return fit && commits == streams.size() ? static_cast<int64_t>(trips) : 0;
}

/// Has the loop make its copies ahead, and those of its first trips before it.
static void rotate(MutableArrayRef<Stream> streams, bool prefetchesFragments) {
  buildPrologue(streams);
  SmallVector<MmaSyncOp> mmas;
  if (prefetchesFragments)
    mmas = findPlainMmas(streams);
  if (!mmas.empty())
    prefetchFragments(streams, mmas);
  llvm::for_each(streams, buildSteadyState);
  for (Stream &stream : llvm::reverse(streams)) {
    buildEpilogue(stream, /*holdsOne=*/!mmas.empty());
    if (!mmas.empty())
      eraseWithViews(stream.wait);
  }
}

static void pipelineBody(MutableArrayRef<Stream> streams,
                         bool prefetchesFragments) {
  for (Stream &stream : streams)
    skipIfEmpty(stream.ahead.getOutermost());
  placeCopies(streams);
  if (const int64_t trips = countTripsThatFit(streams); trips > 0) {
    for (Stream &stream : streams)
      stream.distance = trips;
    buildPrologue(streams);
  } else {
    rotate(streams, prefetchesFragments);
  }
  for (Stream &stream : llvm::reverse(streams)) {
    tile::remarkPassed(stream.copy, kPass, "stream",
                       "the computing warps copy " + Twine(stream.distance) +
                           " tiles ahead");
    eraseWithViews(stream.copy.getBuffer().getDefiningOp());
    stream.commit.erase();
  }
}

/// Moves `wait`, with what only reads its buffer, down to the first op that
/// does more with it. The copies in between then start without waiting.
static void waitLate(RingWaitOp wait) {
  SetVector<Operation *> moved;
  moved.insert(wait);
  auto dependsOnWait = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return operand == wait.getRing() ||
             moved.contains(operand.getDefiningOp());
    });
  };
  Operation *op = wait->getNextNode();
  for (; !op->hasTrait<OpTrait::IsTerminator>(); op = op->getNextNode()) {
    bool isLight = op->getNumRegions() == 0 &&
                   !isa<MmaSyncOp, WgmmaOp, WgmmaWaitOp>(op) &&
                   !hasEffect<MemoryEffects::Write>(op);
    if (isLight && !dependsOnWait(op))
      continue;
    if (!isLight ||
        !(isa<LoadSharedOp, RingReleaseOp>(op) || isMemoryEffectFree(op)))
      break;
    moved.insert(op);
  }
  for (Operation *each : moved)
    each->moveBefore(op);
}

void tile_gpu::pipelineCopies(tile::EntryOp kernel, bool prefetchesFragments) {
  SmallVector<RingWaitOp> inPlace;
  llvm::MapVector<Block *, SmallVector<Stream, 0>> streams;
  kernel.walk([&](AsyncCopyOp copy) {
    if (std::optional<Stream> stream = Stream::of(copy))
      streams[copy->getBlock()].push_back(*stream);
    else if (auto commit = dyn_cast<RingCommitOp>(copy->getNextNode()))
      if (auto wait = dyn_cast<RingWaitOp>(commit->getNextNode()))
        inPlace.push_back(wait);
  });
  for (auto &ofBody : llvm::make_second_range(streams))
    pipelineBody(ofBody, prefetchesFragments);
  tile::eraseDeadValues(kernel);
  llvm::for_each(llvm::reverse(inPlace), waitLate);
}
