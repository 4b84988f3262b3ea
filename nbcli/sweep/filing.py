"""The model that files mail. Its classes are the owner's folders, and the mail to leave alone.

It is a file of its own, so filing cannot change a verdict on spam.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from nbcli.explaining.one_line import one_line_reasons
from nbcli.model.model import BayesModel
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, in_batches, label_key
from nbcli.sweep.rules import LEAVE_ALONE
from nbcli.sweep.stored_model import RawMail, StoredModel, class_sizes, first_model

_SURE = 0.9
# With fewer examples, a class's probabilities mean little.
_FEWEST_IN_FOLDER, _FEWEST_LEFT_ALONE = 10, 20


class Filing(NamedTuple):
    folder: str
    why: str


class Filer(StoredModel):
    def sizes(self) -> dict[str, int]:
        """Returns how many mails each class has, by `label_key`."""
        found = class_sizes(self.model()) if self.exists() else {}
        return {label_key(label): size for label, size in found.items()}

    def learn(self, examples: list[tuple[RawMail, str]]) -> list[bool]:
        """Learns each mail under its class, and returns whether that changed the model."""
        if self.exists():
            self.model()  # for its tokenizer
        return self.learn_documents(
            [mail.document(self.tokenizer)._replace(label=label) for mail, label in examples]
        )

    def learn_documents(self, documents: list[Document]) -> list[bool]:
        if not self.exists() and self.create(first_model(Corpus(documents))):
            return [True] * len(documents)
        with self._locked():
            return self._learn(self.model(), documents, overrule=True)

    def hindrances(self, folders: Collection[str]) -> dict[str, str]:
        """Returns for each folder why nothing is filed into it yet, or ""."""
        sizes, found = self.sizes(), dict.fromkeys(folders, "")
        for name in folders:
            if sizes.get(label_key(name), 0) < _FEWEST_IN_FOLDER:
                found[name] = f"it needs {_FEWEST_IN_FOLDER} mails that you have put there"
            elif sizes.get(label_key(LEAVE_ALONE), 0) < _FEWEST_LEFT_ALONE:
                found[name] = (
                    f"it needs {_FEWEST_LEFT_ALONE} mails that you have read and kept in the inbox "
                    "for a week, to know what to leave alone"
                )
        return found

    def choose(self, mails: list[RawMail], folders: Collection[str]) -> list[Filing | None]:
        """Returns for each mail the one of these folders that it is sure of, if any."""
        model, ready = self.model(), {label_key(name): name for name in folders}
        batches = in_batches(mail.document(self.tokenizer) for mail in mails)
        return [filing for batch in batches for filing in _chosen(model, batch, ready)]


def _chosen(
    model: BayesModel, documents: list[Document], ready: dict[str, str]
) -> Iterator[Filing | None]:
    _, verdicts = model.judge(documents)
    chances = verdicts.probabilities.max(axis=1).tolist()
    whys = one_line_reasons(model, documents, verdicts)
    for label, chance, why in zip(verdicts.names(), chances, whys, strict=True):
        folder = ready.get(label_key(label))
        yield Filing(folder, why) if folder and chance >= _SURE else None
