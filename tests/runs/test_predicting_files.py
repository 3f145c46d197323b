"""A new file's cells mean what they meant in training, or the prediction stops."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from riskcert.runs.predict_table import Predictions
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import open_table


class Echo:
    """Predicts the cell that it is shown."""

    feature_names_in_, classes_ = np.array(["x", "z"]), np.array([])

    def __init__(self, trained):
        source = SimpleNamespace(**dict.fromkeys(["encoding", "decimal", "sep", "quote"]) | trained)
        self.certificate_ = SimpleNamespace(record=SimpleNamespace(data=source))

    def predict(self, X):
        return X["x"].to_numpy()


@pytest.fixture
def shown(tmp_path):
    def cells(content, trained, **given):
        (tmp_path / "new.csv").write_bytes(content.encode(trained.get("encoding", "utf-8")))
        with open_table(tmp_path / "new.csv", options := ReadOptions(**given)) as table:
            return pd.concat(Predictions(Echo(trained), table, options=options)).iat[0, 0]

    return cells


@pytest.mark.parametrize(
    ("content", "trained", "cell"),
    [
        ("x;z\n5,123;0,5\n", {"sep": ","}, "5.123"),
        ("x;z\n5,123;0,5\n", {"sep": ";", "decimal": "."}, "5.123"),
        ("x,z\n5.123,0.5\n", {"sep": ";", "decimal": ","}, "5.123"),
        ("x,z\n5.123,1\n", {"sep": ","}, "5.123"),
        ("x,z\na,1\n", {"sep": "\t", "quote": "none"}, "a"),
    ],
)
def test_an_evident_convention_is_converted(shown, content, trained, cell):
    assert shown(content, trained) == cell


@pytest.mark.parametrize(
    ("content", "trained", "option", "value", "cell"),
    [
        ("x,z\n5.123,1\n", {"sep": ",", "decimal": ","}, "decimal", ",", "5123"),
        ('x,z\n"1,5",1\n', {"sep": ",", "decimal": "."}, "decimal", ".", "1,5"),
        ('x\tz\n"hi"\t1\n', {"sep": "\t", "quote": "none"}, "quote", "none", '"hi"'),
        ("x,z\nŁódź,1\n", {"encoding": "cp1250"}, "encoding", "cp1250", "Łódź"),
    ],
)
def test_a_doubtful_one_stops_until_it_is_named(shown, content, trained, option, value, cell):
    with pytest.raises(ValueError, match=f"--{option}"):
        shown(content, trained)
    assert shown(content, trained, **{option: value}) == cell


def test_kept_cells_and_levels_survive_a_decimal_comma(cli):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"x": random.random(200), "picks": random.choice(["1,5", "2,3", "no"], 200)}
    )
    rows.assign(y=np.where(rows.picks == "1,5", "a", "b")).to_csv("old.csv", index=False)
    training = ["--target", "y", "--model", "linear", "--accept", "picks", "--out", "run"]
    assert cli("certify", "old.csv", *training).status == 0
    Path("new.csv").write_text("ip;x;picks\n192.168.100.100;0,50;1,5\n1.234;0,25;2,3\n")
    keep = ["--keep", "ip", "--keep", "x"]
    assert cli("predict", "run", "new.csv", *keep, "--json").json == [
        {"ip": "192.168.100.100", "x": "0,50", "prediction": "a"},
        {"ip": "1.234", "x": "0,25", "prediction": "b"},
    ]
    rows.to_parquet("new.parquet")
    kept = cli("predict", "run", "new.parquet", "--keep", "x", "--json").json
    assert [row["x"] for row in kept] == rows.x.tolist()
    Path("new.csv").write_text("x;picks\n1.234;no\n")
    assert cli("predict", "run", "new.csv", "--out", "p.csv").status == 2
    assert not Path("p.csv").exists()
