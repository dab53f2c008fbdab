"""Applies the secret filter to every field of a record."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any

from memex.model import MAX_TEXT_CHARS, VISIT_TIMES, Item, Mark, Record
from memex.privacy.secrets import Finding, SecretFilter, apply_findings, marker
from memex.store.brought import Brought
from memex.text.display import storable
from memex.text.urls import anchor_of, canonical_url, is_named_by_anchor

MAX_TITLE_CHARS = 1000
MAX_FIELD_CHARS = 20_000
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# This much of a secret, met in another field, is taken to be that secret.
_TELLING_CHARS = 8
# Values that Memex computed itself. They are hashes, which a user's pattern could well match.
_OWN_KEYS = ("sha256", "noteId")
_OWN_VALUE = re.compile(r"[0-9a-f]{64}|x-coredata://[0-9A-F-]+/ICNote/p\d+|[a-z]+[:-][0-9a-f]+")


@lru_cache(maxsize=64)
def _is_plain(secrets: SecretFilter, origin: str) -> bool:
    """The same few apps and browsers come with every record."""
    return storable(origin) == origin and not secrets.find(origin)


def _moved(marks: list[Mark], findings: list[Finding]) -> list[Mark]:
    growth = [0, *accumulate(len(marker(f.kind)) - (f.end - f.start) for f in findings)]
    moved = []
    for mark in marks:
        passed = bisect_right(findings, mark.offset, key=lambda finding: finding.end)
        offset = min(mark.offset, findings[passed].start) if findings[passed:] else mark.offset
        moved.append(mark._replace(offset=offset + growth[passed]))
    return moved


class Scrubber:
    """Cleans one record in place. Afterwards `kinds` names each secret that was taken out."""

    def __init__(self, secrets: SecretFilter, record: Record) -> None:
        self._secrets = secrets
        self._record = record
        self._found: dict[str, str] = {}
        self.kinds: list[str] = []
        self.url_had_secret = False

    def run(self) -> None:
        record = self._record
        if record.url:
            self._url(record.url)
        self._content()
        if record.title:
            record.title = self._title(record.title)[:MAX_TITLE_CHARS]
        record.summary = record.summary and self._field(record.summary)[:MAX_FIELD_CHARS]
        record.reason = record.reason and self._field(record.reason)[:MAX_FIELD_CHARS]
        record.file_path = record.file_path and self._field(record.file_path)
        if record.metadata:
            record.metadata = self._value("", record.metadata)
        origins = {sighting.origin for sighting in record.seen}
        if any(name and (self._found or not _is_plain(self._secrets, name)) for name in origins):
            cleaned = {name: name and self._field(name) for name in origins}
            record.seen = [s._replace(origin=cleaned[s.origin]) for s in record.seen]
        if record.id and not self._is_clean_id(record.id):
            record.id = None
        if aliases := record.metadata.get("aliases"):
            record.metadata["aliases"] = [a for a in aliases if "[REDACTED" not in a]

    def also(self, run: Brought) -> Brought:
        """After `run`: clean what one of the record's sightings brought."""
        title, words = (text and self._field(text) for text in (run.title, run.words))
        if run.url and (url := self._secrets.clean_url(run.url)) != run.url:
            self.kinds.append("secret in a link")
            run = run._replace(url=url)
        return run._replace(title=title, words=words)

    def _redact(self, text: str, findings: list[Finding]) -> str:
        if not findings:
            return text
        self.kinds += [finding.kind for finding in findings]
        if len(self._found) < 100:
            self._found |= {text[start:end]: kind for start, end, kind in findings[:100]}
        return apply_findings(text, findings)

    def _url(self, given: str) -> None:
        record = self._record
        url = storable(given)
        if not record.forced and (cleaned := self._secrets.clean_url(url)) != url:
            self.kinds.append("secret in a link")
            self.url_had_secret, url = True, cleaned
        record.url = canonical = canonical_url(url)
        # Unwrapping a redirect's target can bring a secret to light.
        if not record.forced and canonical != url:
            record.url = self._secrets.clean_url(canonical)
            self.url_had_secret |= record.url != canonical
        # Whether a stored page's anchor names it was settled when it came in.
        is_settled = isinstance(record, Item) and "#" in url
        if is_settled or ("#" in url and is_named_by_anchor(url, record.title or "")):
            record.url += (anchor := anchor_of(url)) and f"#{anchor}"
        if record.url != given:
            if record.content.endswith(given) or self.url_had_secret:
                record.content = record.content.replace(given, record.url)
            record.title = record.title and record.title.replace(given, record.url)

    def _content(self) -> None:
        record = self._record
        text = storable(record.content)
        findings = [] if record.forced else self._secrets.find(text)
        if findings and record.marks:
            record.marks = _moved(record.marks, findings)
        record.content = self._redact(text, findings)
        if len(record.content) > MAX_TEXT_CHARS:
            record.content = record.content[:MAX_TEXT_CHARS]
            record.status = "partial"
            record.reason = f"the text was cut at the limit of {MAX_TEXT_CHARS:,} characters"

    def _field(self, text: str, name: str = "") -> str:
        text = storable(text)
        if self._record.forced:
            return text
        # A field may repeat a secret without the words that gave it away, or cut it short.
        for secret, kind in self._found.items():
            if len(secret) >= _TELLING_CHARS and (start := text.find(secret[:_TELLING_CHARS])) >= 0:
                rest = text[start:]
                if secret in rest:
                    text = text.replace(secret, marker(kind))
                elif secret.startswith(rest.rstrip(".…")):
                    text = text[:start] + marker(kind)
        find = self._secrets.find_named(name, text) if name else self._secrets.find(text)
        return self._redact(text, find)

    def _title(self, title: str) -> str:
        record = self._record
        # A note's title is its first line, which may be a password and nothing else.
        if record.type in ("note", "clipboard") and not record.forced:
            title = storable(title)
            if kind := self._secrets.refusal(title):
                if record.content.startswith(title) and not record.marks:
                    record.content = marker(kind) + record.content[len(title) :]
                return self._redact(title, [Finding(0, len(title), kind)])
        return self._field(title)

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._field(key): self._value(key, part) for key, part in value.items()}
        if isinstance(value, list):
            return [self._value(name, part) for part in value]
        if isinstance(value, str) and not (name in _OWN_KEYS and _OWN_VALUE.fullmatch(value)):
            return self._field(value, name)
        if (
            isinstance(value, int)
            and name not in VISIT_TIMES
            and (cleaned := self._field(str(value), name)) != str(value)
        ):
            return cleaned
        return value

    def _is_clean_id(self, item_id: str) -> bool:
        if storable(item_id) != item_id:
            return False
        if self._record.forced:
            return True
        # The TypeScript Memex built ids from titles, with the punctuation replaced.
        letters = _NOT_ALPHANUMERIC.sub("", item_id) if self._found else ""
        return not self._secrets.find(item_id) and not any(
            _NOT_ALPHANUMERIC.sub("", secret)[:_TELLING_CHARS] in letters for secret in self._found
        )
