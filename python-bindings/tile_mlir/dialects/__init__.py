"""A function for each op, in a module for each dialect. The build generates them from ODS.

Names are those of ODS in snake case, and a Python keyword gets `_`, as in `scf.for_`. Optional
operands and attributes are keywords. Ops that Tile does not compile, such as `scf.forall`, have
no function; `ir.create` builds any op that has no regions.

A builder returns its value, a tuple of them, or the op if it has none. Types are inferred: a cast
takes the new element type, and `broadcast`, `reshape` and `extract` take a shape.

An operand that is a Python number becomes a constant, typed like the op's other operands of that
kind, or else `i32` (`i64` if it needs that), `f32` or `i1`. In `make_tensor_view` it is a static
side. Enums are words such as "slt", flags are bools, and hints are dicts. Accesses are "weak" by
default. `tile_mlir.attributes` has the facts for `tile.assume`, and `Type(text)` and
`Attribute(text)` give any other type or attribute.

Ops go into the innermost `with` of their thread: a module, an `ir.InsertionPoint`, or an op with
regions. There, `arguments` are the block's, `next_region()` goes on to the next region, and a
terminator with no operands may be left out. The op's `results` exist afterwards.

An op's location is the Python line that builds it, unless `loc=Location(file, line, column)`
gives another. An op that does not verify raises and is not added. References to symbols are
checked only by `module.verify()`, which compiling implies.
"""

from . import arith, func, math, scf, tile

__all__ = ["arith", "func", "math", "scf", "tile"]
