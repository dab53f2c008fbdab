"""Reads bodies as people send them: curl calls everything a form, and apps often say nothing."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.datastructures import Headers

from memex.errors import InvalidInput
from memex.http.replies import Refusal
from memex.model import Json
from memex.text.decoding import decode_text, unix_lines

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
MAX_FIELDS = 50
_STARTS_AS_OBJECT = re.compile(r'\s*\{\s*["}]')
_STARTS_AS_FORM = re.compile(r"[\w.\[\]-]+=")
_ENCODED_NAME = re.compile(r"filename\*=([\w-]*)'[\w-]*'([^;\s]+)", re.IGNORECASE)


class Part(NamedTuple):
    field: str
    # None for a field that is not a file.
    filename: str | None
    media_type: str
    data: bytes


def media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def is_json(kind: str) -> bool:
    return kind == "application/json" or kind.endswith("+json")


def _option(header: str | None, name: bytes) -> bytes | None:
    return parse_options_header(header)[1].get(name)


def filename(headers: Headers) -> str | None:
    disposition = headers.get("content-disposition", "")
    if match := _ENCODED_NAME.search(disposition):
        return unquote(match[2], "latin-1" if match[1].lower() == "iso-8859-1" else "utf-8")
    name = _option(disposition, b"filename")
    return None if name is None else name.decode(errors="replace")


def refuse_compressed(headers: Headers) -> None:
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise Refusal(415, "Compressed bodies are not read. Send it without Content-Encoding.")


def text_of(body: bytes, headers: Headers) -> str:
    charset = (_option(headers.get("content-type"), b"charset") or b"").decode("latin-1").lower()
    if charset != "utf-8" and (charset or not is_json(media_type(headers))):
        return decode_text(body, charset)
    try:
        return unix_lines(body.decode(json.detect_encoding(body)))
    except UnicodeDecodeError:
        raise InvalidInput("The body is not UTF-8. Name its charset in Content-Type.") from None


def _form_pairs(text: str) -> list[tuple[str, str]]:
    try:
        return parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FIELDS, errors="strict")
    except UnicodeError:
        raise InvalidInput("A percent-encoded value is not UTF-8.") from None
    except ValueError:
        raise InvalidInput(f"The request has more than {MAX_FIELDS} fields.") from None


def form_fields(text: str) -> dict[str, str]:
    return dict(_form_pairs(text))


def joined(pairs: Iterable[tuple[str, str]]) -> Json:
    """A field that comes more than once has each value on a line."""
    values: dict[str, list[str]] = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: "\n".join(dict.fromkeys(lines)) for name, lines in values.items()}


def _json_object(text: str) -> Json:
    try:
        # A shortcut that pastes text into a JSON template leaves its line breaks unescaped.
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"The body is not valid JSON: {error.msg} ({place}).") from None
    except (RecursionError, ValueError):
        raise InvalidInput("The JSON is nested too deeply or has too long a number.") from None
    if not isinstance(value, dict):
        raise InvalidInput("The JSON must be an object.")
    return value


def fields_of(text: str, kind: str, known: Collection[str]) -> Json | None:
    """The fields of a JSON object or a form, or None if the body is plain text."""
    is_object = _STARTS_AS_OBJECT.match(text)
    if is_json(kind) or (is_object and not kind.startswith("text/")):
        return _json_object(text)
    if is_object:
        # The original read JSON whatever its label; but other JSON may be the very text shared.
        try:
            fields = _json_object(text)
        except InvalidInput:
            return None
        return fields if any(isinstance(fields.get(name), str) for name in known) else None
    is_form = kind in (FORM, "") and _STARTS_AS_FORM.match(text)
    if is_form and re.search(rf"(?:^|&)(?:{'|'.join(known)})=", text):
        return joined(_form_pairs(text))
    return None


class _PartCollector:
    """Keeps the parts in memory. Starlette's parser spools them to the temporary folder, before
    the secret filter has seen them, and takes a body that was cut short for a whole one."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.is_complete = False
        self._headers: list[tuple[bytes, bytes]] = []
        self._name = self._value = b""
        self._chunks: list[bytes] = []

    def header_name(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end]

    def header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def header_end(self) -> None:
        self._headers.append((self._name.lower(), self._value))
        self._name = self._value = b""

    def data(self, data: bytes, start: int, end: int) -> None:
        self._chunks.append(data[start:end])

    def part_end(self) -> None:
        if len(self.parts) == MAX_FIELDS:
            raise InvalidInput(f"The request has more than {MAX_FIELDS} fields.")
        headers = Headers(raw=self._headers)
        name = _option(headers.get("content-disposition"), b"name") or b""
        field, data = name.decode(errors="replace"), b"".join(self._chunks)
        self.parts.append(Part(field, filename(headers), media_type(headers), data))
        self._headers, self._chunks = [], []

    def end(self) -> None:
        self.is_complete = True


def parts_of(body: bytes, headers: Headers) -> list[Part]:
    if not (boundary := _option(headers.get("content-type"), b"boundary")):
        raise InvalidInput("The multipart body's Content-Type names no boundary.")
    collector = _PartCollector()
    try:
        MultipartParser(
            boundary,
            {
                "on_header_field": collector.header_name,
                "on_header_value": collector.header_value,
                "on_header_end": collector.header_end,
                "on_part_data": collector.data,
                "on_part_end": collector.part_end,
                "on_end": collector.end,
            },
        ).write(body)
    except FormParserError:
        raise InvalidInput("The multipart body is malformed.") from None
    if not collector.is_complete:
        raise InvalidInput("The multipart body ends before its closing boundary.")
    return collector.parts
