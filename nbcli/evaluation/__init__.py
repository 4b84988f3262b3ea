"""A model and labels to metrics and curves, as plain data."""
