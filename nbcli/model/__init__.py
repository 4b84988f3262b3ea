"""A model: its counts, scores, explanations, corrections and file."""
