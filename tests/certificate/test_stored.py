"""Files written by a release. Every later release must open them: never regenerate one."""

import json
from pathlib import Path

import pytest
from support.schema import SCHEMA, VALIDATOR

from riskcert import Certificate
from riskcert.certificate import THEOREMS, json_format
from riskcert.certificate.share_rules import SHARE_RULES
from riskcert.report.summary import summary

FIXTURES = Path(__file__).parents[1] / "fixtures"
STORED = sorted(FIXTURES.glob("certificates/*.json"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_certificate_verifies_and_loses_nothing(path):
    certificate = Certificate.from_json(path.read_bytes())
    certificate.verify()
    assert certificate.to_dict() == json.loads(path.read_bytes())
    VALIDATOR.validate(certificate.to_dict())
    assert "95% confidence" in " ".join(summary(certificate))


def test_every_theorem_and_share_rule_has_a_stored_certificate():
    certificates = [Certificate.from_json(path.read_bytes()) for path in STORED]
    assert {each.theorem for c in certificates for each in c.claims_and_families} == set(THEOREMS)
    assert {family.rule for c in certificates for family in c.families} == set(SHARE_RULES)


def normal(node):
    """Versions of msgspec differ in the order of a union, and in how they indent a description."""
    if isinstance(node, dict):
        entries = {key: normal(value) for key, value in node.items()}
        return entries | {"anyOf": sorted(entries.get("anyOf", ()), key=str)}
    if isinstance(node, list):
        return list(map(normal, node))
    return " ".join(node.split()) if isinstance(node, str) else node


def test_the_shipped_schema_is_the_one_that_the_types_give():
    """After changing a record, write ``json_format.schema()`` to schema.json."""
    assert normal(json.loads(json_format.schema())) == normal(SCHEMA)
    VALIDATOR.check_schema(SCHEMA)
