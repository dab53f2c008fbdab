"""What the page sends with a request, checked as it is read."""

import json
from typing import Self

from starlette.requests import Request

from memex.errors import InvalidInput
from memex.model import Json

_MAX_DIGITS = 9


class Arguments:
    def __init__(self, values: Json) -> None:
        self._values = values

    @classmethod
    async def of(cls, request: Request) -> Self:
        if request.method != "POST":
            return cls(dict(request.query_params))
        try:
            values = json.loads(await request.body())
            json.dumps(values, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise InvalidInput("The body must be a JSON object, in valid Unicode.")
        return cls(values)

    def text(self, name: str) -> str:
        value = self._values.get(name, "")
        if not isinstance(value, str):
            raise InvalidInput(f"{name} must be text.")
        return value

    def texts(self, name: str) -> list[str]:
        values = self._values.get(name)
        if not (isinstance(values, list) and values and all(isinstance(v, str) for v in values)):
            raise InvalidInput(f"{name} must be a list of texts, and not empty.")
        return values

    def numbers(self, name: str) -> list[int]:
        values = self._values.get(name, [])
        if not (
            isinstance(values, list) and all(type(v) is int and abs(v) < 2**53 for v in values)
        ):
            raise InvalidInput(f"{name} must be a list of whole numbers.")
        return values

    def flag(self, name: str, default: bool | None = None) -> bool:
        if not isinstance(value := self._values.get(name, default), bool):
            raise InvalidInput(f"{name} must be true or false.")
        return value

    def number(self, name: str, default: int = 0) -> int:
        text = self.text(name)
        if text and not (text.isdecimal() and len(text) <= _MAX_DIGITS):
            raise InvalidInput(f"{name} must be a whole number of at most {_MAX_DIGITS} digits.")
        return int(text) if text else default
