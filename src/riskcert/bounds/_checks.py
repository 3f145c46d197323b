"""Checks of arguments. Each returns a plain Python number, so float32 never enters a formula."""

import math

MAX_ROWS = 10**12


def log_inverse(delta: float) -> float:
    """Return ln(1/delta)."""
    if not 0 < delta < 1:
        raise ValueError(f"delta must be in (0, 1), got {delta}; 95% confidence is 0.05.")
    return -math.log(delta)


def whole(name: str, value: float, least: int = 0, most: float = MAX_ROWS) -> int:
    if not least <= value <= most or value == math.inf or value != int(value):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}, got {value}.")
    return int(value)


def between(name: str, value: float, least: float = 0, most: float = 1) -> float:
    if not least <= value <= most:
        raise ValueError(f"{name} must be between {least} and {most}, got {value}.")
    return float(value)


def proper_rate(name: str, value: float) -> float:
    if not 0 < value < 1:
        hint = f"; {value:g}% is {value / 100:g}" if 1 < value < 100 else ""
        raise ValueError(f"{name} must be above 0 and below 1, got {value}{hint}.")
    return float(value)


def non_negative(name: str, value: float) -> float:
    if not value >= 0:
        raise ValueError(f"{name} must be at least 0, got {value}.")
    return float(value)


def positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be a finite number above 0, got {value}.")
    return float(value)
