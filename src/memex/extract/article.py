"""A web page's article, without the furniture around it."""

import re
import warnings
from copy import deepcopy

from lxml import etree
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from memex.extract import discussion
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text
from memex.text.urls import host_of

with warnings.catch_warnings():
    # Its downloader, which is never used, warns that SOCKS is not installed.
    warnings.simplefilter("ignore")
    import trafilatura

_MIN_ARTICLE_CHARS = 250
_MAX_NOTICE_CHARS = 500
# What opens with more than this is an article with comments, unless it says that it is a thread.
_MAX_OPENING_CHARS = 2000
# lxml reads these, also as character references, but refuses to edit text that holds one.
_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d);?"
    r"|&#x0*(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]);?",
    re.IGNORECASE,
)
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FURNITURE_NAME = re.compile(
    r"\b(?:nav|menu|sidebar|footer|cookie|consent|comment|share|related|promo|advert|ads?\b)", re.I
)
_LANDMARKS = etree.XPath(
    "//nav | //footer | //aside | //*[@role='navigation' or @role='contentinfo' or @role='dialog']"
)
_UNSEEN = frozenset({
    "head", "iframe", "noscript", "rp", "rt", "script", "select", "style", "svg", "template",
    "title",
})  # fmt: skip
_BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "details", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
    "h6", "header", "hr", "legend", "li", "main", "nav", "ol", "p", "pre", "section", "summary",
    "table", "tr", "ul",
})  # fmt: skip


def read_html(data: bytes, *, charset: str | None = None, url: str | None = None) -> Extracted:
    """The article in a page, or its visible text if it has no article."""
    return read_page(parse_html(data, charset), url)


def parse_html(data: bytes, charset: str | None = None) -> HtmlElement:
    """`charset` is what the server declared, which counts for more than the page's own claim."""
    # Servers declare Latin-1 by default, whatever the page is in.
    declared = None if charset == "iso-8859-1" else charset
    html = _CONTROL_CHARACTERS.sub(" ", decode_text(data, declared))
    # Browsers show what follows a stray end tag; the parser would drop it.
    html = _EARLY_END.sub("", html)
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        return document_fromstring(html.encode(errors="replace"), parser)
    except etree.ParserError:
        return document_fromstring("<html></html>")


def read_page(page: HtmlElement, url: str | None = None) -> Extracted:
    """`read_html` for a page that is already parsed. The page is left as it is."""
    # The address is withheld from trafilatura, which would log it.
    about = trafilatura.extract_metadata(deepcopy(page), extensive=False)
    site = _meta(page, "og:site_name") or host_of(url or "").removeprefix("www.")
    metadata = {"author": about.author, "site": site}
    return Extracted(
        _with_replies(_text(page), page, url),
        "article",
        title=_title(page, site) or about.title,
        summary=_meta(page, "og:description") or _meta(page, "description") or about.description,
        metadata={key: value for key, value in metadata.items() if value},
    )


def visible_text(root: HtmlElement) -> str:
    """What a browser shows of an element, with a line for each block."""
    pieces = []
    preformatted = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag == "pre":
            preformatted += 1 if event == "start" else -1
        if event == "start" and _is_unseen(element):
            walk.skip_subtree()
            continue
        if element.tag in _BLOCKS:
            pieces.append("\n")
        elif element.tag in ("td", "th"):
            pieces.append(" ")
        text = element.text if event == "start" else element is not root and element.tail
        if text:
            pieces.append(text if preformatted else text.replace("\n", " "))
    lines = (_one_line(line) for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines))


def _text(page: HtmlElement) -> str:
    if not _has_furniture(page) and len(whole := visible_text(page)) >= _MIN_ARTICLE_CHARS:
        return whole
    article = trafilatura.extract(_prepared(page), include_comments=False, favor_recall=True) or ""
    if len(article) >= _MIN_ARTICLE_CHARS:
        return article
    bare = deepcopy(page)
    for landmark in _LANDMARKS(bare):
        if landmark is not bare:
            landmark.drop_tree()
    main = bare.xpath("//main | //*[@role='main']") or bare.xpath("//article") or [bare]
    return "\n".join(filter(None, map(visible_text, main))) or visible_text(page)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text)


def _with_replies(text: str, page: HtmlElement, url: str | None) -> str:
    """For a discussion, what the text has besides the posts, and then every post."""
    posts = list(filter(None, map(visible_text, discussion.posts_in(page))))
    if not posts:
        return text
    had = _letters(text)
    if all(_letters(post) in had for post in posts):
        return text
    posted = _letters("".join(posts))
    opening = [line for line in text.split("\n") if _letters(line) not in posted]
    is_short = max(sum(map(len, opening)), len(posts[0])) <= _MAX_OPENING_CHARS
    if is_short or discussion.says_it_is_a_thread(page, url):
        return "\n".join([*opening, *posts])
    return text


def _has_furniture(page: HtmlElement) -> bool:
    """A receipt, a report or an export has none, and every line of it counts."""
    if _LANDMARKS(page) or page.xpath("count(//a[@href]) > 3 or //article or //main"):
        return True
    return any(map(_FURNITURE_NAME.search, page.xpath("//@class | //@id")))


def _prepared(page: HtmlElement) -> HtmlElement:
    page = deepcopy(page)
    for notice in page.xpath("//noscript"):
        # A long one is the page itself, as forums serve it to readers without scripts.
        if len(_one_line(notice.text_content())) < _MAX_NOTICE_CHARS:
            notice.drop_tree()
    # Captions, quotations and code in a figure belong to the article; trafilatura drops them.
    for figure in page.xpath("//figure"):
        figure.tag = "div"
    for caption in page.xpath("//figcaption"):
        caption.tag = "p"
        caption.attrib.clear()
    return page


def _is_unseen(element: HtmlElement) -> bool:
    if element.tag in ("html", "body"):  # often hidden until a script has run
        return False
    hidden = element.get("hidden") is not None or _HIDING_STYLE.search(element.get("style", ""))
    return element.tag in _UNSEEN or bool(hidden)


def _title(page: HtmlElement, site: str) -> str:
    shared_as = _meta(page, "og:title")
    in_tab = _one_line(page.xpath("string(//title[not(ancestor::svg)])"))
    return shared_as if shared_as not in ("", site) else in_tab or shared_as


def _meta(page: HtmlElement, name: str) -> str:
    for meta in page.iter("meta"):
        if name in (meta.get("property", "").lower(), meta.get("name", "").lower()):
            return _one_line(meta.get("content", ""))
    return ""


def _one_line(text: str) -> str:
    return " ".join(text.replace("\xad", "").split())


def read(source: Source) -> Extracted:
    """A saved page."""
    extracted = read_html(source.head())
    if source.text_cut:
        extracted.status, extracted.reason = "partial", source.text_cut
    return extracted
