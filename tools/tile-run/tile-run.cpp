// Runs one kernel on the GPU, the simulator or the interpreter.

#include "Compiler/Kernels.h"
#include "Compiler/UpstreamPasses.h"
#include "Device.h"
#include "Support/Files.h"
#include "Support/LargeStack.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Target.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/StringSaver.h"

#include <deque>
#include <iostream>
#include <unistd.h>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;
namespace cl = llvm::cl;

namespace {
enum class DeviceKind : uint8_t { Auto, Gpu, Simulator, Interpreter };

struct Options {
  cl::OptionCategory category{"tile-run options"};
  cl::cat ours{category};
  cl::opt<std::string> file{cl::Positional, cl::Required, cl::desc("FILE"),
                            ours};
  cl::list<std::string> arguments{cl::Positional, cl::desc("-- ARG..."), ours};
  cl::opt<std::string> entry{"entry", cl::value_desc("NAME"),
                             cl::desc("The kernel to run, if FILE has several"),
                             ours};
  cl::opt<std::string> grid{"grid", cl::value_desc("X[,Y[,Z]]"),
                            cl::desc("The number of tile blocks"), ours};
  cl::opt<DeviceKind> device{
      "device", cl::desc("Where to run"), cl::init(DeviceKind::Auto),
      cl::values(clEnumValN(DeviceKind::Auto, "auto",
                            "The GPU, or else the simulator (default)"),
                 clEnumValN(DeviceKind::Gpu, "gpu", "The first GPU"),
                 clEnumValN(DeviceKind::Simulator, "sim",
                            "The generated code, on the CPU"),
                 clEnumValN(DeviceKind::Interpreter, "interp",
                            "The reference interpreter")),
      ours};
  cl::opt<std::string> save{
      "save", cl::value_desc("DIR"),
      cl::desc("Write the buffer of each pointer parameter N to DIR/argN.npy"),
      ours};
  cl::list<unsigned> print{
      "print", cl::CommaSeparated, cl::value_desc("N"),
      cl::desc("Print the buffer of parameter N, counted from 0"), ours};
  cl::opt<bool> signature{"signature", cl::desc("List the parameters and stop"),
                          ours};
  cl::opt<std::string> arch{
      "arch", cl::value_desc("sm_XY"),
      cl::desc("The target (default: the GPU's own, or sm_90a)"), ours};
  cl::opt<std::string> abi{
      "abi", cl::value_desc("portable|native"),
      cl::desc("The calling convention (default: portable)"), ours};
  cl::opt<std::string> assembleFor{
      "assemble-for", cl::value_desc("sm_XY"),
      cl::desc("Assemble the target's PTX for this newer GPU"), ours};
  cl::opt<unsigned> optLevel{"O",
                             cl::Prefix,
                             cl::init(3),
                             cl::value_desc("0..3"),
                             cl::desc("The optimisation level (default: 3)"),
                             ours};
  cl::opt<std::string> pipelineOptions{
      "pipeline-options", cl::desc("Further options of --tile-to-nvvm"), ours};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"),
                         cl::desc("Let the simulator take random turns"), ours};
};
} // namespace

static LogicalResult fail(const Twine &message) {
  llvm::errs() << "tile-run: error: " << message << '\n';
  return failure();
}

static void printSignatures(const Kernels &kernels) {
  for (auto [name, parameters] : kernels) {
    llvm::outs() << name << '\n';
    for (auto [number, type] : llvm::enumerate(parameters))
      llvm::outs() << "  " << number << ": " << type << '\n';
  }
}

static LogicalResult parseGrid(StringRef text, std::array<uint32_t, 3> &grid) {
  if (text.empty())
    return fail("--grid=X[,Y[,Z]] is required");
  grid = {1, 1, 1};
  SmallVector<StringRef> sides;
  text.split(sides, ',');
  for (auto [axis, side] : llvm::enumerate(sides))
    if (axis == grid.size() || side.getAsInteger(10, grid[axis]) ||
        grid[axis] == 0 || grid[axis] > INT32_MAX)
      return fail("--grid takes one to three sizes from 1 to " +
                  Twine(INT32_MAX) + ", not '" + text + "'");
  return success();
}

static Device chooseDevice(DeviceKind kind) {
  if (kind == DeviceKind::Interpreter)
    return runOnInterpreter;
  if (kind == DeviceKind::Simulator)
    return runOnSimulator;
  if (kind == DeviceKind::Gpu)
    return runOnGpu;
  if (const std::optional<std::string> gpu = findGpu()) {
    llvm::errs() << "tile-run: running on the GPU (" << *gpu << ")\n";
    return runOnGpu;
  }
  llvm::errs() << "tile-run: running on the simulator (no GPU found)\n";
  return runOnSimulator;
}

/// Saves all the arrays, or leaves things as they were.
static LogicalResult saveArrays(StringRef folder, Launch &launch) {
  namespace fs = llvm::sys::fs;
  std::deque<std::string> encoded;
  SmallVector<OutputFile> files;
  for (auto [number, argument] : llvm::enumerate(launch.arguments))
    if (argument.array)
      files.push_back({(folder + "/arg" + Twine(number) + ".npy").str(),
                       encoded.emplace_back(encodeNpy(*argument.array))});

  SmallVector<StringRef> newFolders;
  for (StringRef path = folder; !path.empty() && !fs::exists(path);
       path = llvm::sys::path::parent_path(path))
    newFolders.push_back(path);
  const std::error_code error = fs::create_directories(folder);
  if (!error && succeeded(replaceFiles(
                    files, UnknownLoc::get(launch.module.getContext()))))
    return success();
  for (const StringRef path : newFolders)
    rmdir(path.str().c_str());
  return error ? fail("cannot create '" + folder + "': " + error.message())
               : failure();
}

static LogicalResult runKernel(const Options &options, ModuleOp module,
                               StringRef name, ArrayRef<Type> parameters) {
  Launch launch{.module = module,
                .entry = name.str(),
                .compileOptions = {.arch = options.arch,
                                   .abi = options.abi,
                                   .assembleFor = options.assembleFor,
                                   .optLevel = options.optLevel,
                                   .lineInfo = true,
                                   .pipelineOptions = options.pipelineOptions}};
  if (options.seed.getNumOccurrences() > 0)
    launch.seed = options.seed;
  if (failed(parseGrid(options.grid, launch.grid)))
    return failure();
  if (options.optLevel > 3)
    return fail("-O takes 0 to 3, not " + Twine(options.optLevel));
  // The interpreter needs no target, but a mistyped one should not go unseen.
  if (failed(
          Target::parse(options.arch.empty() ? "sm_90a" : options.arch.c_str(),
                        options.abi.empty() ? "portable" : options.abi.c_str(),
                        UnknownLoc::get(module.getContext()))))
    return failure();
  for (const unsigned number : options.print)
    if (number >= parameters.size() || !isa<PointerType>(parameters[number]))
      return fail("--print=" + Twine(number) +
                  " names no pointer parameter (see --signature)");
  if (llvm::Error error = parseArguments(options.arguments, parameters)
                              .moveInto(launch.arguments))
    return fail(toString(std::move(error)));

  if (failed(runOnLargeStack(
          [&] { return chooseDevice(options.device)(launch); })))
    return failure();

  // The simulator and the GPU print through the C library.
  std::fflush(stdout);
  for (const unsigned number : options.print) {
    llvm::outs() << "arg" << number << " = ";
    printArray(llvm::outs(), launch.arguments[number]);
    llvm::outs() << '\n';
  }
  return options.save.empty() ? success() : saveArrays(options.save, launch);
}

static bool usesGpu(const Options &options) {
  return !options.signature &&
         (options.device == DeviceKind::Gpu ||
          (options.device == DeviceKind::Auto && findGpu()));
}

static LogicalResult runFile(const Options &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);
  const OwningOpRef<ModuleOp> module =
      loadModuleFile(options.file, sources, context, options.arch);
  // Checks cost a product its speed, which matters only on a GPU.
  if (!module || failed(convertLinalgToTile(
                     *module, /*checksArguments=*/!usesGpu(options))))
    return failure();

  Kernels kernels = findKernels(*module);
  if (kernels.empty())
    return fail("'" + options.file + "' holds no kernel");
  const std::string names = llvm::join(kernels.keys(), ", ");
  if (!options.entry.empty())
    kernels.remove_if(
        [&](auto &kernel) { return kernel.first != options.entry; });
  if (kernels.empty())
    return fail("no kernel is named '" + options.entry +
                "'; there are: " + names);
  if (options.signature) {
    printSignatures(kernels);
    return success();
  }
  if (kernels.size() > 1)
    return fail("choose a kernel with --entry; there are: " + names);
  return runKernel(options, *module, kernels.front().first,
                   kernels.front().second);
}

static LogicalResult runCommand(Options &options,
                                ArrayRef<const char *> words) {
  // LLVM's parser would read `@a.npy` as a file of further options.
  const ArrayRef<const char *> flags = words.take_until(
      [](StringRef word) { return word == "--" || word.starts_with("@"); });
  cl::ParseCommandLineOptions(
      static_cast<int>(flags.size()), flags.data(),
      "Runs a tile kernel\n\n"
      "  An ARG is a number, or for a pointer a .npy file, zeros:4x4xbf16 or\n"
      "  iota:10xi32. A leading @ passes the array's sizes and strides too.\n");
  for (const StringRef word : words.drop_front(flags.size()))
    if (word != "--")
      options.arguments.push_back(word.str());
  return runFile(options);
}

/// Runs each line of standard input as a command, until one fails, and ends
/// each one's output with a line that holds a zero byte. This is for our own
/// tests, whose launches take far less time than starting CUDA does.
static LogicalResult runBatch(Options &options) {
  for (std::string line; std::getline(std::cin, line);) {
    llvm::BumpPtrAllocator allocator;
    llvm::StringSaver saver(allocator);
    SmallVector<const char *> words;
    cl::TokenizeGNUCommandLine("tile-run " + line, saver, words);
    cl::ResetAllOptionOccurrences();
    if (failed(runCommand(options, words)))
      return failure();
    (llvm::outs() << '\0' << '\n').flush();
  }
  return success();
}

int main(int argc, char **argv) {
  const ToolScope scope(argc, argv);
  // For the after-STAGE pipeline options.
  registerPasses();
  registerUpstreamPasses();
  Options options;
  cl::HideUnrelatedOptions(options.category);
  const ArrayRef<const char *> words(argv, argc);
  const bool isBatch = argc == 2 && StringRef(words[1]) == "--internal-batch";
  return failed(isBatch ? runBatch(options) : runCommand(options, words))
             ? EXIT_FAILURE
             : EXIT_SUCCESS;
}
