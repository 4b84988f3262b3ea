"""Plain data in; terminal text, TSV, CSV, JSON, xlsx and HTML out."""
