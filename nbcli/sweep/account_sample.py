"""Takes an account's latest real mail and spam, to make a first model or to recalibrate one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbcli.errors import InputError, ModelError
from nbcli.model.counting import digest
from nbcli.model.model import BayesModel
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document
from nbcli.sources.imap.folders import Folder
from nbcli.sweep.account import Listing, Metadata, fields_of
from nbcli.sweep.classifier import RawMail, StoredClassifier
from nbcli.sweep.decisions import LIKELY
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.people import Sender, sender_of
from nbcli.sweep.state import Sighting
from nbcli.sweep.survey import Surveyor

_FIRST_HAMS, _FIRST_SPAMS = 2_000, 1_000
_HAMS_TO_RECALIBRATE = 500
_MOST_BYTES = 400_000_000  # of each class; Gmail allows 2,500 MB a day
# With fewer spams no head is fitted, and with more the held-out scores age slowly.
_YOUNG_SPAMS = range(5, 200)


class FirstModel(NamedTuple):
    """What `sweep --create` made its model from."""

    ham: int
    spam: int
    sampled: bool  # the account holds more
    expected_catch: float | None  # the share of held-out spams that would be moved


class SampledMail(NamedTuple):
    sighting: Sighting
    sender: Sender
    is_spam: bool
    is_vouched_for: bool  # the owner has answered or starred it, or knows its sender


class AccountSample:
    """The latest mail that was read and kept, as ham, and the latest in Junk, as spam."""

    def __init__(
        self, surveyor: Surveyor, layout: FolderRoles, classifier: StoredClassifier
    ) -> None:
        self._surveyor, self._layout, self._classifier = surveyor, layout, classifier
        self.mails: dict[int, SampledMail] = {}  # by identity
        self.is_partial = False
        self.cut_off: InputError | None = None

    def documents(self, hams: int, spams: int) -> Iterator[Document]:
        """Yields labelled mails, and stops early with `cut_off` set if the connection goes."""
        roles, is_gmail = self._layout.roles, self._surveyor.account.is_gmail
        junk = [folder for folder, role in roles.items() if role == Role.JUNK]
        kept = [
            folder
            for folder, role in reversed(roles.items())
            if role in (Role.INBOX, Role.ARCHIVE, Role.OTHER) or (is_gmail and "all" in folder.uses)
        ]
        try:
            yield from self._documents(junk, spams, self._classifier.spam)
            yield from self._documents(kept, hams, self._classifier.ham)
        except InputError as error:
            self.cut_off = error

    def _documents(self, folders: list[Folder], most: int, label: str) -> Iterator[Document]:
        surveyor, size = self._surveyor, 0
        for folder, listing, wanted in self._latest(folders, most):
            role = self._layout.roles[folder]
            for key, sighting, data in surveyor.download(folder, listing, wanted, "Reading"):
                raw, document = RawMail(surveyor.account.id_of(folder, key), data), None
                with surveyor.isolating(sighting.fingerprint, raw.id):
                    document = self._taken(raw, sighting, role, key in listing.valued)
                if document:
                    yield document._replace(label=label)
                size += len(data)
                if size > _MOST_BYTES:
                    self.is_partial = True
                    return

    def _taken(self, raw: RawMail, sighting: Sighting, role: Role, valued: bool) -> Document | None:
        """Reads a mail and adds it to the sample, unless it is a repeat or no fit example."""
        state, document = self._surveyor.state, raw.document(self._classifier.tokenizer)
        sender = sender_of(fields_of(raw.data), document)
        is_vouched_for = valued or bool(state.people.why_trusted(sender))
        if role == Role.JUNK:
            followed = state.mails.get(sighting.fingerprint)
            is_own_verdict = sighting.marked_by == "nbcli" or bool(followed and followed.moved_at)
            is_unfit = is_own_verdict or is_vouched_for
        else:  # All Mail shows sent mail and drafts too
            is_unfit = role == Role.VIEW and state.people.is_own(sender)
        if is_unfit or document.identity in self.mails:
            return None
        mail = SampledMail(sighting, sender, role == Role.JUNK, is_vouched_for)
        self.mails[document.identity] = mail
        return document

    def _latest(
        self, folders: list[Folder], most: int
    ) -> Iterator[tuple[Folder, Listing, dict[str, Metadata]]]:
        """Yields each folder with its share of the latest mails of all these folders."""
        listings: dict[Folder, Listing] = {}
        found: dict[object, tuple[Folder, str, Metadata]] = {}
        for folder in folders:
            role = self._layout.roles[folder]
            if not (listing := self._surveyor.listing(folder, role)):
                continue
            unfit = listing.valued if role == Role.JUNK else {*listing.unread, *listing.marked_junk}
            keys = [key for key in listing.keys if key not in unfit and key not in listing.deleted]
            listings[folder] = listing
            for key, metadata in self._surveyor.metadata(folder, listing, keys).items():
                found.setdefault(metadata.gmail_id or (folder, key), (folder, key, metadata))
        self.is_partial |= len(found) > most
        latest = sorted(found.values(), key=lambda each: each[2].arrived)[-most:]
        for folder, listing in listings.items():
            yield folder, listing, {key: each for place, key, each in latest if place == folder}


def create_model(
    surveyor: Surveyor, layout: FolderRoles, classifier: StoredClassifier
) -> FirstModel | None:
    """Makes a model from the account. Returns None if another run has made one meanwhile."""
    from nbcli.training.held_out_error_rates import expected_catch

    sent = {folder: role for folder, role in layout.roles.items() if role == Role.SENT}
    surveyor.survey(sent, surveyor.state.folders)
    sample = AccountSample(surveyor, layout, classifier)
    corpus = Corpus(sample.documents(_FIRST_HAMS, _FIRST_SPAMS))
    if not len(corpus):
        raise sample.cut_off or InputError(
            f"{surveyor.account.name}: has no read mail and no spam to make a model from; "
            "run this again once it has some"
        )
    surveyor.progress("Making the model", 0, None)
    model = _trained(corpus)
    if opened_spams := _opened_spams(model, corpus, sample, classifier.spam):
        corpus = corpus.subset(np.array([each.identity not in opened_spams for each in corpus]))
        model = _trained(corpus)
    if not classifier.create(model):
        return None
    counts = dict(zip(model.labels, model.counts.documents.tolist(), strict=True))
    hams, spams = counts.get(classifier.ham, 0), counts.get(classifier.spam, 0)
    surveyor.state.calibrated_spams = spams
    for identity, mail in sample.mails.items():
        mail.sighting.learned = identity not in opened_spams
        if mail.sighting.learned and not mail.is_spam:
            surveyor.state.people.add_kept(mail.sender)
    if sample.cut_off:
        raise InputError(
            f"{sample.cut_off}; the model was made from the {len(corpus):,} mails that had come, "
            "and later sweeps add to it"
        )
    scorer = classifier.scorer()
    return FirstModel(hams, spams, sample.is_partial, expected_catch(scorer) if scorer else None)


def _trained(corpus: Corpus) -> BayesModel:
    from nbcli.training.recalibration import empty_model, learn_and_recalibrate
    from nbcli.training.requested_settings import request_of

    return learn_and_recalibrate(empty_model(corpus, request_of({"cautious": True})), corpus).model


def _opened_spams(model: BayesModel, corpus: Corpus, sample: AccountSample, spam: str) -> set[int]:
    """Returns the identities of kept mails that, when held out, look like spam."""
    from nbcli.training.tuning import held_out_scores

    if not (trials := model.trials):
        return set()
    verdicts = model.decide(held_out_scores(model, trials.total(model.head), trials.likeness))
    is_likely = verdicts.probabilities[:, model.labels.index(spam)] >= LIKELY
    likely, found = set(trials.digests[is_likely].tolist()), set()
    for batch in corpus.batches():
        digests = digest(model.channels, model.settings.features, batch).tolist()
        for document, its_digest in zip(batch, digests, strict=True):
            mail = sample.mails[document.identity]
            if its_digest in likely and not (mail.is_spam or mail.is_vouched_for):
                found.add(document.identity)
    return found


def recalibrate_if_due(
    surveyor: Surveyor, layout: FolderRoles, classifier: StoredClassifier
) -> None:
    """Scores the latest mail afresh whenever a young model's spams have doubled.

    The caution limit rests on held-out scores, and those from a model of few spams, or of none,
    say little about the model of today.
    """
    state, model = surveyor.state, classifier.model()
    spams = int(
        dict(zip(model.labels, model.counts.documents, strict=True)).get(classifier.spam, 0)
    )
    if state.calibrated_spams is None or spams < state.calibrated_spams:
        state.calibrated_spams = spams
    elif spams in _YOUNG_SPAMS and spams >= 2 * state.calibrated_spams:
        state.calibrated_spams, tokenizer = spams, classifier.tokenizer
        sample = AccountSample(surveyor, layout, classifier)
        corpus = Corpus(sample.documents(_HAMS_TO_RECALIBRATE, _YOUNG_SPAMS.stop))
        if sample.cut_off:
            raise sample.cut_off
        try:
            classifier.recalibrate(corpus, tokenizer)
        except ModelError as error:  # the moves need not wait for this
            surveyor.files.fail(str(error))
