// Launches from many threads through the C++ layer, and prints the mock's log.

#include "TileDialect/Runtime/Runtime.h"

#include <dlfcn.h>

#include <fstream>
#include <iostream>
#include <thread>

using namespace tilert;

template <typename Result>
static Result askMock(const char *name) {
  void *mock = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Result (*)()>(dlsym(mock, name))();
}

static void launchMany(const Module &module, int32_t thread) {
  const Stream stream{Device(0)};
  const Buffer buffer(stream, 64);
  const Kernel kernel = module.getKernel("scale");
  for (uint32_t step = 0; step < 100; ++step)
    launch(stream,
           {.grid = {1, 1, 1}, .block = {32, 1, 1}, .sharedBytes = 1000 * step},
           kernel, buffer.data(), thread);
}

int main(int argc, char **argv) try {
  if (argc != 2)
    return 2;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  {
    const Module module(Device(0), cubin.data(), cubin.size());
    std::array<std::jthread, 8> threads;
    for (int32_t thread = 0; std::jthread &slot : threads)
      slot = std::jthread(launchMany, module, thread++);
  }
  std::cout << askMock<const char *>("mockTakeLog");
  return askMock<int>("mockCountAlive");
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
