"""Margins and miss rates of audit, beside the usual intervals: python benchmarks/margins.py

A margin is the upper bound less the estimate, at a one-sided delta of 0.05. A miss is an upper
bound below the true mean, which is known here. Every method sees the same samples.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from _measuring import options_parser, print_row, timed
from _peers import peer_python
from scipy import stats

from riskcert import audit, bounds
from riskcert.certificate.shares import WHOLE

DELTA, RESAMPLES = 0.05, 1999
LABELLED, JUDGED = 300, 10_000
PEER = """
import sys
import numpy as np
from ppi_py import ppi_mean_ci
samples = np.load(sys.argv[1])
for true, judge in zip(samples["true"], samples["judge"]):
    true, judge = true.astype(float), judge.astype(float)
    ends = ppi_mean_ci(true, judge[: len(true)], judge[len(true) :], alpha=2 * float(sys.argv[2]))
    print(np.mean(ends), ends[1].item())
"""


class Sample(NamedTuple):
    """The arguments of audit, the terms of the usual interval, and their true mean."""

    arguments: dict
    terms: np.ndarray
    truth: float


def ratings(rng, n):
    values, chances = np.linspace(0, 1, 5), [0.45, 0.3, 0.13, 0.07, 0.05]
    losses = rng.choice(values, n, p=chances)
    return Sample({"losses": losses}, losses, values @ chances)


def groups(rng, n):
    wrong = rng.random((n, 8)) < rng.beta(0.4, 2, (n, 1))
    arguments = {"losses": wrong.ravel(), "groups": np.repeat(np.arange(n), 8)}
    return Sample(arguments, wrong.mean(axis=1), 0.4 / 2.4)


def difference(rng, n):
    gaps = rng.choice([1, -1, 0], n, p=[0.08, 0.05, 0.87])
    losses = pd.DataFrame({"new": gaps > 0, "old": gaps < 0})
    return Sample({"losses": losses, "baseline": "old"}, gaps, 0.03)


def judged(rng, n):
    wrong = rng.random(n + JUDGED) < 0.3
    judge = rng.random(n + JUDGED) < np.where(wrong, 0.9, 0.05)
    losses = np.where(np.arange(n + JUDGED) < n, wrong, np.nan)
    return Sample({"losses": losses, "judge": judge}, losses[:n], 0.3)


WORK = {
    "Ratings, 200 rows": (ratings, 200),
    "Ratings, 2,000 rows": (ratings, 2000),
    "200 groups of 8 rows": (groups, 200),
    "Difference, 200 rows": (difference, 200),
    "Difference, 2,000 rows": (difference, 2000),
    "300 labels, 10,000 judged": (judged, LABELLED),
}


def claim_of(sample, delta):
    metric = "error_difference" if "baseline" in sample.arguments else "error"
    return next(c for c in audit(**sample.arguments, delta=delta).claims if c.metric == metric)


def audited(samples, delta):
    return [(claim.observed, claim.upper) for claim in (claim_of(s, delta) for s in samples)]


def t_interval(terms):
    return terms.mean(), terms.mean() + stats.t.isf(DELTA, len(terms) - 1) * stats.sem(terms)


def bootstrap(terms, rng):
    values, counts = np.unique(terms, return_counts=True)
    means = rng.multinomial(len(terms), counts / len(terms), RESAMPLES) @ values / len(terms)
    return terms.mean(), np.quantile(means, 1 - DELTA)


def ppi(samples, peer):
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "samples.npz"
        judges = [sample.arguments["judge"] for sample in samples]
        np.savez(path, true=[sample.terms for sample in samples], judge=judges)
        python = peer or peer_python(Path(name), "ppi-python")
        lines = subprocess.check_output([python, "-c", PEER, path, str(DELTA)], text=True)
    return np.loadtxt(lines.splitlines(), ndmin=2)


def margin(results):
    return np.diff(results).mean()


def cell(results, truth):
    return f"{margin(results):.4f} ({np.mean(np.array(results)[:, 1] < truth):.1%})"


def compare(name, samples, peer, rng):
    truth, default = samples[0].truth, audited(samples, DELTA)
    # A claim may get only a share of delta, and divide that between two sides.
    claim = claim_of(samples[0], DELTA)
    share = claim.delta / DELTA / (2 if claim.side == "both" else 1)
    ours = default if np.isclose(share, 1) else audited(samples, DELTA / share)
    usual = [t_interval(sample.terms) for sample in samples]
    resampled = [bootstrap(sample.terms, rng) for sample in samples]
    cells = [cell(results, truth) for results in (ours, usual, resampled)]
    ratio, powered = f"{margin(ours) / margin(usual):.2f}", ""
    if "judge" in samples[0].arguments:
        theirs = ppi(samples, peer)
        ratio += f"; {margin(ours) / margin(theirs):.2f} of ppi_py's"
        powered = cell(theirs, truth)
    print_row(name, *cells, powered, ratio, f"{margin(default):.4f}")


def delong(positives, negatives):
    """The observed loss, one minus the AUC, and DeLong's bound on it."""
    lost = 1 - np.searchsorted(negatives, positives) / len(negatives)
    won = np.searchsorted(positives, negatives) / len(positives)
    spread = np.hypot(stats.sem(lost), stats.sem(won))
    return lost.mean(), lost.mean() + stats.norm.isf(DELTA) * spread


def bootstrap_of_pairs(positives, negatives, rng):
    """Resample each class. A negative matters only by how many positives it outscores."""
    m, n = len(positives), len(negatives)
    beaten, counts = np.unique(np.searchsorted(positives, negatives), return_counts=True)
    drawn = rng.multinomial(m, np.full(m, 1 / m), RESAMPLES)
    below = np.pad(drawn.cumsum(axis=1), [(0, 0), (1, 0)])[:, beaten]
    losses = (below * rng.multinomial(n, counts / n, RESAMPLES)).sum(axis=1) / (m * n)
    return beaten @ counts / (m * n), np.quantile(losses, 1 - DELTA)


def aucs(samples):
    print("\n| AUC | Positives | Negatives | riskcert | DeLong | Bootstrap | Ratio to DeLong |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    for seed, (auc, m, n) in enumerate([(0.75, 100, 100), (0.9, 300, 6000), (0.9, 30, 30)]):
        rng, results = np.random.default_rng(seed), []
        for _ in range(samples):
            positives = np.sort(rng.normal(2**0.5 * stats.norm.ppf(auc), 1, m))
            negatives = np.sort(rng.normal(0, 1, n))
            scores = np.append(positives, negatives)
            claim = audit(np.arange(m + n) < m, scores=scores, positive=True).claim("auc")
            usual = delong(positives, negatives), bootstrap_of_pairs(positives, negatives, rng)
            results.append([(1 - claim.observed, 1 - claim.lower), *usual])
        ours, *peers = np.swapaxes(results, 0, 1)
        cells = " | ".join(cell(each, 1 - auc) for each in (ours, *peers))
        print(f"| {auc} | {m} | {n:,} | {cells} | {margin(ours) / margin(peers[0]):.2f} |")


def two_rates(samples, rows=1000, rates=(0.1, 0.15)):
    """One minus the balanced accuracy of two classes, and the gap in error between two levels."""
    print("\n| Claim | riskcert | Wald | Bootstrap | Ratio to Wald | Default settings |")
    print("|---|---:|---:|---:|---:|---:|")
    second = np.arange(2 * rows) >= rows
    for name, weights in {"Balanced accuracy": (0.5, 0.5), "Gap": (-1, 1)}.items():
        rng, results = np.random.default_rng(0), []
        for _ in range(samples):
            wrong = rng.random(2 * rows) < np.repeat(rates, rows)
            if name == "Gap":
                certificate = audit(losses=wrong, slices={"site": second}, reference=False)
                (claim,) = certificate.select("error_gap")
                alone = claim.proved_at(2 * DELTA, WHOLE)
                ours = [(each.observed, each.upper) for each in (alone, claim)]
            else:
                certificate = audit(second, second ^ wrong, claims="balanced_accuracy")
                (claim,) = certificate.claims
                ours = [(1 - claim.observed, 1 - claim.lower)] * 2
            seen = wrong.reshape(2, rows).mean(axis=1)
            spread = np.sqrt(np.square(weights) @ (seen * (1 - seen)) / rows)
            resampled = rng.binomial(rows, seen, (RESAMPLES, 2)) @ weights / rows
            ends = (
                seen @ weights + stats.norm.isf(DELTA) * spread,
                np.quantile(resampled, 1 - DELTA),
            )
            results.append([*ours, *((seen @ weights, end) for end in ends)])
        ours, default, *peers = np.swapaxes(results, 0, 1)
        cells = " | ".join(cell(each, np.dot(rates, weights)) for each in (ours, *peers))
        print(
            f"| {name} | {cells} | {margin(ours) / margin(peers[0]):.2f} | {margin(default):.4f} |"
        )


def score_times(rows=10**7):
    rng = np.random.default_rng(0)
    scores = rng.random(rows)
    y = rng.random(rows) < scores
    print(f"\n| Claim on {rows:,} rows in memory | `audit`, CPU s | `verify`, CPU s |")
    print("|---|---:|---:|")
    for name in "auc", "brier", "calibration":
        certificate, seconds = timed(partial(audit, y, scores=scores, positive=True, claims=name))
        print_row(f"`{name}`", f"{seconds:.1f}", f"{timed(certificate.verify)[1]:.2f}")


def milliseconds(function, *arguments):
    return f"{1000 * np.median([timed(function, *arguments)[1] for _ in range(21)]):.1f}"


def times():
    print("\n| Rows | Distinct values | One `gaffke`, ms | 64 levels, ms |\n|---:|---:|---:|---:|")
    levels = bounds.budget_splits([1, 0.4], 64, DELTA)[:, 0]
    for size, each in [(3, 1), (5, 40), (1201, 1), (1201, 10**6), (10_000, 10**8)]:
        histogram = np.linspace(0, 1, size), np.full(size, each)
        one = milliseconds(bounds.gaffke, *histogram, DELTA)
        many = milliseconds(bounds.gaffke_array, *histogram, levels)
        print(f"| {size * each:,} | {size:,} | {one} | {many} |")


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--peer", help="a Python that can import ppi_py")
    parser.add_argument("--scores", action="store_true", help="only the claims on scores")
    parser.add_argument("--labels", action="store_true", help="only balanced accuracy and a gap")
    options = parser.parse_args()
    if not options.scores:
        two_rates(options.samples)
    if options.labels:
        return
    aucs(options.samples)
    score_times()
    if options.scores:
        return
    print()
    print("| Work | riskcert | t interval | Bootstrap | ppi_py | Ratio to t | Default settings |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    for seed, (name, (draw, n)) in enumerate(WORK.items()):
        rng = np.random.default_rng(seed)
        compare(name, [draw(rng, n) for _ in range(options.samples)], options.peer, rng)
    times()


if __name__ == "__main__":
    main()
