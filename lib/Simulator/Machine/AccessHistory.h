// Finds races by remembering, for each byte, the accesses that a later one
// must be ordered after.

#ifndef TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H
#define TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H

#include "Simulator/Machine/AtomicOrder.h"
#include "Simulator/Machine/Fault.h"

#include "llvm/ADT/DenseSet.h"

#include <memory>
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

inline bool isAtomic(AccessKind kind) { return kind >= AccessKind::AtomicRead; }

struct Access {
  Reach getReach() const { return {tileBlock, scope}; }
  bool operator==(const Access &) const = default;

  AccessKind kind = AccessKind::Read;
  /// The access is over for those who know this event.
  Event event;
  Site site;
  /// The access goes on after its instruction has returned.
  bool deferred = false;
  bool asyncProxy = false;
  /// A plain store of the bytes that are there already. Such stores of one tile
  /// block do not race with each other: every order gives the same result.
  bool rewritesValue = false;
  /// An atomic write that also reads.
  bool updates = false;
  /// A fence that must follow the last write, and is itself no access.
  bool onlyChecks = false;
  /// These two matter only in global memory.
  Scope scope = Scope::Device;
  TileBlockId tileBlock = 0;
  Releases carried;
};

/// The clocks of the threads that start an access. An event precedes the access
/// if, in each warp among them, some thread knows it.
using Issuers = std::span<const Clock>;

/// From where an access is made.
struct Viewpoint {
  Issuers issuers;
  ClusterId cluster;
  /// The memory is the compiler's, so any order will do. For the program's own,
  /// the compiler's locks and its placement of tile blocks must not hide a
  /// race.
  bool isCompilers;
};

struct Hazard {
  enum Kind : uint8_t { Unordered, Unfenced, Uninitialised } kind;
  /// From the start of the access.
  uint64_t offset;
  Access earlier;
};

/// The history of one block's shared memory, or of all global memory.
class AccessHistory {
public:
  AccessHistory(Space space, AtomicOrder &order)
      : space(space), order(order), records(1) {}

  /// Checks the access against earlier ones, then remembers it.
  std::optional<Hazard> add(uint64_t address, uint64_t size,
                            const Access &access, const Viewpoint &view);

  /// Null if the byte was never written. Valid until the next `add`.
  const Access *getLastWrite(uint64_t address);

  /// Shrinks what is kept of a cluster that has ended to what other clusters
  /// can tell apart. `lines` gives, for a site, the first with its location.
  void retire(ClusterId cluster, std::span<const Site> lines);

private:
  /// An index into `records`; 0 is none.
  using Link = uint32_t;

  struct Entry {
    bool operator==(const Entry &) const = default;

    Access access;
    /// Numbers a byte's atomic writes. An atomic read has that of the one read.
    uint32_t version = 0;
    bool isCompilers = false;
  };

  /// A node of an immutable list. Bytes with the same past share their lists.
  struct Record : Entry {
    Link next = 0;
    uint32_t references = 0;
    /// The kinds of access from here to the end of the list, as a mask.
    uint8_t kinds = 0;
  };

  /// Back to the last plain write, newest first.
  struct Cell {
    Link writes = 0;
    Link reads = 0;
    bool operator==(const Cell &) const = default;
  };

  static constexpr uint64_t kPageBytes = 256;
  static constexpr ClusterId kNoCluster = ~ClusterId{0};

  struct Run {
    Cell cell;
    uint32_t length;
  };

  /// Has `cells` while it is in use, and `runs` once a user has ended.
  struct Page {
    std::unique_ptr<std::array<Cell, kPageBytes>> cells;
    llvm::SmallVector<Run, 1> runs;
    ClusterId lastUser = kNoCluster;
  };

  Page &openPage(uint64_t address);
  bool sharesClocks(const Access &earlier, const Access &access,
                    const Viewpoint &view) const;
  bool precedes(const Access &earlier, const Access &access,
                const Viewpoint &view, bool throughFence = false) const;
  const Access *findObserver(Cell cell, const Entry &write,
                             const Access &access, const Viewpoint &view) const;
  bool hasRivalStore(Cell cell, const Access &access, Issuers issuers) const;
  std::optional<Hazard> check(Cell cell, const Access &access,
                              const Viewpoint &view) const;
  bool standsFor(const Entry &entry, const Entry &earlier,
                 Issuers issuers) const;
  void update(std::span<Cell> run, Entry entry, Issuers issuers);
  Link create(const Entry &entry, Link next, uint32_t references);
  void release(Link link, uint32_t references);

  class Retirement;

  Space space;
  AtomicOrder &order;
  std::vector<Record> records;
  std::vector<Link> freeRecords;
  std::deque<Page> pages;
  llvm::DenseMap<uint64_t, Page *> pagesByNumber{0};
  /// The pages of global memory that each resident cluster has accessed.
  std::unordered_map<ClusterId, llvm::DenseSet<Page *>> pagesInUse;
  uint64_t lastPageNumber = 0;
  Page *lastPage = nullptr;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_ACCESSHISTORY_H
