"""Tells a link, as people copy and share one, from text that only ends in an address."""

import re
from typing import NamedTuple

MAX_URL_CHARS = 8192
_MAX_TITLE_CHARS = 300
_MAX_TITLE_LINES = 2
# A title may be two short sentences; more than that is a paragraph.
_MAX_TWO_SENTENCE_CHARS = 110

# Chinese and Japanese put no space between their punctuation and an address.
_LAST_URL = re.compile(
    r"(?:^|(?<=[\s：，。、！？】」』》）]))https?://[\w\[][^\s<>\"`]*$", re.IGNORECASE
)
_SENTENCE_BREAK = re.compile(r"[^\W\d_]{4}\.\s+(?=\w)|。(?=.)", re.DOTALL)
_CODE = re.compile(
    r"""
      ^(?:[$#%>]\s|[.~]{0,2}/|<[a-z!/]|\{)    # a prompt, a comment, a path, markup
    | \s--?[A-Za-z]                           # an option
    | \w=\S*\s*$ | \s:?=\s*$ | ^[\w.]+\s?=\S  # an assignment
    | \w\s=\s.*;                              # a statement
    | && | [{};\\]\s*$ | \$[({A-Z]            # shell and C-like syntax
    | ^(?:[a-z][\w.-]*|[A-Z]+_[A-Z_]+):\s*\Z  # a key in YAML
    | ^(?:GET|POST|PUT|PATCH|DELETE|HEAD|RUN|ADD|ENV|Invoke-\w+|open|start|http)\s*\Z
    | ^(?:RUN\s)?(?:sudo|curl|wget|git|gh|hg|svn|pip3?|pipx|uvx?|poetry|conda|npm|npx|pnpm|yarn|bun
        |deno|node|python3?|cargo|gem|brew|apt|docker|podman|kubectl|helm|flatpak|xdg-open
        |yt-dlp|youtube-dl|aria2c|mpv|ping|echo|memex|claude|iwr|irm|proxy_pass|deb)(?:\s|$)
    """,
    re.VERBOSE | re.MULTILINE,
)


class Link(NamedTuple):
    """An address as it was given, and the words that came with it."""

    url: str
    words: str | None = None


def split_link(text: str) -> Link | None:
    """The link that `text` is: a bare http(s) address, or a title and then an address."""
    text = text.strip().strip("\u200b\ufeff")
    match = _LAST_URL.search(text) if len(text) <= MAX_URL_CHARS else None
    if match is None:
        return None
    before = text[: match.start()].strip()
    if not before:
        return Link(match[0])
    if not _is_title(before):
        return None
    words = " ".join(before.split()).rstrip(" -–—|:：,，")
    return Link(match[0].rstrip(".,;!。"), words or None)


def _is_title(words: str) -> bool:
    if len(words) > _MAX_TITLE_CHARS or "://" in words or _CODE.search(words):
        return False
    if sum(1 for line in words.splitlines() if line.strip()) > _MAX_TITLE_LINES:
        return False
    allowed_breaks = 1 if len(words) <= _MAX_TWO_SENTENCE_CHARS else 0
    return len(_SENTENCE_BREAK.findall(words)) <= allowed_breaks
