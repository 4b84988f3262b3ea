"""Groups documents for `predict --per`: by a column's value, or by day, week or month."""

import re
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from nbcli.errors import InputError, some_of
from nbcli.sources.document import Document, label_key
from nbcli.sources.tables.column_detection import find_column

_PERIODS = ("day", "week", "month")
_ARRIVAL = "date"
_ORDERS = ("day first", "month first", "year first")
_REWRITE = "write the dates as in 2026-11-30"
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_ANY_ORDER = re.compile(r"(?<![\d:])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAYS = re.compile(r"([2-7]\d{4})(?:[.,]\d+)?")  # from 1954 on
_SPREADSHEET_START = date(1899, 12, 30)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")  # in seconds or milliseconds
_LONGEST_DATE = 80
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
                    f"{some_of(list(row.columns), 20)}, with :day, :week or :month after a date"
                )
            return GroupCell(row.path, row.cells[index].strip())
        if not self.needs_arrival:
            raise InputError(
                f"{document.id}: is not a row, so it has no column {self.column}; "
                "for mail, give --per date:day, date:week or date:month"
            )
        with suppress(ValueError, OverflowError, OSError):
            if document.time is not None:
                return GroupCell("", date.fromtimestamp(document.time).isoformat())
        return GroupCell("", "")

    def groups(
        self, cells: Collection[GroupCell], warn: Callable[[str], None]
    ) -> dict[str | None, list[GroupCell]]:
        """Returns each group's cells, in the groups' order. Those with no value come last."""
        if self.period:
            names = self._periods(cells, warn)
        else:
            spelt: dict[str, str] = {}
            names = {c: spelt.setdefault(label_key(c.text), c.text) for c in cells if c.text}
        ordered: list[str | None] = [*sorted(set(names.values()), key=_natural_order), None]
        groups: dict[str | None, list[GroupCell]] = {name: [] for name in ordered}
        for cell in cells:
            groups[names.get(cell)].append(cell)
        return {name: own for name, own in groups.items() if own}

    def _periods(
        self, cells: Collection[GroupCell], warn: Callable[[str], None]
    ) -> dict[GroupCell, str]:
        by_table: dict[str, dict[str, _Readings]] = {}
        unread = []
        for path, text in cells:
            if any(readings := _readings(text, needs_day=self.period != "month")):
                by_table.setdefault(path, {})[text] = readings
            elif text:
                unread.append(text[:_LONGEST_DATE])
        if not by_table:
            found = f", only {some_of(unread)}; {_REWRITE}" if unread else "; leave out --per"
            raise InputError(f"--per {self.column}: found no dates{found}")
        if unread:
            warn(f"--per {self.column}: these are not dates, so have no group: {some_of(unread)}")
        names = {}
        for path, dates in by_table.items():
            order = _order_of(dates, f"{path}: in column {self.column}", warn)
            for text, readings in dates.items():
                names[GroupCell(path, text)] = self._period_of(readings[order] or date.min)
        return names

    def _period_of(self, day: date) -> str:
        """Returns the period's name. A week goes by its Monday."""
        if self.period == "week":
            day -= timedelta(day.weekday())
        return day.isoformat()[:7] if self.period == "month" else day.isoformat()


def _natural_order(name: str) -> list[str | float]:
    """Returns a key that sorts week 2 before week 10."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name.casefold())
    return [float(part) if n % 2 else part for n, part in enumerate(parts)]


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
