"""The `tile` dialect for MLIR's own Python bindings.

Types and attributes are parsed from text, so that this needs no extension module, and also
works in a package whose MLIR lacks the dialect.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from ..ir import Attribute, Block, BlockArgumentList, FunctionType, Type, TypeAttr
from ._ods_common import _cext
from ._tile_enum_gen import *
from ._tile_enum_gen import Padding
from ._tile_ops_gen import *
from ._tile_ops_gen import EntryOp as _EntryOp
from ._tile_ops_gen import _Dialect


@_cext.register_operation(_Dialect, replace=True)
class EntryOp(_EntryOp):
    """A kernel, with a block that has its parameters and no terminator yet."""

    def __init__(self, name: str, parameters: Sequence[Type], **options: Any):
        signature = TypeAttr.get(FunctionType.get(list(parameters), []))
        super().__init__(name, signature, **options)
        self.body.blocks.append(*parameters)

    @property
    def entry_block(self) -> Block:
        return self.body.blocks[0]

    @property
    def arguments(self) -> BlockArgumentList:
        return self.entry_block.arguments


entry = EntryOp


def _show(numbers: Iterable[int | None]) -> list[str]:
    return ["?" if number is None else str(number) for number in numbers]


def _fields(*first: object, **named: object) -> str:
    """Leaves out the empty shape of rank 0, and the named fields that are None."""
    fields = [str(field) for field in first if str(field)]
    for name, value in named.items():
        if isinstance(value, Sequence) and not isinstance(value, str):
            value = f"[{', '.join(_show(value))}]"
        if value is not None:
            fields.append(f"{name}={value!s}")
    return ", ".join(fields)


def ptr(pointee: Type) -> Type:
    return Type.parse(f"!tile.ptr<{pointee}>")


def token() -> Type:
    return Type.parse("!tile.token")


def tensor_view(
    shape: Sequence[int | None], element_type: Type, strides: Sequence[int | None]
) -> Type:
    """None is a size or stride given at run time."""
    sides = "x".join([*_show(shape), str(element_type)])
    return Type.parse(f"!tile.tensor_view<{_fields(sides, strides=strides)}>")


def _view(kind: str, tile_shape: Sequence[int], array: Type, **named: object) -> Type:
    fields = _fields("x".join(_show(tile_shape)), array, **named)
    return Type.parse(f"!tile.{kind}_view<{fields}>")


def partition_view(
    tile_shape: Sequence[int],
    array: Type,
    *,
    dim_map: Sequence[int] | None = None,
    padding: Padding | None = None,
) -> Type:
    return _view("partition", tile_shape, array, dim_map=dim_map, padding=padding)


def strided_view(
    tile_shape: Sequence[int],
    array: Type,
    steps: Sequence[int],
    *,
    dim_map: Sequence[int] | None = None,
    padding: Padding | None = None,
) -> Type:
    return _view(
        "strided", tile_shape, array, steps=steps, dim_map=dim_map, padding=padding
    )


def gather_scatter_view(
    tile_shape: Sequence[int],
    array: Type,
    sparse_dim: int,
    *,
    padding: Padding | None = None,
) -> Type:
    return _view(
        "gather_scatter", tile_shape, array, sparse_dim=sparse_dim, padding=padding
    )


def div_by(divisor: int, *, runs: tuple[int, int] | None = None) -> Attribute:
    """`runs` is the pair E, A of `every E along A`."""
    suffix = ", every {} along {}".format(*runs) if runs else ""
    return Attribute.parse(f"#tile.div_by<{divisor}{suffix}>")


def bounded(lower: int | None = None, upper: int | None = None) -> Attribute:
    return Attribute.parse(f"#tile.bounded<{_fields(lower=lower, upper=upper)}>")


def same_elements(runs: Sequence[int]) -> Attribute:
    return Attribute.parse(f"#tile.same_elements<{', '.join(_show(runs))}>")
