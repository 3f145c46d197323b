"""The scheme protocol, and the shipped schemes under it."""

from fractions import Fraction
from itertools import combinations
from math import comb, exp

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.svm import SVC
from support.coverage import assert_covers

from riskcert import Certificate, CertificateError, bounds
from riskcert.compression import (
    Boxes,
    CondensedNeighbours,
    Intervals,
    Kept,
    PickToLearn,
    Scheme,
    SupportVectors,
    Thresholds,
    certify_scheme,
    keep,
)
from riskcert.compression.scheme import message_weight

DELTA = 0.2
SIDE = 30
LINE = np.arange(SIDE**2)[:, None] / SIDE**2
PLANE = np.indices((SIDE, SIDE)).reshape(2, -1).T / SIDE
RISING = (LINE[:, 0] >= 0.4).astype(int)
MIDDLE = (abs(LINE[:, 0] - 0.5) <= 0.2).astype(int)
SQUARE = (abs(PLANE - 0.5) <= 0.3).all(axis=1).astype(int)
HALF = (PLANE.sum(axis=1) >= 1).astype(int)


def draw(seed, points, labels, n, noise=0.0):
    rng = np.random.default_rng(seed)
    rows = rng.integers(len(points), size=n)
    return points[rows], labels[rows] ^ (rng.random(n) < noise)


class FirstRow(Scheme):
    """Keeps the first row, and says in its message whether to predict that label or the other."""

    def __init__(self, weights=None):
        self.weights = weights or {"same": 0.75, "other": 0.25}

    def compress(self, xs, ys):
        return keep(xs, ys, [0], "same" if np.mean(ys == ys[0]) >= 0.5 else "other")

    def reconstruct(self, kept):
        self.label = kept[0][1] if kept.message == "same" else 1 - kept[0][1]
        return self

    def predict(self, xs):
        return np.full(len(xs), self.label)

    def prior(self, kept):
        return self.weights


# name: scheme, domain, its labels, noise, runs, the most that the mean bound may be
ROUTES = {
    "threshold": (Thresholds(noisy=False), LINE, RISING, 0.0, 60, 0.03),
    "noisy threshold": (Thresholds(), LINE, RISING, 0.1, 40, 0.22),
    "interval": (Intervals(noisy=False), LINE, MIDDLE, 0.0, 40, 0.04),
    "noisy interval": (Intervals(), LINE, MIDDLE, 0.1, 30, 0.26),
    "box": (Boxes(noisy=False), PLANE, SQUARE, 0.0, 40, 0.06),
    "noisy box": (Boxes(), PLANE, SQUARE, 0.05, 20, 0.27),
    "stable box on noise": (Boxes(noisy=False), PLANE, SQUARE, 0.05, 20, 0.7),
    "linear svm": (SupportVectors("linear", C=1000), PLANE, HALF, 0.0, 12, 0.25),
    "rbf svm": (SupportVectors(C=1000, gamma=4), PLANE, SQUARE, 0.0, 12, 0.4),
    "neighbours": (CondensedNeighbours(), PLANE, SQUARE, 0.02, 15, 0.35),
    "picked svm": (PickToLearn(SVC(kernel="linear", C=1000)), PLANE, HALF, 0.0, 12, 0.12),
}


@pytest.mark.parametrize("route", ROUTES)
def test_bounds_cover_the_true_error_and_are_tight(route):
    scheme, points, labels, noise, runs, ceiling = ROUTES[route]
    uppers, risks = [], []
    for seed in range(runs):
        result = certify_scheme(scheme, *draw(seed, points, labels, 200, noise), delta=DELTA)
        uppers.append(result.certificate.upper)
        risks.append(noise + (1 - 2 * noise) * np.mean(result.predict(points) != labels))
    assert_covers(np.sum(np.greater(risks, uppers)), runs, DELTA, rate=0.005)
    assert np.mean(uppers) <= ceiling


@pytest.mark.parametrize("route", [name for name in ROUTES if ROUTES[name][0].stable])
def test_stable_schemes_ignore_rows_that_they_do_not_keep(route):
    scheme, points, labels, *_ = ROUTES[route]
    for seed in range(3):
        # A coarse grid and noise give ties, repeats and rows that contradict each other.
        xs, ys = draw(seed, points.round(1), labels, 40, noise=0.1)
        kept = scheme.compress(xs, ys)
        expected = scheme.reconstruct(kept).predict(points)
        stays = np.random.default_rng(seed).random(len(ys)) < seed / 4
        stays[list(kept.positions)] = True
        again = scheme.compress(xs[stays], ys[stays])
        assert np.flatnonzero(stays)[list(again.positions)].tolist() == list(kept.positions)
        assert np.array_equal(scheme.reconstruct(again).predict(points), expected)


@pytest.mark.parametrize("scheme", [Boxes(), Intervals(), Thresholds(), FirstRow()])
def test_weights_of_all_subsets_and_messages_sum_to_at_most_one(scheme):
    """Read each weight back from the bound that it gives, for every subset and message."""
    n = 4
    xs = np.arange(2.0 * n).reshape(n, 2)[:, : 2 if type(scheme) is Boxes else 1]
    ys = np.ones(n, dtype=int)
    spent = 0.0
    sizes = [1] if isinstance(scheme, FirstRow) else range(min(scheme.max_size or n, n - 1) + 1)
    for rows in (rows for size in sizes for rows in combinations(range(n), size)):
        prior = scheme.prior(list(keep(xs, ys, rows)))
        for message in range(prior) if isinstance(prior, int) else prior:

            class Forced(type(scheme)):
                def compress(self, xs, ys, rows=rows, message=message):
                    return keep(xs, ys, rows, message)

                def reconstruct(self, kept):
                    return FirstRow().reconstruct(Kept([(0, 1)], "same"))

            upper = certify_scheme(Forced(), xs, ys, delta=DELTA).certificate.upper
            spent += (1 - upper) ** (n - len(rows)) / DELTA
    assert 0.15 < spent <= 1
    assert spent > 0.999 or scheme.max_size is None


def test_own_scheme_pays_for_size_subset_and_message():
    ys = np.array([0] * 90 + [1] * 10)
    result = certify_scheme(FirstRow(), np.zeros(100), ys)
    claim = result.certificate.claim()
    weight = FirstRow().weights[result.kept.message] / (6 * comb(100, 1))
    assert exp(-claim.evidence["message_cost"]) == pytest.approx(weight * 600)
    tail = binom.cdf(claim.evidence["errors"], 99, claim.upper)
    assert tail == pytest.approx(0.05 * weight, rel=1e-3)
    Certificate.from_json(result.certificate.to_json()).verify()


@pytest.mark.parametrize(
    ("weights", "complaint"),
    [
        ({"same": 0.75, "other": 0.75}, "sum to 1.5"),
        ({"same": 2, "other": -1}, "negative"),
        ({"neither": 1}, "no weight"),
        (2, "no weight"),
    ],
)
def test_a_prior_that_is_none_is_refused(weights, complaint):
    with pytest.raises(ValueError, match=complaint):
        certify_scheme(FirstRow(weights), np.zeros(5), np.zeros(5, dtype=int))


def test_float_weights_that_round_above_one_are_scaled_down():
    scheme = FirstRow(dict.fromkeys(range(10), 0.1))
    assert message_weight(scheme, Kept([], 3)) == Fraction(1, 10)


def test_reconstruct_sees_neither_positions_nor_what_compress_stored():
    class Forgetful(FirstRow):
        def compress(self, xs, ys):
            self.sample = ys
            return keep(xs, ys, [5, 2, 2], "same")

        def reconstruct(self, kept):
            assert not hasattr(self, "sample")
            assert (len(kept), kept.positions) == (2, ())
            return super().reconstruct(kept)

    certify_scheme(Forgetful(), np.zeros(9), np.zeros(9, dtype=int))


def test_a_false_claim_of_stability_or_size_is_refused():
    xs, ys = draw(0, LINE, RISING, 200, noise=0.2)

    class Boastful(FirstRow):
        stable = True

        def compress(self, xs, ys):
            return keep(xs, ys, [0], "other" if len(ys) > 1 else "same")

    with pytest.raises(ValueError, match="stable = False"):
        certify_scheme(Boastful(), xs, ys)
    capped = Intervals()
    capped.max_size = 1
    with pytest.raises(ValueError, match="max_size is 1"):
        certify_scheme(capped, xs, ys)


def test_a_model_that_reads_its_batch_is_refused():
    class Median(FirstRow):
        def predict(self, xs):
            return (xs[:, 0] > np.median(xs)).astype(int)

    with pytest.raises(ValueError, match="other rows passed along"):
        certify_scheme(Median(), LINE, RISING)


def test_columns_of_a_frame_are_matched_by_name():
    frame, ys = pd.DataFrame(PLANE, columns=["a", "b"]), (PLANE[:, 0] > 0.5).astype(int)
    result = certify_scheme(Boxes(), frame, ys)
    assert np.array_equal(result.predict(frame[["b", "a"]]), ys)
    assert result.replay(frame[["b", "a"]], ys) == result.certificate.claim()
    with pytest.raises(ValueError, match="no column 'a'"):
        result.predict(frame[["b"]])


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_the_shuffle_does_not_undo_one_with_the_same_seed(generator):
    class Inspector(FirstRow):
        def compress(self, xs, ys):
            assert abs(np.corrcoef(xs, range(200))[0, 1]) < 0.3
            return super().compress(xs, ys)

    order = generator(0).permutation(200)
    for xs in (order, np.argsort(order), np.arange(200)):
        certify_scheme(Inspector(), xs, np.zeros(200, dtype=int))


def test_several_schemes_share_delta():
    xs, ys = draw(0, LINE, RISING, 300)
    result = certify_scheme([Thresholds(), Thresholds(noisy=False)], xs, ys)
    assert result.scheme.stable
    assert result.certificate.upper == pytest.approx(bounds.preferent(300, 1, 0.025))


def test_the_certificate_beats_every_classical_value():
    result = certify_scheme(Intervals(noisy=False), *draw(0, LINE, MIDDLE, 300))
    classical = result.classical()
    assert classical["compression_classical"] == bounds.compression_classical(300, 2, 0.05)
    assert len(classical) == 4
    assert result.certificate.upper < min(classical.values())
    noisy = certify_scheme(Intervals(), *draw(0, LINE, MIDDLE, 300, noise=0.1))
    assert "compression_classical" not in noisy.classical()


def test_replay_notices_other_rows():
    xs, ys = draw(0, PLANE, SQUARE, 200, noise=0.05)
    result = certify_scheme(Boxes(), xs, ys)
    assert result.replay(xs, ys) == result.certificate.claim()
    relabelled = ys.copy()
    relabelled[np.setdiff1d(range(200), result.kept.positions)[0]] ^= 1
    for other, complaint in [
        ((xs, relabelled), "these rows give"),
        ((xs[::-1], ys[::-1]), "another model"),
        ((xs[1:], ys[1:]), "200 rows"),
    ]:
        with pytest.raises(CertificateError, match=complaint):
            result.replay(*other)


@pytest.mark.parametrize("scheme", [Thresholds(), Intervals()])
def test_noisy_schemes_on_a_line_find_the_fewest_errors(scheme):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        xs, ys = rng.integers(8, size=15), rng.integers(2, size=15)
        tops = [9] if isinstance(scheme, Thresholds) else range(9)
        fewest = min(np.sum(((a <= xs) & (xs <= b)) != ys) for a in range(9) for b in tops)
        assert np.sum(scheme.reconstruct(scheme.compress(xs, ys)).predict(xs) != ys) == fewest


def test_a_noisy_box_spends_no_rows_on_columns_that_do_not_matter():
    rng = np.random.default_rng(0)
    xs = rng.random((1000, 8))
    ys = ((xs[:, 2] > 0.3) & (xs[:, 5] < 0.7)) ^ (rng.random(1000) < 0.05)
    assert len(certify_scheme(Boxes(labels=(False, True)), xs, ys).kept) == 2


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("ys", [[], [0], [1], [1, 1, 1], [0, 1, 0]])
def test_little_data_gives_a_weak_bound(route, ys):
    scheme, points, *_ = ROUTES[route]
    result = certify_scheme(scheme, points[: len(ys)], np.array(ys, dtype=int))
    assert 0.6 < result.certificate.upper <= 1


def test_neighbours_take_many_text_labels():
    names = np.array(["a", "bb", "ccc"])[(PLANE[:, 0] * 3).astype(int)]
    result = certify_scheme(CondensedNeighbours(), PLANE, names)
    assert np.array_equal(result.predict(PLANE), names)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: certify_scheme(Thresholds(), [1, 2], [-1, 1]), "labels="),
        (lambda: certify_scheme(Thresholds(), PLANE, HALF), "one column"),
        (lambda: certify_scheme(Boxes(), [1, np.nan], [0, 1]), "finite"),
        (lambda: certify_scheme(Boxes(), [1, 2], [0]), "one label per row"),
        (lambda: certify_scheme(Boxes(), [1, 2], [0, np.nan]), "no label"),
        (lambda: certify_scheme(SVC(), [1], [0]), "subclass Scheme"),
        (lambda: keep([1, 2], [0, 1], [True, False]), "flatnonzero"),
        (lambda: keep([1, 2], [0, 1], [-1]), "from 0 to 1"),
        (lambda: SupportVectors(gamma="scale"), "fixed beforehand"),
    ],
)
def test_bad_input_is_named(call, complaint):
    with pytest.raises(ValueError, match=complaint):
        call()
