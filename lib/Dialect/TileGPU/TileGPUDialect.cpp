// The dialect with its attributes and types.

#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static ParseResult parseBases(AsmParser &parser, SmallVector<uint32_t> &bases) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(bases.emplace_back());
  });
}

static void printBases(AsmPrinter &printer, ArrayRef<uint32_t> bases) {
  printer << '[' << bases << ']';
}

#include "TileDialect/Dialect/TileGPU/TileGPUDialect.cpp.inc"
#include "TileDialect/Dialect/TileGPU/TileGPUEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "TileDialect/Dialect/TileGPU/TileGPUTypes.cpp.inc"

namespace {
/// Layouts are long, so they print once, at the top of the file.
struct Aliases final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &out) const override {
    if (!isa<LayoutAttr>(attr))
      return AliasResult::NoAlias;
    out << "layout";
    return AliasResult::FinalAlias;
  }

  AliasResult getAlias(Type type, raw_ostream &out) const override {
    if (!isa<BufferType>(type))
      return AliasResult::NoAlias;
    out << "buffer";
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGPUDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "TileDialect/Dialect/TileGPU/TileGPUAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "TileDialect/Dialect/TileGPU/TileGPUTypes.cpp.inc"
      >();
  registerOps();
  addInterfaces<Aliases>();
}

LogicalResult
ResourcesAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      int64_t warps, int64_t copyWarps, int64_t, int64_t,
                      int64_t, int64_t, int64_t cluster, bool) {
  if (cluster > kMaxClusterBlocks || !llvm::isPowerOf2_64(cluster) ||
      cluster < 1)
    return emitError() << "cluster must be a power of two up to "
                       << kMaxClusterBlocks;
  if (warps > 0 && copyWarps >= 0 && warps + copyWarps <= tile::kMaxWarps &&
      llvm::isPowerOf2_64(warps) && (copyWarps & (copyWarps - 1)) == 0)
    return success();
  return emitError() << "roles have " << warps << " and " << copyWarps
                     << " warps; expected powers of two, at most "
                     << tile::kMaxWarps << " together";
}

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 RankedTensorType tile,
                                 ArrayRef<uint32_t> offsets,
                                 MemorySpace space) {
  if (!tile::isScalarOrTile(tile))
    return emitError() << tile << " is not a tile";
  if (space == MemorySpace::Tensor)
    return tmem::isLayoutOf(tile, offsets) ? success()
                                           : emitError()
                                                 << "tensor memory cannot hold "
                                                 << tile << " at these offsets";
  LinearMap map{BitList(offsets)};
  if (map.getNumBits() == getIndexSpace(tile).getNumBits() &&
      map.getRank() == map.getNumBits() &&
      map.getOutputMask() == getBytes(tile) - getElementBytes(tile))
    return success();
  return emitError() << "offsets do not give each element of " << tile
                     << " a place of its own";
}
