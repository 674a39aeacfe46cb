#include "Compiler/Input.h"
#include "TileDialect/Compiler/Passes.h"
#include "TileDialect/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESETTARGET
#include "TileDialect/Compiler/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static StringRef getAbiName(const Target &target) {
  return target.native ? "native" : "portable";
}

static LogicalResult setTarget(ModuleOp module, StringRef arch, StringRef abi) {
  const Location nowhere = UnknownLoc::get(module.getContext());
  const bool isRecorded = module->hasAttr(kArchAttr);
  const FailureOr<Target> before =
      isRecorded ? Target::of(module)
                 : Target::parse(kDefaultArch, "portable", nowhere);
  if (failed(before))
    return failure();
  const FailureOr<Target> target =
      Target::parse(arch.empty() ? before->getName() : arch.str(),
                    abi.empty() ? getAbiName(*before) : abi, nowhere);
  if (failed(target))
    return failure();
  if (isRecorded &&
      (target->sm != before->sm || target->native != before->native))
    return emitError(module.getLoc())
           << "the module was lowered for " << before->getName() << " ("
           << getAbiName(*before) << ") and cannot go on for "
           << target->getName() << " (" << getAbiName(*target) << ")";
  target->recordOn(module);
  return success();
}

namespace {
struct TileSetTarget final : tile::impl::TileSetTargetBase<TileSetTarget> {
  using Base::Base;
  void runOnOperation() override {
    if (failed(setTarget(getOperation(), arch, abi)))
      signalPassFailure();
  }
};
} // namespace
