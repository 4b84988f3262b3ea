"""The terms of a verdict, as things that a person can read."""
