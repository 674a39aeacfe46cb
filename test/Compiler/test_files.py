"""Input as people save it, input past the limits, and output that cannot be written."""

import os
import subprocess
from pathlib import Path

import pytest

KERNEL = (Path(__file__).parent / "Inputs/fill.mlir").read_bytes()
TOOLS = {
    "tile-opt": ["tile-opt"],
    "tile-translate": ["tile-translate", "--tile-to-ptx"],
}
DEEP = 100_000


@pytest.fixture(params=TOOLS)
def tool(request):
    def run(*arguments, input=b"", **options):
        command = [*TOOLS[request.param], *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(command, input=input, timeout=60, check=False, **options)

    return run


def assert_refused(result, message):
    assert result.returncode == 1, result.stderr[:1000]
    assert message in result.stderr[:1000].decode(errors="replace")


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + KERNEL,
        KERNEL.replace(b"\n", b"\r\n"),
        KERNEL.replace(b"  ", b"\t").rstrip(),
    ],
    ids=["bom", "crlf", "tabs"],
)
def test_same_result_however_saved(tool, text):
    assert b"fill" in tool(input=KERNEL).stdout
    assert tool(input=text).stdout == tool(input=KERNEL).stdout


def chain(sigil, first, next, count):
    lines = [f"{sigil}a0 = {first}"]
    lines += [
        f"{sigil}a{n + 1} = " + next.replace("@", f"{sigil}a{n}") for n in range(count)
    ]
    return "\n".join([*lines, f"module attributes {{my.value = {sigil}a{count}}} {{}}"])


TOO_DEEP = "nested more than 512 deep"
REFUSED = {
    "regions": (
        "module {\n" * DEEP + "}" * DEEP,
        "<stdin>:513:8: error: input is " + TOO_DEEP,
    ),
    "attributes": ("#a = " + "[" * DEEP + "]" * DEEP, TOO_DEEP),
    "types": ("!t = " + "tuple<" * DEEP + ">" * DEEP, TOO_DEEP),
    "function types": ("!t = " + "() -> (" * DEEP + ")" * DEEP, TOO_DEEP),
    "attribute aliases": (chain("#", "1", "[@]", DEEP), TOO_DEEP),
    "type aliases": (chain("!", "i1", "tuple<@>", DEEP), TOO_DEEP),
    "dashed aliases": (chain("#", "1", "[@]", DEEP).replace("#a", "#a-"), TOO_DEEP),
    "aliases over two lines": (chain("!", "i1", "tuple\n<@>", DEEP), TOO_DEEP),
    "doubling aliases": (
        chain("#", "1", "[@, @]", 64),
        "expands to more than 16777216 parts",
    ),
    "affine": (
        "#m = affine_map<(i) -> (" + "-" * DEEP + "i)>",
        "longer than 1024 bytes",
    ),
    "utf-16": (KERNEL.decode().encode("utf-16"), "it is UTF-16; save it as UTF-8"),
    "binary": (
        b"\x7fELF\2\1\0\0",
        "neither MLIR text, MLIR bytecode nor Tile IR bytecode",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refused_input(tool, case):
    text, message = REFUSED[case]
    assert_refused(
        tool(input=text.encode() if isinstance(text, str) else text), message
    )


def test_brackets_in_strings_and_comments_do_not_count(tool):
    noise = "{[(<" * 1000
    text = f'// {noise}\nmodule attributes {{my.value = "\\"{noise}"}} {{}}'
    assert tool(input=text.encode()).returncode == 0


def test_nesting_at_the_limit_is_accepted(tool):
    assert tool(input=chain("#", "1", "[@]", 500).encode()).returncode == 0


def test_endless_input(tool):
    assert_refused(tool("/dev/zero"), "input is limited to 256 MiB")


def test_unreadable_input(tool, tmp_path):
    assert_refused(
        tool(tmp_path / "absent.mlir"), "absent.mlir': No such file or directory"
    )
    assert_refused(tool(tmp_path), "Is a directory")


def test_failure_leaves_the_output_alone(tool, tmp_path):
    output = tmp_path / "output"
    output.write_text("earlier")
    assert_refused(tool("-o", output, input=b"nonsense"), "<stdin>:1:1: error")
    assert output.read_text() == "earlier"
    assert os.listdir(tmp_path) == ["output"]


def test_output_through_a_link(tool, tmp_path):
    (tmp_path / "100%.out").write_text("earlier")
    (tmp_path / "link").symlink_to("100%.out")
    assert tool("-o", tmp_path / "link", input=KERNEL).returncode == 0
    assert (tmp_path / "link").is_symlink()
    assert "fill" in (tmp_path / "100%.out").read_text()


def test_unwritable_output(tool, tmp_path):
    assert_refused(tool("-o", tmp_path / "absent/output", input=KERNEL), "cannot write")
    assert_refused(tool("-o", tmp_path, input=KERNEL), "Is a directory")
