import itertools
import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.prediction_logs import arguments, prediction_log

from riskcert import Certificate, CertificateError, Claim, audit

LOG = prediction_log()


def two_levels(errors, rows, **settings):
    losses = np.concatenate([np.arange(n) < k for k, n in zip(errors, rows, strict=True)])
    return audit(losses=losses, slices=np.repeat(["a", "b"], rows), **settings)


def unfair():
    """Equal errors at both levels, made of false alarms at one and of misses at the other."""
    cells = {"a": [270, 330, 330, 70], "b": [100, 700, 400, 400]}
    kinds = [(0, 1), (0, 0), (1, 1), (1, 0)]
    rows = [(level, *kind) for level in cells for kind in kinds]
    table = pd.DataFrame(rows, columns=["race", "y", "high"])
    return table.loc[table.index.repeat(np.concatenate([*cells.values()]))].sample(
        frac=1, random_state=0
    )


def test_a_gap_is_the_levels_value_minus_the_references_and_close_to_walds():
    (gap,) = two_levels([100, 150], [1000, 1000], reference="a").select("error_gap")
    assert (gap.slice, gap.observed) == ({"slice": "b"}, pytest.approx(0.05))
    wald = stats.norm.isf(gap.delta / 2) * math.sqrt((0.09 + 0.1275) / 1000)
    assert 1 < (gap.upper - 0.05) / wald < 1.2
    assert 1 < (0.05 - gap.lower) / wald < 1.2


@pytest.mark.parametrize("apart", [True, False])
@pytest.mark.parametrize(("metric", "theorem"), [("gap", "gap/1"), ("ratio", "ratio/1")])
def test_gaps_and_ratios_cover_by_enumeration(metric, theorem, apart):
    n, m, worst = 9, 6, 0.0
    parts = {"by": "clopper-pearson/1", "n": n, "apart": apart}
    counts = list(itertools.product(range(n + 1), range(m + 1)))
    claims = [
        Claim.prove(
            f"selection_rate_{metric}",
            theorem,
            parts | {"own": {"errors": a, "n": n}, "other": {"errors": b, "n": m}},
            delta=0.8,
        )
        for a, b in counts
    ]
    lower, upper = np.array([(claim.lower, claim.upper) for claim in claims]).T
    for p, q in itertools.product(np.linspace(0.02, 0.98, 25), repeat=2):
        chances = np.outer(stats.binom.pmf(range(n + 1), n, p), stats.binom.pmf(range(m + 1), m, q))
        true = p - q if metric == "gap" else p / q
        worst = max(worst, chances.ravel() @ (upper < true), chances.ravel() @ (lower > true))
    assert 0.1 < worst <= 0.4


def test_the_summary_leads_with_a_gap_that_the_error_hides(cli):
    unfair().to_csv("t.csv", index=False)
    command = "audit t.csv --truth y --prediction high --positive 1 --slice race --claim"
    command = [*command.split(), "specificity", "--claim", "selection_rate"]
    result = cli(*command, "--out", "run", "--require", "error_gap=0.1")
    assert result.status == 0
    first, second, *_ = result.out.splitlines()
    assert "2 gaps between levels are proved" in first
    assert "specificity for '1' is lower where race = 'a' than where race = 'b'" in second
    assert "55.0% on 600 rows against 87.5% on 800" in result.out
    assert "No other gap is proved" in result.out
    assert cli("verify", "run", "--data", "t.csv").status == 0
    for gate, status in {
        "specificity_gap=0.3": 1,
        "specificity_gap=0.45": 0,
        "selection_rate_ratio=0.8": 1,
        "selection_rate_ratio=0.4": 0,
        "sensitivity_gap=0.9": 2,
    }.items():
        assert cli(*command, "--require", gate).status == status


def test_a_ratio_with_no_upper_limit_is_stored():
    said = [1, 1, 0, 0, 0, 0, 0]
    settings = {"slices": list("aabbbbb"), "claims": "selection_rate", "positive": 1}
    certificate = audit([1, 0, 1, 0, 1, 0, 1], said, **settings)
    (ratio,) = certificate.select("selection_rate_ratio")
    assert (ratio.observed, ratio.upper) == (None, math.inf)
    read = Certificate.from_json(certificate.to_json())
    read.verify()
    assert read == certificate


def test_a_blank_prediction_is_not_selected():
    claim = audit([0, 0, 1, 1], [None, 0, 1, None], claims="selection_rate", positive=1).claims[0]
    assert (claim.observed, claim.side) == (0.25, "both")


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("given", ["labels", "scores"])
def test_every_claim_has_slices_and_gaps_whatever_the_batches(monkeypatch, given, grouped):
    settings = arguments(LOG, given, grouped) | {"slices": LOG[["site"]], "cuts": {}, "depth": 1}
    settings["reference"] = {"site": "north"}
    if given == "labels":
        settings |= {"predictions": LOG[["good"]], "claims": ["precision", "specificity"]}
    certificate = audit(**settings)
    Certificate.from_json(certificate.to_json()).verify()
    for metric in {claim.metric for claim in certificate.singles if not claim.slice}:
        gaps = certificate.select(f"{metric}_gap")
        assert len(gaps) == len(certificate.models) * (LOG["site"].nunique(dropna=False) - 1)
        for gap in gaps:
            (own,) = certificate.select(metric, gap.model, gap.slice)
            (other,) = certificate.select(metric, gap.model, {"site": "north"})
            assert gap.observed == pytest.approx(own.observed - other.observed, abs=1e-8)
            assert (gap.evidence["by"] == "gaffke/1") == (grouped or given == "scores")
    monkeypatch.setattr("riskcert.auditing.batch.rows._ROWS_A_PIECE", 177)
    assert audit(**settings) == certificate


def test_with_groups_the_reference_has_the_most_groups_or_must_be_named():
    groups = np.r_[np.repeat(np.arange(5), 40), np.arange(5, 55)]
    losses = np.random.default_rng(0).random(250) < 0.2
    slices = pd.DataFrame({"nested": np.where(groups < 5, "big", "many"), "visit": [1, 2] * 125})
    certificate = audit(losses=losses, groups=groups, slices=slices)
    assert certificate.record.references == {"nested": "many"}
    assert any("--reference visit=LEVEL" in note for note in certificate.record.notes)
    named = audit(losses=losses, groups=groups, slices=slices, reference={"visit": 1.0})
    named.verify()
    assert [gap.evidence["apart"] for gap in named.select("error_gap")] == [False, False]


def test_a_gap_allows_for_groups_at_both_levels_that_the_sample_missed():
    n, delta = 2000, 1e-6
    at_b = np.arange(n) % 2 == 1
    settings = {"groups": np.arange(n), "slices": np.where(at_b, "b", "a"), "reference": "b"}
    (gap,) = audit(losses=at_b, delta=delta, **settings).select("error_gap")
    # With chance delta, the sample has none of this share of groups, wrong at a and right at b.
    both = 1 - delta ** (1 / n)
    assert gap.upper > -1 + 2 * both / (both + (1 - both) / 2)


def test_a_number_names_its_range_and_mistakes_are_named():
    settings = {"losses": [0, 1, 0, 1], "slices": {"age": [30, 50, 70, 75]}, "cuts": {"age": [40]}}
    assert audit(**settings, reference="age=35").record.references == {"age": "< 40"}
    with pytest.raises(ValueError, match="Its levels are '< 40', '>= 40'"):
        audit(**settings, reference={"age": "old"})
    with pytest.raises(ValueError, match="'sex'"):
        audit(**settings, reference={"sex": "f"})
    with pytest.raises(ValueError, match="given as a slice"):
        audit(losses=[0, 1], reference="sex=f")


@pytest.mark.parametrize(
    "edit",
    [
        lambda stored: stored["claims"].pop(),
        lambda stored: stored["provenance"].pop("references"),
        lambda stored: stored["provenance"]["references"].update(site="nowhere"),
        lambda stored: stored["claims"][-1]["evidence"]["own"].update(errors=0),
        lambda stored: stored["claims"][-1].update(share="1/10"),
        lambda stored: stored["families"].pop(),
    ],
)
def test_edited_gaps_are_not_verified(edit):
    settings = {"slices": LOG[["site"]], "claims": "sensitivity", "positive": "cat"}
    stored = audit(LOG["y"], LOG["good"], **settings).to_dict()
    edit(stored)
    with pytest.raises(CertificateError):
        Certificate.from_json(json.dumps(stored)).as_one_of(1, 0.025).as_one_of(1, 0.05).verify()


def test_a_gap_may_not_be_put_together_from_another_methods_theorem():
    certificate = two_levels([10, 30], [100, 100])
    (gap,) = certificate.select("error_gap")
    moments = {
        part: {"n": 100, "total": gap.evidence[part]["errors"], "variance": 0.0}
        for part in ("own", "other")
    }
    other = replace(gap, evidence={**gap.evidence, **moments, "by": "moment-betting/1"})
    claims = certificate.claim(), other.proved_at(certificate.delta, gap.share)
    with pytest.raises(CertificateError, match="makes no claim like"):
        replace(certificate, singles=claims).verify()


def test_a_gate_on_gaps_in_scores_needs_them_in_every_column(cli):
    rng = np.random.default_rng(0)
    columns = {
        "y": rng.random(700) < 0.5,
        "s": rng.random(700),
        "site": rng.choice(["a", "b"], 700),
    }
    pd.DataFrame(columns | {"ward": np.arange(700) % 70}).to_csv("t.csv", index=False)
    words = "audit t.csv --truth y --positive True --score s --claim brier --require brier_gap=0.5"
    assert cli(*words.split(), "--slice", "site").status == 0
    assert "is bounded for 'ward'" in cli(*words.split(), "--slice", "site", "ward").err


@pytest.mark.parametrize("wrap", [lambda x: x[:, None], lambda x: pd.Series(x, name=5)])
def test_a_reference_needs_no_name_for_the_only_column(wrap):
    certificate = audit(losses=np.arange(60) % 2, slices=wrap(np.arange(60) % 3), reference=2)
    assert list(certificate.record.references.values()) == ["2"]


def test_a_gap_cannot_show_fewer_errors_than_it_counts():
    stored = audit(losses=np.arange(60) % 2, slices=np.arange(60) % 3).to_dict()
    stored["claims"][-1]["evidence"]["own"]["missed"] = 0
    with pytest.raises(CertificateError, match="bad evidence"):
        Certificate.from_json(json.dumps(stored)).verify()
