"""A case is one specialisation of one kernel. The store keeps what the capture found.

So a kernel may give several cases, and the smallest helper counts as much as attention.
"""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from suite.compilers import Nvidia

ARCH = "sm_90a"


def digest_of(bytecode: bytes) -> str:
    """The one that `Nvidia` names its cubins by."""
    return hashlib.sha256(bytecode).hexdigest()[:20]


def is_set_aside(kernel: str) -> bool:
    """By the kernel, not the case, so that no open case shows a kernel that is set aside."""
    return int(hashlib.sha256(kernel.encode()).hexdigest(), 16) % 3 == 0


@dataclass(frozen=True)
class Case:
    driver: str
    # Counts the driver's launches from 0.
    launch: int
    # With its module.
    kernel: str
    digest: str

    @property
    def name(self) -> str:
        return f"{self.driver}.{self.launch}.{self.kernel.split('.')[-1].strip('_')}"

    @property
    def is_set_aside(self) -> bool:
        return is_set_aside(self.kernel)


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def packages(self) -> Path:
        return self.folder / "packages"

    def nvidia(self, program: Path | None = None) -> Nvidia:
        return Nvidia(program, self.folder / "tileiras", ARCH)

    def bytecode(self, digest: str) -> Path:
        return self.folder / "bytecode" / f"{digest}.bc"

    def add(self, bytecode: bytes) -> str:
        digest = digest_of(bytecode)
        self.bytecode(digest).parent.mkdir(parents=True, exist_ok=True)
        self.bytecode(digest).write_bytes(bytecode)
        return digest

    def write(self, cases: list[Case], sources: list[str]) -> None:
        listing = {"cases": [asdict(case) for case in cases], "sources": sources}
        (self.folder / "cases.json").write_text(json.dumps(listing, indent=1))

    def read(self) -> tuple[list[Case], list[str]]:
        listing = json.loads((self.folder / "cases.json").read_text())
        return [Case(**case) for case in listing["cases"]], listing["sources"]

    def pack(self, destination: Path) -> None:
        """Copies no more than a run needs."""
        cases, sources = self.read()
        files = [self.folder / "cases.json", *(self.packages / x for x in sources)]
        for case in cases:
            files.append(self.bytecode(case.digest))
            files += self.nvidia().folder.glob(f"*-{case.digest}.*")
        for file in files:
            copy = destination / file.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
