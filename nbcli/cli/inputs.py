"""Reads a command's sources, as a stream of batches or as a corpus for learning."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from nbcli.cli.exit_codes import Exit
from nbcli.cli.output import complain
from nbcli.errors import InputError, SettingsError
from nbcli.model.variants import variant_named
from nbcli.parallel.batches import Work
from nbcli.settings import UNSURE, Layout, Settings
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, Original, Piece, label_key, within_limit
from nbcli.sources.file_walk import file_of, split_label
from nbcli.sources.labels import Spellings, nearest_class
from nbcli.sources.open_file import OpenFile
from nbcli.sources.read import Batch, batches, documents_in, ready
from nbcli.sources.read_options import ReadOptions, TableLayout

if TYPE_CHECKING:
    from nbcli.sources.tables.grid import Grid

_OVERRIDES = (
    "input_format",
    "encoding",
    "lines",
    "text_columns",
    "label_columns",
    "id_column",
    "sheet",
    "decimal",
    "password_command",
)
_EXAMPLES = 3


def warn_of_mistyped(sizes: dict[str, int]) -> None:
    """Points out labels of one or two documents that are nearly the name of a large class."""
    large = [label for label, size in sizes.items() if size >= 10]
    for label in [label for label, size in sizes.items() if size <= 2][:20]:
        if meant := nearest_class(label, large):
            complain(f"the rare label {label} is nearly {meant}; if they are one, spell them alike")


def has_content(document: Document, by_columns: bool) -> bool:
    """Returns whether there is anything to score: text, a mail's headers or a row's columns."""
    return bool(document.text.strip()) or document.is_mail or by_columns


def _rows(grid: "Grid", opened: OpenFile) -> Iterator[Piece]:
    """Reads a table's rows. The code for that would add a tenth to the time for one mail."""
    from nbcli.sheets.rows import sheet_pieces

    return sheet_pieces(grid, opened)


class Inputs:
    """A command's sources. It takes the options for reading out of the command's `options`."""

    def __init__(self, options: dict[str, Any], standard_input: bool = True) -> None:
        self.texts = options.pop("texts")
        self.sources = options.pop("sources") or (
            ("-",) if standard_input and not self.texts else ()
        )
        if self.sources == ("-",) and os.isatty(0):
            complain("reading standard input; end it with Ctrl-D, or name a file")
        self.tables: list[TableLayout] = []
        self.left_out: Counter[str] = Counter()
        self.exit_code = Exit.DONE
        self._skips_unsure = False
        overrides = {name: options.pop(name) for name in _OVERRIDES}
        self.reading = ReadOptions(warn=complain, reached=self._set_progress).changed(
            **overrides, found_table=self._found_table
        )
        self._names_columns = True
        self._progress: tuple[int, int] | None = None

    def _found_table(self, table: TableLayout) -> None:
        """Says once which columns were read: always to a person, and to a script if in doubt."""
        is_new = all(table.text_columns != other.text_columns for other in self.tables)
        self.tables.append(table)
        is_named = bool(self.reading.columns.text_columns)
        is_of_interest = table.is_guess or (os.isatty(2) and not is_named)
        if self._names_columns and is_new and table.text_columns and is_of_interest:
            other = "; choose other columns with --text-column" if table.is_guess else ""
            complain(f"{table.path}: read the text in {', '.join(table.text_columns)}{other}")

    def report_columns_later(self) -> None:
        """Leaves it to the command's report to say which columns were read."""
        self._names_columns = False

    def _set_progress(self, done: int, total: int) -> None:
        self._progress = done, total

    def measured(self, work: Work) -> Work:
        """Returns the work with a bar that follows a source of known size, as an IMAP folder is."""

        def progress(stage: str, done: int, total: int | None) -> None:
            work.progress(stage, *self._progress or (done, total))

        return work._replace(progress=progress)

    def paths(self) -> list[str]:
        """Returns the files that the sources name, without their labels."""
        return [file_of(path) for _, path in map(split_label, self.sources)]

    def follow(self, settings: Settings, trained: bool = True, classes: Iterable[str] = ()) -> None:
        """Reads tables the way that a model needs them."""
        layout, tags = settings.layout, settings.features.tags
        self.reading = self.reading.changed(
            by_columns=variant_named(settings.variant).reads_columns,
            tokenizer=settings.features.tokenizer,
            tags=tags,
            spell_label=Spellings(classes, tags),
        )
        if trained:
            self.reading = self.reading.changed(
                known_columns=tuple(settings.features.used_columns()) or layout.text_columns,
                known_label_column=layout.label_column,
                known_id_column=layout.id_column,
            )

    def expect_corrections(self, classes: tuple[str, ...]) -> None:
        """Skips rows that are still unsure, and refuses a guessed column with none of `classes`."""
        self.reading = self.reading.changed(expected_labels=classes if classes[1:] else ())
        given = (label_key(label or "") for label, _ in map(split_label, self.sources))
        self._skips_unsure = UNSURE not in given

    def layout(self) -> Layout | None:
        """Returns the text, label and id columns of the first table, if one was read."""
        return next(
            (Layout(t.text_columns, t.label_column, t.id_column) for t in self.tables), None
        )

    def batches(self, **needs: Any) -> Iterator[Batch | None]:
        """Returns the batches, read with the `ReadOptions` in `needs`. None marks a pause."""
        inline = [within_limit(Document("text", text)) for text in self.texts]
        if needs.get("keep_originals"):
            lines = (Original("line", os.fsencode(text) + b"\n") for text in self.texts)
            inline = [document._replace(original=next(lines)) for document in inline]
        return chain(
            [[ready(inline)]] if inline else [],
            batches(self.sources, self.reading.changed(**needs), _rows),
        )

    def documents(self) -> Iterator[Document]:
        for batch in self.batches():
            if batch is None:
                sys.stdout.flush()
            yield from documents_in(batch or [])

    def report(self, documents: Iterable[Document]) -> None:
        """Says which documents were unreadable or cut short."""
        for document in documents:
            if document.error:
                complain(document.error)
                self.exit_code = Exit.FAILED
            elif document.note:
                complain(f"{document.id}: {document.note}")

    def corpus(self, work: Work, need_labels: bool = True, may_be_empty: bool = False) -> Corpus:
        """Reads all documents that can be learned, and says which were left out."""
        if self.texts and need_labels:
            raise SettingsError(
                "--text has no label; pipe the text in, and give the source LABEL=-"
            )
        found = self.batches(need_labels=need_labels, for_learning=True)
        decoded = self.measured(work).map(
            documents_in, found, "Reading", needed_next="scipy.sparse"
        )
        corpus = Corpus(self._usable(chain.from_iterable(decoded), need_labels))
        options = self.reading.columns
        if need_labels and options.tags and not self.reading.by_columns:
            corpus = corpus.with_tags_added_up(self._spelt)
        if not may_be_empty:
            self._refuse_empty_sources(corpus.labels)
        if need_labels and not (options.tags or options.expected_labels):
            warn_of_mistyped(dict(zip(corpus.labels, corpus.documents.tolist(), strict=True)))
        return corpus

    def _usable(self, documents: Iterable[Document], need_labels: bool) -> Iterator[Document]:
        examples: dict[str, list[str]] = {}
        for document in documents:
            why = None
            if document.label and (label := self._spelt(document.label)) != document.label:
                document = document._replace(label=label)
            if document.error or document.note:
                self.report([document])
            if document.error:
                self.left_out["an error"] += 1
            elif need_labels and document.label is None:
                why = "no label"
            elif self._skips_unsure and label_key(document.label or "") == UNSURE:
                why = "the verdict unsure"
            elif not has_content(document, self.reading.by_columns):
                why = "no text"
            else:
                yield document
            if why:
                self.left_out[why] += 1
                if self.left_out[why] <= _EXAMPLES:
                    examples.setdefault(why, []).append(document.id)
        for why, names in examples.items():
            more = ", …" if self.left_out[why] > len(names) else ""
            complain(f"left out {self.left_out[why]:,} with {why}: {', '.join(names)}{more}")

    def _spelt(self, label: str) -> str:
        """Spells a label from a folder's name or LABEL=PATH as one from a table is spelt."""
        spell = self.reading.columns.spell_label
        return spell(label) if spell else label

    def _refuse_empty_sources(self, labels: tuple[str, ...]) -> None:
        found = set(map(label_key, labels))
        for label, path in map(split_label, self.sources):
            if not found or (label and label_key(self._spelt(label)) not in found):
                fix = "fill in the labels" if self.left_out["no label"] else "check the path"
                raise InputError(f"{path}: holds no documents with text and a label; {fix}")

    def described(self) -> dict[str, Any]:
        """Returns the tables' layouts and the counts of what was left out, for a summary."""
        tables = [table._asdict() for table in self.tables]
        for table in tables:
            del table["is_guess"]
        return {"tables": tables, "left_out": dict(self.left_out)}

    def training_corpus(self, work: Work) -> Corpus:
        """Reads the labelled documents, and refuses them if they have too few classes."""
        from nbcli.training.requested_settings import check_classes

        self.report_columns_later()
        corpus = self.corpus(work)
        try:
            check_classes(corpus, self.reading.columns.tags)
        except InputError as error:
            raise InputError(f"{', '.join(self.sources[:_EXAMPLES])}: {error}") from error
        return corpus
