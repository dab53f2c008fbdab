"""The web page: its files, its sign-in, and the JSON that only it uses."""

from memex.web.app import build

__all__ = ["build"]
