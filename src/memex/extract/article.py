"""A web page's article, without the furniture around it."""

from memex.model import Extracted
from memex.text.decoding import decode_text


def read_html(data: bytes, *, charset: str | None = None, url: str | None = None) -> Extracted:
    """The article in a page, or its visible text if it has no article."""
    import trafilatura

    html = decode_text(data, charset)
    text = trafilatura.extract(html, include_comments=False) or trafilatura.html2txt(html)
    about = trafilatura.extract_metadata(html, extensive=False)
    metadata = {"author": about.author, "site": about.sitename}
    return Extracted(
        text,
        "article",
        title=about.title,
        summary=about.description,
        metadata={key: value for key, value in metadata.items() if value},
    )
