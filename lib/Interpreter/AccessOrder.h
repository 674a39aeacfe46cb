// Finds the conflicting accesses of one tile block that no token orders.

#ifndef TILE_INTERPRETER_ACCESSORDER_H
#define TILE_INTERPRETER_ACCESSORDER_H

#include "Interpreter/Memory.h"
#include "llvm/ADT/DenseMap.h"

#include <array>

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::tile::interp {

struct AccessKind {
  bool writes;
  /// Not `weak`. Two such accesses never conflict, since every scope includes
  /// the tile block.
  bool isAtomic;
};

/// Tokens are the nodes of a graph, numbered as they are made. An access is
/// known by the token it gives, and follows that token's ancestors.
class AccessOrder {
public:
  /// The token with no history.
  static constexpr uint64_t kFreshToken = 0;

  /// A new token, given by `op`, that follows `inputs`.
  uint64_t addToken(Operation *op, llvm::ArrayRef<uint64_t> inputs);

  struct Conflict {
    Operation *earlier;
    Lane lane;
  };
  /// Records the access that gave the newest token.
  std::optional<Conflict> record(const Memory &memory, AccessKind kind,
                                 llvm::ArrayRef<Lane> lanes, unsigned bits);

private:
  struct Token {
    Operation *op = nullptr;
    llvm::SmallVector<uint64_t, 2> inputs;
    /// The newest token known to follow this one.
    uint64_t follower = 0;
  };
  /// A node of a list of accesses; lists share their tails, and 0 ends one.
  struct Link {
    uint64_t token = 0;
    uint32_t next = 0;
  };
  /// A nibble's last weak write and the accesses since: one list for each kind.
  using History = std::array<uint32_t, 4>;
  static constexpr uint64_t kPageNibbles = 128;

  bool precedesNewest(uint64_t token);
  Operation *findUnordered(const History &history, AccessKind kind);
  uint32_t extend(History history, AccessKind kind);

  std::vector<Token> tokens{1};
  std::vector<Link> links{1};
  std::vector<History> histories{1};
  /// For each nibble touched, by its identity, the number of its history.
  llvm::DenseMap<uint64_t, std::array<uint32_t, kPageNibbles>> pages;
  /// A max-heap of the newest token's ancestors whose inputs are unexplored.
  std::vector<uint64_t> frontier;
};

} // namespace mlir::tile::interp

#endif // TILE_INTERPRETER_ACCESSORDER_H
