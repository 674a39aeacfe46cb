"""Where scripts/setup takes the toolchain from. The installers are mocks that keep a log."""

import shutil

import pytest

from .commands import ROOT, run

BASICS = "bash cmp cp dirname echo grep ln mkdir realpath rm xargs"

# A new environment gets programs that only log, and whose `-m venv` makes more of them.
LOGGER = """#!/bin/bash
echo "${0##*/} $*" >>"$LOG"
provide() { mkdir -p "$1/bin"; for name in python pip cmake; do cp "$LOGGER" "$1/bin/$name"; done; }
case "${0##*/} $*" in
  "$FAILING"*) exit 1 ;;
  "id -u") echo "$USER_ID" ;;
  *" create "*) provide "$4" ;;
  *" -m venv "*) provide "$3" ;;
esac
"""


class Machine:
    """A checkout on a machine with a CUDA toolkit, and no CMake or Ninja."""

    def __init__(self, folder):
        self.folder, self.checkout = folder, folder / "check out"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        self.bin = folder / "bin"
        self.bin.mkdir()
        for name in BASICS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.write("logger", LOGGER)
        self.write("cuda/bin/ptxas", "#!/bin/sh\necho release 13.0")
        self.write("cuda/nvvm/libdevice/libdevice.10.bc", "")
        self.add("id", "python3")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def add(self, *programs):
        for name in programs:
            self.write(f"bin/{name}", LOGGER)

    def set_up(self, *options, user=1000, failing="nothing", **variables):
        """Gives the commands that ran, and keeps the output."""
        log = self.folder / "log"
        log.write_text("")
        self.output = run(
            *(self.checkout / "scripts/setup", *options),
            env={"PATH": str(self.bin), "CUDA_HOME": str(self.folder / "cuda")},
            LOG=log,
            LOGGER=self.folder / "logger",
            USER_ID=user,
            FAILING=failing,
            **variables,
        )
        return log.read_text()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    "programs, circumstances",
    [
        (["micromamba"], {}),
        (["conda", "apt-get"], {}),
        (["micromamba", "apt-get", "sudo"], {"failing": "sudo"}),
        (["mamba", "apt-get", "env"], {"user": 0, "failing": "env"}),
        (["micromamba", "apt-get"], {"user": 0, "TILE_TOOLCHAIN": "conda"}),
    ],
    ids=["no apt", "no root", "sudo wants a password", "apt fails", "asked for"],
)
def test_conda_forge_stands_in(machine, programs, circumstances):
    machine.add(*programs)
    log = machine.set_up(**circumstances)
    prefix = machine.checkout / ".toolchain"
    assert (
        f"{programs[0]} create --yes --prefix {prefix} "
        "--override-channels --channel conda-forge mlir=22.1 "
    ) in log
    assert "\npython -m venv .venv\n" in log
    assert f"-DCMAKE_CXX_COMPILER={prefix}/bin/clang++" in log


def test_conda_is_run_again_only_for_a_new_list(machine):
    machine.write("elsewhere/micromamba", LOGGER)
    conda = {"MAMBA_EXE": machine.folder / "elsewhere/micromamba"}
    assert "micromamba create" in machine.set_up(**conda)
    assert "micromamba" not in machine.set_up(**conda)
    with (machine.checkout / "scripts/conda-packages.txt").open("a") as packages:
        packages.write("gdb\n")
    assert "micromamba install" in machine.set_up(**conda)


def test_failed_installation_is_started_anew(machine):
    machine.add("micromamba")
    machine.set_up(failing="micromamba", status=1)
    assert "micromamba failed" in machine.output
    machine.write("check out/.toolchain/bin/llvm-config", "")
    assert "micromamba create" in machine.set_up()
    assert not (machine.checkout / ".toolchain/bin/llvm-config").exists()


def test_debian_comes_first_and_the_browser_only_for_tests(machine):
    machine.add("micromamba", "apt-get", "sudo", "cmake")
    log = machine.set_up()
    (install,) = [line for line in log.splitlines() if "apt-get install" in line]
    assert install.startswith("sudo ") and "ninja-build" in install
    assert "micromamba" not in log and "chromium" not in log
    assert "chromium" in machine.set_up("--tests")


def test_with_neither_it_names_both_ways(machine):
    machine.set_up(status=1)
    assert "Install micromamba or conda" in machine.output
    assert "cmake ninja-build" in machine.output


def test_toolchains_are_not_mixed(machine):
    machine.add("micromamba")
    (machine.checkout / ".venv").mkdir()
    assert "micromamba" not in machine.set_up(status=1)
    assert "first remove build/ and .venv/" in machine.output


def test_wrong_llvm_prefix_is_not_replaced(machine):
    machine.add("micromamba")
    assert "micromamba" not in machine.set_up(LLVM_PREFIX=machine.folder, status=1)
    assert "lacks parts of LLVM" in machine.output
