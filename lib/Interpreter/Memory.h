// The global memory of one launch.

#ifndef TILE_INTERPRETER_MEMORY_H
#define TILE_INTERPRETER_MEMORY_H

#include "Interpreter/Elements.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::tile::interp {

/// One element of a tile that takes part in an access.
struct Lane {
  uint64_t address;
  /// The element's row-major position in the tile.
  uint32_t position;
  /// Whether a 4-bit element is the upper half of its byte.
  bool isHighNibble = false;
};

/// For each coordinate along one axis of a tile, the distance in elements that
/// it adds to the address; none if it is past the edge.
using AxisOffsets = llvm::SmallVector<std::optional<uint64_t>>;

/// The lanes of a tile of `bits`-wide elements that are inside on every axis.
std::vector<Lane> getLanes(uint64_t base, unsigned bits,
                           llvm::ArrayRef<AxisOffsets> axes);

struct Allocation {
  /// What messages call it: "parameter 3".
  std::string name;
  llvm::MutableArrayRef<char> bytes;
  /// Holds `bytes`, unless the caller of the interpreter does.
  std::vector<char> storage;
  bool isConstant = false;
  /// Its address ends as that of `bytes` does, and other allocations of this
  /// kind may overlap it.
  bool keepsPlace = false;
  bool isReleased = false;
  /// The only tile block that may use it, if there is such a limit.
  const void *owner = nullptr;
};

/// Allocations lie far apart in a made-up address space, so that an access
/// outside one does not land in another.
class Memory {
public:
  /// Gives the address, which is aligned to 2^40 bytes unless it keeps its
  /// place.
  uint64_t add(Allocation allocation);
  void release(uint64_t address);

  struct Fault {
    Lane lane;
    std::string reason;
  };
  /// The first lane that tile block `user` may not access. The other members
  /// take only lanes that have passed.
  std::optional<Fault> check(llvm::ArrayRef<Lane> lanes, unsigned bits,
                             bool writes, const void *user) const;

  uint64_t read(Lane lane, unsigned bits) const;
  void write(Lane lane, unsigned bits, uint64_t value);
  void read(llvm::ArrayRef<Lane> lanes, unsigned bits, Elements &tile) const;
  /// Gives a lane whose value another lane replaced with a different one.
  std::optional<Lane> write(llvm::ArrayRef<Lane> lanes, unsigned bits,
                            const Elements &tile);

  /// Equal for one byte, whichever allocation leads to it.
  uint64_t getIdentity(uint64_t address) const;

  /// "byte 40 of parameter 3".
  std::string describe(uint64_t address) const;

  /// Grows whenever a write changes a bit.
  uint64_t getVersion() const { return version; }

private:
  const Allocation *findNearest(uint64_t address) const;
  char *getHostAddress(uint64_t address) const;

  std::vector<Allocation> allocations;
  uint64_t version = 0;
};

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_MEMORY_H
