/* Compiles a module, or runs one of its kernels on the CPU. The rules of
 * tile-c/IR.h hold; tile-c/Runtime.h launches the cubin. */

#ifndef TILE_C_COMPILER_H
#define TILE_C_COMPILER_H

#include "tile-c/IR.h"
#include "tile-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/* NOLINTBEGIN(performance-enum-size): C99 cannot size an enum. */

/* Lines of `name: value` that identify this build and the ptxas and libdevice
 * that it would use now. Equal text, input and options give equal output. */
void tileDescribeCompiler(TileWriter writer, void *userData);

/* Kernels */

typedef struct TileKernelInfo {
  const char *name;
  const char *const *parameterTypes;
  size_t parameterCount;
} TileKernelInfo;

/* The kernels of a module at any stage. Fails if it does not verify. */
bool tileModuleGetKernels(TileModule module, const TileKernelInfo **kernels,
                          size_t *count);

/* The names of the whole functions, each of which gets a launch sequence. */
bool tileModuleGetFunctions(TileModule module, const char *const **names,
                            size_t *count);

/* Compilation */

typedef enum TileCompileFlag {
  /* Map instructions to source lines. */
  TILE_COMPILE_LINE_INFO = 1,
  /* Keep the module as it is after each pass. */
  TILE_COMPILE_KEEP_STAGES = 2,
  /* Stop at PTX, which needs no ptxas. */
  TILE_COMPILE_NO_CUBIN = 4,
  /* Keep the best schedules of each kernel. */
  TILE_COMPILE_KEEP_CANDIDATES = 8
} TileCompileFlag;

typedef struct TileCompileOptions {
  /* NULL: what partly lowered input records, or else "sm_90a". */
  const char *arch;
  /* "portable" or "native". NULL: what the input records, or else portable. */
  const char *abi;
  /* Further options of --tile-to-nvvm, as in "hoist=false", or NULL. */
  const char *pipelineOptions;
  /* 0 to 3. */
  unsigned optLevel;
  /* A union of TileCompileFlag. */
  uint32_t flags;
  /* Schedules to use instead of a search, or NULL: what --print-schedule wrote,
   * or the `request`s of candidates, one after another. A stale one fails. */
  const char *schedules;
} TileCompileOptions;

typedef struct TileCompilationImpl *TileCompilation;

/* One decision of the compiler, with its reason. */
typedef struct TileRemark {
  /* "passed", "missed", "failure" or "analysis". */
  const char *kind;
  const char *pass, *name, *kernel, *message;
  TileLocation location;
} TileRemark;

/* What ptxas reports for one kernel. */
typedef struct TileResources {
  const char *kernel;
  /* For each thread. */
  int64_t registers, stackBytes, spillStoreBytes, spillLoadBytes;
  /* For each block, without the dynamic part of the native convention. */
  int64_t staticSharedBytes;
} TileResources;

typedef struct TileStage {
  /* "input", the pass that has just run, or at the end "llvm-ir". */
  const char *name;
  const char *text;
} TileStage;

/* One of the best schedules of a kernel. The chosen one is the kernel's first.
 */
typedef struct TileCandidate {
  const char *kernel;
  /* The attribute, and what the compiler expects of it, for people to read. */
  const char *schedule, *estimate;
  /* Asks for this candidate, in TileCompileOptions.schedules. */
  const char *request;
} TileCandidate;

/* Leaves the module as it is. `options` may be NULL, for level 3 and the
 * defaults. The result does not depend on the module staying alive. */
TileCompilation tileCompile(TileModule module,
                            const TileCompileOptions *options);
/* Accepts NULL. What the functions below return lives until then. */
void tileCompilationDestroy(TileCompilation compilation);
const char *tileCompilationGetPtx(TileCompilation compilation);
/* `size` becomes 0 with TILE_COMPILE_NO_CUBIN. */
const void *tileCompilationGetCubin(TileCompilation compilation, size_t *size);
/* Each gives NULL past the last. */
const TileRemark *tileCompilationGetRemark(TileCompilation compilation,
                                           size_t index);
const TileResources *tileCompilationGetResources(TileCompilation compilation,
                                                 size_t index);
const TileStage *tileCompilationGetStage(TileCompilation compilation,
                                         size_t index);
const TileCandidate *tileCompilationGetCandidate(TileCompilation compilation,
                                                 size_t index);

/* Running on the CPU */

typedef enum TileExecutor {
  /* Runs the generated code, and checks it against the PTX ISA. */
  TILE_EXECUTOR_SIMULATOR = 0,
  /* Runs the tile program as written, and reports undefined behaviour. */
  TILE_EXECUTOR_INTERPRETER = 1
} TileExecutor;

typedef enum TileArgumentKind {
  /* For an integer of either sign, or a float. */
  TILE_ARGUMENT_INTEGER = 0,
  /* Rounded once to the parameter's type. */
  TILE_ARGUMENT_FLOAT = 1,
  /* Host memory, for a pointer. An access outside it is an error. The kernel
   * sees it aligned as it is, and buffers may overlap. */
  TILE_ARGUMENT_BUFFER = 2,
  /* Likewise, but a write is an error, and does not happen. */
  TILE_ARGUMENT_READ_ONLY_BUFFER = 3
} TileArgumentKind;

typedef struct TileArgument {
  TileArgumentKind kind;
  int64_t integer;
  double real;
  void *buffer;
  size_t bufferBytes;
} TileArgument;

typedef struct TileRun {
  TileExecutor executor;
  const char *kernel;
  uint32_t grid[3];
  const TileArgument *arguments;
  size_t argumentCount;
  /* If not NULL, the simulator interleaves warps at random. */
  const uint64_t *seed;
} TileRun;

/* Runs a kernel to its end or its first fault, and leaves the module as it is.
 * The kernel prints to standard output, and a process runs one at a time.
 * `options` is as for tileCompile. */
bool tileRunOnCpu(TileModule module, const TileCompileOptions *options,
                  const TileRun *run);

typedef struct TileCpuFunctionImpl *TileCpuFunction;

/* A whole function, ready to be called on host memory. `module` must outlive
 * it. `options` is as for tileCompile, but takes no schedules. */
TileCpuFunction tileCpuFunctionCreate(TileModule module, const char *name,
                                      const TileCompileOptions *options,
                                      TileExecutor executor);
/* Accepts NULL. */
void tileCpuFunctionDestroy(TileCpuFunction function);
TileRtSignature tileCpuFunctionGetSignature(TileCpuFunction function);
/* As tileRtCall, but it needs an allocator, returns when all has run, and
 * reports through diagnostics. A kernel's fault is TILE_RT_DRIVER_ERROR. */
TileRtStatus tileCpuFunctionCall(TileCpuFunction function,
                                 const TileRtValue *arguments,
                                 size_t argumentCount, TileRtValue *results,
                                 size_t resultCount,
                                 const TileRtAllocator *allocator);

/* NOLINTEND(performance-enum-size) */
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_COMPILER_H */
