"""Bad arguments are refused by name, and no rows give the trivial bound."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from riskcert import bounds

CASES = json.loads((Path(__file__).parents[1] / "reference" / "bounds.json").read_text())
EXAMPLES = {case["bound"]: case["args"] for case in reversed(CASES)}
DEVIATIONS = {"azuma", "mcdiarmid", "log_sauer"}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("wrong", [math.nan, -1])
def test_every_argument_is_checked(name, wrong):
    for key, value in EXAMPLES[name].items():
        given = [wrong] if isinstance(value, list) else wrong
        with pytest.raises(ValueError, match=rf"^{key.replace('etas', 'eta')} must"):
            getattr(bounds, name)(**EXAMPLES[name] | {key: given})


@pytest.mark.parametrize("name", sorted({k for k in EXAMPLES if "n" in EXAMPLES[k]} - DEVIATIONS))
def test_no_rows_give_a_bound_of_one(name):
    empty = {key: 0 for key in ("n", "errors", "total") if key in EXAMPLES[name]}
    assert getattr(bounds, name)(**EXAMPLES[name] | empty) == 1


@pytest.mark.parametrize(
    ("errors", "n", "delta", "culprit"),
    [(1.5, 10, 0.05, "errors"), (11, 10, 0.05, "errors"), (1, 1e13, 0.05, "n"), (1, 9, 1, "delta")],
)
@pytest.mark.parametrize("bound", [bounds.clopper_pearson, bounds.clopper_pearson_array])
def test_impossible_counts_are_refused(bound, errors, n, delta, culprit):
    with pytest.raises(ValueError, match=f"^{culprit} must"):
        bound(errors, n, delta)


def test_narrow_numpy_types_do_not_narrow_the_arithmetic():
    emp = np.float32(0.1)
    assert bounds.hoeffding(emp, np.uint8(200), 0.05) == bounds.hoeffding(float(emp), 200, 0.05)


def test_widths_must_match_the_steps():
    with pytest.raises(ValueError, match="n=4 widths"):
        bounds.mcdiarmid([1, 2], 4, 0.05)
