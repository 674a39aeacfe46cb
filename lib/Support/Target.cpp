#include "Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace mlir::tile;

static constexpr int kArchitectures[] = {80,  86,  87,  88,  89, 90,
                                         100, 103, 110, 120, 121};

FailureOr<Target> Target::parse(StringRef arch, StringRef abi, Location loc) {
  Target target;
  StringRef digits = arch;
  if (!digits.consume_back("a"))
    digits.consume_back("f");
  if (!digits.consume_front("sm_") || digits.getAsInteger(10, target.sm) ||
      !llvm::is_contained(kArchitectures, target.sm)) {
    InFlightDiagnostic error = emitError(loc) << "unknown architecture '"
                                              << arch << "'; expected one of ";
    llvm::interleaveComma(kArchitectures, error,
                          [&](int sm) { error << "sm_" << sm; });
    return error;
  }
  if (abi != "portable" && abi != "native")
    return emitError(loc) << "unknown calling convention '" << abi
                          << "'; expected portable or native";
  target.native = abi == "native";
  return target;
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
  return "sm_" + std::to_string(sm) + (sm >= 90 ? "a" : "");
}

int64_t Target::getSharedBytesPerSM() const {
  if (sm == 80 || sm == 87)
    return int64_t{164} * 1024;
  return int64_t{sm >= 90 && sm < 120 ? 228 : 100} * 1024;
}

int64_t Target::getMaxSharedBytesPerBlock() const {
  return sm < 90 && !native ? int64_t{48} * 1024
                            : getSharedBytesPerSM() - kReservedSharedBytes;
}
