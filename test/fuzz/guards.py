"""Tests whose outcome changes from step to step of a loop, and from one tile block to the next."""

import numpy as np

from . import hints
from .places import combine


def load_flag(p, c, coordinates):
    index, count = combine(p, coordinates)
    share = c.pick("share of flags", [0.5, 0.2, 0.05, 0.9])
    # Where a run of equal flags is longer than a ring, a whole lap goes one way.
    run = min(c.pick("run", [1, 12, 30]), max(1, count // 4))
    flags = np.random.default_rng(c.data_seed()).random(count) < share
    flags = flags[np.arange(count) // run]
    element = c.pick("flag type", ["i32", "i8", "i1"])
    table = p.pointer(flags.astype({"i32": "i4", "i8": "i1", "i1": "?"}[element]))
    flag, _ = p.gather(p.offset(table, index), hints=hints.for_access(c))
    p.traits.add("loaded flag")
    return p.compare("ne", flag, 0)


def varying_test(p, c):
    """An i1, and whether it is the same in all tile blocks."""
    steps = p.coordinates[len(p.blocks) :]
    by = c.pick("varies by", {"both": 4, "step": 2, "block": 1})
    steps, blocks = steps * (by != "block"), p.blocks * (by != "step")
    how = c.pick("guard", {"bits": 2, "flag": 3, "period": 2, "threshold": 2})
    if how == "flag":
        return load_flag(p, c, blocks + steps), not blocks
    step, count = steps[-1] if steps else (p.scalar(1), 2)
    block = combine(p, blocks)[0] if blocks else p.scalar(1)
    if how == "bits":
        test = p.compare("ne", p.apply("arith.andi", step, block), 0)
    elif how == "period":
        period = c.pick("period", [2, 3, 16, 29])
        phase = p.apply("arith.remui", p.apply("arith.addi", step, block), period)
        test = p.compare(c.pick("test", ["eq", "ne"]), phase, 0)
    else:
        edge = p.apply("arith.muli", block, max(1, count // c.pick("part", [2, 4])))
        test = p.compare(c.pick("test", ["slt", "sge", "sle", "eq"]), step, edge)
    return test, not blocks
