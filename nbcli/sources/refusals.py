"""Files that cannot be read, known by their first bytes, so that the message can say why."""

import re

from nbcli.errors import InputError

_DECRYPT = "decrypt it into a pipe, as in: "
_UNPACK = "unpack it, and name what is inside"
_FROM_SERVER = "read the mailbox from the server, by its imaps:// URL"
# A key packet's tag, length and version, in the old spelling and the new; or the text form.
_OPENPGP = (
    rb"\x84.\x03|\x85..\x03|\x8c.[\x04\x05][\x01-\x0d]|\xc1..?[\x03\x06]|\xc3.[\x04-\x06]"
    rb"|-----BEGIN PGP MESSAGE-----\r?\n"
)
_REFUSALS = {
    _OPENPGP: f"is encrypted with OpenPGP; {_DECRYPT}gpg -d FILE | nbcli ...",
    rb"age-encryption\.org/v1\n|-----BEGIN AGE ENCRYPTED FILE-----": (
        f"is encrypted with age; {_DECRYPT}age -d -i KEY FILE | nbcli ..."
    ),
    rb"Salted__": "is encrypted with OpenSSL; decrypt it with openssl enc -d",
    rb"CRYPTED\x03\x07": "is encrypted by Dovecot's mail_crypt; " + _FROM_SERVER,
    rb"!BDN....S[MO]": (
        "is an Outlook data file (.pst or .ost); turn it into mboxes, as in: readpst -o FOLDER FILE"
    ),
    rb"2 M[0-9a-f]{1,4} C[0-9a-f]{1,16}\n\x01\x02": "is in Dovecot's dbox format; " + _FROM_SERVER,
    rb"PK\x03\x04.{26}nbcli_format\.npy": "is a model, not a source; give it with -m",
    rb"PK\x03\x04..[\x01\x03\x09].": "is an encrypted zip archive; " + _UNPACK,
    rb"PK\x03\x04.{26}[^\0]{1,200}?\.(?:mbox|eml|msg|csv|txt)|PK\x03\x04.{26}Takeout/": (
        "is a zip archive; " + _UNPACK
    ),
    rb".{257}ustar(?:\x0000|  \0)": "is a tar archive; " + _UNPACK,
}
_ANY = re.compile(b"|".join(b"(%s)" % pattern for pattern in _REFUSALS), re.DOTALL)


def refuse_unreadable(head: bytes) -> None:
    if found := _ANY.match(head):
        raise InputError(list(_REFUSALS.values())[(found.lastindex or 0) - 1])
