// This is a pass, and not a target attribute for --gpu-module-to-binary, for
// two reasons. Launches must be rewritten while the kernels' types are still
// there. And an object names its target, so with one of Tile's no stock tool
// could read the binary.

#include "Compiler/Input.h"
#include "Compiler/InputLimits.h"
#include "Conversion/TileToBinary/Launch.h"
#include "Target/PTX/Fatbinary.h"
#include "TileDialect/Compiler/Compile.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Conversion/TileToBinary/Passes.h"
#include "TileDialect/Support/Target.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::tile {
#define GEN_PASS_DEF_MODULETOBINARYPASS
#include "TileDialect/Conversion/TileToBinary/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// A copy of what `module` holds, as `compile` takes it. Null on failure.
static OwningOpRef<ModuleOp> extractKernels(gpu::GPUModuleOp module) {
  OwningOpRef<ModuleOp> kernels = ModuleOp::create(module.getLoc());
  auto b = OpBuilder::atBlockEnd(kernels->getBody());
  for (Operation &op : module.getOps()) {
    if (!isa<EntryOp, GlobalOp, func::FuncOp>(op)) {
      op.emitOpError() << "cannot share a 'gpu.module' with tile kernels; give "
                          "it a module of its own";
      return nullptr;
    }
    b.clone(op)->removeAttr(gpu::GPUDialect::getKernelFuncAttrName());
  }
  // Loading looks at the functions of the outer module only.
  if (failed(checkCallLimits(*kernels)))
    return nullptr;
  return kernels;
}

static LogicalResult lowerLaunches(ArrayRef<gpu::LaunchFuncOp> launches,
                                   gpu::GPUModuleOp module) {
  const SymbolTable symbols(module);
  for (gpu::LaunchFuncOp launch : launches) {
    auto kernel = symbols.lookup<EntryOp>(launch.getKernelName());
    if (!kernel)
      return launch.emitOpError()
             << "names " << launch.getKernel() << ", which is no 'tile.entry'";
    if (failed(verifyLaunch(launch, kernel)))
      return failure();
    lowerLaunch(launch, kernel);
  }
  return success();
}

namespace {
struct ModuleToBinary final
    : tile::impl::ModuleToBinaryPassBase<ModuleToBinary> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }
  void runOnOperation() override;

private:
  FailureOr<SmallVector<NVVM::NVVMTargetAttr>>
  getTargets(gpu::GPUModuleOp module);
  LogicalResult convert(gpu::GPUModuleOp module,
                        ArrayRef<gpu::LaunchFuncOp> launches);
};
} // namespace

FailureOr<SmallVector<NVVM::NVVMTargetAttr>>
ModuleToBinary::getTargets(gpu::GPUModuleOp module) {
  SmallVector<NVVM::NVVMTargetAttr> targets;
  if (const ArrayAttr attached = module.getTargetsAttr()) {
    for (const Attribute target : attached) {
      if (!isa<NVVM::NVVMTargetAttr>(target))
        return emitError(module.getLoc())
               << "tile kernels need an #nvvm.target, not " << target;
      targets.push_back(cast<NVVM::NVVMTargetAttr>(target));
    }
    return targets;
  }
  SmallVector<StringRef> chips(arch.begin(), arch.end());
  if (chips.empty())
    chips.push_back(kDefaultArch);
  for (const StringRef chip : chips) {
    const FailureOr<Target> gpu =
        Target::parse(chip, "portable", module.getLoc());
    if (failed(gpu))
      return failure();
    targets.push_back(
        NVVM::NVVMTargetAttr::get(&getContext(), CompileOptions().optLevel,
                                  "nvptx64-nvidia-cuda", gpu->getName()));
  }
  return targets;
}

LogicalResult ModuleToBinary::convert(gpu::GPUModuleOp module,
                                      ArrayRef<gpu::LaunchFuncOp> launches) {
  const Location loc = module.getLoc();
  const auto targets = getTargets(module);
  const OwningOpRef<ModuleOp> kernels = extractKernels(module);
  if (failed(targets) || !kernels || failed(lowerLaunches(launches, module)))
    return failure();

  SmallVector<FatbinImage> images;
  for (const NVVM::NVVMTargetAttr target : *targets) {
    const FailureOr<Target> gpu =
        Target::parse(target.getChip(), "portable", loc);
    if (failed(gpu))
      return failure();
    CompileOptions options;
    options.arch = gpu->getName();
    options.optLevel = target.getO();
    options.lineInfo = lineInfo;
    options.collectRemarks = false;
    // The last of each option counts, and launches rely on these two.
    options.pipelineOptions =
        pipelineOptions + " abi=portable arch=" + options.arch;
    FailureOr<CompileResult> result = compile(*kernels, options);
    if (failed(result))
      return failure();
    images.push_back({options.arch, std::move(result->output)});
  }

  OpBuilder b(module);
  SmallVector<Attribute> objects;
  Attribute handler = module.getOffloadingHandlerAttr();
  if (format == "fatbin") {
    const FailureOr<std::string> fatbin = createFatbin(images, loc);
    if (failed(fatbin))
      return failure();
    objects.push_back(gpu::ObjectAttr::get(targets->front(),
                                           gpu::CompilationTarget::Fatbin,
                                           b.getStringAttr(*fatbin)));
    // The driver selects now.
    if (isa_and_present<gpu::SelectObjectAttr>(handler))
      handler = nullptr;
  } else {
    for (auto [target, image] : llvm::zip_equal(*targets, images))
      objects.push_back(gpu::ObjectAttr::get(target,
                                             gpu::CompilationTarget::Binary,
                                             b.getStringAttr(image.cubin)));
  }

  gpu::BinaryOp::create(b, loc, module.getName(), handler, objects);
  module.erase();
  return success();
}

void ModuleToBinary::runOnOperation() {
  ModuleOp host = getOperation();
  if (format != "bin" && format != "fatbin") {
    emitError(host.getLoc()) << "unknown format '" << format.getValue()
                             << "'; expected bin or fatbin";
    return signalPassFailure();
  }
  DenseMap<StringAttr, SmallVector<gpu::LaunchFuncOp>> launches;
  host.walk([&](gpu::LaunchFuncOp launch) {
    if (launch->getParentOfType<ModuleOp>() == host)
      launches[launch.getKernelModuleName()].push_back(launch);
  });
  for (auto module :
       llvm::make_early_inc_range(host.getOps<gpu::GPUModuleOp>()))
    if (!module.getOps<EntryOp>().empty() &&
        failed(convert(module, launches[module.getSymNameAttr()])))
      return signalPassFailure();
}
