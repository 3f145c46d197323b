import re
from fractions import Fraction
from html import unescape

import numpy as np
import pandas as pd
import pytest

from riskcert import audit
from riskcert.report import comparisons, in_units, markdown, model_card, render, slice_changes
from riskcert.report.claims_table import claims_table
from riskcert.report.page.charts import main_charts
from riskcert.report.summary import summary
from riskcert.report.text.headline import headline

ROWS = np.arange(1000)
OLD = ROWS < 200
# Beside the baseline's 200 errors: 80 fewer; 10 others; 15 more; 30 more; 100 more.
LOSSES = {
    "old": OLD,
    "good": ROWS < 120,
    "same": (ROWS >= 10) & (ROWS < 210),
    "near": ROWS < 215,
    "open": ROWS < 230,
    "bad": ROWS < 300,
}
RATINGS = {"old": 1 + ROWS % 5, "new": np.minimum(1 + ROWS % 5 + (ROWS % 4 == 0), 5)}


@pytest.fixture(scope="module")
def models():
    return audit(losses=LOSSES, baseline="old")


@pytest.fixture(scope="module")
def rated():
    part = pd.DataFrame({"part": np.where(ROWS % 4 == 0, "raised", "kept")})
    return audit(correct=RATINGS, range=(1, 5), baseline="old", slices=part)


def views(certificate):
    made = [" ".join(summary(certificate)), model_card(certificate), render(certificate)]
    return [unescape(re.sub("</?b>", "", text)) for text in [*made, certificate._repr_html_()]]


def verdicts(certificate, margin=None):
    return {each.model: each.verdict for each in comparisons(certificate, margin)}


def test_each_verdict_is_reached(models):
    expected = {"good": "better", "same": "no worse", "near": "no worse", "open": "undecided"}
    assert verdicts(models, 0.035) == expected | {"bad": "worse"}
    assert verdicts(models)["near"] == "worse"
    assert verdicts(models)["same"] == "undecided"


def test_the_result_is_true_only_if_every_model_passes(models):
    assert [each.model for each in comparisons(models, 0.035).failing] == ["open", "bad"]
    bound = models.claim("error_difference", "bad").upper
    assert comparisons(models, bound)
    assert not comparisons(models, np.nextafter(bound, 0))


@pytest.mark.parametrize(("given", "verdict"), [("correct", "better"), ("losses", "worse")])
def test_a_rise_is_good_for_a_score_and_bad_for_a_loss(given, verdict):
    (found,) = comparisons(audit(**{given: RATINGS}, range=(1, 5), baseline="old"), 0.1)
    assert (found.verdict, found.observed) == (verdict, pytest.approx(0.2))
    assert 0.16 < found.lower < 0.2 < found.upper < 0.24


def test_a_rate_that_falls_is_worse_and_precision_is_named():
    answers = {"old": ROWS < 400, "new": ROWS < 300}
    claims = ["sensitivity", "precision", "per_class"]
    certificate = audit(ROWS < 400, answers, baseline="old", claims=claims, positive=True)
    found = comparisons(certificate, 0.02)
    assert {(c.metric, *c.slice.values()): c.verdict for c in found if c.metric != "error"} == {
        ("sensitivity",): "worse",
        ("class_error", "True"): "worse",
        ("class_error", "False"): "no worse",
    }
    lenient = comparisons(certificate, 0.9)
    assert (lenient.failing, lenient.uncompared, lenient.passed) == ((), ("precision",), False)
    assert all("precision is not compared" in text for text in views(certificate))


@pytest.mark.parametrize("margin", [-0.1, 1, np.nan, np.inf])
def test_a_margin_that_means_nothing_is_refused(models, margin):
    with pytest.raises(ValueError, match="margin must be"):
        comparisons(models, margin)


@pytest.mark.parametrize(("model", "margin"), [("open", 0.04), ("open", 0.02), ("same", 0.01)])
def test_the_estimated_rows_settle_it_and_a_third_of_them_do_not(model, margin):
    def compared(rows):
        spread = np.linspace(0, 1000, rows, endpoint=False).astype(int)
        losses = {name: LOSSES[name][spread] for name in ("old", model)}
        return comparisons(audit(losses=losses, baseline="old"), margin)[0]

    rows = compared(1000).rows_to_settle()
    assert compared(rows).verdict != "undecided" == compared(rows // 3).verdict


def test_equal_models_are_never_settled_without_a_margin():
    twins = audit(losses={"old": OLD, "new": OLD}, baseline="old")
    assert comparisons(twins)[0].rows_to_settle() is None
    assert "give a margin above 0" in " ".join(summary(twins))
    assert comparisons(twins, 0.004)


def test_every_view_leads_with_the_comparison_in_the_users_terms(rated):
    sentence = headline(rated).sentence
    assert "'new' is better than the baseline 'old': its mean score" in sentence
    assert "is higher by 0.16" in sentence
    assert summary(rated)[0] == sentence
    assert all(sentence in text for text in views(rated))
    assert "Difference in mean score" in render(rated)


def test_slices_that_provably_differ_are_named(rated):
    (changes,) = slice_changes(rated)
    assert (changes.total, changes.worse, changes.better[0].slice) == (2, (), {"part": "raised"})
    assert "better where part = 'raised': higher by 0." in " ".join(summary(rated))


def test_the_chart_holds_zero_and_puts_the_margin_on_the_worse_side(rated):
    gated = rated.with_record(request={"margin": 0.1})
    (chart,) = main_charts(gated)
    assert chart.reference == ("the margin, 0.1", -0.1)
    assert chart.limits[0] <= -0.1 < chart.rows[0].shown.upper <= chart.limits[1]
    assert "0" in dict(chart.ticks).values()


def test_markdown_has_a_row_for_each_verdict_and_names_stay_text():
    name = "a|b <img> *c* @team #12 www.example.org\n# d"
    text = markdown(audit(losses={"old": OLD, name: LOSSES["bad"]}, baseline="old"), 0.02)
    rows = [re.split(r"(?<!\\)\|", line) for line in text.splitlines() if line.startswith("|")]
    assert [len(row) for row in rows] == [10] * 3
    assert [cell.strip() for cell in rows[2][3:7]] == [
        "**worse**",
        "30.0%",
        "20.0%",
        "+10.0 points",
    ]
    assert not re.search(r"<img|\*c\*|@team|#12|www\.|^#", text, re.MULTILINE)
    assert "The margin is missed" in text


@pytest.mark.parametrize("given", ["correct", "losses"])
@pytest.mark.parametrize("limits", [(1, 5), (-3, 0.1), (0, 1e7), (1e-4, 3e-4), (1000, 1001)])
def test_a_range_is_reported_in_its_units_and_rounded_outward(given, limits):
    values = np.linspace(*limits, 7)[ROWS[:50] % 5 + 1]
    certificate = audit(**{given: values}, range=limits)
    claim, (low, high) = certificate.claim(), map(Fraction, limits)
    shown, reach = in_units(certificate, claim), Fraction(claim.upper) * (high - low)
    assert shown.observed == pytest.approx(values.mean())
    sign, words = (-1, "at least") if given == "correct" else (1, "at most")
    exact, bound = (high - reach, shown.lower) if given == "correct" else (low + reach, shown.upper)
    for text in views(certificate):
        printed = re.search(rf"mean \w+ of .*? is {words} (-?[\d,.]*\d)", text)[1]
        loose = sign * (Fraction(printed.replace(",", "")) - Fraction(bound))
        assert sign * (Fraction(bound) - exact) >= 0 <= loose < (high - low) / 500


def test_the_table_is_in_the_users_units(rated):
    table = claims_table(rated).query("slice == '' and model == 'new'").set_index("measure")
    assert table["observed"].to_dict() == pytest.approx(
        {"mean score": 3.2, "difference in mean score": 0.2}
    )
    assert table.loc["mean score", ["lower", "upper"]].tolist() == pytest.approx(
        [3.06, 5], abs=0.05
    )
    assert table.loc["difference in mean score", "verdict"] == "better"


def test_marks_of_right_and_wrong_are_compared_as_a_score():
    (found,) = comparisons(audit(correct={"old": ~OLD, "new": ~LOSSES["good"]}, baseline="old"))
    assert (found.verdict, found.observed) == ("better", pytest.approx(0.08))
