"""The share of new rows that is answered at a guaranteed error, beside two peers.

    python benchmarks/abstention.py [--samples N] [--no-mapie]

A row's doubt u is uniform, and its answer is wrong with chance u^3 / 2. So a threshold that answers
the share q has the true error q^3 / 8. riskcert takes its pilot out of the same rows.

One peer tests 100 evenly spaced thresholds, each at an equal share of delta. The other is MAPIE's
control of precision, at its defaults, with a right answer as the positive class.
"""

import json
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from _measuring import options_parser
from _peers import peer_python
from scipy.stats import binom

from riskcert import choose_threshold
from riskcert.auditing import TargetMissedWarning

DELTA = 0.05
SETTINGS = ((500, 0.05), (2000, 0.02))

MAPIE = f"""
import json, sys, warnings
import numpy as np
from mapie.risk_control import BinaryClassificationController

warnings.simplefilter("ignore")
samples, found = np.load(sys.argv[1]), []
for doubt, right in zip(samples["doubt"], samples["right"]):
    controller = BinaryClassificationController(
        lambda X: np.column_stack([X[:, 0], 1 - X[:, 0]]),
        "precision",
        1 - float(sys.argv[2]),
        {1 - DELTA},
    )
    threshold = controller.calibrate(doubt[:, None], right.astype(int)).best_predict_param
    found.append(0.0 if threshold is None else 1 - float(threshold))
print(json.dumps(found))
"""


def ours(doubt: np.ndarray, right: np.ndarray, most_error: float) -> float:
    choice = choose_threshold(right, 1 - doubt, max_error=most_error, delta=DELTA)
    return float(np.clip(1 - choice.threshold, 0, 1))


def equal_shares(doubt: np.ndarray, right: np.ndarray, most_error: float) -> float:
    shares = np.arange(1, 101) / 100
    taken = doubt <= shares[:, None]
    chances = binom.cdf((taken & ~right).sum(axis=1), taken.sum(axis=1), most_error)
    return float(shares[chances <= DELTA / len(shares)].max(initial=0))


def main() -> None:
    parser = options_parser(__doc__)
    parser.add_argument("--samples", type=int, default=300)
    parser.add_argument("--no-mapie", action="store_true")
    parser.add_argument("--mapie-python", type=Path, help="a Python that already has MAPIE")
    options = parser.parse_args()
    warnings.simplefilter("ignore", TargetMissedWarning)
    with tempfile.TemporaryDirectory() as folder:
        python = options.mapie_python
        if python is None and not options.no_mapie:
            python = peer_python(Path(folder), "mapie")
        for rows, most_error in SETTINGS:
            generator = np.random.default_rng(rows)
            doubt = generator.random((options.samples, rows))
            right = generator.random(doubt.shape) >= doubt**3 / 2
            found = {
                name: [method(*sample, most_error) for sample in zip(doubt, right, strict=True)]
                for name, method in (("riskcert", ours), ("equal shares", equal_shares))
            }
            if python:
                np.savez(path := Path(folder) / "samples.npz", doubt=doubt, right=right)
                command = [python, "-c", MAPIE, path, str(most_error)]
                found["MAPIE"] = json.loads(subprocess.check_output(command))
            best = (8 * most_error) ** (1 / 3)
            print(f"{rows:,} rows, error {most_error:.0%}: at best {best:.3f} can be answered")
            for name, shares in found.items():
                missed, idle = np.mean(np.array(shares) > best), np.mean(np.equal(shares, 0))
                print(f"  {name:<13} {np.mean(shares):.3f}, none {idle:.1%}, misses {missed:.1%}")


if __name__ == "__main__":
    main()
