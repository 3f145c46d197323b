import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from riskcert.classes import ExactOptimiser, Stumps, best_member, certify_margin
from riskcert.tabular import AssumptionError, TableWarning

RNG = np.random.default_rng(0)
PATIENT = np.repeat(np.arange(40), 8)
VISITS = pd.DataFrame({"patient_id": PATIENT, "dose": RNG.normal(size=len(PATIENT))})
ILL = RNG.integers(2, size=40)[PATIENT]


both_routes = pytest.mark.parametrize(
    "certify",
    [
        lambda X, y=ILL, **asked: best_member(Stumps(2), X, y, bound="vc", **asked),
        lambda X, y=ILL, **asked: certify_margin(LogisticRegression(), X, y, **asked),
    ],
)


@both_routes
def test_a_frame_of_repeated_subjects_stops_unless_accepted(certify):
    with pytest.raises(ValueError, match="'patient_id' seems to name subjects"):
        certify(VISITS)
    accepted = certify(VISITS, accept="patient_id").certificate
    accepted.verify()
    assert [each.column for each in accepted.record.accepted] == ["patient_id"]
    assert accepted.upper == certify(VISITS.to_numpy()).certificate.upper


def test_the_stop_comes_before_any_search():
    class NeverFitted(LogisticRegression):
        def fit(self, X, y):
            pytest.fail("The search began.")

    with pytest.raises(AssumptionError):
        best_member(ExactOptimiser(NeverFitted().fit), VISITS, ILL)
    with pytest.raises(AssumptionError):
        certify_margin(NeverFitted(), VISITS, ILL)


@both_routes
def test_a_warning_points_at_the_caller_and_is_recorded(certify):
    unrelated = np.random.default_rng(1).integers(2, size=len(VISITS))
    shuffled = VISITS.assign(patient_id=np.random.default_rng(2).permutation(PATIENT))
    with pytest.warns(TableWarning, match="Possibly related rows") as caught:
        certificate = certify(shuffled, unrelated).certificate
    assert [each.filename for each in caught] == [__file__]
    assert list(certificate.record.warnings) == [str(caught[0].message)]


@both_routes
def test_labels_of_another_length_are_refused_by_name(certify):
    with pytest.raises(ValueError, match="one label for each of the 320 rows"):
        certify(VISITS, ILL[:-1])
