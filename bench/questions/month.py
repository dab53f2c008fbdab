"""Builds the month in `month.toml`, ending now, from the shared samples. It needs no OCR."""

import hashlib
import json
import tomllib
from datetime import date, datetime, time, timedelta
from pathlib import Path

import lxml.html

from bench.recall import COLLECTIONS, read_lines
from memex import clock
from memex.desktop.browsers import Profile
from memex.extract.files import extract_file
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting, link_text
from memex.privacy.secrets import SecretFilter
from memex.sources.history.visits import read_visits

SAMPLES = COLLECTIONS.with_name("samples")
DAYS = 29
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")


def day_ago(days):
    return date.today() - timedelta(days=days)


def _instant(when):
    day, part = when.split()
    if day == "today":
        midnight = _instant("0 00:00")
        return midnight + (clock.now() - midnight) * int(part) // 100
    days = date.today().weekday() + 7 - _WEEKDAYS.index(day) if day in _WEEKDAYS else int(day)
    return clock.from_datetime(datetime.combine(day_ago(days), time.fromisoformat(part)))


def _seen(via, origin, *times):
    return [Sighting(_instant(when), via, origin or None) for when in times]


def _visit(item_id, url, title, browser, times, text=None):
    seen = _seen("visited", browser, *times)
    return Record(
        "history", text or link_text(url, title), seen, "link", title, url=url, id=item_id
    )


def _item(entry):
    record = Record(entry["type"], entry.get("text", ""), _seen(*entry["seen"]), id=entry["id"])
    record.title, record.url = entry.get("title"), entry.get("url")
    path = SAMPLES / entry.get("sample", "")
    if path.parent.name == "pages":
        (reference,) = path.glob("expected.*")
        text = reference.read_text("utf-8")
        record.content = lxml.html.fromstring(text).text_content().strip()
        record.subtype = "article" if record.type == "download" else "link"
    elif path.parent.name == "documents":
        read = extract_file(path, SecretFilter())
        record.content, record.subtype, record.marks = read.text, read.subtype, read.marks
    elif path.parent.name == "screenshots":
        labels = json.loads(path.with_name("expected.json").read_bytes())["files"][path.name]
        record.content, record.subtype = "\n".join(labels["phrases"]), "image"
    if path.is_file():
        taken = f"Screenshot {clock.to_local(record.seen[0].at):%Y-%m-%d at %H.%M.%S}.png"
        record.title = taken if record.type == "screenshot" else path.name
        record.file_path = f"/Users/me/{record.type.capitalize()}s/{record.title}"
        record.metadata["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
    return record


def _encyclopaedia(language, pages):
    paragraphs = read_lines(COLLECTIONS / f"xquad-{language}" / "items.jsonl")
    for number, (name, first) in enumerate(pages.items()):
        url, title = f"https://{language}.wikipedia.org/wiki/{name}", name.replace("_", " ")
        text = "\n\n".join(each["content"] for each in paragraphs[first : first + 5])
        when = f"{2 + number * 5 % (DAYS - 2)} 22:30"
        yield _visit(f"wiki-{first}", url, f"{title} - Wikipedia", "Firefox", [when], text)


def _other_browsing():
    """The pages of the sample histories, dealt out over the days before yesterday."""
    pages = {
        record.url: record
        for path in sorted(SAMPLES.glob("history/*/*"))
        for batch in read_visits(Profile("Firefox", "", path), None)
        for record in batch.records
    }
    for number, record in enumerate(pages.values()):
        when = f"{2 + number % (DAYS - 1)} {9 + number % 11:02}:{number * 7 % 60:02}"
        record.seen = _seen("visited", "Firefox", when)
        yield record


def records():
    month = tomllib.loads(Path(__file__).with_name("month.toml").read_text("utf-8"))
    for item_id, url, title, hours in month["habits"]:
        times = [f"{day} {hour}" for day in range(1, DAYS + 1) for hour in hours]
        yield _visit(item_id, url, title, "Google-chrome", times)
    yield from (_visit(*visit) for visit in month["visits"])
    for item_id, app, when, text in month["clips"]:
        yield Record("clipboard", text, _seen("copied", app, when), id=item_id)
    for item_id, title, times, text in month["notes"]:
        seen, known_as = _seen("edited", "Notes", *times), {"noteId": item_id}
        yield Record("note", f"{title}\n\n{text}", seen, title=title, id=item_id, metadata=known_as)
    yield from map(_item, month["items"])
    for language, pages in month["encyclopaedia"].items():
        yield from _encyclopaedia(language, pages)
    yield from _other_browsing()


def fill(vault):
    """Returns the ids of what the gate stored."""
    outcomes = vault.gate.admit(list(map(Offer, records())), Arrival.LIVE)
    return {outcome.id for outcome in outcomes if outcome.id}
