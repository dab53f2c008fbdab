"""An export that is dropped on the page. It may hold passwords, so it stays in memory."""

import asyncio
import json
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from memex import clock
from memex.advance import Stopped
from memex.errors import InvalidInput, TooLarge, cause_of
from memex.model import MAX_IMPORT_BYTES, Json, Upload
from memex.text.display import one_line
from memex.vault import Vault, shapes
from memex.web.arguments import Arguments

_TELLING_SECONDS = 0.2


def _check_size(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise TooLarge(
            f"The page imports files of up to {MAX_IMPORT_BYTES >> 30} GB. "
            "For a larger one, use `memex import FILE` in a terminal."
        )


async def _news(vault: Vault, upload: Upload, restore: bool) -> AsyncIterator[str]:
    """Lines of JSON: the share that is done, then the report. The import stops if nobody reads."""
    done, is_watched = 0.0, True

    def advance(share: float) -> None:
        nonlocal done
        done += share
        if not is_watched:
            raise Stopped

    def work() -> Json:
        try:
            return {
                "report": shapes.imported(vault.owner.import_file(upload, advance, restore=restore))
            }
        except Exception as error:  # The status has been sent, so only a line can tell of it.
            return {"error": cause_of(error)}

    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        while not task.done():
            yield json.dumps({"done": done}) + "\n"
            await asyncio.wait([task], timeout=_TELLING_SECONDS)
        yield json.dumps(task.result()) + "\n"
    finally:
        is_watched = False


async def _check(request: Request) -> Response:
    """The page asks first, since a browser would send a whole file before it read a refusal."""
    size = request.query_params.get("size", "")
    if not (size.isdecimal() and len(size) < 20):
        raise InvalidInput("size must be a number of bytes.")
    _check_size(int(size))
    return JSONResponse({"ok": True})


async def _import(request: Request) -> Response:
    given = Arguments(dict(request.query_params))
    name, restore = one_line(given.text("name"), 200) or "The file", bool(given.number("restore"))
    made_at = given.number("minute") * clock.MINUTE or clock.now()
    _check_size(int(request.headers.get("content-length", 0)))
    if not (data := await request.body()):
        raise InvalidInput(f"{name} is empty.")
    news = _news(request.app.state.vault, Upload(name, data, made_at), restore)
    return StreamingResponse(news, media_type="application/jsonl")


ROUTES = [Route("/import", _check), Route("/import", _import, methods=["POST"])]
