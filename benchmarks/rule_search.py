"""Time the whole `SetCoveringMachine.fit` against pyscm-ml, and compare the rules that they find.

    python benchmarks/rule_search.py [--data FOLDER] [--peer PYTHON] [--skip-wide]

pyscm-ml needs NumPy 1, so it runs under the interpreter given as --peer, or else in a temporary
environment that this script builds. Both sides fit a conjunction of up to 10 conditions with
penalty 1 on one thread. On the wide table the peer needs about a minute and 7 GB.
"""

import argparse
import json
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from _measuring import folder_tables, options_parser, timed
from _peers import peer_python

RULES = 10
NOISE = 0.03
TIMING_SECONDS = 1.0


def best_time(fit):
    """The least CPU time of one fit, over repeats that fill about a second."""
    times = []
    while sum(times) < TIMING_SECONDS:
        model, seconds = timed(fit)
        times.append(seconds)
    return min(times), model


def run_peer(folder):
    """Runs under the peer's interpreter, where riskcert is not installed."""
    from pyscm.scm import SetCoveringMachineClassifier

    X, y = np.load(folder / "X.npy"), np.load(folder / "y.npy")
    machine = SetCoveringMachineClassifier(p=1.0, model_type="conjunction", max_rules=RULES)
    seconds, model = best_time(lambda: machine.fit(X, y))
    rules = [(int(r.feature_idx), float(r.threshold), r.kind) for r in model.model_.rules]
    (folder / "peer.json").write_text(json.dumps({"seconds": seconds, "rules": rules}))


def noisy(truth, rng):
    return (truth ^ (rng.random(len(truth)) < NOISE)).astype(np.int64)


def gaussian(rows, columns):
    """Each planted condition holds on 93% of the rows, so the classes are about even."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((rows, columns))
    planted = X[:, rng.choice(columns, RULES, replace=False)] * rng.choice([-1, 1], RULES)
    return X, noisy((planted > -1.5).all(axis=1), rng)


def binary(rows, columns):
    """Every column is 1 on 93% of the rows."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 256, (rows, columns), dtype=np.uint8)
    for row in X:
        row[:] = row < 238
    return X, noisy(X[:, rng.choice(columns, RULES, replace=False)].all(axis=1), rng)


def cases(data, skip_wide):
    import pandas as pd

    X, y = gaussian(20_000, 100)
    yield "20,000 x 100 Gaussian", X, y
    yield "exp(3 X) of the same", np.exp(3 * X), y
    yield "200,000 x 50 Gaussian", *gaussian(200_000, 50)
    if not skip_wide:
        yield "1,000 x 200,000 binary", *binary(1_000, 200_000)
    for name, table in folder_tables(data).items() if data else []:
        codes, classes = pd.factorize(table.pop("label"), sort=True)
        if len(classes) == 2:
            # The peer takes numbers only, so both sides get the same one-hot matrix.
            X = np.ascontiguousarray(pd.get_dummies(table), dtype=np.float64)
            yield f"{name}, {len(X):,} x {X.shape[1]}", X, codes


def agreement(X, y, model, peer_rules):
    """Compare the rows that each step removes. Where they first differ, the gains must tie."""
    from riskcert.compression.rules.table import Table

    table, left = Table(X), np.ones(len(X), bool)
    ours = [table.holds(condition) for condition in model.rules_]
    theirs = [(X[:, column] > cut) == (kind == "greater") for column, cut, kind in peer_rules]
    for step in range(RULES):
        removed = [
            left & ~side[step] if step < len(side) else left & False for side in (ours, theirs)
        ]
        gains = [int((rows & (y == 0)).sum() - (rows & (y == 1)).sum()) for rows in removed]
        if gains[0] != gains[1]:
            return f"differ at rule {step + 1}: gain {gains[0]} against {gains[1]}"
        if gains[0] and not np.array_equal(*removed):
            return f"same up to a tie at rule {step + 1}"
        left &= ~removed[0]
    return "same"


def measure(X, y):
    from riskcert import SetCoveringMachine

    def fit():
        return SetCoveringMachine("conjunction", RULES, penalty=1.0, stop="greedy").fit(X, y)

    fit()
    tracemalloc.start()
    fit()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return *best_time(fit), megabytes


def compare(arguments, folder):
    peer = arguments.peer or peer_python(folder, "pyscm-ml")
    print("| Table | pyscm | riskcert | Ratio | Memory beyond the input | Rules |")
    print("|---|---|---|---|---|---|")
    for name, X, y in cases(arguments.data, arguments.skip_wide):
        np.save(folder / "X.npy", X)
        np.save(folder / "y.npy", y)
        subprocess.run([peer, __file__, "--as-peer", folder], check=True)
        theirs = json.loads((folder / "peer.json").read_text())
        seconds, model, megabytes = measure(X, y)
        print(
            f"| {name} | {theirs['seconds'] * 1e3:,.1f} ms | {seconds * 1e3:,.1f} ms "
            f"| {theirs['seconds'] / seconds:,.1f}x | {megabytes:,.0f} MB "
            f"| {len(model.rules_)}, {agreement(X, y, model, theirs['rules'])} |",
            flush=True,
        )
    if not arguments.skip_wide:
        seconds, model, megabytes = measure(*binary(1_000, 1_000_000))
        print(
            f"| 1,000 x 1,000,000 binary | not run | {seconds * 1e3:,.1f} ms | "
            f"| {megabytes:,.0f} MB | {len(model.rules_)} |"
        )


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--data", type=Path, help="a folder of CSV tables with a column 'label'")
    parser.add_argument("--peer", type=Path, help="a Python that has pyscm-ml")
    parser.add_argument("--skip-wide", action="store_true", help="leave out the binary tables")
    parser.add_argument("--as-peer", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        run_peer(arguments.as_peer)
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(arguments, Path(folder))


if __name__ == "__main__":
    main()
