"""Names that PTX cannot spell, and toolkits that are missing or broken."""

import os
import subprocess
from pathlib import Path

import pytest
from front_doors import A_CUBIN, fake_toolkit, quote

LOAD_RUNS = Path(__file__).parents[2] / "Transforms/GPU/pipeline-load-runs.mlir"


def kernel(name="k", op="arith.mulf %x, %x", file="k.py"):
    return f"""llvm.func @{quote(name)}(%out: !llvm.ptr<1>, %x: f32) attributes {{nvvm.kernel}} {{
      %y = {op} : f32 loc(callsite({quote(file)}:7:3 at "caller.py":20:1))
      llvm.store %y, %out : f32, !llvm.ptr<1>
      llvm.return
    }}""".encode()


def translate(text, *flags, **variables):
    environment = os.environ | {key: str(value) for key, value in variables.items()}
    return subprocess.run(
        ["tile-translate", *flags],
        input=text,
        env=environment,
        capture_output=True,
        timeout=60,
        check=False,
    )


@pytest.mark.parametrize(
    "name",
    [
        "é",
        "two words",
        "1st",
        "a.b",
        "k; .entry x() {}\n",
        "_",
        "function_name",
        "WARP_SZ",
        "A7",
        "add",
        "warning",
        "__tile_x41",
    ],
)
def test_any_kernel_name_reaches_the_cubin(name):
    result = translate(kernel(name), "--tile-to-cubin", "--lineinfo", "--remarks")
    assert result.returncode == 0, result.stderr
    assert f"\0{name}\0".encode() in result.stdout
    assert f"\0.text.{name}\0".encode() in result.stdout
    assert f"remark: {name}: ".encode() in result.stderr
    assert b"missed" not in result.stderr


@pytest.mark.parametrize(
    "name, message", [("a\0b", b"NUL character"), ("llvm.trap", b"is reserved")]
)
def test_impossible_names(name, message):
    result = translate(kernel(name), "--tile-to-cubin")
    assert result.returncode == 1 and message in result.stderr


@pytest.mark.parametrize(
    "file", ["/some folder/k.py", 'a"\n.entry x() {}', "C:\\ü\\k.py"]
)
def test_line_info(file):
    ptx = translate(kernel(file=file), "--tile-to-ptx", "--lineinfo").stdout.decode()
    shown = "".join(
        c if 32 <= ord(c) < 127 and c not in '"\\' else "?" * len(c.encode())
        for c in file
    )
    (number,) = [
        line.split()[1] for line in ptx.splitlines() if line.endswith(f'"{shown}"')
    ]
    assert f".loc\t{number} 7 3" in ptx and ".target sm_90a\n" in ptx
    assert (
        b".debug_line"
        in translate(kernel(file=file), "--tile-to-cubin", "--lineinfo").stdout
    )
    assert b".loc" not in translate(kernel(file=file), "--tile-to-ptx").stdout


def test_ptx_without_math_needs_no_toolkit(tmp_path):
    assert (
        b".entry k("
        in translate(kernel(), "--tile-to-ptx", TILE_CUDA_HOME=tmp_path).stdout
    )


def test_missing_files(tmp_path):
    result = translate(kernel(), "--tile-to-cubin", TILE_CUDA_HOME=tmp_path)
    assert result.returncode == 1
    assert f"cannot find bin/ptxas in {tmp_path}; install".encode() in result.stderr
    result = translate(
        kernel(op="math.log %x"), "--tile-to-ptx", TILE_CUDA_HOME=tmp_path
    )
    assert result.returncode == 1
    assert (
        b"k.py:7:3: error: cannot find nvvm/libdevice/libdevice.10.bc" in result.stderr
    )


def test_damaged_libdevice(tmp_path):
    (tmp_path / "nvvm/libdevice").mkdir(parents=True)
    (tmp_path / "nvvm/libdevice/libdevice.10.bc").write_bytes(b"BC\xc0\xde cut short")
    result = translate(
        kernel(op="math.log %x"), "--tile-to-ptx", TILE_CUDA_HOME=tmp_path
    )
    assert result.returncode == 1 and b"error: cannot read" in result.stderr


@pytest.fixture
def with_ptxas(tmp_path):
    """Compiles with a shell script as ptxas."""

    def run(script):
        home = fake_toolkit(tmp_path, script)
        result = translate(
            kernel(), "--tile-to-cubin", "--remarks", TILE_CUDA_HOME=home
        )
        return result.returncode, result.stderr.decode()

    return run


def test_ptxas_log_becomes_remarks(with_ptxas):
    status, remarks = (
        with_ptxas(f"""for output; do :; done; cat "{A_CUBIN}" > "$output"; cat <<END
ptxas info    : (C7510) Potential Performance Loss: wgmma is serialized in the function 'k'
ptxas warning : a limit is ignored in function 'k'
ptxas info    : Compiling entry function 'k' for 'sm_90a'
ptxas info    : Function properties for k
    24 bytes stack frame, 16 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 255 registers, used 1 barriers, 4096 bytes smem
ptxas info    : Function properties for helper
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
END""")
    )
    assert status == 0
    assert [line.split("remark: k: ")[1] for line in remarks.splitlines()] == [
        "(C7510) Potential Performance Loss: wgmma is serialized in the function 'k' [ptxas, missed]",
        "a limit is ignored in function 'k' [ptxas, missed]",
        "255 registers a thread, 4096 bytes of static shared memory [ptxas, passed]",
        "registers ran out: 16 bytes of spill stores, 8 bytes of spill loads [ptxas, missed]",
    ]


def test_ptxas_that_crashes_on_wgmma(tmp_path):
    crash = """grep -qs wgmma "$6" && { echo '(C7511)'; kill -SEGV $$; }\n"""
    source = (Path(__file__).parents[3] / "examples/matmul.mlir").read_bytes()
    home = fake_toolkit(tmp_path, f"{crash}cat {A_CUBIN} >$8")
    process = translate(source, "--tile-to-cubin", "--remarks", TILE_CUDA_HOME=home)
    assert process.returncode == 0, process.stderr
    assert b"warning: ptxas crashed on wgmma" in process.stderr
    assert b"the MMA uses mma_sync" in process.stderr
    assert process.stdout.startswith(b"\x7fELF")


@pytest.mark.parametrize("file", ["k.py", "mbarrier.py", ".maxnreg 8.py"])
def test_fewer_registers_are_tried_whatever_the_file_is_called(tmp_path, file):
    source = f"""tile.entry @k(%out: !tile.ptr<f32>, %x: f32)
        attributes {{optimization_hints = {{num_worker_warps_per_cta = 4}}}} {{
      tile.store_ptr_tko weak %out, %x : !tile.ptr<f32> loc({quote(file)}:7:3)
      tile.return
    }}""".encode()
    script = f"""cat {A_CUBIN} >$8
limit=$(sed -n 's/^.maxnreg \\([0-9]*\\)$/\\1/p' "$6")
[ "$limit" = 64 ] || limit=72
echo "ptxas info    : Compiling entry function 'k' for 'sm_90a'"
echo "ptxas info    : Function properties for k"
echo "ptxas info    : Used $limit registers"
"""
    home = fake_toolkit(tmp_path, script)
    flags = "--tile-to-cubin", "--lineinfo", "--remarks"
    process = translate(source, *flags, TILE_CUDA_HOME=home)
    assert b"k: 64 registers a thread" in process.stderr


@pytest.mark.parametrize(
    ("free", "together", "spilled", "kept"),
    [
        (40, 56, 0, 56),
        (150, 200, 0, 200),
        (44, 32, 0, 32),
        pytest.param(48, 46, 0, 48, id="no further block would fit"),
        pytest.param(40, 44, 0, 40, id="no load had sunk"),
        pytest.param(100, 140, 0, 100, id="the block would be alone"),
        pytest.param(40, 56, 8, 40, id="it would spill"),
    ],
)
def test_loads_stay_together_if_that_is_worth_its_registers(
    tmp_path, free, together, spilled, kept
):
    source = LOAD_RUNS.read_bytes().replace(b"WIDTH", b"8192")
    script = f"""cat {A_CUBIN} >$8
used={free} spilled=0
grep -q pmevent "$6" && used={together} spilled={spilled}
echo "ptxas info    : Compiling entry function 'gate' for 'sm_90a'"
echo "ptxas info    : Function properties for gate"
echo "    0 bytes stack frame, $spilled bytes spill stores, 0 bytes spill loads"
echo "ptxas info    : Used $used registers"
"""
    home = fake_toolkit(tmp_path, script)
    process = translate(source, "--tile-to-cubin", "--remarks", TILE_CUDA_HOME=home)
    assert f"gate: {kept} registers a thread" in process.stderr.decode()


@pytest.mark.parametrize("ending", ["exit 255", "kill -SEGV $$"])
def test_a_trade_that_ptxas_refuses_is_dropped(tmp_path, ending):
    source = LOAD_RUNS.read_bytes().replace(b"WIDTH", b"8192")
    script = f"""grep -q pmevent "$6" && {{ echo 'ptxas fatal : (C7602)'; {ending}; }}
cat {A_CUBIN} >$8
echo "ptxas info    : Compiling entry function 'gate' for 'sm_90a'"
echo "ptxas info    : Function properties for gate"
echo "ptxas info    : Used 40 registers"
"""
    home = fake_toolkit(tmp_path, script)
    process = translate(source, "--tile-to-cubin", "--remarks", TILE_CUDA_HOME=home)
    assert process.returncode == 0 and b"C7602" not in process.stderr
    assert b"gate: 40 registers a thread" in process.stderr


def test_a_further_block_is_not_traded_back_for_loads(tmp_path):
    source = LOAD_RUNS.read_bytes().replace(b"WIDTH", b"8192")
    hint = b"attributes {optimization_hints = {num_worker_warps_per_cta = 8}, "
    script = f"""cat {A_CUBIN} >$8
used=80
grep -q 'maxnreg 64' "$6" && used=64
echo "ptxas info    : Compiling entry function 'gate' for 'sm_90a'"
echo "ptxas info    : Function properties for gate"
echo "ptxas info    : Used $used registers"
"""
    process = translate(
        source.replace(b"attributes {", hint),
        *("--tile-to-cubin", "--remarks"),
        TILE_CUDA_HOME=fake_toolkit(tmp_path, script),
    )
    assert b"gate: 64 registers a thread" in process.stderr


@pytest.mark.parametrize("has_wgmma", [False, True])
def test_only_wgmma_raises_the_level_of_ptxas(tmp_path, has_wgmma):
    matmul = Path(__file__).parents[3] / "examples/matmul.mlir"
    source = matmul.read_bytes() if has_wgmma else kernel(file="wgmma.py")
    home = fake_toolkit(tmp_path, f"cat {A_CUBIN} >$8; echo $4 >{tmp_path}/level")
    translate(source, "--tile-to-cubin", "-O0", "--lineinfo", TILE_CUDA_HOME=home)
    assert int((tmp_path / "level").read_text()) == has_wgmma
