"""`pip install git+URL`, which builds the last commit in a new clone."""

import sys

import pytest

from .commands import CACHE, ROOT
from .user import User


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_git_url(tmp_path):
    user = User(tmp_path, sys.executable)
    # With the flags of build/, its object files come from ccache.
    user.install(
        f"git+{ROOT.as_uri()}",
        CMAKE_OPTIONS=f"-DTILE_OPTIMIZATION={CACHE['TILE_OPTIMIZATION']}",
        CXXFLAGS=CACHE["CMAKE_CXX_FLAGS"],
    )
    user.check_main_job()
