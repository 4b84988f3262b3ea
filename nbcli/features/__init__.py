"""Turns documents into tokens, and tokens into sparse matrices of features."""
