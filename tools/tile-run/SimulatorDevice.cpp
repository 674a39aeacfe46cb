#include "Device.h"
#include "Simulator/Simulator.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult run::runOnSimulator(Launch &launch) {
  if (failed(lowerToNVVM(launch.module, launch.compileOptions)))
    return failure();
  SmallVector<sim::Argument> arguments;
  for (const Argument &argument : launch.arguments) {
    if (!argument.array) {
      arguments.push_back(argument.bits);
      continue;
    }
    const MutableArrayRef<char> bytes = argument.array->getBytes();
    arguments.push_back(sim::Array{std::as_writable_bytes(std::span(bytes))});
  }
  return sim::simulate(launch.module, launch.entry, launch.grid, arguments,
                       {.seed = launch.seed});
}
