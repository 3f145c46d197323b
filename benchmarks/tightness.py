"""How tight are riskcert's certificates, beside those of careful common practice?

    python benchmarks/tightness.py --data FOLDER [--method M] [--scenario S] [--seeds N]

FOLDER holds CSV tables with the label in the last column. Without it, the tables are those bundled
with scikit-learn and some generated ones. For each table and seed the rows are permuted; the first
600 are the sample, and up to 2,000 of the rest measure true error. The baseline one-hot encodes,
fits scikit-learn's default gradient boosting on four fifths of the sample, and takes the
Clopper-Pearson bound on the other fifth. Ratios are of means over seeds, with 0.01 added to true
errors; the last row is their geometric mean.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import folder_tables, options_parser, print_header, print_row, timed
from joblib import Parallel, delayed
from scipy.stats import beta, gmean
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import riskcert

DELTA = 0.05
SPARE_ROWS = 2000
SAMPLE_ROWS = {"standard": 600, "small": 200, "large": 2000, "blanked": 600, "thinned": 600}
METHODS = ("holdout", "compression", "refit", "progressive", "scm", "rules")


def other_tables() -> dict[str, pd.DataFrame]:
    """Bundled tables, and generated ones with noise columns, skew and mixed types."""
    loaders = {"breast cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}
    pairs = {name: load(return_X_y=True) for name, load in loaders.items()}
    pairs["wine"] = datasets.load_wine(return_X_y=True)
    rows, rng = 4000, np.random.default_rng(0)
    pairs["noise columns"] = datasets.make_classification(rows, 60, n_informative=5, random_state=0)
    X, y = datasets.make_classification(rows, 12, n_informative=6, n_classes=3, random_state=1)
    pairs["skewed"] = np.exp(X), y
    pairs["spheres"] = datasets.make_hastie_10_2(rows, random_state=0)
    X, response = datasets.make_friedman1(rows, 20, noise=1.0, random_state=0)
    pairs["friedman"] = X, response > np.median(response)
    X = rng.normal(size=(rows, 500))
    pairs["wide"] = X, X[:, :8].sum(axis=1) + rng.normal(size=rows) > 0
    pairs["mixed types"] = mixed_table(rows, rng)
    return {name: pd.DataFrame(X).add_prefix("x").assign(label=y) for name, (X, y) in pairs.items()}


def mixed_table(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    town, plan = rng.zipf(1.3, rows) % 80, rng.integers(4, size=rows)
    income, age = rng.lognormal(10, 1, rows), rng.integers(18, 90, rows)
    withheld = rng.random(rows) < 0.2
    risk = rng.normal(size=80)[town] + (np.log(income) - 10) * (plan - 1.5) + 2 * withheld
    X = pd.DataFrame(rng.normal(size=(rows, 4))).assign(
        town=[f"town {code}" for code in town],
        plan=np.array(list("ABCD"))[plan],
        income=np.where(withheld, np.nan, income),
        age=age,
    )
    return X, 2 * (risk + (age > 65)) + rng.logistic(size=rows) > 1


def draw(table: pd.DataFrame, scenario: str, seed: int) -> tuple[pd.DataFrame, pd.Series, int]:
    """Permute and degrade a table; give features, labels, and how many rows are the sample."""
    rng = np.random.default_rng(seed)
    table = table.iloc[rng.permutation(len(table))]
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    if scenario == "blanked":
        X = X.mask(rng.random(X.shape) < 0.1)
    if scenario == "thinned":
        rarest = y.value_counts().sort_index().idxmin()
        kept = (y != rarest).to_numpy() | (rng.random(len(y)) < 0.1)
        X, y = X[kept], y[kept]
    # A short table keeps some rows back, or true error could not be measured.
    return X, y, min(SAMPLE_ROWS[scenario], len(y) - min(300, len(y) // 3))


def baseline(X: pd.DataFrame, y: pd.Series, size: int) -> tuple[float, float]:
    encoded, labels = pd.get_dummies(X, dtype=float).to_numpy(), y.to_numpy()
    cut = size * 4 // 5
    model = HistGradientBoostingClassifier(random_state=0).fit(encoded[:cut], labels[:cut])
    wrong = model.predict(encoded[cut : size + SPARE_ROWS]) != labels[cut : size + SPARE_ROWS]
    errors, tested = wrong[: size - cut].sum(), size - cut
    return beta.isf(DELTA, errors + 1, tested - errors), wrong[tested:].mean()


def certified(X: pd.DataFrame, y: pd.Series, size: int, method: str) -> tuple[float, float, float]:
    """Give the certificate, the true error and the CPU seconds of the fit."""
    spare = slice(size, size + SPARE_ROWS)
    extra = {}
    if method == "scm":
        model = riskcert.SetCoveringMachine(delta=DELTA)
    elif method == "rules":
        model = riskcert.RuleListClassifier(delta=DELTA)
    else:
        model = riskcert.CertifiedClassifier(method=method, delta=DELTA)
    if method == "refit":
        # The unlabelled rows are kept apart from those that measure true error.
        middle = size + min(SPARE_ROWS, (len(y) - size) * 2 // 3)
        extra, spare = {"unlabelled": X[size:middle]}, slice(middle, middle + SPARE_ROWS)
    _, seconds = timed(lambda: model.fit(X[:size], y[:size], **extra))
    error = np.mean(model.predict(X[spare]) != y[spare].to_numpy())
    return model.certificate_.upper, error, seconds


def trial(table: pd.DataFrame, method: str, scenario: str, seed: int) -> tuple[float, ...]:
    X, y, size = draw(table, scenario, seed)
    with threadpool_limits(1):
        return *certified(X, y, size, method), *baseline(X, y, size)


def report(tables: dict[str, pd.DataFrame], options: argparse.Namespace) -> None:
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    results = Parallel(options.jobs, return_as="generator")(
        delayed(trial)(table, options.method, options.scenario, seed)
        for table in tables.values()
        for seed in seeds
    )
    columns = ["Certificate", "Baseline", "Ratio", "True error", "Baseline", "Ratio", "CPU s"]
    print_header("Table", *columns)
    ratios, misses = [], np.zeros(2, dtype=int)
    for name in tables:
        runs = np.array([next(results) for _ in seeds])
        bound, error, seconds, usual_bound, usual_error = runs.mean(axis=0)
        ratios.append((bound / usual_bound, (error + 0.01) / (usual_error + 0.01)))
        misses += (runs[:, [0, 3]] < runs[:, [1, 4]]).sum(axis=0)
        bounds = f"{bound:.3f}", f"{usual_bound:.3f}", f"{ratios[-1][0]:.2f}"
        errors = f"{error:.3f}", f"{usual_error:.3f}", f"{ratios[-1][1]:.2f}"
        print_row(name, *bounds, *errors, f"{seconds:.1f}")
    tightness, accuracy = gmean(ratios)
    print_row(
        "**Geometric mean**", "", "", f"**{tightness:.3f}**", "", "", f"**{accuracy:.3f}**", ""
    )
    print(
        f"\nCertificates below the measured true error: {misses[0]} of {len(tables) * len(seeds)} "
        f"(baseline: {misses[1]})."
    )


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--method", choices=METHODS, default="holdout")
    parser.add_argument("--scenario", choices=SAMPLE_ROWS, default="standard")
    parser.add_argument("--seeds", type=int, default=5, help="how many seeds")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    tables = folder_tables(options.data) if options.data else other_tables()
    if options.method == "scm":
        tables = {name: rows for name, rows in tables.items() if rows.iloc[:, -1].nunique() == 2}
    if not tables:
        parser.error(f"{options.data} holds no CSV table that {options.method} can learn.")
    report(tables, options)


if __name__ == "__main__":
    main()
