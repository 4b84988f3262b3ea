"""Takes the latest mail of an account's folders, to make a first model or to recalibrate one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbcli.errors import InputError
from nbcli.model.counting import digest
from nbcli.model.model import BayesModel
from nbcli.model.ordinary_mail import passed_by_most_spam
from nbcli.model.probabilities import log_odds_against_rest
from nbcli.sources.corpus import Corpus
from nbcli.sources.document import Document, label_key
from nbcli.sources.imap.folders import Folder
from nbcli.sweep import decisions, rules
from nbcli.sweep.account import Listing, Metadata
from nbcli.sweep.filing import Filer
from nbcli.sweep.folder_roles import FolderRoles, Role
from nbcli.sweep.followed_mail import FollowedMail
from nbcli.sweep.senders import Sender, sender_of
from nbcli.sweep.state import Sighting
from nbcli.sweep.stored_model import RawMail, class_sizes, first_model
from nbcli.training.tuning import held_out_scores

_FIRST_HAMS, _FIRST_SPAMS = 2_000, 1_000
_HAMS_TO_RECALIBRATE = 500
_FROM_EACH_FOLDER, _TO_LEAVE_ALONE = 500, 1_000
_ENOUGH_IN_THE_INBOX = 100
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
    role: Role  # of its folder
    valued: bool  # answered, starred, or marked as not junk


class AccountSample:
    """Mail whose place is not a sweep's own verdict."""

    def __init__(self, followed: FollowedMail, layout: FolderRoles, tokenizer: int) -> None:
        self._followed, self._surveyor, self._layout = followed, followed.surveyor, layout
        self._tokenizer = tokenizer
        self.mails: dict[int, SampledMail] = {}  # by identity
        self.is_partial = False
        self.cut_off: InputError | None = None

    def spam_and_ham(self, hams: int, spams: int) -> Iterator[Document]:
        """Yields the latest mail in Junk as spam, and the latest that was read and kept as ham.

        It stops early, with `cut_off` set, if the connection goes.
        """
        roles, is_gmail = self._layout.roles, self._surveyor.account.is_gmail
        junk = [folder for folder, role in roles.items() if role == Role.JUNK]
        kept = [
            folder
            for folder, role in reversed(roles.items())
            if role in (Role.INBOX, Role.ARCHIVE, Role.OTHER) or (is_gmail and "all" in folder.uses)
        ]
        try:
            yield from self.latest(junk, spams, self._followed.classifier.spam, with_unread=True)
            yield from self.latest(kept, hams, self._followed.classifier.ham)
        except InputError as error:
            self.cut_off = error

    def latest(
        self,
        folders: list[Folder],
        most: int,
        label: str,
        with_unread: bool = False,
        before: float = np.inf,
    ) -> Iterator[Document]:
        """Yields under one label the latest mails of these folders that arrived `before`."""
        surveyor, size = self._surveyor, 0
        for folder, listing, wanted in self._chosen(folders, most, with_unread, before):
            role = self._layout.roles[folder]
            for key, sighting, data in surveyor.download(folder, role, listing, wanted):
                raw, document = RawMail(surveyor.account.id_of(folder, key), data), None
                with surveyor.isolating(sighting.fingerprint, raw.id):
                    mail = SampledMail(sighting, sender_of(data), role, key in listing.valued)
                    document = raw.document(self._tokenizer)
                if document and document.identity not in self.mails and self._is_fit(mail):
                    self.mails[document.identity] = mail
                    yield document._replace(label=label)
                size += len(data)
                if size > _MOST_BYTES:
                    self.is_partial = True
                    return

    def is_vouched_for(self, mail: SampledMail) -> bool:
        """Whether the owner has answered or starred it, or its sender is known or verified."""
        standing = self._surveyor.state.people.standing(mail.sender, self._followed.listed)
        return bool(decisions.why_vouched_for(standing, mail.valued))

    def _is_fit(self, mail: SampledMail) -> bool:
        state = self._surveyor.state
        if mail.role == Role.JUNK:
            followed = state.mails.get(mail.sighting.fingerprint)
            return mail.sighting.marked_by != "nbcli" and not (followed and followed.moved_at)
        # All Mail shows sent mail and drafts too.
        return not (mail.role == Role.VIEW and state.people.is_own(mail.sender.address))

    def _chosen(
        self, folders: list[Folder], most: int, with_unread: bool, before: float
    ) -> Iterator[tuple[Folder, Listing, dict[str, Metadata]]]:
        """Yields each folder with its share of the latest mails of all these folders."""
        listings: dict[Folder, Listing] = {}
        found: dict[object, tuple[Folder, str, Metadata]] = {}
        for folder in folders:
            role = self._layout.roles[folder]
            if not (listing := self._surveyor.listing(folder, role)):
                continue
            unfit = {*listing.deleted}
            unfit |= listing.valued if role == Role.JUNK else listing.marked_junk
            if not with_unread:
                unfit |= listing.unread
            keys = [key for key in listing.keys if key not in unfit]
            listings[folder] = listing
            for key, metadata in self._surveyor.metadata(folder, listing, keys).items():
                if metadata.arrived < before:
                    found.setdefault(metadata.gmail_id or (folder, key), (folder, key, metadata))
        self.is_partial |= len(found) > most
        latest = sorted(found.values(), key=lambda each: each[2].arrived)[-most:]
        for folder, listing in listings.items():
            yield folder, listing, {key: each for place, key, each in latest if place == folder}


def create_model(followed: FollowedMail, layout: FolderRoles) -> FirstModel | None:
    """Makes a model from the account. Returns None if another run has made one meanwhile."""
    surveyor, classifier = followed.surveyor, followed.classifier
    sent = {folder: role for folder, role in layout.roles.items() if role == Role.SENT}
    surveyor.survey(sent, surveyor.state.folders)
    sample = AccountSample(followed, layout, classifier.tokenizer)
    corpus = Corpus(sample.spam_and_ham(_FIRST_HAMS, _FIRST_SPAMS))
    surveyor.progress("Making the model", 0, None)
    model, left_out = _without_strays(corpus, sample, followed)
    if not classifier.create(model):
        return None
    sizes = class_sizes(model)
    hams, spams = sizes.get(classifier.ham, 0), sizes.get(classifier.spam, 0)
    surveyor.state.calibrated_spams = spams
    for identity, mail in sample.mails.items():
        mail.sighting.learned = identity not in left_out
        mail.sighting.spared = identity in left_out and mail.role == Role.JUNK
    if sample.cut_off:
        raise InputError(
            f"{sample.cut_off}; the model was made from the {hams + spams:,} mails that had come, "
            "and later sweeps add to it"
        )
    return FirstModel(hams, spams, sample.is_partial, classifier.expected_catch())


def _without_strays(
    corpus: Corpus, sample: AccountSample, followed: FollowedMail
) -> tuple[BayesModel, set[int]]:
    """Trains without the mail in Junk that may be real, and the kept mail that looks like spam.

    Returns the model and the identities of those. The senders of the other kept mail become known.
    """

    def trained(left_out: set[int]) -> BayesModel:
        is_used = np.array([document.identity not in left_out for document in corpus], bool)
        if not is_used.any():
            raise sample.cut_off or InputError(
                f"{followed.surveyor.account.name}: has no read mail and no spam to make a model "
                "from; run this again once it has some"
            )
        return first_model(corpus.subset(is_used), cautious=True)

    def maybe_real() -> set[int]:
        return {identity for identity in junk if sample.is_vouched_for(sample.mails[identity])}

    def add_senders(identities: set[int]) -> None:
        for identity in identities:
            followed.state.people.add_kept(sample.mails[identity].sender)

    junk = {identity for identity, mail in sample.mails.items() if mail.role == Role.JUNK}
    first_left_out = maybe_real()
    model = trained(first_left_out)
    likely, clear = _held_out_as_spam(model, corpus, followed.classifier.spam)
    opened_spams = {each for each in clear - junk if not sample.is_vouched_for(sample.mails[each])}
    kept = sample.mails.keys() - junk - opened_spams
    # A kept mail that is likely spam must not excuse all that its sender has in Junk.
    add_senders(kept - likely)
    left_out = maybe_real() | opened_spams
    add_senders(kept & likely)
    return model if left_out == first_left_out else trained(left_out), left_out


def _held_out_as_spam(model: BayesModel, corpus: Corpus, spam: str) -> tuple[set[int], set[int]]:
    """Returns the identities of the mails that, held out, are likely spam, and are as much
    like spam as the limit of caution asks, or as most of Junk is."""
    if not (trials := model.trials):
        return set(), set()
    verdicts = model.decide(held_out_scores(model, trials.total(model.head), trials.likeness))
    digests: dict[int, int] = {}  # by identity
    for batch in corpus.batches():
        found = digest(model.channels, model.settings.features, batch).tolist()
        digests.update(zip((mail.identity for mail in batch), found, strict=True))

    def identities(is_chosen: np.ndarray) -> set[int]:
        chosen = set(trials.digests[is_chosen].tolist())
        return {identity for identity, its_digest in digests.items() if its_digest in chosen}

    positive = model.labels.index(spam)
    is_likely = verdicts.probabilities[:, positive] >= decisions.LIKELY
    limit = min(verdicts.needed, passed_by_most_spam(model, positive))
    is_clear = log_odds_against_rest(verdicts.scores)[:, positive] >= limit
    return identities(is_likely), identities(is_likely & is_clear)


def recalibrate_if_due(followed: FollowedMail, layout: FolderRoles) -> None:
    """Scores the latest mail afresh whenever a young model's spams have doubled.

    The caution limit rests on held-out scores, and those from a model of few spams, or of none,
    say little about the model of today.
    """
    state, classifier = followed.state, followed.classifier
    spams = classifier.spams()
    if state.calibrated_spams is None or spams < state.calibrated_spams:
        state.calibrated_spams = spams
    elif spams in _YOUNG_SPAMS and spams >= 2 * state.calibrated_spams:
        state.calibrated_spams, tokenizer = spams, classifier.tokenizer
        sample = AccountSample(followed, layout, tokenizer)
        corpus = Corpus(sample.spam_and_ham(_HAMS_TO_RECALIBRATE, _YOUNG_SPAMS.stop))
        if sample.cut_off:
            raise sample.cut_off
        classifier.recalibrate(corpus, tokenizer)


def learn_new_folders(followed: FollowedMail, layout: FolderRoles, filer: Filer) -> None:
    """Teaches the filing model what each folder holds, once. `lessons` then keeps it up to date."""
    state = followed.state
    state.learned_folders &= {*layout.filing}
    if not filer.exists() and any(mail.filed_as for mail in state.mails.values()):
        state.learned_folders.clear()  # its owner has deleted it, to start afresh
    new = [name for name in layout.filing if name not in state.learned_folders]
    if not new:
        return
    sizes = filer.sizes()
    sample = AccountSample(followed, layout, filer.tokenizer)
    documents: list[Document] = []
    for name in new:
        folder = layout.targets[layout.filing[name]]
        documents += sample.latest([folder], _FROM_EACH_FOLDER, name, with_unread=True)
    if label_key(rules.LEAVE_ALONE) not in sizes:
        documents += _left_alone(sample, layout, followed.now)
    fingerprints = {identity: mail.sighting.fingerprint for identity, mail in sample.mails.items()}
    documents = [each for each in documents if fingerprints[each.identity] not in state.filed]
    if documents:
        filer.learn_documents(documents)
    for document in documents:
        if mail := state.mails.get(fingerprints[document.identity]):
            mail.filed_as = str(document.label)
    state.learned_folders.update(new)


def _left_alone(sample: AccountSample, layout: FolderRoles, now: float) -> list[Document]:
    """Returns mail that was kept in the inbox or, if the owner empties that, in other folders."""
    inbox, before = layout.targets[Role.INBOX], now - rules.KEPT_DAYS * rules.DAY
    found = [*sample.latest([inbox], _TO_LEAVE_ALONE, rules.LEAVE_ALONE, before=before)]
    if len(found) < _ENOUGH_IN_THE_INBOX:
        others = [
            folder
            for folder, role in layout.roles.items()
            if role in (Role.ARCHIVE, Role.OTHER) or "all" in folder.uses
            if not any(f"{folder.name}/".startswith(f"{name}/") for name in layout.filing)
        ]
        found += sample.latest(others, _TO_LEAVE_ALONE, rules.LEAVE_ALONE)
    return found
