"""Weights pass by the limits on text, in each form that front ends write them."""

import numpy as np
import pytest
import tile_mlir
from front_doors import assert_refused, output_of, run
from tile_mlir import ir

CALL = ["--function=f", "--device=interp", "--"]
PAST_THE_LIMIT = 9 << 20
SMALL = 1 << 18


def make_model(form, count, type="f32"):
    """A function that gives one of `count` weights, which count up."""
    digits = np.arange(count, dtype=np.float32).tobytes().hex()
    value, tail = f'dense<"0x{digits}">', ""
    if form != "dense":
        value = "dense_resource<w>"
        tail = f'{{-# dialect_resources: {{builtin: {{w: "0x04000000{digits.upper()}"}}}} #-}}'
    array = f"memref<{count}x{type}>"
    return f"""memref.global "private" constant @w : {array} = {value}
func.func @f(%i: index) -> {type} attributes {{tile.sequence}} {{
  %w = memref.get_global @w : {array}
  %x = memref.load %w[%i] : {array}
  return %x : {type}
}}
{tail}""".encode()


@pytest.mark.parametrize("form", ["dense", "resource"])
def test_text(form, tmp_path):
    text = make_model(form, PAST_THE_LIMIT)
    assert len(text) > 64 << 20
    (tmp_path / "model.mlir").write_bytes(text)
    last = str(PAST_THE_LIMIT - 1)
    for source, piped in (tmp_path / "model.mlir", None), ("-", text):
        printed = output_of(["tile-run", source, *CALL, last], input=piped)
        assert printed.split() == [b"result0", b"=", last.encode()]
    source = tmp_path / "model.mlir" if form == "dense" else text.decode()
    assert tile_mlir.compile(source).function(device="interp")(12345) == 12345


@pytest.mark.parametrize(("form", "count"), [("dense", SMALL), ("resource", 17 << 20)])
def test_bytecode(form, count, tmp_path):
    path = tmp_path / "model.mlirbc"
    path.write_bytes(ir.Module(make_model(form, count)).to_bytecode())
    assert output_of(["tile-run", path, *CALL, "99999"]) == b"result0 = 99999\n"


@pytest.mark.parametrize("form", ["dense", "resource"])
def test_the_cubin_holds_them(form):
    cubin = output_of(
        ["tile-translate", "--tile-to-cubin"], input=make_model(form, SMALL)
    )
    assert cubin.count(np.arange(SMALL, dtype=np.float32).tobytes()) == 1


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("dense", "1:1: error: the hex data"),
        ("resource", "1:1: error: the resource 'w'"),
    ],
)
def test_too_few_for_their_type(form, message):
    text = make_model(form, SMALL, "f64")
    assert_refused(run(["tile-run", "-", *CALL, "0"], text), message)


def test_errors_keep_their_lines():
    text = make_model("dense", SMALL).replace(b"return %x", b"return %y")
    assert_refused(run(["tile-run", "-", *CALL, "0"], text), "<stdin>:5:")


@pytest.mark.parametrize("start", [b"// ", b'"0x'])
def test_the_limit_holds_for_the_rest(start):
    text = (start + b"0" * 998 + b'"\n') * 68_000 + make_model("dense", SMALL)
    assert_refused(run(["tile-run", "-", *CALL, "0"], text), "limited to 64 MiB")
