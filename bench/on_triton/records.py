"""What the processes of a run share: a folder of results, and turns on the GPU."""

import contextlib
import fcntl
import json
import signal
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

OURS, THEIRS = "tile", "triton"
HANG_SECONDS = 20


@dataclass
class Row:
    """One specialisation of a kernel, or a step. The dictionaries are by contender."""

    name: str
    # "dot", "other", "inductor" for a kernel within a step, or "step".
    kind: str = ""
    failure: str = ""
    error: float | None = None
    microseconds: dict[str, float] = field(default_factory=dict)
    compile_seconds: dict[str, float] = field(default_factory=dict)
    # The configuration that won, and its resources.
    notes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Records:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "rows.jsonl"

    def add(self, row: Row) -> None:
        with self.file.open("a") as file:
            file.write(json.dumps(asdict(row)) + "\n")

    def read(self) -> list[Row]:
        return [Row(**json.loads(line)) for line in self.file.read_text().splitlines()]

    def keep(self, name: str, text: str) -> None:
        (self.folder / "ir").mkdir(exist_ok=True)
        (self.folder / "ir" / name).write_text(text)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """One process times at once. If its kernel hangs, the alarm ends it."""
        with (self.folder / "gpu.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            signal.alarm(HANG_SECONDS)
            try:
                yield
            finally:
                signal.alarm(0)
