// Runs passes on IR of any stage: MLIR's own driver, behind Tile's input
// limits and atomic output.

#include "Compiler/Input.h"
#include "Compiler/UpstreamPasses.h"
#include "Support/LargeStack.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "TileDialect/Compiler/Registration.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// The input as text that is safe to parse; null on failure.
static std::unique_ptr<llvm::MemoryBuffer> readText(StringRef path,
                                                    MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> input = tile::readInput(path, context);
  if (!input)
    return nullptr;
  if (!tile::isAnyBytecode(*input))
    return succeeded(tile::checkModuleText(*input, context)) ? std::move(input)
                                                             : nullptr;
  OwningOpRef<ModuleOp> module = tile::loadModule(*input, context);
  if (!module)
    return nullptr;
  std::string text;
  llvm::raw_string_ostream stream(text);
  // In its custom form, MLIR 22 cannot read an `nvvm.barrier` with a location.
  module->print(stream,
                OpPrintingFlags().enableDebugInfo().printGenericOpForm());
  return llvm::MemoryBuffer::getMemBufferCopy(text,
                                              input->getBufferIdentifier());
}

static LogicalResult optimize(StringRef inputPath, StringRef outputPath,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects(config.shouldAllowUnregisteredDialects());
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);
  std::unique_ptr<llvm::MemoryBuffer> input = readText(inputPath, context);
  if (!input)
    return failure();
  auto runPasses = [&](raw_ostream &stream) {
    return tile::runOnLargeStack([&] {
      return MlirOptMain(stream, std::move(input), registry, config);
    });
  };
  // With --split-input-file, the parts that succeed are printed even so.
  if (outputPath == "-")
    return runPasses(llvm::outs());

  std::string output;
  llvm::raw_string_ostream stream(output);
  if (failed(runPasses(stream)))
    return failure();
  return tile::writeFile(outputPath, output, context);
}

int main(int argc, char **argv) {
  const tile::ToolScope scope(argc, argv);
  DialectRegistry registry;
  tile::registerDialects(registry);
  tile::registerPasses();
  tile::registerUpstreamPasses();
  llvm::cl::opt<bool> printDefaultPipeline(
      "print-default-pipeline",
      llvm::cl::desc("Print --tile-to-nvvm as a --pass-pipeline, and exit"));
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, "Tile optimizer\n", registry);

  if (printDefaultPipeline) {
    OpPassManager passes(ModuleOp::getOperationName());
    if (failed(tile::buildTileToNVVMPipeline(passes, {})))
      return EXIT_FAILURE;
    passes.printAsTextualPipeline(llvm::outs(), /*pretty=*/true);
    llvm::outs() << "\n";
    return EXIT_SUCCESS;
  }
  const MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));
  return asMainReturnCode(optimize(inputPath, outputPath, registry, config));
}
