// A group of rings as mbarriers.
//
// Each stage has two. The producer waits for `empty`, and its copies complete
// `full`; consumers wait for `full`, and each of their warps arrives at
// `empty`. Every thread keeps its own place in the ring.
//
// In a multicast ring the warps arrive at `empty` in both blocks of the
// cluster. So whoever finds a buffer empty may fill the partner's too, and a
// block that has seen all its buffers empty is no longer addressed and may end.
//
// A role that issues tcgen05 arrives by `tcgen05.commit`, once its MMAs have
// ended. In a pair of blocks, only the first one's does, at both blocks. So the
// second one's tells it of each full buffer, and the readers of sums in both
// blocks arrive at the first one's `empty`.

#ifndef TILE_CONVERSION_PROTOCOL_RING_H
#define TILE_CONVERSION_PROTOCOL_RING_H

#include "Conversion/Protocol/ProtocolBuilder.h"
#include "Conversion/Protocol/RingGroups.h"

namespace mlir::tile_gpu {

class Ring {
public:
  /// A thread's place: the next stage with the parity of its lap, and for a
  /// consumer the stages that it took last, by age, or -1 once given back.
  enum Part : uint8_t {
    Slot,
    Phase,
    Held,
    NumParts = Held + RingGroup::kMaxAge + 1
  };
  using Place = std::array<Value, NumParts>;

  /// Reports a ring that is not filled by one role and emptied by others.
  static FailureOr<Ring> of(RingGroup group);

  /// For one thread to run, before any role uses the ring.
  void initialize(ProtocolBuilder &b);
  /// Replaces an acquire, commit, wait or release, and moves `place` on.
  void lower(Operation *user, Place &place);
  /// For the producer: waits until every buffer has been given back.
  void drain(ProtocolBuilder &b, Place place);
  /// For the producer: waits until its TMA loads have landed. That needs
  /// nothing of the consumers, who may hold a buffer until the next is full.
  void awaitCopies(ProtocolBuilder &b, Place place);

  bool isFilledByTma() { return op.getEngine() == CopyEngine::Tma; }
  bool isFilledByCpAsync() { return op.getEngine() == CopyEngine::CpAsync; }

  /// Whether its releases may still be on their way when the roles end.
  bool isReadByIssuers() const { return issuingConsumers != 0; }

  /// The first ring. Its mbarriers serve all, and it stands for them.
  RingOp op;
  RingGroup group;
  unsigned producer = 0;
  bool isMulticast = false;

private:
  explicit Ring(RingGroup group)
      : op(group.rings.front()), group(std::move(group)) {}

  Value getBuffer(ProtocolBuilder &b, Operation *user, Value slot);
  Value getFull(ProtocolBuilder &b, Value slot, Type type = {});
  Value getEmpty(ProtocolBuilder &b, Value slot);
  void advance(ProtocolBuilder &b, Place &place);
  void waitUntilEmpty(ProtocolBuilder &b, const Place &place);
  void arriveAtEmpty(ProtocolBuilder &b, Value slot);
  void arriveAtFirstBlock(ProtocolBuilder &b, Value barrier);
  void arriveAfterMmas(ProtocolBuilder &b, Value barrier);
  void fenceTensorMemory(ProtocolBuilder &b, NVVM::Tcgen05FenceKind kind);
  void acquire(ProtocolBuilder &b, const Place &place);
  void commit(ProtocolBuilder &b, Place &place);
  void take(ProtocolBuilder &b, bool issues, Place &place);
  void release(ProtocolBuilder &b, RingStep step, bool issues, Place &place);

  bool isFilledByMmas() { return op.getEngine() == CopyEngine::Mma; }
  bool isInTensorMemory() {
    return op.getType().getBuffer().isInTensorMemory();
  }

  int64_t producerWarps = 0;
  int64_t consumerWarps = 0;
  int64_t warpsPerArrival = 1;
  bool isReadByThreads = false;
  bool isReadByTensorCores = false;
  int64_t issuingConsumers = 0;
  /// Whether two blocks make each MMA together.
  bool isInPair = false;
  /// Where the block's tensor memory starts.
  Value tensorMemory;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_RING_H
