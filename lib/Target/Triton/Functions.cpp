// Kernels, calls and branches.

#include "Analysis/IndexSigns.h"
#include "Target/Triton/Conversions.h"
#include "TileDialect/Transforms/Pointers/Passes.h"
#include "Transforms/Rewrites.h"
#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

/// Each early return nests what follows it one level deeper.
constexpr int64_t kMaxBranches = 256;

/// Upstream dispatches on a flag where branches meet again. A chain of `scf.if`
/// can carry tokens.
static void expandSwitch(scf::IndexSwitchOp op) {
  TileBuilder b(op);
  Value flag = op.getArg().getDefiningOp()->getOperand(0);
  Region *rest = &op.getDefaultRegion();
  Region chain;
  for (auto [value, region] : llvm::zip(op.getCases(), op.getCaseRegions())) {
    Region link;
    b.createBlock(&link);
    Value isChosen = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, flag,
                                           b.fill(flag.getType(), value));
    auto branch = scf::IfOp::create(b, op.getResultTypes(), isChosen,
                                    /*addThenBlock=*/false, false);
    branch.getThenRegion().takeBody(region);
    branch.getElseRegion().takeBody(*rest);
    scf::YieldOp::create(b, branch.getResults());
    chain.takeBody(link);
    rest = &chain;
  }
  IRRewriter rewriter(op);
  replaceWithBlock(rewriter, op, &rest->front());
}

/// Triton has branches only where Python has an early `return`.
static LogicalResult liftBranches(tt::FuncOp function) {
  int64_t branches = 0;
  function.walk([&](cf::CondBranchOp) { ++branches; });
  if (branches > kMaxBranches)
    return function.emitOpError()
           << "has more than " << kMaxBranches << " early returns or branches";
  IRRewriter rewriter(function);
  (void)eraseUnreachableBlocks(rewriter, function->getRegions());
  ControlFlowToSCFTransformation lifting;
  const WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
    for (Region &region : op->getRegions()) {
      DominanceInfo dominance;
      if (failed(transformCFGToSCF(region, lifting, dominance)))
        return failure();
      if (!region.empty() && !region.hasOneBlock())
        return op->emitOpError("has blocks that end in different ways");
    }
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  function.walk(expandSwitch);
  return success();
}

static DictionaryAttr getParameterAttrs(tt::FuncOp function,
                                        BlockArgument parameter) {
  ArrayAttr all = function.getArgAttrsAttr();
  return all ? cast<DictionaryAttr>(all[parameter.getArgNumber()])
             : DictionaryAttr::get(function.getContext());
}

static bool hasUsualArguments(Operation *kernel) {
  return kernel->getParentOp()->getAttr("tile.usual_arguments") ==
         BoolAttr::get(kernel->getContext(), true);
}

/// Takes the sizes from the i32 parameters in `following`, as the host can
/// build a TMA descriptor only from parameters that need no cast.
static Value addDescriptorParameters(TileBuilder &b, EntryOp kernel,
                                     tt::DescriptorType type,
                                     ValueRange following) {
  auto add = [&](Type part) {
    return kernel.front().addArgument(part, kernel.getLoc());
  };
  Value base = add(PointerType::get(type.getElement()));
  Values sizes(following.take_front(type.getRank()));
  if (llvm::count(ValueRange(sizes).getTypes(), b.getI32Type()) !=
      type.getRank()) {
    emitError(kernel.getLoc(),
              "a descriptor parameter must be followed by its sizes, as i32");
    return {};
  }
  for (size_t left = sizes.size(); left > 0; --left)
    add(b.getI64Type());
  Values strides(type.getRank());
  for (Value &stride : strides)
    stride = add(b.getI64Type());
  Value padsWithNaN = add(b.getI1Type());
  if (hasUsualArguments(kernel)) {
    padsWithNaN = b.zero(b.getI1Type());
    sizes.back() =
        assumeAligned(b, sizes.back(), getStorageBits(type.getElement()) / 8);
  }
  return buildDescriptor(b, type, base, sizes, strides, padsWithNaN);
}

static LogicalResult convertKernel(tt::FuncOp function) {
  Block &body = function.getBody().front();
  if (function.getFunctionType().getNumResults() > 0 ||
      body.back().getNumOperands() > 0)
    return function.emitOpError("is public, and a kernel returns nothing");
  TileBuilder b(function);
  auto kernel = EntryOp::create(b, function.getSymName(), TypeRange());
  kernel->setAttr(kRaisePointersAttr, b.getUnitAttr());
  kernel->setAttr(kExactIndicesAttr, b.getUnitAttr());
  Block &block = kernel.front();
  b.setInsertionPointToStart(&block);
  SmallVector<std::pair<unsigned, Attribute>> aliasMarks;
  for (BlockArgument parameter : body.getArguments()) {
    if (Attribute mark =
            getParameterAttrs(function, parameter).get(kNoAliasAttr))
      aliasMarks.emplace_back(block.getNumArguments(), mark);
    auto descriptor = dyn_cast<tt::DescriptorType>(parameter.getType());
    Value converted =
        descriptor ? addDescriptorParameters(b, kernel, descriptor,
                                             body.getArguments().drop_front(
                                                 parameter.getArgNumber() + 1))
                   : block.addArgument(parameter.getType(), parameter.getLoc());
    if (!converted)
      return failure();
    parameter.replaceAllUsesWith(converted);
  }
  kernel.setFunctionType(b.getFunctionType(block.getArgumentTypes(), {}));
  for (auto [number, mark] : aliasMarks)
    kernel.setArgAttr(number, kNoAliasAttr, mark);
  b.setLoc(body.back().getLoc());
  body.back().erase();
  block.getOperations().splice(block.end(), body.getOperations());
  ReturnOp::create(b);
  return success();
}

static void convertHelper(tt::FuncOp function) {
  TileBuilder b(function);
  auto helper = func::FuncOp::create(b, function.getSymName(),
                                     function.getFunctionType());
  helper.setPrivate();
  helper.getBody().takeBody(function.getBody());
  Operation *end = &helper.front().back();
  IRRewriter(end).replaceOpWithNewOp<func::ReturnOp>(end, end->getOperands());
}

static LogicalResult convertFunction(tt::FuncOp function) {
  if (failed(liftBranches(function)))
    return failure();
  Block &body = function.getBody().front();
  if (!isa<tt::ReturnOp>(body.back()))
    return function.emitOpError("must end in 'tt.return'");
  TileBuilder b(function);
  b.setInsertionPointToStart(&body);
  const bool isKernel =
      function.getSymVisibility().value_or("public") == "public";
  for (BlockArgument parameter : body.getArguments()) {
    assumeMultiple(
        b, parameter,
        getParameterAttrs(function, parameter).get("tt.divisibility"));
    Type type = parameter.getType();
    if (isKernel && hasUsualArguments(function) &&
        (type.isInteger(32) || type.isInteger(64))) {
      TileBuilder first(&body.front());
      assumeUsual(first, parameter);
    }
  }
  function.walk([](tt::CallOp call) {
    IRRewriter(call).replaceOpWithNewOp<func::CallOp>(
        call, call.getCalleeAttr(), call.getResultTypes(), call.getArgs());
  });
  if (!isKernel)
    convertHelper(function);
  else if (failed(convertKernel(function)))
    return failure();
  function.erase();
  return success();
}

LogicalResult triton::convertFunctions(ModuleOp module) {
  for (auto function : llvm::make_early_inc_range(module.getOps<tt::FuncOp>()))
    if (failed(convertFunction(function)))
      return failure();
  return failure(failed(verify(module)) || failed(inlineCalls(module)));
}
