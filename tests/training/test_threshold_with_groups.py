"""``fit`` with a target rate and groups, on patients whose rates are known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from support.coverage import assert_covers
from support.known_groups import both_classes, easy_and_hard

from riskcert import CertifiedClassifier

CLAIMS = ("error", "precision", "npv", "per_class")


class GivenScore(ClassifierMixin, BaseEstimator):
    """Takes the first column for the probability of the second class, on the logistic scale."""

    def fit(self, X, y):
        self.classes_ = np.array([False, True])
        return self

    def predict_proba(self, X):
        chance = 1 / (1 + np.exp(-np.asarray(X, dtype=float)[:, 0]))
        return np.column_stack([1 - chance, chance])

    def predict(self, X):
        return self.predict_proba(X)[:, 1] > 0.5


def fitted(ill, scores, groups, **settings):
    model = CertifiedClassifier(GivenScore(), claims=CLAIMS, positive=True, **settings)
    return model.fit(scores[:, None], ill, groups=groups)


@pytest.mark.parametrize(
    ("population", "rate"), [(easy_and_hard(), "sensitivity"), (both_classes(0.5), "specificity")]
)
def test_every_claim_is_about_groups_counting_equally(population, rate):
    rng, runs, delta, slack = np.random.default_rng(0), 15, 0.2, []
    for seed in range(runs):
        model = fitted(*population.draw(rng, 600), delta=delta, random_state=seed, **{rate: 0.85})
        truth = population.rates(population.score[model.predict(population.score[:, None])].min())
        by_class = {"True": 1 - truth["sensitivity"], "False": 1 - truth["specificity"]}
        slack.append([])
        for claim in model.certificate_.singles:
            true = by_class[claim.slice["class"]] if claim.slice else truth[claim.metric]
            slack[-1].append(true - claim.lower if claim.side == "lower" else claim.upper - true)
    # Fits are slow, so the cut-off itself has the sharp test, in the tests of auditing.
    assert_covers((np.array(slack) < 0).any(axis=1).sum(), runs, delta, sees=3.5)
    assert np.mean(slack, axis=0)[0] < 0.08
    assert np.mean(slack, axis=0).max() < 0.2


def test_further_claims_average_every_row_of_the_groups_but_one():
    ill, scores, groups = both_classes().draw(np.random.default_rng(1), 300)
    model = fitted(ill, scores, groups, sensitivity=0.8)
    certificate, said = model.certificate_, model.predict(scores[:, None])
    certificate.verify()
    rows = pd.DataFrame({"group": groups, "score": scores, "said": said, "lost": said != ill})
    rows = rows.iloc[certificate.provenance["rows"]["certifying"]]
    at_threshold = rows[rows.score == scores[said].min()].group.unique()
    for metric, about in {"error": rows, "precision": rows[rows.said]}.items():
        means = about.groupby("group").lost.mean().drop(at_threshold[0])
        evidence = certificate.claim(metric).evidence
        assert {name: evidence[name] for name in ("total", "variance", "n", "candidates")} == {
            "total": pytest.approx(means.sum()),
            "variance": pytest.approx(means.var(ddof=0)),
            "n": len(means),
            "candidates": rows.group.nunique(),
        }
    replayed = model.replay(scores[:, None], ill, certificate, groups=groups)
    assert replayed[: len(certificate.singles)] == list(certificate.singles)
