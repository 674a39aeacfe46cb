"""Parsing, walking and changing IR, and that no misuse of it crashes."""

import gc
import pickle
import sys
import threading

import pytest
import tile_mlir
from tile_mlir import DiagnosticError, Location, ir, types
from tile_mlir.attributes import Attribute, constant
from tile_mlir.dialects import arith, func, scf, tile

TEXT = """\
tile.entry @k(%out: !tile.ptr<f32>, %x: f32) {
  %half = arith.constant 0.5 : f32
  %y = arith.mulf %x, %half : f32
  %token = tile.store_ptr_tko weak %out, %y : !tile.ptr<f32>
  tile.return
}
"""


@pytest.fixture
def module():
    return ir.Module(TEXT)


def find(module, name):
    return next(module.walk(name))


def test_walking(module):
    names = "builtin.module tile.entry arith.constant arith.mulf tile.store_ptr_tko tile.return"
    assert [op.name for op in module.walk()] == names.split()
    entry, half, product = list(module.walk())[1:4]
    [[body]] = entry.regions
    assert product.operands == (body.arguments[1], half.result)
    assert (half.result.owner, body.arguments[0].owner, body.owner) == (
        half,
        body,
        entry,
    )
    assert (product.block, body.terminator.name) == (body, "tile.return")
    assert body.arguments[0].type == types.ptr(types.f32)
    assert product.location == Location("<string>", 3, 8)
    assert entry.attributes["sym_name"].value == "k"
    assert half.attributes["value"].value == 0.5
    assert len({half, find(module, "arith.constant"), product}) == 2


def test_every_form_round_trips(module, tmp_path):
    (tmp_path / "k.mlir").write_text("\ufeff" + TEXT, newline="\r\n")
    forms = [
        module.to_text(generic=True),
        module.to_bytecode(),
        module,
        tmp_path / "k.mlir",
    ]
    assert {str(ir.Module(form)) for form in forms} == {str(module)}
    for copy in (
        pickle.loads(pickle.dumps(module)),
        ir.Module(module.to_text(locations=True)),
    ):
        assert find(copy, "arith.mulf").location == Location("<string>", 3, 8)


def test_an_error_has_its_location_and_line(capfd):
    with pytest.raises(DiagnosticError) as raised:
        ir.Module(TEXT.replace("%x, %half", "%x, %third"))
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.location == Location("<string>", 3, 23)
    assert str(error).startswith("<string>:3:23: error: use of undeclared SSA value")
    assert "%y = arith.mulf %x, %third" in str(error)
    with pytest.raises(DiagnosticError, match="in `tensor<4x>`"):
        types.Type("tensor<4x>")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "source", [b"\xff\xfe\0", b"ML\xefR\1", b"\x7fTileIR\0", "(" * 9999, "\ud800"]
)
def test_bad_input(source):
    with pytest.raises((DiagnosticError, UnicodeError)):
        ir.Module(source)


def test_changing(module):
    half, store = find(module, "arith.constant"), find(module, "tile.store_ptr_tko")
    product = find(module, "arith.mulf")
    with ir.InsertionPoint(store):
        product.result.replace_uses_with(1 + product.result)
    half.set_attribute("value", constant(3, types.f32))
    store.set_attribute("optimization_hints", {"latency": 5})
    module.verify()
    assert store.operands[1].owner.name == "arith.addf"
    assert store.operands[1].owner.operands[1] == product.result
    assert "{latency = 5" in str(store) and "3.0" in str(half)
    store.set_attribute("optimization_hints", None)
    assert "latency" not in str(store)


def test_a_removed_attribute_gets_its_default(module):
    with ir.InsertionPoint(find(module, "tile.return")):
        op = tile.addf(1.0, 2.0, rounding="zero").owner
    assert "rounding<zero>" in str(op)
    op.set_attribute("rounding", None)
    assert "rounding" not in str(op)


def test_a_refused_change_leaves_the_module_as_it_was(module):
    before, entry, half = (
        str(module),
        find(module, "tile.entry"),
        find(module, "arith.constant"),
    )
    store = find(module, "tile.store_ptr_tko")
    for change, message in [
        (half.erase, "in use"),
        (module.operation.erase, "cannot be erased"),
        (lambda: entry.set_attribute("function_type", None), "function_type"),
        (lambda: entry.set_attribute("function_type", 3), "function_type"),
        (lambda: entry.set_attribute("", 3), "needs a name"),
        (lambda: store.set_attribute("order", Attribute("2 : i32")), "acquire"),
        (
            lambda: store.set_attribute("optimization_hints", "fast"),
            "optimization_hints",
        ),
        (lambda: half.result.replace_uses_with(store.result), "cannot replace"),
    ]:
        with pytest.raises(DiagnosticError, match=message):
            change()
        assert str(module) == before


def test_erased_things_raise(module):
    entry, product = find(module, "tile.entry"), find(module, "arith.mulf")
    value, block, point = product.result, product.block, ir.InsertionPoint(product)
    entry.erase()
    uses = [entry.erase, product.to_text, lambda: value.type, lambda: block.operations]
    for use in [*uses, lambda: arith.constant(1, types.i32)]:
        with point, pytest.raises(DiagnosticError, match="has been erased"):
            use()
    assert module.body.operations == ()


def test_handles_keep_their_module_alive():
    value = find(ir.Module(TEXT), "arith.mulf").result
    gc.collect()
    assert "arith.mulf" in str(value.owner.block.owner)


def test_values_stay_in_their_module_and_scope(module):
    foreign = find(ir.Module(TEXT), "arith.mulf").result
    product = find(module, "arith.mulf")
    with ir.InsertionPoint(product):
        with pytest.raises(DiagnosticError, match="another module"):
            arith.negf(foreign)
        with pytest.raises(DiagnosticError, match="not in scope"):
            arith.negf(product.result)
        with scf.if_(True):
            inner = arith.constant(1, types.f32)
        with pytest.raises(DiagnosticError, match="not in scope"):
            arith.negf(inner)
    with (
        module,
        func.func("other"),
        pytest.raises(DiagnosticError, match="not in scope"),
    ):
        arith.negf(product.result)
    module.verify()


def test_invalid_ir_prints_and_is_not_compiled(module):
    find(module, "tile.return").erase()
    assert '"tile.entry"' in str(module)
    for use in (ir.Module.verify, tile_mlir.compile, lambda m: m.run_passes("cse")):
        with pytest.raises(DiagnosticError, match="terminator"):
            use(module)
    with ir.Module() as open_module, tile.entry("k"):
        assert "unfinished_region" in str(open_module)
        with pytest.raises(DiagnosticError, match="unfinished_region"):
            tile_mlir.compile(open_module)


def test_any_op_with_any_operands_is_built_or_refused(module):
    """The generic door skips the builders' conversions, so it reaches every verifier."""
    dialects = [
        getattr(tile_mlir.dialects, name) for name in tile_mlir.dialects.__all__
    ]
    names = [
        f"{d.__name__.split('.')[-1]}.{op.rstrip('_')}"
        for d in dialects
        for op in d.__all__
    ]
    store = find(module, "tile.store_ptr_tko")
    pointer, number = store.operands
    built = 0
    with ir.InsertionPoint(store):
        for name in names:
            for operands in (
                [],
                [pointer],
                [number],
                [number, number],
                [pointer, number, number],
            ):
                for results in (
                    [],
                    [types.f32],
                    [types.token],
                    [types.f32, types.token],
                ):
                    try:
                        ir.create(name, operands, results)
                        built += 1
                    except DiagnosticError as error:
                        assert "no op named" not in str(error)
    assert built > 50
    module.verify()


def test_nesting_is_limited():
    def nest():
        with scf.if_(True):
            nest()

    with (
        ir.Module() as module,
        pytest.raises(DiagnosticError, match="nested more than"),
        tile.entry("k"),
    ):
        nest()
    assert module.body.operations == ()


def test_pipelines(examples):
    module = ir.Module(examples / "matmul.mlir")
    inlined = module.run_passes("builtin.module(tile-inline,cse)")
    assert list(module.walk("func.call")) and not list(inlined.walk("func.call"))
    lowered = inlined.run_passes("tile-to-nvvm{arch=sm_80}")
    assert "mma.sync" in tile_mlir.compile(lowered, assemble=False).ptx
    for pipeline, message in [
        ("tile-nothing", "does not refer to a registered pass"),
        ("cse(", "invalid pass pipeline"),
        ("a(" * 9999, "nested more than"),
        ("tile-to-nvvm{arch=sm_1}", "sm_1"),
    ]:
        with pytest.raises(DiagnosticError, match=message):
            module.run_passes(pipeline)


def test_threads_build_in_one_module():
    module, interval = ir.Module(), sys.getswitchinterval()

    def build(name):
        with module, tile.entry(name, [types.i32]) as kernel:
            sum([kernel.arguments[0]] * 100)

    threads = [threading.Thread(target=build, args=[f"k{n}"]) for n in range(4)]
    sys.setswitchinterval(1e-5)
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    sys.setswitchinterval(interval)
    module.verify()
    assert [len(list(k.walk("arith.addi"))) for k in module.body.operations] == [
        100
    ] * 4


@pytest.mark.parametrize(
    ("name", "operand", "result"),
    [
        ("matmul", "2x2", "2x2"),
        ("contract indexing_maps = [#sum, #sum, #row]", "2", "1"),
    ],
)
def test_a_linalg_matmul_keeps_its_three_maps(name, operand, result):
    module = ir.Module(f"""
    #sum = affine_map<(i, k) -> (k)>
    #row = affine_map<(i, k) -> (i)>
    !in = memref<{operand}xf32>
    func.func @f(%a: !in, %c: memref<{result}xf32>) {{
      linalg.{name} ins(%a, %a : !in, !in) outs(%c : memref<{result}xf32>)
      return
    }}""")
    (product,) = module.walk("linalg." + name.split()[0])
    with pytest.raises(DiagnosticError, match="needs 3 indexing maps, but has 0"):
        product.set_attribute("indexing_maps", [])
    module.verify()
