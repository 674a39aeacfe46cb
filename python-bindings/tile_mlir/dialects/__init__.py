"""A function for each op, in a module for each dialect. The build generates them from ODS."""

from . import arith, func, math, scf, tile

__all__ = ["arith", "func", "math", "scf", "tile"]
