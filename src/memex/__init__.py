"""Memex: a local, private memory of what you read, copied and saved."""

__version__ = "0.1.0"
