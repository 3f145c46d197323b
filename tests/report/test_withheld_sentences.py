"""Under ``min_count``, the sentences around a claim keep the user's settings and give no count."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from riskcert import Certificate, CertifiedClassifier, CertifiedRegressor, audit, choose_threshold
from riskcert.report import comparisons
from riskcert.report.text.masking import quoted
from riskcert.report.withholding import Withholding

STORED = {
    path.stem: Certificate.from_json(path.read_bytes())
    for path in sorted((Path(__file__).parents[1] / "fixtures" / "certificates").glob("*.json"))
}
RNG = np.random.default_rng(0)
RISK = RNG.random(400)
ILL = RNG.random(400) < RISK
X = RISK[:, None]
OUT_OF_REACH = {
    "sensitivity": lambda: choose_threshold(ILL, RISK, positive=True, sensitivity=0.999),
    "precision": lambda: choose_threshold(ILL, RISK, positive=True, precision=0.999),
    "answers": lambda: CertifiedClassifier(LogisticRegression(), max_error=0.001).fit(X, ILL),
    "sets": lambda: CertifiedClassifier(LogisticRegression(), coverage=0.999).fit(X, ILL),
    "intervals": lambda: CertifiedRegressor(LinearRegression(), coverage=0.999).fit(
        X, RISK + RNG.normal(size=400)
    ),
}


def sentences(certificate, min_count=10):
    head = Withholding(certificate.with_cover(min_count=min_count)).headline()
    notes = [note for note in head.notes if not note.startswith("Counts below")]
    return " ".join([head.alarm or "", *map(str, head.cautions), *head.remarks, *notes])


def whole_numbers(text):
    """Those that are no name, date, cost, cut-off, tolerance or number of gaps."""
    others = r"'[^']*'|\S+ for predicting|\S+ other gap|(>|above|within|SHA-) ?\d+|[\d.]+ to [\d.]+"
    text = re.sub(others, "", text.replace("'s ", "s "))
    return re.findall(r"(?<![\w.-])\d[\d,]*(?![\w%]|[.-]\d)", text)


@pytest.mark.parametrize("name", [name for name, c in STORED.items() if c.record.tables_its_counts])
def test_no_kind_of_run_counts_rows_in_its_sentences(name):
    assert not whole_numbers(sentences(STORED[name]))


@pytest.mark.parametrize("run", OUT_OF_REACH.values(), ids=OUT_OF_REACH)
def test_a_target_out_of_reach_is_named_without_the_rows_that_it_had(run):
    with warnings.catch_warnings(action="ignore"):
        result = run()
    certificate = getattr(result, "certificate_", None) or result.certificate
    assert whole_numbers(sentences(certificate, min_count=1))
    withheld = sentences(certificate)
    assert not whole_numbers(withheld)
    assert re.findall(r"[\d.]+%", withheld) in (["99.9%"], ["0.1%"])


def test_what_the_user_stated_is_no_count():
    stated = audit(ILL * 1, (RISK > 0.5) * 1, positive=1, prevalence=0.02)
    assert "The prevalence of 2% is" in sentences(stated)
    compared = audit(ILL, {"old": ILL, "new": ~ILL}, baseline="old")
    gated = compared.with_record(request={"margin": 0.02, "baseline": "old"})
    assert not comparisons(gated).passed
    assert "by more than 2 points" in sentences(gated)


def test_a_stored_note_loses_its_numbers_and_keeps_its_names():
    note = "Of 1,204 rows of 'ward 7', 3 (0.2%) since 2024-01-31 have no x2."
    assert quoted(note, with_counts=True) == note
    assert quoted(note, with_counts=False) == (
        "Of [withheld] rows of 'ward 7', [withheld] ([withheld]) since 2024-01-31 have no x2."
    )
