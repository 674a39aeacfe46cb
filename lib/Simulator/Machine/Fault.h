// How the simulated machine reports a fault in the kernel.

#ifndef TILE_SIMULATOR_MACHINE_FAULT_H
#define TILE_SIMULATOR_MACHINE_FAULT_H

#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlir::tile::sim {

/// The number of an instruction in the kernel.
using Site = uint32_t;

/// Thrown inside the machine, and returned by `runGrid`.
struct Fault {
  struct Note {
    Site site;
    std::string message;
  };

  std::string message;
  std::vector<Note> notes;
  /// Where absent, whoever catches the fault fills in the running instruction.
  std::optional<Site> site;
};

inline std::string format(std::array<uint32_t, 3> coordinates) {
  return llvm::formatv("({0}, {1}, {2})", coordinates[0], coordinates[1],
                       coordinates[2]);
}

template <typename... Values>
[[noreturn]] void fail(const char *format, Values... values) {
  throw Fault{llvm::formatv(format, values...).str()};
}

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_FAULT_H
