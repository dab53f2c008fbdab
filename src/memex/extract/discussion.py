"""Finds the posts of a forum, a Q&A page or an issue thread, which an article's reader drops."""

import re
from collections import defaultdict

from lxml import etree
from lxml.html import HtmlElement

# One of these is a reply. A "post" or a "message" can be anything, unless it has fellows.
_REPLY_WORDS = frozenset({"answer", "comment", "reply"})
_POST_WORDS = _REPLY_WORDS | {"message", "post", "postbit", "postbody", "postcontainer"}
_NOT_A_POST = frozenset({
    "excerpt", "form", "has", "no", "popular", "preview", "recent", "related", "respond", "teaser",
})  # fmt: skip
_WORD = re.compile(r"[A-Z]?[a-z]+")
_MIN_POST_CHARS = 20
_NAMED_BLOCKS = etree.XPath(
    """//body//*[not(self::a or self::button or self::script or self::style or self::span)]
    [@class or @id or @itemprop or contains(name(), '-')]"""
)
_IS_BESIDE = etree.XPath(
    """boolean(ancestor-or-self::*[self::nav or self::aside or self::footer or self::template
    or @role='navigation' or @role='complementary' or @role='contentinfo' or @role='dialog'])"""
)
_THREAD_TYPE = re.compile(r"\b(?:QAPage|DiscussionForumPosting)\b")
_THREAD_ADDRESS = re.compile(
    r"://(?:forums?|discuss|community)\.|/(?:forums?|threads?|comments|discussions?)/"
    r"|/(?:issues|pull|merge_requests|questions|topic|t/[^/]+)/\d|(?:view|show)_?(?:topic|thread|bug)"
    r"|/item\?id="
)


def says_it_is_a_thread(page: HtmlElement, url: str | None) -> bool:
    declared = page.xpath("//@itemtype | //script[@type='application/ld+json']/text()")
    return any(map(_THREAD_TYPE.search, declared)) or bool(_THREAD_ADDRESS.search(url or ""))


def _names(element: HtmlElement) -> list[tuple[str, ...]]:
    """Each of its names in words, so that `post_17` and `post_18` are alike."""
    given = (element.tag, *(element.get(name, "") for name in ("class", "id", "itemprop")))
    return [tuple(map(str.lower, _WORD.findall(name))) for name in " ".join(given).split()]


def _is_prose(element: HtmlElement) -> bool:
    """A list of other threads is mostly links."""
    linked = sum(len("".join(link.text_content().split())) for link in element.iter("a"))
    return len("".join(element.text_content().split())) - linked >= max(_MIN_POST_CHARS, linked / 2)


def posts_in(page: HtmlElement) -> list[HtmlElement]:
    """In the page's order. A reply that is nested in another comes as part of it."""
    alike: dict[tuple[str, ...], list[HtmlElement]] = defaultdict(list)
    for element in _NAMED_BLOCKS(page):
        names = {
            name
            for name in _names(element)
            if _POST_WORDS.intersection(name) and _NOT_A_POST.isdisjoint(name)
        }
        if names and not _IS_BESIDE(element) and _is_prose(element):
            for name in names:
                alike[element.tag, *name].append(element)
    posts = {
        element
        for name, elements in alike.items()
        if len(elements) > 1 or _REPLY_WORDS.intersection(name)
        for element in elements
    }
    return [e for e in page.iter() if e in posts and posts.isdisjoint(e.iterancestors())]
