"""The paths through the compiler that a program may take, and which of them exclude each other.

A pair counts if one program takes both paths, even in different loops.
"""

import itertools
import math
import re

# Those that the generator knows of. It records them as the program's `traits`.
WRITTEN = [
    "skipped MMA",
    "skipped load",
    "skipped store",
    "loaded flag",
    "long loop",
    "while loop",
    "reduction of an accumulator",
    "tile read back",
    "atomic",
    "alloca",
    "grid barrier",
    "dependent launch",
    "4-bit access",
    "decoded operand",
    "coordinate past 2^31",
]
# Those that the compiler chooses, with the words of its remark.
REMARKED = {
    "wgmma": "uses wgmma",
    "tcgen05": "issues? the MMAs",
    "mma.sync": "uses mma_sync",
    "MMA of FMAs": "uses fma",
    "TMA load": "runs ahead by tma",
    "cp.async load": "runs ahead by cp_async",
    "ring of two": "runs ahead by .* in 2 stages",
    "TMA store": "the store uses TMA",
    "ordered TMA store": "keeps TMA's stores in order",
    "TMA sum": "the atomic sum uses TMA",
    "window": "through a window",
    "moving strides": "when these strides change",
    "persistent grid": "loops over tile blocks",
    "grid in bands": "run in bands",
    "multicast": "run in clusters of two",
    "MMA in flight": "stays in flight",
    "chain that overlaps": "overlaps the next",
    "MMAs out of order": "start early and are waited for late",
    "ping-pong": "groups ping-pong",
    "cut MMA": "is cut along its",
    "swapped operands": "with its operands swapped",
    "shuffled layout": "is shuffled within each warp",
    "prefetch": "is made an iteration ahead",
    "warmed cache": "come later are brought into L2",
    "prefetch into L2": "only brought into L2",
    "multistage": "the computing warps copy",
    "staged slice": "the slice is read from shared memory",
    "sunk reduction": "combine their sums only after the loop",
    "narrow tiles": "tiles stay narrow",
    "merged reductions": "shares a barrier",
    "split loop": "the loop runs as [2-9]",
    "unswitched loop": "copied into each arm",
    "staging role": "their own stage",
    "padded MMA": "is padded to",
    "concatenated loads": "loads fill one buffer",
    "spread block": "blocks shares each tile block",
    "cut tile": "cut a tile of",
    "PDL": "starts while the one before",
}
# With an odd number of tile blocks, the blocks of a cluster share nothing.
LONE_CLUSTER = "cluster on an odd grid"
PATHS = [*WRITTEN, *REMARKED, LONE_CLUSTER]

CLUSTERS = ["multicast", LONE_CLUSTER]
MAPPED_GRIDS = ["persistent grid", "grid in bands", *CLUSTERS]
RINGS = ["TMA load", "cp.async load", "ring of two", "TMA store", *CLUSTERS]
RINGS += [
    "ordered TMA store",
    "TMA sum",
    "window",
    "moving strides",
    "concatenated loads",
]
BY_ROLES = sorted(set(RINGS) - {"cp.async load", "ring of two"})
BY_ROLES += ["ping-pong", "staging role"]
WGMMA = [
    "wgmma",
    "MMA in flight",
    "chain that overlaps",
    "MMAs out of order",
    "ping-pong",
    "staging role",
]
OTHER_MMAS = [
    "mma.sync",
    "MMA of FMAs",
    "padded MMA",
    "cut MMA",
    "swapped operands",
    "skipped MMA",
    "decoded operand",
    "reduction of an accumulator",
]
# No path on the left goes with one on the right. The summary says if a program takes both anyway.
EXCLUSIONS = [
    (
        MAPPED_GRIDS,
        ["alloca", "grid barrier", "dependent launch", "while loop"],
    ),
    (["grid in bands"], ["persistent grid", *CLUSTERS]),
    (["multicast"], [LONE_CLUSTER]),
    # Only rings that the computing warps fill go with it.
    (["prefetch"], BY_ROLES),
    (["multistage"], [*BY_ROLES, "persistent grid", "tcgen05"]),
    (["warmed cache"], BY_ROLES),
    (["tcgen05"], [*WGMMA, "prefetch", "spread block"]),
    (
        ["spread block"],
        [
            *WGMMA,
            *MAPPED_GRIDS,
            *OTHER_MMAS,
            "alloca",
            "grid barrier",
            "dependent launch",
            "ordered TMA store",
            "staged slice",
        ],
    ),
    (["PDL"], ["grid barrier", "dependent launch"]),
]


def pairs_of(paths):
    return list(itertools.combinations(sorted(paths), 2))


EXCLUDED = {
    tuple(sorted(pair)) for sides in EXCLUSIONS for pair in itertools.product(*sides)
}
PAIRS = [pair for pair in pairs_of(PATHS) if pair not in EXCLUDED]


def find_paths(traits, grid, messages):
    """`messages` is what tile-opt printed, which quotes the source too."""
    remarks = "\n".join(re.findall('Remark="(.*)"', messages))
    paths = {path for path, words in REMARKED.items() if re.search(words, remarks)}
    if "multicast" in paths and math.prod(grid) % 2:
        paths ^= set(CLUSTERS)
    return sorted(paths | traits)
