"""Who may reach the server, and how often. The peer's address is never looked at: a tunnel's
requests come from loopback too."""

import asyncio
import math
import re
import time
from collections import OrderedDict
from collections.abc import Hashable
from functools import cached_property
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import Scope

from memex.auth import keys
from memex.errors import Forbidden
from memex.http.replies import Refusal
from memex.settings import Settings
from memex.vault import Grant

REQUESTS_A_MINUTE = 300
WRONG_KEYS_A_MINUTE = 10

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_ALWAYS_ALLOWED = (*LOOPBACK_NAMES, "*.trycloudflare.com", "*.cfargotunnel.com")
_ASSISTANT_ORIGINS = ("https://claude.ai", "https://chatgpt.com")
_AUTHORITY = re.compile(r"([a-z0-9_.-]+?|\[[0-9a-f:.]+\])\.?(?::[0-9]{1,5})?")
_MAX_AUTHORITY_CHARS = 260


class RateLimiter:
    """Each caller gets `count` turns at once, and as many again over every `seconds`.

    For use on the event loop. The callers that were heard from longest ago are forgotten first.
    """

    def __init__(self, count: int, seconds: float = 60, *, callers: int = 1000) -> None:
        self._count = count
        self._per_second = count / seconds
        self._callers = callers
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def take(self, caller: Hashable = None) -> int:
        """0 if the caller may go ahead; otherwise the seconds to wait, for `Retry-After`."""
        now = time.monotonic()
        turns, counted_at = self._buckets.pop(caller, (self._count, now))
        turns = min(self._count, turns + (now - counted_at) * self._per_second)
        self._buckets[caller] = (turns - 1 if turns >= 1 else turns), now
        if len(self._buckets) > self._callers:
            self._buckets.popitem(last=False)
        return 0 if turns >= 1 else math.ceil((1 - turns) / self._per_second)


class WrongKeyBrake:
    """Holds back the answer to a wrong key. A right key never passes through here."""

    def __init__(self, seconds: float = 1, most_held: int = 20) -> None:
        self._unhindered = RateLimiter(WRONG_KEYS_A_MINUTE)
        self._seconds = seconds
        self._places = most_held

    async def hold(self) -> bool:
        """False, at once, if too many are being held already: answer that one with 429."""
        if not self._unhindered.take():
            return True
        if not self._places:
            return False
        self._places -= 1
        try:
            await asyncio.sleep(self._seconds)
        finally:
            self._places += 1
        return True


def too_many(cause: str, seconds: int) -> Refusal:
    return Refusal(429, f"{cause} Try again in {seconds} s.", {"Retry-After": str(seconds)})


def bearer_token(headers: Headers) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() or None if scheme.lower() == "bearer" else None


def _host_name(authority: str) -> str | None:
    match = len(authority) <= _MAX_AUTHORITY_CHARS and _AUTHORITY.fullmatch(authority.lower())
    return match[1] if match else None


def is_loopback(authority: str) -> bool:
    return _host_name(authority) in LOOPBACK_NAMES


def _without_usual_port(address: str) -> str:
    return address.lower().removesuffix(":443").removesuffix(":80")


class Hosts:
    """The names that this server answers to, which is what defeats DNS rebinding."""

    def __init__(self, settings: Settings) -> None:
        public = urlsplit(settings.public_url or "")
        self._public_origin = _without_usual_port(f"{public.scheme}://{public.netloc}")
        origins = (*_ASSISTANT_ORIGINS, *settings.allowed_origins)
        self._assistants = set(map(_without_usual_port, origins))
        self._names: set[str] = set()
        for entry in (*_ALWAYS_ALLOWED, *settings.allowed_hosts, public.netloc):
            authority = entry.rpartition("://")[2].rstrip("/")
            if name := _host_name(authority.removeprefix("*")):
                self._names.add(name)
        self._endings = tuple(name for name in self._names if name.startswith("."))

    def allows(self, authority: str) -> bool:
        name = _host_name(authority)
        return name is not None and (name in self._names or name.endswith(self._endings))

    def check(self, headers: Headers, *, for_assistants: bool = False) -> None:
        """`for_assistants` is a path that takes no cookie, so their origins gain nothing by it."""
        host = headers.get("host", "")
        if not self.allows(host):
            raise Forbidden("This Host is not allowed. Add it to OMNICONTEXT_ALLOWED_HOSTS.")
        if "origin" not in headers or self._is_own_page(headers, host):
            return
        if not for_assistants:
            raise Forbidden("This Origin is not allowed: other sites' pages cannot call Memex.")
        if _without_usual_port(headers["origin"]) not in self._assistants:
            raise Forbidden("This Origin is not allowed. Add it to OMNICONTEXT_ALLOWED_ORIGINS.")

    def _is_own_page(self, headers: Headers, host: str) -> bool:
        """Being an allowed host is not enough: anyone can have a trycloudflare.com name."""
        origin, host = _without_usual_port(headers["origin"]), _without_usual_port(host)
        if origin == "null":  # What a form sends from a page that hides its referrer.
            return headers.get("sec-fetch-site") == "same-origin"
        return origin in (f"http://{host}", f"https://{host}", self._public_origin)


_IN_SCOPE = "memex.limits"


class Limits:
    def __init__(self) -> None:
        self._brake = WrongKeyBrake()
        self._turns: dict[str, RateLimiter] = {}

    @cached_property
    def _rate(self) -> RateLimiter:
        return RateLimiter(REQUESTS_A_MINUTE)

    def lend_to(self, scope: Scope) -> None:
        scope[_IN_SCOPE] = self

    def or_lent(self, scope: Scope) -> "Limits":
        """For a mounted application: the server's limits, where there is a server."""
        limits: Limits = scope.get(_IN_SCOPE, self)
        return limits

    def count(self, grant: Grant) -> None:
        if grant != keys.MAIN and (seconds := self._rate.take(grant.client)):
            cause = f"This key is over its limit of {REQUESTS_A_MINUTE} requests a minute."
            raise too_many(cause, seconds)

    async def admit(self, grant: Grant) -> None:
        """`count` for a mounted application, which may have to ask another process."""
        self.count(grant)

    async def take_turn(self, what: str, a_minute: int, caller: Hashable) -> None:
        if seconds := self._turns.setdefault(what, RateLimiter(a_minute)).take(caller):
            raise too_many(f"The limit is {a_minute} {what} a minute.", seconds)

    async def slow_a_guess(self) -> None:
        if not await self._brake.hold():
            raise too_many("Too many wrong keys.", 1)
