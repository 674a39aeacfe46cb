"""Writes Tile IR bytecode op by op, with the encoder of cuTile Python."""

import inspect
import sys
from contextlib import contextmanager

from cuda.tile import _bytecode as bc

DYNAMIC = bc.DYNAMIC_SHAPE
SIMPLE_TYPES = {
    name.lower(): member for name, member in bc.SimpleType.__members__.items()
}


class Module:
    """Types are written as `"f32"`, `"4x8xf32"`, `"4x*f32"` for pointers, or `"token"`."""

    def __init__(self, writer):
        self.writer = writer
        self.types = writer.type_table
        self.minor = writer.version.minor()

    def element(self, text):
        if text.startswith("*"):
            return self.types.pointer(self.element(text[1:]), bc.PtrAttr.Missing)
        return self.types.simple(SIMPLE_TYPES[text.lower()])

    def type(self, text):
        if isinstance(text, list):
            return [self.type(item) for item in text]
        if not isinstance(text, str):
            return text
        if text == "token":
            return self.types.Token
        *shape, element = text.split("x")
        return self.types.tile(self.element(element), [int(side) for side in shape])

    def location(self, line):
        table = self.writer.debug_attr_table
        file = table.file("kernel.py", "src")
        scope = table.subprogram(
            file, 1, "kernel", "kernel", table.compile_unit(file), 1
        )
        return table.loc(scope, "src/kernel.py", line, 4)

    @contextmanager
    def kernel(self, name, *parameters, hints=None, entry=True):
        """Gives a `Kernel` and its parameters, and ends it with `return`."""
        types = self.type(list(parameters))
        with self.writer.function(
            name, types, [], entry, hints or {}, self.location(1)
        ) as built:
            kernel = Kernel(self, built.code_builder)
            yield kernel, *built.parameters
            kernel.Return([])


class Kernel:
    """`kernel.AddI("i32", a, b, overflow)` calls `encode_AddIOp`."""

    def __init__(self, module, code):
        self.module = module
        self.code = code

    def __getattr__(self, name):
        encode = getattr(bc, f"encode_{name}Op")

        def write(*args):
            names = list(inspect.signature(encode).parameters)[1:]
            pairs = zip(names, args, strict=True)
            return encode(
                self.code,
                *(self.module.type(a) if "type" in n else a for n, a in pairs),
            )

        return write

    def at_line(self, line):
        self.code.cur_debug_attr = self.module.location(line)

    def i32(self, value):
        return self.Constant("i32", value.to_bytes(4, "little", signed=True))

    def block(self, op, *arguments):
        return op.new_block(self.module.type(list(arguments)))


def write_module(fill, version="13.5", functions=1):
    """The bytecode of a module, to which `fill(module)` adds this many functions."""
    data = bytearray()
    number = bc.BytecodeVersion["V_" + version.replace(".", "_")]
    with bc.write_bytecode(functions, data, number) as writer:
        fill(Module(writer))
    return bytes(data)


def write_to_stdout(*kernels):
    """For lit tests, whose first argument is the version. Each function adds one kernel."""

    def fill(module):
        for add_kernel in kernels:
            add_kernel(module)

    sys.stdout.buffer.write(write_module(fill, sys.argv[1], len(kernels)))
