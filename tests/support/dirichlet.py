"""Two exact ways to find P(Y > y) for Gaffke's bound, neither of which integrates."""

from collections import Counter

import mpmath


def _gaps(values, counts, y):
    merged = Counter({1.0: 1})
    for value, count in zip(values, counts, strict=True):
        merged[float(value)] += int(count)
    return [(mpmath.mpf(value) - y, count) for value, count in merged.items() if count]


def tail_by_race(values, counts, y):
    """Race the gaps above y against those below. Nothing cancels, but the work is quadratic."""
    gaps = [float(gap) for gap, count in _gaps(values, counts, y) for _ in range(count)]
    above, below = [gap for gap in gaps if gap > 0], [-gap for gap in gaps if gap < 0]
    wins = [0.0] * len(below)
    for p in above:
        later = 1.0
        for j, q in enumerate(below):
            later = wins[j] = (p * later + q * wins[j]) / (p + q)
    return wins[-1]


def tail_by_residues(values, counts, y):
    """Sum the residues on the side of y that has fewer rows. The other side may have any number."""
    digits, last = 60, None
    while True:
        with mpmath.workdps(digits):
            gaps = _gaps(values, counts, y)
            if sum(count if gap > 0 else -count for gap, count in gaps) < 0:
                tail = _residues(gaps)
            else:
                tail = 1 - _residues([(-gap, count) for gap, count in gaps])
            # Residues cancel, so the digits double until two results agree.
            settled = last is not None and abs(tail - last) <= tail * 1e-40
            if settled and (0 < tail <= 1 or (tail == 0 and digits > 400)):
                return tail
        digits, last = 2 * digits, tail


def _residues(gaps):
    total = mpmath.mpf(0)
    for gap, order in (pole for pole in gaps if pole[0] > 0):
        others = [(other, count) for other, count in gaps if other != gap]
        rates = [(other * gap / (gap - other), count) for other, count in others] + [(-gap, 1)]
        sums = [mpmath.fsum(count * rate**k for rate, count in rates) for k in range(1, order)]
        series = [mpmath.mpf(1)]
        for k in range(1, order):
            series.append(mpmath.fdot(sums[:k], series[::-1]) / k)
        size = mpmath.fprod((1 - other / gap) ** -count for other, count in others)
        total += size * series[-1] / (-gap) ** (order - 1)
    return total
