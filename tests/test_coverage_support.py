"""The test that judges the coverage simulations can itself fail."""

import pytest
from support.coverage import assert_covers, assert_misses_too_often


def test_a_rate_of_delta_passes_and_half_as_much_again_does_not():
    assert_covers(60, 300, 0.2)
    assert_misses_too_often(90, 300, 0.2)
    with pytest.raises(AssertionError, match="refute"):
        assert_covers(90, 300, 0.2)
    with pytest.raises(AssertionError, match="fit"):
        assert_misses_too_often(60, 300, 0.2)


def test_too_few_runs_fail_unless_the_bound_is_held_to_a_lower_rate():
    assert_covers(0, 20, 0.2, rate=0.01)
    with pytest.raises(AssertionError, match="too few"):
        assert_covers(0, 20, 0.2)
