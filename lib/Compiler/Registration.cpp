#include "TileDialect/Compiler/Registration.h"
#include "Dialect/TileNVVM/TileNVVM.h"
#include "TileDialect/Compiler/Passes.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "TileDialect/Conversion/Passes.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "TileDialect/Schedule/Passes.h"
#include "TileDialect/Transforms/GPU/Passes.h"
#include "TileDialect/Transforms/Passes.h"
#include "TileDialect/Transforms/Pointers/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/InlinerInterfaceImpl.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

#include <mutex>

using namespace mlir;

void tile::registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, LLVM::LLVMDialect, math::MathDialect,
                  NVVM::NVVMDialect, scf::SCFDialect, tensor::TensorDialect,
                  TileDialect, tile_gpu::TileGPUDialect,
                  tile_nvvm::TileNVVMDialect, ub::UBDialect>();
  registry.insert<gpu::GPUDialect>();
  registerLinalgInput(registry);
  // No kernel holds these, but the loop passes work on them.
  registry.insert<index::IndexDialect, vector::VectorDialect>();
  func::registerInlinerExtension(registry);
  LLVM::registerInlinerInterface(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

void tile::registerPasses() {
  registerLinalgToTilePasses();
  registerTileTransformsPasses();
  registerTilePointersPasses();
  tile_gpu::registerTileGPUPasses();
  tile_gpu::registerTileSchedulePasses();
  tile_gpu::registerTileToGPUPasses();
  tile_gpu::registerProtocolPasses();
  tile_gpu::registerTileGPUToNVVMPasses();
  registerTileScalarsToLLVMPasses();
  registerTileNVVMToLLVMPasses();
  registerTileCompilerPasses();
  registerTileToBinaryPasses();
  // MLIR aborts if a pipeline comes twice.
  static std::once_flag once;
  std::call_once(once, registerPipelines);
}
