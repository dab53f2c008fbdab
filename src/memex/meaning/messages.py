"""What is asked of the model's process, and what it answers."""

from typing import NamedTuple

from memex.model import Filter


class Embed(NamedTuple):
    texts: list[str]


class Find(NamedTuple):
    """Asks for the nearest passages of so many `items` that pass the filter, and for `also`."""

    text: str
    where: Filter
    items: int
    also: list[int]


class Near(NamedTuple):
    passage: int
    # Its vector's row, which is gone once the passage has changed.
    serial: int
    # How alike the question and the passage are as wholes: 0 if unrelated, at most 1.
    overall: float
    # How well each part of the question finds a counterpart in the passage.
    in_detail: float
    # It is near enough to be a result without sharing a word.
    is_match: bool
