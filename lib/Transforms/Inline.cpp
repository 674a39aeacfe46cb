#include "Support/Limits.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Rewrites.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_INLINEPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Calls can multiply a kernel's nesting as well as its size.
constexpr int64_t kMaxCallDepth = 256;

namespace {
/// Inlines the calls of one kernel.
class Inliner {
public:
  explicit Inliner(SymbolTable &symbols) : symbols(symbols) {}

  /// `depth` counts the calls and regions around `block`.
  LogicalResult inlineCallsIn(Block &block, int64_t depth) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (auto call = dyn_cast<func::CallOp>(op)) {
        if (failed(inlineCall(call, depth)))
          return failure();
        continue;
      }
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          if (failed(inlineCallsIn(inner, depth + 1)))
            return failure();
    }
    return success();
  }

private:
  LogicalResult checkCall(func::CallOp call, func::FuncOp callee,
                          int64_t depth) {
    auto refuse = [&] {
      return call.emitOpError()
             << "cannot inline " << call.getCalleeAttr() << ": ";
    };
    if (!callee || callee.isExternal())
      return refuse() << "it has no body";
    if (!callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().back()))
      return refuse() << "its body must be one block that returns; use 'scf' "
                         "for control flow";
    if (active.contains(callee))
      return refuse() << "it is recursive";
    if (depth > kMaxCallDepth)
      return refuse() << "calls and regions nest more than " << kMaxCallDepth
                      << " deep";
    callee.walk([&](Operation *) { ++inlinedOps; });
    if (inlinedOps > kMaxInlinedOps)
      return refuse() << "calls add more than " << kMaxInlinedOps
                      << " ops to the kernel";
    return success();
  }

  LogicalResult inlineCall(func::CallOp call, int64_t depth) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (failed(checkCall(call, callee, depth)))
      return failure();
    Region copy;
    IRMapping mapping;
    callee.getBody().cloneInto(&copy, mapping);
    copy.walk([&](Operation *op) {
      op->setLoc(CallSiteLoc::get(op->getLoc(), call.getLoc()));
    });
    active.insert(callee);
    if (failed(inlineCallsIn(copy.front(), depth + 1)))
      return failure();
    active.erase(callee);
    IRRewriter rewriter(call);
    replaceWithBlock(rewriter, call, &copy.front(), call.getOperands());
    return success();
  }

  SymbolTable &symbols;
  DenseSet<Operation *> active;
  size_t inlinedOps = 0;
};

struct Inline final : tile::impl::InlinePassBase<Inline> {
  void runOnOperation() override {
    if (failed(inlineCalls(getOperation())))
      signalPassFailure();
  }
};
} // namespace

LogicalResult tile::inlineCalls(ModuleOp module) {
  SymbolTable symbols(module);
  for (EntryOp kernel : module.getOps<EntryOp>()) {
    if (failed(Inliner(symbols).inlineCallsIn(kernel.front(), 0)))
      return failure();
    WalkResult walk = kernel.walk([](func::ConstantOp address) {
      address.emitOpError() << "is not supported: a kernel can only call a "
                               "function by its name";
      return WalkResult::interrupt();
    });
    if (walk.wasInterrupted())
      return failure();
  }
  for (auto helper : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    helper.erase();
  return success();
}
