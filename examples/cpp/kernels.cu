// CUDA Tile C++ kernels, and a program that checks them on the GPU:
//
//   python -m tile_mlir.nvcc nvcc -std=c++20 --enable-tile -arch=sm_90 *.cu
//   ./a.out

#include <cuda_fp16.h>
#include <cuda_tile.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace ct = cuda::tiles;
using namespace ct::literals;

// Tiles of a row-major matrix whose rows start on 16-byte boundaries.
template <typename T, typename Shape>
__tile__ auto tilesOf(T *base, int rows, int columns, Shape shape) {
  ct::extents sizes{rows, ct::assume_divisible(columns, 8_ic)};
  return ct::partition_view{
      ct::tensor_span{ct::assume_aligned(base, 16_ic), sizes}, shape};
}

extern "C" __tile_global__ void matmul(const __half *__restrict__ a,
                                       const __half *__restrict__ b,
                                       float *__restrict__ c, int m, int n,
                                       int k) {
  auto left = tilesOf(a, m, k, ct::shape{128_ic, 64_ic});
  auto right = tilesOf(b, k, n, ct::shape{64_ic, 128_ic});
  int row = ct::bid().x, column = ct::bid().y;
  auto sum = ct::zeros<ct::tile<float, ct::shape<128, 128>>>();
  for (int step : ct::irange(0, ct::ceildiv(k, 64)))
    sum = ct::mma(left.load_masked(row, step), right.load_masked(step, column),
                  sum);
  tilesOf(c, m, n, ct::shape{128_ic, 128_ic}).store_masked(sum, row, column);
}

// Of rows of at most 256 numbers, through tiles of pointers.
extern "C" __tile_global__ void softmax(const float *x, float *y, int columns) {
  auto index = ct::iota<ct::tile<int, ct::shape<256>>>();
  auto inside = index < columns;
  auto offsets = index + static_cast<int>(ct::bid().x) * columns;
  auto row = ct::load_masked(x + offsets, inside, -INFINITY);
  auto powers = ct::exp(row - ct::reduce_max(row, 0_ic));
  ct::store_masked(y + offsets, powers / ct::sum(powers, 0_ic), inside);
}

// Replaces each run of 64 numbers by its running sums, and adds up all of them.
extern "C" __tile_global__ void running_sums(int *values, int *total,
                                             int count) {
  ct::partition_view runs{ct::tensor_span{values, ct::extents{count}},
                          ct::shape{64_ic}};
  auto run = runs.load_masked(ct::bid().x);
  runs.store_masked(ct::partial_sum(run, 0_ic), ct::bid().x);
  ct::atomic_add(total, static_cast<int>(ct::sum(run, 0_ic)),
                 ct::memory_order_relaxed_t{}, ct::thread_scope_device_t{});
}

// The steps of Collatz's sequence down to 1, or -1 beyond 100.
extern "C" __tile_global__ void collatz(int *steps) {
  long long number = ct::bid().x + 1;
  int count = 0;
  while (number != 1) {
    if (++count > 100) {
      steps[ct::bid().x] = -1;
      return;
    }
    number = number % 2 ? 3 * number + 1 : number / 2;
  }
  steps[ct::bid().x] = count;
}

static void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::printf("%s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

// Small integers, on the host and on the GPU.
template <typename T>
struct Array : std::vector<T> {
  explicit Array(int count) {
    for (int i = 0; i < count; ++i)
      this->push_back(static_cast<T>(i % 7 - 3));
    check(cudaMalloc(&gpu, count * sizeof(T)));
    check(cudaMemcpy(gpu, this->data(), count * sizeof(T), cudaMemcpyDefault));
  }
  Array(const Array &) = delete;
  ~Array() { cudaFree(gpu); }

  void fetch() {
    check(cudaMemcpy(this->data(), gpu, this->size() * sizeof(T),
                     cudaMemcpyDefault));
  }

  T *gpu = nullptr;
};

static bool report(const char *kernel, bool isRight) {
  std::printf("%s: %s\n", kernel, isRight ? "ok" : "WRONG");
  return isRight;
}

int main() {
  constexpr int m = 200, n = 136, k = 328;
  Array<__half> a(m * k), b(k * n);
  Array<float> c(m * n), x(2 * n), y(2 * n);
  Array<int> values(100), total(1), steps(27);
  matmul<<<dim3(2, 2)>>>(a.gpu, b.gpu, c.gpu, m, n, k);
  softmax<<<2>>>(x.gpu, y.gpu, n);
  running_sums<<<2>>>(values.gpu, total.gpu, 100);
  collatz<<<27>>>(steps.gpu);
  check(cudaGetLastError());
  for (Array<float> *result : {&c, &y})
    result->fetch();
  for (Array<int> *result : {&values, &total, &steps})
    result->fetch();

  bool isProduct = true;
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j)
      sum += __half2float(a[i / n * k + j]) * __half2float(b[j * n + i % n]);
    isProduct &= c[i] == sum;
  }
  float sum = 0;
  for (int i = n; i < 2 * n; ++i)
    sum += std::exp(x[i]);
  bool isRight = report("matmul", isProduct);
  isRight &=
      report("softmax", std::abs(y[n] * sum / std::exp(x[n]) - 1) < 1e-4);
  isRight &= report("running_sums", values[2] == -6 && total[0] == -8);
  isRight &= report("collatz", steps[6] == 16 && steps[26] == -1);
  return isRight ? EXIT_SUCCESS : EXIT_FAILURE;
}
