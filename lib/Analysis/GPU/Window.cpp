#include "Analysis/GPU/Window.h"
#include "Analysis/GPU/Replay.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::AxisInfoAnalysis;

bool tile_gpu::isFixed(OpFoldResult number, Operation *access) {
  auto value = dyn_cast<Value>(number);
  if (!value)
    return true;
  // Only for a load has `Replay` checked that the loads behind it may move.
  std::optional<SmallVector<Operation *>> prologue = getPrologue(value);
  return prologue && (isa<tile::LoadViewOp>(access) ||
                      llvm::all_of(*prologue, isMemoryEffectFree));
}

SmallVector<int64_t> tile_gpu::findMovingStrides(Operation *op) {
  ViewAccess access = *ViewAccess::of(op);
  return llvm::filter_to_vector<6>(
      llvm::seq(std::ssize(access.indices)), [&](int64_t axis) {
        return !isOneInteger(access.getSize(axis)) &&
               !isFixed(access.getStride(axis), op);
      });
}

/// A thread makes a far copy from the descriptor's first view, and adds
/// nothing.
static bool canBeFar(Operation *op, bool restrides) {
  return !restrides && !isa<tile::AtomicRedViewOp>(op);
}

bool tile_gpu::needsWindow(Operation *op, const AxisInfoAnalysis &facts) {
  ViewAccess access = *ViewAccess::of(op);
  SmallVector<int64_t> moving = findMovingStrides(op);
  return !isFixed(access.array.base, op) ||
         llvm::any_of(access.array.sizes,
                      [&](OpFoldResult size) { return !isFixed(size, op); }) ||
         llvm::any_of(moving,
                      [&](int64_t axis) {
                        return !fitsIn32Bits(access.getStride(axis));
                      }) ||
         (mayBeFar(access, facts) && !canBeFar(op, !moving.empty()));
}

/// A box must start on a multiple of 16 bytes within its row.
static bool canSlideRows(const ViewAccess &access, int64_t innerAxis,
                         const AxisInfoAnalysis &facts) {
  return getDivisor(access.getSize(innerAxis), facts) *
             getElementBytes(access.getTile()) >=
         kMaxAccessBytes;
}

SmallVector<WindowAxis> tile_gpu::getWindowAxes(Operation *op,
                                                int64_t innerAxis,
                                                const AxisInfoAnalysis &facts) {
  ViewAccess access = *ViewAccess::of(op);
  SmallVector<WindowAxis> axes;
  for (int64_t axis : llvm::seq(std::ssize(access.indices))) {
    OpFoldResult size = access.getSize(axis);
    bool canSlide = axis != innerAxis || canSlideRows(access, axis, facts);
    if (axis != innerAxis && access.type.getTileShape()[axis] == 1)
      axes.push_back(WindowAxis::Collapsed);
    else if (isFixed(size, op) && fitsIn32Bits(size) &&
             !(canSlide && mayBeFar(access, axis, facts)))
      axes.push_back(WindowAxis::Kept);
    else
      axes.push_back(WindowAxis::Slides);
  }
  return axes;
}

std::optional<StringRef>
tile_gpu::findWindowObstacle(Operation *op, int64_t innerAxis,
                             const AxisInfoAnalysis &facts) {
  constexpr int64_t kMaxAxes = 3;
  ViewAccess access = *ViewAccess::of(op);
  SmallVector<WindowAxis> axes = getWindowAxes(op, innerAxis, facts);
  SmallVector<int64_t> moving = findMovingStrides(op);
  llvm::erase_if(moving, [&](int64_t axis) {
    return axes[axis] == WindowAxis::Collapsed;
  });
  if (std::ssize(axes) - llvm::count(axes, WindowAxis::Collapsed) > kMaxAxes)
    return "it needs a window, and its tile has more than 3 sides above 1";
  if (llvm::any_of(moving, [&](int64_t axis) {
        return !fitsIn32Bits(access.getStride(axis));
      }))
    return "a stride changes as the kernel runs, and may not fit in 32 bits";
  bool needsToSlide =
      axes[innerAxis] == WindowAxis::Slides ||
      (mayBeFar(access, innerAxis, facts) && !canBeFar(op, !moving.empty()));
  if (needsToSlide && !canSlideRows(access, innerAxis, facts))
    return "its rows are not known to end on a multiple of 16 bytes";
  return std::nullopt;
}
