// Elementwise ops. Each becomes an op of arith or math where that has the same
// meaning, and an op of tile otherwise.

#include "Target/TileIR/ByteReader.h"
#include "Target/TileIR/OpFormat.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;
using namespace mlir::tile::tileir;

static constexpr Field kRounding = enumField("rounding", 8);
static constexpr Field kSignedness = enumField("signedness", 2);
static constexpr Field kOverflow = enumField("overflow", 4);
static constexpr Field kPredicate = enumField("predicate", 6);
static constexpr Field kOrdered = enumField("ordered", 2);
static constexpr Field kPropagateNaN = unitField("propagate_nan", 0);
static constexpr Field kSaturating = unitField("saturating", 0);
static constexpr StringLiteral kFlushToZero = "flush_to_zero";
// The rounding mode of `ftoi`, which the tile dialect has no need for.
static constexpr auto kIntegerTowardsZero = static_cast<Rounding>(6);

static Rounding takeRounding(PendingOp &op) {
  return static_cast<Rounding>(op.takeEnum(kRounding.name).value_or(0));
}

static bool takeSigned(PendingOp &op) {
  return op.takeEnum(kSignedness.name) == 1;
}

/// Whether the op rounds in this mode, which it does if it names none.
static bool rounds(PendingOp &op, Rounding mode) {
  auto given =
      cast_if_present<IntegerAttr>(op.state.attributes.get(kRounding.name));
  return !given || given.getInt() == static_cast<int64_t>(mode);
}

static ValueRange refuseRounding(PendingOp &op, Rounding mode) {
  op.reporter.error() << "'" << op.state.name.stripDialect()
                      << "' does not support rounding mode "
                      << static_cast<int>(mode);
  return {};
}

/// Creates the `tile` op of the same name.
static ValueRange importRounded(PendingOp &op) {
  if (op.state.attributes.get(kRounding.name) &&
      rounds(op, kIntegerTowardsZero))
    return refuseRounding(op, kIntegerTowardsZero);
  return op.create();
}

template <typename Op>
static ValueRange importAs(PendingOp &op) {
  return op.create(Op::getOperationName());
}

template <typename SignedOp, typename UnsignedOp>
static ValueRange importBySign(PendingOp &op) {
  return takeSigned(op) ? importAs<SignedOp>(op) : importAs<UnsignedOp>(op);
}

template <typename Op, Rounding Default = Rounding::NearestEven>
static ValueRange importIfDefault(PendingOp &op) {
  if (!rounds(op, Default) || op.state.attributes.get(kFlushToZero))
    return importRounded(op);
  takeRounding(op);
  return importAs<Op>(op);
}

// `arith.maxnumf` and `minnumf` leave the order of -0 and +0 open.
template <typename PropagatingOp>
static ValueRange importExtremum(PendingOp &op) {
  if (op.state.attributes.get(kFlushToZero) ||
      !op.state.attributes.erase(kPropagateNaN.name))
    return op.create();
  return importAs<PropagatingOp>(op);
}

template <typename Op>
static ValueRange importWithOverflow(PendingOp &op) {
  static_assert(static_cast<int>(arith::IntegerOverflowFlags::nsw) == 1 &&
                static_cast<int>(arith::IntegerOverflowFlags::nuw) == 2);
  auto flags = static_cast<arith::IntegerOverflowFlags>(
      op.takeEnum(kOverflow.name).value_or(0));
  op.state.addAttribute(
      Op::getIntegerOverflowAttrName(),
      op.builder.getAttr<arith::IntegerOverflowFlagsAttr>(flags));
  return importAs<Op>(op);
}

static ValueRange importNegI(PendingOp &op) {
  Type type = op.state.types.front();
  if (!getElementTypeOrSelf(type).isInteger()) {
    op.reporter.error() << "'negi' needs integers, not " << type;
    return {};
  }
  Value zero = arith::ConstantOp::create(op.builder, op.state.location,
                                         op.builder.getZeroAttr(type));
  op.state.operands.insert(op.state.operands.begin(), zero);
  return importWithOverflow<arith::SubIOp>(op);
}

static ValueRange importMulHi(PendingOp &op) {
  op.state.types.resize(2, Type(op.state.types.front()));
  return importAs<arith::MulUIExtendedOp>(op).drop_front();
}

static ValueRange importDivI(PendingOp &op) {
  Rounding mode = takeRounding(op);
  if (mode == Rounding::Zero)
    return importBySign<arith::DivSIOp, arith::DivUIOp>(op);
  if (mode == Rounding::Down)
    return importBySign<arith::FloorDivSIOp, arith::DivUIOp>(op);
  if (mode == Rounding::Up)
    return importBySign<arith::CeilDivSIOp, arith::CeilDivUIOp>(op);
  return refuseRounding(op, mode);
}

/// `predicates` has a row for each case of `variant`.
template <typename Op, typename Predicate>
static ValueRange importComparison(PendingOp &op, const Field &variant,
                                   const Predicate (&predicates)[2][6]) {
  int64_t row = op.takeEnum(variant.name).value_or(0);
  int64_t column = op.takeEnum(kPredicate.name).value_or(0);
  op.state.addAttribute(kPredicate.name,
                        op.builder.getI64IntegerAttr(
                            static_cast<int64_t>(predicates[row][column])));
  return importAs<Op>(op);
}

static ValueRange importCmpI(PendingOp &op) {
  using enum arith::CmpIPredicate;
  return importComparison<arith::CmpIOp, arith::CmpIPredicate>(
      op, kSignedness,
      {{eq, ne, ult, ule, ugt, uge}, {eq, ne, slt, sle, sgt, sge}});
}

static ValueRange importCmpF(PendingOp &op) {
  using enum arith::CmpFPredicate;
  return importComparison<arith::CmpFOp, arith::CmpFPredicate>(
      op, kOrdered,
      {{UEQ, UNE, ULT, ULE, UGT, UGE}, {OEQ, ONE, OLT, OLE, OGT, OGE}});
}

/// The width of the elements, if arith's casts handle them as Tile IR's do.
static std::optional<unsigned> getOrdinaryWidth(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<IntegerType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
          element))
    return element.getIntOrFloatBitWidth();
  return std::nullopt;
}

static bool isOrdinaryCast(const PendingOp &op) {
  return getOrdinaryWidth(op.state.operands.front().getType()) &&
         getOrdinaryWidth(op.state.types.front());
}

static ValueRange importBitcast(PendingOp &op) {
  return isOrdinaryCast(op) ? importAs<arith::BitcastOp>(op) : op.create();
}

static ValueRange importFToF(PendingOp &op) {
  Value source = op.state.operands.front();
  std::optional<unsigned> from = getOrdinaryWidth(source.getType());
  std::optional<unsigned> to = getOrdinaryWidth(op.state.types.front());
  if (!from || !to || from == to)
    return importRounded(op);
  if (from < to) {
    takeRounding(op);
    return importAs<arith::ExtFOp>(op);
  }
  // Upstream would merge the two casts, and round once in place of twice.
  if (isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(source.getDefiningOp()))
    return importRounded(op);
  return importIfDefault<arith::TruncFOp>(op);
}

// cuTile Python writes a cast to bool as `ftoi`, and expects true from every
// number but zero.
static ValueRange importFToBool(PendingOp &op) {
  Location loc = op.state.location;
  Value source = op.state.operands.front();
  if (!getOrdinaryWidth(source.getType()))
    source = FToFOp::create(
        op.builder, loc,
        withElementType(source.getType(), op.builder.getF32Type()), source);
  Value zero = arith::ConstantOp::create(
      op.builder, loc, op.builder.getZeroAttr(source.getType()));
  return arith::CmpFOp::create(op.builder, loc, arith::CmpFPredicate::UNE,
                               source, zero)
      ->getResults();
}

static ValueRange importFToI(PendingOp &op) {
  Rounding mode = takeRounding(op);
  if (mode != kIntegerTowardsZero && mode != Rounding::Zero)
    return refuseRounding(op, mode);
  Type source = op.state.operands.front().getType();
  if (isa<FloatType>(getElementTypeOrSelf(source)) &&
      op.state.types.front() == getMaskType(source))
    return importFToBool(op);
  if (!isOrdinaryCast(op) || op.state.attributes.get(kSaturating.name))
    return op.create();
  return importBySign<arith::FPToSIOp, arith::FPToUIOp>(op);
}

static ValueRange importIToF(PendingOp &op) {
  Rounding mode = takeRounding(op);
  if (mode != Rounding::NearestEven)
    return refuseRounding(op, mode);
  if (!isOrdinaryCast(op))
    return op.create();
  return importBySign<arith::SIToFPOp, arith::UIToFPOp>(op);
}

/// One result type, `modifiers`, and `arity` operands.
static std::vector<Field> elementwise(unsigned arity,
                                      std::vector<Field> modifiers = {}) {
  modifiers.insert(modifiers.begin(), kType);
  modifiers.insert(modifiers.end(), arity, kOperand);
  return modifiers;
}

ArrayRef<OpFormat> tileir::getArithmeticFormats() {
  static const auto unary = elementwise(1);
  static const auto binary = elementwise(2);
  static const auto flushed =
      elementwise(1, {kFlags, unitField(kFlushToZero, 0)});
  static const auto bySign = elementwise(2, {kSignedness});
  static const auto wrapping = elementwise(2, {kOverflow});
  static const auto extremum =
      elementwise(2, {kFlags, kPropagateNaN, unitField(kFlushToZero, 1)});
  auto rounded = [](unsigned arity) {
    return elementwise(arity, {kFlags, unitField(kFlushToZero, 0), kRounding});
  };
  static const OpFormat formats[] = {
      {0, "absf", unary, importAs<math::AbsFOp>},
      {79, "negf", unary, importAs<arith::NegFOp>},
      {13, "ceil", unary, importAs<math::CeilOp>},
      {39, "floor", unary, importAs<math::FloorOp>},
      {2, "addf", rounded(2), importIfDefault<arith::AddFOp>},
      {103, "subf", rounded(2), importIfDefault<arith::SubFOp>},
      {76, "mulf", rounded(2), importIfDefault<arith::MulFOp>},
      {20, "divf", rounded(2), importIfDefault<arith::DivFOp>},
      {40, "fma", rounded(3), importIfDefault<math::FmaOp>},
      {100, "sqrt", rounded(1), importIfDefault<math::SqrtOp>},
      {89, "remf", binary, importAs<arith::RemFOp>},
      {69, "maxf", extremum, importExtremum<arith::MaximumFOp>},
      {71, "minf", extremum, importExtremum<arith::MinimumFOp>},
      {93, "rsqrt", flushed, importIfDefault<math::RsqrtOp>},
      {24, "exp2", flushed, importIfDefault<math::Exp2Op>},
      {23, "exp", elementwise(1, {kRounding.since(3)}),
       importIfDefault<math::ExpOp, Rounding::Full>},
      {106, "tanh", elementwise(1, {kRounding.since(2)}),
       importIfDefault<math::TanhOp, Rounding::Full>},
      {63, "log", unary, importAs<math::LogOp>},
      {64, "log2", unary, importAs<math::Log2Op>},
      {98, "sin", unary, importAs<math::SinOp>},
      {99, "sinh", unary, importAs<math::SinhOp>},
      {18, "cos", unary, importAs<math::CosOp>},
      {19, "cosh", unary, importAs<math::CoshOp>},
      {105, "tan", unary, importAs<math::TanOp>},
      {126, "erf", unary, importAs<math::ErfOp>},
      {127, "erfc", unary, importAs<math::ErfcOp>},
      {84, "pow", binary, importAs<math::PowFOp>},
      {121, "fpowi", binary, importAs<math::FPowIOp>},
      {110, "atan2", binary, importAs<math::Atan2Op>},
      {14, "cmpf", elementwise(2, {kPredicate, kOrdered}), importCmpF},

      {1, "absi", unary, importAs<math::AbsIOp>},
      {80, "negi", elementwise(1, {kOverflow.since(2)}), importNegI},
      {3, "addi", wrapping, importWithOverflow<arith::AddIOp>},
      {104, "subi", wrapping, importWithOverflow<arith::SubIOp>},
      {78, "muli", wrapping, importWithOverflow<arith::MulIOp>},
      {77, "mulhii", binary, importMulHi},
      {21, "divi", elementwise(2, {kSignedness, kRounding}), importDivI},
      {90, "remi", bySign, importBySign<arith::RemSIOp, arith::RemUIOp>},
      {70, "maxi", bySign, importBySign<arith::MaxSIOp, arith::MaxUIOp>},
      {72, "mini", bySign, importBySign<arith::MinSIOp, arith::MinUIOp>},
      {15, "cmpi", elementwise(2, {kPredicate, kSignedness}), importCmpI},
      {4, "andi", binary, importAs<arith::AndIOp>},
      {82, "ori", binary, importAs<arith::OrIOp>},
      {108, "xori", binary, importAs<arith::XOrIOp>},
      {96, "shli", wrapping, importWithOverflow<arith::ShLIOp>},
      {97, "shri", bySign, importBySign<arith::ShRSIOp, arith::ShRUIOp>},
      {95, "select", elementwise(3), importAs<arith::SelectOp>},

      {16,
       "constant",
       {kType, {Field::Kind::Constant, "value"}},
       importAs<arith::ConstantOp>},
      {9, "bitcast", unary, importBitcast},
      {37, "exti", elementwise(1, {kSignedness}),
       importBySign<arith::ExtSIOp, arith::ExtUIOp>},
      {107, "trunci", elementwise(1, {kOverflow}),
       importWithOverflow<arith::TruncIOp>},
      {42, "ftof", elementwise(1, {kRounding}), importFToF},
      {43, "ftoi",
       elementwise(1, {kFlags.since(4), kSaturating, kSignedness, kRounding}),
       importFToI},
      {59, "itof", elementwise(1, {kSignedness, kRounding}), importIToF},
  };
  return formats;
}
