// Runs kernels on the GPU, the simulator or the interpreter.

#include "Call.h"
#include "CommandLine.h"
#include "Compiler/Functions.h"
#include "Compiler/Kernels.h"
#include "Compiler/UpstreamPasses.h"
#include "Device.h"
#include "Expect.h"
#include "Results.h"
#include "Support/LargeStack.h"
#include "Support/ToolScope.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "TileDialect/Support/Target.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/StringSaver.h"

#include <cmath>
#include <iostream>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::run;

static LogicalResult fail(const Twine &message) {
  llvm::errs() << "tile-run: error: " << message << '\n';
  return failure();
}

static LogicalResult check(llvm::Error error) {
  return error ? fail(toString(std::move(error))) : success();
}

/// The kernel named `entry`, or all if that is empty.
static FailureOr<Kernels> selectKernels(Kernels kernels, StringRef entry) {
  const std::string names = llvm::join(kernels.keys(), ", ");
  if (!entry.empty())
    kernels.remove_if([&](auto &kernel) { return kernel.first != entry; });
  if (kernels.empty())
    return fail("no kernel is named '" + entry + "'; there are: " + names);
  return kernels;
}

static LogicalResult printSignatures(const Kernels &all, StringRef entry) {
  const FailureOr<Kernels> kernels = selectKernels(all, entry);
  if (failed(kernels))
    return failure();
  for (auto [name, parameters] : *kernels) {
    llvm::outs() << name << '\n';
    for (auto [number, type] : llvm::enumerate(parameters))
      llvm::outs() << "  " << number << ": " << type << '\n';
  }
  return success();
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

static DeviceKind chooseDevice(DeviceKind kind) {
  if (kind != DeviceKind::Auto)
    return kind;
  if (const std::optional<std::string> gpu = findGpu()) {
    llvm::errs() << "tile-run: running on the GPU (" << *gpu << ")\n";
    return DeviceKind::Gpu;
  }
  llvm::errs() << "tile-run: running on the simulator (no GPU found)\n";
  return DeviceKind::Simulator;
}

static Device getDevice(DeviceKind kind) {
  if (kind == DeviceKind::Gpu)
    return runOnGpu;
  return kind == DeviceKind::Simulator ? runOnSimulator : runOnInterpreter;
}

static CompileOptions getCompileOptions(const Options &options) {
  return {.arch = options.arch,
          .abi = options.abi,
          .assembleFor = options.assembleFor,
          .optLevel = options.optLevel,
          .lineInfo = true,
          .pipelineOptions = options.pipelineOptions};
}

static std::optional<uint64_t> getSeed(const Options &options) {
  return options.seed.getNumOccurrences() > 0
             ? std::optional(options.seed.getValue())
             : std::nullopt;
}

static bool usesGpu(const Options &options) {
  return !options.signature &&
         (options.device == DeviceKind::Gpu ||
          (options.device == DeviceKind::Auto && findGpu()));
}

static LogicalResult checkOptions(const Options &options,
                                  MLIRContext &context) {
  if (options.optLevel > 3)
    return fail("-O takes 0 to 3, not " + Twine(options.optLevel));
  for (const cl::opt<double> *tolerance : {&options.atol, &options.rtol}) {
    if (!std::isfinite(tolerance->getValue()) || *tolerance < 0)
      return fail("--" + tolerance->ArgStr +
                  " takes a finite number from 0 up");
    if (tolerance->getNumOccurrences() > 0 && options.expect.empty())
      return fail("--" + tolerance->ArgStr + " needs --expect");
    if (tolerance->getNumOccurrences() > 1)
      return fail("--" + tolerance->ArgStr +
                  " holds for every --expect, so give it once");
  }
  if (options.time && !usesGpu(options))
    return fail(Twine("--time needs a GPU, and ") +
                (options.device == DeviceKind::Auto
                     ? "none was found"
                     : "--device names the CPU"));
  // The interpreter needs no target, but a mistyped one should not go unseen.
  return Target::parse(options.arch.empty() ? "sm_90a" : options.arch.c_str(),
                       options.abi.empty() ? "portable" : options.abi.c_str(),
                       UnknownLoc::get(&context));
}

/// The launches of the command line, and in `arguments` what they refer to.
static FailureOr<std::vector<Launch>>
parseLaunches(const Options &options, const Kernels &all,
              std::vector<Argument> &arguments) {
  std::vector<Launch> launches;
  SmallVector<Type> parameters;
  for (const Step &step : options.steps) {
    const FailureOr<Kernels> kernels = selectKernels(all, step.entry);
    if (failed(kernels))
      return failure();
    if (kernels->size() > 1)
      return fail("choose a kernel with --entry; there are: " +
                  llvm::join(all.keys(), ", "));
    launches.push_back({.entry = kernels->front().first.str()});
    if (failed(parseGrid(step.grid, launches.back().grid)))
      return failure();
    llvm::append_range(parameters, kernels->front().second);
  }
  for (const unsigned number : options.print)
    if (number >= parameters.size() || !isa<PointerType>(parameters[number]))
      return fail("--print=" + Twine(number) +
                  " names no pointer parameter (see --signature)");

  // The launches point into it.
  arguments.reserve(parameters.size());
  for (auto [step, launch] : llvm::zip(options.steps, launches)) {
    llvm::Expected<std::vector<Argument>> own =
        parseArguments(step.arguments, all.lookup(launch.entry), arguments);
    if (!own)
      return fail((launches.size() > 1 ? launch.entry + ": " : "") +
                  toString(own.takeError()));
    llvm::append_range(arguments, *own);
    launch.arguments = ArrayRef(arguments).take_back(own->size());
  }
  return launches;
}

static LogicalResult runKernels(const Options &options, ModuleOp module,
                                const Kernels &kernels) {
  std::vector<Argument> arguments;
  if (failed(checkOptions(options, *module.getContext())))
    return failure();
  FailureOr<std::vector<Launch>> launches =
      parseLaunches(options, kernels, arguments);
  if (failed(launches))
    return failure();
  std::vector<Expectation> expectations;
  for (const std::string &text : options.expect) {
    llvm::Expected<Expectation> parsed = Expectation::parse(text, arguments);
    if (!parsed)
      return check(parsed.takeError());
    expectations.push_back(std::move(*parsed));
  }

  Sequence sequence{.module = module,
                    .launches = std::move(*launches),
                    .arguments = arguments,
                    .compileOptions = getCompileOptions(options),
                    .seed = getSeed(options),
                    .isTimed = options.time};
  const Device device = getDevice(chooseDevice(options.device));
  if (failed(runOnLargeStack([&] { return device(sequence); })))
    return failure();

  // A wrong result is printed and saved too, to be looked at.
  for (const unsigned number : options.print)
    printArray(number, arguments[number]);
  bool isGood = options.save.empty() ||
                succeeded(saveArrays(options.save, arguments, {},
                                     UnknownLoc::get(module.getContext())));
  llvm::outs().flush();
  for (const Expectation &expectation : expectations)
    isGood &= succeeded(check(expectation.check({options.atol, options.rtol})));
  return success(isGood);
}

static LogicalResult runFunction(const Options &options, ModuleOp module) {
  if (options.steps.size() > 1 || !options.grid.empty() ||
      !options.entry.empty())
    return fail("--function takes no --grid, --entry or --then");
  func::FuncOp function = lookUpFunction(module, options.function);
  if (!function)
    return failure();
  if (options.signature) {
    llvm::outs() << function.getName() << '\n';
    for (auto [number, type] : llvm::enumerate(function.getArgumentTypes()))
      llvm::outs() << "  " << number << ": " << type << '\n';
    for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
      llvm::outs() << "  result " << number << ": " << type << '\n';
    return success();
  }
  if (failed(checkOptions(options, *module.getContext())))
    return failure();
  for (const unsigned number : options.print)
    if (number >= function.getNumResults())
      return fail("--print=" + Twine(number) +
                  " names no result (see --signature)");
  Call call{.function = function,
            .compileOptions = getCompileOptions(options),
            .seed = getSeed(options),
            .isTimed = options.time};
  if (failed(check(call.parseArguments(options.steps.front().arguments))))
    return failure();
  const DeviceKind device = chooseDevice(options.device);
  if (failed(device == DeviceKind::Gpu
                 ? call.runOnGpu()
                 : call.runOnCpu(device == DeviceKind::Interpreter)))
    return failure();

  for (const unsigned number : options.print)
    printArray(number, call.results[number]);
  if (options.print.empty() && options.save.empty() && options.expect.empty())
    for (const auto *list : {&call.arguments, &call.results})
      for (auto [number, value] : llvm::enumerate(*list))
        if (value.array)
          printArray(number, value);
  bool isGood = options.save.empty() ||
                succeeded(saveArrays(options.save, call.arguments, call.results,
                                     UnknownLoc::get(module.getContext())));
  llvm::outs().flush();
  for (const std::string &text : options.expect) {
    llvm::Expected<Expectation> wanted = Expectation::parse(text, call.results);
    isGood &=
        succeeded(check(wanted ? wanted->check({options.atol, options.rtol})
                               : wanted.takeError()));
  }
  return success(isGood);
}

static LogicalResult runFile(const Options &options) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  const SourceMgrDiagnosticHandler handler(sources, &context);
  const OwningOpRef<ModuleOp> module =
      loadModuleFile(options.path, sources, context, options.arch);
  if (!module)
    return failure();
  if (!options.function.empty())
    return runFunction(options, *module);
  // Checks cost a matmul its speed, which matters only on a GPU.
  if (failed(convertLinalgToTile(*module,
                                 /*checksArguments=*/!usesGpu(options)))) {
    if (!findFunctions(*module).empty())
      llvm::errs() << "tile-run: note: --function=NAME runs a function as "
                      "several kernels\n";
    return failure();
  }

  const Kernels kernels = findKernels(*module);
  if (kernels.empty())
    return fail(
        "'" + options.path + "' holds no kernel" +
        (findFunctions(*module).empty() ? "" : "; try --function=NAME"));
  return options.signature ? printSignatures(kernels, options.entry)
                           : runKernels(options, *module, kernels);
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
    options.parse(words);
    if (failed(runFile(options)))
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
  if (argc == 2 && StringRef(argv[1]) == "--internal-batch")
    return failed(runBatch(options));
  options.parse(ArrayRef<const char *>(argv, argc));
  return failed(runFile(options));
}
