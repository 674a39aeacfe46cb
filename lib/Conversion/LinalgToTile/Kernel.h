// The kernel for one function: its parameters, and the scalars, sizes and
// arrays that are known at its start.

#ifndef TILE_CONVERSION_LINALGTOTILE_KERNEL_H
#define TILE_CONVERSION_LINALGTOTILE_KERNEL_H

#include "Conversion/LinalgToTile/Program.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::tile::from_linalg {

/// A tensor or memref among the function's arguments and results.
struct Array {
  /// As in "argument 2".
  std::string name;
  SmallVector<Value> sizes;
  /// A tensor view, or the pointer itself at rank 0.
  Value memory;
};

struct Promises {
  /// In bytes, for arrays that have no `tile.alignment`.
  int64_t alignment;
  /// Whether a GPU says which one is broken, or only ends the launch.
  bool haveMessages;
};

class Kernel {
public:
  /// Makes a `tile.entry` before `source`, with an empty body.
  Kernel(func::FuncOp source, Program &program, Promises promises);

  /// Adds the parameters, and leaves the builder after all that depends only on
  /// them.
  LogicalResult emitPrologue();

  EntryOp getEntry() const { return entry; }
  TileBuilder &getBuilder() { return b; }
  /// Moves the builder to before all the loops that it is in.
  void leaveLoops();
  const Array &getArray(unsigned position) const { return arrays.at(position); }
  /// The kernel's copy of a scalar of the program.
  Value getScalar(Value value) const { return scalars.lookup(value); }
  /// A size of the program, as an i32. It may be a `tensor.dim` that is newer
  /// than the prologue.
  Value getSize(OpFoldResult size);
  /// An i32 that is known everywhere in the kernel.
  Value getConstant(int64_t number);
  /// Whether the program's ops require the shapes to be equal.
  bool haveOneShape(const Array &first, const Array &second) const;

private:
  struct Declaration;

  Value addParameter(Type type, Location loc);
  LogicalResult addArray(const Declaration &declaration);
  Value assumeMultiple(Value value, int64_t divisor, const Twine &message);
  void require(Value condition, const Twine &message);
  void requireEqual(Value first, Value second, const Twine &message);
  void translate(Operation *op);
  void requireEqualLoops(linalg::GenericOp op);

  func::FuncOp source;
  Program &program;
  Promises promises;
  EntryOp entry;
  TileBuilder b;
  DenseMap<unsigned, Array> arrays;
  IRMapping scalars;
  DenseMap<Value, SmallVector<Value>> shapes;
  DenseMap<int64_t, Value> constants;
  llvm::EquivalenceClasses<void *> equalSizes;
};

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_KERNEL_H
