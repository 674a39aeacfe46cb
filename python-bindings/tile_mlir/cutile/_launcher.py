"""The specialisations of one cuTile kernel, for the GPU and the CPU."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .. import _arrays, _compiler, _cpu, _winners
from .._compile import compile_tuned
from .._runtime import Kernel, Stream, _Dispatcher
from .._source import Options, Source, make_options, read_source
from . import _signature
from ._signature import Facts, Group, Mode

# What the simulator plays.
_CPU_ARCH = "sm_90"


class Request(NamedTuple):
    """A launch with facts that the dispatcher has not seen."""

    leaves: tuple[Any, ...]
    facts: Sequence[Facts | None]
    stream: Stream
    grid: _cpu.Grid
    is_stream_named: bool


class Variant:
    """A kernel, for one way that its arguments nest."""

    def __init__(self, kernel: Any, layout: Group) -> None:
        self._kernel = kernel
        self._layout = layout
        self.modes = _signature.list_modes(layout)
        self._exported: dict[str, bytes] = {}
        self.dispatcher = self.make_dispatcher()

    def make_dispatcher(self) -> _Dispatcher:
        return _Dispatcher(self._kernel._pyfunc.__name__, self.modes)

    def _get_opt_level(self, arch: str) -> int:
        return int(self._kernel._compiler_options.opt_level_for_target(arch))

    def export(self, request: Request) -> tuple[Source, Options]:
        arch = "sm_{}{}".format(*request.stream.device.compute_capability)
        bytecode = _signature.export(
            self._kernel, self._layout, request.leaves, request.facts, arch
        )
        level = self._get_opt_level(arch)
        options = make_options(arch, "native", "", level, _compiler.LINE_INFO)
        return read_source(bytecode), options

    def specialize(self, *fields: Any) -> Kernel:
        """The dispatcher calls it with the fields of a `Request`."""
        request = Request(*fields)
        device = request.stream.device
        if _winners.tunes_first_launches():
            from . import _tuning

            return _tuning.tune_first_launch(self, request).load(device=device)
        return compile_tuned(*self.export(request), device).load(device=device)

    def run_on_cpu(
        self, grid: _cpu.Grid, leaves: Sequence[Any], simulates: bool
    ) -> None:
        facts = self.dispatcher.describe([_describe(leaf) for leaf in leaves])
        arguments: list[Any] = []
        key: list[Any] = [facts]
        for leaf, mode, is_array in zip(leaves, self.modes, facts, strict=True):
            if is_array:
                arguments += _arrays.unpack(leaf)
            elif mode.is_constant:
                key.append(leaf)
            else:
                key.append(type(leaf))
                arguments.append(leaf)
        # As text, since 1 == 1.0 and 0.0 == -0.0.
        if (text := repr(key)) not in self._exported:
            self._exported[text] = _signature.export(
                self._kernel, self._layout, leaves, facts, _CPU_ARCH
            )
        bytecode = self._exported[text]
        if simulates:
            level = self._get_opt_level(_CPU_ARCH)
            _cpu.simulate(
                bytecode,
                grid,
                *arguments,
                arch=_CPU_ARCH,
                abi="native",
                opt_level=level,
            )
        else:
            _cpu.interpret(bytecode, grid, *arguments)


def _describe(leaf: Any) -> object:
    if isinstance(leaf, int | float):
        return leaf
    if isinstance(leaf, list):
        raise TypeError("a list of arrays needs a GPU, and device arrays")
    if not _arrays.is_numpy_array(leaf):
        raise TypeError(
            f"on the CPU every array must be NumPy's, not a {type(leaf).__name__}"
        )
    element = (leaf.dtype.kind, leaf.dtype.itemsize, leaf.dtype.name)
    return leaf.ctypes.data, *element, leaf.shape, _arrays.get_strides(leaf)


def find_variant(kernel: Any, arguments: Sequence[Any]) -> tuple[Variant, list[Any]]:
    layout, leaves = _signature.flatten(kernel, arguments)
    # Kept on the kernel, so that they go when it does.
    variants: dict[Hashable, Variant] = vars(kernel).setdefault("_tile_variants", {})
    variant = variants.get(layout) or variants.setdefault(
        layout, Variant(kernel, layout)
    )
    if all(isinstance(item, Mode) for item in layout.items):
        kernel._tile_flat_variant = variant
    return variant, leaves


def list_arrays(leaves: Sequence[Any]) -> list[Any]:
    items = (x for leaf in leaves for x in (leaf if isinstance(leaf, list) else [leaf]))
    return [item for item in items if not isinstance(item, int | float)]


def launch(
    stream: Any,
    grid: _cpu.Grid,
    kernel: Any,
    arguments: Sequence[Any],
    is_dependent: bool,
    cpu: str,
) -> None:
    if not hasattr(kernel, "_annotated_function"):
        raise TypeError(
            f"expected a function decorated with @ct.kernel, not {kernel!r}"
        )
    if cpu not in ("interpreter", "simulator"):
        raise ValueError(f'cpu is "interpreter" or "simulator", not {cpu!r}')
    variant, leaves = find_variant(kernel, arguments)
    arrays = list_arrays(leaves)
    only_numbers = all(isinstance(leaf, int | float) for leaf in leaves)
    if any(map(_arrays.is_numpy_array, arrays)) or (stream is None and only_numbers):
        variant.run_on_cpu(grid, leaves, cpu == "simulator")
        return
    is_named = stream is not None
    if not is_named:
        stream = _arrays.find_current_stream(arrays)
    if not variant.dispatcher.launch(
        stream, grid, tuple(leaves), is_dependent, variant.specialize, is_named
    ):
        raise TypeError("an argument has `__dlpack__`, but its type does not")
