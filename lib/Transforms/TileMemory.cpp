#include "Transforms/TileMemory.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/Channels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::tile;

/// That of the widest access.
constexpr uint64_t kAlignmentBytes = 16;

bool tile::waitsForOtherBlocks(EntryOp kernel) {
  return containsOp(kernel, [](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    bool seesOthers = access ? access.getScope() > MemoryScope::TileBlock &&
                                   op->getNumResults() == 2 &&
                                   !op->getResult(0).use_empty()
                             : isa<InlinePtxOp>(op) && !isMemoryEffectFree(op);
    return (seesOthers && op->getParentOfType<scf::WhileOp>()) ||
           isa<GridBarrierOp>(op);
  });
}

/// No pointer reaches an address, an index or 4 bits, so those are stored as
/// integers.
static Type getStoredType(Type element) {
  if (element.isIntOrFloat() && getStorageBits(element) >= 8)
    return element;
  return IntegerType::get(element.getContext(),
                          std::max(8U, getStorageBits(element)));
}

/// Gives a pointer to each element. Unlike a view, these have any piece.
static Value allocate(TileBuilder &builder, Type type) {
  int64_t count = getElementCount(type);
  auto alloca = AllocaOp::create(
      builder, PointerType::get(getStoredType(getElementTypeOrSelf(type))),
      count, kAlignmentBytes, /*global=*/false);
  remarkPassed(alloca, "tile-cut-tiles", "Cut",
               "kept a tile of " +
                   llvm::interleaved(getTileShape(type), "x").str() +
                   " in memory");
  Value base = builder.broadcast(alloca, count);
  Value pointers = OffsetOp::create(
      builder, base, builder.coordinates(count, 0, builder.getI32Type()));
  return builder.reshape(pointers, getTileShape(type));
}

static StorePtrOp store(TileBuilder &builder, Value pointers, Value tile,
                        Value token) {
  Type stored = getStoredType(getElementTypeOrSelf(tile));
  if (stored != getElementTypeOrSelf(tile))
    tile = builder.resize(builder.toBits(tile), stored, Signedness::Unsigned);
  return StorePtrOp::create(builder, builder.getType<TokenType>(), pointers,
                            tile, /*mask=*/nullptr, token, MemoryOrder::Weak,
                            /*scope=*/nullptr, /*hints=*/nullptr);
}

/// Gives `uses` the tile of `element`s at `pointers`. Returns the load's token.
static Value load(TileBuilder &builder, Value pointers, Type element,
                  Value token, ArrayRef<OpOperand *> uses) {
  Type stored = getStoredType(element);
  auto op = LoadPtrOp::create(
      builder, getTileType(getShapeOf(pointers), stored),
      builder.getType<TokenType>(), pointers, /*mask=*/nullptr,
      /*padding=*/nullptr, token, MemoryOrder::Weak, /*scope=*/nullptr,
      /*hints=*/nullptr);
  Value tile = op.getResult();
  if (stored != element)
    tile = builder.fromBits(
        builder.resize(tile, builder.getIntegerType(getValueBits(element)),
                       Signedness::Unsigned),
        element);
  for (OpOperand *use : uses)
    use->set(tile);
  return op.getResultToken();
}

static SmallVector<OpOperand *> getUses(Value value) {
  return llvm::to_vector(llvm::make_pointer_range(value.getUses()));
}

/// In a loop the alloca is new in each iteration, so no token need order a
/// store after the loads of the last one.
Operation *tile::keepInMemory(Value tile) {
  TileBuilder builder(tile.getDefiningOp());
  builder.setInsertionPointAfterValue(tile);
  SmallVector<OpOperand *> uses = getUses(tile);
  Value pointers = allocate(builder, tile.getType());
  StorePtrOp op = store(builder, pointers, tile, /*token=*/nullptr);
  load(builder, pointers, getElementTypeOrSelf(tile), op->getResult(0), uses);
  return op;
}

/// The load that `tile` comes from, if it is one of `reads` and only `loop`
/// uses it, once. The loop can then go on in the same memory.
static LoadPtrOp findLastRead(Value tile, Operation *loop,
                              const DenseSet<Operation *> &reads) {
  auto read = tile.getDefiningOp<LoadPtrOp>();
  return reads.contains(read) && tile.hasOneUse() &&
                 read->getBlock() == loop->getBlock()
             ? read
             : LoadPtrOp();
}

/// Gives each block of `loop` a token that goes round it. Returns `sink`, or
/// what takes its place.
static Value addRoundTrip(scf::WhileOp loop, Value sink) {
  auto result = dyn_cast<OpResult>(sink);
  unsigned number = result ? result.getResultNumber() : 0;
  Value start = TileBuilder(loop).join({});
  Operation *longer = appendSinks(loop, start.getType());
  appendOperands(longer, start);
  for (Region &region : longer->getRegions())
    appendOperands(region.front().getTerminator(),
                   region.getArguments().back());
  return result ? longer->getResult(number) : sink;
}

static Operation *getCarrier(Value sink) {
  Operation *op = sink.getDefiningOp();
  return op ? op : sink.getParentRegion()->getParentOp();
}

/// Adds its loads to `allReads`, and may take over the memory of one of those.
static SmallVector<Operation *> keepChannel(Value sink,
                                            DenseSet<Operation *> &allReads) {
  // Its two regions would not see the tokens of each other's loads.
  if (auto loop = dyn_cast<scf::WhileOp>(getCarrier(sink)))
    sink = addRoundTrip(loop, sink);
  Operation *op = getCarrier(sink);
  Channel channel = *getChannelInto(sink);
  Type element = getElementTypeOrSelf(sink);
  TileBuilder builder(op);
  LoadPtrOp lastRead =
      isa<scf::ForOp>(op)
          ? findLastRead(channel.sources.front()->get(), op, allReads)
          : LoadPtrOp();
  Value pointers =
      lastRead ? lastRead.getPtr() : allocate(builder, sink.getType());

  // The token of the load at the start of each block, and after the op.
  DenseMap<Block *, Value> reads;
  for (Value carried : channel.sinks) {
    builder.setInsertionPointAfterValue(carried);
    SmallVector<OpOperand *> uses = getUses(carried);
    carried.setType(builder.getType<TokenType>());
    Value read = load(builder, pointers, element, carried, uses);
    reads[carried.getParentBlock()] = read;
    allReads.insert(read.getDefiningOp());
  }
  if (isa<scf::WhileOp>(op)) {
    for (Region &region : op->getRegions()) {
      Operation *end = region.front().getTerminator();
      Value &read = reads[&region.front()];
      read = TileBuilder(end).join({region.getArguments().back(), read});
      end->getOpOperands().back().set(read);
    }
  }

  SmallVector<Operation *> stores;
  for (OpOperand *source : channel.sources) {
    Operation *owner = source->getOwner();
    if (owner == op && lastRead) {
      source->set(lastRead.getToken());
      lastRead.getResultToken().replaceAllUsesWith(reads[op->getBlock()]);
      allReads.erase(lastRead);
      lastRead.erase();
      continue;
    }
    builder.setInsertionPoint(owner);
    stores.push_back(store(builder, pointers, source->get(),
                           owner == op ? Value() : reads[owner->getBlock()]));
    source->set(stores.back()->getResult(0));
  }
  return stores;
}

SmallVector<Operation *> tile::keepCarriedInMemory(Value sink) {
  DenseSet<Operation *> reads;
  return keepChannel(sink, reads);
}

void tile::keepCarriedInMemory(
    EntryOp kernel, function_ref<bool(Operation *, Value)> shouldKeep) {
  // Earlier and outer ops come first, so that others can take over their
  // memory. The first sink of an `scf.while` is an argument, which outlives the
  // op.
  SmallVector<Value> sinks;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (const Channel &channel : getChannels(op))
      if (shouldKeep(op, channel.sinks.front()))
        sinks.push_back(channel.sinks.front());
  });
  DenseSet<Operation *> reads;
  for (Value sink : sinks)
    keepChannel(sink, reads);

  // What an inner loop leaves in the memory of an outer one is already there.
  for (Operation *op : reads) {
    auto read = cast<LoadPtrOp>(op);
    for (Operation *user :
         llvm::make_early_inc_range(read.getResult().getUsers())) {
      auto write = dyn_cast<StorePtrOp>(user);
      if (!write || write.getPtr() != read.getPtr() ||
          write.getToken() != read.getResultToken())
        continue;
      write->getResult(0).replaceAllUsesWith(write.getToken());
      write.erase();
    }
  }
}
