// What upstream's host lowering calls for memory, streams and launches, on
// device 0. It stands in for libmlir_cuda_runtime.so, which only an MLIR that
// was built with CUDA has. Any failure ends the program.

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// The driver's functions, so that no CUDA header is needed.
// NOLINTBEGIN(readability-identifier-naming)
int cuInit(unsigned flags);
int cuGetErrorName(int result, const char **name);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuModuleLoadData(void **module, const void *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamSynchronize(void *stream);
int cuStreamDestroy_v2(void *stream);
int cuMemAlloc_v2(void **address, size_t bytes);
int cuMemFree_v2(void *address);
int cuMemcpyAsync(void *to, void *from, size_t bytes, void *stream);
int cuLaunchKernel(void *function, unsigned gridX, unsigned gridY,
                   unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, void *stream,
                   void **arguments, void **extra);
// NOLINTEND(readability-identifier-naming)

static void check(int result, const char *call) {
  if (result == 0)
    return;
  const char *name = NULL;
  cuGetErrorName(result, &name);
  fprintf(stderr, "%s: error %d %s\n", call, result, name ? name : "");
  exit(2);
}
#define CHECK(call) check(call, #call)

// Modules are loaded before `main` starts, and on its thread.
void *mgpuModuleLoad(const void *image, size_t bytes) {
  void *context = NULL, *module = NULL;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoadData(&module, image));
  return module;
}

// This comes at exit, when the driver may have shut down already.
void mgpuModuleUnload(void *module) {}

void *mgpuModuleGetFunction(void *module, const char *name) {
  void *function = NULL;
  CHECK(cuModuleGetFunction(&function, module, name));
  return function;
}

void mgpuLaunchKernel(void *function, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, int32_t sharedBytes, void *stream,
                      void **arguments, void **extra, size_t count) {
  CHECK(cuLaunchKernel(function, gridX, gridY, gridZ, blockX, blockY, blockZ,
                       sharedBytes, stream, arguments, extra));
}

void *mgpuStreamCreate(void) {
  void *stream = NULL;
  CHECK(cuStreamCreate(&stream, 0));
  return stream;
}

void mgpuStreamSynchronize(void *stream) { CHECK(cuStreamSynchronize(stream)); }

void mgpuStreamDestroy(void *stream) { CHECK(cuStreamDestroy_v2(stream)); }

void *mgpuMemAlloc(uint64_t bytes, void *stream, bool isHostShared) {
  void *address = NULL;
  if (isHostShared) {
    fputs("mgpu.c does not allocate `host_shared` memory\n", stderr);
    exit(2);
  }
  CHECK(cuMemAlloc_v2(&address, bytes));
  return address;
}

void mgpuMemFree(void *address, void *stream) {
  CHECK(cuStreamSynchronize(stream));
  CHECK(cuMemFree_v2(address));
}

void mgpuMemcpy(void *to, void *from, size_t bytes, void *stream) {
  CHECK(cuMemcpyAsync(to, from, bytes, stream));
}
