// A cubin or a launch record is refused with a reason, or it is safe to use.

#include "Harness.h"
#include "Runtime/Cubin.h"
#include "Runtime/Errors.h"
#include "Runtime/LaunchRecord.h"
#include "Runtime/Sequence.h"

using namespace tilert;

static void readRecord(std::string_view bytes) {
  const std::vector<KernelRecord> kernels = decodeLaunchRecord(bytes);
  for (const KernelRecord &kernel : kernels) {
    for (const size_t parameterBytes : kernel.getAllParameterBytes())
      expectThat(parameterBytes > 0, "each parameter has a size");
    for (const TensorMapRecord &map : kernel.tensorMaps)
      expectThat(map.base >= kAnchorBase &&
                     map.base < std::ssize(kernel.parameters),
                 "a tensor map's base is a parameter or the anchor");
  }
  // A record of an older version is written in the current one.
  const std::string current = encodeLaunchRecord(kernels);
  try {
    expectThat(encodeLaunchRecord(decodeLaunchRecord(current)) == current,
               "a written record reads back the same");
  } catch (const Error &) {
    expectThat(false, "a written record can be read");
  }
}

/// Input that is no ELF file is also tried as a bare record, whose length can
/// then change freely.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char *>(data), size);
  const auto attempt = [](auto read) {
    try {
      read();
    } catch (const Error &error) {
      expectThat(error.getStatus() == TILE_RT_INVALID_CUBIN && *error.what(),
                 "a refusal has its status and a reason");
    }
  };
  attempt([&] {
    const Cubin cubin(bytes);
    expectThat(cubin.getComputeCapability() >= 0, "a cubin names its GPU");
    if (const auto record = cubin.findGlobal(kLaunchRecordSymbol))
      readRecord(*record);
    if (holdsSequences(cubin.getTrailer()))
      decodeSequences(cubin.getTrailer());
  });
  if (!bytes.starts_with(ELFMAG))
    attempt([&] { readRecord(bytes); });
  return 0;
}
