// Calls of libdevice. A function that is an op becomes that op, which the
// optimiser and the interpreter know. Any other stays a call.

#include "Target/Triton/Conversions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::triton;

/// The op for a function of C, by the name that it has for `double`.
static std::optional<OperationName> findFloatOp(StringRef name,
                                                MLIRContext *context) {
  constexpr StringRef kSameName[] = {
      "acos",  "acosh", "asin",     "asinh", "atan",  "atan2", "atanh", "cbrt",
      "ceil",  "cos",   "copysign", "cosh",  "erf",   "erfc",  "exp",   "exp2",
      "expm1", "floor", "fma",      "log",   "log10", "log1p", "log2",  "round",
      "rsqrt", "sin",   "sinh",     "sqrt",  "tan",   "tanh",  "trunc"};
  if (llvm::is_contained(kSameName, name))
    return OperationName(("math." + name).str(), context);
  const StringRef other = llvm::StringSwitch<StringRef>(name)
                              .Case("fabs", "math.absf")
                              .Case("fmod", "arith.remf")
                              .Cases({"nearbyint", "rint"}, "math.roundeven")
                              .Case("pow", "math.powf")
                              .Case("powi", "math.fpowi")
                              .Cases({"abs", "llabs"}, "math.absi")
                              .Default("");
  if (other.empty())
    return std::nullopt;
  return OperationName(other, context);
}

namespace {
/// Each `build` gives null unless the function is of its kind.
class Call {
public:
  Call(TileBuilder &b, tt::ExternOp op, StringRef name)
      : b(b), op(op), name(name), x(op.getSrcs().front()) {}

  Value build() {
    for (auto kind : {&Call::buildFunction, &Call::buildRounded,
                      &Call::buildFast, &Call::buildTest, &Call::buildBits})
      if (Value result = (this->*kind)())
        return result;
    return {};
  }

private:
  Value buildFunction();
  Value buildRounded();
  Value buildFast();
  Value buildTest();
  Value buildBits();

  Value apply(OperationName kind, ArrayRef<NamedAttribute> attributes = {}) {
    OperationState state(b.getLoc(), kind, op.getSrcs(), op.getType(),
                         attributes);
    return b.OpBuilder::create(state)->getResult(0);
  }
  Value apply(const Twine &kind, Rounding rounding) {
    return apply(OperationName(kind.str(), b.getContext()),
                 b.getNamedAttr("rounding", b.getAttr<RoundingAttr>(rounding)));
  }
  Value toResult(Value integers) {
    return b.toUnsigned(integers,
                        getValueBits(getElementTypeOrSelf(op.getType())));
  }
  bool isAnyOf(ArrayRef<StringRef> names) const {
    return llvm::is_contained(names, name);
  }

  TileBuilder &b;
  tt::ExternOp op;
  StringRef name;
  Value x;
};
} // namespace

Value Call::buildFunction() {
  StringRef plain = name;
  if (getElementTypeOrSelf(x).isF32() && !plain.consume_back("f"))
    return {};
  if (std::optional<OperationName> kind = findFloatOp(plain, b.getContext()))
    return apply(*kind);
  if (plain != "llrint" && plain != "llround")
    return {};
  Value whole = plain == "llrint" ? Value(math::RoundEvenOp::create(b, x))
                                  : Value(math::RoundOp::create(b, x));
  return arith::FPToSIOp::create(b, op.getType(), whole);
}

/// `fadd_rz`, `dsqrt_ru` and their like, which are never contracted.
Value Call::buildRounded() {
  auto [stem, suffix] = name.rsplit('_');
  auto rounding = llvm::StringSwitch<std::optional<Rounding>>(suffix)
                      .Case("rn", Rounding::NearestEven)
                      .Case("rz", Rounding::Zero)
                      .Case("rd", Rounding::Down)
                      .Case("ru", Rounding::Up)
                      .Default(std::nullopt);
  const StringRef kind = llvm::StringSwitch<StringRef>(stem)
                             .Cases({"fadd", "dadd"}, "addf")
                             .Cases({"fsub", "dsub"}, "subf")
                             .Cases({"fmul", "dmul"}, "mulf")
                             .Cases({"fdiv", "ddiv"}, "divf")
                             .Cases({"fsqrt", "dsqrt"}, "sqrt")
                             .Cases({"fmaf", "fma"}, "fma")
                             .Case("double2float", "ftof")
                             .Default("");
  return rounding && !kind.empty() ? apply("tile." + kind, *rounding) : Value();
}

Value Call::buildFast() {
  if (name == "fast_expf")
    return apply(ExpOp::getOperationName(), Rounding::Approx);
  if (name == "fast_fdividef")
    return apply(DivFOp::getOperationName(), Rounding::Approx);
  return {};
}

Value Call::buildTest() {
  if (isAnyOf({"isnanf", "isnand"}))
    return toResult(math::IsNaNOp::create(b, x));
  if (isAnyOf({"isinff", "isinfd"}))
    return toResult(math::IsInfOp::create(b, x));
  if (isAnyOf({"finitef", "isfinited"}))
    return toResult(math::IsFiniteOp::create(b, x));
  if (!isAnyOf({"signbitf", "signbitd"}))
    return {};
  Value bits = b.toBits(x);
  return toResult(arith::CmpIOp::create(b, arith::CmpIPredicate::slt, bits,
                                        b.zero(bits.getType())));
}

Value Call::buildBits() {
  if (isAnyOf({"float_as_int", "float_as_uint", "int_as_float", "uint_as_float",
               "double_as_longlong", "longlong_as_double"}))
    return BitcastOp::create(b, op.getType(), x);
  if (!getElementTypeOrSelf(x).isInteger())
    return {};
  if (isAnyOf({"popc", "popcll"}))
    return toResult(math::CtPopOp::create(b, x));
  if (isAnyOf({"clz", "clzll"}))
    return toResult(math::CountLeadingZerosOp::create(b, x));
  return {};
}

static Replacement convertExtern(TileBuilder &b, tt::ExternOp op) {
  StringRef name = op.getSymbol();
  if (!name.consume_front("__nv_") || op.getSrcs().empty())
    return op.emitOpError()
           << "calls '" << op.getSymbol() << "', and only libdevice is linked";
  if (failed(checkElementwise(op)))
    return failure();
  if (Value result = Call(b, op, name).build())
    return result;
  return Values(InlinePtxOp::create(b, op.getType(), op.getSymbol(),
                                    op.getSrcs(), op.getPure())
                    .getResults());
}

void triton::addLibdevice(Conversions &conversions) {
  conversions.add(convertExtern);
}
