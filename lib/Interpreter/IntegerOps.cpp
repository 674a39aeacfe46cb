// Integer arithmetic, comparison and selection.

#include "Interpreter/Semantics.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;
namespace APIntOps = llvm::APIntOps;

/// An element of the result; none if it is unspecified.
using Result = std::optional<APInt>;
using Int = const APInt &;

static Elements mapIntegers(Operation *op, TileBlock &block,
                            function_ref<Result(Int, Int)> function) {
  const unsigned width = getWidth(op->getOperand(0).getType());
  const uint64_t poison = getPoison(op->getResult(0).getType());
  return mapElements(op, block, [&](uint64_t a, uint64_t b, uint64_t) {
    const Result result = function(APInt(width, a), APInt(width, b));
    return result ? result->getZExtValue() : poison;
  });
}

static void addPlain(Semantics &semantics, StringRef name,
                     Result (*function)(Int, Int)) {
  semantics.addFunction(name, [=](Operation *op, TileBlock &block) {
    return mapIntegers(op, block, function);
  });
}

/// An op that wraps, unless it promises not to: then the result is unspecified.
static void addWrapping(Semantics &semantics, StringRef name,
                        APInt (APInt::*asSigned)(Int, bool &) const,
                        APInt (APInt::*asUnsigned)(Int, bool &) const) {
  semantics.addFunction(name, [=](Operation *op, TileBlock &block) {
    auto flags = cast<arith::ArithIntegerOverflowFlagsInterface>(op);
    const bool noSignedWrap = flags.hasNoSignedWrap();
    const bool noUnsignedWrap = flags.hasNoUnsignedWrap();
    const bool isShift = isa<arith::ShLIOp>(op);
    return mapIntegers(op, block, [&](Int a, Int b) -> Result {
      bool wraps = false;
      if (isShift && b.uge(a.getBitWidth()) && !noSignedWrap && !noUnsignedWrap)
        return APInt::getZero(a.getBitWidth());
      if (noSignedWrap)
        (void)(a.*asSigned)(b, wraps);
      if (wraps)
        return std::nullopt;
      const APInt result = (a.*asUnsigned)(b, wraps);
      return wraps && noUnsignedWrap ? Result() : result;
    });
  });
}

enum class Overflow : uint8_t { Impossible, Undefined };

static void addDivision(Semantics &semantics, StringRef name, Overflow overflow,
                        Result (*function)(Int, Int)) {
  semantics.add(name, [=](Operation *op, TileBlock &block) -> LogicalResult {
    const Type type = op->getResult(0).getType();
    const uint64_t minusOne = llvm::maxUIntN(getWidth(type));
    const uint64_t lowest = (minusOne / 2) + 1;
    const Elements &dividends = block.get(op->getOperand(0));
    for (auto [i, divisor] : llvm::enumerate(block.get(op->getOperand(1)))) {
      if (divisor == 0)
        return block.fail(op) << "divides by zero" << describeElement(type, i);
      if (overflow == Overflow::Undefined && divisor == minusOne &&
          dividends[i] == lowest)
        return block.fail(op)
               << "overflows: it divides the lowest integer by -1"
               << describeElement(type, i);
    }
    block.set(op->getResult(0), mapIntegers(op, block, function));
    return success();
  });
}

static void addDivisions(Semantics &semantics) {
  using enum Overflow;
  using Direction = APInt::Rounding;
  addDivision(semantics, "arith.divsi", Undefined,
              [](Int a, Int b) -> Result { return a.sdiv(b); });
  addDivision(semantics, "arith.divui", Impossible,
              [](Int a, Int b) -> Result { return a.udiv(b); });
  addDivision(semantics, "arith.remsi", Impossible,
              [](Int a, Int b) -> Result { return a.srem(b); });
  addDivision(semantics, "arith.remui", Impossible,
              [](Int a, Int b) -> Result { return a.urem(b); });
  addDivision(semantics, "arith.ceildivsi", Undefined,
              [](Int a, Int b) -> Result {
                return APIntOps::RoundingSDiv(a, b, Direction::UP);
              });
  addDivision(semantics, "arith.ceildivui", Impossible,
              [](Int a, Int b) -> Result {
                return APIntOps::RoundingUDiv(a, b, Direction::UP);
              });
  addDivision(semantics, "arith.floordivsi", Undefined,
              [](Int a, Int b) -> Result {
                return APIntOps::RoundingSDiv(a, b, Direction::DOWN);
              });
}

/// An op with two results: the low half of a wide result, and the rest.
static void addExtended(Semantics &semantics, StringRef name,
                        Result (*low)(Int, Int), Result (*high)(Int, Int)) {
  semantics.add(name, [=](Operation *op, TileBlock &block) {
    block.set(op->getResult(0), mapIntegers(op, block, low));
    block.set(op->getResult(1), mapIntegers(op, block, high));
    return success();
  });
}

static Result getPower(Int base, Int exponent) {
  const unsigned width = base.getBitWidth();
  // The reciprocal of any other base truncates to 0.
  if (exponent.isNegative() && !base.abs().isOne())
    return base.isZero() ? Result() : APInt::getZero(width);
  APInt power(width, 1);
  for (const unsigned bit : llvm::reverse(llvm::seq(width)))
    power *= exponent[bit] ? power * base : power;
  return power;
}

static Elements compare(arith::CmpIOp op, TileBlock &block) {
  const arith::CmpIPredicate predicate = op.getPredicate();
  return mapIntegers(op, block, [&](Int a, Int b) {
    return APInt(1, arith::applyCmpPredicate(predicate, a, b));
  });
}

static Elements choose(arith::SelectOp op, TileBlock &block) {
  return mapElements(op, block, [](uint64_t condition, uint64_t a, uint64_t b) {
    return condition ? a : b;
  });
}

void interp::addIntegerOps(Semantics &semantics) {
  const std::pair<StringRef, Result (*)(Int, Int)> plainOps[] = {
      {"arith.andi", [](Int a, Int b) -> Result { return a & b; }},
      {"arith.ori", [](Int a, Int b) -> Result { return a | b; }},
      {"arith.xori", [](Int a, Int b) -> Result { return a ^ b; }},
      {"arith.maxsi", [](Int a, Int b) -> Result { return a.sgt(b) ? a : b; }},
      {"arith.maxui", [](Int a, Int b) -> Result { return a.ugt(b) ? a : b; }},
      {"arith.minsi", [](Int a, Int b) -> Result { return a.slt(b) ? a : b; }},
      {"arith.minui", [](Int a, Int b) -> Result { return a.ult(b) ? a : b; }},
      {"arith.shrsi", [](Int a, Int b) -> Result { return a.ashr(b); }},
      {"arith.shrui", [](Int a, Int b) -> Result { return a.lshr(b); }},
      {"math.absi", [](Int a, Int) -> Result { return a.abs(); }},
      {"math.ctlz",
       [](Int a, Int) -> Result { return APInt(64, a.countl_zero()); }},
      {"math.cttz",
       [](Int a, Int) -> Result { return APInt(64, a.countr_zero()); }},
      {"math.ctpop",
       [](Int a, Int) -> Result { return APInt(64, a.popcount()); }},
      {"math.ipowi", getPower}};
  for (auto [name, function] : plainOps)
    addPlain(semantics, name, function);

  addWrapping(semantics, "arith.addi", &APInt::sadd_ov, &APInt::uadd_ov);
  addWrapping(semantics, "arith.subi", &APInt::ssub_ov, &APInt::usub_ov);
  addWrapping(semantics, "arith.muli", &APInt::smul_ov, &APInt::umul_ov);
  addWrapping(semantics, "arith.shli", &APInt::sshl_ov, &APInt::ushl_ov);
  addDivisions(semantics);

  auto multiply = [](Int a, Int b) -> Result { return a * b; };
  addExtended(semantics, "arith.mulsi_extended", multiply,
              [](Int a, Int b) -> Result { return APIntOps::mulhs(a, b); });
  addExtended(semantics, "arith.mului_extended", multiply,
              [](Int a, Int b) -> Result { return APIntOps::mulhu(a, b); });
  addExtended(
      semantics, "arith.addui_extended",
      [](Int a, Int b) -> Result { return a + b; },
      [](Int a, Int b) -> Result { return APInt(1, (a + b).ult(a)); });
  semantics.add(compare);
  semantics.add(choose);
}
