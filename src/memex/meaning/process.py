"""Starts the model's process when it is needed. It ends by itself after a rest."""

import signal
from pathlib import Path
from subprocess import CalledProcessError
from typing import NamedTuple, cast

from memex.desktop.processes import ChildProcess
from memex.encryption.key import Key
from memex.filters import AnyFilter
from memex.meaning import files
from memex.meaning.files import ModelError
from memex.store.vectors import Embedding


class Embed(NamedTuple):
    texts: list[str]


class Find(NamedTuple):
    """Asks for the nearest passages of so many `items` that pass the filter, and for `also`."""

    text: str
    where: AnyFilter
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


# Long enough for a follow-up question.
WARM_SECONDS = 45.0
_START = "import sys; from memex.meaning.server import main; main(*sys.argv[1:])"
_ANSWER_SECONDS = 120
# Otherwise numpy keeps a thread spinning on every core.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class ModelProcess(ChildProcess):
    """Safe to share between threads. In the `background`, it gives way to all other work."""

    def __init__(
        self,
        data_dir: Path,
        *,
        background: bool,
        warm_seconds: float = WARM_SECONDS,
        key: Key | None = None,
    ) -> None:
        super().__init__(_START, data_dir, 10 if background else 0, warm_seconds, env=_ONE_THREAD)
        self._data_dir = data_dir
        self._key = key

    def _ask(self, request: Embed | Find) -> object:
        if self.pid is None:
            files.require_libraries()
            files.check(files.folder_in(self._data_dir), thorough=False)
        try:
            return self.ask((request, self._key), _ANSWER_SECONDS)
        except CalledProcessError as ended:
            if ended.returncode == -signal.SIGALRM:
                raise ModelError(
                    f"The model gave no answer in {_ANSWER_SECONDS} seconds."
                ) from None
        raise ModelError("The model's process ended unexpectedly; memory may be short.")

    def warm_up(self) -> None:
        """Returns once the model is loaded."""
        if self.pid is None:
            self.embed([])

    def embed(self, texts: list[str]) -> list[Embedding]:
        return cast(list[Embedding], self._ask(Embed(texts)))

    def find(self, request: Find) -> list[Near]:
        return cast(list[Near], self._ask(request))
