"""Splits a verdict's log odds into reasons that a person can read."""
