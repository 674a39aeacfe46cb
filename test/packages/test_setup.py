"""What scripts/setup installs. The installers are mocks that keep a log."""

import shutil

import pytest

from .commands import LLVM, ROOT, run

BASICS = "bash cmp cp dirname echo grep ln mkdir realpath rm xargs"

# A new environment gets programs that only log, and whose `-m venv` makes more of them.
LOGGER = """#!/bin/bash
echo "${0##*/} $*" >>"$LOG"
provide() { mkdir -p "$1/bin"; for name in python pip cmake; do cp "$LOGGER" "$1/bin/$name"; done; }
case "${0##*/} $*" in
  "$FAILING"*) exit 1 ;;
  "id -u") echo "$USER_ID" ;;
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


def test_the_browser_is_installed_only_for_tests(machine):
    machine.add("apt-get", "sudo", "cmake")
    log = machine.set_up()
    (install,) = [line for line in log.splitlines() if "apt-get install" in line]
    assert install.startswith("sudo ") and "ninja-build" in install
    assert "chromium" not in log
    assert "chromium" in machine.set_up("--tests")


@pytest.mark.parametrize(
    "programs, circumstances, cause",
    [
        ([], {}, "no apt-get"),
        (["apt-get"], {}, "needs root"),
        (["apt-get", "sudo"], {"failing": "sudo"}, "needs root"),
        (["apt-get", "env"], {"user": 0, "failing": "env"}, "apt-get failed"),
    ],
    ids=["no apt", "no root", "sudo wants a password", "apt fails"],
)
def test_what_cannot_be_installed_is_named(machine, programs, circumstances, cause):
    machine.add(*programs)
    assert "venv" not in machine.set_up(status=1, **circumstances)
    assert cause in machine.output
    assert "cmake ninja-build" in machine.output and "LLVM_PREFIX" in machine.output


def test_llvm_prefix_is_used(machine):
    machine.add("apt-get", "sudo", "cmake")
    prefix = machine.folder / "other llvm"
    prefix.symlink_to(LLVM)
    log = machine.set_up(LLVM_PREFIX=prefix)
    assert f"-DCMAKE_CXX_COMPILER={prefix}/bin/clang++" in log
    assert f"-DCMAKE_PREFIX_PATH={prefix}" in log


def test_wrong_llvm_prefix_is_not_replaced(machine):
    machine.add("apt-get", "sudo")
    assert "apt-get" not in machine.set_up(LLVM_PREFIX=machine.folder, status=1)
    assert "lacks parts of LLVM" in machine.output
