"""Fills a vault with the invented weeks in `demo_items.toml`, through the real gate."""

import tomllib
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from secrets import token_hex

from PIL import Image, ImageDraw, ImageFont

from memex import clock
from memex.extract.pixels import picture
from memex.ingest.offers import Arrival, Offer
from memex.model import Json, Mark, Picture, Record, Sighting, link_text
from memex.vault import Grant, Vault

_SIZE = (960, 600)
_WINDOW = (48, 44, 912, 556)
_LEFT, _BASE = 92, 516


def _bars(draw: ImageDraw.ImageDraw, percentages: Sequence[int], top: int, colour: str) -> None:
    step = (_SIZE[0] - 2 * _LEFT) // len(percentages)
    for place, percentage in enumerate(percentages):
        left, height = _LEFT + place * step, (_BASE - top) * percentage // 100
        draw.rounded_rectangle((left, _BASE - height, left + step - 16, _BASE), 6, colour)


def draw_screenshot(
    text: str, colour: str, dark: bool = False, bars: Sequence[int] = ()
) -> Picture:
    """A window on a coloured desktop. The first line is its heading; the font has only ASCII."""
    paper, ink = ("#1d2027", "#e3e6ec") if dark else ("#ffffff", "#22252b")
    image = Image.new("RGB", _SIZE, colour)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(_WINDOW, 18, paper)
    for place, light in enumerate(("#ec6a5e", "#f4bf4f", "#61c554")):
        draw.circle((80 + 28 * place, 74), 8, light)
    heading, *lines = text.splitlines()
    draw.text((_LEFT, 116), heading, colour, ImageFont.load_default(42))
    font, top = ImageFont.load_default(27), 192
    for line in lines:
        draw.text((_LEFT, top), line, ink, font)
        top += 46
    if bars:
        _bars(draw, bars, top + 12, colour)
    return picture(image)


_ITEMS = Path(__file__).with_name("demo_items.toml")


def _instant(ago: str) -> int:
    """`25` is so many minutes ago, and `3 14:20` three days ago at that time."""
    days, _, time_of_day = ago.partition(" ")
    if not time_of_day:
        return clock.now() - int(ago) * clock.MINUTE
    day = date.today() - timedelta(days=int(days))
    return clock.from_datetime(datetime.combine(day, time.fromisoformat(time_of_day)))


def _item(entry: Json) -> Offer:
    seen = [Sighting(_instant(ago), *how) for ago, *how in entry["seen"]]
    record = Record(
        entry["type"],
        entry.get("text", "").strip(),
        seen,
        subtype=entry.get("subtype", "text"),
        title=entry.get("title"),
        url=entry.get("url"),
    )
    for page, text in enumerate(entry.get("pages", ()), 1):
        record.marks.append(Mark(len(record.content), page))
        record.content += text.strip() + "\n\n"
    if "window" not in entry:
        return Offer(record)
    return Offer(record, pictures=[draw_screenshot(record.content, **entry["window"])])


def _visit(url: str, title: str, times: list[str]) -> Offer:
    seen = [Sighting(_instant(ago), "visited", "Firefox") for ago in times]
    return Offer(Record("history", link_text(url, title), seen, "link", title, url=url))


def _with_secrets() -> list[Offer]:
    """One clip that the filter refuses and one note that it redacts. The token is random."""
    token = f"ghp_{token_hex(18)}"
    note = (
        f"The release job reads its GitHub token from the runner: {token}\n"
        "Tag the commit, wait for the green build, then publish the changelog."
    )
    edited = Sighting(_instant("5 16:40"), "edited", "Notes")
    return [
        Offer(Record("clipboard", token, [Sighting(clock.now(), "copied", "Terminal")])),
        Offer(Record("note", note, [edited], title="How to cut a release")),
    ]


def fill(vault: Vault) -> None:
    invented = tomllib.loads(_ITEMS.read_text("utf-8"))
    offers = [_item(entry) for entry in invented["items"]]
    offers += [_visit(*entry) for entry in invented["visits"]]
    vault.gate.admit(offers + _with_secrets(), Arrival.LIVE)
    vault.owner.add_rule("domain", "bank.example.com")
    assistant = vault.as_client(Grant("Demo assistant"), "search_vault")
    for query in invented["asked"]:
        assistant.search(query, limit=3)
