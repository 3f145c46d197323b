"""How many rows an audit needs to prove a candidate no worse than its baseline."""

import math

from riskcert.auditing.batch.question import checked_range
from riskcert.bounds.planning import power_of_comparison, rows_for_mean, two_point_bound
from riskcert.certificate.histograms import grid_for
from riskcert.certificate.plans import audit_shares
from riskcert.certificate.shares import check_delta

# So few are far from normal, so their outcomes are added up, for sizes a step apart.
_FEW_DISAGREEMENTS, _STEP = 60, 1.04
# That sum leaves out the rarest outcomes, so it never reaches 1.
_MOST_POWER = 0.995
# Heavy tails widen the bound beyond what the standard deviation tells.
_ROOM_FOR_TAILS = 1.05


def plan_comparison(
    margin: float,
    *,
    disagreement: float | None = None,
    sd: float | None = None,
    worse_by: float = 0.0,
    range: tuple[float, float] | None = None,
    comparisons: int = 1,
    slices: bool = False,
    power: float = 0.8,
    delta: float = 0.05,
) -> int:
    """Estimate the rows (or groups) at which `audit` proves a candidate no worse than a baseline.

    Parameters
    ----------
    margin
        How much worse the candidate may be.
    disagreement
        The share of rows on which just one of the two models is right.
    sd
        In its place, for scores or groups: the standard deviation of the candidate's value minus
        the baseline's.
    worse_by
        How much worse the candidate truly is. Below 0 it is better.
    range
        The least and greatest score. It gives the units of ``margin``, ``sd`` and ``worse_by``.
    comparisons, slices
        The candidates times the claims, and whether there will be slices. Both divide ``delta``.
    power
        The wanted chance of a proof, for each comparison.
    """
    low, high = (0.0, 1.0) if range is None else checked_range(range)
    width = high - low
    if not 0 <= margin < width:
        raise ValueError(f"The margin must be at least 0 and below {width:g}, got {margin:g}.")
    if not -width <= worse_by < margin:
        raise ValueError(
            f"The candidate must be worse by less than the margin {margin:g}, and by at least "
            f"{-width:g}; got {worse_by:g}. Raise the margin, or plan for a better candidate, as "
            "in --worse-by=-0.01."
        )
    if comparisons < 1:
        raise ValueError(f"There must be at least 1 comparison, got {comparisons}.")
    if disagreement is not None and range is not None:
        raise ValueError("--disagreement is for answers that are right or wrong. Give --sd.")
    # The audit bounds the mean of (1 + the difference) / 2.
    spread = _spread(disagreement, sd, worse_by, width) / width / 2
    mean, limit = (1 + worse_by / width) / 2, (1 + margin / width) / 2
    share = audit_shares(slices=slices, baseline=True).differences / comparisons
    one_side = check_delta(delta) * float(share) / 2

    def bound(n: int, seen: float) -> float:
        # A score between two marks of the grid is rounded up, by half a step on average.
        return two_point_bound(n, seen + 0.5 * bool(sd) / grid_for(n), spread, one_side)

    rows = rows_for_mean(bound, limit, mean, spread, power)
    fewest, shift = 1, worse_by / width
    if sd:
        # The plan must also serve scores that differ seldom, and then by the whole range.
        rows = fewest = math.ceil(rows * _ROOM_FOR_TAILS)
        disagreement = (sd / width) ** 2 + shift**2
    if not disagreement or not abs(shift) <= disagreement <= _FEW_DISAGREEMENTS / rows:
        return rows
    rates = (disagreement + shift) / 2, (disagreement - shift) / 2

    def suffices(n: int) -> bool:
        return power_of_comparison(n, *rates, limit, one_side) >= min(power, _MOST_POWER)

    while rows > fewest and suffices(fewer := max(math.floor(rows / _STEP), fewest)):
        rows = fewer
    while not suffices(rows):
        rows = math.ceil(rows * _STEP)
    return rows


def _spread(disagreement: float | None, sd: float | None, worse_by: float, width: float) -> float:
    """The standard deviation of one row's difference."""
    if sd is not None and disagreement is None:
        most = math.sqrt(width**2 - worse_by**2)
        if not 0 <= sd <= most:
            raise ValueError(f"--sd must be from 0 to {most:g} on this range, got {sd:g}.")
        return sd
    if disagreement is None or sd is not None:
        raise ValueError(
            "--margin needs either --disagreement, the share of rows on which just one of the two "
            "models is right, or --sd, the standard deviation of the difference of their scores."
        )
    if not abs(worse_by) <= disagreement <= 1:
        raise ValueError(
            f"--disagreement must be from {abs(worse_by):g} to 1, as in 0.1; got {disagreement:g}."
        )
    return math.sqrt(disagreement - worse_by**2)
