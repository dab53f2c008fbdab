"""The whole text of a piece of HTML, for books and mail. Web pages go through `article`."""

import re
from collections.abc import Iterable
from typing import Any

from lxml import etree, html

from memex.extract.tables import table_blocks

_PARAGRAPHS = "p div h1 h2 h3 h4 h5 h6 blockquote pre table ul ol dl section aside figcaption"
_BREAKS = {
    **dict.fromkeys(_PARAGRAPHS.split(), "\n\n"),
    **dict.fromkeys(("br", "li", "tr", "dt", "dd"), "\n"),
    **dict.fromkeys(("td", "th"), " "),
}
# XHTML may close these in the opening tag, which an HTML parser would take as never closed.
_SELF_CLOSED = re.compile(r"<(title|script|style)\b[^<>]*/>", re.IGNORECASE)
# Longer addresses are those of trackers, or hold data.
_LINK = re.compile(r"(?:mailto:|tel:|(?=(?:https?|ftp)://|www\.))(.{1,500})", re.IGNORECASE)


def with_links(text: str, targets: Iterable[str]) -> str:
    """The addresses that the text does not show follow it, where they split no phrase."""
    found = (link[1] for target in targets if (link := _LINK.fullmatch(target.strip())))
    unseen = [address for address in dict.fromkeys(found) if address.rstrip("/") not in text]
    return f"{text.rstrip()} ({' '.join(unseen)})".lstrip(" ") if unseen else text


def markup_text(markup: str, *, links: bool = False, tables: bool = False) -> str:
    """All the text of an HTML document that has no navigation or advertising to leave out.

    With `links`, addresses follow their paragraph. With `tables`, tables hold data, not layout.
    """
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(_SELF_CLOSED.sub("", markup).encode(), parser)
    if root is None:
        return ""
    etree.strip_elements(root, "head", "script", "style", "rt", "rp", with_tail=False)
    text = re.sub("[\xad\u2060\ufeff]", "", _text(root, links, tables))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(map(str.strip, text.split("\n")))).strip()


def _text(root: Any, links: bool, tables: bool) -> str:
    lines, line, targets = [], "", list[str]()
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        separator = _BREAKS.get(element.tag, "")
        if event == "end" and separator != "\n\n":
            separator = ""
        if "\n" in separator:
            lines += [with_links(line, targets), separator]
            line, targets, separator = "", [], ""
        if event == "start" and tables and element.tag == "table" and not element.xpath(".//table"):
            walk.skip_subtree()
            cells = (row.iter("td", "th") for row in element.iter("tr"))
            rows = ([_text(cell, links, False) for cell in row] for row in cells)
            caption = " ".join(element.xpath("string(caption)").split())
            if element.xpath(".//tr/td | .//tr/th"):
                lines.append("\n\n".join(table_blocks(rows, caption)))
            else:
                lines.append(" ".join(element.itertext()))
            continue
        if event == "start" and links and element.tag == "a":
            targets.append(element.get("href", ""))
        text = element.text if event == "start" else element is not root and element.tail
        line += separator + re.sub(r"\s+", " ", text or "")
    return "".join([*lines, with_links(line, targets)])
