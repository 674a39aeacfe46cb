#include "Analysis/KernelChecks.h"
#include "TileDialect/Transforms/Passes.h"
#include "Transforms/Channels.h"
#include "Transforms/Rewrites.h"
#include "Transforms/TileBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "TileDialect/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// `index` becomes i64, and a tensor of rank 0 its element.
static Type getCoreType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isIndex())
    element = IntegerType::get(type.getContext(), 64);
  return getTileType(getTileShape(type), element);
}

static TypedAttr getCoreConstant(TypedAttr value) {
  Type type = getCoreType(value.getType());
  if (type == value.getType())
    return value;
  if (auto dense = dyn_cast<DenseElementsAttr>(value)) {
    if (isa<TensorType>(type))
      return DenseElementsAttr::getFromRawBuffer(cast<ShapedType>(type),
                                                 dense.getRawData());
    value = cast<TypedAttr>(dense.getSplatValue<Attribute>());
  }
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer ? IntegerAttr::get(type, integer.getValue()) : value;
}

static void useCoreTypes(EntryOp kernel) {
  auto retype = [](ValueRange values) {
    for (Value value : values)
      value.setType(getCoreType(value.getType()));
  };
  kernel.walk([&](Operation *op) {
    retype(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        retype(block.getArguments());
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      constant.setValueAttr(getCoreConstant(constant.getValue()));
  });
  kernel.setFunctionType(FunctionType::get(
      kernel.getContext(), kernel.front().getArgumentTypes(), {}));
  kernel.walk([](Operation *op) {
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
      return;
    Value resized = TileBuilder(op).resize(
        op->getOperand(0), getElementTypeOrSelf(op->getResult(0)),
        isa<arith::IndexCastOp>(op) ? Signedness::Signed
                                    : Signedness::Unsigned);
    op->getResult(0).replaceAllUsesWith(resized);
    op->erase();
  });
}

static LogicalResult decompose(EntryOp kernel, SymbolTable &symbols,
                               bool keepsScaledMmas) {
  if (failed(decomposeUpstreamOps(kernel)) ||
      failed(checkEach(kernel, verifyKnownOp)))
    return failure();
  useCoreTypes(kernel);
  if (failed(resolveViews(kernel)) || failed(accessNibblesAsBytes(kernel)))
    return failure();
  decomposeCompositeOps(kernel, keepsScaledMmas);
  expandConstants(kernel, symbols);
  eraseDeadValues(kernel);
  return verifyLowerable(kernel);
}

namespace {
struct Decompose final : tile::impl::DecomposePassBase<Decompose> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(inlineCalls(module)))
      return signalPassFailure();
    SymbolTable symbols(module);
    for (Operation &op : module.getOps()) {
      if (!isa<EntryOp, GlobalOp>(op)) {
        op.emitOpError() << "is not supported: a module may hold only "
                            "'tile.entry', 'tile.global' and 'func.func'";
        return signalPassFailure();
      }
      auto kernel = dyn_cast<EntryOp>(op);
      if (kernel && failed(decompose(kernel, symbols, keepsScaledMmas)))
        return signalPassFailure();
    }
  }
};
} // namespace
