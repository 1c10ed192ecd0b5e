"""The release's number, where every layer may import it."""

__version__ = "0.1.0"
