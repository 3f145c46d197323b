"""A few true labels and a judge: the bound, its evidence, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from support.coverage import assert_covers, assert_misses_too_often

from riskcert import Certificate, CertificateError, audit, bounds
from riskcert.auditing.batch import rows as batching
from riskcert.auditing.judged.randomness import differ
from riskcert.certificate import Claim
from riskcert.certificate.assumptions import assumptions
from riskcert.report.summary import summary
from riskcert.tabular.checks import AssumptionError

RISK = 0.3
JUDGES = {
    "good": lambda wrong, rng: rng.random(len(wrong)) < np.where(wrong, 0.9, 0.05),
    "lenient": lambda wrong, rng: wrong * (rng.random(len(wrong)) < 0.6),
    "useless": lambda wrong, rng: rng.random(len(wrong)),
    "adversarial": lambda wrong, rng: 1 - wrong,
}


def sample(seed=0, kind="good", labelled=300, judged=10_000):
    """True losses, blank on a random choice of rows, and the judge's."""
    rng = np.random.default_rng(seed)
    true = (rng.random(labelled + judged) < RISK).astype(float)
    judge = JUDGES[kind](true, rng).astype(float)
    true[rng.permutation(len(true))[:judged]] = np.nan
    return true, judge


def words(certificate):
    return " ".join(summary(certificate))


@pytest.mark.parametrize("kind", ["lenient", "useless", "adversarial"])
def test_the_bound_covers_whatever_the_judge(kind):
    runs, delta = 60, 0.3
    uppers = []
    for seed in range(runs):
        true, judge = sample(seed, kind, 60, 300)
        uppers.append(audit(losses=true, judge=judge.round(), delta=delta).upper)
    assert_covers(sum(upper < RISK for upper in uppers), runs, delta, rate=0.2)


def test_labelling_the_rows_that_the_judge_gets_right_would_miss():
    """The leaky twin. Nothing in the judge's column shows it, so the draw has to be random."""
    misses = 0
    for seed in range(10):
        true, judge = sample(seed, "lenient", 1_000, 0)
        true[np.setdiff1d(np.arange(1_000), np.flatnonzero(true == judge)[:100])] = np.nan
        misses += audit(losses=true, judge=judge, delta=0.3).upper < RISK
    assert_misses_too_often(misses, 10, 0.3)


def test_the_bound_is_the_stated_combination():
    true, judge = sample(1, "useless", 40, 400)
    judge, known = judge.round(1), ~np.isnan(true)
    weight, w = 0.75 * 400 / 440, 0.1**0.25
    c = brentq(lambda c: (np.exp(-c) - w * np.exp(-c / w)) / (1 - w) - 0.05, 0, 50)
    corrected = (true[known] - weight * judge[known] + weight) / (1 + weight)

    def bound(values, x):
        return bounds.gaffke(*np.unique(values, return_counts=True), np.exp(-x))

    exact = max(
        (1 + weight) * bound(corrected, j * c / 64)
        - weight
        + weight * bound(judge[~known], (65 - j) * c / (64 * w))
        for j in range(1, 65)
    )
    assert exact <= audit(losses=true, judge=judge).upper <= exact + (1 + weight) / 1200


def test_a_good_judge_narrows_the_margin():
    with_judge = alone = 0
    for seed in range(12):
        true, judge = sample(seed)
        claim = audit(losses=true, judge=judge).claim()
        with_judge += claim.upper - claim.observed
        alone += bounds.clopper_pearson(int(np.nansum(true)), 300, 0.05) - np.nanmean(true)
    assert with_judge / alone <= 0.70


@pytest.mark.parametrize("loss", [0, 1])
def test_rows_that_all_agree_are_estimated_exactly(loss):
    claim = audit(losses=[loss] * 50 + [None] * 900, judge=[loss] * 950).claim()
    assert claim.observed == loss
    assert claim.upper >= bounds.clopper_pearson(50 * loss, 50, 0.05)


def test_the_counts_alone_choose_the_route():
    true, judge = sample(0, "good", 100, 299)
    few = audit(losses=true, judge=judge)
    assert few.upper == audit(losses=true, skip_unlabelled=True).upper
    assert "did not help: it takes 300 rows" in words(few)
    assert any("drawn at random" in sentence for sentence in assumptions(few))
    true, judge = sample(0, "adversarial", 100, 300)
    harmed = audit(losses=true, judge=judge)
    assert harmed.upper > audit(losses=true, skip_unlabelled=True).upper
    assert "did not help: the margin" in words(harmed)
    few.verify()
    harmed.verify()


def test_the_summary_gives_the_bias_and_the_assumption():
    true, judge = sample(0, "lenient")
    known = ~np.isnan(true)
    text = words(audit(losses=true, judge=judge))
    assert f"at {judge[known].mean():.1%} and the true labels at {true[known].mean():.1%}" in text
    assert "The judge helped" in text
    assert "drawn at random" in text


def test_scores_ranges_labels_and_batches_give_one_bound(monkeypatch):
    true, judge = sample(2, "good", 50, 400)
    expected = audit(losses=true, judge=judge).claim().evidence
    monkeypatch.setattr(batching, "_ROWS_A_PIECE", 97)
    predicted = np.resize(["cat", "dog"], len(true))
    other = np.resize(["dog", "cat"], len(true))
    labels = pd.Series(np.where(true == 1, other, predicted)).mask(np.isnan(true))
    for certificate in (
        audit(correct=1 - true, judge=1 - judge),
        audit(correct=5 - 4 * true, judge=5 - 4 * judge, range=(1, 5)),
        audit(labels, predicted, judge=np.where(judge == 1, other, predicted)),
    ):
        certificate.verify()
        assert certificate.claim().evidence == expected


def test_a_group_counts_as_one_row_with_its_means(monkeypatch):
    monkeypatch.setattr(batching, "_ROWS_A_PIECE", 97)
    true, judge = sample(3, "useless", 40, 200)
    groups = np.random.default_rng(0).permutation(np.repeat(np.arange(240), 1 + np.arange(240) % 3))
    grouped = audit(losses=true[groups], judge=judge[groups], groups=groups)
    grouped.verify()
    assert grouped.upper == audit(losses=true, judge=judge).upper
    partial = true[groups]
    partial[np.argmax(~np.isnan(partial) & (groups % 3 == 2))] = np.nan
    with pytest.raises(ValueError, match="2 of its 3 rows"):
        audit(losses=partial, judge=judge[groups], groups=groups)


def test_attempts_are_paid_for():
    true, judge = sample(0, "good", 50, 400)
    paid = audit(losses=true, judge=judge, attempts=5)
    paid.verify()
    once = audit(losses=true, judge=judge, delta=0.01)
    assert (paid.upper, paid.record.judge) == (pytest.approx(once.upper), once.record.judge)


def test_verify_refuses_the_other_route_and_other_counts():
    true, judge = sample(0, "useless", 50, 400)
    honest = audit(losses=true, judge=judge)
    alone = audit(losses=true, skip_unlabelled=True).claim()
    with pytest.raises(CertificateError, match="as the numbers of rows prescribe"):
        Certificate.issue("audit", 0.05, [alone], record=honest.record).verify()
    stored = honest.to_dict()
    del stored["provenance"]["judge"]
    with pytest.raises(CertificateError, match="no record"):
        Certificate.from_json(json.dumps(stored)).verify()
    for change in ({"judged": 149}, {"judged": 401}, {"total": 1.0}, {"judge_grid": 0}):
        with pytest.raises(ValueError, match=r"judged rows|do not fit|histogram"):
            Claim.prove("error", "judged-gaffke/1", honest.claim().evidence | change, delta=0.05)


@pytest.mark.parametrize("choice", ["lowest", "doubtful"])
def test_rows_chosen_by_the_judges_score_stop_the_audit(choice):
    true, judge = sample(0, "useless", 2_000, 0)
    true[np.argsort(judge if choice == "lowest" else abs(judge - 0.5))[100:]] = np.nan
    with pytest.raises(AssumptionError, match="not drawn at random"):
        audit(losses=true, judge=judge)
    accepted = audit(losses=true, judge=judge, accept=["judge"]).record.accepted
    assert ["drawn at random" in entry.assumption for entry in accepted] == [True]


def test_a_random_draw_is_hardly_ever_stopped():
    rng = np.random.default_rng(0)
    for chances in ([0.98, 0.02], [0.5, 0.5], np.full(200, 1 / 200)):
        pairs = zip(
            rng.multinomial(50, chances, 300), rng.multinomial(2000, chances, 300), strict=True
        )
        assert not any(differ(*pair, is_ordered=True) for pair in pairs)


BLANKS = [None] * 4


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"judge": [0, 1, None, 0, 1, 0]}, "judge's column 'judge' is blank at position 2"),
        ({"judge": [0, 1, 2, 0, 1, 0]}, "holds '2' at position 2"),
        ({"judge": [0, 1]}, "judge"),
        ({"losses": [None] * 6}, "judge alone proves nothing"),
        ({"losses": {"a": [0, 1, *BLANKS], "b": [0, 1, *BLANKS]}}, "one model at a time"),
        ({"slices": {"site": list("aaabbb")}}, "one slice at a time"),
        ({"items": range(6)}, "one model's rows"),
        ({"judge": {"a": [0] * 6, "b": [0] * 6}}, "one judge's column"),
    ],
)
def test_what_is_refused_of_scores(given, message):
    with pytest.raises(ValueError, match=message):
        audit(**{"losses": [0, 1, *BLANKS], "judge": [0, 1] * 3} | given)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"judge": ["a", "b", " ", "a", "b", "a"]}, "is blank at position 2"),
        ({"judge": ["a", "b", "N/A", "a", "b", "a"]}, "'N/A' at position 2"),
        ({"judge": [0, 1] * 3}, "use the same labels"),
        ({"y_true": ["a", "b", "NA", "", "", ""]}, "may be a label"),
        ({"claims": "per_class"}, "only the error"),
    ],
)
def test_what_is_refused_of_labels(given, message):
    usual = {"y_true": ["a", "b", *BLANKS], "predictions": ["a", "b"] * 3, "judge": ["a", "b"] * 3}
    with pytest.raises(ValueError, match=message):
        audit(**usual | given)


@pytest.mark.parametrize(
    ("labels", "options", "labelled"),
    [
        (["0", "1", "NA"], {}, 2),
        (["a", "b", "NA"], {"skip_unlabelled": True}, 2),
        (["a", "b", "NA"], {"accept": ["y_true"]}, 3),
        (["a", "b", "None"], {}, 3),
    ],
)
def test_a_mark_among_true_labels_means_what_it_does_without_a_judge(labels, options, labelled):
    answers = labels[:2] * 6
    certificate = audit([*labels, *[""] * 9], answers, judge=answers, **options)
    assert (certificate.claim().n, certificate.record.judge.judged) == (labelled, 12 - labelled)
