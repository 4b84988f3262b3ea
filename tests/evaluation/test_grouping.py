from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.errors import InputError
from nbcli.evaluation.grouping import GroupCell, Grouping


def grouped(per, *texts):
    said = []
    groups = Grouping.parsed(per).groups([GroupCell("t.csv", t) for t in texts], said.append)
    return list(groups), "".join(said)


@pytest.mark.parametrize(
    "text",
    [
        "2026-11-25",
        "2026-11-25T23:30:00-08:00",
        "2026/11/25 9:05",
        "2026年11月25日 下午3:04",
        "２０２６－１１－２５",
        "2026. 11. 25.",
        "20261125",
        "25.11.2026",
        "25/11/26 10:30",
        "11/25/2026 3:04 PM",
        "10:30 25/11/2026",
        "25/Nov/26 3:04 PM",
        "November 25th, 2026",
        "Wed, 25 Nov 2026 23:00:00 -0800 (PST)",
        "46351",
        "46351,75",
    ],
)
def test_dates_are_read_as_people_and_programs_write_them(text):
    assert grouped("at:day", text) == (["2026-11-25"], "")


def test_periods_come_in_order_and_weeks_start_on_monday():
    days = "2027-01-04", "2027-01-03", "", "2026-12-28"
    assert grouped("at:week", *days) == (["2026-12-28", "2027-01-04", None], "")
    months = "Feb 2027", "2027年3月", "2027-01", "1795600000", "1795600000000"
    assert grouped("at:Month", *months) == (
        ["2026-11", "2026-12", "2027-01", "2027-02", "2027-03"],
        "",
    )


@pytest.mark.parametrize(
    ("period", "days", "names"),
    [
        ("day", "2028-02-28 2028-03-01", "2028-02-28 2028-02-29 2028-03-01"),
        ("week", "2026-11-03 2026-11-22", "2026-11-02 2026-11-09 2026-11-16"),
        ("month", "2027-01-31 2027-03-01", "2027-01 2027-02 2027-03"),
        ("quarter", "2026-09-30 2026-10-01 2027-06-30", "2026-Q3 2026-Q4 2027-Q1 2027-Q2"),
        ("year", "2023-12-31 2026-01-01", "2023 2024 2025 2026"),
        ("day", "1970-01-01 2026-11-02 9999-12-31", "1970-01-01 2026-11-02 9999-12-31"),
    ],
)
def test_empty_periods_are_groups_but_not_up_to_a_stray_date(period, days, names):
    assert grouped(f"at:{period}", *days.split()) == (names.split(), "")


@pytest.mark.parametrize("text", ["19/01/2569", "1405/01/19", "115/01/19", "5786-04-01"])
def test_a_year_of_another_calendar_is_refused(text):
    with pytest.raises(InputError, match="another calendar"):
        grouped("at:week", text)


def test_members_are_the_numbers_of_each_group_s_documents():
    cells = [GroupCell("t.csv", text) for text in ("2026-03-01", "", "2026-01-09", "2026-03-01")]
    members = Grouping("at", "month").members(cells, print)
    assert members == {"2026-01": [2], "2026-02": [], "2026-03": [0, 3], None: [1]}


def test_one_clear_date_settles_the_order_of_a_column():
    assert grouped("at:month", "02/11/2026", "13/11/2026") == (["2026-11"], "")
    assert grouped("at:month", "02/11/2026", "02/13/2026") == (["2026-02"], "")
    with pytest.raises(InputError, match="11/13/2026 and 13/11/2026 are in different orders"):
        grouped("at:month", "13/11/2026", "11/13/2026")


@pytest.mark.parametrize(
    "days, order",
    [
        (("02/11/2026", "03/11/2026"), "day first"),
        (("11/02/2026", "11/03/2026"), "month first"),
        (("26-11-02", "26-11-03"), "year first"),
    ],
)
def test_an_ambiguous_column_is_read_as_the_closest_dates_and_says_so(days, order):
    groups, said = grouped("at:day", *days)
    assert groups == ["2026-11-02", "2026-11-03"] and f"was read {order}" in said


@pytest.mark.parametrize("text", ["soon", "12", "Nov 25", "10:30", "Nov 2026", "31/31/2026"])
def test_what_is_no_whole_date_is_named_and_still_counted(text):
    groups, said = grouped("at:week", "2026-11-02", text)
    assert groups == ["2026-11-02", None] and text in said
    with pytest.raises(InputError, match="found no dates"):
        grouped("at:week", text)


def test_values_are_sorted_as_people_would():
    assert grouped("a:b", "week 10", "Week 2", "week 2")[0] == ["Week 2", "week 10"]


@given(st.lists(st.text("0123456789-/.: Nov年月T+e", max_size=20), unique=True, min_size=1))
def test_no_cell_is_lost(texts):
    cells = [GroupCell("t.csv", text) for text in texts]
    with suppress(InputError):
        groups = Grouping("at", "week").groups(cells, lambda message: None)
        assert sorted(cell for own in groups.values() for cell in own) == sorted(cells)
