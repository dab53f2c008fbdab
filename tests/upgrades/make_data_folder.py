"""Has a release write a data folder with something of every sort in it. Run once a release:

    PYTHONPATH=RELEASE/src python -m tests.upgrades.make_data_folder vaults/NAME.tar.gz

It needs the model (`scripts/fetch_model.py`), which stays out of the archive. Beside `data/`, the
archive has `export.json`: each item as that release exported it, under a name for its sort.
"""

import io
import json
import os
import sys
import tarfile
import tempfile
from contextlib import chdir
from itertools import count
from pathlib import Path
from unittest.mock import patch

from memex.vault.connections import approvals, clients, tokens

from memex import clock
from memex.ingest.file_offers import offer_bytes, offer_file
from memex.ingest.importing.original import translate
from memex.ingest.importing.shape import read_item
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting
from memex.settings import Settings
from memex.vault import Grant, Vault, keys, meaning
from memex.vault.results import Saved
from scripts.fetch_model import FOLDER as MODEL
from tests.support.documents import pdf_bytes, text_image
from tests.support.history import MORNING, ChromiumHistory
from tests.support.records import item, put
from tests.support.webserver import LOOPBACK, WebServer

# The clock while the folder is written. The tests set theirs by it, since tokens expire.
WRITTEN_AT = MORNING + 10 * clock.DAY
PAST_PAUSE = MORNING + 5 * clock.DAY
CLIENT, ISSUER = "sample-client", "https://memex.example"
KEYS = {"laptop": (("read", "write"), (), None), "reader": (("read",), ("note",), 90)}
RULES = {"app": "keeper", "domain": "bank.example", "path": "/private-papers", "pattern": r"ZQ-\d+"}

CLIP = "The ferry leaves pier nine at dawn"
FORGOTTEN = "a remark about walruses"
PAGE, PAGE_WITH_TEXT = "https://birds.example/herons", "https://birds.example/storks"
FORGOTTEN_VISIT = MORNING + 2 * clock.DAY
PDF = pdf_bytes(["A report on the valley.", "The moraine is on the second page."])
ARTICLE = "<title>Lighthouses</title><article><p>{}</p></article>".format(
    " ".join(f"In year {n} the keeper trimmed the paraffin lamp at dusk." for n in range(1, 13))
)


def token(name):
    return f"sample-{name}-".ljust(43, "0")


def clip(text, at, app="Terminal"):
    return Offer(Record("clipboard", text, [Sighting(at, "copied", app)]))


def note(note_id, title, text, at):
    metadata = {"noteId": note_id, "folder": "Notes"}
    seen = [Sighting(at, "edited", "Apple Notes")]
    return Offer(Record("note", f"{title}\n{text}", seen, title=title, metadata=metadata))


def file(folder, name, data, item_type, via):
    """Read from `folder`, but recorded under a path that is the same on every machine."""
    (path := folder / name).write_bytes(data)
    offer = offer_file(path, item_type, Sighting(MORNING, via))
    offer.record.file_path, offer.spool = f"/sample/{name}", [data]
    return offer


def history(path, *visits):
    browser = ChromiumHistory(path)
    for visit in visits:
        browser.visit(*visit)
    browser.db.close()


def _add_items(vault, folder):
    def admit(offer, arrival):
        return vault.await_reading(Saved.of(vault.gate.admit([offer], arrival)[0])).id

    with WebServer() as web:
        read_link = vault.await_reading(vault.save_text(web.add("/lighthouses", ARTICLE))).id
    copied = Sighting(MORNING, "copied", "Preview")
    image = offer_bytes(
        text_image(["Platform seven"]), "Copied image", "clipboard", copied, vault.gate.secrets()
    )
    old_note = read_item(item("note-1", "Packing list\nA compass", title="Packing list"))
    storks = {"title": "Storks", "sourceUrl": PAGE_WITH_TEXT}
    screenshot = text_image(["Invoice for the greenhouse"])
    upload = vault.save_upload(b"The orchard needs pruning in February.", "orchard.txt")
    history(
        folder / "History",
        (PAGE, "How herons fish", MORNING),
        (PAGE, "How herons fish", FORGOTTEN_VISIT),
    )
    vault.sync("history")
    return {
        "visited page": vault.recent(type="history").items[0].id,
        "visited page with text": put(
            vault, item("storks", "They nest on chimneys.", "history", days_ago=20, **storks)
        )[0].id,
        "clip": admit(clip(CLIP, MORNING), Arrival.LIVE),
        "copied image": admit(image, Arrival.LIVE),
        "shared text": vault.save_text("Feed the sourdough on Sundays", origin="phone").id,
        "redacted text": vault.save_text("The locker has the tag ZQ-4471 on it").id,
        "note": admit(note("n1", "Garden", "Plant the tulips", MORNING), Arrival.SYNCED),
        "carried-over note": admit(translate(old_note, folder), Arrival.IMPORTED),
        "file": admit(file(folder, "valley.pdf", PDF, "download", "downloaded"), Arrival.SYNCED),
        "screenshot": admit(
            file(folder, "Screenshot.png", screenshot, "screenshot", "captured"), Arrival.SYNCED
        ),
        "upload": vault.await_reading(upload).id,
        "waiting upload": vault.save_upload(b"The beehives move to the heather.", "bees.txt").id,
        "read link": read_link,
        "unread link": vault.save_text("About volcanoes https://rocks.example/basalt").id,
    }


def _forget(vault):
    vault.forget([vault.gate.admit([clip(FORGOTTEN, MORNING)], Arrival.LIVE)[0].id])
    after, before = (clock.to_iso(FORGOTTEN_VISIT + n * clock.HOUR) for n in (-1, 1))
    vault.owner.forget(vault.owner.preview(query="herons", after=after, before=before))


def _let_in(vault):
    for name, limits in KEYS.items():
        with patch.object(keys, "new_key", return_value=token(name)):
            keys.create_key(vault, name, *limits)
    parameters = {"redirect_uri": "https://assistant.example/callback"}
    registration = {"client_id": CLIENT, "redirect_uris": [parameters["redirect_uri"]]}
    clients.register(vault, CLIENT, registration, name="Assistant", secret=None, source=LOOPBACK)
    handle = approvals.begin(vault, CLIENT, ISSUER, parameters, LOOPBACK)
    [(_, typed)] = approvals.offer_codes(vault, Grant.limited(["read"], ["note"], None))
    with patch("secrets.token_urlsafe", side_effect=map(token, ("id", "code", "access", "renew"))):
        tokens.redeem(vault, approvals.approve(vault, handle, typed), CLIENT, ISSUER, ["read"])


def _fill(vault, folder):
    """Returns the export."""
    with patch.object(clock, "now", lambda: PAST_PAUSE):
        vault.owner.pause("1h")
    ids = _add_items(vault, folder)
    _forget(vault)
    for rule in RULES.items():
        vault.owner.add_rule(*rule)
    _let_in(vault)
    meaning.turn_on(vault, MODEL)
    vault.owner.pause()
    exported = {shape["id"]: shape for shape in map(json.loads, vault.owner.export())}
    for shape in exported.values():
        for name in ("blobUri", "thumbnailUri"):  # They say where the folder is.
            shape["metadata"].pop(name, None)
    return {sort: exported[item_id] for sort, item_id in ids.items()}


def write_data_folder(target):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = folder / "data"
        # The vault keeps the history's path as it is given, so it is given without the folder.
        settings = Settings(data, history_files=(Path("History"),), fetch_allow_hosts=(LOOPBACK,))
        with (
            chdir(folder),
            patch.dict(os.environ, HOME=name),
            patch.object(clock, "now", count(WRITTEN_AT).__next__),
            Vault.open(settings) as vault,
        ):
            files = {"export.json": json.dumps(_fill(vault, folder)).encode()}
            model = Path(meaning.status(vault)["modelFolder"])
        for path in sorted(data.rglob("*")):
            if path.is_file() and not path.is_relative_to(model):
                files[str(path.relative_to(folder))] = path.read_bytes()
        assert not any(name.encode() in content for content in files.values())
    with tarfile.open(target, "x:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o600
            archive.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    write_data_folder(Path(__file__).parent / sys.argv[1])
