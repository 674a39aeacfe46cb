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

class KernelEmitter;

/// For each kind of op, the function that emits it.
class EmitPatterns {
public:
  template <typename Op>
  EmitPatterns &add(void (*emit)(KernelEmitter &, Op)) {
    patterns[TypeID::get<Op>()] = [emit](KernelEmitter &b, Operation *op) {
      emit(b, cast<Op>(op));
    };
    return *this;
  }
  template <typename... Ops>
  EmitPatterns &addForEach(void (*emit)(KernelEmitter &, Operation *)) {
    ((patterns[TypeID::get<Ops>()] = emit), ...);
    return *this;
  }

  DenseMap<TypeID, std::function<void(KernelEmitter &, Operation *)>> patterns;
};

class KernelEmitter : public ThreadBuilder {
public:
  KernelEmitter(tile::EntryOp kernel, LLVM::LLVMFuncOp function,
                SymbolTable &symbols, tile::Target target, Value sharedMemory);

  LogicalResult emitKernel();
  /// Emits all of `block` but its terminator.
  void emitBlock(Block &block);
  /// Reports a fault at `op`, and lets emission go on with undefined results.
  void fail(Operation *op, const Twine &message);

  /// Reports an op that has no lowering in this form, or for this target.
  void refuse(Operation *op) { fail(op, "cannot be lowered for a GPU"); }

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
  void barrier();
  int64_t getNumThreads() const;
  /// The shared memory that was allocated to `op`.
  Value getShared(Operation *op);
  /// Appends a parameter that the launcher supplies.
  Value addParameter(Type type, DictionaryAttr attributes = {});

  struct Role {
    /// Counted from the role's first. `warp` is known to be warp-uniform.
    Value thread;
    Value warp;
    int64_t numWarps = 0;
    /// 0 if the role is the whole block.
    int64_t barrierId = 0;
  };

  tile::EntryOp kernel;
  tile::Target target;
  ResourcesAttr resources;
  Role role;
  Value sharedMemory;

  /// In a cluster, as i32: which block of its cluster this is, and 1 if
  /// the blocks work together, else 0.
  Value rank;
  Value hasPartner;

  LLVM::GlobalOp printLock;
  /// The parameter for each entry of `tile.tensor_maps`.
  DenseMap<Attribute, Value> hostMaps;

private:
  DenseMap<Value, Registers> registers;
  bool hasFailed = false;
};

// One function for each family of ops.
void addControlFlowPatterns(EmitPatterns &patterns);
void addElementPatterns(EmitPatterns &patterns);
void addGlobalAccessPatterns(EmitPatterns &patterns);
void addSharedAccessPatterns(EmitPatterns &patterns);
void addReductionPatterns(EmitPatterns &patterns);
void addMmaPatterns(EmitPatterns &patterns);
void addTcgen05Patterns(EmitPatterns &patterns);
void addCopyPatterns(EmitPatterns &patterns);
void addTensorMapPatterns(EmitPatterns &patterns);
void addTmaStorePatterns(EmitPatterns &patterns);
void addOutputPatterns(EmitPatterns &patterns);
void addGridPatterns(EmitPatterns &patterns);
/// For any op with no pattern of its own: repeats it for each register.
void emitElementwise(KernelEmitter &b, Operation *op);

/// Ends the launch with an error that the host sees.
void abortLaunch(KernelEmitter &b, StringRef message);
/// Gives whether this block has any work; null if every block has.
Value emitLogicalGrid(KernelEmitter &b, LogicalGridOp op);
/// Asks for clusters, if several blocks share each tile block.
void spreadBlocks(KernelEmitter &b);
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
  /// The same, where it is known.
  Bits fixedShift = 0;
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
