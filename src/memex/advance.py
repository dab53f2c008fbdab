"""How long work tells of its steps, and how it is stopped between two of them."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

# Called with the size of each step that is done.
Advance = Callable[[int], None]


class Stopped(Exception):
    """Raised by an `Advance` to end long work between two of its transactions."""


def unwatched(amount: float) -> None:
    """The `Advance` of work that nobody watches."""


# From a step's name and size to a function that takes each advance.
Progress = Callable[[str, int], AbstractContextManager[Advance]]


def _no_progress(step: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(unwatched)
