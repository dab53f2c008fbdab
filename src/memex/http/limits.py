"""What holds a caller back, whichever route it uses."""

from functools import cached_property

from starlette.types import Scope

from memex.http import guards
from memex.vault import Grant, keys

_IN_SCOPE = "memex.limits"


class Limits:
    def __init__(self) -> None:
        self._brake = guards.WrongKeyBrake()

    @cached_property
    def _rate(self) -> guards.RateLimiter:
        return guards.RateLimiter(guards.REQUESTS_A_MINUTE)

    def lend_to(self, scope: Scope) -> None:
        scope[_IN_SCOPE] = self

    def or_lent(self, scope: Scope) -> "Limits":
        """For a mounted application: the server's limits, where there is a server."""
        limits: Limits = scope.get(_IN_SCOPE, self)
        return limits

    def count(self, grant: Grant) -> None:
        if grant is not keys.MAIN and (seconds := self._rate.take(grant.client)):
            cause = f"This key is over its limit of {guards.REQUESTS_A_MINUTE} requests a minute."
            raise guards.too_many(cause, seconds)

    async def slow_a_guess(self) -> None:
        if not await self._brake.hold():
            raise guards.too_many("Too many wrong keys.", 1)
