// Uses Tile as a project's own bindings do: through mlir-c alone.

#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Pass.h"
#include "tile-c/Dialect.h"

#include <stdio.h>

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void report(MlirStringRef message, void *unused) {
  fwrite(message.data, 1, message.length, stderr);
}

static void showTypes(MlirContext context, MlirLocation loc) {
  const int64_t any = mlirShapedTypeGetDynamicSize();
  const int64_t shape[] = {any, 64}, strides[] = {any, 1};
  const int64_t tile[] = {16, 32}, swap[] = {1, 0}, steps[] = {8, 32};
  const MlirType f32 = mlirF32TypeGet(context);
  const MlirType pointer = mlirTilePointerTypeGet(loc, f32);
  const MlirType array = mlirTileTensorViewTypeGet(loc, 2, shape, strides, f32);
  const MlirType types[] = {
      pointer,
      mlirTileTokenTypeGet(context),
      array,
      mlirTilePartitionViewTypeGet(loc, 2, tile, array,
                                   MlirTilePaddingUnspecified, NULL),
      mlirTileStridedViewTypeGet(loc, 2, tile, array, MlirTilePaddingNegInf,
                                 swap, steps),
      mlirTileGatherScatterViewTypeGet(loc, 2, tile, array, MlirTilePaddingZero,
                                       1)};
  for (size_t index = 0; index < sizeof types / sizeof *types; ++index) {
    const MlirType type = types[index];
    fprintf(stderr, "%d%d%d%d ", mlirTypeIsATilePointer(type),
            mlirTypeIsATileToken(type), mlirTypeIsATileTensorView(type),
            mlirTypeIsATileView(type));
    mlirTypeDump(type);
  }
  mlirTypeDump(mlirTilePointerTypeGetPointee(pointer));
  mlirTypeDump(mlirTileViewTypeGetTile(types[3]));

  const int64_t odd[] = {16, 24};
  fprintf(stderr, "null: %d\n",
          mlirTypeIsNull(mlirTilePartitionViewTypeGet(
              loc, 2, odd, array, MlirTilePaddingZero, NULL)));
  fprintf(stderr, "null: %d\n",
          mlirTypeIsNull(mlirTilePartitionViewTypeGet(
              loc, 2, tile, pointer, MlirTilePaddingZero, NULL)));
}

static void showAttributes(MlirLocation loc) {
  const int64_t zero = 0, four = 4, runs[] = {2, 8};
  mlirAttributeDump(mlirTileDivByAttrGet(loc, 16, NULL, NULL));
  mlirAttributeDump(mlirTileDivByAttrGet(loc, 16, &four, &zero));
  mlirAttributeDump(mlirTileBoundedAttrGet(loc, NULL, &four));
  mlirAttributeDump(mlirTileSameElementsAttrGet(loc, 2, runs));
  fprintf(stderr, "null: %d\n", !mlirTileBoundedAttrGet(loc, &four, &zero).ptr);
}

static bool runPasses(MlirContext context, const char *path) {
  const MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirTileRegisterAllDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
  mlirRegisterTilePasses();
  mlirRegisterTilePasses();

  const MlirModule module = mlirModuleCreateParseFromFile(context, text(path));
  if (mlirModuleIsNull(module))
    return false;
  const MlirOperation op = mlirModuleGetOperation(module);
  const MlirPassManager passes = mlirPassManagerCreate(context);
  const bool isLowered =
      mlirLogicalResultIsSuccess(mlirParsePassPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          text("builtin.module(tile-to-nvvm)"), report, NULL)) &&
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op));
  mlirOperationDump(op);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  return isLowered;
}

int main(int argc, char **argv) {
  const MlirContext context = mlirContextCreate();
  const MlirDialectHandle handle = mlirGetDialectHandle__tile__();
  report(mlirDialectHandleGetNamespace(handle), NULL);
  fprintf(stderr, " %d",
          mlirContextIsRegisteredOperation(context, text("tile.entry")));
  mlirDialectHandleLoadDialect(handle, context);
  fprintf(stderr, " %d\n",
          mlirContextIsRegisteredOperation(context, text("tile.entry")));

  const MlirLocation loc =
      mlirLocationFileLineColGet(context, text("front.c"), 7, 1);
  showTypes(context, loc);
  showAttributes(loc);
  const bool isLowered = argc == 2 && runPasses(context, argv[1]);
  mlirContextDestroy(context);
  return !isLowered;
}
