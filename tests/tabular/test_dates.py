from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.dates import as_moments

MINUTES = np.random.default_rng(0).integers(0, 700 * 1440, 80)
SEEN = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(MINUTES, "min"))
DAYS = SEEN.dt.normalize()


def encoded(column, name="seen", accept=()):
    return ColumnTypes.infer({name: column}, accept=accept).encode({name: column})


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("1/31/2024 9:30", "2024-01-31T09:30"),
        ("31.01.2024 09:30", "2024-01-31T09:30"),
        ("31.01.24", "2024-01-31"),
        ("1. 2. 2024", "2024-02-01"),
        ("1/31/24 12:05 AM", "2024-01-31T00:05"),
        ("Jan 31, 2024, 12:05\N{NARROW NO-BREAK SPACE}p.m.", "2024-01-31T12:05"),
        ("Wed, 31 Jan 2024 23:30:00 -0130", "2024-02-01T01:00"),
        ("2024-01-31T09:30:01.25Z", "2024-01-31T09:30:01.25"),
        ("31JAN2024:09:30:00", "2024-01-31T09:30"),
        ("March 3rd, 2024", "2024-03-03"),
        ("9999-12-31", "9999-12-31"),
        ("2024年1月31日", "2024-01-31"),
        ("31.01.2024 9.30", "2024-01-31T09:30"),
        ("2024-01-31 09:30 CET", "2024-01-31T09:30"),
        ("2024-03", "2024-03-01"),
        *((cell, "NaT") for cell in ["01/02/2024", "2023-02-29", "2024-01-31 25:00", "1.2.3", ""]),
    ],
)
def test_the_ways_to_write_a_moment(cell, moment):
    assert_array_equal(as_moments([cell]), [np.datetime64(moment, "us")])


@pytest.mark.parametrize("accept", [(), ["seen"]])
@pytest.mark.parametrize(
    "layout", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%y %H:%M", "%m.%d.%Y %H:%M"]
)
def test_local_dates_read_as_typed_ones(layout, accept):
    written = SEEN.dt.strftime(layout)
    for column in (written, written.astype("category")):
        assert_array_equal(encoded(column, accept=accept), encoded(SEEN, accept=accept))


def test_mixed_offsets_are_moments_as_text_and_as_objects():
    zones = [timezone(timedelta(hours=row % 5 - 2)) for row in range(len(SEEN))]
    cells = [one.tz_localize("UTC").tz_convert(zone) for one, zone in zip(SEEN, zones, strict=True)]
    for column in (pd.Series(cells, dtype=object), list(map(str, cells))):
        assert_array_equal(encoded(column), encoded(SEEN))


def test_dates_give_their_parts_and_gaps_and_the_calendar_only_if_accepted():
    stay = MINUTES % 9
    frame = pd.DataFrame({"in": SEEN, "out": DAYS + pd.to_timedelta(stay, "D")})
    types = ColumnTypes.infer(frame)
    expected = {
        "in (month)": SEEN.dt.month,
        "in (weekday)": SEEN.dt.day_of_week + 1,
        "in (hour)": SEEN.dt.hour,
        "out (month)": frame["out"].dt.month,
        "out (weekday)": frame["out"].dt.day_of_week + 1,
        "in to out (days)": stay - MINUTES % 1440 / 1440,
    }
    assert types.names == list(expected)
    assert_allclose(types.encode(frame), pd.DataFrame(expected), atol=1e-9)
    assert "Calendar dates" in types.notes()[0]
    assert types.unfamiliar(frame + pd.Timedelta(days=3000)) == {}
    accepted = ColumnTypes.infer(frame, accept=["in"])
    assert (accepted.names, accepted.accepted_dates) == (["in", *expected], ["in"])


@pytest.mark.parametrize("end", ["2025-06-30", "9999-12-31"])
def test_a_gap_to_a_fixed_day_would_be_the_calendar_and_is_no_feature(end):
    ends = [*DAYS[:5].astype(str), *[end] * 75]
    types = ColumnTypes.infer({"start": DAYS, "end": ends})
    gaps = types.encode({"start": DAYS, "end": ends})[5:, ["days" in n for n in types.names]]
    assert not np.isfinite(gaps).any()


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("x", DAYS.dt.strftime("%Y%m%d").astype(int)),
        ("x", DAYS.dt.strftime("%Y%m%d")),
        ("x", DAYS.dt.strftime("%Y%m%d").astype("category")),
        ("x", DAYS.dt.strftime("%Y%m%d000000").astype(int)),
        ("visit_date", (DAYS - pd.Timestamp("1899-12-30")).dt.days),
        ("createdAt", (DAYS - pd.Timestamp("1970-01-01")).dt.total_seconds()),
    ],
)
def test_numbers_that_are_evidently_dates(name, numbers):
    types = ColumnTypes.infer({name: numbers})
    for column in (numbers, DAYS.astype(str)):
        assert_array_equal(types.encode({name: column}), encoded(DAYS))
    assert ColumnTypes.infer({name: numbers}, accept=[name]).names == [name]


@pytest.mark.parametrize(
    "column",
    [
        20_000_000 + MINUTES,
        45_000 + MINUTES % 700,
        ["1.2.10", "1.2.11", "2.1.10", "10.4.12"] * 9,
        ["12-34-56", "10-11-12", "40-47-84"] * 9,
        ["May", "June", "may 2 be"] * 9,
    ],
)
def test_what_only_resembles_dates_stays_as_it_is(column):
    assert ColumnTypes.infer({"spend_to_date": column}).names == ["spend_to_date"]


@pytest.mark.parametrize("accept", [(), ["seen"]])
@pytest.mark.parametrize(
    "cells", [["01/02/2024", "03/04/2024", "05/05/2024"], ["31/01/2024", "01/31/2024", "1/2/2024"]]
)
def test_day_and_month_are_never_guessed_nor_taken_for_levels(cells, accept):
    types = ColumnTypes.infer({"seen": cells * 3}, accept=accept)
    assert types.names == []
    assert "day or the month" in types.notes()[0]


@pytest.mark.parametrize(
    ("layout", "new", "message"),
    [
        ("%d/%m/%Y", ["01/02/2024", "01/13/2024"], "'01/13/2024'.*day first"),
        ("%m/%d/%Y", ["13/01/2024 9:30"], "month first"),
        ("%Y-%m-%d", ["13/01/2024", "01/02/2024"], "'01/02/2024'.*do not tell"),
        ("%Y%m%d", ["01/02/2024"], "do not tell"),
        ("%Y-%m-%d", [45_322], "'45322'"),
        ("%Y-%m-%d", ["3 janvier 2024"] * 3, "janvier"),
    ],
)
def test_new_dates_in_another_order_stop(layout, new, message):
    types = ColumnTypes.infer({"seen": DAYS.dt.strftime(layout)})
    with pytest.raises(ValueError, match=f"'seen'.*{message}.*2024-01-31"):
        types.check_same_meaning({"seen": new})


def test_a_short_year_that_may_come_first_is_not_taken_for_a_day():
    assert ColumnTypes.infer({"seen": DAYS.dt.strftime("%y-%m-%d")}).unsettled_dates == ["seen"]


def test_a_year_and_month_in_digits_is_a_date():
    assert_array_equal(encoded(DAYS.dt.strftime("%Y%m").astype(int))[:, 0], DAYS.dt.month)


def test_new_dates_that_leave_no_doubt_mean_the_same():
    types = ColumnTypes.infer({"seen": DAYS.dt.strftime("%m/%d/%Y")})
    new = {"seen": ["02/01/2024", "2024-02-01", "01.02.2024", "1 Feb 2024", "unknown", None]}
    types.check_same_meaning(new)
    assert_array_equal(types.encode(new), [[2, 4]] * 4 + [[np.nan, np.nan]] * 2)
