"""Renaming, merging and dropping a model's classes, without its documents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from nbcli.bayes.count_table import Table
from nbcli.bayes.counts import Counts, class_numbers, merged_labels
from nbcli.bayes.tag_counts import membership
from nbcli.errors import SettingsError
from nbcli.features.sparse_matrix import changes
from nbcli.model.channels import Channel, Evidence
from nbcli.model.corrections import require_counts_only
from nbcli.model.counting import check_labels
from nbcli.model.head import Head, by_class, log_prior
from nbcli.model.held_out_evidence import Trials
from nbcli.model.model import BayesModel
from nbcli.model.tags import TagModel
from nbcli.model.verdict_policy import class_number, positive_class, spam_among
from nbcli.settings import Settings
from nbcli.sources.document import label_key
from nbcli.sources.labels import Spellings, tags_label
from nbcli.training.recalibration import refitted

_CARRIED_OVER = (
    "the model keeps too few held-out scores to fit its probabilities and limits again, so "
    "those of the old classes are carried over; check them with `nbcli evaluate -m`"
)


class ClassMap(NamedTuple):
    """Says which new class each old one becomes."""

    old: tuple[str, ...]
    new: tuple[str, ...]  # sorted by their keys, as in `Counts`
    numbers: np.ndarray  # (old,): indices into `new`, or -1 for a class that is dropped

    @property
    def only_renames(self) -> bool:
        return len(self.old) == len(self.new)

    def members(self) -> list[np.ndarray]:
        """Returns, for each new class, the old ones that it is made of."""
        return [np.flatnonzero(self.numbers == number) for number in range(len(self.new))]

    def keys(self) -> dict[str, str]:
        """Returns the new label key for each old one that is not dropped."""
        pairs = zip(self.old, self.numbers, strict=True)
        return {label_key(old): label_key(self.new[n]) for old, n in pairs if n >= 0}


def class_map(
    labels: tuple[str, ...], renames: Iterable[tuple[str, str]], drop: Iterable[str] = ()
) -> ClassMap:
    """Checks the changes, which all apply at once, so that two classes can swap names."""
    targets: dict[int, str | None] = {}
    spelt = Spellings(labels).name
    for old, new in [*renames, *((label, None) for label in drop)]:
        number = class_number(spelt(old), labels, "--drop" if new is None else "relabel")
        if new is not None and not (new := spelt(new)):
            raise SettingsError(f"{old}= gives no new name; give one, or use --drop {old}")
        if targets.setdefault(number, new) != new:
            raise SettingsError(f"{old} is given two changes; keep one")
    unchanged = [label for number, label in enumerate(labels) if number not in targets]
    new_labels = merged_labels(unchanged, [label for label in targets.values() if label])
    if len(new_labels) < min(2, len(labels)):
        raise SettingsError("that would leave fewer than two classes; nothing was changed")
    numbers = class_numbers([targets.get(n, old) or "" for n, old in enumerate(labels)], new_labels)
    return ClassMap(labels, new_labels, numbers)


def relabel(model: BayesModel, classes: ClassMap) -> tuple[BayesModel, list[str]]:
    """Returns the model with the new classes, and any warnings. Renaming changes no score."""
    if not classes.only_renames:
        require_counts_only(model.settings)
    if isinstance(model, TagModel):
        return _relabelled_tags(model, classes)
    check_labels(classes.new)
    counts = relabelled_counts(model.counts, classes, model.channels)
    guesses = model.guesses and model.guesses.with_labels(classes.old)
    settings, warnings = _relabelled_settings(model, classes, counts)
    new = model.replace(
        settings=settings,
        counts=counts,
        head=_relabelled_head(model.head, classes, np.maximum(model.counts.documents, 1)),
        svm={name: _renumbered(table, classes) for name, table in model.svm.items()},
        trials=_relabelled_trials(model, classes),
        guesses=guesses and relabelled_counts(guesses, classes, model.channels),
    )
    if classes.only_renames:
        return new, warnings
    if classes.numbers.min() < 0 and model.settings.features.meaning:
        warnings.append(
            "--meaning keeps one covariance for all classes, so a dropped class's part of it is "
            "only estimated; train again for an exact one"
        )
    if new.trials and (fitted := refitted(new, new.trials)):
        return fitted[0], warnings + fitted[1]
    if model.is_fitted or settings.policy.threshold or settings.policy.unsure_below:
        warnings.append(_CARRIED_OVER)
    return new, warnings


def _relabelled_tags(model: TagModel, tags: ClassMap) -> tuple[BayesModel, list[str]]:
    """Changes the tags in each set. A dropped tag's documents stay, with their other tags."""
    if several := [tag for tag in tags.new if ";" in tag]:
        raise SettingsError(f"{several[0]}: a semicolon parts tags, so give one tag without it")
    has = membership(model.counts.labels, tags.old)
    sets = [tags_label([tags.new[n] for n in tags.numbers[own] if n >= 0]) for own in has]
    new_sets = merged_labels((), sets)
    classes = ClassMap(model.counts.labels, new_sets, class_numbers(sets, new_sets))
    # A merged tag gets its members' mean weights, and counts for others as all of them did.
    joins = (tags.numbers == np.arange(len(tags.new))[:, None]).astype(float)
    means = joins * model.documents / (joins @ model.documents)[:, None]
    old = model.tag_head
    head = old._replace(
        own=means @ old.own, offsets=means @ old.offsets, others=means @ old.others @ joins.T
    )
    new = model.replace(
        counts=relabelled_counts(model.counts, classes, model.channels),
        head=model.head._replace(tags=head.stored(tags.new)),
    )
    return new, [] if tags.only_renames else [_CARRIED_OVER]


def relabelled_counts(
    counts: Counts, classes: ClassMap, channels: Iterable[Channel] = ()
) -> Counts:
    """Returns what the relabelled documents would give, from counts of `classes.old`."""
    keys = classes.keys()
    totals: dict[tuple[str, str], list[tuple[int, ...]]] = defaultdict(list)
    for (channel, label), sums in counts.totals.items():
        if label in keys:
            totals[channel, keys[label]].append(sums)
    arrays = {key: array for key, array in counts.arrays.items() if array.ndim > 1}
    for (name, label), array in counts.arrays.items():
        if label in keys and array.ndim == 1:
            arrays[name, keys[label]] = arrays.get((name, keys[label]), 0) + array
    tables = {name: _summed(table, classes) for name, table in counts.tables.items()}
    new = counts._replace(
        labels=classes.new,
        documents=np.array([counts.documents[own].sum() for own in classes.members()]),
        tables={name: table for name, table in tables.items() if len(table.keys)},
        totals={key: tuple(map(sum, zip(*parts, strict=True))) for key, parts in totals.items()},
        ledger=_summed(counts.ledger, classes),
        arrays=arrays,
    )
    if classes.numbers.min() >= 0:
        return new
    for each in channels:
        arrays |= each.common_sums_of(counts, keys)
    return new.tidied()


def _renumbered(table: Any, classes: ClassMap) -> Any:
    """Returns a table's kept cells under their new classes, sorted by key and then by class."""
    numbers = classes.numbers[table.classes]
    order = np.lexsort((numbers, table.keys))
    order = order[numbers[order] >= 0]
    return table._make(c[order] for c in table._replace(classes=numbers.astype(np.uint16)))


def _summed(table: Table, classes: ClassMap) -> Table:
    """Returns a table under the new classes, with the cells of merged classes added up."""
    cells: Table = _renumbered(table, classes)
    starts = np.flatnonzero(changes(cells.keys) | changes(cells.classes))
    amounts, documents = (np.add.reduceat(c.astype(np.int64), starts) for c in cells[2:])
    return Table(cells.keys[starts], cells.classes[starts], amounts, documents)


def _relabelled_settings(
    model: BayesModel, classes: ClassMap, counts: Counts
) -> tuple[Settings, list[str]]:
    """Returns settings whose prior and positive class follow the classes, and any warnings."""
    settings = model.settings
    warnings: list[str] = []
    if isinstance(prior := settings.scoring.prior, Mapping):
        shares = np.exp(log_prior(classes.old, model.scoring_counts.documents, prior, 0))
        shares /= shares[classes.numbers >= 0].sum()
        named = class_numbers(classes.old, list(prior)) >= 0
        members = zip(classes.new, classes.members(), strict=True)
        prior = {label: float(shares[own].sum()) for label, own in members if named[own].any()}
        settings = settings.changed(prior=prior or "empirical")
    if model.positive is not None and (number := classes.numbers[model.positive]) >= 0:
        return settings.changed(positive=classes.new[number]), warnings
    positive = positive_class(spam_among(classes.new), counts)
    if model.positive is not None and (settings.policy.threshold or settings.policy.cautious):
        warnings.append(
            f"{classes.old[model.positive]} was the positive class, so the threshold or caution "
            "that was set for it is dropped too"
        )
        settings = settings.changed(cautious=False)
    return settings.changed(
        positive=None if positive is None else classes.new[positive],
        threshold=None,
        max_false_positive_rate=None,
    ), warnings


def _relabelled_head(head: Head, classes: ClassMap, sizes: np.ndarray) -> Head:
    """Returns the head with its weights as they are. A merged class gets its members' mean."""

    def moved(values: Mapping[str, float]) -> dict[str, float]:
        old = by_class(values, classes.old)
        return {
            label_key(label): float(np.average(old[own], weights=sizes[own] / sizes[own].sum()))
            for label, own in zip(classes.new, classes.members(), strict=True)
            if any(label_key(classes.old[number]) in values for number in own)
        }

    def relabelled(head: Head) -> Head:
        leans = {channel: moved(own) for channel, own in head.leans.items()}
        return head._replace(leans=leans, offsets=moved(head.offsets))

    plain = relabelled(Head(**head.plain))
    return relabelled(head)._replace(
        plain={name: getattr(plain, name) for name in head.plain},
        caution=moved(head.caution) if classes.only_renames else {},
    )


def _relabelled_trials(model: BayesModel, classes: ClassMap) -> Trials | None:
    """Returns the trials, in which a merged class has the evidence of its best-scoring member.

    That comes closer to training again than the members' mean does.
    """
    trials = model.trials
    if not trials or trials.labels != classes.old:
        return None
    total, members = trials.total(model.head), classes.members()
    best = np.column_stack([own[total[:, own].argmax(axis=1)] for own in members])

    def merged(scores: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(scores, best, axis=1)
        return (own - own.mean(axis=1, keepdims=True)).astype(np.float32)

    evidence = {
        name: Evidence({view: merged(scores) for view, scores in views.items()}, length)
        for name, (views, length) in trials.evidence.items()
    }
    listed = np.tile(np.arange(len(members), dtype=np.uint16), (len(total), 1))
    return trials._replace(labels=classes.new, evidence=evidence, listed=listed)
