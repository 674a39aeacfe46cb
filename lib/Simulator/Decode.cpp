#include "Simulator/Decode.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::sim;
using ptx::AsyncWork;
using Decoded = std::optional<Instruction>;

uint32_t sim::getByteSize(Type type) {
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(type))
    return pointer.getAddressSpace() == NVVM::NVVMMemorySpace::Tensor
               ? sizeof(uint32_t)
               : sizeof(uint64_t);
  return DataLayout().getTypeSize(type);
}

static Instruction refuse() { return {}; }

/// For hints, and for ordering against what a single launch cannot observe.
static Instruction ignore() {
  return {[](Thread &, Registers) {}};
}

static bool isClusterAddress(Value pointer) {
  return cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace() ==
         static_cast<unsigned>(NVVM::NVVMMemorySpace::SharedCluster);
}

static std::optional<Space> getSpace(Value pointer) {
  switch (cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace()) {
  case static_cast<unsigned>(NVVM::NVVMMemorySpace::Generic):
    return Space::Generic;
  case static_cast<unsigned>(NVVM::NVVMMemorySpace::Global):
    return Space::Global;
  case static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared):
    return Space::Shared;
  default:
    return std::nullopt;
  }
}

/// From PTX's name for the type.
static std::optional<NumberType> parseNumberType(StringRef name) {
  return llvm::StringSwitch<std::optional<NumberType>>(name)
      .Case("f16", NumberType::F16)
      .Case("bf16", NumberType::BF16)
      .Case("tf32", NumberType::TF32)
      .Case("e4m3", NumberType::E4M3)
      .Case("e5m2", NumberType::E5M2)
      .Case("e2m1", NumberType::E2M1)
      .Case("f32", NumberType::F32)
      .Case("s8", NumberType::S8)
      .Case("u8", NumberType::U8)
      .Case("s32", NumberType::S32)
      .Default(std::nullopt);
}

static NumberType getElementNumberType(Type type) {
  return TypeSwitch<Type, NumberType>(getElementTypeOrSelf(type))
      .Case([](Float16Type) { return NumberType::F16; })
      .Case([](BFloat16Type) { return NumberType::BF16; })
      .Case([](Float32Type) { return NumberType::F32; })
      .Case([](Float64Type) { return NumberType::F64; })
      .Default([](Type) { return NumberType::S32; });
}

//===----------------------------------------------------------------------===//
// The LLVM dialect
//===----------------------------------------------------------------------===//

static std::optional<Scope> parseScope(std::optional<StringRef> name) {
  return llvm::StringSwitch<std::optional<Scope>>(name.value_or(""))
      .Case("block", Scope::Block)
      .Case("cluster", Scope::Cluster)
      .Cases({"device", ""}, Scope::Device)
      .Default(std::nullopt);
}

static bool acquires(LLVM::AtomicOrdering ordering) {
  using enum LLVM::AtomicOrdering;
  return ordering == acquire || ordering == acq_rel || ordering == seq_cst;
}

static bool releases(LLVM::AtomicOrdering ordering) {
  using enum LLVM::AtomicOrdering;
  return ordering == release || ordering == acq_rel || ordering == seq_cst;
}

template <typename Op>
static std::optional<ptx::MemoryOperand>
describeAccess(Op op, Value pointer, Type type, LLVM::AtomicOrdering ordering) {
  std::optional<Space> space = getSpace(pointer);
  std::optional<Scope> scope = parseScope(op.getSyncscope());
  if (!space || !scope || isa<LLVM::LLVMStructType, LLVM::LLVMArrayType>(type))
    return std::nullopt;
  // PTX aligns an access to its size, and none is wider than 16 bytes.
  uint32_t bytes = getByteSize(type);
  uint32_t natural = std::min<uint32_t>(llvm::PowerOf2Ceil(bytes), 16);
  return ptx::MemoryOperand{
      *space,
      bytes,
      std::min<uint32_t>(op.getAlignment().value_or(natural), natural),
      op.getVolatile_() || ordering != LLVM::AtomicOrdering::not_atomic,
      acquires(ordering),
      releases(ordering),
      *scope,
      /*polls=*/!op->use_empty()};
}

static Instruction decodeFence(LLVM::FenceOp op) {
  std::optional<Scope> scope = parseScope(op.getSyncscope());
  if (!scope)
    return refuse();
  return {ptx::fenceMemory(*scope, acquires(op.getOrdering()),
                           releases(op.getOrdering()))};
}

static Instruction decodeMembar(NVVM::MembarOp op) {
  Scope scope = op.getScope() == NVVM::MemScopeKind::CTA       ? Scope::Block
                : op.getScope() == NVVM::MemScopeKind::CLUSTER ? Scope::Cluster
                                                               : Scope::Device;
  return {ptx::fenceMemory(scope, /*acquires=*/true, /*releases=*/true)};
}

static Instruction decodeAtomic(LLVM::AtomicRMWOp op) {
  using From = LLVM::AtomicBinOp;
  using To = ptx::AtomicOperation;
  static const DenseMap<From, To> operations = {
      {From::xchg, To::Exchange},    {From::add, To::Add},
      {From::sub, To::Subtract},     {From::_and, To::And},
      {From::_or, To::Or},           {From::_xor, To::Xor},
      {From::max, To::Max},          {From::min, To::Min},
      {From::umax, To::UnsignedMax}, {From::umin, To::UnsignedMin},
      {From::fadd, To::FloatAdd},    {From::fmax, To::FloatMax},
      {From::fmin, To::FloatMin}};
  auto access = describeAccess(op, op.getPtr(), op.getType(), op.getOrdering());
  if (!access || !operations.contains(op.getBinOp()))
    return refuse();
  return {ptx::readModifyWrite(*access, operations.at(op.getBinOp()),
                               getElementNumberType(op.getType())),
          op->getOperands()};
}

static Decoded decodeCall(LLVM::CallOp op) {
  StringRef name = op.getCallee().value_or("");
  if (name == "vprintf")
    return Instruction{ptx::print(), op.getArgOperands()};
  if (name == "__assertfail")
    return Instruction{ptx::failAssertion(), op.getArgOperands()};
  return Instruction{ptx::callLibdevice(name), op.getArgOperands()};
}

/// NVVM's own op takes no fp8. `types` are those of D, A, B and C.
static Instruction decodeFp8Mma(LLVM::CallIntrinsicOp op, StringRef types) {
  constexpr size_t kFactors = 6, kSums = 4;
  SmallVector<StringRef> names;
  types.split(names, '.');
  if (names.size() != 4 || names[0] != "f32" || names[3] != "f32" ||
      !parseNumberType(names[1]) || !parseNumberType(names[2]) ||
      op.getArgs().size() != kFactors + kSums)
    return refuse();
  Instruction instruction{
      ptx::mma({*parseNumberType(names[1]), *parseNumberType(names[2]),
                NumberType::F32, /*n=*/8, /*k=*/32}),
      op.getArgs().take_back(kSums)};
  llvm::append_range(instruction.operands, op.getArgs().take_front(kFactors));
  return instruction;
}

static Decoded decodeIntrinsic(LLVM::CallIntrinsicOp op) {
  StringRef name = op.getIntrin();
  if (!name.consume_front("llvm.nvvm."))
    return std::nullopt;
  if (name.consume_front("mma.m16n8k32.row.col."))
    return decodeFp8Mma(op, name);
  // An overloaded name does not tell the type, and only f32 is modelled.
  if (name.starts_with("ex2") && !op->getResult(0).getType().isF32())
    return refuse();
  return Instruction{ptx::callIntrinsic(name), op.getArgs()};
}

/// The host would round a 16-bit result twice.
static Decoded decodeFma(Operation *op) {
  Type type = op->getResult(0).getType();
  NumberType element = getElementNumberType(type);
  if (getBits(element) != 16)
    return std::nullopt;
  return Instruction{ptx::fuseHalves(element, getByteSize(type) / 2),
                     op->getOperands()};
}

static Decoded decodeLLVM(Operation *op) {
  auto access = [&](Behavior (*make)(ptx::MemoryOperand),
                    std::optional<ptx::MemoryOperand> operand,
                    ValueRange operands) {
    return operand ? Instruction{make(*operand), operands} : refuse();
  };
  return TypeSwitch<Operation *, Decoded>(op)
      .Case([&](LLVM::LoadOp load) {
        return access(ptx::load,
                      describeAccess(load, load.getAddr(), load.getType(),
                                     load.getOrdering()),
                      load.getAddr());
      })
      .Case([&](LLVM::StoreOp store) {
        return access(ptx::store,
                      describeAccess(store, store.getAddr(),
                                     store.getValue().getType(),
                                     store.getOrdering()),
                      {store.getAddr(), store.getValue()});
      })
      .Case([&](LLVM::AtomicCmpXchgOp swap) {
        return access(ptx::compareAndSwap,
                      describeAccess(swap, swap.getPtr(),
                                     swap.getVal().getType(),
                                     swap.getSuccessOrdering()),
                      swap->getOperands());
      })
      .Case(decodeAtomic)
      .Case(decodeCall)
      .Case(decodeIntrinsic)
      .Case<LLVM::FMAOp, LLVM::FMulAddOp>(decodeFma)
      .Case(decodeFence)
      .Case(
          [](LLVM::Trap) { return Instruction{ptx::trap("the kernel traps")}; })
      .Case([](LLVM::UnreachableOp) {
        return Instruction{ptx::trap("the kernel reaches unreachable code")};
      })
      .Case<LLVM::InlineAsmOp, LLVM::InvokeOp>([](auto) { return refuse(); })
      .Default([](Operation *other) -> Decoded {
        // Any other access to memory would use a simulated address on the host.
        if (isa<LLVM::AliasAnalysisOpInterface, LLVM::MaskedLoadOp,
                LLVM::MaskedStoreOp, LLVM::masked_gather, LLVM::masked_scatter>(
                other))
          return refuse();
        return std::nullopt;
      });
}

//===----------------------------------------------------------------------===//
// Tensor cores
//===----------------------------------------------------------------------===//

static bool isPlain8x8(NVVM::LdStMatrixShapeAttr shape,
                       NVVM::LdStMatrixEltType type) {
  return shape.getM() == 8 && shape.getN() == 8 &&
         type == NVVM::LdStMatrixEltType::B16;
}

static Instruction decodeMma(NVVM::MmaOp op) {
  auto getType = [](std::optional<NVVM::MMATypes> stated, ValueRange values) {
    if (!stated)
      stated =
          NVVM::MmaOp::inferOperandMMAType(values.front().getType(), false);
    return stated ? parseNumberType(stringifyEnum(*stated)) : std::nullopt;
  };
  auto a = getType(op.getMultiplicandAPtxType(), op.getOperandA());
  auto b = getType(op.getMultiplicandBPtxType(), op.getOperandB());
  auto accumulator = parseNumberType(stringifyEnum(op.accumPtxType()));
  NVVM::MMAShapeAttr shape = op.getShapeAttr();
  if (!a || !b || !accumulator || op.accumPtxType() != op.resultPtxType() ||
      shape.getM() != 16 || op.getLayoutA() != NVVM::MMALayout::row ||
      op.getLayoutB() != NVVM::MMALayout::col)
    return refuse();
  Instruction instruction{
      ptx::mma(
          {*a, *b, *accumulator, static_cast<unsigned>(shape.getN()),
           static_cast<unsigned>(shape.getK()),
           op.getIntOverflowBehavior() == NVVM::MMAIntOverflow::satfinite}),
      op.getOperandC()};
  llvm::append_range(instruction.operands, op.getOperandA());
  llvm::append_range(instruction.operands, op.getOperandB());
  return instruction;
}

static Instruction decodeScaledMma(NVVM::MmaBlockScaleOp op) {
  auto getType = [](std::optional<NVVM::MMATypes> type) {
    return type ? parseNumberType(stringifyEnum(*type)) : std::nullopt;
  };
  auto a = getType(op.getMultiplicandAPtxType());
  auto b = getType(op.getMultiplicandBPtxType());
  NVVM::MMAShapeAttr shape = op.getShapeAttr();
  if (!a || !b || shape.getM() != 16 || op.getOperandA().size() != 4 ||
      op.getOperandB().size() != 2 || op.getOperandC().size() != 4)
    return refuse();
  Instruction instruction{
      ptx::scaledMma({*a, *b,
                      getElementNumberType(op.getOperandC()[0].getType()),
                      static_cast<unsigned>(shape.getN()),
                      static_cast<unsigned>(shape.getK())},
                     {op.getBlockScaleFormat() == NVVM::BlockScaleFormat::UE8M0
                          ? NumberType::E8M0
                          : NumberType::E4M3,
                      1U << static_cast<unsigned>(op.getScaleVecSize())}),
      op.getOperandC()};
  llvm::append_range(instruction.operands, op.getOperandA());
  llvm::append_range(instruction.operands, op.getOperandB());
  instruction.operands.append({op.getScaleAData(), op.getByteIdA(),
                               op.getThreadIdA(), op.getScaleBData(),
                               op.getByteIdB(), op.getThreadIdB()});
  return instruction;
}

static Instruction decodeWgmma(tile_nvvm::WgmmaOp op) {
  auto getType = [](tile_nvvm::MmaType type) {
    return parseNumberType(stringifyEnum(type)).value_or(NumberType::F64);
  };
  ptx::MmaForm form{getType(op.getAType()), getType(op.getBType()),
                    getType(op.getAccType()), op.getN()};
  form.k = 256 / getBits(form.a);
  form.aInRegisters = op.getA().size() == 4;
  form.saturates = op.getSaturating();
  form.aMnMajor = op.getAMnMajor();
  form.bMnMajor = op.getBMnMajor();
  bool hasDescriptor =
      op.getA().size() == 1 && op.getA().front().getType().isInteger(64);
  if (!(form.aInRegisters || hasDescriptor) ||
      op.getAcc().size() * 64 != size_t{form.n} * getBits(form.accumulator))
    return refuse();
  Instruction instruction{ptx::wgmma(form), op.getAcc()};
  llvm::append_range(instruction.operands, op.getA());
  instruction.operands.append({op.getB(), op.getUseAcc()});
  return instruction;
}

static Decoded decodeMatrixOp(Operation *op) {
  return TypeSwitch<Operation *, Decoded>(op)
      .Case([](NVVM::LdMatrixOp load) {
        if (!isPlain8x8(load.getShape(), load.getEltType()))
          return refuse();
        return Instruction{
            ptx::loadMatrices(load.getNum(),
                              load.getLayout() == NVVM::MMALayout::col),
            {load.getPtr()}};
      })
      .Case([](NVVM::StMatrixOp store) {
        if (!isPlain8x8(store.getShape(), store.getEltType()))
          return refuse();
        return Instruction{
            ptx::storeMatrices(store.getSources().size(),
                               store.getLayout() == NVVM::MMALayout::col),
            store->getOperands()};
      })
      .Case(decodeMma)
      .Case(decodeScaledMma)
      .Case(decodeWgmma)
      .Case<tile_nvvm::WgmmaFenceOp, NVVM::WgmmaFenceAlignedOp>(
          [](auto) { return Instruction{ptx::fenceWgmma()}; })
      .Case([](NVVM::WgmmaGroupSyncAlignedOp) {
        return Instruction{ptx::commitGroup(AsyncWork::Wgmma)};
      })
      .Case([](tile_nvvm::WgmmaWaitOp wait) {
        return Instruction{
            ptx::waitForGroups(AsyncWork::Wgmma, wait.getPending())};
      })
      .Default([](Operation *) { return std::nullopt; });
}

//===----------------------------------------------------------------------===//
// Copies and synchronisation
//===----------------------------------------------------------------------===//

static Value getOrConstant(OpBuilder &builder, Operation *op, Value value,
                           int32_t fallback) {
  return value ? value
               : LLVM::ConstantOp::create(builder, op->getLoc(),
                                          builder.getI32IntegerAttr(fallback));
}

static Instruction guard(Value predicate, Instruction instruction) {
  if (predicate) {
    instruction.behavior = ptx::predicated(std::move(instruction.behavior));
    instruction.operands.insert(instruction.operands.begin(), predicate);
  }
  return instruction;
}

/// For an instruction whose first operand must be a shared address.
static Instruction onShared(Behavior behavior, SmallVector<Value> operands,
                            Value predicate = {}) {
  if (getSpace(operands.front()) != Space::Shared)
    return refuse();
  return guard(predicate, {std::move(behavior), std::move(operands)});
}

static unsigned countBlocks(std::optional<NVVM::CTAGroupKind> group) {
  return group == NVVM::CTAGroupKind::CTA_2 ? 2 : 1;
}

static Instruction
decodeTensorLoad(NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp op) {
  if (op.getMode() != NVVM::TMALoadMode::TILE)
    return refuse();
  SmallVector<Value> operands{op.getDstMem(), op.getTmaDescriptor(),
                              op.getMbar()};
  llvm::append_range(operands, op.getCoordinates());
  Value mask = op.getMulticastMask();
  if (mask)
    operands.push_back(mask);
  return guard(
      op.getPredicate(),
      {ptx::loadTensor({static_cast<unsigned>(op.getCoordinates().size()),
                        countBlocks(op.getGroup()), mask != nullptr}),
       operands});
}

static Instruction
decodeTensorStore(NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp op) {
  if (op.getMode() != NVVM::TMAStoreMode::TILE)
    return refuse();
  SmallVector<Value> operands{op.getSrcMem(), op.getTmaDescriptor()};
  llvm::append_range(operands, op.getCoordinates());
  return onShared(ptx::storeTensor(op.getCoordinates().size(), /*adds=*/false),
                  operands, op.getPredicate());
}

static Instruction decodeTensorReduce(NVVM::CpAsyncBulkTensorReduceOp op) {
  if (op.getMode() != NVVM::TMAStoreMode::TILE ||
      op.getRedKind() != NVVM::TMAReduxKind::ADD)
    return refuse();
  SmallVector<Value> operands{op.getSrcMem(), op.getTmaDescriptor()};
  llvm::append_range(operands, op.getCoordinates());
  return onShared(ptx::storeTensor(op.getCoordinates().size(), /*adds=*/true),
                  operands, nullptr);
}

static Instruction decodeReplace(tile_nvvm::TensorMapReplaceOp op) {
  using From = tile_nvvm::TensorMapField;
  using To = ptx::MapField;
  static const DenseMap<From, To> fields = {
      {From::GlobalAddress, To::GlobalAddress},
      {From::Rank, To::Rank},
      {From::BoxDim, To::BoxSize},
      {From::GlobalDim, To::GlobalSize},
      {From::GlobalStride, To::GlobalStride},
      {From::ElementStride, To::ElementStride},
      {From::ElementType, To::ElementType},
      {From::InterleaveLayout, To::Interleave},
      {From::SwizzleMode, To::Swizzle},
      {From::FillMode, To::Fill}};
  return {ptx::replaceMapField(fields.at(op.getField()),
                               op.getOrdinal().value_or(0),
                               getByteSize(op.getValue().getType())),
          op->getOperands()};
}

static Instruction decodeProxyFence(NVVM::FenceProxyOp op) {
  switch (op.getKind()) {
  case NVVM::ProxyKind::async:
    return {ptx::fenceAsyncProxy(Space::Generic)};
  case NVVM::ProxyKind::async_global:
    return {ptx::fenceAsyncProxy(Space::Global)};
  case NVVM::ProxyKind::async_shared:
    return {ptx::fenceAsyncProxy(Space::Shared)};
  case NVVM::ProxyKind::alias:
    return ignore();
  default:
    return refuse();
  }
}

static Decoded decodeCopyOp(Operation *op, OpBuilder &builder) {
  return TypeSwitch<Operation *, Decoded>(op)
      .Case([&](NVVM::CpAsyncOp copy) {
        return Instruction{
            ptx::copyAsync(copy.getSize()),
            {copy.getDst(), copy.getSrc(),
             getOrConstant(builder, op, copy.getCpSize(),
                           static_cast<int32_t>(copy.getSize()))}};
      })
      .Case([](NVVM::CpAsyncMBarrierArriveOp arrive) {
        return onShared(ptx::arriveAfterCopies(!arrive.getNoinc()),
                        {arrive.getAddr()});
      })
      .Case([](NVVM::CpAsyncCommitGroupOp) {
        return Instruction{ptx::commitGroup(AsyncWork::Copies)};
      })
      .Case([](NVVM::CpAsyncWaitGroupOp wait) {
        return Instruction{ptx::waitForGroups(AsyncWork::Copies, wait.getN())};
      })
      .Case([](NVVM::CpAsyncBulkCommitGroupOp) {
        return Instruction{ptx::commitGroup(AsyncWork::BulkWrites)};
      })
      .Case([](NVVM::CpAsyncBulkWaitGroupOp wait) {
        return Instruction{ptx::waitForGroups(
            wait.getReadAttr() ? AsyncWork::BulkReads : AsyncWork::BulkWrites,
            wait.getGroup())};
      })
      .Case([](NVVM::CpAsyncBulkPrefetchOp prefetch) {
        return Instruction{ptx::prefetchBytes(),
                           {prefetch.getSrcMem(), prefetch.getSize()}};
      })
      .Case(decodeTensorLoad)
      .Case(decodeTensorStore)
      .Case(decodeTensorReduce)
      .Case(decodeReplace)
      .Case(decodeProxyFence)
      .Case([&](tile_nvvm::TensorMapPublishOp) {
        return Instruction{ptx::publishMap(), op->getOperands()};
      })
      .Case([](NVVM::FenceProxyAcquireOp fence) {
        return Instruction{ptx::acquireMap(), {fence.getAddr()}};
      })
      .Default([](Operation *) { return std::nullopt; });
}

static Instruction decodeShuffle(NVVM::ShflOp op) {
  using From = NVVM::ShflKind;
  using To = ptx::ShuffleMode;
  static const DenseMap<From, To> modes = {{From::bfly, To::Butterfly},
                                           {From::up, To::Up},
                                           {From::down, To::Down},
                                           {From::idx, To::Index}};
  return {ptx::shuffle(modes.at(op.getKind())), op->getOperands()};
}

static Instruction decodeVote(NVVM::VoteSyncOp op) {
  using From = NVVM::VoteSyncKind;
  using To = ptx::VoteMode;
  static const DenseMap<From, To> modes = {{From::any, To::Any},
                                           {From::all, To::All},
                                           {From::ballot, To::Ballot},
                                           {From::uni, To::Uniform}};
  return {ptx::vote(modes.at(op.getKind())), op->getOperands()};
}

static Decoded decodeSyncOp(Operation *op, OpBuilder &builder) {
  auto get = [&](Value value, int32_t fallback) {
    return getOrConstant(builder, op, value, fallback);
  };
  // The state that an arrival returns is only for waits that are not modelled.
  auto arrive = [&](auto arrival, Value count, Value bytes, Value predicate) {
    Value address = arrival.getAddr();
    if (!op->use_empty() ||
        (getSpace(address) != Space::Shared && !isClusterAddress(address)))
      return refuse();
    return guard(predicate, {ptx::arriveOnMbarrier(!arrival.getRelaxed()),
                             {address, get(count, 1), get(bytes, 0)}});
  };
  return TypeSwitch<Operation *, Decoded>(op)
      .Case([&](NVVM::BarrierOp barrier) {
        if (barrier.getReductionOp())
          return refuse();
        return Instruction{ptx::barrier(/*waits=*/true),
                           {get(barrier.getBarrierId(), 0),
                            get(barrier.getNumberOfThreads(), 0)}};
      })
      .Case([&](NVVM::Barrier0Op) {
        return Instruction{ptx::barrier(/*waits=*/true),
                           {get({}, 0), get({}, 0)}};
      })
      .Case([&](NVVM::BarrierArriveOp barrier) {
        return Instruction{
            ptx::barrier(/*waits=*/false),
            {get(barrier.getBarrierId(), 0), barrier.getNumberOfThreads()}};
      })
      .Case([](NVVM::SyncWarpOp sync) {
        return Instruction{ptx::syncWarp(), {sync.getMask()}};
      })
      .Case(decodeShuffle)
      .Case(decodeVote)
      .Case([&](NVVM::ElectSyncOp elect) {
        return Instruction{ptx::elect(), {get(elect.getMembermask(), -1)}};
      })
      .Case([](NVVM::SetMaxRegisterOp set) {
        return Instruction{ptx::setMaxRegisters(
            set.getRegCount(),
            set.getAction() == NVVM::SetMaxRegisterAction::increase)};
      })
      .Case([](NVVM::MBarrierInitOp init) {
        return onShared(ptx::initMbarrier(), {init.getAddr(), init.getCount()},
                        init.getPredicate());
      })
      .Case([](NVVM::MBarrierInvalOp invalidate) {
        return onShared(ptx::invalidateMbarrier(), {invalidate.getAddr()});
      })
      .Case([&](NVVM::MBarrierArriveOp arrival) {
        return arrive(arrival, arrival.getCount(), {}, {});
      })
      .Case([&](NVVM::MBarrierArriveExpectTxOp arrival) {
        return arrive(arrival, {}, arrival.getTxcount(),
                      arrival.getPredicate());
      })
      .Case([&](tile_nvvm::MbarrierWaitOp) {
        return Instruction{ptx::waitOnMbarrier(), op->getOperands()};
      })
      .Case(decodeMembar)
      .Case([](NVVM::MapaOp map) {
        return onShared(ptx::mapToBlock(), {map.getA(), map.getB()});
      })
      .Case([&](tile_nvvm::StoreAsyncOp store) {
        return Instruction{
            ptx::storeAsync(getByteSize(store.getValue().getType())),
            op->getOperands()};
      })
      .Case([](NVVM::FenceMbarrierInitOp) {
        return Instruction{ptx::fenceMbarrierInit()};
      })
      .Case<NVVM::ClusterArriveOp, NVVM::ClusterArriveRelaxedOp>([&](auto) {
        return Instruction{
            ptx::arriveAtCluster(isa<NVVM::ClusterArriveOp>(op))};
      })
      .Case([](NVVM::ClusterWaitOp) {
        return Instruction{ptx::waitForCluster()};
      })
      .Case<NVVM::PrefetchOp, NVVM::GriddepcontrolOp, NVVM::NanosleepOp,
            NVVM::PMEventOp>([](auto) { return ignore(); })
      .Default([](Operation *) { return std::nullopt; });
}

//===----------------------------------------------------------------------===//
// Tensor memory
//===----------------------------------------------------------------------===//

static ptx::TensorTransfer describeTransfer(NVVM::Tcgen05LdStShape shape,
                                            Type registers, bool isPacked) {
  using From = NVVM::Tcgen05LdStShape;
  using To = ptx::TensorShape;
  static const DenseMap<From, To> shapes = {
      {From::SHAPE_32X32B, To::L32x32b},
      {From::SHAPE_16X32BX2, To::L16x32bx2},
      {From::SHAPE_16X64B, To::L16x64b},
      {From::SHAPE_16X128B, To::L16x128b},
      {From::SHAPE_16X256B, To::L16x256b}};
  return {shapes.at(shape), getByteSize(registers) / 4, isPacked};
}

static Instruction decodeTensorCopy(NVVM::Tcgen05CpOp op) {
  using enum NVVM::Tcgen05CpShape;
  NVVM::Tcgen05CpShape shape = op.getShape();
  if (shape == SHAPE_4x256b || op.getSrcFormat())
    return refuse();
  unsigned rows = shape == SHAPE_32x128b   ? 32
                  : shape == SHAPE_64x128b ? 64
                                           : 128;
  return {ptx::copyToTensorMemory(
              {rows, shape == SHAPE_128x256b ? 2U : 1U,
               op.getMulticast() == NVVM::Tcgen05CpMulticast::WARPX2_01_23,
               countBlocks(op.getGroup())}),
          op->getOperands()};
}

template <typename Op>
static Instruction decodeTcgen05Mma(Op op, ptx::MmaKind kind,
                                    unsigned scalesPerRow) {
  if (op.getCollectorOp() != NVVM::Tcgen05MMACollectorOp::DISCARD)
    return refuse();
  return {
      ptx::tcgen05Mma({kind, countBlocks(op.getCtaGroup()),
                       !op.getMatrixA().getType().isInteger(), scalesPerRow}),
      op->getOperands()};
}

static Instruction decodePlainTcgen05Mma(NVVM::Tcgen05MMAOp op) {
  using From = NVVM::Tcgen05MMAKind;
  using To = ptx::MmaKind;
  static const DenseMap<From, To> kinds = {{From::F16, To::F16},
                                           {From::TF32, To::TF32},
                                           {From::F8F6F4, To::F8F6F4},
                                           {From::I8, To::I8}};
  if (op.getAShift() || op.getScaleInputD() || op.getDisableOutputLane())
    return refuse();
  return decodeTcgen05Mma(op, kinds.at(op.getKind()), 0);
}

static Instruction decodeScaledTcgen05Mma(NVVM::Tcgen05MMABlockScaleOp op) {
  using enum NVVM::MMABlockScaleKind;
  bool isBlock16 = op.getBlockScale() == NVVM::Tcgen05MMABlockScale::BLOCK16;
  if (op.getKind() == MXF4NVF4)
    return decodeTcgen05Mma(op, ptx::MmaKind::MxF4NvF4, isBlock16 ? 4 : 2);
  if (isBlock16)
    return refuse();
  return op.getKind() == MXF4 ? decodeTcgen05Mma(op, ptx::MmaKind::MxF4, 2)
                              : decodeTcgen05Mma(op, ptx::MmaKind::MxF8F6F4, 1);
}

static Decoded decodeTensorMemoryOp(Operation *op, OpBuilder &builder) {
  auto withOperands = [&](Behavior behavior) {
    return Instruction{std::move(behavior), op->getOperands()};
  };
  return TypeSwitch<Operation *, Decoded>(op)
      .Case([&](NVVM::Tcgen05AllocOp alloc) {
        return withOperands(
            ptx::allocateTensorMemory(countBlocks(alloc.getGroup())));
      })
      .Case([&](NVVM::Tcgen05DeallocOp dealloc) {
        return withOperands(
            ptx::freeTensorMemory(countBlocks(dealloc.getGroup())));
      })
      .Case([&](NVVM::Tcgen05RelinquishAllocPermitOp permit) {
        return withOperands(
            ptx::relinquishTensorMemory(countBlocks(permit.getGroup())));
      })
      .Case([&](NVVM::Tcgen05LdOp load) {
        return Instruction{
            ptx::loadTensorMemory(describeTransfer(
                load.getShape(), load.getType(), load.getPack())),
            {load.getTmemAddr(),
             getOrConstant(builder, op, load.getOffset(), 0)}};
      })
      .Case([&](NVVM::Tcgen05StOp store) {
        return Instruction{
            ptx::storeTensorMemory(describeTransfer(
                store.getShape(), store.getVal().getType(), store.getUnpack())),
            {store.getTmemAddr(),
             getOrConstant(builder, op, store.getOffset(), 0), store.getVal()}};
      })
      .Case([&](NVVM::Tcgen05WaitOp wait) {
        return withOperands(ptx::waitForTensorMemory(
            wait.getKind() == NVVM::Tcgen05WaitKind::STORE));
      })
      .Case([&](NVVM::Tcgen05FenceOp fence) {
        return withOperands(fence.getKind() ==
                                    NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC
                                ? ptx::fenceBeforeThreadSync()
                                : ptx::fenceAfterThreadSync());
      })
      .Case([&](NVVM::Tcgen05CommitOp commit) {
        return withOperands(
            ptx::commitToMbarrier(countBlocks(commit.getGroup()),
                                  commit.getMulticastMask() != nullptr));
      })
      .Case(decodeTensorCopy)
      .Case(decodePlainTcgen05Mma)
      .Case(decodeScaledTcgen05Mma)
      .Default([](Operation *) { return std::nullopt; });
}

Decoded sim::decodeOp(Operation *op, OpBuilder &builder) {
  if (isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
    return decodeLLVM(op);
  if (StringRef name = op->getName().getStringRef();
      name.consume_front("nvvm.read.ptx.sreg."))
    return Instruction{ptx::readSpecialRegister(name)};
  if (isa<tile_nvvm::TileBlockOp>(op))
    return Instruction{ptx::enterTileBlock(), op->getOperands()};
  if (isa<tile_nvvm::AndXorOp>(op))
    return Instruction{[](Thread &, Registers registers) {
                         registers.set(0,
                                       (registers.get(0) & registers.get(1)) ^
                                           registers.get(2));
                       },
                       op->getOperands()};
  if (Decoded matrix = decodeMatrixOp(op))
    return matrix;
  if (Decoded copy = decodeCopyOp(op, builder))
    return copy;
  if (Decoded tensor = decodeTensorMemoryOp(op, builder))
    return tensor;
  return decodeSyncOp(op, builder).value_or(refuse());
}
