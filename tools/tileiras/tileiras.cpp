// A drop-in for NVIDIA's tileiras, the compiler that cuTile Python, cuTile.jl
// and cutile-rs run: Tile IR bytecode in, cubin out.

#include "Compiler/Input.h"
#include "Support/Files.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Target/TileIR.h"
#include "Version.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

namespace {
enum class Remarks : uint8_t { None, All };
enum class RemarkFormat : uint8_t { Text, YAML };

struct Flags {
  cl::OptionCategory category{"tileiras options"};
  cl::cat listed{category};

  cl::opt<std::string> input{cl::Positional, cl::desc("<Tile IR bytecode>"),
                             listed};
  cl::opt<std::string> output{"output-file", cl::desc("Where the cubin goes"),
                              cl::value_desc("file"), listed};
  cl::alias outputAlias{"o", cl::desc("Alias for --output-file"),
                        cl::aliasopt(output)};
  cl::opt<std::string> gpu{"gpu-name",
                           cl::desc("The GPU to compile for (default sm_90)"),
                           cl::value_desc("sm_XY"), cl::init("sm_90"), listed};
  cl::alias gpuAlias{"arch", cl::desc("Alias for --gpu-name"),
                     cl::aliasopt(gpu)};
  cl::opt<std::string> assembleFor{
      "assemble-for", cl::desc("Assemble the code for this newer GPU"),
      cl::value_desc("sm_XY"), listed};
  cl::opt<unsigned> optLevel{"opt-level", cl::desc("0 to 3 (default 3)"),
                             cl::init(3), listed};
  cl::alias optLevelAlias{"O", cl::desc("Alias for --opt-level"), cl::Prefix,
                          cl::aliasopt(optLevel)};
  cl::opt<bool> lineInfo{"lineinfo",
                         cl::desc("Map instructions to source lines"), listed};
  cl::opt<bool> deviceDebug{"device-debug", cl::desc("Same as --lineinfo"),
                            listed};
  cl::alias deviceDebugAlias{"g", cl::desc("Alias for --device-debug"),
                             cl::aliasopt(deviceDebug)};
  cl::opt<bool> listVersions{
      "list-versions", cl::desc("List the bytecode versions that can be read"),
      listed};

  cl::opt<Remarks> remarks{
      "remarks", cl::desc("Which of the compiler's decisions to explain"),
      cl::values(clEnumValN(Remarks::None, "none", "None (the default)"),
                 clEnumValN(Remarks::All, "all", "All")),
      listed};
  cl::opt<RemarkFormat> remarkFormat{
      "remark-format", cl::desc("How to write remarks"),
      cl::values(clEnumValN(RemarkFormat::Text, "command-line",
                            "As lines on standard error (the default)"),
                 clEnumValN(RemarkFormat::YAML, "yaml", "As a YAML file")),
      listed};
  cl::opt<std::string> remarksFile{
      "remarks-output-file",
      cl::desc("The YAML file (default tileir_remarks.yaml)"),
      cl::value_desc("file"), cl::init("tileir_remarks.yaml"), listed};

  // A cubin holds no host code, and compute-sanitizer needs no instrumentation.
  cl::opt<std::string> hostArch{"host-arch", cl::desc("Ignored"), listed};
  cl::opt<std::string> hostSystem{"host-os", cl::desc("Ignored"), listed};
  cl::opt<std::string> sanitize{"sanitize", cl::desc("Same as --lineinfo"),
                                listed};

  cl::list<std::string> previews{"preview", cl::desc("Not supported"),
                                 cl::Hidden, listed};
  cl::list<std::string> libraries{"l", cl::desc("Not supported"), cl::Hidden,
                                  listed};
};
} // namespace

static StringRef getSeverityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  default:
    return "note";
  }
}

/// cuTile Python would take a position from `loc("FILE":LINE:COLUMN): error:`,
/// but from 1.7 on cannot print an exception that has one. So the position is
/// part of the text, which must be valid UTF-8.
static void printDiagnostic(const Diagnostic &diagnostic) {
  std::string line;
  llvm::raw_string_ostream out(line);
  out << getSeverityName(diagnostic.getSeverity()) << ": ";
  if (auto position = dyn_cast<FileLineColLoc>(
          getSourceLocation(diagnostic.getLocation()))) {
    out << position.getFilename().getValue();
    if (position.getLine() != 0)
      out << ':' << position.getLine() << ':' << position.getColumn();
    out << ": ";
  }
  out << diagnostic;
  llvm::errs() << (llvm::json::isUTF8(line) ? line : llvm::json::fixUTF8(line))
               << '\n';
  for (const Diagnostic &note : diagnostic.getNotes())
    printDiagnostic(note);
}

static LogicalResult writeOutputs(const CompileResult &result,
                                  const Flags &flags, Location loc) {
  SmallVector<OutputFile> files{{flags.output, result.output}};
  const std::string yaml = formatRemarksAsYAML(result.remarks);
  if (flags.remarks == Remarks::All && flags.remarkFormat == RemarkFormat::YAML)
    files.push_back({flags.remarksFile, yaml});
  else if (flags.remarks == Remarks::All)
    llvm::errs() << formatRemarks(result.remarks);
  return replaceFiles(files, loc);
}

static LogicalResult assemble(const Flags &flags, MLIRContext &context) {
  Location nowhere = UnknownLoc::get(&context);
  if (!flags.previews.empty() || !flags.libraries.empty())
    return emitError(nowhere) << "preview features and tile libraries "
                                 "(--preview, -l) are not supported";
  if (flags.input.empty() || flags.output.empty())
    return emitError(nowhere)
           << "expected a bytecode file and -o FILE; see --help";
  std::unique_ptr<llvm::MemoryBuffer> bytes = readInput(flags.input, context);
  if (!bytes)
    return failure();
  OwningOpRef<ModuleOp> module = importTileIR(*bytes, &context, flags.gpu);
  if (!module)
    return failure();

  FailureOr<CompileResult> result =
      compile(*module, {.arch = flags.gpu,
                        .abi = "portable",
                        .assembleFor = flags.assembleFor,
                        .optLevel = flags.optLevel,
                        .lineInfo = flags.lineInfo || flags.deviceDebug ||
                                    !flags.sanitize.empty()});
  return failed(result) ? failure() : writeOutputs(*result, flags, nowhere);
}

int main(int argc, char **argv) {
  const ToolScope scope(argc, argv);
  Flags flags;
  const std::string gpus = describeGPUs();
  const cl::extrahelp gpuList(gpus);
  cl::SetVersionPrinter(printTileirasVersion);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles Tile IR bytecode to a cubin\n");
  if (flags.listVersions) {
    printBytecodeVersions(llvm::outs());
    return EXIT_SUCCESS;
  }

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(printDiagnostic);
  return succeeded(assemble(flags, context)) ? EXIT_SUCCESS : EXIT_FAILURE;
}
