import numpy as np
import pandas as pd
import pytest

from riskcert.classes import (
    FiniteClass,
    best_member,
    families,
    growth_function,
    littlestone_dimension,
    rademacher,
    shatters,
    shatters_tree,
    vc_dimension,
)
from riskcert.compression import Cycling, OnlineCompression, certify_scheme
from riskcert.online import SOA, Adversary, Halving, WeightedMajority, play

LABELS = families.thresholds(60).matrix
NAMES = np.arange(1, 61)
X = np.random.default_rng(0).integers(1, 60, size=600)
Y = (X >= 30).astype(int)

USES = [
    lambda F: best_member(F, X, Y, bound="occam"),
    lambda F: rademacher(F, X),
    lambda F: shatters(F, [3]),
    lambda F: SOA(F).predict_one(3),
    lambda F: Halving(F).learn_one(3, 1),
    lambda F: WeightedMajority(F).predict_one(3),
    lambda F: certify_scheme(OnlineCompression(F), X, Y),
    lambda F: certify_scheme(Cycling(SOA(F)), X, Y),
]


@pytest.mark.parametrize("names", [NAMES, NAMES * 1.0, list(map(str, NAMES)), NAMES[::-1] - 1])
@pytest.mark.parametrize("use", USES)
def test_a_number_that_could_be_a_name_or_a_position_is_refused(use, names):
    with pytest.raises(ValueError, match="by_name"):
        use(FiniteClass(LABELS, points=names))


@pytest.mark.parametrize("scale", [1, 0.5])
def test_the_columns_of_a_frame_are_names_too(scale):
    with pytest.raises(ValueError, match="could mean either"):
        rademacher(pd.DataFrame(LABELS * scale, columns=NAMES), X)


@pytest.mark.parametrize("names", [NAMES, list(map(str, NAMES))])
def test_by_name_and_by_position_say_which(names):
    F = FiniteClass(LABELS, points=names)
    named = best_member(F.by_name(), X, Y, bound="occam")
    assert named.member.position == 29
    assert named.predict([29, 30, 60]).tolist() == [0, 1, 1]
    assert best_member(F.by_position(), X, Y, bound="occam").member.position == 30
    assert certify_scheme(OnlineCompression(F.by_name()), X, Y).predict([29, 30]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="no point named 0"):
        named.predict([0])


@pytest.mark.parametrize("reading", [lambda F: F, FiniteClass.by_name, FiniteClass.by_position])
def test_witnesses_and_adversaries_need_no_choice(reading):
    F = reading(FiniteClass(families.intervals(6).matrix, points=range(6, 0, -1)))
    assert shatters(F, vc_dimension(F).witness)
    assert shatters(F, growth_function(F)[2].witness)
    assert shatters_tree(F, littlestone_dimension(F).witness)
    game = play(SOA(F), Adversary(F))
    assert game.mistakes == play(SOA(F), game.examples).mistakes == 4


def test_names_that_are_not_whole_numbers_need_no_choice():
    F = FiniteClass(np.eye(3), points=["a", "b", "b"])
    assert (F.position("a"), F.position(2), F.positions(pd.Series(["a"])).tolist()) == (0, 2, [0])
    assert families.rectangles(3).positions([(0, 1), (2, 2)]).tolist() == [1, 8]
    assert FiniteClass(np.eye(3), points=[0.0, 0.5, 1.0]).positions([1.0, 0.5]).tolist() == [2, 1]
    with pytest.raises(ValueError, match="Several points"):
        F.position("b")
