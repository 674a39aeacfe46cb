"""Functions of linalg ops against NumPy. Sizes are ragged, and grids rarely fit."""

import re
import subprocess

import numpy as np
import pytest

from .device import ROOT, TOOLS
from .elements import DTYPES, normal, small
from .linalg import check, convert, generic, given, result, rounded, spread, tensor

LAYER = (ROOT / "examples/linalg_matmul.mlir").read_text()
VECTOR, MATRIX = tensor(1), tensor(2)


def wide(array):
    return array.astype(np.float64)


def matmul(element, accumulator, op="matmul", attributes="", rank=2):
    operand, total = tensor(rank, element), tensor(rank, accumulator)
    return f"""
    func.func @product(%a: {operand}, %b: {operand}, %c: {total}) -> {total} {{
      %d = linalg.{op} {attributes} ins(%a, %b : {operand}, {operand}) outs(%c : {total}) -> {total}
      return %d : {total}
    }}"""


def check_layer(device, m, n, k, grid):
    a, b = small((m, k), "bf16", 1), small((k, n), "bf16", 2)
    bias = small(n, "f32", 3)
    want = np.maximum(a.astype(np.float32) @ b.astype(np.float32) + bias, 0)
    output = result(rounded(want, "bf16"), "bf16", bound=0)
    check(device, LAYER, a, b, bias, output, grid=grid)


@pytest.mark.every_target
def test_matmul_with_bias_and_relu(device):
    check_layer(device, 150, 136, 200, (2, 2))


@pytest.mark.parametrize("grid", [(1,), (3, 1, 2)], ids=str)
def test_matmul_on_a_grid_that_does_not_fit(device, grid):
    check_layer(device, 130, 136, 72, grid)


@pytest.mark.gpu_only
@pytest.mark.parametrize("grid", [(17, 16), (5, 3)], ids=str)
def test_large_matmul(device, grid):
    check_layer(device, 2050, 2040, 1000, grid)


@pytest.mark.parametrize("abi", ["portable", "native"])
@pytest.mark.parametrize(
    "text",
    [
        LAYER,
        LAYER.replace("bf16", "f16"),
        matmul("bf16", "bf16"),
        matmul("f16", "f32", "batch_matmul", rank=3),
    ],
    ids=["bf16", "f16", "narrow", "batch"],
)
def test_matmul_reaches_tma_and_wgmma(text, abi):
    process = subprocess.run(
        [TOOLS / "tile-translate", "--tile-to-cubin", "--remarks", f"--abi={abi}"],
        input=convert(text, "alignment=16").encode(),
        capture_output=True,
        timeout=120,
        check=True,
    )
    remarks = process.stderr.decode()
    assert "the MMA uses wgmma" in remarks
    # The bias, or the sum to start from, comes the same way as the operands.
    assert remarks.count("the load runs ahead by tma") == 3
    assert "each block loops over tile blocks" in remarks
    assert "[ptxas, missed]" not in remarks


def test_a_loaded_accumulator_changes_layout_in_few_rounds():
    text = convert(matmul("bf16", "bf16"), "alignment=16")
    command = [TOOLS / "tile-translate", "--tile-to-ptx"]
    assert (
        subprocess.check_output(command, input=text, text=True).count("bar.sync") < 24
    )


@pytest.mark.parametrize(
    ("element", "accumulator"),
    [
        *(("f16", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("f8E4M3FN", "f32")),
        *(("f32", "f32"), ("f32", "f64"), ("i8", "i32"), ("i32", "i32")),
    ],
)
def test_matmul_types(device, element, accumulator):
    a, b = small((67, 35), element, 1), small((35, 21), element, 2)
    c = small((67, 21), accumulator, 3)
    want = result(wide(a) @ wide(b) + wide(c), accumulator, bound=0)
    options = "tile-sizes=64,16,32" if element != "i32" else ""
    check(device, matmul(element, accumulator), a, b, c, want, options=options)


def test_unsigned_matmul(device):
    a, b = small((20, 40), "i8", 1), small((40, 9), "i8", 2)
    text = matmul("i8", "i32", attributes="{cast = #linalg.type_fn<cast_unsigned>}")
    want = result(wide(a.view(np.uint8)) @ wide(b.view(np.uint8)), "i32")
    check(device, text, a, b, np.zeros((20, 9), np.int32), want)


@pytest.mark.parametrize("indices", ["km,kn->mn", "mk,nk->mn", "km,nk->nm"])
def test_transposed_matmul(device, indices):
    operands = indices.replace("->", ",").split(",")
    maps = ", ".join(f"affine_map<(m, n, k) -> ({', '.join(x)})>" for x in operands)
    op = "matmul" if indices.endswith("mn") else "contract"
    size = {"m": 72, "n": 40, "k": 88}
    a, b, c = (
        small([size[loop] for loop in x], element, seed)
        for seed, (x, element) in enumerate(zip(operands, ["f16", "f16", "f32"]))
    )
    want = result(np.einsum(indices, wide(a), wide(b)) + c, bound=0)
    text = matmul("f16", "f32", op, f"indexing_maps = [{maps}]")
    check(device, text, a, b, c, want, options="alignment=16 tile-sizes=64,64")


@pytest.mark.parametrize("sizes", ["1,64,32", "2,16,16,16"])
def test_batch_matmul(device, sizes):
    a, b = small((3, 70, 40), "bf16", 1), small((3, 40, 24), "bf16", 2)
    c = small((3, 70, 24), "f32", 3)
    text = matmul("bf16", "f32", "batch_matmul", rank=3)
    want = result(wide(a) @ wide(b) + c, bound=0)
    options = f"alignment=16 tile-sizes={sizes}"
    check(device, text, a, b, c, want, grid=(2, 1, 2), options=options)


@pytest.mark.parametrize("shape", [(0, 8, 8), (8, 8, 0)], ids=str)
def test_empty_matmul(device, shape):
    m, n, k = shape
    a, b, c = small((m, k), "f16"), small((k, n), "f16"), normal((m, n), "f32")
    check(device, matmul("f16", "f32"), a, b, c, result(c), options="tile-sizes=64,16")


def test_padding_of_computed_factors_stays_out_of_a_matmul(device):
    """Past the edge, the reciprocal is infinite and the exponential is 1."""
    text = f"""
    func.func @f(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}) -> {MATRIX} {{
      %x = linalg.reciprocal ins(%a : {MATRIX}) outs(%a : {MATRIX}) -> {MATRIX}
      %y = linalg.exp ins(%b : {MATRIX}) outs(%b : {MATRIX}) -> {MATRIX}
      %d = linalg.matmul ins(%x, %y : {MATRIX}, {MATRIX}) outs(%c : {MATRIX}) -> {MATRIX}
      return %d : {MATRIX}
    }}"""
    a, b = small((9, 21), "f32") + 4, small((21, 11), "f32", 1)
    want = result((1 / wide(a)) @ np.exp(wide(b)), bound=1e-3)
    c = np.zeros((9, 11), np.float32)
    check(device, text, a, b, c, want, options="tile-sizes=16,16,8")


def test_matmul_of_a_matmul(device):
    text = f"""
    func.func @f(%a: {MATRIX}, %zero: {MATRIX}) -> {MATRIX} {{
      %b = linalg.matmul ins(%a, %a : {MATRIX}, {MATRIX}) outs(%zero : {MATRIX}) -> {MATRIX}
      %c = linalg.matmul ins(%b, %a : {MATRIX}, {MATRIX}) outs(%b : {MATRIX}) -> {MATRIX}
      return %c : {MATRIX}
    }}"""
    a = small((21, 21), "f32")
    want = result(a @ a @ a + a @ a, bound=0)
    check(device, text, a, 0 * a, want, options="tile-sizes=16,16,8")


def test_memrefs_in_place(device):
    """B is column-major, and the rows of A are padded."""
    a_type, b_type = (f"memref<?x?xf16, strided<[{x}]>>" for x in ("?, 1", "1, ?"))
    c_type = "memref<?x?xf32>"
    text = f"""
    func.func @f(%a: {a_type}, %b: {b_type}, %c: {c_type}, %d: {c_type}) {{
      linalg.matmul ins(%a, %b : {a_type}, {b_type}) outs(%c : {c_type})
      linalg.mul ins(%c, %d : {c_type}, {c_type}) outs(%d : {c_type})
      return
    }}"""
    a, b = small((70, 40), "f16", 1), small((24, 40), "f16", 2)
    c, d = small((70, 24), "f32", 3), small((70, 24), "f32", 4)
    total = wide(a[:, :37]) @ wide(b[:, :37]).T + c
    check(
        device,
        text,
        (given(a), 70, 37, 40, 1),
        (given(b), 37, 24, 1, 40),
        given(c, total, bound=0),
        given(d, total * d, bound=0),
        grid=(3, 2, 2),
        options="alignment=16 tile-sizes=64,16",
    )


def test_static_memrefs_with_a_temporary(device):
    text = """
    func.func @f(%x: memref<5x300xf32>, %sums: memref<5xf32>, %copy: memref<5x300xf32>) {
      %aligned = memref.assume_alignment %x, 16 : memref<5x300xf32>
      %squares = memref.alloc() : memref<5x300xf32>
      linalg.square ins(%aligned : memref<5x300xf32>) outs(%squares : memref<5x300xf32>)
      %one = arith.constant 1.0 : f32
      linalg.fill ins(%one : f32) outs(%sums : memref<5xf32>)
      linalg.reduce { arith.addf } ins(%squares : memref<5x300xf32>)
          outs(%sums : memref<5xf32>) dimensions = [1]
      memref.copy %squares, %copy : memref<5x300xf32> to memref<5x300xf32>
      memref.dealloc %squares : memref<5x300xf32>
      return
    }"""
    x = small((5, 300), "f32")
    check(device, text, x, result((x * x).sum(1) + 1), result(x * x))


def test_named_ops_broadcast_and_transpose(device):
    text = f"""
    func.func @f(%x: {MATRIX}, %y: {MATRIX}, %row: {VECTOR}, %scale: f32) -> {MATRIX} {{
      %t = linalg.transpose ins(%y : {MATRIX}) outs(%x : {MATRIX}) permutation = [1, 0]
      %r = linalg.broadcast ins(%row : {VECTOR}) outs(%x : {MATRIX}) dimensions = [0]
      %s = linalg.fill ins(%scale : f32) outs(%x : {MATRIX}) -> {MATRIX}
      %a = linalg.sub ins(%x, %t : {MATRIX}, {MATRIX}) outs(%x : {MATRIX}) -> {MATRIX}
      %b = linalg.map {{ arith.mulf }} ins(%a, %r : {MATRIX}, {MATRIX}) outs(%x : {MATRIX})
      %c = linalg.elementwise kind=#linalg.elementwise_kind<div>
          ins(%b, %s : {MATRIX}, {MATRIX}) outs(%x : {MATRIX}) -> {MATRIX}
      return %c : {MATRIX}
    }}"""
    x, y, row = normal((70, 9), "f32"), normal((9, 70), "f32", 1), normal(9, "f32", 2)
    want = result((x - y.T) * row / np.float32(3))
    check(device, text, x, y, row, 3.0, want, options="tile-sizes=32,8")


def test_rank_four_with_indices_and_unit_axes(device):
    full, column = tensor(4, "i32"), "tensor<?x1xi32>"
    body = """
      %k = linalg.index 2 : index
      %n = arith.index_cast %k : index to i32
      %a = arith.muli %in0, %n : i32
      %b = arith.addi %a, %in1 : i32
      linalg.yield %b : i32"""
    op = generic(
        "ijkl,j0->ijkl", [f"%x: {full}", f"%c: {column}"], [f"%x: {full}"], body
    )
    text = f"""
    func.func @f(%x: {full}, %v: tensor<?xi32>) -> {full} {{
      %c0 = arith.constant 0 : index
      %size = tensor.dim %v, %c0 : tensor<?xi32>
      %c = tensor.expand_shape %v [[0, 1]] output_shape [%size, 1] : tensor<?xi32> into {column}
      %y = {op}
      return %y : {full}
    }}"""
    x, v = small((3, 5, 6, 7), "i32"), small(5, "i32", 1)
    want = result(x * np.arange(6)[:, None] + v[:, None, None], "i32")
    check(device, text, x, v, want, grid=(1, 2, 4), options="tile-sizes=1,2,4,4")


@pytest.mark.parametrize("op", ["divsi", "remui", "floordivsi"])
def test_padding_is_no_divisor(device, op):
    kind = tensor(2, "i32")
    text = f"""
    func.func @f(%x: {kind}, %y: {kind}) -> {kind} {{
      %z = linalg.map {{ arith.{op} }} ins(%x, %y : {kind}, {kind}) outs(%x : {kind})
      return %z : {kind}
    }}"""
    x, y = small((3, 45), "i32", 1, 50) + 50, small((3, 45), "i32", 2) + 4
    want = result(x % y if op == "remui" else x // y, "i32")
    check(device, text, x, y, want, options="tile-sizes=1,32")


def reduction(op, element, rank, dimensions):
    source, kept = tensor(rank, element), tensor(rank - len(dimensions), element)
    return f"""
    func.func @f(%x: {source}, %init: {kept}) -> {kept} {{
      %y = linalg.reduce {{ arith.{op} }} ins(%x : {source}) outs(%init : {kept})
          dimensions = {list(dimensions)}
      return %y : {kept}
    }}"""


@pytest.mark.parametrize(
    ("op", "element", "ufunc", "values"),
    [
        ("addf", "f32", np.add, [-0.0]),
        ("mulf", "f64", np.multiply, [0.5, 2, -1]),
        ("maximumf", "f16", np.maximum, [-np.inf, -7, -9]),
        ("minimumf", "bf16", np.minimum, [np.inf, 7, 9]),
        ("maxnumf", "f32", np.fmax, [np.nan]),
        ("minnumf", "f32", np.fmin, [np.nan, 3, 4]),
        ("maxsi", "i8", np.maximum, [-128, -100]),
        ("minui", "i32", np.minimum, [5, 9]),
        ("muli", "i64", np.multiply, [1, -1, 2]),
        ("andi", "i1", np.logical_and, [1]),
    ],
)
def test_padding_stays_out_of_a_reduction(device, op, element, ufunc, values):
    """A zero, or a wrong neutral element, would change each of these."""
    x = np.random.default_rng(0).choice(values, (5, 46)).astype(DTYPES[element])
    want = result(ufunc.reduce(wide(x), 1, initial=None), element)
    text = reduction(op, element, 2, [1])
    check(device, text, x[:, 1:], x[:, 0], want, options="tile-sizes=4,32")


@pytest.mark.parametrize("axes", [(0,), (2,), (0, 2), (0, 1, 2)], ids=str)
def test_reduction_axes(device, axes):
    x = small((5, 3, 70), "f32")
    init = np.asarray(x.max(axes))
    want = result(x.sum(axes) + init, bound=0)
    check(device, reduction("addf", "f32", 3, axes), x, init, want, grid=(2, 2, 2))


@pytest.mark.parametrize("element", ["f16", "bf16"])
@pytest.mark.parametrize("shape", [(3, 5000), (5000,)], ids=str)
def test_a_narrow_sum_is_rounded_once(device, element, shape):
    data, total = tensor(len(shape), element), tensor(len(shape) - 1, element)
    text = f"""
    func.func @sum(%x: {data}, %start: {total}) -> {total} {{
      %sum = linalg.reduce {{ arith.addf }} ins(%x : {data}) outs(%start : {total})
             dimensions = [{len(shape) - 1}]
      return %sum : {total}
    }}"""
    x, start = np.abs(small(shape, element)), np.ones(shape[:-1], DTYPES[element])
    want = rounded(wide(x).sum(-1) + 1, element)
    check(device, text, x, start, result(want, element, bound=0))


def test_empty_reduction_gives_its_initial_value(device):
    init = normal(3, "f32")
    x = np.zeros((3, 0), np.float32)
    check(device, reduction("maximumf", "f32", 2, [1]), x, init, result(init))


def test_sum_of_exponentials_in_place_at_rank_0(device):
    body = """
      %e = math.exp %in0 : f32
      %s = arith.addf %out0, %e : f32
      linalg.yield %s : f32"""
    op = generic("i->", ["%x: memref<?xf32>"], ["%sum: memref<f32>"], body)
    text = f"func.func @f(%x: memref<?xf32>, %sum: memref<f32>) {{\n{op}\nreturn\n}}"
    x = normal(2100, "f32")
    total = given(np.array(5, np.float32), np.exp(wide(x)).sum() + 5, bound=0.01)
    check(device, text, x, total)


def test_argmax_takes_the_first(device):
    body = """
      %j = linalg.index 1 : index
      %here = arith.index_cast %j : index to i32
      %wins = arith.cmpf ogt, %in0, %out0 : f32
      %best = arith.select %wins, %in0, %out0 : f32
      %where = arith.select %wins, %here, %out1 : i32
      linalg.yield %best, %where : f32, i32"""
    outputs = ["%low: tensor<7xf32>", "%none: tensor<7xi32>"]
    text = f"""
    func.func @f(%x: tensor<7x?xf32>) -> (tensor<7xf32>, tensor<7xi32>) {{
      %low = arith.constant dense<0xFF800000> : tensor<7xf32>
      %none = arith.constant dense<-1> : tensor<7xi32>
      %y:2 = {generic("ij->i,i", ["%x: tensor<7x?xf32>"], outputs, body)}
      return %y#0, %y#1 : tensor<7xf32>, tensor<7xi32>
    }}"""
    x = small((7, 19), "f32") - 5
    check(device, text, x, result(x.max(1)), result(x.argmax(1), "i32"))


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax(device, axis):
    text = f"""
    func.func @f(%x: {MATRIX}) -> {MATRIX} {{
      %y = linalg.softmax dimension({axis}) ins(%x : {MATRIX}) outs(%x : {MATRIX}) -> {MATRIX}
      return %y : {MATRIX}
    }}"""
    x = normal((11, 300), "f32") - 200
    weights = np.exp(wide(x))
    check(device, text, x, result(weights / weights.sum(axis, keepdims=True), ulps=16))


def test_row_maxima_of_a_matmul(device):
    text = f"""
    func.func @f(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}, %low: {VECTOR}) -> tensor<?xf32> {{
      %d = linalg.matmul ins(%a, %b : {MATRIX}, {MATRIX}) outs(%c : {MATRIX}) -> {MATRIX}
      %e = linalg.reduce {{ arith.maximumf }} ins(%d : {MATRIX}) outs(%low : {VECTOR})
          dimensions = [1]
      return %e : {VECTOR}
    }}"""
    a, b = small((19, 7), "f32"), small((7, 21), "f32", 1)
    c, low = np.full((19, 21), -99, np.float32), np.full(19, -999, np.float32)
    want = result((a @ b + c).max(1))
    check(device, text, a, b, c, low, want, options="tile-sizes=16,16")


def test_attention_in_one_function(device):
    q, k, v = (
        normal((70, 16), "f16"),
        normal((16, 75), "f16", 1),
        small((75, 16), "f16"),
    )
    half = tensor(2, "f16")
    text = f"""
    func.func @f(%q: {half}, %k: {half}, %v: {half}, %s: {MATRIX}, %o: {MATRIX}) -> {MATRIX} {{
      %a = linalg.matmul ins(%q, %k : {half}, {half}) outs(%s : {MATRIX}) -> {MATRIX}
      %p = linalg.softmax dimension(1) ins(%a : {MATRIX}) outs(%s : {MATRIX}) -> {MATRIX}
      %h = arith.truncf %p : {MATRIX} to {half}
      %r = linalg.matmul ins(%h, %v : {half}, {half}) outs(%o : {MATRIX}) -> {MATRIX}
      return %r : {MATRIX}
    }}"""
    weights = np.exp(wide(q) @ wide(k))
    # The weights sum to 1 and are rounded to 11 bits; values are at most 3.
    want = result(weights @ wide(v) / weights.sum(1, keepdims=True), bound=2e-3)
    zeros = [np.zeros((70, side), np.float32) for side in (75, 16)]
    check(device, text, q, k, v, *zeros, want, options="tile-sizes=64,16,32")


def test_kept_axis_and_arithmetic_on_tensors(device):
    """The form that PyTorch's lowering gives a mean."""
    column = "tensor<?x1xf32>"
    body = "%s = arith.addf %in0, %out0 : f32\nlinalg.yield %s : f32"
    text = f"""
    func.func @f(%x: {MATRIX}, %init: {column}, %halve: i1) -> (tensor<?x1xf16>, {VECTOR}) {{
      cf.assert %halve, "must halve"
      %sum = {generic("ij->i0", [f"%x: {MATRIX}"], [f"%init: {column}"], body)}
      %twice = arith.addf %sum, %sum : {column}
      %chosen = arith.select %halve, %sum, %twice : {column}
      %narrow = arith.truncf %chosen : {column} to tensor<?x1xf16>
      %flat = tensor.collapse_shape %twice [[0, 1]] : {column} into {VECTOR}
      return %narrow, %flat : tensor<?x1xf16>, {VECTOR}
    }}"""
    x, init = small((11, 300), "f32"), small((11, 1), "f32", 1)
    want = x.sum(1, keepdims=True) + init
    results = result(want, "f16", bound=0), result(2 * want[:, 0], bound=0)
    check(device, text, x, init, 1, *results)


@pytest.mark.parametrize(
    ("op", "indices"),
    [
        ("dot", "k,k->"),
        ("matvec", "mk,k->m"),
        ("batch_reduce_matmul", "bmk,bkn->mn"),
        ("batch_matmul", "bmk,kn->bmn"),
    ],
)
def test_static_contractions(device, op, indices):
    size = {"b": 3, "m": 20, "n": 9, "k": 37}
    operands = indices.replace("->", ",").split(",")
    a, b, c = (
        np.asarray(small([size[loop] for loop in x], "f32", seed))
        for seed, x in enumerate(operands)
    )
    a_type, b_type, c_type = (
        f"tensor<{''.join(f'{n}x' for n in x.shape)}f32>" for x in (a, b, c)
    )
    maps = ", ".join(f"affine_map<(b, m, n, k) -> ({', '.join(x)})>" for x in operands)
    attributes = f"indexing_maps = [{maps}]" * (op == "batch_matmul")
    text = f"""
    func.func @f(%a: {a_type}, %b: {b_type}, %c: {c_type}) -> {c_type} {{
      %d = linalg.{op} {attributes} ins(%a, %b : {a_type}, {b_type}) outs(%c : {c_type}) -> {c_type}
      return %d : {c_type}
    }}"""
    check(device, text, a, b, c, result(np.einsum(indices, a, b) + c, bound=0))


ADD = f"""
func.func @add(%x: {VECTOR}, %y: {VECTOR}) -> {VECTOR} {{
  %z = linalg.add ins(%x, %y : {VECTOR}, {VECTOR}) outs(%x : {VECTOR}) -> {VECTOR}
  return %z : {VECTOR}
}}"""
EIGHT, NINE = small(8, "f32"), small(9, "f32")
ODD_ROWS = [small((8, 5), "f32"), small((5, 8), "f32"), *[small((8, 8), "f32")] * 2]
SQUARE = small((8, 8), "f16")
TRANSPOSED = [SQUARE, (given(SQUARE), 8, 8, 1, 8), *ODD_ROWS[2:]]


@pytest.mark.parametrize(
    ("text", "options", "arguments", "message"),
    [
        (ADD, "", [EIGHT, NINE, EIGHT], "size 0 of operand 1 must equal size 0 of"),
        (ADD, "", [EIGHT, EIGHT, NINE], "size 0 of the array for result 0 must be"),
        (ADD.replace("?", "9"), "", [NINE, EIGHT, NINE], "of argument 1 must be 9"),
        (ADD, "", [EIGHT, (given(EIGHT), 4, 2), EIGHT], "stride 0 of argument 1"),
        (
            matmul("f32", "f32"),
            "alignment=16 tile-sizes=8,8,8",
            ODD_ROWS,
            "argument 0 is not aligned",
        ),
        (
            matmul("f16", "f32"),
            "check-arguments tile-sizes=8,8,8",
            TRANSPOSED,
            "stride 1 of argument 1 must be 1",
        ),
    ],
    ids=["operands", "result", "static", "stride", "alignment", "asked"],
)
@pytest.mark.interp_only
def test_wrong_arguments_are_named(device, text, options, arguments, message):
    process = device.launch(convert(text, options), (1,), spread(arguments))
    assert process.returncode == 1
    assert message in process.stdout + process.stderr


def test_a_matmul_stops_at_a_transposed_operand(device):
    process = device.launch(convert(matmul("f16", "f32")), (1,), spread(TRANSPOSED))
    assert process.returncode == 1
    assert re.search("stride 1 of argument 1|traps|CUDA_ERROR", process.stderr)


@pytest.mark.interp_only
def test_tile_run_names_the_wrong_argument_of_a_matmul(device):
    process = device.launch(matmul("f16", "f32"), (1,), spread(TRANSPOSED))
    assert process.returncode == 1
    assert "stride 1 of argument 1 must be 1" in process.stderr
