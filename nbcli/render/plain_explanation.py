"""The former home of `explanation_lines`."""

from nbcli.render.waterfall import explanation_lines

__all__ = ["explanation_lines"]
