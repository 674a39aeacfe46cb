// All of Tile's inline PTX. LLVM has no intrinsic for wgmma.mma_async, lop3,
// st.async or tensormap.cp_fenceproxy, its fence and wait cannot tie registers,
// and it drops the scope of an atomic update.

#include "Dialect/TileNVVM/TileNVVM.h"
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h"
#include "TileDialect/Support/Target.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTILENVVMTOLLVM
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile_nvvm;

static constexpr StringLiteral kMemoryClobber = "~{memory}";

static char getConstraint(Type type) {
  if (type.isInteger(1))
    return 'b';
  if (type.isF32() || type.isF64())
    return type.isF32() ? 'f' : 'd';
  if (type.isF16() || type.isBF16() || type.isInteger(16))
    return 'h';
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  bool isShared =
      pointer && pointer.getAddressSpace() == NVVM::NVVMMemorySpace::Shared;
  return isShared || type.isInteger(32) ? 'r' : 'l';
}

/// Replaces `op` by inline PTX in which `$0`... name the registers that are
/// `tied` to its results, and `$2n`... the other inputs.
static LogicalResult replaceWithPTX(PatternRewriter &rewriter, Operation *op,
                                    const Twine &ptx, ValueRange tied,
                                    ValueRange inputs) {
  std::string constraints;
  for (Type type : tied.getTypes())
    constraints += {'=', getConstraint(type), ','};
  for (size_t result = 0; result < tied.size(); ++result)
    constraints += std::to_string(result) + ',';
  for (Type type : inputs.getTypes())
    constraints += {getConstraint(type), ','};
  constraints += kMemoryClobber;

  SmallVector<Type> types(tied.getTypes());
  if (types.size() > 1)
    types = {LLVM::LLVMStructType::getLiteral(op->getContext(), types)};
  SmallVector<Value> operands(tied);
  llvm::append_range(operands, inputs);
  auto assembly = LLVM::InlineAsmOp::create(
      rewriter, op->getLoc(), TypeRange(types), operands, ptx.str(),
      constraints, /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::tailcallkind::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);

  SmallVector<Value> results(assembly->getResults());
  if (tied.size() > 1) {
    results.clear();
    for (int64_t index : llvm::seq<int64_t>(tied.size()))
      results.push_back(LLVM::ExtractValueOp::create(rewriter, op->getLoc(),
                                                     assembly.getRes(), index));
  }
  if (tied.empty())
    rewriter.eraseOp(op);
  else
    rewriter.replaceOp(op, results);
  return success();
}

/// `{$first, ...}` with `count` operands.
static std::string formatRegisters(size_t first, size_t count) {
  return "{" +
         llvm::join(
             llvm::map_range(llvm::seq(first, first + count),
                             [](size_t i) { return "$" + std::to_string(i); }),
             ", ") +
         "}";
}

static LogicalResult lowerWgmma(WgmmaOp op, PatternRewriter &rewriter) {
  const size_t registers = op.getAcc().size(), a = 2 * registers;
  const size_t b = a + op.getA().size();
  const bool aInRegisters = op.getA().size() > 1;
  const int64_t k = getWgmmaK(op.getAType());
  std::string ptx = llvm::formatv(
      "wgmma.mma_async.sync.aligned.m64n{0}k{1}{2}.{3}.{4}.{5} {6}, {7}, ${8}, "
      "${9}",
      op.getN(), k, op.getSaturating() ? ".satfinite" : "",
      stringifyEnum(op.getAccType()), stringifyEnum(op.getAType()),
      stringifyEnum(op.getBType()), formatRegisters(0, registers),
      aInRegisters ? formatRegisters(a, 4) : "$" + std::to_string(a), b, b + 1);
  // Float operands take a sign each, and 16-bit ones in memory a major order.
  if (op.getAccType() != MmaType::S32)
    ptx += ", 1, 1";
  if (k == 16 && !aInRegisters)
    ptx += op.getAMnMajor() ? ", 1" : ", 0";
  if (k == 16)
    ptx += op.getBMnMajor() ? ", 1" : ", 0";

  SmallVector<Value> inputs(op.getA());
  inputs.append({op.getB(), op.getUseAcc()});
  return replaceWithPTX(rewriter, op, ptx + ";", op.getAcc(), inputs);
}

static LogicalResult lowerFence(WgmmaFenceOp op, PatternRewriter &rewriter) {
  return replaceWithPTX(rewriter, op, "wgmma.fence.sync.aligned;",
                        op.getRegisters(), {});
}

static LogicalResult lowerWait(WgmmaWaitOp op, PatternRewriter &rewriter) {
  return replaceWithPTX(rewriter, op,
                        "wgmma.wait_group.sync.aligned " +
                            Twine(op.getPending()) + ";",
                        op.getRegisters(), {});
}

/// The last operand is the truth table, for inputs of 0xf0, 0xcc and 0xaa.
static LogicalResult lowerAndXor(AndXorOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::InlineAsmOp>(
      op, op.getType(), op->getOperands(), "lop3.b32 $0, $1, $2, $3, 0x6a;",
      "=r,r,r,r",
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::tailcallkind::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  return success();
}

static LogicalResult lowerPublish(TensorMapPublishOp op,
                                  PatternRewriter &rewriter) {
  return replaceWithPTX(rewriter, op,
                        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::"
                        "generic.release.gpu.sync.aligned [$0], [$1], 128;",
                        {}, op->getOperands());
}

static LogicalResult lowerReplace(TensorMapReplaceOp op,
                                  PatternRewriter &rewriter) {
  SmallVector<Value> operands{op.getMap()};
  if (IntegerAttr ordinal = op.getOrdinalAttr())
    operands.push_back(
        LLVM::ConstantOp::create(rewriter, op.getLoc(), ordinal));
  operands.push_back(op.getValue());
  std::string field = stringifyEnum(op.getField()).str();
  llvm::replace(field, '_', '.');
  rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
      op, rewriter.getStringAttr("llvm.nvvm.tensormap.replace." + field),
      operands);
  return success();
}

/// The operation and type of the `atom` that makes this update, or nothing if
/// LLVM builds it from compare-and-swap, which keeps its scope.
static std::string getAtomSuffix(LLVM::AtomicRMWOp op, const Target &target) {
  using Kind = LLVM::AtomicBinOp;
  Type type = op.getType();
  if (op.getBinOp() == Kind::fadd) {
    if (type.isF32() || type.isF64())
      return type.isF32() ? "add.f32" : "add.f64";
    if (type.isF16() || (type.isBF16() && target.has(Feature::WideAtomics)))
      return type.isF16() ? "add.noftz.f16" : "add.noftz.bf16";
  }
  constexpr std::pair<Kind, StringLiteral> kIntegerForms[] = {
      {Kind::_and, "and.b"}, {Kind::_or, "or.b"},   {Kind::_xor, "xor.b"},
      {Kind::add, "add.u"},  {Kind::max, "max.s"},  {Kind::min, "min.s"},
      {Kind::umax, "max.u"}, {Kind::umin, "min.u"}, {Kind::xchg, "exch.b"}};
  for (auto [kind, form] : kIntegerForms)
    if (kind == op.getBinOp() && (type.isInteger(32) || type.isInteger(64)))
      return (form + Twine(type.getIntOrFloatBitWidth())).str();
  return "";
}

/// LLVM 22 would make a loop of compare-and-swap of a sum of vectors.
static LogicalResult lowerVectorSum(LLVM::AtomicRMWOp op,
                                    PatternRewriter &rewriter) {
  auto vector = dyn_cast<VectorType>(op.getType());
  if (!vector || op.getBinOp() != LLVM::AtomicBinOp::fadd || !op.use_empty())
    return rewriter.notifyMatchFailure(op, "is no sum of vectors");
  Type element = vector.getElementType();
  const Location loc = op.getLoc();
  Value bits = LLVM::BitcastOp::create(
      rewriter, loc,
      vector.clone(rewriter.getIntegerType(element.getIntOrFloatBitWidth())),
      op.getVal());
  SmallVector<Value> inputs{op.getPtr()};
  for (int64_t index : llvm::seq(vector.getNumElements()))
    inputs.push_back(LLVM::ExtractElementOp::create(
        rewriter, loc, bits,
        LLVM::ConstantOp::create(rewriter, loc, rewriter.getI32Type(), index)));
  const StringRef scope = op.getSyncscope().value_or("");
  const std::string ptx =
      llvm::formatv("red.relaxed.{0}.global.add{1}.v{2}.{3} [$0], {4};",
                    scope.empty()      ? "sys"
                    : scope == "block" ? "cta"
                                       : "gpu",
                    element.isF32() ? "" : ".noftz", vector.getNumElements(),
                    element, formatRegisters(1, vector.getNumElements()));
  return replaceWithPTX(rewriter, op, ptx, {}, inputs);
}

static LogicalResult lowerStoreAsync(StoreAsyncOp op,
                                     PatternRewriter &rewriter) {
  return replaceWithPTX(
      rewriter, op,
      "{ .reg .b32 to, full; mapa.shared::cluster.u32 to, $0, $3; "
      "mapa.shared::cluster.u32 full, $2, $3; "
      "st.async.shared::cluster.mbarrier::complete_tx::bytes.b" +
          Twine(op.getValue().getType().getIntOrFloatBitWidth()) +
          " [to], $1, [full]; }",
      {}, op->getOperands());
}

namespace {
/// LLVM 22 writes `atom` with no scope, which means this GPU alone.
struct LowerSystemAtomic final : OpRewritePattern<LLVM::AtomicRMWOp> {
  LowerSystemAtomic(MLIRContext *context, const Target &target)
      : OpRewritePattern(context), target(target) {}

  LogicalResult matchAndRewrite(LLVM::AtomicRMWOp op,
                                PatternRewriter &rewriter) const override {
    const std::string suffix = getAtomSuffix(op, target);
    if (suffix.empty() || !op.getSyncscope().value_or("").empty() ||
        op.getOrdering() != LLVM::AtomicOrdering::monotonic ||
        op.getPtr().getType().getAddressSpace() !=
            NVVM::NVVMMemorySpace::Global)
      return rewriter.notifyMatchFailure(op, "LLVM's own code will do");
    return replaceWithPTX(
        rewriter, op, "atom.relaxed.sys.global." + suffix + " $0, [$2], $0;",
        op.getVal(), op.getPtr());
  }

  Target target;
};

struct LowerMbarrierWait final : OpRewritePattern<MbarrierWaitOp> {
  LowerMbarrierWait(MLIRContext *context, const Target &target)
      : OpRewritePattern(context),
        test(target.has(Feature::Clusters) ? "try_wait" : "test_wait") {}

  /// As one instruction to LLVM, the loop does not split the block around it.
  /// The braces make the label local, wherever the text is repeated.
  LogicalResult matchAndRewrite(MbarrierWaitOp op,
                                PatternRewriter &rewriter) const override {
    return replaceWithPTX(rewriter, op,
                          "{ .reg .pred done; waiting: mbarrier." + test +
                              ".parity.shared.b64 done, [$0], $1; "
                              "@!done bra waiting; }",
                          {}, op->getOperands());
  }

  StringRef test;
};
} // namespace

/// Instruction selection aborts on an instruction that the target lacks.
static LogicalResult checkAvailable(Operation *op, const Target &target) {
  if (!isNVVMLevel(op))
    return op->emitOpError("must be lowered before this pass");
  bool available = true;
  if (isa<WgmmaOp, WgmmaFenceOp, WgmmaWaitOp, NVVM::WgmmaGroupSyncAlignedOp>(
          op))
    available = target.hasWgmma();
  else if (isa<NVVM::MmaBlockScaleOp>(op))
    available = target.has(Feature::ScaledMmaSync);
  else if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op);
           call && call.getIntrin().starts_with("llvm.nvvm.mma."))
    available = target.has(Feature::Fp8MmaSync);
  else if (op->getName().getStringRef().starts_with("nvvm.tcgen05."))
    available = target.hasTcgen05();
  else if (isa<TensorMapReplaceOp, TensorMapPublishOp, StoreAsyncOp,
               NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp,
               NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp,
               NVVM::CpAsyncBulkCommitGroupOp, NVVM::CpAsyncBulkWaitGroupOp,
               NVVM::MBarrierArriveExpectTxOp, NVVM::FenceMbarrierInitOp,
               NVVM::FenceProxyAcquireOp, NVVM::ElectSyncOp, NVVM::StMatrixOp,
               NVVM::CpAsyncBulkPrefetchOp, NVVM::ClusterArriveRelaxedOp,
               NVVM::ClusterWaitOp, NVVM::MapaOp, NVVM::SetMaxRegisterOp,
               NVVM::GriddepcontrolOp>(op))
    available = target.has(Feature::Clusters);
  if (!available)
    return op->emitOpError() << "does not exist on " << target.getName();
  return success();
}

/// NVVM's own inline PTX does not say that it touches memory.
static void addMemoryClobber(LLVM::InlineAsmOp op) {
  StringRef constraints = op.getConstraints();
  if (op.getHasSideEffects() && !constraints.contains(kMemoryClobber))
    op.setConstraints(
        (constraints + (constraints.empty() ? "" : ",") + kMemoryClobber)
            .str());
}

/// Were the operands left to LLVM, live code could be merged with them.
static void eraseMarks(ModuleOp module) {
  SetVector<Operation *> dead;
  module.walk([&](TileBlockOp mark) { dead.insert(mark); });
  while (!dead.empty()) {
    Operation *op = dead.pop_back_val();
    SmallVector<Value> operands = op->getOperands();
    op->erase();
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp();
          source && isOpTriviallyDead(source))
        dead.insert(source);
  }
}

namespace {
struct ConvertTileNVVMToLLVM final
    : tile::impl::ConvertTileNVVMToLLVMBase<ConvertTileNVVMToLLVM> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::of(module);
    if (failed(target))
      return signalPassFailure();
    WalkResult checked = module.getBody()->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { return WalkResult(checkAvailable(op, *target)); });
    if (checked.wasInterrupted() || failed(checkWgmmaRegisters(module)))
      return signalPassFailure();

    eraseMarks(module);
    RewritePatternSet patterns(&getContext());
    patterns.add(lowerWgmma).add(lowerFence).add(lowerWait).add(lowerAndXor);
    patterns.add(lowerPublish).add(lowerReplace).add(lowerVectorSum);
    patterns.add(lowerStoreAsync);
    patterns.add<LowerMbarrierWait, LowerSystemAtomic>(&getContext(), *target);
    populateNVVMToLLVMConversionPatterns(patterns);
    walkAndApplyPatterns(module, std::move(patterns));
    module.walk(addMemoryClobber);
  }
};
} // namespace
