"""One table gives one certificate, however its rows are ordered, cut or laid out."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support.prediction_logs import (
    CUTS,
    MODELS,
    SCORES,
    SLICES,
    arguments,
    prediction_log,
    statements,
)

from riskcert import audit
from riskcert.auditing.batch.table import audit_table
from riskcert.auditing.totals import Coded, Totals
from riskcert.certificate.requests import AuditRequest

pytestmark = pytest.mark.usefixtures("remembered_bounds")

LOG = prediction_log()


@pytest.fixture
def rows_a_piece(monkeypatch):
    return lambda rows: monkeypatch.setattr("riskcert.auditing.batch.rows._ROWS_A_PIECE", rows)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("given", ["labels", "scores"])
def test_order_and_batch_size_change_nothing(given, grouped, rows_a_piece):
    expected = audit(**arguments(LOG, given, grouped))
    rows_a_piece(97)
    for log in (LOG, LOG.sort_values(["y", "site"]), LOG.sort_values("score_a")):
        assert audit(**arguments(log, given, grouped)) == expected


@pytest.mark.parametrize("rows", [1, 3, 100])
def test_all_rows_decide_whether_none_is_a_label(rows, rows_a_piece):
    rows_a_piece(rows)
    predicted = ["1", "2", "NA", "1", "2"]
    among_words = audit(
        ["1", "2", "none", "", "EU"], ["1", "2", "none", "1", "2"], skip_unlabelled=True
    )
    assert among_words.overall.evidence == {"errors": 1, "n": 4}
    among_numbers = audit(["1", "2", "none", "", "3"], predicted, skip_unlabelled=True)
    assert among_numbers.overall.evidence == {"errors": 1, "n": 3}
    assert "for want of a label: 2" in among_numbers.provenance["notes"][0]


def test_free_text_answers_are_scored_though_not_all_are_kept(rows_a_piece, monkeypatch):
    monkeypatch.setattr("riskcert.auditing.matching.MOST_LABELS", 10)
    truth = [f"answer {number}" for number in range(60)]
    predicted = [f"Answer {number}" if number % 3 else f"a{number}" for number in range(60)]
    expected = audit(truth, predicted)
    assert expected.overall.evidence == {"errors": 20, "n": 60}
    rows_a_piece(7)
    assert audit(truth, predicted) == expected


def test_cells_of_many_wide_columns_stay_apart():
    codes = np.random.default_rng(0).integers(0, 2, (5, 300)) * 65_536
    levels = np.arange(2**17, dtype=object)
    keys = {key: Coded(line.astype(np.uint32), levels) for key, line in enumerate(codes)}
    cells = Totals(keys, {"n": np.ones((1, 300), np.uint8)}).by(*keys)
    assert sorted(cells.sums["n"][0]) == sorted(np.unique(codes, axis=1, return_counts=True)[1])


def test_memory_does_not_grow_with_the_rows(tmp_path):
    request = {"truth": "y", "predictions": MODELS, "slices": ["site", "kind"], "depth": 2}
    log, peaks = prediction_log(20_000).drop(columns="patient"), []
    for parts in (1, 2, 12):
        for part in range(parts):
            log.to_parquet(tmp_path / f"{part}.parquet")
        tracemalloc.start()
        assert audit_table(tmp_path, AuditRequest(**request)).overall.n == parts * len(log)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def long_form(columns):
    traits = ["y", "patient", *SLICES]
    long = LOG.reset_index(names="item").melt(["item", *traits], columns, "model", "value")
    return long.sample(frac=1, random_state=0)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_long_table_is_its_wide_form(grouped):
    def common(log):
        return {"slices": log[SLICES], "cuts": CUTS, "groups": log.patient if grouped else None}

    long = long_form(MODELS)
    found = audit(long.y, long.value, models=long.model, items=long["item"], **common(long))
    assert found == audit(LOG.y, LOG[sorted(MODELS)], **common(LOG))
    long = long_form(SCORES)
    found = audit(correct=long.value, models=long.model, items=long["item"], **common(long))
    assert found == audit(correct=LOG[SCORES], **common(LOG))


def test_a_long_file_is_its_wide_form(tmp_path):
    long = long_form(MODELS)
    for part in range(3):
        long.iloc[part::3].to_parquet(tmp_path / f"{part}.parquet")
    request = {"truth": "y", "predictions": ["value"], "model_column": "model", "item": "item"}
    expected = audit(LOG.y, LOG[sorted(MODELS)]).to_dict()
    assert statements(audit_table(tmp_path, AuditRequest(**request)).to_dict()) == statements(
        expected
    )


def test_repeated_tries_at_an_item_count_as_one_item():
    certificate = audit(correct=[1, 0, 1, 1, 1], models=["m"] * 5, items=[1, 1, 2, 2, 2])
    assert (certificate.overall.n, certificate.overall.observed) == (2, 0.25)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", 1, 0), ("a", 2, 0), ("b", 1, 0)], "'b' has no row for item '2'"),
        ([("a", 1, 0), ("a", 1, 0)], "more than one prediction for item '1'"),
        ([("a", 1, 0), ("b", 1, 1)], "differs between the rows of item '1'"),
        ([("a", 1, 0), ("a", "q7", None)], "no label .* item 'q7'"),
    ],
)
def test_a_long_table_that_does_not_pair_up_is_refused(rows, message):
    long = pd.DataFrame(rows, columns=["model", "item", "y"])
    with pytest.raises(ValueError, match=message):
        audit(long.y, [0] * len(long), models=long.model, items=long["item"])


@pytest.mark.parametrize("models", [["a"] * 4, ["a", "b"] * 2])
def test_a_blank_beside_a_score_never_takes_its_item_out(models):
    with pytest.raises(ValueError, match=r"'a' has no value .* item '2', which has one"):
        audit(correct=[1, 1, None, 0], models=models, items=[1, 1, 2, 2], skip_unlabelled=True)


def test_items_that_were_never_scored_are_left_out_and_counted_as_items():
    found = audit(correct=[1, 0, None, None, None], items=[1, 1, 2, 2, 2], skip_unlabelled=True)
    assert (found.overall.n, found.overall.observed) == (1, 0.5)
    assert found.record.notes[0].startswith("Items left out for want of a label: 1.")


def test_a_group_is_one_group_whatever_type_each_file_gives_it(tmp_path):
    for part, names in enumerate([[7, 8], [7.0, 9.0], [" 7", "8"]]):
        pd.DataFrame({"loss": 0, "patient": names}).to_parquet(tmp_path / f"{part}.parquet")
    assert audit_table(tmp_path, AuditRequest(losses=["loss"], group="patient")).overall.n == 3
