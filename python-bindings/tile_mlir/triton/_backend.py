"""Triton's NVIDIA backend, with Tile in place of all that follows TTIR."""

import dataclasses
import functools
import re
import struct
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from triton import knobs
from triton._C.libtriton import ir
from triton.backends.nvidia.compiler import CUDABackend, CUDAOptions
from triton.runtime import driver

from .. import _compiler, _source
from .._compile import Compiled, compile_as_given
from .._diagnostics import Diagnostic, DiagnosticError
from . import _host, _settings

_Metadata: TypeAlias = dict[str, Any]
_Stage: TypeAlias = Callable[[Any, _Metadata], Any]

# The `tile_abi` of a kernel that is only to be interpreted.
NO_CODE = "none"


@dataclasses.dataclass(frozen=True)
class Options(CUDAOptions):
    # A portable kernel suits any launcher that follows Triton's metadata, such as Inductor's
    # static and C++ ones. The driver ignores the two scratch pointers that they add.
    tile_abi: str = "portable"
    # As `--pipeline-options` of tile-translate.
    tile_options: str = ""
    # The program's `num_warps`, or 0 if it gave none.
    tile_warps: int = 0
    # As lib/Target/Triton/Import.h defines them. Only our launcher checks it.
    tile_usual_arguments: bool = False
    # Only for the cache's key, which would let a copy of a file report faults in the original.
    tile_file: str = ""


def make_source(ttir: str) -> _source.Source:
    return _source.Source(ttir.encode(), "<ttir>")


def make_options(options: Any) -> _source.Options:
    """From Triton's options, or from a kernel's metadata, which repeats them."""
    abi = "native" if options.tile_abi == NO_CODE else options.tile_abi
    flags = 0 if knobs.compilation.disable_line_info else _compiler.LINE_INFO
    arch = options.arch.replace("sm", "sm_")
    pipeline = options.tile_options
    if abi == "portable":
        # Triton's launchers count blocks of threads, where a kernel with clusters counts those.
        pipeline += " cluster=1"
    return _source.make_options(arch, abi, pipeline, 3, flags)


def _refuse(reason: str) -> DiagnosticError:
    return DiagnosticError([Diagnostic("error", None, reason)])


def _read_block(cubin: bytes, name: str) -> tuple[int, int]:
    """The threads and the dynamic shared memory, as lib/Runtime/LaunchRecord.h stores them."""
    start = struct.pack("<2q", 1, len(name.encode())) + name.encode()
    return struct.unpack_from("<2q", cubin, cubin.index(start) + len(start))


def _request_alone(compiled: Compiled, name: str) -> str:
    """The schedule in use, with an SM to each block. Empty if it has that, or no copying role."""
    request = next((offer.request for offer in compiled._list_candidates(name)), "")
    alone, count = re.subn(r", blocks = \d+", "", request)
    return alone if count and "mbarrier" in compiled.ptx else ""


def _describe(compiled: Compiled, options: Options) -> _Metadata:
    [(name, used)] = compiled.resources.items()
    threads, shared = _read_block(compiled.cubin, name)
    return {
        "name": name,
        "num_warps": threads // 32,
        "num_ctas": 1,
        # Programs divide by it to find the occupancy. Our launcher does not read it.
        "shared": max(shared, 1) if options.tile_abi == "native" else shared,
        "global_scratch_size": 0,
        "global_scratch_align": 1,
        "profile_scratch_size": 0,
        "profile_scratch_align": 1,
        "tile_registers": used.registers,
        "tile_spills": used.stack_bytes // 4,
        "tile_alone": "" if options.tile_options else _request_alone(compiled, name),
    }


class _Compilation:
    """Stands in for Triton's stages after TTIR, and runs them if Tile cannot take the kernel."""

    def __init__(self, stock: dict[str, _Stage], options: Options) -> None:
        self._stock = stock
        self._options = options
        # What each stage gives. Empty if the kernel went to Triton.
        self._outputs: dict[str, str | bytes] | None = None

    def run(self, stage: str, module: Any, metadata: _Metadata) -> Any:
        if self._outputs is None:
            try:
                self._outputs = self._compile(stage, module, metadata)
            except DiagnosticError as error:
                self._give_up(error, metadata)
                self._outputs = {}
        if self._outputs:
            return self._outputs[stage]
        return self._stock[stage](module, metadata)

    def _compile(
        self, stage: str, module: Any, metadata: _Metadata
    ) -> dict[str, str | bytes]:
        options = self._options
        if stage != "ttgir" or "ttir" not in self._stock:
            raise _refuse("Tile reads TTIR, not Gluon or the IR of a later stage")
        if options.instrumentation_mode or options.ir_override:
            raise _refuse("instrumentation and `ir_override` need Triton's own stages")
        name = module.get_entry_func_name()
        types = module.get_function_signature(module.get_function(name))
        # Inductor's C++ launcher would pass a tensor map, whatever the metadata says.
        if options.tile_abi == "portable" and any("tensordesc" in t for t in types):
            raise _refuse("a host tensor descriptor needs a launch by `kernel[grid]`")

        absent = "// Tile compiled this kernel, and has no such stage.\n"
        outputs: dict[str, str | bytes] = {"ttgir": absent, "llir": absent}
        if options.tile_abi == NO_CODE:
            metadata.update(name=name, shared=0, tile_registers=0, tile_spills=0)
            return outputs | {"ptx": absent, "cubin": b""}
        # Tile's cache serves the configurations that differ only in warps and stages.
        source = make_source(str(module))
        compiled = compile_as_given(source, make_options(options))
        metadata.update(_describe(compiled, options))
        return outputs | {"ptx": compiled.ptx, "cubin": compiled.cubin}

    def _give_up(self, error: DiagnosticError, metadata: _Metadata) -> None:
        is_for_cpu = self._options.tile_abi != "portable" and _host.is_active()
        if _settings.is_strict() or is_for_cpu:
            raise error
        first = next(each for each in error.diagnostics if each.severity == "error")
        place = f"{error.location}: " if error.location else ""
        metadata["tile_refusal"] = place + first.message.partition("\n")[0]


@functools.cache
def _announce_once(kernel: str, reason: str) -> None:
    line = f"tile_mlir: `{kernel}` goes to Triton's compiler: {reason}"
    print(line, file=sys.stderr, flush=True)


class Backend(CUDABackend):
    def hash(self) -> str:
        # Results of `autotune` on the CPU must not reach a GPU. Asking for `active` would
        # start CUDA in a process that only compiles.
        is_on_cpu = isinstance(driver._active, _host.Driver)
        return f"{super().hash()}-{_settings.describe()}-{is_on_cpu}"

    def parse_options(self, opts: dict[str, Any]) -> Options:
        abi = opts.get("tile_abi") or Options.tile_abi
        if abi not in ("portable", "native", NO_CODE):
            raise ValueError(f'tile_abi is "portable" or "native", not {abi!r}')
        stock = vars(super().parse_options(opts))
        return Options(
            **stock,
            tile_abi=abi,
            tile_warps=opts.get("tile_warps", opts.get("num_warps") or 0),
            tile_options=opts.get("tile_options", ""),
            tile_usual_arguments=bool(opts.get("tile_usual_arguments")),
            tile_file=opts.get("tile_file", ""),
        )

    def make_ttir(
        self, module: Any, metadata: _Metadata, options: Options, capability: int
    ) -> Any:
        module = super().make_ttir(module, metadata, options, capability)
        to_attribute = ir.builder(module.context).get_bool_attr
        module.set_attr("tile.fp_fusion", to_attribute(options.enable_fp_fusion))
        usual = options.tile_usual_arguments
        module.set_attr("tile.usual_arguments", to_attribute(usual))
        # Around MMAs Tile has roles and registers of its own, and knows better. Elsewhere the
        # author knew what Tile cannot: how many blocks there will be.
        if options.tile_warps and "tt.dot" not in module.str_nodebug():
            warps = ir.builder(module.context).get_int32_attr(options.tile_warps)
            module.set_attr("tile.warps", warps)
        return module

    def add_stages(
        self, stages: dict[str, _Stage], options: Options, language: Any
    ) -> None:
        super().add_stages(stages, options, language)
        compilation = _Compilation(dict(stages), options)
        for name in ("ttgir", "llir", "ptx", "cubin"):
            stages[name] = functools.partial(compilation.run, name)

    def pack_metadata(self, metadata: Any) -> Any:
        # Triton calls this for each kernel that it compiles or finds in its cache.
        if hasattr(metadata, "tile_refusal"):
            _announce_once(metadata.name, metadata.tile_refusal)
        return super().pack_metadata(metadata)
