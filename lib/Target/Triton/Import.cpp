#include "Target/Triton/Import.h"
#include "Analysis/GPU/Conflicts.h"
#include "Analysis/LoopInvariance.h"
#include "Support/LargeStack.h"
#include "Target/Triton/Conversions.h"
#include "Target/Triton/Warps.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Rewrites.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

void tile::loadTritonDialect(MLIRContext &context) {
  context.loadDialect<func::FuncDialect, math::MathDialect, scf::SCFDialect,
                      TileDialect, tt::TritonDialect, ub::UBDialect>();
}

bool tile::isTriton(ModuleOp module) {
  return !module.getOps<tt::FuncOp>().empty();
}

namespace {
/// Leaves only positions in files. Triton wraps those in the names of
/// variables, and has none for the ops that it makes in a helper.
class LocationCleaner {
public:
  /// What has no position gets that of its parent.
  void clean(Operation *op) {
    Location loc = clean(op->getLoc());
    op->setLoc(isa<UnknownLoc>(loc) && op->getParentOp()
                   ? op->getParentOp()->getLoc()
                   : loc);
  }

private:
  Location clean(Location loc) {
    if (auto name = dyn_cast<NameLoc>(loc))
      return clean(name.getChildLoc());
    auto call = dyn_cast<CallSiteLoc>(loc);
    if (!call)
      return loc;
    if (LocationAttr known = calls.lookup(loc))
      return known;
    Location callee = clean(call.getCallee());
    Location caller = clean(call.getCaller());
    return calls[loc] = isa<UnknownLoc>(callee) ? caller
                        : isa<UnknownLoc>(caller)
                            ? callee
                            : CallSiteLoc::get(callee, caller);
  }

  DenseMap<Location, LocationAttr> calls;
};
} // namespace

static LogicalResult checkType(Operation *op, Type type) {
  if (isa<tt::DescriptorType>(type))
    return success();
  auto refuse = [&] {
    return op->emitOpError() << "has a value of type " << type << ": ";
  };
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && (tensor.getEncoding() || tensor.getRank() == 0))
    return refuse() << "the tensors of TTIR have an axis and no encoding";
  if (getElementTypeOrSelf(type).isIndex())
    return refuse() << "the integers of TTIR have a width";
  return verifyTileType(refuse, type);
}

/// Comes before the verifier, which then sees only ops and types that we know.
static LogicalResult checkOp(Operation *op) {
  constexpr StringRef kDialects[] = {"arith", "math", "tt"};
  constexpr StringRef kOps[] = {
      "cf.br",         "cf.cond_br", "gpu.barrier", "llvm.intr.assume",
      "scf.condition", "scf.for",    "scf.if",      "scf.while",
      "scf.yield",     "ub.poison"};
  const OperationName name = op->getName();
  if (!name.isRegistered() ||
      !(llvm::is_contained(kDialects, name.getDialectNamespace()) ||
        llvm::is_contained(kOps, name.getStringRef())))
    return op->emitOpError("is not part of the TTIR of Triton 3.6");
  if (isa<ModuleOp>(op->getParentOp()) && !isa<tt::FuncOp>(op))
    return op->emitOpError("must be in a 'tt.func'");
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(types, block.getArgumentTypes());
  return success(llvm::all_of(
      types, [&](Type type) { return succeeded(checkType(op, type)); }));
}

static LogicalResult checkModule(ModuleOp module) {
  LocationCleaner locations;
  const WalkResult walk =
      module.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
        locations.clean(op);
        return WalkResult(checkOp(op));
      });
  return failure(walk.wasInterrupted() || failed(verify(module)));
}

LogicalResult Conversions::apply(EntryOp kernel) const {
  const WalkResult walk = kernel.walk([&](Operation *op) -> WalkResult {
    auto function = functions.find(op->getName().getTypeID());
    if (function == functions.end())
      return success();
    Operation *earlier = op->getPrevNode();
    TileBuilder b(op);
    const Replacement results = function->second(b, op);
    if (failed(results))
      return failure();
    for (Operation *built = op->getPrevNode(); built != earlier;
         built = built->getPrevNode())
      if (failed(verify(built, /*verifyRecursively=*/false)))
        return failure();
    const TypeRange types{ValueRange(*results)};
    if (op->getResultTypes() != types)
      return op->emitOpError() << "must give (" << types << "), but gives ("
                               << op->getResultTypes() << ")";
    op->replaceAllUsesWith(*results);
    op->erase();
    return success();
  });
  return failure(walk.wasInterrupted());
}

/// A `.cg` load passes L1 by, so kernels that synchronise use it to see what
/// other blocks write. In any other it is only a hint.
static void strengthenUncachedLoads(EntryOp kernel) {
  const bool synchronizes = containsOp(kernel, [](Operation *op) {
    auto load = dyn_cast<tt::LoadOp>(op);
    return isa<scf::WhileOp, tt::AtomicCASOp, tt::AtomicRMWOp>(op) ||
           (load &&
            (load.getIsVolatile() || load.getCache() == tt::Cache::Volatile));
  });
  if (synchronizes)
    kernel.walk([](tt::LoadOp load) {
      if (load.getCache() == tt::Cache::Global)
        load.setCache(tt::Cache::Volatile);
    });
}

static LogicalResult convertModule(ModuleOp module) {
  if (failed(checkModule(module)) || failed(convertFunctions(module)))
    return failure();
  Conversions conversions;
  for (auto addFamily : {addArithmetic, addCombiners, addDots, addInlineAsm,
                         addKernelOps, addLibdevice, addMemoryOps, addShapeOps})
    addFamily(conversions);
  auto fuses = module->getAttrOfType<BoolAttr>("tile.fp_fusion");
  auto warps = module->getAttrOfType<IntegerAttr>("tile.warps");
  if (warps && !warps.getType().isSignlessInteger(32) &&
      !warps.getType().isSignlessInteger(64))
    return emitError(module.getLoc(), "'tile.warps' must be an i32 or an i64");
  SmallVector<EntryOp> withoutBarriers;
  for (EntryOp kernel : module.getOps<EntryOp>()) {
    if (!containsOp(kernel, [](Operation *op) {
          return op->getName().getStringRef() == "gpu.barrier";
        })) {
      withoutBarriers.push_back(kernel);
      kernel->setAttr(tile_gpu::kAliasesInPlaceAttr,
                      UnitAttr::get(module.getContext()));
    }
    strengthenUncachedLoads(kernel);
    mergeCounters(kernel);
    convertFacts(kernel);
    if (!fuses || fuses.getValue())
      allowContraction(kernel);
    if (failed(conversions.apply(kernel)) || failed(verify(kernel)))
      return failure();
    const AxisInfoAnalysis facts(kernel);
    assumeSignsOfDividends(kernel, facts);
    placeDivisors(kernel, facts);
    testRowLengths(kernel);
    if (failed(convertDescriptors(kernel)))
      return failure();
    if (warps)
      hintWarps(kernel, warps.getInt());
  }
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());

  PassManager passes(module->getName());
  passes.addPass(createOrderMemoryPass());
  if (failed(passes.run(module)))
    return failure();
  llvm::for_each(withoutBarriers, relaxLoads);
  return success();
}

LogicalResult tile::importTriton(ModuleOp module) {
  return runOnLargeStack([&] { return convertModule(module); });
}
