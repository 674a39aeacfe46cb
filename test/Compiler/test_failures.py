"""Trouble outside a tool gives a clear error, no partial output and no temporary file."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from front_doors import (
    A_CUBIN,
    BIN,
    TILEIRAS,
    assert_refused,
    fake_toolkit,
    output_of,
    run,
)
from tileir_writer import write_module


def add_kernel(module):
    with module.kernel("kernel", "*i8", "*i8") as (k, *_):
        k.PrintTko("token", [], None, "running")


KERNEL = write_module(add_kernel)
RUN = ["tile-run", "-", "--grid=1", "--device=interp"]
ARRAYS = ["zeros:1xi8", "zeros:100000xi8"]
# Each takes the name of its output next.
ASSEMBLERS = {
    "tile-translate": ["tile-translate", "--tile-to-cubin", "-o"],
    "tileiras": [TILEIRAS, "-", "-o"],
}
WRITERS = {"tile-opt": ["tile-opt", "-o"], **ASSEMBLERS}
PRINTERS = {
    **{name: [*command, "-"] for name, command in WRITERS.items()},
    "tile-opt --print-default-pipeline": ["tile-opt", "--print-default-pipeline"],
    "tile-run": [*RUN, *ARRAYS],
    "tile-run --signature": [*RUN, "--signature"],
    "tile-run --device=sim": [*RUN[:-1], "--device=sim", *ARRAYS],
}


@pytest.fixture(autouse=True)
def earlier(tmp_path, monkeypatch):
    """An earlier output in the current folder, which is also the temporary one."""
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "out").write_text("earlier")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TMPDIR", str(folder))


def assert_untouched():
    assert os.listdir() == ["out"]
    assert Path("out").read_text() == "earlier"


def full_after(size):
    """Files cannot grow past this size, as if the disk were full."""
    return [f"--fsize={size}"]


BROKEN_PTXAS = {
    "failed (exit status 3)\nptxas fatal : no luck": "echo 'ptxas fatal : no luck' >&2; exit 3",
    "ptxas module.ptx, line 3; error": 'echo "ptxas $6, line 3; error"; exit 1',
    "needs the ptxas of CUDA 13.0 or newer": "echo 'Unsupported .version 9.0'; exit 1",
    "ptxas failed (Killed)": f'cat "{A_CUBIN}" > "$8"; kill -KILL $$',
    "ptxas failed (Segmentation fault)": "ulimit -c 0; kill -SEGV $$",
    "it wrote no cubin": f'head -c 1000 "{A_CUBIN}" > "$8"',
    "(it wrote no cubin)": f'head -c -100 "{A_CUBIN}" > "$8"',
    "ran out of time after 1 s; TILE_PTXAS_TIMEOUT": "exec sleep 60",
}


@pytest.mark.parametrize("tool", ASSEMBLERS)
@pytest.mark.parametrize("message", BROKEN_PTXAS)
def test_broken_ptxas(tool, message, tmp_path):
    home = fake_toolkit(tmp_path, BROKEN_PTXAS[message])
    variables = {"TILE_CUDA_HOME": home, "TILE_PTXAS_TIMEOUT": 1}
    assert_refused(
        run([*ASSEMBLERS[tool], "out"], KERNEL, variables=variables), message
    )
    assert_untouched()


@pytest.mark.parametrize("tool", ASSEMBLERS)
def test_ptxas_that_cannot_start(tool, tmp_path):
    def assemble(**variables):
        variables["TILE_CUDA_HOME"] = tmp_path
        return run([*ASSEMBLERS[tool], "out"], KERNEL, variables=variables)

    assert_refused(assemble(), f"cannot find bin/ptxas in {tmp_path}; install")
    (fake_toolkit(tmp_path, "") / "bin/ptxas").chmod(0o644)
    assert_refused(assemble(), f"cannot run {tmp_path}/bin/ptxas: Permission denied")
    assert_refused(assemble(TILE_PTXAS_TIMEOUT="1m"), "not a whole number of seconds")
    assert_untouched()


def test_wheels_beside_the_package_come_before_cuda_home(tmp_path):
    tool = tmp_path / "tile_mlir/bin/tile-translate"
    tool.parent.mkdir(parents=True)
    shutil.copy(BIN / tool.name, tool)
    fake_toolkit(tmp_path / "nvidia/cu13", "exit 13")
    variables = {"CUDA_HOME": fake_toolkit(tmp_path, "exit 12"), "TILE_CUDA_HOME": ""}
    result = run([tool, "--tile-to-cubin"], KERNEL, variables=variables)
    assert_refused(result, "exit status 13")


def run_python(script, **variables):
    variables |= {"PYTHONPATH": BIN.parent / "python", "TILE_CACHE_DIR": "."}
    start = "import sys, tile_mlir; kernel = sys.stdin.buffer.read()\n"
    return run([sys.executable, "-c", start + script], KERNEL, variables=variables)


@pytest.mark.parametrize("message", BROKEN_PTXAS)
def test_broken_ptxas_from_python(message, tmp_path):
    home = fake_toolkit(tmp_path, BROKEN_PTXAS[message])
    script = "tile_mlir.compile(kernel)"
    result = run_python(script, TILE_CUDA_HOME=home, TILE_PTXAS_TIMEOUT=1)
    assert_refused(result, message)
    assert b"tile_mlir.DiagnosticError" in result.stderr
    assert_untouched()


def test_children_of_a_host_with_threads_that_ignores_sigchld():
    """Neither the reader of bytecode nor ptxas then has an exit status."""
    script = f"""
import concurrent.futures, pathlib, signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
stored = pathlib.Path({str(A_CUBIN.with_name("v1-matmul.mlirbc"))!r})
def work(number):
    source = stored if number % 2 else kernel
    return tile_mlir.compile(source, assemble=number % 2 == 0, cache=False).kernels
print(*(name for names in concurrent.futures.ThreadPoolExecutor(8).map(work, range(8)) for name in names))
"""
    result = run_python(script)
    assert result.stdout.split() == [b"kernel", b"matmul"] * 4, result.stderr


def test_ptxas_needs_no_temporary_folder():
    command = [*ASSEMBLERS["tile-translate"], "-"]
    assert output_of(command, KERNEL, variables={"TMPDIR": "/absent"})[1:4] == b"ELF"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def start(command, **options):
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen(command, **streams, **options)
    process.stdin.write(KERNEL)
    process.stdin.close()
    return process


def default_signals():
    """A test runner in the background has these ignored, and would pass that on."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("tool", ASSEMBLERS)
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_signal_while_ptxas_runs(tool, name, tmp_path, monkeypatch):
    script = "echo $$ > ../pid.new; mv ../pid.new ../pid; exec sleep 100"
    monkeypatch.setenv("TILE_CUDA_HOME", str(fake_toolkit(tmp_path, script)))
    with start([*ASSEMBLERS[tool], "out"], preexec_fn=default_signals) as process:
        wait_until((tmp_path / "pid").exists)
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == -signal.Signals[name]
        said = "" if name == "SIGKILL" else f"{tool}: error: stopped by {name}\n"
        assert process.stderr.read().decode() == said
    wait_until(lambda: not is_running(int((tmp_path / "pid").read_text())))
    assert_untouched()


def test_nohup_is_respected(tmp_path, monkeypatch):
    script = f'kill -HUP $PPID $$; cat "{A_CUBIN}" > "$8"'
    monkeypatch.setenv("TILE_CUDA_HOME", str(fake_toolkit(tmp_path, script)))
    command = ["nohup", *ASSEMBLERS["tile-translate"], "-"]
    assert output_of(command, KERNEL) == A_CUBIN.read_bytes()


def test_signal_while_saving():
    """Once the first file is begun, all are finished."""
    with start([*RUN, "--save=saved", *[f"zeros:{2**25}xi8"] * 2]) as process:
        while process.poll() is None and not any(Path().glob("saved/*")):
            pass
        process.terminate()
        assert process.wait(60) in (0, -signal.SIGTERM)
    sizes = {path.name: path.stat().st_size for path in Path("saved").iterdir()}
    assert sizes == {"arg0.npy": 2**25 + 128, "arg1.npy": 2**25 + 128}


@pytest.mark.parametrize("tool", WRITERS)
def test_unwritable_output(tool):
    for path, cause in [
        ("absent/out", "No such file or directory"),
        ("out/out", "Not a directory"),
        (".", "Is a directory"),
        ("/dev/full", "No space left on device"),
        # Not even root can write here.
        ("/sys/out", ""),
    ]:
        result = run([*WRITERS[tool], path], KERNEL)
        assert_refused(result, f"cannot write '{path}': {cause}")
    assert_untouched()


@pytest.mark.parametrize("tool", WRITERS)
def test_bad_input_or_a_full_disk_leaves_the_output(tool):
    assert_refused(run([*WRITERS[tool], "out"], b"nonsense"), "error: ")
    assert_refused(
        run([*WRITERS[tool], "out"], KERNEL, full_after(10)), "File too large"
    )
    assert_untouched()


@pytest.mark.parametrize(
    "command",
    [
        [
            TILEIRAS,
            "-",
            "--remarks=all",
            "--remark-format=yaml",
            "--remarks-output-file",
        ],
        ["tile-translate", "--tile-to-ptx", "--report"],
    ],
    ids=["remarks", "report"],
)
def test_two_outputs_are_written_together(command):
    for first, second in [("out", "absent/x"), ("absent/x", "out")]:
        result = run([*command, first, "-o", second], KERNEL)
        assert_refused(result, "cannot write 'absent/x'")
        assert_untouched()


def test_arrays_are_saved_together():
    for folder in (".", "new/folder"):
        result = run([*RUN, f"--save={folder}", *ARRAYS], KERNEL, full_after(1000))
        assert_refused(result, f"cannot write '{folder}/arg1.npy': File too large")
        assert_untouched()
    assert_refused(
        run([*RUN, "--save=/sys/x", *ARRAYS], KERNEL), "cannot create '/sys/x'"
    )


@pytest.mark.parametrize("tool", [*ASSEMBLERS, "tile-run --device=sim"])
def test_dump_that_cannot_be_written(tool, tmp_path):
    command = [*ASSEMBLERS[tool], "out"] if tool in ASSEMBLERS else PRINTERS[tool]
    result = run(command, KERNEL, variables={"TILE_DUMP_DIR": "out/dump"})
    assert_refused(result, "TILE_DUMP_DIR 'out/dump': Not a directory")
    result = run(command, KERNEL, full_after(1000), {"TILE_DUMP_DIR": "."})
    assert_refused(result, ".mlir': File too large")
    assert_untouched()


@pytest.mark.parametrize("tool", PRINTERS)
def test_standard_output_full_or_closed(tool):
    with open("/dev/full", "wb") as full:
        result = run(PRINTERS[tool], KERNEL, stdout=full)
    assert_refused(result, "cannot write standard output: No space left on device")
    reader, writer = os.pipe()
    os.close(reader)
    result = run(PRINTERS[tool], KERNEL, stdout=writer)
    os.close(writer)
    assert_refused(result, "cannot write the output: Broken pipe")
    assert_untouched()


def test_out_of_memory():
    arrays = ["--save=saved", "zeros:1xi8", f"zeros:{200 << 20}xi8"]
    result = run([*RUN, *arrays], KERNEL, [f"--data={300 << 20}"])
    assert_refused(result, "tile-run: error: out of memory")
    assert_untouched()


@pytest.mark.parametrize("tool", WRITERS)
def test_output_without_write_permission(tool):
    Path("out").chmod(0o444)
    # Root may write to anything, unless it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    result = run([*humble, *WRITERS[tool], "out"], KERNEL)
    assert_refused(result, "cannot write 'out': Permission denied")
    assert_untouched()
