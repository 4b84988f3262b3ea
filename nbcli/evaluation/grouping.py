"""Groups documents for `--per`: by a column's value, or by the period of a date."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from nbcli.errors import InputError, some_of
from nbcli.sources.document import Document, label_key
from nbcli.sources.tables.column_detection import find_column

# Days that are sure to lead from a period's first day into the next period, and no further.
_PERIODS = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
_LONGEST_GAP = 400  # empty periods; a longer one is from a stray date, such as 1970-01-01
_MOST_GROUPS = 5_000
_ARRIVAL = "date"
_ORDERS = ("day first", "month first", "year first")
_REWRITE = "write the dates as in 2026-11-30"
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_ANY_ORDER = re.compile(r"(?<![\d:])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAYS = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")  # from 1954 on
_SPREADSHEET_START = date(1899, 12, 30)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")  # in seconds or milliseconds
_LONGEST_DATE = 80
_YEARS = range(1700, 2300)  # 2026 is 115 in Taiwan, 1405 in Iran and 2569 in Thailand
_Readings = tuple[date | None, ...]  # one for each of `_ORDERS`


class GroupCell(NamedTuple):
    """The text that decides a document's group. Each table may write dates in its own order."""

    path: str
    text: str


class Grouping(NamedTuple):
    column: str
    period: str | None = None

    @classmethod
    def parsed(cls, option: str) -> "Grouping":
        """Reads COLUMN or COLUMN:PERIOD. Any other colon is part of the column's name."""
        column, _, period = option.rpartition(":")
        return cls(column, period.lower()) if column and period.lower() in _PERIODS else cls(option)

    @property
    def needs_arrival(self) -> bool:
        return self.column.lower() == _ARRIVAL

    def cell_of(self, document: Document) -> GroupCell:
        """Returns a row's cell in the column, or the local day on which a mail arrived."""
        if row := document.row:
            if (index := find_column(row.columns, self.column)) is None:
                raise InputError(
                    f"{row.path}: has no column {self.column}; give --per one of "
                    f"{some_of(list(row.columns), 20)}, with a period such as :month after a date"
                )
            return GroupCell(row.path, row.cells[index].strip())
        if not self.needs_arrival:
            raise InputError(
                f"{document.id}: is not a row, so it has no column {self.column}; "
                "for mail, give --per date:day, or date:week, month, quarter or year"
            )
        with suppress(ValueError, OverflowError, OSError):
            if document.time is not None:
                return GroupCell("", date.fromtimestamp(document.time).isoformat())
        return GroupCell("", "")

    def groups(
        self, cells: Collection[GroupCell], warn: Callable[[str], None]
    ) -> dict[str | None, list[GroupCell]]:
        """Returns each group's cells, in the groups' order. Those with no value come last.

        A period between two others is a group even if it is empty.
        """
        if self.period:
            starts = self._period_starts(cells, warn)
            names = {cell: self._name_of(start) for cell, start in starts.items()}
            ordered = list(map(self._name_of, self._without_gaps(sorted(set(starts.values())))))
        else:
            spelt: dict[str, str] = {}
            names = {c: spelt.setdefault(label_key(c.text), c.text) for c in cells if c.text}
            ordered = sorted(set(names.values()), key=_natural_order)
        if len(ordered) > _MOST_GROUPS:
            raise InputError(
                f"--per {self.column} makes {len(ordered):,} groups, past the limit of "
                f"{_MOST_GROUPS:,}; choose another column, or add :week or :month to a date"
            )
        groups: dict[str | None, list[GroupCell]] = {name: [] for name in ordered}
        for cell in cells:
            groups.setdefault(names.get(cell), []).append(cell)
        return groups

    def members(
        self, cells: Sequence[GroupCell], warn: Callable[[str], None]
    ) -> dict[str | None, list[int]]:
        """Returns the numbers of each group's documents, given each document's cell."""
        numbers: dict[GroupCell, list[int]] = {}
        for number, cell in enumerate(cells):
            numbers.setdefault(cell, []).append(number)
        groups = self.groups(numbers, warn) if numbers else {}
        return {name: [n for cell in own for n in numbers[cell]] for name, own in groups.items()}

    def _period_starts(
        self, cells: Collection[GroupCell], warn: Callable[[str], None]
    ) -> dict[GroupCell, date]:
        """Returns the first day of each cell's period, for the cells that hold a date."""
        by_table: dict[str, dict[str, _Readings]] = {}
        unread = []
        for path, text in cells:
            if any(readings := _readings(text, needs_day=self.period in ("day", "week"))):
                by_table.setdefault(path, {})[text] = readings
            elif text:
                unread.append(text[:_LONGEST_DATE])
        if not by_table:
            found = f", only {some_of(unread)}; {_REWRITE}" if unread else "; leave out --per"
            raise InputError(f"--per {self.column}: found no dates{found}")
        if unread:
            warn(f"--per {self.column}: these are not dates, so have no group: {some_of(unread)}")
        starts = {}
        for path, dates in by_table.items():
            place = f"{path}: in column {self.column}"
            _check_calendar(dates, place)
            order = _order_of(dates, place, warn)
            for text, readings in dates.items():
                starts[GroupCell(path, text)] = self._start_of(readings[order] or date.min)
        return starts

    def _start_of(self, day: date) -> date:
        if self.period == "day":
            return day
        if self.period == "week":
            return day - timedelta(day.weekday())
        months = {"month": 1, "quarter": 3, "year": 12}[self.period or ""]
        return date(day.year, day.month - (day.month - 1) % months, 1)

    def _name_of(self, start: date) -> str:
        """Returns the name of the period that starts on a day. A week goes by its Monday."""
        year, month = start.isoformat()[:4], start.isoformat()[:7]
        names = {"month": month, "quarter": f"{year}-Q{start.month // 3 + 1}", "year": year}
        return names.get(self.period or "", start.isoformat())

    def _without_gaps(self, starts: list[date]) -> list[date]:
        """Returns the sorted first days of periods, with those of the periods between them."""
        step = timedelta(_PERIODS[self.period or ""])
        filled = starts[:1]
        for start in starts[1:]:
            if start - filled[-1] <= _LONGEST_GAP * step:
                while start - filled[-1] > step:
                    filled.append(self._start_of(filled[-1] + step))
            filled.append(start)
        return filled


def _natural_order(name: str) -> list[str | float]:
    """Returns a key that sorts week 2 before week 10."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name.casefold())
    return [float(part) if n % 2 else part for n, part in enumerate(parts)]


def _check_calendar(dates: dict[str, _Readings], place: str) -> None:
    """Refuses a column that counts its years otherwise. A few such dates may be placeholders."""
    odd = [text for text, days in dates.items() if not any(d and d.year in _YEARS for d in days)]
    if 2 * len(odd) > len(dates):
        raise InputError(f"{place}, {odd[0]} has a year of another calendar; {_REWRITE}")


def _order_of(dates: dict[str, _Readings], place: str, warn: Callable[[str], None]) -> int:
    """Returns the one of `_ORDERS` that fits all of a column's dates, and keeps them closest."""
    columns = [[day for day in days if day] for days in zip(*dates.values(), strict=True)]
    fitting = [order for order, days in enumerate(columns) if len(days) == len(dates)]
    if not fitting:
        first, second = (next(t for t in dates if not dates[t][order]) for order in (0, 1))
        raise InputError(f"{place}, {first} and {second} are in different orders; {_REWRITE}")
    chosen = min(fitting, key=lambda order: max(columns[order]) - min(columns[order]))
    # A short year seldom comes first, so that order alone raises no doubt.
    for other in set(fitting) - {chosen, _ORDERS.index("year first")}:
        for text, readings in dates.items():
            if readings[chosen] != readings[other]:
                warn(
                    f"{place}, {text} may be {readings[chosen]} or {readings[other]}, and was "
                    f"read {_ORDERS[chosen]}; if that is wrong, {_REWRITE}"
                )
                return chosen
    return chosen


def _readings(cell: str, needs_day: bool) -> _Readings:
    """Returns the day that a cell means in each order, or None. A time and a zone are ignored."""
    text = unicodedata.normalize("NFKC", cell[:_LONGEST_DATE])
    if found := _YEAR_FIRST.search(text):
        return (_day(*found.groups()),) * len(_ORDERS)
    if found := _ANY_ORDER.search(text):
        first, _, second, last = found.groups()
        year_first = _day(first, second, last) if len(first + last) == 4 else None
        return _day(last, second, first), _day(last, first, second), year_first
    return (_day_of_other_form(text, needs_day),) * len(_ORDERS)


@lru_cache(4096)
def _day(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) > 2 else 2000 if int(year) < 70 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _day_of_other_form(text: str, needs_day: bool) -> date | None:
    """Reads a spreadsheet's day number, a Unix time, or a date with its month's English name."""
    from dateutil.parser import parse  # type: ignore[import-untyped]

    if found := _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_START + timedelta(int(found[1]))
    if found := _UNIX_TIME.fullmatch(text):
        return date.fromtimestamp(int(found[1]))
    if re.fullmatch(r"\d{6}", text):  # a month, or a day in any order
        return None
    text = re.sub(r"^(\d{4})年(\d\d?)月$", r"\1-\2", text).partition("(")[0]
    try:
        # The parser fills in what is missing, so two defaults show what that is.
        one, other = (
            parse(text, default=datetime(2000 + n, n, n), ignoretz=True).date() for n in (1, 3)
        )
    except (ValueError, ArithmeticError):
        return None
    has_month = (one.year, one.month) == (other.year, other.month)
    return one if has_month and (one.day == other.day or not needs_day) else None
