"""The former name of `breakdown`."""

from nbcli.explaining.breakdown import Breakdown, Step, StepList, highlights

__all__ = ["Breakdown", "Step", "StepList", "highlights"]
