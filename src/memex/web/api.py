"""The page's own JSON. It is the owner who asks, so nothing here enters the access log."""

from collections.abc import Callable
from typing import get_args

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from memex.errors import InvalidInput, NotFound
from memex.model import Json, Rule, RuleKind
from memex.text.display import label
from memex.vault import Vault, shapes
from memex.web import clients, library, reader, settings
from memex.web.arguments import Arguments

DEMO_MARKER = settings.DEMO_MARKER

_ITEMS_OF_AN_ACCESS = 100

Handler = Callable[[Vault, Arguments], Json | bytes]


def _picture(vault: Vault, given: Arguments) -> bytes:
    thumbnail = bool(given.number("thumbnail"))
    return vault.picture(given.text("id"), given.number("number"), thumbnail=thumbnail)


def _status(vault: Vault, given: Arguments) -> Json:
    return vault.status() | {
        "rules": [rule._asdict() for rule in vault.owner.rules()],
        "fetchesLinks": vault.settings.fetch_links,
        "isDemo": settings.is_demo(vault),
        **settings.state(vault),
    }


def _labels(vault: Vault, given: Arguments) -> Json:
    """What to call each of these items, if it still exists."""
    items = vault.owner.previews(given.texts("ids")[:_ITEMS_OF_AN_ACCESS])
    return {"items": [{"id": item.id, "type": item.type, "label": label(item)} for item in items]}


def _pause(vault: Vault, given: Arguments) -> Json:
    return {"until": shapes.instant(vault.owner.pause(given.text("duration")).before)}


def _resume(vault: Vault, given: Arguments) -> Json:
    return {"wasPaused": vault.owner.resume()}


def _rule(given: Arguments) -> Rule:
    kinds: tuple[RuleKind, ...] = get_args(RuleKind)
    for kind in kinds:
        if kind == given.text("kind"):
            return Rule(kind, given.text("value"))
    raise InvalidInput(f"kind must be one of {', '.join(kinds)}.")


def _add_rule(vault: Vault, given: Arguments) -> Json:
    rule = _rule(given)
    # The daemon's current folder means nothing to someone typing in a browser.
    if rule.kind == "path" and not rule.value.lstrip().startswith(("/", "~/", "*")):
        raise InvalidInput("Give a whole path, such as ~/Downloads/Taxes, or a pattern: *.csv.")
    rule = vault.owner.add_rule(*rule)
    past = vault.owner.preview_rule(rule)
    examples = list(map(label, past.examples))
    doubt = None if past.count or rule.kind == "pattern" else vault.owner.doubt_about(rule)
    return {"rule": rule._asdict(), "matches": past.count, "examples": examples, "doubt": doubt}


def _seen(vault: Vault, given: Arguments) -> Json:
    return {"names": vault.owner.seen(_rule(given).kind)}


def _preview_pattern(vault: Vault, given: Arguments) -> Json:
    preview = vault.owner.preview_pattern(given.text("value"))
    return {"matches": preview.count, "examples": preview.examples, "question": preview.describe()}


def _remove_rule(vault: Vault, given: Arguments) -> Json:
    vault.owner.remove_rule(*_rule(given))
    return {}


def _forget_by_rule(vault: Vault, given: Arguments) -> Json:
    if (rule := _rule(given)) not in vault.owner.rules():
        raise NotFound("There is no such rule.")
    return shapes.removal(vault.owner.forget(vault.owner.preview_rule(rule)))


_HANDLERS: dict[str, Handler] = {
    "GET /items": library.items,
    "POST /items": library.items,
    "GET /counts": library.counts,
    "GET /item": reader.item,
    "POST /item/matches": reader.matches,
    "POST /item/read": reader.read,
    "POST /item/open": reader.open_file,
    "GET /picture": _picture,
    "GET /digest": library.digest,
    "POST /activity": library.activity,
    "GET /status": _status,
    "GET /clients": clients.overview,
    "POST /clients/approve": clients.approve,
    "POST /clients/deny": clients.deny,
    "POST /clients/revoke": clients.revoke,
    "POST /clients/phone": clients.invite_phone,
    "POST /labels": _labels,
    "POST /forget/preview": library.preview_forgetting,
    "POST /forget": library.forget,
    "POST /pause": _pause,
    "POST /resume": _resume,
    "POST /settings/switch": settings.switch,
    "POST /settings/limit": settings.limit,
    "POST /settings/folders/add": settings.add_folder,
    "POST /settings/folders/remove": settings.remove_folder,
    "POST /settings/meaning": settings.switch_meaning,
    "POST /settings/extension": settings.write_extension,
    "POST /sync": settings.sync,
    "GET /rules/seen": _seen,
    "POST /rules/preview": _preview_pattern,
    "POST /rules/add": _add_rule,
    "POST /rules/remove": _remove_rule,
    "POST /rules/forget": _forget_by_rule,
}


def _route(vault: Vault, address: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        answer = await run_in_threadpool(handler, vault, await Arguments.of(request))
        if isinstance(answer, bytes):
            return Response(answer, media_type="image/png")
        return JSONResponse({"ok": True} | answer)

    method, path = address.split()
    return Route(path, endpoint, methods=[method])


def routes(vault: Vault) -> list[Route]:
    return [_route(vault, address, handler) for address, handler in _HANDLERS.items()]
