"""Ops that make and rearrange tiles. Every result is exact."""

import itertools

import numpy as np
import pytest

from .elements import DTYPES, bytes_of, random_bits
from .kernel import Kernel, listed, tile_type

ONE_OF_EACH_WIDTH = ["i1", "i8", "bf16", "f32", "i64"]


def extract(k, tile, indices, shape):
    indices = listed(k.constant(index) for index in indices)
    result = k.fresh(tile.element, shape)
    return k.emit(
        f"tile.extract {tile}[{indices}] : {tile.type} -> {result.type}", result
    )


def insert(k, part, tile, indices):
    indices = listed(k.constant(index) for index in indices)
    text = f"tile.insert {part} into {tile}[{indices}] : {part.type} into {tile.type}"
    return k.op(text, tile.element, tile.shape)


def test_iota_and_constants(device):
    k = Kernel()
    for element, count in [("i8", 512), ("i16", 1), ("i32", 2048), ("i64", 16)]:
        k.expect(k.iota(count, element=element), np.arange(count))
    for element in ["i1", "i16", "i64", "f16", "bf16", "tf32", "f64", "f8E4M3FN"]:
        values = (np.arange(16).reshape(2, 8) * 5 % 7).astype(DTYPES[element])
        text = str(values.astype(bool if element == "i1" else object).tolist()).lower()
        kind = tile_type(values.shape, element)
        k.expect(
            k.op(f"arith.constant dense<{text}> : {kind}", element, values.shape),
            values,
        )
        k.expect(k.constant(1, element, (4, 64)), 1)
    table = np.arange(1024) ** 2 % 251
    k.expect(
        k.op(
            f"arith.constant dense<{table.tolist()}> : tensor<1024xi32>", "i32", [1024]
        ),
        table,
    )
    device.check(k)


@pytest.mark.parametrize("element", ONE_OF_EACH_WIDTH)
def test_broadcast_and_reshape(device, element):
    k = Kernel()
    cases = [((), (8, 16)), ((1, 64), (32, 64)), ((64, 1), (64, 32)), ((1, 1), (2, 2))]
    cases += [((4, 1, 8), (4, 16, 8)), ((1, 8, 1), (2, 8, 4)), ((256, 1), (256, 2))]
    for source, result in cases:
        data = random_bits(source, element)
        k.expect(k.broadcast(k.input(data), result), np.broadcast_to(data, result))
    for source, result in [
        ((16, 32), (512,)),
        ((16, 32), (64, 8)),
        ((4, 2), (2, 1, 4)),
        ((1, 1), ()),
    ]:
        data = random_bits(source, element)
        k.expect(k.reshape(k.input(data), result), data.reshape(result))
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["i8", "bf16", "f32"])
def test_transpose(device, element):
    k = Kernel()
    for shape in [(64, 64), (8, 128), (2, 4), (256, 1)]:
        data = random_bits(shape, element)
        k.expect(k.permute(k.input(data)), data.T)
    device.check(k)


@pytest.mark.parametrize("element", ["i1", "f16", "f64"])
def test_every_permutation(device, element):
    k = Kernel()
    data = random_bits((4, 8, 16), element)
    tile = k.input(data)
    for axes in itertools.permutations(range(3)):
        k.expect(k.permute(tile, axes), data.transpose(axes))
    device.check(k)


@pytest.mark.parametrize("element", ONE_OF_EACH_WIDTH)
def test_cat(device, element):
    k = Kernel()
    for shape in [(1,), (256,), (16, 32), (2, 1, 4)]:
        parts = [random_bits(shape, element, seed) for seed in (1, 2)]
        lhs, rhs = map(k.input, parts)
        for axis in range(len(shape)):
            want = np.concatenate(parts, axis)
            result = k.fresh(element, want.shape)
            types = f"{lhs.type}, {rhs.type} -> {result.type}"
            k.expect(
                k.emit(f"tile.cat {lhs}, {rhs} dim = {axis} : {types}", result), want
            )
    device.check(k)


@pytest.mark.parametrize("known", [True, False], ids=["constant", "run_time"])
@pytest.mark.parametrize("element", ["i1", "f16", "i64"])
def test_extract_and_insert(device, element, known):
    k = Kernel()
    data = random_bits((16, 64), element)
    tile = k.input(data)
    for shape, at in [
        ((4, 16), (3, 1)),
        ((1, 64), (9, 0)),
        ((16, 1), (0, 37)),
        ((1, 1), (15, 63)),
    ]:
        indices = at if known else [k.scalar(index) for index in at]
        window = tuple(
            slice(i * n, (i + 1) * n) for i, n in zip(at, shape, strict=True)
        )
        k.expect(extract(k, tile, indices, shape), data[window])
        want = data.copy()
        want[window] = random_bits(shape, element, 1)
        k.expect(insert(k, k.input(want[window]), tile, indices), want)
    device.check(k)


def test_pack_and_unpack(device):
    k = Kernel()
    for element, count in [
        ("i16", 1),
        ("f16", 512),
        ("f32", 64),
        ("tf32", 8),
        ("i64", 256),
    ]:
        data = random_bits(count, element)
        size = count * bytes_of(element)
        k.expect(
            k.convert("tile.pack", k.input(data, element), "i8", shape=[size]),
            data.view("i1"),
        )
        k.expect(
            k.convert("tile.unpack", k.input(data.view("i1")), element, shape=[count]),
            data,
        )
    device.check(k)


def test_upstream_tensor_ops(device):
    k = Kernel()
    data = random_bits((4, 8), "i32")
    tile, number = k.input(data), k.scalar(-7)
    row, column = (k.convert("arith.index_cast", k.scalar(n), "index") for n in (3, 5))
    k.expect(k.op(f"tensor.splat {number} : tensor<2x64xi32>", "i32", (2, 64)), -7)
    element = k.op(f"tensor.extract {tile}[{row}, {column}] : {tile.type}", "i32")
    k.expect(element, data[3, 5])
    want = data.copy()
    want[3, 5] = -7
    text = f"tensor.insert {number} into {tile}[{row}, {column}] : {tile.type}"
    k.expect(k.op(text, "i32", tile.shape), want)
    text = f"tensor.from_elements {number}, {element}, {element}, {k.constant(1)} : tensor<2x2xi32>"
    k.expect(k.op(text, "i32", (2, 2)), [[-7, data[3, 5]], [data[3, 5], 1]])
    flat = k.op(
        f"tensor.collapse_shape {tile} [[0, 1]] : {tile.type} into tensor<32xi32>",
        "i32",
        [32],
    )
    text = f"tensor.expand_shape {flat} [[0, 1]] output_shape [16, 2] : {flat.type}"
    k.expect(k.op(f"{text} into tensor<16x2xi32>", "i32", (16, 2)), data.reshape(16, 2))
    poison = k.op(f"ub.poison : {tile.type}", "i32", tile.shape)
    k.expect(k.select(k.scalar(1, "i1"), tile, poison), data)
    device.check(k)


def test_long_chain_of_shape_ops(device):
    k = Kernel()
    generator = np.random.default_rng(0)
    want = random_bits((8, 16, 4), "i32")
    tile = k.input(want)
    for _ in range(100):
        axes, shape = (
            generator.permutation(3).tolist(),
            generator.permutation(want.shape).tolist(),
        )
        tile = k.apply("arith.addi", k.reshape(k.permute(tile, axes), shape), 1)
        want = want.transpose(axes).reshape(shape) + 1
    k.expect(tile, want)
    device.check(k)


def test_one_tile_in_two_layouts(device):
    k = Kernel()
    data = random_bits((32, 32), "i32")
    tile = k.input(data)
    k.expect(k.apply("arith.subi", tile, k.permute(tile)), data - data.T)
    line = k.reshape(extract(k, tile, (0, 0), (1, 32)), [32])
    rows, columns = (k.broadcast(line, (32, 32), via) for via in [(32, 1), (1, 32)])
    k.expect(k.apply("arith.muli", rows, columns), np.outer(data[0], data[0]))
    device.check(k)
