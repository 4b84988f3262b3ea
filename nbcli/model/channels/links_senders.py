"""The channels that test a mail's claims: where its links lead, and who vouches for its sender.

A host is no feature, only whether it is the one that was named. Hosts come and go too quickly.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from nbcli.features.feature_matrix import FeatureMatrix, feature_matrix_of
from nbcli.features.keys import keys_of, marked
from nbcli.features.occurrences import Quotes
from nbcli.features.sites import domain_of, host_named_in, host_of, is_same_site
from nbcli.features.tokenized_fields import Texts
from nbcli.model.channels.text import WeightedChannel
from nbcli.sources import versions
from nbcli.sources.document import Document

Finding = tuple[str, str, str]  # the field, the feature, and the words that a person is shown


class _Findings(WeightedChannel):
    """A channel whose features are the results of tests on a mail."""

    in_plain_text = False
    has_few_features = True
    usual_weight = 0.4

    def findings(self, document: Document) -> Iterator[Finding]:
        raise NotImplementedError

    def extract(self, texts: Texts) -> FeatureMatrix | None:
        by_field = defaultdict(list)
        for row, document in enumerate(texts.documents):
            if document.headers or document.false_reply:
                for field, feature, shown in self.findings(document):
                    by_field[field].append((row, f"{field} {feature}", shown))
        found = []
        for field, own in by_field.items():
            rows, features, quoted = zip(*own, strict=True)
            keys = marked("finding", keys_of(features))
            found.append(Quotes(field, keys, np.array(rows, np.int32), quoted))
        return feature_matrix_of(found, len(texts.documents), binary=True)


class Links(_Findings):
    """Whether each link that names a site leads to that site."""

    description = "links"

    def findings(self, document: Document) -> Iterator[Finding]:
        tokenizer = self.settings.features.tokenizer
        for text, target in document.links:
            named = "." in text and host_named_in(text, tokenizer)
            if named and (host := host_of(target)):
                yield "link", "true" if is_same_site(named, host) else "forged", f"{text} → {host}"


class Senders(_Findings):
    """Authentication results, false replies, and a Reply-To at another site."""

    description = "senders"

    def findings(self, document: Document) -> Iterator[Finding]:
        tokenizer = self.settings.features.tokenizer
        for method, result in document.checks:
            # Where the kept mail is older than the Junk, only spam would have passes.
            if not result.endswith("pass") or tokenizer < versions.IGNORED_PASSES:
                yield "authentication", f"{method} {result}", f"{method.upper()} {result}"
        if document.false_reply:
            yield "thread", "none", f"{document.false_reply.strip()} with no earlier mail"
        fields = dict(document.headers)
        reply = "reply-to" in fields and domain_of(fields["reply-to"])
        sender = reply and domain_of(fields.get("from", ""))
        if reply and sender and not is_same_site(reply, sender):
            yield "reply-to", "elsewhere", fields["reply-to"]
