import pandas as pd

from riskcert.tabular.cells import as_measures
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.reading import read_table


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
