// Runs a kernel or a whole function in the simulator or the interpreter.

#include "CAPI/Handles.h"
#include "Compiler/Kernels.h"
#include "CpuFunction/CpuFunction.h"
#include "Interpreter/Interpreter.h"
#include "Interpreter/Numbers.h"
#include "Simulator/Simulator.h"
#include "mlir/IR/Verifier.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

using Refuse = function_ref<InFlightDiagnostic()>;

static FailureOr<uint64_t> toFloatBits(const TileArgument &given, Type type,
                                       Refuse refuse) {
  APFloat value(given.real);
  if (given.kind == TILE_ARGUMENT_INTEGER) {
    // Exact, so that the number is rounded only once.
    value = APFloat(APFloat::IEEEquad());
    value.convertFromAPInt(APInt(64, given.integer), /*IsSigned=*/true,
                           interp::kNearest);
  }
  const interp::FloatFormat format = interp::getFormat(type);
  const uint64_t bits = format.encode(value);
  if (value.isFinite() && !format.decode(bits).isFinite())
    return refuse() << "the number is too large for " << type;
  return bits;
}

static FailureOr<uint64_t> toBits(const TileArgument &given, Type type,
                                  Refuse refuse) {
  if (isa<FloatType>(type))
    return toFloatBits(given, type, refuse);
  if (given.kind != TILE_ARGUMENT_INTEGER)
    return refuse() << "expected " << type << ", not a float";
  const unsigned width = interp::getWidth(type);
  if (!llvm::isUIntN(width, given.integer) &&
      (width == 1 || !llvm::isIntN(width, given.integer)))
    return refuse() << given.integer << " does not fit " << type;
  return given.integer & llvm::maxUIntN(width);
}

/// Each executor has its own type for an array of `Byte`s.
template <typename Array, typename Byte>
static FailureOr<SmallVector<std::variant<uint64_t, Array>>>
convertArguments(const Call &call, const TileRun &run,
                 ArrayRef<Type> parameters) {
  if (run.argumentCount != parameters.size())
    return call.fail() << "the kernel takes " << parameters.size()
                       << " arguments, not " << run.argumentCount;
  SmallVector<std::variant<uint64_t, Array>> arguments;
  for (const Type type : parameters) {
    const TileArgument &given = run.arguments[arguments.size()];
    const auto refuse = [&] {
      return call.fail() << "argument " << arguments.size() << ": ";
    };
    const bool isReadOnly = given.kind == TILE_ARGUMENT_READ_ONLY_BUFFER;
    const bool isBuffer = isReadOnly || given.kind == TILE_ARGUMENT_BUFFER;
    if (isBuffer != isa<PointerType>(type))
      return refuse() << "expected " << type << ", not "
                      << (isBuffer ? "an array" : "a number");
    if (isBuffer) {
      arguments.emplace_back(
          Array{{static_cast<Byte *>(given.buffer), given.bufferBytes},
                isReadOnly,
                /*keepsAlignment=*/true});
      continue;
    }
    const FailureOr<uint64_t> bits = toBits(given, type, refuse);
    if (failed(bits))
      return failure();
    arguments.emplace_back(*bits);
  }
  return arguments;
}

/// Kernels print to `llvm::outs`, which serves one thread at a time, and which
/// would abort at exit over a failed write.
static LogicalResult withStandardOutput(function_ref<LogicalResult()> execute) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const LogicalResult result = execute();
  llvm::outs().flush();
  llvm::outs().clear_error();
  return result;
}

static LogicalResult runInterpreter(const Call &call, Operation *kernel,
                                    const TileRun &run,
                                    ArrayRef<Type> parameters) {
  auto entry = dyn_cast<EntryOp>(kernel);
  if (!entry)
    return call.fail() << "the interpreter cannot run a kernel that is "
                          "already lowered; use the simulator";
  const auto arguments =
      convertArguments<interp::Array, char>(call, run, parameters);
  if (failed(arguments))
    return failure();
  return withStandardOutput([&] {
    return interp::interpret(entry, std::to_array(run.grid), *arguments,
                             llvm::outs());
  });
}

static LogicalResult runSimulator(const Call &call, ModuleOp module,
                                  const CompileOptions &options,
                                  const TileRun &run,
                                  ArrayRef<Type> parameters) {
  const auto arguments =
      convertArguments<sim::Array, std::byte>(call, run, parameters);
  if (failed(arguments) || failed(lowerToNVVM(module, options)))
    return failure();
  sim::Options settings;
  if (run.seed)
    settings.seed = *run.seed;
  return withStandardOutput([&] {
    return sim::simulate(module, run.kernel, std::to_array(run.grid),
                         *arguments, settings);
  });
}

static LogicalResult runOnCpu(Call &call, ModuleOp module,
                              const CompileOptions &options,
                              const TileRun &run) {
  const Kernels kernels = findKernels(module);
  const auto *found = kernels.find(run.kernel);
  if (found == kernels.end())
    return call.fail() << "no kernel is named '" << StringRef(run.kernel)
                       << "'; there are: " << llvm::join(kernels.keys(), ", ");
  Operation *kernel = module.lookupSymbol(run.kernel);
  call.blame(kernel->getLoc());
  for (const uint32_t side : run.grid)
    if (side == 0 || side > INT32_MAX)
      return call.fail() << "a side of the grid is from 1 to " << INT32_MAX
                         << ", not " << side;
  return run.executor == TILE_EXECUTOR_INTERPRETER
             ? runInterpreter(call, kernel, run, found->second)
             : runSimulator(call, module, options, run, found->second);
}

bool tileRunOnCpu(TileModule module, const TileCompileOptions *options,
                  const TileRun *run) {
  Call call(*module);
  OwningOpRef<ModuleOp> schedules;
  const FailureOr<CompileOptions> settings =
      unwrap(options, module->context, schedules);
  if (failed(settings))
    return false;
  const OwningOpRef<ModuleOp> copy = copyWithKernels(*module->root);
  return copy && succeeded(runOnCpu(call, *copy, *settings, *run));
}

struct TileCpuFunctionImpl {
  TileModuleImpl &module;
  std::unique_ptr<CpuFunction> function;
};

TileCpuFunction tileCpuFunctionCreate(TileModule module, const char *name,
                                      const TileCompileOptions *options,
                                      TileExecutor executor) {
  const Call call(*module);
  OwningOpRef<ModuleOp> schedules;
  FailureOr<CompileOptions> settings =
      unwrap(options, module->context, schedules);
  if (failed(settings) || failed(verify(*module->root)))
    return nullptr;
  settings->schedules = nullptr;
  func::FuncOp source = lookUpFunction(*module->root, name);
  std::unique_ptr<CpuFunction> function;
  if (!source || failed(withStandardOutput([&] {
        function = CpuFunction::create(
            source, {executor == TILE_EXECUTOR_INTERPRETER, *settings});
        return success(function != nullptr);
      })))
    return nullptr;
  return new TileCpuFunctionImpl{*module, std::move(function)};
}

void tileCpuFunctionDestroy(TileCpuFunction function) { delete function; }

TileRtSignature tileCpuFunctionGetSignature(TileCpuFunction function) {
  return function->function->getSignature();
}

TileRtStatus tileCpuFunctionCall(TileCpuFunction function,
                                 const TileRtValue *arguments,
                                 size_t argumentCount, TileRtValue *results,
                                 size_t resultCount,
                                 const TileRtAllocator *allocator) {
  TileRtStatus status = TILE_RT_INVALID_ARGUMENT;
  // Under the lock, so that threads may share a function.
  (void)withStandardOutput([&]() -> LogicalResult {
    const Call call(function->module);
    if (!allocator)
      return call.fail() << "the allocator is null";
    status = function->function->call({arguments, argumentCount},
                                      {results, resultCount}, *allocator);
    return success();
  });
  return status;
}
