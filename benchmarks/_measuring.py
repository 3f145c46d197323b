"""What the benchmarks share: their options, tables, clock and printed rows."""

import argparse
import time


def options_parser(description):
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def folder_tables(folder):
    # A peer's interpreter imports this module too, and may lack pandas.
    import pandas as pd

    return {path.name.split(".")[0]: pd.read_csv(path) for path in sorted(folder.glob("*.csv*"))}


def timed(work, *arguments, repeats=1, clock=time.process_time):
    """The result of the work, and the least time of some runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = work(*arguments)
        times.append(clock() - start)
    return result, min(times)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*columns):
    print_row(*columns)
    print_row(*["---"] * len(columns))
