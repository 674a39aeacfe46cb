#include "tile-c/Compiler.h"

#include <stdio.h>
#include <stdlib.h>

static const TileLocation here = {"front.c", 7, 1};

static void printError(void) {
  const TileDiagnostic *error = tileGetDiagnostic(0);
  if (error->location.file)
    printf("%s:%u: ", error->location.file, error->location.line);
  printf("%s\n", error->message);
}

static void require(bool succeeded) {
  if (succeeded)
    return;
  printError();
  exit(EXIT_FAILURE);
}

static void expectError(bool succeeded) {
  if (succeeded)
    exit(EXIT_FAILURE);
  printError();
}

/* Gives the store. */
static TileOp buildKernel(TileModule module) {
  TilePlace top = {NULL, NULL};
  require(tileOpGetRegion(module, tileModuleGetOp(module), 0, &top.block));
  const char *parameters[] = {"!tile.ptr<f32>", "f32"};
  const TilePlace body = {tileBlockCreate(module, top, parameters, 2, here),
                          NULL};
  const TileValue operands[] = {tileBlockGetArgument(module, body.block, 0),
                                tileBlockGetArgument(module, body.block, 1)};
  const char *token = "!tile.token";
  const TileNamedAttribute access[] = {
      {"order", "0 : i32"}, {"operandSegmentSizes", "array<i32: 1, 1, 0, 0>"}};
  TileOp store = tileOpCreate(module, body,
                              &(TileOpSpec){"tile.store_ptr_tko", here,
                                            operands, 2, &token, 1, access, 2});
  require(store);
  require(tileOpCreate(module, body, &(TileOpSpec){"tile.return", here}));

  const TileNamedAttribute header[] = {
      {"sym_name", "\"put\""},
      {"function_type", "(!tile.ptr<f32>, f32) -> ()"}};
  const TileOpSpec entry = {"tile.entry", here, .attributes = header, 2,
                            &body.block,  1};
  require(tileOpCreate(module, top, &entry));
  expectError(tileOpCreate(module, top, &(TileOpSpec){"tile.nothing", here}));
  expectError(tileOpCreate(module, top, &entry));
  expectError(tileOpCreate(module, (TilePlace){top.block, store}, &entry));
  return store;
}

int main(void) {
  TileModule module = tileModuleCreate();
  TileOp store = buildKernel(module);
  const TileKernelInfo *kernels = NULL;
  size_t count = 0;
  require(tileModuleGetKernels(module, &kernels, &count));
  printf("%s(%s, %s)\n", kernels->name, kernels->parameterTypes[0],
         kernels->parameterTypes[1]);

  float stored = 0;
  TileArgument arguments[] = {
      {TILE_ARGUMENT_BUFFER, .buffer = &stored, sizeof(stored)},
      {TILE_ARGUMENT_FLOAT, .real = 2.5}};
  const TileRun run = {TILE_EXECUTOR_SIMULATOR, "put", {1, 1, 1}, arguments, 2};
  require(tileRunOnCpu(module, NULL, &run));
  printf("stored %g\n", stored);
  arguments[0].kind = TILE_ARGUMENT_READ_ONLY_BUFFER;
  arguments[1].real = 4;
  expectError(tileRunOnCpu(module, NULL, &run));
  printf("still %g\n", stored);
  arguments[0].kind = TILE_ARGUMENT_INTEGER;
  expectError(tileRunOnCpu(module, NULL, &run));

  TileCompileOptions options = {"sm_80", .optLevel = 3,
                                TILE_COMPILE_KEEP_STAGES |
                                    TILE_COMPILE_KEEP_CANDIDATES};
  TileCompilation compiled = tileCompile(module, &options);
  require(compiled);
  printf("%.3s, %s, %s\n",
         (const char *)tileCompilationGetCubin(compiled, &count) + 1,
         tileCompilationGetResources(compiled, 0)->kernel,
         tileCompilationGetStage(compiled, 0)->name);
  options.schedules = tileCompilationGetCandidate(compiled, 0)->request;
  TileCompilation again = tileCompile(module, &options);
  require(again);
  printf("%.19s\n", tileCompilationGetCandidate(again, 0)->schedule);
  tileCompilationDestroy(again);
  tileCompilationDestroy(compiled);
  options.schedules = "nonsense";
  expectError(tileCompile(module, &options));

  expectError(tileOpGetResult(module, store, 1));
  expectError(tileOpErase(module, NULL));
  require(tileModuleRunPasses(module, "cse"));
  expectError(tileOpErase(module, store));
  tileModuleDestroy(module);
  return EXIT_SUCCESS;
}
