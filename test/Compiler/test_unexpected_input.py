"""Every pass, given IR that it does not expect, goes on or gives a located error, and never crashes.

One process takes all the modules for a pass, as the parts of a split file.
"""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent / "Inputs"
KERNELS = {
    "attention.mlir": "--pipeline-options=abi=native cluster=2",
    "mixed.mlir": "--abi=portable",
}
FLAGS = ["--split-input-file", "--allow-unregistered-dialect", "--emit-bytecode"]
# A part that does not parse, so that the errors tell how far a process has come.
MARKER = "\n// -----\nmarker\n// -----\n"
MARKED = "custom op 'marker' is unknown"

ANY = "!tile.ptr<f32>"
LOOP = """
  %lower = arith.constant 0 : i32
  %step = arith.constant 1 : i32
  %upper, %unused_id:2 = tile.get_num_tile_blocks
  scf.for %index = %lower to %upper step %step : i32 { BODY }"""
STRANGERS = {
    "unregistered": '%f = "other.op"() : () -> tensor<3x?xi7>',
    "unregistered type": '%f = "other.op"() : () -> !other.type',
    "unregistered regions": '"other.op"() ({ ^a: "other.go"()[^b] : () -> () ^b: "other.end"() : () -> () }, {}) : () -> ()',
    "unregistered token": '%f = "other.op"() : () -> !tile.token\n tile.print_tko "a" token = %f',
    "unregistered pointer": f'%f = "other.op"() : () -> tensor<64x{ANY}>\n tile.load_ptr_tko acquire device %f : tensor<64x{ANY}>',
    "unregistered view": """%f = "other.op"() : () -> !tile.partition_view<64, <?xf32, strides=[1]>>
        %f_i = arith.constant 0 : i32
        %f_x, %f_t = tile.load_view_tko weak %f[%f_i] optimization_hints = {latency = 3} : !tile.partition_view<64, <?xf32, strides=[1]>>[i32] -> tensor<64xf32>
        tile.print_tko "%f"(%f_x : tensor<64xf32>)""",
    "unregistered buffer": """%f = "other.op"() : () -> !tile_gpu.ring<<tensor<2xf32>, offsets [4]>>
        tile_gpu.ring_release %f keep 0 : !tile_gpu.ring<<tensor<2xf32>, offsets [4]>>""",
    "branches": 'scf.execute_region { cf.br ^next\n ^next: tile.print_tko "a"\n scf.yield }',
    "parallel": """%f = arith.constant 4 : index
        scf.parallel (%f_i) = (%f) to (%f) step (%f) { tile.print_tko "%d"(%f_i : index) }""",
    "odd tile": '%f = arith.constant dense<1.0> : tensor<3x5xf32>\n "other.use"(%f) : (tensor<3x5xf32>) -> ()',
    "dense tile": '%f = arith.constant dense<[1, 5]> : tensor<2xi32>\n tile.print_tko "%d"(%f : tensor<2xi32>)',
    "rank 0": '%f = arith.constant dense<1> : tensor<i32>\n tile.print_tko "%d"(%f : tensor<i32>)',
    "index": '%f = arith.constant 1 : index\n tile.print_tko "%d"(%f : index)',
    "wide integer": """%f = arith.constant 1 : i128
        scf.for %f_i = %f to %f step %f : i128 { "other.use"(%f_i) : (i128) -> () }""",
    "vector": """%f = arith.constant dense<1> : vector<4xi32>
        %f_sum = arith.addi %f, %f : vector<4xi32>
        "other.use"(%f_sum) : (vector<4xi32>) -> ()""",
    "encoding": '%f = arith.constant dense<1> : tensor<4xi32, "mine">\n tile.print_tko "%d"(%f : tensor<4xi32, "mine">)',
    "composite": """%f = tile.iota : tensor<2xi32>
        %f_both = tile.cat %f, %f dim = 0 : tensor<2xi32>, tensor<2xi32> -> tensor<4xi32>
        tile.print_tko "%d"(%f_both : tensor<4xi32>)""",
    "llvm": "%f = nvvm.read.ptx.sreg.tid.x : i32\n nvvm.barrier\n tile_nvvm.wgmma_wait 0",
    "roles": "tile_gpu.roles warps [4, 1] { tile_gpu.barrier }, { tile_gpu.barrier }",
    "ring": "%f = tile_gpu.ring tma 2 : !tile_gpu.ring<<tensor<2xf32>, offsets [4]>>",
    "grid": '%f:5 = tile_gpu.logical_grid\n tile.print_tko "%d"(%f#0 : i32)',
    "nested module": "builtin.module { tile.entry @inner() { tile.return } }",
}
TOP_LEVEL = {
    "unregistered op": '"other.op"() ({ "other.end"() : () -> () }) : () -> ()',
    "declaration": "func.func private @f()\nllvm.func @g()",
    "loose op": "%f = tile.iota : tensor<4xi32>",
    "inner module": "builtin.module { tile.entry @inner() { tile.return } }",
    "index parameter": "tile.entry @other(%i: index) { tile.return }",
}
SCHEDULE = (
    "tile_gpu.resources = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 64, "
    "compute_registers = 64, copy_registers = 0, shared_budget = 1024>"
)
PLACED = "tile_gpu.allocation = #tile_gpu.allocation<offset = 0, bytes = 0>, tile_gpu.synchronized"
NUMBERS = [-1, 0, 3, 64, 2**40]
KEYWORDS = [["tma", "cp_async"], ["wgmma", "mma_sync", "fma"], ["true", "false"]]


def list_passes():
    text = subprocess.check_output(["tile-opt", "--list-passes"], text=True)
    return re.findall(r"^  (--\S*\btile\b\S*)", text, re.MULTILINE)


def strip_locations(text):
    """Errors then point into the split file, and equal stages have equal texts."""
    text = re.sub(r"^#loc.*\n", "", text, flags=re.MULTILINE)
    return re.sub(r' loc\((#loc\d*|unknown|"[^"]*":\d+:\d+)\)', "", text)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """Each different text of each kernel on its way down, by name."""
    texts = {}
    for name, flag in KERNELS.items():
        folder = tmp_path_factory.mktemp("stages")
        command = ["tile-translate", "--tile-to-llvmir", flag, INPUTS / name]
        command = ["env", f"TILE_DUMP_DIR={folder}", *command]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for path in sorted(folder.glob("*/*.mlir")):
            text = strip_locations(path.read_text())
            texts.setdefault(text, f"{name} after {path.stem}")
    return {name: text for text, name in texts.items()}


def find_crashes(flag, modules):
    """The names of the modules on which the tool dies, hangs, or gives an error with no place."""
    left, crashes = list(modules), []
    while left:
        process = subprocess.run(
            ["timeout", "100", "prlimit", f"--data={2**32}", "tile-opt", flag, *FLAGS],
            input=MARKER.join(modules[name] for name in left),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            check=False,
        )
        reports = process.stderr.split(MARKED)
        for name, report in zip(left, reports, strict=False):
            if unplaced := re.search(
                r"^(<unknown>:0: )?error: .*", report, re.MULTILINE
            ):
                crashes.append(f"{name}: {unplaced[0]}")
        if process.returncode in (0, 1) and len(reports) == len(left):
            break
        frames = re.findall(
            r"Assertion .*|(?<=[0-9a-f] )(?:mlir::tile|\(anon).{,70}", reports[-1]
        )
        crashes.append(
            f"{left[len(reports) - 1]}: status {process.returncode} {frames[:3]}"
        )
        left = left[len(reports) :]
    return crashes


def check(flag, modules):
    assert modules
    if crashes := find_crashes(flag, modules):
        pytest.fail("\n".join(crashes), False)


@pytest.mark.parametrize("flag", list_passes())
def test_every_stage(flag, stages):
    """This covers each pass that runs twice, too early or too late."""
    check(flag, stages)


@pytest.fixture(scope="module")
def foreign():
    bare = 'module attributes {tile_gpu.arch = "sm_90a"} {\ntile.entry @k() {\ntile.return } }'
    planned = bare.replace("()", f"() attributes {{{SCHEDULE}}}")
    placed = planned.replace(SCHEDULE, f"{SCHEDULE}, {PLACED}")
    lowered = bare.replace("tile.entry", "llvm.func").replace("tile.ret", "llvm.ret")
    hosts = {"bare": bare, "planned": planned, "placed": placed, "lowered": lowered}
    modules = {}
    for (host, text), (name, ops) in itertools.product(
        hosts.items(), STRANGERS.items()
    ):
        for place, frame in {"in": "BODY", "in a loop of": LOOP}.items():
            body = frame.replace("BODY", ops)
            modules[f"{name} {place} {host}"] = re.sub(
                r"(?=\b\w+\.return)", lambda _, body=body: f"{body}\n", text
            )
    for name, op in TOP_LEVEL.items():
        modules[name] = bare.replace("tile.entry", f"{op}\ntile.entry")
    command = ["tile-opt", *FLAGS]
    text = "\n// -----\n".join(modules.values())
    subprocess.run(command, input=text.encode(), stdout=subprocess.DEVNULL, check=True)
    return modules


@pytest.mark.parametrize("flag", list_passes())
def test_foreign_ops(flag, foreign):
    check(flag, foreign)


def edit_attribute(attribute):
    """Without it, with a value of another kind, and with each number or keyword changed."""
    name, _, value = attribute.partition(" = ")
    yield "other.attribute"
    yield f'{name} = "text"'
    for word in re.finditer(r"(?<== )-?\w+", value):
        keywords = [others for others in KEYWORDS if word[0] in others]
        for other in keywords[0] if keywords else NUMBERS:
            yield f"{name} = {value[: word.start()]}{other}{value[word.end() :]}"


def edit_stage(text, seen):
    """The edits of each attribute, layout and op of the lowering that is not in `seen`."""
    for line in text.splitlines():
        op = re.search(r"\b(tile|tile_gpu|llvm|module)\b[.\w]*", line)
        edits = []
        for attribute in re.findall(
            r"tile_gpu\.\w+(?: = (?:#[^>]*>|\"\w*\"))?(?=[,}])", line
        ):
            if (key := (op[0], re.sub(r"\d+", "", attribute))) not in seen:
                seen.add(key)
                edits += [line.replace(attribute, x) for x in edit_attribute(attribute)]
                # On the wrong op.
                yield (
                    attribute,
                    re.sub(r"(tile.return|tile.iota)", rf"\1 {{{attribute}}}", text),
                )
        if re.match(r"\s*tile_gpu.\w+ .*[^{]$", line) and op[0] not in seen:
            seen.add(op[0])
            edits += ["", f"{line}\n{line}"]
        if line.startswith("#layout") and line not in seen:
            seen.add(line)
            edits += [
                re.sub(r"(reg|lane|warp) \[", rf"\1 [{extra}, ", line, count=1)
                for extra in (0, 2**30)
            ]
            # Valid, but not what the ops that have it need.
            edits.append(
                re.sub(
                    r"lane \[(\d+), (.*?)\], warp \[(\d+)",
                    r"lane [\3, \2], warp [\1",
                    line,
                )
            )
            edits.append(
                re.sub(r"reg \[(\d+)(.*)lane \[(\d+)", r"reg [\3\2lane [\1", line)
            )
            edits.append(re.sub(r"= .*", '= "mine"', line))
        for edited in edits:
            yield (
                edited.strip()[:400] or f"no {line.strip()}",
                text.replace(line, edited, 1),
            )
        if "tensor_map<" in line and (key := "maps") not in seen:
            seen.add(key)
            for number in re.finditer(r"(?<=box \[)\d+|(?<=swizzle )\d+", line):
                kind = re.compile(
                    r"(?<=box \[)\d+"
                    if line[number.start() - 1] == "["
                    else r"(?<=swizzle )\d+"
                )
                for other in NUMBERS:
                    yield f"{kind.pattern} {other}", kind.sub(str(other), text)


@pytest.mark.parametrize("kernel", KERNELS)
def test_edited_plans(kernel, stages):
    """Each part of a plan is edited at the first stage that has it, and lowering goes on."""
    seen, modules = set(), {}
    for name, text in stages.items():
        if name.startswith(kernel) and "tile.entry" in text:
            modules |= {f"{name}, {edit}": x for edit, x in edit_stage(text, seen)}
    check("--tile-to-nvvm", modules)
