"""The grid, branches, loops, calls, printing and assertions. Every result is exact."""

import numpy as np
import pytest

from .elements import random_bits
from .kernel import Kernel, listed, types_of


@pytest.mark.every_target
def test_grid(device):
    k = Kernel(grid=(3, 2, 4))
    x, y, z = k.block_id()
    sizes = k.emit("tile.get_num_tile_blocks", *k.copies([x, y, z]))
    code = k.constant(0)
    for digit in (*sizes, x, y, z):
        code = k.apply("arith.addi", k.apply("arith.muli", code, 10), digit)
    want = np.tensordot([100, 10, 1], np.indices(k.grid), 1).astype(np.int32) + 324000
    k.store(k.broadcast(code, (1, 1, 1)), k.tiles(k.output(want), (1, 1, 1)), [x, y, z])
    device.check(k)


def test_loop_bounds(device):
    k = Kernel()
    top = 2**31 - 1
    cases = [
        ("i32", "", bounds)
        for bounds in [(0, 0, 1), (5, 2, 1), (-7, 8, 3), (0, 1, 100)]
    ]
    cases += [("i32", "", (top - 5, top, 2)), ("i32", "", (-top, top, 2**30))]
    cases += [
        ("i32", "unsigned", (top - 1, top + 3, 1)),
        ("i32", "unsigned", (2**32 - 9, 2**32 - 1, 5)),
    ]
    cases += [
        ("i32", "", (-top - 1, top - 15, 107374182)),
        ("i32", "unsigned", (5, 2**32 - 1, 2**29)),
        ("i32", "", (2**20, 0, 2**18)),
        ("i8", "", (-128, 127, 50)),
        ("i64", "", (2**40, 2**40 + 9, 4)),
        ("index", "", (-2, 3, 1)),
    ]
    for element, flags, bounds in cases:
        want = 0
        for index in range(*bounds):
            want = want * 31 + index + 1

        def mix(index, state, element=element, flags=flags):
            if element != "i64":
                widen = (
                    "index_cast"
                    if element == "index"
                    else "extui"
                    if flags
                    else "extsi"
                )
                index = k.convert(f"arith.{widen}", index, "i64")
            return k.apply(
                "arith.addi",
                k.apply("arith.muli", state, 31),
                k.apply("arith.addi", index, 1),
            )

        for make in (k.scalar, k.constant):
            start, stop, step = (make(bound, element) for bound in bounds)
            result = k.loop(stop, [k.constant(0, "i64")], mix, start, step, flags)
            k.expect(result, want, f"{make.__name__} {flags} {element} {bounds}")
    device.check(k)


def test_carried_tiles_change_places(device):
    k = Kernel()
    a, b = random_bits((16, 16), "i32"), random_bits((16, 16), "i32", 1)
    results = k.loop(
        k.scalar(7),
        [k.input(a), k.input(b)],
        lambda _, x, y: (y, k.apply("arith.addi", k.permute(x), y)),
    )
    for _ in range(7):
        a, b = b, a.T + b
    k.expect(results[0], a)
    k.expect(results[1], b)
    device.check(k)


def test_while_ends_on_a_reduction(device):
    """Counts the steps of the Collatz map until every element is 1."""
    k = Kernel()
    data = np.arange(1, 257, dtype=np.int32)

    def step(x, steps):
        odd = k.compare("eq", k.apply("arith.andi", x, 1), 1)
        after = k.select(
            odd,
            k.apply("arith.addi", k.apply("arith.muli", x, 3), 1),
            k.apply("arith.shrui", x, 1),
        )
        busy = k.compare("ne", x, 1)
        steps = k.apply("arith.addi", steps, k.convert("arith.extui", busy, "i32"))
        return k.reduce_with("arith.ori", busy, 0), k.select(busy, after, x), steps

    _, steps = k.repeat([k.input(data), k.constant(0, "i32", [256])], step)
    want = np.zeros(256, int)
    while (data != 1).any():
        want += data != 1
        data = np.where(data == 1, 1, np.where(data % 2, 3 * data + 1, data // 2))
    k.expect(steps, want)
    device.check(k)


def test_nested_loops_and_branches_differ_by_tile_block(device):
    k = Kernel(grid=4)
    data = random_bits((32, 32), "i32")
    tile, block = k.input(data), k.block_id()[0]

    def inner(j, x):
        x = k.branch(k.compare("eq", j, 1), lambda: k.permute(x), [x])
        return k.apply("arith.addi", k.apply("arith.muli", x, 3), tile)

    result = k.loop(
        k.apply("arith.addi", block, 1), [tile], lambda i, x: k.loop(i, [x], inner)
    )
    states = [data]
    for i in range(4):
        x = states[-1]
        for j in range(i):
            x = (x.T if j == 1 else x) * 3 + data
        states.append(x)
    k.store(result, k.tiles(k.output(np.concatenate(states[1:])), (32, 32)), [block, 0])
    device.check(k)


def test_what_is_not_reached_does_not_run(device):
    k = Kernel()
    zero, memory = k.scalar(0), k.pointer(np.int32(5))
    nowhere = k.offset(memory, k.scalar(2**36, "i64"))

    def forbidden():
        k.emit(f'tile.assert {k.constant(0, "i1")}, "reached" : i1')
        k.scatter(9, memory)
        return k.apply("arith.remsi", k.gather(nowhere)[0], zero)

    k.expect(k.loop(zero, [k.constant(1)], lambda *_: forbidden()), 1)
    k.expect(k.branch(k.compare("ne", zero, 0), forbidden, [k.constant(2)]), 2)
    device.check(k)


def test_calls_and_switch(device):
    k = Kernel()
    k.prelude = """
      func.func private @twice(%x: tensor<64xi32>) -> tensor<64xi32> {
        %sum = arith.addi %x, %x : tensor<64xi32>
        return %sum : tensor<64xi32>
      }
      func.func private @pick(%x: tensor<64xi32>, %case: index) -> tensor<64xi32> {
        %result = scf.index_switch %case -> tensor<64xi32>
        case 2 {
          %doubled = func.call @twice(%x) : (tensor<64xi32>) -> tensor<64xi32>
          scf.yield %doubled : tensor<64xi32>
        }
        case 5 {
          %squared = arith.muli %x, %x : tensor<64xi32>
          scf.yield %squared : tensor<64xi32>
        }
        default {
          scf.yield %x : tensor<64xi32>
        }
        return %result : tensor<64xi32>
      }"""
    data = random_bits(64, "i32")
    tile = k.input(data)
    for case, want in [(2, 2 * data), (5, data * data), (3, data)]:
        text = f"func.call @pick({tile}, {k.scalar(case, 'index')}) : ({tile.type}, index) -> {tile.type}"
        k.expect(k.op(text, "i32", [64]), want)
    device.check(k)


def test_print(device):
    k = Kernel()
    token = k.token()
    lines = [
        ("100%% plain", [], "100% plain"),
        (
            "%d %u %x",
            [k.scalar(-3, "i8"), k.scalar(-3, "i8"), k.scalar(255)],
            "-3 253 ff",
        ),
        (
            "%lld|%4d|%d",
            [k.scalar(-(2**40), "i64"), k.scalar(7), k.scalar(1, "i1")],
            f"{-(2**40)}|   7|1",
        ),
        (
            "%.2f %e",
            [k.scalar(1.5, "bf16"), k.scalar(0.25, "f64")],
            "1.50 2.500000e-01",
        ),
        ("%c%c%c %d", [*map(k.scalar, b"abc"), k.scalar(7)], "abc 7"),
        ("%c", [k.input(np.int8([*b"xy"]))], "[x, y]"),
        ("m = %d.", [k.permute(k.iota(2, 2))], "m = [[0, 2], [1, 3]]."),
        ("%.1f", [k.input(np.float16([0.5, -2]))], "[0.5, -2.0]"),
        ("%d", [k.iota(256)], str(list(range(256)))),
    ]
    for text, values, _ in lines:
        operands = f"({listed(values)} : {types_of(values)})" * bool(values)
        token = k.op(
            f'tile.print_tko "{text}\\n"{operands} token = {token}', token.element
        )
    assert device.check(k).splitlines() == [printed for *_, printed in lines]


def test_each_tile_block_prints_once(device):
    k = Kernel(grid=3)
    k.op(f'tile.print_tko "block %d\\n"({k.block_id()[0]} : i32)', "!tile.token")
    assert sorted(device.check(k).splitlines()) == ["block 0", "block 1", "block 2"]


@pytest.mark.parametrize("excluded", [64, 37], ids=["holds", "fails"])
def test_assert(device, excluded):
    k = Kernel()
    differs = k.compare("ne", k.iota(8, 8), k.broadcast(k.scalar(excluded), (8, 8)))
    k.emit(f'tile.assert {differs}, "100% sure" : {differs.type}')
    process = device.launch(k.text(), k.grid, k.arguments)
    fails = excluded < 64
    assert process.returncode == fails, process.stderr
    assert ("100% sure" in process.stdout + process.stderr) == fails


@pytest.mark.parametrize(
    "bounds",
    [
        (0, 0, 1),
        (9, 2, 1),
        (0, 8, 1),
        (1, 50, 3),
        (0, 47, 2),
        (2**31 - 40, 2**31 - 1, 2),
    ],
)
def test_light_loop_loads_in_batches(device, bounds):
    """The sum depends on the order of its terms."""
    k = Kernel()
    data = np.arange(64 * 32, dtype=np.int32).reshape(64, 32)
    rows = k.tiles(k.array(data), (1, 32))
    start, stop, step = map(k.scalar, bounds)

    def add(i, total):
        row, _ = k.load(rows, [k.apply("arith.andi", i, 63), 0])
        return k.apply("arith.subi", row, k.apply("arith.addi", total, total))

    want = np.zeros((1, 32), np.int32)
    for i in range(*bounds):
        want = data[i % 64][None] - 2 * want
    k.expect(k.loop(stop, [k.constant(0, "i32", (1, 32))], add, start, step), want)
    device.check(k)


@pytest.mark.parametrize("element", ["i8", "i32", "i64"])
@pytest.mark.parametrize(("start", "step"), [(0, 1), (-(2**31), 2**30), (5, 3)])
def test_a_carried_number_wraps_as_it_is_advanced(device, element, start, step):
    """The second loop's index covers more than 2^31."""
    k = Kernel()
    first, stride = k.scalar(100, element), k.scalar(-77, element)

    def body(_, here, total):
        return [k.apply("arith.addi", here, stride), k.apply("arith.xori", total, here)]

    stop = k.scalar(start + 3 * step)
    total = k.loop(stop, [first, k.constant(0, element)], body, k.scalar(start), step)[
        1
    ]
    k.expect(total, np.int64(100 ^ 23 ^ -54))
    device.check(k)
