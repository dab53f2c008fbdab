"""The whole text of a piece of HTML, for books and mail. Web pages go through `article`."""

import re

from lxml import etree, html

_PARAGRAPHS = "p div h1 h2 h3 h4 h5 h6 blockquote pre table ul ol dl section aside figcaption"
_BREAKS = {
    **dict.fromkeys(_PARAGRAPHS.split(), "\n\n"),
    **dict.fromkeys(("br", "li", "tr", "dt", "dd"), "\n"),
    **dict.fromkeys(("td", "th"), " "),
}
# XHTML may close these in the opening tag, which an HTML parser would take as never closed.
_SELF_CLOSED = re.compile(r"<(title|script|style)\b[^<>]*/>", re.IGNORECASE)


def markup_text(markup: str) -> str:
    """All the text of an HTML document that has no navigation or advertising to leave out."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(_SELF_CLOSED.sub("", markup).encode(), parser)
    if root is None:
        return ""
    etree.strip_elements(root, "head", "script", "style", "rt", "rp", with_tail=False)
    pieces = []
    for event, element in etree.iterwalk(root, ("start", "end")):
        text = element.text if event == "start" else element.tail
        separator = _BREAKS.get(element.tag, "")
        pieces += [separator if event == "start" or separator == "\n\n" else ""]
        pieces += [re.sub(r"\s+", " ", text or "")]
    text = re.sub("[\xad\u2060\ufeff]", "", "".join(pieces))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.strip, text.split("\n")))).strip()
