"""A model at work on many cores, or in a mail system."""
