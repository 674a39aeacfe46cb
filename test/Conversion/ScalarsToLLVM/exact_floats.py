"""Float encodings and rounding on exact fractions: the answers that lowered code must give."""

import math
from dataclasses import dataclass
from fractions import Fraction

MODES = ["nearest_even", "zero", "negative_inf", "positive_inf", "nearest_away"]


@dataclass(frozen=True)
class Format:
    name: str
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True
    has_nan: bool = True
    # Low bits of the carrier that the type does not use.
    padding: int = 0

    @property
    def sign_bit(self):
        return 1 << self.exponent_bits + self.fraction_bits

    @property
    def width(self):
        return self.sign_bit.bit_length() + self.padding

    @property
    def min_exponent(self):
        return 2 - 2 ** (self.exponent_bits - 1)

    @property
    def largest(self):
        special = 1 << self.fraction_bits if self.has_infinity else self.has_nan
        return self.sign_bit - 1 - special

    def decode(self, bits):
        """A Python float, which holds every value of these types exactly."""
        negative, code = divmod(bits >> self.padding, self.sign_bit)
        exponent, fraction = divmod(code, 1 << self.fraction_bits)
        if code > self.largest:
            size = math.inf if self.has_infinity and not fraction else math.nan
        else:
            significand = fraction + (bool(exponent) << self.fraction_bits)
            scale = max(exponent - 1, 0) + self.min_exponent - self.fraction_bits
            size = math.ldexp(significand, scale)
        return -size if negative else size

    def encode(self, value, mode="nearest_even", saturate=False):
        """The bits of `value`, an int, float or Fraction. None stands for any NaN."""
        saturate |= not self.has_nan
        if isinstance(value, float) and math.isnan(value):
            return None if self.has_nan else self.largest
        negative = value < 0 or (value == 0 and math.copysign(1, value) < 0)
        away = mode == ("negative_inf" if negative else "positive_inf")
        if abs(value) == math.inf:
            code = self.largest + (not saturate)
        else:
            code = self.round(abs(Fraction(value)), mode, away)
            overflows = not saturate and (away or mode.startswith("nearest"))
            code = min(code, self.largest + overflows)
        if code > self.largest and not self.has_infinity:
            return None
        return (code + negative * self.sign_bit) << self.padding

    def round(self, size, mode, away):
        if not size:
            return 0
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), self.min_exponent)
        steps = size / Fraction(2) ** (exponent - self.fraction_bits)
        if mode == "nearest_even":
            whole = round(steps)
        elif mode == "nearest_away":
            whole = math.floor(steps + Fraction(1, 2))
        else:
            whole = math.ceil(steps) if away else math.floor(steps)
        return (exponent - self.min_exponent << self.fraction_bits) + whole

    def canonical(self, bits):
        value = self.decode(bits)
        return None if math.isnan(value) else bits >> self.padding << self.padding


FORMATS = {
    format.name: format
    for format in [
        Format("f64", 11, 52),
        Format("f32", 8, 23),
        Format("tf32", 8, 10, padding=13),
        Format("bf16", 8, 7),
        Format("f16", 5, 10),
        Format("f8E5M2", 5, 2),
        Format("f8E4M3FN", 4, 3, has_infinity=False),
        Format("f4E2M1FN", 2, 1, has_infinity=False, has_nan=False),
    ]
}
