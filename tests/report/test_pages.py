import json
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from sklearn.naive_bayes import GaussianNB

from riskcert import (
    Certificate,
    CertifiedClassifier,
    Claim,
    Monitor,
    RuleListClassifier,
    audit,
    choose_threshold,
    save,
)
from riskcert.certificate import THEOREMS
from riskcert.certificate.records import TrainingRecord, TrivialGuess
from riskcert.classes import Stumps, best_member
from riskcert.report.card import model_card
from riskcert.report.html import render
from riskcert.report.page.charts import main_charts
from riskcert.report.summary import summary
from riskcert.report.text.phrases import guarantee
from riskcert.tabular.files.source import Source

HOSTILE = '<script>alert(1)</script>"><img src=x> $a_b$ [x](//y) {{7*7}} `*b*` \u202e\x1b[2J'
RNG = np.random.default_rng(0)
SCORES = RNG.normal(size=300)
SICK = SCORES + RNG.normal(0, 0.4, 300) > 0
X, Y = pd.DataFrame({HOSTILE: SCORES}), np.where(SICK, HOSTILE, "well")


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(markup)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def trained(method="holdout", extra=None, **options):
    model = CertifiedClassifier(GaussianNB(), method=method, **options)
    return model.fit(X, Y, **(extra or {})).certificate_


def audited():
    hard = SCORES > 1
    models = pd.DataFrame({HOSTILE: np.where(hard, "well", Y), "rival": "well"})
    slices = pd.DataFrame({HOSTILE: np.where(hard, HOSTILE, "easy")})
    return audit(Y, models, slices=slices, claims=("error", "per_class"))


def monitored():
    monitor = Monitor(limit=0.1)
    monitor.update(np.repeat([0.0, 1.0], [500, 50]))
    return monitor.certificate


KINDS = {
    "holdout": lambda: trained(claims=("error", "sensitivity", "per_class"), positive=HOSTILE),
    "classes only": lambda: trained(claims=("per_class",)),
    "groups": lambda: trained(extra={"groups": np.arange(300) // 3}),
    "compression": lambda: trained("compression"),
    "refit": lambda: trained("refit", {"unlabelled": X + 0.01}),
    "progressive": lambda: trained("progressive"),
    "rules": lambda: RuleListClassifier().fit(X, Y).certificate_,
    "best member": lambda: best_member(Stumps(1), X.to_numpy(), SICK).certificate,
    "audit": audited,
    "threshold": lambda: choose_threshold(Y, SCORES, positive=HOSTILE, sensitivity=0.8).certificate,
    "monitor": monitored,
    "empty monitor": lambda: Monitor().certificate,
    "no claims": lambda: Certificate.issue("own", 0.05, []),
}


@pytest.fixture(scope="module", params=KINDS)
def certificate(request):
    return KINDS[request.param]()


@pytest.fixture
def held_out():
    claim = Claim.prove("error", "clopper-pearson/1", {"errors": 0, "n": 25}, delta=0.05)
    record = TrainingRecord(trivial=TrivialGuess(label="well", errors=10, n=100))
    data = Source(
        name="my ward.csv",
        sha256="ab" * 32,
        format="csv",
        rows=100,
        columns=3,
        sep=";",
        decimal=",",
    )
    return Certificate.issue("holdout", 0.05, [claim], record=record).with_record(data=data)


def test_every_view_states_the_bound_and_keeps_names_as_text(certificate):
    card = MarkdownIt().render(model_card(certificate))
    for markup in (render(certificate), certificate._repr_html_(), card):
        page = Page(markup)
        assert not page.tags & {"script", "img", "a", "em", "link"}
        assert all(link.startswith("#") for link in page.links)
        assert not set(markup) & {"\u202e", "\x1b"}
        assert "With 95% confidence" in page.text
        if (claim := certificate.overall) is not None:
            assert guarantee(claim).split()[-1] in page.text


def test_the_page_follows_from_the_stored_certificate_alone(certificate):
    stored = Certificate.from_json(certificate.to_json())
    assert render(stored.with_record(files={"report.html": "0" * 64})) == render(certificate)


def test_the_page_gives_the_claim_its_grounds_and_the_way_to_check(held_out):
    text = Page(render(held_out)).text
    expected = [
        "With 95% confidence, this model's error on new rows is at most 11.3%.",
        "no better than that guess",
        "P(Binomial(25, p) ≤ 0) = 0.05",
        "independent draws",
        "separated by semicolons, decimal comma",
        "riskcert verify certificate.json --data 'my ward.csv'",
    ]
    places = [text.index(words) for words in expected]
    assert places == sorted(places)


def test_a_bar_ends_at_its_bound(held_out):
    (chart,) = main_charts(held_out)
    assert chart.limits == (0, 0.15)
    assert chart.place(held_out.upper) == "75.29%"
    assert 'x2="75.29%"' in render(held_out)


def test_each_side_of_an_interval_shows_the_delta_that_it_spent():
    evidence = {"errors": 3, "n": 25}
    both = Claim.prove("error", "clopper-pearson/1", evidence, delta=0.05, side="both")
    lower = Claim.prove("error", "clopper-pearson/1", evidence, delta=0.05, side="lower")
    assert "≤ 3) = 0.025" in render(Certificate.issue("own", 0.05, [both]))
    assert "≤ 22) = 0.05" in render(Certificate.issue("own", 0.05, [lower]))


def test_every_statement_names_only_its_own_evidence():
    for theorem in THEOREMS.values():
        assert "{" not in theorem.statement.format(**dict.fromkeys(theorem.fields, 1), delta=0.05)


def test_an_audit_shows_its_worst_slice_by_name():
    text = Page(render(audited())).text
    assert "is provably higher than overall" in text
    assert "<script>alert(1)</script>" in text
    assert "A paired test proves 1 of the 1 other" in text


def test_the_page_does_not_grow_with_the_slices():
    slices = pd.DataFrame(np.random.default_rng(1).integers(0, 5, (2000, 10)).astype(str))
    certificate = audit(losses=np.arange(2000) % 7 == 0, slices=slices, depth=3)
    assert len(certificate.claims) > 15_000
    assert len(render(certificate)) < 45_000


def test_a_missed_target_is_said_in_the_summary_and_on_the_page():
    certificate = trained(positive="well", sensitivity=0.999)
    assert "cannot be guaranteed" in " ".join(summary(certificate))
    assert "cannot be guaranteed" in render(certificate)


def test_report_writes_a_page_or_a_paragraph(cli, held_out):
    save(held_out, "run")
    Path("run/report.html").write_text("edited")
    assert (cli("report", "run").status, cli("verify", "run").status) == (0, 0)
    assert cli("report", "run", "--out", "card.md").status == 0
    assert Path("card.md").read_text() == cli("report", "run", "--out", "-").out
    assert "--force" in cli("report", "run", "--out", "card.md").err
    assert cli("report", "run", "--out", "run/certificate.json", "--force").status == 2


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (lambda document: document["claims"][0].update(upper=0.01), 1),
        (lambda document: document["provenance"].update(operating_point={}), 2),
    ],
)
def test_report_refuses_an_edited_certificate(cli, held_out, edit, status):
    document = held_out.to_dict()
    edit(document)
    Path("c.json").write_text(json.dumps(document))
    assert cli("report", "c.json").status == status
    assert not Path("c.html").exists()
