"""Every result against values computed independently to 50 digits."""

import json
from decimal import Decimal, localcontext
from pathlib import Path

import pytest

from riskcert import bounds

REFERENCE = Path(__file__).parents[1] / "reference"
CASES = [
    case
    for name in ("bounds.json", "claims.json")
    for case in json.loads((REFERENCE / name).read_text())
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["bound"])
def test_result_is_above_the_exact_value_by_its_margin_and_no_more(case):
    result = getattr(bounds, case["bound"])(**case["args"])
    assert type(result) is float
    with localcontext(prec=80):
        ours, exact = Decimal(result), Decimal(case["value"])
        assert ours >= exact * (1 - Decimal("1e-45"))
        assert ours <= exact * (1 + Decimal("1e-6")) + Decimal("1e-300")
        assert ours == 1 or ours >= exact * (1 + Decimal("1e-9"))
