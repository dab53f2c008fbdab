"""The clipboard as a source: which copies are taken, and in what form."""

import codecs
import queue
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import unquote

from memex.desktop.clipboard import open_clipboard
from memex.desktop.clipboard.base import Clipboard, NoAnswer, Offer, Replaced
from memex.desktop.clipboard.formats import (
    CONCEALED_TYPES,
    FILE_TYPES,
    ICON_MARKERS,
    IMAGE_TYPES,
    SOURCE_URL_TYPES,
    TEXT_TYPES,
    TRANSIENT_TYPES,
    is_password_manager,
    is_password_page,
)
from memex.errors import SourceUnavailable
from memex.text.decoding import decode_text

__all__ = ["Clip", "Skipped", "read_text", "watch_clipboard", "write_text"]

MAX_TEXT_BYTES = 1_000_000
MAX_IMAGE_BYTES = 32_000_000
MAX_WAITING_BYTES = 64_000_000

_MAX_URL_BYTES = 8192
_STOP_CHECK = 0.4
_READER_STOP_CHECK = 2.0
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)


@dataclass(frozen=True)
class Clip:
    """A copied text or image file. `cut` says that the text went on past the limit."""

    text: str | None = field(default=None, repr=False)
    image: bytes | None = field(default=None, repr=False)
    app: str | None = None
    source_url: str | None = field(default=None, repr=False)
    cut: bool = False
    # `app`, and the others that it may have come from, such as the one with the focus.
    apps: Sequence[str] = field(default=(), compare=False, kw_only=True)


@dataclass(frozen=True)
class Skipped:
    """A copy that was not taken. The reason is a fixed phrase, fit for a log."""

    reason: str


def watch_clipboard(
    stop: threading.Event, on_ready: Callable[[str | None], None]
) -> Iterator[Clip | Skipped]:
    """Yield each copy made after `on_ready`, which is told if watching is limited, until `stop`."""
    clipboard = open_clipboard()
    reader = _Reader(clipboard)
    reader.start()
    try:
        on_ready(clipboard.note)
        while not stop.is_set():
            if result := reader.take(_STOP_CHECK):
                yield result
    finally:
        reader.dismissed.set()


def read_text() -> str | None:
    """The text on the clipboard, or None if it is empty.

    Raises SourceUnavailable for what `write_text` could not put back: an image, a cut text, or a
    password, which would come back without its marker.
    """
    with closing(open_clipboard()) as clipboard:
        offer = clipboard.current()
        result = _judge(offer) if offer else Skipped("empty")
    if result == Skipped("empty"):
        return None
    if isinstance(result, Clip) and result.text is not None and not result.cut:
        return result.text
    reason = result.reason if isinstance(result, Skipped) else "an image or a very long text"
    raise SourceUnavailable(
        f"The clipboard holds no ordinary text ({reason}). Copy some text first."
    )


def write_text(text: str) -> None:
    """Copy text. On Linux, xclip or wl-copy stays behind to hold it until the next copy."""
    with closing(open_clipboard()) as clipboard:
        clipboard.write_text(text)


class _Reader(threading.Thread):
    """Reads each copy at once, since it may be gone by the time the last one is saved."""

    def __init__(self, clipboard: Clipboard) -> None:
        super().__init__(name="clipboard-reader", daemon=True)
        self.dismissed = threading.Event()
        self._clipboard = clipboard
        self._results: queue.SimpleQueue[Clip | Skipped | Exception] = queue.SimpleQueue()
        # Each is written by one thread only.
        self._bytes_read = self._bytes_taken = 0

    def run(self) -> None:
        try:
            with closing(self._clipboard):
                while not self.dismissed.is_set():
                    offer = self._clipboard.next_offer(_READER_STOP_CHECK)
                    if offer and not self.dismissed.is_set():
                        self._put(_judge(offer))
        except Exception as error:
            self._results.put(error)

    def take(self, timeout: float) -> Clip | Skipped | None:
        try:
            result = self._results.get(timeout=timeout)
        except queue.Empty:
            return None
        if isinstance(result, Exception):
            raise result
        self._bytes_taken += _size(result)
        return result

    def _put(self, result: Clip | Skipped) -> None:
        if self._bytes_read - self._bytes_taken + _size(result) > MAX_WAITING_BYTES:
            result = Skipped("too much at once")
        self._bytes_read += _size(result)
        self._results.put(result)


def _size(result: Clip | Skipped) -> int:
    return len(result.text or result.image or "") if isinstance(result, Clip) else 0


def _judge(offer: Offer) -> Clip | Skipped:
    """No content is asked for until every check has passed."""
    failure = "concealment check failed"
    try:
        types = {name.lower(): name for name in offer.types()}
        if not CONCEALED_TYPES.isdisjoint(types):
            return Skipped("concealed")
        if not TRANSIENT_TYPES.isdisjoint(types):
            return Skipped("transient")
        apps = offer.apps()
        url_type = _first(SOURCE_URL_TYPES, types)
        page = _read_url(offer, url_type)
        if any(map(is_password_manager, apps)) or is_password_page(page):
            return Skipped("password manager")
        failure = "no answer"
        source_url = page if _WEB_ADDRESS.fullmatch(page) else None
        return _read_content(offer, types, apps, source_url)
    except NoAnswer:
        return Skipped(failure)
    except Replaced:
        return Skipped("replaced")


def _read_content(
    offer: Offer, types: dict[str, str], apps: Sequence[str], source_url: str | None
) -> Clip | Skipped:
    app = apps[0] if apps else None
    text_type, image_type = _first(TEXT_TYPES, types), _first(IMAGE_TYPES, types)
    file_type = _first(FILE_TYPES, types)
    # A file manager adds the file's icon. A screenshot tool adds the picture, and not only as TIFF.
    if file_type and (image_type == "public.tiff" or _first(ICON_MARKERS, types)):
        image_type = None
    data = offer.read(text_type, MAX_TEXT_BYTES + 1) if text_type else b""
    cut = len(data) > MAX_TEXT_BYTES
    text = _decode(data[:MAX_TEXT_BYTES], text_type or "", cut).rstrip("\0")
    words = text.strip()
    address = words if _WEB_ADDRESS.fullmatch(words) else None
    # Spreadsheets add a picture of the text; browsers add the address of the picture.
    if image_type and (not words or address or _names_file(offer, file_type, words)):
        image = offer.read(image_type, MAX_IMAGE_BYTES + 1)
        if len(image) > MAX_IMAGE_BYTES:
            return Skipped("too large")
        if image:
            return Clip(image=image, app=app, source_url=source_url or address, apps=apps)
    if "\0" in text or not text_type:
        return Skipped("not text or an image")
    if not words:
        return Skipped("empty")
    return Clip(_drop_last_word(text) if cut else text, None, app, source_url, cut, apps=apps)


def _names_file(offer: Offer, file_type: str | None, words: str) -> bool:
    return unquote(_read_url(offer, file_type)).endswith(unquote(words))


def _first(wanted: Sequence[str], types: dict[str, str]) -> str | None:
    return next((types[name] for name in wanted if name in types), None)


def _read_url(offer: Offer, url_type: str | None) -> str:
    """Firefox gives UTF-16, which for an address is ASCII among zeros."""
    data = offer.read(url_type, _MAX_URL_BYTES) if url_type else b""
    return data.replace(b"\0", b"").decode(errors="ignore").strip()


def _decode(data: bytes, text_type: str, cut: bool) -> str:
    if text_type.lower() in ("text/plain", "string"):  # Every other format is UTF-8.
        return decode_text(data)
    return codecs.getincrementaldecoder("utf-8-sig")("replace").decode(data, final=not cut)


def _drop_last_word(text: str) -> str:
    """The cut may have split a secret, and the filter would not know its first half."""
    tail = text[-4096:]
    return text[: -len(tail)] + tail.rsplit(maxsplit=1)[0] if tail.strip() else text
