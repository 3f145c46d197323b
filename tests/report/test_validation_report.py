import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from riskcert import CertifiedClassifier, Monitor, audit, choose_threshold, load, save
from riskcert.auditing.batch import rows as batch_rows
from riskcert.report import comparisons, markdown, model_card, render
from riskcert.report.claims_table import claims_table
from riskcert.report.page.charts import detail_charts, gaps_charts, main_charts
from riskcert.report.page.curves import calibration_plots, roc_plots
from riskcert.report.page.rows import flow
from riskcert.report.withholding import Withholding
from riskcert.runs.folder import Run
from riskcert.training.row_counts import row_counts

RNG = np.random.default_rng(0)
SITE = np.repeat(["north", "south", "east", "isle"], [811, 563, 219, 7])
RISK = RNG.beta(1 + 2 * (SITE == "south"), 2).round(3)
ILL = np.where(RNG.random(1600) < RISK, "ill", "well")
SAID = np.where(RISK >= 0.5, "ill", "well")
AUDIT = "audit t.csv --truth y --prediction said --where year=new --skip-unlabelled --slice site"


def text_of(markup):
    bare = re.sub(r"<style>.*?</style>|<[^>]*>", " ", markup, flags=re.DOTALL)
    return " ".join(bare.replace("&#39;", "'").split())


def numbers_in(markup):
    return set(re.findall(r"(?<![\w.])\d[\d,]*(?![\w.%])", text_of(markup)))


@pytest.fixture(scope="module")
def scored():
    return audit(
        ILL,
        scores={"risk": RISK},
        cutoff=0.5,
        positive="ill",
        slices={"site": SITE},
        claims=("error", "specificity", "selection_rate", "auc", "calibration"),
    )


@pytest.fixture
def run(cli):
    table = pd.DataFrame({"y": ILL, "said": SAID, "site": SITE, "year": "new"})
    table.loc[:12, "y"], table.loc[20:60, "year"] = "", "old"
    table.loc[100:122, "said"], table.loc[200:230, "site"] = "", ""
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    assert cli(*AUDIT.split(), "--out", "run", "--title", "<b>Wards</b>").status == 0
    return load_certificate()


def load_certificate():
    return Run.open("run").certificate


def test_the_flow_accounts_for_every_row_and_blanks_are_counted(run):
    assert [stage.rows for stage in flow(run)] == ["1,600", "41", "13", "1,546"]
    assert run.record.counts.blanks == {"said": 23, "site": 31}
    (table,) = run.record.counts.confusion
    assert table.answers == ["ill", "well", None]
    assert sum(line[2] for line in table.counts.values()) == 23
    page = Path("run/report.html").read_text()
    assert "Outcome y" in text_of(page)
    assert "&lt;b&gt;Wards&lt;/b&gt;" in page


def test_a_replay_checks_the_counts_if_there_are_any(cli, run):
    document = run.to_dict()
    document["provenance"]["counts"]["confusion"][0]["counts"]["ill"][0] += 1
    Path("c.json").write_text(json.dumps(document))
    assert "other counts" in cli("verify", "c.json", "--data", "t.csv").err
    del document["provenance"]["counts"]
    Path("c.json").write_text(json.dumps(document))
    assert cli("verify", "c.json", "--data", "t.csv").status == 0
    assert cli("report", "c.json").status == 0
    assert "as the notes above say 54" in text_of(Path("c.html").read_text())


def test_a_later_cover_verifies_and_outlasts_writing_again(cli, run):
    assert cli("report", "run", "--author", 'A "&" B', "--min-count", "20").status == 0
    assert cli("report", "run").status == 0
    page = Path("run/report.html").read_text()
    assert "Wards" in page
    assert not numbers_in(page) & {"13", "7", "1,600", "41"}
    assert "does not hold" in cli("verify", "run").out
    assert load_certificate() == run
    Path("run/report.html").write_text(page.replace("<dd>A ", "<dd>Z "))
    assert cli("verify", "run").status == 1


@pytest.mark.parametrize("grouped", [False, True])
def test_counts_are_the_textbook_s_for_any_batching(monkeypatch, grouped):
    # Sorted, so that some batches lack a class that is predicted in them.
    truth = np.sort(RNG.integers(0, 3, 300))
    said = np.where(RNG.random(300) < 0.3, RNG.integers(0, 3, 300), truth)
    given = {"slices": {"side": truth % 2}, "groups": np.arange(300) // 2 if grouped else None}
    whole = audit(truth, said.astype(float), **given).record.counts
    monkeypatch.setattr(batch_rows, "_ROWS_A_PIECE", 70)
    assert audit(truth, said.astype(float), **given).record.counts == whole
    assert list(whole.confusion[0].counts.values()) == confusion_matrix(truth, said).tolist()
    assert list(whole.classes.values()) == np.bincount(truth).tolist()
    assert list(whole.levels["side"].values()) == np.bincount(truth % 2).tolist()


def test_answers_in_free_text_are_not_quoted():
    answers = [f"secret {number}" for number in range(15)]
    assert "secret" not in audit(answers, answers).to_json()
    assert "secret" not in audit(ILL[:30], [*answers, *ILL[15:30]]).to_json()


def test_a_cut_off_has_its_table(scored):
    assert list(scored.record.counts.confusion[0].counts.values()) == (
        confusion_matrix(ILL, SAID).tolist()
    )
    choice = choose_threshold(ILL, -RISK, positive="ill", sensitivity=0.8, lower_is_positive=True)
    (table,) = choice.certificate.record.counts.confusion
    expected = confusion_matrix(ILL != "ill", ~choice.predict(-RISK))
    assert list(table.counts.values()) == expected.tolist()
    area = roc_auc_score(ILL == "ill", RISK)
    assert f"AUC: observed about {area:.2f}, not proved" in text_of(render(choice.certificate))


def test_a_trained_model_has_its_table_its_settings_and_a_cover(tmp_path):
    X = pd.DataFrame({"risk": RISK})
    learner = make_pipeline(StandardScaler(), LogisticRegression(C=0.5))
    model = CertifiedClassifier(learner, random_state=0).fit(X, ILL)
    record = model.certificate_.record
    held = list(record.rows.certifying)
    expected = confusion_matrix(ILL[held], model.predict(X.iloc[held]))
    assert list(record.counts.confusion[0].counts.values()) == expected.tolist()
    save(model, tmp_path / "run", intended_use="Triage")
    text = text_of((tmp_path / "run/report.html").read_text())
    assert "StandardScaler(); LogisticRegression(C=0.5)" in text
    assert "Intended use Triage" in text
    assert load(tmp_path / "run").certificate_.record.cover.intended_use == "Triage"


def test_a_mark_is_a_blank_among_numbers_only():
    X = pd.DataFrame({"age": ["1", "NA", ""], "land": ["NA", "SE", ""], "dose": [1, np.nan, 2]})
    assert row_counts(X, None).blanks == {"age": 2, "land": 1, "dose": 1}


def test_every_chart_names_its_metric_and_every_claim_has_slices_and_gaps(scored):
    for charts in (main_charts, gaps_charts, detail_charts):
        titles = [chart.title.lower() for chart in charts(scored)]
        for name in ("error", "specificity", "selection rate", "auc", "calibration"):
            assert any(name in title for title in titles), (name, titles)
    first = gaps_charts(scored)[0]
    assert first.limits[0] <= 0 <= first.limits[1]
    assert (first.rows[0].label, first.rows[0].verdict) == ("site = 'south'", "proved higher")


def test_the_plots_are_of_the_claims(scored):
    (roc,), (calibration,) = roc_plots(scored), calibration_plots(scored)
    x, y = np.array([point.split(",") for point in roc["observed"].split()], float).T / 100
    area = np.diff(x) @ (1 - (y[1:] + y[:-1]) / 2)
    assert area == pytest.approx(scored.claim("auc").observed, abs=0.002)
    bins = scored.select("positive_rate")
    drawn = np.array(calibration["bins"])[:, 1:] / 100
    assert drawn == pytest.approx(
        np.array([[b.lower, b.observed, b.upper] for b in bins]), abs=1e-4
    )


def test_a_long_curve_reaches_the_page_whole(scored):
    band = choose_threshold(ILL, RISK, positive="ill", sensitivity=0.8).certificate
    for certificate in (scored, band):
        shapes = re.findall(r'points="([^"]*)"', render(certificate))
        assert max(map(len, shapes)) > 1_100
        assert all(re.fullmatch(r"[-\d., ]+", shape) for shape in shapes)


def test_gaps_and_ratios_are_in_every_view(scored):
    (ratio,) = scored.select("selection_rate_ratio", slice={"site": "south"})
    lowest = f"{np.floor(ratio.lower * 100) / 100:.2f} to "
    for view in (render(scored), scored._repr_html_(), model_card(scored)):
        assert lowest in view
    assert "selection rate for 'ill' over the reference level's is" in text_of(render(scored))
    table = claims_table(scored).query("slice == \"site = 'south'\"").set_index("metric")
    assert table.loc["selection_rate_ratio", "verdict"] == "higher"
    assert table.loc["specificity_gap", ["verdict", "provably_worse"]].tolist() == ["lower", True]


def test_a_small_level_takes_the_next_smallest_with_it(scored):
    assert {"7", "219"} <= numbers_in(render(scored))
    covered = scored.with_cover(min_count=10)
    for view in (render(covered), covered._repr_html_(), markdown(covered)):
        assert not numbers_in(view) & {"7", "219"}
        assert "site = 'isle'" not in text_of(view)
        assert "certificate.json still holds them" in view
    assert {"811", "563", "1,600"} <= numbers_in(render(covered))


@pytest.mark.parametrize(
    ("counts", "hidden"),
    [([50, 3, 4, 90], [50, 3, 4]), ([50, 6, 7, 90], [6, 7]), ([3, 90], [3, 90]), ([10, 90], [])],
)
def test_subtraction_gives_no_small_count(scored, counts, hidden):
    shown = Withholding(scored.with_cover(min_count=10)).parts({str(n): n for n in counts})
    assert [int(name) for name, count in shown.items() if count is None] == hidden


@pytest.mark.parametrize("baseline", [None, "old"])
def test_a_small_cell_takes_its_margins_and_all_observed_values_with_it(baseline):
    truth = np.repeat([1, 1, 0, 0], [131, 3, 47, 419])
    said = np.repeat([1, 0, 1, 0], [131, 3, 47, 419])
    models = {"new": said, "old": truth[::-1]}
    claims = ("error", "sensitivity", "per_class")
    certificate = audit(truth, models, positive=1, claims=claims, baseline=baseline)
    covered = certificate.with_cover(min_count=5)
    giveaways = {"131", "3", "47", "419", "134", "466", "50", "178", "422"}
    assert giveaways & numbers_in(render(certificate))
    for view in (render(covered), covered._repr_html_(), markdown(covered)):
        assert not giveaways & numbers_in(re.sub(r"<text.*?</text>|Chapter \d+", "", view))
        assert "97.8%" not in view
        assert "<circle" not in view


def test_a_withheld_gap_is_not_denied():
    certificate = audit(losses=(SITE == "isle") | (np.arange(1600) % 50 == 0), slices={"s": SITE})
    assert "is higher where s = 'isle'" in model_card(certificate)
    assert "withheld, proved or not" in model_card(certificate.with_cover(min_count=10))
    assert "withheld, proved or not" not in model_card(certificate.with_cover(min_count=5))


def test_a_few_errors_are_withheld_whatever_the_theorem_calls_them():
    y = np.where(np.arange(1600) % 300 == 0, RISK < 0.5, RISK >= 0.5)
    model = CertifiedClassifier(DecisionTreeClassifier(max_depth=1), method="progressive")
    with pytest.warns(UserWarning, match="leak"):
        certificate = model.fit(RISK[:, None], y).certificate_
    assert 0 < certificate.claim().evidence["total"] < 10
    assert "The observed error" in model_card(certificate)
    assert "The observed error" not in model_card(certificate.with_cover(min_count=10))


def test_the_card_counts_no_rows_of_a_class():
    model = CertifiedClassifier(LogisticRegression(), coverage=0.8, claims=("per_class",))
    certificate = model.fit(RISK[:, None], ILL).certificate_
    card = model_card(certificate.with_cover(min_count=10))
    assert not numbers_in(card) & {str(claim.n) for claim in certificate.select("coverage")}


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_guessing_is_charted_only_at_the_table_s_own_mix(prevalence):
    model = CertifiedClassifier(LogisticRegression(), positive="ill", prevalence=prevalence)
    (chart,) = main_charts(model.fit(RISK[:, None], ILL).certificate_)
    assert (chart.reference is None) == bool(prevalence)


def test_a_guess_on_rows_proves_nothing_of_an_error_on_groups():
    # One large group is well, and many of the single rows are ill.
    groups = np.maximum(np.arange(1600), 1200)
    y = np.where(groups > 1200, SAID, "well")
    X = np.c_[RISK * (groups > 1200) + np.random.default_rng(1).normal(0, 0.2, 1600)]
    certificate = CertifiedClassifier(LogisticRegression()).fit(X, y, groups).certificate_
    assert "may be no better than that guess. That counts rows" in model_card(certificate)
    assert main_charts(certificate)[0].reference[0].endswith("of rows, not groups")


def test_a_summary_says_that_it_withholds_nothing(cli, run):
    assert "This summary holds every count" in cli(*AUDIT.split(), "--min-count", 10).out


@pytest.mark.parametrize(
    "entry", [{"min_count": 0}, {"min_count": 2.5}, {"min_count": True}, {"title": "x" * 5001}]
)
def test_a_bad_cover_is_refused(scored, entry):
    with pytest.raises(ValueError, match=f"{next(iter(entry))}= in Python"):
        render(scored, **entry)


def test_a_monitor_cannot_withhold_counts():
    with pytest.raises(ValueError, match="leave out --min-count"):
        render(Monitor().certificate, min_count=5)


def test_gaps_stand_beside_a_comparison_and_do_not_fail_it():
    models = {"old": np.where(SITE == "south", "well", ILL), "new": ILL}
    given = {"slices": {"site": SITE}, "reference": {"site": "north"}}
    certificate = audit(ILL, models, baseline="old", **given)
    assert comparisons(certificate, 0.01).passed
    assert "error of 'old' is higher where site = 'south'" in markdown(certificate)


def test_a_ratio_without_an_upper_bound_is_charted():
    said = np.where(RISK > 0.2, ILL, "well")
    certificate = audit(ILL, said, positive="ill", claims="positive_likelihood_ratio")
    (chart,) = (each for each in main_charts(certificate) if "likelihood" in each.title)
    assert chart.limits[0] <= chart.rows[0].claim.lower <= chart.limits[1] < np.inf
    assert chart.rows[0].bound in render(certificate)


def test_a_notebook_shortens_no_note_because_there_are_many(scored):
    notes = [f"Note {letter} says {'much ' * 80}and ends." for letter in "ABCD"]
    view = scored.with_record(notes=notes)._repr_html_()
    assert all(note in view for note in notes)
