#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/Preconditions.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Runtime/LaunchRecord.h"
#include "Support/Pools.h"
#include "TileDialect/Conversion/TileGPUToNVVM/Passes.h"
#include "mlir/IR/Iterators.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_CONVERTTILEGPUTONVVMPASS
#include "TileDialect/Conversion/TileGPUToNVVM/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr unsigned kSharedAlignment = 1024;

static void convertGlobal(tile::GlobalOp global, SymbolTable &symbols) {
  OpBuilder b(global.getContext());
  auto values = cast<DenseElementsAttr>(global.getValue());
  int64_t bytes = getElementBytes(values.getElementType());
  Type word = b.getIntegerType(8 * bytes);
  if (auto floats = dyn_cast<DenseFPElementsAttr>(values))
    values = floats.mapValues(word, [&](const APFloat &value) {
      // tf32 is stored as the high bits of an f32.
      APInt bits = value.bitcastToAPInt();
      return bits.zext(8 * bytes)
             << (floats.getElementType().isTF32() ? 32 - bits.getBitWidth()
                                                  : 0);
    });
  else
    values = values.mapValues(
        word, [&](const APInt &value) { return value.zext(8 * bytes); });

  bool isZero = values.isSplat() && values.getSplatValue<APInt>().isZero();
  auto converted = LLVM::GlobalOp::create(
      b, global.getLoc(),
      LLVM::LLVMArrayType::get(word, values.getNumElements()),
      global.getConstant(),
      global.isPublic() ? LLVM::Linkage::External : LLVM::Linkage::Internal,
      global.getSymName(),
      isZero ? Attribute(b.getAttr<LLVM::ZeroAttr>()) : values,
      std::max<uint64_t>(global.getAlignment().value_or(1), bytes),
      kGlobalSpace);
  for (StringRef mark : {tile::kPoolAttr, tile::kLockAttr})
    if (global->hasAttr(mark))
      converted->setAttr(mark, b.getUnitAttr());
  Block::iterator position = std::next(global->getIterator());
  symbols.erase(global);
  symbols.insert(converted, position);
}

static LLVM::LLVMFuncOp declareKernel(tile::EntryOp kernel) {
  OpBuilder b(kernel);
  auto parameters =
      llvm::map_to_vector(kernel.getArgumentTypes(), [&](Type type) -> Type {
        if (isa<tile::PointerType>(type))
          return LLVM::LLVMPointerType::get(b.getContext(), kGlobalSpace);
        return type.isF32() || type.isF64()
                   ? type
                   : b.getIntegerType(8 * getElementBytes(type));
      });
  auto function = LLVM::LLVMFuncOp::create(
      b, kernel.getLoc(), kernel.getName(),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), parameters));
  function.addEntryBlock(b);
  function->setAttr("tile.signature", kernel.getFunctionTypeAttr());
  function->setAttr("tile.written",
                    b.getDenseBoolArrayAttr(findWrittenParameters(kernel)));
  if (Attribute limit = kernel->getAttr(kMaxBlocksAttr))
    function->setAttr("tile.max_blocks", limit);
  if (Attribute checks = kernel->getAttr("tile.checks"))
    function->setAttr("tile.checks", checks);
  return function;
}

static LogicalResult convertKernel(tile::EntryOp kernel, SymbolTable &symbols) {
  FailureOr<tile::Target> target = tile::Target::of(kernel);
  if (failed(target) || failed(checkPreconditions(kernel)) ||
      failed(requireResources(kernel)) || failed(requireLayouts(kernel)) ||
      failed(requireMark(kernel, AllocationAttr::kKey,
                         "tile-gpu-allocate-shared")) ||
      failed(
          requireMark(kernel, kProtocolLoweredAttr, "tile-gpu-lower-protocol")))
    return failure();
  LLVM::LLVMFuncOp function = declareKernel(kernel);
  OpBuilder b(kernel.getContext());
  int64_t bytes = getPlan<AllocationAttr>(kernel).getBytes();
  function->setAttr("tile.shared_bytes", b.getI64IntegerAttr(bytes));
  auto shared = LLVM::GlobalOp::create(
      b, kernel.getLoc(),
      LLVM::LLVMArrayType::get(b.getI8Type(), target->native ? 0 : bytes),
      /*isConstant=*/false,
      target->native ? LLVM::Linkage::External : LLVM::Linkage::Internal,
      "tile_shared", Attribute(), kSharedAlignment, kSharedSpace);
  symbols.insert(shared, function->getIterator());
  b.setInsertionPointToStart(&function.front());
  Value base = LLVM::AddressOfOp::create(b, kernel.getLoc(), shared);

  if (failed(KernelEmitter(kernel, function, symbols, *target, base)
                 .emitKernel())) {
    function.erase();
    return failure();
  }
  // Most pointers and masks of a wide access are never used.
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (op->getNumRegions() == 0 && op->use_empty() &&
            !op->hasTrait<OpTrait::IsTerminator>() && isPure(op))
          op->erase();
      });
  if (bytes == 0)
    symbols.erase(shared);
  symbols.erase(kernel);
  symbols.insert(function);
  return success();
}

namespace {
struct ConvertTileGPUToNVVM final
    : tile_gpu::impl::ConvertTileGPUToNVVMPassBase<ConvertTileGPUToNVVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    constexpr std::pair<StringRef, StringRef> kReserved[] = {
        {"vprintf", "CUDA's device runtime"},
        {"__assertfail", "CUDA's device runtime"},
        {tilert::kAnchorSymbol, "TMA descriptors"}};
    for (auto [name, owner] : kReserved) {
      Operation *clash = symbols.lookup(name);
      if (!isa_and_nonnull<tile::EntryOp, tile::GlobalOp>(clash))
        continue;
      emitError(clash->getLoc())
          << "the name '" << name << "' is reserved for " << owner;
      return signalPassFailure();
    }
    for (auto global : llvm::to_vector(module.getOps<tile::GlobalOp>()))
      convertGlobal(global, symbols);
    for (auto kernel : llvm::to_vector(module.getOps<tile::EntryOp>()))
      if (failed(convertKernel(kernel, symbols)))
        return signalPassFailure();
  }
};
} // namespace
