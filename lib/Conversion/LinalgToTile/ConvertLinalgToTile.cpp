#include "Conversion/LinalgToTile/Fuser.h"
#include "Conversion/LinalgToTile/Signature.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTLINALGTOTILEPASS
#include "TileDialect/Conversion/LinalgToTile/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

constexpr StringLiteral kGridAttr = "tile.grid";
constexpr unsigned kGridRank = 3;

static bool holdsLinalg(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return WalkResult(
            success(!isa_and_present<linalg::LinalgDialect>(op->getDialect())));
      })
      .wasInterrupted();
}

namespace {
/// The loops for outputs of one shape, which share their producers.
struct Nest {
  SmallVector<Output> outputs;
  Indices sizes;
  /// For each axis of the outputs: a loop, or 0 where the size is 1.
  Indices at;
  Kernel kernel;
  Tiling tiling;

  /// The last two axes go to x and y, and all before them to z.
  Exprs getLoops(unsigned gridAxis) const {
    size_t leading = std::max<size_t>(at.size(), 2) - 2;
    Exprs loops;
    for (auto [axis, index] : llvm::enumerate(at))
      if (index != 0 && (axis < leading ? 2 : axis - leading) == gridAxis)
        loops.push_back(index.getAtom());
    return loops;
  }
  /// Whether some reduction has one value for all the blocks along the axis.
  bool sharesReduction(unsigned gridAxis) const {
    Exprs parallel = kernel.getParallelLoops();
    return llvm::none_of(getLoops(gridAxis), [&](Expr x) {
      return llvm::is_contained(parallel, x);
    });
  }
};
} // namespace

/// `requested` is for the loops of the last reduction that has all the outputs'
/// axes, or else of the last op.
static DenseMap<Expr, int64_t> assignSizes(const Fuser &fuser,
                                           ArrayRef<int64_t> requested) {
  auto rate = [&](const auto &visit) {
    linalg::GenericOp op = visit.first;
    bool hasAllAxes = llvm::all_of(fuser.kernel.loops, [&](Expr loop) {
      return llvm::is_contained(visit.second, Index::of(loop));
    });
    return hasAllAxes ? 1 + (op.getNumReductionLoops() > 0) : 0;
  };
  const auto *main = llvm::max_element(
      fuser.visits, [&](auto &a, auto &b) { return rate(a) < rate(b); });
  DenseMap<Expr, int64_t> sizes;
  if (!fuser.visits.empty())
    for (auto [index, size] : llvm::zip(main->second, requested))
      if (index.getAtom() && size > 0)
        sizes[index.getAtom()] = size;
  return sizes;
}

/// From the outputs' sizes, as symbols, to the grid that repeats no work and
/// leaves no block more than it must.
static void recordGrid(EntryOp entry, const Nest &nest) {
  Builder b(entry);
  SmallVector<AffineExpr> blocks(kGridRank, b.getAffineConstantExpr(1));
  for (auto [gridAxis, count] : llvm::enumerate(blocks))
    for (Expr loop :
         nest.sharesReduction(gridAxis) ? Exprs() : nest.getLoops(gridAxis))
      count =
          count * b.getAffineSymbolExpr(llvm::find(nest.at, Index::of(loop)) -
                                        nest.at.begin())
                      .ceilDiv(nest.tiling.getSize(loop));
  AffineMap grid = AffineMap::get(0, nest.at.size(), blocks, b.getContext());
  entry->setAttr(kGridAttr, AffineMapAttr::get(grid));
  remarkPassed(
      entry, kConversionPass, "grid",
      llvm::formatv("any grid works; from the sizes of {0}, the best is {1}",
                    nest.outputs[0].name, grid));
}

/// Shares the tiles among the blocks of any grid.
static LogicalResult emitNest(const Nest &nest, Graph &graph,
                              Signature &signature, TileBuilder &b,
                              bool isSilent) {
  OpBuilder::InsertionGuard guard(b);
  Value zero = b.fill(b.getI32Type(), 0);
  Value one = b.fill(b.getI32Type(), 1);
  ValueRange block = GetTileBlockIdOp::create(b).getResults();
  ValueRange grid = GetNumTileBlocksOp::create(b).getResults();
  // Blocks along an axis that the outputs lack have nothing to do.
  SmallVector<unsigned> used;
  Value spare = zero;
  for (unsigned gridAxis : {2, 0, 1})
    if (nest.getLoops(gridAxis).empty())
      spare = b.createOrFold<arith::OrIOp>(block[gridAxis], spare);
    else
      used.push_back(gridAxis);
  // A reduction can leave only the loops that are inside all those it needs.
  sortStably(used, [&](unsigned first, unsigned second) {
    return nest.sharesReduction(first) < nest.sharesReduction(second);
  });
  Value works =
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, spare, zero);
  if (used.empty())
    b.setInsertionPointToStart(
        scf::IfOp::create(b, works, /*withElseRegion=*/false).thenBlock());

  Emitter emitter(graph, nest.kernel, nest.tiling, signature, b);
  emitter.isSilent = isSilent;
  for (const Output &output : nest.outputs)
    emitter.overwritten[output.array] = output.array;
  // All blocks make the same number of rounds, which lets the lowering order
  // and cluster them. One with no tile left works past the edge.
  SmallVector<std::pair<Value, Value>> work;
  for (unsigned gridAxis : used) {
    Value total = one;
    for (Expr loop : nest.getLoops(gridAxis))
      total = b.createOrFold<arith::MulIOp>(emitter.countTiles(loop), total);
    work.emplace_back(total,
                      arith::CeilDivUIOp::create(b, total, grid[gridAxis]));
  }
  for (auto [gridAxis, share] : llvm::zip_equal(used, work)) {
    auto [total, rounds] = share;
    auto loop = scf::ForOp::create(b, zero, rounds, one);
    b.setInsertionPointToStart(loop.getBody());
    Value number = arith::AddIOp::create(
        b, arith::MulIOp::create(b, loop.getInductionVar(), grid[gridAxis]),
        block[gridAxis]);
    number = arith::MinUIOp::create(b, number, total);
    if (gridAxis == used.front())
      number = b.createOrFold<arith::SelectOp>(works, number, total);
    emitter.enter(nest.getLoops(gridAxis), number, /*mayOverrun=*/true);
  }
  return emitter.emitStores();
}

static LogicalResult checkOverwrites(const Nest &nest,
                                     ArrayRef<Output> outputs) {
  for (const Output &output : outputs) {
    const Expr *store = llvm::find_if(
        nest.kernel.stores, [&](Expr x) { return x->value == output.array; });
    if (readsOnlyInPlace(nest.kernel, output.array,
                         store == nest.kernel.stores.end() ? nullptr : *store))
      continue;
    SmallVector<Expr> loads = nest.kernel.find(Node::Load);
    return refuse((*llvm::find_if(
                       loads, [&](Expr x) { return x->value == output.array; }))
                      ->loc)
           << output.name
           << " is overwritten, and this op reads parts of it that another "
              "tile block may have "
              "written by then; call the function by name, as with tile-run "
              "--function";
  }
  return success();
}

/// An array that is added to an MMA would be held beside its sum in the end.
/// With no promise that it can be copied ahead, it is better loaded as the
/// start of that sum.
static void startFromAddends(Graph &graph, Kernel &kernel) {
  DenseMap<Expr, int> uses;
  for (Expr node : getNodes(kernel.stores))
    for (Expr operand : node->operands)
      ++uses[operand];
  Rewriter rewriter{graph};
  rewriter.finish = [&](Expr old, Expr node) {
    if (!node->is<arith::AddFOp, arith::AddIOp>())
      return node;
    Expr mma = node->operands[0];
    Expr addend = node->operands[1];
    Expr load = addend->is<arith::ExtFOp>() ? addend->operands[0] : addend;
    if (mma->kind != Node::Mma || mma->operands.size() > 2 ||
        uses[old->operands[0]] > 1 || load->kind != Node::Load ||
        load->free != mma->free)
      return node;
    return graph.rebuild(mma, {mma->operands[0], mma->operands[1], addend},
                         mma->loops);
  };
  kernel.stores = rewriter(kernel.stores);
}

/// Whether an MMA is an operand of another, and so runs again for each of its
/// tiles.
static bool repeatsMma(const Nest &nest) {
  return llvm::any_of(nest.kernel.find(Node::Mma), [&](Expr mma) {
    return llvm::any_of(getNodes(mma->operands),
                        [](Expr inner) { return inner->kind == Node::Mma; });
  });
}

namespace {
struct ConvertLinalgToTile final
    : tile::impl::ConvertLinalgToTilePassBase<ConvertLinalgToTile> {
  using Base::Base;

  FailureOr<std::vector<Nest>> fuse(Shapes &shapes, ArrayRef<Output> outputs) {
    std::vector<Nest> nests;
    for (const Output &output : outputs) {
      Indices sizes = shapes.getSizes(output.tensor);
      auto nest =
          llvm::find_if(nests, [&](const Nest &x) { return x.sizes == sizes; });
      (nest == nests.end() ? nests.emplace_back(Nest{.sizes = sizes}) : *nest)
          .outputs.push_back(output);
    }
    auto fusesAll = [](Operation *) { return true; };
    for (Nest &nest : nests) {
      Fuser fuser(shapes, fusesAll);
      nest.at = fuser.addLoops(nest.sizes);
      for (const Output &output : nest.outputs)
        fuser.addStore(output.array, output.tensor, nest.at);
      nest.kernel = fuser.kernel;
      if (failed(checkOverwrites(nest, outputs)))
        return failure();
      rescaleOnline(shapes.graph, nest.kernel);
      startFromAddends(shapes.graph, nest.kernel);
      nest.tiling = chooseTiling(nest.kernel, assignSizes(fuser, *tileSizes));
    }
    return nests;
  }

  LogicalResult emit(func::FuncOp function, Program &program, EntryOp entry) {
    Shapes shapes(program);
    Signature signature(function, program, shapes, alignment);
    if (failed(signature.describeArrays()))
      return failure();
    FailureOr<std::vector<Nest>> nests = fuse(shapes, signature.outputs);
    if (failed(nests))
      return failure();
    // An assertion is a call, and ptxas serialises wgmma in a kernel with one.
    bool isSilent =
        !checkArguments && llvm::any_of(*nests, [](const Nest &nest) {
          return llvm::any_of(nest.kernel.find({Node::Mma, Node::Attention}),
                              usesTensorCores);
        });
    SmallVector<Operation *> hinted{function};
    program.function->walk([&](linalg::GenericOp op) { hinted.push_back(op); });
    entry.setOptimizationHintsAttr(getKernelHints(hinted));
    TileBuilder b(entry.front().getTerminator());
    signature.emitPrologue(entry, b, isSilent);
    recordGrid(entry, nests->front());
    for (const Nest &nest : *nests) {
      remarkSequential(nest.kernel, entry, kConversionPass);
      if (repeatsMma(nest))
        remarkMissed(entry, kConversionPass, "fusion",
                     "an MMA is computed again for each tile that reads it; "
                     "the function's "
                     "launch sequence computes it once");
      b.setLoc(entry.getLoc());
      if (!nest.kernel.isEmpty() &&
          failed(emitNest(nest, shapes.graph, signature, b, isSilent)))
        return failure();
    }
    return success();
  }

  LogicalResult convert(func::FuncOp function, const SymbolUserMap &users) {
    if (!users.useEmpty(function))
      return refuse(users.getUsers(function).front()->getLoc())
             << "'" << function.getName()
             << "' holds linalg ops and is called; run --inline first";
    if (failed(checkTileSizes(*tileSizes, function.getLoc())) ||
        failed(checkFitsOneKernel(function)))
      return failure();
    FailureOr<Program> program = Program::of(function);
    if (failed(program))
      return failure();
    OpBuilder b(function);
    auto entry =
        EntryOp::create(b, function.getLoc(), function.getName(), TypeRange());
    b.setInsertionPointToEnd(&entry.front());
    ReturnOp::create(b, function.getLoc());
    LogicalResult status = emit(function, *program, entry);
    (succeeded(status) ? function.getOperation() : entry)->erase();
    return status;
  }

  void runOnOperation() override {
    auto functions = llvm::filter_to_vector(
        getOperation().getOps<func::FuncOp>(), holdsLinalg);
    if (functions.empty())
      return markAllAnalysesPreserved();
    SymbolTableCollection symbols;
    const SymbolUserMap users(symbols, getOperation());
    for (func::FuncOp function : functions)
      if (failed(convert(function, users)))
        return signalPassFailure();
  }
};
} // namespace

LogicalResult tile::convertLinalgToTile(ModuleOp module, bool checksArguments) {
  if (llvm::none_of(module.getOps<func::FuncOp>(), holdsLinalg))
    return success();
  PassManager passes(module.getContext());
  passes.addPass(
      createConvertLinalgToTilePass({.checkArguments = checksArguments}));
  return passes.run(module);
}
