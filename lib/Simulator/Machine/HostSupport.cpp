// A 16-bit float travels in the low bits of the register that a float would.

#include "Simulator/Machine/HostSupport.h"
#include "Simulator/Machine/Numbers.h"

#include <bit>

using namespace mlir::tile;
using namespace mlir::tile::sim;

template <typename From, NumberType To>
static float narrow(From value) {
  return std::bit_cast<float>(static_cast<uint32_t>(encode(value, To)));
}

/// The host widens a bf16 just to hold it, so what is one keeps its bits, even
/// a signalling NaN.
static float narrowToBf16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  return bits & 0xffff ? narrow<float, NumberType::BF16>(value)
                       : std::bit_cast<float>(bits >> 16);
}

template <typename To>
static To widenHalf(float bits) {
  return static_cast<To>(
      decode(std::bit_cast<uint32_t>(bits), NumberType::F16));
}

std::vector<HostFunction> sim::getHostSupportFunctions() {
  auto erase = [](auto *function) {
    return reinterpret_cast<void *>(function);
  };
  return {{"__truncsfhf2", erase(&narrow<float, NumberType::F16>)},
          {"__truncdfhf2", erase(&narrow<double, NumberType::F16>)},
          {"__truncsfbf2", erase(&narrowToBf16)},
          {"__truncdfbf2", erase(&narrow<double, NumberType::BF16>)},
          {"__extendhfsf2", erase(&widenHalf<float>)},
          {"__extendhfdf2", erase(&widenHalf<double>)}};
}
