"""A program on disk: program.mlir, argN.npy and resultN.npy in a folder of its own."""

import itertools
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

# Sums in another order differ by a few units in the last place of the largest terms, and
# the front ends round each step of a narrow float where Tile keeps f32. So a result's error is
# measured against its largest element, by the narrowest float that the program names.
TOLERANCES = {"bf16": 4e-2, "f16": 6e-3, "f32": 2e-4, "f64": 1e-10}


def read_arrays(folder, stem):
    paths = (folder / f"{stem}{number}.npy" for number in itertools.count())
    return [np.load(path) for path in itertools.takewhile(Path.exists, paths)]


def widen(array, text):
    """NumPy has no bf16, so its bits travel as uint16."""
    if array.dtype == np.uint16 and "bf16" in text:
        return (array.astype(np.uint32) << 16).view(np.float32)
    return array


class Program(NamedTuple):
    text: str
    arguments: list
    results: list

    @classmethod
    def read(cls, folder):
        text = (folder / "program.mlir").read_text()
        return cls(text, read_arrays(folder, "arg"), read_arrays(folder, "result"))

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "program.mlir").write_text(self.text)
        for stem, arrays in ("arg", self.arguments), ("result", self.results):
            for number, array in enumerate(arrays):
                np.save(folder / f"{stem}{number}.npy", np.array(array, order="C"))

    def check(self, results):
        """Raises an AssertionError unless these are the front end's results."""
        assert len(results) == len(self.results), f"{len(results)} results"
        tolerance = next((t for name, t in TOLERANCES.items() if name in self.text), 0)
        for number, (got, wanted) in enumerate(zip(results, self.results, strict=True)):
            what = f"result {number}"
            assert got.shape == wanted.shape, f"{what} has the shape {got.shape}"
            assert got.itemsize == wanted.itemsize, f"{what} has the type {got.dtype}"
            got = widen(got.view(wanted.dtype), self.text)
            wanted = widen(wanted, self.text)
            if wanted.dtype.kind != "f":
                np.testing.assert_array_equal(got, wanted, err_msg=what)
                continue
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(
                got, wanted, rtol=0, atol=tolerance * float(scale), err_msg=what
            )


def run_program(folder, device, timeout=300):
    """Raises an AssertionError unless tile-run gives the front end's results."""
    program = Program.read(folder)
    arguments = [folder / f"arg{n}.npy" for n in range(len(program.arguments))]
    with tempfile.TemporaryDirectory() as saved:
        command = ["tile-run", folder / "program.mlir", "--function=main"]
        command += [f"--device={device}", f"--save={saved}", "--", *arguments]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=timeout, check=False
        )
        assert done.returncode == 0, f"status {done.returncode}: {done.stderr}"
        program.check(read_arrays(Path(saved), "result"))
