"""An analysis of a class, in sentences and as JSON."""

import math
from dataclasses import asdict
from decimal import ROUND_CEILING, Context
from typing import Any

import numpy as np

from riskcert import bounds
from riskcert.classes import (
    Dimension,
    FiniteClass,
    FiniteSets,
    InfiniteClass,
    ShatteredTree,
    Stumps,
)
from riskcert.classes.analysis import Analysis
from riskcert.report.text.numbers import confidence, counted, percent_up

_SAMPLE_ROWS = 1000
_LISTED_LEVELS = 3


def document(name: str, analysis: Analysis, rounds: int | None, delta: float) -> dict[str, Any]:
    """The analysis as plain JSON, in which null stands for infinite."""
    found, tree, average = analysis.hypotheses, analysis.littlestone.witness, analysis.rademacher
    finite = found if isinstance(found, FiniteClass) else None
    return {
        "class": name,
        "hypotheses": finite and len(finite),
        "points": finite and finite.shape[1],
        "point_names": finite and [str(point) for point in finite.points],
        "vc": _ends(analysis.vc) | {"witness": analysis.vc.witness},
        "littlestone": _ends(analysis.littlestone) | {"witness": tree and list(tree.points)},
        "growth": [asdict(row) for row in analysis.growth],
        "rademacher": average
        and {
            "estimate": average.estimate,
            "upper": average.upper(delta),
            "exhaustive": average.exhaustive,
        },
        "mistakes": {"rounds": rounds, **_ends(_mistakes(analysis, rounds))},
        "delta": delta,
        "verdicts": {
            "learnable_from_samples": True,
            "learnable_online": analysis.littlestone.upper < math.inf,
            "compressible_to": analysis.kept_points,
        },
    }


def sentences(name: str, analysis: Analysis, rounds: int | None, delta: float) -> list[str]:
    """The analysis for a person."""
    found = analysis.hypotheses
    if isinstance(found, FiniteClass):
        opening = _finite_opening(name, found, analysis)
    else:
        opening = _infinite_opening(name, found, analysis)
    return [
        *opening,
        "",
        *_growth_table(analysis),
        *_complexity(analysis, delta),
        "",
        *_verdicts(analysis, rounds, delta),
    ]


def size_of(found: FiniteClass) -> str:
    """How many hypotheses and points a class has, in words."""
    size = f"{hypotheses_counted(len(found))} on {counted(found.shape[1], 'point')}"
    return f"{size}, {found.origin}" if found.origin else size


def hypotheses_counted(count: int) -> str:
    return f"{count:,} hypothes{'i' if count == 1 else 'e'}s"


def _ends(dimension: Dimension[Any]) -> dict[str, Any]:
    lower, upper = (end if end < math.inf else None for end in (dimension.lower, dimension.upper))
    return {"lower": lower, "upper": upper, "exact": dimension.exact}


def _mistakes(analysis: Analysis, rounds: int | None) -> Dimension[Any]:
    most, depth = math.inf if rounds is None else rounds, analysis.littlestone
    return Dimension(min(depth.lower, most), min(depth.upper, most), None)


def _infinite_opening(name: str, found: InfiniteClass, analysis: Analysis) -> list[str]:
    domain = counted(found.features, "real feature")
    endless = analysis.littlestone.upper == math.inf
    reason = ", since a threshold can be bisected for ever" if endless else ""
    return [
        f"{name}: infinitely many hypotheses on "
        f"{'any infinite domain' if isinstance(found, FiniteSets) else domain}.",
        "",
        f"VC dimension: {analysis.vc}.",
        f"Littlestone dimension: {analysis.littlestone}{reason}.",
    ]


def _finite_opening(name: str, found: FiniteClass, analysis: Analysis) -> list[str]:
    shattered = ", ".join(str(found.points[x]) for x in analysis.vc.witness or ())
    lines = [
        f"{name}: {size_of(found)}.",
        *_repeats(found),
        "",
        f"VC dimension: {analysis.vc}. Shattered set (checked): {{{shattered}}}",
        f"Littlestone dimension: {analysis.littlestone}.",
    ]
    tree = analysis.littlestone.witness
    if tree and tree.depth:
        cut = "; --json lists all of it" if tree.depth > _LISTED_LEVELS else ""
        lines[-1] += f" Shattered tree of depth {tree.depth} (checked{cut}):"
        lines += _branches(found, tree, ())
    if not (analysis.vc.exact and analysis.littlestone.exact):
        lines.append("A search was cut short. The ranges are proven; raise --time-limit for more.")
    return lines


def _repeats(found: FiniteClass) -> list[str]:
    rows = np.delete(np.arange(found.shape[0]), found.distinct).tolist()
    if not rows:
        return []
    firsts = map(found.table.first_like, rows[:3])
    pairs = [
        f"{found.name_of(row)} is the same as {found.name_of(first)}"
        for row, first in zip(rows, firsts, strict=False)
    ]
    more = ["..."] * (len(rows) > len(pairs))
    return [f"Merged {counted(len(rows), 'repeated row')}: {'; '.join(pairs + more)}."]


def _branches(found: FiniteClass, tree: ShatteredTree, labels: tuple[int, ...]) -> list[str]:
    if len(labels) == min(tree.depth, _LISTED_LEVELS):
        return []
    condition = f"if {labels[-1]}: " if labels else ""
    line = f"{'  ' * (len(labels) + 1)}{condition}point {found.points[tree.point_after(labels)]}"
    return [line, *_branches(found, tree, (*labels, 0)), *_branches(found, tree, (*labels, 1))]


def _growth_table(analysis: Analysis) -> list[str]:
    finite = isinstance(analysis.hypotheses, FiniteClass)
    rows = [("points", "labellings" if finite else "at most", "Sauer's bound", "2^points")]
    for row in analysis.growth:
        lower = f"{row.lower:,} to " if finite and not row.exact else ""
        rows.append((f"{row.n:,}", lower + _count(row.upper), _count(row.sauer), _count(2**row.n)))
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ["Growth function:", *("".join(map(str.rjust, row, widths)) for row in rows)]


def _count(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{_rounded_up(count):.2e}"


def _rounded_up(value: float) -> Any:
    return Context(prec=3, rounding=ROUND_CEILING).create_decimal(value)


def _complexity(analysis: Analysis, delta: float) -> list[str]:
    average, found = analysis.rademacher, analysis.hypotheses
    if not isinstance(found, FiniteClass):
        return []
    if average is None:
        value = "not estimated within --time-limit"
    elif average.exhaustive:
        value = f"{average.estimate:.3g}, over all sign vectors"
    else:
        value = (
            f"about {average.estimate:.3g}, and at most {_rounded_up(average.upper(delta))} "
            f"with {confidence(delta)} confidence"
        )
    massart = _rounded_up(bounds.massart(found.shape[1], len(found)))
    return ["", f"Rademacher complexity of the 0/1 losses: {value}. Massart's bound: {massart}."]


def _verdicts(analysis: Analysis, rounds: int | None, delta: float) -> list[str]:
    message = ", with a feature and a side" if isinstance(analysis.hypotheses, Stumps) else ""
    return [
        f"Learnable from samples: yes. A member with no error on {_SAMPLE_ROWS:,} rows has a true "
        f"error of at most {percent_up(analysis.error_bound(_SAMPLE_ROWS, delta))}, "
        f"with {confidence(delta)} confidence.",
        _online_verdict(analysis, rounds),
        f"Compressible: to at most {counted(analysis.kept_points, 'point')} of any sample that "
        f"the class explains{message}.",
    ]


def _online_verdict(analysis: Analysis, rounds: int | None) -> str:
    if analysis.littlestone.upper < math.inf:
        verdict = f"yes. SOA makes at most {counted(int(analysis.littlestone.upper), 'mistake')}."
    else:
        verdict = "no."
    forced = _mistakes(analysis, rounds).lower
    count = "a mistake in every round" if forced == math.inf else counted(int(forced), "mistake")
    game = "An" if rounds is None else f"In {counted(rounds, 'round')} an"
    pace = ", one a round" if rounds is None and 1 < forced < math.inf else ""
    return (
        f"Learnable online: {verdict} {game} adversary can force {count} on any deterministic "
        f"learner{pace}, and half as many on average on a randomised one."
    )
