#include "Device.h"
#include "Interpreter/Interpreter.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult run::runOnInterpreter(const Sequence &sequence) {
  for (const Launch &launch : sequence.launches) {
    Operation *kernel =
        SymbolTable::lookupSymbolIn(sequence.module, launch.entry);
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
    if (failed(interp::interpret(entry, launch.grid, arguments, llvm::outs())))
      return failure();
  }
  return success();
}
