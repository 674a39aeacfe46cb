#include "Conversion/LinalgToTile/Grid.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Support/Remarks.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Transforms/TilingInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

static bool holdsLinalg(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return WalkResult(
            success(!isa_and_present<linalg::LinalgDialect>(op->getDialect())));
      })
      .wasInterrupted();
}

static bool mayUseWgmma(Program &program) {
  return llvm::any_of(
      program.getBody().getOps<linalg::GenericOp>(), [](linalg::GenericOp op) {
        std::optional<Contraction> contraction = matchContraction(op);
        return contraction &&
               !isa<Float32Type, Float64Type>(contraction->lhs.getType());
      });
}

/// Outputs of one shape are computed together, and share their producers.
static SmallVector<SmallVector<Output>> groupOutputs(const Program &program,
                                                     const Kernel &kernel) {
  SmallVector<SmallVector<Output>> groups;
  for (const Output &output : program.outputs) {
    auto *group = llvm::find_if(groups, [&](ArrayRef<Output> members) {
      return kernel.haveOneShape(kernel.getArray(members.front().position),
                                 kernel.getArray(output.position));
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(output);
  }
  return groups;
}

static void recordGrid(EntryOp entry, const Array &array,
                       const OutputTiling &tiling) {
  AffineMap grid = getBestGrid(tiling, entry.getContext());
  entry->setAttr(kGridAttr, AffineMapAttr::get(grid));
  remarkPassed(entry, kPassName, "grid",
               llvm::formatv("any grid works; from the sizes of {0}, the best "
                             "is {1}",
                             array.name, grid));
}

namespace {
struct ConvertLinalgToTile final
    : tile::impl::ConvertLinalgToTilePassBase<ConvertLinalgToTile> {
  using Base::Base;

  LogicalResult emitBody(Program &program, Kernel &kernel) {
    if (failed(kernel.emitPrologue()))
      return failure();
    TileBuilder &b = kernel.getBuilder();
    for (ArrayRef<Output> outputs : groupOutputs(program, kernel)) {
      FailureOr<OutputTiling> tiling = tileOutputs(outputs, *tileSizes);
      if (failed(tiling))
        return failure();
      const Array &array = kernel.getArray(outputs.front().position);
      if (!kernel.getEntry()->hasAttr(kGridAttr))
        recordGrid(kernel.getEntry(), array, *tiling);
      OpBuilder::InsertionGuard guard(b);
      b.setLoc(kernel.getEntry().getLoc());
      Tiler tiler(program, kernel, *tiling);
      if (failed(tiler.emitOutputs(
              outputs, emitGridLoops(kernel, tiler, *tiling, array.sizes))))
        return failure();
    }
    return success();
  }

  LogicalResult convert(func::FuncOp function, const SymbolUserMap &users) {
    if (!users.useEmpty(function))
      return refuse(users.getUsers(function).front()->getLoc())
             << "'" << function.getName()
             << "' holds linalg ops and is called; run --inline first";
    for (int64_t size : tileSizes)
      if (size < 0 || (size > 0 && !llvm::isPowerOf2_64(size)))
        return refuse(function.getLoc())
               << "a tile size must be 0 or a power of two, but is " << size;
    FailureOr<Program> program = Program::of(function);
    if (failed(program))
      return failure();
    // An assertion is a call, and ptxas serialises wgmma in a kernel with one.
    Kernel kernel(function, *program,
                  {alignment, checkArguments || !mayUseWgmma(*program)});
    LogicalResult status = emitBody(*program, kernel);
    (succeeded(status) ? function.getOperation() : kernel.getEntry())->erase();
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

void tile::registerLinalgInput(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, linalg::LinalgDialect,
                  memref::MemRefDialect>();
  linalg::registerTilingInterfaceExternalModels(registry);
}

LogicalResult tile::convertLinalgToTile(ModuleOp module, bool checksArguments) {
  if (llvm::none_of(module.getOps<func::FuncOp>(), holdsLinalg))
    return success();
  PassManager passes(module.getContext());
  passes.addPass(
      createConvertLinalgToTilePass({.checkArguments = checksArguments}));
  return passes.run(module);
}
