"""The schedules that won a tuning, kept in the cache for later compilations."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from . import _cache
from ._runtime import CudaError, Device
from ._source import Options, Source

# Change it when the contents of an entry change.
_ENTRY_FORMAT = b"winners 1"

# Entries that the disk did not take, by their file and key.
_unsaved: dict[tuple[Path | None, bytes], bytes] = {}


def tunes_first_launches() -> bool:
    """Here, so that a launcher can ask without importing the tuner."""
    return os.environ.get("TILE_TUNE", "") not in ("", "0")


class Winners:
    """Those of one source, set of options and build: a request for each GPU and kernel.

    An empty request says that the compiler's own choice won.
    """

    def __init__(self, compiler: str, source: Source, options: Options) -> None:
        # Spellings of one target agree, and what cannot change a schedule is left out.
        settings = [
            compiler,
            (options.arch or "sm_90").rstrip("af"),
            options.abi or "portable",
            options.pipeline_options,
            options.opt_level,
        ]
        self._key = _cache.make_key(
            _ENTRY_FORMAT, json.dumps(settings).encode(), source.encode()
        )
        self._entry = _cache.find_entry(self._key)

    def _load(self) -> dict[str, dict[str, str]]:
        payload = _unsaved.get((self._entry, self._key))
        if not payload and self._entry:
            payload = _cache.load(self._entry)
        return dict(json.loads(payload)) if payload else {}

    def find(self, device: Device | None) -> Mapping[str, str]:
        """The request of each tuned kernel, by default for the current GPU."""
        # With nothing tuned, a compilation must not start the driver.
        if not (by_gpu := self._load()):
            return {}
        try:
            return by_gpu.get(_describe(device or Device()), {})
        except CudaError:
            return {}

    def add(self, device: Device, kernel: str, request: str) -> None:
        by_gpu = self._load()
        by_gpu.setdefault(_describe(device), {})[kernel] = request
        payload = json.dumps(by_gpu, sort_keys=True).encode()
        if self._entry and _cache.store(self._entry, payload):
            _unsaved.pop((self._entry, self._key), None)
        else:
            _unsaved[self._entry, self._key] = payload


def _describe(device: Device) -> str:
    # A partition of a GPU may bear the name of the whole.
    return f"{device.name}, {device.multiprocessor_count} SMs"
