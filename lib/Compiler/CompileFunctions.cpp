// `compile`. Each whole function gets a launch sequence, which is stored after
// the cubin of the module's kernels. A function that also converts to one
// kernel is among those too, for callers that launch it themselves.

#include "Compiler/CompileKernels.h"
#include "Compiler/Functions.h"
#include "Compiler/RemarkCollector.h"

#include "Target/Sequence/LaunchSequence.h"
#include "mlir/Support/Timing.h"

using namespace mlir;
using namespace mlir::tile;

/// Runs `step`, and gives its first error instead of reporting any.
template <typename Step>
static std::string catchErrors(MLIRContext *context, Step step) {
  std::string first;
  const ScopedDiagnosticHandler handler(context, [&](Diagnostic &message) {
    const bool isError = message.getSeverity() == DiagnosticSeverity::Error;
    if (isError && first.empty())
      first = message.str();
    return success(isError);
  });
  step();
  return first;
}

namespace {
class FunctionCompiler {
public:
  FunctionCompiler(ModuleOp module, const CompileOptions &options,
                   OutputKind kind)
      : module(module), options(options), kind(kind) {}

  FailureOr<CompileResult> run(ArrayRef<func::FuncOp> functions);

private:
  /// A function's kernels are shown in the PTX, the stages and the schedules
  /// unless its one kernel stands for it there.
  LogicalResult add(func::FuncOp function, bool isShown);
  FailureOr<LaunchSequence> plan(func::FuncOp function);
  LogicalResult compileNewKernels(const LaunchSequence &sequence, bool isShown);
  void store(LaunchSequence sequence);
  FailureOr<CompileResult> compileRest(ArrayRef<func::FuncOp> leftOut);
  /// Whether the shown kernels join the module's own, to give one text.
  bool joinsKernels() const {
    return kind != OutputKind::Cubin || options.keepStages;
  }

  ModuleOp module;
  const CompileOptions &options;
  OutputKind kind;

  tilert::Sequences stored;
  llvm::StringMap<int64_t> kernelNumbers;
  DenseMap<Attribute, int64_t> globalNumbers;
  SmallVector<EntryOp> shown;
  /// What the functions add to the result.
  CompileResult extra;
  // What `stored` and `shown` refer to.
  std::vector<OwningOpRef<ModuleOp>> partitioned;
  std::list<std::string> bytes;
};
} // namespace

FailureOr<LaunchSequence> FunctionCompiler::plan(func::FuncOp function) {
  std::optional<RemarkCollector> collector;
  if (options.collectRemarks)
    collector.emplace(*module.getContext());
  const TimingScope timing =
      options.timing ? options.timing->nest("Partition") : TimingScope();
  FailureOr<Partitioned> parts = partitionFunction(function);
  if (failed(parts))
    return failure();
  if (collector)
    llvm::append_range(extra.remarks, collector->getRemarks());
  partitioned.push_back(std::move(parts->module));
  return LaunchSequence::of(parts->host);
}

LogicalResult
FunctionCompiler::compileNewKernels(const LaunchSequence &sequence,
                                    bool isShown) {
  const auto fresh =
      llvm::filter_to_vector<1>(sequence.kernels, [&](const auto &kernel) {
        return !kernelNumbers.contains(kernel.key);
      });
  CompileOptions own = options;
  if (own.abi.empty())
    own.abi = "native";
  own.keepSchedules &= isShown;
  FailureOr<std::vector<CompileResult>> results = compileEachKernel(
      llvm::map_to_vector(fresh, [](const auto &each) { return each.entry; }),
      own);
  if (failed(results))
    return failure();

  for (auto [kernel, result] : llvm::zip_equal(fresh, *results)) {
    kernelNumbers[kernel.key] = std::ssize(stored.kernels);
    stored.kernels.push_back({EntryOp(kernel.entry).getName().str(),
                              bytes.emplace_back(std::move(result.output))});
    if (isShown && joinsKernels())
      continue;
    llvm::append_range(extra.remarks, result.remarks);
    if (!isShown)
      continue;
    llvm::append_range(extra.resources, result.resources);
    extra.ptx += result.ptx;
    // The requests, without the module around them.
    extra.schedules +=
        StringRef(result.schedules).split('\n').second.rsplit('}').first;
  }
  return success();
}

void FunctionCompiler::store(LaunchSequence sequence) {
  const auto numberGlobal = [&](const LaunchSequence::Global &global) {
    int64_t number = std::ssize(stored.globals);
    if (global.key)
      number = globalNumbers.try_emplace(global.key, number).first->second;
    if (number == std::ssize(stored.globals))
      stored.globals.push_back(global);
    return number;
  };
  const auto globals = llvm::map_to_vector(sequence.globals, numberGlobal);
  tilert::FunctionRecord &function = sequence.function;
  for (tilert::Instruction &each : llvm::concat<tilert::Instruction>(
           function.body.instructions, function.initializer.instructions)) {
    if (each.getOpcode() == tilert::Opcode::Launch)
      each.result = kernelNumbers.at(sequence.kernels[each.result].key);
    if (each.getOpcode() == tilert::Opcode::Global)
      each.result = globals[each.result];
  }
  stored.functions.push_back(std::move(function));
  bytes.splice(bytes.end(), sequence.expanded);
}

LogicalResult FunctionCompiler::add(func::FuncOp function, bool isShown) {
  FailureOr<LaunchSequence> sequence = plan(function);
  if (failed(sequence))
    return failure();
  if (isShown && joinsKernels())
    for (const LaunchSequence::Kernel &kernel : sequence->kernels)
      shown.push_back(kernel.entry);
  if (kind != OutputKind::Cubin)
    return success();
  if (failed(compileNewKernels(*sequence, isShown)))
    return failure();
  store(std::move(*sequence));
  return success();
}

FailureOr<CompileResult>
FunctionCompiler::compileRest(ArrayRef<func::FuncOp> leftOut) {
  const OwningOpRef<ModuleOp> rest = copyWithout(module, leftOut);
  SymbolTable symbols(*rest);
  for (EntryOp kernel : shown)
    symbols.insert(isolateKernel(kernel)->getBody()->front().clone());

  CompileOptions own = options;
  if (own.abi.empty() && !shown.empty() &&
      rest.get().getBody()->getOperations().size() == shown.size())
    own.abi = "native";
  OwningOpRef<ModuleOp> schedules;
  if (ModuleOp given = options.schedules) {
    own.schedules = *(schedules = given.clone());
    for (const tilert::KernelImage &kernel : stored.kernels)
      if (Operation *request = schedules->lookupSymbol(kernel.name);
          request && !symbols.lookup(kernel.name))
        request->erase();
  }
  return compileKernels(*rest, own, kind);
}

FailureOr<CompileResult>
FunctionCompiler::run(ArrayRef<func::FuncOp> functions) {
  // A function that has both forms is an error only if neither compiles.
  SmallVector<func::FuncOp> leftOut;
  bool allHaveSequences = kind == OutputKind::Cubin;
  const auto noteMissing = [&](StringRef name, const Twine &message) {
    extra.remarks.push_back({CompileRemark::Kind::Missed,
                             "tile-partition-linalg", "Forms", name.str(),
                             message.str()});
  };
  for (func::FuncOp function : functions) {
    if (!convertsToOneKernel(function)) {
      leftOut.push_back(function);
      if (failed(add(function, /*isShown=*/true)))
        return failure();
    } else if (kind == OutputKind::Cubin) {
      const std::string error = catchErrors(module.getContext(), [&] {
        allHaveSequences &= succeeded(add(function, /*isShown=*/false));
      });
      if (!error.empty())
        noteMissing(function.getName(), "it has no launch sequence: " + error);
    }
  }

  FailureOr<CompileResult> result = failure();
  if (allHaveSequences && leftOut.size() < functions.size()) {
    const std::string error = catchErrors(
        module.getContext(), [&] { result = compileRest(leftOut); });
    if (failed(result))
      noteMissing("", "no function is also one kernel: " + error);
    leftOut.assign(functions);
  }
  if (failed(result))
    result = compileRest(leftOut);
  if (failed(result))
    return failure();

  llvm::append_range(result->remarks, extra.remarks);
  llvm::append_range(result->resources, extra.resources);
  result->ptx += extra.ptx;
  if (options.keepSchedules)
    result->schedules.insert(result->schedules.rfind('}'), extra.schedules);
  if (!stored.functions.empty())
    tilert::appendSequences(result->output, std::move(stored));
  return result;
}

FailureOr<CompileResult>
tile::compile(ModuleOp module, const CompileOptions &options, OutputKind kind) {
  const SmallVector<func::FuncOp> functions = findFunctions(module);
  if (functions.empty())
    return compileKernels(module, options, kind);
  return FunctionCompiler(module, options, kind).run(functions);
}
