"""Charts of each model's difference from the baseline."""

from collections import defaultdict

from riskcert.certificate import Certificate
from riskcert.report.page.layout import MOST_ROWS, Chart, Row
from riskcert.report.slice_verdicts import slice_changes
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.phrases import slice_name
from riskcert.report.verdicts import Comparison

_TONES = {"better": "better", "no worse": "", "undecided": "open", "worse": "worse"}
_MOST_SLICE_CHARTS = 4


def difference_charts(certificate: Certificate) -> list[Chart]:
    """One chart for each metric, with a row for each model, around zero and the margin."""
    text, of_metric, charts = ComparisonText(certificate), defaultdict(list), []
    for each in text.listed:
        of_metric[each.metric].append(each)
    for compared in of_metric.values():
        first, margin = compared[0], text.found.margin
        about = text.units.title(first.metric) if first.slice else text.subject(first)
        rows = [
            _row(text, ", ".join(filter(None, [each.model, slice_name(each.slice)])), each)
            for each in compared
        ]
        line = f"the margin, {text.margin}", -margin if first.higher_is_better else margin
        caption = [_direction(text, first), *text.left_out()]
        caption += ["Each model's least welcome class is shown."] * bool(first.slice)
        title = f"Difference in {about} from the baseline {text.found.baseline!r}"
        charts.append(Chart(title, rows, " ".join(caption), line if margin else None))
    return charts


def slice_difference_charts(certificate: Certificate) -> list[Chart]:
    """The slices and classes on which a model provably differs from the baseline."""
    text, charts = ComparisonText(certificate), []
    for changes in slice_changes(certificate, MOST_ROWS // 2):
        if compared := changes.worse + changes.better:
            title = (
                f"Where {changes.model!r} differs from the baseline in "
                f"{text.units.title(changes.metric)}"
            )
            rows = [_row(text, slice_name(each.slice), each) for each in compared]
            caption = f"{_direction(text, compared[0])} {text.slice_counts(changes)}"
            charts.append(Chart(title, rows, caption))
    return charts[:_MOST_SLICE_CHARTS]


def _row(text: ComparisonText, label: str, each: Comparison) -> Row:
    return Row(label, text.seen(each), each.claim, text.units, each.verdict, _TONES[each.verdict])


def _direction(text: ComparisonText, each: Comparison) -> str:
    scale = ", in percentage points" * text.units.for_metric(each.metric).is_percent
    side = "right" if each.higher_is_better else "left"
    return f"The model's value minus the baseline's{scale}. To the {side} of zero is better."
