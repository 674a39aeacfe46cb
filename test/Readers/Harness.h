// What libFuzzer calls and offers, and how a harness reports a finding.

#ifndef TILE_TEST_READERS_HARNESS_H
#define TILE_TEST_READERS_HARNESS_H

#include <cstdint>
#include <cstdio>
#include <cstdlib>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

inline void expectThat(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

#endif // TILE_TEST_READERS_HARNESS_H
