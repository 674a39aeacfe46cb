"""Kernels as other people write them: one row for each wording and tile size, with no sweep."""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import cuda.tile as ct

from . import attention, gemms
from .attention import LOG2_E, LOWEST, load_positions
from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv

Int: TypeAlias = ct.Constant[int]
Float: TypeAlias = ct.Constant[float]
Bool: TypeAlias = ct.Constant[bool]
GROUP = "wording"
SMS = 132


def multiply(a: ct.Tile, b: ct.Tile) -> ct.Tile:
    return ct.mma(a, b, ct.zeros((a.shape[0], b.shape[1]), ct.float32))


def store_positions(out: ct.Array, rows: ct.Tile) -> None:
    ct.store(out, (ct.bid(1), ct.bid(0), 0), rows.astype(out.dtype)[None, :, :])


def soften(
    top: ct.Tile, total: ct.Tile, scores: ct.Tile, scale: float, axis: int
) -> tuple[ct.Tile, ct.Tile, ct.Tile, ct.Tile]:
    """The new maximum and sum along `axis`, the weights, and the decay of what came before."""
    new_top = ct.maximum(top, ct.max(scores, axis, keepdims=True) * scale)
    weights = ct.exp2(scores * scale - new_top, flush_to_zero=True)
    decay = ct.exp2(top - new_top, flush_to_zero=True)
    return new_top, total * decay + ct.sum(weights, axis, keepdims=True), weights, decay


@ct.kernel
def attention_add_after(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: Float,
) -> None:
    queries = load_positions(q, ct.bid(0), M, D)
    top, total, mixed = attention.start(queries)
    for step in range(ct.cdiv(k.shape[1], N)):
        scores = attention.score(queries, k, step, N)
        top, total, weights, decay = soften(top, total, scores, SCALE * LOG2_E, 1)
        values = load_positions(v, step, N, D)
        mixed = mixed * decay + multiply(weights.astype(v.dtype), values)
    attention.finish((top, total, mixed), out, ct.bid(0))


@ct.kernel
def attention_transposed(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: Float,
) -> None:
    queries = ct.transpose(load_positions(q, ct.bid(0), M, D))
    top = ct.full((1, M), LOWEST, ct.float32)
    total, mixed = ct.zeros((1, M), ct.float32), ct.zeros((D, M), ct.float32)
    for step in range(ct.cdiv(k.shape[1], N)):
        scores = multiply(load_positions(k, step, N, D), queries)
        top, total, weights, decay = soften(top, total, scores, SCALE * LOG2_E, 0)
        values = ct.transpose(load_positions(v, step, N, D))
        mixed = ct.mma(values, weights.astype(v.dtype), mixed * decay)
    state = (ct.transpose(top), ct.transpose(total), ct.transpose(mixed))
    attention.finish(state, out, ct.bid(0))


@ct.kernel
def latent_decode(
    q: ct.Array, cache: ct.Array, out: ct.Array, M: Int, N: Int, D: Int, SCALE: Float
) -> None:
    """A few heads share one cache, whose rows are both keys and values."""
    queries = load_positions(q, ct.bid(0), M, D)
    top, total, mixed = attention.start(queries)
    for step in range(ct.cdiv(cache.shape[1], N)):
        rows = load_positions(cache, step, N, D)
        scores = multiply(queries, ct.transpose(rows)) * (SCALE * LOG2_E)
        top, total, weights, decay = soften(top, total, scores, 1.0, 1)
        mixed = ct.mma(weights.astype(cache.dtype), rows, mixed * decay)
    attention.finish((top, total, mixed), out, ct.bid(0))


def load_column(x: ct.Array, index: int, count: int) -> ct.Tile:
    return ct.load(x, (ct.bid(1), index), (1, count)).reshape((count, 1))


@ct.kernel
def backward_keys(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    do: ct.Array,
    lse: ct.Array,
    delta: ct.Array,
    dk: ct.Array,
    dv: ct.Array,
    OWN: Int,
    STEP: Int,
    D: Int,
    SCALE: Float,
    TRANSPOSED: Bool,
    CAUSAL: Bool,
) -> None:
    keys, values = (
        load_positions(k, ct.bid(0), OWN, D),
        load_positions(v, ct.bid(0), OWN, D),
    )
    for_keys = for_values = ct.zeros((OWN, D), ct.float32)
    first = ct.bid(0) * OWN // STEP if CAUSAL else 0
    for step in range(first, ct.cdiv(q.shape[1], STEP)):
        queries, grads = (
            load_positions(q, step, STEP, D),
            load_positions(do, step, STEP, D),
        )
        logs, deltas = load_column(lse, step, STEP), load_column(delta, step, STEP)
        if TRANSPOSED:
            scores = multiply(keys, ct.transpose(queries)) * (SCALE * LOG2_E)
            if CAUSAL:
                key, query = attention.positions(ct.bid(0), step, (OWN, STEP))
                scores = ct.where(query >= key, scores, -math.inf)
            weights = ct.exp2(scores - ct.transpose(logs), flush_to_zero=True)
            for_values = ct.mma(weights.astype(q.dtype), grads, for_values)
            slopes = weights * (
                multiply(values, ct.transpose(grads)) - ct.transpose(deltas)
            )
            for_keys = ct.mma(slopes.astype(q.dtype), queries, for_keys)
        else:
            scores = multiply(queries, ct.transpose(keys)) * (SCALE * LOG2_E)
            if CAUSAL:
                scores = attention.hide_future(scores, step, ct.bid(0))
            weights = ct.exp2(scores - logs, flush_to_zero=True)
            for_values = ct.mma(
                ct.transpose(weights.astype(q.dtype)), grads, for_values
            )
            slopes = weights * (multiply(grads, ct.transpose(values)) - deltas)
            for_keys = ct.mma(ct.transpose(slopes.astype(q.dtype)), queries, for_keys)
    store_positions(dk, for_keys * SCALE)
    store_positions(dv, for_values)


@ct.kernel
def backward_queries(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    do: ct.Array,
    lse: ct.Array,
    delta: ct.Array,
    dq: ct.Array,
    OWN: Int,
    STEP: Int,
    D: Int,
    SCALE: Float,
    CAUSAL: Bool,
) -> None:
    block = attention.longest_first() if CAUSAL else ct.bid(0)
    queries, grads = load_positions(q, block, OWN, D), load_positions(do, block, OWN, D)
    logs, deltas = load_column(lse, block, OWN), load_column(delta, block, OWN)
    total = ct.zeros((OWN, D), ct.float32)
    for step in range(ct.cdiv((block + 1) * OWN if CAUSAL else k.shape[1], STEP)):
        keys, values = (
            load_positions(k, step, STEP, D),
            load_positions(v, step, STEP, D),
        )
        scores = multiply(queries, ct.transpose(keys)) * (SCALE * LOG2_E)
        if CAUSAL:
            scores = attention.hide_future(scores, block, step)
        weights = ct.exp2(scores - logs, flush_to_zero=True)
        slopes = weights * (multiply(grads, ct.transpose(values)) - deltas)
        total = ct.mma(slopes.astype(q.dtype), keys, total)
    ct.store(dq, (ct.bid(1), block, 0), (total * SCALE).astype(dq.dtype)[None, :, :])


@ct.kernel
def looping_matmul(
    a: ct.Array, b: ct.Array, out: ct.Array, M: Int, N: Int, K: Int
) -> None:
    """Each block takes every so many tiles, in the bands of `gemms.place_tile`."""
    rows, columns = ct.num_tiles(out, 0, (M, N)), ct.num_tiles(out, 1, (M, N))
    band_size = gemms.BAND_TILES * columns
    for number in range(ct.bid(0), rows * columns, ct.num_blocks(0)):
        top, within = number // band_size * gemms.BAND_TILES, number % band_size
        height = min(rows - top, gemms.BAND_TILES)
        row, column = top + within % height, within // height
        total = ct.zeros((M, N), ct.float32)
        for step in range(ct.cdiv(a.shape[1], K)):
            left = gemms.load(a, (row, step), (M, K), False)
            total = ct.mma(left, gemms.load(b, (step, column), (K, N), False), total)
        ct.store(out, (row, column), total.astype(out.dtype))


@ct.kernel
def rms_norm_backward(
    x: ct.Array,
    dy: ct.Array,
    gain: ct.Array,
    dx: ct.Array,
    partial: ct.Array,
    WIDTH: Int,
) -> None:
    """Each block loops over rows by gathers, and carries its share of the gain's gradient."""
    columns = ct.arange(WIDTH, dtype=ct.int32)
    gains = ct.gather(gain, columns).astype(ct.float32)
    total = ct.zeros((WIDTH,), ct.float32)
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        xs = ct.gather(x, (row, columns), latency=3).astype(ct.float32)
        grads = ct.gather(dy, (row, columns), latency=3).astype(ct.float32)
        scale = ct.rsqrt(ct.sum(xs * xs) / x.shape[1])
        slope = ct.sum(grads * gains * xs) * scale * scale / x.shape[1]
        ct.scatter(
            dx, (row, columns), (scale * (grads * gains - xs * slope)).astype(dx.dtype)
        )
        total += grads * xs * scale
    ct.scatter(partial, (ct.bid(0), columns), total)


def as_written(base: Workload, name: str, tile: Tile, **changes: Any) -> Workload:
    """Rows of one `base` share their rounds."""
    name = f"{base.name}-{name}" if name else base.name
    return replace(
        base,
        name=f"{name}-{tile}",
        group=GROUP,
        sweep=[tile],
        twin="",
        timed_with=base.name,
        **changes,
    )


def attention_rows(
    heads: int, length: int, features: int, sizes: list[Tile]
) -> list[Workload]:
    base = attention.attention_workload(
        f"attn-d{features}", GROUP, (heads, length, features), causal=False
    )
    return [as_written(base, "", tile) for tile in sizes]


def reworded_attention(heads: int, length: int) -> list[Workload]:
    base = attention.attention_workload(
        "attn-d128", GROUP, (heads, length, 128), causal=False
    )
    arrays = base.inputs + base.outputs

    def word(name: str, kernel: Any) -> Workload:
        return as_written(
            base,
            name,
            Tile((128, 128)),
            calls=lambda tile: attention.call_on_queries(kernel, arrays, tile),
        )

    return [
        word("add-after", attention_add_after),
        word("transposed", attention_transposed),
    ]


def decode_workload(batch: int, heads: int, length: int, features: int) -> Workload:
    q, out = (Array(name, (batch, heads, features)) for name in ("q", "out"))
    cache = Array("cache", (batch, length, features))
    return Workload(
        f"decode-h{heads}-d{features}",
        GROUP,
        (q, cache),
        (out,),
        [],
        lambda tile: attention.call_on_queries(latent_decode, (q, cache, out), tile),
        reference=lambda xp, q, cache: attention.attend(xp, q, cache, cache),
        library=None,
        twin="",
    )


def backward_workload(
    heads: int, length: int, features: int, is_transposed: bool, causal: bool = False
) -> Workload:
    """Logarithms and deltas are inputs like any other. The library also makes its deltas."""
    shape, scale = (heads, length, features), features**-0.5
    inputs = (
        *(Array(name, shape) for name in ("q", "k", "v", "do")),
        *(Array(name, shape[:2], "float32") for name in ("lse", "delta")),
    )
    dq, dk, dv = outputs = tuple(Array(name, shape) for name in ("dq", "dk", "dv"))

    def calls(tile: Tile) -> list[Call]:
        grid, constants = (length // tile.sizes[0], heads), (*tile, features, scale)
        return [
            Call(
                backward_keys,
                grid,
                (*inputs, dk, dv, *constants, is_transposed, causal),
                tile.occupancy,
            ),
            Call(
                backward_queries,
                grid,
                (*inputs, dq, *constants, causal),
                tile.occupancy,
            ),
        ]

    def reference(xp: Module, *given: Tensor) -> list[Tensor]:
        each_head = []
        bias = attention.mask(xp, xp.zeros((length, length)), length) if causal else 0
        for q, k, v, do, lse, delta in zip(*given, strict=True):
            weights = 2 ** (q @ k.T * scale * LOG2_E - lse[:, None] + bias)
            slopes = weights * (do @ v.T - delta[:, None]) * scale
            each_head.append((slopes @ k, slopes.T @ q, weights.T @ do))
        return [xp.stack(part) for part in zip(*each_head, strict=True)]

    def run_forward(
        torch: Module, q: Tensor, k: Tensor, v: Tensor, do: Tensor, *_: Tensor
    ) -> list[Tensor]:
        leaves = [x.detach().requires_grad_() for x in (q, k, v)]
        return [*attention.cudnn(torch, *leaves, is_causal=causal), do[None], *leaves]

    def run_backward(
        torch: Module, out: Tensor, do: Tensor, *leaves: Tensor
    ) -> list[Tensor]:
        torch.autograd.grad(out, leaves, do, retain_graph=True)
        return []

    return Workload(
        f"backward-d{features}",
        GROUP,
        inputs,
        outputs,
        [],
        calls,
        reference,
        library=run_backward,
        prepare=run_forward,
        twin="",
        operations=(5 if causal else 10) * heads * length * length * features,
    )


def matmul_rows(sizes: tuple[int, int, int], blocks: int) -> list[Workload]:
    base = gemms.matmul_workload("gemm", GROUP, sizes)
    arrays = base.inputs + base.outputs

    def loop(tile: Tile) -> list[Call]:
        return [Call(looping_matmul, (blocks,), (*arrays, *tile))]

    plain = [(128, 256, 64), (128, 256, 128), (256, 256, 64), (256, 256, 128)]
    return [
        *(as_written(base, "", Tile(each)) for each in plain),
        as_written(base, "looping", Tile(plain[0]), calls=loop),
        # wgmma cannot read the B of "nn" as it lies, unless it has 16 bits.
        *(
            as_written(
                gemms.matmul_workload(f"gemm-{dtype}", GROUP, sizes, layout, dtype),
                layout,
                Tile((256, 128, depth)),
                library=None,
            )
            for dtype, depth in (("float32", 32), ("int8", 128))
            for layout in ("nt", "nn")
        ),
    ]


def rms_backward_workload(rows: int, columns: int, blocks: int) -> Workload:
    x, dy, dx = (Array(name, (rows, columns)) for name in ("x", "dy", "dx"))
    gain, partial = (
        Array("gain", (columns,)),
        Array("partial", (blocks, columns), "float32"),
    )

    def reference(xp: Module, x: Tensor, dy: Tensor, gain: Tensor) -> list[Tensor]:
        scale = (x * x).mean(1)[:, None] ** -0.5
        slope = (dy * gain * x).mean(1)[:, None] * scale * scale
        shares = (dy * x * scale).reshape(cdiv(rows, blocks), blocks, columns)
        return [scale * (dy * gain - x * slope), shares.sum(0)]

    return Workload(
        "rms-backward",
        GROUP,
        (x, dy, gain),
        (dx, partial),
        [],
        lambda tile: [
            Call(
                rms_norm_backward,
                (blocks,),
                (x, dy, gain, dx, partial, *tile),
                tile.occupancy,
            )
        ],
        reference,
        library=None,
        twin="",
    )


def workloads(small: bool) -> list[Workload]:
    heads, length = (1, 256) if small else (32, 4096)
    blocks = 2 if small else SMS
    sizes = [
        Tile(each)
        for each in ((128, 128), (256, 128), (128, 256), (256, 256), (64, 64))
    ]
    backward = [
        as_written(
            backward_workload(heads, length, 128, is_transposed), name, Tile(each)
        )
        for name, is_transposed in (("", False), ("transposed", True))
        for each in ((128, 64), (64, 64), (128, 128))
    ]
    return [
        *attention_rows(heads, length, 128, sizes),
        *reworded_attention(heads, length),
        *attention_rows(heads, length, 256, [Tile((128, 64)), Tile((128, 128))]),
        *backward,
        as_written(decode_workload(blocks, 16, length, 512), "", Tile((16, 64))),
        as_written(decode_workload(2 * blocks, 8, length, 128), "", Tile((8, 128))),
        *matmul_rows((272, 304, 336) if small else (4096, 4096, 4096), blocks),
        as_written(
            rms_backward_workload(blocks * (2 if small else 64), 5120, blocks),
            "",
            Tile((8192,)),
        ),
    ]
