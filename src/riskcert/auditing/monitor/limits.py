"""Which metrics a user asks a monitor to watch, and their limits."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from riskcert.certificate.metrics import ERROR, METRICS, WATCHABLE
from riskcert.certificate.monitoring import NO_LIMITS
from riskcert.certificate.requests import Limits, MonitorRequest

# Neither a high nor a low value of these is better, so they may have a limit on each side.
_BANDED = {name for name in WATCHABLE if METRICS[name].guarded_side == "both"}


def checked_limits(claims: str | Iterable[str], limit: Any) -> dict[str, Limits]:
    """The limits of each metric that is claimed or has a limit, and of the error."""
    names = [claims] if isinstance(claims, str) else list(claims or ())
    if limit is not None and not isinstance(limit, Mapping):
        limit = {_meant_by_a_bare_limit(names): limit}
    names = [ERROR.name, *names, *(limit := limit or {})]
    if unknown := [name for name in names if name not in WATCHABLE]:
        raise ValueError(f"A monitor can watch {', '.join(WATCHABLE)}; got {unknown[0]!r}.")
    return {name: _limits(name, limit.get(name)) for name in WATCHABLE if name in names}


def parse_limits(claims: list[str], options: Iterable[str]) -> dict[str, Limits]:
    """The same, from values of ``--limit`` such as 0.1, sensitivity=0.8 or selection_rate=,0.3."""
    given: dict[str, Any] = {}
    for option in options:
        name, _, value = option.rpartition("=")
        name = name.strip() or _meant_by_a_bare_limit(claims)
        try:
            ends = tuple(float(end) if end.strip() else None for end in value.split(","))
        except ValueError:
            ends = (None,)
        if all(end is None for end in ends):
            raise ValueError(f"--limit takes 0.1, or sensitivity=0.8 for a rate; got {option!r}.")
        if name in given:
            raise ValueError(f"--limit is given twice for the {name}.")
        given[name] = ends if len(ends) > 1 else ends[0]
    return checked_limits(claims, given)


def as_argument(limits: Mapping[str, Limits]) -> dict[str, Any]:
    """Limits in the form that `Monitor` takes."""
    return {
        name: (floor, ceiling) if name in _BANDED else floor or ceiling
        for name, (floor, ceiling) in limits.items()
    }


def as_request(limits: Mapping[str, Limits]) -> dict[str, Any]:
    """The fields of a `MonitorRequest` that ask for these."""
    rates = {name: each for name, each in limits.items() if name != ERROR.name}
    set_limits = {name: each for name, each in rates.items() if each != NO_LIMITS}
    return {"limit": limits[ERROR.name][1], "claims": list(rates), "limits": set_limits}


def requested_limits(request: MonitorRequest) -> dict[str, Limits]:
    given = as_argument({ERROR.name: (None, request.limit), **request.limits})
    return checked_limits(request.claims, given)


def as_option(name: str, limits: Limits) -> str:
    """The option that asks for these limits."""
    if limits == NO_LIMITS:
        return "no --limit" if name == ERROR.name else f"no --limit for the {name}"
    ends = [str(end or "") for end in limits if end or name in _BANDED]
    return f"--limit {'' if name == ERROR.name else f'{name}='}{','.join(ends)}"


def _meant_by_a_bare_limit(claims: list[str]) -> str:
    if not claims or ERROR.name in claims:
        return ERROR.name
    if any(name != claims[0] for name in claims):
        raise ValueError(
            f"Say which claim the limit is for: --limit {claims[0]}=0.8, or "
            f"limit={{{claims[0]!r}: 0.8}} in Python."
        )
    return claims[0]


def _limits(name: str, given: Any) -> Limits:
    if given is None:
        return NO_LIMITS
    if name not in _BANDED:
        level = _level(name, given)
        return (level, None) if METRICS[name].is_rate else (None, level)
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise ValueError(
            f"The limit of the {name} has two ends, and one may be left out: --limit "
            f"{name}=0.05,0.3 or {name}=0.05, (in Python, (0.05, 0.3) or (0.05, None))."
        )
    floor, ceiling = (None if end is None else _level(name, end) for end in given)
    if (floor or 0) >= (ceiling or 1):
        raise ValueError(f"The lower limit of the {name} must come first, got {given!r}.")
    return floor, ceiling


def _level(name: str, given: Any) -> float:
    if not (isinstance(given, Real) and 0 < float(given) < 1):
        raise ValueError(
            f"The {name} limit must be above 0 and below 1, got {given!r}; 10% is 0.1."
        )
    return float(given)
