"""What each folder of an account is for."""

import re
from enum import StrEnum
from typing import NamedTuple

from nbcli.errors import InputError, SettingsError, some_of
from nbcli.sources.imap.folders import Folder, find_folder


class Role(StrEnum):
    """In the order of listing. The inbox is last, so that new mail is never first seen elsewhere,
    as in a Gmail label."""

    JUNK = "junk"
    TRASH = "trash"
    OTHER = "other"
    ARCHIVE = "archive"
    VIEW = "view"  # shows mail that is in other folders, as Gmail's All Mail does
    INBOX = "inbox"


_USES = {"junk": Role.JUNK, "trash": Role.TRASH, "archive": Role.ARCHIVE}
_USES |= dict.fromkeys(("all", "flagged", "important"), Role.VIEW)
# A Maildir has no special uses, and mail clients make folders of their own beside the server's.
_NAMES = {
    Role.JUNK: "junk|junk e-?mail|junk mail|spam|bulk mail|junk-e-mail|courrier indésirable"
    "|correo no deseado|posta indesiderata|спам|垃圾邮件|垃圾郵件|迷惑メール",
    Role.TRASH: "trash|bin|deleted|deleted items|deleted messages|papierkorb|gelöschte elemente"
    "|corbeille|éléments supprimés|papelera|elementos eliminados|cestino|lixeira|prullenbak"
    "|корзина|удал[её]нные|已删除|已删除邮件|废纸篓|垃圾桶|ゴミ箱|휴지통",
    Role.ARCHIVE: "archives?",
    Role.VIEW: "all mail",
}
_TOP = r"(?:inbox/|\[gmail\]/|\[google mail\]/)?"


class FolderRoles(NamedTuple):
    roles: dict[Folder, Role]  # in the order of listing
    inbox: Folder
    junk: Folder  # where spam goes


def layout_of(
    folders: list[Folder], account: str, junk: str | None, trash: str | None
) -> FolderRoles:
    inbox = find_folder(folders, "INBOX", account)
    roles = {folder: _role_of(folder) for folder in folders} | {inbox: Role.INBOX}
    named = {
        role: find_folder(folders, name, account)
        for role, name in ((Role.JUNK, junk), (Role.TRASH, trash))
        if name
    }
    if len({inbox, *named.values()}) <= len(named):
        raise SettingsError("the inbox, --junk and --trash must be three different folders")
    roles |= {folder: role for role, folder in named.items()}
    junks = sorted(
        (folder for folder in folders if roles[folder] == Role.JUNK),
        key=lambda folder: (folder != named.get(Role.JUNK), "junk" not in folder.uses, folder.name),
    )
    if not junks:
        names = some_of(sorted(folder.name for folder in folders), 30)
        raise InputError(
            f"{account}: has no folder for junk; make one called Junk, or name one of these "
            f"with --junk: {names}"
        )
    # A folder inside Trash is trash too, and likewise for Junk and archives.
    for parent in sorted(folders, key=lambda folder: -len(folder.name)):
        if roles[parent] in (Role.JUNK, Role.TRASH, Role.ARCHIVE):
            for folder in folders:
                if roles[folder] == Role.OTHER and folder.name.startswith(f"{parent.name}/"):
                    roles[folder] = roles[parent]
    order = list(Role)
    return FolderRoles(
        dict(sorted(roles.items(), key=lambda p: order.index(p[1]))), inbox, junks[0]
    )


def _role_of(folder: Folder) -> Role:
    by_use = (role for use, role in _USES.items() if use in folder.uses)
    name = folder.name.lower()
    by_name = (role for role, names in _NAMES.items() if re.fullmatch(f"{_TOP}(?:{names})", name))
    return next(by_use, None) or next(by_name, Role.OTHER)
