# What NVIDIA's own writer and cutile-rs do differently from cuTile Python.
# RUN: %python %s 13.3 | %import --mlir-print-debuginfo --mlir-print-local-scope \
# RUN:   | FileCheck %s

from cuda.tile import _bytecode as bc
from cuda.tile._bytecode import writer
from tileir_writer import write_to_stdout

# There may be no debug section, and a section may name the producer.
writer._write_debug_info_section = lambda ids, table, data: data.extend([7, 1, 0])


# CHECK-LABEL: tile.entry @padded
def padded(module):
    with module.kernel("padded") as (k,):
        # Rust extends the sign of an integer attribute to 64 bits.
        lowest = bc.Integer(module.types.I32, 64, -(2**31))
        op = k.Reduce(["i32"], [k.Iota("4xi32")], 0, [lowest])
        with k.block(op, "i32", "i32") as pair:
            k.Yield([k.MaxI("i32", *pair, bc.Signedness.Signed)])
        # CHECK: tile.iota : tensor<4xi32> loc(unknown)
        # CHECK: identities = [-2147483648 : i32]
    # The function section ends with filler.
    module.writer._buf.extend(b"\xcb" * 5)


write_to_stdout(padded)
