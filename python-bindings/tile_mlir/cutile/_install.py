"""Makes cuTile Python use Tile's `tileiras`."""

import os

from .._layout import TILEIRAS
from ._startup import sitecustomize


def _put_first(variable: str, folder: str, default: str = "") -> None:
    listed = os.environ.get(variable) or default
    others = [each for each in listed.split(os.pathsep) if listed and each != folder]
    os.environ[variable] = os.pathsep.join([folder, *others])


def install() -> None:
    """From now on `ct.launch` compiles with Tile, here and in processes started from here.

    It may be called before or after importing `cuda.tile`, and more than once. A kernel keeps
    the specialisations that it has already launched.

    Child processes inherit this by a `sitecustomize` module on PYTHONPATH, which then runs any
    other. Those started with -I, -E or -S get only Tile's `tileiras` first on PATH.
    """
    if not os.access(TILEIRAS, os.X_OK):
        raise FileNotFoundError(f"{TILEIRAS} is missing: build or install Tile again")
    sitecustomize.redirect(str(TILEIRAS))
    os.environ[sitecustomize.VARIABLE] = str(TILEIRAS)
    _put_first("PYTHONPATH", os.path.dirname(sitecustomize.__file__))
    _put_first("PATH", str(TILEIRAS.parent), os.defpath)
