"""The types that ODS leaves to C++. Only the op's verifier judges what comes of them."""

from collections.abc import Sequence

from ..ir import Block, Value
from ..types import Type, _text_of, tensor


def types_of(values: Sequence[Value]) -> list[Type]:
    return [value.type for value in values]


def cast(source: Value, wanted: Type) -> Type:
    """An element type stands for the tile of it that has the source's shape."""
    _text_of(wanted)
    return wanted if wanted.shape else source.type.with_element_type(wanted)


def reshaped(source: Value, shape: Sequence[int | None]) -> Type:
    return tensor(shape, source.type.element_type)


def pointee_tile(pointers: Value) -> Type:
    return pointers.type.with_element_type(pointers.type.pointee)


def permuted(source: Value, permutation: Sequence[int]) -> Type:
    shape = source.type.shape
    if sorted(permutation) != list(range(len(shape))):
        return source.type
    return reshaped(source, [shape[axis] for axis in permutation])


def joined(lhs: Value, dim: int) -> Type:
    """Sides are powers of two, so only equal ones add up to another."""
    sides = enumerate(lhs.type.shape)
    return reshaped(
        lhs, [2 * side if side and axis == dim else side for axis, side in sides]
    )


def reduced(source: Value, dim: int) -> Type:
    sides = enumerate(source.type.shape)
    return reshaped(source, [side for axis, side in sides if axis != dim])


def combiner_arguments(inputs: Sequence[Value]) -> list[Type]:
    return [
        tile.type.element_type for tile in inputs for _ in ("element", "accumulator")
    ]


def yielded(block: Block) -> list[Type]:
    terminator = block.terminator
    return types_of(terminator.operands) if terminator else []
