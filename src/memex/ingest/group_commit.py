"""Lets saves that arrive together share a commit. Each one otherwise waits its turn for the disk,
which allows only a few hundred a second."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from memex.errors import VaultError
from memex.ingest.offers import Offer, Outcome

# With no arrival for this long, the commit goes ahead.
_LULL_SECONDS = 0.005
_LONGEST_WAIT_SECONDS = 0.05

_Waiting = tuple[Offer, Future[Outcome]]


class GroupCommit:
    def __init__(self, admit: Callable[[list[Offer]], list[Outcome]]) -> None:
        self._admit = admit
        self._waiting: list[_Waiting] = []
        self._arrivals = threading.Condition()
        # How many were saving at once, the last time.
        self._company = 1
        self._turn = threading.Lock()

    def save(self, offer: Offer) -> Outcome:
        """Returns once it is on disk. The first to arrive commits for those that come after it."""
        outcome: Future[Outcome] = Future()
        with self._arrivals:
            batch = self._waiting
            batch.append((offer, outcome))
            is_first = len(batch) == 1
            if len(batch) == self._company:
                self._arrivals.notify()
        if is_first:
            self._lead(batch)
        return outcome.result()

    def _lead(self, batch: list[_Waiting]) -> None:
        try:
            with self._turn:
                with self._arrivals:
                    self._await_company()
                    self._waiting = []
                self._commit(batch)
                self._company = len(batch) + len(self._waiting)
        finally:  # After Ctrl-C in this thread, the others must not wait for ever.
            with self._arrivals:
                self._waiting = [] if self._waiting is batch else self._waiting
            for _, outcome in batch:
                outcome.cancel()

    def _await_company(self) -> None:
        """Those just answered are often back in a moment. Saves made one by one never wait."""
        arrived, deadline = 0, time.monotonic() + _LONGEST_WAIT_SECONDS
        while arrived < len(self._waiting) < self._company and time.monotonic() < deadline:
            arrived = len(self._waiting)
            self._arrivals.wait(_LULL_SECONDS)

    def _commit(self, batch: list[_Waiting]) -> None:
        try:
            outcomes = self._admit([offer for offer, _ in batch])
        except Exception as error:
            for waiting in batch:
                if len(batch) == 1 or isinstance(error, VaultError):
                    waiting[1].set_exception(error)
                else:  # One offer is to blame, and the others must not fail with it.
                    self._commit([waiting])
        else:
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                future.set_result(outcome)
