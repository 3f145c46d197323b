import numpy as np
import pandas as pd
import pytest
from support.patients import features_and_labels

from riskcert.tabular.cells import as_measures
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.reading import read_table
from riskcert.tabular.screening import cautions

X, Y = features_and_labels()
ILL, ROW = Y == "ill", np.arange(len(Y))


def test_an_ordinary_table_gets_no_warning():
    assert cautions(X.assign(patient_id=ROW), Y) == []


@pytest.mark.parametrize("visits", [ROW // 8, np.maximum(ROW, 3)])
def test_a_repeating_id_is_named_unless_rows_are_grouped(visits):
    table = X.assign(**{"Patient ID": visits})
    assert "'Patient ID' repeat" in cautions(table, Y)[0]
    assert cautions(table, Y, grouped=True) == []


@pytest.mark.parametrize(
    "column", [np.where(ILL, 3 + ROW % 20, 0), np.where(ILL ^ (ROW < 3), "given", "withheld")]
)
def test_a_column_that_all_but_tells_the_label_is_named(column):
    (note,) = cautions(X.assign(treatment=column), Y)
    assert "'treatment' alone" in note


def test_stray_labels_are_named():
    (note,) = cautions(X, np.select([ROW == 0, ROW < 9], ["il", "n/a"], Y))
    assert "'il', 'n/a'" in note


def test_readings_beyond_the_range_are_its_limits_and_bands_stay_levels():
    crp = ["<0.5", "> 20", *map(str, range(1, 19))]
    table = pd.DataFrame({"crp": crp, "band": ["<5", ">5"] * 10})
    types = ColumnTypes.infer(table)
    assert types.encode(table)[:2].tolist() == [[0.5, 0], [20, 1]]
    assert types.unfamiliar(table) == {}
    assert types.unfamiliar(table.assign(crp=1000, band="")) == {"crp": 20, "band": 20}


def test_a_reading_beyond_the_range_keeps_its_decimal_comma(tmp_path):
    (tmp_path / "lab.csv").write_text("y;crp\n1;<0,5\n0;3,25\n")
    assert as_measures(read_table(tmp_path / "lab.csv").frame["crp"]).tolist() == [0.5, 3.25]
