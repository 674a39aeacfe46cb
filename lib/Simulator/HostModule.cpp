// Arithmetic and branches stay as they are. Every other op becomes
//
//   store each operand to a slot of the thread's register frame
//   call tile_sim_execute(thread, site, frame)
//   load each result from its slot

#include "Simulator/HostModule.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "Simulator/Decode.h"
#include "Support/Pools.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::sim;

/// Arithmetic instructions read three slots, however many operands they have.
static constexpr int64_t kMinFrameSlots = 3;

static bool isShared(unsigned addressSpace) {
  return addressSpace == static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared);
}

static bool isShared(Value pointer) {
  auto type = dyn_cast<LLVM::LLVMPointerType>(pointer.getType());
  return type &&
         (isShared(type.getAddressSpace()) ||
          type.getAddressSpace() == NVVM::NVVMMemorySpace::SharedCluster);
}

static LogicalResult reportUnmodelled(Operation *op) {
  InFlightDiagnostic error = emitError(getSourceLocation(op->getLoc()))
                             << "the simulator does not model '"
                             << op->getName() << "'";
  if (auto call = dyn_cast<LLVM::CallOp>(op); call && call.getCallee())
    error << " of '" << *call.getCallee() << "'";
  else if (auto intrinsic = dyn_cast<LLVM::CallIntrinsicOp>(op))
    error << " of '" << intrinsic.getIntrin() << "'";
  else if (auto assembly = dyn_cast<LLVM::InlineAsmOp>(op))
    error << ", which is inline PTX: " << assembly.getAsmString();
  else
    error.attachNote() << "as in " << op;
  return error;
}

namespace {
class KernelRewriter {
public:
  KernelRewriter(LLVM::LLVMFuncOp kernel, HostModule &host)
      : source(kernel), host(host), builder(kernel.getContext()),
        loc(builder.getUnknownLoc()),
        pointerType(LLVM::LLVMPointerType::get(kernel.getContext())) {}

  LogicalResult run();

private:
  void createKernel();
  LogicalResult rewrite(Operation *op);
  FailureOr<uint64_t> placeGlobal(LLVM::AddressOfOp use);
  void rewriteCast(LLVM::AddrSpaceCastOp cast);
  void replaceResults(Operation *op);

  Value getConstant(int64_t value, unsigned bits);
  /// Returns the slot at `next`, and moves `next` past a value of `type`.
  Value takeSlot(int64_t &next, Type type);
  void emitCall(Location at, const Instruction &instruction);
  Value loadResult(int64_t &next, Type type);

  LLVM::LLVMFuncOp source, kernel, execute;
  HostModule &host;
  OpBuilder builder;
  Location loc;
  Type pointerType;
  LLVM::AllocaOp frame;
  int64_t frameSlots = kMinFrameSlots;
  llvm::StringMap<uint64_t> addresses;
  bool hasSharedArray = false;
};
} // namespace

Value KernelRewriter::getConstant(int64_t value, unsigned bits) {
  return LLVM::ConstantOp::create(builder, loc, builder.getIntegerType(bits),
                                  value);
}

Value KernelRewriter::takeSlot(int64_t &next, Type type) {
  auto slot = static_cast<int32_t>(next);
  next += llvm::divideCeil(getByteSize(type), Registers::kSlotBytes);
  frameSlots = std::max(frameSlots, next);
  if (slot == 0)
    return frame;
  return LLVM::GEPOp::create(builder, loc, pointerType, builder.getI64Type(),
                             frame, ArrayRef<LLVM::GEPArg>{slot});
}

void KernelRewriter::emitCall(Location at, const Instruction &instruction) {
  int64_t next = 0;
  for (Value operand : instruction.operands)
    LLVM::StoreOp::create(builder, loc, operand,
                          takeSlot(next, operand.getType()),
                          Registers::kSlotBytes);
  Value site = getConstant(std::ssize(host.instructions), 32);
  LLVM::CallOp::create(builder, loc, execute,
                       ValueRange{kernel.getArgument(0), site, frame});
  host.instructions.push_back(instruction.behavior);
  host.locations.push_back(getSourceLocation(at));
}

/// Unless it is volatile, LLVM 22 can split the load of a vector, and move a
/// half past the next call, which reuses the frame.
Value KernelRewriter::loadResult(int64_t &next, Type type) {
  return LLVM::LoadOp::create(builder, loc, type, takeSlot(next, type),
                              Registers::kSlotBytes, /*isVolatile=*/true);
}

void KernelRewriter::replaceResults(Operation *op) {
  int64_t next = 0;
  for (Value result : op->getResults()) {
    auto record = dyn_cast<LLVM::LLVMStructType>(result.getType());
    if (!record) {
      result.replaceAllUsesWith(loadResult(next, result.getType()));
      continue;
    }
    // Structs are slow to compile, so those who take a field get it directly.
    SmallVector<Value> fields = llvm::map_to_vector(
        record.getBody(), [&](Type type) { return loadResult(next, type); });
    for (Operation *user : result.getUsers())
      if (auto extract = dyn_cast<LLVM::ExtractValueOp>(user))
        extract.replaceAllUsesWith(fields[extract.getPosition().front()]);
    Value whole = LLVM::PoisonOp::create(builder, loc, record);
    for (auto [index, field] : llvm::enumerate(fields))
      whole = LLVM::InsertValueOp::create(
          builder, loc, whole, field, ArrayRef{static_cast<int64_t>(index)});
    result.replaceAllUsesWith(whole);
  }
}

FailureOr<uint64_t> KernelRewriter::placeGlobal(LLVM::AddressOfOp use) {
  StringRef name = use.getGlobalName();
  if (addresses.contains(name))
    return addresses.at(name);
  auto global = SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
      source, use.getGlobalNameAttr());
  if (!global ||
      global.walk([](LLVM::AddressOfOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return reportUnmodelled(use);

  if (isShared(global.getAddrSpace())) {
    if (std::exchange(hasSharedArray, true))
      return emitError(
          getSourceLocation(use.getLoc()),
          "the simulator takes one array in shared memory for each "
          "kernel");
    host.staticSharedBytes = getByteSize(global.getType());
    return addresses[name] = kSharedBase;
  }

  OpBuilder atModule = OpBuilder::atBlockBegin(host.module->getBody());
  auto copy = cast<LLVM::GlobalOp>(atModule.clone(*global));
  std::string hostName =
      "tile_sim_global" + std::to_string(host.globals.size());
  copy.setSymName(hostName);
  copy.setAddrSpace(0);
  copy.setLinkage(LLVM::Linkage::External);
  copy.setVisibility_(LLVM::Visibility::Default);
  copy.removeDbgExprsAttr();
  if (!copy.getValueOrNull() && !copy.getInitializerBlock()) {
    atModule.createBlock(&copy.getInitializerRegion());
    LLVM::ReturnOp::create(atModule, loc,
                           LLVM::ZeroOp::create(atModule, loc, copy.getType()));
  }
  host.globals.push_back({name.str(), hostName, !global.getConstant(),
                          global->hasAttr(kLockAttr)   ? Buffer::Use::Lock
                          : global->hasAttr(kPoolAttr) ? Buffer::Use::Pool
                                                       : Buffer::Use::Program});
  return addresses[name] = GlobalMemory::getAddress(host.globals.size() - 1);
}

/// Only shared addresses differ from their generic form.
void KernelRewriter::rewriteCast(LLVM::AddrSpaceCastOp cast) {
  Value address = LLVM::PtrToIntOp::create(builder, loc, builder.getI64Type(),
                                           cast.getArg());
  if (isShared(cast.getArg()) != isShared(cast.getRes()))
    address = LLVM::XOrOp::create(builder, loc, address,
                                  getConstant(kSharedWindow, 64));
  cast.replaceAllUsesWith(
      LLVM::IntToPtrOp::create(builder, loc, cast.getType(), address).getRes());
  cast.erase();
}

LogicalResult KernelRewriter::rewrite(Operation *op) {
  builder.setInsertionPoint(op);
  if (auto use = dyn_cast<LLVM::AddressOfOp>(op)) {
    FailureOr<uint64_t> address = placeGlobal(use);
    if (failed(address))
      return failure();
    Value bits = getConstant(static_cast<int64_t>(*address), 64);
    op->replaceAllUsesWith(
        LLVM::IntToPtrOp::create(builder, loc, use.getType(), bits));
    op->erase();
    return success();
  }
  if (auto cast = dyn_cast<LLVM::AddrSpaceCastOp>(op)) {
    rewriteCast(cast);
    return success();
  }
  if (auto variable = dyn_cast<LLVM::AllocaOp>(op)) {
    if (!op->getBlock()->isEntryBlock() ||
        !variable.getArraySize().getDefiningOp<LLVM::ConstantOp>())
      return emitError(getSourceLocation(op->getLoc()),
                       "the simulator takes only variables of a constant size, "
                       "in the kernel's first block");
    builder.setInsertionPointAfter(op);
    emitCall(op->getLoc(),
             {ptx::declareLocal(getByteSize(variable.getElemType())),
              {variable, variable.getArraySize()}});
    return success();
  }

  std::optional<Instruction> instruction = decodeOp(op, builder);
  if (!instruction)
    return success();
  if (!instruction->behavior)
    return reportUnmodelled(op);
  emitCall(op->getLoc(), *instruction);
  if (isa<tile_nvvm::WgmmaFenceOp, tile_nvvm::WgmmaWaitOp>(op))
    op->replaceAllUsesWith(op->getOperands());
  else
    replaceResults(op);
  if (!op->hasTrait<OpTrait::IsTerminator>())
    op->erase();
  return success();
}

void KernelRewriter::createKernel() {
  host.module = ModuleOp::create(loc);
  builder.setInsertionPointToEnd(host.module->getBody());
  auto declare = [&](StringRef name, ArrayRef<Type> parameters) {
    auto none = LLVM::LLVMVoidType::get(builder.getContext());
    return LLVM::LLVMFuncOp::create(
        builder, loc, name, LLVM::LLVMFunctionType::get(none, parameters));
  };
  execute =
      declare(kExecuteName, {pointerType, builder.getI32Type(), pointerType});
  kernel = declare(kHostKernelName, {pointerType});
  IRMapping mapping;
  source.getBody().cloneInto(&kernel.getBody(), mapping);
}

LogicalResult KernelRewriter::run() {
  createKernel();
  SmallVector<Operation *> ops(llvm::make_pointer_range(kernel.getOps()));

  Block &entry = kernel.front();
  entry.insertArgument(0U, pointerType, loc);
  builder.setInsertionPointToStart(&entry);
  frame = LLVM::AllocaOp::create(builder, loc, pointerType,
                                 builder.getI64Type(), getConstant(0, 32));
  for (auto [index, parameter] :
       llvm::enumerate(entry.getArguments().drop_front())) {
    int64_t next = 0;
    emitCall(source.getLoc(), {ptx::readParameter(index)});
    parameter.replaceAllUsesWith(loadResult(next, parameter.getType()));
  }
  entry.eraseArguments(1, source.getNumArguments());

  for (Operation *op : ops)
    if (failed(rewrite(op)))
      return failure();
  builder.setInsertionPoint(frame);
  frame.getArraySizeMutable().assign(getConstant(frameSlots, 32));

  // Locations would become debug information, and NVVM's attributes mean
  // nothing to the host.
  host.module->walk([&](Operation *op) {
    op->setLoc(loc);
    op->setDiscardableAttrs(builder.getDictionaryAttr({}));
  });
  return success();
}

FailureOr<HostModule> sim::buildHostModule(LLVM::LLVMFuncOp kernel) {
  HostModule host;
  if (failed(KernelRewriter(kernel, host).run()))
    return failure();
  return host;
}
