"""Guaranteed specificity at a guaranteed sensitivity: python benchmarks/threshold.py

The table is scikit-learn's breast-cancer data, with malignant as the positive class. The peer is
careful work by hand: a logistic model on half the rows, and delta halved between the two rates.
"""

import numpy as np
from _measuring import options_parser
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskcert import CertifiedClassifier, bounds

SENSITIVITY, DELTA = 0.9, 0.05


def logistic():
    return make_pipeline(StandardScaler(), LogisticRegression())


def by_hand(X, y, seed):
    train, test = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
    scores = logistic().fit(X[train], y[train]).decision_function(X[test])
    positives, negatives = np.sort(scores[y[test]]), scores[~y[test]]
    misses = bounds.allowed_errors(len(positives), 1 - SENSITIVITY, DELTA / 2)
    false_alarms = (negatives >= positives[misses]).sum()
    return (
        1 - bounds.clopper_pearson(misses, len(positives), DELTA / 2),
        1 - bounds.clopper_pearson(false_alarms, len(negatives), DELTA / 2),
    )


def certified(estimator):
    def run(X, y, seed):
        model = CertifiedClassifier(
            estimator, sensitivity=SENSITIVITY, positive=True, delta=DELTA, random_state=seed
        )
        certificate = model.fit(X, y).certificate_
        return certificate.claim("sensitivity").lower, certificate.claim("specificity").lower

    return run


def main():
    parser = options_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=40)
    seeds = range(parser.parse_args().seeds)
    X, benign = load_breast_cancer(return_X_y=True)
    print("| Method | Sensitivity met | Specificity, median | Quartiles |\n|---|---|---|---|")
    for name, run in [
        ("By hand, logistic model", by_hand),
        ("riskcert, logistic model", certified(logistic())),
        ("riskcert, default learner", certified(None)),
    ]:
        sensitivity, specificity = np.transpose([run(X, benign == 0, seed) for seed in seeds])
        low, median, high = np.percentile(specificity, [25, 50, 75])
        met = f"{(sensitivity >= SENSITIVITY).sum()} of {len(seeds)}"
        print(f"| {name} | {met} | {median:.4f} | {low:.4f} to {high:.4f} |", flush=True)


if __name__ == "__main__":
    main()
