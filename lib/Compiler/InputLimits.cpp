#include "Compiler/InputLimits.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult tile::checkLinalgMapCount(Operation *op) {
  const StringRef name = op->getName().getStringRef();
  if (name == "linalg.matmul" || name == "linalg.contract")
    if (auto maps = op->getAttrOfType<ArrayAttr>("indexing_maps");
        maps && maps.size() != 3)
      return emitError(op->getLoc())
             << "'" << name << "' needs 3 indexing maps, but has "
             << maps.size();
  return success();
}

namespace {
struct Function {
  Operation *op = nullptr;
  /// Its own ops, and those that inlining its calls would add.
  size_t own = 0, added = 0;
};
using Functions = llvm::MapVector<Attribute, Function>;
} // namespace

/// A recursive call counts what is known so far; the inliner will refuse it.
/// The stack is explicit, since a chain of calls may be as long as the input.
static void countOps(Function &root, Functions &functions) {
  // Each with the callees that are yet to be added.
  SmallVector<std::pair<Function *, SmallVector<Function *, 0>>> stack;
  auto enter = [&](Function &function) {
    auto &callees =
        stack.emplace_back(&function, SmallVector<Function *, 0>()).second;
    function.op->walk([&](Operation *op) {
      ++function.own;
      if (auto call = dyn_cast<func::CallOp>(op); call && call.getCalleeAttr())
        if (auto *found = functions.find(call.getCalleeAttr().getAttr());
            found != functions.end())
          callees.push_back(&found->second);
    });
  };
  if (root.own == 0)
    enter(root);
  while (!stack.empty()) {
    auto &[caller, callees] = stack.back();
    if (callees.empty()) {
      stack.pop_back();
    } else if (callees.back()->own == 0) {
      enter(*callees.back());
    } else {
      const Function *callee = callees.pop_back_val();
      caller->added = std::min(caller->added + callee->own + callee->added,
                               kMaxInlinedOps + 1);
    }
  }
}

LogicalResult tile::checkCallLimits(ModuleOp module) {
  Functions functions;
  for (Operation &op : module.getBodyRegion().getOps())
    if (isa<func::FuncOp, EntryOp>(op))
      functions.insert({op.getAttr("sym_name"), {&op}});
  size_t addedToKernels = 0;
  for (Function &function : llvm::make_second_range(functions)) {
    countOps(function, functions);
    const bool isKernel = isa<EntryOp>(function.op);
    addedToKernels += isKernel ? function.added : 0;
    if (std::max(function.added, addedToKernels) > kMaxInlinedOps)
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
