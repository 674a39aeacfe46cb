#include "Conversion/TileToGPU/Staging.h"
#include "Analysis/GPU/GlobalAccess.h"

using namespace mlir;
using namespace mlir::tile_gpu;

std::optional<int64_t>
tile_gpu::findLoadedAxis(Value operand, const tile::AxisInfoAnalysis &facts) {
  SetVector<Value> reached;
  reached.insert(Rearranged::of(operand).root);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (isa_and_nonnull<tile::LoadPtrOp>(op))
      return analyzeAccess(op, facts).getAxis();
    if (op && op->hasTrait<OpTrait::Elementwise>())
      reached.insert_range(
          llvm::make_filter_range(op->getOperands(), [](Value each) {
            return isa<RankedTensorType>(each.getType());
          }));
  }
  return std::nullopt;
}

Staging::Staging(MmaPath path, OpOperand &operand,
                 std::optional<int64_t> loadedAxis) {
  auto [source, toSource] = Rearranged::of(operand.get());
  auto type = cast<RankedTensorType>(operand.get().getType());
  auto sourceType = cast<RankedTensorType>(source.getType());
  LinearMap offsets = toSource.then(
      getPanelBuffer(sourceType, loadedAxis.value_or(sourceType.getRank() - 1))
          .getOffsetMap());
  if (!canReadInPlace(path, operand, offsets))
    offsets = getPanelBuffer(type, getDepthAxis(operand)).getOffsetMap();
  root = source;
  written = BufferType::get(type.getContext(), sourceType,
                            toSource.invert().then(offsets).bases);
  read = BufferType::get(type.getContext(), type, offsets.bases);
}
