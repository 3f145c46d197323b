"""Numbers for people. A printed bound is rounded to the safe side, like any other."""

from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal


def percent_up(bound: float) -> str:
    return _percent(bound, ROUND_CEILING)


def percent_down(bound: float) -> str:
    return _percent(bound, ROUND_FLOOR)


def percent(observed: float) -> str:
    """A measured rate, to the nearest. Never use it for a bound."""
    return _percent(observed, ROUND_HALF_EVEN)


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


def rounded(value: float, rounding: str) -> Decimal:
    """Three decimals, or as many as two digits of the distance from 0 or 1 need."""
    exact = Decimal(repr(float(value)))
    distance = min(exact, 1 - exact)
    places = max(min(distance.adjusted() - 1, -3), -22) if distance > 0 else -2
    return exact.quantize(Decimal(1).scaleb(places), rounding)


def _percent(value: float, rounding: str) -> str:
    return f"{rounded(value, rounding).scaleb(2):f}%"
