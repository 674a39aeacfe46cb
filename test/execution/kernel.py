"""Writes the text of a kernel, and keeps its arguments and the results it should give."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from .elements import DTYPES, bytes_of, cast, element_of, is_float, spacing


def sides(shape):
    return "x".join(map(str, shape))


def tile_type(shape, element):
    return f"tensor<{sides(shape)}x{element}>" if shape else element


def listed(items):
    return ", ".join(map(str, items))


def types_of(values):
    return listed(value.type for value in values)


def literal(number, element):
    """Floats are written as bits, so that infinities and NaNs can be."""
    if not is_float(element):
        return str(number)
    bits = cast(number, element).view(f"u{bytes_of(element)}")
    return hex(int(bits) >> 13 * (element == "tf32"))


def filler(shape, element):
    """What a buffer holds where the kernel should neither read nor write."""
    return np.full(shape, np.nan if is_float(element) else 0x55).astype(DTYPES[element])


@dataclass
class Value:
    name: str
    element: str
    shape: tuple = ()

    def __str__(self):
        return self.name

    @property
    def type(self):
        return tile_type(self.shape, self.element)

    @property
    def pointee(self):
        return self.element.removeprefix("!tile.ptr<").removesuffix(">")


@dataclass
class Buffer:
    """A pointer argument. Unless told otherwise, the kernel should leave it as it is."""

    data: np.ndarray
    element: str
    label: str
    want: np.ndarray = field(init=False)
    bound: np.ndarray = field(init=False)
    checked: np.ndarray = field(init=False)

    def __post_init__(self):
        self.want = self.data.copy()
        if is_float(self.element):
            self.want = self.want.astype(np.float64)
        self.bound = np.full(self.data.shape, -1.0)
        self.checked = np.ones(self.data.shape, bool)

    def expect(self, want, *, at=..., ulps=None, bound=None, where=True):
        """With no `ulps` or absolute `bound`, even the sign of a zero must match."""
        if is_float(self.element):
            want = np.asarray(want, np.float64)
        else:
            want = cast(want, self.element).view(self.data.dtype)
        if ulps is not None:
            bound = ulps * spacing(want, self.element)
        self.want[at] = want
        self.bound[at] = -1 if bound is None else bound
        self.checked[at] = where

    def mismatch(self, got):
        """A description of the elements of `got` that are wrong, if any are."""
        got = got.astype(self.want.dtype)
        right = got == self.want
        if is_float(self.element):
            right &= np.signbit(got) == np.signbit(self.want)
            right |= np.isnan(got) & np.isnan(self.want)
            right |= np.abs(got - self.want) <= self.bound
        wrong = np.argwhere(~right & self.checked)
        first = [
            f"{at.tolist()} is {got[*at]}, not {self.want[*at]}" for at in wrong[:4]
        ]
        return (
            f"{self.label}: {len(wrong)} of {got.size} wrong; {'; '.join(first)}"
            * bool(first)
        )


@dataclass
class Pointer(Value):
    buffer: Buffer = None


@dataclass
class Array:
    """A tensor view of the elements `positions` of a flat buffer."""

    view: Value
    base: Value
    strides: list
    buffer: Buffer
    positions: np.ndarray

    def expect(self, want, **tolerance):
        self.buffer.expect(want, at=self.positions, **tolerance)


@dataclass
class View(Value):
    tile: tuple = ()
    number: str = ""


class Kernel:
    """Each method adds an op or a parameter. A Python integer as an operand is an i32 constant."""

    def __init__(self, grid=1, attributes=""):
        self.grid = np.atleast_1d(grid).tolist()
        self.attributes = attributes
        self.prelude = ""
        self.parameters = []
        self.arguments = []
        self.lines = []
        self.numbers = itertools.count()

    def text(self):
        parameters = listed(f"{value}: {value.type}" for value in self.parameters)
        attributes = f"attributes {{{self.attributes}}}" * bool(self.attributes)
        head = f"{self.prelude}\ntile.entry @test({parameters}) {attributes} {{"
        return "\n".join([head, *self.lines, "tile.return", "}", ""])

    # Ops

    def fresh(self, element, shape=()):
        return Value(f"%v{next(self.numbers)}", element, tuple(shape))

    def emit(self, text, *results):
        self.lines.append(f"{listed(results)} = " * bool(results) + text)
        return results[0] if len(results) == 1 else results

    def op(self, text, element, shape=()):
        return self.emit(text, self.fresh(element, shape))

    def constant(self, number, element="i32", shape=()):
        if isinstance(number, Value):
            return number
        text = (
            f"dense<{literal(number, element)}>" if shape else literal(number, element)
        )
        return self.op(
            f"arith.constant {text} : {tile_type(shape, element)}", element, shape
        )

    def apply(self, name, first, *rest, flags="", element=None):
        """An elementwise op whose operands have one type; numbers become constants of it."""
        operands = [
            first,
            *(self.constant(x, first.element, first.shape) for x in rest),
        ]
        text = f"{name} {listed(operands)} {flags} : {first.type}"
        return self.op(text, element or first.element, first.shape)

    def compare(self, predicate, lhs, rhs):
        name = "arith.cmpf" if is_float(lhs.element) else "arith.cmpi"
        return self.apply(f"{name} {predicate},", lhs, rhs, element="i1")

    def select(self, condition, lhs, rhs):
        rhs = self.constant(rhs, lhs.element, lhs.shape)
        text = f"arith.select {condition}, {lhs}, {rhs} : {types_of([condition, lhs])}"
        return self.op(text, lhs.element, lhs.shape)

    def convert(self, name, value, element=None, flags="", shape=None):
        """A cast or a change of shape."""
        result = self.fresh(
            element or value.element, value.shape if shape is None else shape
        )
        arrow = "->" if name.startswith("tile.") else "to"
        return self.emit(
            f"{name} {value} {flags} : {value.type} {arrow} {result.type}", result
        )

    def reshape(self, value, shape):
        return self.convert("tile.reshape", value, shape=shape)

    def broadcast(self, value, shape, via=None):
        """`via` is a shape to take first, with the axes of size 1 that get stretched."""
        value = self.reshape(value, via) if via else value
        return self.convert("tile.broadcast", value, shape=shape)

    def permute(self, value, axes=(1, 0)):
        shape = [value.shape[axis] for axis in axes]
        return self.convert("tile.permute", value, flags=list(axes), shape=shape)

    def iota(self, *shape, element="i32"):
        """0, 1, 2, ... in row-major order."""
        count = int(np.prod(shape))
        flat = self.op(f"tile.iota : tensor<{count}x{element}>", element, [count])
        return flat if len(shape) == 1 else self.reshape(flat, shape)

    def block_id(self):
        return self.emit(
            "tile.get_tile_block_id", *(self.fresh("i32") for _ in range(3))
        )

    def assume(self, predicate, value):
        return self.apply(f"tile.assume {predicate},", value)

    def mma(self, lhs, rhs, acc, flags=""):
        name = "tile.mmaf" if is_float(acc.element) else "tile.mmai"
        text = f"{name} {lhs}, {rhs}, {acc} {flags} : {types_of([lhs, rhs, acc])}"
        return self.op(text, acc.element, acc.shape)

    # Regions

    def copies(self, values):
        return [self.fresh(value.element, value.shape) for value in values]

    def end_region(self, terminator, values, after="}"):
        values = [values] if isinstance(values, Value) else values or []
        self.emit(
            f"{terminator} {listed(values)}" + f" : {types_of(values)}" * bool(values)
        )
        self.emit(after)

    def loop(self, stop, carried, body, start=0, step=1, flags=""):
        """An scf.for; `body(index, *carried)` gives the next carried values."""
        stop = self.constant(stop)
        start, step = (
            self.constant(start, stop.element),
            self.constant(step, stop.element),
        )
        index, *arguments = self.copies([stop, *carried])
        inits = listed(
            f"{name} = {init}" for name, init in zip(arguments, carried, strict=True)
        )
        inits = f"iter_args({inits}) -> ({types_of(carried)})" * bool(carried)
        head = f"scf.for {flags} {index} = {start} to {stop} step {step} {inits} : {stop.type} {{"
        results = self.emit(head, *self.copies(carried))
        self.end_region("scf.yield", body(index, *arguments))
        return results

    def repeat(self, carried, body):
        """An scf.while; `body(*carried)` gives whether to go on, and the next carried values."""
        before, after = self.copies(carried), self.copies(carried)
        inits = listed(
            f"{name} = {init}" for name, init in zip(before, carried, strict=True)
        )
        types = f"({types_of(carried)})"
        results = self.emit(
            f"scf.while ({inits}) : {types} -> {types} {{", *self.copies(carried)
        )
        goes_on, *values = body(*before)
        self.end_region(f"scf.condition({goes_on})", values, "} do {")
        self.emit(f"^bb0({listed(f'{value}: {value.type}' for value in after)}):")
        self.end_region("scf.yield", after)
        return results

    def branch(self, condition, then, otherwise=()):
        """An scf.if that gives the values of `then()`, or else those of `otherwise`."""
        head = f"scf.if {condition} -> ({types_of(otherwise)}) {{"
        results = self.emit(head, *self.copies(otherwise))
        self.end_region("scf.yield", then(), "} else {")
        self.end_region("scf.yield", otherwise)
        return results

    def reduction(self, name, inputs, axis, identities, combine, flags=""):
        """A reduce or scan; `combine(element, accumulator, ...)` takes a pair for each input."""
        shape = inputs[0].shape
        shape = shape if name == "scan" else shape[:axis] + shape[axis + 1 :]
        results = [self.fresh(value.element, shape) for value in inputs]
        literals = listed(
            f"{literal(number, value.element)} : {value.element}"
            for number, value in zip(identities, inputs, strict=True)
        )
        head = f"tile.{name} {listed(inputs)} dim = {axis} {flags} identities = [{literals}]"
        results = self.emit(
            f"{head} : {types_of(inputs)} -> {types_of(results)} {{", *results
        )
        pairs = [self.fresh(value.element) for value in inputs for _ in range(2)]
        self.emit(f"^bb0({listed(f'{value}: {value.type}' for value in pairs)}):")
        self.end_region("tile.yield", combine(*pairs))
        return results

    def reduce_with(self, op, value, axis, identity=0, name="reduce", flags=""):
        return self.reduction(
            name, [value], axis, [identity], lambda *x: self.apply(op, *x), flags
        )

    # Parameters

    def scalar(self, number, element="i32"):
        """A value that the compiler cannot know."""
        self.parameters.append(self.fresh(element))
        self.arguments.append(number)
        return self.parameters[-1]

    def pointer(self, data, element=None, label=None):
        element = element or element_of(data)
        buffer = Buffer(
            np.array(data), element, label or f"parameter {len(self.parameters)}"
        )
        self.parameters.append(
            Pointer(self.fresh("").name, f"!tile.ptr<{element}>", (), buffer)
        )
        self.arguments.append(buffer)
        return self.parameters[-1]

    def array(
        self,
        data,
        element=None,
        *,
        transposed=False,
        aligned=True,
        index="i32",
        divisible=False,
    ):
        """An array with sizes given at run time and filler between its rows.

        If `transposed`, the last two axes are stored in column-major order. If `aligned`, rows
        start at multiples of 16 bytes and the kernel says so; otherwise they start anywhere.
        If `divisible`, the kernel says which powers of two, up to 16, divide the sizes.
        """
        element = element or element_of(data)
        inner_first = list(range(data.ndim))[::-1]
        inner_first[:2] = inner_first[1::-1] if transposed else inner_first[:2]
        multiple = 16 // bytes_of(element)
        strides, span = [0] * data.ndim, 1
        for axis in inner_first:
            strides[axis] = span
            span = span * max(data.shape[axis], 1) + 1
            span = -(-span // multiple) * multiple if aligned else span | 1
        start = 0 if aligned else 1
        positions = start + np.tensordot(strides, np.indices(data.shape), 1)
        flat = filler(start + span, element)
        flat[positions] = data.view(flat.dtype)
        pointer = self.pointer(flat, element)

        base = (
            self.assume("div_by<16>", pointer)
            if aligned
            else self.offset(pointer, start)
        )
        sizes = [
            self.assume("bounded<lower = 0>", self.scalar(n, index)) for n in data.shape
        ]
        if divisible:
            sizes = [
                self.assume(f"div_by<{np.gcd(n, 16)}>", size)
                for n, size in zip(data.shape, sizes, strict=True)
            ]
        outer = [self.scalar(stride, index) for stride in strides if stride != 1]
        outer = [self.assume(f"div_by<{multiple}>", x) if aligned else x for x in outer]
        static = listed(1 if stride == 1 else "?" for stride in strides)
        kind = f"!tile.tensor_view<{'?x' * data.ndim}{element}, strides=[{static}]>"
        text = (
            f"tile.make_tensor_view {base} shape({listed(sizes)} : {types_of(sizes)})"
        )
        text += f" strides({listed(outer)} : {types_of(outer)})" * bool(outer)
        return Array(
            self.op(f"{text} : {kind}", kind), base, strides, pointer.buffer, positions
        )

    def output(self, want, element=None, *, bound=None, **layout):
        """An array that the kernel should fill with `want`."""
        element = element or element_of(want)
        array = self.array(filler(want.shape, element), element, **layout)
        array.expect(want, bound=bound)
        return array

    # Memory

    def static_view(self, base, shape, strides):
        kind = f"!tile.tensor_view<{sides([*shape, base.pointee])}, strides={list(strides)}>"
        view = self.op(f"tile.make_tensor_view {base} : {kind}", kind)
        return Array(view, base, list(strides), None, None)

    def tiles(self, array, tile, options="padding=zero", kind="partition"):
        fields = listed(
            field for field in [sides(tile), array.view.type, options] if field
        )
        view = View(self.fresh("").name, f"!tile.{kind}_view<{fields}>")
        view.tile, view.number = tuple(tile), array.base.pointee
        return self.emit(f"tile.make_{kind}_view {array.view} : {view.type}", view)

    def tile_counts(self, view, element="i32"):
        counts = [self.fresh(element) for _ in view.tile]
        self.emit(
            f"tile.get_index_space_shape {view} : {view.type} -> {types_of(counts)}",
            *counts,
        )
        return counts

    def token(self):
        return self.op("tile.make_token", "!tile.token")

    def join(self, *tokens):
        return self.op(f"tile.join_tokens {listed(tokens)}", "!tile.token")

    def access(
        self, head, types, result=None, *, order="weak", mode="", hints="", **operands
    ):
        """Gives the token, after `result` if there is one."""
        name, _, head = head.partition(" ")
        named = [(key, operands.get(key)) for key in ("mask", "padding", "token")]
        options = "".join(f" {key} = {value}" for key, value in named if value)
        options += f" optimization_hints = {{{hints}}}" * bool(hints)
        results = [result] * bool(result) + [self.fresh("!tile.token")]
        return self.emit(
            f"tile.{name}_tko {order} {mode} {head}{options} : {types}", *results
        )

    def address(self, view, indices, inbounds):
        indices = [self.constant(index) for index in indices]
        promise = f" inbounds {str(inbounds).lower()}" * bool(inbounds)
        index_types = f"[{types_of(indices)}]" * bool(indices)
        return f"{view}[{listed(indices)}]{promise}", view.type + index_types

    def load(self, view, indices, inbounds=None, **options):
        address, types = self.address(view, indices, inbounds)
        tile = self.fresh(view.number, view.tile)
        return self.access(
            f"load_view {address}", f"{types} -> {tile.type}", tile, **options
        )

    def store(self, tile, view, indices, inbounds=None, name="store_view", **options):
        address, types = self.address(view, indices, inbounds)
        return self.access(
            f"{name} {tile}, {address}", f"{tile.type}, {types}", **options
        )

    def offset(self, base, offsets):
        offsets = self.constant(offsets)
        base = (
            base if base.shape == offsets.shape else self.broadcast(base, offsets.shape)
        )
        text = f"tile.offset {base}, {offsets} : {types_of([base, offsets])}"
        return self.op(text, base.element, base.shape)

    def gather(self, pointers, **options):
        tile = self.fresh(pointers.pointee, pointers.shape)
        return self.access(f"load_ptr {pointers}", pointers.type, tile, **options)

    def scatter(self, tile, pointers, **options):
        tile = self.constant(tile, pointers.pointee, pointers.shape)
        return self.access(f"store_ptr {pointers}, {tile}", pointers.type, **options)

    def atomic(self, mode, pointers, *values, order="relaxed device", **options):
        """`mode` is that of atomic_rmw, or "cas"."""
        values = [self.constant(x, pointers.pointee, pointers.shape) for x in values]
        name, mode = ("atomic_cas", "") if mode == "cas" else ("atomic_rmw", mode)
        head, old = f"{name} {listed([pointers, *values])}", self.copies(values)[0]
        return self.access(head, pointers.type, old, order=order, mode=mode, **options)

    # Whole tiles in and out

    def whole(self, pointer, shape):
        strides = [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
        array = self.static_view(self.assume("div_by<16>", pointer), shape, strides)
        return self.tiles(array, shape, "")

    def input(self, data, element=None):
        """`data` as one tile."""
        pointer = self.pointer(data, element)
        if not data.shape:
            return self.gather(pointer)[0]
        return self.load(self.whole(pointer, data.shape), [0] * data.ndim)[0]

    def expect(self, value, want, label=None, **tolerance):
        """Stores `value` in a buffer of its own. Use it once, in a grid of one tile block."""
        label = label or next(
            x for x in self.lines if str(value) in x.replace(",", " ").split()
        )
        pointer = self.pointer(filler(value.shape, value.element), value.element, label)
        pointer.buffer.expect(want, **tolerance)
        if value.shape:
            self.store(value, self.whole(pointer, value.shape), [0] * len(value.shape))
        else:
            self.scatter(value, pointer)
