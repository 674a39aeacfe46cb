"""Whole functions on the CPU: the executor, the checks of a call, and Python's conversions."""

import itertools
import math
import operator
import pickle
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tile_mlir

SEQUENCES = Path(__file__).parents[1] / "Runtime/Inputs/sequences.mlir"


@pytest.fixture(scope="module")
def compiled():
    return tile_mlir.compile(SEQUENCES, cache=False, assemble=False)


@pytest.fixture(params=["interp", "sim"])
def get(request, compiled):
    return lambda name: compiled.function(name, device=request.param)


def count(*shape):
    return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def misalign(array):
    room = np.zeros(array.size + 1, array.dtype)
    room[1:] = array
    assert room[1:].ctypes.data % 16
    return room[1:]


def host_function(signature, body):
    text = f"func.func @f{signature} attributes {{tile.sequence}} {{\n{body}\n}}"
    return tile_mlir.compile(text, cache=False, assemble=False).function("f")


@pytest.mark.parametrize("size", [0, 1, 300])
def test_temporaries(get, size):
    x = count(size)
    np.testing.assert_array_equal(get("chain")(x), 16 * x + 15, strict=True)


def test_any_alignment_and_layout(get):
    """The kernel assumes that its output is aligned, and the CPU checks that."""
    for x in misalign(count(9)), count(20)[::2], count(9)[::-1]:
        np.testing.assert_array_equal(get("chain")(x), 16 * x + 15)
    x, y = misalign(count(5)), count(15)[::3]
    assert get("in_place")(x, y) is None
    np.testing.assert_array_equal(x, 2 * y + 1)


@pytest.mark.parametrize("times", [-1, 0, 1, 2, 5])
def test_loop(get, times):
    x = count(4)
    result = get("repeat")(x, times, np.float32(1))
    np.testing.assert_array_equal(result, x + max(times, 0))
    assert not np.shares_memory(result, x)


def test_a_loop_longer_than_the_queue(compiled):
    assert compiled.function("repeat", device="interp")(count(1), 4200, 1.0) == [4200]


def test_control_flow_on_data(get):
    assert get("until")(count(2), 0.0)[1] == 0
    values, steps = get("until")(count(2), np.array(20))
    assert (list(values), steps) == ([31, 63], 5)


def test_results_are_new_arrays(get):
    x = count(3)
    results = get("aliases")(x)
    wanted = [[0, 1, 2], [[1, 3]], [1, 3, 5], [1, 3, 5]]
    assert [each.tolist() for each in results] == wanted
    for pair in itertools.combinations([x, *results], 2):
        assert not np.shares_memory(*pair)


def test_constants_and_the_initializer(get):
    for _ in range(2):
        stepped, flags, sevens = get("constants")()
        assert (stepped.tolist(), flags.tolist()) == ([3, 5, 7], [True, False, True])
        assert (sevens.tolist(), sevens.dtype) == ([7, 7], np.uint16)
        stepped[:] = 0


def read_only(array):
    array.flags.writeable = False
    return array


SHARED = count(8)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("chain", [], ValueError, "`chain` takes 1 arguments, and 0 were given"),
        (
            "chain",
            [count(2, 2)],
            ValueError,
            r"argument 0 .* shape \[\?\], not \[2, 2\]",
        ),
        ("chain", [np.zeros(2)], TypeError, "argument 0 .* of f32, not of float64"),
        ("chain", [count(2).astype(">f4")], TypeError, "argument 0 .* not of >f4"),
        ("chain", [[1.0]], TypeError, "argument 0 .* not a list"),
        ("chain", [np.zeros(9, "u1")[1:].view("f4")], ValueError, "0 .* aligned to 4"),
        ("repeat", [count(1), 1.5, 1], TypeError, "argument 1 .* not the float 1.5"),
        ("repeat", [count(1), 1, count(2)], TypeError, "argument 2 .* a number"),
        ("repeat", [count(1), 1, 1e60], ValueError, "argument 2 .* too large for f32"),
        ("in_place", [read_only(count(2)), count(2)], ValueError, "0 .* read-only"),
        ("in_place", [count(4)[::2], count(2)], ValueError, r"0 .* the strides \[2\]"),
        ("in_place", [count(2), count(2)[::-1]], ValueError, "1 .* negative"),
        ("element", [count(2, 6), 0], ValueError, "argument 0 .* a row has 24 bytes"),
        (
            "element",
            [misalign(SHARED).reshape(2, 4), 0],
            ValueError,
            "0 .* to 16 bytes",
        ),
        ("element", [count(2, 4), 2], ValueError, "out of bounds"),
        ("element", [count(2, 4), -1], ValueError, "out of bounds"),
    ],
)
def test_wrong_calls(compiled, name, arguments, error, message):
    with pytest.raises(error, match=message):
        compiled.function(name, device="interp")(*arguments)


def test_a_failed_assertion_comes_before_any_launch(get):
    x = count(3)
    message = r"differ, at sequences.mlir:\d+ \(size 0 of argument 0 is 3, .* 1 is 4\)"
    with pytest.raises(ValueError, match=message):
        get("in_place")(x, count(4))
    assert x.tolist() == [0, 1, 2]


def test_a_written_argument_overlaps_no_other():
    function = host_function(
        "(%a: memref<4xf32>, %b: memref<4xf32> {tile.written})",
        "memref.copy %a, %b : memref<4xf32> to memref<4xf32>\nreturn",
    )
    x = count(8)
    with pytest.raises(ValueError, match="argument 1 .* overlaps argument 0"):
        function(x[:4], x[3:7])
    function(x[:4], x[4:])
    assert x.tolist() == [0, 1, 2, 3] * 2


def test_sizes_that_do_not_fit():
    function = host_function(
        "(%n: index) -> (memref<?x?xi8>, i32)",
        """%x = memref.alloc(%n, %n) : memref<?x?xi8>
        %narrow = arith.index_cast %n : index to i32
        return %x, %narrow : memref<?x?xi8>, i32""",
    )
    assert function(0)[0].shape == (0, 0)
    with pytest.raises(ValueError, match="would have the size -1"):
        function(-1)
    with pytest.raises(MemoryError, match="more than"):
        function(2**32)
    narrow = host_function(
        "(%n: index) -> i32", "%x = arith.index_cast %n : index to i32\nreturn %x : i32"
    )
    assert narrow(-(2**31)) == -(2**31)
    with pytest.raises(ValueError, match=r"2147483648 does not fit i32 \(argument 0"):
        narrow(2**31)


def test_loop_variables_change_together():
    function = host_function(
        "(%from: i8, %to: i8, %step: i8) -> (i32, i32)",
        """%zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %r:2 = scf.for %i = %from to %to step %step iter_args(%a = %zero, %b = %one)
            -> (i32, i32) : i8 {
          %sum = arith.addi %a, %b : i32
          scf.yield %sum, %a : i32, i32
        }
        return %r#0, %r#1 : i32, i32""",
    )
    assert function(0, 10, 1) == (55, 34)
    assert function(-128, 127, 100) == (2, 1)
    with pytest.raises(ValueError, match="step of a loop is not positive"):
        function(0, 10, 0)


def test_views():
    function = host_function(
        "(%x: memref<?x6xf32>, %axis: index, %flat: i1) -> (f32, index)",
        """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %rows = memref.dim %x, %c0 : memref<?x6xf32>
        %value = scf.if %flat -> f32 {
          %all = memref.collapse_shape %x [[0, 1]] : memref<?x6xf32> into memref<?xf32>
          %v = memref.load %all[%rows] : memref<?xf32>
          scf.yield %v : f32
        } else {
          %odd = memref.subview %x[1, 0] [1, 6] [1, 1]
              : memref<?x6xf32> to memref<6xf32, strided<[1], offset: 6>>
          %pairs = memref.expand_shape %odd [[0, 1]] output_shape [3, 2]
              : memref<6xf32, strided<[1], offset: 6>> into memref<3x2xf32, strided<[2, 1], offset: 6>>
          %v = memref.load %pairs[%c2, %c1] : memref<3x2xf32, strided<[2, 1], offset: 6>>
          scf.yield %v : f32
        }
        %size = memref.dim %x, %axis : memref<?x6xf32>
        return %value, %size : f32, index""",
    )
    assert function(count(4, 6), 0, True) == (4, 4)
    assert function(count(4, 6), 1, False) == (11, 6)


def divide(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}
SIGNED = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divsi": divide,
    "remsi": lambda a, b: a - b * divide(a, b),
    "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b),
    "minsi": min,
    "maxsi": max,
    "cmpi eq,": operator.eq,
    "cmpi ne,": operator.ne,
    **{f"cmpi s{name},": test for name, test in ORDERS.items()},
}
UNSIGNED = {
    "divui": operator.floordiv,
    "remui": operator.mod,
    "ceildivui": lambda a, b: -(-a // b),
    "minui": min,
    "maxui": max,
    **{f"cmpi u{name},": test for name, test in ORDERS.items()},
}


def apply_all(type, ops):
    """A function of two values that gives the result of each op."""
    types = ", ".join("i1" if op.startswith("cmp") else type for op in ops)
    body = [f"%r{n} = arith.{op} %a, %b : {type}" for n, op in enumerate(ops)]
    body.append(f"return {', '.join(f'%r{n}' for n in range(len(ops)))} : {types}")
    return host_function(f"(%a: {type}, %b: {type}) -> ({types})", "\n".join(body))


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_integer_arithmetic(bits):
    size = 1 << bits
    function = apply_all(f"i{bits}", [*SIGNED, *UNSIGNED])
    values = [-size // 2, -7, -2, -1, 1, 2, 6, 7, size // 2 - 1]
    for a, b in itertools.product([0, *values], values):
        wanted = [op(a, b) for op in SIGNED.values()]
        wanted += [op(a % size, b % size) for op in UNSIGNED.values()]
        assert [x % size for x in function(a, b)] == [x % size for x in wanted], (a, b)
    with pytest.raises(ValueError, match="divided by zero"):
        function(1, 0)
    shifts = apply_all(f"i{bits}", ["shli", "shrsi", "shrui"])
    assert shifts(-6, 1) == (-12, -3, size // 2 - 3)


@pytest.mark.parametrize(("type", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_float_arithmetic(type, dtype):
    tests = {**ORDERS, "eq": operator.eq, "ne": operator.ne}
    ops = ["addf", "subf", "mulf", "divf"]
    ops += [f"cmpf {order}{name}," for order in "ou" for name in tests]
    function = apply_all(type, ops)
    values = np.array([-0.1, 0, 0.1, 3, np.inf, np.nan], dtype)
    for a, b in itertools.product(values, values):
        unordered = np.isnan(a) or np.isnan(b)
        with np.errstate(all="ignore"):
            wanted = [a + b, a - b, a * b, a / b]
        wanted += [not unordered and test(a, b) for test in tests.values()]
        wanted += [unordered or test(a, b) for test in tests.values()]
        np.testing.assert_array_equal(function(a, b), wanted)


def test_casts_and_affine_maps():
    function = host_function(
        "(%i: i8, %x: f64) -> (f32, f64, i32, f32, i32, index, index)",
        """%signed = arith.sitofp %i : i8 to f32
        %unsigned = arith.uitofp %i : i8 to f64
        %whole = arith.fptosi %x : f64 to i32
        %narrow = arith.truncf %x : f64 to f32
        %negated = arith.negf %narrow : f32
        %wide = arith.extui %i : i8 to i32
        %n = arith.index_cast %i : i8 to index
        %sum = affine.apply affine_map<()[n] -> (n floordiv 4 * 100 + n ceildiv 4 * 10 + n mod 4)>()[%n]
        %least = affine.min affine_map<(n) -> (5, n * 2, n)>(%n)
        return %signed, %unsigned, %whole, %negated, %wide, %sum, %least
            : f32, f64, i32, f32, i32, index, index""",
    )
    assert function(-7, -2.7) == (-7, 249, -2, np.float32(2.7), 249, -209, -14)


@pytest.mark.parametrize(
    ("type", "dtype"),
    [
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
    ],
)
def test_narrow_floats(type, dtype):
    array = f"memref<{type}>"
    function = host_function(
        f"(%x: {array}) -> ({array}, {type})",
        f"%v = memref.load %x[] : {array}\nreturn %x, %v : {array}, {type}",
    )
    for number in -1.5, 2**-8:
        for given in number, dtype(number), np.array(number, dtype):
            copy, scalar = function(given)
            assert (copy.dtype, copy.shape, copy, scalar) == (dtype, (), number, number)
    if type == "bf16":
        assert function(np.array(0x3F80, np.uint16))[0].dtype == np.uint16


def test_threads_share_a_function(compiled):
    function, results = compiled.function("chain", device="interp"), {}

    def call(size):
        results[size] = function(count(size))

    threads = [threading.Thread(target=call, args=[size]) for size in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [results[size][-1] for size in range(1, 5)] == [15, 31, 47, 63]


def test_choosing_a_function(compiled):
    assert compiled.functions[:2] == ["chain", "repeat"]
    with pytest.raises(ValueError, match="no function is named 'x'; there are: chain"):
        compiled.function("x")
    with pytest.raises(ValueError, match="device is"):
        compiled.function("chain", device="cpu")
    compiled.function("chain")
    copy = pickle.loads(pickle.dumps(compiled))
    assert copy.function("chain", device="interp")(count(1)) == [15]


def test_equal_kernels_are_compiled_once():
    text = SEQUENCES.read_text()
    start, end = text.index("    tile.entry @step"), text.index("  }\n\n  // Four")
    twin = text[start:end].replace("@step", "@twin")
    text = (text[:end] + twin + text[end:]).replace("::@step ", "::@twin ", 2)
    compiled = tile_mlir.compile(text)
    assert len(compiled.resources) == compiled.ptx.count(".entry") == 1
    assert tile_mlir.compile(text).from_cache


TWO_MATMULS = """
!m = tensor<8x8xf32>
func.func @twice(%a: !m, %b: !m) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %ab = linalg.matmul ins(%a, %b : !m, !m) outs(%zero : !m) -> !m
  %abb = linalg.matmul ins(%ab, %b : !m, !m) outs(%zero : !m) -> !m
  return %abb : !m
}"""


def test_a_function_that_is_one_kernel_too():
    compiled = tile_mlir.compile(TWO_MATMULS)
    assert (
        [*compiled.kernels] == [*compiled.resources] == compiled.functions == ["twice"]
    )
    assert compiled.ptx.count(".entry") == 1
    a, b, c = count(8, 8), count(8, 8) % 3, np.empty((8, 8), np.float32)
    compiled.launch(1, *tile_mlir.unpack(a, b, c))
    np.testing.assert_array_equal(c, a @ b @ b)
    np.testing.assert_array_equal(compiled.function("twice")(a, b), c)
