import json

import numpy as np
import pandas as pd
import pytest

from riskcert import Certificate, CertificateError, audit
from riskcert.bounds import clopper_pearson
from riskcert.cli.main import main
from riskcert.report import comparisons
from riskcert.report.claims_table import claims_table
from riskcert.report.findings import findings
from riskcert.report.summary import summary


@pytest.fixture
def log():
    """The old model is off by 90. The new one is off by 60 in zone a, and else right."""
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"rent": rng.uniform(200, 900, 300).round(2), "zone": [*"abc"] * 100})
    log["old"], log["new"] = log["rent"] + 90, log["rent"] + 60 * (log["zone"] == "a")
    return log.assign(low=log["new"] - 30, high=log["new"] + 30)


@pytest.fixture
def run(log, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log.to_csv("log.csv", index=False)

    def run(options, status=0, start="audit log.csv --truth rent"):
        assert main(f"{start} {options}".split()) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


def test_each_claim_has_its_own_name_and_share():
    y, guesses = [0.3, 1.0, 2.0, 5.0] * 25, [0.4, 1.05, None, 9.0] * 25
    ends = [[0.3, 0.3], [2, 0], [-np.inf, np.inf], [np.nan, 9]] * 25
    found = audit(y, guesses, tolerance=0.1, cap=2, intervals=ends, claims=["mae"])
    found.verify()
    assert {claim.metric for claim in found.claims} == {"mae", "within", "coverage"}
    for name in ("within", "coverage"):
        assert found.claim(name).lower == pytest.approx(1 - clopper_pearson(50, 100, 0.05 / 3))
    assert found.claim("mae").observed == pytest.approx((0.15 + 2 + 2) / 4)
    assert 1.2 < found.claim("mae").upper < 1.3
    with pytest.raises(ValueError, match="position 0"):
        audit([None, *y[1:]], guesses, cap=2)


def test_large_numbers_get_no_allowance_for_their_last_digit():
    y = 3e15 + np.arange(50)
    assert audit(y, y + 1, tolerance=0).claim("within").observed == 0


@pytest.mark.parametrize("groups", [None, np.arange(300) // 2])
def test_differences_and_gaps_are_in_the_units_of_the_target(log, groups):
    asked = {"cap": 100, "tolerance": 50, "baseline": "old", "reference": "b", "groups": groups}
    found = audit(log["rent"], log[["old", "new"]], slices=log[["zone"]], **asked)
    Certificate.from_json(found.to_json()).verify()
    difference = found.claim("mae_difference", "new")
    assert -78 < difference.lower < -70 < difference.upper < -60
    assert 0.5 < found.claim("within_difference", "new").lower < 2 / 3
    (gap,) = found.select("mae_gap", "new", {"zone": "a"})
    assert 35 < gap.lower < 60 < gap.upper < 80
    assert [each.verdict for each in comparisons(found)] == ["better", "better"]
    with pytest.raises(ValueError, match="One margin cannot"):
        comparisons(found, 0.1)


@pytest.mark.parametrize("asked", [{"cap": 100}, {"tolerance": 50}])
def test_models_and_slices_are_judged_on_the_right_side(log, asked):
    certificate = audit(log["rent"], log[["old", "new"]], slices=log[["zone"]], **asked)
    certificate.verify()
    found, table = findings(certificate), claims_table(certificate)
    assert (found.best.model, found.worse_models) == ("new", ("old",))
    assert [claim.slice for claim in found.slices.worse] == [{"zone": "a"}]
    assert found.slices.too_small == 0
    worse = table[table["provably_worse"] & (table["metric"] == found.best.metric)]
    assert worse["model"].tolist() == ["old", "new"]
    assert "tied" not in " ".join(summary(certificate))


def test_a_long_table_averages_each_loss_over_the_repeats():
    y, guesses = np.zeros(80), [1, 9, 0, 0] * 20
    long = {"models": ["b", "b", "a", "a"] * 20, "items": np.arange(80) // 4}
    found = audit(y, guesses, cap=5, tolerance=2, **long)
    found.verify()
    seen = [found.claim(name, model).observed for name in ("mae", "within") for model in "ab"]
    assert seen == pytest.approx([0, 3, 1, 0.5])


@pytest.mark.parametrize("other", [3, None])
def test_the_rows_of_an_item_must_agree_on_its_true_number(other):
    long = {"models": [*"abab"], "items": [1, 1, 2, 2], "skip_unlabelled": True}
    with pytest.raises(ValueError, match="'y_true' differs between the rows of item '2'"):
        audit([1, 1, 2, other], [1, 1, 2, 3], cap=5, **long)


def test_a_true_number_may_be_spelled_in_two_ways_in_a_long_file(run, tmp_path):
    rows = ["1,2.50,2", "1,2.5,3", "2,0,0", "2,-0.0,1", "3,,1", "3,NA,1"]
    (tmp_path / "log.csv").write_text("\n".join(["flat,rent,new", *rows, ""]))
    said = run("--prediction new --cap 5 --item flat --skip-unlabelled")
    assert "0.500 on 2 items" in said
    assert "Items left out for want of a label: 1." in said


def test_rows_without_a_value_are_left_out_of_every_claim():
    found = audit([None, 1, 2] * 9, [5, 1, 4] * 9, cap=5, tolerance=1, skip_unlabelled=True)
    assert [(c.n, c.observed) for c in found.claims] == [(18, 0.5), (18, pytest.approx(1))]


@pytest.mark.parametrize("change", [{"cap": 500.0}, {"tolerance": 1.0}, {"intervals": True}])
def test_a_record_that_is_not_that_of_the_claims_fails(log, change):
    stored = json.loads(audit(log["rent"], log["new"], cap=100, tolerance=50).to_json())
    stored["provenance"]["measures"] |= change
    with pytest.raises(CertificateError, match="record"):
        Certificate.from_json(json.dumps(stored)).verify()


def test_gates_and_replays(run):
    compared = "--prediction new old --cap 100 --baseline new"
    assert "mean absolute error (capped at 100)" in run(f"{compared} --margin 80 --out a")
    run(f"{compared} --margin 60", 1)
    every = "--prediction new --cap 100 --tolerance 60 --lower low --upper high --slice zone"
    run(f"{every} --require mae=30 --require within=0.95 --require mae_gap=80 --out b")
    assert "the coverage of 'new' is at least" in run(f"{every} --require coverage=0.9", 1)
    assert "'low..high'" in run("--lower low --upper high --require 0.9", 1)
    for folder in "ab":
        run(f"{folder} --data log.csv", start="verify")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--prediction new --claim mae", "mae takes --cap"),
        ("--prediction new --cap 9 --claim f1", "not about predicted numbers"),
        ("--prediction new --cap 9 --tolerance 1 --require 0.5", "must name its claim"),
        ("--prediction new old --cap 9 --tolerance 1 --baseline old --margin 1", "One margin"),
        ("--lower low --upper high --cap 9", "give both"),
        ("--prediction new old --cap 9 --lower low --upper high", "Give each --prediction"),
    ],
)
def test_options_that_do_not_fit_stop(run, options, message):
    assert message in run(options, 2)


@pytest.mark.parametrize("with_predictions", [False, True])
def test_intervals_may_be_a_dask_frame(log, with_predictions):
    def audited(frame):
        further = {"predictions": frame["new"], "cap": 100} if with_predictions else {}
        return audit(frame["rent"], intervals=frame[["low", "high"]], **further)

    dd = pytest.importorskip("dask.dataframe")
    assert audited(dd.from_pandas(log, npartitions=3)) == audited(log)


def test_an_audit_does_not_pass_for_a_fitted_model(log):
    certificate = audit(log["rent"], log[["old", "new"]], cap=100, baseline="old")
    edited = certificate.with_record(regression={"median": 1.0, "model": {}, "guess": {}})
    with pytest.raises(CertificateError, match="fitted to numbers"):
        edited.verify()
