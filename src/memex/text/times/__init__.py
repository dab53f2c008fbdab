"""Times as people write them, in English or Spanish, read in the user's local zone."""

from memex.text.times.filters import parse_duration, parse_when, resolve_range
from memex.text.times.finder import find_time_phrase
from memex.text.times.periods import parse_instant

__all__ = ["find_time_phrase", "parse_duration", "parse_instant", "parse_when", "resolve_range"]
