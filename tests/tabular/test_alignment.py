import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from riskcert import CertifiedClassifier, audit, choose_threshold
from riskcert.classes import Stumps, best_member, certify_margin
from riskcert.compression import CondensedNeighbours, certify_perceptron, certify_scheme
from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine
from riskcert.tabular.alignment import check_aligned
from riskcert.training.learner import DefaultLearner


def indexed(index):
    return pd.Series(0, index=index)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([0, 1, 2], [2, 0, 1]),
        ([0, 1, 3], [0, 3, 4]),
        (["a", "a", "b"], ["a", "b", "b"]),
        (["a", "b", pd.NA], [pd.NA, "b", "a"]),
        (pd.date_range("2024-01-01", periods=3), pd.date_range("2024-01-02", periods=3)),
        (pd.MultiIndex.from_arrays([[1, 1], [1, 2]]), pd.MultiIndex.from_arrays([[1, 1], [2, 1]])),
    ],
)
def test_an_index_that_pairs_other_rows_is_refused(first, second):
    with pytest.raises(ValueError, match=r"index of y\['b'\] .* X's in another order"):
        check_aligned({"X": indexed(first), "y": {"b": indexed(second)}})


@pytest.mark.parametrize("kept", [[7, 2, 0], [0, 1, 0], [1, 2, 3], ["a", "b", "c"]])
def test_a_reset_index_and_arrays_go_with_any_index(kept):
    inputs = {"a": indexed(kept), "b": indexed(range(3)), "c": sparse.eye(3), "d": None}
    assert check_aligned(inputs) is None
    with pytest.raises(ValueError, match="a has 3, e has 2"):
        check_aligned(inputs | {"e": [1, 2]})


@pytest.mark.parametrize(
    "call",
    [
        lambda X, y: CertifiedClassifier().fit(X, y),
        lambda X, y: CertifiedClassifier().fit(X, y.to_numpy(), groups=y),
        lambda X, y: DefaultLearner().fit(X, y),
        lambda X, y: RuleListClassifier().fit(X, y),
        lambda X, y: SetCoveringMachine().fit(X, y),
        lambda X, y: audit(y, X),
        lambda X, y: choose_threshold(y, X["x"], positive=1, sensitivity=0.5),
        lambda X, y: certify_scheme(CondensedNeighbours(), X, y),
        lambda X, y: certify_perceptron(X, y),
        lambda X, y: best_member(Stumps(1), X, y),
        lambda X, y: certify_margin(LogisticRegression(), X, y),
    ],
)
def test_every_entry_point_refuses_shuffled_rows(call):
    X, y = pd.DataFrame({"x": np.arange(40) % 2}), pd.Series(np.arange(40) % 2)
    with pytest.raises(ValueError, match="another order"):
        call(X.sample(frac=1, random_state=0), y)


def test_a_reset_index_beside_a_shuffle_of_filtered_rows_is_refused():
    y, reset = pd.Series(range(101)).drop(7).sample(frac=1, random_state=0), pd.Series(range(100))
    with pytest.raises(ValueError, match="another order"):
        check_aligned({"y": y, "scores": reset})
    check_aligned({"y": y[:20], "scores": reset[:20]})
    with pytest.raises(ValueError, match="another order"):
        check_aligned({"y": y[:20], "groups": reset[:20]})
