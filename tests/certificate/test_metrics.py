import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support.prediction_logs import arguments, prediction_log

from riskcert import CertifiedClassifier, audit
from riskcert.certificate.metrics import METRICS, Condition, Metric, askable
from riskcert.certificate.metrics.deciding import DecisionRule

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 2))
Y = np.array(["cat", "dog", "fox"])[np.digitize(X[:, 0] + RNG.normal(0, 0.6, 400), [-0.5, 0.5])]
GROUPS = RNG.integers(0, 120, 400)


def certified_and_audited(name, groups=None):
    settings = {"claims": [name], "positive": "dog"}
    settings["cost"] = [[0, 1, 2], [3, 0, 4], [5, 6, 0]] if name == "cost" else None
    model = CertifiedClassifier(LogisticRegression(), **settings).fit(X, Y, groups)
    rows = model.certificate_.provenance["rows"]["certifying"]
    own = None if groups is None else groups[rows]
    return model.certificate_, audit(Y[rows], model.predict(X[rows]), groups=own, **settings)


ON_LABELS = {name: metric for name, metric in askable().items() if not metric.needs_scores}


@pytest.mark.parametrize(
    ("name", "groups"),
    [(name, None) for name in ON_LABELS]
    + [(name, GROUPS) for name, metric in ON_LABELS.items() if not metric.from_counts],
)
def test_certify_and_audit_count_alike(name, groups):
    ours, theirs = (each.select(name) for each in certified_and_audited(name, groups))
    assert ours
    assert [(c.slice, c.n, c.observed) for c in ours] == [
        (c.slice, c.n, c.observed) for c in theirs
    ]
    if not askable()[name].per_class:
        assert (ours[0].lower, ours[0].upper) == (theirs[0].lower, theirs[0].upper)


def test_each_rate_is_the_textbooks():
    truth, said = [1] * 10 + [0] * 30, [1] * 7 + [0] * 3 + [1] * 6 + [0] * 24
    rates = {"sensitivity": 7 / 10, "specificity": 24 / 30, "precision": 7 / 13, "npv": 24 / 27}
    certificate = audit(truth, said, claims=list(rates), positive=1)
    assert {name: certificate.claim(name).observed for name in rates} == pytest.approx(rates)


def test_a_new_rate_is_one_entry(monkeypatch, cli):
    either = Condition(lambda answers: answers.is_positive | answers.flagged, reads_model=True)
    jaccard = Metric(
        "jaccard", "Jaccard index", "the overlap", METRICS["precision"].loss, either, "higher"
    )
    monkeypatch.setitem(METRICS, "jaccard", jaccard)
    certified, audited = certified_and_audited("jaccard")
    assert 0 < certified.claim("jaccard").lower == audited.claim("jaccard").lower
    with pytest.raises(ValueError, match="no proof for the claim jaccard"):
        CertifiedClassifier(method="compression", claims="jaccard", positive="dog").fit(X, Y)
    pd.DataFrame({"y": [1] * 10 + [0] * 30, "p": [1] * 7 + [0] * 27 + [1] * 6}).to_csv("t.csv")
    command = "audit t.csv --truth y --prediction p --positive 1 --claim jaccard --out run"
    result = cli(*command.split(), "--require", "jaccard=0.9")
    assert (result.status, "Jaccard index" in result.out, "43.8%" in result.out) == (1, True, True)
    assert cli("verify", "run", "--data", "t.csv").status == 0


def test_a_metric_brings_its_own_proof_and_decision_rule(monkeypatch):
    def of_pairs(labels, pairs):
        (missed, _), (positives, _) = labels.two_classes(pairs, counts_alarms=True)
        return "clopper-pearson/1", {"errors": missed, "n": positives}

    class MissNone(DecisionRule):
        def losses(self, answers):
            return np.outer(self.is_positive, ~self.is_positive) * 1.0

    own = {"from_counts": True, "of_pairs": of_pairs, "decision_rule": MissNone}
    found = Metric("found", "share found", "", better="higher", positive_is_optional=True, **own)
    monkeypatch.setitem(METRICS, "found", found)
    certified, audited = (each.claim("found") for each in certified_and_audited("found"))
    assert certified.observed == 1 > certified_and_audited("sensitivity")[0].claims[0].observed
    assert certified.lower == audited.lower == pytest.approx(0.05 ** (1 / certified.n))


@pytest.mark.parametrize("grouped", [False, True])
def test_select_finds_claims_however_they_are_held(grouped):
    certificate = audit(**arguments(prediction_log(), "labels", grouped))
    claims = list(certificate.claims)

    def check(keep, *given, **options):
        expected = [claim for claim in claims if keep(claim)]
        assert certificate.select(*given, **options) == expected != []

    check(lambda c: c.metric == "error", "error")
    check(lambda c: c.metric == "error" and not c.slice, "error", slice={})
    check(lambda c: c.metric == "class_error" and c.model == "fair", "per_class", model="fair")
    check(lambda c: c.metric == "paired", "paired", slice={})
    both = {"kind": "9", "site": "north"}
    check(
        lambda c: c.metric == "error" and c.slice == both,
        "error",
        slice={"kind": 9, "site": "north"},
    )
    check(lambda c: c.metric == "error" and [*c.slice] == ["site"], "error", slice={"site": ...})
    assert certificate.select("error", slice={"site": "moon"}) == []
    with pytest.raises(ValueError, match="Unknown metric"):
        certificate.select("luck")
