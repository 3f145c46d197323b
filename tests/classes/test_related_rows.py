import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from riskcert.classes import Stumps, best_member, certify_margin

RNG = np.random.default_rng(0)
PATIENT = np.repeat(np.arange(40), 8)
VISITS = pd.DataFrame({"patient_id": PATIENT, "dose": RNG.normal(size=len(PATIENT))})
ILL = RNG.integers(2, size=40)[PATIENT]


@pytest.mark.parametrize(
    "certify",
    [
        lambda X, **asked: best_member(Stumps(2), X, ILL, bound="vc", **asked),
        lambda X, **asked: certify_margin(LogisticRegression(), X, ILL, **asked),
    ],
)
def test_a_frame_of_repeated_subjects_stops_unless_accepted(certify):
    with pytest.raises(ValueError, match="'patient_id' seems to name subjects"):
        certify(VISITS)
    accepted = certify(VISITS, accept="patient_id").certificate
    accepted.verify()
    assert [each.column for each in accepted.record.accepted] == ["patient_id"]
    assert accepted.upper == certify(VISITS.to_numpy()).certificate.upper
