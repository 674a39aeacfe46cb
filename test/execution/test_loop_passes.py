"""Each rule of --tile-hoist and --tile-split-loops: the loops that it leaves, and their values.

cuTile's own hoisting and splitting are off, so that whatever has moved was moved by ours. The
rewritten program is what runs, since the interpreter applies no passes itself.
"""

import operator
import re
import subprocess

import cuda.tile as ct
import loop_kernels
import numpy as np
import pytest
from cutile_export import array, export

from .device import TOOLS
from .elements import cast, element_of, normal, small
from .kernel import Buffer, Kernel

CUTILE_TYPES = {"f16": ct.float16, "f32": ct.float32, "i32": ct.int32}
HOIST, SPLIT = "--tile-hoist", "--tile-split-loops"
INT_MIN, INT_MAX = -(2**31), 2**31 - 1


def tool(name, flags, program):
    return subprocess.check_output([TOOLS / name, *flags], input=program)


def loop_depths(text, op):
    """For each line that holds `op`, the number of loops around it."""
    depths, indents = [], []
    for line in text.splitlines():
        indent = len(line) - len(line.lstrip())
        indents = [outer for outer in indents if outer < indent]
        depths += [len(indents)] * (op in line)
        indents += [indent] * ("scf.for" in line)
    return depths


def loop_bodies(text):
    return [
        match[2]
        for match in re.finditer(
            r"^( +)[^\n]*scf\.for(.*?)^\1}", text, re.DOTALL | re.MULTILINE
        )
    ]


def check_cutile(
    device, passes, kernel, *arguments, want, constants=(), grid=1, bound=None
):
    """Runs `kernel(*arguments, out, *constants)` after `passes`, and gives the rewritten text."""
    parameters, values = [], []
    for argument in [*arguments, np.full_like(want, 85)]:
        if isinstance(argument, int):
            parameters.append(ct.int32)
            values.append(argument)
            continue
        element = element_of(argument)
        strides = [stride // argument.itemsize for stride in argument.strides]
        aligned = all(stride % 16 == 0 for stride in argument.strides[:-1])
        parameters.append(array(CUTILE_TYPES[element], argument.ndim, aligned=aligned))
        result = Buffer(argument, element, f"parameter {len(values)}")
        values += [result, *argument.shape, *strides]
    result.expect(want, bound=bound)
    with loop_kernels.without_cutile_loop_passes():
        bytecode = export(kernel, *parameters, *constants)
    text = tool(
        "tile-opt", passes, tool("tile-translate", ["--import-tileir"], bytecode)
    ).decode()
    device.check_program(text, np.atleast_1d(grid).tolist(), values)
    return text


def check_built(device, passes, k):
    text = tool("tile-opt", passes, k.text().encode()).decode()
    device.check_program(text, k.grid, k.arguments)
    return text


# Hoisting


@ct.kernel
def nest_of_three(x, n, out):
    t = ct.load(x, (0,), (8,))
    acc = ct.zeros((8,), ct.float32)
    for i in range(n):
        for _ in range(n):
            for _ in range(n):
                acc += ct.sqrt(t) + ct.sqrt(t + i)
    ct.store(out, (0,), acc)


def test_invariants_leave_as_many_loops_as_they_can(device):
    x = np.arange(8, dtype=np.float32)
    want = 9 * sum(np.sqrt(x) + np.sqrt(x + i) for i in range(3))
    text = check_cutile(device, [HOIST], nest_of_three, x, 3, want=want, bound=1e-3)
    assert loop_depths(text, "sqrt") == [0, 1]


@ct.kernel
def branches_and_inner_loops(x, n, flag, out):
    t = ct.load(x, (0,), (4,))
    acc = ct.zeros((1,), ct.int32)
    for i in range(n):
        whole = ct.zeros((1,), ct.int32)
        for j in range(4):
            whole += ct.extract(t, (j,), (1,))
        for j in range(i):
            acc += ct.maximum(j, 1)
        acc += whole << 2 if flag > 0 else whole
        acc += whole ^ i if flag > 0 else whole
    ct.store(out, (0,), acc)


@pytest.mark.parametrize("n", [0, 4])
def test_whole_branches_and_inner_loops(device, n):
    x = np.int32([1, 2, 3, 4])
    want = np.int32(
        [sum(sum(max(j, 1) for j in range(i)) + 40 + (10 ^ i) for i in range(n))]
    )
    text = check_cutile(device, [HOIST], branches_and_inner_loops, x, n, 1, want=want)
    moved = [loop_depths(text, op) for op in ("tile.extract", "arith.shli")]
    kept = [loop_depths(text, op) for op in ("arith.maxsi", "arith.xori")]
    assert (moved, kept) == ([[1], [0]], [[2], [1]])


@ct.kernel
def memory_in_the_loop(x, n, out):
    carried = ct.zeros((1,), ct.int32)
    for _ in range(n):
        free = ct.load(x, (0,), (1,))
        ordered = ct.load(out, (0,), (1,))
        ct.store(out, (0,), ordered + free)
        carried = (carried << 1) + (
            ct.atomic_add(out, 1, 1, memory_order=ct.MemoryOrder.RELAXED) ^ 3
        )
    ct.store(out, (2,), carried)


def test_tokens_atomics_and_carried_values(device):
    want = np.int32([85 + 3 * 5, 85 + 3, 4 * (85 ^ 3) + 2 * (86 ^ 3) + (87 ^ 3)])
    text = check_cutile(
        device, [HOIST], memory_in_the_loop, np.int32([5]), 3, want=want
    )
    assert loop_depths(text, "load_view_tko") == [0, 1]
    assert loop_depths(text, "arith.shli") + loop_depths(text, "arith.xori") == [1, 1]


@ct.kernel
def can_trap(x, n, at, divisor, out):
    acc = 0
    for _ in range(n):
        acc += ct.gather(x, at, check_bounds=False) // divisor
    ct.scatter(out, 0, acc)


@pytest.mark.parametrize(("n", "at", "divisor"), [(3, 1, 4), (0, 2**30, 0)])
def test_nothing_runs_for_a_loop_of_no_trips(device, n, at, divisor):
    x, want = np.int32([0, 22]), np.int32([n * 5])
    text = check_cutile(device, [HOIST], can_trap, x, n, at, divisor, want=want)
    assert loop_depths(text, "load_ptr_tko") + loop_depths(text, "divsi") == [0, 0]


@ct.kernel
def squares(x, n, out, size: ct.Constant[int]):
    acc = ct.zeros((size,), ct.int32)
    for i in range(n):
        t = ct.load(x, (0,), (size,))
        acc = (acc ^ i) + t * t
    ct.store(out, (0,), acc)


@pytest.mark.parametrize(("size", "depth"), [(1024, 0), (16384, 1)])
def test_a_tile_that_would_spill_stays(device, size, depth):
    x = small((size,), "i32")
    want = ((x * x) ^ 1) + x * x
    text = check_cutile(device, [HOIST], squares, x, 2, want=want, constants=[size])
    assert loop_depths(text, "arith.muli") == [depth]


def test_an_invariant_row_is_computed_once(device):
    x, logits = normal((5, 256), "f32"), normal((256,), "f32", 1)
    want = x * np.exp(logits) / np.exp(logits).sum()
    kernel, options = (
        loop_kernels.softmax_scaled_rows,
        {"constants": [256], "bound": 1e-5},
    )
    text = check_cutile(
        device, [HOIST], kernel, x, logits, want=want, grid=2, **options
    )
    assert loop_depths(text, "tile.reduce") == [0, 0]


# Splitting on scalars


@ct.kernel
def several_boundaries(n, edge, out):
    acc = 1
    for i in range(n):
        if i >= 3 and edge > i:
            acc = acc * 3 + i
        elif i == 1 or i > 7:
            acc = acc * 5
        else:
            acc += 1
    ct.scatter(out, 0, acc)


@pytest.mark.parametrize(("n", "edge"), [(10, 6), (10, 0), (2, 99), (0, 6)])
def test_several_boundaries(device, n, edge):
    acc = 1
    for i in range(n):
        acc = acc * 3 + i if 3 <= i < edge else acc * 5 if i == 1 or i > 7 else acc + 1
    text = check_cutile(
        device, [SPLIT], several_boundaries, n, edge, want=np.int32([acc])
    )
    assert "scf.if" not in text


@ct.kernel
def triangle_column(n, start, out):
    col = start
    for i in range(n):
        if col > i:
            col -= i + 1
    ct.scatter(out, 0, col)


def test_a_carried_value_is_no_split_point(device):
    text = check_cutile(
        device, [HOIST, SPLIT], triangle_column, 6, 8, want=np.int32([2])
    )
    assert (len(loop_bodies(text)), loop_depths(text, "scf.if")) == (1, [1])


@ct.kernel
def invariant_branch(n, flag, out):
    for i in range(n):
        if flag > 0:
            ct.scatter(out, i, i, check_bounds=False)


@pytest.mark.parametrize("flag", [0, 1])
def test_unswitching(device, flag):
    want = np.int32([0, 1, 2] if flag else [85] * 3)
    text = check_cutile(device, [HOIST, SPLIT], invariant_branch, 3, flag, want=want)
    assert loop_depths(text, "scf.if") == [0]


RELATIONS = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}


def check_choices(device, predicate, bounds, edges, *, scale=1, index_first=True):
    """One loop for each edge. It hashes its steps, and on each the outcome of a test."""
    k = Kernel()
    least = 0 if predicate[0] == "u" else INT_MIN
    start, stop, step = (k.scalar(int(cast(bound, "i32"))) for bound in bounds)
    for edge in edges:
        limit = k.scalar(int(cast(edge, "i32")))

        def body(index, state, limit=limit):
            scaled = k.apply("arith.muli", index, scale) if scale != 1 else index
            test = k.compare(predicate, *[scaled, limit][:: 1 if index_first else -1])
            chosen = k.select(
                test, k.apply("arith.muli", state, 3), k.apply("arith.muli", state, 7)
            )
            return k.apply("arith.addi", chosen, index)

        want = 1
        for index in range(*bounds):
            operands = [(index * scale - least) % 2**32 + least, edge][
                :: 1 if index_first else -1
            ]
            want = want * (3 if RELATIONS[predicate[-2:]](*operands) else 7) + index
        flags = "unsigned" * (least == 0)
        k.expect(
            k.loop(stop, [k.constant(1)], body, start, step, flags),
            want,
            f"edge {edge}",
        )
    return loop_bodies(check_built(device, [SPLIT], k))


@pytest.mark.parametrize("index_first", [True, False])
@pytest.mark.parametrize(
    "predicate", ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
)
def test_every_predicate_at_the_limit_of_the_type(device, predicate, index_first):
    top = 2**32 - 1 if predicate[0] == "u" else INT_MAX
    edges = [top - 2**32 + 1, top - 8, top - 7, top - 1, top]
    bodies = check_choices(
        device, predicate, (top - 11, top, 3), edges, index_first=index_first
    )
    assert len(bodies) == len(edges) * (3 if predicate in ("eq", "ne") else 2)
    assert not any("arith.select" in body for body in bodies)


@pytest.mark.parametrize(
    "bounds",
    [(-4, 9, 2), (2**29 - 3, 2**29 + 3, 1), (INT_MIN, INT_MAX, 2**30)],
    ids=str,
)
def test_an_affine_test_that_may_wrap(device, bounds):
    bodies = check_choices(device, "slt", bounds, [6, INT_MAX - 4], scale=4)
    assert ["arith.select" in body for body in bodies] == [False, False, True] * 2


# Splitting on masks and bounds


@pytest.mark.parametrize("columns", [5, 128, 200])
def test_masked_tail(device, columns):
    x = small((3, columns), "f32")
    kernel, want = loop_kernels.row_sums, x.sum(1)
    text = check_cutile(
        device, [SPLIT], kernel, x, want=want, constants=[64], grid=3, bound=0
    )
    assert ["mask" in body for body in loop_bodies(text)] == [False, True]


@ct.kernel
def with_left_neighbour(x, out):
    for j in range(ct.cdiv(x.shape[0], 32)):
        at = j * 32 + ct.arange(32, dtype=ct.int32)
        ct.scatter(out, at, ct.gather(x, at - 1) + ct.gather(x, at))


@pytest.mark.parametrize("size", [9, 110])
def test_masked_head_and_tail(device, size):
    x = small((size,), "i32")
    text = check_cutile(
        device, [SPLIT], with_left_neighbour, x, want=x + np.int32([0, *x[:-1]])
    )
    assert ["mask" in body for body in loop_bodies(text)] == [True, False, True]


@ct.kernel
def double_rows(x, out):
    for j in range(ct.num_tiles(x, 1, (4, 32))):
        ct.store(out, (ct.bid(0), j), ct.load(x, (ct.bid(0), j), (4, 32)) * 2)


@pytest.mark.parametrize("columns", [64, 75])
def test_interior_views_lose_their_checks(device, columns):
    x = small((6, columns), "i32")
    text = check_cutile(device, [SPLIT], double_rows, x, want=x * 2, grid=2)
    assert [body.count("inbounds [true, true]") for body in loop_bodies(text)] == [2, 0]


@pytest.mark.parametrize("adds_mask", [False, True])
@pytest.mark.parametrize(
    "passes", [[SPLIT], [HOIST, SPLIT], [SPLIT, HOIST]], ids=" ".join
)
def test_causal_attention(device, passes, adds_mask):
    length, width = 150, 16
    q, k, v = (normal((1, length, width), "f16", seed) for seed in range(3))
    scores = q.astype(float) @ k.astype(float).swapaxes(1, 2) / width**0.5
    weights = np.tril(np.exp(scores))
    want = (weights @ v / weights.sum(2, keepdims=True)).astype(np.float16)
    options = {"constants": [64, width, adds_mask], "grid": (3, 1), "bound": 5e-3}
    text = check_cutile(
        device, passes, loop_kernels.causal_attention, q, k, v, want=want, **options
    )
    main, tail = loop_bodies(text)
    assert "arith.select" in tail
    assert "tile.mmaf" in main
    assert not re.search("arith.select|arith.cmpi", main)
