"""The JSON that every interface gives."""

import base64
from collections.abc import Mapping, Sequence

from memex import clock
from memex.ingest.forgetting import Removal
from memex.ingest.importing.files import ImportReport
from memex.ingest.importing.shape import ITEM, SIGHTING, schema_of, write, write_item
from memex.ingest.sync.report import Report
from memex.model import Hit, Item, Json, Passage, Sighting, TimeRange
from memex.store.assets import Assets
from memex.store.progress import STATES
from memex.vault.results import DigestResult, Fetched, Listing, Saved, SearchResult, TimelineResult

ITEM_SCHEMA, SIGHTING_SCHEMA = schema_of(ITEM), schema_of(SIGHTING)
STATE_SCHEMA = {"type": "string", "enum": list(STATES)}

_REPORTED = (
    *("source", "type", "state", "message"),
    *("added", "updated", "removed", "skipped", "unreadable", "left"),
)


def _present(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def instant(at: int | None) -> str | None:
    return None if at is None else clock.to_iso(at)


def time_range(span: TimeRange | None) -> Json | None:
    return None if span is None else {"after": instant(span.after), "before": instant(span.before)}


def sighting(seen: Sighting) -> Json:
    return write(SIGHTING, seen)


def item(found: Item, assets: Assets) -> Json:
    shape = write_item(found)
    metadata = shape["metadata"]
    if found.url:
        metadata["sourceUrl"] = found.address
    if found.pictures and assets.are_sealed:
        metadata["pictureCount"] = found.pictures
    elif found.pictures:
        metadata["blobUri"] = assets.picture(found.key).as_uri()
        metadata["thumbnailUri"] = assets.picture(found.key, thumbnail=True).as_uri()
        if found.type == "download" and found.subtype != "image":
            paths = [str(assets.picture(found.key, n)) for n in range(found.pictures)]
            metadata["localMediaPaths"] = paths
    return shape


def exported(found: Item, assets: Assets) -> Json:
    """An item with all that another vault needs to hold it as this one does."""
    shape = item(found, assets)
    if found.url:  # With its anchor, an import could take it for another page.
        shape["metadata"]["sourceUrl"] = found.url
    if found.marks:
        shape["marks"] = [_present(**mark._asdict()) for mark in found.marks]
    if pictures := found.pictures and assets.read_pictures(found.key)[: found.pictures]:
        shape["pictures"] = [
            {name: base64.b64encode(data).decode() for name, data in picture._asdict().items()}
            for picture in pictures
        ]
    return shape


def _passage(passage: Passage) -> Json:
    return _present(
        text=passage.text,
        offset=passage.offset,
        matchOffset=passage.offset + passage.focus if passage.focus else None,
        page=passage.page,
        seconds=passage.seconds,
    )


def _hit(hit: Hit, assets: Assets) -> Json:
    return {
        "asset": item(hit.item, assets),
        "score": round(hit.score, 6),
        "passages": list(map(_passage, hit.passages)),
        "words": hit.words,
    }


def search(result: SearchResult, assets: Assets) -> Json:
    return {
        "ok": True,
        "results": [
            _hit(hit, assets) | _present(weak=hit.item.id in result.weak or None)
            for hit in result.hits
        ],
        "range": time_range(result.range),
        "gaps": result.gaps,
        "corrections": result.corrections,
        "unmatched": list(result.unmatched),
    }


def listing(result: Listing, assets: Assets) -> Json:
    return {
        "ok": True,
        "assets": [item(found, assets) for found in result.items],
        "range": time_range(result.range),
        "gaps": result.gaps,
    }


def one(found: Item, assets: Assets) -> Json:
    return {"ok": True, "asset": item(found, assets)}


def _with_times(counted: Sequence[tuple[Item, int]], assets: Assets) -> list[Json]:
    return [{"asset": item(found, assets), "times": times} for found, times in counted]


def digest(result: DigestResult, assets: Assets) -> Json:
    found = result.digest
    return {
        "ok": True,
        "range": time_range(result.range),
        "total": sum(found.by_type.values()),
        "byType": found.by_type,
        "sites": [{"site": site, "visits": visits} for site, visits in found.sites],
        "apps": [{"app": app, "count": count} for app, count in found.apps],
        "mostSeen": _with_times(found.most_seen, assets),
        "topics": [
            {"words": words, "count": size, "assets": [item(each, assets) for each in examples]}
            for words, size, examples in found.topics
        ],
        "gaps": result.gaps,
    }


def timeline(result: TimelineResult, assets: Assets) -> Json:
    sessions = [
        {
            "first": instant(session.first),
            "last": instant(session.last),
            "counts": session.counts,
            "entries": [
                sighting(entry.sighting) | {"asset": item(entry.item, assets)}
                for entry in session.entries
            ],
        }
        for session in result.timeline.sessions
    ]
    return {
        "ok": True,
        "sessions": sessions,
        "omitted": result.timeline.omitted,
        "habits": _with_times(result.habits, assets),
        "range": time_range(result.range),
        "gaps": result.gaps,
    }


def saved(result: Saved) -> Json:
    return _present(ok=result.ok, id=result.id, message=result.message)


def saved_together(saves: list[Saved]) -> Json:
    """The first one's shape. If there are more, it sums them up and lists them."""
    if len(saves) == 1:
        return saved(saves[0])
    refusals = [each.message for each in saves if not each.ok]
    summary = f"Saved {len(saves) - len(refusals)} of {len(saves)}."
    return saved(saves[0]) | {
        "ok": not refusals,
        "message": " ".join([summary, *dict.fromkeys(refusals)]),
        "saves": list(map(saved, saves)),
    }


def fetched(result: Fetched) -> Json:
    return {"ok": result.ok, "id": result.id, "message": result.message}


def removal(result: Removal, labels: Mapping[str, str] | None = None) -> Json:
    return {
        "ok": True,
        "deleted": result.items,
        "trimmed": result.trimmed,
        "erased": result.erased,
        "message": result.describe(),
    } | _present(items=[{"id": i, "label": text} for i, text in labels.items()] if labels else None)


def synced(reports: list[Report]) -> Json:
    sources = [
        {name: getattr(report, name) for name in _REPORTED} | {"waiting": len(report.queued)}
        for report in reports
    ]
    message = "\n".join(report.describe() for report in reports)
    if all_went_well(reports):
        return {"ok": True, "sources": sources, "message": message}
    return {"ok": False, "sources": sources, "error": message}


def all_went_well(reports: list[Report]) -> bool:
    """Nothing failed, and there was something to read."""
    states = {report.state for report in reports}
    return "ok" in states and "failing" not in states


def imported(report: ImportReport) -> Json:
    return {
        "ok": not report.failed,
        "added": report.counts.added,
        "updated": report.counts.updated,
        "known": report.known,
        "leftOut": report.left_out,
        "empty": report.empty,
        "failed": report.failed,
        "errors": report.errors,
        "message": report.describe(),
    }
