import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from support.versions import may_need_its_version

from riskcert import Certificate, CertificateError, CertifiedRegressor, load, save
from riskcert.cli.main import main
from riskcert.runs import verify_run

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
    written = pd.read_csv("new.csv", dtype=str).map(float)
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
    said = run("certify flats.csv --target rent --cap 5 --require mae=20", 1)
    assert "capped at 5, so any model would pass" in said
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
    found = load(STORED / name).predict_with_interval(pd.read_csv(STORED / "flats.csv")[:20])
    np.testing.assert_allclose(found, pd.read_csv(STORED / f"{name}.csv"), rtol=1e-7)
    with may_need_its_version(STORED / name, "rebuild another model"):
        verify_run(STORED / name, STORED / "flats.csv")


@pytest.mark.parametrize(("field", "value"), [("coverage", 0.95), ("tolerance", 1.0), ("cap", 1e6)])
def test_a_request_that_is_not_that_of_the_claims_fails(field, value):
    stored = json.loads((STORED / "intervals" / "certificate.json").read_bytes())
    stored["provenance"]["request"][field] = value
    with pytest.raises(CertificateError, match=f"different values of {field}"):
        Certificate.from_json(json.dumps(stored)).verify()
