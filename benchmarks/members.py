"""What does each member of the default learner add?

    python benchmarks/members.py --data FOLDER [--size NAME]...

The members are tuned once for each table and seed, and blended again without each of them. A figure
is the error without the member over the error with it, with 0.01 added to both: first the geometric
mean over the tables on which the member is tried, then the table on which it adds most.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from _measuring import folder_tables, options_parser, print_header, print_row
from scipy.stats import gmean
from sklearn.datasets import make_classification, make_hastie_10_2
from tightness import SPARE_ROWS, draw, other_tables

from riskcert.training.learner import DefaultLearner
from riskcert.training.learner.blend import vote
from riskcert.training.learner.screening import Screened
from riskcert.training.learner.task import Member, Task
from riskcert.training.learner.weighing import tune, weigh

# The training rows and the number of seeds.
SIZES = {"small": (330, 3), "medium": (1500, 1), "long": (15_000, 1), "wide": (330, 2)}
NOISE_COLUMNS = 1000
FEWEST_TESTED = 1000


class Unblended(DefaultLearner):
    """Keeps every tuned member, and blends none."""

    def _roster(self, task: Task) -> list[Member]:
        self.task_, self.tuned_ = task, tune(super()._roster(task), task, None)
        return []


def errors(table: pd.DataFrame, rows: int, seed: int) -> Iterator[tuple[str, float, float]]:
    """Yield each member's name, the error without it, and the error with it."""
    X, y, _ = draw(table, "standard", seed)
    model = Unblended(random_state=seed).fit(X[:rows], y[:rows])
    spare = slice(rows, rows + SPARE_ROWS)
    features = model.features_(model.columns_.encode(X[spare]))
    votes = {member: vote(member.scores(features), factor) for member, factor, _ in model.tuned_}

    def error(without: Member | None) -> float:
        blend = weigh([each for each in model.tuned_ if each.member is not without], model.task_)
        total = np.tensordot(blend.weights, [votes[each] for each in blend.members], 1)
        return np.mean(model.classes_[(total + blend.offsets).argmax(axis=1)] != y[spare]) + 0.01

    whole = error(None)
    for member in votes:
        name = f"{member.member.name}, screened" if isinstance(member, Screened) else member.name
        yield name.removeprefix("a "), error(member), whole


def tables(size: str, folder: Path) -> dict[str, pd.DataFrame]:
    found, rows = folder_tables(folder) | other_tables(), SIZES[size][0]
    if size == "long":
        pairs = {
            "clusters": make_classification(rows + SPARE_ROWS, n_informative=12, random_state=0),
            "spheres": make_hastie_10_2(rows + SPARE_ROWS, random_state=0),
        }
        found |= {name: pd.DataFrame(X).assign(label=y) for name, (X, y) in pairs.items()}
    found = {name: table for name, table in found.items() if len(table) >= rows + FEWEST_TESTED}
    if size == "wide":
        rng = np.random.default_rng(0)
        for name, table in found.items():
            table = table.sample(rows + FEWEST_TESTED, random_state=0, ignore_index=True)
            noise = pd.DataFrame(rng.normal(size=(len(table), NOISE_COLUMNS))).add_prefix("noise")
            found[name] = noise.join(table)
    return found


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--data", type=Path, metavar="FOLDER", required=True)
    parser.add_argument("--size", choices=SIZES, action="append")
    options = parser.parse_args()
    figures: dict[str, dict[str, str]] = defaultdict(dict)
    sizes = options.size or list(SIZES)
    for size in sizes:
        rows, seeds = SIZES[size]
        results = [
            (name, *result)
            for name, table in tables(size, options.data).items()
            for seed in range(seeds)
            for result in errors(table, rows, seed)
        ]
        frame = pd.DataFrame(results, columns=["table", "member", "without", "whole"])
        means = frame.groupby(["member", "table"]).mean()
        for member, ratios in (means["without"] / means["whole"]).groupby("member"):
            figures[member][size] = (
                f"{gmean(ratios):.3f}; {ratios.max():.2f} ({ratios.idxmax()[1]})"
            )
    print_header("Left out", *(size.capitalize() for size in sizes))
    for member, by_size in sorted(figures.items()):
        print_row(member.capitalize(), *(by_size.get(size, "") for size in sizes))


if __name__ == "__main__":
    main()
