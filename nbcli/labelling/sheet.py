"""The names that have moved to `nbcli.sheets`."""

from nbcli.sheets.columns import DOUBTFUL, RANDOM, SKIPPED, TYPICAL
from nbcli.sheets.label_sheet import LabelSheet
from nbcli.sheets.waiting import LabelRow

__all__ = ["DOUBTFUL", "RANDOM", "SKIPPED", "TYPICAL", "LabelRow", "LabelSheet"]
