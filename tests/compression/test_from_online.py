import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.coverage import assert_covers
from support.dimensions import matrices, plain_littlestone, rows_of

from riskcert.certificate import Certificate, CertificateError
from riskcert.classes import FiniteClass, families
from riskcert.compression import Cycling, OnlineCompression, certify_perceptron, certify_scheme
from riskcert.online import (
    SOA,
    Halving,
    Hedge,
    KernelPerceptron,
    NotRealizableError,
    Perceptron,
    WeightedMajority,
    Winnow,
    play,
)


@given(matrices(), st.lists(st.integers(0, 99), max_size=15), st.integers(0, 99))
def test_every_realizable_sample_is_rebuilt_from_at_most_ldim_points(matrix, draws, member):
    hypotheses, xs = FiniteClass(matrix), np.array(draws, int) % matrix.shape[1]
    ys = matrix[member % len(matrix), xs].astype(int)
    for scheme in (OnlineCompression(hypotheses), Cycling(SOA(hypotheses))):
        kept = scheme.compress(xs, ys)
        assert len(kept) <= plain_littlestone(rows_of(matrix))
        assert set(kept) <= set(zip(xs, ys, strict=True))
        assert scheme.reconstruct(list(kept)).predict(xs).tolist() == ys.tolist()


def test_predicting_with_all_the_kept_points_would_be_wrong():
    hypotheses = FiniteClass([[0, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]])
    scheme, final = OnlineCompression(hypotheses), SOA(hypotheses, conservative=True)
    kept = scheme.compress([1, 2], [0, 0])
    play(final, kept)
    assert kept == [(2, 0)]
    assert final.predict_one(1) == 1
    assert scheme.reconstruct(kept).predict([1, 2]).tolist() == [0, 0]


def test_an_unexplained_sample_is_refused_at_its_row():
    with pytest.raises(NotRealizableError, match="round 3"):
        OnlineCompression(families.thresholds(8)).compress([5, 6, 7, 0], [1, 1, 0, 0])


def test_other_labels_must_be_named():
    hypotheses = families.thresholds(8)
    with pytest.raises(ValueError, match=r"labels=\(-1, 1\)"):
        OnlineCompression(hypotheses).compress([1, 6], [-1, 1])
    scheme = OnlineCompression(hypotheses, labels=("no", "yes"))
    kept = scheme.compress([1, 2], ["no", "yes"])
    assert scheme.reconstruct(kept).predict([1, 2]).tolist() == ["no", "yes"]


@settings(max_examples=15)
@given(st.integers(0, 2**32))
@pytest.mark.parametrize(
    "learner",
    [
        *(Perceptron(), KernelPerceptron(), Winnow(4), WeightedMajority(4)),
        *(Halving(families.intervals(16)), None),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_dropping_rows_that_were_not_kept_changes_nothing(learner, seed):
    generator, points = np.random.default_rng(seed), np.arange(16)
    domain = (
        points
        if learner is None or isinstance(learner, Halving)
        else points[:, None] >> points[:4] & 1
    )
    rows = generator.integers(16, size=25)
    xs, ys = domain[rows], (rows >= 8).astype(int)
    if learner is None:
        scheme = OnlineCompression(families.intervals(16))
    else:
        scheme, ys = Cycling(learner, passes=3), ys ^ (generator.random(25) < 0.1)
    kept = scheme.compress(xs, ys)
    stay = np.isin(np.arange(25), kept.positions) | (generator.random(25) < 0.5)
    again = scheme.compress(xs[stay], ys[stay])
    assert np.flatnonzero(stay)[list(again.positions)].tolist() == list(kept.positions)
    assert np.array_equal(*(scheme.reconstruct(k).predict(domain) for k in (kept, again)))


def test_a_randomised_learner_is_refused():
    with pytest.raises(ValueError, match="random"):
        Cycling(Hedge(3, 10))


def test_a_learner_that_has_played_needs_the_users_word():
    xs, ys, learner = np.arange(8.0)[:, None], np.arange(8) % 2, Perceptron()
    assert not certify_scheme(Cycling(learner, 1), xs, ys).certificate.record.notes
    learner.learn_one(xs[0], ys[0])
    with pytest.raises(ValueError, match=r"already learned.*warm_start=True"):
        Cycling(learner)
    with pytest.raises(ValueError, match=r"already learned.*leave it out"):
        certify_perceptron(xs, ys, learner)
    warm = certify_scheme(Cycling(learner, 1, warm_start=True), xs, ys)
    assert "other rows" in warm.certificate.record.notes[0]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_certificates_cover_the_true_error_and_are_not_trivial(noise):
    hypotheses, points, runs, delta = families.intervals(24), np.arange(24), 40, 0.3
    truth, misses, uppers = (points >= 7) & (points < 15), 0, []
    scheme = Cycling(WeightedMajority(hypotheses), 1) if noise else OnlineCompression(hypotheses)
    for generator in map(np.random.default_rng, range(runs)):
        xs = generator.integers(24, size=30)
        ys = truth[xs] ^ (generator.random(30) < noise)
        certified = certify_scheme(scheme, xs, ys.astype(int), delta=delta)
        risk = noise + (1 - 2 * noise) * np.mean(certified.predict(points) != truth)
        misses += risk > certified.certificate.upper
        uppers.append(certified.certificate.upper)
    assert_covers(misses, runs, delta, rate=0.03)
    assert np.mean(uppers) < 0.3 + 3 * noise


def table(n, seed=0):
    generator = np.random.default_rng(seed)
    size, colour = generator.normal(5000, 900, n), generator.choice(["red", "blue", "green"], n)
    labels = np.where(colour == "red", "reject", np.where(size > 5000, "large", "small"))
    gaps = np.where(generator.random(n) < 0.2, np.nan, generator.random(n))
    return pd.DataFrame({"size": size, "colour": colour, "gaps": gaps}), labels


def test_a_perceptron_is_certified_on_a_table_with_text_gaps_and_three_labels():
    (X, y), (new_X, new_y) = table(400), table(1000, seed=1)
    certified = certify_perceptron(X, y, passes=5)
    assert np.mean(certified.predict(new_X) != new_y) <= certified.certificate.upper < 0.25
    Certificate.from_json(certified.certificate.to_json()).verify()
    assert certified.replay(X, y) == certified.certificate.claim()
    with pytest.raises(CertificateError):
        certified.replay(X, np.roll(y, 1))


def test_a_perceptron_refuses_a_measurement_as_its_target():
    X = table(200)[0]
    with pytest.raises(ValueError, match="CertifiedRegressor"):
        certify_perceptron(X, X.pop("size"))


@pytest.mark.parametrize("seed", [None, 0.5, -1])
def test_a_seed_is_a_whole_number(seed):
    with pytest.raises(ValueError, match="random_state"):
        certify_perceptron([[0], [1]], [0, 1], random_state=seed)
    with pytest.raises(ValueError, match="random_state"):
        certify_scheme(Cycling(Perceptron()), [[0], [1]], [0, 1], random_state=seed)


def test_a_frame_without_rows_gives_the_bound_one():
    assert certify_scheme(Cycling(Perceptron()), pd.DataFrame({"a": []}), []).certificate.upper == 1


def test_certifying_rows_that_are_not_kept_have_no_part_in_the_model():
    (X, y), probe = table(200), table(300, seed=1)[0]
    first = certify_perceptron(X, y, Perceptron(), passes=4)
    rows = first.certificate.provenance["rows"]
    idle = np.setdiff1d(np.arange(200), rows["training"] + rows["kept"])
    assert first.certificate.claim().n == 200 - len(rows["training"])
    # A wild value, a new level and a new label, on one certifying row.
    X.loc[idle[0], ["size", "colour"]], y[idle[0]] = [1e30, "pink"], "other"
    second = certify_perceptron(X, y, Perceptron(), passes=4)
    assert np.array_equal(first.features.encode(probe), second.features.encode(probe))
    assert "other" not in second.classes
    assert idle[0] in second.certificate.provenance["rows"]["kept"]


@pytest.mark.parametrize(("X", "y"), [([[1.0]], ["a"]), ([[1], [1], [1]], [0, 1, 0])])
def test_little_data_gives_a_weak_bound(X, y):
    certified = certify_perceptron(X, y)
    assert certified.certificate.upper > 0.9
    assert set(certified.predict(X)) <= set(y)


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
@pytest.mark.parametrize("inverted", [False, True])
def test_the_split_does_not_undo_a_users_shuffle_with_the_same_seed(generator, inverted):
    order = generator(0).permutation(200)
    y = np.repeat([0, 1], 100)[np.argsort(order) if inverted else order]
    certified = certify_perceptron(y[:, None], y, Perceptron())
    assert 0.35 < y[certified.certifying].mean() < 0.65
