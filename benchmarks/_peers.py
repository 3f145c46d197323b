"""Peers that need NumPy 1 run in an environment of their own."""

import subprocess
import venv
from pathlib import Path


def peer_python(folder: Path, *packages: str) -> Path:
    """Build an environment with these packages in the folder, and give its Python."""
    builder = venv.EnvBuilder(with_pip=True)
    builder.create(folder / "peer")
    python = Path(builder.ensure_directories(folder / "peer").env_exe)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "numpy<2", *packages], check=True)
    return python
