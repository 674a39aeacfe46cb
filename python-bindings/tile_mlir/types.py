"""Types. They are plain values, which belong to no module."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from . import _compiler

__all__ = [
    "Padding",
    "Type",
    "bf16",
    "f4E2M1FN",
    "f8E4M3FN",
    "f8E5M2",
    "f8E8M0FNU",
    "f16",
    "f32",
    "f64",
    "gather_scatter_view",
    "i1",
    "i4",
    "i8",
    "i16",
    "i32",
    "i64",
    "index",
    "partition_view",
    "ptr",
    "strided_view",
    "tensor",
    "tensor_view",
    "tf32",
    "token",
]

Padding: TypeAlias = Literal["zero", "neg_zero", "nan", "pos_inf", "neg_inf"]

_describe = functools.lru_cache(maxsize=4096)(_compiler.create_module().describe_type)


class Type:
    """Any type, from its MLIR text."""

    __slots__ = ("_element", "_shape", "_text")

    def __init__(self, text: str) -> None:
        self._text, self._element, shape = _describe(text)
        self._shape = tuple(shape)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """Of a tile, a tensor view, or another view's tiles. None is a run-time side."""
        return self._shape

    @property
    def element_type(self) -> "Type":
        """Of a tile or a view. A scalar, which a pointer is, is its own element."""
        return Type(self._element) if self._element and not self._is_pointer else self

    @property
    def pointee(self) -> "Type":
        """What a pointer, or each of a tile of pointers, points to."""
        pointer = self.element_type
        if not pointer._is_pointer or not pointer._element:
            raise TypeError(f"expected a pointer or a tile of pointers, not {self}")
        return Type(pointer._element)

    @property
    def is_float(self) -> bool:
        """Whether the element type is a float."""
        return self.element_type._text.startswith(("f", "bf16", "tf32"))

    @property
    def _is_pointer(self) -> bool:
        return self._text.startswith("!tile.ptr<")

    def with_element_type(self, element_type: "Type") -> "Type":
        """The scalar or tile of this shape that holds `element_type`."""
        return tensor(self._shape, element_type)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Type({self._text!r})"


def _text_of(type: Type) -> str:
    if not isinstance(type, Type):
        raise TypeError(f"expected a Type, such as types.f32, not {type!r}")
    return str(type)


def _join(separator: str, sides: Iterable[int | None], *last: str) -> str:
    texts = ("?" if side is None else str(operator.index(side)) for side in sides)
    return separator.join([*texts, *last])


def ptr(pointee: Type) -> Type:
    return Type(f"!tile.ptr<{_text_of(pointee)}>")


def tensor(shape: Sequence[int | None], element_type: Type) -> Type:
    """A tile, whose sides are powers of two. With no sides, `element_type` itself."""
    text = _join("x", shape, _text_of(element_type))
    return Type(f"tensor<{text}>") if len(shape) else element_type


def tensor_view(
    shape: Sequence[int | None], element_type: Type, strides: Sequence[int | None]
) -> Type:
    """An array in global memory. None is a size or stride given at run time."""
    sides = _join("x", shape, _text_of(element_type))
    return Type(f"!tile.tensor_view<{sides}, strides=[{_join(', ', strides)}]>")


def _view(
    kind: str,
    tile_shape: Sequence[int],
    array: Type,
    padding: Padding | None,
    dim_map: Sequence[int] | None,
    *fields: str,
) -> Type:
    parts = [_join("x", tile_shape), _text_of(array), *fields]
    if dim_map is not None:
        parts.append(f"dim_map=[{_join(', ', dim_map)}]")
    if padding is not None:
        parts.append(f"padding={padding}")
    return Type(f"!tile.{kind}_view<{', '.join(filter(None, parts))}>")


def partition_view(
    tile_shape: Sequence[int],
    tensor_view: Type,
    *,
    padding: Padding | None = None,
    dim_map: Sequence[int] | None = None,
) -> Type:
    return _view("partition", tile_shape, tensor_view, padding, dim_map)


def strided_view(
    tile_shape: Sequence[int],
    tensor_view: Type,
    steps: Sequence[int],
    *,
    padding: Padding | None = None,
    dim_map: Sequence[int] | None = None,
) -> Type:
    field = f"steps=[{_join(', ', steps)}]"
    return _view("strided", tile_shape, tensor_view, padding, dim_map, field)


def gather_scatter_view(
    tile_shape: Sequence[int],
    tensor_view: Type,
    sparse_dim: int,
    *,
    padding: Padding | None = None,
) -> Type:
    field = f"sparse_dim={operator.index(sparse_dim)}"
    return _view("gather_scatter", tile_shape, tensor_view, padding, None, field)


i1 = Type("i1")
i4 = Type("i4")
i8 = Type("i8")
i16 = Type("i16")
i32 = Type("i32")
i64 = Type("i64")
index = Type("index")
f16 = Type("f16")
bf16 = Type("bf16")
tf32 = Type("tf32")
f32 = Type("f32")
f64 = Type("f64")
f8E4M3FN = Type("f8E4M3FN")
f8E5M2 = Type("f8E5M2")
f8E8M0FNU = Type("f8E8M0FNU")
f4E2M1FN = Type("f4E2M1FN")
token = Type("!tile.token")
