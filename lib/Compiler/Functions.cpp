#include "Compiler/Functions.h"
#include "Support/LargeStack.h"
#include "Target/Sequence/LaunchSequence.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::tile;
using Symbols = DenseSet<Operation *>;

constexpr StringLiteral kOnlySequenceAttr = "tile.only_sequence";

/// `roots`, and the symbols of `module` that they use.
static Symbols findUsed(ModuleOp module, SmallVector<Operation *> roots) {
  const SymbolTable table(module);
  Symbols used(llvm::from_range, roots);
  const auto follow = [&](SymbolRefAttr name) {
    Operation *symbol = table.lookup(name.getRootReference());
    if (symbol && used.insert(symbol).second)
      roots.push_back(symbol);
    return WalkResult::skip();
  };
  while (!roots.empty())
    roots.pop_back_val()->walk([&](Operation *op) {
      op->getAttrDictionary().walk<WalkOrder::PreOrder>(follow);
    });
  return used;
}

static OwningOpRef<ModuleOp> copyOnly(ModuleOp module, const Symbols &kept) {
  OwningOpRef<ModuleOp> copy = module.cloneWithoutRegions();
  copy->getBodyRegion().emplaceBlock();
  for (Operation &op : module.getOps())
    if (kept.contains(&op))
      copy->push_back(op.clone());
  return copy;
}

/// A module with nothing but `function` and what it uses.
static OwningOpRef<ModuleOp> isolate(func::FuncOp function) {
  auto module = function->getParentOfType<ModuleOp>();
  OwningOpRef<ModuleOp> copy = copyOnly(module, findUsed(module, {function}));
  for (auto other : copy->getOps<func::FuncOp>())
    if (other.getName() != function.getName())
      other.setPrivate();
  return copy;
}

static bool holdsDialect(Operation *root, StringRef dialect) {
  return root
      ->walk([&](Operation *op) {
        return WalkResult(
            success(op->getName().getDialectNamespace() != dialect));
      })
      .wasInterrupted();
}

SmallVector<func::FuncOp> tile::findFunctions(ModuleOp module) {
  const bool hasKernels =
      llvm::any_of(module.getOps<FunctionOpInterface>(),
                   [](Operation *op) { return !isa<func::FuncOp>(op); });
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [&](func::FuncOp function) {
        if (!function.isPublic() || function.isExternal())
          return false;
        if (function->hasAttr(kSequenceAttr) ||
            holdsDialect(function, "linalg"))
          return true;
        return !hasKernels && !holdsDialect(function, "tile") &&
               !holdsDialect(function, "gpu");
      });
}

func::FuncOp tile::lookUpFunction(ModuleOp module, StringRef name) {
  SmallVector<StringRef> names;
  for (func::FuncOp function : findFunctions(module)) {
    if (function.getName() == name)
      return function;
    names.push_back(function.getName());
  }
  emitError(UnknownLoc::get(module.getContext()))
      << "no public function is named '" << name << "'; there are"
      << (names.empty() ? " none" : ": " + llvm::join(names, ", "));
  return nullptr;
}

bool tile::convertsToOneKernel(func::FuncOp function) {
  if (function->hasAttr(kOnlySequenceAttr) || !holdsDialect(function, "linalg"))
    return false;
  const OwningOpRef<ModuleOp> copy = isolate(function);
  (*copy)->setAttr(kNoRemarksAttr, UnitAttr::get(function.getContext()));
  const ScopedDiagnosticHandler silence(function.getContext(),
                                        [](Diagnostic &) {});
  return succeeded(runOnLargeStack(
      [&] { return convertLinalgToTile(*copy, /*checksArguments=*/false); }));
}

OwningOpRef<ModuleOp> tile::copyWithout(ModuleOp module,
                                        ArrayRef<func::FuncOp> functions) {
  const Symbols theirs = findUsed(module, {functions.begin(), functions.end()});
  const SmallVector<func::FuncOp> all = findFunctions(module);
  SmallVector<Operation *> roots;
  for (Operation &op : module.getOps()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (llvm::is_contained(all, function)
            ? !llvm::is_contained(functions, function)
            : !theirs.contains(&op) &&
                  (functions.empty() || isa<EntryOp, GlobalOp>(op)))
      roots.push_back(&op);
  }
  return copyOnly(module, findUsed(module, std::move(roots)));
}

void tile::keepOnlySequence(func::FuncOp function) {
  auto module = function->getParentOfType<ModuleOp>();
  function->setAttr(kOnlySequenceAttr, UnitAttr::get(function.getContext()));
  module.getBodyRegion().takeBody(isolate(function)->getBodyRegion());
}

FailureOr<Partitioned> tile::partitionFunction(func::FuncOp function) {
  OwningOpRef<ModuleOp> module = isolate(function);
  PassManager passes(function.getContext());
  if (!function->hasAttr(kSequenceAttr))
    passes.addPass(createPartitionLinalgPass());
  if (failed(runOnLargeStack([&] { return passes.run(*module); })))
    return failure();
  auto host = module->lookupSymbol<func::FuncOp>(function.getName());
  for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
    if (getElementTypeOrSelf(type).isUnsignedInteger())
      host.setResultAttr(number, kUnsignedAttr,
                         UnitAttr::get(host.getContext()));
  return Partitioned{std::move(module), host};
}
