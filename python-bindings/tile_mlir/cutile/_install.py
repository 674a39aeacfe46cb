"""Makes cuTile Python use Tile's `tileiras`."""

import os

from .. import _startup
from .._layout import TILEIRAS
from .._startup import sitecustomize


def install() -> None:
    """From now on `ct.launch` compiles with Tile, here and in processes started from here.

    It may be called before or after importing `cuda.tile`, and more than once. A kernel keeps
    the specialisations that it has already launched.

    Child processes inherit this by a `sitecustomize` module on PYTHONPATH, which then runs any
    other. Those started with -I, -E or -S get only Tile's `tileiras` first on PATH.
    """
    if not os.access(TILEIRAS, os.X_OK):
        raise FileNotFoundError(f"{TILEIRAS} is missing: build or install Tile again")
    os.environ[sitecustomize.TILEIRAS] = str(TILEIRAS)
    sitecustomize.after_import(sitecustomize.CUTILE, sitecustomize.patch_cutile)
    _startup.run_in_children()
    _startup.put_first("PATH", str(TILEIRAS.parent), os.defpath)
