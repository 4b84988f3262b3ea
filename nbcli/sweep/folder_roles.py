"""Tells what each folder of an account is for, by the options, its special use or its name."""

import re
import unicodedata
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from nbcli.errors import InputError, SettingsError, some_of
from nbcli.sources.imap.folders import Folder, find_folder


class Role(StrEnum):
    """A folder's purpose, in the order of listing. The inbox is last, so that new mail is never
    first seen elsewhere, as in a Gmail label."""

    JUNK = "junk"
    UNSURE = "unsure"  # holds likely spam for its owner to review
    TRASH = "trash"
    SENT = "sent"
    DRAFTS = "drafts"  # and all else that was neither received nor sent; it is never listed
    OTHER = "other"
    ARCHIVE = "archive"
    VIEW = "view"  # shows mail that is in other folders, as Gmail's All Mail does
    INBOX = "inbox"


_USES = {role.value: role for role in (Role.JUNK, Role.TRASH, Role.SENT, Role.DRAFTS, Role.ARCHIVE)}
_USES |= dict.fromkeys(("all", "flagged", "important"), Role.VIEW)
# Spam goes to one of these sooner than to a folder with any other name for junk.
_USUAL_JUNK = (
    "junk|junk e-?mail|junk mail|spam|bulk mail|junk-e-mail|courrier indésirable"
    "|correo no deseado|posta indesiderata|спам|垃圾邮件|垃圾郵件|迷惑メール"
)
# A Maildir has no special uses, and mail clients make folders of their own beside the server's.
_NAMES = {
    Role.JUNK: _USUAL_JUNK + "|bulk|spams|spam e-?mail|quarantine|spamverdacht|unerwünscht"
    "|indésirables?|pourriels?|no deseado|indesiderata|lixo eletrônico|lixo eletr[óo]nico"
    "|e-mail de lixo|ongewenste? e-mail|ongewenst|skräppost|uønsket (?:e-?)?(?:post|mail)"
    "|søppelpost|roskaposti|wiadomości-śmieci|niechciane|nevyžádaná(?: pošta)?|nevyžiadaná pošta"
    "|levélszemét|gereksiz(?: e-posta)?|istenmeyen|ανεπιθύμητ[αη](?: αλληλογραφία)?"
    "|нежелательная почта|небажана пошта|垃圾箱|垃圾信件?|广告邮件|病毒文件夹"
    "|스팸(?:함|메일함|편지함)?"
    "|정크(?: 메일)?|thư rác|דואר זבל|البريد العشوائي|بريد غير هام|จดหมายขยะ|อีเมลขยะ",
    Role.TRASH: "trash|trash can|bin|recycle bin|wastebasket|deleted(?: items| messages| mail)?"
    "|expunged|recoverable items|papierkorb|gelöscht|gelöschte (?:elemente|objekte|nachrichten)"
    "|corbeille|(?:éléments|messages) supprimés|papelera|(?:elementos |mensajes )?eliminados"
    "|cestino|posta eliminata|elementi eliminati|lixeira|lixo|reciclagem"
    "|itens (?:excluídos|eliminados|apagados)|prullenbak|prullenmand"
    "|verwijderde (?:items|berichten)"
    "|papperskorg(?:en)?|borttaget|borttagna objekt|papirkurv|slettet post|slettede elementer"
    "|roskakori|poistetut|kosz|(?:elementy )?usunięte|koš|kôš|odstraněná pošta|kuka"
    "|törölt elemek|coș de gunoi|elemente șterse|çöp(?: kutusu)?|silinmiş öğeler|κάδος"
    "|διαγραμμένα|корзина|удал[её]нные|кошик|видалені|已删除(?:邮件|项目)?|已刪除(?:郵件|項目)?"
    "|刪除的郵件|废纸篓|废件箱|回收站|垃圾桶|ゴミ箱|ごみ箱|削除済み(?:アイテム)?|휴지통|지운 편지함"
    "|thùng rác|sampah|אשפה|פריטים שנמחקו|المهملات|سلة المهملات|العناصر المحذوفة|ถังขยะ",
    Role.SENT: "sent|sent[ -](?:items|mail|messages)|gesendet|gesendete (?:elemente|objekte)"
    "|(?:éléments |messages )?envoyés|(?:elementos |itens )?enviad[oa]s|posta inviata|inviat[ia]"
    "|verzonden(?: items)?|skickat|sendt(?: post|e elementer)?|lähetetyt|(?:elementy )?wysłane"
    "|odeslané|odeslaná pošta|elküldött(?: elemek)?|gönderilmiş öğeler|απεσταλμένα|отправленные"
    "|надіслані|已发送(?:邮件)?|已发邮件|寄件備份|已傳送"
    "|送信済み(?:アイテム|メール|トレイ)?|보낸 ?편지함",
    Role.DRAFTS: "drafts?|outbox|templates|entwürfe|brouillons|borradores|bozze|rascunhos"
    "|concepten|черновики|草稿箱?|下書き|임시 ?보관함",
    Role.ARCHIVE: "archives?",
    Role.VIEW: "all mail",
}
# offlineimap keeps the server's dots between the levels, and Dovecot may hide a namespace by one.
_TOP = r"(?:(?:inbox|\[gmail\]|\[google mail\])[/.]|\.)?"
_INHERITED = (Role.JUNK, Role.TRASH, Role.SENT, Role.ARCHIVE)


class FolderRoles(NamedTuple):
    roles: dict[Folder, Role]  # in the order of listing
    targets: dict[Role, Folder]  # the inbox, where spam goes, and any folder for unsure mail


def layout_of(
    folders: list[Folder],
    account: str,
    junk: str | None = None,
    trash: str | None = None,
    unsure: str | None = None,
    unsure_before: Collection[str] = (),
) -> FolderRoles:
    """Gives each folder its role. One that held unsure mail keeps that role without the option,
    or the mail in it would seem to have been filed by its owner."""
    given = {Role.INBOX: "INBOX", Role.JUNK: junk, Role.TRASH: trash, Role.UNSURE: unsure}
    named = {role: find_folder(folders, name, account) for role, name in given.items() if name}
    roles = {f: Role.UNSURE if f.name in unsure_before else _role_of(f) for f in folders}
    roles |= {folder: role for role, folder in named.items()}
    if len({*named.values()}) < len(named):
        raise SettingsError("the inbox, --junk, --trash and --unsure must be different folders")
    if unsure and _role_of(named[Role.UNSURE]) not in (Role.OTHER, Role.JUNK):
        raise SettingsError(f"--unsure {unsure}: has another use; make a folder for unsure mail")
    junks = [folder for folder in folders if roles[folder] == Role.JUNK]
    if not junks:
        names = some_of(sorted(folder.name for folder in folders), 30)
        raise InputError(
            f"{account}: has no folder for junk; make one called Junk, or name one of these "
            f"with --junk: {names}"
        )
    usual = min(junks, key=lambda f: ("junk" not in f.uses, not _is_named(f, _USUAL_JUNK), f.name))
    # A folder inside Trash is trash too, even if the server does not list Trash itself.
    parents = sorted((f for f in folders if roles[f] in _INHERITED), key=lambda f: -len(f.name))
    for folder in folders:
        if roles[folder] == Role.OTHER:
            listed = (roles[p] for p in parents if folder.name.startswith(f"{p.name}/"))
            unlisted = (r for r in _INHERITED if _is_named(folder, f"(?:{_NAMES[r]})[/.].+"))
            roles[folder] = next(listed, None) or next(unlisted, Role.OTHER)
    ordered = {f: roles[f] for role in Role for f in folders if roles[f] == role != Role.DRAFTS}
    return FolderRoles(ordered, {Role.JUNK: usual} | named)


def _role_of(folder: Folder) -> Role:
    by_use = (role for use, role in _USES.items() if use in folder.uses)
    by_name = (role for role, names in _NAMES.items() if _is_named(folder, names))
    return next(by_use, None) or next(by_name, Role.OTHER)


def _is_named(folder: Folder, names: str) -> bool:
    name = unicodedata.normalize("NFC", folder.name)  # macOS stores accents apart
    return bool(re.fullmatch(f"{_TOP}(?:{names})", name, re.IGNORECASE))
