"""A record is checked as it is read, and what was stored is never lost."""

import json
import pickle

import jsonschema
import pytest
from support.editing import DELETE, FIXTURES, edited
from support.schema import VALIDATOR

from riskcert import Certificate, CertificateError
from riskcert.certificate import FormatError
from riskcert.certificate.records import AuditRecord, MonitorRecord


def stored(name):
    return FIXTURES / f"certificates/{name}.json"


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("holdout", "request.claims", "error"),
        ("holdout", "sample.rows", -1),
        ("holdout", "trivial.n", 0),
        ("holdout", "data.rows", "160"),
        ("holdout", "rows.training", [True]),
        ("audit", "request.depth", None),
        ("audit-scores", "fractional", "half"),
        ("threshold", "operating_point.rate", "precision"),
        ("monitor", "monitor.limit", 2),
    ],
)
def test_a_field_of_the_wrong_type_is_named(name, place, value):
    with pytest.raises(FormatError, match=f"provenance .* at `\\$.{place}"):
        edited(stored(name), {f"provenance.{place}": value})


def test_a_cut_off_needs_its_target():
    document = json.loads(stored("threshold").read_bytes())
    del document["provenance"]["operating_point"]
    with pytest.raises(FormatError, match="either an operating_point or a search"):
        Certificate.from_json(json.dumps(document))


def test_the_schema_and_the_reader_both_require_a_kind_s_own_fields():
    document = json.loads(stored("monitor").read_bytes())
    del document["provenance"]["monitor"]
    with pytest.raises(FormatError, match="missing required field `monitor`"):
        Certificate.from_json(json.dumps(document))
    with pytest.raises(jsonschema.ValidationError):
        VALIDATOR.validate(document)


@pytest.mark.parametrize(
    ("name", "place", "reason"),
    [
        ("threshold", "claims.0.evidence.threshold", "states no threshold"),
        ("threshold", "families.0.evidence.threshold", "lists no thresholds"),
        ("monitor", "claims.0.evidence.start", "where its rows start"),
        ("holdout-scores", "families.0.evidence.low", "lack their edges"),
        ("audit-auc-calibration", "families.0.evidence.predicted", "lack their edges"),
    ],
)
def test_evidence_that_lacks_what_readers_need_is_refused(name, place, reason):
    with pytest.raises(CertificateError, match=reason):
        edited(stored(name), {place: DELETE}).verify()


@pytest.mark.parametrize(
    ("name", "holder", "field", "value"),
    [
        ("holdout-scores", "families.0", "low.0", "a"),
        ("holdout-scores", "families.0", "high.0", 7),
        ("audit-auc-calibration", "families.0", "predicted.1", "a"),
        ("audit-auc-calibration", "claims.3", "reference", 1),
        ("audit-groups", "families.1", "rival.0", 1),
        ("threshold", "families.0", "threshold.0", "a"),
        ("threshold", "claims.0", "threshold", "a"),
    ],
)
def test_evidence_that_only_describes_is_checked_on_reading(name, holder, field, value):
    with pytest.raises(FormatError, match=f"evidence of .* at `\\$.{field.partition('.')[0]}"):
        edited(stored(name), {f"{holder}.evidence.{field}": value})


def test_a_change_keeps_unknown_keys_nulls_and_gaps():
    certificate = edited(stored("holdout"), {"provenance.request.later": {"a": None}})
    changed = certificate.with_record(notes=["So."])
    assert changed.provenance == {**certificate.provenance, "notes": ["So."]}
    assert changed.provenance["request"]["later"] == {"a": None}
    assert changed.provenance["model"]["holds_rows"]
    assert changed.record.notes == ["So."]
    with pytest.raises(TypeError, match="note"):
        certificate.with_record(note=["So."])


def test_each_method_has_its_own_kind_of_record():
    audit = Certificate.from_json(stored("audit").read_bytes())
    assert audit.record_as(AuditRecord).request.given == "predictions"
    assert pickle.loads(pickle.dumps(audit)).record == audit.record
    with pytest.raises(CertificateError, match="no MonitorRecord"):
        audit.record_as(MonitorRecord)


def test_our_own_fault_is_not_blamed_on_the_certificate(monkeypatch):
    monkeypatch.setattr("riskcert.certificate.document.check_plan", lambda _: {}["ours"])
    with pytest.raises(KeyError, match="ours"):
        Certificate.from_json(stored("holdout").read_bytes()).verify()
