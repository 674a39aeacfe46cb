"""Runs one program as the interpreter reads it and as compiled code, and shrinks what differs."""

import json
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

from .assembly import judge
from .choices import Choices
from .paths import find_paths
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
    "copying-role",
    "tma",
    "wgmma",
    "overlap",
    "interleave",
    "prefetch",
    "tma-store",
    "fuse-accumulators",
    "merge-folds",
    "warm-cache",
    "early-start",
    "take-turns",
]
COUNTS = {
    "warps": {0: 10, 1: 1, 2: 1, 4: 2, 8: 3, 16: 0.5},
    "cluster": {0: 4, 2: 4, 1: 1, 4: 1, 8: 1},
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
    "hint occupancy",
    "hint num_worker_warps_per_cta",
    "dependent",
    "barriers",
    "cells",
    "count",
    "control",
    "hint allow_tma",
    "hint latency",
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
    "loaded sizes",
    "overwrites",
    "has else",
    "any test",
    "varies by",
    "under the test0",
    "under the test1",
    "folds",
    "folds rows",
    "nested",
    "huge",
    "strays",
    "rotates",
    "wide steps",
]


def choose_muted(seed):
    rng = random.Random(seed)
    share = rng.choice([0, 0, 0.3, 0.75, 0.9, 0.95])
    return frozenset(name for name in OBSTACLES if rng.random() < share)


@dataclass
class Failure(Exception):
    step: str
    message: str

    @property
    def kind(self):
        """What stays the same while a failure shrinks."""
        line = re.search("error: (.*)", self.message) or re.search("(.*)", self.message)
        return f"{self.step}: {re.sub(r'[0-9]+', 'N', line[1])[:48]}"


class Case:
    """A program, and the way to compile it for `device`, which is "sim" or "gpu".

    The simulator's warps interleave at random, unless `in_order`. `forced` may give the "arch",
    and say that the case always uses "tcgen05" or "assembles". See Choices for the other arguments.
    """

    def __init__(
        self, seed, device, fixed=None, examples=(), in_order=False, forced=None
    ):
        self.choices = Choices(
            seed, fixed or {}, muted=choose_muted(seed), examples=examples
        )
        self.device, self.in_order, self.forced = device, in_order, forced or {}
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
            "arch",
            {
                "sm_90a": 14,
                "sm_80": 3,
                "sm_86": 1,
                "sm_89": 1,
                "sm_120": 1,
                "sm_100": 2,
            },
        )
        arch = self.forced.get("arch") or arch
        if device == "gpu" and arch != "sm_80":
            arch = gpu_architecture()
        options = [f"{name}=false" for name in SWITCHES if c.chance(name, 0.07)]
        options += [
            f"{name}={n}"
            for name, counts in COUNTS.items()
            if (n := c.pick(name, counts))
        ]
        if self.forced.get("tcgen05") or (
            device == "sim"
            and not self.forced.get("arch")
            and arch == "sm_100"
            and c.chance("tcgen05", 0.8)
        ):
            options.append("tcgen05=true")
        if c.chance("random schedule", 0.5):
            options.append(f"schedule-seed={c.pick('schedule', range(1, 64))}")
        abi = c.pick("abi", ["portable", "native"])
        level = c.pick("level", {3: 10, 0: 1, 1: 1, 2: 1})
        self.flags = [f"--abi={abi}", f"-O{level}"]
        self.flags += [f"--pipeline-options={' '.join(options)}"] * bool(options)
        self.pipeline = f"--tile-to-nvvm=arch={arch} abi={abi} opt-level={level} {' '.join(options)}"
        self.is_forced = any(x.startswith(("schedule-seed", "warps")) for x in options)
        self.paths, self.assembly = [], None
        self.run_flags = []
        if device == "sim":
            self.flags.append(f"--arch={arch}")
            self.run_flags += [f"--seed={seed}"] * (not in_order)
        elif arch == "sm_80":
            self.flags += ["--arch=sm_80", f"--assemble-for={gpu_architecture()}"]
        self.assembles = device == "sim" and (
            c.chance("assembles", 0.1) or self.forced.get("assembles")
        )

    def recipe(self):
        """JSON from which `from_recipe` makes this case again, however it was steered or shrunk."""
        return json.dumps(
            {
                "seed": self.choices.seed,
                "device": self.device,
                "in_order": self.in_order,
                "forced": self.forced,
                "fixed": self.choices.made,
            }
        )

    @classmethod
    def from_recipe(cls, text):
        return cls(**json.loads(text))

    def changed(self, decisions):
        fixed = self.choices.made | decisions
        return Case(
            self.choices.seed,
            self.device,
            fixed,
            in_order=self.in_order,
            forced=self.forced,
        )

    def identity(self):
        return (
            self.program.text(),
            self.grid,
            self.passes,
            self.flags,
            self.run_flags,
            self.assembles,
            [
                x.data.shape if isinstance(x, Buffer) else x
                for x in self.program.arguments
            ],
        )

    def run(self, folder, runner):
        """A Failure or None. Leaves each step's files in a folder of its own under `folder`."""
        arguments, text = self.program.arguments, self.program.text()

        def launch(step, text, *flags):
            device = Device(list(flags), folder / step, runner)
            device.folder.mkdir(exist_ok=True)
            check(step, device.launch(text, self.grid, arguments))
            return {
                number: device.result(number, argument)
                for number, argument in enumerate(arguments)
                if isinstance(argument, Buffer)
            }

        try:
            want = launch("interp", text, "--device=interp")
            text = self.compile(runner)
            # A GPU forgives some of what a pass may get wrong, such as a division by zero.
            if self.passes:
                got = launch("passes", text, "--device=interp")
                compare("passes", want, got)
            flags = [f"--device={self.device}", *self.flags, *self.run_flags]
            compare("compare", want, launch(self.device, text, *flags))
            if self.assembles:
                self.assemble(text, folder, runner)
        except Failure as failure:
            return failure
        return None

    def compile(self, runner):
        """Gives the text after `passes`, and sets `paths`.

        Unlike tile-run, tile-opt verifies the module after each pass, and prints remarks.
        """
        text, messages = self.program.text(), ""
        if self.passes:
            text, messages = run_passes(runner, self.passes, text)
        flags = [self.pipeline, "--emit-bytecode", "-o", os.devnull]
        messages += run_passes(runner, flags, text)[1]
        self.paths = find_paths(self.program.traits, self.grid, messages)
        return text

    def assemble(self, text, folder, runner):
        """Sets `assembly`."""
        flags = ["--tile-to-cubin", *self.flags, "-o", folder / "kernel.cubin"]
        process = run_tool(runner, "tile-translate", [*flags, "--remarks"], text)
        if process.returncode:
            # The remarks would hide the error.
            check("ptxas", run_tool(runner, "tile-translate", flags, text))
        check("ptxas", process)
        self.assembly = "forced" if self.is_forced else "own", judge(process.stderr)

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


def run_passes(runner, flags, text):
    """The output of tile-opt, and its remarks."""
    flags = ["--remarks-filter=tile-.*", "--mlir-disable-threading", *flags]
    process = run_tool(runner, "tile-opt", flags, text)
    if process.returncode:
        # The remarks would hide the error.
        check("tile-opt", run_tool(runner, "tile-opt", flags[1:], text))
    return check("tile-opt", process), process.stderr


def check(step, process):
    """Gives the standard output."""
    if process.returncode:
        raise Failure(step, process.stderr or f"exit status {process.returncode}")
    return process.stdout


def compare(step, wanted, results):
    """The sign of a zero may differ, since it depends on the order of a sum."""
    for number, want in wanted.items():
        got = results[number]
        wrong = np.flatnonzero((want != got) & ((want == want) | (got == got)))  # noqa: PLR0124
        if wrong.size:
            first = "; ".join(
                f"[{at}] is {got.flat[at]}, not {want.flat[at]}" for at in wrong[:4]
            )
            where = f"parameter {number}: {wrong.size} of {got.size}; {first}"
            raise Failure(step, f"wrong result\n{where}")


def shrink(case, failure, run, deadline):
    """The simplest case found by `deadline` for which `run` gives the same kind of failure."""

    def attempt(changes):
        nonlocal case, failure
        if time.monotonic() > deadline:
            return False
        smaller = case.changed(changes)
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
