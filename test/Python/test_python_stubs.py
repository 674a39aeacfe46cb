"""The stubs say what the extensions hold, and the generated builders are well typed."""

import ast
import importlib
from pathlib import Path

import pytest
import tile_mlir

PACKAGE = Path(tile_mlir.__file__).parent


def get_parameters(function):
    given = function.args
    listed = [
        *given.args,
        *filter(None, [given.vararg]),
        "*" * bool(given.kwonlyargs),
        *given.kwonlyargs,
    ]
    names = [getattr(each, "arg", each) for each in listed if each]
    defaults = len(given.defaults) + sum(map(bool, given.kw_defaults))
    return [name for name in names if name != "self"], defaults


def compare(declarations, actual):
    declared = {}
    for node in declarations:
        name = (
            node.target.id
            if isinstance(node, ast.AnnAssign)
            else getattr(node, "name", "_")
        )
        if not name.startswith("_") or name.endswith("__") or hasattr(actual, name):
            declared[name] = node
    assert {name for name in vars(actual) if not name.startswith("__")} <= set(declared)
    for name, node in declared.items():
        member = getattr(actual, name)
        if isinstance(node, ast.ClassDef):
            compare(node.body, member)
        elif isinstance(node, ast.FunctionDef):
            is_property = "property" in map(ast.unparse, node.decorator_list)
            assert is_property == isinstance(member, property), name
            if not is_property and name != "__sub__":
                [(signature, *_)] = member.__nb_signature__
                # Types are spelled for people, and defaults as `\0`.
                text = (
                    signature.replace("= \\", "= ")
                    .replace("\\", "")
                    .rsplit(" -> ", 1)[0]
                )
                [function] = ast.parse(text + ": ...").body
                assert get_parameters(function) == get_parameters(node), name


@pytest.mark.parametrize("name", ["_runtime", "_compiler"])
def test_a_stub_matches_its_extension(name):
    stub = ast.parse((PACKAGE / f"{name}.pyi").read_text())
    compare(stub.body, importlib.import_module(f"tile_mlir.{name}"))


def test_mypy_accepts_the_builders_and_finds_a_wrong_call(run_python, tmp_path):
    (tmp_path / "use.py").write_text(
        "from tile_mlir.dialects import arith\narith.cmpi('slt', 1, 2).type.shape\narith.cmpi('less', 1, 2)\n"
    )
    builders = [f"-mtile_mlir.dialects.{name}" for name in tile_mlir.dialects.__all__]
    output = run_python(
        "-m",
        "mypy",
        "--strict",
        *builders,
        "-muse",
        status=1,
        MYPYPATH=f"{PACKAGE.parent}",
    )
    assert (
        output.startswith("use.py:3: error: Argument 1") and "Found 1 error" in output
    )
