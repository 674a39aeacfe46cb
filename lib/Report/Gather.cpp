// Watches a compilation for its stages and plans.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/SumChains.h"
#include "Report/Report.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::report;
using tile_gpu::getPlan;

/// As in "128x64 bf16".
static std::string describeTile(Value tile) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleave(getTileShape(tile.getType()), stream, "x");
  stream << " " << getElementTypeOrSelf(tile);
  return StringRef(text).ltrim().str();
}

static void addStep(Operation *op, KernelPlan &plan) {
  auto add = [&](const std::string &what, StringRef how, int64_t stages = 0) {
    plan.steps.push_back({getPosition(op->getLoc()), what, how.str(), stages});
  };
  if (auto stream = getPlan<tile_gpu::StreamAttr>(op))
    add("Load " + describeTile(op->getResult(0)),
        stream.getEngine() == tile_gpu::CopyEngine::Tma ? "TMA" : "cp.async",
        stream.getStages());
  else if (auto mma = getPlan<tile_gpu::MmaAttr>(op))
    add("Multiply " + describeTile(op->getOperand(0)) + " by " +
            describeTile(op->getOperand(1)),
        stringifyMmaPath(mma.getPath()));
  else if (isa<LoadViewOp, LoadPtrOp>(op))
    add("Load " + describeTile(op->getResult(0)), "threads");
  else if (isa<StoreViewOp, StorePtrOp>(op))
    add("Store " + describeTile(op->getOperand(isa<StorePtrOp>(op))),
        getPlan<tile_gpu::BulkStoreAttr>(op) ? "TMA" : "threads");
}

static bool pingPongs(Operation *loop) {
  return !loop->getRegion(0).getOps<tile_gpu::PingPongWaitOp>().empty();
}

namespace {
class Watcher final : public PassInstrumentation {
public:
  explicit Watcher(Report &report) : report(report) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    StringRef name = pass->getArgument();
    if (name == "tile-set-target") {
      // After a spill, the compiler starts again.
      report.kernels.clear();
      report.stages = {listModule("Tile IR", cast<ModuleOp>(op))};
    } else if (name == "convert-tile-gpu-to-nvvm") {
      report.stages.push_back(listModule("GPU IR", cast<ModuleOp>(op)));
    } else if (name == "convert-tile-nvvm-to-llvm") {
      readLaunches(cast<ModuleOp>(op));
    }
  }

  void runAfterPass(Pass *pass, Operation *op) override {
    StringRef name = pass->getArgument();
    if (name == "tile-gpu-plan")
      readPlan(cast<EntryOp>(op));
    else if (name == "tile-gpu-pipeline")
      readRoles(cast<EntryOp>(op));
    else if (name == "tile-gpu-allocate-shared")
      readLoops(cast<EntryOp>(op));
    else if (name == "tile-gpu-ping-pong")
      readPingPong(cast<EntryOp>(op));
  }

private:
  void readPlan(EntryOp kernel) {
    KernelPlan &plan = report.getKernel(kernel.getName());
    plan.sharedBudget =
        getPlan<tile_gpu::ResourcesAttr>(kernel).getSharedBudget();
    kernel.walk([&](Operation *op) { addStep(op, plan); });
  }

  void readRoles(EntryOp kernel) {
    KernelPlan &plan = report.getKernel(kernel.getName());
    plan.roles = {
        {"compute", getPlan<tile_gpu::ResourcesAttr>(kernel).getWarps(), 0}};
    for (auto roles : kernel.getOps<tile_gpu::RolesOp>()) {
      plan.roles.clear();
      for (auto [number, warps] : llvm::enumerate(roles.getWarps()))
        plan.roles.push_back(
            {number == 0                                      ? "compute"
             : tile_gpu::issuesMmas(roles->getRegion(number)) ? "issue"
             : number == 1                                    ? "copy"
                                                              : "stage",
             warps,
             roles.getRegisters() ? (*roles.getRegisters())[number] : 0});
    }
  }

  void readLoops(EntryOp kernel) {
    chartNumbers.clear();
    // The input has come back in from a stage that the model does not read.
    if (kernel->hasAttr(tile_gpu::kSynchronizedAttr))
      return;
    std::vector<LoopChart> &charts = report.getKernel(kernel.getName()).loops;
    for (auto &[loop, chart] : chartLoops(kernel)) {
      chartNumbers[loop] = charts.size();
      charts.push_back(std::move(chart));
    }
  }

  void readPingPong(EntryOp kernel) {
    std::vector<LoopChart> &charts = report.getKernel(kernel.getName()).loops;
    kernel.walk([&](LoopLikeOpInterface loop) {
      if (auto found = chartNumbers.find(loop); found != chartNumbers.end())
        charts[found->second].pingPongs = pingPongs(loop);
    });
  }

  void readLaunches(ModuleOp module) {
    Target target = *Target::of(module);
    report.arch = target.getName();
    report.isNative = target.native;
    for (auto function : module.getOps<FunctionOpInterface>()) {
      auto block = function->getAttrOfType<DenseI32ArrayAttr>("nvvm.reqntid");
      if (!block || block.empty())
        continue;
      KernelPlan &plan = report.getKernel(function.getName());
      plan.threads = block[0];
      if (auto bytes =
              function->getAttrOfType<IntegerAttr>("tile.shared_bytes"))
        plan.sharedBytes = bytes.getValue().getSExtValue();
    }
  }

  Report &report;
  /// For the loops of the kernel that is being lowered.
  DenseMap<Operation *, size_t> chartNumbers;
};
} // namespace

KernelPlan &Report::getKernel(StringRef name) {
  for (KernelPlan &plan : kernels)
    if (plan.resources.kernel == name)
      return plan;
  return kernels.emplace_back(KernelPlan{.resources = {name.str()}});
}

FailureOr<Report> report::gatherReport(ModuleOp module, StringRef input,
                                       const llvm::SourceMgr &sources,
                                       CompileOptions options) {
  Report report{.input = input.str(), .optLevel = options.optLevel};
  options.lineInfo = true;
  options.configurePasses =
      [&, configure = std::move(options.configurePasses)](PassManager &passes) {
        passes.addInstrumentation(std::make_unique<Watcher>(report));
        return configure ? configure(passes) : success();
      };
  FailureOr<CompileResult> result = compile(module, options);
  if (failed(result))
    return failure();

  for (const KernelResources &resources : result->resources) {
    KernelPlan &plan = report.getKernel(resources.kernel);
    plan.resources = resources;
    plan.sharedBytes = std::max(plan.sharedBytes, resources.staticSharedBytes);
  }
  report.remarks = std::move(result->remarks);
  std::set<std::string> files;
  module.walk(
      [&](Operation *op) { files.insert(getPosition(op->getLoc()).file); });
  report.ptx = listPTX(result->ptx, llvm::to_vector(files));
  report.sources = readSources(report, sources);
  return report;
}
