"""A certificate whose bounds all compute is refused if its method could not have made it."""

import pytest
from support.editing import DELETE, FIXTURES, edited

from riskcert import Certificate, CertificateError
from riskcert.certificate import THEOREMS, FormatError
from riskcert.certificate.methods import METHODS
from riskcert.certificate.share_rules import SHARE_RULES

BINOMIAL = "clopper-pearson/1"
UNUSED, TOO_MUCH = "makes no claim like", "sets aside"
REQUEST = "provenance.request"


def without_claim(family, index):
    """The edits that take one claim out of a family."""
    slicing = ("slicing.partition", "slicing.cell.0", "slicing.cell.1")
    columns = ("model", "lower", "upper", "evidence.errors", "evidence.n", *slicing)
    return {f"families.{family}.{column}.{index}": DELETE for column in columns}


TO_THE_WINNER = {"claims.0.share": "1/4", "claims.1.share": "0"}
EDITS = [
    # Another theorem, rule, side or subject.
    ("compression", {"claims.0.theorem": BINOMIAL}, UNUSED),
    ("compression", {"claims.0.theorem": BINOMIAL, "method": "holdout"}, "keeps none"),
    ("scheme", {"claims.0.theorem": "preferent/1"}, UNUSED),
    ("refit", {"claims.0.theorem": BINOMIAL}, UNUSED),
    ("margin", {"claims.0.theorem": BINOMIAL}, UNUSED),
    ("sensitivity", {"claims.2.theorem": BINOMIAL}, UNUSED),
    ("member-classical", {"claims.0.theorem": "rademacher-one-step/1"}, UNUSED),
    ("audit", {"families.1.rule": "nested/1", "families.1.evidence.n": [160] * 30}, UNUSED),
    ("audit-groups", {"families.0.rule": "equal-cells/1"}, UNUSED),
    ("audit", {"families.1.side": "lower"}, UNUSED),
    ("holdout", {"claims.0.side": "lower"}, UNUSED),
    ("holdout", {"claims.0.slice": {"sex": "f"}}, UNUSED),
    ("holdout", {"provenance.sample.groups": 160}, UNUSED),
    ("groups", {"provenance.sample.groups": None}, UNUSED),
    ("sensitivity", {"provenance.operating_point": DELETE}, UNUSED),
    (
        "threshold",
        {"claims.0.theorem": BINOMIAL, "claims.0.evidence.missed": DELETE},
        "a claim by rank",
    ),
    # Delta moved after the losses were seen.
    ("audit", {f"{REQUEST}.delta": 0.99, **TO_THE_WINNER}, "request has delta 0.99"),
    ("audit", TO_THE_WINNER, TOO_MUCH),
    ("audit", {"claims.1": DELETE, "claims.0.share": "1/4"}, "is missing"),
    ("audit", {"families.2": DELETE, "claims.0.share": "1/4"}, "paired belongs to this run"),
    ("audit", {"families.1.slicing.weights": ["1", "0", "0"]}, TOO_MUCH),
    ("audit-groups", {"families.0.share": "1/4"}, TOO_MUCH),
    ("audit-groups", {"families.0.settings": {"units": 70, "cap": 4}}, "number of groups"),
    ("audit-groups", {"families.0.settings.cap": 3}, TOO_MUCH),
    ("audit-scores", {"families.1.share": "1/4"}, TOO_MUCH),
    ("holdout", {"claims.0.share": "1/4", "claims.1.share": "0"}, TOO_MUCH),
    ("holdout", {"claims.3.share": "1/8", "claims.4.share": "0"}, TOO_MUCH),
    ("holdout", {"attempts": 1}, "request has delta 0.025"),
    ("holdout", {f"{REQUEST}.attempts": 5}, "5 attempts"),
    ("sensitivity", {"families": [], "claims.2.share": "1/20"}, TOO_MUCH),
    ("threshold", {"families": [], "claims.1.share": "26137/50000"}, TOO_MUCH),
    ("threshold", {"claims.0.share": "9/10", "claims.1.share": "2/25"}, TOO_MUCH),
    ("threshold", {"claims.0.share": "2/25", "claims.1.share": "9/10"}, "recorded as met"),
    ("monitor", {"claims.1.share": "1/4"}, TOO_MUCH),
    # Something left out, or said twice in two ways.
    ("holdout", {"claims.1": DELETE}, "sensitivity belongs to this run"),
    ("holdout", {"claims.2.metric": "sensitivity"}, "2 claims on sensitivity"),
    ("holdout", {"claims.3": DELETE}, "classes do not add up"),
    ("audit-scores", {"provenance.fractional": DELETE}, "records none"),
    ("audit", {"families.1": DELETE}, "Slices were asked for"),
    ("audit", without_claim(1, 0), "slices do not add up"),
    ("audit", {"claims.0.evidence.errors": 20}, "do not add up"),
    ("audit", {"families.2.evidence.errors.0": 2}, "paired comparison"),
    ("audit-scores", {"provenance.fractional": "correct"}, "request names none"),
    ("groups", {"claims.0.evidence.n": 81}, "could certify"),
    ("compression", {"claims.0.evidence.kept": 0}, "fewer kept rows"),
    ("sensitivity", {"claims.2.evidence": {"errors": 8, "n": 50, "candidates": 51}}, "candidates"),
    ("threshold", {"provenance.operating_point.level": 0.95}, "different targets"),
    ("threshold", {"provenance.operating_point.rate": "sensitivity"}, "a claim by rank"),
    ("threshold", {"families.0.evidence.errors": lambda e: e[::-1]}, "not nested"),
    ("monitor", {"claims.2": DELETE}, "record of the alarm"),
    ("monitor", {"claims.2": DELETE, "provenance.monitor.alarm": False}, "There is no alarm"),
    ("monitor", {"provenance.monitor.limit": 0.5, f"{REQUEST}.limit": 0.5}, "does not prove"),
    ("monitor", {"claims.0.evidence.etas": [0.5]}, "other rates"),
    ("monitor", {"claims.1.evidence.start": 32}, "other rows"),
]


@pytest.mark.parametrize(("name", "changes", "reason"), EDITS)
def test_an_edit_with_every_bound_recomputed_is_refused(name, changes, reason):
    certificate = edited(FIXTURES / f"certificates/{name}.json", changes)
    with pytest.raises(CertificateError, match=reason) as refusal:
        certificate.verify()
    assert not isinstance(refusal.value, FormatError)


def test_an_unknown_method_cannot_be_verified():
    with pytest.raises(FormatError, match="Unknown method 'mine'"):
        edited(FIXTURES / "certificates/holdout.json", {"method": "mine"}).verify()


@pytest.mark.parametrize("name", ["audit", "audit-groups", "threshold", "sensitivity", "rules"])
def test_a_run_restated_as_one_of_several_attempts_keeps_its_bounds(name):
    alone = Certificate.from_json((FIXTURES / f"certificates/{name}.json").read_bytes())
    paid = alone.as_one_of(3, 3 * alone.delta)
    paid.verify()
    before, after = (c.to_frame()[["lower", "upper", "observed"]].to_numpy() for c in (alone, paid))
    assert after == pytest.approx(before, abs=1e-8)


def test_every_theorem_and_share_rule_serves_a_method():
    uses = [use for method in METHODS.values() for use in method.uses]
    assert {use.theorem for use in uses} == set(THEOREMS)
    assert {use.rule for use in uses} == {None, *SHARE_RULES}
