import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import brier_score_loss, roc_auc_score
from support import known_scores as known

from riskcert import CertifiedClassifier

ALL = ("auc", "brier", "calibration")
TABLE = known.risk_table(300)
X, Y = TABLE[["new", "old"]], TABLE["y"]


@pytest.mark.parametrize("target", [{}, {"sensitivity": 0.8}])
def test_the_claims_are_about_the_models_probabilities_on_the_certifying_rows(target):
    model = CertifiedClassifier(LogisticRegression(), claims=ALL, positive="ill", **target)
    certificate = model.fit(X, Y).certificate_
    certificate.verify()
    rows = certificate.record.rows.certifying
    is_ill, p = Y[rows] == "ill", model.predict_proba(X.iloc[rows])[:, 0]
    assert certificate.claim("auc").observed == pytest.approx(roc_auc_score(is_ill, p))
    assert certificate.claim("brier").observed == pytest.approx(brier_score_loss(is_ill, p))
    gaps = np.bincount((p * 10).astype(int), is_ill - p)
    assert certificate.claim("calibration").observed == pytest.approx(np.abs(gaps).sum() / len(p))


def test_the_brier_score_of_many_classes_counts_an_unknown_label():
    y = np.where(Y == "ill", 0, np.arange(len(Y)) % 2 + 1)
    model = CertifiedClassifier(LogisticRegression(), claims=("brier",))
    y[model.fit(X, y).certificate_.record.rows.certifying[0]] = 3
    with pytest.warns(UserWarning, match="class of its own"):
        certificate = model.fit(X, y).certificate_
    certificate.verify()
    rows = certificate.record.rows.certifying
    assert 3 in y[rows]
    squares = (model.predict_proba(X.iloc[rows]) - np.eye(4)[y[rows]]) ** 2
    assert certificate.claim("brier").observed == pytest.approx(squares.sum(axis=1).mean() / 2)


def test_the_command_certifies_groups_and_replays(cli):
    TABLE.assign(person=np.arange(len(TABLE)) // 3).to_csv("risks.csv", index=False)
    asked = ["--target", "y", "--positive", "ill", "--group", "person", "--out", "run", "--json"]
    result = cli("certify", "risks.csv", *asked, *(f"--claim={name}" for name in ALL))
    assert len({claim["n"] for claim in result.json["claims"]}) == 1
    assert result.json["claims"][0]["n"] < 100
    assert cli("verify", "run", "--data", "risks.csv").status == 0


class CentredOnTheBatch(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X - X.mean(axis=0))


@pytest.mark.parametrize(
    "goal",
    [
        {"claims": ("brier",)},
        {"claims": ("auc",)},
        {"claims": ("f1",)},
        {"sensitivity": 0.9},
        {"precision": 0.6},
        {"max_error": 0.2},
        {"coverage": 0.9},
    ],
)
def test_scores_that_read_their_batch_are_refused_wherever_they_are_used(goal):
    with pytest.raises(ValueError, match="changes with the other rows"):
        CertifiedClassifier(CentredOnTheBatch(), positive="ill", **goal).fit(X, Y)


def test_labels_are_certified_whatever_the_unused_scores_do():
    assert CertifiedClassifier(CentredOnTheBatch()).fit(X, Y).certificate_.upper < 0.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"method": name}, '"holdout"') for name in ("compression", "refit", "progressive")),
        ({"estimator": Perceptron()}, "predict_proba"),
        ({"claims": ("auc",)}, "Name the positive"),
    ],
)
def test_what_has_no_proof_is_refused(settings, message):
    settings = {"estimator": LogisticRegression(), "claims": ("brier",)} | settings
    with pytest.raises(ValueError, match=message):
        CertifiedClassifier(**settings).fit(X, Y)
