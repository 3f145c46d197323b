import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcert import Certificate, Monitor, bounds
from riskcert.certificate import CertificateError
from riskcert.report.html import render

STORED = Path(__file__).parents[1] / "fixtures"
LIMITS = {"error": 0.12, "sensitivity": 0.8, "selection_rate": (0.05, 0.3)}
LABELS = ("--truth", "y", "--prediction", "p")
WATCH = (*LABELS, "--positive", "1", "--limit", "sensitivity=0.8", "--claim", "precision")


def silenced(rows=3000, at=2000, seed=0):
    """Labels of a model that stops flagging, whereupon its error falls from 8% to 5%."""
    rng = np.random.RandomState(seed)
    truth = rng.random(rows) < 0.05
    flagged = rng.random(rows) < np.where(truth, 0.9, 0.08)
    flagged[at:] = False
    return truth.astype(int), flagged.astype(int)


def log(seed=0):
    truth, flagged = silenced(seed=seed)
    ids = np.arange(len(truth)) + 10**6 * (seed + 1)
    return pd.DataFrame({"id": ids, "y": truth, "p": flagged}).astype(str)


def test_a_model_that_stops_flagging_raises_the_alarm_though_its_error_falls():
    truth, flagged = silenced()
    monitor = Monitor(limit=LIMITS, positive=1).update_labels(truth, flagged)
    assert monitor.recent.observed < np.mean(truth[:2000] != flagged[:2000])
    assert monitor.alarms.keys() == {"sensitivity", "selection_rate"}
    assert all(2000 < row < 2500 for row in monitor.alarms.values())
    monitor.certificate.verify()
    page = render(monitor.certificate)
    assert "So the sensitivity is at most" in page
    assert "the limit, 80%" in page


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("sensitivity", 0.7),
        ("specificity", 0.7),
        ("precision", 0.7),
        ("npv", 0.7),
        ("selection_rate", (0.7, None)),
        ("selection_rate", (0.05, 0.25)),
    ],
)
def test_the_alarm_comes_at_the_first_row_that_proves_it_in_any_batches(name, limit):
    truth, flagged = np.random.default_rng(1).integers(2, size=(2, 400))

    def after(*ends):
        monitor = Monitor(limit={name: limit}, positive=1)
        for rows in np.split(np.arange(ends[-1]), ends[:-1]):
            monitor.update_labels(truth[rows], flagged[rows])
        return Monitor.from_json(monitor.to_json())

    row = after(400).alarms[name]
    assert after(*sorted([1, 33, row - 1, row, 400])).to_json() == after(400).to_json()
    before, (floor, ceiling) = after(row - 1), after(row).limits[name]
    stretches = [before.over_last(rows, name) for rows in range(1, row, 16)]
    assert all(c.upper >= floor and c.lower <= (ceiling or 1) for c in stretches)
    after(row).certificate.verify()


def test_each_rate_counts_its_own_rows_and_spends_its_own_part():
    truth, answers = ["a"] * 60 + ["b"] * 40, ["a"] * 50 + ["b"] * 30 + ["a"] * 15 + [None] * 5
    names = ["sensitivity", "specificity", "precision", "npv", "selection_rate"]
    monitor = Monitor(0.06, claims=names, positive="a").update_labels(truth, answers)
    found = [(c.n, c.observed) for c in map(monitor.average, names)]
    assert np.allclose(found, [(60, 5 / 6), (40, 0.5), (70, 5 / 7), (30, 2 / 3), (100, 0.65)])
    needed = 1 - bounds.martingale_mixture(10, 60, bounds.DEFAULT_ETAS, 0.06 / 6 / 4)
    assert monitor.average("sensitivity").lower == pytest.approx(needed)


def test_intervals_cover_drifting_rates_together_and_are_tight():
    rng, misses, widths = np.random.default_rng(2), 0, []
    share, found = np.linspace(0.1, 0.6, 1500), np.linspace(0.95, 0.5, 1500)
    selected = share * found + (1 - share) * 0.1
    for _ in range(25):
        truth = rng.random(1500) < share
        flagged = rng.random(1500) < np.where(truth, found, 0.1)
        chances = {
            "sensitivity": found[truth],
            "precision": (share * found / selected)[flagged],
            "selection_rate": selected,
        }
        monitor, missed = Monitor(0.2, claims=list(chances), positive=True), False
        for rows in np.split(np.arange(1500), 2):
            monitor.update_labels(truth[rows], flagged[rows])
            for name, chance in chances.items():
                for claim in monitor.average(name), monitor.over_last(100, name):
                    mean = chance[claim.evidence["start"] :][: claim.n].mean()
                    missed |= not claim.lower <= mean <= claim.upper
        misses += missed
        widths.append(monitor.average("sensitivity").upper - monitor.average("sensitivity").lower)
    assert misses <= 5
    assert np.mean(widths) < 0.16


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--claim sensitivity", "positive label go together"),
        ("--positive 1", "positive label go together"),
        ("--claim f1 --positive 1", "can watch"),
        ("--claim sensitivity --positive yes", "has not occurred"),
        ("--claim sensitivity --claim npv --positive 1 --limit 0.8", "which claim"),
        ("--positive 1 --limit sensitivity=80", "below 1"),
        ("--positive 1 --limit sensitivity=", "--limit takes"),
        ("--positive 1 --limit selection_rate=0.1", "two ends"),
        ("--positive 1 --limit selection_rate=0.3,0.1", "must come first"),
        ("--limit 0.1 --limit error=0.2", "twice"),
    ],
)
def test_unclear_options_stop_and_leave_no_state(cli, options, words):
    log()[:200].to_csv("log.csv", index=False)
    result = cli("monitor", "log.csv", *LABELS, "--state", "state.json", *options.split())
    assert (result.status, words in result.err, Path("state.json").exists()) == (2, True, False)


def test_rates_say_what_they_assume_of_pending_labels(cli):
    rows = log()[:200]
    rows.assign(y=rows.y.mask(rows.index == 199, "")).to_csv("log.csv", index=False)
    said = cli("monitor", "log.csv", *WATCH).out
    assert "unrelated to the label and the answer" in " ".join(said.split())


def test_rates_need_labels():
    with pytest.raises(ValueError, match="update_labels"):
        Monitor(claims="npv", positive=1).update([0, 1])
    with pytest.raises(ValueError, match="no label at position 1"):
        Monitor(claims="npv", positive=1).update_labels([1, None], [1, 1])


@pytest.mark.parametrize("labels", [[1, "nan"], ["0", " ?"], ["ill", "NA"], ["ill", "N/A"]])
def test_a_mark_for_no_label_is_not_matched_by_the_same_prediction(labels):
    with pytest.raises(ValueError, match=r"no label at position 1.* another name"):
        Monitor().update_labels(labels, labels)
    assert Monitor().update_labels(["mild", "none"], ["mild", "none"]).observed == 0


def test_late_labels_and_rotation_count_each_row_once(cli):
    first, second, resume = log(), log(1), ("monitor", "log.csv", "--state", "state.json")
    first.assign(y=first.y.mask(first.index == 1500, "")).to_csv("log.csv", index=False)
    assert "would raise the alarm" in cli(*resume, *WATCH).err
    first.to_csv("log.csv", index=False)
    result = cli(*resume, *LABELS, "--out", "run")
    assert (result.status, "the sensitivity for '1' over positive rows" in result.out) == (1, True)
    assert cli("verify", "run", "--data", "log.csv").status == 0
    for change in ("--claim npv", "--limit sensitivity=0.7", "--positive 0"):
        assert "was started with" in cli(*resume, *LABELS, *change.split()).err
    pd.concat([first[-100:], second]).to_csv("log.csv", index=False)
    assert "has counted" in cli(*resume, *WATCH, "--new-rows").err
    second.to_csv("log.csv", index=False)
    cli(*resume, *WATCH, "--new-rows")
    both = pd.concat([first, second])
    whole = Monitor(limit={"sensitivity": 0.8}, claims="precision", positive="1")
    stored = Monitor.from_json(Path("state.json").read_text())
    assert stored.to_json() == whole.update_labels(both.y, both.p).to_json()


def test_a_stored_state_with_rates_resumes_and_its_certificate_verifies():
    truth, flagged = silenced()
    resumed = Monitor.from_json((STORED / "monitor_state_3.json").read_text())
    resumed.update_labels(truth[resumed.n :], flagged[resumed.n :])
    stored = Certificate.from_json((STORED / "certificates" / "monitor-rates.json").read_text())
    stored.verify()
    assert [c.evidence for c in resumed.certificate.claims] == [c.evidence for c in stored.claims]
    assert json.loads(resumed.to_json())["format"] == 3


def test_a_certificate_cannot_hide_a_rate_or_take_its_share():
    certificate = Monitor(limit=LIMITS, positive=1).update_labels(*silenced()).certificate
    kept = tuple(claim for claim in certificate.singles if "sensitivity" not in claim.metric)
    with pytest.raises(CertificateError, match="missing"):
        replace(certificate, singles=kept).verify()
    first, rate, *rest = certificate.singles
    greedy = rate.proved_at(certificate.delta, rate.share * 3)
    with pytest.raises(CertificateError, match="sets aside"):
        replace(certificate, singles=(first, greedy, *rest)).verify()
