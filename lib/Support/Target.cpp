#include "TileDialect/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr Feature kSinceHopper =
    Feature::Fp8Casts | Feature::Tf32Nearest | Feature::MatrixStore |
    Feature::WideAtomics | Feature::Pdl | Feature::Clusters |
    Feature::SpecificName | Feature::Tma | Feature::RegisterTransfer;
static constexpr Feature kHopper =
    kSinceHopper | Feature::Multicast | Feature::Wgmma;
static constexpr Feature kBlackwell =
    kSinceHopper | Feature::Fp4Casts | Feature::CostlySpills;
static constexpr Feature kDataCenterBlackwell =
    kBlackwell | Feature::Multicast | Feature::Tcgen05;
static constexpr Feature kGeForceBlackwell =
    kBlackwell | Feature::Fp8MmaSync | Feature::ScaledMmaSync;

static constexpr Architecture kArchitectures[] = {
    {80, Feature::None, 164, 64, 2048},
    {86, Feature::None, 100, 48, 1024},
    {87, Feature::None, 164, 48, 2048},
    {88, Feature::None, 100, 48, 1024},
    {89, Feature::Fp8Casts | Feature::Fp8MmaSync, 100, 48, 1024},
    {90, kHopper, 228, 64, 2560, 4096},
    {100, kDataCenterBlackwell | Feature::Tcgen05Int8, 228, 64, 2560, 0, 8192},
    {103, kDataCenterBlackwell, 228, 64, 2560, 0, 8192},
    {110, kDataCenterBlackwell | Feature::Tcgen05Int8, 228, 48, 2560, 0, 8192},
    {120, kGeForceBlackwell, 100, 48, 1024},
    {121, kGeForceBlackwell, 100, 48, 1024},
};

const Architecture *Architecture::find(StringRef name) {
  if (!name.consume_back("a"))
    name.consume_back("f");
  int sm = 0;
  if (!name.consume_front("sm_") || name.getAsInteger(10, sm))
    return nullptr;
  const auto *found = std::ranges::find(kArchitectures, sm, &Architecture::sm);
  return found == std::end(kArchitectures) ? nullptr : found;
}

FailureOr<Target> Target::parse(StringRef arch, StringRef abi, Location loc) {
  const Architecture *found = find(arch);
  if (!found) {
    InFlightDiagnostic error = emitError(loc) << "unknown architecture '"
                                              << arch << "'; expected one of ";
    llvm::interleaveComma(kArchitectures, error, [&](const Architecture &each) {
      error << "sm_" << each.sm;
    });
    return error;
  }
  if (abi != "portable" && abi != "native")
    return emitError(loc) << "unknown calling convention '" << abi
                          << "'; expected portable or native";
  return Target{*found, abi == "native"};
}

FailureOr<Target> Target::of(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp()) {
    auto arch = scope->getAttrOfType<StringAttr>(kArchAttr);
    auto abi = scope->getAttrOfType<StringAttr>(kAbiAttr);
    if (arch)
      return parse(arch, abi ? abi.getValue() : "portable", scope->getLoc());
  }
  return emitError(op->getLoc()) << "the module has no '" << kArchAttr
                                 << "' attribute; run --tile-set-target first";
}

void Target::recordOn(Operation *module) const {
  MLIRContext *context = module->getContext();
  module->setAttr(kArchAttr, StringAttr::get(context, getName()));
  module->setAttr(kAbiAttr,
                  StringAttr::get(context, native ? "native" : "portable"));
}

std::string Target::getName() const {
  return "sm_" + std::to_string(sm) + (has(Feature::SpecificName) ? "a" : "");
}

int64_t Target::getMaxSharedBytesPerBlock() const {
  return !has(Feature::SpecificName) && !native
             ? int64_t{48} * 1024
             : getSharedBytesPerSM() - kReservedSharedBytes;
}
