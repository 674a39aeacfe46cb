"""Cubins from both compilers, made ahead of any timing. Needs no GPU."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from suite.compilers import Build, Nvidia, Ours

from .cases import Case, Store, digest_of
from .supervisor import OURS


@dataclass
class Compilers:
    store: Store
    ours: Ours
    theirs: Nvidia
    # By compiler and digest.
    builds: dict[tuple[str, str], Build] = field(default_factory=dict)

    def build(self, compiler: str, bytecode: bytes) -> Build:
        key = compiler, digest_of(bytecode)
        if key not in self.builds:
            program = self.ours if compiler == OURS else self.theirs
            self.builds[key] = program.compile(bytecode)
        return self.builds[key]

    def build_all(self, compiler: str, cases: Iterable[Case], jobs: int) -> None:
        """The largest start first, so that the last to end is a short one."""
        sources = [self.store.bytecode(case.digest).read_bytes() for case in cases]
        sources.sort(key=len, reverse=True)
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(lambda source: self.build(compiler, source), sources))
