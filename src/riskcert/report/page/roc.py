"""The ROC band as an inline picture."""

import io
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, Family

# The page's own colours. Only fixed words are drawn: users' text belongs in the caption.
_BAND, _LINE, _INK, _MUTED = "#cfe2e9", "#17607a", "#1d2733", "#8793a0"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "riskcert",
    "font.size": 11,
    "axes.edgecolor": _MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}


def roc_picture(certificate: Certificate) -> str | None:
    """Give SVG markup, the same for the same certificate; None if it has no band."""
    band = {f.metric: f for f in certificate.families if "threshold" in f.evidence and len(f)}
    if not {"sensitivity", "specificity"} <= band.keys():
        return None
    # Imported here, since it takes longer than the rest of the page together.
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]):
        figure = Figure(figsize=(4.8, 4.6))
        axes = figure.add_axes((0.16, 0.12, 0.79, 0.85))
        _draw_band(axes, band["sensitivity"], band["specificity"])
        point = {claim.metric: claim.lower for claim in certificate.singles}
        if band.keys() <= point.keys():
            at = 1 - point["specificity"], point["sensitivity"]
            axes.plot(*at, "D", color=_INK, clip_on=False, label="guaranteed at the cut-off")
        _label(axes)
        markup = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(markup, format="svg", transparent=True, metadata=unsigned)
    return "<svg" + markup.getvalue().partition("<svg")[2]


def _draw_band(axes: Any, sensitivity: Family, specificity: Family) -> None:
    # Both rates are monotone, so between listed cut-offs each edge takes the outer step.
    worst = _staircase(1 - specificity.lower, sensitivity.lower, rises_first=False)
    best = _staircase(1 - specificity.upper, sensitivity.upper, rises_first=True)
    outline = np.hstack([worst, best[:, ::-1]])
    axes.fill(*outline, color=_BAND, linewidth=0, label="holds the true curve")
    observed = 1 - specificity.observed, sensitivity.observed
    axes.plot(*observed, color=_LINE, linewidth=1.6, clip_on=False, label="observed")
    axes.plot([0, 1], [0, 1], color=_MUTED, linewidth=1, linestyle="--", label="guessing")


def _staircase(x: np.ndarray, y: np.ndarray, rises_first: bool) -> np.ndarray:
    """Join points, given by rising cut-off, in steps from (0, 0) to (1, 1)."""
    x, y = (np.repeat([0.0, *values[::-1], 1.0], 2) for values in (x, y))
    return np.array([x[:-1], y[1:]] if rises_first else [x[1:], y[:-1]])


def _label(axes: Any) -> None:
    ticks = np.linspace(0, 1, 6)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Specificity", ylabel="Sensitivity")
    axes.set_xticks(ticks, [f"{1 - tick:.0%}" for tick in ticks])
    axes.set_yticks(ticks, [f"{tick:.0%}" for tick in ticks])
    axes.legend(loc="lower right", frameon=False, fontsize=10)
