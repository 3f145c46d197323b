import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert.auditing import audit_files

LABELS = {"truth": "y", "predictions": "p", "positive": "1"}
ON_LABELS = "--truth y --prediction p --positive 1"


@pytest.mark.parametrize(
    ("options", "command"),
    [
        (LABELS | {"prevalence": 0.1}, f"{ON_LABELS} --prevalence 0.1"),
        (LABELS | {"cost": "costs.csv"}, f"{ON_LABELS} --cost costs.csv"),
        (LABELS | {"cost": {0: {1: 1}, 1: {0: 5}}}, f"{ON_LABELS} --cost costs.csv"),
        (LABELS | {"two_sided": np.True_}, f"{ON_LABELS} --two-sided"),
        *(
            (
                LABELS | {"slices": "site", "reference": reference},
                f"{ON_LABELS} --slice site --reference site=b",
            )
            for reference in ("site=b", {"site": "b"})
        ),
        (
            LABELS | {"predictions": ["p", 2], "baseline": 2, "slices": 7, "reference": np.int8(1)},
            f"{ON_LABELS} --prediction 2 --baseline 2 --slice 7 --reference 1",
        ),
        (LABELS | {"where": {"site": "b"}}, f"{ON_LABELS} --where site=b"),
        (
            {"truth": "y", "scores": "s", "positive": "1", "cutoff": "0.5"},
            "--truth y --score s --positive 1 --cutoff 0.5",
        ),
        *(
            ({"correct": "s", "range": limits}, "--correct s --range 0,2")
            for limits in ("0,2", (0, 2))
        ),
        (
            {"truth": "y", "scores": "s", "positive": "1", "claims": "calibration", "bins": 0.5},
            "--truth y --score s --positive 1 --claim calibration --bins 0.5",
        ),
    ],
)
def test_python_takes_the_commands_options(cli, options, command):
    rng = np.random.default_rng(0)
    y, wrong = rng.integers(0, 2, 200), rng.random(200) < 0.1
    columns = {"y": y, "p": y ^ wrong, "s": rng.random(200), "site": rng.choice(["a", "b"], 200)}
    columns |= {"2": y ^ wrong[::-1], "7": rng.integers(0, 3, 200)}
    pd.DataFrame(columns).to_csv("log.csv", index=False)
    Path("costs.csv").write_text("true,0,1\n0,0,1\n1,5,0\n")
    printed = cli("audit", "log.csv", *shlex.split(command), "--json").json
    assert audit_files("log.csv", **options).to_dict() == printed
