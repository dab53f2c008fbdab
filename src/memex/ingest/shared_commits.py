"""Lets saves that arrive together share a commit. Each one otherwise waits its turn for the disk,
which allows only a few hundred a second."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from memex.errors import VaultError
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer, Outcome
from memex.store.database import Write

# A longer text takes long enough to check that others should not wait for it.
_MAX_SHARING_CHARS = 20_000
# With no arrival for this long, the commit goes ahead.
_LULL_SECONDS = 0.005
_LONGEST_WAIT_SECONDS = 0.05

_Waiting = tuple[Offer, Future[Outcome]]


class SharingGate(Gate):
    """Like any gate, it answers only once the offer is on disk."""

    def __init__(self, gate: Gate) -> None:
        super().__init__(gate.database, gate.settings)
        self._gate = gate
        self._waiting: list[_Waiting] = []
        self._arrivals = threading.Condition()
        # How many were saving at once, the last time.
        self._company = 1
        self._committer = ThreadPoolExecutor(1, "shared commit")

    def admit(
        self,
        offers: Sequence[Offer],
        arrival: Arrival,
        *,
        restore: bool = False,
        also: Callable[[Write], None] | None = None,
    ) -> list[Outcome]:
        is_one_save = len(offers) == 1 and arrival is Arrival.ASKED and not (restore or also)
        if is_one_save and (outcome := self.queue(offers[0])):
            return [outcome.result()]
        return self._gate.admit(offers, arrival, restore=restore, also=also)

    def queue(self, offer: Offer) -> Future[Outcome] | None:
        if len(offer.record.content) > _MAX_SHARING_CHARS:
            return None
        outcome: Future[Outcome] = Future()
        outcome.set_running_or_notify_cancel()  # It is saved even if nobody waits any more.
        with self._arrivals:
            if not self._waiting:
                self._committer.submit(self._commit_waiting)
            self._waiting.append((offer, outcome))
            if len(self._waiting) == self._company:
                self._arrivals.notify()
        return outcome

    def _commit_waiting(self) -> None:
        with self._arrivals:
            self._await_company()
            batch, self._waiting = self._waiting, []
        self._commit(batch)
        self._company = len(batch) + len(self._waiting)

    def _await_company(self) -> None:
        """Those just answered are often back in a moment. Saves made one by one never wait."""
        arrived, deadline = 0, time.monotonic() + _LONGEST_WAIT_SECONDS
        while arrived < len(self._waiting) < self._company and time.monotonic() < deadline:
            arrived = len(self._waiting)
            self._arrivals.wait(_LULL_SECONDS)

    def _commit(self, batch: list[_Waiting]) -> None:
        try:
            outcomes = self._gate.admit([offer for offer, _ in batch], Arrival.ASKED)
        except Exception as error:
            for waiting in batch:
                if len(batch) == 1 or isinstance(error, VaultError):
                    waiting[1].set_exception(error)
                else:  # One offer is to blame, and the others must not fail with it.
                    self._commit([waiting])
        else:
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                future.set_result(outcome)
