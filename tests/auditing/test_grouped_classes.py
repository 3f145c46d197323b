"""Balanced accuracy, likelihood ratios and a stated prevalence, if rows are grouped."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from riskcert import Certificate, CertificateError, CertifiedClassifier, audit, bounds

PREVALENCE = 0.1
CLAIMS = ["balanced_accuracy", "error", "precision", "npv", "f1", "positive_likelihood_ratio"]


def visits(groups, seed):
    """A fifth of the groups are always missed, and only they are large."""
    rng = np.random.default_rng(seed)
    is_hard = rng.random(groups) < 0.2
    group = np.repeat(np.arange(groups), np.where(is_hard, 12, 2))
    # Each group has both classes, so both miss rates are a fifth.
    y = np.arange(len(group)) % 2
    return pd.DataFrame({"y": y, "said": y ^ is_hard[group], "group": group})


def audited(table, claims=CLAIMS, **options):
    asked = {"claims": claims, "positive": 1, "prevalence": PREVALENCE, **options}
    return audit(table.y, table.said, groups=table.group, **asked)


def test_the_claims_cover_and_are_tight():
    found = [audited(visits(150, seed), "error", delta=0.2).claim("error") for seed in range(40)]
    assert sum(claim.upper < 0.2 for claim in found) <= 8
    assert np.mean([claim.upper for claim in found]) < 0.26


def test_every_interval_holds_its_true_value():
    found = Certificate.from_json(audited(visits(1000, 0), two_sided=True).to_json())
    found.verify()
    true = [0.8, 0.2, 0.08 / 0.26, 0.72 / 0.74, 0.16 / 0.36, 4]
    for name, value in zip(CLAIMS, true, strict=True):
        claim = found.claim(name)
        assert 0.7 * value < claim.lower < value < claim.upper < 1.4 * value


def test_each_rate_has_its_own_share():
    table = visits(200, 0)
    hard = (table.y != table.said).groupby(table.group).all().sum()
    error = audited(table, "error").claim("error")
    assert error.upper == pytest.approx(bounds.clopper_pearson(hard, 200, 0.05 / 2), rel=1e-5)
    # Two classes in a group take the cap 4, which has a sixth of the share.
    balanced = audited(table, "balanced_accuracy").claim("balanced_accuracy")
    missed = bounds.clopper_pearson(hard, 200, 0.05 / 24)
    assert 1 - balanced.lower == pytest.approx(missed, rel=1e-5)


def test_blanks_and_cut_offs_count_as_they_do_without_groups():
    rng = np.random.default_rng(0)
    y, scores = rng.choice([*"abc"], 300), rng.random(300)
    said = np.where(scores < 0.6, y, rng.choice([*"abc", None], 300))
    asked = {"claims": ["balanced_accuracy", "negative_likelihood_ratio"], "positive": "a"}
    for given in {"predictions": said}, {"scores": scores, "cutoff": 0.4}:
        rows, groups = (audit(y, **given, **asked, groups=g) for g in (None, np.arange(300)))
        assert [c.observed for c in groups.claims] == pytest.approx(
            [c.observed for c in rows.claims]
        )


def test_certify_counts_as_an_audit_does():
    table = visits(300, 0)
    X = table[["said"]] + np.random.default_rng(0).normal(size=(len(table), 1))
    asked = {"claims": CLAIMS, "positive": 1, "prevalence": PREVALENCE}
    model = CertifiedClassifier(LogisticRegression(), **asked).fit(X, table.y, table.group)
    model.certificate_.verify()
    rest = table.assign(said=model.predict(X)).iloc[model.certificate_.record.rows.certifying]
    ours, theirs = model.certificate_, audited(rest)
    for name in CLAIMS:
        assert ours.claim(name).observed == pytest.approx(theirs.claim(name).observed)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [({"most_classes": 0}, "another way"), ({"labels": ["0", "1", "2"]}, "that it names")],
)
def test_a_claim_is_held_to_its_classes(edit, fault):
    found = audited(visits(50, 0), "balanced_accuracy")
    claim = replace(found.singles[0], evidence=found.singles[0].evidence | edit)
    with pytest.raises(CertificateError, match=fault):
        replace(found, singles=(claim.proved_at(found.delta, claim.share),)).verify()
