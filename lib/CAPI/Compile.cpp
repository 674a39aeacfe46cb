// Compilation and its results.

#include "CAPI/Handles.h"
#include "Compiler/Functions.h"
#include "Compiler/Identity.h"
#include "Compiler/Kernels.h"
#include "TileDialect/Conversion/LinalgToTile/Passes.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::capi;

/// The lists point into `result`.
struct TileCompilationImpl {
  CompileResult result;
  std::vector<TileRemark> remarks;
  std::vector<TileResources> resources;
  std::vector<TileStage> stages;
  std::vector<TileCandidate> candidates;
};

void tileDescribeCompiler(TileWriter writer, void *userData) {
  const std::string text = describeCompiler();
  writer(text.data(), text.size(), userData);
}

OwningOpRef<ModuleOp> capi::copyWithKernels(ModuleOp module) {
  if (failed(verify(module)))
    return nullptr;
  OwningOpRef<ModuleOp> copy = copyWithout(
      module, llvm::filter_to_vector(findFunctions(module),
                                     std::not_fn(convertsToOneKernel)));
  if (failed(convertLinalgToTile(*copy, /*checksArguments=*/true)))
    return nullptr;
  return copy;
}

bool tileModuleGetKernels(TileModule module, const TileKernelInfo **kernels,
                          size_t *count) {
  const Call call(*module);
  const OwningOpRef<ModuleOp> copy = copyWithKernels(*module->root);
  if (!copy)
    return false;
  SmallVector<TileKernelInfo> infos;
  for (auto [name, parameters] : findKernels(*copy)) {
    const auto types = llvm::map_to_vector(
        parameters, [&](Type type) { return module->keep(type); });
    infos.push_back({module->keep(name),
                     ArrayRef(types).copy(module->arena).data(), types.size()});
  }
  *kernels = ArrayRef(infos).copy(module->arena).data();
  *count = infos.size();
  return true;
}

bool tileModuleGetFunctions(TileModule module, const char *const **names,
                            size_t *count) {
  const Call call(*module);
  if (failed(verify(*module->root)))
    return false;
  const auto kept = llvm::map_to_vector(
      findFunctions(*module->root),
      [&](func::FuncOp function) { return module->keep(function.getName()); });
  *names = ArrayRef(kept).copy(module->arena).data();
  *count = kept.size();
  return true;
}

FailureOr<CompileOptions> capi::unwrap(const TileCompileOptions *options,
                                       MLIRContext &context,
                                       OwningOpRef<ModuleOp> &schedules) {
  if (!options)
    return CompileOptions();
  if (const StringRef text = options->schedules; !text.empty()) {
    schedules = loadModule(llvm::MemoryBufferRef(text, "<schedules>"), context);
    if (!schedules)
      return failure();
    // The parser puts no module around a lone request, which is one itself.
    if (schedules->getSymName()) {
      ModuleOp request = schedules.release();
      schedules = ModuleOp::create(request.getLoc());
      schedules->push_back(request);
    }
  }
  if (StringRef(options->pipelineOptions).contains("after-"))
    registerPassesOnce();
  return CompileOptions{
      .arch = StringRef(options->arch).str(),
      .abi = StringRef(options->abi).str(),
      .optLevel = options->optLevel,
      .lineInfo = (options->flags & TILE_COMPILE_LINE_INFO) != 0,
      .pipelineOptions = StringRef(options->pipelineOptions).str(),
      .keepStages = (options->flags & TILE_COMPILE_KEEP_STAGES) != 0,
      .schedules = schedules.get(),
      .keepSchedules = (options->flags & TILE_COMPILE_KEEP_CANDIDATES) != 0};
}

static TileRemark describe(const CompileRemark &remark) {
  constexpr std::array kKinds = {"passed", "missed", "failure", "analysis"};
  return {.kind = kKinds[llvm::to_underlying(remark.kind)],
          .pass = remark.pass.c_str(),
          .name = remark.name.c_str(),
          .kernel = remark.kernel.c_str(),
          .message = remark.message.c_str(),
          .location = {remark.file.empty() ? nullptr : remark.file.c_str(),
                       remark.line, remark.column}};
}

TileCompilation tileCompile(TileModule module,
                            const TileCompileOptions *options) {
  const Call call(*module);
  OwningOpRef<ModuleOp> schedules;
  const FailureOr<CompileOptions> settings =
      unwrap(options, module->context, schedules);
  if (failed(settings) || failed(verify(*module->root)))
    return nullptr;
  const bool assembles = !options || !(options->flags & TILE_COMPILE_NO_CUBIN);
  FailureOr<CompileResult> result =
      compile(*module->root, *settings,
              assembles ? OutputKind::Cubin : OutputKind::PTX);
  if (failed(result))
    return nullptr;
  if (!assembles)
    result->output.clear();

  auto *compilation = new TileCompilationImpl{std::move(*result)};
  for (const CompileRemark &remark : compilation->result.remarks)
    compilation->remarks.push_back(describe(remark));
  for (const KernelResources &used : compilation->result.resources)
    compilation->resources.push_back(
        {used.kernel.c_str(), used.registers, used.stackBytes,
         used.spillStoreBytes, used.spillLoadBytes, used.staticSharedBytes});
  for (const CompileStage &stage : compilation->result.stages)
    compilation->stages.push_back({stage.name.c_str(), stage.text.c_str()});
  for (const ScheduleCandidate &each : compilation->result.candidates)
    compilation->candidates.push_back(
        {each.kernel.c_str(), each.schedule.c_str(), each.estimate.c_str(),
         each.request.c_str()});
  return compilation;
}

void tileCompilationDestroy(TileCompilation compilation) { delete compilation; }

const char *tileCompilationGetPtx(TileCompilation compilation) {
  return compilation->result.ptx.c_str();
}

const void *tileCompilationGetCubin(TileCompilation compilation, size_t *size) {
  *size = compilation->result.output.size();
  return compilation->result.output.data();
}

template <typename Item>
static const Item *getItem(const std::vector<Item> &items, size_t index) {
  return index < items.size() ? &items[index] : nullptr;
}

const TileRemark *tileCompilationGetRemark(TileCompilation compilation,
                                           size_t index) {
  return getItem(compilation->remarks, index);
}

const TileResources *tileCompilationGetResources(TileCompilation compilation,
                                                 size_t index) {
  return getItem(compilation->resources, index);
}

const TileStage *tileCompilationGetStage(TileCompilation compilation,
                                         size_t index) {
  return getItem(compilation->stages, index);
}

const TileCandidate *tileCompilationGetCandidate(TileCompilation compilation,
                                                 size_t index) {
  return getItem(compilation->candidates, index);
}
