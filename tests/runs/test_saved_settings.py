"""A classifier keeps the settings that define its claims, in whatever shape they were given."""

import pandas as pd
import pytest
from sklearn.base import clone
from support.patients import features_and_labels

from riskcert import CertifiedClassifier, load, save
from riskcert.training import DefaultLearner

X, Y = features_and_labels(120)
COSTS = {"ill": {"ill": 0, "well": 8}, "well": {"ill": 1, "well": 0}}
FRAME = pd.DataFrame.from_dict(COSTS, orient="index")


@pytest.fixture
def reopened(tmp_path, monkeypatch):
    """Fit and save, then load as under another scikit-learn, with no other file left."""
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("costs.csv", index_label="true")

    def reopen(**settings):
        model = CertifiedClassifier(DefaultLearner("linear"), **settings).fit(X, Y)
        save(model, "run")
        (tmp_path / "costs.csv").unlink()
        monkeypatch.setattr("riskcert.runs.loading.version", lambda package: "0.1")
        loaded = load("run")
        assert loaded.predict(X).tolist() == model.predict(X).tolist()
        assert clone(loaded).fit(X, Y).certificate_.claims == model.certificate_.claims
        return loaded

    return reopen


@pytest.mark.parametrize(
    "cost", [COSTS, FRAME, FRAME.to_numpy(), "costs.csv"], ids=["mapping", "frame", "array", "path"]
)
def test_costs_come_back_as_a_mapping(reopened, cost):
    assert reopened(cost=cost).cost == COSTS


def test_a_prevalence_and_two_sides_come_back(reopened):
    loaded = reopened(positive="ill", prevalence=0.1, two_sided=True)
    assert (loaded.prevalence, loaded.two_sided, loaded.cost) == (0.1, True, None)
