"""Compares a sender's name with its address, and finds the sites that a site looks like."""

import re
import string
import unicodedata
from collections.abc import Iterator

from nbcli.features.normalise import normalise
from nbcli.sweep.senders import is_open_to_all, site_in

# Words that say what a sender does, and not who it is.
_GENERIC = frozenset(
    """the of and from for at by via your my our de der die das und van von la le el du do
    mr mrs ms dr prof inc ltd llc gmbh co com net org www
    account accounts accounting admin administrator alert alerts billing booking bookings care
    center centre client community contact customer customers daemon delivery department desk
    email events experience feedback finance help helpdesk hello hr human info information invoice
    invoices it mail mailer manager marketing member members membership message news newsletter no
    noreply not notice notification notifications office official online order orders payment
    payments payroll postmaster receipts relations reply reservations resources rewards sales
    security service services shipping shop store subsystem success support system team tech
    technical update updates webmaster
    kundenservice kundendienst rechnung buchhaltung equipe clients clientele assistance servicio
    al cliente clientes atencion soporte equipo servizio clienti assistenza atendimento ao suporte
    klantenservice 客服 客户服务 客服中心 管理员 系统管理员 系统通知 通知 人力资源部 人事部 财务部
    поддержка служба поддержки サポート カスタマーサポート 고객센터""".split()  # noqa: SIM905
)
_SHORTEST_WORD = 3  # a shorter one is in many addresses by chance
_SHORTEST_LABEL = 6  # shorter ones are often a letter apart by chance, as ups and usps are
_LONGEST_LABEL = 63
_ALIKE = [("rn", "m"), ("vv", "w"), ("cl", "d"), ("1", "l"), ("1", "i"), ("i", "l"), ("0", "o")]
_ALIKE += [(second, first) for first, second in _ALIKE]
_CHARACTERS = string.ascii_lowercase + "-"


def name_fits(name: str, address: str) -> bool:
    """Whether an address bears out the name beside it, as in: Lampworks <billing@lampworks.net>"""
    if is_open_to_all(address):
        return True
    words = [word for word in _words(name) if word.isascii()]
    if not words:  # no name, or one in a script that addresses do not have
        return True
    telling = [word for word in words if word not in _GENERIC] or words
    parts = _words(address.rpartition(".")[0])
    initials = "".join(word[0] for word in telling)
    if any(word in parts for word in telling) or (len(initials) > 1 and initials in parts):
        return True
    letters = "".join(parts)
    return any(
        len(word) >= _SHORTEST_WORD and word in letters for word in [*telling, "".join(telling)]
    )


def name_key(name: str) -> str:
    """Returns one spelling for "Marsh, Eve" and "Dr Eve Marsh", or "" for a generic name."""
    return " ".join(sorted({word for word in _words(name) if word not in _GENERIC}))


def is_distinctive(name: str, address: str) -> bool:
    """Whether a name stands for one sender: a full name or a site's, but no first name."""
    key = name_key(name)
    is_full_name = " " in key or bool(re.fullmatch("[\u3040-\ud7af]{2,}", key))
    return is_full_name or is_name_of_site(name, address)


def is_name_of_site(name: str, address: str) -> bool:
    """Whether the name is just that of the address's site, as a firm's is in each country."""
    label = "".join(_words(site_in(address).partition(".")[0]))
    return bool(label) and label == "".join(word for word in _words(name) if word not in _GENERIC)


def look_alikes(site: str) -> set[str]:
    """Returns the other sites that a hasty reader may take this one for."""
    label, _, ending = site.partition(".")
    if len(label) > _LONGEST_LABEL:
        return set()
    # The leading letter lets a label that has no Latin letter at all be respelt too.
    latin = _without_accents(normalise(f"x{label}")[1:])
    labels = {latin, *_misreadings(latin)}
    labels.update(other for other in _misspellings(latin) if len(other) >= _SHORTEST_LABEL)
    sites = {f"{other}.{ending}" for other in labels}
    if ending in ("co", "cm", "om"):
        sites.add(f"{label}.com")
    return sites - {site}


def _misreadings(label: str) -> set[str]:
    """Returns the label with up to two kinds of letter taken for others, as rn is for m."""
    found = {label}
    for _ in range(2):
        found |= {each.replace(seen, meant) for each in found for seen, meant in _ALIKE}
    for seen, meant in _ALIKE:
        places = (match.start() for match in re.finditer(seen, label))
        found.update(label[:at] + meant + label[at + len(seen) :] for at in places)
    return found


def _misspellings(label: str) -> Iterator[str]:
    """Yields the label with one letter added, dropped, changed or swapped with the next."""
    for at in range(len(label) + 1):
        before, after = label[:at], label[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for character in _CHARACTERS:
            yield before + character + after
            yield before + character + after[1:]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _without_accents(normalise(text[:300])))


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    apart = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", apart))
