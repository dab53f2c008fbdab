"""The JSON of the list: its rows, the counts and the chart beside them, and forgetting some."""

from memex.errors import InvalidInput
from memex.filters import Filters
from memex.model import Json
from memex.text.display import counted_are, label
from memex.vault import Vault, browsing, shapes
from memex.web import rows
from memex.web.arguments import Arguments

_ROWS = 40


def _filters(given: Arguments) -> Json:
    names = ("type", "when", "after", "before", *Filters.__annotations__)
    return {name: given.text(name) or None for name in names}


def items(vault: Vault, given: Arguments) -> Json:
    """Search results, or with no query a list.

    The next page is the best of those that are not `shown`. Unlike an offset, that skips nothing
    when items come, go or change places meanwhile.
    """
    query, kind, order = given.text("q"), given.text("type"), given.text("order") or None
    filters, shown = _filters(given), set(given.numbers("shown"))
    page: Json = {"limit": _ROWS, "offset": given.number("offset"), "without": shown}
    if query.strip():
        result = vault.search(query, order=order, **page, **filters)
        found = [hit.item for hit in result.hits]
        made = [
            rows.found(vault, hit, kind, result.range) | {"query": query} for hit in result.hits
        ]
        gaps, corrections = result.gaps, result.corrections
    else:
        listed = vault.recent(order=order, **page, **filters)
        found = listed.items
        made = [rows.listed(vault, item, kind, listed.range) for item in found]
        gaps, corrections = listed.gaps, {}
    if order in ("oldest", "most_seen"):
        browsing.load_sightings(vault, found, filters)
    for row, item in zip(made, found, strict=True):
        row.update(key=item.key, seen=shapes.sighting(item.seen[-1 if order == "oldest" else 0]))
        if order == "most_seen":
            row["timesSeen"] = len(item.seen)
    is_cut = bool(query.strip()) and len(shown) + len(made) >= browsing.MAX_RESULTS
    more = len(made) == _ROWS and not is_cut
    return {"rows": made, "more": more, "isCut": is_cut, "gaps": gaps, "corrections": corrections}


def counts(vault: Vault, given: Arguments) -> Json:
    facets = given.text("of").split(",")
    return {"counts": browsing.counts(vault, facets, given.text("q"), _filters(given))}


def activity(vault: Vault, given: Arguments) -> Json:
    if len(edges := sorted(given.numbers("edges"))) < 2:
        raise InvalidInput("edges must be two instants or more.")
    return {"bars": browsing.activity(vault, edges, _filters(given))}


def digest(vault: Vault, given: Arguments) -> Json:
    result = vault.digest(**_filters(given))
    named = [item for topic in result.digest.topics for item in topic.items]
    named += [item for item, _ in result.digest.most_seen]
    return shapes.digest(result, vault.assets) | {"labels": {i.id: label(i) for i in named}}


def preview_forgetting(vault: Vault, given: Arguments) -> Json:
    """How many of these items' sightings pass the filters, and how many do not."""
    going = vault.owner.preview(ids=given.texts("ids"), **_filters(given)).doomed.items
    matching = others = staying = 0
    for item in vault.owner.previews(given.texts("ids")):
        lost = going.get(item.key, ())
        count = item.times_seen if lost is None else len(lost)
        matching, others = matching + count, others + item.times_seen - count
        staying += count < item.times_seen
    return {"matching": matching, "others": others, "staying": staying}


def forget(vault: Vault, given: Arguments) -> Json:
    """With filters, only the sightings that pass. A row that has gone already stops nothing."""
    ids = set(given.texts("ids"))
    preview = vault.owner.preview(ids=ids, **_filters(given))
    reply = shapes.removal(vault.owner.forget(preview))
    if gone := len(ids) - preview.count:
        reply["message"] += f" {counted_are(gone, 'row')} out of date, with nothing left to forget."
    return reply
