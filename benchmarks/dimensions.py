"""Exact dimensions, against the best short solver in pure Python.

    python benchmarks/dimensions.py [--cap SECONDS] [--times N] [INSTANCE ...]
    python benchmarks/dimensions.py --large [EDGE_LIST | CLASS ...]

Both sides start from the boolean matrix and produce a witness, which is checked afterwards.
Times are processor seconds, with the kernels compiled. The baseline is stopped after --cap
seconds, or --times as long as riskcert took if that is given; its ratio is then a lower bound.

With --large, the whole command `riskcert analyze` runs on each, and its peak memory is given too.
"""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from _measuring import options_parser, timed

from riskcert.classes import (
    FiniteClass,
    ShatteredTree,
    family,
    littlestone_dimension,
    shatters,
    shatters_tree,
    vc_dimension,
)
from riskcert.online import SOA, Adversary, play

INSTANCES = {
    "Littlestone": [
        *("intervals:256", "rectangles:24", "half-planes:16", "random:50000:200:0.1"),
        *("intervals:318", "conjunctions:16:3"),
    ],
    "VC": [
        *("random:512:64:0.5", "rectangles:14", "half-planes:14", "conjunctions:12:3"),
        *("random:1000:64:0.5", "rectangles:16"),
    ],
}
LARGE = ("intervals:700", "intervals:1413", "singletons:1000000")


class Baseline:
    """Big-integer masks, a memo, the cut by size, and the most even split first."""

    def __init__(self, matrix, seconds):
        self.deadline = time.process_time() + seconds
        octets = np.unique(np.packbits(matrix, axis=1), axis=0)
        rows = np.unpackbits(octets, axis=1, count=matrix.shape[1])
        packed = np.packbits(rows.T, axis=1, bitorder="little")
        self.columns = [int.from_bytes(column.tobytes(), "little") for column in packed]
        self.everyone = (1 << len(rows)) - 1

    def check_clock(self):
        if time.process_time() > self.deadline:
            raise TimeoutError

    def littlestone(self):
        @cache
        def tree(members, depth):
            if depth == 0:
                return ()
            if depth > 3:
                self.check_clock()
            size, need = members.bit_count(), 1 << (depth - 1)
            counts = ((members & column).bit_count() for column in self.columns)
            splits = [
                (abs(size - 2 * n), x) for x, n in enumerate(counts) if need <= n <= size - need
            ]
            for _, x in sorted(splits):
                ones = members & self.columns[x]
                parts = sorted((members ^ ones, ones), key=int.bit_count)
                if all(tree(part, depth - 1) is not None for part in parts):
                    return x, tree(members ^ ones, depth - 1), tree(ones, depth - 1)
            return None

        depth = self.everyone.bit_count().bit_length() - 1
        while tree(self.everyone, depth) is None:
            depth -= 1
        level, points = [tree(self.everyone, depth)], []
        for _ in range(depth):
            points += [node[0] for node in level]
            level = [child for node in level for child in node[1:]]
        return ShatteredTree(tuple(points))

    def vc(self):
        def extend(cells, candidates, left):
            if left == 0:
                return []
            if left > 2:
                self.check_clock()
            need, sized = 1 << (left - 1), sorted((cell.bit_count(), cell) for cell in cells)
            for size, cell in sized:
                candidates = [
                    x
                    for x in candidates
                    if need <= (cell & self.columns[x]).bit_count() <= size - need
                ]
                if len(candidates) < left:
                    return None
            for index, x in enumerate(candidates[: len(candidates) - left + 1]):
                column = self.columns[x]
                halves = [half for cell in cells for half in (cell & column, cell & ~column)]
                rest = extend(halves, candidates[index + 1 :], left - 1)
                if rest is not None:
                    return [x, *rest]
            return None

        size, best = self.everyone.bit_count(), []
        points = sorted(
            range(len(self.columns)), key=lambda x: abs(size - 2 * self.columns[x].bit_count())
        )
        while (larger := extend([self.everyone], points, len(best) + 1)) is not None:
            best = larger
        return best


SIDES = {
    "Littlestone": (littlestone_dimension, Baseline.littlestone, shatters_tree, lambda t: t.depth),
    "VC": (vc_dimension, Baseline.vc, shatters, len),
}


def matrix_of(name):
    kind, *sizes = name.split(":")
    if kind == "random":
        return np.random.default_rng(0).random((int(sizes[0]), int(sizes[1]))) < float(sizes[2])
    return family(name).matrix


def row(kind, name, options):
    (search, plain, check, size), matrix = SIDES[kind], matrix_of(name)
    result, seconds = timed(lambda: search(FiniteClass(matrix)))
    assert check(FiniteClass(matrix), result.witness)
    cap = options.times * seconds if options.times else options.cap
    try:
        witness, baseline = timed(lambda: plain(Baseline(matrix, cap)))
    except TimeoutError:
        comparison = f"> {cap:.0f} s | >= {cap / seconds:.1f}x"
    else:
        assert check(FiniteClass(matrix), witness)
        assert size(witness) == result.value
        comparison = f"{baseline:.1f} s | {baseline / seconds:.1f}x"
    shape = f"{matrix.shape[0]:,} x {matrix.shape[1]:,}"
    return f"| {kind} | {name} | {shape} | {result} | {seconds:.2f} s | {comparison} |"


def large_row(name):
    command = [sys.executable, "-m", "riskcert", "analyze", name, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        found = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    vc, littlestone = (
        " to ".join(map(str, sorted({found[kind]["lower"], found[kind]["upper"]})))
        for kind in ("vc", "littlestone")
    )
    size = f"{found['hypotheses']:,} x {found['points']:,}"
    cost = f"{usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss / 1024:,.0f} MB"
    return f"| {Path(name).name} | {size} | {vc} | {littlestone} | {cost} |"


def main():
    parser = options_parser(__doc__)
    parser.add_argument("instances", nargs="*", help="run only these")
    parser.add_argument("--cap", type=float, default=12)
    parser.add_argument("--times", type=float)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    if options.large:
        print("| Class | Size | VC | Littlestone | Time | Peak memory |\n|---|---|---|---|---|---|")
        for name in options.instances or LARGE:
            print(large_row(name), flush=True)
        return
    for search, *_ in SIDES.values():
        # Of a named family, a dimension may be known without the kernel that is to be timed.
        search(FiniteClass(matrix_of("random:64:16:0.5")))
    print("| Dimension | Class | Size | Value | riskcert | Baseline | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for kind, names in INSTANCES.items():
        for name in names:
            if name in (options.instances or names):
                print(row(kind, name, options), flush=True)
    intervals = family("intervals:128")
    game, seconds = timed(lambda: play(SOA(intervals), Adversary(intervals)))
    print(
        f"\nSOA against the adversary on intervals:128: {game.mistakes} mistakes, {seconds:.2f} s"
    )


if __name__ == "__main__":
    main()
