"""Paths and bytes in, a stream of documents out."""
