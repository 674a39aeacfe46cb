"""Attention, forward, on arrays of (head, position, feature). Tiles must divide the length."""

import math
from typing import Any, TypeAlias

import cuda.tile as ct

from .workload import Array, Call, Module, Tensor, Tile, Workload, tiles

Int: TypeAlias = ct.Constant[int]
Bool: TypeAlias = ct.Constant[bool]
LOG2_E = math.log2(math.e)
# Below every score but finite, so that a step in which a row sees no key leaves it unchanged.
LOWEST = -1e30

# For each query: the largest score so far, the sum of the weights, and the weighted values.
State: TypeAlias = tuple[ct.Tile, ct.Tile, ct.Tile]


def load_positions(x: ct.Array, index: int, count: int, features: int) -> ct.Tile:
    return ct.load(x, (ct.bid(1), index, 0), (1, count, features)).reshape(
        (count, features)
    )


def start(queries: ct.Tile) -> State:
    column = (queries.shape[0], 1)
    lowest = ct.full(column, LOWEST, ct.float32)
    return lowest, ct.zeros(column, ct.float32), ct.zeros(queries.shape, ct.float32)


def score(queries: ct.Tile, k: ct.Array, step: int, count: int) -> ct.Tile:
    keys = ct.transpose(load_positions(k, step, count, queries.shape[1]))
    return ct.mma(queries, keys, ct.zeros((queries.shape[0], count), ct.float32))


def positions(block: int, step: int, shape: tuple[int, int]) -> tuple[ct.Tile, ct.Tile]:
    """Of the queries, as a column, and of the keys, as a row."""
    query = block * shape[0] + ct.arange(shape[0], dtype=ct.int32)
    key = step * shape[1] + ct.arange(shape[1], dtype=ct.int32)
    return query[:, None], key[None, :]


def hide_future(scores: ct.Tile, block: int, step: int) -> ct.Tile:
    query, key = positions(block, step, scores.shape)
    return ct.where(query >= key, scores, -math.inf)


def absorb(
    state: State, scores: ct.Tile, scale: float, v: ct.Array, step: int
) -> State:
    """One step of the online softmax of 2 ** (scores * scale)."""
    top, total, mixed = state
    new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True) * scale)
    weights = ct.exp2(scores * scale - new_top, flush_to_zero=True)
    decay = ct.exp2(top - new_top, flush_to_zero=True)
    total = total * decay + ct.sum(weights, 1, keepdims=True)
    values = load_positions(v, step, scores.shape[1], mixed.shape[1])
    return new_top, total, ct.mma(weights.astype(v.dtype), values, mixed * decay)


def finish(state: State, out: ct.Array, block: int) -> None:
    _, total, mixed = state
    result = ct.truediv(
        mixed, total, rounding_mode=ct.RoundingMode.APPROX, flush_to_zero=True
    )
    ct.store(out, (ct.bid(1), block, 0), result.astype(out.dtype)[None, :, :])


def longest_first() -> int:
    """This block's tile of queries: under a causal mask the last has the most work."""
    block: int = ct.num_blocks(0) - 1 - ct.bid(0)
    return block


@ct.kernel
def attention(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: ct.Constant[float],
    CAUSAL: Bool,
) -> None:
    block = longest_first() if CAUSAL else ct.bid(0)
    queries = load_positions(q, block, M, D)
    state = start(queries)
    for step in range(ct.cdiv((block + 1) * M if CAUSAL else k.shape[1], N)):
        scores = score(queries, k, step, N)
        if CAUSAL:
            scores = hide_future(scores, block, step)
        state = absorb(state, scores, SCALE * LOG2_E, v, step)
    finish(state, out, block)


@ct.kernel
def split_causal_attention(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: ct.Constant[float],
) -> None:
    """Masks the diagonal steps only: what the compiler should make of `attention` by itself."""
    block = longest_first()
    queries = load_positions(q, block, M, D)
    state = start(queries)
    diagonal = block * M // N
    for step in range(diagonal):
        state = absorb(state, score(queries, k, step, N), SCALE * LOG2_E, v, step)
    for step in range(diagonal, ct.cdiv((block + 1) * M, N)):
        scores = hide_future(score(queries, k, step, N), block, step)
        state = absorb(state, scores, SCALE * LOG2_E, v, step)
    finish(state, out, block)


@ct.kernel
def window_attention(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    bias: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: ct.Constant[float],
    WINDOW: Int,
) -> None:
    """A query sees the last WINDOW keys up to its own. All heads share the bias."""
    block = ct.bid(0)
    queries = load_positions(q, block, M, D)
    state = start(queries)
    for step in range(max(block * M - WINDOW + 1, 0) // N, ct.cdiv((block + 1) * M, N)):
        scores = score(queries, k, step, N) * SCALE
        scores += ct.load(bias, (block, step), (M, N)).astype(ct.float32)
        query, key = positions(block, step, (M, N))
        scores = ct.where((query >= key) & (query < key + WINDOW), scores, -math.inf)
        state = absorb(state, scores, LOG2_E, v, step)
    finish(state, out, block)


def mask(xp: Module, bias: Tensor, window: int) -> Tensor:
    """`bias` where a query sees the key, and -inf elsewhere."""
    position = xp.arange(len(bias))
    behind = position[:, None] - position[None, :]
    return xp.where((behind >= 0) & (behind < window), bias, -math.inf)


def attend(
    xp: Module, q: Tensor, k: Tensor, v: Tensor, bias: Tensor = 0
) -> list[Tensor]:
    heads = []
    for queries, keys, values in zip(q, k, v, strict=True):
        weights = xp.exp(queries / math.sqrt(q.shape[2]) @ keys.T + bias)
        heads.append(weights @ values / weights.sum(1)[:, None])
    return [xp.stack(heads)]


def cudnn(
    torch: Module, q: Tensor, k: Tensor, v: Tensor, **options: Any
) -> list[Tensor]:
    from torch.nn.attention import SDPBackend, sdpa_kernel

    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        function = torch.nn.functional.scaled_dot_product_attention
        return [function(q[None], k[None], v[None], **options)]


def call_on_queries(
    kernel: Any, arrays: tuple[Array, ...], tile: Tile, *more: int
) -> list[Call]:
    heads, length, features = arrays[0].shape
    arguments = (*arrays, *tile, features, features**-0.5, *more)
    return [Call(kernel, (length // tile.sizes[0], heads), arguments, tile.occupancy)]


def attention_workload(
    name: str, group: str, shape: tuple[int, int, int], causal: bool
) -> Workload:
    q, k, v, out = arrays = tuple(Array(name, shape) for name in ("q", "k", "v", "out"))
    heads, length, features = shape

    def calls(tile: Tile) -> list[Call]:
        if group == "split":
            return call_on_queries(split_causal_attention, arrays, tile)
        return call_on_queries(attention, arrays, tile, causal)

    def reference(xp: Module, *inputs: Tensor) -> list[Tensor]:
        q, k, v = inputs
        return attend(
            xp, q, k, v, mask(xp, xp.zeros((length, length)), length) if causal else 0
        )

    two_blocks = Tile((128, 128) if features == 64 else (64, 64), occupancy=2)
    return Workload(
        name,
        group,
        (q, k, v),
        (out,),
        [*tiles((128, 128), (128, 64), (256, 64)), two_blocks],
        calls,
        reference,
        library=lambda torch, q, k, v: cudnn(torch, q, k, v, is_causal=causal),
        twin="attention",
        traits={"causal": causal},
        operations=(2 if causal else 4) * heads * length * length * features,
        timed_with=name.replace("split", "causal") if group == "split" else None,
    )


def window_workload(heads: int, length: int, features: int, window: int) -> Workload:
    """The library gets the window as part of a dense bias, so it skips no work."""
    q, k, v, out = (
        Array(name, (heads, length, features)) for name in ("q", "k", "v", "out")
    )
    inputs = (q, k, v, Array("bias", (length, length)))
    pairs = sum(min(query + 1, window) for query in range(length))
    return Workload(
        "attn-window-bias",
        "untuned",
        inputs,
        (out,),
        tiles((128, 64), (128, 128)),
        lambda tile: call_on_queries(window_attention, (*inputs, out), tile, window),
        reference=lambda xp, q, k, v, bias: attend(xp, q, k, v, mask(xp, bias, window)),
        library=lambda torch, q, k, v, bias: cudnn(torch, q, k, v, attn_mask=bias),
        prepare=lambda torch, q, k, v, bias: [
            q,
            k,
            v,
            mask(torch, bias, window)[None, None],
        ],
        twin="window_attention",
        traits={"window": window},
        operations=4 * heads * pairs * features,
    )


def workloads(small: bool) -> list[Workload]:
    def shape(length: int, features: int) -> tuple[int, int, int]:
        return (1, 256, features) if small else (64, length, features)

    plain = [
        attention_workload(
            f"attn-{length // 1024}k-d{features}{'-causal' if causal else ''}",
            "attention" if length == 8192 else "short attention",
            shape(length, features),
            causal,
        )
        for length in (1024, 8192)
        for features in (64, 128)
        for causal in (False, True)
    ]
    return [
        *plain,
        attention_workload(
            "attn-8k-d128-split", "split", shape(8192, 128), causal=True
        ),
        window_workload(*shape(4096, 128), window=64 if small else 1024),
    ]
