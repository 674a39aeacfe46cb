#include "Simulator/Jit.h"
#include "Simulator/Machine/Grid.h"
#include "Simulator/Machine/HostSupport.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::sim;
namespace orc = llvm::orc;

/// Instruction selection takes more than linear time in the size of a block.
static constexpr unsigned kMaxBlockSize = 256;

/// A GPU gives some value where the host would raise a signal.
static void guardDivision(llvm::Instruction &division) {
  llvm::Value *divisor = division.getOperand(1);
  llvm::Type *type = divisor->getType();
  llvm::IRBuilder<> builder(&division);
  auto *constant = dyn_cast<llvm::ConstantInt>(divisor);
  if (constant && !constant->isZero() && !constant->isMinusOne())
    return;
  llvm::Value *traps = builder.CreateIsNull(divisor);
  if (division.getOpcode() == llvm::Instruction::SDiv ||
      division.getOpcode() == llvm::Instruction::SRem) {
    llvm::Value *lowest = llvm::ConstantInt::get(
        type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
    traps = builder.CreateOr(
        traps,
        builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), lowest),
                          builder.CreateICmpEQ(
                              divisor, llvm::Constant::getAllOnesValue(type))));
  }
  division.setOperand(
      1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

static void prepareKernel(llvm::Function &kernel) {
  SmallVector<llvm::WeakTrackingVH> unused;
  for (llvm::Instruction &instruction : llvm::instructions(kernel)) {
    if (instruction.isIntDivRem())
      guardDivision(instruction);
    if (llvm::isInstructionTriviallyDead(&instruction))
      unused.emplace_back(&instruction);
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructions(unused);

  // Variables stay in the first block, which gives them a fixed place.
  llvm::BasicBlock &entry = kernel.getEntryBlock();
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(entry))
    if (isa<llvm::AllocaInst>(instruction) && &instruction != &entry.front())
      instruction.moveBefore(entry.begin());

  SmallVector<llvm::Instruction *> splits;
  for (llvm::BasicBlock &block : kernel) {
    unsigned size = 0;
    for (llvm::Instruction &instruction : block)
      if (!isa<llvm::PHINode, llvm::AllocaInst>(instruction) &&
          ++size % kMaxBlockSize == 0)
        splits.push_back(&instruction);
  }
  for (llvm::Instruction *split : llvm::reverse(splits))
    split->getParent()->splitBasicBlock(split);
}

/// Without optimisation each value may get stack slots of its own, and each
/// element of a vector may be widened to a register.
static size_t boundFrame(llvm::Function &kernel) {
  constexpr size_t kBytesPerElement = 32;
  const llvm::DataLayout &layout = kernel.getDataLayout();
  size_t bytes = 0;
  for (llvm::Instruction &instruction : llvm::instructions(kernel)) {
    llvm::Type *type = instruction.getType();
    if (auto *variable = dyn_cast<llvm::AllocaInst>(&instruction))
      bytes += variable->getAllocationSize(layout).value_or(
                   llvm::TypeSize::getZero()) +
               variable->getAlign().value();
    else if (type->isSized())
      bytes += kBytesPerElement *
               (type->isVectorTy() || type->isAggregateType()
                    ? layout.getTypeAllocSize(type).getFixedValue()
                    : 1);
  }
  return bytes;
}

static llvm::Expected<std::unique_ptr<orc::LLJIT>> createJit() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto machine = orc::JITTargetMachineBuilder::detectHost();
  if (!machine)
    return machine.takeError();
  machine->setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  // The host's own conversion to bf16 flushes subnormals.
  if (machine->getTargetTriple().isX86())
    machine->addFeatures({"-avx512bf16", "-avxneconvert"});
  auto jit = orc::LLJITBuilder().setJITTargetMachineBuilder(*machine).create();
  if (!jit)
    return jit;

  orc::SymbolMap symbols;
  std::vector<HostFunction> functions = getHostSupportFunctions();
  functions.push_back({kExecuteName, reinterpret_cast<void *>(&execute)});
  for (const HostFunction &function : functions)
    symbols[(*jit)->mangleAndIntern(function.name)] = {
        orc::ExecutorAddr::fromPtr(function.address),
        llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
  if (llvm::Error error =
          (*jit)->getMainJITDylib().define(orc::absoluteSymbols(symbols)))
    return error;
  return jit;
}

static llvm::Expected<HostCode>
link(const HostModule &host, std::unique_ptr<llvm::Module> module,
     std::unique_ptr<llvm::LLVMContext> context) {
  llvm::Module &code = *module;
  orc::ThreadSafeModule owned(std::move(module), std::move(context));
  auto created = createJit();
  if (!created)
    return created.takeError();
  std::shared_ptr<orc::LLJIT> jit = std::move(*created);
  code.setDataLayout(jit->getDataLayout());
  code.setTargetTriple(jit->getTargetTriple());

  llvm::Function &kernel = *code.getFunction(kHostKernelName);
  prepareKernel(kernel);
  HostCode result{jit, nullptr, boundFrame(kernel)};
  SmallVector<size_t> sizes;
  for (const HostModule::Global &global : host.globals)
    sizes.push_back(jit->getDataLayout().getTypeAllocSize(
        code.getNamedGlobal(global.hostName)->getValueType()));

  if (llvm::Error error = jit->addIRModule(std::move(owned)))
    return error;
  auto entry = jit->lookup(kHostKernelName);
  if (!entry)
    return entry.takeError();
  result.kernel = entry->toPtr<void(Thread *)>();
  for (auto [global, size] : llvm::zip_equal(host.globals, sizes)) {
    auto address = jit->lookup(global.hostName);
    if (!address)
      return address.takeError();
    result.globals.emplace_back(address->toPtr<std::byte *>(), size);
  }
  return result;
}

FailureOr<HostCode> sim::compileForHost(const HostModule &host, Location loc) {
  registerBuiltinDialectTranslation(*loc.getContext());
  registerLLVMDialectTranslation(*loc.getContext());
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(host.module.get(), *context);
  if (!module)
    return failure();
  llvm::Expected<HostCode> code =
      link(host, std::move(module), std::move(context));
  if (!code)
    return emitError(loc) << "cannot compile the kernel for this host: "
                          << llvm::toString(code.takeError());
  return std::move(*code);
}
