"""The table of a run. A ratio is Triton's time over Tile's, so above 1 Tile is faster."""

from statistics import geometric_mean

from .records import OURS, THEIRS, Row

KINDS = {
    "dot": "kernels with tl.dot",
    "other": "other kernels",
    "inductor": "Inductor's kernels",
}
SLOW = 0.93


def find_ratio(row: Row) -> float:
    return row.microseconds[THEIRS] / row.microseconds[OURS]


def describe(row: Row) -> str:
    others = [
        f"  [{name}] {row.microseconds[THEIRS] / time:.2f}"
        for name, time in row.microseconds.items()
        if name not in (OURS, THEIRS)
    ]
    times = f"{row.microseconds[OURS]:9.1f} {row.microseconds[THEIRS]:9.1f}"
    return f"{find_ratio(row):5.2f} {times}  {row.name[:80]}{''.join(others)}"


def make_table(rows: list[Row]) -> str:
    timed = sorted(
        (x for x in rows if x.microseconds and not x.failure), key=find_ratio
    )
    lines = []
    for kind in (*KINDS, "step"):
        lines += ["", f"ratio   Tile us Triton us  {KINDS.get(kind, 'steps')}"]
        lines += [describe(row) for row in timed if row.kind == kind]
    lines.append("")
    for kind, title in KINDS.items():
        if ratios := [find_ratio(row) for row in timed if row.kind == kind]:
            lines.append(
                f"{len(ratios)} {title}: mean {geometric_mean(ratios):.3f}, "
                f"worst {min(ratios):.2f}, {sum(x < SLOW for x in ratios)} under {SLOW}"
            )
    compiled = [x for x in rows if x.kind != "step" and len(x.compile_seconds) == 2]
    if seconds := [
        (x.compile_seconds[OURS], x.compile_seconds[THEIRS]) for x in compiled
    ]:
        ours, theirs = map(sum, zip(*seconds, strict=True))
        lines.append(
            f"compiling {len(seconds)} kernels: {ours:.0f} s against {theirs:.0f} s, "
            f"and for each a mean of {geometric_mean(a / b for a, b in seconds):.2f} of Triton's"
        )
    lines += [f"FAILED {row.name}: {row.failure}" for row in rows if row.failure]
    return "\n".join(lines)
