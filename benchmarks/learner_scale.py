"""Time and memory of a default fit on long, wide and many-class tables.

    python benchmarks/learner_scale.py [--shape ROWS COLUMNS CLASSES]... [--seeds N]

Each generated table is fitted in a process of its own, on one thread. The peer is scikit-learn's
default gradient boosting on four fifths of the rows, with a Clopper-Pearson bound on the rest.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import pandas as pd
from _measuring import options_parser, print_header, print_row, timed
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits
from tightness import SPARE_ROWS, baseline, certified

SHAPES = [(600, 20, 2), (100_000, 20, 2), (600, 3000, 2), (5000, 30, 100)]
FORMATS = (",", ",", ",", ".3f", ".3f", ".1f", ".1f", ",.0f")


def measure(rows: int, columns: int, classes: int, seed: int) -> list[float]:
    features, labels = make_classification(
        rows + SPARE_ROWS,
        columns,
        n_informative=min(12, columns - 2),
        n_classes=classes,
        n_clusters_per_class=2 if classes < 10 else 1,
        class_sep=1.0 if classes < 10 else 2.0,
        random_state=seed,
    )
    X, y = pd.DataFrame(features, copy=False), pd.Series(labels)
    with threadpool_limits(1):
        certified(X.iloc[:200, :5], y[:200], 150, "holdout")  # Compiles or loads the kernels.
        bound, _, seconds = certified(X, y, rows, "holdout")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        (usual_bound, _), usual_seconds = timed(baseline, X, y, rows)
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return [bound, usual_bound, seconds, usual_seconds, megabytes]


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--shape", nargs=3, type=int, action="append")
    parser.add_argument("--seeds", type=int, default=1, help="how many tables of each shape")
    options = parser.parse_args()
    print_header("Rows", "Columns", "Classes", "Certificate", "Peer", "CPU s", "Peer", "Peak MB")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape, seed in product(options.shape or SHAPES, range(options.seeds)):
            figures = pool.submit(measure, *shape, seed).result()
            print_row(*map(format, [*shape, *figures], FORMATS))


if __name__ == "__main__":
    main()
