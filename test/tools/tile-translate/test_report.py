"""tile-translate --report, as a browser shows it. Pages are local files."""

import os
import re
import runpy
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
MATMUL = EXAMPLES / "matmul.mlir"
ATTENTION = Path(__file__).parents[2] / "Compiler" / "Inputs" / "attention.mlir"
# Breaks out of text, either kind of attribute, a title, a script and a comment.
MARKUP = "'></title></script></code>--><img src=x onerror=document.title=1>&amp;"


def translate(*arguments, **options):
    return subprocess.run(
        ["tile-translate", *arguments],
        capture_output=True,
        timeout=120,
        check=False,
        **options,
    )


def write_report(source, folder, *flags, **options):
    page = folder / "report.html"
    process = translate(f"--report={page}", source, *flags, **options)
    assert process.returncode == 0, process.stderr
    return page, process


def line_of(path, text):
    lines = path.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, page):
        self.driver.get("about:blank")
        self.driver.get(page.as_uri())
        return self

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Also of what is folded or hidden."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(x => x.textContent.trimEnd())",
            selector,
        )

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def choose(self, label):
        self.driver.find_element("xpath", f"//label[contains(., '{label}')]").click()

    def shows(self, selector):
        """Whether the element is in the window, with nothing over it."""
        return self.driver.execute_script(
            """const node = document.querySelector(arguments[0]), box = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(box.x + 5, box.y + 5))""",
            selector,
        )


@pytest.fixture(scope="module")
def driver():
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("chromedriver") or pytest.skip("no chromedriver")
    options = webdriver.ChromeOptions()
    for flag in (
        *("--headless", "--window-size=1400,900", "--disable-dev-shm-usage"),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        # Chromium's sandbox refuses to start as root.
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program)) as chrome:
        yield chrome


@pytest.fixture
def browser(driver):
    yield Browser(driver)
    # A script's error, and anything that the page tried to load, would be here.
    assert driver.get_log("browser") == []


@pytest.fixture(scope="module")
def matmul(tmp_path_factory):
    """The page, and the remarks of the same command."""
    page, process = write_report(MATMUL, tmp_path_factory.mktemp("matmul"), "--remarks")
    return page, process.stderr.decode()


def test_each_line_is_beside_its_ir_and_ptx(browser, matmul):
    browser.open(matmul[0])
    source = browser.texts("tbody:not(:last-child) .source code")
    assert source == MATMUL.read_text().splitlines()
    row = f"#f0-{line_of(MATMUL, 'tile.mmaf')}"
    assert "wgmma.mma_async" in browser.text(f"{row} .ptx code")
    cells = [browser.find(f"{row} .{x}").rect for x in ("source", "ir", "ptx")]
    assert cells[0]["y"] == cells[1]["y"] == cells[2]["y"]
    assert cells[0]["x"] < cells[1]["x"] < cells[2]["x"]

    assert "tile.mmaf" in browser.find(f"{row} .ir").text
    browser.choose("GPU IR")
    assert "tile.mmaf" not in browser.find(f"{row} .ir").text
    assert "tile_gpu." in browser.find(f"{row} .ir").text
    load = f"#f0-{line_of(MATMUL, '%a_tiles[%row')}"
    assert "cp.async.bulk.tensor" in browser.text(f"{load} .ptx code")

    folded = browser.find(f"{row} .ptx details code")
    assert not folded.is_displayed()
    browser.find(f"{row} .ptx summary").click()
    assert folded.is_displayed()


def test_plan_and_resources_agree_with_the_remarks(browser, matmul):
    page, remarks = matmul
    browser.open(page)
    figures = dict(zip(browser.texts("dt"), browser.texts("dd b"), strict=True))
    assert f"{figures['Registers']} registers a thread" in remarks
    assert f"{figures['Shared memory'].replace(',', '')} bytes of static" in remarks
    compute, copy = (len(browser.texts(f".{x} i")) for x in ("compute", "copy"))
    assert f"{compute} warps compute and {copy} copy" in remarks
    assert int(figures["Warps"]) >= compute + copy
    stages = re.findall(r"by tma in (\d+) stages", remarks)
    assert [x for x in browser.texts(".plan td:last-child") if x] == stages
    assert browser.texts(".plan td:nth-child(3)")[:3] == ["TMA", "TMA", "wgmma"]


def test_every_remark_is_listed_and_leads_to_its_line(browser, matmul):
    page, remarks = matmul
    browser.open(page)
    messages = re.findall(r"remark: matmul: (.*) \[", remarks)
    assert len(messages) > 5
    assert browser.texts("#remarks .message") == messages
    assert sorted(browser.texts(".note")) == sorted(messages)

    browser.choose("Only what was missed")
    assert not browser.find("#remarks .passed").is_displayed()
    browser.find("#remarks .missed a").click()
    assert browser.shows("tr.chosen .source")
    assert browser.text("#remarks .missed .message").split("\n")[0] in browser.texts(
        "tr.chosen .note"
    )


def test_program_order_links_the_three_listings(browser, matmul):
    browser.open(matmul[0]).choose("In program order")
    ptx = translate("--tile-to-ptx", "--lineinfo", MATMUL, text=True).stdout

    def instructions(text):
        return re.findall(r"^\s*([a-z@].*;)", text, re.MULTILINE)

    listed = instructions(browser.text("#order > :last-child code"))
    assert len(listed) > 100
    assert listed == instructions(ptx)

    browser.find(f".pane [data-row=f0-{line_of(MATMUL, 'tile.mmaf')}]").click()
    assert "tile.mmaf" in browser.text("#order > :nth-child(2) .chosen")
    assert "wgmma.mma_async" in browser.text("#order > :last-child .chosen")
    assert browser.shows("#order > :last-child .chosen")


def read_row(browser, title):
    """The bars of a row of the last chart: tooltip, link, and ends in percent."""
    return browser.driver.execute_script(
        """const chart = [...document.querySelectorAll(".chart")].at(-1);
        const label = [...chart.children].find(x => x.lastChild.data === arguments[0]);
        return [...label.nextSibling.querySelectorAll("a")].map(bar => {
          const read = name => parseFloat(bar.querySelector("rect").getAttribute(name));
          return [bar.firstChild.textContent, bar.getAttribute("href"), read("x"), read("x") + read("width")];
        })""",
        title,
    )


def test_loop_chart_names_ops_and_leads_to_their_lines(browser, matmul):
    browser.open(matmul[0])
    assert "estimates" in browser.text("#loops .bar")
    assert f"loop at line {line_of(MATMUL, 'scf.for')}:" in browser.text(
        ".loop summary"
    )
    mma, load = line_of(MATMUL, "tile.mmaf"), line_of(MATMUL, "%a_tiles[%row")
    mmas = read_row(browser, "Tensor cores")
    assert len(mmas) == 2
    for title, link, _, _ in mmas:
        assert f"tile_gpu.wgmma, line {mma}:" in title and link == f"#f0-{mma}"
    copies = sorted(read_row(browser, "Copying role"), key=lambda bar: bar[2])
    assert f"tile_gpu.tma_load, line {load}:" in copies[0][0]
    assert all(a[3] <= b[2] + 0.02 for a, b in pairwise(copies))
    assert read_row(browser, "Special functions") == []

    browser.choose("In program order")
    browser.find(".chart .tensor rect").click()
    assert "tile.mmaf" in browser.text("#order > :nth-child(2) .chosen")


def test_loop_chart_has_the_estimate_of_the_search(browser, matmul):
    page, remarks = matmul
    heading = browser.open(page).text(".loop summary").replace(",", "")
    cycles, blocks = map(int, re.search(r"(\d+) cycles.* of (\d+) b", heading).groups())
    whole = int(re.search(r"takes about (\d+) cycles", remarks)[1])
    # The search assumes 32 trips, and also counts the epilogue.
    assert 0.85 * whole < 32 * cycles / blocks < whole


def test_loop_chart_fits_a_narrow_window(browser, matmul):
    browser.open(matmul[0]).driver.execute_script("document.body.style.width = '320px'")
    section, row = (browser.find(x).rect for x in ("#loops", ".chart > svg"))
    assert section["x"] < row["x"] < row["x"] + row["width"] < 320


@pytest.mark.parametrize("ping_pongs", [True, False])
def test_groups_that_ping_pong_are_out_of_step(browser, tmp_path, ping_pongs):
    option = f"--pipeline-options=take-turns={str(ping_pongs).lower()}"
    browser.open(write_report(ATTENTION, tmp_path, option)[0])
    assert ("ping-pong" in browser.text(".loop summary")) == ping_pongs
    first, second = (
        [x[3] for x in read_row(browser, f"Warp group {group}") if "exp2" in x[0]]
        for group in (0, 1)
    )
    # An iteration is half of a row.
    assert (second[0] - first[0]) % 50 == pytest.approx(25 * ping_pongs, abs=0.05)


PREFETCHING = f"""tile.entry @"{MARKUP}"(%p: !tile.ptr<f32>, %n: i32, %step: i32) {{
  %zero = arith.constant 0.0 : f32
  %sum = scf.for %i = %step to %n step %step iter_args(%s = %zero) -> f32 : i32 {{
    %q = tile.offset %p, %i : !tile.ptr<f32>, i32
    %x, %t = tile.load_ptr_tko weak %q : !tile.ptr<f32> loc("{MARKUP}":7:1)
    %next = arith.addf %s, %x : f32
    scf.yield %next : f32
  }}
  %t = tile.store_ptr_tko weak %p, %sum : !tile.ptr<f32>
  tile.return
}}"""


def test_prefetching_loop_is_drawn_and_its_names_stay_text(browser, tmp_path):
    browser.open(write_report("-", tmp_path, input=PREFETCHING.encode())[0])
    assert browser.texts(".loop summary b") == [MARKUP]
    file = MARKUP.rsplit("/", 1)[1]
    assert f"tile.load_ptr_tko, {file}:7:" in read_row(browser, "L2")[0][0]
    assert "Copying role" not in browser.text(".chart")
    assert browser.texts("img") == []


def test_loop_that_is_not_pipelined_is_not_drawn(tmp_path):
    option = "--pipeline-options=prefetch=false"
    page, _ = write_report("-", tmp_path, option, input=PREFETCHING.encode())
    assert "id=loops" not in page.read_text()


def test_reason_for_no_tma(browser, tmp_path):
    text = MATMUL.read_text().replace("div_by<8>", "div_by<2>")
    page, _ = write_report("-", tmp_path, input=text.encode())
    row = f"#f0-{line_of(MATMUL, '%a_tiles[%row')}"
    assert "not known to be multiples of 16" in browser.open(page).text(
        f"{row} .missed"
    )
    assert "%a_tiles[%row" in browser.text(f"{row} .source code")


def test_users_text_stays_text(browser, tmp_path):
    source = tmp_path / (MARKUP.replace("/", "") + '"é.mlir')
    text = (
        f'\ufeff// {MARKUP} "\r\ntile.entry @"{MARKUP}\\22\\FF"(%n: i32) {{\r\n'
        f'\t%t = tile.print_tko "{MARKUP}%d"(%n : i32)\r\n  tile.return\r\n}}\r\n'
        "tile.entry @second() {\r\n  tile.return\r\n}\r\n"
    )
    source.write_bytes(text.encode())
    browser.open(write_report(source, tmp_path)[0])
    assert browser.driver.title == f"{source} - Tile report"
    assert browser.texts(".kernel h2") == [f'{MARKUP}"\ufffd', "second"]
    assert browser.text("#f0-1 .source code") == f'// {MARKUP} "'
    assert MARKUP in browser.text("#f0-3 .ir")
    assert "vprintf" in browser.text("#f0-3 .ptx")
    browser.choose("In program order")
    assert MARKUP in browser.text("#order")
    assert browser.texts("img") == []
    assert len(browser.texts("script")) == 1


CUTILE_KERNEL = """\
import cuda.tile as ct
PASSWORD = "far from any kernel"




@ct.kernel
def double(x, y):
    tile = ct.load(x, (ct.bid(0),), (256,))
    ct.store(y, (ct.bid(0),), tile + tile)  # <b>twice</b>
"""


def test_bytecode_shows_its_python(browser, tmp_path):
    ct = pytest.importorskip("cuda.tile")
    import cutile_export

    source, bytecode = tmp_path / "kernel.py", tmp_path / "kernel.tileirbc"
    source.write_text(CUTILE_KERNEL)
    vector = cutile_export.array(ct.float32, 1)
    kernel = runpy.run_path(str(source))["double"]
    bytecode.write_bytes(cutile_export.export(kernel, vector, vector))

    page, _ = write_report(bytecode, tmp_path)
    browser.open(page)
    assert browser.text("#f0-10 .source code") == CUTILE_KERNEL.splitlines()[9]
    assert "arith.addf" in browser.text("#f0-10 .ir")
    assert "ld.global" in browser.text("#f0-9 .ptx")
    assert "PASSWORD" not in page.read_text()

    source.unlink()
    browser.open(write_report(bytecode, tmp_path)[0])
    assert f"{source} cannot be read" in browser.text(".file")
    assert "ld.global" in browser.text("#f0-9 .ptx")


def test_locations_that_name_no_text(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "short.py").write_text("pass\n")
    text = b"""tile.entry @k() {
      %a = tile.print_tko "a" loc("pipe":1:1)
      %b = tile.print_tko "b" loc("short.py":4000000000:1)
      %c = tile.print_tko "c" loc(unknown)
      tile.return
    }"""
    page = write_report("-", tmp_path, input=text, cwd=tmp_path)[0].read_text()
    assert "pipe <em>cannot be read" in page
    assert "short.py <em>is shorter" in page
    assert "&quot;c&quot;" in page.split("<tr id=nowhere>")[1]


@pytest.mark.parametrize("passes", ["--tile-to-nvvm", "--cse"])
def test_other_stages_of_input(passes, tmp_path):
    source = tmp_path / "stage.mlir"
    command = ["tile-opt", passes, EXAMPLES / "linalg_matmul.mlir", "-o", source]
    subprocess.run(command, check=True)
    page = write_report(source, tmp_path)[0].read_text()
    assert "<h2>layer</h2>" in page
    assert "wgmma.mma_async" in page.split("<tr id=nowhere>")[0].split("id=lines")[1]


def test_output_is_the_same_with_a_report(tmp_path):
    source = EXAMPLES / "vector_add.mlir"
    _, process = write_report(source, tmp_path, "--tile-to-ptx")
    assert process.stdout == translate("--tile-to-ptx", source).stdout != b""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report=old.html", "--arch=sm_1"], "sm_1"),
        (["--report=old.html", "-o", "out"], "-o needs"),
        (["--report=old.html", "--import-tileir"], "--import-tileir compiles nothing"),
        (["--report=missing/new.html"], "missing/new.html"),
        (["--report=old.html", "--tile-to-ptx", "-o", "old.html"], "a file each"),
        ([], "say what to do"),
    ],
)
def test_failure_leaves_files_as_they_were(flags, message, tmp_path):
    (tmp_path / "old.html").write_text("old")
    process = translate(*flags, EXAMPLES / "vector_add.mlir", cwd=tmp_path, text=True)
    assert process.returncode == 1
    assert message in process.stderr
    assert {x.name: x.read_text() for x in tmp_path.iterdir()} == {"old.html": "old"}


def test_report_does_not_replace_its_source(tmp_path):
    text = (EXAMPLES / "vector_add.mlir").read_text()
    (tmp_path / "add.mlir").write_text(text)
    process = translate("--report=./add.mlir", "add.mlir", cwd=tmp_path, text=True)
    assert process.returncode == 1 and "overwrite the input" in process.stderr
    assert (tmp_path / "add.mlir").read_text() == text
