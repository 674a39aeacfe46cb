#include "Conversion/LinalgToTile/Host.h"
#include "Conversion/LinalgToTile/TMTensor.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_PARTITIONLINALGPASS
#include "TileDialect/Conversion/LinalgToTile/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::from_linalg;

namespace {
struct PartitionLinalg final
    : tile::impl::PartitionLinalgPassBase<PartitionLinalg> {
  using Base::Base;

  LogicalResult partition(ModuleOp module) {
    if (failed(checkTileSizes(*tileSizes, module.getLoc())))
      return failure();
    // A public function may call another, so all are read before any is
    // replaced.
    SmallVector<std::pair<func::FuncOp, Program>> programs;
    SmallVector<func::FuncOp> helpers;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      if (function->hasAttr("tile.sequence"))
        return success();
      if (!function.isPublic() || function.isExternal()) {
        helpers.push_back(function);
        continue;
      }
      FailureOr<Program> program = Program::of(function);
      if (failed(program))
        return failure();
      programs.emplace_back(function, std::move(*program));
    }
    if (programs.empty())
      return success();

    SymbolTable symbols(module);
    OpBuilder b(module.getContext());
    auto container = gpu::GPUModuleOp::create(b, module.getLoc(), "kernels");
    symbols.insert(container, module.getBody()->begin());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    b.getUnitAttr());
    SymbolTable kernels(container);
    for (auto &[function, program] : programs)
      if (failed(replaceWithSequence(function, program, symbols, kernels,
                                     *tileSizes)))
        return failure();
    // Kernels that were there before may still call them.
    if (module.getOps<EntryOp>().empty())
      for (func::FuncOp helper : helpers)
        helper.erase();
    return success();
  }

  void runOnOperation() override {
    if (failed(partition(getOperation())))
      signalPassFailure();
  }
};
} // namespace

void tile::registerLinalgInput(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, linalg::LinalgDialect,
                  memref::MemRefDialect, tm_tensor::TMTensorDialect>();
  registerTosa(registry);
}
