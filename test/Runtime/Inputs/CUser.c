/* Uses the API from C99, wrongly and rightly, and prints each answer. */

#include "tile-c/Runtime.h"

#include <stdio.h>

static void report(const char *what, TileRtStatus status) {
  printf("%s: %d %s\n", what, (int)status, status ? tileRtGetLastError() : "");
}

int main(int argc, char **argv) {
  static char cubin[4096];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file)
    return 2;
  const size_t bytes = fread(cubin, 1, sizeof(cubin), file);
  fclose(file);

  TileRtStream stream = NULL;
  TileRtModule module = NULL;
  TileRtKernel kernel = NULL;
  void *address = NULL;
  report("stream", tileRtStreamCreate(0, 1, &stream));
  report("null cubin", tileRtModuleLoad(0, NULL, bytes, &module));
  report("load", tileRtModuleLoad(0, cubin, bytes, &module));
  report("null name", tileRtModuleGetKernel(module, NULL, &kernel));
  report("kernel", tileRtModuleGetKernel(module, "scale", &kernel));
  report("kind", tileRtMemoryAllocate(stream, 3, 64, &address));
  report("allocate",
         tileRtMemoryAllocate(stream, TILE_RT_MEMORY_POOL, 64, &address));
  report("copy", tileRtMemoryCopy(stream, NULL, address, 64));

  const float factor = 2;
  TileRtArgument arguments[] = {{(const void *)&address, sizeof(address)},
                                {&factor, sizeof(factor)}};
  TileRtLaunchConfig config = {.grid = {4, 1, 1}, .block = {32, 1, 1}};
  report("launch", tileRtLaunch(stream, &config, kernel, arguments, 2));
  report("count", tileRtLaunch(stream, &config, kernel, arguments, 1));
  report("null stream", tileRtLaunch(NULL, &config, kernel, arguments, 2));
  report("null config", tileRtLaunch(stream, NULL, kernel, arguments, 2));
  report("null kernel", tileRtLaunch(stream, &config, NULL, arguments, 2));
  report("null arguments", tileRtLaunch(stream, &config, kernel, NULL, 2));
  config.cluster = (TileRtDim3){3, 1, 1};
  report("cluster", tileRtLaunch(stream, &config, kernel, arguments, 2));
  config.grid.y = 0;
  report("grid", tileRtLaunch(stream, &config, kernel, arguments, 2));
  config.flags = 4;
  report("flags", tileRtLaunch(stream, &config, kernel, arguments, 2));
  arguments[1].value = NULL;
  report("null value", tileRtLaunch(stream, &config, kernel, arguments, 2));

  report("free", tileRtMemoryFree(stream, TILE_RT_MEMORY_POOL, address));
  tileRtModuleDestroy(module);
  tileRtStreamDestroy(stream);
  tileRtModuleDestroy(NULL);
  tileRtStreamDestroy(NULL);
  tileRtEventDestroy(NULL);
  return 0;
}
