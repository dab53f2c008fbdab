"""What a route is, and what its handler is given."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import Response

from memex.errors import InvalidInput
from memex.http.exchange import MB
from memex.model import Json
from memex.text.display import one_line, storable
from memex.vault import Vault
from memex.vault.grants import Scope

_WHOLE_NUMBER = re.compile(r"\s*[+-]?[0-9]{1,30}\s*")
# Beyond every limit, offset and length that means anything, and within what SQLite can bind.
_HUGE = 10**9
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """An argument of a handler, with the names that it has in a request."""

    argument: str
    # The first is the documented one.
    names: tuple[str, ...]
    schema: Json
    description: str
    required: bool = False

    def read(self, given: Mapping[str, object]) -> object:
        """None if it is absent or blank and has no default."""
        for name in self.names:
            if given.get(name) not in (None, ""):
                return self._converted(name, given[name])
        if self.required:
            raise InvalidInput(f"{self.names[0]} is missing.")
        return self.schema.get("default")

    def _converted(self, name: str, value: object) -> object:
        if self.schema["type"] == "integer":
            if isinstance(value, float) and value.is_integer():
                value = int(value)
            if not _WHOLE_NUMBER.fullmatch(str(value)):
                raise InvalidInput(f"{name} must be a whole number.")
            return min(int(str(value)), _HUGE)
        if self.schema["type"] == "boolean":
            if str(value).lower() not in _TRUTH:
                raise InvalidInput(f"{name} must be true or false.")
            return _TRUTH[str(value).lower()]
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be a string.")
        return storable(value)


def read_arguments(parameters: tuple[Parameter, ...], given: Mapping[str, object]) -> Json:
    return {parameter.argument: parameter.read(given) for parameter in parameters}


def ignored(parameters: tuple[Parameter, ...], given: Iterable[str]) -> Json:
    """For a reply: the arguments that mean nothing here, so that none passes for a filter."""
    known = {name for parameter in parameters for name in parameter.names}
    unknown = [one_line(storable(name), 40) for name in given if name not in known]
    return {"ignored": unknown} if unknown else {}


@dataclass(frozen=True)
class Call:
    # The vault as this caller may use it.
    vault: Vault
    headers: Headers
    query: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Route:
    """Routing, argument checks and the OpenAPI document all come from these."""

    method: str
    path: str
    # Runs in a worker thread, with a `Call` and the parameters as keywords.
    handler: Callable[..., Json | Response]
    operation_id: str
    summary: str
    # The name of the reply's schema; None for a PNG.
    reply: str | None
    parameters: tuple[Parameter, ...] = ()
    # None lets any valid key in.
    scope: Scope | None = "read"
    # The schema of the body for each media type.
    bodies: Mapping[str, Any] | None = None
    max_bytes: Callable[[Headers], int] = lambda headers: MB
    # No longer called. It stays for programs that build a route.
    quick_handler: Callable[..., Awaitable[Json | None]] | None = None
