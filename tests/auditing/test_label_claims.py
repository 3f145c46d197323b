"""F1, balanced accuracy, costs, a stated prevalence and two sides, in an audit."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from riskcert import Certificate, audit
from riskcert.certificate import CertificateError
from riskcert.cli.main import main
from riskcert.report.summary import summary
from riskcert.tabular.costs import read_costs

COSTS = {"ill": {"ill": 0, "well": 500}, "well": {"ill": 20, "well": 0}}


def patients(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    ill, site = rng.random(rows) < 0.3, rng.choice(["north", "south"], rows)
    flags = {name: ill ^ (rng.random(rows) < rate) for name, rate in (("new", 0.1), ("old", 0.2))}
    labels = {name: np.where(each, "ill", "well") for name, each in {"y": ill, **flags}.items()}
    return pd.DataFrame({**labels, "site": site, "risk": flags["new"] * 0.5 + 0.2})


TABLE = patients()


def checked(*arguments, **options):
    certificate = Certificate.from_json(audit(*arguments, **options).to_json())
    certificate.verify()
    return certificate


def test_the_observed_values_are_the_usual_ones():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=500)
    guess = np.where(rng.random(500) < 0.7, y, rng.integers(3, size=500))
    matrix = np.array([[0, 1, 2], [3, 0, 4], [5, 6, 0.5]])
    found = checked(y, guess, claims=["f1", "balanced_accuracy"], cost=matrix)
    assert [claim.observed for claim in found.claims] == pytest.approx(
        [
            metrics.f1_score(y, guess, average="macro"),
            metrics.balanced_accuracy_score(y, guess),
            matrix[y, guess].mean(),
        ]
    )
    assert "macro F1 is at least" in " ".join(summary(found))
    one = checked(y, guess, claims="f1", positive=2).claim("f1")
    assert one.observed == pytest.approx(metrics.f1_score(y == 2, guess == 2))


def test_the_cost_covers_and_is_tight():
    truth, tables = 0.1 * (0.3 * 500 + 0.7 * 20), [patients(2000, seed) for seed in range(20)]
    claims = [audit(t.y, t.new, claims="cost", cost=COSTS).claim("cost") for t in tables]
    normal = stats.norm.isf(0.05) * np.sqrt((0.03 * 500**2 + 0.07 * 20**2 - truth**2) / 2000)
    assert sum(claim.upper < truth for claim in claims) <= 3
    assert 1 < np.mean([claim.upper - claim.observed for claim in claims]) / normal < 1.25


def test_a_blank_answer_costs_the_most_for_its_label():
    found = checked(["ill", "well"] * 5, ["ill", None] * 5, cost=COSTS, claims="f1", positive="ill")
    assert found.claim("cost").observed == pytest.approx(10)
    assert found.claim("f1").observed == pytest.approx(2 / 3)


def test_a_cut_off_gives_what_its_labels_give():
    asked = {"claims": ["f1", "balanced_accuracy"], "cost": COSTS, "positive": "ill"}
    pair = (
        checked(TABLE.y, TABLE.new, **asked),
        checked(TABLE.y, scores=TABLE.risk, cutoff=0.5, **asked),
    )
    first, second = ([claim.evidence for claim in each.claims] for each in pair)
    assert first == second


def test_a_stated_prevalence_replaces_the_mix_of_the_table():
    found = checked(TABLE.y, TABLE[["new", "old"]], positive="ill", prevalence=0.01)
    claim = found.claim("precision", "new")
    assert 0.04 < claim.lower < 0.009 / (0.009 + 0.099)
    assert "(at a prevalence of 1%) is at least" in " ".join(summary(found))
    plain = checked(TABLE.y, TABLE.new, positive="ill", claims="precision")
    assert "The precision depends on the mix of classes" in " ".join(summary(plain))


def test_a_ratio_with_no_false_alarm_has_no_upper_end():
    found = checked(TABLE.y, TABLE.y, positive="ill", prevalence=0.1, two_sided=True)
    assert found.claim("positive_likelihood_ratio").upper == np.inf
    assert "infinity" in " ".join(summary(found))


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"claims": "f1", "groups": np.arange(600) // 2}, "keep one random row"),
        (
            {"claims": "balanced_accuracy", "groups": np.arange(600) // 2, "slices": TABLE.site},
            "not bounded in slices",
        ),
        ({"claims": "per_class", "two_sided": True}, "from above only"),
        ({"prevalence": 0.1, "slices": TABLE.site}, "--where"),
        ({"prevalence": 0.1, "cost": COSTS}, "not bounded at a stated prevalence"),
        ({"prevalence": 0}, "between 0 and 1"),
        ({"claims": "cost"}, "--cost FILE"),
        ({"cost": {0: {1: 1}, 1: {0: 1}}}, "no row for the true label 'ill'"),
        ({"cost": np.ones((3, 3))}, "'ill', 'well', in that order"),
        ({"cost": [[0, -1], [1, 0]]}, "add one constant"),
        ({"cost": {"ill": {"well": 5}}}, "no row for the true label 'well'"),
    ],
)
def test_what_has_no_proof_or_no_meaning_is_refused(options, remedy):
    with pytest.raises(ValueError, match=remedy):
        audit(TABLE.y, TABLE.new, positive="ill", **options)


def test_every_shape_of_a_cost_matrix_reads_alike(tmp_path):
    frame = pd.DataFrame.from_dict(COSTS, orient="index")
    files = {
        "grid.csv": frame.to_csv(),
        "local.csv": "\ufefftrue;well;ill\r\nill;500,0;\r\nwell;0;20\r\n",
        "long.csv": "predicted,true,cost\nwell,ill,500\nill,well,20\n",
        "nested.json": json.dumps(COSTS),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    pairs = {("ill", "well"): 500, ("well", "ill"): 20}
    for given in [frame, frame.reset_index(), frame.to_numpy(), pairs, *tmp_path.iterdir()]:
        assert read_costs(given, TABLE.y) == COSTS
    assert list(read_costs(1 - np.eye(3), [10, 9, 2])) == ["2", "9", "10"]
    assert list(read_costs(1 - np.eye(2), [True, False])) == ["False", "True"]


@pytest.mark.parametrize(
    "terms",
    [{}, {"prevalence": 0.2, "two_sided": True}, {"prevalence": 0.1}, {"two_sided": True}],
)
def test_a_certificate_is_held_to_its_terms(terms):
    found = audit(TABLE.y, TABLE.new, positive="ill", prevalence=0.1, two_sided=True)
    with pytest.raises(CertificateError):
        found.with_record(terms=terms).verify()


def test_a_cost_is_bounded_with_groups_slices_and_a_baseline():
    found = checked(
        TABLE.y,
        TABLE[["new", "old"]],
        cost=COSTS,
        groups=np.arange(600) // 2,
        slices=TABLE.site,
        reference="north",
        baseline="old",
    )
    for metric in "cost", "cost_gap", "cost_difference":
        claims = found.select(metric, "new", {"site": "south"})
        assert [c.lower < c.observed < c.upper and c.upper > 1 for c in claims] == [True]


def test_the_command_slices_gates_and_replays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("t.csv", index=False)
    pd.DataFrame.from_dict(COSTS, orient="index").to_csv("cost.csv")
    command = [
        "audit",
        "t.csv",
        "--truth",
        "y",
        "--prediction",
        "new",
        "--claim",
        "f1",
        "--claim",
        "balanced_accuracy",
        "--slice",
        "site",
        "--cost",
        "cost.csv",
        "--two-sided",
        "--out",
        "run",
        "--force",
        "--require",
        "cost=40",
        "--require",
    ]
    assert main([*command, "f1=0.99"]) == 1
    assert main([*command, "balanced_accuracy_gap=0.3"]) == 0
    assert main(["verify", "run", "--data", "t.csv"]) == 0
    found = Certificate.from_json((tmp_path / "run/certificate.json").read_text())
    assert {claim.side for claim in found.claims} == {"both"}
    north = TABLE[TABLE.site == "north"]
    assert found.select("f1", slice={"site": "north"})[0].observed == pytest.approx(
        metrics.f1_score(north.y, north.new, average="macro")
    )


def test_batches_give_what_one_table_gives():
    dask = pytest.importorskip("dask.dataframe")
    asked = {"claims": ["f1", "balanced_accuracy"], "cost": COSTS}
    parts = dask.from_pandas(TABLE.sort_values("site").reset_index(drop=True), npartitions=3)
    whole = audit(TABLE.y, TABLE.new, slices=TABLE.site, **asked)
    pieces = audit(parts.y, parts.new, slices=parts.site, **asked)
    assert [(c.lower, c.upper) for c in pieces.claims] == [(c.lower, c.upper) for c in whole.claims]


@pytest.mark.parametrize("metric", ["f1", "balanced_accuracy"])
def test_a_plan_has_about_its_power(metric, capsys):
    goal = f"plan --{metric.replace('_', '-')} 0.7 --expected 0.8 --prevalence 0.2 --json"
    assert main(goal.split()) == 0
    rows, rng, passed = json.loads(capsys.readouterr().out)["rows"], np.random.default_rng(0), []
    for _ in range(40):
        y = rng.random(rows) < 0.2
        wrong = rng.random(rows) < np.where(y, 0.2, 0.05 if metric == "f1" else 0.2)
        passed.append(audit(y, y ^ wrong, claims=metric, positive=True).claim(metric).lower >= 0.7)
    assert 0.6 <= np.mean(passed) <= 0.95


def test_a_plan_for_specificity_mirrors_that_for_sensitivity(capsys):
    rows = []
    for goal in "--specificity 0.9 --prevalence 0.75", "--sensitivity 0.9 --prevalence 0.25":
        assert main(["plan", *goal.split(), "--json"]) == 0
        rows.append(json.loads(capsys.readouterr().out)["rows"])
    assert rows[0] == rows[1]


def test_a_prevalence_may_be_a_fraction():
    rows = {"y_true": [0, 1] * 20, "predictions": [0, 1, 1, 1] * 10, "positive": 1}
    assert audit(**rows, prevalence=Fraction(1, 4)) == audit(**rows, prevalence=0.25)
