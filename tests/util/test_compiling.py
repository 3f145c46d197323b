import os
import shutil
import subprocess
import sys
from pathlib import Path

import riskcert
from riskcert._util.compiling import compiled

PACKAGE = Path(riskcert.__file__).parent


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "riskcert", ignore=shutil.ignore_patterns("__pyc*"))
    # A file where a folder is needed stops even root, whom permissions do not.
    home = tmp_path / "home"
    for blocked in (home, *(index.with_name("__pycache__") for index in copy.rglob("__init__.py"))):
        blocked.touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR"), str(home))
    script = (
        "import riskcert.classes as c; "
        "print(c.__file__, c.rademacher(c.RealThresholds(), [0.0], draws='all').estimate)"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | places, text=True
    )
    assert shown.strip() == f"{copy / 'classes' / '__init__.py'} 0.5"


def test_no_kernel_asks_numba_for_a_cache_itself():
    asking = [path.name for path in PACKAGE.rglob("*.py") if b"cache=True" in path.read_bytes()]
    assert asking == ["compiling.py"]


def test_a_kernel_is_cached_where_it_can_be(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def double(x):
        return 2 * x

    first, second = compiled()(double), compiled()(double)
    assert first(2) == second(2) == 4
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, 1)
