"""Google Takeout: one mbox of all mail, in which X-Gmail-Labels says where each mail was filed."""

import re

from nbcli.errors import InputError, some_of
from nbcli.sources.mail.headers import header_text
from nbcli.sources.mail.mbox import Stored
from nbcli.sources.open_file import OpenFile

SAMPLE_MAILS = 200
# Gmail writes its labels in the account's language. Each row has spam, sent, drafts, trash, chats,
# and labels of ordinary mail, which show that the language is one of these.
_LANGUAGES = """
spam|junk; sent|sent mail; draft|drafts; trash|bin; chat|chats; inbox|archived|opened|unread
spam; gesendet; entwurf|entwürfe; papierkorb; chat; posteingang|archiviert|geöffnet|ungelesen
spam; envoyé|envoyés|messages envoyés; brouillon|brouillons; corbeille; tchat; boîte de réception
spam; enviado|enviados; borrador|borradores; papelera; chat; recibidos
spam; enviado|enviados; rascunho|rascunhos; lixeira|lixo; bate-papo|bate-papos; caixa de entrada
spam; inviati|posta inviata; bozza|bozze; cestino; chat; posta in arrivo
spam; verzonden; concept|concepten; prullenbak; chat; postvak in
spam; wysłane; wersje robocze; kosz; czat|czaty; odebrane
spam; odesláno|odeslané; koncept|koncepty; koš; chaty; doručené|doručená pošta
спам; отправленные; черновик|черновики; корзина; чат|чаты; входящие
垃圾邮件; 已发送|已发邮件; 草稿; 已删除邮件|回收站; 聊天|聊天记录; 收件箱
垃圾郵件; 寄件備份|已傳送; 草稿; 垃圾桶; 即時通訊; 收件匣
迷惑メール; 送信済み|送信済みメール; 下書き; ゴミ箱; チャット; 受信トレイ
스팸|스팸함; 보낸편지함; 임시보관함; 휴지통; 채팅; 받은편지함
"""
# The owner wrote some of these, and deletes spam and real mail alike, so none teaches anything.
_LEFT_OUT = ("sent mail", "draft", "deleted mail", "chat")
_KINDS = ("spam", *_LEFT_OUT, "ham")
_KIND_OF = {
    name: kind
    for row in _LANGUAGES.strip().splitlines()
    for kind, names in zip(_KINDS, row.split("; "), strict=True)
    for name in names.split("|")
}
_LABEL = re.compile(r'(?:"[^"]*"|[^,])+')


def is_takeout(fields: dict[bytes, bytes]) -> bool:
    return b"x-gmail-labels" in fields or b"x-gm-thrid" in fields


class Takeout:
    """Labels an export's mail. A label that the user gave stands, with a warning if it is odd."""

    def __init__(self, sample: list[Stored], opened: OpenFile) -> None:
        self.opened = opened
        self.spam = self.others = 0
        if opened.label is None:
            _check_language([_names(message.fields) for message in sample])

    def sort(self, fields: dict[bytes, bytes]) -> tuple[str | None, str | None]:
        """Returns a mail's label, or why it is left out."""
        kind = _kind(_names(fields))
        self.spam += kind == "spam"
        self.others += kind != "spam"
        if self.opened.label or not is_takeout(fields):
            return self.opened.label, None
        return (None, kind) if kind in _LEFT_OUT else (kind or "ham", None)

    def report(self) -> None:
        if self.opened.label and self.spam and self.others:
            self.opened.warn(
                f"all of it is read as {self.opened.label}, though Gmail filed {self.spam:,} of "
                f"{self.spam + self.others:,} as spam; to go by Gmail's labels, give it no label"
            )


def _names(fields: dict[bytes, bytes]) -> list[str]:
    labels = header_text(fields.get(b"x-gmail-labels", b"").replace(b"\r", b""), "utf-8")
    names = (label.strip(' "\\').lower() for label in _LABEL.findall(labels))
    return [name.removeprefix("[imap]/") for name in names]


def _kind(names: list[str]) -> str | None:
    """Returns where Gmail filed a mail. Spam wins, as forged spam is also in Sent."""
    kinds = set(map(_KIND_OF.get, names))
    return next((kind for kind in _KINDS if kind in kinds), None)


def _check_language(sample: list[list[str]]) -> None:
    """Refuses labels in an unknown language, where spam and sent mail would be learned as ham."""
    unknown = sorted({name for names in sample if not _kind(names) for name in names})
    known = {_KIND_OF.get(name) for names in sample for name in names}
    english = any(name.startswith("category ") for name in unknown)
    if unknown and not english and known.isdisjoint(("ham", "sent mail")):
        raise InputError(
            f"has Gmail labels in a language that is not known ({some_of(unknown)}); export it "
            "from takeout.google.com/?hl=en, or export each label alone and give it as LABEL=PATH"
        )
