"""What pip calls to build from a checkout or a git URL (PEP 517). See scripts/wheel."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from pyproject_metadata import StandardMetadata

ROOT = Path(__file__).resolve().parent.parent
METADATA = StandardMetadata.from_pyproject(
    tomllib.loads((ROOT / "pyproject.toml").read_text()), ROOT
)
STEM = f"{METADATA.canonical_name.replace('-', '_')}-{METADATA.version}"


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    folder = Path(metadata_directory, f"{STEM}.dist-info")
    (folder / "licenses").mkdir(parents=True)
    (folder / "METADATA").write_bytes(bytes(METADATA.as_rfc822()))
    shutil.copy(ROOT / "LICENSE", folder / "licenses")
    return folder.name


def build_wheel(
    wheel_directory: str,
    config_settings: object = None,
    metadata_directory: str | None = None,
) -> str:
    environment = os.environ | {"PYTHON": sys.executable}
    # It would put pip's build environment in place of .venv.
    environment.pop("PYTHONPATH", None)
    options = shlex.split(environment.get("CMAKE_OPTIONS", ""))
    with tempfile.TemporaryDirectory() as output:
        for command in (
            ["scripts/setup", "--wheel", *options],
            [
                ".venv/bin/python",
                "scripts/wheel",
                f"--output={output}",
                f"--python={sys.executable}",
            ],
        ):
            if subprocess.call(command, cwd=ROOT, env=environment):
                sys.exit("Tile could not be built; the reason is above.")
        (wheel,) = Path(output).iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The committed files."""
    archive = Path(sdist_directory, f"{STEM}.tar.gz").resolve()
    with tempfile.TemporaryDirectory() as folder:
        information = Path(folder, "PKG-INFO")
        information.write_bytes(bytes(METADATA.as_rfc822()))
        options = [f"--prefix={STEM}/", f"--add-file={information}", f"-o{archive}"]
        subprocess.run(["git", "archive", *options, "HEAD"], cwd=ROOT, check=True)
    return archive.name
