"""Gives waiting passages their vectors. The text is read back from the vault, so past the gate."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

import apsw

from memex.advance import Advance
from memex.meaning.process import ModelProcess
from memex.private_files import try_lock
from memex.store import index, items, vectors
from memex.store.database import Database
from memex.store.opening import explain

_LOCK = "embedding.lock"
# A batch is about two seconds' work, which is all that an interruption loses.
_BATCH_PASSAGES, _BATCH_CHARS = 128, 48_000
_TITLE_CHARS = 200


def _text_to_embed(sql: apsw.Connection, passage_id: int) -> str:
    """The passage under its item's title, which often says what it is about."""
    key = index.key_of(passage_id)
    item = items.load(sql, key, chars=0, seen=0)
    assert item is not None
    place = index.place_of(sql, passage_id)
    text = items.read_text(sql, key, place.byte_start, place.byte_length).strip()
    title = (item.title or "")[:_TITLE_CHARS]
    if title and item.url:
        # An address costs many tokens and blurs the title. Search by words has it.
        text = text.removesuffix(item.url).strip()
    return text if text.startswith(title) else f"{title}\n{text}".strip()


def _next_batch(sql: apsw.Connection) -> dict[int, str]:
    texts, chars = {}, 0
    for ticket, passage_id in vectors.next_waiting(sql, _BATCH_PASSAGES):
        texts[ticket] = _text_to_embed(sql, passage_id)
        if (chars := chars + len(texts[ticket])) >= _BATCH_CHARS:
            break
    return texts


def _embed_batch(database: Database, model: ModelProcess) -> int:
    """Returns how many passages were dealt with."""
    with database.read() as sql:
        texts = _next_batch(sql)
    if texts:
        # Bare numbers and signs mean nothing, and would be near to any short question.
        worded = {ticket: text for ticket, text in texts.items() if any(map(str.isalpha, text))}
        # The longest first, so that the threads finish together.
        tickets = sorted(worded, key=lambda ticket: -len(worded[ticket]))
        made = dict(zip(tickets, model.embed([worded[t] for t in tickets]), strict=True))
        with database.write() as tx:
            vectors.store(tx, ((ticket, made.get(ticket)) for ticket in texts))
    return len(texts)


@contextmanager
def _turn_to_embed(database: Database) -> Iterator[bool]:
    """False while another program is at it: two would only do the same work twice."""
    path = database.path.with_name(_LOCK)
    try:
        path.touch(0o600)
        lock = path.open("rb")
    except OSError as error:
        raise explain(error, path) from None
    with lock:
        yield try_lock(lock.fileno(), fcntl.LOCK_EX)


def embed_waiting(database: Database, model: ModelProcess, advance: Advance) -> bool:
    """Until nothing waits. False if another program is doing so already."""
    with _turn_to_embed(database) as is_ours:
        while is_ours and (count := _embed_batch(database, model)):
            advance(count)
    return is_ours
