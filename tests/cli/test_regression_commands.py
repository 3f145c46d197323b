import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from riskcert import Certificate, CertificateError, CertifiedRegressor, audit, load, save
from riskcert.bounds import clopper_pearson
from riskcert.cli.main import main
from riskcert.runs import verify_run
from riskcert.tabular.targets import is_measurement

STORED = Path(__file__).parents[1] / "fixtures" / "regression"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.fixture
def flats(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"area": rng.uniform(20, 120, 140), "zone": rng.choice([*"abc"], 140)})
    table["rent"] = (table["area"] * rng.lognormal(2, 0.15, 140)).round(2)
    table.to_csv("flats.csv", index=False)
    return table


def test_a_measurement_is_certified_predicted_and_replayed(run, flats):
    said = run("certify flats.csv --target rent --out run --require coverage=0.9")
    assert "at least 90% of the values of 'rent'" in said
    assert "predicted as a number" in said
    assert "Always guessing the median" in said
    run("verify run --data flats.csv")
    run("predict run flats.csv --out new.csv")
    written = pd.read_csv("new.csv", float_precision="round_trip")
    assert written.columns.tolist() == ["prediction", "lower", "upper"]
    assert np.array_equal(written, load("run").predict_with_interval(flats))
    page = Path("run/report.html").read_text()
    assert "Predicted against actual values" in page
    assert "Widths of the intervals" in page
    shared = page + Path("run/certificate.json").read_text()
    assert not any(f"{rent:.2f}," in shared for rent in flats["rent"])


def test_gates_are_in_the_units_of_the_target(run, flats):
    said = run("certify flats.csv --target rent --cap 400 --require mae=20", 1)
    assert "capped at 400" in said
    assert "20.0 was required" in said
    assert "needs a claim on error" in run("certify flats.csv --target rent --require 0.1", 2)


def test_compression_replays(run, flats):
    run("certify flats.csv --target rent --tolerance 80 --method compression --out run")
    assert "The kept rows rebuild the model" in run("verify run --data flats.csv")
    predicted, lower, upper = load("run").predict_with_interval(flats).T
    assert np.allclose(upper - lower, 160)
    assert (lower <= predicted - 80).all()


def test_few_numbers_stay_classes_unless_told(run, flats):
    flats.assign(rent=flats["rent"] // 400)[:25].to_csv("few.csv", index=False)
    assert "error on new rows" in run("certify few.csv --target rent")
    assert "intervals are infinite" in run("certify few.csv --target rent --regression", 1)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("high", "", "'high' at line 5"),
        ("NA", "", "no label (blank or NaN) at line 5"),
        ("5", "--positive 5", "--positive is for classes"),
        ("5", "--model rules", "--model rules is for classes"),
    ],
)
def test_what_does_not_suit_a_number_stops(run, flats, cell, options, message):
    flats.assign(rent=flats["rent"].astype(str).mask(flats.index == 3, cell)).to_csv(
        "odd.csv", index=False
    )
    assert message in run(f"certify odd.csv --target rent {options}", 2)


@pytest.mark.parametrize(
    ("others", "is_accepted", "expected"),
    [
        ([], False, True),
        (["1.5"] * 30, False, False),
        (["NA"] * 30, False, True),
        (["NA"] * 30, True, False),
        (["none"] * 30 + ["late"], False, False),
    ],
)
def test_only_what_would_be_refused_as_classes_is_a_measurement(others, is_accepted, expected):
    cells = pd.Series([f"{whole}.5" for whole in range(0, 60, 2)] + others + others[:2])
    assert is_measurement(cells, is_accepted) == expected


def test_a_row_number_is_not_taken_for_a_measurement(run, flats):
    flats.to_csv("numbered.csv", index_label="number")
    assert "measurement or an id" in run("certify numbered.csv --target number", 2)


def test_an_own_estimator_with_groups_is_stored_and_replayed(run, flats):
    flats.assign(house=flats.index // 2).to_csv("houses.csv", index=False)
    table = pd.read_csv("houses.csv")
    model = CertifiedRegressor(Ridge(), coverage=0.8, tolerance=90)
    save(model.fit(table[["area", "zone"]], table["rent"], table["house"]), "run")
    assert model.certificate_.claim("coverage").theorem == "coverage-gaffke/1"
    run("verify run --data houses.csv")
    assert np.array_equal(load("run").predict_interval(table), model.predict_interval(table))


@pytest.mark.parametrize("name", ["intervals", "compression"])
def test_a_stored_regressor_replays_and_predicts_as_it_did(name):
    verify_run(STORED / name, STORED / "flats.csv")
    found = load(STORED / name).predict_with_interval(pd.read_csv(STORED / "flats.csv")[:20])
    np.testing.assert_allclose(found, pd.read_csv(STORED / f"{name}.csv"), rtol=1e-7)


@pytest.mark.parametrize(("field", "value"), [("coverage", 0.95), ("tolerance", 1.0), ("cap", 1e6)])
def test_a_request_that_is_not_that_of_the_claims_fails(field, value):
    stored = json.loads((STORED / "intervals" / "certificate.json").read_bytes())
    stored["provenance"]["request"][field] = value
    with pytest.raises(CertificateError, match=f"different values of {field}"):
        Certificate.from_json(json.dumps(stored)).verify()


def test_an_audit_counts_numbers_as_they_are_written():
    y, guesses = [0.3, 1.0, 2.0, 5.0] * 25, [0.4, 1.05, None, 9.0] * 25
    assert audit(y, guesses, tolerance=0.1).upper == clopper_pearson(50, 100, 0.05)
    assert audit(y, guesses, cap=2).claim().observed == pytest.approx((0.15 + 2 + 2) / 4 / 2)
    ends = [[0.3, 0.3], [2, 0], [-np.inf, np.inf], [np.nan, 9]] * 25
    assert audit(y, intervals=ends).upper == clopper_pearson(50, 100, 0.05)
    with pytest.raises(ValueError, match="bounds one thing"):
        audit(y, guesses, cap=2, tolerance=1)
    with pytest.raises(ValueError, match="position 0"):
        audit([None, *y[1:]], guesses, cap=2)


def test_an_audit_of_numbers_has_slices_baselines_and_gates(run, flats):
    flats["old"], flats["new"] = flats["rent"] + 90, flats["rent"] + 60 * (flats["zone"] == "a")
    flats.assign(low=flats["new"] - 30, high=flats["new"] + 30).to_csv("log.csv", index=False)
    start = "audit log.csv --truth rent"
    said = run(f"{start} --prediction old new --cap 100 --baseline old --margin 0 --out a")
    assert "mean absolute error (capped at 100)" in said
    said = run(f"{start} --lower low --upper high --slice zone --require coverage=0.9 --out b", 1)
    assert "the coverage of 'low..high'" in said
    assert "zone = 'a'" in said
    run(f"{start} --prediction new --tolerance 60 --require within=0.95")
    for folder in "ab":
        run(f"verify {folder} --data log.csv")
