"""A post on X, through the service that feeds embedded posts."""

import html
import math
import re
import textwrap
from urllib.parse import urlencode

from memex.errors import HoldsSecrets, TryLater, Unreadable
from memex.extract.article import parse_html, visible_text
from memex.links.replies import list_at, object_at, parse_object, text_at
from memex.model import Extracted, Json
from memex.net import Net
from memex.privacy.links import acts_when_opened
from memex.privacy.secrets import SecretFilter

MAX_PICTURES = 8
_TITLE_CHARS = 100
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_UNAVAILABLE = "The post is unavailable: it is deleted, private or restricted, or its account is."


def read_post(post_id: str, net: Net, secrets: SecretFilter) -> Extracted:
    query = urlencode({"id": post_id, "lang": "en", "token": embed_token(post_id)})
    post = _ask(net, f"https://cdn.syndication.twimg.com/tweet-result?{query}")
    if text_at(post, "__typename") == "TweetTombstone":
        raise Unreadable(_UNAVAILABLE)
    if not object_at(post, "user"):
        return _read_embed(post_id, net)

    quoted, parent = object_at(post, "quoted_tweet"), object_at(post, "parent")
    parts = [_post_text(post)]
    for label, other in (("Quoting", quoted), ("Replying to", parent)):
        if object_at(other, "user"):
            parts.append(f"{label} {_post_text(other)}")
    in_pictures, trouble = _read_pictures([post, quoted], net, secrets)
    if "note_tweet" in post or "article" in post:
        trouble = "X gives only the start of a long post without a login."
    metadata = {
        "site": "X",
        "author": text_at(post, "user", "name"),
        "handle": text_at(post, "user", "screen_name"),
        "publishedAt": text_at(post, "created_at"),
    }
    return Extracted(
        "\n\n".join(parts + in_pictures),
        "post",
        title=_title(_author(post), _words(post)),
        metadata={key: value for key, value in metadata.items() if value},
        status="partial" if trouble else "ready",
        reason=trouble,
    )


def embed_token(post_id: str) -> str:
    """What X's own widget sends: id / 1e15 × π in base 36, without its zeros and its point."""
    value = int(post_id) / 1e15 * math.pi
    fraction, whole = math.modf(value)
    number, precision = int(whole), math.ulp(value) / 2
    # JavaScript prints digits until the rest is below the float's precision, and rounds the last.
    while fraction and fraction >= precision:
        fraction, digit = math.modf(fraction * 36)
        number, precision = number * 36 + int(digit), precision * 36
        if fraction > 0.5 and fraction + precision > 1:
            number += 1
            break
    digits = ""
    while number:
        number, last = divmod(number, 36)
        digits = _DIGITS[last] + digits
    return digits.replace("0", "")


def _ask(net: Net, url: str) -> Json:
    try:
        return parse_object(net.fetch(url))
    except Unreadable:
        return {}


def _read_embed(post_id: str, net: Net) -> Extracted:
    query = urlencode({"omit_script": 1, "url": f"https://x.com/i/status/{post_id}"})
    embed = _ask(net, f"https://publish.x.com/oembed?{query}")
    paragraph = parse_html(text_at(embed, "html").encode(errors="replace"), "utf-8").find(".//p")
    if paragraph is None:
        raise Unreadable(_UNAVAILABLE)
    author, words = text_at(embed, "author_name"), visible_text(paragraph)
    return Extracted(
        f"{author}:\n{words}",
        "post",
        title=_title(author, words),
        metadata={"site": "X", "author": author},
        status="partial",
        reason="X gave only the post's words, without its links, pictures or quoted post.",
    )


def _author(post: Json) -> str:
    return f"{text_at(post, 'user', 'name')} (@{text_at(post, 'user', 'screen_name')})"


def _title(author: str, words: str) -> str:
    # Cut between words only: half a secret would get past the filter.
    start = textwrap.shorten(words, _TITLE_CHARS, placeholder="…", break_on_hyphens=False)
    return f"{author}: {start}" if start.strip("…") else author


def _words(post: Json) -> str:
    targets = {text_at(media, "url"): "" for media in list_at(post, "entities", "media")}
    for link in list_at(post, "entities", "urls"):
        targets[text_at(link, "url")] = text_at(link, "expanded_url") or text_at(link, "url")
    words = html.unescape(text_at(post, "text"))
    return re.sub(r"https?://t\.co/[A-Za-z0-9]+", lambda m: targets.get(m[0], m[0]), words).strip()


def _post_text(post: Json) -> str:
    card = object_at(post, "card", "binding_values")
    lines = [
        f"{_author(post)}:",
        _words(post),
        text_at(post, "article", "title"),
        text_at(post, "article", "preview_text"),
        text_at(card, "title", "string_value"),
        text_at(card, "description", "string_value"),
        *(text_at(media, "ext_alt_text") for media in list_at(post, "mediaDetails")),
    ]
    return "\n".join(filter(None, lines))


def _read_pictures(
    posts: list[Json], net: Net, secrets: SecretFilter
) -> tuple[list[str], str | None]:
    """The text in each photo, and why some is missing. A lost picture does not lose the post."""
    urls = [
        text_at(media, "media_url_https")
        for post in posts
        for media in list_at(post, "mediaDetails")
        if text_at(media, "type") == "photo"
    ]
    texts, trouble = [], None
    for url in urls[:MAX_PICTURES]:
        try:
            if text := _picture_text(url, net, secrets):
                texts.append(f"Text in picture:\n{text}")
        except (Unreadable, TryLater, HoldsSecrets) as error:
            trouble = f"A picture in the post was not read: {error}"
    return texts, trouble


def _picture_text(url: str, net: Net, secrets: SecretFilter) -> str:
    from memex.extract.images import extract_image

    if acts_when_opened(url):
        raise Unreadable("its address may act when opened")
    return extract_image(net.fetch(url), secrets).text.strip()
