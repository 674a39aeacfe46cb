// Bounds-checked reading of the primitives of Tile IR bytecode.

#ifndef TILE_TARGET_TILEIR_BYTEREADER_H
#define TILE_TARGET_TILEIR_BYTEREADER_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"

namespace mlir::tile::tileir {

/// Reports the first error of an import. From then on every read gives zero or
/// nothing, so callers test `hasFailed` only before they rely on a value.
class Reporter {
public:
  explicit Reporter(Location file) : file(file), current(file) {}

  bool hasFailed() const { return failed; }
  MLIRContext *getContext() const { return file.getContext(); }

  /// Errors go to `loc` from now on, or to the file if `loc` is unknown.
  void moveTo(Location loc) { current = isa<UnknownLoc>(loc) ? file : loc; }

  InFlightDiagnostic error();
  /// An error for input that no writer of the format produces.
  InFlightDiagnostic malformed() {
    return error() << "malformed Tile IR bytecode: ";
  }

  /// A few bytes can refer to much, any number of times, so these count what
  /// the file expands to. Each reports an error once its limit is passed.
  void countOp();
  void countValues(size_t count);
  void countReferredBytes(size_t count);

private:
  Location file;
  Location current;
  bool failed = false;
  size_t ops = 0;
  size_t values = 0;
  size_t referredBytes = 0;
};

class ByteReader {
public:
  /// `what` names the bytes in errors, as in "the type section".
  ByteReader(StringRef bytes, StringRef what, Reporter &reporter)
      : bytes(bytes), what(what), reporter(reporter) {}

  bool atEnd() const { return getRest().empty() || reporter.hasFailed(); }
  StringRef getRest() const { return bytes.drop_front(position); }
  /// Only filler may be left: NVIDIA's writer and cutile-rs pad sections.
  void expectEnd();

  StringRef readBytes(uint64_t count);
  /// A little-endian number of `width` bytes.
  uint64_t readFixed(unsigned width);
  uint64_t readByte() { return readFixed(1); }
  uint64_t readVarint() { return readShiftedVarint(0); }
  int64_t readSignedVarint();
  /// The number of items that follow, each of `itemBytes` or more.
  uint64_t readCount(unsigned itemBytes = 1);
  /// A count and that many signed numbers of `width` bytes.
  SmallVector<int64_t> readList(unsigned width);
  /// Skips filler up to a multiple of `alignment` from the first byte.
  void alignTo(uint64_t alignment);
  /// Splits the rest into the entries of a table.
  SmallVector<StringRef> readTable(unsigned offsetWidth);

private:
  /// A varint without its `droppedBits` lowest bits.
  uint64_t readShiftedVarint(unsigned droppedBits);

  StringRef bytes;
  StringRef what;
  Reporter &reporter;
  size_t position = 0;
};

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_BYTEREADER_H
