"""Views of 4-bit elements, whether or not their tiles are made of whole bytes."""

import numpy as np
import pytest

from .elements import random_bits
from .kernel import Array, Kernel, listed


def unpack(packed):
    return np.stack([packed & 15, packed >> 4], axis=1).ravel()


def nibble_array(k, pointer, shape, strides, is_static):
    if is_static:
        return k.static_view(pointer, shape, strides)
    kind = f"!tile.tensor_view<?x?x{pointer.pointee}, strides=[?, {strides[1]}]>"
    sizes = listed(k.scalar(size) for size in shape)
    sides = f"shape({sizes} : i32, i32) strides({k.scalar(strides[0])} : i32)"
    view = k.op(f"tile.make_tensor_view {pointer} {sides} : {kind}", kind)
    return Array(view, pointer, strides, None, None)


@pytest.mark.every_target
@pytest.mark.parametrize("is_static", [False, True])
@pytest.mark.parametrize(
    ("shape", "strides"),
    [((7, 12), (14, 1)), ((7, 12), (13, 1)), ((7, 11), (12, 1)), ((7, 11), (1, 7))],
)
def test_tile_blocks_update_an_array(device, shape, strides, is_static):
    """Neighbouring tile blocks may own the two halves of a byte."""
    k = Kernel((2, 2))
    packed = random_bits(52, "i8").view(np.uint8)
    pointer = k.pointer(packed, "i4")
    tiles = k.tiles(nibble_array(k, pointer, shape, strides, is_static), (4, 8))
    place = k.block_id()[:2]
    tile, token = k.load(tiles, place)
    k.store(k.apply("arith.addi", tile, 3), tiles, place, token=token)

    nibbles = unpack(packed)
    positions = np.tensordot(strides, np.indices(shape), 1)
    want = np.pad(nibbles[positions], [(0, 8 - shape[0]), (0, 16 - shape[1])])
    output = k.tiles(k.output(want.astype(np.int32)), (4, 8), "")
    k.store(k.convert("arith.extui", tile, "i32"), output, place)
    nibbles[positions] = (nibbles[positions] + 3) % 16
    pointer.buffer.want = nibbles[::2] | nibbles[1::2] << 4
    device.check(k)


def test_gather_with_padding_of_minus_zero(device):
    k = Kernel()
    packed = random_bits(8, "i8").view(np.uint8)
    array = k.static_view(k.pointer(packed, "f4E2M1FN"), (5, 3), (3, 1))
    view = k.tiles(array, (4, 4), "padding=neg_zero, sparse_dim=0", "gather_scatter")
    rows = np.int32([4, 1, 7, 0])
    tile = k.load(view, [k.input(rows), 0])[0]
    padded = np.pad(
        unpack(packed)[:15].reshape(5, 3), [(0, 3), (0, 1)], constant_values=8
    )
    bits = k.convert("tile.bitcast", tile, "i4")
    k.expect(k.convert("arith.extui", bits, "i32"), padded[rows])
    device.check(k)


def test_unordered_stores_to_the_halves_of_a_byte(device):
    k = Kernel()
    pointer = k.pointer(np.zeros(3, np.uint8), "i4")
    tiles = k.tiles(k.static_view(pointer, (6,), (1,)), (1,), "")
    for index in (2, 3):
        value = k.op(f"arith.constant dense<{index}> : tensor<1xi4>", "tensor<1xi4>")
        k.store(value, tiles, [index])
    pointer.buffer.want = np.uint8([0, 0x32, 0])
    device.check(k)
