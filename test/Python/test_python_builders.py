"""The builders that ODS gives, checked by running what they build."""

import contextlib
import linecache
import math as python_math

import builder_matmul
import numpy as np
import pytest
import tile_mlir
from ml_dtypes import bfloat16
from tile_mlir import DiagnosticError, attributes, ir, types
from tile_mlir.dialects import arith, func, math, scf, tile
from tile_mlir.types import f32, i32, ptr, tensor


@contextlib.contextmanager
def kernel(*parameters):
    with ir.Module() as module, tile.entry("k", parameters) as entry:
        yield module, *entry.arguments


def view_of(pointer, shape):
    strides = [python_math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return tile.make_partition_view(
        tile.make_tensor_view(pointer, shape, strides), shape
    )


def evaluate(build, dtype="i4"):
    """The value that `build` returns, from the interpreter."""
    with ir.Module(), tile.entry("probe"):
        type = build().type
    with kernel(ptr(type.element_type)) as (module, out):
        value = build()
        if type.shape:
            tile.store_view_tko(value, view_of(out, type.shape), [0] * len(type.shape))
        else:
            tile.store_ptr_tko(out, value)
    result = np.zeros(type.shape, dtype)
    tile_mlir.interpret(module, 1, result)
    return result.tolist()


def grid():
    return tile.reshape(tile.iota(tensor([8], i32)), [2, 4])


def test_the_matmul_reaches_wgmma_and_tma_and_is_right(capsys):
    builder_matmul.main()
    assert "ok" in capsys.readouterr().out
    ptx = builder_matmul.compile_for((9, 0)).ptx
    assert "wgmma.mma_async" in ptx and "cp.async.bulk.tensor" in ptx


def test_shape_ops_infer_their_types():
    want = np.arange(8).reshape(2, 4)
    assert evaluate(lambda: tile.permute(grid(), [1, 0])) == want.T.tolist()
    assert evaluate(lambda: tile.cat(grid(), 2 * grid(), 0)) == [
        *want.tolist(),
        *(2 * want).tolist(),
    ]
    assert evaluate(lambda: tile.extract(grid(), [1, 1], [1, 2])) == [[6, 7]]
    assert evaluate(lambda: tile.broadcast(3, [2])) == [3, 3]


def test_arithmetic_takes_numbers_words_and_element_types():
    def build():
        x = arith.sitofp(tile.iota(tensor([4], i32)), f32)
        y = math.sqrt(arith.mulf(x, x, fastmath=["nnan", "ninf"]))
        return arith.select(
            arith.cmpf("olt", y, 2), (1 - y) / 4, tile.addf(y, 0.5, rounding="zero")
        )

    assert evaluate(build, "f4") == [0.25, 0, 2.5, 3.5]


def test_negation():
    assert evaluate(lambda: -tile.iota(tensor([2], i32))) == [0, -1]
    assert str(evaluate(lambda: -arith.constant(0, f32), "f4")) == "-0.0"


@pytest.mark.parametrize("number", [3_000_000_000, -(1 << 40), np.int64(1 << 31)])
def test_a_large_number_keeps_its_value(number):
    assert evaluate(lambda: arith.sitofp(number, types.f64), "f8") == number


def test_python_equality_is_no_condition():
    with kernel(i32, i32) as (_, m, n):
        for compare in (lambda: m == 0, lambda: 0 != m, lambda: m == n, lambda: m != n):
            with pytest.raises(TypeError, match="use arith.cmpi"):
                scf.if_(compare())
        total = m + n
        assert total.owner.operands == (m, n) != (n, m)
        assert m != n and m in {total.owner.operands[0]}


@pytest.mark.parametrize(
    ("type", "dtype"),
    [(types.f16, "f2"), (types.bf16, bfloat16), (types.tf32, "f4"), (types.f64, "f8")],
    ids=str,
)
def test_constants(type, dtype):
    values = np.array([[np.inf, -np.inf], [np.nan, -0.0], [2.0**-14, 3], [1, 2]])
    got = evaluate(lambda: arith.constant(values, tensor([4, 2], type)), dtype)
    assert repr(got) == repr(values.tolist())


def test_reduce_and_scan():
    def combine(op):
        with op(grid(), 1, 0) as combiner:
            element, so_far = combiner.arguments
            tile.yield_(element + so_far)
        return combiner.result

    assert evaluate(lambda: combine(tile.reduce)) == [6, 22]
    assert evaluate(lambda: combine(tile.scan)) == [[0, 1, 3, 6], [4, 9, 15, 22]]


def test_control_flow():
    def collatz_steps():
        with scf.while_([27, 0]) as loop:
            scf.condition(arith.cmpi("ne", loop.arguments[0], 1), loop.arguments)
            loop.next_region()
            number, steps = loop.arguments
            with scf.if_(arith.trunci(number, types.i1)) as is_odd:
                scf.yield_(3 * number + 1)
                is_odd.next_region()
                scf.yield_(arith.shrui(number, 1))
            scf.yield_([is_odd.result, steps + 1])
        return loop.results[1]

    def switch():
        with scf.index_switch(arith.constant(5, types.index), [2, 5]) as cases:
            scf.yield_(0)
            for value in (20, 50):
                cases.next_region()
                scf.yield_(value)
        return cases.result

    assert evaluate(collatz_steps) == 111
    assert evaluate(switch) == 50


def test_functions_globals_pointers_and_atomics(capfd):
    with ir.Module() as module:
        tile.global_("table", [5, 6, 7, 8], tensor([4], i32), constant=True)
        with func.func("twice", [i32], [i32], sym_visibility="private") as function:
            func.return_(function.arguments[0] * 2)
        with tile.entry('na"mé', [ptr(i32)]) as entry:
            lanes = tile.iota(tensor([4], i32))
            table = tile.offset(
                tile.broadcast(tile.get_global("table", ptr(i32)), [4]), lanes
            )
            values, token = tile.load_ptr_tko(
                table, mask=arith.cmpi("ult", lanes, 3), padding=-1
            )
            tile.print_tko('"%d"\\\n', values, token=token)
            (two,) = func.call("twice", 1, [i32])
            out = tile.assume(attributes.div_by(4), entry.arguments[0])
            two = tile.assume(attributes.bounded(0, 9), two)
            tile.atomic_rmw_tko("add", out, two, "relaxed", scope="device")
    total = np.zeros(1, "i4")
    tile_mlir.interpret(module, 2, total, kernel='na"mé')
    assert total[0] == 4
    assert capfd.readouterr().out == '"[5, 6, 7, -1]"\\\n' * 2


def test_the_other_views():
    with kernel(ptr(f32), i32) as (_, base, size):
        array = tile.make_tensor_view(base, [size, 64], [size, 1])
        made = [
            tile.make_partition_view(array, [4, 8], dim_map=[1, 0], padding="nan"),
            tile.make_strided_view(
                array, [4, 8], [2, 8], dim_map=[1, 0], padding="zero"
            ),
            tile.make_gather_scatter_view(array, [4, 8], 0, padding="zero"),
        ]
        assert [x.type for x in tile.get_tensor_shape(array, index_type=types.i64)] == [
            types.i64
        ] * 2
    assert array.type.shape == (None, 64)
    assert [str(view.type).split("]>, ")[1] for view in made] == [
        "dim_map=[1, 0], padding=nan>",
        "steps=[2, 8], dim_map=[1, 0], padding=zero>",
        "sparse_dim=0, padding=zero>",
    ]


def test_an_error_is_raised_by_the_line_that_made_it():
    with kernel(f32, i32) as (module, x, n):
        with pytest.raises(DiagnosticError, match="'arith.addf' op") as raised:
            arith.addf(x, n)
        file, line, _ = raised.value.location
        assert (file, linecache.getline(file, line).strip()) == (
            __file__,
            "arith.addf(x, n)",
        )
        assert "arith.addf(x, n)" in str(raised.value)
        given = tile_mlir.Location("model.dsl", 4, 2)
        assert arith.negf(x, loc=given).owner.location == given
    module.verify()


def test_misuse_is_named():
    with pytest.raises(RuntimeError, match="nowhere to put"):
        tile.make_token()
    with kernel(f32, i32) as (module, x, n):
        for use, kind, message in [
            (
                lambda: arith.cmpi("less", n, n),
                ValueError,
                "predicate is one of eq, ne",
            ),
            (lambda: n + 0.5, TypeError, "0.5 is not a value of i32"),
            (lambda: n + (1 << 40), DiagnosticError, "out of range"),
            (lambda: n / n, TypeError, "divsi"),
            (lambda: bool(n), TypeError, "scf.if_"),
            (lambda: tile.load_ptr_tko(n), TypeError, "expected a pointer"),
            (lambda: arith.negf((x, x)), TypeError, "expected one Value"),
            (lambda: tile.iota("i32"), TypeError, "expected a Type"),
            (lambda: tile.permute(grid(), [0, 7]), DiagnosticError, "permutation"),
            (lambda: scf.for_(0, n, 1).results, RuntimeError, "`with`"),
            (lambda: ir.create("tile.nothing"), DiagnosticError, "no op named"),
        ]:
            with pytest.raises(kind, match=message):
                use()
    module.verify()


def test_a_failed_region_leaves_nothing_behind():
    with kernel(i32) as (module, n):
        with pytest.raises(DiagnosticError, match="scf.for"), scf.for_(n, n, n, [n]):
            pass
        with pytest.raises(DiagnosticError, match="already ended"), scf.for_(n, n, n):
            scf.yield_()
            tile.make_token()
        with pytest.raises(KeyError), scf.if_(arith.cmpi("eq", n, n)) as branch:
            branch.next_region()
            raise KeyError
    assert [op.name for op in module.walk()][2:] == ["arith.cmpi", "tile.return"]
    module.verify()
