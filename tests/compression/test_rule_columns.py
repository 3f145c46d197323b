import numpy as np
import pandas as pd
import pytest

from riskcert.compression import certify_perceptron
from riskcert.compression.rules import SetCoveringMachine
from riskcert.compression.rules.screening import find_ids
from riskcert.compression.rules.table import Table

ROWS = np.arange(200)
SEEN = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(ROWS // 10 * 9, "D"))
NOISE = np.random.default_rng(0).normal(size=200)


@pytest.mark.parametrize(
    "dates", [SEEN, SEEN.dt.strftime("%d.%m.%y"), SEEN.dt.strftime("%Y%m%d").astype(int)]
)
def test_a_calendar_date_is_in_no_rule_unless_accepted(dates):
    X = pd.DataFrame({"noise": NOISE, "seen": dates})
    model = SetCoveringMachine().fit(X, (ROWS >= 150) ^ (ROWS % 9 == 0))
    assert "seen" not in str(model)
    assert "calendar dates: 'seen'" in model.certificate_.provenance["notes"][0]
    assert find_ids(Table(X), accept=["seen"]) == []


@pytest.mark.parametrize("kind", [int, str])
def test_a_subjects_id_is_left_out_by_its_name_or_once_accepted(kind):
    ids = (ROWS // 4).astype(kind)
    table = Table(pd.DataFrame({"noise": NOISE, "patient": ids, "code": ids}))
    assert find_ids(table) == [1]
    assert find_ids(table, accept=["code", "noise"]) == [1, 2]
    assert find_ids(Table(np.column_stack([NOISE, ROWS // 4])), accept=["x1"]) == [1]


def test_a_perceptron_gets_the_calendar_only_if_accepted_and_checks_new_dates():
    X, y = pd.DataFrame({"seen": SEEN.dt.strftime("%d/%m/%Y")}), NOISE > 0
    model = certify_perceptron(X, y)
    assert model.features.types.names == ["seen (month)", "seen (weekday)"]
    assert "seen" in certify_perceptron(X, y, accept=["seen"]).features.types.names
    with pytest.raises(ValueError, match="day first"):
        model.predict({"seen": ["01/13/2024"]})
