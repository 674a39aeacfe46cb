"""Modules of IR: parse, walk, change, build, verify and print them."""

from __future__ import annotations

import contextlib
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from types import MappingProxyType, TracebackType
from typing import Any, Generic, Self, TypeAlias, TypeVar, cast

from . import _compiler, types
from ._arrays import is_numpy_scalar
from ._diagnostics import DiagnosticError, Location, find_caller, to_location
from ._source import SourceLike, read_source
from .attributes import Attribute, AttributeLike, _format, constant
from .types import Type, _text_of

__all__ = [
    "Block",
    "InsertionPoint",
    "Module",
    "Operand",
    "Operation",
    "RegionBuilder",
    "Value",
    "create",
]

_Handle = TypeVar("_Handle", _compiler.Op, _compiler.Block, _compiler.Value)


class _Wrapper(Generic[_Handle]):
    """Keeps its module alive. Two are equal if they stand for the same thing."""

    def __init__(self, handle: _Handle) -> None:
        self._handle: _Handle = handle

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, type(self))
            and self._handle.address == other._handle.address
        )

    def __hash__(self) -> int:
        return hash(self._handle.address)


class _Sameness(int):
    """What `==` gives for two Values: a truth to Python, but no operand."""

    def __repr__(self) -> str:
        return repr(bool(self))


_COMPARE_ADVICE = "`==` and `!=` build no op: use arith.cmpi or arith.cmpf"


class Value(_Wrapper[_compiler.Value]):
    """An op's result or a block's argument. `+`, `-`, `*` and `/` build arith ops."""

    @property
    def type(self) -> Type:
        return Type(self._handle.describe()[0])

    @property
    def owner(self) -> Operation | Block:
        _, op, block = self._handle.describe()
        return Operation(op) if op else Block(block)

    def replace_uses_with(self, other: Value) -> None:
        """Replaces each use at which `other`, of the same type, is in scope."""
        self._handle.replace_uses(_handle_of(other))

    def _combine(self, stem: str, lhs: Operand, rhs: Operand) -> Value:
        type = self.type
        if stem == "div" and not type.is_float:
            raise TypeError("integers have no sign: use arith.divsi or arith.divui")
        name = f"arith.{stem}{'f' if type.is_float else 'i'}"
        return create(name, [_to_value(lhs, type), _to_value(rhs, type)], [type]).result

    def __add__(self, other: Operand) -> Value:
        return self._combine("add", self, other)

    def __radd__(self, other: float) -> Value:
        return self._combine("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self._combine("sub", self, other)

    def __rsub__(self, other: float) -> Value:
        return self._combine("sub", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self._combine("mul", self, other)

    def __rmul__(self, other: float) -> Value:
        return self._combine("mul", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return self._combine("div", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return self._combine("div", other, self)

    def __neg__(self) -> Value:
        if self.type.is_float:
            return create("arith.negf", [self], [self.type]).result
        return 0 - self

    # With a plain False, `scf.if_(n == 0)` would build a kernel that ignores `n`.
    def __eq__(self, other: object) -> bool:
        if isinstance(other, numbers.Number):
            raise TypeError(_COMPARE_ADVICE)
        return cast(bool, _Sameness(super().__eq__(other)))

    def __ne__(self, other: object) -> bool:
        return cast(bool, _Sameness(not self.__eq__(other)))

    def __hash__(self) -> int:
        return super().__hash__()

    def __bool__(self) -> bool:
        raise TypeError(
            "a Value is known only at run time: use scf.if_ or arith.select"
        )

    def __repr__(self) -> str:
        return f"<Value of {self.type}>"


# Where an op takes a value, a Python number becomes an `arith.constant`.
Operand: TypeAlias = Value | bool | int | float


def _handle_of(value: Value) -> _compiler.Value:
    if not isinstance(value, Value):
        raise TypeError(f"expected a Value, not {value!r}")
    return value._handle


def _choose_type(number: float) -> Type:
    if is_numpy_scalar(number):
        number = cast(Any, number).item()
    if isinstance(number, bool):
        return types.i1
    if isinstance(number, int):
        return types.i32 if -(1 << 31) <= number < 1 << 31 else types.i64
    return types.f32


def _to_value(operand: Operand, type: Type | None = None) -> Value:
    if isinstance(operand, Value):
        return operand
    if isinstance(operand, tuple | list | Operation | RegionBuilder):
        raise TypeError(f"expected one Value or a number, not {operand!r}")
    if isinstance(operand, _Sameness):
        raise TypeError(_COMPARE_ADVICE)
    type = type or _choose_type(operand)
    return create(
        "arith.constant", (), [type], {"value": constant(operand, type)}
    ).result


class Operation(_Wrapper[_compiler.Op]):
    @property
    def name(self) -> str:
        return self._handle.name()

    @property
    def location(self) -> Location | None:
        return to_location(self._handle.location())

    @property
    def block(self) -> Block | None:
        """The block that holds the op; None for the op of a whole module."""
        parent = self._handle.parent()
        return Block(parent) if parent else None

    @property
    def operands(self) -> tuple[Value, ...]:
        return tuple(map(Value, self._handle.operands()))

    @property
    def results(self) -> tuple[Value, ...]:
        return tuple(map(Value, self._handle.results()))

    @property
    def result(self) -> Value:
        results = self.results
        if len(results) != 1:
            raise ValueError(f"'{self.name}' has {len(results)} results, not one")
        return results[0]

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        return MappingProxyType(
            {
                name: Attribute(text, value)
                for name, text, value in self._handle.attributes()
            }
        )

    @property
    def regions(self) -> tuple[tuple[Block, ...], ...]:
        """The blocks of each region."""
        return tuple(tuple(map(Block, blocks)) for blocks in self._handle.regions())

    def walk(self, name: str | None = None) -> Iterator[Operation]:
        """This op and all within it, parents first; or only those called `name`.

        They are listed at the call, so the loop may change the IR.
        """
        found, pending = [], [self]
        while pending:
            op = pending.pop()
            if name in (None, op.name):
                found.append(op)
            blocks = (block for region in op.regions for block in region)
            pending += reversed(
                [child for block in blocks for child in block.operations]
            )
        return iter(found)

    def set_attribute(self, name: str, value: AttributeLike | None) -> None:
        """None removes it. A change that does not verify raises, and is not made."""
        self._handle.set_attribute(name, None if value is None else _format(value))

    def erase(self) -> None:
        """Raises while a result is in use. Afterwards any use of the op raises."""
        self._handle.erase()

    def to_text(self, *, locations: bool = False, generic: bool = False) -> str:
        """IR that does not verify always comes in the generic form."""
        return self._handle.print(locations, generic)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Operation {self.name}>"


class Block(_Wrapper[_compiler.Block]):
    @property
    def owner(self) -> Operation:
        return Operation(self._handle.parent())

    @property
    def arguments(self) -> tuple[Value, ...]:
        return tuple(map(Value, self._handle.arguments()))

    @property
    def operations(self) -> tuple[Operation, ...]:
        return tuple(map(Operation, self._handle.operations()))

    @property
    def terminator(self) -> Operation | None:
        last = self._handle.terminator()
        return Operation(last) if last else None


# Innermost last. Each thread and each asyncio task has its own.
_points: ContextVar[tuple[InsertionPoint, ...]] = ContextVar("points", default=())


class InsertionPoint:
    """Within `with`, new ops go before an op, or last in a block but before its terminator."""

    def __init__(self, place: Operation | Block) -> None:
        if not isinstance(place, Operation | Block):
            raise TypeError(f"expected an Operation or a Block, not {place!r}")
        block = place if isinstance(place, Block) else place.block
        if block is None:
            raise ValueError("nothing comes before a whole module")
        before = place.terminator if isinstance(place, Block) else place
        self._block = block._handle
        self._before = before._handle if before else None

    def __enter__(self) -> None:
        _points.set((*_points.get(), self))

    def __exit__(self, *error: object) -> None:
        _points.set(_points.get()[:-1])

    @staticmethod
    def _get_current() -> InsertionPoint:
        if not _points.get():
            raise RuntimeError(
                "there is nowhere to put the op: build within `with module:` or "
                "`with InsertionPoint(...):`"
            )
        return _points.get()[-1]


def create(
    name: str,
    operands: Sequence[Value] = (),
    result_types: Sequence[Type] = (),
    attributes: Mapping[str, AttributeLike | None] | None = None,
    *,
    loc: Location | None = None,
) -> Operation:
    """Builds and verifies any op that has no regions, as its generic form shows it."""
    return _create(name, operands, result_types, attributes or {}, (), loc)


def _create(
    name: str,
    operands: Sequence[Value],
    result_types: Sequence[Type],
    attributes: Mapping[str, AttributeLike | None],
    regions: Sequence[Block | None],
    loc: Location | None,
) -> Operation:
    point = InsertionPoint._get_current()
    handle = point._block.create_op(
        point._before,
        name,
        [_handle_of(operand) for operand in operands],
        [_text_of(type) for type in result_types],
        [
            (key, _format(value))
            for key, value in attributes.items()
            if value is not None
        ],
        [block._handle if block else None for block in regions],
        loc or find_caller(),
    )
    return Operation(handle)


class RegionBuilder:
    """An op with regions, as a builder such as `scf.for_` returns it.

    Within `with`, new ops go into its first region. The op is made and verified at the end,
    and an exception leaves no part of it behind.
    """

    def __init__(
        self,
        name: str,
        operands: Sequence[Value],
        attributes: Mapping[str, AttributeLike | None],
        *,
        region_count: int,
        terminator: str,
        argument_types: Callable[[Sequence[Block]], Sequence[Type]],
        result_types: Callable[[Sequence[Block]], Sequence[Type]],
        loc: Location | None,
    ) -> None:
        self._name = name
        self._operands = operands
        self._attributes = attributes
        self._region_count = region_count
        self._terminator = terminator
        # Both are given the blocks that are finished.
        self._argument_types = argument_types
        self._result_types = result_types
        self._loc = loc or find_caller()
        self._blocks: list[Block] = []
        self._outer: InsertionPoint | None = None
        self._operation: Operation | None = None

    @property
    def arguments(self) -> tuple[Value, ...]:
        """Those of the region that is being built."""
        if not self._blocks:
            raise RuntimeError(f"'{self._name}' has its arguments within `with`")
        return self._blocks[-1].arguments

    @property
    def operation(self) -> Operation:
        if not self._operation:
            raise RuntimeError(f"'{self._name}' exists once its `with` has ended")
        return self._operation

    @property
    def results(self) -> tuple[Value, ...]:
        return self.operation.results

    @property
    def result(self) -> Value:
        return self.operation.result

    def next_region(self) -> None:
        """Goes on to the `else` of an `if_`, the body of a `while_`, or the next case."""
        if len(self._blocks) == self._region_count:
            raise RuntimeError(f"'{self._name}' has no further region")
        current = InsertionPoint._get_current()
        if not self._blocks or Block(current._block) != self._blocks[-1]:
            raise RuntimeError(f"call it directly within the `with` of '{self._name}'")
        self._terminate()
        _points.set((*_points.get()[:-1], self._add_block()))

    def _add_block(self) -> InsertionPoint:
        assert self._outer
        arguments = [_text_of(type) for type in self._argument_types(self._blocks)]
        handle = self._outer._block.create_block(
            self._outer._before, arguments, self._loc
        )
        self._blocks.append(Block(handle))
        return InsertionPoint(self._blocks[-1])

    def _terminate(self) -> None:
        if not self._blocks[-1].terminator:
            create(self._terminator, loc=self._loc)

    def __enter__(self) -> Self:
        if self._outer:
            raise RuntimeError(f"this '{self._name}' has been built already")
        self._outer = InsertionPoint._get_current()
        self._add_block().__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            try:
                if error is None:
                    self._terminate()
            finally:
                InsertionPoint._get_current().__exit__()
            if error is None:
                self._finish()
        finally:
            if not self._operation:
                self._discard()

    def _finish(self) -> None:
        regions = [*self._blocks, *[None] * (self._region_count - len(self._blocks))]
        self._operation = _create(
            self._name,
            self._operands,
            self._result_types(self._blocks),
            self._attributes,
            regions,
            self._loc,
        )

    def _discard(self) -> None:
        for block in self._blocks:
            # An op that did not verify has taken its blocks with it.
            with contextlib.suppress(DiagnosticError):
                block.owner.erase()


class Module:
    """Kernels, functions and globals. Within `with module:`, new ops go at its end."""

    def __init__(
        self, source: SourceLike | None = None, *, arch: str | None = None
    ) -> None:
        """An empty module, or a verified copy of anything that `compile` takes.

        Of the hints in Tile IR bytecode, those for `arch` are kept.
        """
        if source is None:
            self._handle = _compiler.create_module()
            return
        given = read_source(source)
        with given.quoted():
            self._handle = _compiler.load_module(*given, arch or "")

    @property
    def operation(self) -> Operation:
        return Operation(self._handle)

    @property
    def body(self) -> Block:
        return self.operation.regions[0][0]

    def walk(self, name: str | None = None) -> Iterator[Operation]:
        return self.operation.walk(name)

    def verify(self) -> None:
        self._handle.verify_module()

    def run_passes(self, pipeline: str) -> Module:
        """A new module: this one after a pipeline such as "tile-inline,cse"."""
        result = Module.__new__(Module)
        result._handle = _compiler.run_passes(self._serialize(), pipeline)
        return result

    def to_text(self, *, locations: bool = False, generic: bool = False) -> str:
        return self.operation.to_text(locations=locations, generic=generic)

    def to_bytecode(self) -> bytes:
        """MLIR bytecode, with locations. Raises if the module does not verify."""
        return self._handle.write_module()

    def _serialize(self) -> bytes:
        """Text, since bytecode is read in a forked child, which is slow in a large process."""
        self.verify()
        text = self.to_text(locations=True, generic=True)
        return text.encode(errors="surrogateescape")

    def __enter__(self) -> Self:
        InsertionPoint(self.body).__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        InsertionPoint._get_current().__exit__()

    def __reduce__(self) -> tuple[type[Module], tuple[bytes]]:
        return Module, (self._serialize(),)

    def __str__(self) -> str:
        return self.to_text()
