/* Calls `chain` of sequences.mlir from C99, and prints what comes of it. */

#include "tile-c/Runtime.h"

#include <stdio.h>

#define CHECK(call)                                                            \
  if ((call) != TILE_RT_SUCCESS)                                               \
  return puts(tileRtGetLastError()), 1

static char cubin[1 << 20];

int main(int argc, char **argv) {
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 2;
  const size_t size = fread(cubin, 1, sizeof(cubin), file);
  fclose(file);

  TileRtModule module;
  TileRtFunction chain;
  TileRtStream stream;
  float numbers[3] = {0, 1, 2};
  TileRtValue x = {NULL, TILE_RT_TYPE_F16, 1, {3}}, y;
  CHECK(tileRtModuleLoad(0, cubin, size, &module));
  CHECK(tileRtModuleGetFunction(module, "chain", &chain));
  CHECK(tileRtStreamCreate(0, 1, &stream));
  CHECK(tileRtMemoryAllocate(stream, TILE_RT_MEMORY_POOL, sizeof(numbers),
                             &x.data));
  CHECK(tileRtMemoryCopy(stream, x.data, numbers, sizeof(numbers)));
  if (tileRtCall(stream, chain, &x, 1, &y, 1, NULL) == TILE_RT_INVALID_ARGUMENT)
    puts(tileRtGetLastError());

  x.type = TILE_RT_TYPE_F32;
  CHECK(tileRtCall(stream, chain, &x, 1, &y, 1, NULL));
  tileRtModuleDestroy(module);
  CHECK(tileRtMemoryCopy(stream, numbers, y.data, sizeof(numbers)));
  CHECK(tileRtMemoryFree(stream, TILE_RT_MEMORY_POOL, x.data));
  CHECK(tileRtMemoryFree(stream, TILE_RT_MEMORY_POOL, y.data));
  CHECK(tileRtStreamSynchronize(stream));
  tileRtStreamDestroy(stream);
  printf("%d elements, the last %g\n", (int)y.shape[0], numbers[2]);
  return 0;
}
