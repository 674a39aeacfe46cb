"""Runs each test that takes `device` on the interpreter, the simulator and the GPU.

Choose among them with `-m interp`, `-m sim` or `-m gpu`. TILE_BIN names the folder of the tools,
and TILE_SEED the simulator's random seed. TILE_SIM_FLAGS holds further flags for the leg "sim".
"""

import contextlib
import ctypes
import os
import random
import shlex
from functools import cache

import numpy as np
import pytest

from .device import Device, Runner

# The flags of each leg. Its name starts with its device.
LEGS = {
    "interp": [],
    "sim": shlex.split(os.environ.get("TILE_SIM_FLAGS", "")),
    "gpu": [],
    "gpu_native": ["--abi=native"],
    "gpu_sm80": ["--arch=sm_80"],
}
EXTRA_LEGS = {
    "sim_sm80": ["--arch=sm_80"],
    "sim_sm120": ["--arch=sm_120"],
    "sim_tcgen05": ["--arch=sm_100", "--pipeline-options=tcgen05=true"],
    # TMA with mma.sync, as on Blackwell.
    "gpu_mma_sync": ["--pipeline-options=wgmma=false"],
    "sim_native": ["--abi=native"],
    "sim_seed": [],
    "sim_o0": ["-O0"],
}
# For the tests that name them.
NAMED_LEGS = {"sim_sm89": ["--arch=sm_89"], "gpu_sm89": ["--arch=sm_89"]}
MARKERS = {
    "interp": "runs on the interpreter",
    "sim": "runs on the simulator",
    "gpu": "needs a GPU",
    "every_target": "is also simulated for other targets, the native convention, -O0 and a seed",
    "legs": "runs only on the legs that it names",
    "interp_only": "uses what only the interpreter can run",
    "gpu_only": "uses what only a GPU can run",
}
CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_NO_DEVICE = 34, 100


@cache
def gpu_architecture():
    """Such as "sm_90"; None with no GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    result = driver.cuInit(0)
    if result in (CUDA_ERROR_STUB_LIBRARY, CUDA_ERROR_NO_DEVICE):
        return None
    assert result == 0, f"the driver is there, but cuInit fails with error {result}"
    major, minor = ctypes.c_int(), ctypes.c_int()
    assert driver.cuDeviceComputeCapability(*map(ctypes.byref, (major, minor)), 0) == 0
    return f"sm_{major.value}{minor.value}"


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_generate_tests(metafunc):
    if "device" not in metafunc.fixturenames:
        return
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    legs = [*LEGS, *(EXTRA_LEGS if "every_target" in marks else [])]
    for device in ("interp", "gpu"):
        if f"{device}_only" in marks:
            legs = [leg for leg in legs if leg.startswith(device)]
    if named := metafunc.definition.get_closest_marker("legs"):
        legs = named.args
    cases = [
        pytest.param(leg, marks=getattr(pytest.mark, leg.split("_")[0])) for leg in legs
    ]
    metafunc.parametrize("device", cases, indirect=True)


@pytest.fixture
def gpu():
    return gpu_architecture() or pytest.skip("no GPU")


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    with contextlib.closing(
        Runner(tmp_path_factory.mktemp("runner") / "stderr")
    ) as shared:
        yield shared


@pytest.fixture
def device(request, tmp_path, runner):
    leg = request.param
    flags = [f"--device={leg.split('_')[0]}", *(LEGS | EXTRA_LEGS | NAMED_LEGS)[leg]]
    if leg.startswith("gpu"):
        architecture = request.getfixturevalue("gpu")
        flags += [f"--assemble-for={architecture}"] * leg.startswith("gpu_sm")
    if leg == "sim_seed":
        flags.append(f"--seed={os.environ.get('TILE_SEED') or random.getrandbits(32)}")
    # Overflow and NaN are among the answers.
    with np.errstate(all="ignore"):
        yield Device(flags, tmp_path, runner)
