// Calls `constants` of sequences.mlir through the C++ layer, and prints its
// last result.

#include "TileDialect/Runtime/Runtime.h"

#include <fstream>
#include <iostream>

int main(int argc, char **argv) try {
  if (argc != 2)
    return 2;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string cubin(std::istreambuf_iterator<char>(file), {});
  const tilert::Device device(0);
  const tilert::Stream stream(device);
  const auto results = tilert::Module(device, cubin.data(), cubin.size())
                           .getFunction("constants")(stream, {});
  const tilert::Buffer &last = *results.back().buffer;
  std::vector<uint16_t> numbers(last.size() / sizeof(uint16_t));
  stream.copy(numbers.data(), last.data(), last.size());
  stream.synchronize();
  for (const uint16_t number : numbers)
    std::cout << number << "\n";
} catch (const std::exception &error) {
  std::cerr << error.what() << "\n";
  return 1;
}
