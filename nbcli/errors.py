"""Expected failures. Each message names the file, the cause and the fix."""


class NbcliError(Exception):
    """A failure that the user can mend. Any other exception is a bug."""


class InputError(NbcliError):
    """The documents cannot be read, or cannot make a model."""


class WrongTable(InputError):
    """A table is not of the kind that the model reads, so no verdict on it would mean anything."""


class ModelError(NbcliError):
    """A model cannot be read, written or changed in the way that was asked."""


class SettingsError(NbcliError, ValueError):
    """A setting is out of range, or does not go with the others."""


def needs_extra(name: str) -> str:
    """Returns the end of a message that says how to install an extra."""
    return (
        f"needs the extra nbcli[{name}]; in nbcli's folder, run: pip install '.[{name}]', "
        f"or without one: pip install 'nbcli[{name}] @ git+URL'"
    )


def some_of(names: list[str], most: int = 5) -> str:
    """Returns the names as a list that is short enough for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
