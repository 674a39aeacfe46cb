"""Stands between a library and cuTile: its launches, its compiler and its autotuner."""

import dataclasses
import io
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import cuda.tile as ct
from cuda.tile import _compile, compilation, tune

BYTECODE_VERSION = "13.5"
real_launch = ct.launch


class Served(ct.kernel):  # type: ignore[misc]
    """A kernel for which `ct.launch` gets its cubin from `serve`, given the signature."""

    serve: Callable[[Any], bytes]

    def _compile(self, signature: Any, *_: Any, **__: Any) -> tuple[Any, ...]:
        return self.serve(signature), self._pyfunc.__name__, None, ()


class _Asked(Exception):
    pass


@dataclasses.dataclass
class Launch:
    grid: Any
    kernel: Any
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.kernel._pyfunc.__module__}.{self.kernel._pyfunc.__name__}"

    def served_by(self, serve: Callable[[Any], bytes]) -> Callable[[Any], None]:
        """A function that launches on the stream that it is given."""
        hints = vars(self.kernel._compiler_options)
        kernel = Served(self.kernel._pyfunc, **hints)
        kernel.serve = serve
        return lambda stream: real_launch(
            stream, self.grid, kernel, self.arguments, **self.options
        )

    def signature(self, stream: Any) -> Any:
        """What `ct.launch` asks the compiler for. Nothing is launched."""

        def stop(signature: Any) -> bytes:
            raise _Asked(signature)

        try:
            self.served_by(stop)(stream)
        except _Asked as asked:
            return asked.args[0].with_symbol(self.kernel._pyfunc.__name__)
        raise RuntimeError(f"ct.launch did not compile {self.name}")

    def export(self, signature: Any, debug_info: str = "none") -> bytes:
        """With no source locations, it is the same wherever the packages lie."""
        file = io.BytesIO()
        compilation.export_kernel(
            self.kernel,
            [signature],
            file,
            gpu_code="sm_90",
            output_format="tileir_bytecode",
            bytecode_version=BYTECODE_VERSION,
            debug_info=debug_info,
        )
        return file.getvalue()


def choose(space: Sequence[Any], wanted: dict[str, object]) -> Any:
    """The first of the library's own configurations that has the most wanted settings."""
    return max(
        space,
        key=lambda each: sum(getattr(each, k, None) == v for k, v in wanted.items()),
    )


class Interceptor:
    """Must be made before a library is imported, since they import the autotuner by name."""

    def __init__(self, on_launch: Callable[[Launch], None]) -> None:
        self.on_launch = on_launch
        self.wanted: dict[str, object] = {}
        ct.launch = self.launch
        tune.exhaustive_search = self.search
        # Libraries choose features by this, and the answer would need a compiler on PATH.
        version = _compile.parse_bytecode_version(BYTECODE_VERSION)
        _compile._get_max_supported_bytecode_version = lambda *_, **__: version

    def launch(
        self, _: Any, grid: Any, kernel: Any, arguments: Any, /, **options: Any
    ) -> None:
        self.on_launch(Launch(grid, kernel, tuple(arguments), options))

    def search(self, space: Sequence[Any], *_: Any, **__: Any) -> Any:
        best = SimpleNamespace(
            config=choose(space, self.wanted), mean_us=1.0, error_margin_us=0.0
        )
        return SimpleNamespace(best=best, successes=[best], failures=[])
