"""``riskcert analyze``: the dimensions of a class, and what follows from them."""

import time
from pathlib import Path

from riskcert._util.atomic import write_file
from riskcert.cli._classes import Class, Edges, open_class
from riskcert.cli.destinations import check_new_file
from riskcert.cli.options import AS_FOUND, Delta, Force, Jobs, Json, Reading, Seed
from riskcert.cli.terminal import print_json, say_sentences


def analyze(
    hypotheses: Class,
    /,
    *,
    edges: Edges = False,
    time_limit: float = 60,
    memory: int = 1024,
    rounds: int | None = None,
    svg: Path | None = None,
    svg_depth: int = 6,
    delta: Delta = 0.05,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
    force: Force = False,
    reading: Reading = AS_FOUND,
) -> int:
    """Compute the VC and Littlestone dimensions of a class, its growth and its complexity.

    Example: riskcert analyze intervals:16 --svg tree.svg --svg-depth 4

    Parameters
    ----------
    time_limit
        Seconds in all, after which to settle for proven bounds as on Ctrl-C; inf for no limit.
    memory
        The cap on the search's memo, in megabytes.
    rounds
        Give the best possible mistake count for a game of this many rounds.
    svg
        Draw the shattered tree in this file.
    svg_depth
        How many levels of the tree to draw; 4 fit on a slide.
    """
    from riskcert._util.arguments import whole_number
    from riskcert.certificate.shares import check_delta
    from riskcert.classes import FiniteClass, analysis
    from riskcert.classes.dimensions.drawing import tree_svg
    from riskcert.classes.dimensions.search import deadline_after
    from riskcert.cli._analysis_text import document, sentences

    check_delta(delta)
    deadline = deadline_after(time_limit)
    whole_number(memory, "--memory", 0)
    whole_number(svg_depth, "--svg-depth", 1)
    whole_number(seed, "--seed", 0)
    whole_number(rounds or 0, "--rounds", 0)
    found = open_class(hypotheses, reading, edges)
    if svg is not None:
        check_new_file(svg, force, [hypotheses])
        if not svg.parent.is_dir():
            raise ValueError(f"There is no folder {svg.parent} for --svg; create it first.")
        if not isinstance(found, FiniteClass):
            raise ValueError(f"{hypotheses} is infinite; --svg needs a finite class.")
    # Reading counts, but must not leave a small class no time at all.
    left = max(min(time_limit, 0.5), deadline - time.monotonic())
    result = analysis.analyze(found, left, memory_mb=memory, random_state=seed, n_jobs=jobs)
    if svg is not None and isinstance(found, FiniteClass) and result.littlestone.witness:
        picture = tree_svg(found, result.littlestone.witness, Path(hypotheses).name, svg_depth)
        write_file(svg, picture.encode())
    if json:
        print_json(document(hypotheses, result, rounds, delta))
    else:
        drawn = [] if svg is None else ["", f"The shattered tree is drawn in {svg}."]
        say_sentences([*sentences(hypotheses, result, rounds, delta), *drawn])
    return 0
