import re

import numpy as np
import pandas as pd
import pytest
from support.prediction_logs import arguments, prediction_log

from riskcert import Certificate, audit
from riskcert.report.findings import findings
from riskcert.report.text.audit import audit_summary


def planted(excess, depth):
    """An audit with a base error of 10%, and more where `excess` says."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 3, (30_000, 5)), columns=list("abcde"))
    frame["copy_of_a"] = frame.a + 10
    wrong = random.random(len(frame)) < 0.1 + excess(frame)
    return findings(audit(losses=wrong, slices=frame, depth=depth)).slices


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_one_cause_is_named_once(depth):
    found = planted(lambda frame: 0.2 * (frame.a == 1), depth)
    assert [claim.slice for claim in found.worse] == [{"a": "1"}]
    assert found.provably_worse > 1


@pytest.mark.parametrize("depth", [2, 3])
def test_a_narrow_cause_hides_neither_behind_its_parents_nor_another_cause(depth):
    found = planted(lambda f: 0.4 * ((f.b == 0) & (f.c == 2)) + 0.15 * (f.d == 1), depth)
    assert [claim.slice for claim in found.worse] == [{"b": "0", "c": "2"}, {"d": "1"}]


def test_no_slice_is_named_without_a_cause():
    found = planted(lambda frame: 0, 3)
    assert (found.worse, found.provably_worse, found.too_small) == ((), 0, 0)


def test_small_slices_are_counted():
    certificate = audit(losses=[0] * 108, slices=["a"] * 5 + ["b"] * 3 + ["c"] * 100)
    assert (findings(certificate).slices.total, findings(certificate).slices.too_small) == (3, 2)
    assert "2 slices are too small" in " ".join(audit_summary(certificate))


def test_models_are_ranked_and_told_apart():
    errors = {"close": 202, "far": 300, "best": 200}
    certificate = audit(losses={name: np.arange(1000) < count for name, count in errors.items()})
    found = findings(Certificate.from_json(certificate.to_json()))
    assert [claim.model for claim in found.ranking] == ["best", "close", "far"]
    assert (found.worse_models, found.undecided, found.slices) == (("far",), ("close",), None)
    assert audit_summary(certificate)[:8] == [
        "Of 3 models, 'best' has the smallest bound on its error.",
        "With 95% confidence, the error of 'best' on new rows is at most 23.0% "
        "(observed: 20.0% on 1,000 rows).",
        "The highest observed score, 80.0% right, is that of 'best'.",
        "The other models:",
        "  'close': error at most 23.3% (observed: 20.2%)",
        "  'far': error at most 33.4% (observed: 30.0%)",
        "Proved by a paired test to have a higher error than 'best': 'far'.",
        "Not proved to have a higher error than 'best', nor to be as good: 'close'.",
    ]


def test_the_summary_of_a_grouped_audit_speaks_of_groups():
    text = "\n".join(audit_summary(audit(**arguments(prediction_log(), "labels", grouped=True))))
    assert "sensitivity for 'cat' is at least" in text
    assert "error on class 'fox'" in text
    assert "on new groups" in text


def test_a_summary_needs_no_claim_on_the_error():
    certificate = audit(["a", "b"], ["a", "a"], claims="per_class")
    assert findings(certificate).best is None
    assert "error on class 'b' is at most 100%" in audit_summary(certificate)[1]


def test_fractional_scores_are_stated_as_means_and_rounded_to_the_safe_side():
    scores, site = np.repeat([0.9, 0.4], [900, 100]), np.repeat(["a", "b"], [900, 100])
    certificate = audit(correct=scores, slices=site)
    text = "\n".join(audit_summary(certificate))
    least = re.search(
        r"mean score of 'model' on new rows is at least (\S+) \(observed: 0.850", text
    )
    assert 0 <= 1 - certificate.upper - float(least[1]) < 0.001
    low, high = re.search(r"'b': mean score between (\S+) and (\S+) ", text).groups()
    assert float(low) < 0.4 < float(high)
    assert (
        "mean loss of 'model' on new rows is at most 0.8" in audit_summary(audit(losses=scores))[0]
    )
    assert "the error of" in audit_summary(audit(correct=scores.round()))[0]


def test_many_whole_numbers_get_a_hint_about_cut_points():
    given = {"losses": [0] * 300, "slices": {"length": range(300)}}
    assert "--slice length:40,60" in audit_summary(audit(**given))[1]
    assert not audit(**given, cuts={"length": [100]}).provenance["notes"]
