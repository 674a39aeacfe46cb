// The part of the CUDA driver API that the runtime calls, declared here so that
// building needs no toolkit. A test compares every line with cuda.h.

#ifndef TILE_RUNTIME_DRIVERAPI_H
#define TILE_RUNTIME_DRIVERAPI_H

#include <array>
#include <cstddef>
#include <cstdint>

// X(our name, value, the name in cuda.h)
#define TILE_DRIVER_CONSTANTS(X)                                               \
  X(kSuccess, 0, CUDA_SUCCESS)                                                 \
  X(kInvalidValue, 1, CUDA_ERROR_INVALID_VALUE)                                \
  X(kOutOfMemory, 2, CUDA_ERROR_OUT_OF_MEMORY)                                 \
  X(kNotInitialized, 3, CUDA_ERROR_NOT_INITIALIZED)                            \
  X(kStubLibrary, 34, CUDA_ERROR_STUB_LIBRARY)                                 \
  X(kDeviceUnavailable, 46, CUDA_ERROR_DEVICE_UNAVAILABLE)                     \
  X(kNoDevice, 100, CUDA_ERROR_NO_DEVICE)                                      \
  X(kInvalidImage, 200, CUDA_ERROR_INVALID_IMAGE)                              \
  X(kNoBinaryForGpu, 209, CUDA_ERROR_NO_BINARY_FOR_GPU)                        \
  X(kInvalidSource, 300, CUDA_ERROR_INVALID_SOURCE)                            \
  X(kInvalidHandle, 400, CUDA_ERROR_INVALID_HANDLE)                            \
  X(kNotReady, 600, CUDA_ERROR_NOT_READY)                                      \
  X(kIllegalAddress, 700, CUDA_ERROR_ILLEGAL_ADDRESS)                          \
  X(kOutOfResources, 701, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)                  \
  X(kAssert, 710, CUDA_ERROR_ASSERT)                                           \
  X(kIllegalInstruction, 715, CUDA_ERROR_ILLEGAL_INSTRUCTION)                  \
  X(kMisalignedAddress, 716, CUDA_ERROR_MISALIGNED_ADDRESS)                    \
  X(kLaunchFailed, 719, CUDA_ERROR_LAUNCH_FAILED)                              \
  X(kCooperativeTooLarge, 720, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)        \
  X(kDriverMismatch, 803, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH)                   \
  X(kCaptureUnsupported, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)           \
  X(kCaptureInvalidated, 901, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)           \
  X(kCaptureIsolation, 905, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)               \
  X(kCaptureImplicit, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)                 \
  X(kInvalidClusterSize, 912, CUDA_ERROR_INVALID_CLUSTER_SIZE)                 \
  X(kMaxBlockX, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)                        \
  X(kMaxBlockY, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)                        \
  X(kMaxBlockZ, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)                        \
  X(kMaxGridX, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)                          \
  X(kMaxGridY, 6, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)                          \
  X(kMaxGridZ, 7, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)                          \
  X(kFuncMaxThreads, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)               \
  X(kFuncStaticShared, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                 \
  X(kFuncMaxDynamicShared, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) \
  X(kFuncLargeClusters, 14,                                                    \
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)                       \
  X(kLaunchCooperative, 2, CU_LAUNCH_ATTRIBUTE_COOPERATIVE)                    \
  X(kLaunchCluster, 4, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)                  \
  X(kLaunchDependent, 6,                                                       \
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)                     \
  X(kStreamNonBlocking, 1, CU_STREAM_NON_BLOCKING)                             \
  X(kCaptureActive, 1, CU_STREAM_CAPTURE_STATUS_ACTIVE)                        \
  X(kCaptureRelaxed, 2, CU_STREAM_CAPTURE_MODE_RELAXED)                        \
  X(kUserObjectNoSync, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)                   \
  X(kUserObjectMove, 1, CU_GRAPH_USER_OBJECT_MOVE)                             \
  X(kEventUntimed, 2, CU_EVENT_DISABLE_TIMING)                                 \
  X(kHostPortable, 1, CU_MEMHOSTALLOC_PORTABLE)                                \
  X(kHostMapped, 2, CU_MEMHOSTALLOC_DEVICEMAP)                                 \
  X(kInterleaveNone, 0, CU_TENSOR_MAP_INTERLEAVE_NONE)                         \
  X(kSwizzleNone, 0, CU_TENSOR_MAP_SWIZZLE_NONE)                               \
  X(kSwizzle32, 1, CU_TENSOR_MAP_SWIZZLE_32B)                                  \
  X(kSwizzle64, 2, CU_TENSOR_MAP_SWIZZLE_64B)                                  \
  X(kSwizzle128, 3, CU_TENSOR_MAP_SWIZZLE_128B)                                \
  X(kPromote128, 2, CU_TENSOR_MAP_L2_PROMOTION_L2_128B)                        \
  X(kFillZero, 0, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)

// X(exported symbol, parameter types...). All return a CUresult.
#define TILE_DRIVER_FUNCTIONS(X)                                               \
  X(cuGetErrorName, int, const char **)                                        \
  X(cuGetErrorString, int, const char **)                                      \
  X(cuInit, unsigned)                                                          \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDevicePrimaryCtxRetain, cu::Context *, int)                              \
  X(cuCtxGetCurrent, cu::Context *)                                            \
  X(cuCtxSetCurrent, cu::Context)                                              \
  X(cuCtxPushCurrent_v2, cu::Context)                                          \
  X(cuCtxPopCurrent_v2, cu::Context *)                                         \
  X(cuCtxGetDevice, int *)                                                     \
  X(cuCtxSynchronize)                                                          \
  X(cuStreamCreate, cu::Stream *, unsigned)                                    \
  X(cuStreamDestroy_v2, cu::Stream)                                            \
  X(cuStreamSynchronize, cu::Stream)                                           \
  X(cuStreamWaitEvent, cu::Stream, cu::Event, unsigned)                        \
  X(cuStreamGetId, cu::Stream, unsigned long long *)                           \
  X(cuStreamGetCaptureInfo_v3, cu::Stream, int *, uint64_t *, cu::Graph *,     \
    const cu::GraphNode **, const cu::GraphEdge **, size_t *)                  \
  X(cuThreadExchangeStreamCaptureMode, int *)                                  \
  X(cuUserObjectCreate, cu::UserObject *, void *, cu::Callback, unsigned,      \
    unsigned)                                                                  \
  X(cuGraphRetainUserObject, cu::Graph, cu::UserObject, unsigned, unsigned)    \
  X(cuEventCreate, cu::Event *, unsigned)                                      \
  X(cuEventDestroy_v2, cu::Event)                                              \
  X(cuEventRecord, cu::Event, cu::Stream)                                      \
  X(cuEventQuery, cu::Event)                                                   \
  X(cuEventSynchronize, cu::Event)                                             \
  X(cuEventElapsedTime, float *, cu::Event, cu::Event)                         \
  X(cuMemGetInfo_v2, size_t *, size_t *)                                       \
  X(cuMemAlloc_v2, cu::Address *, size_t)                                      \
  X(cuMemFree_v2, cu::Address)                                                 \
  X(cuMemAllocAsync, cu::Address *, size_t, cu::Stream)                        \
  X(cuMemFreeAsync, cu::Address, cu::Stream)                                   \
  X(cuMemHostAlloc, void **, size_t, unsigned)                                 \
  X(cuMemFreeHost, void *)                                                     \
  X(cuMemcpyAsync, cu::Address, cu::Address, size_t, cu::Stream)               \
  X(cuMemsetD8Async, cu::Address, unsigned char, size_t, cu::Stream)           \
  X(cuModuleLoadData, cu::Module *, const void *)                              \
  X(cuModuleUnload, cu::Module)                                                \
  X(cuModuleGetFunctionCount, unsigned *, cu::Module)                          \
  X(cuModuleEnumerateFunctions, cu::Function *, unsigned, cu::Module)          \
  X(cuModuleGetGlobal_v2, cu::Address *, size_t *, cu::Module, const char *)   \
  X(cuModuleGetFunction, cu::Function *, cu::Module, const char *)             \
  X(cuFuncGetName, const char **, cu::Function)                                \
  X(cuFuncGetParamInfo, cu::Function, size_t, size_t *, size_t *)              \
  X(cuFuncGetAttribute, int *, int, cu::Function)                              \
  X(cuFuncSetAttribute, cu::Function, int, int)                                \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, cu::Function, int,     \
    size_t)                                                                    \
  X(cuOccupancyMaxActiveClusters, int *, cu::Function,                         \
    const cu::LaunchConfig *)                                                  \
  X(cuOccupancyMaxPotentialClusterSize, int *, cu::Function,                   \
    const cu::LaunchConfig *)                                                  \
  X(cuTensorMapEncodeTiled, cu::TensorMap *, int, uint32_t, void *,            \
    const uint64_t *, const uint64_t *, const uint32_t *, const uint32_t *,    \
    int, int, int, int)                                                        \
  X(cuLaunchKernelEx, const cu::LaunchConfig *, cu::Function, void **, void **)

namespace tilert::cu {

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define TILE_DEFINE_CONSTANT(name, value, original) constexpr int name = value;
TILE_DRIVER_CONSTANTS(TILE_DEFINE_CONSTANT)
#undef TILE_DEFINE_CONSTANT

/// CU_STREAM_LEGACY, another name of the null stream, and CU_STREAM_PER_THREAD.
constexpr uintptr_t kLegacyStream = 1, kPerThreadStream = 2;

using Context = struct ContextImpl *;
using Stream = struct StreamImpl *;
using Event = struct EventImpl *;
using Module = struct ModuleImpl *;
using Function = struct FunctionImpl *;
using Graph = struct GraphImpl *;
using GraphNode = struct GraphNodeImpl *;
struct GraphEdge;
using UserObject = struct UserObjectImpl *;
using Callback = void (*)(void *);
/// A CUdeviceptr, which travels as a pointer does on every 64-bit host.
using Address = void *;

struct LaunchAttribute {
  int id;
  alignas(8) std::array<uint32_t, 16> value;
};

struct LaunchConfig {
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint32_t sharedBytes;
  Stream stream;
  LaunchAttribute *attributes;
  uint32_t attributeCount;
};

struct alignas(128) TensorMap {
  std::array<uint64_t, 16> opaque;
};

} // namespace tilert::cu

#endif // TILE_RUNTIME_DRIVERAPI_H
