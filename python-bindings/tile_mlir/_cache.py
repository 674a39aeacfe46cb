"""Compiled kernels on disk, shared by any number of processes with no lock.

An entry appears in one rename and starts with a checksum, so whatever befalls a writer or
the disk, a reader gets what was stored or nothing. Each subfolder keeps to its share of
TILE_CACHE_BYTES by removing the entries that were used longest ago.
"""

import contextlib
import hashlib
import os
import re
import tempfile
import time
import warnings
from pathlib import Path

_DEFAULT_BYTES = 1 << 30
# Entries are spread by their first hex digit, so that a store looks at few of them.
_SHARDS = 16
_ABANDONED_AFTER_SECONDS = 3600
_OUR_FILE = re.compile(r"[0-9a-f]{64}(?P<unfinished>\.\w+\.part)?")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def get_folder() -> Path | None:
    """None if the cache is off."""
    folder = os.environ.get("TILE_CACHE_DIR")
    if folder == "off":
        return None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(folder) if folder else Path(home, "tile-mlir")


def _get_limit() -> int:
    text = os.environ.get("TILE_CACHE_BYTES") or str(_DEFAULT_BYTES)
    if not text.isdecimal():
        raise ValueError(f"TILE_CACHE_BYTES must be a number of bytes, not {text!r}")
    return int(text)


def make_key(*parts: bytes) -> bytes:
    digests = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(digests).digest()


def find_entry(key: bytes) -> Path | None:
    """The file for a key, whether or not it exists."""
    folder = get_folder()
    if folder is None:
        return None
    name = key.hex()
    return folder / name[0] / name


def _get_checksum(entry: Path, payload: bytes) -> bytes:
    return hashlib.sha256(entry.name.encode() + payload).digest()


def load(entry: Path) -> bytes | None:
    try:
        stored = entry.read_bytes()
    except OSError:
        return None
    payload = stored[_CHECKSUM_BYTES:]
    if stored[:_CHECKSUM_BYTES] != _get_checksum(entry, payload):
        return None
    # The time of the last use decides what is evicted. A read-only cache still serves.
    with contextlib.suppress(OSError):
        os.utime(entry)
    return payload


def store(entry: Path, payload: bytes) -> bool:
    """Warns and gives False, rather than fail a compilation that has succeeded."""
    limit = _get_limit()
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        _replace(entry, _get_checksum(entry, payload) + payload)
        _evict(entry.parent, limit // _SHARDS)
    except OSError as error:
        warnings.warn(
            f"compiled kernels cannot be cached in {entry.parents[1]}: {error.strerror}. "
            "Set TILE_CACHE_DIR to another folder, or to `off`",
            RuntimeWarning,
            stacklevel=1,
        )
        return False
    return True


def _replace(entry: Path, contents: bytes) -> None:
    descriptor, unfinished = tempfile.mkstemp(".part", entry.name + ".", entry.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(contents)
        # Whoever may read the folder may read the entry.
        os.chmod(unfinished, entry.parent.stat().st_mode & 0o666)
        os.replace(unfinished, entry)
    except BaseException:
        Path(unfinished).unlink(missing_ok=True)
        raise


def _evict(shard: Path, limit: int) -> None:
    """Removes the least recently used entries, and what killed writers left."""
    entries = []
    for path in shard.iterdir():
        if not (match := _OUR_FILE.fullmatch(path.name)):
            continue
        # Another process may be doing the same.
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            if not match["unfinished"]:
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif status.st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                path.unlink()
    for _, size, path in sorted(entries, reverse=True):
        limit -= size
        if limit < 0:
            path.unlink(missing_ok=True)
