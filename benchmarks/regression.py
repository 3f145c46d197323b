"""Width and error of the certified intervals, beside careful common practice and MAPIE.

    python benchmarks/regression.py --data FOLDER [--seeds N] [--first-seed S] [--no-mapie]
    python benchmarks/regression.py --generated [--no-mapie]
    python benchmarks/regression.py --long ROWS

FOLDER holds CSV tables whose last column is a number. Each is permuted by the seed; 600 rows are
the sample, and up to 2,000 others measure. All methods aim at 90% coverage, with delta = 0.05.

The baseline fits scikit-learn's default gradient boosting on 480 rows, and takes the rank of the
absolute residuals of the other 120 that gives the same guarantee. MAPIE's split conformal uses the
same model and rows, and promises 90% only on average over samples.
"""

import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import folder_tables, options_parser, print_header, print_row, timed
from _peers import peer_python
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from riskcert import CertifiedClassifier, CertifiedRegressor
from riskcert.certificate.coverage import least_cut

SAMPLE, TRAINING, MEASURED = 600, 480, 2000
LEVEL, DELTA = 0.9, 0.05

MAPIE = f"""
import json, sys
import numpy as np
from mapie.regression import SplitConformalRegressor
from sklearn.ensemble import HistGradientBoostingRegressor

found = []
for path in sys.argv[1:]:
    table = np.load(path)
    X, y = table[:, :-1], table[:, -1]
    model = SplitConformalRegressor(HistGradientBoostingRegressor(), {LEVEL}, prefit=False)
    model.fit(X[:{TRAINING}], y[:{TRAINING}])
    model.conformalize(X[{TRAINING}:{SAMPLE}], y[{TRAINING}:{SAMPLE}])
    lower, upper = model.predict_interval(X[{SAMPLE}:])[1][:, :, 0].T
    covered = (lower <= y[{SAMPLE}:]) & (y[{SAMPLE}:] <= upper)
    found.append([np.mean(upper - lower), covered.mean()])
print(json.dumps(found))
"""


def generated() -> Iterator[tuple[str, pd.DataFrame]]:
    rng, rows = np.random.default_rng(0), SAMPLE + MEASURED
    X, smooth = make_friedman1(rows, 10, random_state=0)
    normal, skewed = rng.normal(size=(rows, 60)), rng.lognormal(size=(rows, 8))
    wild = np.where(rng.random(rows) < 0.03, rng.normal(0, 200, rows), 0)
    noise = rng.normal(size=rows)
    for name, features, y in (
        ("smooth", X, smooth + noise),
        ("uneven noise", X, smooth + 6 * X[:, 5] ** 2 * noise),
        ("skewed", X, np.exp(smooth / 5 + noise / 3)),
        ("counts", X, rng.poisson(np.exp(smooth / 6 - 1))),
        ("outliers", X, smooth + noise + wild),
        ("mostly zero", X, np.maximum(smooth + 2 * noise - 16, 0)),
        ("steps", X, 4.0 * (X[:, 0] > 0.3) * (X[:, 1] < 0.6) + 3 * (X[:, 2] > 0.8) + noise / 2),
        ("wide linear", normal, normal[:, :8] @ rng.normal(size=8) + noise),
        ("sum of skewed columns", skewed, skewed[:, :5].sum(axis=1) + noise / 2),
        ("pure noise", X, noise),
    ):
        yield name, pd.DataFrame(features).add_prefix("x").assign(label=y)


def measure(table: pd.DataFrame) -> dict[str, float]:
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)
    model, new = CertifiedRegressor(coverage=LEVEL, delta=DELTA), y[SAMPLE:]
    _, seconds = timed(model.fit, X[:SAMPLE], y[:SAMPLE])
    predicted, lower, upper = model.predict_with_interval(X[SAMPLE:]).T
    numbers = as_numbers(table)[:, :-1]
    usual = HistGradientBoostingRegressor().fit(numbers[:TRAINING], y[:TRAINING])
    errors = np.abs(y - usual.predict(numbers))
    cut = least_cut(errors[TRAINING:SAMPLE], None, LEVEL, DELTA)
    return {
        "width": np.mean(upper - lower),
        "error": np.mean(np.abs(new - predicted)),
        "coverage": np.mean((lower <= new) & (new <= upper)),
        "usual width": 2 * cut,
        "usual error": errors[SAMPLE:].mean(),
        "usual coverage": np.mean(errors[SAMPLE:] <= cut),
        "seconds": seconds,
    }


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    features = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float)
    return np.column_stack([features, table.iloc[:, -1]])


def by_mapie(tables: list[pd.DataFrame]) -> list[list[float]]:
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, f"{number}.npy") for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            np.save(path, as_numbers(table))
        python = peer_python(Path(name), "mapie")
        return json.loads(subprocess.check_output([python, "-c", MAPIE, *paths]))


def compare(tables: dict[str, pd.DataFrame], seeds: range, with_mapie: bool) -> None:
    samples = [
        table.iloc[np.random.default_rng(seed).permutation(len(table))[: SAMPLE + MEASURED]]
        for table in tables.values()
        for seed in seeds
    ]
    runs = pd.DataFrame(map(measure, samples), np.repeat(list(tables), len(seeds)))
    runs[["peer width", "peer coverage"]] = by_mapie(samples) if with_mapie else np.nan
    means = runs.groupby(level=0, sort=False).mean()
    ratios = pd.DataFrame(
        {
            "Width": means["width"] / means["usual width"],
            "Error": means["error"] / means["usual error"],
            "MAPIE's width": means["peer width"] / means["usual width"],
        }
    )
    print_header("Table", *ratios, "Coverage", "MAPIE's", "CPU s")
    for name, row in ratios.iterrows():
        figures = *row, *means.loc[name, ["coverage", "peer coverage"]]
        print_row(name, *(f"{each:.3f}" for each in figures), f"{means['seconds'][name]:.1f}")
    overall = np.exp(np.log(ratios).mean())
    print_row("Geometric mean", *(f"{each:.3f}" for each in overall), "", "", "")
    for name, column in [
        ("riskcert", ""),
        ("Baseline", "usual "),
        *[("MAPIE", "peer ")] * with_mapie,
    ]:
        short = (runs[f"{column}coverage"] < LEVEL).sum()
        print(f"{name}: measured coverage below {LEVEL:.0%} in {short} of {len(runs)} runs")


def time_long_table(rows: int) -> None:
    X, y = make_friedman1(rows, 20, noise=1.0, random_state=0)
    for model, target in ((CertifiedRegressor(), y), (CertifiedClassifier(), y > np.median(y))):
        _, seconds = timed(model.fit, X, target)
        print(f"{type(model).__name__}: {seconds:.1f} CPU s on {rows:,} rows")


def main() -> None:
    parser = options_parser(__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, metavar="FOLDER")
    source.add_argument("--generated", action="store_true")
    source.add_argument("--long", type=int, metavar="ROWS")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-mapie", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        CertifiedRegressor().fit(*load_diabetes(return_X_y=True))  # Compiles or loads the kernels.
        if options.long:
            return time_long_table(options.long)
        tables = dict(generated()) if options.generated else folder_tables(options.data)
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        compare(tables, seeds, not options.no_mapie)


if __name__ == "__main__":
    main()
