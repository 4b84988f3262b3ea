"""The bytes of a model: one .npz, described in docs/model-file.md."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.svm import SvmTable
from nbcli.bayes.table import EMPTY, Table
from nbcli.errors import ModelError, NbcliError
from nbcli.model.head import Head
from nbcli.model.model import Model
from nbcli.model.requirements import requirements, unmet
from nbcli.model.trials import Trials, trials_from
from nbcli.settings import Settings

FORMAT_VERSION = 2
_MARK = "nbcli_format"


def write(file: BinaryIO, model: Model) -> None:
    """Equal models give equal bytes."""
    with ZipFile(file, "w") as archive:
        for name, array in _members(model):
            with archive.open(ZipInfo(name + ".npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _members(model: Model) -> Iterator[tuple[str, np.ndarray]]:
    counts, settings, head = model.counts, model.settings.flat(), model.head._asdict()
    families = sorted({*counts.tables, *model.solved})
    trials = model.trials.arrays() if model.trials else {}
    header = {
        "requires": requirements(settings, head, [channel.name for channel in model.channels]),
        "settings": settings,
        "labels": counts.labels,
        "documents": counts.documents.tolist(),
        "families": families,
        "totals": [[*key, *sums] for key, sums in sorted(counts.totals.items())],
        "arrays": sorted(counts.arrays),
        "calibration": head,
        "trials": model.trials and {"labels": model.trials.labels, "arrays": list(trials)},
    }
    yield _MARK, np.array(FORMAT_VERSION)
    yield "header", np.frombuffer(json.dumps(header).encode(), np.uint8)
    tables: dict[str, Table | SvmTable] = {"ledger": counts.ledger}
    for number, name in enumerate(families):
        tables[f"counts{number}"] = counts.table(name)
        if name in model.solved:
            tables[f"svm{number}"] = model.solved[name]
    for prefix, table in tables.items():
        for field, column in table._asdict().items():
            narrow = field != "keys" and column.dtype.kind != "f"
            kind = np.min_scalar_type(column.max(initial=0)) if narrow else column.dtype
            yield f"{prefix}_{field}", column.astype(kind, copy=False)
    for number, key in enumerate(sorted(counts.arrays)):
        yield f"array{number}", counts.arrays[key]
    for number, array in enumerate(trials.values()):
        yield f"trials{number}", array
    yield "identities", np.array(sorted(counts.identities), np.uint64).reshape(-1, 2)
    words = "\n".join(sorted(counts.vocabulary)).encode(errors="surrogatepass")
    yield "vocabulary", np.frombuffer(words, np.uint8)


class Opened(NamedTuple):
    """A model file whose header has been read, and found to need nothing that is missing."""

    archive: ZipFile
    version: int
    header: Mapping[str, Any]

    def settings(self) -> Settings:
        return Settings().changed(**self.header["settings"])

    def model(self) -> Model:
        model, archive = self.scorer(everything=True), self.archive
        words = _array(archive, "vocabulary").tobytes().decode(errors="surrogatepass").split("\n")
        pairs = _array(archive, "identities").tolist() if self.version > 1 else ()
        counts = model.counts._replace(
            ledger=_table(archive, "ledger", Table, len(model.labels)),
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

    def scorer(self, everything: bool = False) -> Model:
        """Without what only corrections and explanations need, and channels with no weight."""
        archive, _, header = self
        labels = tuple(header["labels"])
        documents = np.array(header["documents"], np.int64).reshape(len(labels))
        totals = {(channel, label): tuple(sums) for channel, label, *sums in header["totals"]}
        arrays = {
            tuple(key): _array(archive, f"array{n}") for n, key in enumerate(header["arrays"])
        }
        head = Head(**{k: v for k, v in header["calibration"].items() if k in Head._fields})
        model = Model(self.settings(), Counts(labels, documents, {}, totals, arrays=arrays), head)
        # Selection ranks the features of all channels together.
        everything = everything or model.settings.scoring.select is not None
        needed = {channel.name for channel in (*model.heard, *model.plain.heard)}
        tables, solved = {}, {}
        for number, name in enumerate(header["families"]):
            if everything or name in needed:
                tables[name] = _table(archive, f"counts{number}", Table, len(labels))
                if any(member.startswith(f"svm{number}_") for member in archive.namelist()):
                    solved[name] = _table(archive, f"svm{number}", SvmTable, len(labels))
        return model.replace(counts=model.counts._replace(tables=tables), solved=solved)


def _table(archive: ZipFile, prefix: str, kind: Any, class_count: int) -> Any:
    table = kind(*(_array(archive, f"{prefix}_{field}") for field in kind._fields))
    sound = table.keys.dtype == EMPTY.keys.dtype and table.classes.max(initial=0) < class_count
    if not sound or any(column.shape != (len(table.keys),) for column in table):
        raise ValueError(f"{prefix} is inconsistent")
    return table


def _array(archive: ZipFile, name: str) -> np.ndarray:
    """Unlike `np.load`, this reads to the member's end, which is where its checksum is tested."""
    with archive.open(name + ".npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):
            raise ValueError(f"{name} is longer than it says")
    return array


@contextmanager
def opened(file: BufferedReader) -> Iterator[Opened]:
    """Whatever goes wrong while it is read is a `ModelError`."""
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
            yield Opened(archive, version, _header(archive, version))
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
        header["requires"] = requirements(settings, header["calibration"], header["families"])
    if missing := next(unmet(header["requires"], settings), None):
        raise ModelError(f"needs {missing}, which this nbcli lacks; upgrade nbcli to read it")
    return header
