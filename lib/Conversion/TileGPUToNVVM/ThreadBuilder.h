// Builds the scalar code of one thread.

#ifndef TILE_CONVERSION_TILEGPUTONVVM_THREADBUILDER_H
#define TILE_CONVERSION_TILEGPUTONVVM_THREADBUILDER_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile_gpu {

/// One thread's elements of a tile, in the order of its layout's registers.
using Registers = SmallVector<Value>;

constexpr unsigned kGlobalSpace = 1;
constexpr unsigned kSharedSpace = 3;

class ThreadBuilder : public ImplicitLocOpBuilder {
public:
  ThreadBuilder(LLVM::LLVMFuncOp function, SymbolTable &symbols);

  // Constants and variables go at the start of the function.
  Value constant(TypedAttr value);
  Value integer(Type type, int64_t value);
  Value i32(int64_t value) { return integer(getI32Type(), value); }
  Value i64(int64_t value) { return integer(getI64Type(), value); }
  Value zero(Type type) { return constant(getZeroAttr(type)); }
  Value variable(Type type);

  /// A new private variable in global memory, or a constant if it has a value.
  LLVM::GlobalOp makeGlobal(StringRef name, int64_t bytes, unsigned alignment,
                            Attribute value = {});
  /// Sets an i32 flag in global memory and gives its old value. Whoever finds
  /// it clear holds the lock, and needs an acquire fence.
  Value tryLock(Value flag);
  void unlock(Value flag);
  /// A generic pointer to a zero-terminated copy of `text`.
  Value string(const Twine &text);
  /// Calls a function of the CUDA device runtime.
  void call(StringRef name, Type result, ValueRange arguments);

  Value add(Value a, Value b) { return LLVM::AddOp::create(*this, a, b); }
  Value multiply(Value a, Value b) { return LLVM::MulOp::create(*this, a, b); }
  Value bitAnd(Value a, Value b) { return LLVM::AndOp::create(*this, a, b); }
  Value bitXor(Value a, Value b) { return LLVM::XOrOp::create(*this, a, b); }
  /// Sets bits that are known to be clear.
  Value setBits(Value a, Value b);
  Value compare(LLVM::ICmpPredicate predicate, Value a, Value b) {
    return LLVM::ICmpOp::create(*this, predicate, a, b);
  }
  Value equal(Value a, int64_t b) {
    return compare(LLVM::ICmpPredicate::eq, a, integer(a.getType(), b));
  }
  Value select(Value condition, Value a, Value b) {
    return arith::SelectOp::create(*this, condition, a, b);
  }
  /// The conjunction of two conditions, either of which may be null for true.
  Value both(Value a, Value b);
  /// An integer with `width` bits, extended with zeros unless `isSigned`.
  Value resize(Value value, unsigned width, bool isSigned = false);
  /// `map` of an i32.
  Value apply(const LinearMap &map, Value input);

  Type pointerType(unsigned space = 0) {
    return LLVM::LLVMPointerType::get(getContext(), space);
  }
  Value addBytes(Value pointer, Value bytes);
  Value addBytes(Value pointer, int64_t bytes);
  Value toGeneric(Value pointer);

  /// Runs `body` if `condition` is true or null.
  void when(Value condition, function_ref<void()> body);
  /// Likewise, but only in the lane that `elect.sync` picks, which is always
  /// the same. ptxas then knows that a TMA instruction needs no loop over
  /// lanes.
  void byOneLane(Value condition, function_ref<void()> body);
  Registers choose(Value condition, function_ref<Registers()> whenTrue,
                   function_ref<Registers()> whenFalse);
  /// Runs `attempt`, first on `start` and then on what it gave last, until it
  /// gives a false condition. Returns the value that came with that.
  Value repeat(Value start,
               function_ref<std::pair<Value, Value>(Value)> attempt);

  /// The type that a register holding this element has.
  Type getRegisterType(Type element);
  /// An element's bytes as an integer, and back.
  Value toBits(Value element);
  Value fromBits(Value bits, Type type);
  /// Elements as 32-bit words, and back.
  Registers packWords(ArrayRef<Value> elements);
  Registers unpackWords(ArrayRef<Value> words, Type type);
  /// Elements as the one value that a load or store moves, and back.
  Type getPackedType(int64_t bytes);
  Value pack(ArrayRef<Value> elements);
  Registers unpack(Value packed, Type type);

  /// Each nibble of `selector` picks one of the eight bytes (PTX ISA, "prmt").
  Value permuteBytes(Value low, Value high, Value selector);
  Value shuffle(Value element, NVVM::ShflKind kind, Value lane);
  Value shuffle(Value element, NVVM::ShflKind kind, int64_t lane) {
    return shuffle(element, kind, i32(lane));
  }
  void syncWarp() { NVVM::SyncWarpOp::create(*this, i32(-1)); }
  void fenceSharedForAsync();

  LLVM::LLVMFuncOp function;
  SymbolTable &symbols;

private:
  DenseMap<Attribute, Value> constants;
  DenseMap<Attribute, LLVM::GlobalOp> strings;
};

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_THREADBUILDER_H
