"""Users in C and C++, machines with no usable driver, and the type stub."""

import ast
import json
import os
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import tile_mlir
from mock_driver import BUILD, make_cubin


def run(*command, **environment):
    result = subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def run_user(name, folder):
    (folder / "k.cubin").write_bytes(make_cubin())
    return run(
        BUILD / "test/Runtime" / name, folder / "k.cubin", MOCK_KERNELS="scale 8 4"
    )


def test_c(tmp_path):
    assert [line.strip() for line in run_user("runtime-c-user", tmp_path)] == [
        "stream: 0",
        "null cubin: 1 `cubin` is null",
        "load: 0",
        "null name: 1 `name` is null",
        "kernel: 0",
        "kind: 1 there is no memory kind 3",
        "allocate: 0",
        "copy: 1 a copy of 64 bytes has a null address",
        "launch: 0",
        "count: 1 `scale` takes 2 arguments, and 1 were given",
        "null stream: 1 `stream` is null",
        "null config: 1 `config` is null",
        "null kernel: 1 `kernel` is null",
        "null arguments: 1 `arguments` is null",
        "cluster: 1 the cluster (3, 1, 1) does not divide the grid (4, 1, 1)",
        "grid: 1 the grid (4, 0, 1) is not within (1, 1, 1) to (2147483647, 65535, 65535)",
        "flags: 1 the launch flags 4 hold an unknown bit",
        "null value: 1 argument 1 of `scale` has no value",
        "free: 0",
    ]


def test_cpp_threads_launch_and_leak_nothing(tmp_path):
    log = [json.loads(line) for line in run_user("runtime-cpp-user", tmp_path)]
    launches = Counter(call[-1][1] for call in log if call[0] == "cuLaunchKernelEx")
    assert launches == {struct.pack("i", thread).hex(): 100 for thread in range(8)}
    limits = [call[2] for call in log if call[0] == "cuFuncSetAttribute"]
    assert limits == sorted(set(limits))
    assert [call[0] for call in log].count("cuModuleGetFunction") == 1


WITHOUT_DEVICE = """
import tile_mlir
assert tile_mlir.LaunchConfig(1, cluster=(3, 3, 3)).grid == (3, 3, 3)
for attempt in range(2):
    try:
        tile_mlir.Device()
    except tile_mlir.NoDeviceError as error:
        print(error)
"""


def explain_missing_device(**environment):
    first, second = run(sys.executable, "-c", WITHOUT_DEVICE, **environment)
    assert first == second
    return first


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"MOCK_INIT_RESULT": "100"}, "cuInit failed with CUDA_ERROR_NO_DEVICE"),
        ({"MOCK_INIT_RESULT": "34"}, "`stubs` folder"),
        ({"MOCK_DEVICE_COUNT": "0"}, "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_no_device(environment, expected):
    assert expected in explain_missing_device(**environment)


@pytest.mark.parametrize("result", ["1", "46", "803", "999"])
def test_a_driver_that_does_not_start_is_no_missing_device(result):
    script = WITHOUT_DEVICE.replace("NoDeviceError", "CudaError")
    script = script.replace("print(error)", "print(type(error).__name__)")
    assert run(sys.executable, "-c", script, MOCK_INIT_RESULT=result)[0] == "CudaError"
    process = subprocess.run(
        [BUILD / "bin/tile-run", "-", "--grid=1"],
        input="tile.entry @k() { tile.return }",
        env=os.environ | {"MOCK_INIT_RESULT": result},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 1 and "cuInit failed" in process.stderr


def test_no_driver():
    probe = [sys.executable, "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]
    if subprocess.run(probe, env={}, capture_output=True, check=False).returncode == 0:
        pytest.skip("this machine has a driver")
    assert "no NVIDIA driver" in explain_missing_device(LD_LIBRARY_PATH="")


def test_a_driver_that_lacks_functions(tmp_path):
    (tmp_path / "libcuda.so.1").write_bytes(
        (BUILD / "lib/libTileRuntime.so").read_bytes()
    )
    assert "too old" in explain_missing_device(LD_LIBRARY_PATH=str(tmp_path))


def test_the_stub_names_what_the_extension_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse(Path(tile_mlir.__file__).with_name("_runtime.pyi").read_text())
    named = {node.name: node for node in stub.body if hasattr(node, "name")}
    assert public(named) == public(vars(tile_mlir._runtime)) <= set(tile_mlir.__all__)
    for name in public(named) - {"launch"}:
        members = [node.name for node in named[name].body if hasattr(node, "name")]
        assert public(members) == public(vars(getattr(tile_mlir, name))), name
