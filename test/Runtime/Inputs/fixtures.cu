// Kernels of another compiler, for the tests that need a GPU.

#include <cooperative_groups.h>
#include <cuda/std/complex>
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

// The byte ahead of the value makes its alignment matter.
#define STORE(name, Type)                                                                \
  extern "C" __global__ void store_##name(Type *out, uint8_t, Type value) { *out = value; }
STORE(bool, bool)
STORE(int8, int8_t)
STORE(int16, int16_t)
STORE(int32, int32_t)
STORE(int64, int64_t)
STORE(uint8, uint8_t)
STORE(uint16, uint16_t)
STORE(uint32, uint32_t)
STORE(uint64, uint64_t)
STORE(float16, __half)
STORE(bfloat16, __nv_bfloat16)
STORE(float32, float)
STORE(float64, double)
STORE(complex64, cuda::std::complex<float>)
STORE(complex128, cuda::std::complex<double>)

template <typename T> __global__ void increment(T *values) { values[threadIdx.x] += 1; }
template __global__ void increment<float>(float *);

// A device function is no kernel, and must not be listed as one.
__device__ __noinline__ long long readClock() { return clock64(); }

extern "C" __global__ void spin(long long cycles) {
  const long long start = readClock();
  while (readClock() - start < cycles) {
  }
}

extern "C" __global__ void geometry(unsigned *out) {
  dim3 cluster(1, 1, 1);
#if __CUDA_ARCH__ >= 900
  cluster = cooperative_groups::this_cluster().dim_blocks();
#endif
  const dim3 extents[] = {gridDim, blockDim, cluster};
  for (const dim3 &extent : extents) {
    *out++ = extent.x;
    *out++ = extent.y;
    *out++ = extent.z;
  }
}

extern "C" __global__ void reverse(int *values, int count) {
  extern __shared__ int staged[];
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    staged[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    values[i] = staged[count - 1 - i];
}

// In each round every block takes its neighbour's values.
extern "C" __global__ void rotate(int *values, int rounds) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int taken = values[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = taken;
    grid.sync();
  }
}

#if __CUDA_ARCH__ >= 900
// A persistent kernel in the native convention, with its record written out: it tests the
// launcher apart from the compiler. Logical block (x, y) copies one 8x32 box to `out`.
extern "C" {
__device__ int64_t __tile_launch_record[] = {
    3, 1,                                    // version, kernels
    8, 0x79706f635f616d74,                   // "tma_copy"
    256, 65536, 0, 1,                        // threads, shared bytes, cooperative, persistent
    5, 1, 9, 8, 0, 5, 0, 4, 0, 5, 0, 4, 0, 5, 0, 4, 0, 1, 9, 8, 1, // parameters
    1, 7, 0, 0, 2, 32, 8, 2, -3, -2, 1, -4,  // one map of f32: box, sizes, strides
    1, 0, 0};                                // cluster, PDL, largest grid

__global__ void tma_copy(const float *, int, int, int, float *out,
                         const __grid_constant__ CUtensorMap map, int gridX, int gridY, int) {
  extern __shared__ __align__(128) float box[];
  const unsigned boxAddress = __cvta_generic_to_shared(box);
  const unsigned barrier = boxAddress + 65536 - 8;
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
  for (int block = blockIdx.x, phase = 0; block < gridX * gridY; block += gridDim.x, phase ^= 1) {
    const int column = block % gridX * 32, row = block / gridX * 8;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;\n"
                   "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%1], [%2, {%3, %4}], [%0];" ::"r"(barrier),
                   "r"(boxAddress), "l"(&map), "r"(column), "r"(row)
                   : "memory");
    for (int done = 0; !done;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                   " selp.b32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(barrier), "r"(phase)
                   : "memory");
    out[(row + threadIdx.x / 32) * gridX * 32 + column + threadIdx.x % 32] = box[threadIdx.x];
  }
}
}
#endif
