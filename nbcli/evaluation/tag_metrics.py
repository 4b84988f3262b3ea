"""To be deleted once its last caller, a test, has moved to `metrics`."""

from nbcli.evaluation.metrics import label_metrics as tag_metrics

__all__ = ["tag_metrics"]
