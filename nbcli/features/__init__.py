"""Documents in, sparse count matrices out."""
