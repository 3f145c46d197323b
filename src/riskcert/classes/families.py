"""The named classes: standard ones that a short text such as ``intervals:64`` stands for."""

import inspect
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, combinations, product

import numpy as np
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert.classes.hypotheses import infinite
from riskcert.classes.hypotheses.affine import AffineSubspaces
from riskcert.classes.hypotheses.bits import pack_rows
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.finite_sets import FiniteSets
from riskcert.classes.hypotheses.storage import BITS_FOR_A_ONE, BitTable, ones_at, table_of_ones

MAX_SIDE = 2**20
MAX_LABELS = 2**31


def thresholds(n: int) -> FiniteClass:
    """``x >= t`` on the points 0 to n - 1, with both constants."""
    n = _side(n, "n")
    _check_size(n + 1, n)
    points = np.arange(n)
    table = BitTable.of_blocks((points >= cut for cut in range(n + 1)), n + 1, n)
    names = (f"x >= {cut}" for cut in range(n + 1))
    return _part_of(infinite.RealThresholds(), FiniteClass(table, hypotheses=names))


def intervals(n: int) -> FiniteClass:
    """The intervals on the points 0 to n - 1, with the empty one."""
    n = _side(n, "n")
    count = math.comb(n + 1, 2) + 1
    _check_size(count, n)
    table = BitTable.of_blocks(chain([np.zeros(n, bool)], _spans(n)), count, n)
    names = chain(["empty"], _span_names(n))
    return _part_of(infinite.RealIntervals(), FiniteClass(table, hypotheses=names))


def rectangles(height: int, width: int | None = None) -> FiniteClass:
    """The axis-aligned rectangles on a grid, square by default, with the empty one."""
    height = _side(height, "height")
    width = height if width is None else _side(width, "width")
    count, area = math.comb(height + 1, 2) * math.comb(width + 1, 2) + 1, height * width
    _check_size(count, area)
    boxes = (
        (down[:, None] & across[:, None, :]).reshape(-1, area)
        for down in chain.from_iterable(_spans(height))
        for across in _spans(width)
    )
    grid = FiniteClass(
        BitTable.of_blocks(chain([np.zeros(area, bool)], boxes), count, area),
        points=product(range(height), range(width)),
        hypotheses=["empty", *map(" x ".join, product(_span_names(height), _span_names(width)))],
    )
    return _part_of(infinite.Boxes(2), grid)


def half_planes(side: int) -> FiniteClass:
    """The labellings of a square grid by a half-plane."""
    side = _side(side, "side")
    _check_size(side**4, side**2)
    table = BitTable.of_blocks(_half_planes(side), side**4 + 1, side**2)
    return _part_of(
        infinite.HalfSpaces(2), FiniteClass(table, points=product(range(side), repeat=2))
    )


def singletons(n: int) -> FiniteClass:
    """The sets of exactly one of n points."""
    return subsets(n, 1)


def subsets(n: int, size: int) -> FiniteClass:
    """The sets of exactly ``size`` of n points."""
    n, size = _side(n, "n"), whole_number(size, "size", 0)
    if size > n:
        raise ValueError(f"{n} points have no subset of size {size}; give a size of at most {n}.")
    return _indicators(_sets(n, [size]), n)


def small_sets(n: int, size: int) -> FiniteClass:
    """The sets of at most ``size`` of n points."""
    n, size = _side(n, "n"), whole_number(size, "size", 0)
    return _indicators(_sets(n, range(min(size, n) + 1)), n)


def all_functions(n: int) -> FiniteClass:
    """Every labelling of n points."""
    return small_sets(n, n)


def conjunctions(variables: int, length: int | None = None) -> FiniteClass:
    """The monotone conjunctions of at most ``length`` variables on the cube, "true" included."""
    return _formulas(variables, length, np.bitwise_and, " and ", "true")


def disjunctions(variables: int, length: int | None = None) -> FiniteClass:
    """The monotone disjunctions of at most ``length`` variables on the cube, "false" included."""
    return _formulas(variables, length, np.bitwise_or, " or ", "false")


def parities(variables: int) -> FiniteClass:
    """The parity of each subset of the variables, on the cube."""
    return _formulas(variables, None, np.bitwise_xor, " xor ", "false")


def affine_parities(variables: int) -> FiniteClass:
    """The parities and their negations."""
    corners = 2 ** _side(variables, "variables")
    _check_size(2 * corners, corners)
    plain = parities(variables)
    names = [*plain.hypotheses, *(f"not ({name})" for name in plain.hypotheses)]
    labels = chain(plain.matrix, (~row for row in plain.matrix))
    table = BitTable.of_blocks(labels, 2 * corners, corners)
    return FiniteClass(table, points=plain.points, hypotheses=names).by_position()


def coordinates(variables: int) -> FiniteClass:
    """The functions that return one variable, on the cube."""
    literals = disjunctions(variables, 1)
    names = literals.hypotheses[1:]
    return FiniteClass(literals.matrix[1:], points=literals.points, hypotheses=names).by_position()


_NAMED_CLASSES: dict[str, Callable[..., FiniteClass | infinite.InfiniteClass]] = {
    "thresholds": thresholds,
    "intervals": intervals,
    "rectangles": rectangles,
    "half-planes": half_planes,
    "singletons": singletons,
    "subsets": subsets,
    "small-sets": small_sets,
    "all-functions": all_functions,
    "conjunctions": conjunctions,
    "disjunctions": disjunctions,
    "parities": parities,
    "affine-parities": affine_parities,
    "coordinates": coordinates,
    "real-thresholds": lambda: infinite.RealThresholds(),
    "real-intervals": lambda: infinite.RealIntervals(),
    "boxes": infinite.Boxes,
    "half-spaces": infinite.HalfSpaces,
    "stumps": infinite.Stumps,
    "finite-sets": FiniteSets,
    "affine-subspaces": AffineSubspaces,
}


def family(text: str) -> FiniteClass | infinite.InfiniteClass:
    """Build a named class from its name and sizes, separated by colons.

    Examples
    --------
    >>> family("intervals:4")
    <FiniteClass of 11 hypotheses on 4 points>
    """
    given, *sizes = text.split(":")
    name = known_name(given)
    if name is None:
        raise ValueError(f"No class is called {given!r}. The named classes are {all_usages()}.")
    try:
        arguments = inspect.signature(_NAMED_CLASSES[name]).bind(*map(int, sizes))
    except (TypeError, ValueError):
        raise ValueError(f"Write {_usage(name)}, in whole numbers; got {text!r}.") from None
    try:
        return _NAMED_CLASSES[name](*arguments.args)
    except ValueError as error:
        raise ValueError(f"{text}: {error}") from None


def known_name(given: str) -> str | None:
    """The named class meant, whatever its case, hyphens and underscores."""
    squashed = given.lower().replace("-", "").replace("_", "")
    return next((name for name in _NAMED_CLASSES if name.replace("-", "") == squashed), None)


def all_usages() -> str:
    """Every named class with its sizes, for messages."""
    return ", ".join(map(_usage, _NAMED_CLASSES))


def _check_size(hypotheses: int, points: int) -> None:
    """Refuse a class that is too large to tabulate, before any memory is spent on it."""
    if max(hypotheses, points) > MAX_SIDE or hypotheses * points > MAX_LABELS:
        raise ValueError(
            f"This class is too large: the limits are {MAX_SIDE:,} hypotheses, {MAX_SIDE:,} "
            f"points and {MAX_LABELS:,} labels in all. Choose a smaller one."
        )


def _usage(name: str) -> str:
    parts = [
        f":{size.name.upper()}" if size.default is size.empty else f"[:{size.name.upper()}]"
        for size in inspect.signature(_NAMED_CLASSES[name]).parameters.values()
    ]
    return name + "".join(parts)


def _side(value: int, name: str) -> int:
    side = whole_number(value, name, 1)
    _check_size(1, side)
    return side


def _part_of(whole: infinite.InfiniteClass, part: FiniteClass) -> FiniteClass:
    part.within = whole
    return part


def _spans(n: int) -> Iterator[NDArray[np.bool_]]:
    """For each first point, the intervals that begin there."""
    ends = np.tri(n, dtype=bool)
    return (ends[first:] & (np.arange(n) >= first) for first in range(n))


def _span_names(n: int) -> Iterator[str]:
    return (f"{first}..{last}" for first in range(n) for last in range(first, n))


def _half_planes(side: int) -> Iterator[NDArray[np.bool_]]:
    grid = np.indices((side, side)).reshape(2, -1).T
    yield np.array([[False], [True]]).repeat(len(grid), axis=1)
    # Turn a separating line until it rests on a point of each label: that names each
    # labelling once, by two points with no grid point between them.
    for offsets in (grid - pivot for pivot in grid):
        steps = offsets[np.gcd(offsets[:, 0], offsets[:, 1]) == 1]
        # A slight tilt of each normal puts the points on the line to either side of the pivot.
        normals = steps[:, ::-1] * [-2.0 * side**2, 2.0 * side**2] + steps
        yield normals @ offsets.T > 0


def _sets(n: int, sizes: range | list[int], points: int | None = None) -> list[tuple[int, ...]]:
    """Subsets of n things, to be kept sparse unless each becomes a row of ``points`` labels."""
    count = 0
    for size in sizes:
        # Past 21 from either end the count is over the limit, and slow to compute.
        count += math.comb(n, min(size, n - size, 21))
        _check_size(count, points or min(MAX_SIDE, BITS_FOR_A_ONE * size))
    return list(chain.from_iterable(map(partial(combinations, range(n)), sizes)))


def _indicators(sets: list[tuple[int, ...]], n: int) -> FiniteClass:
    rows = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    points = np.fromiter(chain.from_iterable(sets), np.intp)
    return FiniteClass(table_of_ones(ones_at(rows, points, (len(sets), n))), hypotheses=sets)


def _formulas(
    variables: int, length: int | None, join: np.ufunc, word: str, empty: str
) -> FiniteClass:
    variables = _side(variables, "variables")
    length = variables if length is None else min(whole_number(length, "length", 0), variables)
    terms = _sets(variables, range(length + 1), points=2**variables)
    cube = pack_rows(np.indices((2,) * variables, np.uint8).reshape(variables, -1).view(bool))
    rows = np.fromiter(
        (join.reduce(cube[list(term)]) for term in terms), (np.uint64, cube.shape[1:]), len(terms)
    )
    rows &= pack_rows(np.ones((1, 2**variables), bool))  # "true" also sets the padding.
    return FiniteClass(
        BitTable(rows, 2**variables),
        points=(f"{corner:0{variables}b}" for corner in range(2**variables)),
        hypotheses=(word.join(f"x{j}" for j in term) or empty for term in terms),
    ).by_position()
