"""Calendars (iCalendar) and contacts (vCard), which share one syntax.

Each event, task or contact becomes a block of labelled lines.
"""

import quopri
import re
from collections.abc import Iterator

from memex.extract.draft import Draft, meaningful_title
from memex.extract.markup import markup_text
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

_LINE = re.compile(r'(?:[\w-]+\.)?([\w-]+)((?:;(?:"[^"]*"|[^";:])*)*):(.*)', re.DOTALL)
_PARAMETER = re.compile(r';(?:([\w-]+)=)?((?:"[^"]*"|[^";])*)')
_MOMENT = re.compile(r"\b(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?\b")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]+\s*")
_UNREAD_COMPONENTS = {"VTIMEZONE", "VALARM"}
_FOR_PROGRAMS = re.compile(
    r"VERSION|PRODID|CALSCALE|METHOD|UID|DTSTAMP|CREATED|LAST-MODIFIED|SEQUENCE|TRANSP|CLASS|REV"
    r"|PRIORITY|RECURRENCE-ID|PHOTO|LOGO|SOUND|KEY|X-AB(UID|ADR|SHOWAS)|X-IMAGE.*"
    r"|X-(APPLE|MICROSOFT|MS|MOZ|LIC|EVOLUTION|ADDRESSING|SHARED)-.*|X-WR-(TIMEZONE|RELCALID)"
)
_HEADINGS = ("SUMMARY", "FN", "X-WR-CALNAME")
_DATES = {
    "DTSTART": "Starts", "DTEND": "Ends", "DUE": "Due", "COMPLETED": "Completed",
    "RRULE": "Repeats", "RDATE": "Also on", "EXDATE": "Not on", "BDAY": "Birthday",
    "ANNIVERSARY": "Anniversary",
}  # fmt: skip
_LABELS = _DATES | {
    "N": "Name", "TEL": "Phone", "ADR": "Address", "ORG": "Organisation", "URL": "URL",
    "X-ALT-DESC": "Description", "X-ABLABEL": "Label",
}  # fmt: skip


def read(source: Source) -> Extracted:
    draft = Draft()
    opened: list[tuple[str, list[str]]] = [("", [])]
    headings = []
    is_encoded = False
    for line in _lines(source):
        if not (found := _LINE.match(line)):
            # A line break that its writer did not escape, or more of a picture.
            if not (is_encoded and _BASE64.fullmatch(line)):
                opened[-1][1].append(line)
            continue
        is_encoded = _is_base64(_parameters(found[2]))
        name, value = found[1].upper(), found[3]
        if name == "BEGIN":
            opened.append((value.strip().upper(), []))
        elif name == "END" and len(opened) > 1:
            draft.add(_block(opened.pop()[1]))
        elif name == "X-APPLE-STRUCTURED-LOCATION":
            opened[-1][1].extend(_place(_parameters(found[2]), _block(opened[-1][1])))
        elif _FOR_PROGRAMS.fullmatch(name) or _UNREAD_COMPONENTS & {kind for kind, _ in opened}:
            continue
        elif text := _value(name, _parameters(found[2]), value):
            if name in _HEADINGS:
                headings.append(text)
                opened[-1][1].insert(0, text)
            else:
                label = _LABELS.get(name) or name.removeprefix("X-").capitalize()
                opened[-1][1].append(f"{label}: {text}")
    draft.extend(_block(lines) for _, lines in opened)
    if len(opened) > 1:
        draft.note_gap(source.text_cut or "the file is truncated")
    draft.title = meaningful_title(headings[0]) if len(headings) == 1 else None
    return draft.finish("document")


def _block(lines: list[str]) -> str:
    return "\n".join(dict.fromkeys(lines))


def _place(parameters: dict[str, str], said: str) -> Iterator[str]:
    """Apple may keep a place's name or street here alone."""
    for key in ("X-TITLE", "X-ADDRESS"):
        if (text := re.sub(r"\\+n", "\n", parameters.get(key, ""))) not in said:
            yield f"Location: {text}"


def _lines(source: Source) -> Iterator[str]:
    data = source.head()
    # Lines are folded by the byte, even inside a character. UTF-16 can only be unfolded as text.
    text = decode_text(data if b"\0" in data[:16] else re.sub(rb"\r*\n[ \t]", b"", data))
    lines = iter(re.sub(r"\n[ \t]", "", text).split("\n"))
    for line in filter(str.strip, lines):
        pieces = [line.lstrip()]
        if "QUOTED-PRINTABLE" in line.partition(":")[0].upper():
            while pieces[-1].endswith("="):
                pieces.append(next(lines, ""))
        yield "\n".join(pieces)


def _parameters(text: str) -> dict[str, str]:
    """One without a name, as vCard 2.1 has them, stands for itself."""
    return {(key or value).upper(): value.strip('"') for key, value in _PARAMETER.findall(text)}


def _is_base64(parameters: dict[str, str]) -> bool:
    return bool({parameters.get("ENCODING", "").upper(), *parameters} & {"B", "BASE64"})


def _value(name: str, parameters: dict[str, str], value: str) -> str:
    encoding = {parameters.get("ENCODING", "").upper(), *parameters}
    if _is_base64(parameters) or value.startswith("data:"):
        return parameters.get("FILENAME") or parameters.get("X-FILENAME", "")
    if "QUOTED-PRINTABLE" in encoding:
        value = decode_text(quopri.decodestring(value.encode()), parameters.get("CHARSET"))
    if name in _DATES:
        return f"{_MOMENT.sub(_moment, value)} {parameters.get('TZID', '')}".strip()
    if name in ("N", "ADR", "ORG"):
        parts = re.split(r"(?<!\\);", value)
        if name == "N":  # Family name, given names, middle names, prefix, suffix.
            parts = [*parts[3:4], *parts[1:3], parts[0], *parts[4:]]
        value = (" " if name == "N" else ", ").join(filter(str.strip, parts))
    value = re.sub(r"\\([nN,;:\\])", lambda m: "\n" if m[1] in "nN" else m[1], value).strip()
    if re.search(r"(?i)<(html|br|p|a href|b|ul|div)\b[^<>]*>", value):
        value = markup_text(value, links=True)
    value = re.sub(r"(?i)^(mailto|tel):", "", value)
    return f"{parameters['CN']} <{value}>" if "CN" in parameters else value


def _moment(found: re.Match[str]) -> str:
    year, month, day, hour, minute, utc = found.groups()
    return f"{year}-{month}-{day}" + (f" {hour}:{minute}" if hour else "") + (" UTC" if utc else "")
