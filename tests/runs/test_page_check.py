"""A run's page gives away an edit to the certificate beside it."""

import json
import shutil
from pathlib import Path

import pytest
from support.editing import DELETE, FIXTURES, edited

from riskcert import audit, save

STORED = Path("run/certificate.json")
ACCEPTED = [{"column": "site", "assumption": "Rows that share a 'site' are independent."}]


@pytest.fixture
def warned(cli):
    certificate = audit(losses=[0] * 190 + [1] * 10, slices=["a", "b"] * 100)
    save(certificate.with_record(warnings=["Odd."], accepted=ACCEPTED, notes=["So."]), "run")


@pytest.mark.parametrize(
    "changes",
    [
        {"provenance.warnings": DELETE},
        {"provenance.accepted": []},
        {"provenance.notes": []},
        {"families.0.slicing.levels.0": ["b", "a"]},
        {"provenance.counts": DELETE},
        {"delta": 0.01},
    ],
)
def test_an_edited_certificate_beside_its_page_is_not_verified(cli, warned, changes):
    STORED.write_text(edited(STORED, changes).to_json())
    result = cli("verify", "run")
    assert (result.status, "changed after report.html" in result.err) == (1, True)


def test_the_layout_of_the_file_is_no_edit(cli, warned):
    STORED.write_text(json.dumps(json.loads(STORED.read_text()), sort_keys=True, indent=4))
    assert "matches the digest" in cli("verify", "run").out


def test_a_certificate_alone_says_what_cannot_be_seen(cli, warned):
    shutil.copy(STORED, "alone.json")
    assert "a deleted warning is not seen" in cli("verify", "alone.json").out


def test_a_stored_page_with_a_digest_still_matches(cli):
    assert "matches the digest" in cli("verify", FIXTURES / "pages/with-digest").out


@pytest.mark.parametrize(
    ("name", "changes", "reason"),
    [
        ("linear", {"provenance.notes": []}, "only the page has the note"),
        ("linear", {"claims.0.evidence.errors": 2}, "the page says at most 16.2%"),
        ("linear", {"provenance.data.sha256": "0" * 64}, "another table"),
        ("threshold", {"claims.1.evidence.errors": 30}, "the page says at least 67.3%"),
        ("audit", {"delta": 0.0501, "provenance.request.delta": 0.0501}, "the page has delta 0.05"),
    ],
)
def test_a_page_without_a_digest_is_compared_by_what_it_shows(cli, name, changes, reason):
    shutil.copytree(FIXTURES / "runs" / name, "run")
    assert "holds no digest" in cli("verify", "run").out
    STORED.write_text(edited(STORED, changes).to_json())
    result = cli("verify", "run")
    assert (result.status, reason in result.err) == (1, True)
