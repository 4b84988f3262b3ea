"""Gives a table's columns their roles, from the user's choices, the model's and the content."""

from collections.abc import Callable, Collection, Sequence

from nbcli.errors import InputError, WrongTable
from nbcli.sources.document import label_key
from nbcli.sources.read_options import ColumnOptions, joined_names, parted_names
from nbcli.sources.tables.column_detection import Columns, find_column
from nbcli.sources.tables.column_names import LABEL_NAMES, name_key
from nbcli.sources.tables.grid import items_in
from nbcli.sources.tables.table import Table

_MANY_NUMERIC = 3


class Roles:
    """The columns that hold a table's text, labels and ids, and its annotators' rejections."""

    def __init__(
        self,
        table: Table,
        options: ColumnOptions,
        reserved: Collection[int] = (),
        guesses_labels: bool = True,
    ) -> None:
        """No role is guessed for a `reserved` column. Without `guesses_labels`, labels are only
        found by their column's name, and may be absent."""
        self._table, self._options, self._warn = table, options, table.opened.warn
        self._columns = Columns(table.columns, table.rows, nested=table.grid.columns is not None)
        self._by_columns = table.opened.reading.by_columns
        self.text: list[int] = []
        self.labels: list[int] = []
        self.id: int | None = None
        self.is_text_guessed = False  # and another column might have been meant
        self.is_rejected: Callable[[Sequence[str]], bool] | None = None
        self._taken = set(reserved)
        if table.rows:
            self._choose(guesses_labels)

    @property
    def text_names(self) -> tuple[str, ...]:
        """A name stands for its repeats, as their number may change."""
        return self._names(self.text)

    @property
    def label_name(self) -> str | None:
        return joined_names(self._names(self.labels)) or None

    @property
    def id_name(self) -> str | None:
        return None if self.id is None else self._table.columns[self.id]

    @property
    def is_label_guessed(self) -> bool:
        """Whether neither the user, the model nor its name says that the column holds labels."""
        known = name_key(self._options.known_label_column or "")
        is_named = name_key(self.label_name or "") in (known, *LABEL_NAMES[0])
        return not (self._options.label_columns or is_named)

    def has_labels(self) -> bool:
        """Returns whether the label column is filled, and if it is a guess, with known classes."""
        values = [value for index in self.labels for value in self._columns.values[index]]
        expected = self._options.expected_labels
        if expected and self.is_label_guessed:
            return not set(map(label_key, values)).isdisjoint(map(label_key, expected))
        return bool(values)

    def _names(self, indices: Sequence[int]) -> tuple[str, ...]:
        names = [self._columns.names[i] for i in indices]
        stems = [self._columns.written[i] for i in indices]
        pairs = zip(names, stems, strict=True)
        return tuple(name for name, stem in pairs if name == stem or stem not in names)

    def _choose(self, guesses_labels: bool) -> None:
        columns, options, opened = self._columns, self._options, self._table.opened
        needs_labels = opened.reading.need_labels and opened.label is None
        self._take_named()
        if opened.reading.need_labels or options.own_labels:
            self._find_rejections()
        if needs_labels and not self.labels:
            self.labels = self._labels_by_name()
        elif options.own_labels and not self.labels:
            self.labels = columns.called(LABEL_NAMES[0], self._taken, inner=False)[:1]
        self._taken.update(self.labels)
        if not (self.text or self._by_columns):
            self.text = self._remembered_text() or self._guessed_text()
        self.text = columns.with_repeats(self.text)
        self._taken.update(self.text)
        if needs_labels and guesses_labels and not self.labels:
            self.labels = [columns.label_by_content(self._taken, self._by_columns, options.tags)]
        if options.tags and len(self.labels) == 1 and not options.label_columns:
            self.labels = [i for i in columns.numbered_like(self.labels[0]) if i not in self.text]
        self.labels = columns.with_repeats(self.labels)
        self._taken.update(self.labels)
        self._check_choice()

    def _take_named(self) -> None:
        """Takes the columns that the user named, and those of a model that classifies rows."""
        columns, options = self._columns, self._options
        self.text = [columns.named(name, "--text-column") for name in options.text_columns]
        labels = (columns.named(name, "--label-column") for name in options.label_columns)
        self.labels = list(dict.fromkeys(labels))
        if options.id_column:
            self.id = columns.named(options.id_column, "--id-column")
        if self._by_columns:
            if len(self.labels) > 1:
                raise InputError("a model of columns takes one --label-column; give only one")
            if self.id is None and options.known_id_column:
                self.id = find_column(columns.names, options.known_id_column)
            self._taken.update(self._known_columns())
        self._taken.update(self.text, self.labels, [] if self.id is None else [self.id])

    def _known_columns(self) -> list[int]:
        """Returns where the model's columns are, and warns of those that are absent."""
        places = {name.lower(): index for index, name in enumerate(self._columns.names)}
        known = self._options.known_columns
        absent = [name for name in known if name.lower() not in places]
        if absent and len(absent) == len(known):
            raise InputError(
                f"has none of the model's columns; give it a header: {', '.join(known)}"
            )
        if absent:
            self._warn(f"lacks the columns {', '.join(absent)}, which add nothing")
        return [places[name.lower()] for name in known if name not in absent]

    def _find_rejections(self) -> None:
        """Finds the column in which a labelling tool says that its annotator gave no label."""
        for index in self._columns.free(self._taken):
            name = name_key(self._columns.names[index].rpartition(".")[2])
            said = {value.lower() for value in self._columns.values[index]}
            if name == "answer" and "accept" in said and said <= {"accept", "reject", "ignore"}:
                noes = {"reject", "ignore"}
            elif name == "wascancelled":
                noes = {"true", "1"}
            else:
                continue
            self.is_rejected = lambda cells: _says_only(cells[index], noes)  # noqa: B023
            self._taken.add(index)
            return

    def _labels_by_name(self) -> list[int]:
        columns, known = self._columns, self._options.known_label_column
        if known and self._table.header:
            whole = find_column(columns.names, known)
            found = [find_column(columns.names, name) for name in parted_names(known)]
            present = [
                index for index in (found if whole is None else [whole]) if index is not None
            ]
            if present and self._taken.isdisjoint(present):
                return present
        index = columns.label_by_name(self._taken, self._options.tags)
        return [] if index is None else [index]

    def _remembered_text(self) -> list[int]:
        """Returns the columns that the model was trained on, if the table has them."""
        columns, known = self._columns, self._options.known_columns
        places = {name.casefold(): index for index, name in enumerate(columns.names)}
        found = [places[name.casefold()] for name in known if name.casefold() in places]
        if all(map(str.isdigit, known)):  # with no header, the columns may have moved
            is_same = all(i not in self._taken and columns.content(i).is_prose for i in found)
            return found if is_same and len(found) == len(known) else []
        absent = [name for name in known if name.casefold() not in places and not name.isdigit()]
        if found and absent:
            raise InputError(
                f"lacks the model's text column {absent[0]}; add it, or use --text-column"
            )
        return found

    def _guessed_text(self) -> list[int]:
        columns = self._columns
        missing = [name for name in self._options.known_columns if not name.isdigit()]
        is_named = self._table.header or self._table.grid.columns
        found = columns.text(self._taken)
        if not found:
            found = columns.likeliest_text(self._taken)
            if missing and is_named and not self._may_stand_in(found):
                raise WrongTable(
                    f"lacks the model's text column {missing[0]}, and has no other prose; "
                    f"give --text-column one of: {columns.listed()}"
                )
        if not found:
            raise InputError(
                "has no column of text; for a table of numbers or categories, train with "
                "--variant gaussian, categorical or mixed, or else name a --text-column"
            )
        if missing and self._table.header:
            chosen = columns.listed(found)
            self._warn(
                f"has no column {missing[0]}, so {chosen} was read; choose with --text-column"
            )
        else:
            self.is_text_guessed = columns.has_other_text({*self._taken, *found}) or bool(found[1:])
        return found

    def _may_stand_in(self, found: list[int]) -> bool:
        """Returns whether a column that is no prose can be read for a model's text."""
        if not found:
            return False
        content = self._columns.content(found[0])
        return len(self._columns.names) == 1 or (content.is_words and content.words >= 2)

    def _check_choice(self) -> None:
        """Says why the chosen columns may not be those that the user meant."""
        options, width = self._options, len(self._table.columns)
        if options.text_columns:
            return
        if self._by_columns:
            numbers = (*options.known_columns, options.known_label_column or "0")
            by_number = options.known_columns and all(map(str.isdecimal, numbers))
            if by_number and not self._table.header and width > (last := max(map(int, numbers))):
                self._warn(
                    f"has {width} columns, but the model's end at {last}; with no header "
                    "they are matched by number, so check that none has moved"
                )
        elif self._table.opened.reading.need_labels and not options.known_columns:
            numeric = len(self._columns.numeric(self._taken))
            if numeric >= _MANY_NUMERIC:
                self._warn(
                    f"read the text in {', '.join(self.text_names)}, and none of the {numeric} "
                    "numeric columns; --variant mixed uses them all"
                )

    def is_prose(self, index: int) -> bool:
        content = self._columns.content(index)
        return content.is_words and content.words >= 2

    def sample(self, index: int) -> list[str]:
        """Returns some filled cells of a column."""
        return self._columns.values[index]


def _says_only(cell: str, words: set[str]) -> bool:
    """A cell has a list where several annotators saw the row."""
    said = {item.strip().lower() for item in items_in([cell])}
    return bool(said) and said <= words
