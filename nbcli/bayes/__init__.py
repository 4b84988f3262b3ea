"""The arithmetic that turns feature matrices into counts, and counts into weights."""
