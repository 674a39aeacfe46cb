"""Build, compile and launch tile kernels. Importing needs no GPU and no driver."""

from importlib import import_module as _import_module

from ._runtime import (
    Buffer,
    CubinError,
    CudaError,
    Device,
    DeviceMemoryResource,
    Event,
    Kernel,
    LaunchConfig,
    MemoryResource,
    Module,
    NoDeviceError,
    PinnedMemoryResource,
    Stream,
    SynchronousMemoryResource,
    launch,
)

# The compiler is loaded on first use, so a program that only launches starts quickly.
_LAZY = {
    "Candidate": "_tune",
    "Compiled": "_compile",
    "Diagnostic": "_diagnostics",
    "DiagnosticError": "_diagnostics",
    "Function": "_function",
    "Location": "_diagnostics",
    "Remark": "_compile",
    "Resources": "_compile",
    "Stage": "_compile",
    "Tuning": "_tune",
    "compile": "_compile",
    "interpret": "_cpu",
    "simulate": "_cpu",
    "tune": "_tune",
    "unpack": "_arrays",
}

# Importing `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._arrays import unpack
    from ._compile import Compiled, Remark, Resources, Stage, compile
    from ._cpu import interpret, simulate
    from ._diagnostics import Diagnostic, DiagnosticError, Location
    from ._function import Function
    from ._tune import Candidate, Tuning, tune
else:

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            globals()[name] = getattr(_import_module(f".{_LAZY[name]}", __name__), name)
            return globals()[name]
        if name in ("attributes", "cutile", "dialects", "ir", "triton", "types"):
            return _import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Buffer",
    "Candidate",
    "Compiled",
    "CubinError",
    "CudaError",
    "Device",
    "DeviceMemoryResource",
    "Diagnostic",
    "DiagnosticError",
    "Event",
    "Function",
    "Kernel",
    "LaunchConfig",
    "Location",
    "MemoryResource",
    "Module",
    "NoDeviceError",
    "PinnedMemoryResource",
    "Remark",
    "Resources",
    "Stage",
    "Stream",
    "SynchronousMemoryResource",
    "Tuning",
    "compile",
    "interpret",
    "launch",
    "simulate",
    "tune",
    "unpack",
]
