#include "Device.h"
#include "Simulator/Simulator.h"

using namespace mlir;
using namespace mlir::tile;

static sim::Argument convert(const run::Argument &argument) {
  if (!argument.array)
    return argument.bits;
  const MutableArrayRef<char> bytes = argument.array->getBytes();
  return sim::Array{std::as_writable_bytes(std::span(bytes))};
}

LogicalResult run::runOnSimulator(const Sequence &sequence) {
  if (failed(lowerToNVVM(sequence.module, sequence.compileOptions)))
    return failure();
  for (const Launch &launch : sequence.launches)
    if (failed(sim::simulate(sequence.module, launch.entry, launch.grid,
                             llvm::map_to_vector(launch.arguments, convert),
                             {.seed = sequence.seed})))
      return failure();
  return success();
}
