"""The model file: one .npz, described in docs/model-file.md."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np

from nbcli.bayes.counts import Counts
from nbcli.bayes.svm import SvmTable
from nbcli.bayes.table import EMPTY, Table
from nbcli.errors import ModelError, NbcliError
from nbcli.features.tokens import TOKENIZER_VERSION
from nbcli.files import replacing
from nbcli.model.calibration import Calibration
from nbcli.model.likelihoods import weighted_families
from nbcli.model.scorer import Scorer
from nbcli.settings import Settings

FORMAT_VERSION = 1
_MARK = "nbcli_format"


class Contents(NamedTuple):
    settings: Settings
    counts: Counts
    calibration: Calibration
    svm: Mapping[str, SvmTable]


def check_replaceable(path: str) -> None:
    """A slip of the hand after -m must not cost somebody their data."""
    if os.path.isdir(path):
        raise ModelError(f"{path}: is a folder; give -m the name of a file, such as model.npz")
    if os.path.isfile(path) and os.path.getsize(path) and not path.lower().endswith(".npz"):
        try:
            read_settings(path)
        except ModelError as error:
            raise ModelError(
                f"{path}: exists and is not a model; remove it, or choose another name"
            ) from error


def write(path: str, contents: Contents) -> None:
    """The caller holds the lock. Equal contents give equal bytes."""
    try:
        with replacing(path, "tmp") as file, ZipFile(file, "w") as archive:
            for name, array in _members(contents):
                with archive.open(ZipInfo(name + ".npy"), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    except OSError as error:
        raise ModelError(
            f"{path}: cannot be written ({error.strerror or error}), so any old model "
            "is unchanged; check the folder, its permissions and its free space"
        ) from error


def _members(contents: Contents) -> Iterator[tuple[str, np.ndarray]]:
    settings, counts, calibration, svm = contents
    families = sorted({*counts.tables, *svm})
    header = {
        "tokenizer": TOKENIZER_VERSION,
        "settings": asdict(settings),
        "labels": counts.labels,
        "documents": counts.documents.tolist(),
        "families": families,
        "totals": [[*key, *sums] for key, sums in sorted(counts.totals.items())],
        "calibration": calibration._asdict(),
    }
    yield _MARK, np.array(FORMAT_VERSION)
    yield "header", np.frombuffer(json.dumps(header).encode(), np.uint8)
    tables: dict[str, Table | SvmTable] = {"ledger": counts.ledger}
    for number, name in enumerate(families):
        tables[f"counts{number}"] = counts.table(name)
        if name in svm:
            tables[f"svm{number}"] = svm[name]
    for prefix, table in tables.items():
        for field, column in table._asdict().items():
            narrow = field != "keys" and column.dtype.kind != "f"
            kind = np.min_scalar_type(column.max(initial=0)) if narrow else column.dtype
            yield f"{prefix}_{field}", column.astype(kind, copy=False)
    words = "\n".join(sorted(counts.vocabulary)).encode(errors="surrogatepass")
    yield "vocabulary", np.frombuffer(words, np.uint8)


def read(path: str) -> Contents:
    with _opened(path) as (archive, header):
        contents = _scoring_contents(archive, header, everything=True)
        words = _array(archive, "vocabulary").tobytes().decode(errors="surrogatepass").split("\n")
        ledger = _table(archive, "ledger", Table, len(contents.counts.labels))
        counts = contents.counts._replace(ledger=ledger, vocabulary=frozenset(filter(None, words)))
        return contents._replace(counts=counts)


def read_scorer(path: str) -> Scorer:
    """Leaves the ledger, the vocabulary and families with no weight unread."""
    with _opened(path) as (archive, header):
        contents = _scoring_contents(archive, header, everything=False)
    return Scorer(*contents)


def read_settings(path: str) -> Settings:
    with _opened(path) as (_, header):
        return _settings(header)


def _settings(header: Mapping[str, Any]) -> Settings:
    stored = dict(header["settings"])
    stored.update((name, tuple(v)) for name, v in header["settings"].items() if isinstance(v, list))
    return Settings(**stored)


def _scoring_contents(archive: ZipFile, header: Mapping[str, Any], everything: bool) -> Contents:
    settings, calibration = _settings(header), Calibration(**header["calibration"])
    labels = tuple(header["labels"])
    everything = everything or not settings.weighted or settings.select is not None
    needed = {*weighted_families(calibration), *weighted_families(Calibration(**calibration.plain))}
    tables, svm = {}, {}
    for number, name in enumerate(header["families"]):
        if everything or name in needed:
            tables[name] = _table(archive, f"counts{number}", Table, len(labels))
            if any(member.startswith(f"svm{number}_") for member in archive.namelist()):
                svm[name] = _table(archive, f"svm{number}", SvmTable, len(labels))
    documents = np.array(header["documents"], np.int64).reshape(len(labels))
    totals = {(family, label): tuple(sums) for family, label, *sums in header["totals"]}
    return Contents(settings, Counts(labels, documents, tables, totals), calibration, svm)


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
def _opened(path: str) -> Iterator[tuple[ZipFile, Mapping[str, Any]]]:
    retrain = "restore it from a backup, or train it again"
    foreign = ModelError(f"{path}: is not an nbcli model; give -m a file that `nbcli train` wrote")
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise ModelError(
            f"{path}: {error.strerror}; check the path, or make a model with `nbcli train`"
        ) from error
    try:
        with file:
            if not b"PK".startswith(file.peek(2)[:2]):
                raise foreign
            with ZipFile(file) as archive:
                if _MARK + ".npy" not in archive.namelist():
                    raise foreign
                if _array(archive, _MARK) > FORMAT_VERSION:
                    raise ModelError(
                        f"{path}: is in a newer model format; upgrade nbcli to read it"
                    )
                archive.getinfo("vocabulary.npy")  # the last member, so the list of them is whole
                header = json.loads(_array(archive, "header").tobytes())
                if header["tokenizer"] > TOKENIZER_VERSION:
                    raise ModelError(f"{path}: needs a newer tokenizer; upgrade nbcli to read it")
                yield archive, header
    except (NbcliError, MemoryError):
        raise
    except Exception as error:  # zipfile, numpy and json each fail in many ways on damaged bytes
        raise ModelError(f"{path}: is damaged ({error}); {retrain}") from error
