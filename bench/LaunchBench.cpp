// Prints the host's microseconds per launch of the kernel in launch.mlir: by
// bare cuLaunchKernel, then by the runtime. launch.py runs it.

#include "TileDialect/Runtime/Runtime.h"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

using namespace tilert;

// A batch is short enough never to fill the driver's queue.
constexpr int kLaunchesPerBatch = 200;
constexpr int kBatches = 301;

template <typename... Parameters>
static auto findInDriver(const char *name) {
  void *symbol = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  return [=](Parameters... arguments) {
    if (reinterpret_cast<int (*)(Parameters...)>(symbol)(arguments...) != 0)
      throw std::runtime_error(std::string(name) + " failed");
  };
}

template <typename Launch>
static double timeBatch(const Stream &stream, Launch launchOnce) {
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < kLaunchesPerBatch; ++index)
    launchOnce();
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / kLaunchesPerBatch;
}

static double getMedian(std::vector<double> &times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

int main(int argc, char **argv) try {
  if (argc != 2)
    throw std::runtime_error("usage: launch-bench CUBIN");
  std::ifstream file(argv[1], std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  const Device device(0);
  device.setCurrent();
  const Stream stream(device);
  const Kernel kernel =
      Module(device, cubin.data(), cubin.size()).getKernel("add");
  int32_t size = 128, stride = 1;
  const Buffer buffer(stream, size * sizeof(float));
  void *data = buffer.data();

  void *module = nullptr, *function = nullptr;
  findInDriver<void **, const void *>("cuModuleLoadData")(&module,
                                                          cubin.data());
  findInDriver<void **, void *, const char *>("cuModuleGetFunction")(
      &function, module, "add");
  const auto cuLaunchKernel =
      findInDriver<void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, void **, void **>(
          "cuLaunchKernel");
  void *handle = stream.getHandle();
  void *pointer = static_cast<void *>(&data);
  std::array<void *, 9> values = {pointer, &size,   &stride, pointer, &size,
                                  &stride, pointer, &size,   &stride};

  std::vector<double> bare, ours;
  for (int batch = 0; batch < kBatches; ++batch) {
    bare.push_back(timeBatch(stream, [&] {
      cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, handle, values.data(),
                     nullptr);
    }));
    ours.push_back(timeBatch(stream, [&] {
      launch(stream, {.grid = {1, 1, 1}}, kernel, data, size, stride, data,
             size, stride, data, size, stride);
    }));
  }
  stream.synchronize();
  std::cout << getMedian(bare) << " " << getMedian(ours) << "\n";
} catch (const std::exception &error) {
  std::cerr << "launch-bench: " << error.what() << "\n";
  return 1;
}
