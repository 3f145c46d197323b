"""Every view says what is proved, and no more."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from support.editing import FIXTURES

from riskcert import Certificate, Monitor, audit, choose_threshold
from riskcert.certificate.assumptions import assumptions
from riskcert.report.card import model_card
from riskcert.report.html import render
from riskcert.report.summary import summary
from riskcert.report.units import PLAIN

ROWS = np.arange(1000)
WARNING, ACCEPTED = "Column 'patient' is named like an id.", "Rows of one 'site' are independent."


def stored(name):
    return Certificate.from_json((FIXTURES / f"certificates/{name}.json").read_bytes())


def views(certificate):
    """The text of the summary, the card, the notebook view and the page."""
    markups = (model_card(certificate), certificate._repr_html_(), render(certificate))
    bare = (re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", markup) for markup in markups)
    return [" ".join(summary(certificate)), *(" ".join(unescape(text).split()) for text in bare)]


@pytest.mark.parametrize("name", ["holdout", "rules", "audit", "threshold", "monitor"])
def test_warnings_and_acceptances_stand_beside_the_headline(name, cli):
    accepted = [{"column": "site", "assumption": ACCEPTED}]
    certificate = stored(name).with_record(warnings=[WARNING], accepted=accepted, notes=["So."])
    Path("c.json").write_text(certificate.to_json())
    for text in (*views(certificate), " ".join(cli("verify", "c.json").out.split())):
        before, _ = text.split(f"Warning: {WARNING} Accepted on the user's word: {ACCEPTED}")
        assert "95% confidence" in before
        assert not re.search(r"So\.|guessing|assum|Checked|other model", before)
        assert "So." in text
    document = cli("verify", "c.json", "--json").json
    assert [document[key] for key in ("warnings", "accepted", "notes")] == [
        [WARNING],
        [ACCEPTED],
        ["So."],
    ]
    assert ACCEPTED in assumptions(certificate)


def test_an_acceptance_that_only_the_request_holds_is_shown():
    certificate = stored("scheme").with_record(request={"accept": ["site"]})
    assert all("user's word: Column 'site'" in text for text in views(certificate))


def test_no_model_is_called_the_best_and_each_shows_every_claim():
    models = {"approve_all": ROWS < 0, "useful": (ROWS < 45) | (ROWS > 930)}
    certificate = audit(ROWS < 50, models, claims=["sensitivity", "per_class"], positive=True)
    useful = certificate.claim("sensitivity", "useful").lower
    for text in views(certificate):
        text = text.replace("\\", "")
        assert "Of 2 models, 'approve_all' has the smallest bound on its error." in text
        assert "highest observed score, 95.0% right" in text
        assert f"at least {int(useful * 1000) / 10}%" in text
        assert "about the error alone, and not about the sensitivity" in text
        assert not re.search(r"best of \d|the best model|is the best", text)


def test_the_highest_scorer_is_named_when_another_has_the_smallest_bound():
    scores = {"steady": np.full(1000, 0.8), "erratic": np.where(ROWS < 805, 0.999, 0.001)}
    for text in views(audit(correct=scores)):
        assert "'steady' has the smallest bound" in text
        assert "highest observed mean score, 0.804, is that of 'erratic'" in text


def test_equal_bounds_are_called_a_tie():
    text = summary(audit(losses={"a": ROWS < 100, "b": ROWS >= 900}))[0]
    assert text.endswith("on its error, tied with 'b'.")


def test_a_verdict_on_slices_names_its_metric():
    # Both halves err on 20%: one only by false alarms, the other only by misses.
    truth, first = ROWS % 2 == 0, ROWS < 500
    wrong = (ROWS % 10 < 4) & (truth != first)
    certificate = audit(truth, truth != wrong, slices=first, claims="specificity", positive=True)
    said = views(certificate)
    assert "none has a provably higher error than overall" in said[0]
    for text in said:
        assert "specificity for 'True' is lower where slice = 'True' than where" in text
        assert "provably worse" not in text.lower()


@pytest.mark.parametrize(
    ("name", "is_sign_test"), [("audit", True), ("audit-groups", False), ("audit-scores", False)]
)
def test_a_paired_claim_has_the_sentence_of_its_own_theorem(name, is_sign_test):
    page = views(stored(name))[-1]
    assert ("Where just one of the two is wrong" in page) == is_sign_test
    assert ("(1 + the first model's loss - its rival's) / 2" in page) != is_sign_test


def test_tied_scores_show_the_rate_that_was_observed():
    scores = np.r_[np.arange(500) % 10 + 1, np.arange(500) % 4 + 1]
    choice = choose_threshold(ROWS < 500, scores, positive=True, sensitivity=0.9)
    certificate = choice.certificate
    assert (choice.threshold, certificate.claim("sensitivity").evidence["errors"] > 0) == (1, True)
    assert certificate.to_dict()["claims"][0]["observed"] == certificate.to_frame().observed[0] == 1
    for text in views(certificate):
        assert re.search(r"(was|observed:) 100% on 500|500 of 500", text)


def test_a_stored_planned_rate_is_shown_as_the_observed_one():
    certificate = stored("threshold")
    assert json.loads(certificate.to_json())["claims"][0]["observed"] == pytest.approx(78 / 88)
    assert certificate.claim("specificity").observed == pytest.approx(85 / 88)
    assert all("96.6%" in text and "88.6%" not in text for text in views(certificate))


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
@pytest.mark.parametrize("tied", [6, 0, -2.5])
def test_a_cut_off_just_above_a_score_is_printed_as_above_it(kind, tied):
    scores = np.where(ROWS < 500, 9, tied).astype(kind)
    certificate = choose_threshold(ROWS < 500, scores, positive=True, specificity=0.9).certificate
    assert f"when the score is > {tied}," in summary(certificate)[0]


def test_a_cut_off_on_one_row_of_each_group_does_not_say_that_groups_count_equally():
    path = FIXTURES / "runs/grouped-sensitivity/certificate.json"
    for text in views(Certificate.from_json(path.read_bytes())):
        assert "groups do not count equally" in text
        assert "counts once" not in text


@pytest.mark.parametrize(
    ("name", "rows"),
    [("scheme", "239 training rows"), ("margin", "3,000 training rows"), ("groups", "36 groups")],
)
def test_an_error_on_training_rows_does_not_pass_for_a_test(name, rows):
    assert all(f" on {rows}" in text for text in views(stored(name)))


def test_no_view_hides_an_alarm_that_waits_for_a_label():
    certificate = Monitor(limit=0.1).certificate.with_record(alarm_waits=True)
    assert all("would raise the alarm" in text for text in views(certificate))


@pytest.mark.parametrize("name", ["audit", "threshold", "rules"])
def test_a_summary_says_how_many_runs_it_pays_for(name):
    assert "--attempts K" in summary(stored(name))[-1]
    assert "pays for 4 runs" in summary(stored(name).as_one_of(4, 0.2))[-1]


@pytest.mark.parametrize(
    ("lower", "upper", "sizes"),
    [
        (0.1239, 0.4561, ("12.3", "45.7")),
        (-0.4561, -0.1239, ("45.7", "12.3")),
        (-0.1231, 0.4561, ("12.4", "45.7")),
    ],
)
def test_the_sizes_of_a_difference_are_rounded_outward(lower, upper, sizes):
    assert PLAIN.sizes(lower, upper) == sizes
