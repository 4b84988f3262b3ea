"""The version, which any layer may import."""

__version__ = "1.3.0"
