import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from support import known_scores as known
from support.coverage import assert_covers

from riskcert import Certificate, CertificateError, audit, choose_threshold
from riskcert.auditing.batch import rows
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.report.summary import summary

TABLE = known.risk_table()
ALL = ["auc", "brier", "calibration"]


def audited(table=TABLE, models="new", **settings):
    settings = {"claims": ALL, "positive": "ill"} | settings
    bins = [0.2, 0.5] if "calibration" in settings["claims"] else None
    return audit(table["y"], scores=table[models], **{"bins": bins} | settings)


def test_scores_alone_give_their_claims_and_bins_and_no_error():
    certificate, is_ill = audited(), TABLE["y"] == "ill"
    certificate.verify()
    assert [claim.metric for claim in certificate.singles] == ALL
    assert certificate.claim("auc").observed == pytest.approx(roc_auc_score(is_ill, TABLE["new"]))
    brier = brier_score_loss(is_ill, TABLE["new"])
    assert certificate.claim("brier").observed == pytest.approx(brier)
    top, inside = certificate.select("positive_rate")[-1], TABLE["new"] >= 0.5
    assert (top.n, top.observed) == (inside.sum(), pytest.approx(is_ill[inside].mean()))
    assert top.evidence["predicted"] == pytest.approx(TABLE["new"][inside].mean(), abs=1e-4)
    assert sum(each.share for each in certificate.claims_and_families) == 1
    text = " ".join(summary(certificate))
    assert "in these bins" in text
    assert f"{is_ill.mean():.1%} are 'ill'" in text


@pytest.mark.parametrize("kind", [np.float64, np.float32, "Float32", "float32[pyarrow]"])
def test_a_cutoff_gives_the_claims_of_its_labels_in_either_direction(kind):
    settings = {"claims": ["error", "sensitivity", "precision", "per_class"], "positive": "ill"}
    old = TABLE["old"]
    assert (old == 0.35).any()
    labels = audit(TABLE["y"], np.where(old >= 0.35, "ill", "well"), **settings)
    for sign in 1, -1:
        scores = (sign * old).astype(kind)
        cut = audit(
            TABLE["y"], scores=scores, cutoff=sign * 0.35, lower_is_positive=sign < 0, **settings
        )
        cut.verify()
        assert [c.evidence for c in cut.claims] == [c.evidence for c in labels.claims]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_cutoff_just_above_tied_scores_leaves_them_out_and_says_so(kind):
    scores, cutoff = np.repeat([0.5, 0.75], 20).astype(kind), np.nextafter(0.5, 1)
    certificate = audit([0] * 20 + [1] * 20, scores=scores, positive=1, cutoff=cutoff)
    assert certificate.claim("error").observed == 0
    assert "at least 0.5000000000000001 predicts" in " ".join(summary(certificate))


@pytest.mark.parametrize(("metric", "field"), [("auc_gap", "rarer"), ("calibration_gap", "bins")])
def test_a_gap_must_rest_on_the_sizes_of_its_slices(metric, field):
    rng = np.random.default_rng(0)
    y, scores, site = rng.random(60) < 0.3, rng.random(60), np.tile(["a", "b"], 30)
    claims = [metric.removesuffix("_gap")]
    honest = audit(y, scores=scores, positive=True, claims=claims, slices={"site": site})

    def forged(claim):
        own = {**claim.evidence["own"], field: 1}
        return replace(claim, evidence={**claim.evidence, "own": own}).proved_at(0.05, claim.share)

    singles = tuple(forged(c) if c.metric == metric else c for c in honest.singles)
    with pytest.raises(CertificateError, match="does not fit the slices"):
        replace(honest, singles=singles).verify()


def test_rows_without_a_label_must_not_be_missing_because_of_their_score():
    gaps = TABLE.assign(y=TABLE["y"].mask(TABLE["new"] < 0.1))
    condition = "unrelated to that label, and to the model's answer or score"
    assert condition in " ".join(summary(audited(gaps, claims=["auc"], skip_unlabelled=True)))
    assert condition not in " ".join(summary(audited(claims=["auc"], skip_unlabelled=True)))


def test_where_lower_is_positive_the_probability_is_one_minus_the_score():
    flipped = audited(TABLE.assign(new=(1 - TABLE["new"]).round(3)), lower_is_positive=True)
    assert flipped.singles == audited().singles


def test_predictions_may_come_with_scores():
    labels = np.where(TABLE["old"] > 0.5, "ill", "well")
    both = audit(TABLE["y"], labels, scores=TABLE["new"], positive="ill")
    assert both.claim("error").observed == pytest.approx(np.mean(labels != TABLE["y"]))
    assert both.claim("auc").observed == audited(claims="auc").claim("auc").observed


@pytest.mark.parametrize("is_grouped", [False, True])
def test_batches_and_partitions_change_nothing(is_grouped, monkeypatch):
    dask = pytest.importorskip("dask.dataframe")
    table = TABLE.assign(person=np.arange(len(TABLE)) % 151)

    def run(frame):
        groups = frame["person"] if is_grouped else None
        return audited(frame, ["new", "old"], slices=frame[["site"]], groups=groups, baseline="old")

    whole = run(table)
    whole.verify()
    assert run(dask.from_pandas(table, npartitions=3)) == whole
    monkeypatch.setattr(rows, "_ROWS_A_PIECE", 170)
    assert run(table) == whole
    assert whole.claim("brier_difference", "new").observed < 0
    assert whole.claim("auc", "new").n == (151 if is_grouped else 600)


def test_slices_and_gaps_have_the_values_of_their_rows():
    certificate = audited(slices=TABLE["site"], reference="south")
    certificate.verify()
    alone = {site: audited(part) for site, part in TABLE.groupby("site")}
    for metric in ALL:
        north, south = (alone[site].claim(metric).observed for site in ("north", "south"))
        (sliced,) = certificate.select(metric, slice={"site": "north"})
        (gap,) = certificate.select(f"{metric}_gap")
        assert (sliced.observed, gap.observed) == pytest.approx((north, north - south), abs=1e-8)
        assert gap.lower < 0 < gap.upper


def test_copies_within_a_group_add_no_confidence():
    copied = TABLE.loc[TABLE.index.repeat(3)]
    grouped = audited(copied.reset_index(drop=True), groups=copied.index.to_numpy())
    for metric in ALL:
        once, claim = audited().claim(metric), grouped.claim(metric)
        assert (claim.lower, claim.upper) == pytest.approx((once.lower, once.upper), abs=1e-6)


@pytest.mark.parametrize("metric", ["auc", "calibration"])
def test_copies_within_a_group_add_no_confidence_in_a_slice_or_a_gap(metric):
    copied = TABLE.loc[TABLE.index.repeat(1 + TABLE.index % 4)]
    people, copied = copied.index.to_numpy(), copied.reset_index(drop=True)
    asked = {"claims": [metric], "reference": "south"}
    grouped = audited(copied, slices=copied["site"], groups=people, **asked)
    once = audited(slices=TABLE["site"], **asked)
    grouped.verify()
    for site, size in TABLE["site"].value_counts().items():
        (own,), (plain,) = (each.select(metric, slice={"site": site}) for each in (grouped, once))
        assert (own.n, own.lower, own.upper) == (size, plain.lower, plain.upper)
    own, plain = (each.select(f"{metric}_gap")[0].evidence for each in (grouped, once))
    assert (own["own"], own["other"], own["apart"]) == (plain["own"], plain["other"], False)


@pytest.mark.parametrize("metric", ["auc", "calibration"])
def test_a_group_at_several_levels_counts_at_that_of_its_one_drawn_row(metric):
    people = np.arange(len(TABLE)) // 4
    certificate = audited(claims=[metric], slices=TABLE["site"], groups=people)
    certificate.verify()
    drawn = TABLE.iloc[one_row_per_group(np.arange(len(TABLE)), people, seed=0)]
    assert len(drawn) == certificate.claim(metric).n == 150
    for site, part in drawn.groupby("site"):
        (sliced,) = certificate.select(metric, slice={"site": site})
        alone = audited(part, claims=[metric]).claim(metric)
        assert (sliced.n, sliced.observed) == (len(part), pytest.approx(alone.observed))


def test_the_brier_score_and_the_bins_cover_and_are_tight():
    rng, misses, margins = np.random.default_rng(0), 0, []
    for _ in range(95):
        y, p = known.graded(rng, 300)
        claim = audit(y, scores=p, positive=True, claims="brier", delta=0.4).claim("brier")
        misses += claim.upper < known.BRIER
        margins.append((claim.upper - claim.observed) / np.std((y - p) ** 2) * 300**0.5)
    assert_covers(misses, 95, 0.4)
    assert 0.253 < np.mean(margins) < 0.45
    y, p = known.graded(rng, 4000)
    bins = audit(y, scores=p, positive=True, claims="calibration").select("positive_rate")
    for claim, rate in zip([each for each in bins if each.n], known.RATES, strict=True):
        assert rate - 0.08 < claim.lower < rate < claim.upper < rate + 0.08


def test_one_class_or_a_tiny_one_gives_a_weak_bound():
    alone = audit([1, 1, 1], scores=[0.2, 0.5, 0.9], positive=1, claims=ALL)
    tiny = audit([1] + [0] * 50, scores=range(51, 0, -1), positive=1)
    for certificate in alone, tiny:
        certificate.verify()
        assert certificate.claim("auc").lower <= 0.05
    assert "two classes" in " ".join(summary(alone))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scores": [0.1, 1.5, 0.3], "claims": "brier"}, "1.5 at position 1.*from 0 to 1"),
        ({"scores": [0.1, None, 0.3], "skip_unlabelled": True}, "position 1.*finite number"),
        ({"claims": "sensitivity"}, "--cutoff"),
        ({"positive": None}, "Name the positive"),
        ({"cutoff": float("nan")}, "finite"),
        ({"claims": "calibration", "bins": [0.5, 2]}, "edges between 0 and 1"),
        ({"scores": {"a": [1, 2, 3], "b": [3, 2, 1]}, "baseline": "a"}, "No difference in AUC"),
        ({"scores": np.ones((3, 2)), "predictions": [0, 1, 1]}, "one of each"),
        ({"scores": None, "predictions": [0, 1, 1], "claims": "auc"}, "--score"),
        ({"items": [1, 2, 3]}, "--group"),
        ({"judge": [0, 1, 1]}, "judge"),
    ],
)
def test_what_has_no_proof_or_no_meaning_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        audit([0, 1, 1], **{"scores": [0.1, 0.2, 0.3], "positive": 1} | settings)


def test_scores_given_as_predictions_get_a_hint():
    with pytest.raises(ValueError, match="--score"):
        audit(TABLE["y"], TABLE["new"])
    deciles = audit(TABLE["y"].eq("ill") * 1, np.ceil(TABLE["new"] * 10).astype(int))
    assert "--score" in " ".join(summary(deciles))


def test_the_better_of_the_two_bounds_on_an_auc_cannot_be_picked():
    y, scores = known.normal(np.random.default_rng(0), 10, 50, 0.9)
    certificate = audit(y, scores=scores, positive=True)
    (claim,) = certificate.singles
    evidence = {name: claim.evidence[name] for name in ("n", "rarer", "total")}
    other = claim.prove("auc", "auc-bentkus/1", evidence, delta=0.05, model=claim.model)
    with pytest.raises(CertificateError, match="prescribe"):
        replace(certificate, singles=(other,)).verify()


@pytest.mark.parametrize("rate", ["sensitivity", "specificity"])
def test_a_threshold_on_falling_scores_mirrors_one_on_rising_scores(rate):
    settings = {"positive": "ill", rate: 0.8}
    rising = choose_threshold(TABLE["y"], TABLE["old"], **settings)
    falling = choose_threshold(TABLE["y"], -TABLE["old"], lower_is_positive=True, **settings)
    falling.certificate.verify()
    assert falling.threshold == -rising.threshold
    assert (falling.sensitivity, falling.specificity) == (rising.sensitivity, rising.specificity)
    assert np.array_equal(falling.predict(-TABLE["old"]), rising.predict(TABLE["old"]))
    assert ("at most" if rate == "sensitivity" else "below") in summary(falling.certificate)[0]


def test_the_command_gates_and_replays(cli):
    TABLE.to_csv("risks.csv", index=False)
    asked = ["audit", "risks.csv", "--truth", "y", "--positive", "ill", "--score", "new", "old"]
    result = cli(*asked, "--require", "auc=0.74", "--json")
    assert (result.status, "'old'" in result.err, "'new'" in result.err) == (1, True, False)
    assert (
        Certificate.from_json(result.out).singles
        == audited(models=["new", "old"], claims="auc").singles
    )
    asked += ["--claim", "auc", "--claim", "calibration", "--bins", "0.2,0.5", "--out", "run"]
    assert "'old': AUC for 'ill' at least 0." in cli(*asked).out
    assert cli("verify", "run", "--data", "risks.csv").status == 0
    page = Path("run/report.html").read_text()
    assert ("So the AUC is at least" in page, "So the error" in page) == (True, False)
    stored = json.loads(cli(*asked[:-2], "--json").out)
    stored["provenance"]["scores"]["curves"][0]["sensitivity"][1] = 1.0
    Path("edited.json").write_text(json.dumps(stored))
    assert cli("verify", "edited.json", "--data", "risks.csv").status == 1


def test_planned_sizes_reach_their_goals_about_as_often_as_asked(cli):
    rng, reached = np.random.default_rng(0), np.zeros(3)
    *sizes, rows = (
        cli("plan", *goal.split(), "--json").json["rows"]
        for goal in (
            "--auc 0.7 --expected 0.8 --prevalence 0.5",
            "--brier 0.2 --expected 0.16",
            "--calibration 0.1 --expected 0",
        )
    )
    for run in range(40):
        y, scores = known.normal(rng, sizes[0] // 2, sizes[0] // 2, 0.8)
        reached[0] += audit(y, scores=scores, positive=True).claim("auc").lower >= 0.7
        y, p = rng.random(sizes[1]) < 0.2, np.full(sizes[1], 0.2)
        reached[1] += audit(y, scores=p, positive=True, claims="brier").claim("brier").upper <= 0.2
        if run < 1:
            p = rng.random(rows)
            found = audit(rng.random(rows) < p, scores=p, positive=True, claims="calibration")
            reached[2] += 0.04 < found.claim("calibration").upper <= 0.1
    assert 26 <= reached[0] <= 38
    assert 26 <= reached[1] <= 38
    assert reached[2] == 1
    assert cli("plan", "--auc", 0.7, "--expected", 0.8).status == 2


def test_scores_are_never_taken_for_another_models(cli):
    y = np.arange(100) % 2
    labels, scores = {"a": y, "b": 1 - y}, {"b": 1.0 - y, "a": 1.0 * y}
    certificate = audit(y, labels, scores=scores, positive=1)
    assert [certificate.claim("auc", model).observed for model in "ab"] == [1, 0]
    columns = [pd.DataFrame(labels).add_prefix("pred_"), pd.DataFrame(scores).add_suffix("_score")]
    pd.concat(columns, axis=1).assign(y=y).to_csv("log.csv", index=False)
    command = "audit log.csv --truth y --positive 1 --prediction pred_* --score"
    crossed = cli(*command.split(), "*_score")
    assert (crossed.status, "another order" in crossed.err) == (2, True)
    assert cli(*command.split(), "a_score", "--score", "b_score").status == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"predictions": TABLE["y"], "scores": {}}, "scores has no columns"),
        ({"cutoff": [0.5]}, "finite number"),
        ({"slices": TABLE["old"], "cuts": [0.5]}, "name of their column"),
    ],
)
def test_arguments_of_another_shape_stop(settings, message):
    with pytest.raises(ValueError, match=message):
        audit(TABLE["y"], **{"scores": TABLE["new"], "positive": "ill"} | settings)


def test_a_curve_that_lacks_a_rate_is_refused():
    stored = audited(claims=["auc"]).to_dict()
    stored["provenance"]["scores"]["curves"][0]["sensitivity"].pop()
    with pytest.raises(CertificateError, match="both rates"):
        Certificate.from_json(json.dumps(stored))


def test_a_slice_pays_for_no_more_calibration_bins_than_there_are():
    halves = pd.DataFrame({"half": np.where(np.arange(len(TABLE)) % 2, "odd", "even")})
    certificate = audited(claims=["calibration"], slices=halves)
    (gap,) = (claim for claim in certificate.singles if claim.slice)
    assert [gap.evidence[side]["bins"] for side in ("own", "other")] == [3, 3]
