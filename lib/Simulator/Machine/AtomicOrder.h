// The happens-before order that releases and acquires make, within a block and
// between blocks (PTX ISA, "Memory Consistency Model").
//
// A vector clock for the whole grid would make each atomic cost as much as the
// grid is large. So an atomic only adds a node to a graph, and the graph is
// searched when two accesses conflict:
//
//   clock -> the acquires it knows -> the releases that those observed
//         -> the clocks of those releases -> ...

#ifndef TILE_SIMULATOR_MACHINE_ATOMICORDER_H
#define TILE_SIMULATOR_MACHINE_ATOMICORDER_H

#include "Simulator/Machine/Clock.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>
#include <optional>

namespace mlir::tile::sim {

/// Both count in the order in which they start.
using ClusterId = uint32_t;
using TileBlockId = uint32_t;

struct TileBlock {
  std::array<uint32_t, 3> coordinates;
  ClusterId cluster;
  /// Named by the kernel. That two such share a cluster is the compiler's
  /// choice, so the cluster's barriers do not order them.
  bool isMarked = false;
};

/// The threads that a strong access or a fence is meant for.
struct Reach {
  TileBlockId from = 0;
  Scope scope = Scope::Device;
  auto operator<=>(const Reach &) const = default;
};

/// A set of releases, as a node of the graph; 0 is the empty set.
using Node = uint32_t;

/// What a strong write passes on. Only the releases of less than device scope
/// need to be asked whom they reach.
struct Releases {
  Node wide = 0, narrow = 0;
  bool operator==(const Releases &) const = default;
};

/// What the releases of an ended cluster know of it: all of them, and any.
struct Coverage {
  Clock all, any;
};

class AtomicOrder {
public:
  ClusterId addCluster();
  TileBlockId addTileBlock(const TileBlock &block);
  TileBlock &getTileBlock(TileBlockId id) { return tileBlocks[id]; }
  /// Whether each includes the other's thread.
  bool areMorallyStrong(Reach a, Reach b) const;

  Node release(const Clock &clock, Reach reach);
  /// Adds a release to the release sequence of one address.
  void publish(Releases &sequence, Node release, bool isCompilersLock);
  Releases join(Releases a, Releases b);
  /// Whoever knows `event` follows the releases that `reach` takes in.
  void acquire(Event event, Reach reach, Releases observed);

  struct Question {
    Event event;
    ClusterId eventCluster, clockCluster;
    /// Whether the compiler's own locks order anything.
    bool countsLocks;
    /// Demands a proxy fence on this space along the way.
    std::optional<Space> fence;
  };
  /// Whether the event precedes `clock` by way of a release and an acquire.
  bool precedes(const Question &question, const Clock &clock);

  Coverage getCoverage(ClusterId cluster, bool countsLocks) const;

  /// Stand for any event of an ended cluster that all its releases know, with
  /// no proxy fence, and for any that none knows.
  static constexpr Event kAlwaysReleased{0, 0}, kNeverReleased{0, INT32_MAX};

private:
  /// Refers only to earlier nodes.
  struct Vertex {
    enum Kind : uint8_t {
      /// `releases[second]`.
      Single,
      /// The nodes `first` and `second`.
      Union,
      /// `first`, passed on by one of the compiler's locks.
      Locked,
      /// Those in `first` that are morally strong with {`second`, `scope`}.
      Limited
    };
    Kind kind = Union;
    Scope scope = Scope::Device;
    bool isContinued = false;
    Node first = 0;
    uint32_t second = 0;
    /// Of two nodes on one chain, the later includes the earlier.
    Node chain = 0;
  };

  struct Release {
    FrozenClock clock;
    Reach reach;
    bool isInLock = false, isInProgram = false;
  };

  /// What one thread has acquired up to each of its steps.
  struct Acquirer {
    Agent agent;
    llvm::SmallVector<std::pair<int32_t, Node>, 1> steps;
  };

  struct ClusterLog {
    /// Sorted by agent.
    llvm::SmallVector<Acquirer, 0> acquirers;
    llvm::SmallVector<uint32_t, 0> releases;
  };

  struct Visit {
    Node node = 0;
    Reach limit;
    bool isFenced = false;
    /// The index of one of the roots that lead here; any will do.
    uint32_t root = 0;

    auto getKey() const { return std::tuple(node, limit, isFenced); }
    bool operator==(const Visit &other) const {
      return getKey() == other.getKey();
    }
    auto operator<=>(const Visit &other) const {
      return getKey() <=> other.getKey();
    }
  };

  /// Goes from newer nodes to older, and only as far as it is asked to. It is
  /// kept for the next question, which mostly starts from the same roots.
  struct Search {
    std::vector<Visit> roots, heap;
    /// For each root, an event of `cluster` that has acquired it.
    std::vector<Event> acquires;
    ClusterId cluster = 0;
    Visit last;
    llvm::DenseMap<ClusterId, llvm::SmallVector<Visit, 1>> found{0};
    /// The releases that earlier searches found far from a root. Without them,
    /// each block of a chain would walk back to the first.
    llvm::DenseMap<Node, llvm::SmallVector<Visit, 1>> shortcuts{0};
  };

  Node make(Vertex vertex);
  Node join(Node a, Node b);
  template <typename AnyClock, typename Visitor>
  void forEachAcquired(ClusterId cluster, const AnyClock &clock,
                       std::optional<Space> fence, Visitor visit) const;
  bool answers(Visit release, const Question &question) const;
  void setRoots(Search &search, const Question &question,
                const Clock &clock) const;
  bool expand(Search &search, Visit visit, const Question &question) const;
  bool resume(Search &search, const Question &question) const;

  std::vector<TileBlock> tileBlocks;
  std::vector<ClusterLog> clusters;
  std::deque<Vertex> vertices{1};
  std::deque<Release> releases;
  /// By a hash of the vertex. The elements of a tile mostly need equal ones.
  std::array<Node, 256> recent{};
  /// For each kind of question.
  std::array<Search, 6> searches;
};

} // namespace mlir::tile::sim

#endif // TILE_SIMULATOR_MACHINE_ATOMICORDER_H
