"""Runs a kernel of cuTile Python on a device, through its bytecode."""

import subprocess

import numpy as np
import pytest

from .device import TOOLS
from .elements import element_of
from .kernel import Buffer, filler

ct = pytest.importorskip("cuda.tile")
cutile_export = pytest.importorskip("cutile_export")


def given(data):
    return Buffer(data, element_of(data), "an input")


def result(want, element, start=None, **tolerance):
    buffer = Buffer(
        filler(want.shape, element) if start is None else start, element, "a result"
    )
    buffer.expect(want, **tolerance)
    return buffer


def check(device, kernel, grid, *arguments, remark=None):
    """Like a launch, this tells the compiler which arrays have aligned rows.

    On Hopper the kernel must get `remark`. A one-element tuple is a constant.
    """
    parameters, flat = [], []
    for argument in arguments:
        if isinstance(argument, tuple):
            parameters += argument
            continue
        if not isinstance(argument, Buffer):
            parameters.append(ct.int32 if isinstance(argument, int) else ct.float32)
            flat.append(argument)
            continue
        data = argument.data = np.ascontiguousarray(argument.data)
        dtype = getattr(ct, "bool_" if data.dtype == bool else data.dtype.name)
        aligned = all(stride % 16 == 0 for stride in data.strides[:-1])
        parameters.append(cutile_export.array(dtype, data.ndim, aligned=aligned))
        flat += [
            argument,
            *data.shape,
            *(stride // data.itemsize for stride in data.strides),
        ]
    bytecode = cutile_export.export(kernel, *parameters)
    if remark and device.flags[0] == "--device=interp":
        command = [
            TOOLS / "tile-translate",
            "--tile-to-ptx",
            "--remarks",
            *device.flags[1:],
        ]
        process = subprocess.run(
            command, input=bytecode, capture_output=True, check=True
        )
        assert remark in process.stderr.decode()
    return device.check_program(bytecode, grid, flat)
