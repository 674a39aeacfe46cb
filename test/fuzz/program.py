"""Builds a random kernel from the top down: a store asks for a tile, which asks for others."""

import math
from contextlib import contextmanager
from dataclasses import dataclass

from execution.elements import cast
from execution.kernel import Kernel

from . import barriers, calls, control, hints, memory, mmas, tiles
from .exact import ELEMENTS, EXACT, FOUR_BITS, convert, narrow

GRIDS = {
    (1, 1, 1): 3,
    (2, 1, 1): 2,
    (4, 1, 1): 2,
    (2, 2, 1): 3,
    (3, 2, 1): 2,
    (1, 5, 1): 1,
    (2, 2, 2): 1,
    (3, 3, 1): 1,
    (18, 2, 1): 0.2,
}
# For long loops, so that the time goes into their steps.
SMALL_GRIDS = {(1, 1, 1): 0.5, (2, 1, 1): 5, (2, 2, 1): 2, (1, 3, 1): 1}
# More tile blocks than a GPU of 132 SMs holds, so that a persistent block runs several.
LARGE_GRIDS = [(20, 14, 1), (17, 19, 1), (541, 1, 1), (2, 25, 6)]
MAX_RANK = 5
# Compiling an op takes about as long as computing so many elements.
OP_WORK = 2000


@dataclass
class Frame:
    """The place just before a loop or a branch, and what is known there.

    `is_uniform` says that all tile blocks enter it alike, and `is_guard` that its test varies.
    """

    lines: list
    scope: list
    coordinates: list
    is_uniform: bool
    is_guard: bool


class Program(Kernel):
    """`scope` holds the tiles that may be used again. `coordinates` holds a (value, count) pair for
    each grid axis and enclosing loop. `tokens`, if the program has cells or grid barriers, follow the
    last write to a cell and every access to one. `traits` holds the paths that the text alone decides.
    `work` estimates what it costs to test the program.
    """

    def __init__(self, c):
        has_mmas = not c.chance("no products", 0.6)
        extent = c.pick("extent", ["plain"] * 6 + ["long"] * 3 + ["large"])
        self.is_large = has_mmas and extent == "large"
        self.is_long = extent == "long"
        self.max_repeats = 270 if self.is_long else 64
        grids = SMALL_GRIDS if self.is_long else GRIDS
        super().__init__(
            c.pick("large", LARGE_GRIDS) if self.is_large else c.pick("grid", grids),
            hints.for_kernel(c),
        )
        self.values, self.traits, self.work = {}, set(), 0
        self.coordinates = []
        pairs = list(zip(self.block_id(), self.grid, strict=True))
        self.blocks = [pair for pair in pairs if pair[1] > 1] or pairs[:1]
        self.coordinates, self.scope, self.cells = self.blocks, [], {}
        self.loads_scalars = False
        self.is_dependent, self.first_wait = c.chance("dependent", 0.1), None
        # A large grid would not be resident.
        self.has_barriers = not self.is_large and c.chance("barriers", 0.1)
        has_cells = not self.is_large and c.chance("cells", 0.25)
        self.tokens = [self.token()] * 2 if has_cells or self.has_barriers else []
        self.frames = [self.mark()]
        if has_mmas:
            self.add_mmas(c)
        else:
            self.add_tiles(c)
        if not self.is_large and c.pick("folds rows", range(20)) == 1:
            start = self.constant(0, "i32", (c.pick("folded rows", [1, 2]),))
            totals = control.nest(
                self, c / "rows", [start], self.reduce_rows, {"for": 1}, 5
            )
            memory.store(self, c / "totals", totals[0])
        if self.has_barriers and "grid barrier" not in self.traits:
            self.statement(c / "last", "exchange")
        self.lines = list(calls.flatten(self.lines))

    def add_mmas(self, c):
        if c.chance("small", 0.5):
            rows, columns = (
                c.pick("rows", [16, 32, 16, 32, 8, 1]),
                c.pick("columns", [16, 8, 32, 64, 2]),
            )
        else:
            rows = c.pick("rows", {64: 5, 128: 5, 256: 0.7})
            columns = c.pick(
                "columns",
                {16: 3, 8: 1, 32: 4, 64: 4, 128: 1.5, 256: 0.3 * (rows < 256)},
            )
        batch = c.pick("batch", {(): 12, (1,): 1, (2,): 1})
        shape = (*batch, rows, columns)
        if self.is_large:
            shape = (min(rows, 64), min(columns, 32))
        elif self.is_long:
            shape = (min(rows, 128), min(columns, 32))
        self.sides, self.max_elements = [columns, rows, 32], max(4096, math.prod(shape))
        self.depth = 1 if self.is_large or self.is_long else 2
        self.statements(c / "before", 0.1)
        element = c.pick("element", {"f32": 4, "f16": 3, "bf16": 1, "i32": 1})

        def body(c, _=None):
            result = self.remember(mmas.matmul(self, c / "product", shape, element, 3))
            memory.store(self, c / "store", result)
            self.statements(c / "after", 0.2)
            return []

        if c.chance("nested", 0.15):
            control.nest(self, c / "nest", [], body, {"for": 3, "if": 1, "while": 1})
        else:
            body(c / "nest" / "body")

    def add_tiles(self, c):
        self.sides = [
            c.pick(f"side{n}", [4, 1, 2, 8, 16, 16, 32, 32, 64, 128, 256])
            for n in range(3)
        ]
        self.max_elements = c.pick("size", [512, 2048, 4096])
        self.depth = c.pick("depth", [1, 2, 3, 3, 4, 4])
        if self.is_long:
            self.max_elements, self.depth = 512, min(self.depth, 3)
        elif c.chance("large", 0.05):
            self.sides = [side * 4 for side in self.sides]
            self.max_elements, self.depth = self.max_elements * 16, min(self.depth, 2)
        elif c.pick("long rows", range(24)) == 1:
            self.sides, self.max_elements, self.depth = [2048, 1, 2], 4096, 1
        self.statement(c / "first")
        self.statements(c / "more", 0.6)

    def reduce_rows(self, c, _, total):
        """Two reductions of the same long rows, as a normalisation has, and a running sum."""
        rows = memory.load(self, c / "load", (*total.shape, 2048), "i32")
        sums = [self.reduce_with(op, rows, 1, 0) for op in ("arith.addi", "arith.xori")]
        memory.store(self, c / "store", self.apply("arith.subi", *sums))
        if c.chance("centres", 0.5):
            self.centre_rows(c / "centre", rows.shape)
        squares = self.apply("arith.muli", rows, rows)
        return [
            self.apply("arith.addi", total, self.reduce_with("arith.addi", squares, 1))
        ]

    def centre_rows(self, c, shape):
        """Widened rows that are needed again after their sum."""
        narrow = memory.load(
            self, c / "load", shape, c.pick("element", ["f16", "bf16"])
        )
        rows = self.convert("tile.ftof", narrow, "f32")
        sums = self.reshape(self.reduce_with("arith.addf", rows, 1), (shape[0], 1))
        centred = self.apply("arith.subf", rows, self.broadcast(sums, shape))
        memory.store(
            self, c / "store", self.convert("tile.ftoi", centred, "i32", "signed")
        )

    # Places

    @property
    def repeats(self):
        """How often this place runs, where a large grid counts as a small one."""
        total = math.prod(count for _, count in self.coordinates)
        return 16 * total // math.prod(self.grid) if self.is_large else total

    @property
    def is_guarded(self):
        return any(frame.is_guard for frame in self.frames)

    @property
    def can_meet(self):
        """Whether a grid barrier may stand here."""
        is_uniform = all(frame.is_uniform for frame in self.frames)
        return self.has_barriers and is_uniform and bool(self.tokens)

    def meet(self, token):
        """A grid barrier after `token` and the program's tokens, which then follow it."""
        self.traits.add("grid barrier")
        joined = self.join(self.tokens[1], token)
        met = self.op(f"tile.grid_barrier_tko token = {joined}", token.element)
        self.tokens = [met, met]
        return met

    def mark(self, is_uniform=True, is_guard=False):
        self.lines.append([])
        known = list(self.scope), self.coordinates
        return Frame(self.lines[-1], *known, is_uniform, is_guard)

    @contextmanager
    def state(self, **fields):
        saved = {name: getattr(self, name) for name in fields}
        vars(self).update(fields)
        yield
        vars(self).update(saved)

    def inside(self, frame, coordinates):
        """The body of the loop or branch that follows `frame`."""
        return self.state(
            frames=[*self.frames, frame],
            scope=list(self.scope),
            coordinates=self.coordinates + coordinates,
        )

    def outside(self, levels):
        """The place before that many enclosing loops and branches, or the kernel's start."""
        if not levels:
            return self.state()
        frame = self.frames[-levels]
        return self.state(
            frames=self.frames[:-levels] or self.frames[:1],
            lines=frame.lines,
            scope=frame.scope,
            coordinates=frame.coordinates,
            tokens=[],
        )

    # Tiles

    def fresh(self, element, shape=()):
        value = super().fresh(element, shape)
        self.values[value.name] = value
        return value

    def emit(self, text, *results):
        self.values |= {value.name: value for value in results}
        self.work += sum(OP_WORK + math.prod(x.shape) * self.repeats for x in results)
        return super().emit(text, *results)

    def access(self, head, types, result=None, **options):
        kind = head.partition("_")[0]
        if kind == "atomic":
            self.traits.add("atomic")
        elif self.is_guarded:
            self.traits.add(f"skipped {kind}")
        if any(f"x{element}," in types for element in FOUR_BITS):
            self.traits.add("4-bit access")
        return super().access(head, types, result, **options)

    def pointer(self, *arguments, **options):
        value = super().pointer(*arguments, **options)
        self.values[value.name] = value
        return value

    def scalar(self, number, element="i32"):
        if self.loads_scalars:
            return self.input(cast(number, element), element)
        return super().scalar(number, element)

    def side(self, c, name, shape, options=None):
        """A side by which `shape` can grow."""
        return min(
            c.pick(name, options or self.sides),
            max(1, self.max_elements // math.prod(shape)),
        )

    def remember(self, value):
        self.scope.append(value)
        return value

    def reuse(self, c, shape, element):
        found = [x for x in self.scope[::-1] if x.shape == shape]
        found = found or [x for x in self.scope[::-1] if x.shape == shape[::-1]]
        if not found:
            return memory.load(self, c, shape, element)
        value = c.pick("which", found[:4])
        if value.shape != shape:
            value = tiles.like(self.permute(value, range(len(shape))[::-1]), value)
        return convert(self, value, element)

    def operand_alone(self, c, shape, element):
        """Never drawn: it lets shrinking put an op's first operand in the op's place."""
        return self.tile(c / "a", shape, element)

    def tile(self, c, shape, element, limit=None):
        """A tile, or a scalar if `shape` is empty, whose floats are at most `limit` in size."""
        makers = {
            memory.load: 3,
            Program.operand_alone: 0,
            Program.reuse: 4 * any(x.shape in (shape, shape[::-1]) for x in self.scope),
            tiles.pattern: 1.5 if element in ("i1", "i32") else 0.5,
        }
        if self.depth > 0 and len(shape) < MAX_RANK:
            makers |= {
                tiles.elementwise: 5,
                tiles.cast: 2,
                tiles.select: 1,
                tiles.reshape: 2,
                tiles.permute: 2,
                tiles.broadcast: 3,
                tiles.cat: 1,
                tiles.extract: 1,
                tiles.insert: 0.7,
                tiles.repack: 0.4,
                tiles.repack_nibbles: 0.3,
                tiles.round_twice: 0.3,
                calls.call: 0.8,
                memory.through_alloca: 0.4 + 3 * self.can_meet,
                tiles.look_up: 1.5,
                tiles.reduce: 5 if len(shape) < 2 else 2,
                tiles.scan: 1.5,
                control.carry: 2,
                control.walk_slices: 0.6 * bool(shape) * (element in EXACT),
                mmas.matmul: 0.8
                * (len(shape) in (2, 3) and math.prod(shape[:-1]) <= 256),
                memory.read_cell: 6 * bool(self.tokens),
                barriers.exchange: 6 * self.can_meet,
            }
        with self.state(depth=self.depth - 1):
            value = self.remember(c.pick("kind", makers)(self, c, shape, element))
        return narrow(self, value, limit or EXACT.get(element, 0))

    def below(self, c, count):
        """A computed scalar from 0 to `count` - 1."""
        return self.apply("arith.remui", self.tile(c, (), "i32"), count)

    # Statements

    def statements(self, c, probability):
        for n in range(2):
            if self.depth > 0 and c.chance(f"statement{n}", probability / (n + 1)):
                with self.state(depth=self.depth - n):
                    self.statement(c / n)

    def statement(self, c, how=None):
        shape = ()
        if self.scope and c.chance("known shape", 0.6):
            shape = c.pick("shape of", self.scope[::-1][:6]).shape
        else:
            for axis in range(c.pick("rank", {1: 3, 2: 8, 0: 1, 3: 3, 4: 0.5})):
                shape += (self.side(c, f"side{axis}", shape),)
        kinds = {
            "store": 8,
            "nest": 16 if self.is_long and len(self.frames) < 3 else 3,
            "atomic": 1,
            "cell": 4 * bool(self.tokens),
            "exchange": 3 * self.can_meet,
        }
        how = how or c.pick("kind", kinds)
        if how == "nest":

            def body(c, _):
                with self.state(depth=self.depth - 1):
                    self.statement(c / "first")
                    self.statements(c, 0.4)
                return []

            control.nest(self, c, [], body, {"for": 3, "if": 2, "while": 1})
        elif how == "atomic":
            memory.update(self, c, shape)
        else:
            make = barriers.exchange if how == "exchange" else Program.tile
            value = make(self, c / "a", shape, c.pick("element", ELEMENTS))
            store = memory.write_cell if how == "cell" else memory.store
            store(self, c / "store", value)
