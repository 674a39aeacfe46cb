"""Modules that grow in one direction each. At a scale of 1 they are the size of real kernels."""

import numpy as np
from execution.kernel import Kernel

SHAPE = (16, 32)


def view(k, element="f32", shape=SHAPE):
    data = np.zeros((1, 1), {"f32": np.float32, "f16": np.float16}[element])
    return k.tiles(k.array(data, divisible=True), shape)


def finish(k, tile):
    k.store(tile, view(k, tile.element, tile.shape), k.block_id()[:2])
    return k.text()


def arithmetic(scale):
    """A chain of 40 element-wise and shape ops."""
    k = Kernel()
    tile = first = k.load(view(k), [0, 0])[0]
    for step in range(10 * scale):
        moved = k.permute(k.apply("arith.mulf", k.permute(tile), step + 2))
        tile = k.apply("arith.addf", moved, first)
    return finish(k, tile)


def accesses(scale):
    """Four loads and four transposed stores, in the order of tokens, in a loop."""
    k = Kernel()
    source, target = view(k), view(k, shape=SHAPE[::-1])

    def step(index, token):
        for number in range(4 * scale):
            tile, token = k.load(source, [index, number], token=token)
            token = k.store(k.permute(tile), target, [number, index], token=token)
        return token

    k.loop(k.scalar(0), [k.token()], step)
    return k.text()


def pointers(scale):
    """Four masked gathers, each from pointers that follow from the last."""
    k = Kernel()
    at = k.offset(k.pointer(np.float32([0])), k.iota(*SHAPE))
    stride, size = (k.broadcast(k.scalar(0), SHAPE) for _ in range(2))

    def step(index, total, at=at):
        position = k.apply("arith.addi", k.broadcast(index, SHAPE), k.iota(*SHAPE))
        for number in range(4 * scale):
            at = k.offset(at, stride)
            mask = k.compare("slt", k.apply("arith.addi", position, number), size)
            total = k.apply("arith.addf", total, k.gather(at, mask=mask)[0])
        return total

    return finish(k, k.loop(k.scalar(0), [k.constant(0, "f32", SHAPE)], step))


def reductions(scale):
    """Four times, a row's maximum is taken from it."""
    k = Kernel()
    tile = k.load(view(k, shape=(2, 256)), [0, 0])[0]
    for _ in range(4 * scale):
        peak = k.reduce_with("tile.maxf", tile, 1, -np.inf)
        tile = k.apply("arith.subf", tile, k.broadcast(peak, tile.shape, (2, 1)))
    return finish(k, tile)


def multiply(k, loop_count, mma_count):
    lhs, rhs = view(k, "f16", (64, 16)), view(k, "f16", (16, 16))
    row, total = k.block_id()[0], k.constant(0, "f32", (64, 16))
    for loop in range(loop_count):

        def step(index, total, first=loop * mma_count):
            for number in range(first, first + mma_count):
                at = k.apply("arith.addi", row, number)
                tiles = k.load(lhs, [at, index])[0], k.load(rhs, [index, number])[0]
                total = k.mma(*tiles, total)
            return total

        total = k.loop(k.tile_counts(lhs)[1], [total], step)
    return finish(k, total)


def loops(scale):
    """Two loops of an MMA, one after the other."""
    return multiply(Kernel(), 2 * scale, 1)


def mmas(scale):
    """Two MMAs in one loop."""
    return multiply(Kernel(), 1, 2 * scale)


def carried(scale):
    """A loop that carries four tiles, each of which feeds the next."""
    k = Kernel()
    source = view(k)

    def step(index, *tiles):
        newest = k.load(source, [index, 0])[0]
        pairs = zip(tiles, [newest, *tiles], strict=False)
        return [k.apply("arith.addf", *pair) for pair in pairs]

    start = [k.constant(1, "f32", SHAPE)] * (4 * scale)
    return finish(k, k.loop(k.scalar(0), start, step)[-1])


def branches(scale):
    """Four branches on the index of a loop."""
    k = Kernel()
    source, bound = view(k), k.scalar(0)

    def step(index, total):
        for number in range(4 * scale):

            def add(total=total, number=number):
                return k.apply("arith.addf", total, k.load(source, [index, number])[0])

            is_early = k.compare("slt", index, k.apply("arith.addi", bound, number))
            total = k.branch(is_early, add, [total])
        return total

    return finish(k, k.loop(k.scalar(0), [k.constant(0, "f32", SHAPE)], step))


def depth(scale):
    """Loops one deep, with a load at each level."""
    k = Kernel()
    source, stop = view(k), k.scalar(0)

    def nest(total, levels):
        def step(index, total):
            total = k.apply("arith.addf", total, k.load(source, [index, levels])[0])
            return nest(total, levels - 1)

        return k.loop(stop, [total], step) if levels else total

    return finish(k, nest(k.constant(0, "f32", SHAPE), scale))


def kernels(scale):
    """One kernel of a loop of MMAs."""
    text = multiply(Kernel(), 1, 1)
    return "".join(text.replace("@test", f"@test{n}") for n in range(scale))


FAMILIES = [
    *(arithmetic, accesses, pointers, reductions, loops),
    *(mmas, carried, branches, depth, kernels),
]
