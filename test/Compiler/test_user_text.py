"""A user's text stays text, in the PTX, on the command line of ptxas, in a dump and a report."""

import re
from html.parser import HTMLParser

import pytest
from front_doors import A_CUBIN, fake_toolkit, output_of, quote, run

TEXTS = [
    "a\"; } .entry evil() { ret; } // '\n.entry evil() {}\r\n",
    "--output-file=x -o y @z",
    "ядро 核 \u202e é \udcff",
    "../../$(touch x) `y` %s %n \\ /* ${0} $1",
    "</title></code><script>alert(1)</script><img src=x onerror=y><!-- &lt;",
]
pytestmark = pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))


def program(text):
    """Has `text` as its name, a global's, a print format, a message and a file name."""
    place = f"loc({quote(text)}:7:3)"
    return f"""
    tile.global @{quote(text + "g")} = dense<41> : tensor<1xi32> {place}
    tile.entry @{quote(text)}(%holds: i1) {{
      %p = tile.get_global @{quote(text + "g")} : !tile.ptr<i32> {place}
      %x, %t = tile.load_ptr_tko weak %p : !tile.ptr<i32> {place}
      %u = tile.print_tko {quote(text.replace("%", "%%") + "=%d")}(%x : i32) {place}
      tile.assert %holds, {quote(text)} : i1 {place}
      tile.return {place}
    }} {place}""".encode()


def encode(text):
    return text.encode(errors="surrogateescape")


def test_ptx_has_the_same_statements(text):
    def get_statements(text):
        command = ["tile-translate", "--tile-to-ptx", "--lineinfo"]
        ptx = output_of(command, program(text)).decode("ascii")
        for variable, constant in [
            (r'(?m)^(\s*\.file\s+\d+) "[^"\\]*"$', r"\1"),
            (r"__tile_x[0-9A-F]+", "NAME"),
            (r"\[\d+\] = \{[\d, ]*\};", ""),
        ]:
            ptx = re.sub(variable, constant, ptx)
        return ptx

    assert get_statements(text) == get_statements("plain words")


def test_cubin_has_the_names(text):
    cubin = output_of(
        ["tile-translate", "--tile-to-cubin", "--lineinfo"], program(text)
    )
    assert b"\0" + encode(text) + b"\0" in cubin
    assert b"\0" + encode(text) + b"g\0" in cubin


@pytest.mark.parametrize("device", ["interp", "sim"])
def test_text_is_printed_as_it_is(text, device):
    command = ["tile-run", "-", f"--device={device}", f"--entry={text}", "--grid=1"]
    assert output_of([*command, "true"], program(text)) == encode(text) + b"=41"
    failed = run([*command, "false"], program(text))
    assert failed.returncode == 1
    assert encode(text) in (failed.stdout + failed.stderr).split(b"=41", 1)[1]


def test_ptxas_gets_the_same_arguments(text, tmp_path):
    script = f'echo "$@" >> seen; for last; do :; done; cat "{A_CUBIN}" > "$last"'
    variables = {"TILE_CUDA_HOME": fake_toolkit(tmp_path / "a $b 'c", script)}
    for name in (text, "plain"):
        file = "./" + name.replace("/", "")
        (tmp_path / file).write_bytes(program(name))
        command = ["tile-translate", "--tile-to-cubin", file, "-o", file + ".cubin"]
        output_of(command, variables=variables, cwd=tmp_path)
    first, second = (tmp_path / "seen").read_text().splitlines()
    assert first == second


def test_dump_stays_in_its_folder_and_reproduces(text, tmp_path):
    variables = {"TILE_DUMP_DIR": tmp_path / "a dump"}
    # White space of any kind separates the options of a pipeline.
    command = ["tile-translate", "--tile-to-cubin", "--lineinfo"]
    command.append("--pipeline-options=hoist=false\n stages='2'")
    cubin = output_of(command, program(text), variables=variables, cwd=tmp_path)
    [dump] = tmp_path.iterdir()
    [folder] = dump.iterdir()
    assert re.fullmatch(r"\w+-0", folder.name, re.ASCII)
    output_of(["tile-translate", "@reproducer.args"], cwd=folder)
    assert (folder / "reproduced.cubin").read_bytes() == cubin


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.markup, self.text = set(), ""
        self.feed(html.decode())

    def handle_starttag(self, tag, attributes):
        self.markup.add((tag, *(name for name, _ in attributes)))

    def handle_data(self, data):
        self.text += data


def test_report_has_the_same_markup(text):
    command = ["tile-translate", "--report=-"]
    html = output_of(command, program(text))
    page, plain = Page(html), Page(output_of(command, program("plain words")))
    assert page.markup == plain.markup and html.count(b"<script") == 1
    assert text.rstrip("\udcff") in page.text
