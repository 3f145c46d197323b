"""Set up .venv, then run the demo or the tests: python3 run.py demo|test [ARGUMENT...]"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the project with these extras, unless that was done for this pyproject.toml."""
    stamp, project = VENV / f"installed{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing riskcert{extras} into {VENV}", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
    if subprocess.call(pip, cwd=ROOT):
        sys.exit("The installation failed; pip's messages are above.")
    stamp.write_bytes(project)


def main(task: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("riskcert needs Python 3.11 or newer.")
    if task == "demo":
        install("")
        return subprocess.call([PYTHON, "-m", "riskcert", "demo", *arguments])
    if task == "test":
        install("[dev]")
        parallel = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
        # Each test process has a core to itself, so threads would only get in each other's way.
        environment = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ}
        pytest = [PYTHON, "-m", "pytest", "-q", *parallel, *arguments]
        return subprocess.call(pytest, cwd=ROOT, env=environment)
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
