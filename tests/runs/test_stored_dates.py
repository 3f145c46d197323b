"""A run of version 0.1.0, which took dates and repeating ids for features. Never regenerate it."""

from pathlib import Path

import pandas as pd
from support.versions import may_need_its_version

from riskcert import load
from riskcert.runs.replay import Sources

DATED = Path(__file__).parents[1] / "fixtures" / "dated"


def test_a_stored_compression_run_trains_again_on_the_columns_that_it_had():
    with may_need_its_version(DATED / "compression", "Install scikit-learn=="):
        model = load(DATED / "compression", data=Sources(DATED / "table.csv", target="y"))
    assert model.predictor_.columns_.names == ["a", "seen", "k", "store_id", "t"]
    table = pd.read_csv(DATED / "table.csv")
    assert model.score(table, table["y"]) > 0.8
