/*
 * The `tile` dialect for MLIR's own C API, and so for a project's own bindings.
 * Ops are built with mlir-c/IR.h, as for any dialect.
 *
 * These functions are in Tile::Compiler, and work on the objects of the shared
 * MLIR that it links. The wheel's library, whose MLIR is hidden, lacks them.
 *
 * A constructor that takes a location checks its arguments. If they are wrong
 * it emits a diagnostic there, and gives null. Each loads the dialect.
 */

#ifndef TILE_C_DIALECT_H
#define TILE_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Tile, tile);

/* Adds `tile`, and every dialect that a kernel or its lowering may hold. */
MLIR_CAPI_EXPORTED void
mlirTileRegisterAllDialects(MlirDialectRegistry registry);

/* Makes Tile's passes and pipelines known to mlirParsePassPipeline. It may be
 * called again. */
MLIR_CAPI_EXPORTED void mlirRegisterTilePasses(void);

/* !tile.ptr */
MLIR_CAPI_EXPORTED MlirType mlirTilePointerTypeGet(MlirLocation loc,
                                                   MlirType pointee);
MLIR_CAPI_EXPORTED bool mlirTypeIsATilePointer(MlirType type);
MLIR_CAPI_EXPORTED MlirType mlirTilePointerTypeGetPointee(MlirType type);

/* !tile.token */
MLIR_CAPI_EXPORTED MlirType mlirTileTokenTypeGet(MlirContext context);
MLIR_CAPI_EXPORTED bool mlirTypeIsATileToken(MlirType type);

/* !tile.tensor_view. A `?` is mlirShapedTypeGetDynamicSize(). */
MLIR_CAPI_EXPORTED MlirType mlirTileTensorViewTypeGet(MlirLocation loc,
                                                      intptr_t rank,
                                                      const int64_t *shape,
                                                      const int64_t *strides,
                                                      MlirType element);
MLIR_CAPI_EXPORTED bool mlirTypeIsATileTensorView(MlirType type);

/* What a load through a view gives past the array's edge. */
/* NOLINTNEXTLINE(performance-enum-size): C99 cannot size an enum. */
typedef enum MlirTilePadding {
  MlirTilePaddingUnspecified = -1,
  MlirTilePaddingZero,
  MlirTilePaddingNegZero,
  MlirTilePaddingNaN,
  MlirTilePaddingPosInf,
  MlirTilePaddingNegInf
} MlirTilePadding;

/* The three views by tiles. Each array has `rank` elements. With a null
 * `dimMap`, tile axes are the tensor's. */
MLIR_CAPI_EXPORTED MlirType mlirTilePartitionViewTypeGet(
    MlirLocation loc, intptr_t rank, const int64_t *tileShape,
    MlirType tensorView, MlirTilePadding padding, const int64_t *dimMap);
MLIR_CAPI_EXPORTED MlirType mlirTileStridedViewTypeGet(
    MlirLocation loc, intptr_t rank, const int64_t *tileShape,
    MlirType tensorView, MlirTilePadding padding, const int64_t *dimMap,
    const int64_t *steps);
MLIR_CAPI_EXPORTED MlirType mlirTileGatherScatterViewTypeGet(
    MlirLocation loc, intptr_t rank, const int64_t *tileShape,
    MlirType tensorView, MlirTilePadding padding, int64_t sparseDim);
MLIR_CAPI_EXPORTED bool mlirTypeIsATileView(MlirType type);
/* The tensor that a load through such a view gives. */
MLIR_CAPI_EXPORTED MlirType mlirTileViewTypeGetTile(MlirType type);

/* The predicates of tile.assume. A null pointer leaves its field out. The
 * dialect's enums, such as the memory order, are i32 attributes with the
 * numbers of TileAttrs.td. */
MLIR_CAPI_EXPORTED MlirAttribute mlirTileDivByAttrGet(MlirLocation loc,
                                                      uint64_t divisor,
                                                      const int64_t *every,
                                                      const int64_t *along);
MLIR_CAPI_EXPORTED MlirAttribute mlirTileBoundedAttrGet(MlirLocation loc,
                                                        const int64_t *lower,
                                                        const int64_t *upper);
MLIR_CAPI_EXPORTED MlirAttribute mlirTileSameElementsAttrGet(
    MlirLocation loc, intptr_t rank, const int64_t *runs);

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_DIALECT_H */
