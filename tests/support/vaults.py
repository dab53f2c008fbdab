"""Short ways to put things into a vault as its sources do, and to see what it holds."""

import json
from dataclasses import replace

from memex import clock
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting
from memex.sources.files import listing
from memex.vault import Vault
from tests.privacy.fakes import fill
from tests.support.program import files_holding

TOKEN = fill("«ghp_+alnum:36»")[0]
OTHER_TOKEN = fill("«ghp_+alnum:36»", seed=1)[0]


def ago(**spans):
    """`ago(days=2, minutes=5)`"""
    units = {"days": clock.DAY, "minutes": clock.MINUTE}
    return clock.now() - sum(units[unit] * count for unit, count in spans.items())


def admit(vault, record, arrival=Arrival.SYNCED):
    return vault.gate.admit([Offer(record)], arrival)[0]


def copy(vault, text, at=None, app=None):
    seen = Sighting(at or clock.now(), "copied", app)
    return admit(vault, Record("clipboard", text, [seen]), Arrival.LIVE)


def visit(vault, url, title="A page", at=None):
    seen = Sighting(at or clock.now(), "visited", "Chrome")
    return admit(vault, Record("history", f"{title}\n{url}", [seen], "link", title, url=url))


def note(vault, note_id, text, at=None, **metadata):
    seen = Sighting(at or clock.now(), "edited")
    title = text.partition("\n")[0]
    metadata["noteId"] = note_id
    return admit(vault, Record("note", text, [seen], title=title, metadata=metadata))


def found(vault, query, **filters):
    return [hit.item for hit in vault.search(query, **filters).hits]


def everything(vault):
    return [vault.get(item.id) for item in vault.recent(limit=100).items]


def traces(vault, text):
    return files_holding(vault.settings.data_dir, text)


def with_settings(vault, **changes):
    """The same vault, opened anew with other settings."""
    return Vault.open(replace(vault.settings, **changes))


def write_lines(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path


def settle_at_once(monkeypatch):
    """A file counts as complete as soon as it is written."""
    for name in ("SETTLE", "SETTLE_EMPTY", "SETTLE_SUBFOLDER"):
        monkeypatch.setattr(listing, name, 0)
