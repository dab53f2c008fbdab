"""JSON replies, and the status that each failure gets."""

import logging
import traceback
from collections.abc import Iterable, Mapping

from starlette.responses import JSONResponse

from memex.errors import MemexError, VaultError, http_status

log = logging.getLogger(__name__)


class Refusal(MemexError):
    """A failure that only HTTP has a word for."""

    def __init__(self, status: int, cause: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.headers = headers


def wrong_method(allowed: Iterable[str]) -> Refusal:
    names = ", ".join(allowed)
    return Refusal(405, f"This route takes {names}.", {"Allow": names})


def error_reply(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"ok": False, "error": cause}, status, headers)


def explain(error: Exception) -> JSONResponse:
    if isinstance(error, Refusal):
        return error_reply(error.status, str(error), error.headers)
    if isinstance(error, VaultError):
        return error_reply(http_status(error), error.without_path)
    if isinstance(error, MemexError):
        return error_reply(http_status(error), str(error))
    # The message of an unforeseen error may quote the request, so only its place is logged.
    place = traceback.extract_tb(error.__traceback__)[-1]
    log.error("HTTP: %s at %s:%s", type(error).__name__, place.filename, place.lineno)
    return error_reply(500, f"Memex failed with {type(error).__name__}; daemon.log says where.")
