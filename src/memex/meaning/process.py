"""Starts the model's process when it is needed. It ends by itself after a rest."""

import threading
from pathlib import Path
from typing import Any

from memex.desktop.processes import Child, start_child
from memex.errors import MemexError
from memex.meaning import files
from memex.meaning.catalog import ModelError
from memex.meaning.messages import Embed, Find, Near
from memex.store.vectors import Embedding

# Long enough for a follow-up question.
WARM_SECONDS = 45.0
_START = "import sys; from memex.meaning.server import main; main(*sys.argv[1:])"
_ANSWER_SECONDS = 120
# Otherwise numpy keeps a thread spinning on every core.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")


class ModelProcess:
    """Safe to share between threads. In the `background`, it gives way to all other work."""

    def __init__(
        self, data_dir: Path, *, background: bool, warm_seconds: float = WARM_SECONDS
    ) -> None:
        self._data_dir = data_dir
        self._arguments = (data_dir, 10 if background else 0, warm_seconds)
        self._running: Child | None = None
        self._lock = threading.RLock()

    @property
    def pid(self) -> int | None:
        running = self._running
        return running[0].pid if running and running[0].returncode is None else None

    def _start(self) -> Child:
        files.require_libraries()
        files.check(files.folder_in(self._data_dir), thorough=False)
        process, pipe = start_child(_START, *self._arguments, env=_ONE_THREAD)
        threading.Thread(target=process.wait, name="model-reaper", daemon=True).start()
        return process, pipe

    def _exchange(self, request: Embed | Find) -> Any:
        _, pipe = self._running = self._running or self._start()
        try:
            pipe.send(request)
            if not pipe.poll(_ANSWER_SECONDS):
                raise ModelError(f"The model did not answer within {_ANSWER_SECONDS} seconds.")
            if isinstance(reply := pipe.recv(), MemexError):
                raise reply
        except BaseException:
            self.close()
            raise
        return reply

    def _ask(self, request: Embed | Find) -> Any:
        with self._lock:
            # One that was running may have ended its rest just now.
            for _ in range(2 if self._running else 1):
                try:
                    return self._exchange(request)
                except (EOFError, OSError):
                    continue
        raise ModelError("The model's process ended unexpectedly; memory may be short.")

    def warm_up(self) -> None:
        """Returns once the model is loaded."""
        if self.pid is None:
            self.embed([])

    def embed(self, texts: list[str]) -> list[Embedding]:
        embeddings: list[Embedding] = self._ask(Embed(texts))
        return embeddings

    def find(self, request: Find) -> list[Near]:
        nearest: list[Near] = self._ask(request)
        return nearest

    def close(self) -> None:
        """Ends the process now. The next request starts another."""
        with self._lock:
            if self._running:
                (process, pipe), self._running = self._running, None
                process.kill()
                process.wait()
                pipe.close()
