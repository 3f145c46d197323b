"""How many rows a study needs, worked out before any is collected."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from scipy.special import betainc, ndtri

from riskcert.bounds._checks import MAX_ROWS, between, log_inverse, proper_rate, whole
from riskcert.bounds._logs import divergence
from riskcert.bounds._rounding import least_from
from riskcert.bounds.binomial import clopper_pearson
from riskcert.bounds.means import gaffke

# The most of its delta that `choose_threshold` will spend to reach the target rate.
TARGET_SHARE = Fraction(19, 20)
# The work of a plan grows as bound / (bound - expected_error).
_CLOSEST_RATIO = 0.999
# The probability that a sum over outcomes may leave out.
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    """A test set that certifies a bound with the wanted probability.

    That probability is a saw-tooth in the number of rows: it jumps whenever one more error is
    allowed and sinks in between. ``rows`` is the size from which on it always suffices;
    ``fewest_rows`` is the first size at which it does.
    """

    rows: int
    allowed_errors: int
    power: float
    fewest_rows: int


@dataclass(frozen=True, slots=True, kw_only=True)
class SensitivityPlan:
    """A sample that holds enough positive rows to guarantee a sensitivity."""

    rows: int
    positives: int
    allowed_misses: int
    power: float


def allowed_errors(n: int, bound: float, delta: float) -> int:
    """Return the most errors in n rows that still certify ``bound``, or -1 if even 0 do not."""
    n, bound = whole("n", n), between("bound", bound)
    too_many = _least(lambda e: e > n or clopper_pearson(e, n, delta) > bound, int(n * bound))
    return too_many - 1


def rows_needed(errors: int, bound: float, delta: float) -> int:
    """Return the fewest rows on which that many errors still certify ``bound``."""
    errors, bound = whole("errors", errors), proper_rate("bound", bound)
    return _rows_needed(errors, bound, delta, errors)


def plan_bound(
    bound: float, expected_error: float = 0.0, power: float = 0.8, delta: float = 0.05
) -> Plan:
    """Size a test set so that `clopper_pearson` is at most ``bound`` with probability ``power``.

    ``expected_error`` is the true error rate that the plan assumes. A wrong guess costs power;
    it never makes a certificate false.
    """
    bound, power = proper_rate("bound", bound), proper_rate("power", power)
    error = between("expected_error", expected_error)
    if error > _CLOSEST_RATIO * bound:
        raise ValueError(
            f"The expected error {error:g} must be clearly below the bound {bound:g} (by a "
            "thousandth of it at least). Raise the bound, or plan for a better model."
        )
    errors = 0

    def rows_for_likely_errors(n: int) -> int:
        nonlocal errors
        errors = _least(lambda e: _at_most(e, n, error) >= power, errors)
        return _rows_needed(errors, bound, delta, n)

    # A size n succeeds if and only if this rising function of n is at most n, so both
    # searches can leap from n to its value.
    rows = _sure_size(bound, error, power, delta)
    while (needed := rows_for_likely_errors(rows - 1)) < rows:
        rows = needed
    fewest = 1
    while (needed := rows_for_likely_errors(fewest)) > fewest:
        fewest = needed
    allowed = allowed_errors(rows, bound, delta)
    reached = _at_most(allowed, rows, error)
    return Plan(rows=rows, allowed_errors=allowed, power=reached, fewest_rows=fewest)


def plan_sensitivity(
    sensitivity: float,
    prevalence: float,
    expected_error: float = 0.0,
    power: float = 0.8,
    delta: float = 0.05,
) -> SensitivityPlan:
    """Size a sample so that a sensitivity can be guaranteed with probability ``power``.

    ``prevalence`` is the share of positive rows. With ``expected_error`` 0 the plan is for
    `choose_threshold`, which can always miss no positive row, at a cost in specificity. Otherwise
    it is for a fixed classifier that misses that share of the positives.
    """
    miss_rate = 1 - proper_rate("sensitivity", sensitivity)
    prevalence = proper_rate("prevalence", prevalence)
    delta = proper_rate("delta", delta)
    # Two things must go right if misses are expected: enough positives, and few enough misses.
    each = math.sqrt(proper_rate("power", power)) if expected_error else power
    misses = plan_bound(miss_rate, expected_error, each, delta * TARGET_SHARE)

    def chance_of_enough(rows: int) -> float:
        return 1 - _at_most(misses.rows - 1, rows, prevalence)

    rows = _least(lambda rows: chance_of_enough(rows) >= each, misses.rows)
    return SensitivityPlan(
        rows=rows,
        positives=misses.rows,
        allowed_misses=misses.allowed_errors,
        power=chance_of_enough(rows) * (each if expected_error else 1.0),
    )


def two_point_bound(n: int, mean: float, sd: float, delta: float) -> float:
    """Return `gaffke` for a typical sample of n losses: half a step above the mean, half below."""
    mean = min(max(mean, 0.0), 1.0)
    step = min(sd, mean, 1 - mean)
    return gaffke([mean - step, mean, min(mean + step, 1)], [n // 2, n % 2, n // 2], delta)


def rows_for_mean(
    bound: Callable[[int, float], float], limit: float, mean: float, sd: float, power: float
) -> int:
    """Estimate the rows at which a bound on a mean loss is at most ``limit`` with that ``power``.

    ``bound`` takes the rows and their observed mean, which is taken to be normal around ``mean``.
    """
    z = float(ndtri(proper_rate("power", power)))

    def suffices(n: int) -> bool:
        return bound(n, min(max(mean + z * sd / math.sqrt(n), 0.0), 1.0)) <= limit

    low, high = 0, 1
    while not suffices(high):
        low, high = high, within_limit(4 * high)
    # Each try is a whole bound, and an estimate has no use for more than three digits.
    while high - low > max(1, high // 1000):
        middle = (low + high) // 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high


def power_of_comparison(n: int, worse: float, better: float, limit: float, delta: float) -> float:
    """Return the chance that `gaffke` is at most ``limit`` on n losses of 0, 1/2 or 1.

    A loss is 1 with probability ``worse`` and 0 with probability ``better``. The work grows with
    the number of such losses.
    """
    rate, power, allowed = worse + better, 0.0, -1
    for differ in range(n + 1):
        before = _at_most(differ - 1, n, rate) if differ else 0.0
        if before > 1 - _NEGLIGIBLE:
            break
        if (chance := _at_most(differ, n, rate) - before) < _NEGLIGIBLE / n:
            continue

        def fails(ones: int, differ: int = differ) -> bool:
            counts = [differ - ones, n - differ, ones]
            return ones > differ or gaffke([0, 0.5, 1], counts, delta) > limit

        if (allowed := _least(fails, allowed + 1) - 1) >= 0:
            power += chance * _at_most(allowed, differ, worse / rate if rate else 0.0)
    return power


def _at_most(count: int, n: int, rate: float) -> float:
    """Return P(Bin(n, rate) <= count)."""
    return 1.0 if count >= n else 1 - float(betainc(count + 1, n - count, rate))


def _rows_needed(errors: int, bound: float, delta: float, guess: int) -> int:
    return _least(lambda n: n > errors and clopper_pearson(errors, n, delta) <= bound, guess)


def _sure_size(bound: float, error: float, power: float, delta: float) -> int:
    """Return a size from which on Chernoff's bound on both tails proves the plan."""
    if error == 0:
        return rows_needed(0, bound, delta)
    middle = (bound + error) / 2
    certifies = log_inverse(delta) / divergence(middle, bound)
    is_likely = -math.log1p(-power) / divergence(middle, max(error, middle * 1e-12))
    return within_limit(math.ceil(1.01 * max(certifies, is_likely)) + 1)


def _least(holds: Callable[[int], bool], guess: int) -> int:
    return least_from(lambda count: holds(count if count <= guess else within_limit(count)), guess)


def within_limit(rows: float) -> int:
    """Round a planned size up, or refuse one that nobody could gather."""
    if rows > MAX_ROWS:
        raise ValueError(f"That goal may take over {MAX_ROWS:,} rows. Choose a more modest one.")
    return math.ceil(rows)
