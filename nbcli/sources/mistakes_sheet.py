"""The name that has moved to `nbcli.sheets`."""

from nbcli.sheets.rows import NO_IDS

__all__ = ["NO_IDS"]
