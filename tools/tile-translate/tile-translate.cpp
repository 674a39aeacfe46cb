// Turns Tile IR bytecode or TTIR into MLIR, and IR of any stage into LLVM IR,
// PTX or a cubin, and into a report.

#include "Compiler/Functions.h"
#include "Compiler/Input.h"
#include "Compiler/UpstreamPasses.h"
#include "Report/Report.h"
#include "Support/Files.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Support/Target.h"
#include "TileDialect/Target/TileIR.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
namespace cl = llvm::cl;

namespace {
enum class Action : uint8_t {
  None,
  TileIR,
  Triton,
  LLVMIR,
  PTX,
  Cubin,
  Schedule
};

struct Flags {
  cl::OptionCategory category{"tile-translate options"};
  cl::opt<Action> action{
      cl::desc("What to do:"), cl::init(Action::None), cl::cat(category),
      cl::values(
          clEnumValN(Action::TileIR, "import-tileir",
                     "Tile IR bytecode to MLIR text"),
          clEnumValN(Action::Triton, "import-triton",
                     "Triton's TTIR to the tile dialect"),
          clEnumValN(Action::LLVMIR, "tile-to-llvmir", "Compile to LLVM IR"),
          clEnumValN(Action::PTX, "tile-to-ptx", "Compile to PTX"),
          clEnumValN(Action::Cubin, "tile-to-cubin", "Compile to a cubin"),
          clEnumValN(Action::Schedule, "print-schedule",
                     "Print each kernel's schedule, its estimate and the "
                     "runners-up"))};
  cl::opt<std::string> input{cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                             cl::cat(category)};
  cl::opt<std::string> output{
      "o", cl::desc("Output (default: standard output)"),
      cl::value_desc("FILE"), cl::init("-"), cl::cat(category)};
  cl::opt<std::string> function{
      "function", cl::desc("Compile only this function's launch sequence"),
      cl::value_desc("NAME"), cl::cat(category)};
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
  cl::list<std::string> passPlugins{
      "load-pass-plugin",
      cl::desc("Load passes for the after-STAGE pipeline options"),
      cl::value_desc("FILE"), cl::cat(category)};
  cl::opt<std::string> schedule{
      "schedule", cl::desc("Use the schedules that --print-schedule wrote"),
      cl::value_desc("FILE"), cl::cat(category)};
  cl::opt<bool> remarks{
      "remarks", cl::desc("Print the compiler's decisions to standard error"),
      cl::cat(category)};
  cl::opt<std::string> report{
      "report", cl::desc("Write a page with each line's IR, PTX and remarks"),
      cl::value_desc("FILE.html"), cl::cat(category)};
};
} // namespace

static LogicalResult print(const Flags &flags, OwningOpRef<ModuleOp> module) {
  if (!module)
    return failure();
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().assumeVerified());
  return tile::writeFile(flags.output, text, *module->getContext());
}

static LogicalResult importTileIR(const Flags &flags, MLIRContext &context) {
  const StringRef arch =
      flags.arch.empty() ? tile::kDefaultArch : StringRef(flags.arch);
  if (failed(tile::Target::parse(arch, "portable", UnknownLoc::get(&context))))
    return failure();
  std::unique_ptr<llvm::MemoryBuffer> input =
      tile::readInput(flags.input, context);
  if (!input)
    return failure();
  return print(flags, tile::importTileIR(*input, &context, arch));
}

static LogicalResult compile(const Flags &flags, llvm::SourceMgr &sources,
                             MLIRContext &context) {
  OwningOpRef<ModuleOp> module =
      tile::loadModuleFile(flags.input, sources, context, flags.arch);
  if (!module)
    return failure();
  if (!flags.function.empty()) {
    func::FuncOp function = tile::lookUpFunction(*module, flags.function);
    if (!function)
      return failure();
    tile::keepOnlySequence(function);
  }
  // The parser reads the first buffer of its sources.
  llvm::SourceMgr scheduleSources;
  OwningOpRef<ModuleOp> schedules;
  if (!flags.schedule.empty()) {
    schedules = tile::loadModuleFile(flags.schedule, scheduleSources, context);
    if (!schedules)
      return failure();
  }
  DefaultTimingManager timer;
  applyDefaultTimingManagerCLOptions(timer);
  TimingScope timing = timer.getRootScope();
  tile::CompileOptions options{.arch = flags.arch,
                               .abi = flags.abi,
                               .assembleFor = flags.assembleFor,
                               .optLevel = flags.optLevel,
                               .lineInfo = flags.lineInfo,
                               .pipelineOptions = flags.pipelineOptions,
                               .configurePasses = applyPassManagerCLOptions,
                               .timing = &timing,
                               .schedules = schedules.get(),
                               .keepSchedules =
                                   flags.action == Action::Schedule};
  // Only the first compilation speaks.
  auto finishCompilation = [&, prints = flags.remarks.getValue()](
                               ArrayRef<tile::CompileRemark> remarks) mutable {
    if (std::exchange(prints, false))
      llvm::errs() << tile::formatRemarks(remarks);
    options.configurePasses = nullptr;
    options.timing = nullptr;
  };

  std::string output, page;
  SmallVector<tile::OutputFile> files;
  if (flags.action != Action::None) {
    FailureOr<tile::CompileResult> result =
        tile::compile(*module, options,
                      flags.action == Action::LLVMIR ? tile::OutputKind::LLVMIR
                      : flags.action == Action::PTX  ? tile::OutputKind::PTX
                                                     : tile::OutputKind::Cubin);
    if (failed(result))
      return failure();
    finishCompilation(result->remarks);
    output =
        std::move(options.keepSchedules ? result->schedules : result->output);
    files.push_back({flags.output, output});
  }
  // The report needs line info, which must not get into the output.
  if (!flags.report.empty()) {
    FailureOr<tile::report::Report> report = tile::report::gatherReport(
        *module, flags.input == "-" ? "<stdin>" : flags.input.c_str(), sources,
        options);
    if (failed(report))
      return failure();
    page = renderHTML(*report);
    files.push_back({flags.report, page});
    finishCompilation(report->remarks);
  }
  return tile::replaceFiles(files, UnknownLoc::get(&context));
}

static LogicalResult translate(const Flags &flags, llvm::SourceMgr &sources,
                               MLIRContext &context) {
  auto refuse = [&](StringRef reason) -> LogicalResult {
    return emitError(UnknownLoc::get(&context), reason);
  };
  if (flags.action == Action::None && flags.report.empty())
    return refuse(
        "say what to do: --import-tileir, --import-triton, --tile-to-llvmir, "
        "--tile-to-ptx, --tile-to-cubin, --print-schedule or "
        "--report=FILE.html");
  if (flags.action == Action::None && flags.output.getNumOccurrences() > 0)
    return refuse("-o needs --tile-to-llvmir, --tile-to-ptx or "
                  "--tile-to-cubin; the report goes to --report=FILE.html");
  if (flags.action != Action::None && flags.report == flags.output.getValue())
    return refuse("the report and the output need a file each");
  if (llvm::sys::fs::equivalent(flags.report, flags.input))
    return refuse("the report would overwrite the input");
  for (const std::string &path : flags.passPlugins) {
    llvm::Expected<PassPlugin> plugin = PassPlugin::load(path);
    if (!plugin)
      return refuse(toString(plugin.takeError()));
    plugin->registerPassRegistryCallbacks();
  }
  if (flags.action != Action::TileIR && flags.action != Action::Triton)
    return compile(flags, sources, context);
  if (flags.action == Action::Triton)
    return flags.report.empty()
               ? print(flags,
                       tile::loadModuleFile(flags.input, sources, context))
               : refuse("--import-triton compiles nothing; --report reads TTIR "
                        "without it");
  if (!flags.report.empty())
    return refuse("--import-tileir compiles nothing; --report reads Tile IR "
                  "bytecode without it");
  return importTileIR(flags, context);
}

int main(int argc, char **argv) {
  const tile::ToolScope scope(argc, argv);
  registerAsmPrinterCLOptions();
  // For --mlir-print-ir-after and the like, which name passes.
  tile::registerPasses();
  tile::registerUpstreamPasses();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  tile::hideRegisteredOptions();
  Flags flags;
  cl::ParseCommandLineOptions(argc, argv, "Tile translator\n");

  DialectRegistry registry;
  tile::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);
  return failed(translate(flags, sources, context)) ? EXIT_FAILURE
                                                    : EXIT_SUCCESS;
}
