"""Every form of input, as the bytes and options that the compiler takes."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias

from ._diagnostics import DiagnosticError, make_printable


class _OurModule(Protocol):
    def _serialize(self) -> bytes: ...


class _ForeignModule(Protocol):
    @property
    def operation(self) -> Any: ...


SourceLike: TypeAlias = (
    str
    | bytes
    | bytearray
    | memoryview
    | os.PathLike[str]
    | _OurModule
    | _ForeignModule
)

# What the compiler accepts, without weights and with them.
MAX_TEXT_BYTES = 64 << 20
_MAX_MODEL_BYTES = 16 << 30
_FILE_NAME = re.compile(r"[^\n{}]*\.(mlir|mlirbc|tileirbc|bc|bytecode)")


class Source(NamedTuple):
    # The text of a large model stays a `str`, which the compiler reads in place.
    data: bytes | str
    # The file name in locations.
    name: str

    @classmethod
    def of_text(cls, text: str, name: str) -> "Source":
        is_model = len(text) > MAX_TEXT_BYTES and text.isascii()
        return cls(text if is_model else text.encode(errors="surrogateescape"), name)

    def encode(self) -> bytes:
        return self.data.encode() if isinstance(self.data, str) else self.data

    @contextlib.contextmanager
    def quoted(self) -> Iterator[None]:
        """Lets an error show the line of this text that it is about."""
        try:
            yield
        except DiagnosticError as error:
            if b"\0" not in (text := self.encode()):
                error._texts[self.name] = text
            raise


def _read_file(path: os.PathLike[str]) -> bytes:
    """Past a limit, enough for the compiler to report it."""
    with open(path, "rb") as file:
        start = file.read(MAX_TEXT_BYTES + 4)
        size = os.fstat(file.fileno()).st_size
        has_weights = start.startswith(b"ML\xefR") or b'"0x' in start
        if not has_weights or not len(start) < size <= _MAX_MODEL_BYTES:
            return start
        file.seek(0)
        return file.read()


def read_source(source: SourceLike | Source) -> Source:
    if isinstance(source, Source):
        return source
    if isinstance(source, str):
        if _FILE_NAME.fullmatch(source):
            raise TypeError(f"a str is MLIR text: for a file, pass Path({source!r})")
        return Source.of_text(source, "<string>")
    if isinstance(source, bytes | bytearray | memoryview):
        return Source(bytes(source), "<bytes>")
    if isinstance(source, os.PathLike):
        return Source(_read_file(source), make_printable(os.fsdecode(source)))
    if hasattr(source, "_serialize"):
        return Source(source._serialize(), "<module>")
    # Packages built on MLIR's own bindings. Their text suits more versions of MLIR than
    # their bytecode does.
    if print_it := getattr(getattr(source, "operation", None), "get_asm", None):
        return Source.of_text(print_it(enable_debug_info=True), "<module>")
    raise TypeError(
        f"expected MLIR text, bytecode, a Path or a module, not {type(source).__name__}"
    )


class Options(NamedTuple):
    """The fields of TileCompileOptions."""

    arch: str = ""
    abi: str = ""
    pipeline_options: str = ""
    opt_level: int = 3
    flags: int = 0
    schedules: str = ""


def make_options(
    arch: str | None, abi: str | None, pipeline_options: str, opt_level: int, flags: int
) -> Options:
    texts = {
        "arch": "" if arch is None else arch,
        "abi": "" if abi is None else abi,
        "pipeline_options": pipeline_options,
    }
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {text!r}")
        if not text.replace("\n", " ").isprintable():
            raise ValueError(f"{name} holds a control character: {text!r}")
    if not isinstance(opt_level, int) or opt_level not in range(4):
        raise ValueError(f"opt_level is 0 to 3, not {opt_level!r}")
    return Options(**texts, opt_level=opt_level, flags=flags)


def choose_kernel(
    names: Iterable[str], wanted: str | None, kind: str = "kernel"
) -> str:
    """The name of the kernel or function that is wanted, or of the only one."""
    names = list(names)
    if not names:
        hint = "; for a whole function, use compile(...).function(name)"
        raise ValueError(
            f"the module holds no {kind}{hint if kind == 'kernel' else ''}"
        )
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None or wanted not in names:
        problem = (
            f"choose a {kind}" if wanted is None else f"no {kind} is named {wanted!r}"
        )
        raise ValueError(f"{problem}; there are: {', '.join(names)}")
    return wanted
