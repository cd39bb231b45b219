from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stockboost.data.values.dates import parse_dates
from stockboost.errors import StockboostError
from stockboost.messages import Origin


def dates(*cells, day_first=None):
    column = pd.Series(cells, range(2, 2 + len(cells)), dtype=object if isinstance(cells[0], str) else None)
    return [
        str(pd.Timestamp(moment)).removesuffix(" 00:00:00")
        for moment in parse_dates(Origin("f"), column, day_first).local
    ]


@given(
    st.lists(st.dates(date(1950, 1, 1), date(2025, 12, 31)), min_size=1, max_size=5),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y%m%d",
            "%Y/%m/%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%m-%d-%y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%A, %B %d, %Y",
        ]
    ),
)
def test_dates_read_back_as_they_were_written(days, spelling):
    written = [day.strftime(spelling) for day in days]
    assert dates(*written, day_first=spelling.startswith("%d")) == [day.isoformat() for day in days]


@pytest.mark.parametrize("told", [None, True, False])
def test_one_telling_date_settles_the_whole_column(told):
    assert dates("01/02/2024", "13/02/2024", "2024-01-03", day_first=told) == [
        "2024-02-01",
        "2024-02-13",
        "2024-01-03",
    ]
    assert dates("01/02/2024", "02/13/2024", day_first=told) == ["2024-01-02", "2024-02-13"]


def test_dates_that_read_both_ways_name_the_option():
    with pytest.raises(StockboostError, match=r"line 3: '01/02/2024'.*--day-first or --month-first"):
        dates("01/01/2024", "01/02/2024")
    assert dates("05/05/2024") == ["2024-05-05"]


def test_a_short_year_in_front_is_not_taken_for_the_day():
    with pytest.raises(StockboostError, match="'24-01-15' may have the year first"):
        dates("24-01-15", "24-01-16", "24-01-17")
    assert dates("31.12.19", "31.12.20", day_first=True) == ["2019-12-31", "2020-12-31"]
    assert dates("31.12.2019", "31.12.2020") == ["2019-12-31", "2020-12-31"]


def test_dates_in_both_orders_are_refused():
    with pytest.raises(StockboostError, match=r"line 2: '13/01/2024' has the day first.*line 3"):
        dates("13/01/2024", "01/14/2024", day_first=True)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-06-13 21:30+01:00",
        "2024-06-13T21:30:00.000Z",
        "6/13/2024 9:30 PM",
        "13.06.2024 21:30:00.000 GMT-0500",
        " 20240613 213000 ",
    ],
)
def test_times_stay_as_written(cell):
    assert dates(cell) == ["2024-06-13 21:30:00"]


@pytest.mark.parametrize(
    "number", [20240112, 20240112.0, 202401120000, 45303, *(1705017600 * 1000**n for n in range(4))]
)
def test_numbers_that_are_dates(number):
    assert dates(number) == ["2024-01-12"]


@pytest.mark.parametrize(
    "cell",
    [
        "May",
        "1.5",
        "today",
        "2024-02-30",
        "2024-13-01",
        "32/01/24",
        "32-Jan-24",
        "13/13/2024",
        "0001-01-01",
        "2024-01-12 25:00",
        7,
        1e300,
    ],
)
def test_what_is_no_date(cell):
    assert dates(cell, day_first=True) == ["NaT"]


def test_unix_time_before_and_around_1970():
    assert dates(-86400 * 3650, 86400, 1705017600) == ["1960-01-04", "1970-01-02", "2024-01-12"]
