// The header and the sections of a Tile IR bytecode file.

#ifndef TILE_TARGET_TILEIR_CONTAINER_H
#define TILE_TARGET_TILEIR_CONTAINER_H

#include "Target/TileIR/ByteReader.h"

namespace mlir::tile::tileir {

/// The versions that can be read: 13.1 to 13.6.
constexpr unsigned kMajorVersion = 13;
constexpr unsigned kOldestMinorVersion = 1;
constexpr unsigned kNewestMinorVersion = 6;

/// A file cut into its parts, which point into the file's bytes.
struct Container {
  static Container read(StringRef bytes, Reporter &reporter);

  unsigned minorVersion = 0;
  /// The front end, if it names itself.
  StringRef producer;
  StringRef functions;
  StringRef globals;
  SmallVector<StringRef> strings;
  SmallVector<StringRef> types;
  SmallVector<StringRef> constants;
  SmallVector<StringRef> debugEntries;
  /// For each function, its own debug entry and then one for each op in
  /// pre-order. Entries count from 1, and 0 is none.
  SmallVector<uint64_t> debugIds;
  /// Where each function's run of `debugIds` starts, and where the last ends.
  SmallVector<uint64_t> debugStarts;
};

} // namespace mlir::tile::tileir

#endif // TILE_TARGET_TILEIR_CONTAINER_H
