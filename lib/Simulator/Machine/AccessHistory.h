// Finds races by remembering, for each byte, the accesses that a later one
// must be ordered after.

#ifndef TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H
#define TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H

#include "Simulator/Machine/Clock.h"
#include "Simulator/Machine/Fault.h"

#include <array>
#include <unordered_map>

namespace mlir::tile::sim {

constexpr unsigned kLanes = 32;

enum class AccessKind : uint8_t {
  Read = 1,
  Write = 2,
  AtomicRead = 4,
  AtomicWrite = 8
};

inline bool isWrite(AccessKind kind) {
  return kind == AccessKind::Write || kind == AccessKind::AtomicWrite;
}

struct Access {
  AccessKind kind = AccessKind::Read;
  /// The access is over for those who know this event.
  Event event;
  Site site;
  /// The access goes on after its instruction has returned.
  bool deferred = false;
  bool asyncProxy = false;
  /// A plain store of the bytes that are there already. Such stores do not
  /// race with each other: every order gives the same result.
  bool rewritesValue = false;
};

/// The clocks of the threads that start an access. An event precedes the access
/// if, in each warp among them, some thread knows it.
using Issuers = std::span<const Clock>;

struct Hazard {
  enum Kind : uint8_t { Unordered, Unfenced, Uninitialised } kind;
  uint64_t address;
  Access earlier;
};

/// The history of one state space, as one block sees it.
class AccessHistory {
public:
  explicit AccessHistory(Space space) : space(space), records(1) {}

  /// Checks the access against earlier ones, then remembers it.
  std::optional<Hazard> add(uint64_t address, uint64_t size,
                            const Access &access, Issuers issuers);

  /// The instruction that last wrote the byte, if any did.
  std::optional<Site> getWriter(uint64_t address);

private:
  /// An index into `records`; 0 is none.
  using Link = uint32_t;

  /// A node of an immutable list. Bytes with the same past share their lists.
  struct Record {
    Access access;
    Link next;
    uint32_t references;
    /// The kinds of access from here to the end of the list, as a mask.
    uint8_t kinds;
  };

  struct Cell {
    Link lastWrite = 0;
    Link sinceWrite = 0;
    bool operator==(const Cell &) const = default;
  };

  static constexpr uint64_t kPageBytes = 256;
  using Page = std::array<Cell, kPageBytes>;

  Cell *getCell(uint64_t address);
  bool hasRivalStore(Cell cell, Issuers issuers) const;
  std::optional<Hazard> check(Cell cell, const Access &access,
                              Issuers issuers) const;
  void update(std::span<Cell> run, const Access &access, Issuers issuers);
  Link create(const Access &access, Link next, uint32_t references);
  void release(Link link, uint32_t references);

  Space space;
  std::vector<Record> records;
  std::vector<Link> freeRecords;
  std::unordered_map<uint64_t, Page> pages;
  uint64_t lastPageNumber = 0;
  Page *lastPage = nullptr;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H
