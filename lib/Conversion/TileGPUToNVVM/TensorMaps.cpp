// TMA descriptors: passed by the launcher, or built by the kernel itself in a
// slot of a pool that the module owns.

#include "Analysis/GPU/GlobalAccess.h"
#include "Conversion/TileGPUToNVVM/TmaAccess.h"
#include "Runtime/LaunchRecord.h"
#include "Support/Pools.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;

using Field = tile_nvvm::TensorMapField;

/// One serves all kernels of the module.
static LLVM::GlobalOp findOrMakeAnchor(KernelEmitter &b) {
  if (auto made = b.symbols.lookup<LLVM::GlobalOp>(tilert::kAnchorSymbol))
    return made;
  return b.makeGlobal(tilert::kAnchorSymbol, kMaxAccessBytes, kMaxAccessBytes);
}

static Value getAnchor(KernelEmitter &b) {
  return LLVM::AddressOfOp::create(b, findOrMakeAnchor(b));
}

static Value receiveFromHost(KernelEmitter &b, const TensorMapFields &map) {
  int64_t base = tilert::kAnchorBase;
  if (std::optional<unsigned> number = getParameterNumber(map.base))
    base = *number;
  else
    findOrMakeAnchor(b).setLinkage(LLVM::Linkage::External);
  auto encode = [&](ArrayRef<OpFoldResult> numbers) {
    return b.getDenseI64ArrayAttr(
        llvm::map_to_vector(numbers, [](OpFoldResult number) -> int64_t {
          if (std::optional<int64_t> constant = getUnsignedConstant(number))
            return *constant;
          return -1 -
                 int64_t{getParameterNumber(cast<Value>(number)).value_or(0)};
        }));
  };
  Attribute fields = b.getDictionaryAttr({
      {"element_type",
       b.getI64IntegerAttr(map.getElementCode(/*forDriver=*/true))},
      {"swizzle_bytes", b.getI64IntegerAttr(map.type.getSwizzleBytes())},
      {"base", b.getI64IntegerAttr(base)},
      {"box", b.getDenseI64ArrayAttr(map.type.getBox())},
      {"sizes", encode(map.sizes)},
      {"strides", encode(map.strides)},
  });
  // Windows onto different arrays are often alike.
  Value &parameter = b.hostMaps[fields];
  if (parameter)
    return parameter;
  SmallVector<Attribute> all;
  if (auto earlier = b.function->getAttrOfType<ArrayAttr>("tile.tensor_maps"))
    llvm::append_range(all, earlier);
  all.push_back(fields);
  b.function->setAttr("tile.tensor_maps", b.getArrayAttr(all));

  Type bytes = LLVM::LLVMArrayType::get(b.getI8Type(), kTensorMapBytes);
  parameter = b.addParameter(
      b.pointerType(),
      b.getDictionaryAttr({
          {LLVM::LLVMDialect::getByValAttrName(), TypeAttr::get(bytes)},
          {LLVM::LLVMDialect::getAlignAttrName(), b.getI64IntegerAttr(64)},
          {NVVM::NVVMDialect::getGridConstantAttrName(), b.getUnitAttr()},
      }));
  return parameter;
}

static void emitAnchor(KernelEmitter &b, AnchorOp op) {
  b.set(op, {getAnchor(b)});
}

static void fillIn(KernelEmitter &b, Value draft, const TensorMapFields &map) {
  auto replace = [&](Field field, Value value, IntegerAttr ordinal = nullptr) {
    tile_nvvm::TensorMapReplaceOp::create(b, draft, field, ordinal, value);
  };
  // The address of an empty array may be null.
  Value least = map.getSize(b, 0);
  for (size_t axis : llvm::seq<size_t>(1, map.sizes.size()))
    least = LLVM::UMinOp::create(b, least, map.getSize(b, axis));
  replace(Field::GlobalAddress,
          b.toBits(b.select(b.equal(least, 0), getAnchor(b),
                            b.getScalar(map.base))));
  replace(Field::Rank, b.i32(std::ssize(map.strides)));
  for (int axis : llvm::seq(static_cast<int>(map.sizes.size()))) {
    IntegerAttr ordinal = b.getI32IntegerAttr(axis);
    replace(Field::BoxDim, b.i32(map.type.getBox()[axis]), ordinal);
    Value size =
        LLVM::UMinOp::create(b, map.getSize(b, axis), b.i32(-kCoordinateLimit));
    replace(Field::GlobalDim, LLVM::UMaxOp::create(b, size, b.i32(1)), ordinal);
    replace(Field::ElementStride, b.i32(1), ordinal);
    if (axis < std::ssize(map.strides))
      replace(Field::GlobalStride,
              b.multiply(map.getStride(b, axis + 1), b.i64(map.elementBytes)),
              ordinal);
  }
  int64_t swizzle = map.type.getSwizzleBytes();
  replace(Field::ElementType, b.i32(map.getElementCode(/*forDriver=*/false)));
  replace(Field::InterleaveLayout, b.i32(0));
  replace(Field::SwizzleMode, b.i32(swizzle ? llvm::Log2_64(swizzle) - 4 : 0));
  replace(Field::FillMode, b.i32(0));
}

/// By a whole warp.
static void clear(KernelEmitter &b, Value draft) {
  LLVM::StoreOp::create(b, b.i32(0),
                        b.addBytes(draft, b.multiply(b.role.thread, b.i32(4))));
}

static void acquireMaps(KernelEmitter &b, ValueRange maps) {
  for (Value map : maps)
    NVVM::FenceProxyAcquireOp::create(b, NVVM::MemScopeKind::GPU, map,
                                      b.i32(kTensorMapBytes));
  // Some versions of ptxas do not wait for that fence by themselves.
  NVVM::CpAsyncBulkCommitGroupOp::create(b);
  NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, b.getUnitAttr());
}

/// At least as many blocks as one SM can hold, as a power of two.
static int64_t getSlotsPerSM(KernelEmitter &b) {
  constexpr int64_t kThreadsPerSM = 2048;
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(
      std::min(kThreadsPerSM / b.getNumThreads(),
               b.target.getSharedBytesPerSM() /
                   getPlan<AllocationAttr>(b.kernel).getBytes())));
}

/// Launches may overlap, and %smid is neither dense nor stable, so it only says
/// where to start looking for a free slot.
/// `meanwhile` runs while the first try is on its way.
static Value claimSlot(KernelEmitter &b, Value flags, int64_t perSM,
                       int64_t slots, function_ref<void()> meanwhile) {
  auto attempt = [&](Value number) {
    Value slot = b.bitAnd(number, b.i32(slots - 1));
    return std::pair(b.tryLock(b.addBytes(flags, b.multiply(slot, b.i32(4)))),
                     slot);
  };
  auto [isHeld, first] = attempt(
      b.multiply(NVVM::SmIdOp::create(b, b.getI32Type()), b.i32(perSM)));
  meanwhile();
  auto search = [&] {
    return Registers{b.repeat(first, [&](Value previous) {
      auto [held, next] = attempt(b.add(previous, b.i32(1)));
      return std::pair(b.equal(held, 1), next);
    })};
  };
  Value slot =
      b.choose(b.equal(isHeld, 1), search, [&] { return Registers{first}; })[0];
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "device");
  return slot;
}

/// Gives the descriptors, and then the flag of their slot.
static Registers buildOnDevice(KernelEmitter &b, TensorMapsOp op,
                               ArrayRef<TensorMapFields> maps) {
  constexpr int64_t kMaxSMs = 256;
  int64_t perSM = getSlotsPerSM(b);
  int64_t slots = kMaxSMs * perSM;
  int64_t slotBytes = kTensorMapBytes * std::ssize(maps);
  auto mark = [&](StringRef name, LLVM::GlobalOp global) -> Value {
    global->setAttr(name, b.getUnitAttr());
    return LLVM::AddressOfOp::create(b, global);
  };
  Value flags =
      mark(tile::kLockAttr, b.makeGlobal("tile_map_flags", 4 * slots, 4));
  Value pool =
      mark(tile::kPoolAttr,
           b.makeGlobal("tile_map_pool", slots * slotBytes, kTensorMapBytes));
  auto getMap = [&](Value slot, int64_t number) {
    return b.addBytes(b.addBytes(pool, number * kTensorMapBytes),
                      b.multiply(slot, b.i32(slotBytes)));
  };
  auto getDraft = [&](int64_t number) {
    return b.addBytes(b.getShared(op), number * kTensorMapBytes);
  };
  auto numbers = llvm::seq(std::ssize(maps));
  auto none = [&] { return Registers{b.i32(0)}; };

  auto build = [&] {
    for (int64_t number : numbers)
      clear(b, getDraft(number));
    b.syncWarp();
    auto draftAndClaim = [&] {
      return Registers{claimSlot(b, flags, perSM, slots, [&] {
        for (int64_t number : numbers)
          fillIn(b, getDraft(number), maps[number]);
      })};
    };
    Value slot = b.choose(b.isFirstThread(), draftAndClaim, none)[0];
    b.syncWarp();
    slot = b.shuffle(slot, NVVM::ShflKind::idx, 0);
    for (int64_t number : numbers)
      tile_nvvm::TensorMapPublishOp::create(b, getMap(slot, number),
                                            getDraft(number));
    return Registers{slot};
  };
  auto getMaps = [&](Value slot) -> Registers {
    return llvm::map_to_vector(numbers, [&](int64_t number) {
      return b.toGeneric(getMap(slot, number));
    });
  };
  Value isFirstWarp = b.equal(b.role.warp, 0);
  Value slot = b.choose(isFirstWarp, build, none)[0];
  if (llvm::none_of(op->getUsers(), llvm::IsaPred<TmaStoreOp>)) {
    b.when(isFirstWarp, [&] { acquireMaps(b, getMaps(slot)); });
  } else {
    // Every computing warp stores, so the draft's place passes the slot on.
    b.syncWarp();
    b.when(b.isFirstThread(),
           [&] { LLVM::StoreOp::create(b, slot, getDraft(0)); });
    b.barrier();
    slot = LLVM::LoadOp::create(b, b.getI32Type(), getDraft(0));
    acquireMaps(b, getMaps(slot));
  }
  Registers pointers = getMaps(slot);
  pointers.push_back(b.addBytes(flags, b.multiply(slot, b.i32(4))));
  return pointers;
}

/// A descriptor is lowered to its address and, in the pool, its slot's flag.
static void emitTensorMaps(KernelEmitter &b, TensorMapsOp make) {
  if (!b.target.hasTma() || !TmaAccess::describesArrays(make))
    return b.refuse(make);
  SmallVector<TensorMapFields> maps;
  for (auto [view, type] : llvm::zip(make.getViews(), make->getResultTypes()))
    maps.emplace_back(view, cast<TensorMapType>(type));

  Registers pointers =
      make.getOnHost() ? llvm::map_to_vector(maps,
                                             [&](const TensorMapFields &map) {
                                               return receiveFromHost(b, map);
                                             })
                       : buildOnDevice(b, make, maps);
  Value flag = make.getOnHost() ? nullptr : pointers.pop_back_val();
  for (auto [result, pointer] : llvm::zip(make.getMaps(), pointers))
    b.set(result, flag ? Registers{pointer, flag} : Registers{pointer});
  b.when(b.isFirstThread(), [&] {
    for (Value pointer : pointers)
      NVVM::PrefetchOp::create(b, nullptr, nullptr, pointer, nullptr,
                               /*tensormap=*/b.getUnitAttr(), nullptr, nullptr);
  });
}

/// The first warp drafts the descriptor anew, and each warp that copies by it
/// acquires it.
static void emitRestride(KernelEmitter &b, RestrideOp op) {
  auto make = op.getMap().getDefiningOp<TensorMapsOp>();
  if (!make || make.getOnHost() || !TmaAccess::describesArrays(make))
    return b.fail(op, "needs a descriptor from the pool");
  int64_t number = cast<OpResult>(op.getMap()).getResultNumber();
  TensorMapFields fields(make.getViews()[number], op.getMap().getType());
  for (auto [axis, stride] : llvm::zip(op.getAxes(), op.getStrides()))
    fields.strides[axis - 1] = stride;

  Value map = b.getScalar(op.getMap());
  Value isFirstWarp = b.equal(b.role.warp, 0);
  b.when(isFirstWarp, [&] {
    Value draft = b.addBytes(b.getShared(make), number * kTensorMapBytes);
    b.syncWarp();
    clear(b, draft);
    b.syncWarp();
    b.when(b.isFirstThread(), [&] { fillIn(b, draft, fields); });
    b.syncWarp();
    tile_nvvm::TensorMapPublishOp::create(
        b, LLVM::AddrSpaceCastOp::create(b, b.pointerType(kGlobalSpace), map),
        draft);
  });
  bool isForStores =
      llvm::any_of(op.getMap().getUsers(), llvm::IsaPred<TmaStoreOp>);
  if (isForStores)
    b.barrier();
  b.when(isForStores ? nullptr : isFirstWarp, [&] { acquireMaps(b, map); });
}

static void emitFree(KernelEmitter &b, FreeTensorMapsOp op) {
  if (Registers map = b.get(op.getMap()); map.size() == 2)
    b.unlock(map.back());
  else
    b.fail(op, "needs a descriptor from the pool");
}

void tile_gpu::addTensorMapPatterns(EmitPatterns &patterns) {
  patterns.add(emitAnchor).add(emitTensorMaps).add(emitRestride).add(emitFree);
}
