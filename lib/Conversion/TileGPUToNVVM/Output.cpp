// What a kernel tells the host: prints and failed assertions.

#include "Conversion/TileGPUToNVVM/KernelEmitter.h"
#include "Dialect/Tile/PrintFormat.h"
#include "Support/Assertions.h"
#include "Support/Pools.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// Arguments have 64 bits, or 32 for `%c`, and each is aligned to its size.
static void callPrintf(KernelEmitter &b, const Twine &format,
                       ArrayRef<Value> arguments) {
  Value buffer = b.variable(
      LLVM::LLVMArrayType::get(b.getI64Type(), arguments.size() + 1));
  int64_t end = 0;
  for (Value argument : arguments) {
    int64_t bytes = argument.getType().isInteger(32) ? 4 : 8;
    end = (llvm::divideCeilSigned(end, bytes) + 1) * bytes;
    LLVM::StoreOp::create(b, argument, b.addBytes(buffer, end - bytes));
  }
  b.call("vprintf", b.getI32Type(), {b.string(format), buffer});
}

static std::string escapeForPrintf(StringRef text) {
  return llvm::join(llvm::split(text, '%'), "%%");
}

/// The user's specifier, for an argument of 64 bits.
static std::string widenSpecifier(StringRef specifier) {
  std::string widened = specifier.drop_back().rtrim("hlLjzt").str();
  if (StringRef("diuoxX").contains(specifier.back()))
    widened += "ll";
  return widened + specifier.back();
}

static Value widen(KernelEmitter &b, Value element, StringRef specifier) {
  Type type = element.getType();
  if (isa<FloatType>(type))
    return type.isF64() ? element
                        : tile::FToFOp::create(b, b.getF64Type(), element);
  if (!type.isInteger())
    return b.toBits(element);
  return b.resize(element, specifier.back() == 'c' ? 32 : 64,
                  !type.isInteger(1) &&
                      StringRef("di").contains(specifier.back()));
}

/// Prints the part of a row-major tile that `window` holds, as nested lists.
static void printWindow(KernelEmitter &b, Value tile,
                        const SharedWindow &window, StringRef specifier) {
  IndexSpace space = getIndexSpace(tile.getType());
  int64_t rank = space.getRank();
  int64_t bytes = getElementBytes(tile.getType());
  // The last characters of `text`: one for each list that starts at `index`.
  auto getBrackets = [&](char bracket, Value index) {
    Value skipped = b.i32(rank);
    for (int64_t axis : llvm::reverse(llvm::seq(rank))) {
      Bits within = (Bits{1} << space.getShift(axis - 1)) - 1;
      skipped = b.select(b.equal(b.bitAnd(index, b.i32(within)), 0),
                         b.i32(axis), skipped);
    }
    return b.addBytes(b.string(std::string(rank, bracket)), skipped);
  };
  Bits inWindow = space.getMask() & ~window.selector;
  b.repeat(b.i32(window.selected), [&](Value index) {
    Value position = b.bitAnd(index, b.i32(inWindow));
    Value bits = LLVM::LoadOp::create(
        b, b.getIntegerType(8 * bytes),
        b.addBytes(window.base, b.multiply(position, b.i32(bytes))));
    Value next = b.add(index, b.i32(1));
    callPrintf(b, "%s%s" + widenSpecifier(specifier) + "%s",
               {b.select(b.equal(index, 0), b.string(""), b.string(", ")),
                getBrackets('[', index),
                widen(b, b.fromBits(bits, b.registerTypeOf(tile)), specifier),
                getBrackets(']', next)});
    return std::pair(
        b.compare(LLVM::ICmpPredicate::ult, position, b.i32(inWindow)), next);
  });
}

/// Hands `tile` to the first thread through the scratch of `print`, in rounds.
static void printTile(KernelEmitter &b, tile::PrintOp print, Value tile,
                      StringRef specifier, bool isScratchInUse) {
  SharedWindow window = getScratchWindow(
      b, print,
      getDenseOffsets(getIndexSpace(tile.getType()).getNumBits(),
                      getElementBytes(tile.getType())));
  LinearMap rounds{splitBits(window.selector)};
  for (Bits round : llvm::seq(rounds.getNumInputs())) {
    window.selected = rounds(round);
    if (isScratchInUse || round != 0)
      b.barrier();
    storeShared(b, b.get(tile), b.layoutOf(tile), window);
    b.barrier();
    b.when(b.isFirstThread(), [&] { printWindow(b, tile, window, specifier); });
  }
}

static void printAll(KernelEmitter &b, tile::PrintOp print) {
  // The device's printf takes no more than this.
  constexpr size_t kMaxArguments = 32;
  StringRef rest = print.getFormat();
  std::string format;
  Registers arguments;
  auto flush = [&] {
    if (!format.empty())
      b.when(b.isFirstThread(), [&] { callPrintf(b, format, arguments); });
    format.clear();
    arguments.clear();
  };
  bool isScratchInUse = false;
  for (Value argument : print.getArgs()) {
    StringRef text = rest;
    StringRef specifier = tile::takeSpecifier(rest);
    format += text.drop_back(specifier.size() + rest.size());
    if (isa<RankedTensorType>(argument.getType())) {
      flush();
      printTile(b, print, argument, specifier,
                std::exchange(isScratchInUse, true));
      continue;
    }
    format += widenSpecifier(specifier);
    arguments.push_back(widen(b, b.getScalar(argument), specifier));
    if (arguments.size() == kMaxArguments)
      flush();
  }
  format += rest;
  flush();
}

static void emitPrint(KernelEmitter &b, tile::PrintOp print) {
  // A tile takes many calls, so a lock keeps other blocks' text out of it.
  if (!b.printLock)
    b.printLock = b.makeGlobal("tile_print_lock", 4, 4);
  b.printLock->setAttr(tile::kLockAttr, b.getUnitAttr());
  Value lock = LLVM::AddressOfOp::create(b, b.printLock);
  b.when(b.isFirstThread(), [&] {
    b.repeat(b.i32(0), [&](Value) {
      Value held = b.tryLock(lock);
      return std::pair(b.equal(held, 1), held);
    });
    LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "device");
  });
  printAll(b, print);
  b.when(b.isFirstThread(), [&] { b.unlock(lock); });
}

void tile_gpu::abortLaunch(KernelEmitter &b, StringRef message) {
  auto position = dyn_cast<FileLineColLoc>(tile::getSourceLocation(b.getLoc()));
  b.call("__assertfail", b.getType<LLVM::LLVMVoidType>(),
         {b.string(message),
          b.string(position ? position.getFilename().getValue() : "unknown"),
          b.i32(position ? position.getLine() : 0),
          b.string(b.kernel.getName()), b.i64(1)});
}

static void emitAssert(KernelEmitter &b, tile::AssertOp assertion) {
  Value condition = assertion.getCondition();
  Layout layout = b.layoutOf(condition);
  IndexSpace space = getIndexSpace(condition.getType());
  Registers holds = b.get(condition);
  Value allHold;
  for (Value each : holds)
    allHold = b.both(allHold, each);
  if (tile::isSilentAssertion(assertion))
    return b.when(b.equal(allHold, 0), [&] { LLVM::Trap::create(b); });

  std::string format = escapeForPrintf(assertion.getMessage()) +
                       " (tile block [%lld, %lld, %lld]";
  if (space.getRank() > 0)
    format +=
        ", element [" +
        llvm::join(SmallVector<StringRef>(space.getRank(), "%lld"), ", ") + "]";
  auto report = [&](Value index) {
    Type i32 = b.getI32Type();
    Registers numbers = {NVVM::BlockIdXOp::create(b, i32),
                         NVVM::BlockIdYOp::create(b, i32),
                         NVVM::BlockIdZOp::create(b, i32)};
    for (int64_t axis : llvm::seq(space.getRank()))
      numbers.push_back(b.apply(
          LinearMap::compress(space.getMask(axis), space.getNumBits()), index));
    for (Value &number : numbers)
      number = b.resize(number, 64);
    callPrintf(b, format + ")\n", numbers);
  };

  b.when(b.both(b.equal(allHold, 0), b.isOwner(layout)), [&] {
    // One loop, not one call for each register.
    Value flags =
        b.variable(LLVM::LLVMArrayType::get(b.getI8Type(), holds.size()));
    for (auto [number, each] : llvm::enumerate(holds))
      LLVM::StoreOp::create(b, b.toBits(each),
                            b.addBytes(flags, static_cast<int>(number)));
    b.repeat(b.i32(0), [&](Value number) {
      Value flag =
          LLVM::LoadOp::create(b, b.getI8Type(), b.addBytes(flags, number));
      b.when(b.equal(flag, 0), [&] {
        report(b.bitXor(b.getThreadIndex(layout), b.apply(layout.reg, number)));
      });
      Value next = b.add(number, b.i32(1));
      return std::pair(b.compare(LLVM::ICmpPredicate::ult, next,
                                 b.i32(layout.getNumRegisters())),
                       next);
    });
    abortLaunch(b, assertion.getMessage());
  });
}

void tile_gpu::addOutputPatterns(EmitPatterns &patterns) {
  patterns.add(emitPrint).add(emitAssert);
}
