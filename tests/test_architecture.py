import subprocess
import sys
from pathlib import Path

import pytest
from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]


def test_imports_point_down():
    assert lint_imports(config_filename=str(ROOT / "pyproject.toml"), no_cache=True) == 0


@pytest.mark.parametrize(
    ("module", "too_heavy"),
    [
        ("riskcert.cli.main", {"numpy"}),
        ("riskcert.certificate.document", {"pandas", "sklearn", "numba", "scipy.stats"}),
        ("riskcert.cli.audit", {"pandas", "scipy.special"}),
        ("riskcert.cli.monitor", {"pandas", "scipy.special"}),
    ],
)
def test_light_modules_stay_light(module, too_heavy):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert module in loaded
    assert too_heavy.isdisjoint(loaded)
