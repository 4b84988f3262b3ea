"""Training, tuning and metrics, with results as plain data."""
