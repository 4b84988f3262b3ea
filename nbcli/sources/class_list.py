"""Reads the file of `--classes`: a class on each line, with any description after a colon."""

import re

from nbcli.errors import InputError
from nbcli.sources.decoding import decode
from nbcli.sources.document import label_key

_MOST_BYTES = 1_000_000


def read_classes(path: str) -> dict[str, str]:
    """Returns each class's description, or "" if it has none, in the order of the file."""
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give --classes a file of names") from error
    if len(data) > _MOST_BYTES or (text := decode(data)) is None:
        raise InputError(
            f"{path}: is not text of up to {_MOST_BYTES:,} bytes; give --classes a text file "
            "with a class on each line"
        )
    classes: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        name, *description = (
            " ".join(part.split()) for part in re.split("[:：]", line, maxsplit=1)
        )
        if not name or label_key(name) in classes:
            problem = f"names {name} again" if name else "has no name before its colon"
            raise InputError(f"{path}: line {number} {problem}; give each class one line")
        classes[label_key(name)] = name, "".join(description)
    if len(classes) < 2:
        raise InputError(f"{path}: names fewer than two classes; put each on a line of its own")
    return dict(classes.values())
