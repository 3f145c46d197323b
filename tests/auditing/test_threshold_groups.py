"""Thresholds with groups, against rates that are known. A large delta makes failures visible."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from support.coverage import assert_covers, assert_misses_too_often
from support.known_groups import both_classes, easy_and_hard

from riskcert import Certificate, audit, bounds, choose_threshold
from riskcert.auditing.threshold.band import roc_band
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.auditing.threshold.plan import Target
from riskcert.auditing.threshold.point import operating_point
from riskcert.certificate import Claim
from riskcert.report.summary import summary

DELTA = 0.2
POPULATIONS = {"uneven": easy_and_hard(), "mixed": both_classes(), "tied": both_classes(step=1.0)}


def by_group(ill, scores, groups, target, seed):
    return operating_point(ill, scores, target, DELTA, groups=groups, seed=seed)


def simulate(population, rate, runs, choose=by_group):
    """Count the runs in which a claim fails, and give each claim's mean distance from the truth."""
    rng, slack = np.random.default_rng(2), []
    for seed in range(runs):
        point = choose(*population.draw(rng, 300), Target(rate, 0.8), seed)
        truth = population.rates(point.threshold)
        slack.append([truth[claim.metric] - claim.lower for claim in point.claims])
    return (np.array(slack) < 0).any(axis=1).sum(), np.mean(slack, axis=0)


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
@pytest.mark.parametrize("name", POPULATIONS)
def test_both_rates_hold_together_and_are_tight(name, rate):
    runs, known = (60, 0.08) if name == "tied" else (300, DELTA)
    failures, (of_target, of_other) = simulate(POPULATIONS[name], rate, runs)
    assert_covers(failures, runs, DELTA, rate=known)
    assert of_other < (0.21 if name == "uneven" else 0.13)
    if name != "tied":
        assert failures >= 0.4 * DELTA * runs
        assert of_target < 0.04


def every_row(ill, scores, groups, target, seed):
    return operating_point(ill, scores, target, DELTA)


def one_row_of_any_class(ill, scores, groups, target, seed):
    rows = one_row_per_group(np.arange(len(ill)), groups, seed)
    return operating_point(ill[rows], scores[rows], target, DELTA)


def last_row_of_each_class(ill, scores, groups, target, seed):
    rows = ~pd.DataFrame({"group": groups, "ill": ill}).duplicated(keep="last").to_numpy()
    return by_group(ill[rows], scores[rows], groups[rows], target, seed)


@pytest.mark.parametrize(
    ("name", "leaky"),
    [("uneven", every_row), ("uneven", one_row_of_any_class), ("mixed", last_row_of_each_class)],
)
def test_other_ways_to_pick_rows_fail_the_same_test(name, leaky):
    failures, _ = simulate(POPULATIONS[name], "sensitivity", 20, leaky)
    assert_misses_too_often(failures, 20, DELTA)


@pytest.mark.parametrize("name", ["uneven", "tied"])
def test_the_band_holds_at_every_cut_off_with_groups_counting_equally(name):
    population, rng = POPULATIONS[name], np.random.default_rng(3)

    def misses(band):
        truths = [population.rates(cut) for cut in band[0].evidence["threshold"][::8]]
        return any(
            not lower <= truth[family.metric] <= upper
            for family in band
            for truth, lower, upper in zip(
                truths, family.lower[::8], family.upper[::8], strict=True
            )
        )

    samples = [population.draw(rng, 200) for _ in range(30)]
    bands = [roc_band(y, s, DELTA, Fraction(1), g, seed) for seed, (y, s, g) in enumerate(samples)]
    assert_covers(sum(map(misses, bands)), 30, DELTA, rate=0.05)
    assert max(np.max(family.upper - family.lower) for family in bands[0]) < 0.36
    if name == "uneven":
        assert all(misses(roc_band(y, s, DELTA, Fraction(1))) for y, s, _ in samples[:3])


def test_the_guarantee_means_what_a_grouped_audit_measures():
    population, rng = POPULATIONS["uneven"], np.random.default_rng(4)
    ill, scores, groups = population.draw(rng, 1500)
    choice = choose_threshold(ill, scores, positive=True, sensitivity=0.85, groups=groups)
    rates = ("sensitivity", "specificity")
    said = choice.predict(population.score)
    seen = audit(population.ill, said, groups=population.patient, claims=rates, positive=True)
    for rate in rates:
        assert 0 < seen.claim(rate).observed - getattr(choice, rate) < 0.06
    assert choice.sensitivity >= 0.85


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_the_other_rate_leaves_out_the_chosen_group_and_pays_for_all(rate):
    ill, scores, groups = POPULATIONS["mixed"].draw(np.random.default_rng(5), 200)
    own, left_out = ill == (rate == "sensitivity"), 0
    for seed in range(5):
        point = operating_point(ill, scores, Target(rate, 0.8), 0.05, groups=groups, seed=seed)
        target, other = point.claims
        assert own[point.row]
        assert target.n == len(set(groups[own]))
        assert target.evidence["errors"] == bounds.allowed_errors(target.n, 0.2, target.delta)
        lost = pd.Series((scores >= point.threshold) != ill)[~own].groupby(groups[~own]).mean()
        means = lost.drop(groups[point.row], errors="ignore")
        left_out += len(lost) - len(means)
        bound = bounds.gaffke(*np.unique(means, return_counts=True), 0.005 / 200)
        assert (other.n, other.lower) == (len(means), pytest.approx(1 - bound, abs=1 / 1200))
    assert left_out


def test_the_split_of_delta_reads_no_class_size():
    ill, scores, groups = POPULATIONS["mixed"].draw(np.random.default_rng(6), 300)
    for labels in (ill, ill & (groups < 100), ill & (groups < 5), ill | (groups > 9)):
        point = operating_point(labels, scores, Target("sensitivity", 0.9), 0.05, groups=groups)
        assert [claim.share for claim in point.claims] == [Fraction(9, 10), Fraction(1, 10)]


def test_each_row_of_a_group_is_drawn_equally_often():
    groups = np.tile(np.arange(3000), 4)
    drawn = one_row_per_group(np.arange(3000, 12000), groups, seed=0)
    assert groups[drawn].tolist() == list(range(3000))
    assert np.bincount(drawn // 3000) == pytest.approx([0, 1000, 1000, 1000], abs=80)


def test_the_chosen_group_must_be_among_the_candidates():
    evidence = {"total": 1.5, "variance": 0.1, "n": 20, "candidates": 20}
    with pytest.raises(ValueError, match="candidates"):
        Claim.prove("error", "moment-betting-after-threshold/1", evidence, delta=0.05)


@pytest.mark.parametrize(("level", "needed"), [(0.9, 30), (0.95, 61), (0.99, 311)])
def test_many_rows_do_not_make_up_for_few_groups(level, needed):
    def choose(patients):
        rows = np.arange(patients * 20)
        return choose_threshold(rows % 2, rows, positive=1, sensitivity=level, groups=rows // 20)

    assert choose(needed).sensitivity >= level
    with pytest.warns(UserWarning, match="groups with a positive row; it takes 1 more"):
        assert choose(needed - 1).sensitivity < level


@pytest.mark.filterwarnings("ignore:A s")
@pytest.mark.parametrize("target", [{"sensitivity": 0.9}, {"specificity": 0.9}])
@pytest.mark.parametrize(("labels", "groups"), [([1] * 40, range(40)), ([0, 1] * 20, [7] * 40)])
def test_one_class_or_one_group_gives_a_weak_certificate(labels, groups, target):
    choice = choose_threshold(labels, range(40), positive=1, groups=groups, **target)
    assert min(choice.sensitivity, choice.specificity) == 0
    Certificate.from_json(choice.certificate.to_json()).verify()
    assert "no better than guessing" in " ".join(summary(choice.certificate))


@pytest.fixture
def visits(cli):
    ill, scores, groups = POPULATIONS["uneven"].draw(np.random.default_rng(7), 300)
    names = np.random.default_rng(8).permutation(300)[groups]
    frame = pd.DataFrame({"code": names, "y": np.where(ill, "ill", "well"), "score": scores})
    frame.to_csv("visits.csv", index=False)
    return frame


COMMAND = ("threshold", "visits.csv", "--truth", "y", "--score", "score", "--positive", "ill")
COMMAND += ("--sensitivity", 0.85)
IN_PYTHON = {"positive": "ill", "sensitivity": 0.85}


def test_the_command_agrees_with_python_and_replays(cli, visits):
    result = cli(*COMMAND, "--group", "code", "--attempts", 2, "--out", "run", "--json")
    names = "p" + visits.code.astype(str)
    choice = choose_threshold(visits.y, visits.score, groups=names, attempts=2, **IN_PYTHON)
    assert result.status == 0
    assert result.json["claims"] == json.loads(choice.certificate.to_json())["claims"]
    assert result.json["provenance"]["sample"]["groups"] == 300
    assert cli("verify", "run", "--data", "visits.csv").status == 0


def test_repeated_subjects_stop_the_command_until_they_are_accepted(cli, visits):
    stopped = cli(*COMMAND)
    assert stopped.status == 2
    assert "--group code" in stopped.err
    accepted = cli(*COMMAND, "--accept", "code", "--out", "run", "--json")
    assert [entry["column"] for entry in accepted.json["provenance"]["accepted"]] == ["code"]
    assert cli("verify", "run", "--data", "visits.csv").status == 0


def test_repeated_subjects_in_a_named_index_stop_python(visits):
    table = visits.set_index("code")
    with pytest.raises(ValueError, match="groups="):
        choose_threshold(table.y, table.score, **IN_PYTHON)
    assert choose_threshold(table.y, table.score, groups=table.index, **IN_PYTHON).met
    accepted = choose_threshold(table.y, table.score, accept="code", **IN_PYTHON)
    assert accepted.certificate.provenance["accepted"][0]["column"] == "code"


def test_unused_columns_may_repeat_a_name(cli, visits):
    clean = cli(*COMMAND, "--group", "code", "--json").json["claims"]
    notes = pd.DataFrame([["a", "1,5"]] * len(visits), columns=["note", "note"])
    pd.concat([visits, notes], axis=1).to_csv("visits.csv", index=False)
    assert cli(*COMMAND, "--group", "code", "--json").json["claims"] == clean


def test_a_row_without_a_label_needs_no_group(cli, visits):
    visits = visits.astype(object)
    visits.loc[1, ["y", "code"]] = "NA", ""
    visits.to_csv("visits.csv", index=False)
    assert "'NA' at line 3 " in cli(*COMMAND, "--group", "code").err
    assert cli(*COMMAND, "--group", "code", "--skip-unlabelled").status == 0
    visits.loc[5, "code"] = ""
    visits.to_csv("visits.csv", index=False)
    assert "blank at line 7 " in cli(*COMMAND, "--group", "code", "--skip-unlabelled").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--group", "y"), "--truth and --group both"),
        (("--group", "score"), "--score and --group both"),
        (("--group", "ward"), "'ward'"),
        (("--accept", "ward"), "'ward'"),
        (("--attempts", 0), "attempts"),
    ],
)
def test_bad_options_are_named(cli, visits, options, message):
    result = cli(*COMMAND, *options)
    assert result.status == 2
    assert message in result.err
