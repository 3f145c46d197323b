"""How long whole commands take, from the shell's point of view: python benchmarks/startup.py"""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = {
    "demo --table patients.csv --out run --force": 3,
    "--help": 9,
    "bound clopper_pearson --errors 3 --n 100": 9,
    "plan --bound 0.05": 9,
    "verify run": 9,
    "report run --out page.html --force": 9,
    "verify run --data patients.csv": 3,
    "predict run hundred.csv": 9,
    "predict run patients.csv": 3,
    "analyze intervals:64": 3,
}


def seconds(command: str, folder: str) -> float:
    # An installed package has its bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    words = [sys.executable, "-m", "riskcert", *shlex.split(command)]
    start = time.perf_counter()
    subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    print("| Command | Median seconds |\n|---|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for command, repeats in COMMANDS.items():
            seconds(command, folder)
            median = statistics.median(seconds(command, folder) for _ in range(repeats))
            print(f"| `riskcert {command}` | {median:.2f} |", flush=True)
            lines = Path(folder, "patients.csv").read_text().splitlines(keepends=True)
            Path(folder, "hundred.csv").write_text("".join(lines[:101]))


if __name__ == "__main__":
    main()
