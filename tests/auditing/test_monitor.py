import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.coverage import assert_covers

from riskcert import Certificate, Monitor, bounds
from riskcert.auditing.monitor import state as monitor_state
from riskcert.auditing.monitor.windows import SPACING, expiry, live_starts

STORED = Path(__file__).parents[1] / "fixtures" / "monitor_state_1.json"


def jump(rng, calm, after=1000, before_rate=0.05, after_rate=0.3):
    return np.append(rng.random(calm) < before_rate, rng.random(after) < after_rate)


def plain_alarm_row(losses, limit, delta):
    """Solve every live window's bound after every row."""
    kept = np.append(0, np.cumsum(1 - losses))
    for end in range(1, len(losses) + 1):
        for start in live_starts(end - 1):
            j, n, total = start // SPACING, end - start, kept[end] - kept[start]
            share = delta / (2 * (j + 1) * (j + 2))
            if total < (1 - limit) * n and (
                1 - bounds.martingale_mixture(total, n, bounds.DEFAULT_ETAS, share) > limit
            ):
                return end
    return None


def test_intervals_cover_a_drifting_risk_at_every_row():
    """The risk drops whenever the losses are lucky, which breaks bounds for a fixed mean."""
    rng, trials, delta, failures, widths = np.random.default_rng(0), 20, 0.5, 0, []
    for _ in range(trials):
        monitor, risks, total, failed = Monitor(delta), [0.0], 0, False
        for row in range(1, 151):
            risk = 0.05 if total < risks[-1] - 5 else 0.2 + row / 300
            loss = rng.random() < risk
            total += loss
            risks.append(risks[-1] + risk)
            monitor.update(loss)
            for claim in (monitor.over_last(row), monitor.recent):
                mean = (risks[-1] - risks[row - claim.n]) / claim.n
                failed |= not claim.lower <= mean <= claim.upper
        failures += failed
        widths.append(monitor.upper - monitor.lower)
    assert_covers(failures, trials, delta, rate=0.2)
    assert failures
    assert np.mean(widths) < 0.25


@pytest.mark.parametrize("drifting", [False, True])
def test_false_alarms_stay_under_delta_with_the_risk_at_the_limit(drifting):
    rng, rows, trials = np.random.default_rng(1), 5000, 200
    risk = np.where(drifting & (np.arange(rows) // 500 % 2 == 1), 0.02, 0.1)
    alarms = sum(Monitor(0.4, 0.1).update(rng.random(rows) < risk).alarm for _ in range(trials))
    # Alarms use the lower bounds, which have half of delta.
    assert_covers(alarms, trials, 0.2, rate=0.07)
    assert alarms


@pytest.mark.parametrize("calm", [4000, 1_000_000])
def test_a_jump_raises_the_alarm_within_300_rows(calm):
    rng = np.random.default_rng(2)
    state = Monitor(limit=0.1).update(jump(rng, calm, after=0)).to_json()
    rows = [Monitor.from_json(state).update(jump(rng, 0)).alarm_row for _ in range(21)]
    assert 0 < np.median(rows) - calm <= 300


@pytest.mark.parametrize("seed", range(6))
def test_alarm_comes_at_the_first_row_that_proves_it(seed):
    rng, limit = np.random.default_rng(seed), [0.1, 0.5, 0.8][seed % 3]
    losses = jump(rng, 70 * seed, 250, limit / 2, limit + 0.19).astype(float)
    losses = losses if seed < 3 else np.abs(losses - rng.integers(4, size=len(losses)) / 64)
    assert Monitor(0.3, limit).update(losses).alarm_row == plain_alarm_row(losses, limit, 0.3)


def test_batching_and_restarts_change_nothing():
    rng = np.random.default_rng(3)
    losses = rng.beta(1, np.where(np.arange(70_000) < 69_000, 20, 2))
    whole, pieces = Monitor(limit=0.1).update(losses), Monitor(limit=0.1)
    cuts = np.sort([*rng.integers(70_000, size=40), *range(69_100, 69_250)])
    for piece in np.split(losses, cuts):
        pieces = Monitor.from_json(pieces.to_json()).update(piece)
    assert whole.alarm
    assert pieces.to_json() == whole.to_json()


def test_old_errors_do_not_hide_new_ones():
    monitor = Monitor().update([0] * 4000).update([1] * 1000)
    assert monitor.lower < 0.2 == monitor.observed < monitor.upper < 0.23
    assert monitor.over_last(500).lower > 0.9
    assert not monitor.alarm


def test_no_rows_give_the_whole_interval():
    monitor = Monitor(limit=0.1).update([])
    assert (monitor.n, monitor.lower, monitor.upper, monitor.recent.upper) == (0, 0, 1, 1)
    monitor.certificate.verify()


@pytest.mark.parametrize("calm", [0, 3000])
def test_alarm_stays_raised_and_its_claim_verifies(calm):
    monitor = Monitor(limit=0.2).update([0] * calm + [1] * 40 + [0] * (calm + 30))
    certificate = Certificate.from_json(monitor.certificate.to_json())
    certificate.verify()
    assert certificate.upper == monitor.upper
    assert certificate.claims[-1].lower > 0.2
    assert calm < monitor.alarm_row <= calm + 40


def test_restarts_are_few_and_their_shares_fit():
    assert len(live_starts(10**9)) < 100
    for n in (0, 31, 32, 5000, 8192):
        starts = range(SPACING, n + 1, SPACING)
        assert live_starts(n) == [0, *(start for start in starts if expiry(start) > n)]
    monitor = Monitor().update(np.zeros(250))
    shares = {monitor.over_last(rows).share for rows in range(251)}
    assert Fraction(4, 5) < sum(shares) < 1


@pytest.mark.parametrize(
    "losses", [[0, 1.5], [0, np.nan], [0, None], [0, -1e-9], np.ma.array([0, 1], mask=[0, 1])]
)
def test_a_bad_loss_is_named_and_nothing_is_added(losses):
    monitor = Monitor().update(0)
    with pytest.raises(ValueError, match="row 3 "):
        monitor.update(losses)
    assert monitor.n == 1


@pytest.mark.parametrize("loss", [1.5, -1, np.nan, np.float32("nan"), None, np.ma.masked])
def test_a_bad_loss_on_its_own_is_refused_too(loss):
    with pytest.raises(ValueError, match="row 2 "):
        Monitor().update(0).update(loss)


@pytest.mark.parametrize("losses", ["wrong", np.zeros((2, 2)), 1j, {1: 2}])
def test_what_is_no_column_of_numbers_is_refused(losses):
    with pytest.raises(ValueError, match=r"(?i)loss"):
        Monitor().update(losses)


def test_stored_state_of_format_1_resumes_as_if_never_stopped():
    losses = np.append(np.arange(4000) % 20 == 0, np.arange(1000) % 3 == 0)
    resumed = Monitor.from_json(STORED.read_text()).update(losses[4500:])
    assert resumed.to_json() == Monitor(limit=0.1).update(losses).to_json()


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "1"])
json_values = scalars | st.lists(scalars, max_size=2) | st.just({"start": 0}) | st.just([[0, 0]])


@given(st.data(), json_values, st.booleans())
def test_a_changed_state_is_refused_in_one_message_or_still_works(data, value, reseal):
    document = json.loads(STORED.read_text())
    checksum = document.pop("checksum")
    holder = data.draw(st.sampled_from([document, document["alarm"], *document["marks"][:2]]))
    holder[data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else [0, 1]))] = value
    sealed = monitor_state._checksum(document)
    try:
        monitor = Monitor.from_json(
            json.dumps(document | {"checksum": sealed if reseal else checksum})
        )
    except ValueError as error:
        message = str(error)
    else:
        assert reseal or sealed == checksum
        monitor.update([1] * 40).certificate.verify()
        return
    assert "monitor state" in message


@pytest.mark.parametrize("text", ["", "[]", "{}", b"\xff\x00", "[" * 10**5], ids=range(5))
def test_other_files_are_no_state(text):
    with pytest.raises(ValueError, match="not a monitor state"):
        Monitor.from_json(text)


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="Upgrade"):
        Monitor.from_json(STORED.read_text().replace('"format": 1', '"format": 4'))
