// Compiles formulas over f32 vectors to GPU kernels.

#include "MapOverTiles.h"
#include "Parser.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "WarnNarrowAccesses.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

enum class Emit : uint8_t { Scalar, Tile, PTX, Cubin };

static cl::opt<std::string> inputPath(cl::Positional, cl::desc("[FILE]"),
                                      cl::init("-"));
static cl::opt<std::string> outputPath("o", cl::desc("Output"), cl::init("-"));
static cl::opt<std::string> arch("arch", cl::desc("Target GPU"));
static cl::opt<unsigned> tileSize("tile-size", cl::init(1024),
                                  cl::desc("Elements for each tile block"));
static cl::opt<unsigned>
    alignment("alignment", cl::init(4),
              cl::desc("Bytes that the vectors are aligned to"));
static cl::opt<bool>
    warnNarrow("warn-narrow",
               cl::desc("Warn of accesses that alignment keeps narrow"));
static cl::opt<Emit>
    emit("emit", cl::desc("What to write"), cl::init(Emit::Tile),
         cl::values(clEnumValN(Emit::Scalar, "scalar", "The parser's IR"),
                    clEnumValN(Emit::Tile, "tile", "The kernels' IR"),
                    clEnumValN(Emit::PTX, "ptx", "PTX"),
                    clEnumValN(Emit::Cubin, "cubin", "A cubin")));

static void addOwnPasses(tile::Stage after, OpPassManager &passes) {
  if (after == tile::Stage::Optimize && warnNarrow)
    passes.addPass(formula::createWarnNarrowAccessesPass());
}

static FailureOr<std::string> generate(ModuleOp module) {
  PassManager passes(module.getContext());
  if (emit != Emit::Scalar)
    passes.addPass(formula::createMapOverTilesPass(tileSize, alignment));
  if (failed(passes.run(module)))
    return failure();
  if (emit == Emit::Scalar || emit == Emit::Tile) {
    std::string text;
    llvm::raw_string_ostream(text) << module;
    return text;
  }
  FailureOr<tile::CompileResult> result = tile::compile(
      module, {.arch = arch, .lineInfo = true, .afterStage = addOwnPasses},
      emit == Emit::PTX ? tile::OutputKind::PTX : tile::OutputKind::Cubin);
  if (failed(result))
    return failure();
  return std::move(result->output);
}

int main(int argc, char **argv) {
  const llvm::InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv, "Formula compiler\n");

  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);

  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &error);
  if (!input) {
    emitError(UnknownLoc::get(&context), error);
    return EXIT_FAILURE;
  }
  const llvm::MemoryBufferRef source = *input;
  sources.AddNewSourceBuffer(std::move(input), SMLoc());

  OwningOpRef<ModuleOp> module = formula::parse(source, context);
  if (!module)
    return EXIT_FAILURE;
  const FailureOr<std::string> output = generate(*module);
  if (failed(output) || failed(tile::writeFile(outputPath, *output, context)))
    return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
