"""Calls whole functions through `tile-run --function`."""

import subprocess

import numpy as np

from .device import TOOLS
from .elements import element_of


def type_of(array, dynamic=False):
    sizes = ["?" if dynamic else size for size in array.shape]
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{element_of(array)}>"


def function(arguments, results, body):
    """The arguments are %a, %b, ..., the results %r0, %r1, ..."""
    named = ", ".join(f"%{name}: {kind}" for name, kind in zip("abcdef", arguments))
    names = ", ".join(f"%r{number}" for number in range(len(results)))
    kinds = ", ".join(results)
    return (
        f"func.func @f({named}) -> ({kinds}) {{\n{body}\nreturn {names} : {kinds}\n}}"
    )


def launch(device, text, arguments):
    path = device.folder / "program.mlir"
    path.write_text(text)
    command = [str(TOOLS / "tile-run"), str(path), "--function=f", *device.flags]
    command += [f"--save={device.folder}", "--"]
    for number, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            np.save(device.folder / f"in{number}.npy", argument)
            argument = device.folder / f"in{number}.npy"
        command.append(str(argument))
    return device.runner.run(command)


def check(device, text, arguments, results, bound=0):
    """Compares the results of @f, by their absolute error."""
    __tracebackhide__ = True
    process = launch(device, text, arguments)
    assert process.returncode == 0, process.stderr
    for number, wanted in enumerate(results):
        got = np.load(device.folder / f"result{number}.npy")
        assert got.shape == np.shape(wanted)
        np.testing.assert_allclose(got.astype(float), wanted, rtol=0, atol=bound)


def partition(text):
    command = [TOOLS / "tile-opt", "--tile-partition-linalg"]
    return subprocess.check_output(command, input=text, text=True)


def list_kernels(text):
    """What kind each kernel of the sequence is."""
    lines = partition(text).splitlines()
    names = [line.split("@")[1].split("(")[0] for line in lines if "tile.entry" in line]
    return [name.split("_")[1] for name in names if not name.endswith("aligned")]
