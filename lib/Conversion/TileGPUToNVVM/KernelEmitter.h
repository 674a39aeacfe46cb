// Writes the code of one thread for a kernel in `tile_gpu`.
//
// This is a direct translation, not a dialect conversion: one op becomes
// hundreds, nothing is ever rolled back, and a combiner's body is lowered anew
// wherever it is applied.

#ifndef TILE_CONVERSION_TILEGPUTONVVM_KERNELEMITTER_H
#define TILE_CONVERSION_TILEGPUTONVVM_KERNELEMITTER_H

#include "Conversion/TileGPUToNVVM/ThreadBuilder.h"
#include "Dialect/TileNVVM/TileNVVM.h"

namespace mlir::tile_gpu {

/// The named barriers: one for each role, one that tells the copying role that
/// the rings are ready, and one for each of two groups that take turns.
constexpr int64_t kComputeBarrier = 1, kCopyBarrier = 2, kStartBarrier = 3,
                  kPingPongBarriers = 4;

class KernelEmitter : public ThreadBuilder {
public:
  KernelEmitter(tile::EntryOp kernel, LLVM::LLVMFuncOp function,
                SymbolTable &symbols, tile::Target target, Value sharedMemory);

  LogicalResult emitKernel();
  /// Emits all of `block` but its terminator.
  void emitBlock(Block &block) { emitOps(block.begin(), block.end()); }
  /// Reports a fault at `op`, and lets emission go on with undefined results.
  void fail(Operation *op, const Twine &message);

  /// A tile is its registers, a buffer its address, and a token nothing.
  Registers get(Value value) const { return registers.lookup(value); }
  Value getScalar(Value value) const { return registers.at(value).front(); }
  void set(Value value, Registers lowered) {
    registers[value] = std::move(lowered);
  }
  Layout layoutOf(Value value) const {
    return getLayout(value.getType(), role.numWarps);
  }
  Type registerTypeOf(Value value) {
    return getRegisterType(getElementTypeOrSelf(value));
  }

  /// This thread's part of the index of the elements it holds.
  Value getThreadIndex(const Layout &layout) {
    return apply(layout.getThreadMap(), role.thread);
  }
  /// Whether this is the first of the threads that hold the same elements; null
  /// if there are no copies.
  Value isOwner(const Layout &layout);
  Value isFirstThread() { return equal(role.thread, 0); }
  Value isFirstLane() {
    return equal(bitAnd(role.thread, i32(tile::kWarpSize - 1)), 0);
  }
  void barrier();
  int64_t getNumThreads() const;
  /// The shared memory that was allocated to `op`.
  Value getShared(Operation *op, StringRef key = AllocationAttr::kKey);
  /// Appends a parameter that the launcher supplies.
  Value addParameter(Type type, DictionaryAttr attributes = {});

  struct Role {
    /// Counted from the role's first. `warp` is known to be warp-uniform.
    Value thread;
    Value warp;
    int64_t numWarps = 0;
    /// 0 if the role is the whole block.
    int64_t barrierId = 0;
    /// The flag to clear once the role is done with its tensor maps, if any.
    Value tensorMapFlag = nullptr;
  };

  tile::EntryOp kernel;
  tile::Target target;
  ResourcesAttr resources;
  Role role;

  /// In a paired kernel, as i32: which block of its cluster this is, and 1 if
  /// the two work together, else 0.
  Value rank;
  Value hasPartner;

  LLVM::GlobalOp printLock;

private:
  void emitOps(Block::iterator first, Block::iterator end);
  void emitComputation(Block &block);
  void emitCopyRole(Block &block);
  Value getGroup();
  void takeTurn();
  void passTurn();
  bool emitStructure(Operation *op);
  void emitControlFlow(Operation *op);
  void emitRoles(RolesOp roles);
  bool travelsPacked(Type type) const;
  SmallVector<Type> getCarriedTypes(TypeRange types);
  Registers flatten(ValueRange values);
  void distribute(ValueRange values, ValueRange lowered);

  Value sharedMemory;
  DenseMap<Value, Registers> registers;
  bool hasFailed = false;
};

// One function for each family of ops. It returns false for other ops.
bool emitElementOp(KernelEmitter &b, Operation *op);
bool emitGlobalAccess(KernelEmitter &b, Operation *op);
bool emitSharedAccess(KernelEmitter &b, Operation *op);
bool emitReduction(KernelEmitter &b, Operation *op);
bool emitMma(KernelEmitter &b, Operation *op);
bool emitRingOp(KernelEmitter &b, Operation *op);
bool emitTensorMaps(KernelEmitter &b, Operation *op);
bool emitTmaStore(KernelEmitter &b, Operation *op);
bool emitOutput(KernelEmitter &b, Operation *op);
bool emitGridOp(KernelEmitter &b, Operation *op);

/// Ends the launch with an error that the host sees.
void abortLaunch(KernelEmitter &b, StringRef message);
/// Before the roles part: initialises the mbarriers of the kernel's rings.
void initializeRings(KernelEmitter &b);
/// In each role, before it first uses a ring: waits until they are ready.
void awaitRings(KernelEmitter &b);
/// Before a role's first access to global memory.
void awaitEarlierKernel(KernelEmitter &b);
/// At the end of the copying role: waits for its copies and frees its maps.
void finishCopies(KernelEmitter &b);

/// At the end of the computing role: waits for its stores and frees its maps.
void finishStores(KernelEmitter &b);
/// Gives whether this block has any work; null if every block has.
Value emitLogicalGrid(KernelEmitter &b, LogicalGridOp op);
/// Where the grid is mapped, these tell the simulator which tile block runs: at
/// the kernel's start, and at the start of the body that `op` is lowered to.
void markTileBlock(KernelEmitter &b);
void markTileBlock(KernelEmitter &b, Operation *op, Operation *lowered);

/// Where the elements of a tile lie in shared memory.
struct SharedWindow {
  Value base;
  /// From an element's index to its byte offset.
  LinearMap offsets;
  /// Only the elements whose index has `selected` in the bits `selector` are in
  /// the window.
  Bits selector = 0;
  Bits selected = 0;
  /// XORed into every offset, if not null, and the bits that it may have.
  Value shift = nullptr;
  Bits shiftBits = 0;
};

/// The scratch of `op`. The bits of `offsets` that it has no room for select.
SharedWindow getScratchWindow(KernelEmitter &b, Operation *op,
                              LinearMap offsets);
void storeShared(KernelEmitter &b, const Registers &tile, const Layout &layout,
                 const SharedWindow &window);
/// Sets those of the registers of `tile` that are in the window.
void loadShared(KernelEmitter &b, Registers &tile, Type element,
                const Layout &layout, const SharedWindow &window);
/// Moves a tile to another layout, or from its owners to all that should hold
/// it, through the scratch of `op`.
Registers exchange(KernelEmitter &b, Operation *op, const Registers &tile,
                   const Layout &from, const Layout &to);

/// The addresses in a window that differ by this thread's `threadOffset` and by
/// constants. Constants that XOR like a sum become immediate offsets.
class SharedAddresses {
public:
  SharedAddresses(KernelEmitter &b, const SharedWindow &window,
                  const LinearMap &threadIndex);
  Value at(Bits index);

private:
  KernelEmitter &b;
  const SharedWindow &window;
  Value threadOffset;
  Bits variableBits;
  DenseMap<Bits, Value> pointers;
};

/// The registers of `layout` in groups that differ in the index bits `within`.
SmallVector<SmallVector<unsigned, 8>> groupRegisters(const Layout &layout,
                                                     const LinearMap &within);
/// The same, in runs of `width` along the axis of a pointer access.
SmallVector<SmallVector<unsigned, 8>>
groupRuns(Operation *access, const Layout &layout, int64_t width);
Registers pick(const Registers &tile, ArrayRef<unsigned> numbers);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_KERNELEMITTER_H
