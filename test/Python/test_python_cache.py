"""The disk cache of `compile`."""

import os
import shutil
import signal
from pathlib import Path

import pytest
import tile_mlir
from tile_mlir import _cache, _compiler

TEXT = "tile.entry @k() { tile.return }"


def entries(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


def test_a_hit_is_the_whole_result_in_any_process(run_python, examples):
    path = examples / "vector_add.mlir"
    first, second = tile_mlir.compile(path), tile_mlir.compile(path)
    assert (first.from_cache, second.from_cache) == (False, True)
    for field in ("cubin", "ptx", "kernels", "remarks", "resources"):
        assert getattr(first, field) == getattr(second, field) and getattr(first, field)
    code = f"import tile_mlir, pathlib; print(tile_mlir.compile(pathlib.Path('{path}')).from_cache)"
    assert run_python("-c", code) == "True\n"


def test_the_key_has_the_source_the_options_the_build_and_ptxas(monkeypatch, tmp_path):
    tile_mlir.compile(TEXT)
    assert not tile_mlir.compile(TEXT + " ").from_cache
    for options in (
        {"arch": "sm_80"},
        {"abi": "native"},
        {"opt_level": 1},
        {"line_info": True},
        {"pipeline_options": "hoist=false"},
        {"assemble": False},
        {"cache": False},
    ):
        assert not tile_mlir.compile(TEXT, **options).from_cache

    identity = _compiler.describe_compiler()
    with monkeypatch.context() as patch:
        patch.setattr(
            _compiler,
            "describe_compiler",
            lambda: identity.replace("build: ", "build: 0"),
        )
        assert not tile_mlir.compile(TEXT).from_cache
    real = identity.split("ptxas: ")[1].split(", ")[0]
    wrapper = tmp_path / "cuda/bin/ptxas"
    wrapper.parent.mkdir(parents=True)
    monkeypatch.setenv("TILE_CUDA_HOME", str(tmp_path / "cuda"))
    for version in ("", "# upgraded\n"):
        wrapper.write_text(f'#!/bin/sh\n{version}exec "{real}" "$@"\n')
        wrapper.chmod(0o755)
        assert [tile_mlir.compile(TEXT).from_cache for _ in range(2)] == [False, True]


def test_a_dump_or_off_bypasses_it(monkeypatch, tmp_path):
    tile_mlir.compile(TEXT)
    for name, value in (
        ("TILE_DUMP_DIR", str(tmp_path / "dump")),
        ("TILE_CACHE_DIR", "off"),
    ):
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert not tile_mlir.compile(TEXT).from_cache
    assert (tmp_path / "dump/k-0/module.ptx").exists()


def test_a_damaged_entry_is_replaced(cache):
    cubin = tile_mlir.compile(TEXT).cubin
    [entry] = entries(cache)
    good = entry.read_bytes()
    tile_mlir.compile(TEXT.replace("@k", "@other"))
    [other] = set(entries(cache)) - {entry}
    for bad in (
        b"",
        good[:-1],
        good[:99] + bytes([good[99] ^ 1]) + good[100:],
        other.read_bytes(),
    ):
        entry.write_bytes(bad)
        again = tile_mlir.compile(TEXT)
        assert (again.from_cache, again.cubin, entry.read_bytes()) == (
            False,
            cubin,
            good,
        )


def test_a_folder_that_cannot_be_made_only_warns(cache):
    cache.write_text("a file is in the way")
    with pytest.warns(RuntimeWarning, match="Set TILE_CACHE_DIR"):
        assert tile_mlir.compile(TEXT).cubin


def test_a_kill_in_mid_write(cache, run_python):
    code = f"""
import resource, signal, sys, tile_mlir
tile_mlir.compile({TEXT!r}, assemble=False, cache=False)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
tile_mlir.compile({TEXT!r}, assemble=False)
"""
    run_python("-c", code, status=-signal.SIGXFSZ)
    [torn] = entries(cache)
    assert torn.stat().st_size == 100
    os.utime(torn, (0, 0))
    assert [tile_mlir.compile(TEXT, assemble=False).from_cache for _ in range(2)] == [
        False,
        True,
    ]
    assert not torn.exists()


def test_processes_store_load_and_evict_at_once(start_python, cache):
    code = """
from tile_mlir import _cache
hits = 0
for step in range(600):
    key = bytes([step // 2 % 60])
    entry = _cache.find_entry(_cache.make_key(key))
    _cache.store(entry, key * 9000)
    found = _cache.load(entry)
    assert found in (None, key * 9000)
    hits += found is not None
assert hits > 300
"""
    limit = 16 * 20_000
    workers = [
        start_python("-Werror", "-c", code, TILE_CACHE_BYTES=str(limit))
        for _ in range(4)
    ]
    assert [worker.communicate(timeout=120)[0] for worker in workers] == [""] * 4
    assert 0 < sum(path.stat().st_size for path in entries(cache)) <= limit


def test_the_least_recently_used_goes_and_no_other_file(cache, monkeypatch):
    monkeypatch.setenv("TILE_CACHE_BYTES", str(16 * 300))
    old, used, new = (cache / "a" / (digit * 64) for digit in "abc")
    for age, entry in enumerate((used, old)):
        _cache.store(entry, bytes(100))
        os.utime(entry, (age, age))
    notes = Path(shutil.copy2(old, cache / "a/notes"))
    _cache.load(used)
    _cache.store(new, bytes(100))
    assert set(entries(cache)) == {used, new, notes}
