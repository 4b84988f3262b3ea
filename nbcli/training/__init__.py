"""A corpus to a tuned, calibrated model."""
