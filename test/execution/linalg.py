"""Writes functions of linalg ops, and runs them in the convention of --convert-linalg-to-tile."""

import subprocess

import numpy as np

from .device import TOOLS
from .elements import DTYPES, element_of
from .kernel import Buffer, filler, listed


def tensor(rank, element="f32"):
    return f"tensor<{'?x' * rank}{element}>"


def generic(indices, inputs, outputs, body):
    """`indices` is as for einsum: "ij,j->i". Operands are "%name: type"; the body sees their
    elements as %in0, %in1, ... and %out0, ..."""
    reads, writes = (side.split(",") for side in indices.split("->"))
    reads = reads[: len(inputs)]
    loops = list(dict.fromkeys(filter(str.isalpha, indices)))
    maps = [f"affine_map<({listed(loops)}) -> ({listed(x)})>" for x in reads + writes]
    kinds = ['"parallel"' if loop in writes[0] else '"reduction"' for loop in loops]
    clauses, elements = "", []
    for kind, operands in (("in", inputs), ("out", outputs)):
        names, types = ([x.split(": ")[part] for x in operands] for part in (0, 1))
        clauses += f" {kind}s({listed(names)} : {listed(types)})" * bool(operands)
        elements += [
            f"%{kind}{n}: {x.rstrip('>').split('<')[-1].split('x')[-1]}"
            for n, x in enumerate(types)
        ]
    results = f" -> ({listed(types)})" * types[0].startswith("tensor")
    return (
        f"linalg.generic {{indexing_maps = [{listed(maps)}], iterator_types = [{listed(kinds)}]}}"
        f"{clauses} {{\n^bb0({listed(elements)}):\n{body}\n}}{results}"
    )


def given(data, becomes=None, **tolerance):
    """An array argument, and what the kernel should leave in it if it writes there."""
    buffer = Buffer(np.array(data, order="C"), element_of(data), "an argument")
    if becomes is not None:
        buffer.expect(becomes, **tolerance)
    return buffer


def result(want, element="f32", **tolerance):
    buffer = Buffer(filler(np.shape(want), element), element, "a result")
    buffer.expect(want, **tolerance)
    return buffer


def rounded(values, element):
    return np.asarray(values).astype(DTYPES[element]).astype(np.float64)


def convert(text, options=""):
    process = subprocess.run(
        [TOOLS / "tile-opt", f"--convert-linalg-to-tile={options}"],
        input=text,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def spread(arguments):
    """Each array as its pointer, sizes and strides. A tuple is passed as it is."""
    parameters = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            argument = given(argument)
        if isinstance(argument, Buffer):
            shape = argument.data.shape
            strides = [int(np.prod(shape[n + 1 :])) for n in range(len(shape))]
            argument = (argument, *shape, *strides)
        parameters += argument if isinstance(argument, tuple) else [argument]
    return parameters


def check(device, text, *arguments, grid=(2, 2), options=None):
    """With no options, tile-run reads the linalg ops itself."""
    __tracebackhide__ = True
    program = text if options is None else convert(text, options)
    device.check_program(program, grid, spread(arguments))
