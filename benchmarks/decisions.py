"""Certified decisions beside the textbook bound: python benchmarks/decisions.py

Maximise the sum of x in [-5, 5]^d subject to a x <= 1 for each scenario a, whose entries are
1 + 0.3 N(0, 1). The true violation rate of any x is then a normal tail.
"""

import time

import numpy as np
from _measuring import options_parser
from scipy.optimize import linprog
from scipy.stats import norm

from riskcert import bounds
from riskcert.compression import certify_decision

SCENARIOS, DELTA, TOLERANCE = 2000, 0.05, 1e-6
ROUTES = {
    "textbook": {"assume_exact": True},
    "default": {},
    "no pilot": {"pilot": 0},
    "half as pilot": {"pilot": 0.5},
}


def solve(scenarios):
    rows, variables = scenarios.shape
    return linprog(-np.ones(variables), A_ub=scenarios, b_ub=np.ones(rows), bounds=(-5, 5)).x


def violation(x, scenarios):
    return scenarios @ x - 1


def by_halves(scenarios):
    first, second = np.array_split(scenarios, 2)
    x = solve(first)
    broken = int(np.sum(violation(x, second) > TOLERANCE))
    return x, bounds.clopper_pearson(broken, len(second), DELTA)


def measure(route, scenarios):
    start = time.process_time()
    if route in ROUTES:
        result = certify_decision(solve, violation, scenarios, DELTA, TOLERANCE, **ROUTES[route])
        x, upper = result.decision, result.certificate.upper
    else:
        x, upper = by_halves(scenarios)
    truth = norm.sf(1 + TOLERANCE, x.sum(), 0.3 * np.linalg.norm(x))
    return upper, truth, truth > upper, x.sum(), time.process_time() - start


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = parser.parse_args().seeds
    print("| d | Route | Bound | Over the textbook's | True rate | Misses | Objective | Seconds |")
    for d in (4, 20):
        samples = [np.random.default_rng(s).normal(1, 0.3, (SCENARIOS, d)) for s in range(seeds)]
        means = {
            route: np.mean([measure(route, sample) for sample in samples], axis=0)
            for route in (*ROUTES, "solve on half, test on half")
        }
        for route, (upper, truth, missed, objective, seconds) in means.items():
            print(
                f"| {d} | {route} | {upper:.4f} | {upper / means['textbook'][0]:.2f} | {truth:.4f} "
                f"| {missed * seeds:.0f} | {objective:.3f} | {seconds:.2f} |"
            )


if __name__ == "__main__":
    main()
