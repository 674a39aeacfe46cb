#include "Support/HostLibdevice.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using llvm::StringRef;

using Compute = decltype(tile::HostFunction::compute);

/// By bisection. Near 1, only `erfc` tells the candidates apart.
static double invertErf(double y) {
  const double size = std::abs(y);
  if (size == 0 || !(size < 1))
    return size == 0 ? y : size == 1 ? y * INFINITY : NAN;
  double low = 0, high = 6 * size;
  for (int step = 0; step < 64; ++step) {
    const double x = (low + high) / 2;
    const bool isLow =
        size < 0.5 ? std::erf(x) < size : std::erfc(x) > 1 - size;
    (isLow ? low : high) = x;
  }
  return std::copysign(high, y);
}

/// The power series, for order 0 or 1. The C++ library's function may throw.
static double sumBesselI(int order, double x) {
  double term = order == 0 ? 1 : x / 2, sum = 0;
  for (int k = 1; std::isfinite(sum) && sum + term != sum; ++k) {
    sum += term;
    term *= x * x / (4.0 * k * (k + order));
  }
  return sum;
}

static Compute findByName(StringRef name) {
#define TILE_UNARY(f)                                                          \
  {                                                                            \
    #f, [](double x, double) { return std::f(x); }                             \
  }
#define TILE_BINARY(f)                                                         \
  {                                                                            \
    #f, [](double x, double y) { return std::f(x, y); }                        \
  }
  static const llvm::StringMap<Compute> functions = {
      TILE_UNARY(acos),
      TILE_UNARY(acosh),
      TILE_UNARY(asin),
      TILE_UNARY(asinh),
      TILE_UNARY(atan),
      TILE_UNARY(atanh),
      TILE_UNARY(cbrt),
      TILE_UNARY(cos),
      TILE_UNARY(cosh),
      TILE_UNARY(erf),
      TILE_UNARY(erfc),
      TILE_UNARY(exp),
      TILE_UNARY(exp2),
      TILE_UNARY(expm1),
      TILE_UNARY(lgamma),
      TILE_UNARY(log),
      TILE_UNARY(log10),
      TILE_UNARY(log1p),
      TILE_UNARY(log2),
      TILE_UNARY(logb),
      TILE_UNARY(sin),
      TILE_UNARY(sinh),
      TILE_UNARY(sqrt),
      TILE_UNARY(tan),
      TILE_UNARY(tanh),
      TILE_UNARY(tgamma),
      TILE_BINARY(atan2),
      TILE_BINARY(fdim),
      TILE_BINARY(fmod),
      TILE_BINARY(pow),
      TILE_BINARY(remainder),
      {"cyl_bessel_i0", [](double x, double) { return sumBesselI(0, x); }},
      {"cyl_bessel_i1", [](double x, double) { return sumBesselI(1, x); }},
      {"erfinv", [](double x, double) { return invertErf(x); }},
      {"exp10", [](double x, double) { return std::pow(10, x); }},
      // The `hypot` of doubles would ask for glibc 2.35.
      {"hypot",
       [](double x, double y) { return static_cast<double>(hypotl(x, y)); }},
      {"j0", [](double x, double) { return j0(x); }},
      {"j1", [](double x, double) { return j1(x); }},
      {"ldexp",
       [](double x, double y) { return std::ldexp(x, static_cast<int>(y)); }},
      {"normcdf",
       [](double x, double) {
         return std::erfc(-x / std::numbers::sqrt2) / 2;
       }},
      {"y0", [](double x, double) { return y0(x); }},
      {"y1", [](double x, double) { return y1(x); }},
      {"powi", [](double x, double y) { return std::pow(x, y); }},
      {"rsqrt", [](double x, double) { return 1 / std::sqrt(x); }}};
#undef TILE_UNARY
#undef TILE_BINARY
  return functions.lookup(name);
}

std::optional<tile::HostFunction> tile::findHostFunction(StringRef symbol) {
  if (!symbol.consume_front("__nv_"))
    return std::nullopt;
  symbol.consume_front("fast_");
  const bool isDouble = findByName(symbol) != nullptr;
  if ((!isDouble && !symbol.consume_back("f")) || !findByName(symbol))
    return std::nullopt;
  return HostFunction{findByName(symbol), isDouble,
                      symbol == "powi" || symbol == "ldexp"};
}
