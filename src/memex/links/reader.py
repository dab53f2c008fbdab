"""Reads what a link leads to: a video, a post, a document or a page."""

import mimetypes
import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit

from lxml.html import HtmlElement

from memex.errors import HoldsSecrets, Unreadable
from memex.extract.article import parse_html, read_page
from memex.extract.files import extract_file
from memex.links import walls
from memex.model import Extracted
from memex.net import Net, Reply
from memex.privacy.links import acts_when_opened
from memex.privacy.secrets import SecretFilter
from memex.text.urls import canonical_url, link_subtype, post_id, video_id

SECONDS = 60.0
MAX_PAGE_BYTES = 10_000_000
MAX_DOCUMENT_BYTES = 100_000_000
MAX_FORWARDS = 3

_MAX_FORWARDING_CHARS = 300
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_PAGE_OPENING = re.compile(rb"\W{0,100}<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_PDF_OPENING = re.compile(rb"\W{0,8}%PDF-")
_REFRESH = re.compile(r"\s*\d(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)


@dataclass(frozen=True)
class _Forward:
    """What was asked for is at another address."""

    url: str


def read_link(url: str, net: Net, secrets: SecretFilter) -> Extracted:
    """The link's text, unredacted unless it is a picture's. Raises `TryLater` and `Unreadable`."""
    net = net.checking_redirects(_refuse_action)
    for _ in range(MAX_FORWARDS + 1):
        _refuse_action(url)
        result = _read(canonical_url(url), net, secrets)
        if isinstance(result, Extracted):
            return result
        url = result.url
    raise Unreadable(f"The page forwards to another more than {MAX_FORWARDS} times.")


def read_shown_page(html: bytes, url: str) -> Extracted:
    """The text of a page as a browser showed it, unredacted. Raises `Unreadable` for a wall."""
    page = parse_html(html, "utf-8")
    return walls.without_walls(page, read_page(page, url))


def _refuse_action(url: str) -> None:
    if acts_when_opened(url) or acts_when_opened(canonical_url(url)):
        raise Unreadable(
            "The link was not opened: it leads to a login, or may confirm or cancel something."
        )


def _read(url: str, net: Net, secrets: SecretFilter) -> Extracted | _Forward:
    if video := video_id(url):
        from memex.links.youtube import read_video

        return read_video(video, net)
    if post := post_id(url):
        from memex.links.x import read_post

        return read_post(post, net, secrets)
    with net.open(url, seconds=SECONDS) as reply:
        if link_subtype(reply.url) != "link":
            return _Forward(reply.url)
        _raise_for_refusal(reply)
        if reply.media_type.startswith(("video/", "audio/")):
            raise Unreadable("The link is a sound or video file, which has no text to read.")
        chunks = reply.chunks(MAX_DOCUMENT_BYTES)
        head = next(chunks, b"")
        if not _is_page(reply, head):
            return read_document(reply, chain([head], chunks), secrets)
        data = bytearray(head)
        for chunk in chunks:
            data += chunk
            if len(data) > MAX_PAGE_BYTES:
                raise Unreadable(f"The page is over the limit of {MAX_PAGE_BYTES / 1e6:g} MB.")
    page = parse_html(bytes(data), reply.charset)
    article = read_page(page, reply.url)
    if len(article.text) <= _MAX_FORWARDING_CHARS and not walls.is_challenge(page, article):
        target = _refresh_target(page, reply.url)
        if target and canonical_url(target) != canonical_url(reply.url):
            return _Forward(target)
    return walls.without_walls(page, article)


def _raise_for_refusal(reply: Reply) -> None:
    if walls.announces_challenge(reply.headers):
        raise Unreadable(walls.CAPTCHA)
    # A challenge can come with the status of a busy server, but waiting does not lift it.
    if reply.status in (403, 429, 503) and reply.media_type in _PAGE_TYPES:
        page = parse_html(reply.read(MAX_PAGE_BYTES), reply.charset)
        if walls.is_challenge(page, read_page(page)):
            raise Unreadable(walls.CAPTCHA)
    reply.raise_for_status()


def _is_page(reply: Reply, head: bytes) -> bool:
    if reply.media_type in _PAGE_TYPES:
        return not _PDF_OPENING.match(head)
    return bool(_PAGE_OPENING.match(head))


def _refresh_target(page: HtmlElement, url: str) -> str | None:
    for meta in page.iter("meta"):
        is_refresh = meta.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (match := _REFRESH.match(meta.get("content", ""))):
            try:
                return urljoin(url, match[1].strip())
            except ValueError:
                return None
    return None


def read_document(reply: Reply, body: Iterable[bytes], secrets: SecretFilter) -> Extracted:
    try:
        document = extract_file(b"".join(body), secrets, name=_name_to_read(reply))
    except HoldsSecrets as kind:
        raise Unreadable(f"The linked file is a store of secrets ({kind}).") from None
    document.metadata["fileName"] = _file_name(reply)
    return document


def _file_name(reply: Reply) -> str:
    offered = Message()
    offered["content-disposition"] = reply.headers.get("content-disposition", "")
    name = PurePosixPath(offered.get_filename() or unquote(urlsplit(reply.url).path)).name
    return name or "download"


def _name_to_read(reply: Reply) -> str:
    name = _file_name(reply)
    # "export" and "report.php" say less about the format than the declared type does.
    is_vague = reply.media_type in ("application/octet-stream", "text/plain")
    if is_vague or mimetypes.guess_type(name)[0] == reply.media_type:
        return name
    return name + (mimetypes.guess_extension(reply.media_type) or "")
