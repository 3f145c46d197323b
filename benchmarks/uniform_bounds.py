"""Draw every uniform bound against n, where the risk is known: python benchmarks/uniform_bounds.py

A row has a fair label y and one feature, Gaussian around -2.5 or +2.5 and rounded to one of 256
levels. The class is the 257 thresholds, whose risks are sums over the levels.
"""

from pathlib import Path

import numpy as np
from _measuring import print_header, print_row
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.special import ndtr
from sklearn.linear_model import RidgeClassifier

from riskcert.classes import FiniteClass, best_member, certify_margin, expected_rademacher

FIGURE = Path(__file__).parents[1] / "docs" / "images" / "uniform-bounds.svg"
SIZES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
DELTA, SAMPLES, DEVIATION_SAMPLES = 0.05, 5, 4000

LEVELS = np.linspace(-6, 6, 256)
EDGES = np.r_[-np.inf, (LEVELS[1:] + LEVELS[:-1]) / 2, np.inf]
JOINT = np.array([np.diff(ndtr(EDGES - centre)) / 2 for centre in (-2.5, 2.5)])
THRESHOLDS = FiniteClass(np.arange(256) >= np.arange(257)[:, None])
LOSSES = np.hstack([THRESHOLDS.matrix, ~THRESHOLDS.matrix]).astype(float)

# Colours of Okabe and Ito, which stay apart for colour-blind readers.
BOUNDS = {
    "margin": ("#999999", "x"),
    "vc_classical": ("#E69F00", "s"),
    "classical": ("#56B4E9", "^"),
    "one_step": ("#CC79A7", "v"),
    "rademacher": ("#0072B2", "o"),
    "localised": ("#009E73", "D"),
    "vc": ("#D55E00", "P"),
    "occam": ("#7A5C00", "*"),
}
SYMMETRISED, MEAN, QUANTILE = (
    "2 x expected Rademacher",
    "largest deviation, mean",
    "largest deviation, 95th percentile",
)
TRUTHS = {QUANTILE: "-", SYMMETRISED: "--", MEAN: ":"}


def sample(n, rng):
    label, level = np.divmod(rng.choice(JOINT.size, size=n, p=JOINT.ravel()), len(LEVELS))
    return level, label


def certificate_claim(bound, level, label, seed):
    if bound == "margin":
        found = certify_margin(RidgeClassifier(), LEVELS[level], label, DELTA)
    else:
        found = best_member(THRESHOLDS, level, label, bound, DELTA, random_state=seed)
    return found.certificate.overall


def measure(n, rng):
    """For each bound its mean gap above the training error, and the true deviations."""
    samples = [sample(n, rng) for _ in range(SAMPLES)]
    row = {}
    for bound in BOUNDS:
        claims = [certificate_claim(bound, *rows, seed) for seed, rows in enumerate(samples)]
        row[bound] = np.mean([claim.upper - claim.observed for claim in claims])
    shares = rng.multinomial(n, JOINT.ravel(), size=DEVIATION_SAMPLES) / n
    largest = ((JOINT.ravel() - shares) @ LOSSES.T).max(axis=1)
    row[QUANTILE], row[MEAN] = np.quantile(largest, 1 - DELTA), largest.mean()
    row[SYMMETRISED] = 2 * expected_rademacher(THRESHOLDS, sample, n, draws=64).estimate
    return row


def draw(rows):
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for name, (colour, marker) in BOUNDS.items():
        gaps = [row[name] for row in rows]
        axes.loglog(SIZES, gaps, color=colour, marker=marker, markersize=5, label=name)
    for name, style in TRUTHS.items():
        axes.loglog(SIZES, [row[name] for row in rows], color="black", linestyle=style, label=name)
    axes.set(xlabel="rows", ylabel="bound minus training error")
    axes.set_title("Thresholds with a best risk of 0.6%, at 95% confidence", loc="left")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "riskcert"}):
        figure.savefig(FIGURE, metadata={"Date": None, "Creator": None})


def main():
    rng = np.random.default_rng(0)
    rows = [measure(n, rng) for n in SIZES]
    draw(rows)
    print_header("Bound minus training error", *(f"n = {n:,}" for n in SIZES[::2]))
    for name in (*BOUNDS, *TRUTHS):
        print_row(name, *(f"{row[name]:.2g}" for row in rows[::2]))


if __name__ == "__main__":
    main()
