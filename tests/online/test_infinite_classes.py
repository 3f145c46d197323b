import io
import math
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from support.coverage import assert_covers

import riskcert
from riskcert.classes import (
    AffineSubspaces,
    FiniteClass,
    FiniteSets,
    InfiniteClass,
    RealThresholds,
    best_member,
    littlestone_dimension,
    vc_dimension,
)
from riskcert.compression import Cycling, OnlineCompression, certify_scheme
from riskcert.online import (
    SOA,
    Adversary,
    Guarantee,
    Halving,
    NotRealizableError,
    OnlineLearner,
    play,
)

CLASSES = [FiniteSets(0), FiniteSets(4), *map(AffineSubspaces, (1, 3, 3, 2), (0, 1, 2, 2))]


class Always(OnlineLearner):
    def __init__(self, label):
        self.label = label

    def predict_one(self, x):
        return self.label

    def update(self, x, y):
        pass

    def bound_for(self, examples):
        return Guarantee("mistakes", len(examples), "one a round")


@pytest.mark.parametrize("F", CLASSES, ids=repr)
def test_the_adversary_forces_the_dimension_and_soa_allows_no_more(F):
    depth = littlestone_dimension(F).value
    for conservative in (False, True):
        game = play(SOA(F, conservative), Adversary(F))
        assert game.guarantee.bound == depth == vc_dimension(F).value <= game.mistakes <= depth
    for label in (0, 1):
        game = play(Always(label), Adversary(F, rounds=30))
        assert depth <= game.mistakes == game.guarantee.bound
        assert play(SOA(F), game.examples).mistakes <= depth


def test_a_game_that_could_go_on_for_ever_ends():
    assert len(play(Always(1), Adversary(FiniteSets(2)))) == 1002


def explained_by_a_subspace(examples, dimension):
    def rank(points):
        return np.linalg.matrix_rank([(*x, 1) for x in points]) if points else 0

    inside = [x for x, y in examples if y]
    spanned = rank(inside)
    return spanned <= dimension + 1 and all(
        rank([*inside, x]) > spanned for x, y in examples if not y
    )


@pytest.mark.parametrize("dimension", range(4))
def test_affine_subspaces_explain_exactly_what_ranks_say(dimension):
    generator, F, refused = np.random.default_rng(dimension), AffineSubspaces(3, dimension), 0
    for _ in range(60):
        points = map(tuple, generator.integers(-1, 2, size=(7, 3)).tolist())
        examples = list(zip(points, (generator.random(7) < 0.4).tolist(), strict=True))
        if explained_by_a_subspace(examples, dimension):
            assert play(SOA(F), examples).mistakes <= dimension + 1
            xs, ys = map(list, zip(*examples, strict=True))
            kept = OnlineCompression(F).compress(xs, ys)
            assert len(kept) <= dimension + 1
            assert OnlineCompression(F).reconstruct(kept).predict(xs).tolist() == ys
        else:
            refused += 1
            with pytest.raises(NotRealizableError):
                play(SOA(F), examples)
    assert 0 < refused < 60


def test_arithmetic_is_exact():
    learner = SOA(AffineSubspaces(2))
    play(learner, [((0, 0), 1), ((10, 1), 1)])
    assert learner.predict_one((1, Fraction(1, 10))) == learner.predict_one((5.0, 0.5)) == 1
    assert learner.predict_one((1, 0.1)) == learner.predict_one((10**30 + 1, 10**29)) == 0


@pytest.mark.parametrize("x", [(1,), (1, math.nan), (1, math.inf), ("1", 2), None, {}])
def test_bad_points_are_refused(x):
    with pytest.raises(ValueError, match="A point must"):
        SOA(AffineSubspaces(2)).predict_one(x)


@pytest.mark.parametrize(
    "domain", [[1, "1", 2.5], [2**53 + 1, 2**53, 0.5], [(1, 2), (1, 2, 3), "a"], list("abc")]
)
def test_any_values_are_points_and_stay_apart(domain):
    certified = certify_scheme(OnlineCompression(FiniteSets(1)), domain * 40, [1, 0, 0] * 40)
    assert [certified.predict([x])[0] for x in domain[:1] + domain[2:]] == [1, 0]
    assert certified.predict(domain).tolist() == [1, 0, 0]
    assert certified.certificate.upper < 0.07


@pytest.mark.parametrize(
    "scheme", [OnlineCompression(FiniteSets(12)), Cycling(SOA(FiniteSets(12)))]
)
def test_certificates_cover_the_true_error(scheme):
    generator, misses, gaps = np.random.default_rng(0), 0, []
    for _ in range(95):
        xs = generator.integers(40, size=30)
        certified = certify_scheme(scheme, xs, (xs < 12).astype(int), delta=0.4)
        risk = np.mean(certified.predict(np.arange(40)) != (np.arange(40) < 12))
        misses += risk > certified.certificate.upper
        gaps.append(certified.certificate.upper - risk)
    assert_covers(misses, 95, 0.4, sees=1.6)
    assert np.mean(gaps) < 0.3


@pytest.mark.parametrize(
    ("F", "xs", "ys"),
    [
        (FiniteSets(2), ["a", 1, (2, 3)], [0, 1, 1]),
        (AffineSubspaces(2), [(0, 0), (1, Fraction(1, 3)), (1, 1)], [1, 1, 0]),
        (FiniteClass([[0, 0, 1], [0, 1, 1]]), [0, 1, 2], [0, 1, 1]),
        (FiniteClass.from_sets([v] for v in range(5, 9000)), [5, 6, 8999], [0, 0, 1]),
    ],
)
def test_a_certified_model_is_saved_and_loads_without_trust(F, xs, ys, tmp_path):
    riskcert.save(certify_scheme(OnlineCompression(F), xs * 9, ys * 9), tmp_path / "run")
    assert riskcert.load(tmp_path / "run").predict(xs).tolist() == ys


def test_the_growth_bound_of_finite_sets_is_met():
    assert FiniteSets(2).growth(6) == sum(len(list(combinations(range(6), k))) for k in range(3))


def test_a_subclass_must_state_its_dimensions():
    class Singletons(InfiniteClass):
        vc = 1

    class Stated(Singletons):
        littlestone = 1

    class Impossible(Singletons):
        littlestone = 0

    class Misstated(FiniteSets):
        littlestone = 3

    with pytest.raises(TypeError, match="littlestone"):
        Singletons()
    assert littlestone_dimension(Stated()).value == 1
    with pytest.raises(ValueError, match=r"Impossible\.littlestone"):
        littlestone_dimension(Impossible())
    with pytest.raises(ValueError, match=r"whole\(\) has 2"):
        SOA(Misstated(2))


def test_what_cannot_run_says_what_can():
    with pytest.raises(ValueError, match="use SOA"):
        Halving(FiniteSets(2))
    with pytest.raises(ValueError, match="LittlestoneClass"):
        SOA(RealThresholds())
    with pytest.raises(ValueError, match="OnlineCompression"):
        best_member(FiniteSets(2), ["a", "b"], [0, 1], bound="vc")


def test_the_commands_take_them(cli, monkeypatch):
    verdicts = cli("analyze", "affine-subspaces:4:2", "--json").json["verdicts"]
    assert (verdicts["learnable_online"], verdicts["compressible_to"]) == (True, 3)
    assert "SOA makes at most 2 mistakes" in cli("analyze", "finite-sets:2").out
    assert cli("play", "finite-sets:3", "--json").json["mistakes"] == 3
    Path("s.csv").write_text("x,y,label\n0,0,1\n1,0.1,1\n3,0.3,1\n1/3,1/30,0\n")
    game = cli("play", "affine-subspaces:2", "--sequence", "s.csv", "--json").json
    assert (game["mistakes"], game["unexplained_round"]) == (2, 4)
    monkeypatch.setattr("sys.stdin", io.StringIO("spam\n1\nq\n"))
    assert "1 mistake in 1 round" in cli("play", "finite-sets:2", "--adversary", "human").out
