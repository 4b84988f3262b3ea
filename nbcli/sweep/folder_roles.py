"""Tells what each folder of an account is for, by the options, its special use or its name."""

import re
import unicodedata
from collections.abc import Mapping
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


SET_ASIDE = frozenset({Role.JUNK, Role.UNSURE})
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
    "|rubbish(?: bin)?|garbage|dustbin|waste ?(?:paper)? ?(?:bin|basket)|mülleimer|poubelle"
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
# Exchange lists these with no special use, and serves their items as stubs of mails.
_CALENDAR = (
    "calendar|kalender|calendrier|calend[aá]rio|agenda|kalendarz|календарь|日历|行事曆|予定表"
)
_CONTACTS = "contacts|kontakte|contactos|contatos|contatti|contactpersonen|kontakter|kontakty"
_CONTACTS += "|контакты|联系人|連絡人|連絡先"
_NOT_MAIL = (
    f"(?:{_CALENDAR}|{_CONTACTS}|notes|notizen|notas|note|notities|tasks|aufgaben|tâches|tareas"
    "|tarefas|attività|taken|journal|diario|заметки|задачи|便笺|任务|日记|メモ|タスク"
    "|sync issues|conversation history|rss feeds|rss subscriptions|suggested contacts)(?:/.+)?"
)


class FolderChoices(NamedTuple):
    """The folders that the owner has named, by the options of the same names."""

    junk: str | None = None
    trash: str | None = None
    unsure: str | None = None
    file_into: tuple[str, ...] = ()


class FolderRoles(NamedTuple):
    roles: dict[Folder, Role]  # in the order of listing
    targets: dict[str, Folder]  # by place, the folders that mail can be moved to
    filing: dict[str, str]  # by name, the place of each folder that mail is filed into


def place_of(name: str, role: Role) -> str:
    """Returns a folder's place. All folders for junk are one place, as are all for review."""
    return role.value if role in (Role.INBOX, *SET_ASIDE) else f"/{name}"


def layout_of(
    folders: list[Folder], account: str, chosen: FolderChoices, before: Mapping[str, Role] = {}
) -> FolderRoles:
    """Gives each folder its role. `before` has the roles at the last sweep, by name."""
    given = {Role.JUNK: chosen.junk, Role.TRASH: chosen.trash, Role.UNSURE: chosen.unsure}
    given[Role.INBOX] = "INBOX"
    named = {role: find_folder(folders, name, account) for role, name in given.items() if name}
    if len({*named.values()}) < len(named):
        raise SettingsError("the inbox, --junk, --trash and --unsure must be different folders")
    if chosen.unsure and _own_role(named[Role.UNSURE]) not in (Role.OTHER, Role.JUNK):
        raise SettingsError(
            f"--unsure {chosen.unsure}: has another use; make a folder for unsure mail"
        )
    filing = [find_folder(folders, name, account) for name in chosen.file_into]
    roles = _own_roles(folders)
    for folder in folders:
        # Or the mail in it would seem to have been filed there by its owner.
        if before.get(folder.name) == Role.UNSURE and folder not in filing:
            roles[folder] = Role.UNSURE
    roles |= {folder: role for role, folder in named.items()}
    junk = named.get(Role.JUNK) or _usual_junk(roles, account)
    roles = _with_inherited(roles)
    for folder in filing:
        if roles[folder] not in (Role.OTHER, Role.ARCHIVE):
            raise SettingsError(f"--file-into {folder.name}: has another use; name one for keeping")
    listed = sorted(folders, key=lambda folder: [*Role].index(roles[folder]))
    targets = [junk, *named.values(), *filing]
    return FolderRoles(
        {folder: roles[folder] for folder in listed if roles[folder] != Role.DRAFTS},
        {place_of(folder.name, roles[folder]): folder for folder in targets},
        {folder.name: place_of(folder.name, roles[folder]) for folder in filing},
    )


def choices_behind(roles: Mapping[str, Role]) -> FolderChoices:
    """Returns options that give these roles, by name, to folders whose own names do not."""
    by_name = _with_inherited(_own_roles([Folder(name, name) for name in roles]))
    # The shortest name wins, as a subfolder only inherits its role.
    longest_first = sorted(by_name, key=lambda folder: -len(folder.name))
    named = {roles[f.name]: f.name for f in longest_first if roles[f.name] != by_name[f]}
    return FolderChoices(named.get(Role.JUNK), named.get(Role.TRASH), named.get(Role.UNSURE))


def _usual_junk(roles: Mapping[Folder, Role], account: str) -> Folder:
    junks = [folder for folder, role in roles.items() if role == Role.JUNK]
    if not junks:
        names = some_of(sorted(folder.name for folder in roles), 30)
        raise InputError(
            f"{account}: has no folder for junk; make one called Junk, or name one of these "
            f"with --junk: {names}"
        )
    return min(junks, key=lambda f: ("junk" not in f.uses, not _is_named(f, _USUAL_JUNK), f.name))


def _with_inherited(roles: Mapping[Folder, Role]) -> dict[Folder, Role]:
    """A folder inside Trash is trash too, even if the server does not list Trash itself."""
    parents = [folder for folder, role in roles.items() if role in _INHERITED]
    parents.sort(key=lambda folder: -len(folder.name))

    def inherited(folder: Folder) -> Role:
        listed = (roles[each] for each in parents if folder.name.startswith(f"{each.name}/"))
        unlisted = (role for role in _INHERITED if _is_named(folder, f"(?:{_NAMES[role]})[/.].+"))
        return next(listed, None) or next(unlisted, Role.OTHER)

    return {f: inherited(f) if role == Role.OTHER else role for f, role in roles.items()}


def _own_roles(folders: list[Folder]) -> dict[Folder, Role]:
    roles = {folder: _own_role(folder) for folder in folders}
    # Elsewhere, a folder called Notes or Tasks may well hold mail.
    is_exchange = all(any(_is_named(f, name) for f in folders) for name in (_CALENDAR, _CONTACTS))
    if is_exchange:
        roles |= {folder: Role.DRAFTS for folder in folders if _is_named(folder, _NOT_MAIL)}
    return roles


def _own_role(folder: Folder) -> Role:
    by_use = (role for use, role in _USES.items() if use in folder.uses)
    by_name = (role for role, names in _NAMES.items() if _is_named(folder, names))
    return next(by_use, None) or next(by_name, Role.OTHER)


def _is_named(folder: Folder, names: str) -> bool:
    name = unicodedata.normalize("NFC", folder.name)  # macOS stores accents apart
    return bool(re.fullmatch(f"{_TOP}(?:{names})", name, re.IGNORECASE))
