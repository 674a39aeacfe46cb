"""Kernels that read and write each element once."""

from typing import TypeAlias

import cuda.tile as ct

from .workload import Array, Call, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]


@ct.kernel
def add(a: ct.Array, b: ct.Array, out: ct.Array, SIZE: Int) -> None:
    at = (ct.bid(0),)
    ct.store(out, at, ct.load(a, at, (SIZE,)) + ct.load(b, at, (SIZE,)))


@ct.kernel
def transpose(x: ct.Array, out: ct.Array, ROWS: Int, COLUMNS: Int) -> None:
    column, row = ct.bid(0), ct.bid(1)
    ct.store(
        out, (column, row), ct.transpose(ct.load(x, (row, column), (ROWS, COLUMNS)))
    )


@ct.kernel
def gather_rows(
    table: ct.Array, picks: ct.Array, out: ct.Array, ROWS: Int, COLUMNS: Int
) -> None:
    rows = ct.bid(1) * ROWS + ct.arange(ROWS, dtype=ct.int32)
    columns = ct.bid(0) * COLUMNS + ct.arange(COLUMNS, dtype=ct.int32)
    picked = ct.gather(table, (ct.gather(picks, rows)[:, None], columns[None, :]))
    ct.scatter(out, (rows[:, None], columns[None, :]), picked)


@ct.kernel
def cumulative_sum(x: ct.Array, out: ct.Array, ROWS: Int, COLUMNS: Int) -> None:
    before = ct.zeros((ROWS, 1), ct.float32)
    for step in range(ct.num_tiles(x, 1, (ROWS, COLUMNS))):
        at = (ct.bid(0), step)
        part = ct.load(x, at, (ROWS, COLUMNS), padding_mode=ct.PaddingMode.ZERO)
        ct.store(out, at, ct.cumsum(part, 1) + before)
        before += ct.sum(part, 1, keepdims=True)


def cover(array: Array, tile: Tile) -> tuple[int, int]:
    """The grid with a block for each tile of a matrix, running along its rows."""
    (rows, columns), (tile_rows, tile_columns) = array.shape, tile
    return cdiv(columns, tile_columns), cdiv(rows, tile_rows)


def add_workload(size: int) -> Workload:
    a, b, out = (Array(name, (size,)) for name in ("a", "b", "out"))
    return Workload(
        "add",
        "streaming",
        (a, b),
        (out,),
        tiles((1024,), (4096,), (16384,)),
        lambda tile: [Call(add, (cdiv(size, *tile),), (a, b, out, *tile))],
        reference=lambda xp, a, b: [a + b],
        library=lambda torch, a, b: [a + b],
        twin="add",
    )


def transpose_workload(rows: int, columns: int) -> Workload:
    x, out = Array("x", (rows, columns)), Array("out", (columns, rows))
    return Workload(
        "transpose",
        "streaming",
        (x,),
        (out,),
        tiles((64, 64), (128, 64), (128, 128)),
        lambda tile: [Call(transpose, cover(x, tile), (x, out, *tile))],
        reference=lambda xp, x: [x.T],
        library=lambda torch, x: [x.T.contiguous()],
        twin="transpose",
        tolerance=0,
    )


def gather_workload(rows: int, columns: int) -> Workload:
    table, out = Array("table", (rows, columns)), Array("out", (rows, columns))
    picks = Array("picks", (rows,), "int32", lambda random: random.permutation(rows))
    return Workload(
        "gather",
        "streaming",
        (table, picks),
        (out,),
        tiles((1, 2048), (1, 4096), (8, 1024)),
        lambda tile: [Call(gather_rows, cover(out, tile), (table, picks, out, *tile))],
        reference=lambda xp, table, picks: [table[picks]],
        library=lambda torch, table, picks: [table.index_select(0, picks)],
        twin="gather",
        tolerance=0,
    )


def cumsum_workload(rows: int, columns: int) -> Workload:
    x, out = (Array(name, (rows, columns), "float32") for name in ("x", "out"))
    return Workload(
        "cumsum",
        "streaming",
        (x,),
        (out,),
        tiles((1, 1024), (1, 4096), (4, 512)),
        lambda tile: [Call(cumulative_sum, cover(x, tile)[1:], (x, out, *tile))],
        reference=lambda xp, x: [x.cumsum(1)],
        library=lambda torch, x: [x.cumsum(1)],
        twin="cumsum",
        tolerance=1e-4,
    )


def workloads(small: bool) -> list[Workload]:
    rows, columns = (16, 1104) if small else (32768, 4096)
    return [
        add_workload(rows * columns),
        transpose_workload(*((144, 80) if small else (rows, columns))),
        gather_workload(rows, columns),
        cumsum_workload(rows, columns),
    ]
