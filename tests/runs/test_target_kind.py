import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from riskcert import CertifiedClassifier, CertifiedRegressor
from riskcert.cli.main import main
from riskcert.runs.labelled_table import Labelled
from riskcert.runs.target_kind import check_choice, look_of, trained_on_either_way

CODES = [250.1, 250.2, 401.1, 401.9, *np.random.default_rng(0).uniform(1, 999, 32).round(1)]
TARGETS = {
    "temperatures": (True, lambda rng: rng.normal(60, 12, 1500).round(1)),
    "percentages": (True, lambda rng: (99 - rng.gamma(3, 4, 4000)).round().clip(0)),
    "scattered whole numbers": (True, lambda rng: rng.integers(25, 346, 440)),
    "a few prices": (True, lambda rng: rng.lognormal(5, 1, 60).round(2)),
    "balanced classes": (False, lambda rng: np.arange(1050) % 100),
    "drawn classes": (False, lambda rng: rng.integers(100, size=3000)),
    "uneven classes": (False, lambda rng: rng.choice(60, 3000, p=rng.dirichlet([1] * 60))),
    "diagnoses": (False, lambda rng: rng.choice(CODES, 700)),
    "digits": (False, lambda rng: rng.integers(10, size=200)),
    "grades": (False, lambda rng: rng.binomial(6, 0.5, 2000) + 3),
    "counts, or classes by size": (None, lambda rng: rng.geometric(0.15, 3000)),
    "hundreds of codes": (None, lambda rng: rng.choice(rng.integers(99999, size=300), 4000)),
}


def labelled(y, groups=None, time=None):
    X = pd.DataFrame({"x": np.random.default_rng(1).normal(size=len(y))})
    return Labelled(X, y, groups, np.array([]), X[[]], "y", time)


@pytest.mark.parametrize("name", TARGETS)
def test_quantities_are_told_from_codes(name):
    expected, draw = TARGETS[name]
    y = draw(np.random.default_rng(0))
    assert look_of(pd.Series(y)) is expected
    if expected is not None:
        check_choice(labelled(y), expected, CertifiedRegressor(), 0.05)


def test_the_other_rows_can_refuse_but_never_choose():
    rows = labelled(np.random.default_rng(0).normal(size=400))
    rows.y[trained_on_either_way(rows, CertifiedRegressor(), 0.05)] = 1
    assert look_of(pd.Series(rows.y))
    with pytest.raises(ValueError, match="--no-regression"):
        check_choice(rows, True, CertifiedRegressor(), 0.05)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("size", "extra"), [(35, None), (120, None), (200, None), (200, "groups"), (200, "time")]
)
def test_both_kinds_of_run_train_on_the_rows_that_choose(size, extra):
    extras = {extra: pd.Series(np.arange(size) // 2)} if extra else {}
    rows = labelled(np.arange(size) % 3 // 2, **{k: np.array(v) for k, v in extras.items()})
    asked = {"coverage": None, "cap": 1} if extra == "time" else {}
    models = [CertifiedRegressor(DummyRegressor(), **asked), CertifiedClassifier(DummyClassifier())]
    front = set(trained_on_either_way(rows, models[0], 0.05).tolist())
    assert front
    for model in models:
        assert front <= set(model.fit(rows.X, rows.y, **extras).certificate_.record.rows.training)


def test_the_user_settles_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    y = np.repeat(np.arange(22), np.arange(24, 2, -1))
    labelled(y).X.assign(y=y).to_csv("t.csv", index=False)
    start = ["certify", "t.csv", "--target", "y"]
    assert main(start) == 2
    assert "--regression to predict a number, or --no-regression" in capsys.readouterr().err
    assert main([*start, "--no-regression", "--cap", "3"]) == 2
    assert main([*start, "--no-regression", "--model", "linear", "--out", "run"]) == 0
    assert main(["verify", "run", "--data", "t.csv"]) == 0
