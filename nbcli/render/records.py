"""The former home of these names."""

from nbcli.render.table_writers import Style, delimited
from nbcli.render.verdict_records import error_record

__all__ = ["Style", "delimited", "error_record"]
