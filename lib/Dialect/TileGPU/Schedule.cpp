#include "TileDialect/Dialect/TileGPU/Schedule.h"

using namespace mlir;
using namespace mlir::tile_gpu;

Schedule Schedule::of(ScheduleAttr attr) {
  DenseI64ArrayAttr swapped = attr.getSwapped();
  return {attr.getWarps(),
          attr.getBlocks(),
          attr.getCopyRegisters(),
          attr.getRowPieces(),
          attr.getColumnPieces(),
          attr.getSliceBytes(),
          attr.getMaxElements(),
          attr.getSpread(),
          SmallVector<int64_t>(swapped ? swapped.asArrayRef()
                                       : ArrayRef<int64_t>()),
          attr.getGrid(),
          attr.getCluster(),
          attr.getCopies(),
          attr.getStages(),
          attr.getTmaStore(),
          attr.getStagingRole(),
          attr.getPrefetch(),
          attr.getWgmma(),
          attr.getPipeline(),
          attr.getPingPong(),
          attr.getPdl(),
          attr.getTcgen05(),
          attr.getRematerialize()};
}

ScheduleAttr Schedule::getAttr(MLIRContext *context) const {
  return ScheduleAttr::get(
      context, warps, blocks, copyRegisters, rowPieces, columnPieces,
      sliceBytes, maxElements, spread,
      swapped.empty() ? nullptr : DenseI64ArrayAttr::get(context, swapped),
      grid, cluster, copies, stages, tmaStore, stagingRole, prefetch, wgmma,
      pipeline, pingPong, pdl, tcgen05, rematerialize);
}

Schedule Schedule::withCutsOf(const Schedule &other) const {
  Schedule result = *this;
  result.rowPieces = other.rowPieces;
  result.columnPieces = other.columnPieces;
  result.sliceBytes = other.sliceBytes;
  result.maxElements = other.maxElements;
  result.swapped = other.swapped;
  return result;
}

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   int64_t warps, int64_t blocks,
                                   int64_t copyRegisters, int64_t rowPieces,
                                   int64_t columnPieces, int64_t sliceBytes,
                                   int64_t maxElements, int64_t spread,
                                   DenseI64ArrayAttr swapped, GridMode,
                                   int64_t cluster, CopyMode, int64_t stages,
                                   bool, bool, bool, bool, PipelineMode, bool,
                                   bool, bool, bool) {
  auto isPowerOfTwoUpTo = [](int64_t value, int64_t most) {
    return value > 0 && value <= most && llvm::isPowerOf2_64(value);
  };
  if (!isPowerOfTwoUpTo(warps, tile::kMaxWarps))
    return emitError() << "warps must be a power of two up to "
                       << tile::kMaxWarps;
  if (blocks < 1 || blocks > tile::kMaxBlocksPerSM)
    return emitError() << "blocks must be 1 to " << tile::kMaxBlocksPerSM;
  if (!llvm::is_contained({int64_t{0}, kLeanCopyRegisters, kCopyRegisters},
                          copyRegisters))
    return emitError() << "copy_registers must be 0, " << kLeanCopyRegisters
                       << " or " << kCopyRegisters;
  for (int64_t pieces : {rowPieces, columnPieces})
    if (!isPowerOfTwoUpTo(pieces, kMaxPieces))
      return emitError() << "pieces must be a power of two up to "
                         << kMaxPieces;
  for (int64_t limit : {sliceBytes, maxElements})
    if (limit != 0 &&
        (limit < kMinCutLimit || !isPowerOfTwoUpTo(limit, INT32_MAX)))
      return emitError() << "slice_bytes and max_elements must be 0, or a "
                            "power of two from "
                         << kMinCutLimit;
  if (!isPowerOfTwoUpTo(spread, kMaxClusterBlocks))
    return emitError() << "spread must be a power of two up to "
                       << kMaxClusterBlocks;
  if (cluster < 0 || cluster > 2)
    return emitError() << "cluster must be 0 to 2";
  if (stages < 0 || stages > kMaxStages)
    return emitError() << "stages must be 0 to " << kMaxStages;
  int64_t last = -1;
  if (swapped)
    for (int64_t number : swapped.asArrayRef())
      if (std::exchange(last, number) >= number)
        return emitError() << "swapped must ascend from 0 or more";
  return success();
}

FailureOr<Schedule> tile_gpu::requireSchedule(tile::EntryOp kernel) {
  if (auto schedule = getPlan<ScheduleAttr>(kernel))
    return Schedule::of(schedule);
  return emitError(kernel.getLoc())
         << "kernel '" << kernel.getName()
         << "' has no schedule; run --tile-gpu-schedule first";
}
