"""Runs one program as the interpreter reads it and as compiled code, and shrinks what differs."""

import math
import os
import random
import re
import shlex
import time
from dataclasses import dataclass

import numpy as np
from execution.conftest import gpu_architecture
from execution.device import TOOLS, Device
from execution.kernel import Buffer

from .choices import Choices
from .program import Program
from .runners import run_alone

PASSES = [
    "--canonicalize",
    "--cse",
    "--loop-invariant-code-motion",
    "--tile-inline",
    "--tile-simplify",
    "--tile-hoist",
    "--tile-split-loops",
    "--tile-decompose",
    "--tile-order-memory",
    "--tile-cut-tiles",
    "--tile-cut-tiles=max-elements={cut}",
]
SWITCHES = [
    "hoist",
    "split-loops",
    "map-grid",
    "persistent",
    "stream",
    "tma",
    "wgmma",
    "overlap",
    "interleave",
    "prefetch",
    "tma-store",
    "merge-folds",
    "warm-cache",
    "early-start",
    "take-turns",
]
COUNTS = {
    "warps": {0: 10, 1: 1, 2: 1, 4: 2, 8: 3, 16: 0.5},
    "cluster": {0: 4, 2: 4, 1: 1},
    "stages": {0: 5, 1: 1, 2: 2, 3: 1},
    "occupancy": {0: 8, 1: 1, 2: 1, 4: 0.5},
}


# Each of these keeps some code off a fast path. Drawn independently, one nearly always would.
OBSTACLES = [
    *SWITCHES,
    "arch",
    "level",
    "warps",
    "stages",
    "occupancy",
    "hints",
    "cells",
    "count",
    "control",
    "no tma",
    "latency",
    "order",
    "padding",
    "pointers",
    "view",
    "computed index",
    "ignores0",
    "unaligned",
    "indivisible",
    "index type",
    "array in place",
    "statement0",
    "statement1",
    "stores",
    "small",
    "odd operand",
    "accumulator",
    "batch",
    "no products",
    "no loop",
    "moving base",
    "loaded sizes",
    "overwrites",
]


# Words of the remarks that show that a program took a fast path.
PATHS = [
    "uses wgmma",
    "uses mma_sync",
    "by tma",
    "by cp_async",
    "store uses TMA",
    "loops over tile blocks",
    "clusters of two",
    "stays in flight",
    "overlaps the next",
    "take turns",
    "an iteration ahead",
    "into L2",
    "shares a barrier",
    "loop runs as",
]


def choose_muted(seed):
    rng = random.Random(seed)
    share = rng.choice([0, 0.3, 0.75, 0.9])
    return frozenset(name for name in OBSTACLES if rng.random() < share)


@dataclass
class Failure:
    step: str
    message: str

    @property
    def kind(self):
        """What stays the same while a failure shrinks."""
        line = re.search("error: (.*)", self.message) or re.search("(.*)", self.message)
        return f"{self.step}: {re.sub(r'[0-9]+', 'N', line[1])[:48]}"


class Case:
    """A program, and the way to compile it for `device`, which is "sim" or "gpu"."""

    def __init__(self, seed, device, fixed=None):
        self.choices = Choices(seed, fixed or {}, muted=choose_muted(seed))
        self.device = device
        self.program = Program(self.choices / "program")
        # Any part of the grid may run alone. The simulator's persistent blocks loop anyway.
        self.grid = self.program.grid
        if device == "sim" and self.program.is_large:
            self.grid = [min(side, 4 - side % 2) for side in self.grid]
        c = self.choices / "compile"
        self.passes = []
        # Each piece repeats the reductions that it needs, so very many take minutes to simulate.
        cut = max(1024, self.program.max_elements // 2)
        if c.chance("passes", 0.3):
            self.passes = [
                c.pick(f"pass{n}", PASSES).format(cut=cut)
                for n in range(5)
                if c.chance(f"has{n}", 0.7)
            ]
        arch = c.pick(
            "arch", {"sm_90a": 14, "sm_80": 3, "sm_86": 1, "sm_89": 1, "sm_120": 1}
        )
        options = [f"{name}=false" for name in SWITCHES if c.chance(name, 0.07)]
        options += [
            f"{name}={n}"
            for name, counts in COUNTS.items()
            if (n := c.pick(name, counts))
        ]
        abi = c.pick("abi", ["portable", "native"])
        level = c.pick("level", {3: 10, 0: 1, 1: 1, 2: 1})
        self.flags = [f"--abi={abi}", f"-O{level}"]
        self.flags += [f"--pipeline-options={' '.join(options)}"] * bool(options)
        self.pipeline = f"--tile-to-nvvm=arch={arch} abi={abi} opt-level={level} {' '.join(options)}"
        self.verifies = c.chance("verifies", 0.25)
        self.paths = []
        self.run_flags = []
        if device == "sim":
            self.flags.append(f"--arch={arch}")
            self.run_flags += [f"--seed={seed}"] * c.chance("random turns", 0.6)
        elif arch == "sm_80":
            self.flags += ["--arch=sm_80", f"--assemble-for={gpu_architecture()}"]
        self.assembles = device == "sim" and c.chance("assembles", 0.1)

    def identity(self):
        return (
            self.program.text(),
            self.grid,
            self.passes,
            self.flags,
            self.run_flags,
            self.assembles,
            self.verifies,
            [
                x.data.shape if isinstance(x, Buffer) else x
                for x in self.program.arguments
            ],
        )

    def run(self, folder, runner):
        """A Failure or None. Leaves each step's files in a folder of its own under `folder`."""
        program, text = self.program, self.program.text()
        devices = [
            Device(["--device=interp"], folder / "interp", runner),
            Device(
                [f"--device={self.device}", *self.flags, *self.run_flags],
                folder / self.device,
                runner,
            ),
        ]
        for device in devices:
            device.folder.mkdir(exist_ok=True)
        if failure := failure_of(
            "interp", devices[0].launch(text, self.grid, program.arguments)
        ):
            return failure
        if self.passes:
            process = run_tool(runner, "tile-opt", self.passes, text)
            if failure := failure_of("tile-opt", process):
                return failure
            text = process.stdout
        if self.verifies and (failure := self.verify(text, runner)):
            return failure
        if failure := failure_of(
            self.device, devices[1].launch(text, self.grid, program.arguments)
        ):
            return failure
        for number, buffer in enumerate(program.arguments):
            if isinstance(buffer, Buffer) and (
                failure := compare(
                    number, *(device.result(number, buffer) for device in devices)
                )
            ):
                return failure
        if self.assembles:
            flags = ["--tile-to-cubin", *self.flags, "-o", folder / "kernel.cubin"]
            return failure_of("ptxas", run_tool(runner, "tile-translate", flags, text))
        return None

    def verify(self, text, runner):
        """Unlike tile-run, tile-opt verifies the module after each pass. This also sets `paths`."""
        flags = ["--remarks-filter-passed=tile-.*", self.pipeline]
        flags += ["--emit-bytecode", "-o", os.devnull]
        process = run_tool(runner, "tile-opt", flags, text)
        parity = ", odd grid" if math.prod(self.grid) % 2 else ", even grid"
        self.paths = [
            x + parity * ("clusters" in x) for x in PATHS if x in process.stderr
        ]
        # The remarks would hide an error.
        if process.returncode:
            process = run_tool(runner, "tile-opt", flags[1:], text)
        return failure_of("tile-opt", process)

    def describe(self, failure):
        """The program, after comments that say how it failed."""
        notes = [
            f"seed {self.choices.seed}, grid {self.grid}",
            f"tile-opt {shlex.join(self.passes)}" * bool(self.passes),
            f"tile-run --device={self.device} {shlex.join(self.flags + self.run_flags)}",
            *f"{failure.step}: {failure.message}".splitlines()[:12],
        ]
        return (
            "".join(f"// {note[:300]}\n" for note in notes if note)
            + self.program.text()
        )


def run_tool(runner, name, flags, text):
    return run_alone([TOOLS / name, *flags], runner.timeout_seconds, text)


def failure_of(step, process):
    if process.returncode == 0:
        return None
    return Failure(step, process.stderr or f"exit status {process.returncode}")


def compare(number, want, got):
    """The sign of a zero may differ, since it depends on the order of a sum."""
    wrong = np.flatnonzero((want != got) & ((want == want) | (got == got)))  # noqa: PLR0124
    if not wrong.size:
        return None
    first = "; ".join(
        f"[{at}] is {got.flat[at]}, not {want.flat[at]}" for at in wrong[:4]
    )
    return Failure(
        "compare",
        f"wrong result\nparameter {number}: {wrong.size} of {got.size}; {first}",
    )


def shrink(case, failure, run, deadline):
    """The simplest case found by `deadline` for which `run` gives the same kind of failure."""

    def attempt(changes):
        nonlocal case, failure
        if time.monotonic() > deadline:
            return False
        smaller = Case(case.choices.seed, case.device, case.choices.made | changes)
        found = failure if smaller.identity() == case.identity() else run(smaller)
        if not found or found.kind != failure.kind:
            return False
        case, failure = smaller, found
        return True

    def simplify(paths):
        paths = [path for path in paths if case.choices.made.get(path)]
        if paths and not attempt(dict.fromkeys(paths, 0)) and len(paths) > 1:
            simplify(paths[: len(paths) // 2])
            simplify(paths[len(paths) // 2 :])

    # Whole statements and ops go first, from the outside in; the details of what is left follow.
    for path in list(case.choices.made):
        option = case.choices.made.get(path)
        if option and re.search(r"/(kind|statement\d)$", path):
            any(attempt({path: simpler}) for simpler in range(min(option, 2)))
    simplify([path for path in case.choices.made if not path.endswith("/kind")])
    return case, failure
