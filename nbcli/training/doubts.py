"""What a trained model's owner should hear about its settings and its labels."""

from collections.abc import Iterator

import numpy as np

from nbcli.errors import some_of
from nbcli.features.tokens import is_han
from nbcli.model.model import Model
from nbcli.settings import Settings
from nbcli.training.tuning import Tuned

_ENOUGH_TO_DOUBT = 50
_FEW_PER_CLASS, _POOR_ACCURACY = 200, 0.85


def about_labels(tuned: Tuned) -> Iterator[str]:
    labels, sizes = tuned.model.labels, tuned.model.counts.documents
    if sizes.sum() >= _ENOUGH_TO_DOUBT and len(labels) > sizes.sum() / 2:
        yield "most documents have a label of their own; check --label-column and --text-column"
    elif never := [labels[c] for c in np.setdiff1d(range(len(labels)), tuned.predicted)]:
        yield (
            f"never predicted in cross-validation: {some_of(never, 10)}; "
            "add more documents of each, or try --prior uniform"
        )
    elif len(tuned.predicted) >= _ENOUGH_TO_DOUBT and tuned.accuracy <= sizes.max() / sizes.sum():
        yield (
            f"no more accurate than always saying {labels[sizes.argmax()]}; "
            "check the labels, and which columns were read"
        )


def about_meaning(model: Model, accuracy: float | None) -> Iterator[str]:
    could_help = "meaning" in model.variant.options and not model.settings.features.meaning
    is_poor = accuracy is not None and accuracy < _POOR_ACCURACY
    if could_help and is_poor and model.counts.documents.mean() < _FEW_PER_CLASS:
        yield "with so few labels, --meaning may cut the errors: it adds a pretrained encoder"


def about_settings(settings: Settings) -> Iterator[str]:
    words = (line.split()[0] for line in settings.features.user_dict)
    if unused := [word for word in words if not is_han(word)]:
        yield (
            f"--user-dict keeps only all-Chinese words whole, so {len(unused):,} of its entries "
            f"have no effect, such as {unused[0]}"
        )
    if settings.scoring.alpha == 0:
        yield (
            "with --alpha 0, a feature with a zero count in a class all but rules that class out; "
            "--alpha auto finds a better value"
        )
