"""Runs each check under several schedules."""

import pytest


@pytest.fixture(params=[[], ["--seed=1"], ["--seed=2"]], ids=["late", "seed1", "seed2"])
def flags(request):
    return ["--device=sim", *request.param]


@pytest.fixture
def check(flags, tmp_path):
    """`build(broken)` must fault with `message` at `op` if, and only if, it is broken."""

    def check(build, message, op, grid=1):
        build(False).run(tmp_path, flags, grid)
        found, line = build(True).fault(tmp_path, flags, grid)
        assert found.startswith(message), found
        assert any(name in line for name in op.split("|")), line

    return check
