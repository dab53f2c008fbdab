"""What any client can do with the vault, within its grant."""

import copy
from typing import Self

from memex.settings import Settings, load_settings
from memex.vault.changing import Changing
from memex.vault.owner import Owner
from memex.vault.reading import MAX_LIMIT, MAX_LIST_OFFSET, MAX_SEARCH_OFFSET, Reading

__all__ = ["MAX_LIMIT", "MAX_LIST_OFFSET", "MAX_SEARCH_OFFSET", "Vault"]


class Vault(Reading, Changing):
    """Safe to share between threads. Every failure is a `MemexError` that names its cause."""

    @classmethod
    def open(cls, settings: Settings | None = None) -> Self:
        return cls(settings or load_settings())

    def close(self) -> None:
        self.model.close()
        self._access.flush()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sharing_commits(self) -> Self:
        """The same vault for a server, where saves that arrive together share one commit."""
        from memex.ingest.shared_commits import SharingGate

        view = copy.copy(self)
        view.gate = SharingGate(self.gate)
        return view

    @property
    def owner(self) -> Owner:
        """What only the user can do, on this machine. No remote route may lead here."""
        self.grant.require_owner()
        return Owner(self.gate, self._access)
