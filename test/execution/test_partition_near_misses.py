"""Programs that look like what the partitioner fuses or rewrites, but differ."""

import numpy as np
import pytest

from .elements import normal, small
from .functions import check, function, launch, type_of
from .linalg import generic

FOUR, SOME = "tensor<4xi32>", "tensor<?xi32>"


def test_a_result_that_is_also_read_through_a_pad(device):
    a, b = np.int32([1, 2, 3, 4]), np.int32([10, 20, 30, 40])
    body = f"""
      %r1 = arith.addi %a, %b : {FOUR}
      %zero = arith.constant 0 : i32
      %padded = tensor.pad %r1 low[0] high[1] {{
      ^bb0(%i: index):
        tensor.yield %zero : i32
      }} : {FOUR} to tensor<5xi32>
      %shifted = tensor.extract_slice %padded[1][4][1] : tensor<5xi32> to {FOUR}
      %r0 = arith.muli %shifted, %a : {FOUR}"""
    text = function([FOUR] * 2, [FOUR] * 2, body)
    check(device, text, [a, b], [[22, 66, 132, 0], a + b])


def test_weights_that_both_a_call_and_the_initializer_read(device):
    kind = "tensor<4xf32>"
    body = f"""
      %w1 = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : {kind}
      %w2 = arith.constant dense<[0.5, -1.0, -2.0, -3.0]> : {kind}
      %w = linalg.add ins(%w1, %w2 : {kind}, {kind}) outs(%w1 : {kind}) -> {kind}
      %r0 = arith.mulf %a, %w : {kind}
      %e = math.exp %w : {kind}
      %r1 = arith.addf %a, %e : {kind}"""
    a, w = small((4,), "f32"), np.array([1.5, 1, 1, 1])
    text = function([kind], [kind] * 2, body)
    check(device, text, [a], [a * w, a + np.exp(w)], bound=1e-5)


def attend(score, floor):
    """Attention with a bias for each key in %in1, and a maximum that starts at `floor`."""
    data, row, square = (f"tensor<{size}xf32>" for size in ("40x16", "40", "40x40"))

    def by_row(left, right, body):
        inputs = [f"{left}: {square}", f"{right}: {row}"]
        return generic("ij,i->ij", inputs, [f"%zeros: {square}"], body)

    power = """%x = arith.subf %in0, %in1 : f32
      %y = math.exp %x : f32
      linalg.yield %y : f32"""
    weight = """%tiny = arith.constant 1.0e-9 : f32
      %x = arith.addf %in1, %tiny : f32
      %y = arith.divf %in0, %x : f32
      linalg.yield %y : f32"""
    inputs = [f"%s: {square}", f"%d: {row}"]
    body = f"""
      %zeros = arith.constant dense<0.0> : {square}
      %none = arith.constant dense<0.0> : {row}
      %floor = arith.constant dense<{floor}> : {row}
      %s = linalg.matmul ins(%a, %b : {data}, tensor<16x40xf32>) outs(%zeros : {square}) -> {square}
      %m = {generic("ij,j->ij", inputs, [f"%zeros: {square}"], score)}
      %top = linalg.reduce {{arith.maximumf}} ins(%m : {square}) outs(%floor : {row}) dimensions = [1]
      %e = {by_row("%m", "%top", power)}
      %sum = linalg.reduce {{arith.addf}} ins(%e : {square}) outs(%none : {row}) dimensions = [1]
      %p = {by_row("%e", "%sum", weight)}
      %r0 = linalg.matmul ins(%p, %c : {square}, {data}) outs(%a : {data}) -> {data}"""
    return function([data, "tensor<16x40xf32>", data, row], [data], body)


@pytest.mark.parametrize(
    ("floor", "least"), [("0xFF800000", -np.inf), ("-1.0e5", -1e5)]
)
def test_padding_hides_all_that_a_finite_causal_mask_shows(device, floor, least):
    score = """%i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %shows = arith.cmpi sle, %j, %i : index
      %hidden = arith.constant -1.0e9 : f32
      %x = arith.select %shows, %in0, %hidden : f32
      %y = arith.addf %x, %in1 : f32
      linalg.yield %y : f32"""
    q, v = normal((40, 16), "f32"), normal((40, 16), "f32", 1)
    k = normal((16, 40), "f32", 2)
    bias = np.float32([-2e9] * 5 + [0] * 35)
    scores = np.where(np.tri(40, dtype=bool), q @ k, -1e9) + bias
    powers = np.exp(scores - scores.max(1, keepdims=True, initial=least))
    wanted = powers / (powers.sum(1, keepdims=True) + 1e-9) @ v + q
    check(device, attend(score, floor), [q, k, v, bias], [wanted], bound=1e-4)


def test_a_finite_mask_can_outweigh_the_scores(device):
    score = """%i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %shows = arith.cmpi sle, %j, %i : index
      %hidden = arith.constant -1.0e9 : f32
      %x = arith.select %shows, %in0, %hidden : f32
      linalg.yield %x : f32"""
    q, k = np.ones((40, 16), "f4"), np.full((16, 40), -(2**28), "f4")
    v = normal((40, 16), "f32")
    wanted = [v[row + 1 :].mean(0) for row in range(39)] + [v.mean(0)]
    arguments = [q, k, v, np.zeros(40, "f4")]
    check(device, attend(score, "0xFF800000"), arguments, [wanted + q], bound=1e-4)


def test_windows_of_sums_are_no_convolution(device):
    x, w = np.full((1, 4, 4, 3), -1, "f2"), np.full((2, 2, 3, 2), -2, "f2")
    start = np.full((1, 3, 3, 2), -9, "f2")
    kinds = [type_of(array) for array in (x, w, start)]
    maps = ", ".join(
        f"affine_map<(n, h, w, f, i, j, c) -> ({at})>"
        for at in ("n, h + i, w + j, c", "i, j, c, f", "n, h, w, f")
    )
    loops = ", ".join(['"parallel"'] * 4 + ['"reduction"'] * 3)
    body = f"""
      %r0 = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{loops}]}}
          ins(%a, %b : {kinds[0]}, {kinds[1]}) outs(%c : {kinds[2]}) {{
      ^bb0(%x: f16, %w: f16, %best: f16):
        %sum = arith.addf %x, %w : f16
        %next = arith.maximumf %best, %sum : f16
        linalg.yield %next : f16
      }} -> {kinds[2]}"""
    check(device, function(kinds, kinds[2:], body), [x, w, start], [start + 6])


def test_a_scatter_counts_equal_updates(device):
    kind = "tensor<5x1xi32>"
    body = f"""
      %ones = arith.constant dense<1> : {kind}
      %bins = arith.constant dense<0> : {kind}
      %r0 = tm_tensor.scatter {{dimension_map = array<i64: 0>}} unique_indices(false)
          ins(%ones, %bins : {kind}, {kind}) outs(%a : {FOUR}) {{
      ^bb0(%new: i32, %old: i32):
        %sum = arith.addi %new, %old : i32
        tm_tensor.yield %sum : i32
      }} -> {FOUR}"""
    check(device, function([FOUR], [FOUR], body), [np.ones(4, "i4")], [[6, 1, 1, 1]])


@pytest.mark.parametrize("op", ["xori", "subi"])
def test_a_dynamic_tensor_that_cancels_itself(device, op):
    text = function([SOME], [SOME], f"%r0 = arith.{op} %a, %a : {SOME}")
    check(device, text, [np.ones(5, "i4")], [np.zeros(5)])


def test_a_divisor_that_reaches_zero_past_the_end(device):
    kind = "tensor<9xi32>"
    body = """%i = linalg.index 0 : index
      %nine = arith.constant 9 : index
      %left = arith.subi %nine, %i : index
      %rest = arith.remui %i, %left : index
      %x = arith.index_cast %rest : index to i32
      linalg.yield %x : i32"""
    op = generic("i->i", [f"%a: {kind}"], [f"%a: {kind}"], body)
    i = np.arange(9, dtype="i4")
    check(device, function([kind], [kind], f"%r0 = {op}"), [i], [i % (9 - i)])


def test_a_map_that_falls_is_checked_at_both_ends(device):
    op = generic("i->i", [f"%a: {SOME}"], [f"%b: {SOME}"], "linalg.yield %in0 : i32")
    op = op.replace("-> (i)>", "-> (7 - i)>", 1)
    text = function([SOME] * 2, [SOME], f"%r0 = {op}")
    x = np.arange(9, dtype="i4")
    check(device, text, [x[:8], x[:3]], [[7, 6, 5]])
    for arguments in ([x[:3], x[:8]], [x, x]):
        assert "too small for the indices" in launch(device, text, arguments).stderr


def test_an_insertion_outside_is_refused(device):
    body = f"%r0 = tensor.insert %c into %a[%b] : {SOME}"
    text = function([SOME, "index", "i32"], [SOME], body)
    assert "must lie inside" in launch(device, text, [np.ones(4, "i4"), 4, 7]).stderr
