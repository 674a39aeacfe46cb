// Decodes what functions refer to by number: strings, types, constants and
// source locations. Each entry is decoded at its first use, so that an error in
// it is reported at the op that needs it.

#ifndef TILE_TARGET_TILEIR_TABLES_H
#define TILE_TARGET_TILEIR_TABLES_H

#include "Target/TileIR/Container.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tile::tileir {

/// After an error, what these functions return may be null.
class Tables {
public:
  Tables(const Container &container, Reporter &reporter)
      : container(container), reporter(reporter),
        context(reporter.getContext()) {}

  Reporter &getReporter() const { return reporter; }
  bool isAtLeast(unsigned minorVersion) const {
    return container.minorVersion >= minorVersion;
  }
  bool isFromNvcc() const {
    return container.producer.starts_with("Cuda compilation tools");
  }

  StringAttr readString(ByteReader &reader);
  /// The type of a value. A tile of rank 0 is its element type.
  Type readType(ByteReader &reader);
  SmallVector<Type> readTypes(ByteReader &reader);
  /// The parameters of a function type that has no results.
  SmallVector<Type> readKernelType(ByteReader &reader);
  /// A scalar or dense constant of `type`.
  TypedAttr readConstant(ByteReader &reader, Type type);
  /// An attribute that starts with its tag.
  Attribute readAttribute(ByteReader &reader, unsigned depth = 0);
  ArrayAttr readArray(ByteReader &reader, unsigned depth = 0);
  DictionaryAttr readDictionary(ByteReader &reader, unsigned depth = 0);

  /// The debug entries of the function with this debug index.
  ArrayRef<uint64_t> getDebugIds(uint64_t index);
  Location getLocation(uint64_t debugId) {
    return getCallStack(debugId, 0).loc;
  }

private:
  struct CallStack {
    Location loc;
    unsigned frames;
  };

  /// A reader of `table[id]`, which is empty if there is no such entry.
  ByteReader openEntry(ArrayRef<StringRef> table, uint64_t id, StringRef what);

  Type decodeType(ByteReader &entry);
  Type readNumberType(ByteReader &entry);
  Type decodePointer(ByteReader &entry);
  Type decodeTile(ByteReader &entry);
  Type decodeTensorView(ByteReader &entry);
  Type decodeTileView(ByteReader &entry, uint64_t tag);
  Attribute readNumber(ByteReader &reader, bool isFloat);
  CallStack getCallStack(uint64_t debugId, unsigned depth);
  StringAttr getFilePath(uint64_t debugId);

  const Container &container;
  Reporter &reporter;
  MLIRContext *context;
  unsigned typeDepth = 0;
  DenseMap<uint64_t, StringAttr> strings;
  DenseMap<uint64_t, Type> types;
  DenseMap<std::pair<uint64_t, Type>, TypedAttr> constants;
  DenseMap<uint64_t, CallStack> callStacks;
};

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_TABLES_H
