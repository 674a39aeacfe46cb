#include "Conversion/LinalgToTile/Program.h"
#include "Conversion/LinalgToTile/Graph.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

InFlightDiagnostic from_linalg::refuse(Location loc) {
  return emitError(loc) << "cannot convert to a kernel: ";
}

bool from_linalg::isInBody(Operation *op) {
  do
    op = op->getParentOp();
  while (isa_and_present<scf::ForOp, scf::IfOp, scf::WhileOp>(op));
  return op && !isa<func::FuncOp>(op);
}

/// `callers` are the functions whose calls led to `root`.
static LogicalResult inlineCalls(Operation *root,
                                 SmallVector<func::FuncOp> &callers,
                                 SymbolTableCollection &symbols) {
  WalkResult walk = root->walk([&](func::CallOp call) -> WalkResult {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        callers[0], call.getCalleeAttr());
    if (!callee || !callee.getBody().hasOneBlock() ||
        llvm::is_contained(callers, callee))
      return refuse(call.getLoc())
             << "'func.call' needs a function of one block that does "
                "not recurse, unlike "
             << call.getCalleeAttr();
    OwningOpRef<func::FuncOp> copy = callee.clone();
    callers.push_back(callee);
    if (failed(inlineCalls(*copy, callers, symbols)))
      return failure();
    callers.pop_back();
    IRRewriter rewriter(call);
    Operation *exit = copy->front().getTerminator();
    rewriter.inlineBlockBefore(&copy->front(), call, call.getOperands());
    rewriter.replaceOp(call, exit->getOperands());
    rewriter.eraseOp(exit);
    return success();
  });
  return failure(walk.wasInterrupted());
}

/// Front ends cast to signless integers wherever they compute.
static void dropSigns(func::FuncOp function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  auto dropSign = [&](Value value) {
    value.setType(replacer.replace(value.getType()));
  };
  function.walk(
      [&](Block *block) { llvm::for_each(block->getArguments(), dropSign); });
  function.walk(
      [&](Operation *op) { llvm::for_each(op->getResults(), dropSign); });
  function.walk([&](arith::ConstantOp op) {
    if (op.getValue().getType() == op.getType())
      return;
    if (auto dense = dyn_cast<DenseElementsAttr>(op.getValue()))
      op.setValueAttr(dense.bitcast(getElementTypeOrSelf(op.getType())));
    else if (auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue()))
      op.setValueAttr(DenseResourceElementsAttr::get(
          cast<ShapedType>(op.getType()), resource.getRawHandle()));
  });
}

/// Unlike upstream's pattern, this keeps hints and gives each op a location.
static void generalize(linalg::LinalgOp op) {
  op.getBlock()->walk([&](Operation *inner) {
    if (isa<UnknownLoc>(inner->getLoc()))
      inner->setLoc(op.getLoc());
  });
  if (isa<linalg::GenericOp>(op))
    return;
  IRRewriter rewriter(op);
  auto generic = linalg::GenericOp::create(
      rewriter, op.getLoc(), op->getResultTypes(), op.getDpsInputs(),
      op.getDpsInits(), op.getIndexingMapsArray(), op.getIteratorTypesArray());
  generic.getRegion().takeBody(op->getRegion(0));
  if (Attribute hints = op->getAttr(kHintsAttr))
    generic->setAttr(kHintsAttr, hints);
  rewriter.replaceOp(op, generic);
}

static void normalize(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  populateDecompositions(patterns);
  populateTMTensorDecompositions(patterns);
  populateCounterPatterns(patterns);
  populateTrianglePattern(patterns);
  const FrozenRewritePatternSet decompositions(std::move(patterns));
  // Upstream folds `x ^ x` to a constant even if its shape is dynamic.
  SmallVector<Operation *> dynamic;
  function.walk([&](Operation *op) {
    if (op->hasTrait<OpTrait::Elementwise>() &&
        llvm::any_of(op->getResultTypes(), [](Type type) {
          return isa<TensorType>(type) &&
                 !cast<TensorType>(type).hasStaticShape();
        }))
      dynamic.push_back(op);
  });
  (void)applyOpPatternsGreedily(
      dynamic, decompositions,
      GreedyRewriteConfig().enableFolding(false).setStrictness(
          GreedyRewriteStrictness::ExistingOps));
  RewritePatternSet argMax(context);
  populateArgMaxDecomposition(argMax);
  // Decompositions make named ops, and an arg-max shows only once it is folded.
  for (const FrozenRewritePatternSet &round :
       {decompositions, decompositions,
        FrozenRewritePatternSet(std::move(argMax))}) {
    function.walk(generalize);
    (void)applyPatternsGreedily(
        function, round,
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal));
  }
  IRRewriter rewriter(context);
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);

  // Last, since the folder would make a constant of it again.
  function.walk([](tensor::ReshapeOp op) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || type.hasStaticShape() ||
        op.getShape().getDefiningOp<tensor::FromElementsOp>())
      return;
    GenericBuilder b(op);
    Values sizes;
    for (int64_t axis : llvm::seq(type.getRank()))
      sizes.push_back(b.extract(op.getShape(), b.index(axis)));
    op.getShapeMutable().set(tensor::FromElementsOp::create(b, sizes));
  });
}

/// The scalars that the host must know to run or launch `op`.
static Values getHostOperands(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (isInBody(op))
    return loop ? Values(op->getOperands().take_front(
                      loop.getNumControlOperands()))
                : Values();
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    return slice.getSizes();
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) {
    auto shape = reshape.getShape().getDefiningOp<tensor::FromElementsOp>();
    return shape ? Values(shape.getElements()) : Values();
  }
  if (!isa<tensor::EmptyOp, tensor::PadOp, tensor::ExpandShapeOp, cf::AssertOp,
           func::ReturnOp>(op) &&
      !isa<scf::SCFDialect>(op->getDialect()))
    return {};
  return llvm::filter_to_vector<6>(
      op->getOperands(), [](Value x) { return !isa<TensorType>(x.getType()); });
}

static LogicalResult findReadBack(Program &program) {
  SetVector<Value> needed;
  program.function->walk(
      [&](Operation *op) { needed.insert_range(getHostOperands(op)); });
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    Operation *op = value.getDefiningOp();
    bool isComputed =
        op &&
        runsOnHost(op->getName(), llvm::to_vector(llvm::concat<Type>(
                                      llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))));
    if (isa_and_present<tensor::DimOp>(op))
      continue;
    if (!isComputed && isInBody(&value.getParentBlock()->front()))
      return refuse(value.getLoc())
             << "the bounds of an 'scf.for' in a body must be the same "
                "for all elements, but depend on this";
    if (!op || op->getNumRegions() > 0)
      continue;
    if (!isComputed && !isa<tensor::ExtractOp>(op)) {
      // A kernel computes what the host cannot.
      GenericBuilder b(op);
      Value tensor = b.generate({}, value.getType(), [&](auto &&) {
        return b.clone(*op)->getResult(cast<OpResult>(value).getResultNumber());
      });
      op = tensor::ExtractOp::create(b, tensor, ValueRange());
      value.replaceAllUsesWith(op->getResult(0));
    }
    if (!isComputed)
      program.readBack.insert(op);
    needed.insert_range(op->getOperands().drop_front(!isComputed));
  }
  return success();
}

FailureOr<Program> Program::of(func::FuncOp source) {
  if (!source.getBody().hasOneBlock())
    return refuse(source.getLoc()) << "the function must have one block; write "
                                      "its control flow in 'scf'";
  Program program{source.clone()};
  func::FuncOp function = *program.function;
  if (Attribute silence = source->getParentOp()->getAttr(kNoRemarksAttr))
    function->setAttr(kNoRemarksAttr, silence);
  SmallVector<func::FuncOp> callers{source};
  SymbolTableCollection symbols;
  if (failed(inlineCalls(function, callers, symbols)) ||
      failed(lowerTosa(function)))
    return failure();
  dropSigns(function);
  function.walk(generalize);
  if (failed(checkTypes(function)) || failed(replaceMemrefs(program)))
    return failure();
  normalize(function);
  if (failed(checkOps(program)) || failed(findReadBack(program)))
    return failure();
  return program;
}
