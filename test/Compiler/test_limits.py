"""Input past a limit is refused quickly and in little memory; input at it is taken."""

import functools
import random
import resource
import subprocess
from pathlib import Path

import mlir_bytecode as mlirbc
import pytest
from front_doors import DOORS, MLIR_DOORS, assert_refused, output_of, run
from tileir_writer import write_module

DEEP = 100_000
MAX_OPS = 500_000
# A tool that took the input would pass these many times over. One that refuses it stays far below.
CAPS = [f"--data={512 << 20}", "--cpu=60"]


def assert_refused_quickly(command, message, **options):
    def measure():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = measure()
    result = run(command, limits=CAPS, **options)
    print(f"refused in {measure() - start:.2f} s")
    assert_refused(result, message)
    assert len(result.stderr) < 10_000


def kernel(body, name="k"):
    return (
        f"tile.entry @{name}(%p: !tile.ptr<i32>, %c: i1, %n: i32) {{\n"
        f"{body}\ntile.return\n}}\n"
    )


def chain(sigil, first, next, count):
    lines = [f"{sigil}a0 = {first}"]
    lines += [
        f"{sigil}a{n + 1} = " + next.replace("@", f"{sigil}a{n}") for n in range(count)
    ]
    return "\n".join([*lines, f"module attributes {{my.value = {sigil}a{count}}} {{}}"])


def calls(levels, width, kernels=1):
    """Each function calls the one below it `width` times."""
    text = "func.func private @f0() { return }\n"
    for level in range(1, levels + 1):
        body = f"call @f{level - 1}() : () -> ()\n" * width
        text += f"func.func private @f{level}() {{ {body} return }}\n"
    call = f"func.call @f{levels}() : () -> ()"
    return text + "".join(kernel(call, f"k{number}") for number in range(kernels))


def with_attributes(attributes):
    """MLIR bytecode whose module holds the last of `attributes`."""
    last = len(attributes) + 1
    return mlirbc.write(
        mlirbc.module(attributes=last + 1), [*attributes, mlirbc.dictionary(last)]
    )


TOO_DEEP = "nested more than 512 deep"
TOO_MANY_OPS = "more than 500000 ops"
TOO_MANY_VALUES = "values more than 4000000 times"
TOO_MANY_PARTS = "expands to more than 16777216 parts"
TOO_MANY_OPERATORS = "an affine expression has more than 512 operators"
TOO_LONG = "a number or a shape is longer than 1024 bytes"
TOO_MANY_CALLS = "calls add more than 250000 ops"
DAMAGED = "the MLIR bytecode is damaged, or far past the limits"
MLIR_CASES = {
    "regions": (lambda: "module {\n" * DEEP + "}" * DEEP, ":513:8: error: input is"),
    "generic regions": (lambda: '"builtin.module"() ({\n' * DEEP, TOO_DEEP),
    "attributes": (lambda: "#a = " + "[" * DEEP + "]" * DEEP, TOO_DEEP),
    "types": (lambda: "!t = " + "tuple<" * DEEP + ">" * DEEP, TOO_DEEP),
    "function types": (lambda: "!t = " + "() -> (" * DEEP + ")" * DEEP, TOO_DEEP),
    "locations": (lambda: "#l = loc(" + '"a"(' * DEEP, TOO_DEEP),
    "attribute aliases": (lambda: chain("#", "1", "[@]", DEEP), TOO_DEEP),
    "type aliases": (lambda: chain("!", "i1", "tuple<@>", DEEP), TOO_DEEP),
    "dashed aliases": (
        lambda: chain("#", "1", "[@]", DEEP).replace("#a", "#a-"),
        TOO_DEEP,
    ),
    "aliases over two lines": (lambda: chain("!", "i1", "tuple\n<@>", DEEP), TOO_DEEP),
    "doubling aliases": (lambda: chain("#", "1", "[@, @]", 64), TOO_MANY_PARTS),
    "affine map": (
        lambda: "#m = affine_map<(i) -> (" + "-" * DEEP + "i)>",
        TOO_MANY_OPERATORS,
    ),
    "affine operands": (
        lambda: kernel("%x = affine.load %m[%i" + " mod 3" * DEEP + "]"),
        TOO_MANY_OPERATORS,
    ),
    "number": (lambda: "#a = " + "9" * 10**7, TOO_LONG),
    "shape": (lambda: "!t = tensor<?x" + "1x" * 10**6 + "i1>", TOO_LONG),
    "ops": (lambda: kernel("tile.make_token\n" * MAX_OPS), TOO_MANY_OPS),
    "generic ops": (
        lambda: kernel('"tile.make_token"() : () -> !tile.token\n' * MAX_OPS),
        TOO_MANY_OPS,
    ),
    "values": (lambda: kernel("tile.join_tokens " + "%t," * 10**7), TOO_MANY_VALUES),
    "tile": (
        lambda: kernel(f"%x = tile.iota : tensor<{2**25}xi32>"),
        "at most 2^24 elements",
    ),
    "product with no maps": (
        lambda: (
            "%b = linalg.matmul indexing_maps = [] ins(%a, %a : T, T) outs(%a : T) -> T\n%a = ub.poison : T".replace(
                "T", "tensor<4x4xf32>"
            )
        ),
        "'linalg.matmul' needs 3 indexing maps, but has 0",
    ),
    "doubling calls": (lambda: calls(100, 2), TOO_MANY_CALLS),
    "calls of many kernels": (lambda: calls(14, 2, kernels=1000), TOO_MANY_CALLS),
    "bytecode regions": (
        lambda: mlirbc.write(mlirbc.module(1) * 513 + mlirbc.module()),
        TOO_DEEP,
    ),
    "bytecode regions beyond the reader's stack": (
        lambda: mlirbc.write(mlirbc.module(1) * DEEP + mlirbc.module()),
        "far past the limits on its size and nesting",
    ),
    "bytecode regions, cut short": (
        lambda: mlirbc.write(mlirbc.module(1) * DEEP),
        "cannot read '",
    ),
    "bytecode attributes": (
        lambda: with_attributes([mlirbc.array(n + 1) for n in range(1000)]),
        TOO_DEEP,
    ),
    "bytecode attributes as text": (
        lambda: with_attributes(["[" * DEEP + "]" * DEEP]),
        DAMAGED,
    ),
    "bytecode doubling attributes": (
        lambda: with_attributes([mlirbc.array(n + 1, n + 1) for n in range(64)]),
        TOO_MANY_PARTS,
    ),
    "bytecode attribute in itself": (
        lambda: with_attributes([mlirbc.array(2)]),
        DAMAGED,
    ),
    "bytecode false count": (
        lambda: with_attributes([mlirbc.numbers(0, 2**31)]),
        DAMAGED,
    ),
    "bytecode ops": (
        lambda: mlirbc.write(
            mlirbc.module(MAX_OPS + 1) + mlirbc.BARE_OP * (MAX_OPS + 1)
        ),
        TOO_MANY_OPS,
    ),
}


@pytest.mark.parametrize("case", MLIR_CASES)
def test_mlir_past_a_limit(case):
    make, message = MLIR_CASES[case]
    data = make()
    for door in MLIR_DOORS:
        assert_refused_quickly(
            [*DOORS[door], "-"],
            message,
            input=data.encode() if isinstance(data, str) else data,
        )


def many_ops(k):
    k.MakeToken("token")
    k.code.buf.extend(k.code.buf[-2:] * MAX_OPS)


def many_operands(k):
    token = k.MakeToken("token")
    k.JoinTokens("token", [token] * 1_000_000)
    k.code.buf.extend(k.code.buf[2:] * 4)


def one_string_many_times(k):
    for _ in range(100):
        k.PrintTko("token", [], None, "text" * 250_000)


def many_exits_of_a_wide_loop(k):
    def exit_by_one_of(count):
        branch = k.If([], condition)
        for half in (count // 2,) * 2:
            with k.block(branch):
                if half > 1:
                    exit_by_one_of(half)
                k.Break([])

    condition = k.Constant("i1", b"\1")
    with k.block(k.Loop([], [condition] * 5000), *["i1"] * 5000):
        exit_by_one_of(4096)
        k.Break([])


TILE_IR_CASES = {
    many_ops: TOO_MANY_OPS,
    many_operands: TOO_MANY_VALUES,
    one_string_many_times: "limited to 64 MiB, with strings, types and constants",
    many_exits_of_a_wide_loop: TOO_MANY_VALUES,
}


@pytest.mark.parametrize("body", TILE_IR_CASES)
def test_tile_ir_past_a_limit(body):
    def fill(module):
        with module.kernel("kernel") as (k,):
            body(k)

    data = write_module(fill)
    for command in [*DOORS.values(), ["tile-translate", "--import-tileir"]]:
        assert_refused_quickly([*command, "-"], TILE_IR_CASES[body], input=data)


@pytest.mark.parametrize("door", DOORS)
def test_huge_and_endless_input(door, tmp_path):
    message = "input is limited to 64 MiB"
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 36)
    assert_refused_quickly([*DOORS[door], tmp_path / "huge"], message)
    assert_refused_quickly([*DOORS[door], "/dev/zero"], message)
    with subprocess.Popen(["yes", "// more"], stdout=subprocess.PIPE) as endless:
        assert_refused_quickly([*DOORS[door], "-"], message, stdin=endless.stdout)


def test_huge_and_endless_input_to_the_language_server():
    server = ["tile-lsp-server"]
    header = b"Content-Length: 10000000000\r\n\r\n"
    assert_refused_quickly(server, "input is limited to 64 MiB", input=header)
    with open("/dev/zero", "rb") as endless:
        assert_refused_quickly(server, "has no Content-Length", stdin=endless)


@pytest.mark.parametrize(
    ("value", "sizes"), [(1, [2**40]), (1, [2**24, 1]), (0, [2**30 + 1])]
)
def test_huge_globals(value, sizes):
    text = kernel("") + "".join(
        f"tile.global @g{size} = dense<{value}> : tensor<{size}xi32>\n"
        for size in sizes
    )
    simulate = ["tile-run", "-", "--device=sim", "--grid=1", "zeros:1xi32", "0", "0"]
    for command in [DOORS["tile-translate"], [*DOORS["python"], "-"], simulate]:
        assert_refused_quickly(command, "the globals have more", input=text.encode())


def test_endless_array():
    command = ["tile-run", "-", "--grid=1", "--", "/dev/zero", "0", "0"]
    assert_refused_quickly(command, "64 MiB in a pipe", input=kernel("").encode())


@pytest.mark.parametrize("door", ["tile-translate", "tile-run"])
def test_error_located_in_an_endless_file(door):
    text = kernel('%x = tile.iota : tensor<2x2xi32> loc("/dev/zero":1:1)')
    assert_refused_quickly(
        [*DOORS[door], "-"], "/dev/zero:1:1: error", input=text.encode()
    )


def test_damaged_mlir_bytecode():
    whole = (Path(__file__).parents[1] / "Stored/Inputs/v1-matmul.mlirbc").read_bytes()
    generator = random.Random(0)
    outcomes = set()
    for _ in range(60):
        data = bytearray(whole)
        data[generator.randrange(4, len(data))] = generator.choice([0, 1, 3, 0x80, 255])
        result = run([*DOORS["tile-run"], "-"], data, CAPS)
        outcomes.add((result.returncode, b"error: " in result.stderr))
    assert outcomes == {(0, False), (1, True)}


def test_a_long_chain_of_calls_needs_no_large_stack():
    # Callers come first, so the whole chain is followed at once.
    text = kernel("func.call @f60000() : () -> ()") + "".join(
        f"func.func private @f{n}() {{ call @f{n - 1}() : () -> () return }}\n"
        for n in range(60_000, 0, -1)
    )
    text += "func.func private @f0() { return }"
    limits = [f"--as={900 << 20}", f"--stack={1 << 20}"]
    command = ["tile-run", "--signature", "-"]
    assert output_of(command, text.encode(), limits=limits).startswith(b"k\n")


def test_bytecode_keeps_an_aligned_resource():
    blob = "0x400000000000803F00000040"
    text = f"""module attributes {{my.w = dense_resource<w> : tensor<2xf32>}} {{}}
        {{-# dialect_resources: {{ builtin: {{ w: "{blob}" }} }} #-}}"""
    data = output_of(["tile-opt", "--emit-bytecode"], text.encode())
    assert blob.encode() in output_of(["tile-opt"], data)


def test_what_only_looks_like_nesting_or_ops():
    noise = "{[(<-" * 1000
    numbers = ", ".join(["-1.0e-3"] * 2000)
    attributes = f'my.text = "\\"{noise}", my.list = [{numbers}]'
    body = "".join(f"%c{n} = arith.constant -1 : i32\n" for n in range(2000))
    text = f"// {noise}\nmodule attributes {{{attributes}}} {{ {kernel(body)} }}"
    assert b"-1.000000e-03" in output_of(["tile-opt"], text.encode())


STORE = "%stored = tile.store_ptr_tko weak %p, {} : !tile.ptr<i32>"


def long_chain(length):
    """In a loop and before a test, so that the analyses follow it."""
    lines = [
        "%zero = arith.constant 0 : i32",
        "scf.for %v0 = %zero to %n step %n : i32 {",
    ]
    lines += [f"%v{n + 1} = arith.addi %v{n}, %n : i32" for n in range(length)]
    lines += [f"%test = arith.cmpi sgt, %v{length}, %n : i32", "scf.if %test {"]
    return "\n".join([*lines, STORE.format(f"%v{length}"), "}}"])


def assert_stores(body, factor, stack_bytes):
    """Through MLIR bytecode, `body` stores its last parameter times `factor`."""
    through = functools.partial(output_of, limits=[f"--stack={stack_bytes}"])
    data = through(["tile-opt", "--emit-bytecode"], kernel(body).encode())
    assert b".entry k(" in through(DOORS["tile-translate"], data)
    for device in ("interp", "sim"):
        flags = [f"--device={device}", "--grid=1", "--print=0"]
        printed = through(["tile-run", "-", *flags, "zeros:1xi32", "1", "3"], data)
        assert printed == f"arg0 = [{3 * factor}]\n".encode()


def test_long_chain_of_values():
    """A chain and a stack that are both a thirty-second of the real thing."""
    assert_stores(long_chain(MAX_OPS // 32), MAX_OPS // 32, (8 << 20) // 32)


AT_THE_LIMITS = {
    "branches": ("scf.if %c {\n" * 509 + STORE.format("%n") + "}" * 509, 1),
    "attribute": (
        f"%x = arith.addi %n, %n {{my.value = {'[' * 509}{']' * 509}}} : i32\n"
        + STORE.format("%x"),
        2,
    ),
}


@pytest.mark.parametrize("case", AT_THE_LIMITS)
def test_input_just_under_a_limit(case):
    assert_stores(*AT_THE_LIMITS[case], stack_bytes=8 << 20)
