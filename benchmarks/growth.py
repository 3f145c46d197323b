"""Time and peak memory for ten times the rows: table reading, audit, monitor and predict.

    python benchmarks/growth.py [--rows 1000000]

Each figure comes from a fresh process, after a run on a tiny table so that imports are not timed.
The audits with groups have five rows a group, so the groups grow ten times too.
"""

import contextlib
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

from _measuring import options_parser

FORMATS = ("csv", "parquet")
WARM_UP_ROWS = 1_000
BATCH_ROWS = 250_000
COLUMNS = ["--truth", "label", "--prediction", "guess"]


def write_log(path, rows, grouped):
    import numpy as np
    import pandas as pd

    from riskcert.tabular.files.writing import write_table

    rng = np.random.default_rng(0)

    def batch(size):
        dose, age = rng.normal(size=size).round(4), rng.integers(18, 90, size)
        patient = rng.integers(0, rows // 5, size) if grouped else None
        ids = {"patient": patient, "code": np.char.add("P", patient.astype(str))} if grouped else {}
        return pd.DataFrame(
            {
                "dose": dose,
                "age": age,
                "site": rng.choice(["north", "south", "east", "west"], size),
                "label": np.where(dose + rng.normal(0, 0.3, size) > 0, "positive", "negative"),
                "guess": np.where(dose > 0, "positive", "negative"),
                **ids,
            }
        )

    sizes = (min(BATCH_ROWS, rows - start) for start in range(0, rows, BATCH_ROWS))
    write_table(map(batch, sizes), path)


def command(*arguments):
    from riskcert.cli.main import main

    with contextlib.redirect_stdout(io.StringIO()):
        if status := main([str(argument) for argument in arguments]):
            raise RuntimeError(f"riskcert {arguments[0]} ended with status {status}")


def reading(table):
    from riskcert.tabular.reading import open_table

    with open_table(table) as stream:
        sum(map(len, stream.batches()))


def audit(table):
    command("audit", table, *COLUMNS, "--slice", "site", "--slice", "age:40,65")


def groups(table):
    command("audit", table, *COLUMNS, "--group", "patient")


def text_groups(table):
    command("audit", table, *COLUMNS, "--group", "code")


def monitor(table):
    command("monitor", table, *COLUMNS)


def predict(table):
    out = table.with_stem("predicted")
    command("predict", table.with_name("run"), table, "--out", out, "--force")


def certify(table):
    options = ["--target", "label", "--drop", "guess", "--model", "linear"]
    command("certify", table, *options, "--out", table.with_name("run"))


def measure(work, table):
    """Give wall seconds, processor seconds and peak megabytes."""
    work(table.with_stem(str(WARM_UP_ROWS)))
    wall, processor = time.perf_counter(), time.process_time()
    work(table)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 2**20 if sys.platform == "darwin" else peak / 2**10
    return time.perf_counter() - wall, time.process_time() - processor, megabytes


def in_fresh_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="rows of the smaller table")
    small = parser.parse_args().rows
    sizes = (small, 10 * small)
    heads = " | ".join(f"{rows:,} rows" for rows in sizes)
    print(f"| Work | Format | {heads} | Ratio | CPU ratio | Peak memory |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ids").mkdir()
        for suffix in FORMATS:
            for rows in (WARM_UP_ROWS, *sizes):
                in_fresh_process(write_log, Path(folder, f"{rows}.{suffix}"), rows, False)
                in_fresh_process(write_log, Path(folder, "ids", f"{rows}.{suffix}"), rows, True)
        in_fresh_process(certify, Path(folder, f"{WARM_UP_ROWS}.csv"))
        for work in (reading, audit, groups, text_groups, monitor, predict):
            for suffix in FORMATS:
                inside = "ids" if work in (groups, text_groups) else ""
                tables = [Path(folder, inside, f"{rows}.{suffix}") for rows in sizes]
                few, many = (in_fresh_process(measure, work, table) for table in tables)
                print(
                    f"| {work.__name__} | {suffix} | {few[0]:.2f} s | {many[0]:.2f} s "
                    f"| {many[0] / few[0]:.1f} | {many[1] / few[1]:.1f} "
                    f"| {few[2]:.0f} MB, {many[2]:.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
