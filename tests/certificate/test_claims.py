from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskcert import bounds
from riskcert.certificate import THEOREMS, Certificate, CertificateError, Claim, Family, Slicing
from riskcert.certificate.interval import one_minus
from riskcert.certificate.shares import delta_for

BINOMIAL = "clopper-pearson/1"


def binomial(errors, n, metric="error", **options):
    return Claim.prove(metric, BINOMIAL, {"errors": errors, "n": n}, delta=0.05, **options)


@pytest.mark.parametrize(
    ("errors", "n", "upper"), [(0, 25, 0.112929), (0, 5000, 0.000599), (25, 25, 1), (0, 0, 1)]
)
def test_the_edges_give_the_known_bounds(errors, n, upper):
    claim = binomial(errors, n)
    assert claim.lower == 0
    assert upper - 1e-6 < claim.upper <= upper


def test_a_rate_is_bounded_from_below_and_observed_on_its_own_rows():
    claim = binomial(9, 10, "sensitivity")
    assert (claim.observed, claim.upper) == (0.1, 1)
    assert claim.lower == pytest.approx(1 - 0.9948838031)


def test_two_sides_spend_half_each():
    claim = binomial(5, 20, side="both")
    assert (claim.lower, claim.upper) == pytest.approx((0.0865714691, 0.4910458717))


@given(st.floats(1e-300, 0.999), st.integers(1, 10**6))
def test_equal_shares_never_exceed_delta_and_waste_only_rounding(delta, parts):
    total = parts * Fraction(delta_for(delta, Fraction(1, parts)))
    assert Fraction(delta) * (1 - Fraction(1, 2**51)) < total <= Fraction(delta)


@given(st.floats(0, 1))
def test_a_complement_rounds_down(value):
    assert (
        1 - Fraction(value) - Fraction(1, 2**52) <= float(one_minus(value)) <= 1 - Fraction(value)
    )


def test_shares_above_the_whole_are_refused():
    with pytest.raises(CertificateError, match="add up to 4/3"):
        Certificate.issue("test", 0.05, [binomial(1, 50, share=Fraction(2, 3))] * 2)


def test_a_claim_proved_for_another_delta_is_refused():
    with pytest.raises(CertificateError, match="another delta"):
        Certificate.issue("test", 0.01, [binomial(1, 50)])


@pytest.mark.parametrize("evidence", [{"errors": 1.5, "n": 9}, {"errors": 10, "n": 9}, {"n": 9}])
def test_impossible_evidence_is_refused(evidence):
    with pytest.raises(ValueError, match="evidence"):
        Claim.prove("error", BINOMIAL, evidence, delta=0.05)


def test_a_theorem_serves_only_the_metrics_it_proves():
    evidence = {"errors": 1, "n": 50, "disagreements": 0, "m": 50}
    with pytest.raises(ValueError, match="proves nothing about precision"):
        Claim.prove("precision", "surrogate/1", evidence, delta=0.05)


def test_attempts_divide_every_share():
    run = Claim.prove("error", BINOMIAL, {"errors": 3, "n": 100}, delta=0.01)
    paid = Certificate.issue("holdout", 0.01, [run]).as_one_of(5, 0.05)
    paid.verify()
    assert (paid.delta, paid.attempts, paid.claims[0].share) == (0.05, 5, Fraction(1, 5))
    assert paid.upper == pytest.approx(bounds.clopper_pearson(3, 100, 0.01))


def two_partitions(rule, **options):
    slicing = Slicing(
        columns=("sex", "site"),
        levels=(("f", "m"), ("a", "b", "c")),
        partitions=((0,), (1,)),
        weights=(Fraction(1, 4), Fraction(3, 4)),
        partition=np.array([0, 0, 1, 1, 1]),
        cell=np.array([[0], [1], [0], [1], [2]]),
    )
    evidence = {"errors": [1, 9, 0, 10, 0], "n": [20, 80, 5, 95, 0]}
    return Family.prove(
        "error",
        BINOMIAL,
        evidence,
        delta=0.05,
        share=Fraction(1, 2),
        rule=rule,
        slicing=slicing,
        **options,
    )


@pytest.mark.parametrize(
    ("rule", "settings", "parts"),
    [
        ("equal-cells/1", {}, [1 / 8, 1 / 8, 3 / 8, 3 / 8, 0]),
        ("cell-size/1", {"units": 100}, [0.05, 0.2, 0.0375, 0.7125, 0]),
    ],
)
def test_each_partition_shares_its_own_weight(rule, settings, parts):
    claims = Certificate.issue("test", 0.05, [], [two_partitions(rule, settings=settings)]).claims
    assert [claim.delta for claim in claims] == pytest.approx([0.025 * part for part in parts])
    assert sum(Decimal(claim.delta) for claim in claims) <= Decimal(0.05) / 2  # noqa: RUF032
    assert claims[2].slice == {"site": "a"}
    for claim in claims[:-1]:
        exact = bounds.clopper_pearson(claim.evidence["errors"], claim.n, claim.delta)
        assert exact * (1 - 1e-12) <= claim.upper <= exact + 2e-9
    assert (claims[-1].lower, claims[-1].upper, claims[-1].observed) == (0, 1, None)


def test_cells_that_hold_more_rows_than_exist_are_refused():
    with pytest.raises(ValueError, match="more rows than there are"):
        two_partitions("cell-size/1", settings={"units": 99})


def test_the_table_of_claims_agrees_with_the_claims():
    singles = [binomial(10, 100, share=Fraction(1, 2))]
    certificate = Certificate.issue("test", 0.05, singles, [two_partitions("equal-cells/1")])
    frame = certificate.to_frame()
    for name in ("metric", "lower", "upper", "n", "delta", "slice"):
        assert frame[name].tolist() == [getattr(claim, name) for claim in certificate.claims]
    assert frame["errors"].tolist() == [10, 1, 9, 0, 10, 0]


@pytest.mark.parametrize("name", THEOREMS)
def test_a_statement_names_only_its_evidence(name):
    theorem = THEOREMS[name]
    assert "{" not in theorem.statement.format(delta=0.05, **dict.fromkeys(theorem.fields, 1))
