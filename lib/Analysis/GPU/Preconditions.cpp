#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/KernelChecks.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Above the shared memory of any GPU.
static constexpr int64_t kMaxSharedBytes = int64_t{1} << 20;

static bool isWithin(int64_t value, int64_t least, int64_t most) {
  return least <= value && value <= most;
}

static bool isPowerOfTwoUpTo(int64_t value, int64_t most) {
  return isWithin(value, 1, most) && llvm::isPowerOf2_64(value);
}

static bool isAxisOf(Type tile, int64_t axis) {
  return isWithin(axis, 0, std::ssize(tile::getTileShape(tile)) - 1);
}

static bool isCoreType(Type type, Operation *producer) {
  // These name shared memory, which control flow cannot carry.
  if (isa<BufferType, RingType, MbarrierType, TensorMapType>(type))
    return isa<TileGPUDialect>(producer->getDialect());
  if (isa<tile::TokenType, tile::TensorViewType, tile::TileViewType>(type))
    return true;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor &&
      (tensor.getRank() == 0 ||
       (tensor.getEncoding() && !isa<LayoutAttr>(tensor.getEncoding()))))
    return false;
  return tile::isScalarOrTile(type) && !getElementTypeOrSelf(type).isIndex();
}

/// One of the instructions that --tile-gpu-lower-protocol writes.
static bool isProtocolOp(Operation *op) {
  return isThreadOp(op) &&
         op->getParentOfType<tile::EntryOp>()->hasAttr(kProtocolLoweredAttr);
}

static LogicalResult checkOpAndTypes(Operation *op) {
  if (isProtocolOp(op))
    return success();
  if (!isa_and_present<TileGPUDialect>(op->getDialect()) &&
      failed(tile::verifyKnownOp(op)))
    return failure();
  SmallVector<Type> types(op->getResultTypes());
  for (Region &region : op->getRegions())
    if (!region.empty())
      llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types) {
    if (tile::isScalarOrTile(type) &&
        failed(tile::verifyTileType([&] { return op->emitOpError(); }, type)))
      return failure();
    if (!isCoreType(type, op))
      return emitError(op->getLoc())
             << "'" << op->getName() << "' has a value of type " << type
             << ", which the lowering does not know; run --tile-decompose "
                "first";
  }
  return success();
}

static bool fits(Operation *op, ScheduleAttr) { return isa<tile::EntryOp>(op); }

static bool fits(Operation *op, ResourcesAttr resources) {
  constexpr int64_t kMaxRegisters = 255;
  return isa<tile::EntryOp>(op) &&
         isWithin(resources.getRegisters(), 1, kMaxRegisters) &&
         isWithin(resources.getComputeRegisters(), 1, kMaxRegisters) &&
         isWithin(resources.getCopyRegisters(), 0, kMaxRegisters);
}

static bool canDescribeToTma(Operation *op, int64_t innerAxis) {
  std::optional<ViewAccess> access = ViewAccess::of(op);
  return access && isAxisOf(access->getTile(), innerAxis) &&
         !access->type.getSparseAxis();
}

static bool fits(Operation *op, StreamAttr stream) {
  return tile::isLoad(op) && !op->getParentOfType<RolesOp>() &&
         stream.getEngine() <= CopyEngine::CpAsync &&
         isWithin(stream.getStages(), 1, kMaxStages) &&
         isPowerOfTwoUpTo(stream.getParts(), kMaxPieces) &&
         isWithin(stream.getRing(), 0, INT32_MAX) &&
         isAxisOf(op->getResult(0).getType(), stream.getInnerAxis()) &&
         (stream.getEngine() != CopyEngine::Tma ||
          canDescribeToTma(op, stream.getInnerAxis()));
}

static bool fits(Operation *op, BulkStoreAttr store) {
  return (isa<tile::StoreViewOp>(op) || isBulkSum(op)) &&
         canDescribeToTma(op, store.getInnerAxis());
}

static bool fits(Operation *op, AccessAttr access) {
  std::optional<ViewAccess> view = ViewAccess::of(op);
  Value pointers = getPointers(op);
  if (!view && !pointers)
    return false;
  Type tile = view ? view->getTile() : tile::getPointeeTile(pointers.getType());
  bool isScalar = tile::getTileShape(tile).empty();
  return (isScalar || isAxisOf(tile, access.getAxis())) &&
         isPowerOfTwoUpTo(access.getWidth(),
                          isScalar ? 1
                                   : kMaxAccessBytes / getElementBytes(tile)) &&
         isPowerOfTwoUpTo(access.getMaskRun(), access.getWidth());
}

static bool fits(Operation *op, MmaAttr mma) {
  if (!isMma(op))
    return false;
  if (isa<ScaledMmaOp, tile::MmaFScaledOp>(op) &&
      (isa<tile::MmaFScaledOp>(op) || mma.getSlices() != 1 ||
       mma.getPath() == MmaPath::Wgmma || mma.getPath() == MmaPath::Fma))
    return false;
  Type lhs = op->getOperand(0).getType();
  return isPowerOfTwoUpTo(mma.getSlices(), tile::getTileShape(lhs).back()) &&
         (mma.getPath() == MmaPath::Fma ||
          !isa<Float32Type, Float64Type>(getElementTypeOrSelf(lhs)));
}

static bool fits(Operation *op, AllocationAttr allocation) {
  return isWithin(allocation.getOffset(), 0, kMaxSharedBytes) &&
         isWithin(allocation.getBytes(), isa<tile::EntryOp>(op) ? 0 : 1,
                  kMaxSharedBytes);
}

/// Checks the attribute that `op` has under `key`, if it has one.
template <typename Attr>
static LogicalResult checkPart(Operation *op, StringRef key = Attr::kKey) {
  Attribute found = op->getDiscardableAttr(key);
  if (!found || (isa<Attr>(found) && fits(op, cast<Attr>(found))))
    return success();
  return emitError(op->getLoc())
         << key << " = " << found << " does not fit '" << op->getName() << "'";
}

static LogicalResult checkPlan(Operation *op) {
  return success(op->getDiscardableAttrDictionary().empty() ||
                 (succeeded(checkPart<ScheduleAttr>(op)) &&
                  succeeded(checkPart<ResourcesAttr>(op)) &&
                  succeeded(checkPart<StreamAttr>(op)) &&
                  succeeded(checkPart<BulkStoreAttr>(op)) &&
                  succeeded(checkPart<AccessAttr>(op)) &&
                  succeeded(checkPart<MmaAttr>(op)) &&
                  succeeded(checkPart<AllocationAttr>(op)) &&
                  succeeded(checkPart<AllocationAttr>(op, kBarriersKey)) &&
                  succeeded(checkPart<AllocationAttr>(op, tmem::kColumnsKey))));
}

namespace {
/// The rules that relate one op to others.
class PlaceChecker {
public:
  explicit PlaceChecker(tile::EntryOp kernel) : kernel(kernel) {}

  LogicalResult check(Operation *op) {
    std::optional<StringRef> rule = findBrokenRule(op);
    return rule ? emitError(op->getLoc())
                      << "'" << op->getName() << "' " << *rule
                : success();
  }

private:
  std::optional<StringRef> findBrokenRule(Operation *op);

  tile::EntryOp kernel;
  bool hasRoles = false;
  DenseMap<int64_t, std::pair<Type, StreamAttr>> rings;
};
} // namespace

std::optional<StringRef> PlaceChecker::findBrokenRule(Operation *op) {
  if (op != kernel && isa<tile::EntryOp, tile::GlobalOp>(op))
    return "cannot be inside a kernel";
  if (auto stream = getPlan<StreamAttr>(op)) {
    std::pair buffers(op->getResult(0).getType(), stream);
    if (rings.try_emplace(stream.getRing(), buffers).first->second != buffers)
      return "shares a ring with a load of another type or plan";
  }
  if (isa<RolesOp, RingOp, LogicalGridOp, TmemAllocOp>(op) &&
      (op->getParentOp() != kernel || hasRoles))
    return "must be at the top level of the kernel, with no roles before it";
  auto roles = op->getParentOfType<RolesOp>();
  if (isa<RestrideOp>(op) && !roles)
    return "must be in a role";
  if (isa<AllGatherOp>(op) &&
      (getRole(op) != 0 ||
       op->getNumResults() != op->getNumOperands() * getSpread(kernel)))
    return "must be in the computing role, with results for each block that "
           "shares the tile block";
  if (op == kernel && !isPowerOfTwoUpTo(getSpread(kernel), kMaxClusterBlocks))
    return "has a number of blocks in 'tile_gpu.spread' that no cluster has";
  if (isa<WgmmaOp>(op) && roles &&
      roles.getFirstWarp(getRole(op)) % tile::kWarpsPerGroup != 0)
    return "must be in a role that starts with a warp group";
  if (isa<TmemLoadOp, TmemStoreOp>(op) &&
      (!roles || getRole(op) != 0 || !tmem::suitsWarps(roles.getWarps()[0])))
    return "must be in a computing role of 4 or 8 warps";
  if (isa<Tcgen05MmaOp>(op) && (getRole(op) == 0 || getNumWarps(op) != 1))
    return "must be in a further role of one warp";
  if (!isa<TmemLoadOp, TmemStoreOp, Tcgen05MmaOp>(op) &&
      llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto buffer = dyn_cast<BufferType>(type);
        return buffer && buffer.isInTensorMemory();
      }))
    return "cannot reach tensor memory";
  if (auto ring = dyn_cast<RingOp>(op); ring && ring.getStages() > kMaxStages)
    return "has too many stages";
  if (isa<RolesOp>(op)) {
    hasRoles = true;
    auto resources = getPlan<ResourcesAttr>(kernel);
    if (!resources || resources.getWarps() != cast<RolesOp>(op).getWarps()[0])
      return "needs a plan with the warps of its first role";
  }
  return std::nullopt;
}

LogicalResult tile_gpu::checkPreconditions(tile::EntryOp kernel) {
  PlaceChecker places(kernel);
  return tile::checkEach(kernel, [&](Operation *op) {
    return success(succeeded(checkOpAndTypes(op)) && succeeded(checkPlan(op)) &&
                   succeeded(places.check(op)));
  });
}

LogicalResult tile_gpu::requireMark(tile::EntryOp kernel, StringRef mark,
                                    StringRef pass) {
  if (kernel->hasAttr(mark))
    return success();
  return emitError(kernel.getLoc())
         << "kernel '" << kernel.getName() << "' needs --" << pass << " first";
}

LogicalResult tile_gpu::restructure(
    tile::EntryOp kernel,
    function_ref<LogicalResult(tile::EntryOp, const Schedule &)> step) {
  if (failed(checkPreconditions(kernel)))
    return failure();
  if (getPlan<ResourcesAttr>(kernel))
    return success();
  FailureOr<Schedule> schedule = requireSchedule(kernel);
  return failed(schedule) ? failure() : step(kernel, *schedule);
}
