"""Time and memory of a default fit on long, wide and many-class tables.

    python benchmarks/learner_scale.py [--shape ROWS COLUMNS CLASSES]...

Each generated table is fitted in a process of its own, on one thread. The peer is scikit-learn's
default gradient boosting on four fifths of the rows, with a Clopper-Pearson bound on the rest.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits
from tightness import SPARE_ROWS, baseline, certified, print_row

SHAPES = [(600, 20, 2), (100_000, 20, 2), (600, 3000, 2), (5000, 30, 100)]


def measure(rows: int, columns: int, classes: int) -> list[str]:
    features, labels = make_classification(
        rows + SPARE_ROWS,
        columns,
        n_informative=min(12, columns - 2),
        n_classes=classes,
        n_clusters_per_class=2 if classes < 10 else 1,
        class_sep=1.0 if classes < 10 else 2.0,
        random_state=0,
    )
    X, y = pd.DataFrame(features, copy=False), pd.Series(labels)
    with threadpool_limits(1):
        certified(X.iloc[:200, :5], y[:200], 150, "holdout")  # Compiles or loads the kernels.
        bound, _, seconds = certified(X, y, rows, "holdout")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        start = time.process_time()
        usual_bound, _ = baseline(X, y, rows)
        usual_seconds = time.process_time() - start
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    timings = [f"{seconds:.1f}", f"{usual_seconds:.1f}", f"{megabytes:,.0f}"]
    return [f"{bound:.3f}", f"{usual_bound:.3f}", *timings]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shape", nargs=3, type=int, action="append")
    columns = ["Rows", "Columns", "Classes", "Certificate", "Peer", "CPU s", "Peer", "Peak MB"]
    shapes = parser.parse_args().shape or SHAPES
    print_row(*columns)
    print_row(*["---:"] * len(columns))
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape in shapes:
            print_row(*(f"{size:,}" for size in shape), *pool.submit(measure, *shape).result())


if __name__ == "__main__":
    main()
