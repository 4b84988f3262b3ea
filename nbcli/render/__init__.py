"""Turns results into terminal text, TSV, CSV, JSON, xlsx, Parquet and HTML."""
