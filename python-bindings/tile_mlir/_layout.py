"""Where the package's tools are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# The folder with bin/, lib/ and libexec/: the package in a wheel, or the build tree.
PREFIX = _PACKAGE if (_PACKAGE / "libexec").is_dir() else _PACKAGE.parents[1]
TILEIRAS = PREFIX / "libexec/tile/tileiras"
