// Float arithmetic, comparison and the functions of `math`. Fast-math flags
// are ignored: the reference takes none of the liberties that they grant.

#include "Interpreter/Semantics.h"
#include "Support/HostLibdevice.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::interp;

using Float = const APFloat &;
using Mode = llvm::RoundingMode;

namespace {
/// One element's operands, and how its result is to be rounded.
struct Inputs {
  APFloat a, b, c;
  Mode mode;
};
} // namespace

/// The `arith` and `math` ops are the `tile` ones without their attributes.
static Elements mapFloats(Operation *op, TileBlock &block,
                          function_ref<APFloat(Inputs &)> function) {
  const FloatFormat format = getFormat(op->getResult(0).getType());
  auto rounding = dyn_cast_or_null<RoundingAttr>(
      op->getInherentAttr("rounding").value_or(nullptr));
  const Mode mode = rounding ? getRoundingMode(rounding.getValue()) : kNearest;
  const bool flushes =
      op->getInherentAttr("flush_to_zero").value_or(nullptr) != nullptr;
  auto read = [&](uint64_t bits) {
    APFloat value = format.decode(bits);
    if (flushes && value.isDenormal())
      return APFloat::getZero(value.getSemantics(), value.isNegative());
    return value;
  };
  return mapElements(op, block, [&](uint64_t a, uint64_t b, uint64_t c) {
    Inputs inputs{read(a), read(b), read(c), mode};
    const uint64_t result = format.encode(function(inputs), mode);
    return flushes ? format.encode(read(result)) : result;
  });
}

static void addExact(Semantics &semantics, ArrayRef<StringRef> names,
                     const std::function<APFloat(Inputs &)> &function) {
  for (const StringRef name : names)
    semantics.addFunction(name, [=](Operation *op, TileBlock &block) {
      return mapFloats(op, block, function);
    });
}

static void addArithmetic(Semantics &semantics) {
  auto addBasic = [&](ArrayRef<StringRef> names,
                      APFloat::opStatus (APFloat::*update)(Float, Mode)) {
    addExact(semantics, names, [=](Inputs &in) {
      (in.a.*update)(in.b, in.mode);
      return in.a;
    });
  };
  addBasic({"arith.addf", "tile.addf"}, &APFloat::add);
  addBasic({"arith.subf", "tile.subf"}, &APFloat::subtract);
  addBasic({"arith.mulf", "tile.mulf"}, &APFloat::multiply);
  addBasic({"arith.divf", "tile.divf"}, &APFloat::divide);
  addExact(semantics, {"math.fma", "tile.fma"}, [](Inputs &in) {
    in.a.fusedMultiplyAdd(in.b, in.c, in.mode);
    return in.a;
  });
  addExact(semantics, {"math.sqrt", "tile.sqrt"},
           [](Inputs &in) { return getSquareRoot(in.a, in.mode); });
  addExact(semantics, {"arith.negf"}, [](Inputs &in) { return -in.a; });
  addExact(semantics, {"math.absf"}, [](Inputs &in) { return abs(in.a); });
  addExact(semantics, {"math.copysign"},
           [](Inputs &in) { return APFloat::copySign(in.a, in.b); });
  addExact(semantics, {"math.clampf"},
           [](Inputs &in) { return maximum(minimum(in.a, in.c), in.b); });
}

template <typename Op, APFloat (*WithNaN)(Float, Float),
          APFloat (*WithoutNaN)(Float, Float)>
static void addExtremum(Semantics &semantics, StringRef nameWithNaN,
                        StringRef nameWithoutNaN) {
  static constexpr auto kWithNaN = [](Inputs &in) {
    return WithNaN(in.a, in.b);
  };
  static constexpr auto kWithoutNaN = [](Inputs &in) {
    return WithoutNaN(in.a, in.b);
  };
  addExact(semantics, {nameWithNaN}, kWithNaN);
  addExact(semantics, {nameWithoutNaN}, kWithoutNaN);
  semantics.add(+[](Op op, TileBlock &block) {
    return op.getPropagateNan() ? mapFloats(op, block, kWithNaN)
                                : mapFloats(op, block, kWithoutNaN);
  });
}

static double getReciprocalRoot(double x) { return 1 / std::sqrt(x); }

/// These are computed in f64 by the C library, and then rounded.
static void addFunctions(Semantics &semantics) {
  const std::pair<StringRef, double (*)(double)> unary[] = {
      {"math.acos", std::acos},
      {"math.acosh", std::acosh},
      {"math.asin", std::asin},
      {"math.asinh", std::asinh},
      {"math.atan", std::atan},
      {"math.atanh", std::atanh},
      {"math.cbrt", std::cbrt},
      {"math.ceil", std::ceil},
      {"math.cos", std::cos},
      {"math.cosh", std::cosh},
      {"math.erf", std::erf},
      {"math.erfc", std::erfc},
      {"math.exp", std::exp},
      {"tile.exp", std::exp},
      {"math.exp2", std::exp2},
      {"tile.exp2", std::exp2},
      {"math.expm1", std::expm1},
      {"math.floor", std::floor},
      {"math.log", std::log},
      {"math.log10", std::log10},
      {"math.log1p", std::log1p},
      {"math.log2", std::log2},
      {"math.round", std::round},
      {"math.roundeven", std::nearbyint},
      {"math.sin", std::sin},
      {"math.sinh", std::sinh},
      {"math.tan", std::tan},
      {"math.trunc", std::trunc},
      {"math.tanh", std::tanh},
      {"tile.tanh", std::tanh},
      {"math.rsqrt", getReciprocalRoot},
      {"tile.rsqrt", getReciprocalRoot}};
  for (auto [name, function] : unary)
    addExact(semantics, {name}, [function](Inputs &in) {
      return APFloat(function(in.a.convertToDouble()));
    });
  const std::pair<StringRef, double (*)(double, double)> binary[] = {
      {"arith.remf", std::fmod},
      {"math.atan2", std::atan2},
      {"math.powf", std::pow}};
  for (auto [name, function] : binary)
    addExact(semantics, {name}, [function](Inputs &in) {
      return APFloat(function(in.a.convertToDouble(), in.b.convertToDouble()));
    });
  semantics.add("math.sincos", [](Operation *op, TileBlock &block) {
    block.set(op->getResult(0), mapFloats(op, block, [](Inputs &in) {
                return APFloat(std::sin(in.a.convertToDouble()));
              }));
    block.set(op->getResult(1), mapFloats(op, block, [](Inputs &in) {
                return APFloat(std::cos(in.a.convertToDouble()));
              }));
    return success();
  });
}

static Elements raiseToInteger(Operation *op, TileBlock &block) {
  const FloatFormat format = getFormat(op->getOperand(0).getType());
  const unsigned width = getWidth(op->getOperand(1).getType());
  return mapElements(op, block, [&](uint64_t base, uint64_t power, uint64_t) {
    return format.fromDouble(
        std::pow(format.toDouble(base), llvm::SignExtend64(power, width)));
  });
}

static Elements testFloats(Operation *op, TileBlock &block,
                           function_ref<bool(Float, Float)> test) {
  const FloatFormat format = getFormat(op->getOperand(0).getType());
  return mapElements(op, block, [&](uint64_t a, uint64_t b, uint64_t) {
    return test(format.decode(a), format.decode(b));
  });
}

static Elements compare(arith::CmpFOp op, TileBlock &block) {
  const arith::CmpFPredicate predicate = op.getPredicate();
  return testFloats(op, block, [&](Float a, Float b) {
    return arith::applyCmpPredicate(predicate, a, b);
  });
}

static LogicalResult callLibdevice(InlinePtxOp op, TileBlock &block) {
  const std::optional<HostFunction> function = findHostFunction(op.getPtx());
  const FloatFormat format = getFormat(op.getType(0));
  block.set(op.getResult(0),
            mapElements(op, block, [&](uint64_t x, uint64_t y, uint64_t) {
              const double second = function->takesInteger
                                        ? static_cast<int32_t>(y)
                                        : format.toDouble(y);
              return format.encode(
                  APFloat(function->compute(format.toDouble(x), second)));
            }));
  return success();
}

void interp::addFloatOps(Semantics &semantics) {
  addArithmetic(semantics);
  addExtremum<MaxFOp, llvm::maximum, llvm::maximumnum>(
      semantics, "arith.maximumf", "arith.maxnumf");
  addExtremum<MinFOp, llvm::minimum, llvm::minimumnum>(
      semantics, "arith.minimumf", "arith.minnumf");
  addFunctions(semantics);
  semantics.addFunction("math.fpowi", raiseToInteger);
  semantics.add(callLibdevice);
  semantics.add(compare);
  const std::pair<StringRef, bool (APFloat::*)() const> classes[] = {
      {"math.isfinite", &APFloat::isFinite},
      {"math.isinf", &APFloat::isInfinity},
      {"math.isnan", &APFloat::isNaN},
      {"math.isnormal", &APFloat::isNormal}};
  for (auto [name, isInClass] : classes)
    semantics.addFunction(name, [isInClass](Operation *op, TileBlock &block) {
      return testFloats(op, block,
                        [&](Float a, Float) { return (a.*isInClass)(); });
    });
}
