"""Cubins from both compilers, made ahead of any timing. Needs no GPU."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from suite.compilers import Build, Nvidia, Ours

from .cases import Case, Store, digest_of
from .supervisor import OURS, THEIRS


@dataclass
class Compilers:
    store: Store
    ours: Ours
    theirs: Nvidia
    # So many of the schedules that lost are timed too, as the tuner would.
    runners_up: int = 0
    # By compiler and digest.
    builds: dict[tuple[str, str], Build] = field(default_factory=dict)

    def programs(self) -> dict[str, Ours | Nvidia]:
        places = range(1, self.runners_up + 1)
        others = {f"{OURS} {n}": replace(self.ours, runner_up=n) for n in places}
        return {OURS: self.ours, THEIRS: self.theirs, **others}

    def build(self, compiler: str, bytecode: bytes) -> Build:
        key = compiler, digest_of(bytecode)
        if key not in self.builds:
            self.builds[key] = self.programs()[compiler].compile(bytecode)
        return self.builds[key]

    def build_all(self, compiler: str, cases: Iterable[Case], jobs: int) -> None:
        """The largest start first, so that the last to end is a short one."""
        sources = [self.store.bytecode(case.digest).read_bytes() for case in cases]
        sources.sort(key=len, reverse=True)
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(lambda source: self.build(compiler, source), sources))
