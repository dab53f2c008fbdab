"""The Python API, which `memex` exports. Every other module added since 0.1 is internal."""

from memex.errors import Forbidden, InvalidInput, MemexError, NotFound, TooLarge, VaultError
from memex.ingest.forgetting import Removal
from memex.model import Hit, Item, Passage, Sighting, TimeRange
from memex.settings import Settings, load_settings
from memex.vault import Grant, Vault
from memex.vault.owner import Owner
from memex.vault.results import DigestResult, Listing, Saved, SearchResult, TimelineResult

__all__ = [
    "DigestResult", "Forbidden", "Grant", "Hit", "InvalidInput", "Item", "Listing",
    "MemexError", "NotFound",
    "Owner", "Passage", "Removal", "Saved", "SearchResult", "Settings", "Sighting", "TimeRange",
    "TimelineResult", "TooLarge", "Vault", "VaultError", "load_settings",
]  # fmt: skip
