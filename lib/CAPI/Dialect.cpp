#include "tile-c/Dialect.h"
#include "TileDialect/Compiler/Registration.h"
#include "TileDialect/Dialect/Tile/TileTypes.h"
#include "mlir/CAPI/Registration.h"

using namespace mlir;
using namespace mlir::tile;

// NOLINTNEXTLINE(readability-identifier-naming)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Tile, tile, TileDialect)

void mlirTileRegisterAllDialects(MlirDialectRegistry registry) {
  registerDialects(*unwrap(registry));
}

void mlirRegisterTilePasses() { registerPasses(); }

template <typename AttrOrType, typename... Fields>
static auto getChecked(MlirLocation loc, Fields... fields) {
  MLIRContext *context = unwrap(loc).getContext();
  context->loadDialect<TileDialect>();
  return wrap(AttrOrType::getChecked(
      mlir::detail::getDefaultDiagnosticEmitFn(unwrap(loc)), context,
      fields...));
}

MlirType mlirTilePointerTypeGet(MlirLocation loc, MlirType pointee) {
  return getChecked<PointerType>(loc, unwrap(pointee));
}

bool mlirTypeIsATilePointer(MlirType type) {
  return isa<PointerType>(unwrap(type));
}

MlirType mlirTilePointerTypeGetPointee(MlirType type) {
  return wrap(cast<PointerType>(unwrap(type)).getPointee());
}

MlirType mlirTileTokenTypeGet(MlirContext context) {
  unwrap(context)->loadDialect<TileDialect>();
  return wrap(TokenType::get(unwrap(context)));
}

bool mlirTypeIsATileToken(MlirType type) {
  return isa<TokenType>(unwrap(type));
}

MlirType mlirTileTensorViewTypeGet(MlirLocation loc, intptr_t rank,
                                   const int64_t *shape, const int64_t *strides,
                                   MlirType element) {
  return getChecked<TensorViewType>(loc, ArrayRef(shape, rank), unwrap(element),
                                    ArrayRef(strides, rank));
}

bool mlirTypeIsATileTensorView(MlirType type) {
  return isa<TensorViewType>(unwrap(type));
}

template <typename View, typename... Fields>
static MlirType getView(MlirLocation loc, ArrayRef<int64_t> tileShape,
                        MlirType tensorView, MlirTilePadding padding,
                        Fields... fields) {
  static_assert(MlirTilePaddingNegInf == getMaxEnumValForPadding());
  auto array = dyn_cast_if_present<TensorViewType>(unwrap(tensorView));
  if (!array) {
    emitError(unwrap(loc)) << "a view needs a tensor view, not "
                           << unwrap(tensorView);
    return {};
  }
  return getChecked<View>(loc, tileShape, array, symbolizePadding(padding),
                          fields...);
}

static SmallVector<int64_t> getDimMap(const int64_t *dimMap, intptr_t rank) {
  return dimMap ? llvm::to_vector(ArrayRef(dimMap, rank))
                : llvm::to_vector(llvm::seq<int64_t>(rank));
}

MlirType mlirTilePartitionViewTypeGet(MlirLocation loc, intptr_t rank,
                                      const int64_t *tileShape,
                                      MlirType tensorView,
                                      MlirTilePadding padding,
                                      const int64_t *dimMap) {
  return getView<PartitionViewType>(loc, ArrayRef(tileShape, rank), tensorView,
                                    padding,
                                    ArrayRef<int64_t>(getDimMap(dimMap, rank)));
}

MlirType mlirTileStridedViewTypeGet(MlirLocation loc, intptr_t rank,
                                    const int64_t *tileShape,
                                    MlirType tensorView,
                                    MlirTilePadding padding,
                                    const int64_t *dimMap,
                                    const int64_t *steps) {
  return getView<StridedViewType>(
      loc, ArrayRef(tileShape, rank), tensorView, padding,
      ArrayRef<int64_t>(getDimMap(dimMap, rank)), ArrayRef(steps, rank));
}

MlirType mlirTileGatherScatterViewTypeGet(MlirLocation loc, intptr_t rank,
                                          const int64_t *tileShape,
                                          MlirType tensorView,
                                          MlirTilePadding padding,
                                          int64_t sparseDim) {
  return getView<GatherScatterViewType>(loc, ArrayRef(tileShape, rank),
                                        tensorView, padding, sparseDim);
}

bool mlirTypeIsATileView(MlirType type) {
  return isa<TileViewType>(unwrap(type));
}

MlirType mlirTileViewTypeGetTile(MlirType type) {
  auto view = cast<TileViewType>(unwrap(type));
  return wrap(
      getTileType(view.getTileShape(), view.getTensorView().getElementType()));
}

static std::optional<int64_t> getOptional(const int64_t *number) {
  return number ? std::optional(*number) : std::nullopt;
}

MlirAttribute mlirTileDivByAttrGet(MlirLocation loc, uint64_t divisor,
                                   const int64_t *every, const int64_t *along) {
  return getChecked<DivByAttr>(loc, divisor, getOptional(every),
                               getOptional(along));
}

MlirAttribute mlirTileBoundedAttrGet(MlirLocation loc, const int64_t *lower,
                                     const int64_t *upper) {
  return getChecked<BoundedAttr>(loc, getOptional(lower), getOptional(upper));
}

MlirAttribute mlirTileSameElementsAttrGet(MlirLocation loc, intptr_t rank,
                                          const int64_t *runs) {
  return getChecked<SameElementsAttr>(loc, ArrayRef(runs, rank));
}
