"""Bytecode that is damaged, absurd or unsupported gets a clear error."""

import random
import re
import subprocess
from contextlib import ExitStack

import pytest
from cuda.tile import _bytecode as bc
from cuda.tile._bytecode import attribute
from tileir_writer import write_module

WEAK = bc.MemoryOrderingSemantics.WEAK


def run_import(data):
    command = ["tile-translate", "--import-tileir"]
    return subprocess.run(
        command, input=data, capture_output=True, timeout=30, check=False
    )


def error_of(data):
    result = run_import(data)
    assert (result.returncode, result.stdout) == (1, b"")
    return result.stderr.decode()


def with_body(body):
    """A kernel with one i1 and one i32 parameter, whose ops are on line 7."""

    def fill(module):
        with module.kernel("kernel", "i1", "i32") as (k, condition, n):
            k.at_line(7)
            body(k, condition, n)

    return write_module(fill)


def raw_op(k, *numbers):
    k.code.buf.extend(numbers)
    k.code.new_op(0)


def raw_type(k, *numbers):
    return k.module.types[bytes(numbers)]


def in_region(k, op, arguments, body):
    with k.block(op, *arguments):
        body()


def in_for(k, n, body, arguments=("i32",)):
    in_region(k, k.For([], n, n, n, [], False), arguments, body)


def nested_loops(k, _, n):
    with ExitStack() as blocks:
        for _ in range(20_000):
            blocks.enter_context(k.block(k.Loop([], [])))


def many_early_returns(k, condition, _):
    for _ in range(5000):
        op = k.If([], condition)
        in_region(k, op, [], lambda: k.Return([]))
        in_region(k, op, [], lambda: k.Yield([]))


def nested_attribute(k, *_):
    nested = bc.Bool(True)
    for _ in range(100):
        nested = attribute.AttributeArray([nested])
    k.Reduce([], [], 0, [nested])


def multicast_pointer(k):
    types = k.module.types
    return types.tile(types.pointer(types.F32, bc.PtrAttr.Multicast), [])


BAD_OPS = {
    "'multimem_store_view_tko' is not supported": lambda k, c, n: (
        k.MultimemStoreViewTko("token", n, n, [], None, WEAK, None, [])
    ),
    "type f8E5M3FNU is not supported": lambda k, c, n: k.Constant("4xf8E5M3FNU", b"\0"),
    "multicast pointers are not supported": lambda k, c, n: k.IntToPtr(
        multicast_pointer(k), n
    ),
    "'divi' does not support rounding mode 0": lambda k, c, n: k.DivI(
        "i32", n, n, bc.Signedness.Signed, bc.RoundingMode.NEAREST_EVEN
    ),
    "'tanh' does not support rounding mode 6": lambda k, c, n: k.TanH(
        "f32", k.Bitcast("f32", n), bc.RoundingMode.NEAREST_INT_TO_ZERO
    ),
    "unknown opcode 30": lambda k, c, n: raw_op(k, 30),
    "more than 64 bits": lambda k, c, n: raw_op(k, *[0xFF] * 11),
    "'addi' has an unknown overflow, 9": lambda k, c, n: raw_op(k, 3, 1, 9, 1, 1),
    "'rsqrt' has unknown flags 2": lambda k, c, n: raw_op(k, 93, 1, 2, 1),
    "announces 4294967295 items": lambda k, c, n: raw_op(
        k, 60, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F
    ),
    "'for' has too few operands": lambda k, c, n: raw_op(k, 41, 0, 0, 1, 1),
    r"'loop' must have 1 region": lambda k, c, n: raw_op(k, 65, 0, 0, 2),
    "uses value 2, which is not defined": lambda k, c, n: k.AbsI("i32", bc.Value(2)),
    "a type at index 99": lambda k, c, n: k.Iota(bc.TypeId(99)),
    "contains itself": lambda k, c, n: k.Iota(raw_type(k, 13, len(k.module.types), 0)),
    "tag 77 is not the type of a value": lambda k, c, n: k.Iota(raw_type(k, 77)),
    "side 3 is not a power of two": lambda k, c, n: k.Iota("3xi32"),
    "more than 16777216 elements": lambda k, c, n: k.Iota(f"{2**40}x{2**40}xi32"),
    "rank 65 is above the limit": lambda k, c, n: k.Iota("1x" * 65 + "i32"),
    "constant of type .* has 8 bytes": lambda k, c, n: k.Constant("4xi32", bytes(8)),
    "a constant cannot have type": lambda k, c, n: k.Constant("token", bytes(8)),
    "attributes nest deeper": nested_attribute,
    "regions nest deeper than the limit of 200$": nested_loops,
    "one for each early exit": many_early_returns,
    "'yield' is not allowed here": lambda k, c, n: in_for(k, n, lambda: k.Yield([])),
    "'break' is not allowed here": lambda k, c, n: in_for(k, n, lambda: k.Break([])),
    "operands of 'continue' have types": lambda k, c, n: in_for(
        k, n, lambda: k.Continue([n])
    ),
    "arguments of a region have types": lambda k, c, n: in_for(
        k, n, lambda: k.Continue([]), ()
    ),
    "a block does not end with": lambda k, c, n: in_for(k, n, lambda: k.i32(0)),
    "'return' follows the end of its block": lambda k, c, n: k.Return([]),
    "'arith.andi' op requires the same type": lambda k, c, n: k.AndI("i32", c, n),
}


@pytest.mark.parametrize("message", BAD_OPS)
def test_bad_op_is_reported_at_its_line(message):
    error = error_of(with_body(BAD_OPS[message]))
    assert re.search(f"src/kernel.py:7:4: error: .*{message}", error, re.MULTILINE), (
        error
    )


@pytest.mark.parametrize(
    ("type", "data", "elements"),
    [
        ("2xi4", b"\xf1\x72", "[1, 2]"),
        ("2xi4", b"\xf1\x71", "1"),
        ("2xtf32", b"\x00\xfc\xf9\x00\x00\x82", "[1.000000e+00, 2.000000e+00]"),
        ("2xi1", b"\xfd", "[true, false]"),
        ("16xi1", b"\xff\xff", "true"),
    ],
)
def test_spare_bits_of_a_constant_are_ignored(type, data, elements):
    printed = run_import(with_body(lambda k, *_: k.Constant(type, data))).stdout
    assert f"dense<{elements}> : tensor<{type}>" in printed.decode()


def test_cycle_of_call_sites():
    def body(k, *_):
        table = k.module.writer.debug_attr_table
        itself = bc.DebugAttrId(len(table) + 1)
        k.code.cur_debug_attr = table.call_site(itself, itself)

    assert "call sites form a cycle" in error_of(with_body(body))


def test_call_sites_that_double_at_each_level():
    def body(k, *_):
        for _ in range(100):
            site = k.code.cur_debug_attr
            k.code.cur_debug_attr = k.module.writer.debug_attr_table.call_site(
                site, site
            )
        k.Iota("3xi32")

    assert "src/kernel.py:7:4: error: tile side 3" in error_of(with_body(body))


def sample(k, condition, n):
    loop = k.For(["4xi32"], n, n, n, [k.Iota("4xi32")], False)
    with k.block(loop, "i32", "4xi32") as (_, row):
        branch = k.If([], condition)
        in_region(k, branch, [], lambda: k.Continue([row]))
        in_region(k, branch, [], lambda: k.Yield([]))
        k.Continue([k.Assume("4xi32", k.Constant("4xi32", bytes(16)), bc.DivBy(2))])
    total = k.Reduce(["i32"], loop.done(), 0, [bc.Integer.create_i32(0)])
    with k.block(total, "i32", "i32") as pair:
        k.Yield([k.OrI("i32", *pair)])
    k.PrintTko("token", total.done(), None, "%d")


SAMPLE = with_body(sample)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"module {}", "not Tile IR bytecode"),
        (SAMPLE[:8] + bytes([13, 7]) + SAMPLE[10:], "version 13.7 is not supported"),
        (SAMPLE[:8] + bytes([13, 0]) + SAMPLE[10:], "write 13.1 to 13.6"),
        (SAMPLE[:8] + bytes([14, 1]) + SAMPLE[10:], "version 14.1 is not supported"),
        (SAMPLE[:10] + b"\1" + SAMPLE[11:], "uses preview features"),
        (SAMPLE + b"\r\n", "the file has 2 bytes too many"),
        (SAMPLE[:12] + b"\0", "section is missing"),
        (SAMPLE[:-1] + b"\x09\0\0", "section 9 is unknown or repeated"),
        (SAMPLE[:-1] + b"\x01\0\0", "section 1 is unknown or repeated"),
        (SAMPLE[:12] + b"\x81\0\0", "alignment 0 is not a power of two"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_container(data, message):
    assert message in error_of(data)


def test_truncated_file():
    for length in range(8, len(SAMPLE), 37):
        assert "the file ends too early" in error_of(SAMPLE[:length])


def test_changed_bytes_never_crash():
    assert run_import(SAMPLE).returncode == 0
    generator = random.Random(0)
    for _ in range(60):
        data = bytearray(SAMPLE)
        data[generator.randrange(12, 140)] = generator.choice(
            [0, 1, 2, 3, 5, 0x7F, 0xFF]
        )
        result = run_import(data)
        assert (result.returncode, b"error: " in result.stderr) in [
            (0, False),
            (1, True),
        ]
