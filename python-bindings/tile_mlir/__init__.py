"""Load and launch GPU kernels. Importing needs no GPU and no driver."""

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

__all__ = [
    "Buffer",
    "CubinError",
    "CudaError",
    "Device",
    "DeviceMemoryResource",
    "Event",
    "Kernel",
    "LaunchConfig",
    "MemoryResource",
    "Module",
    "NoDeviceError",
    "PinnedMemoryResource",
    "Stream",
    "SynchronousMemoryResource",
    "launch",
]
