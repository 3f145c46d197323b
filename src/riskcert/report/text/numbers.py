"""Numbers for people. A printed bound is rounded to the safe side, like any other."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal


def percent_up(bound: float) -> str:
    return _percent(bound, ROUND_CEILING)


def percent_down(bound: float) -> str:
    return _percent(bound, ROUND_FLOOR)


def percent(observed: float) -> str:
    """A measured rate, to the nearest. Never use it for a bound."""
    return _percent(observed, ROUND_HALF_EVEN)


def figure(observed: float) -> str:
    """A measured number to three digits, or to the nearest whole one. Never use it for a bound."""
    return f"{observed:,.0f}" if 100 <= abs(observed) < 1e12 else f"{observed:z.3g}"


def as_given(rate: float) -> str:
    """A rate that the user chose, with all its digits: 0.1 gives "10%"."""
    return f"{rate * 100:.10g}%"


def confidence(delta: float) -> str:
    """``1 - delta`` as a percentage, rounded down: 0.05 gives "95%"."""
    chance = Decimal(repr(float(delta))) * 100
    places = Decimal(1).scaleb(max(chance.adjusted() - 2, -20))
    return f"{(100 - chance.quantize(places, ROUND_CEILING)).normalize():f}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def about(estimate: int) -> str:
    """An estimated count, rounded up to two digits."""
    step = 10 ** max(len(str(estimate)) - 2, 0)
    return f"{-(-estimate // step) * step:,}"


def rounded(
    value: float, rounding: str, ends: tuple[float, float] = (0, 1), digits: int = 2
) -> Decimal:
    """To a thousandth of the range, or as finely as ``digits`` of the distance from an end need."""
    exact, low, high = (Decimal(repr(float(number))) for number in (value, *ends))
    distance, usual = min(abs(exact - low), abs(high - exact)), (high - low).adjusted() - 3
    needed = min(distance.adjusted() + 1 - digits, usual) if distance else usual + 1
    return exact.quantize(Decimal(1).scaleb(max(needed, usual - 19)), rounding)


def _percent(value: float, rounding: str) -> str:
    return f"{rounded(value, rounding).scaleb(2):f}%"
