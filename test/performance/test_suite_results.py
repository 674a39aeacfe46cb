"""Each benchmark kernel, at a small size, is right and passes the simulator's checks."""

import subprocess

import ml_dtypes
import numpy as np
import pytest
from suite.catalogue import all_workloads
from suite.compilers import Specialisation
from suite.workload import worst_error


def cases():
    """Each distinct kernel and form at its first tile size. Only products differ by convention."""
    distinct = {}
    for workload in all_workloads(small=True).values():
        for tile in (workload.sweep[0], *(x for x in workload.sweep if x.form)):
            kernels = tuple(map(Specialisation.of, workload.calls(tile)))
            for abi in ("portable", "native") if workload.operations else ("portable",):
                name = "-".join(filter(None, (workload.name, tile.form, abi)))
                case = pytest.param(workload, tile, abi, id=name)
                distinct.setdefault((kernels, abi), case)
    return list(distinct.values())


def dtype_of(array):
    return np.dtype(getattr(ml_dtypes, array.dtype, array.dtype))


def draw(array, random):
    if array.draw:
        return array.draw(random).astype(array.dtype)
    if array.dtype == "int8":
        return random.integers(-128, 128, array.shape, np.int8)
    return random.normal(0, array.deviation, array.shape).astype(dtype_of(array))


def simulate(call, memory, abi, folder):
    (folder / "kernel.tileirbc").write_bytes(Specialisation.of(call).export())
    for array in call.arrays:
        poison = np.full(array.shape, 0x5A5A if "int" in array.dtype else np.nan)
        values = memory[array] if array in memory else poison.astype(dtype_of(array))
        np.save(
            folder / array.name,
            values.view(f"u{values.itemsize}")
            if hasattr(ml_dtypes, array.dtype)
            else values,
        )
    grid = ",".join(map(str, call.grid))
    flags = ["--device=sim", f"--abi={abi}", f"--grid={grid}", "--save=saved"]
    files = [f"@{array.name}.npy" for array in call.arrays]
    command = ["tile-run", "kernel.tileirbc", *flags, "--", *files]
    subprocess.run(command, cwd=folder, check=True, timeout=300)
    parameter = 0
    for array in call.arrays:
        memory[array] = np.load(folder / f"saved/arg{parameter}.npy").view(
            dtype_of(array)
        )
        parameter += 1 + 2 * len(array.shape)


@pytest.mark.parametrize(("workload", "tile", "abi"), cases())
def test_simulated_result(workload, tile, abi, tmp_path):
    random = np.random.default_rng(0)
    memory = {array: draw(array, random) for array in workload.inputs}
    precise = [x if x.dtype == np.int32 else x.astype(float) for x in memory.values()]
    for call in workload.calls(tile):
        simulate(call, memory, abi, tmp_path)
    for array, expected in zip(
        workload.outputs, workload.reference(np, *precise), strict=True
    ):
        error = worst_error(memory[array].astype(float), expected)
        assert error <= workload.tolerance, array.name
