#include "Device.h"
#include "Interpreter/Interpreter.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult run::runOnInterpreter(Launch &launch) {
  Operation *kernel = launch.module.lookupSymbol(launch.entry);
  auto entry = dyn_cast<EntryOp>(kernel);
  if (!entry)
    return emitError(kernel->getLoc())
           << "the interpreter cannot run a kernel that is already lowered; "
              "use --device=sim";
  SmallVector<interp::Argument> arguments;
  for (const Argument &argument : launch.arguments)
    arguments.push_back(argument.array ? interp::Argument(interp::Array{
                                             argument.array->getBytes()})
                                       : argument.bits);
  return interp::interpret(entry, launch.grid, arguments, llvm::outs());
}
