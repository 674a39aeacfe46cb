// Turns Tile IR bytecode into MLIR, and IR of any stage into LLVM IR, PTX or a
// cubin.

#include "Compiler/Input.h"
#include "Support/Target.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace {
enum class Action : uint8_t { Import, LLVMIR, PTX, Cubin };

struct Flags {
  cl::OptionCategory category{"tile-translate options"};
  cl::opt<Action> action{
      cl::desc("What to do:"), cl::Required, cl::cat(category),
      cl::values(
          clEnumValN(Action::Import, "import-tileir",
                     "Tile IR bytecode to MLIR text"),
          clEnumValN(Action::LLVMIR, "tile-to-llvmir", "Compile to LLVM IR"),
          clEnumValN(Action::PTX, "tile-to-ptx", "Compile to PTX"),
          clEnumValN(Action::Cubin, "tile-to-cubin", "Compile to a cubin"))};
  cl::opt<std::string> input{cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                             cl::cat(category)};
  cl::opt<std::string> output{
      "o", cl::desc("Output (default: standard output)"),
      cl::value_desc("FILE"), cl::init("-"), cl::cat(category)};
  cl::opt<std::string> arch{"arch", cl::desc("Target GPU (default: sm_90a)"),
                            cl::cat(category)};
  cl::opt<std::string> abi{
      "abi", cl::desc("Calling convention: portable (default) or native"),
      cl::cat(category)};
  cl::opt<std::string> assembleFor{
      "assemble-for", cl::desc("Assemble sm_8x code for this newer GPU"),
      cl::cat(category)};
  cl::opt<unsigned> optLevel{"O", cl::desc("Optimisation level, 0 to 3"),
                             cl::Prefix, cl::init(3), cl::cat(category)};
  cl::opt<bool> lineInfo{"lineinfo", cl::desc("Map code to source lines"),
                         cl::cat(category)};
  cl::opt<std::string> pipelineOptions{
      "pipeline-options", cl::desc("Further options of --tile-to-nvvm"),
      cl::cat(category)};
  cl::opt<bool> remarks{
      "remarks", cl::desc("Print the compiler's decisions to standard error"),
      cl::cat(category)};
};
} // namespace

static FailureOr<std::string> import(const Flags &flags, MLIRContext &context) {
  const StringRef arch =
      flags.arch.empty() ? tile::kDefaultArch : StringRef(flags.arch);
  if (failed(tile::Target::parse(arch, "portable", UnknownLoc::get(&context))))
    return failure();
  std::unique_ptr<llvm::MemoryBuffer> input =
      tile::readInput(flags.input, context);
  if (!input)
    return failure();
  OwningOpRef<ModuleOp> module = tile::importTileIR(*input, &context, arch);
  if (!module)
    return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

static FailureOr<std::string>
compile(const Flags &flags, llvm::SourceMgr &sources, MLIRContext &context) {
  OwningOpRef<ModuleOp> module =
      tile::loadModuleFile(flags.input, sources, context, flags.arch);
  if (!module)
    return failure();
  FailureOr<tile::CompileResult> result =
      tile::compile(*module,
                    {.arch = flags.arch,
                     .abi = flags.abi,
                     .assembleFor = flags.assembleFor,
                     .optLevel = flags.optLevel,
                     .lineInfo = flags.lineInfo,
                     .pipelineOptions = flags.pipelineOptions},
                    flags.action == Action::LLVMIR ? tile::OutputKind::LLVMIR
                    : flags.action == Action::PTX  ? tile::OutputKind::PTX
                                                   : tile::OutputKind::Cubin);
  if (failed(result))
    return failure();
  if (flags.remarks)
    llvm::errs() << tile::formatRemarks(result->remarks);
  return std::move(result->output);
}

int main(int argc, char **argv) {
  const llvm::InitLLVM init(argc, argv);
  Flags flags;
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(argc, argv, "Tile translator\n");

  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);
  FailureOr<std::string> output = flags.action == Action::Import
                                      ? import(flags, context)
                                      : compile(flags, sources, context);
  if (failed(output) || failed(tile::writeFile(flags.output, *output, context)))
    return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
