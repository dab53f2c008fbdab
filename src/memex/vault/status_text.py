"""A status and a digest as lines of plain text, for the terminal and for assistants alike."""

from collections.abc import Callable, Iterator

from memex import clock
from memex.model import Item, Json
from memex.text.display import counted, one_line
from memex.text.times import parse_instant
from memex.vault.results import DigestResult

RESTART = "`memex service install` restarts the service; otherwise `memex stop`, then `memex run`."
OLD_SETTINGS = f"The daemon has not read the settings since they were changed. {RESTART}"


def _when(iso: str) -> str:
    return clock.describe(parse_instant(iso))


def _counts(counts: dict[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{count:,} {name}" for name, count in ranked if count)


def _daemon(daemon: Json) -> Iterator[str]:
    if not daemon["running"]:
        yield "Daemon: not running, so nothing is being captured. Start it with `memex run`."
        return
    details = [f"process {daemon['pid']}" if "pid" in daemon else "", daemon.get("url")]
    yield ", ".join(filter(None, ["Daemon: running", *details]))
    for part, trouble in daemon.get("trouble", {}).items():
        yield f"{part}: {trouble}"


def _source(source: Json) -> str:
    line = f"  {source['name']}: {source['state']}"
    if source["state"] == "failing":
        line += f" since {_when(source['since'])}"
    if source["lastSuccess"]:
        line += f" (last success {_when(source['lastSuccess'])})"
    return line + (f". {source['message']}" if source["message"] else "")


def _extension(extension: Json) -> str:
    if not extension["written"]:
        return "Extension: not set up. `memex extension` remembers the text of pages that you read."
    last = [f"{browser} {_when(at)}" for browser, at in extension["lastDelivery"].items()]
    if not last:
        return "Extension: no browser has delivered a page yet."
    return f"Extension: last delivery from {'; '.join(last)}"


def status_lines(status: Json) -> Iterator[str]:
    by_type = _counts(status["byType"])
    yield f"Items: {status['total']:,}" + (f" ({by_type})" if by_type else "")
    if limits := status.get("limits"):
        days = f" from the last {counted(limits['days'], 'day')}" if limits["days"] else ""
        yield f"This client sees only {' and '.join(limits['types']) or 'items'}{days}."
    if "dataDir" in status:
        encrypted = ", encrypted" if status.get("encrypted") else ""
        yield f"Vault: {status['dataDir']}, {status['bytes'] / 1e6:,.1f} MB{encrypted}"
    yield from _daemon(status["daemon"])
    if status.get("needsRestart") and not status["daemon"].get("restarts"):
        yield OLD_SETTINGS
    if tunnel := status.get("tunnel"):
        yield f"Tunnel: open at {tunnel}"
    if pause := status["paused"]:
        until = _when(pause["until"]) if pause["until"] else "`memex resume`"
        yield f"Paused: since {_when(pause['since'])}, until {until}"
    if status["waiting"]:
        yield f"Waiting to be read: {status['waiting']:,}"
    for item in status.get("putOff", ()):
        yield f"  {one_line(item['id'], 60)} is tried again later: {one_line(item['reason'], 200)}"
    yield from status.get("chores", ())
    yield "Sources:" if status["sources"] else "Sources: none has run yet."
    yield from map(_source, status["sources"])
    if "extension" in status:
        yield _extension(status["extension"])
    clips = status["clipboard"]
    if clips["kept"] or clips["collapsed"]:
        yield f"Copies: {clips['kept']:,} kept, {clips['collapsed']:,} repeats collapsed"
    if status["skipped"]:
        yield f"Skipped: {_counts(status['skipped'])}"
    if status["redacted"]:
        yield f"Redacted: {_counts(status['redacted'])}"
    if rules := status.get("exclusions"):
        yield "Excluded: " + ", ".join(f"{rule['kind']} {rule['value']}" for rule in rules)
    if status["erasurePending"]:
        yield "Forgotten text is not erased yet: another program is still reading the vault."
    if leftovers := status.get("leftovers"):
        yield (
            f"The TypeScript Memex's files still hold all of its old text: {', '.join(leftovers)}. "
            "Delete them when you no longer need them; a full `memex purge` does too."
        )


def digest_lines(result: DigestResult, named: Callable[[Item], str]) -> Iterator[str]:
    found = result.digest
    by_type = _counts(found.by_type)
    yield f"Items: {sum(found.by_type.values()):,}" + (f" ({by_type})" if by_type else "")
    for heading, counts in (("Sites, by visits", found.sites), ("Apps", found.apps)):
        if counts:
            yield f"{heading}: " + ", ".join(f"{one_line(name, 40)} {n:,}" for name, n in counts)
    if found.most_seen:
        yield "Most seen:"
        yield from (f"  {times:,} times: {named(item)}" for item, times in found.most_seen)
    for words, size, examples in found.topics:
        yield f"Topic: {one_line(', '.join(words), 80)} ({counted(size, 'item')})"
        yield from (f"  {item.type}: {named(item)}" for item in examples)
