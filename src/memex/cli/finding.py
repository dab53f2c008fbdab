"""Commands that read."""

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from memex import clock, presence
from memex.cli.common import (
    After,
    App,
    AsJson,
    Before,
    Has,
    Kind,
    Limit,
    Offset,
    Site,
    Via,
    When,
    open_vault,
)
from memex.cli.output import Piece, print_json, say, warn
from memex.model import LIST_ORDERS, SEARCH_ORDERS, Hit, Item, TimeRange
from memex.settings import Settings
from memex.text.display import (
    describe_range,
    describe_stretch,
    kind_of,
    label,
    lack_of,
    one_line,
    place,
    read_command,
    why_no_text,
    window,
)
from memex.vault import shapes
from memex.vault.status_text import digest_lines

_EXCERPT_CHARS = 240


def _mark(item: Item) -> str:
    return "" if item.has_text else f" · {lack_of(item)}"


def say_item(item: Item) -> None:
    seen = item.seen[0]
    state = "" if item.status == "ready" else f" · {item.status}"
    state += _mark(item)
    if item.times_seen > 1:
        state += f" · {item.times_seen:,} times since {clock.describe(item.created_at)}"
    say((label(item), "bold"))
    say(
        "  ",
        (item.id, "cyan"),
        (f" · {kind_of(item)} · {seen.via} {clock.describe(seen.at)}{state}", "dim"),
    )
    if where := item.address or item.file_path:
        say("  ", (one_line(where, 200), "dim"))


def _highlighted(text: str, words: Sequence[str]) -> list[Piece]:
    if not words:
        return [text]
    pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    parts = re.split(f"({pattern})", text, flags=re.IGNORECASE)
    return [(part, "yellow") if index % 2 else part for index, part in enumerate(parts)]


def _say_passages(hit: Hit) -> None:
    """The best one, and each other that shows a word not shown yet."""
    item, unseen = hit.item, set(hit.words)
    for rank, passage in enumerate(hit.passages):
        excerpt = " ".join(window(passage.text, passage.focus, _EXCERPT_CHARS).split())
        news = {word for word in unseen if word in excerpt.lower()}
        unseen -= news
        is_said = excerpt in (label(item), item.url, f"{item.title} {item.url}", "")
        if (news or not rank) and not is_said:
            where = place(passage.page, passage.seconds)
            say("  ", (f"{where}: " if where else "", "dim"), *_highlighted(excerpt, hit.words))


def _say_notes(span: TimeRange | None, gaps: Sequence[str]) -> None:
    if span:
        say((describe_range(span), "dim"))
    for gap in gaps:
        warn(gap)


def _say_nothing_found(message: str, settings: Settings) -> None:
    say(message)
    if not presence.find_daemon(settings.data_dir):
        warn("Memex is not running, so nothing new is captured. `memex run` starts it.")


def search(
    query: Annotated[list[str], typer.Argument(help='Words, a question or a "phrase".')],
    type: Kind = None,
    when: When = None,
    after: After = None,
    before: Before = None,
    limit: Limit = 5,
    offset: Offset = 0,
    as_json: AsJson = False,
    site: Site = None,
    app: App = None,
    via: Via = None,
    has: Has = None,
    order: Annotated[str | None, typer.Option(help=f"{', '.join(SEARCH_ORDERS)}.")] = None,
) -> None:
    """Search the vault."""
    with open_vault() as vault:
        text = " ".join(query)
        result = vault.search(
            text,
            type=type,
            when=when,
            after=after,
            before=before,
            limit=limit,
            offset=offset,
            order=order,
            site=site,
            app=app,
            via=via,
            has=has,
        )
    if as_json:
        print_json(shapes.search(result, vault.assets))
        return
    _say_notes(result.range, result.gaps)
    for typed, fixed in result.corrections.items():
        say((f'Searched for "{fixed}" instead of "{typed}".', "dim"))
    if result.unmatched and result.hits and result.hits[0].item.id not in result.by_meaning:
        warn(f"Not in any result: {', '.join(result.unmatched)}.")
    for rank, hit in enumerate(result.hits):
        say_item(hit.item)
        if is_weak := hit.item.id in result.weak:
            say(("  a weak match", "dim"))
        elif hit.item.id in result.by_meaning:
            say(("  found by meaning", "dim"))
        if not (is_weak and rank):
            _say_passages(hit)
        say()
    if not result.hits:
        listing = "".join(
            f" `memex recent --type {kind}` lists the newest." for kind in result.kinds[:1]
        )
        _say_nothing_found(f"No results.{listing}", vault.settings)


def recent(
    type: Kind = None,
    when: When = None,
    after: After = None,
    before: Before = None,
    limit: Limit = 10,
    offset: Offset = 0,
    as_json: AsJson = False,
    site: Site = None,
    app: App = None,
    via: Via = None,
    has: Has = None,
    order: Annotated[str | None, typer.Option(help=f"{', '.join(LIST_ORDERS)}.")] = None,
) -> None:
    """List the newest items."""
    with open_vault() as vault:
        result = vault.recent(
            type=type,
            when=when,
            after=after,
            before=before,
            limit=limit,
            offset=offset,
            order=order,
            site=site,
            app=app,
            via=via,
            has=has,
        )
    if as_json:
        print_json(shapes.listing(result, vault.assets))
        return
    _say_notes(result.range, result.gaps)
    for item in result.items:
        say_item(item)
    if not result.items:
        _say_nothing_found("No items.", vault.settings)


def show(
    item_id: Annotated[str, typer.Argument(metavar="ID", help="An item's id.")],
    as_json: AsJson = False,
) -> None:
    """Print one item, whole."""
    with open_vault() as vault:
        item = vault.get(item_id)
    if as_json:
        print_json(shapes.one(item, vault.assets))
        return
    say_item(item)
    if item.reason:
        say("  ", (item.reason, "yellow"))
    if not item.has_text:
        say("  ", (why_no_text(item, read_command(item, vault.settings.fetch_links)), "yellow"))
    if item.pictures and vault.assets.are_sealed:
        say("  ", ("Its picture is encrypted; `memex open` shows it.", "dim"))
    elif item.pictures:
        say("  ", (vault.assets.picture(item.key).as_uri(), "dim"))
    if item.times_seen > 1 or item.seen[0].origin:
        for at, via, origin in item.seen[:20]:
            say((f"  {via} {clock.describe(at)}" + (f" ({origin})" if origin else ""), "dim"))
    say("\n", *filter(None, [item.summary and f"{item.summary}\n\n", item.content]))


def timeline(
    when: When = None,
    after: After = None,
    before: Before = None,
    around: Annotated[str | None, typer.Option(help="Around this item's last sighting.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    type: Kind = None,
    site: Site = None,
    app: App = None,
    via: Via = None,
    has: Has = None,
) -> None:
    """Show what you did at a time; today, if none is given."""
    with open_vault() as vault:
        result = vault.timeline(
            when=when,
            after=after,
            before=before,
            around=around,
            limit=limit,
            type=type,
            site=site,
            app=app,
            via=via,
            has=has,
        )
    if as_json:
        print_json(shapes.timeline(result, vault.assets))
        return
    _say_notes(result.range, result.gaps)
    if result.habits:
        say(("As usual: ", "bold"), ", ".join(f"{label(i, 40)} ({n:,})" for i, n in result.habits))
    for session in result.timeline.sessions:
        say((f"\n{describe_stretch(session.first, session.last)}", "bold"))
        for item, seen in session.entries:
            time = f"  {clock.to_local(seen.at):%H:%M} {seen.via:<10} "
            say((time, "dim"), label(item), (_mark(item), "dim"), " ", (item.id, "cyan"))
    if result.timeline.omitted:
        say(f"\n{result.timeline.omitted:,} more are not listed.")
    elif not (result.timeline.sessions or result.habits):
        _say_nothing_found("Nothing was captured then.", vault.settings)


def digest(
    type: Kind = None,
    when: When = None,
    after: After = None,
    before: Before = None,
    site: Site = None,
    app: App = None,
    via: Via = None,
    has: Has = None,
    as_json: AsJson = False,
) -> None:
    """Sum up a time: totals, sites, apps and topics. The past week, if none is given."""
    with open_vault() as vault:
        result = vault.digest(
            type=type, when=when, after=after, before=before, site=site, app=app, via=via, has=has
        )
    if as_json:
        print_json(shapes.digest(result, vault.assets))
        return
    _say_notes(result.range, result.gaps)
    for line in digest_lines(result, lambda item: f"{label(item, 70)}  {item.id}"):
        say(line)
