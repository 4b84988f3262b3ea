"""Reads and writes a model's .npz file, which docs/model-file.md describes."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np

from nbcli.bayes.count_table import EMPTY, Table
from nbcli.bayes.counts import NO_COUNTS, Counts
from nbcli.bayes.svm import SvmTable
from nbcli.bayes.tag_counts import tags_in
from nbcli.errors import ModelError, NbcliError
from nbcli.model.guesses import GuessParts
from nbcli.model.head import Head
from nbcli.model.held_out_evidence import Trials, trials_from
from nbcli.model.model import BayesModel
from nbcli.model.tags import model_of
from nbcli.model.variants import VARIANTS, variant_named
from nbcli.settings import CHOICES, TOKENIZERS, Settings

FORMAT_VERSION = 2
_MARK = "nbcli_format"
# These begin the names of the members that hold counts apart from the labelled documents'.
_GUESSED, _PART, _ORDINARY = "guessed_", "part{}_", "ordinary_"
_SIDE_COUNTS = ("guess_parts", "ordinary")  # those that an earlier release would pass over

Requirements = Mapping[str, list[Any]]  # by kind, such as "channel"


def _requirements(
    settings: Mapping[str, Any], head: Mapping[str, Any], channels: list[str]
) -> Requirements:
    """Returns what a program must know to read a model. A value at its default is left out."""
    weights = [*head.get("weights", {}).items(), *head.get("plain", {}).get("weights", {}).items()]
    defaults = Settings().flat() | Head()._asdict()

    def in_use(values: Mapping[str, Any]) -> list[str]:
        return [
            name
            for name, value in values.items()
            if name not in defaults or ((value or defaults[name]) and value != defaults[name])
        ]

    return {
        "tokenizer": [settings["tokenizer"]],
        "variant": [settings["variant"]],
        "setting": in_use(settings),
        "calibration": in_use(head),
        "channel": sorted({*channels, *dict(weights)}),
        "view": sorted({view for _, views in weights for view in views}),
    }


def _unmet(required: Requirements, stored: Mapping[str, Any]) -> Iterator[str]:
    """Yields the requirements that this program lacks. Take only the first: the rest rely on it."""
    known: dict[str, Any] = {
        "tokenizer": TOKENIZERS,
        "variant": VARIANTS,
        "setting": Settings().flat(),
        "calibration": Head._fields,
        "counts": _SIDE_COUNTS,
    }
    yield from _missing(required, known)
    for name, choices in CHOICES.items():
        if stored.get(name, choices[0]) not in choices:
            yield f"the {name} {stored[name]}"
    channels = variant_named(stored["variant"]).channels(Settings().changed(**stored))
    known["channel"] = [channel.name for channel in channels]
    known["view"] = [view for channel in channels for view in channel.views]
    yield from _missing(required, {kind: known.get(kind, ()) for kind in required})


def _missing(required: Requirements, known: Mapping[str, Any]) -> Iterator[str]:
    for kind, names in known.items():
        yield from (f"the {kind} {name}" for name in required.get(kind, ()) if name not in names)


def write(file: BinaryIO, model: BayesModel) -> None:
    """Writes the model, so that equal models give equal bytes."""
    with ZipFile(file, "w") as archive:
        for name, array in _members(model):
            with archive.open(ZipInfo(name + ".npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _members(model: BayesModel) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the name and the array of each member of the archive."""
    counts, settings, head = model.counts, model.settings.flat(), model.head._asdict()
    trials = model.trials.arrays() if model.trials else {}
    requires = dict(_requirements(settings, head, [channel.name for channel in model.channels]))
    if side_counts := [name for name in _SIDE_COUNTS if getattr(model, name)]:
        requires["counts"] = side_counts
    parts = model.guess_parts
    header = {
        "requires": requires,
        "settings": settings,
        **_counts_header(counts, model.svm),
        "calibration": head,
        "trials": model.trials and {"labels": model.trials.labels, "arrays": list(trials)},
        "guesses": model.guesses and _counts_header(model.guesses),
        "guess_parts": parts and [_counts_header(part) for part in parts.counts],
        "ordinary": model.ordinary and _counts_header(model.ordinary),
    }
    yield _MARK, np.array(FORMAT_VERSION)
    yield "header", np.frombuffer(json.dumps(header).encode(), np.uint8)
    yield from _table_members("ledger", counts.ledger)
    yield from _counts_members("", counts, model.svm)
    if model.guesses:
        yield from _counts_members(_GUESSED, model.guesses)
    if parts:
        yield "guessed_texts", parts.texts
        for number, part in enumerate(parts.counts):
            yield from _counts_members(_PART.format(number), part)
    if model.ordinary:
        yield from _counts_members(_ORDINARY, model.ordinary)
    for number, array in enumerate(trials.values()):
        yield f"trials{number}", array
    yield "identities", np.array(sorted(counts.identities), np.uint64).reshape(-1, 2)
    words = "\n".join(sorted(counts.vocabulary)).encode(errors="surrogatepass")
    yield "vocabulary", np.frombuffer(words, np.uint8)


def _counts_header(counts: Counts, svm: Mapping[str, SvmTable] = {}) -> dict[str, Any]:
    return {
        "labels": counts.labels,
        "documents": counts.documents.tolist(),
        "families": sorted({*counts.tables, *svm}),
        "totals": [[*key, *sums] for key, sums in sorted(counts.totals.items())],
        "arrays": sorted(counts.arrays),
    }


def _counts_members(
    prefix: str, counts: Counts, svm: Mapping[str, SvmTable] = {}
) -> Iterator[tuple[str, np.ndarray]]:
    for number, name in enumerate(sorted({*counts.tables, *svm})):
        yield from _table_members(f"{prefix}counts{number}", counts.table(name))
        if name in svm:
            yield from _table_members(f"svm{number}", svm[name])
    for number, key in enumerate(sorted(counts.arrays)):
        yield f"{prefix}array{number}", counts.arrays[key]


def _table_members(prefix: str, table: Table | SvmTable) -> Iterator[tuple[str, np.ndarray]]:
    for field, column in table._asdict().items():
        narrow = field != "keys" and column.dtype.kind != "f"
        kind = np.min_scalar_type(column.max(initial=0)) if narrow else column.dtype
        yield f"{prefix}_{field}", column.astype(kind, copy=False)


class ModelFile(NamedTuple):
    """A model file whose header has been read, and found to need nothing that is missing."""

    archive: ZipFile
    version: int
    header: Mapping[str, Any]

    def settings(self) -> Settings:
        return Settings().changed(**self.header["settings"])

    def labels(self) -> tuple[str, ...]:
        """Returns the classes or the tags, from the header alone."""
        labels = tuple(self.header["labels"])
        return tags_in(labels) if self.header["settings"].get("tags") else labels

    def model(self) -> BayesModel:
        """Reads the whole model."""
        model, archive = self.scorer(everything=True), self.archive
        words = _array(archive, "vocabulary").tobytes().decode(errors="surrogatepass").split("\n")
        pairs = _array(archive, "identities").tolist() if self.version > 1 else ()
        counts = model.counts._replace(
            ledger=_table(archive, "ledger", Table, len(model.counts.labels)),
            vocabulary=frozenset(filter(None, words)),
            identities=frozenset(map(tuple, pairs)),
        )
        return model.replace(counts=counts, trials=self._trials())

    def _trials(self) -> Trials | None:
        if not (stored := self.header.get("trials")):
            return None
        names = enumerate(stored["arrays"])
        arrays = {tuple(name): _array(self.archive, f"trials{n}") for n, name in names}
        return trials_from(stored["labels"], arrays)

    def scorer(self, everything: bool = False) -> BayesModel:
        """Reads what scoring needs: no ledger, vocabulary, trials or channel without a weight."""
        archive, _, header = self
        head = Head(**{k: v for k, v in header["calibration"].items() if k in Head._fields})
        model = model_of(self.settings(), NO_COUNTS, head)
        # Selection ranks the features of all channels together.
        if everything or model.settings.scoring.select is not None:
            needed = {channel.name for channel in model.channels}
        else:
            needed = {c.name for each in (model, model.plain) for c in each.scoring_channels}
        counts = self._counts("", header, needed)
        svm = {
            name: _table(archive, f"svm{number}", SvmTable, len(counts.labels))
            for number, name in enumerate(header["families"])
            if name in needed and any(m.startswith(f"svm{number}_") for m in archive.namelist())
        }
        guesses, ordinary = header.get("guesses"), header.get("ordinary")
        return model.replace(
            counts=counts,
            svm=svm,
            guesses=guesses and self._counts(_GUESSED, guesses, needed),
            guess_parts=self._guess_parts(needed),
            ordinary=ordinary and self._counts(_ORDINARY, ordinary, needed),
        )

    def _guess_parts(self, channels: Collection[str]) -> GuessParts | None:
        if not (headers := self.header.get("guess_parts")):
            return None
        parts = (self._counts(_PART.format(n), own, channels) for n, own in enumerate(headers))
        return GuessParts(tuple(parts), _array(self.archive, "guessed_texts"))

    def _counts(self, prefix: str, header: Mapping[str, Any], channels: Collection[str]) -> Counts:
        labels = tuple(header["labels"])
        documents = np.array(header["documents"], np.int64).reshape(len(labels))
        tables = {
            name: _table(self.archive, f"{prefix}counts{number}", Table, len(labels))
            for number, name in enumerate(header["families"])
            if name in channels
        }
        totals = {(channel, label): tuple(sums) for channel, label, *sums in header["totals"]}
        arrays = {
            tuple(key): _array(self.archive, f"{prefix}array{number}")
            for number, key in enumerate(header["arrays"])
        }
        return Counts(labels, documents, tables, totals, arrays=arrays)


def _table(archive: ZipFile, prefix: str, kind: Any, class_count: int) -> Any:
    table = kind(*(_array(archive, f"{prefix}_{field}") for field in kind._fields))
    sound = table.keys.dtype == EMPTY.keys.dtype and table.classes.max(initial=0) < class_count
    if not sound or any(column.shape != (len(table.keys),) for column in table):
        raise ValueError(f"{prefix} is inconsistent")
    return table


def _array(archive: ZipFile, name: str) -> np.ndarray:
    """Reads a member to its end, where its checksum is tested. `np.load` stops short of that."""
    with archive.open(name + ".npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):
            raise ValueError(f"{name} is longer than it says")
    return array


@contextmanager
def opened(file: BufferedReader) -> Iterator[ModelFile]:
    """Opens a model's file. Whatever goes wrong while it is read becomes a `ModelError`."""
    foreign = ModelError("is not an nbcli model; give -m a file that `nbcli train` wrote")
    try:
        if not b"PK".startswith(file.peek(2)[:2]):
            raise foreign
        with ZipFile(file) as archive:
            if _MARK + ".npy" not in archive.namelist():
                raise foreign
            if (version := int(_array(archive, _MARK))) > FORMAT_VERSION:
                raise ModelError("is in a newer model format; upgrade nbcli to read it")
            archive.getinfo("vocabulary.npy")  # the last member, so the list of them is whole
            yield ModelFile(archive, version, _header(archive, version))
    except (NbcliError, MemoryError):
        raise
    except Exception as error:  # zipfile, numpy and json each fail in many ways on damaged bytes
        raise ModelError(
            f"is damaged ({error}); restore it from a backup, or train it again"
        ) from error


def _header(archive: ZipFile, version: int) -> dict[str, Any]:
    header: dict[str, Any] = json.loads(_array(archive, "header").tobytes())
    settings = header["settings"]
    settings.update({name: tuple(v) for name, v in settings.items() if isinstance(v, list)})
    if version == 1:
        settings["tokenizer"], header["arrays"] = header["tokenizer"], []
        header["requires"] = _requirements(settings, header["calibration"], header["families"])
    if missing := next(_unmet(header["requires"], settings), None):
        raise ModelError(f"needs {missing}, which this nbcli lacks; upgrade nbcli to read it")
    return header
