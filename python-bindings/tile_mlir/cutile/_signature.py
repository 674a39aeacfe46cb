"""From the arguments of a launch to cuTile's signature, and from that to bytecode."""

import dataclasses
import io
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import cuda.tile as ct
from cuda.tile import _compile as cutile_compiler
from cuda.tile import compilation

from .._arrays import is_numpy_scalar

# The newest that the compiler reads.
_NEWEST_BYTECODE = (13, 5)
# Of an array, or of all in a list: its dtype, its alignment, whether it may overlap itself, the earlier arrays
# that it may overlap, and for each axis the constant (or -1) and the divisor of the size and
# then of the stride.
Facts: TypeAlias = tuple[str, int, bool, list[int], list[int]]


class Mode(NamedTuple):
    """What the annotation of a number or an array asks for."""

    is_constant: bool
    is_wide: bool
    static_sizes: tuple[int, ...]
    static_strides: tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Group:
    """A tuple or a dataclass of parameters."""

    kind: type
    items: tuple[Hashable, ...]


@dataclasses.dataclass(frozen=True)
class Literal:
    """A constant that is no number, such as a string or a dtype."""

    kind: type
    value: Hashable


def _get_mode(annotation: Any) -> Mode:
    if annotation.KIND != "leaf":
        raise TypeError("it is annotated as a tuple")
    array = annotation.list.element if annotation.list else annotation.array
    scalar = annotation.scalar
    dtype = array.index_dtype if array else scalar.dtype if scalar else None
    axes = (array.static_shape_dims, array.static_stride_dims) if array else ((), ())
    return Mode(annotation.constant, dtype == ct.int64, *map(tuple, axes))


def _is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")


def _flatten(value: Any, annotation: Any, leaves: list[Any]) -> Hashable:
    if isinstance(value, tuple):
        inner = getattr(
            annotation, "items", [getattr(annotation, "each", annotation)] * len(value)
        )
        if len(inner) != len(value):
            raise TypeError(
                f"it is annotated as a tuple of {len(inner)}, not of {len(value)}"
            )
        pairs = zip(value, inner, strict=True)
        return Group(tuple, tuple(_flatten(*pair, leaves) for pair in pairs))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = (getattr(value, field.name) for field in dataclasses.fields(value))
        return Group(
            type(value), tuple(_flatten(each, annotation, leaves) for each in fields)
        )
    if isinstance(value, list) and not all(map(_is_array, value)):
        raise TypeError("a list holds only arrays")
    mode = _get_mode(annotation)
    if is_numpy_scalar(value):
        value = value.item()
    if type(value) in (bool, int, float) or isinstance(value, list) or _is_array(value):
        leaves.append(value)
        return mode
    if not mode.is_constant:
        raise TypeError(f"a {type(value).__name__} is neither a number nor an array")
    return Literal(type(value), value)


def flatten(kernel: Any, arguments: Sequence[Any]) -> tuple[Group, list[Any]]:
    """How the arguments nest, with a `Mode` for each number, array and list; and those in order."""
    function = kernel._annotated_function
    names = list(function.pysig.parameters)
    if len(arguments) != len(names):
        raise TypeError(
            f"`{function.pyfunc.__name__}` takes {len(names)} arguments, "
            f"and {len(arguments)} were given"
        )
    items: list[Hashable] = []
    leaves: list[Any] = []
    for name, value, annotation in zip(
        names, arguments, function.parameter_annotations, strict=True
    ):
        try:
            items.append(_flatten(value, annotation, leaves))
        except TypeError as error:
            raise TypeError(
                f"argument `{name}` of `{function.pyfunc.__name__}`: {error}"
            ) from None
    return Group(tuple, tuple(items)), leaves


def list_modes(layout: Hashable) -> list[Mode]:
    if isinstance(layout, Group):
        return [mode for item in layout.items for mode in list_modes(item)]
    return [layout] if isinstance(layout, Mode) else []


def _list_alias_groups(facts: Sequence[Facts | None]) -> list[list[str]]:
    """For each array, a name for each pair that it overlaps in."""
    groups: list[list[str]] = []
    for number, (_, _, _, earlier, _) in enumerate(filter(None, facts)):
        groups.append([f"pair{other}_{number}" for other in earlier])
        for other, name in zip(earlier, groups[-1], strict=True):
            groups[other].append(name)
    return groups


def _constrain_array(mode: Mode, facts: Facts, alias_groups: list[str]) -> Any:
    name, alignment, overlaps, _, axes = facts
    dtype = getattr(ct, "bool_" if name == "bool" else name, None)
    if not isinstance(dtype, ct.DType):
        raise TypeError(f"cuTile has no arrays of {name}")
    return compilation.ArrayConstraint(
        dtype,
        len(axes) // 4,
        index_dtype=ct.int64 if mode.is_wide else ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=alias_groups,
        may_alias_internally=overlaps,
        shape_constant=[None if side < 0 else side for side in axes[0::4]],
        shape_divisible_by=axes[1::4],
        stride_constant=[None if side < 0 else side for side in axes[2::4]],
        stride_divisible_by=axes[3::4],
        base_addr_divisible_by=alignment,
    )


def _constrain(
    layout: Hashable,
    leaves: Iterator[tuple[Any, Facts | None]],
    alias_groups: Iterator[list[str]],
) -> Any:
    if isinstance(layout, Literal):
        return compilation.ConstantConstraint(layout.value)
    if isinstance(layout, Group):
        items = [_constrain(item, leaves, alias_groups) for item in layout.items]
        if layout.kind is tuple:
            return compilation.TupleConstraint(items)
        if not hasattr(compilation, "DataclassConstraint"):
            raise TypeError(
                f"cuda-tile {ct.__version__} takes no dataclass as an argument"
            )
        return compilation.DataclassConstraint(layout.kind, items)
    assert isinstance(layout, Mode)
    value, facts = next(leaves)
    if facts:
        array = _constrain_array(layout, facts, next(alias_groups))
        if not isinstance(value, list):
            return array
        return compilation.ListConstraint(
            array, alias_groups=(), elements_may_alias=True
        )
    if layout.is_constant:
        return compilation.ConstantConstraint(value)
    integer = ct.int64 if layout.is_wide else ct.int32
    is_bool, is_float = isinstance(value, bool), isinstance(value, float)
    return compilation.ScalarConstraint(
        ct.bool_ if is_bool else ct.float32 if is_float else integer
    )


def export(
    kernel: Any,
    layout: Group,
    leaves: Sequence[Any],
    facts: Sequence[Facts | None],
    arch: str,
) -> bytes:
    """The Tile IR bytecode of one specialisation."""
    parameters = _constrain(
        layout, zip(leaves, facts, strict=True), iter(_list_alias_groups(facts))
    ).items
    # The conventions differ only in what they can express.
    conventions = compilation.CallingConvention
    newest = getattr(conventions, "cutile_python_v3", conventions.cutile_python_v2)
    signature = compilation.KernelSignature(
        parameters, newest(), kernel._pyfunc.__name__
    )
    versions = (
        tuple(map(int, version.as_string().split(".")))
        for version in cutile_compiler._SUPPORTED_VERSIONS
    )
    version = max(each for each in versions if each <= _NEWEST_BYTECODE)
    file = io.BytesIO()
    compilation.export_kernel(
        kernel,
        [signature],
        file,
        gpu_code=arch,
        output_format="tileir_bytecode",
        bytecode_version="{}.{}".format(*version),
    )
    return file.getvalue()
