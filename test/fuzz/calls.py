"""Moves the making of a tile into a function."""

import re

from execution.kernel import listed, types_of

from .control import as_list
from .exact import bound_of, bounded

NAME = re.compile(r"%v\d+")


def flatten(lines):
    for line in lines:
        yield from flatten(line) if isinstance(line, list) else [line]


def find_captured(p, lines, first):
    """The values that `lines` use and that are made elsewhere: before the value numbered `first`,
    as parameters of the kernel, or ahead of an enclosing loop.
    """
    made_ahead = "\n".join(flatten(p.lines + [frame.lines for frame in p.frames]))
    outer = {*NAME.findall(made_ahead), *map(str, p.parameters)}
    used = dict.fromkeys(NAME.findall("\n".join(lines)))
    return [p.values[x] for x in used if x in outer or int(x[2:]) < first]


def call(p, c, shape, element):
    """The function takes all that it uses, and gives the tile and the program's tokens."""
    first = next(p.numbers)
    with p.inside(p.mark(), []), p.state(lines=[]):
        tile = p.tile(c / "a", shape, element)
        given = [tile, *p.tokens]
        p.end_region("return", given)
        body = list(flatten(p.lines))
    captured = find_captured(p, body, first)
    parameters = listed(f"{value}: {value.type}" for value in captured)
    head = f"func.func private @f{first}({parameters}) -> ({types_of(given)}) {{"
    p.prelude += "\n".join([head, *body, ""])
    kind = f"({types_of(captured)}) -> ({types_of(given)})"
    text = f"func.call @f{first}({listed(captured)}) : {kind}"
    result, *p.tokens = as_list(p.emit(text, *p.copies(given)))
    return bounded(result, bound_of(tile))
