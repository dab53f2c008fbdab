"""The pages that need no key."""

from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import Response

from memex.vault import Vault

Page = Callable[[Vault, str, Headers], Response]
PAGES: dict[str, Page] = {}


def page_at(path: str) -> Page | None:
    return PAGES.get(path)
