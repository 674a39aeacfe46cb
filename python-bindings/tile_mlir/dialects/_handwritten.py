"""Builders that take the parts of a type or an attribute, where ODS has the whole.

Each is named for its dialect and op, and takes the generated one's place.
"""

from collections.abc import Sequence
from typing import Any

from .. import attributes, types
from .._diagnostics import Location
from ..ir import Operation, Value, create
from ..types import Padding, Type
from . import _convert


def arith_constant(value: Any, type: Type, *, loc: Location | None = None) -> Value:
    """A number; for a tile, one that fills it, or nested lists or a NumPy array."""
    given = {"value": attributes.constant(value, type)}
    return create("arith.constant", (), [type], given, loc=loc).result


def tile_global(
    sym_name: str,
    value: Any,
    type: Type,
    *,
    alignment: int | None = None,
    constant: bool = False,
    sym_visibility: str | None = None,
    loc: Location | None = None,
) -> Operation:
    """A rank-1 module variable, set when the module is loaded."""
    given: dict[str, attributes.AttributeLike | None] = {
        "sym_name": sym_name,
        "value": attributes.constant(value, type),
        "alignment": alignment,
        "constant": _convert.unit(constant),
        "sym_visibility": sym_visibility,
    }
    return create("tile.global", (), (), given, loc=loc)


def tile_make_tensor_view(
    base: Value,
    shape: Sequence[Value | int],
    strides: Sequence[Value | int],
    *,
    loc: Location | None = None,
) -> Value:
    """Describe an array in global memory. A Python int is a static size or stride."""
    (base,) = _convert.alike(base)
    static = [
        [None if isinstance(x, Value) else x for x in each] for each in (shape, strides)
    ]
    dynamic = [[x for x in each if isinstance(x, Value)] for each in (shape, strides)]
    return create(
        "tile.make_tensor_view",
        [base, *dynamic[0], *dynamic[1]],
        [types.tensor_view(static[0], base.type.pointee, static[1])],
        {"operandSegmentSizes": _convert.dense_array("i32", [1, *map(len, dynamic)])},
        loc=loc,
    ).result


def tile_make_partition_view(
    tensor_view: Value,
    tile_shape: Sequence[int],
    *,
    padding: Padding | None = None,
    dim_map: Sequence[int] | None = None,
    loc: Location | None = None,
) -> Value:
    """Cut a tensor view into a grid of tiles."""
    type = types.partition_view(
        tile_shape, tensor_view.type, padding=padding, dim_map=dim_map
    )
    return create("tile.make_partition_view", [tensor_view], [type], loc=loc).result


def tile_make_strided_view(
    tensor_view: Value,
    tile_shape: Sequence[int],
    steps: Sequence[int],
    *,
    padding: Padding | None = None,
    dim_map: Sequence[int] | None = None,
    loc: Location | None = None,
) -> Value:
    """Cover a tensor view with tiles that may overlap or leave gaps."""
    type = types.strided_view(
        tile_shape, tensor_view.type, steps, padding=padding, dim_map=dim_map
    )
    return create("tile.make_strided_view", [tensor_view], [type], loc=loc).result


def tile_make_gather_scatter_view(
    tensor_view: Value,
    tile_shape: Sequence[int],
    sparse_dim: int,
    *,
    padding: Padding | None = None,
    loc: Location | None = None,
) -> Value:
    """Pick the slices of a tensor view along one axis one by one."""
    type = types.gather_scatter_view(
        tile_shape, tensor_view.type, sparse_dim, padding=padding
    )
    return create(
        "tile.make_gather_scatter_view", [tensor_view], [type], loc=loc
    ).result
