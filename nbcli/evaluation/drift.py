"""Notices that a batch is unlike all that a model was trained on, from a small sample of it."""

from collections.abc import Sequence

import numpy as np

from nbcli.features.tokenized_fields import Texts
from nbcli.model.counting import features_of
from nbcli.model.familiarity import familiarity
from nbcli.model.model import BayesModel
from nbcli.sources.document import Document

_FEWEST = 200  # fewer may be a pile of odd ones that a person picked
_FIRST_SAMPLE, _LATER_SAMPLE = 256, 32
_SMALLEST_BATCH = 20
_FAR_LESS = 0.15  # documents like the training data have a median of about 0.5


def sampled_familiarity(
    model: BayesModel, documents: Sequence[Document], number: int
) -> list[float]:
    """Returns the familiarity of a sample of a run's `number`th batch.

    Only batches 1, 2, 4, 8 and so on are sampled, so a long run pays next to nothing.
    """
    is_wanted = model.head.likeness and model.settings.policy.min_familiarity != 0
    is_power_of_two = number.bit_count() <= 1
    if not is_wanted or not is_power_of_two or len(documents) < _SMALLEST_BATCH:
        return []
    size = min(_FIRST_SAMPLE if number == 1 else _LATER_SAMPLE, len(documents))
    picked = (documents[n * len(documents) // size] for n in range(size))
    sample = [document for document in picked if document.text.strip()]
    features = features_of(model.channels[:1], Texts(sample, model.settings.features))
    return familiarity(model.likeness(features, len(sample)), model.head.likeness).tolist()


def drift_warning(familiarities: Sequence[float], scored: int) -> str | None:
    """Returns a warning if the typical one of the `scored` documents is far from familiar."""
    if scored < _FEWEST or len(familiarities) < _SMALLEST_BATCH:
        return None
    if (median := float(np.median(familiarities))) >= _FAR_LESS:
        return None
    return (
        f"these documents are unlike the training data: the typical one is less familiar than "
        f"{min(1 - median, 0.99):.0%} of it, so the probabilities promise too much; train on some "
        "like them, or add --min-familiarity 0.05 to leave the strangest unsure (0 silences this)"
    )
