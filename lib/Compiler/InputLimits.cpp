#include "Compiler/InputLimits.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tile;

/// Stops at the depth limit, which bounds its own recursion.
template <typename AttrOrType>
static InputExtent measure(AttrOrType element, size_t depth,
                           DenseMap<const void *, InputExtent> &known) {
  if (auto it = known.find(element.getAsOpaquePointer()); it != known.end())
    return it->second;
  InputExtent extent;
  auto include = [&](auto part) {
    if (!extent.isExcessive())
      extent.include(depth < InputExtent::kMaxDepth
                         ? measure(part, depth + 1, known)
                         : InputExtent{InputExtent::kMaxDepth},
                     1);
  };
  element.walkImmediateSubElements(include, include);
  return known[element.getAsOpaquePointer()] = extent;
}

/// Visits `root` and the ops in it, with their depth, until one fails.
static LogicalResult
walkWithoutRecursion(Operation *root,
                     function_ref<LogicalResult(Operation *, size_t)> visit) {
  SmallVector<std::pair<Operation *, size_t>> stack{{root, 0}};
  while (!stack.empty()) {
    auto [op, depth] = stack.pop_back_val();
    if (failed(visit(op, depth)))
      return failure();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Operation &child : block)
          stack.emplace_back(&child, depth + 1);
  }
  return success();
}

LogicalResult tile::checkModuleLimits(Operation *root) {
  // An op's own location may be what is too deep to print.
  const Location nowhere = UnknownLoc::get(root->getContext());
  size_t ops = 0;
  size_t values = 0;
  auto count = [&](Operation *op, size_t depth) -> LogicalResult {
    values += op->getNumOperands() + op->getNumResults();
    for (Region &region : op->getRegions())
      for (Block &block : region)
        values += block.getNumArguments();
    if (const InputExtent extent{depth}; extent.isExcessive())
      return emitError(nowhere, extent.describeExcess());
    if (op != root && ++ops > kMaxInputOps)
      return emitError(nowhere, describeOpLimit());
    if (values > kMaxInputValues)
      return emitError(nowhere, describeValueLimit());
    return success();
  };

  DenseMap<const void *, InputExtent> known;
  auto measureParts = [&](Operation *op, size_t) -> LogicalResult {
    InputExtent extent;
    auto check = [&](auto element) {
      if (!extent.isExcessive())
        extent = measure(element, 0, known);
    };
    check(Attribute(op->getLoc()));
    check(Attribute(op->getAttrDictionary()));
    llvm::for_each(op->getResultTypes(), check);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments()) {
          check(argument.getType());
          check(Attribute(argument.getLoc()));
        }
    if (extent.isExcessive())
      return emitError(nowhere, extent.describeExcess());
    return success();
  };
  return success(succeeded(walkWithoutRecursion(root, count)) &&
                 succeeded(walkWithoutRecursion(root, measureParts)));
}

namespace {
struct Function {
  Operation *op = nullptr;
  size_t ownOps = 0;
  /// The callees that `addedOps` does not count yet.
  SmallVector<StringAttr> pending;
  size_t addedOps = 0;
  bool isStarted = false;
};
using Functions = llvm::MapVector<StringAttr, Function>;
} // namespace

static Functions findFunctions(ModuleOp module) {
  Functions functions;
  for (Operation &op : module.getBodyRegion().getOps()) {
    if (!isa<func::FuncOp, EntryOp>(op))
      continue;
    Function function{&op};
    op.walk([&](Operation *inner) {
      ++function.ownOps;
      if (auto call = dyn_cast<func::CallOp>(inner);
          call && call.getCalleeAttr())
        function.pending.push_back(call.getCalleeAttr().getAttr());
    });
    if (auto name = op.getAttrOfType<StringAttr>("sym_name"))
      functions.try_emplace(name, std::move(function));
  }
  return functions;
}

/// A recursive call counts once, and is for the inliner to refuse.
static void countAddedOps(Function &root, Functions &functions) {
  root.isStarted = true;
  SmallVector<Function *> stack{&root};
  while (!stack.empty()) {
    Function &caller = *stack.back();
    if (caller.pending.empty()) {
      stack.pop_back();
      continue;
    }
    if (auto *found = functions.find(caller.pending.back());
        found != functions.end()) {
      Function &callee = found->second;
      if (!std::exchange(callee.isStarted, true)) {
        stack.push_back(&callee);
        continue;
      }
      caller.addedOps =
          std::min(caller.addedOps + callee.ownOps + callee.addedOps,
                   kMaxInlinedOps + 1);
    }
    caller.pending.pop_back();
  }
}

LogicalResult tile::checkCallLimits(ModuleOp module) {
  Functions functions = findFunctions(module);
  size_t addedToKernels = 0;
  for (Function &function : llvm::make_second_range(functions)) {
    countAddedOps(function, functions);
    const bool isKernel = isa<EntryOp>(function.op);
    if (isKernel)
      addedToKernels += function.addedOps;
    if (std::max(function.addedOps, addedToKernels) > kMaxInlinedOps)
      return emitError(function.op->getLoc())
             << "calls add more than " << kMaxInlinedOps << " ops to "
             << (isKernel ? "the kernels" : "this function");
  }
  return success();
}

LogicalResult tile::checkGlobalLimits(ModuleOp module) {
  constexpr int64_t kMaxGivenElements = int64_t{1} << 24;
  constexpr int64_t kMaxElements = int64_t{1} << 30;
  int64_t given = 0;
  int64_t all = 0;
  for (Operation &global : module.getOps()) {
    auto value = global.getAttrOfType<DenseElementsAttr>("value");
    if (!value || !isa<SymbolOpInterface>(global))
      continue;
    const int64_t count = std::min(value.size(), kMaxElements + 1);
    all += count;
    if (llvm::any_of(value.getRawData(), [](char byte) { return byte != 0; }))
      given += count;
    if (given > kMaxGivenElements || all > kMaxElements)
      return emitError(global.getLoc())
             << "the globals have more than " << kMaxElements
             << " elements, or more than " << kMaxGivenElements
             << " outside those that are all zero";
  }
  return success();
}
