"""Steers Inputs/MockDriver.cpp, and writes cubins and launch records for it."""

import contextlib
import ctypes
import json
import os
import struct
from pathlib import Path
from types import SimpleNamespace

from tile_mlir import Device, Module

BUILD = Path(os.environ["TILE_MOCK_BUILD"])

# Each TileRtType in order, with its size.
TYPE_BYTES = {"?": 1, "ptr": 8, "i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8}
TYPE_BYTES |= {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "tf32": 4, "e4m3": 1, "e5m2": 1}
TYPES = list(TYPE_BYTES)


def words(*values):
    return struct.pack(f"<{len(values)}q", *values)


def counted(values):
    return words(len(values), *values)


def tensor_map(base, box, sizes, strides, element_type=9, swizzle=128):
    return (
        words(element_type, swizzle, base)
        + counted(box)
        + counted(sizes)
        + counted(strides)
    )


def make_record(
    types,
    threads=128,
    shared=0,
    cooperative=0,
    persistent=0,
    maps=(),
    name=b"k",
    cluster=1,
    uses_pdl=0,
    max_blocks=0,
    written=(),
):
    """The record of one kernel. A type is a name, or `ptr:NAME`.

    `written` holds the numbers of the parameters that the kernel writes through.
    """
    record = words(3, 1, len(name)) + name
    record += words(threads, shared, cooperative, persistent, len(types))
    for number, text in enumerate(types):
        own, _, pointee = text.partition(":")
        record += words(TYPES.index(own), TYPES.index(pointee or "?"), TYPE_BYTES[own])
        record += words(number in written)
    record += words(len(maps)) + b"".join(maps)
    return record + words(cluster, uses_pdl, max_blocks)


def make_cubin(record=None, sm=90):
    """An ELF file of a string table, a symbol table and the record, with no code."""
    names = b"\0__tile_launch_record\0"
    symbols = bytes(24)
    if record is not None:
        symbols += struct.pack("<IBBHQQ", 1, 0x11, 0, 3, 0, len(record))
    body, table = b"", bytes(64)
    for kind, contents in [(3, names), (2, symbols), (1, record or b"")]:
        table += struct.pack(
            "<IIQQQQIIQQ", 0, kind, 0, 0, 64 + len(body), len(contents), 1, 0, 1, 0
        )
        body += contents
    header = b"\x7fELF\2\1\1\x41\x08".ljust(16, b"\0") + struct.pack(
        "<HHIQQQIHHHHHH", 2, 190, 1, 0, 0, 64 + len(body), sm << 8, 64, 56, 0, 64, 4, 1
    )
    return header + body + table


class MockDriver:
    def __init__(self):
        self.library = ctypes.CDLL("libcuda.so.1")
        self.library.mockTakeLog.restype = ctypes.c_char_p
        self.library.mockEndCapture.restype = ctypes.c_void_p

    @contextlib.contextmanager
    def busy(self):
        """Meanwhile the GPU reaches no event."""
        self.library.mockSetBusy(1)
        try:
            yield
        finally:
            self.library.mockSetBusy(0)

    @contextlib.contextmanager
    def capture(self, stream):
        """Gives a function that destroys the graph afterwards."""
        handle, graph = ctypes.c_void_p(stream.handle), ctypes.c_void_p()
        self.library.mockBeginCapture(handle)
        try:
            yield lambda: self.library.mockDestroyGraph(graph)
        finally:
            graph.value = self.library.mockEndCapture(handle)

    def count_alive(self):
        return self.library.mockCountAlive()

    def fail_once(self, call, result):
        self.library.mockFailOnce(call.encode(), result)

    def take_log(self, *calls):
        """The calls since the last look, or those with the given names."""
        log = [json.loads(line) for line in self.library.mockTakeLog().splitlines()]
        return [entry for entry in log if not calls or entry[0] in calls]

    def take_launch(self):
        [[_, name, stream, grid, block, shared, flat, values]] = self.take_log(
            "cuLaunchKernelEx"
        )
        return SimpleNamespace(
            name=name,
            stream=stream,
            grid=tuple(grid),
            block=tuple(block),
            shared=shared,
            attributes={
                flat[i]: tuple(flat[i + 1 : i + 4]) for i in range(0, len(flat), 4)
            },
            arguments=[bytes.fromhex(value) for value in values],
        )

    def load(self, cubin, kernels, device=0):
        """`kernels` maps the names that the driver will report to parameter sizes."""
        lines = [" ".join([name, *map(str, sizes)]) for name, sizes in kernels.items()]
        self.library.mockSetKernels("\n".join(lines).encode())
        return Module(cubin, Device(device))

    def foreign_kernel(self, *sizes, device=0):
        return self.load(
            make_cubin(sm=90 - 10 * device), {"k": sizes}, device
        ).get_kernel("k")

    def tile_kernel(self, *types, **fields):
        sizes = [TYPE_BYTES[text.partition(":")[0]] for text in types]
        sizes += [128] * len(fields.get("maps", ())) + [4] * 3 * fields.get(
            "persistent", 0
        )
        return self.load(
            make_cubin(make_record(types, **fields)), {"k": sizes}
        ).get_kernel("k")
