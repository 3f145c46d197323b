import json

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from riskcert import CertifiedClassifier, audit
from riskcert.cli.gate_options import parse_gates
from riskcert.cli.options import Output
from riskcert.cli.output import deliver

ROWS = np.arange(1000)
TRUTH = ROWS < 300
RATES = ["error", "sensitivity", "specificity", "per_class"]


@pytest.fixture
def gated(capsys):
    def run(certificate, required=(), any_of=(), **options):
        gates = parse_gates(required, RATES)
        options["any_of"] = parse_gates(any_of, RATES, "--require-any")
        return deliver(certificate, gates=gates, **options), *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def marks():
    return audit(correct={"baseline": ROWS >= 250, "candidate": ROWS >= 740})


def opposites(claims):
    return audit(TRUTH, {"eager": ROWS < 600, "shy": ROWS < 150}, claims=claims, positive=True)


def test_every_named_model_must_pass(gated, marks):
    status, _, err = gated(marks, ["0.35"])
    assert (status, "of 'candidate' is at most 7" in err, "baseline" in err) == (1, True, False)
    assert gated(marks, ["0.8"])[0] == 0


def test_any_model_may_pass_and_is_named(gated, marks):
    status, out, _ = gated(marks, any_of=["0.35"])
    assert (status, out.splitlines()[-1]) == (0, "--require-any is met by 'baseline'.")
    assert gated(marks, any_of=["0.2"])[0] == 1
    assert gated(marks, ["0.35"], ["0.35"])[0] == 1


def test_json_stays_one_document(gated, marks):
    _, out, err = gated(marks, any_of=["0.35"], output=Output(json=True))
    assert (json.loads(out)["method"], "met by 'baseline'" in err) == ("audit", True)


def test_one_and_the_same_model_must_meet_all_of_the_bounds(gated):
    certificate = opposites(["sensitivity", "specificity"])
    assert "met by 'eager'." in gated(certificate, any_of=["sensitivity=0.9"])[1]
    assert "met by 'shy'." in gated(certificate, any_of=["specificity=0.9"])[1]
    assert gated(certificate, any_of=["sensitivity=0.9", "specificity=0.9"])[0] == 1


def test_each_class_of_each_model_must_pass(gated):
    status, _, err = gated(opposites("per_class"), ["per_class=0.53"])
    assert (status, "'shy'" in err, "'eager'" in err) == (1, True, False)


def test_sets_by_class_are_gated_on_each_class():
    X = np.random.default_rng(0).normal(TRUTH, 1.0)[:, None]
    model = CertifiedClassifier(GaussianNB(), coverage=0.8, claims=("per_class",)).fit(X, TRUTH)
    for limit, status in ((0.8, 0), (0.85, 1)):
        gates = parse_gates([f"coverage={limit}"], ["coverage"])
        assert deliver(model.certificate_, gates=gates) == status


@pytest.mark.parametrize(("limit", "status"), [(0.5, 0), (1, 1)])
def test_a_gap_as_large_as_the_cap_is_no_gate(limit, status):
    certificate = audit(ROWS + 0.5, ROWS + ROWS % 7 / 7, cap=1, slices={"half": ROWS % 2})
    gates = parse_gates([f"mae_gap={limit}"], ["mae"])
    assert deliver(certificate, gates=gates) == status


def test_a_mistake_names_its_option():
    with pytest.raises(ValueError, match="--require-any takes a number"):
        parse_gates(["35%"], RATES, "--require-any")
