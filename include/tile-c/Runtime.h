/* Loads and launches cubins: Tile's own, and those of nvcc or NVRTC.
 *
 * The library opens the CUDA driver on first use and works in each device's
 * primary context. A device is named by its ordinal. Every function may be
 * called from any thread, and only tileRtDeviceSetCurrent changes the thread's
 * current context. A handle must not be used once it is destroyed. */

#ifndef TILE_C_RUNTIME_H
#define TILE_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/* NOLINTBEGIN(performance-enum-size): C99 cannot size an enum. */

/* Errors */

typedef enum TileRtStatus {
  TILE_RT_SUCCESS = 0,
  /* The caller asked for something that cannot be done. Nothing was started. */
  TILE_RT_INVALID_ARGUMENT = 1,
  /* There is no driver, one too old, or no device. */
  TILE_RT_NO_DEVICE = 2,
  /* The cubin is damaged, or the device cannot run it. */
  TILE_RT_INVALID_CUBIN = 3,
  TILE_RT_OUT_OF_MEMORY = 4,
  /* Any other failure, such as a fault in an earlier kernel, or a driver that
   * does not start. */
  TILE_RT_DRIVER_ERROR = 5
} TileRtStatus;

/* The call, cause and remedy of this thread's latest failure. Valid until its
 * next failure. */
const char *tileRtGetLastError(void);

/* Devices */

/* Any other CUdevice_attribute may be asked for by its number. */
typedef enum TileRtProperty {
  TILE_RT_MAX_THREADS_PER_BLOCK = 1,
  TILE_RT_MULTIPROCESSOR_COUNT = 16,
  TILE_RT_L2_CACHE_BYTES = 38,
  TILE_RT_COMPUTE_CAPABILITY_MAJOR = 75,
  TILE_RT_COMPUTE_CAPABILITY_MINOR = 76,
  TILE_RT_HAS_COOPERATIVE_LAUNCH = 95,
  TILE_RT_MAX_SHARED_BYTES_PER_BLOCK = 97,
  TILE_RT_HAS_MEMORY_POOLS = 115,
  TILE_RT_HAS_CLUSTERS = 120
} TileRtProperty;

/* Fails with TILE_RT_NO_DEVICE, and the reason, rather than count 0. */
TileRtStatus tileRtGetDeviceCount(int *count);
/* The device of the thread's current context, or 0 if it has none. */
TileRtStatus tileRtGetCurrentDevice(int *device);
TileRtStatus tileRtDeviceSetCurrent(int device);
/* The name lives as long as the process. */
TileRtStatus tileRtDeviceGetName(int device, const char **name);
TileRtStatus tileRtDeviceGetProperty(int device, int property, int *value);
TileRtStatus tileRtDeviceGetMemory(int device, size_t *freeBytes,
                                   size_t *totalBytes);
TileRtStatus tileRtDeviceSynchronize(int device);

/* Streams and events */

typedef struct TileRtStreamImpl *TileRtStream;
typedef struct TileRtEventImpl *TileRtEvent;

/* A non-blocking stream does not wait for the default stream. */
TileRtStatus tileRtStreamCreate(int device, int nonBlocking,
                                TileRtStream *stream);
/* Wraps a CUstream of `device`, which stays the caller's. NULL is the default
 * stream. */
TileRtStatus tileRtStreamBorrow(int device, void *handle, TileRtStream *stream);
/* Work in the stream still completes. All destroy functions accept NULL. */
void tileRtStreamDestroy(TileRtStream stream);
/* The CUstream. */
void *tileRtStreamGetHandle(TileRtStream stream);
TileRtStatus tileRtStreamSynchronize(TileRtStream stream);
/* Whether the stream's work goes into a CUDA graph now, instead of running. */
TileRtStatus tileRtStreamIsCapturing(TileRtStream stream, int *capturing);
/* Later work in `stream` waits for the latest record of `event`. */
TileRtStatus tileRtStreamWait(TileRtStream stream, TileRtEvent event);
/* Calls `release` on `object`, from any thread, once the work now in `stream`
 * is done, or during a capture once the graph is gone. After a failure it has
 * been called already. */
TileRtStatus tileRtStreamRetain(TileRtStream stream, void *object,
                                void (*release)(void *object));

TileRtStatus tileRtEventCreate(int device, int timed, TileRtEvent *event);
void tileRtEventDestroy(TileRtEvent event);
TileRtStatus tileRtEventRecord(TileRtEvent event, TileRtStream stream);
TileRtStatus tileRtEventIsDone(TileRtEvent event, int *done);
TileRtStatus tileRtEventSynchronize(TileRtEvent event);
/* Waits for both events, which must be timed and recorded. */
TileRtStatus tileRtEventGetElapsed(TileRtEvent start, TileRtEvent end,
                                   float *milliseconds);

/* Memory */

typedef enum TileRtMemoryKind {
  /* Device memory, allocated and freed in stream order. */
  TILE_RT_MEMORY_POOL = 0,
  /* Device memory, for devices without pools. Freeing waits for the stream. */
  TILE_RT_MEMORY_SYNCHRONOUS = 1,
  /* Host memory that every device can access. Freeing waits for the stream. */
  TILE_RT_MEMORY_PINNED = 2
} TileRtMemoryKind;

/* Zero bytes give the address NULL, which may be freed. */
TileRtStatus tileRtMemoryAllocate(TileRtStream stream, TileRtMemoryKind kind,
                                  size_t bytes, void **address);
/* Frees after the work now in `stream`, and after each launch, copy and fill
 * that this library was given an address in the memory for, in whichever stream
 * or graph. */
TileRtStatus tileRtMemoryFree(TileRtStream stream, TileRtMemoryKind kind,
                              void *address);
/* Copies in stream order. Either side may be device or host memory. */
TileRtStatus tileRtMemoryCopy(TileRtStream stream, void *destination,
                              const void *source, size_t bytes);
TileRtStatus tileRtMemoryFill(TileRtStream stream, void *destination,
                              uint8_t value, size_t bytes);

/* Modules and kernels */

typedef struct TileRtModuleImpl *TileRtModule;
/* A kernel belongs to its module and lives as long. */
typedef struct TileRtKernelImpl *TileRtKernel;

typedef enum TileRtType {
  /* Only the size is known, as for all parameters of other compilers. */
  TILE_RT_TYPE_UNKNOWN = 0,
  TILE_RT_TYPE_POINTER = 1,
  TILE_RT_TYPE_I1 = 2,
  TILE_RT_TYPE_I8 = 3,
  TILE_RT_TYPE_I16 = 4,
  TILE_RT_TYPE_I32 = 5,
  TILE_RT_TYPE_I64 = 6,
  TILE_RT_TYPE_F16 = 7,
  TILE_RT_TYPE_BF16 = 8,
  TILE_RT_TYPE_F32 = 9,
  TILE_RT_TYPE_F64 = 10,
  TILE_RT_TYPE_TF32 = 11,
  TILE_RT_TYPE_F8E4M3FN = 12,
  TILE_RT_TYPE_F8E5M2 = 13
} TileRtType;

typedef struct TileRtParameter {
  size_t bytes;
  TileRtType type;
  /* What a TILE_RT_TYPE_POINTER points to. */
  TileRtType pointee;
} TileRtParameter;

/* The cubin is copied, and its ELF structure is checked. Damage inside a
 * section is left to the driver. */
TileRtStatus tileRtModuleLoad(int device, const void *cubin, size_t bytes,
                              TileRtModule *module);
/* The code stays loaded for the queued launches and the graphs that use it. */
void tileRtModuleDestroy(TileRtModule module);
/* The kernels' names, sorted, and mangled where the cubin's are. They live as
 * long as the module. */
TileRtStatus tileRtModuleGetKernelNames(TileRtModule module,
                                        const char *const **names,
                                        size_t *count);
TileRtStatus tileRtModuleGetKernel(TileRtModule module, const char *name,
                                   TileRtKernel *kernel);
/* The parameters that a launch must supply. They live as long as the module. */
TileRtStatus tileRtKernelGetParameters(TileRtKernel kernel,
                                       const TileRtParameter **parameters,
                                       size_t *count);
/* 0 only if the kernel is known never to write through this parameter. */
TileRtStatus tileRtKernelMayWrite(TileRtKernel kernel, size_t parameter,
                                  int *mayWrite);

/* Launches */

typedef struct TileRtDim3 {
  uint32_t x, y, z;
} TileRtDim3;

typedef enum TileRtLaunchFlag {
  /* All blocks are resident at once. Implied by a Tile kernel's barrier. */
  TILE_RT_LAUNCH_COOPERATIVE = 1,
  /* The kernel may start before the one ahead of it in the stream has ended.
   * Before sm_90 they run in order all the same. */
  TILE_RT_LAUNCH_DEPENDENT = 2
} TileRtLaunchFlag;

/* A Tile kernel needs only `grid`: leave the rest zero. */
typedef struct TileRtLaunchConfig {
  /* In blocks, also when there is a cluster, which must divide it. That of a
   * persistent kernel has at most 2^31 - 1 in all. */
  TileRtDim3 grid;
  TileRtDim3 block;
  /* All zero for no cluster. Needs sm_90, and a kernel that is not persistent
   * and has no clusters of its own. */
  TileRtDim3 cluster;
  /* Dynamic shared memory. The launch opts in to more than 48 KiB. */
  uint32_t sharedBytes;
  /* A union of TileRtLaunchFlag. */
  uint32_t flags;
} TileRtLaunchConfig;

typedef struct TileRtArgument {
  const void *value;
  size_t bytes;
} TileRtArgument;

/* Checks the arguments against the kernel and `config` against the device, then
 * queues the kernel. It never waits, so a CUDA graph can capture it. An
 * address or stride that a native kernel's TMA cannot take is refused. */
TileRtStatus tileRtLaunch(TileRtStream stream, const TileRtLaunchConfig *config,
                          TileRtKernel kernel, const TileRtArgument *arguments,
                          size_t count);

/* Functions */

/* A whole linalg function: its kernels, its weights and the sequence that
 * launches them. It belongs to its module and lives as long. */
typedef struct TileRtFunctionImpl *TileRtFunction;

enum { TILE_RT_MAX_RANK = 16 };

/* An argument or a result, as the function declares it. */
typedef struct TileRtValueType {
  /* Of a scalar, or of an array's elements. */
  TileRtType type;
  int isUnsigned, isArray;
  /* Only a memref argument can be either. */
  int isWritten, isStrided;
  size_t rank;
  /* -1 for a dynamic size. */
  const int64_t *shape;
} TileRtValueType;

typedef struct TileRtSignature {
  const TileRtValueType *arguments, *results;
  size_t argumentCount, resultCount;
} TileRtSignature;

/* An array, or a scalar, which has rank 0 and only `bits`. */
typedef struct TileRtValue {
  /* The first element. */
  void *data;
  TileRtType type;
  size_t rank;
  int64_t shape[TILE_RT_MAX_RANK];
  /* In elements, or NULL for row-major order with no gaps. */
  const int64_t *strides;
  uint64_t bits;
} TileRtValue;

/* Where a call gets its memory from, such as a framework's caching allocator.
 */
typedef struct TileRtAllocator {
  void *context;
  /* Gives memory that starts on 16 bytes, or NULL to fail the call. It is for
   * result number `result`, or for temporaries if that is -1. */
  void *(*allocate)(void *context, int result, const TileRtValue *array,
                    size_t bytes);
  /* For temporaries, and for the results of a call that fails. The work that
   * uses them may still be queued in the call's stream. */
  void (*release)(void *context, void *address);
} TileRtAllocator;

/* The names live as long as the module. */
TileRtStatus tileRtModuleGetFunctionNames(TileRtModule module,
                                          const char *const **names,
                                          size_t *count);
/* The first time, this loads the function's kernels and waits until its weights
 * are on the device. */
TileRtStatus tileRtModuleGetFunction(TileRtModule module, const char *name,
                                     TileRtFunction *function);
/* What it points to lives as long as the module. */
TileRtStatus tileRtFunctionGetSignature(TileRtFunction function,
                                        TileRtSignature *signature);
/* Checks the arguments, queues the function's kernels and fills in `results`,
 * which are row-major. It waits only where control flow or a size depends on
 * data, and a CUDA graph can capture any other function.
 *
 * With a NULL `allocator`, free the results with tileRtMemoryFree, as
 * TILE_RT_MEMORY_POOL if the device has pools and else as SYNCHRONOUS. */
TileRtStatus tileRtCall(TileRtStream stream, TileRtFunction function,
                        const TileRtValue *arguments, size_t argumentCount,
                        TileRtValue *results, size_t resultCount,
                        const TileRtAllocator *allocator);

/* NOLINTEND(performance-enum-size) */
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_RUNTIME_H */
