"""Speed and memory of audits: many slices against pysubgroup, many models, and many rows.

    python benchmarks/audit.py [--peer PYTHON] [--rows N]

pysubgroup needs NumPy 1, so it runs under --peer, or else in a temporary environment.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import options_parser, timed
from _peers import peer_python

from riskcert import audit

PEER = """
import sys, time
import numpy as np, pandas as pd, pysubgroup as ps
table = np.load(sys.argv[1])
frame = pd.DataFrame(table[:, 1:]).add_prefix("c").astype(str).assign(wrong=table[:, 0] == 1)
space = ps.create_selectors(frame, ignore=["wrong"])
task = ps.SubgroupDiscoveryTask(
    frame, ps.BinaryTarget("wrong", True), space, result_set_size=10, depth=3, qf=ps.WRAccQF()
)
start = time.perf_counter()
ps.DFS(ps.BitSetRepresentation).execute(task)
print(time.perf_counter() - start)
"""
# Linux carries a parent's peak into ru_maxrss, so the command reads its own from the kernel.
COMMAND = """
import sys
from riskcert.cli.main import main
status = main(sys.argv[1:])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
sys.exit(status)
"""
ROWS_A_FILE = 500_000

best_of_three = partial(timed, repeats=3, clock=time.perf_counter)


def python(interpreter, program, *arguments):
    command = [interpreter, "-c", program, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-1]


def many_slices(folder, peer):
    random = np.random.default_rng(0)
    levels = random.integers(0, 5, (100_000, 20))
    wrong = random.random(len(levels)) < 0.1 + 0.2 * ((levels[:, 0] == 1) & (levels[:, 1] == 2))
    slices = pd.DataFrame(levels)
    certificate, seconds = best_of_three(lambda: audit(losses=wrong, slices=slices, depth=3))
    np.save(folder / "slices.npy", np.column_stack([wrong, levels]))
    theirs = float(python(peer or peer_python(folder, "pysubgroup"), PEER, folder / "slices.npy"))
    versus = f"pysubgroup {theirs:.1f} s: {theirs / seconds:.0f}x"
    print(
        f"| {len(certificate.claims) - 1:,} slices of 100,000 rows | {seconds:.2f} | | {versus} |"
    )


def prediction_log(rows, models, seed):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 2, rows, dtype=np.int8)
    columns = {f"m{k}": truth ^ (random.random(rows) < 0.1 + k / 1000) for k in range(models)}
    sites = np.array([f"site {number}" for number in range(20)])
    return pd.DataFrame(
        {
            "y": truth,
            **columns,
            "site": pd.Categorical.from_codes(random.integers(0, 20, rows), sites).astype(str),
            "device": random.integers(0, 5, rows),
            "age": random.normal(50, 15, rows).round(1),
        }
    )


def many_models():
    log = prediction_log(100_000, 200, seed=0)
    models, slices = log.filter(regex="^m"), log[["site", "device"]]
    scores = np.random.default_rng(0).random(models.shape)
    for name, work in {
        "predictions": lambda: audit(log.y, models, slices=slices, depth=2),
        "fractional scores": lambda: audit(correct=scores, slices=slices, depth=2),
    }.items():
        certificate, seconds = best_of_three(work)
        claims = f"{len(certificate.claims):,} claims"
        print(f"| 200 models x 100,000 {name}, slices, all pairs | {seconds:.2f} | | {claims} |")


def many_rows(folder, rows, suffix):
    """The whole command, from start to exit, on a table and on one a tenth of its size."""
    options = ["--truth", "y", "--prediction", "m*", "--depth", "2"]
    options += ["--slice", "site", "--slice", "device", "--slice", "age:30,45,60"]
    times = []
    for size in (rows // 10, rows):
        path = folder / f"{size}.{suffix}"
        write_log(path, size)
        start = time.perf_counter()
        peak = int(python(sys.executable, COMMAND, "audit", path, *options)) / 1024
        times.append(time.perf_counter() - start)
        growth = f"{times[1] / times[0]:.1f}x the time of a tenth" if len(times) > 1 else ""
        work = f"{size:,} rows x 10 models, slices, from {suffix}"
        print(f"| {work} | {times[-1]:.1f} | {peak:.0f} | {growth} |")


def write_log(path, rows):
    for part, start in enumerate(range(0, rows, ROWS_A_FILE)):
        log = prediction_log(min(ROWS_A_FILE, rows - start), 10, seed=part)
        if path.suffix == ".csv":
            log.to_csv(path, mode="a", header=part == 0, index=False)
        else:
            path.mkdir(exist_ok=True)
            log.to_parquet(path / f"part-{part}.parquet")


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--peer", help="a Python that can import pysubgroup")
    parser.add_argument("--rows", type=int, default=20_000_000)
    arguments = parser.parse_args()
    print("| Work | Seconds | Peak MB | Comparison |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        many_slices(Path(name), arguments.peer)
        many_models()
        many_rows(Path(name), arguments.rows, "parquet")
        many_rows(Path(name), arguments.rows // 5, "csv")


if __name__ == "__main__":
    main()
