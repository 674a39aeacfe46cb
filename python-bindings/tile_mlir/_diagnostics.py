"""Positions in source, and the exception that carries the compiler's diagnostics."""

import linecache
import os
import sys
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import NamedTuple, TypeAlias

RawLocation: TypeAlias = tuple[str, int, int] | None

_PACKAGE = os.path.dirname(__file__) + os.sep
_MAX_QUOTED_CHARACTERS = 200


class Location(NamedTuple):
    """A position in a file. A column of 0 is unknown."""

    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")


def to_location(raw: Sequence[object] | None) -> Location | None:
    return Location._make(raw) if raw else None


def find_caller() -> Location:
    """The innermost line of Python outside this package."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return Location(make_printable(frame.f_code.co_filename), frame.f_lineno or 0)


def make_printable(text: str) -> str:
    """Spells out the surrogates that stand for bytes which are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


class Diagnostic(NamedTuple):
    """An "error", a "warning", or a "note" on the one before."""

    severity: str
    location: Location | None
    message: str

    def __str__(self) -> str:
        position = f"{self.location}: " if self.location else ""
        return f"{position}{self.severity}: {self.message}"


class DiagnosticError(Exception):
    """The IR is wrong, cannot be compiled, or faulted on the CPU."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        # Input that was given as text, by the file name in its locations.
        self._texts: dict[str, bytes] = {}
        super().__init__(self.diagnostics)

    @property
    def location(self) -> Location | None:
        """The first position that is known."""
        return next((each.location for each in self.diagnostics if each.location), None)

    def _get_line(self, location: Location) -> str:
        if location.file in self._texts:
            lines = self._texts[location.file].split(b"\n")
            line = b"".join(lines[location.line - 1 : location.line])
            return line.decode(errors="replace")
        # A location can name anything, and reading a pipe would hang.
        if os.path.isfile(location.file) or location.file in linecache.cache:
            linecache.checkcache(location.file)
            return linecache.getline(location.file, location.line)
        return ""

    def __str__(self) -> str:
        lines = []
        for diagnostic in self.diagnostics:
            lines.append(str(diagnostic))
            if diagnostic.location and (line := self._get_line(diagnostic.location)):
                lines.append("    " + line.strip()[:_MAX_QUOTED_CHARACTERS])
        return make_printable("\n".join(lines))


DiagnosticError.__module__ = "tile_mlir"


def make_error(raw: Iterable[tuple[str, RawLocation, str]]) -> DiagnosticError:
    """What the extension raises."""
    return DiagnosticError(
        Diagnostic(severity, to_location(location), message)
        for severity, location, message in raw
    )
