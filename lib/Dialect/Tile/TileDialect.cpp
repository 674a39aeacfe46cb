#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace mlir::tile;

#include "TileDialect/Dialect/Tile/TileDialect.cpp.inc"

/// Rises with every change to how ops, types or attributes are stored. With
/// a second version, keep the number in the object that `readVersion` gives,
/// and read an op's old layout in its `readProperties`.
constexpr uint64_t kDialectVersion = 1;

namespace {
struct TileInliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  /// Kernels and combiners have one block, so only such a body fits in.
  bool isLegalToInline(Region *, Region *source, bool,
                       IRMapping &) const override {
    return source->hasOneBlock();
  }

  bool isLegalToInline(Operation *, Region *, bool,
                       IRMapping &) const override {
    return true;
  }
};

struct TileBytecode final : BytecodeDialectInterface {
  explicit TileBytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kDialectVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version <= kDialectVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError() << "the file has version " << version
                       << " of the 'tile' dialect, but this build reads up to "
                          "version "
                       << kDialectVersion << "; use a newer Tile";
    return nullptr;
  }
};
} // namespace

void TileDialect::initialize() {
  registerAttributes();
  registerTypes();
  registerOps();
  attachValueBounds();
  addInterfaces<TileBytecode, TileInliner>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
