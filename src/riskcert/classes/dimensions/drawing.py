"""A shattered tree as an SVG picture."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from riskcert._util.arguments import whole_number
from riskcert._util.text import printable
from riskcert.classes.dimensions.witnesses import ShatteredTree, leaves_reached
from riskcert.classes.hypotheses.finite import FiniteClass

DRAWN_LEVELS = 6
_ROW, _CHARACTER, _GAP, _MARGIN, _HEAD, _LONGEST = 26, 7.3, 48, 16, 76, 40
_TEXT_COLOUR, _BOX_COLOUR = "#1c2430", "#eef2f7"
_EDGES = ({"stroke": "#b45309", "stroke-dasharray": "5 3"}, {"stroke": "#1d4ed8"})


def tree_svg(
    hypotheses: FiniteClass, tree: ShatteredTree, name: str = "", levels: int = DRAWN_LEVELS
) -> str:
    """Draw the tree from left to right, with a hypothesis that agrees with each path.

    A tree deeper than ``levels`` is cut off there, and says what lies beyond.
    """
    levels = min(tree.depth, whole_number(levels, "levels", 1))
    points = [_shown(hypotheses.points[point]) for point in tree.points[: 2**levels - 1]]
    leaves = _leaf_texts(hypotheses, tree, levels)
    title = f"{_shown(name)}: a" if name else "A"
    title += f" shattered tree of depth {tree.depth}"
    legend = "Boxes are points. Dashed, upwards: label 0. Solid, downwards: label 1."
    if levels < tree.depth:
        ends = f"The first {levels} of its {tree.depth} levels are drawn."
    else:
        ends = "Each path ends at a hypothesis that gives its points those labels."
    box = _CHARACTER * max(map(len, points), default=0) + 16
    width = max(
        levels * (box + _GAP) + _CHARACTER * max(map(len, leaves)), _CHARACTER * len(legend)
    )
    size = f"{width + 2 * _MARGIN:.0f}", str(_HEAD + _ROW * len(leaves) + _MARGIN)
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=size[0], height=size[1])
    svg.attrib |= {"viewBox": f"0 0 {' '.join(size)}", "font-family": "monospace"}
    SubElement(svg, "title").text = title
    SubElement(svg, "rect", width="100%", height="100%", fill="white")
    _text(svg, _MARGIN, 20, title).set("font-weight", "bold")
    _text(svg, _MARGIN, 40, legend)
    _text(svg, _MARGIN, 58, ends)

    def place(node: int) -> tuple[float, float]:
        level = (node + 1).bit_length() - 1
        rows = (node + 1.5 - 2**level) * 2 ** (levels - level)
        return _MARGIN + level * (box + _GAP), _HEAD + _ROW * rows

    for node, name in enumerate(points):
        x, y = place(node)
        for label in (0, 1):
            _edge(svg, (x + box, y), place(2 * node + 1 + label), label)
        frame = {"x": f"{x:.1f}", "y": f"{y - 10:.1f}", "width": f"{box:.1f}", "height": "20"}
        SubElement(svg, "rect", frame, rx="5", fill=_BOX_COLOUR, stroke=_TEXT_COLOUR)
        _text(svg, x + box / 2, y, name).set("text-anchor", "middle")
    for leaf, name in enumerate(leaves):
        x, y = place(len(points) + leaf)
        _text(svg, x + 4, y, name)
    return tostring(svg, encoding="unicode") + "\n"


def _leaf_texts(hypotheses: FiniteClass, tree: ShatteredTree, levels: int) -> list[str]:
    if tree.depth > levels:
        return [f"a subtree of depth {tree.depth - levels}"] * 2**levels
    rows = np.unique(leaves_reached(hypotheses, tree), return_index=True)[1]
    if len(rows) != 2**tree.depth:
        raise ValueError("The class does not shatter this tree.")
    return [_shown(hypotheses.name_of(row)) for row in rows]


def _shown(name: object) -> str:
    text = printable(" ".join(str(name).split()))
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def _text(svg: Element, x: float, y: float, text: str) -> Element:
    place = {"x": f"{x:.1f}", "y": f"{y + 4:.1f}"}
    element = SubElement(svg, "text", {"font-size": "12", **place}, fill=_TEXT_COLOUR)
    element.text = text
    return element


def _edge(svg: Element, start: tuple[float, float], end: tuple[float, float], label: int) -> None:
    (x0, y0), (x1, y1) = start, end
    middle = (x0 + x1) / 2
    curve = f"M{x0:.1f} {y0:.1f}C{middle:.1f} {y0:.1f} {middle:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"
    SubElement(svg, "path", {**_EDGES[label], "stroke-width": "1.5"}, d=curve, fill="none")
