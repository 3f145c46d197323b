"""What `audit` claims, against counts made the plain way."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.prediction_logs import ALL_CLAIMS, MODELS, SCORES, SLICES, arguments, prediction_log

from riskcert import Certificate, audit, bounds
from riskcert.report.findings import class_claims, findings

pytestmark = pytest.mark.usefixtures("remembered_bounds")

LOG = prediction_log()
LEVELS = pd.DataFrame(
    {
        "site": LOG.site.replace("", "(missing)"),
        "kind": LOG.kind.astype(str),
        "age": np.select(
            [LOG.age < 40, LOG.age < 60, LOG.age >= 60], ["< 40", "[40, 60)", ">= 60"], "(missing)"
        ),
    }
)


def slices_of(certificate, model):
    return {
        tuple(claim.slice.items()): claim
        for claim in certificate.claims
        if claim.metric == "error" and claim.slice and claim.model == model
    }


def units(losses, grouped):
    return losses.groupby(LOG.patient).mean() if grouped else losses


@pytest.mark.parametrize(
    ("errors", "n", "upper"), [(0, 25, 0.112929), (0, 5000, 0.000599), (25, 25, 1)]
)
def test_one_model_gets_the_plain_exact_binomial_bound(errors, n, upper):
    wrong = np.arange(n) < errors
    for certificate in (
        audit(np.zeros(n), wrong),
        audit(losses=wrong.astype(float)),
        audit(correct=(~wrong).tolist()),
    ):
        assert certificate.upper == bounds.clopper_pearson(errors, n, 0.05)
        assert upper - 1e-6 < certificate.upper <= upper


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("given", ["labels", "scores"])
def test_every_slice_has_the_right_rows(given, grouped):
    certificate = audit(**arguments(LOG, given, grouped))
    model, losses = (
        ("fair", LOG.fair != LOG.y) if given == "labels" else ("score_b", 1 - LOG.score_b)
    )
    expected = {
        tuple(zip(columns, cell, strict=True)): units(losses[rows.index], grouped)
        for depth in (1, 2, 3)
        for columns in combinations(SLICES, depth)
        for cell, rows in LEVELS.groupby(list(columns))
    }
    found = slices_of(certificate, model)
    assert found.keys() == expected.keys()
    for key, values in expected.items():
        claim = found[key]
        assert (claim.n, claim.observed) == (len(values), pytest.approx(values.mean(), abs=2e-9))
        assert claim.lower <= claim.observed <= claim.upper
        if "variance" in claim.evidence:
            assert 0 <= claim.evidence["variance"] - values.var(ddof=0) < 1e-8
    assert sum(claim.share for claim in certificate.claims) <= 1
    Certificate.from_json(certificate.to_json()).verify()


def test_many_columns_and_many_levels_are_counted_right():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({f"c{k}": random.integers(0, 2, 4000) for k in range(12)})
    frame = frame.assign(same=0, wide=random.integers(0, 90, 4000), wider=np.arange(4000) % 70)
    wrong = pd.Series(random.random(4000) < 0.3)
    found = slices_of(audit(losses=wrong, slices=frame, depth=2), "model")
    for columns in [("c0", "c11"), ("c3", "c4"), ("c5", "same"), ("wide", "wider")]:
        counts = wrong.groupby([frame[name].astype(str) for name in columns]).agg(["sum", "size"])
        for cell, errors, n in counts.itertuples():
            assert found[tuple(zip(columns, cell, strict=True))].evidence == {
                "errors": errors,
                "n": n,
            }


@pytest.mark.parametrize("grouped", [False, True])
def test_rates_and_classes_count_the_right_rows(grouped):
    certificate = audit(**arguments(LOG, "labels", grouped))
    is_cat, says_cat = LOG.y == "cat", LOG.poor == "cat"
    for metric, hits in {
        "sensitivity": says_cat[is_cat],
        "specificity": ~says_cat[~is_cat],
        "precision": is_cat[says_cat],
        "npv": ~is_cat[~says_cat],
    }.items():
        claim, values = certificate.claim(metric, "poor"), units(hits, grouped)
        assert (claim.n, claim.observed) == (len(values), pytest.approx(values.mean()))
    for claim in class_claims(certificate, "poor"):
        values = units((LOG.poor != LOG.y)[LOG.y == claim.slice["class"]], grouped)
        assert (claim.n, claim.observed) == (len(values), pytest.approx(values.mean()))


@pytest.mark.parametrize("grouped", [False, True])
def test_a_fractional_comparison_is_about_the_difference(grouped):
    certificate = audit(correct=LOG[SCORES], groups=LOG.patient if grouped else None)
    (claim,) = (claim for claim in certificate.claims if claim.metric == "paired")
    values = units((1 - LOG.score_a + LOG.score_b) / 2, grouped)
    assert (claim.model, claim.evidence["rival"]) == ("score_a", "score_b")
    assert claim.observed == pytest.approx(values.mean())
    assert 0 <= claim.evidence["variance"] - values.var(ddof=0) < 1e-4
    assert claim.upper < 0.5


@pytest.mark.parametrize("slices", [None, LOG.site])
@pytest.mark.parametrize("models", [["good"], MODELS])
def test_the_overall_claims_keep_at_least_half_of_delta(models, slices):
    certificate = audit(LOG.y, LOG[models], slices=slices)
    assert sum(claim.share for claim in certificate.singles) >= Fraction(1, 2)
    assert sum(part.share for part in (*certificate.singles, *certificate.families)) == 1


def test_without_comparisons_the_models_share_all_of_delta():
    certificate = audit(LOG.y, LOG[MODELS], compare=False)
    assert [claim.share for claim in certificate.claims] == [Fraction(1, 3)] * 3


def test_groups_that_meet_many_cells_get_smaller_shares():
    group = np.repeat(np.arange(50), 6)
    slices = {"of_group": group % 2, "of_row": np.arange(300) % 6}
    found = slices_of(audit(losses=np.zeros(300), slices=slices, groups=group), "model")
    # Slices without their gaps, the column, the cap's own part, then m / (n cap).
    assert float(found[("of_group", "0"),].share) == pytest.approx(1 / 4 / 2 / 2 * 25 / 50)
    assert float(found[("of_row", "0"),].share) == pytest.approx(1 / 4 / 2 / 12 / 16)


def test_sensitivity_is_not_accuracy():
    truth, predicted = [1] * 10 + [0] * 90, [1] + [0] * 99
    (claim,) = audit(truth, predicted, claims="sensitivity", positive=1).claims
    assert (claim.observed, claim.n) == (0.1, 10)
    assert claim.lower == pytest.approx(1 - bounds.clopper_pearson(9, 10, 0.05))


def test_a_blank_prediction_counts_against_every_claim():
    certificate = audit([1, 1, 0, 0], [1, None, 0, ""], claims=ALL_CLAIMS, positive=1)
    assert {claim.observed for claim in certificate.claims} == {0.5}
    assert "counted as wrong: 2" in certificate.provenance["notes"][0]


def test_a_class_that_is_only_predicted_is_listed_with_no_rows():
    certificate = audit(list("aabb"), list("aabc"), claims=("error", "per_class"))
    last = class_claims(certificate, "model")[-1]
    assert (last.slice, last.n, last.lower, last.upper) == ({"class": "c"}, 0, 0, 1)


def test_a_subgroup_of_five_rows_is_listed_with_a_wide_bound():
    certificate = audit(losses=[0] * 100, slices={"site": ["small"] * 5 + ["large"] * 95})
    assert slices_of(certificate, "model")[("site", "small"),].upper >= 0.45


def test_thirty_patients_count_as_thirty():
    certificate = audit(losses=np.zeros(300), groups=np.repeat(np.arange(30), 10))
    assert certificate.overall.n == 30
    assert 1 <= certificate.upper / bounds.clopper_pearson(0, 30, 0.05) < 1.2


def test_the_paired_test_separates_models_whose_intervals_overlap():
    losses = {"better": np.arange(1000) < 200, "worse": np.arange(1000) < 250}
    certificate = audit(losses=losses)
    assert certificate.upper > bounds.clopper_pearson_lower(250, 1000, 0.025)
    assert findings(certificate).worse_models == ("worse",)


def test_losses_and_marks_are_opposites():
    column = [1] * 95 + [0] * 5
    assert audit(losses=column).overall.observed == 0.95
    assert audit(correct=column).overall.observed == 0.05


def test_arrays_mappings_and_polars_agree_with_pandas():
    expected = audit(LOG.y, LOG[MODELS], slices=LOG[["kind"]])
    table = pl.from_pandas(LOG)
    assert audit(table["y"], table[MODELS], slices=table["kind"]) == expected
    shifted = {name: LOG[name].set_axis(LOG.index + k) for k, name in enumerate(MODELS)}
    assert audit(LOG.y.tolist(), shifted, slices={"kind": LOG.kind.to_numpy()}) == expected
    assert audit(LOG.y.to_numpy(), LOG[MODELS].to_numpy(), slices=LOG.kind).upper == expected.upper


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"losses": [0, 1.5]}, "'1.5' at position 1"),
        ({"losses": [0, np.nan]}, "no value .* at position 1"),
        ({"losses": {"a": [0, 1], "b": [0, None]}, "skip_unlabelled": True}, "'b' has no value"),
        ({"losses": [0, "often"], "skip_unlabelled": True}, "'often' at position 1"),
        ({"losses": []}, "no labelled rows"),
        ({"losses": [0], "correct": [1]}, "losses= alone"),
        ({"losses": [0], "claims": "npv"}, "need true labels"),
        ({"losses": [0], "claims": "recall"}, "sensitivity.*recall"),
        ({"losses": [0], "delta": 95}, "delta must be"),
        ({"losses": [0], "depth": 4}, "depth must be"),
        ({"losses": [0, 1], "groups": ["a", None]}, "blank at position 1"),
        ({"losses": [0, 1], "slices": [1]}, "losses has 2, slices has 1"),
        ({"losses": [0], "slices": {"age": [1]}, "cuts": {"Age": [2]}}, "Did you mean 'age'"),
        ({"losses": [0], "slices": {"age": [1]}, "cuts": {"age": ["old"]}}, "must be numbers"),
        ({"losses": [0], "slices": {"age": ["x"]}, "cuts": {"age": 3}}, "no numbers"),
        ({"losses": [0] * 200, "slices": np.linspace(0, 1, 200)}, "give cut points"),
        ({"losses": [0], "slices": np.zeros((1, 80)), "depth": 3}, "85,400 combinations"),
        ({"losses": np.zeros((1, 2001))}, "compare=False"),
        ({"y_true": [2, 4], "predictions": [2, 4], "claims": "npv"}, "labels are '2', '4'"),
        ({"y_true": [2], "predictions": [2], "claims": "npv", "positive": 1}, "not one of"),
        ({"y_true": [0, 1], "predictions": ["yes", "no"]}, "Recode"),
        ({"y_true": ["Yes", "yes"], "predictions": ["yes"] * 2}, "letter case"),
        ({"y_true": [0, 1] * 5, "predictions": np.linspace(0, 1, 10)}, "holds scores"),
        ({"y_true": [0, None], "predictions": [0, 1]}, "no label .* position 1.*skip_unlabelled"),
        ({"y_true": ["0", "NA"], "predictions": [0, 1]}, "NA .* position 1"),
    ],
)
def test_bad_input_is_refused_with_its_place_or_remedy(given, message):
    with pytest.raises(ValueError, match=message):
        audit(**given)


def test_too_many_claims_are_refused(monkeypatch):
    monkeypatch.setattr("riskcert.auditing.batch.slices.MOST_CLAIMS", 100)
    with pytest.raises(ValueError, match="more than 100 claims"):
        audit(**arguments(LOG, "labels", grouped=False))


def test_pandas_inputs_in_different_orders_are_refused():
    log = pd.DataFrame({"y": list("abcabc"), "p": list("abcabc")})
    shuffled = log.iloc[::-1]
    for predictions in (shuffled[["p"]], {"first": log.p, "second": shuffled.p}):
        with pytest.raises(ValueError, match="another order"):
            audit(log.y, predictions)
    assert audit(shuffled.y, shuffled.p) == audit(log.y, log.p.set_axis(range(10, 16)))


def test_stand_ins_for_columns_are_named():
    polars = pytest.importorskip("polars")
    with pytest.raises(ValueError, match=r"LazyFrame; call \.collect\(\)"):
        audit(losses=polars.LazyFrame({"a": [0, 1]}))
    with pytest.raises(ValueError, match=r"not their names: slices=frame\[\['lang'\]\]"):
        audit(losses=[0, 1], slices=["lang"])
    with pytest.raises(ValueError, match="groups takes a column, not its name"):
        audit(losses=[0, 1], groups="patient")


@pytest.mark.parametrize("predictions", [["no", "yes"] * 3, [-1, 1] * 3, np.linspace(0.1, 0.9, 6)])
def test_another_vocabulary_is_refused(predictions):
    with pytest.raises(ValueError, match=r"Recode|scores"):
        audit([0, 1] * 3, predictions)
