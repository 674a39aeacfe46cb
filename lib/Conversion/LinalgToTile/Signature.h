// The parameters of the one kernel for a whole function, and its checks of
// them.

#ifndef TILE_CONVERSION_LINALGTOTILE_SIGNATURE_H
#define TILE_CONVERSION_LINALGTOTILE_SIGNATURE_H

#include "Conversion/LinalgToTile/Emitter.h"
#include "Conversion/LinalgToTile/Shapes.h"

namespace mlir::tile::from_linalg {

constexpr StringLiteral kConversionPass = "convert-linalg-to-tile";

/// A tensor that the kernel stores.
struct Output {
  Value tensor;
  /// An argument of the program, which stands for the memory.
  Value array;
  /// As in "argument 2".
  std::string name;
};

class Signature final : public Parameters {
public:
  /// `alignment` is in bytes, for arrays that have no `tile.alignment`.
  Signature(func::FuncOp source, Program &program, Shapes &shapes,
            int64_t alignment)
      : source(source), program(program), shapes(shapes), alignment(alignment) {
  }

  /// Gives the program an argument for each result, and all arrays their
  /// strides.
  LogicalResult describeArrays();
  /// Adds the parameters to `entry`, and checks them where `b` stands.
  void emitPrologue(EntryOp entry, TileBuilder &b, bool isSilent);

  Value getNumber(Expr node, int64_t) override { return numbers.lookup(node); }
  Value getPointer(Value tensor, Index &) override {
    return pointers.at(tensor);
  }

  SmallVector<Output> outputs;

private:
  struct Array {
    std::string name;
    /// As the function states it.
    ShapedType type;
    SmallVector<int64_t> strides;
    int64_t alignment;
  };

  LogicalResult describe(Value argument, std::string name, Type type,
                         Attribute stated);
  void addArray(Value argument, EntryOp entry, TileBuilder &b);
  void require(TileBuilder &b, Value condition, const Twine &message);
  Value assumeMultiple(TileBuilder &b, Value value, int64_t divisor,
                       const Twine &name);

  func::FuncOp source;
  Program &program;
  Shapes &shapes;
  int64_t alignment;
  bool isSilent = false;
  SmallVector<Attribute> checks;
  DenseMap<Value, Array> arrays;
  DenseMap<Expr, Value> numbers;
  DenseMap<Value, Value> pointers;
};

/// Refuses a function that needs more than one kernel to run well.
LogicalResult checkFitsOneKernel(func::FuncOp function);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_SIGNATURE_H
