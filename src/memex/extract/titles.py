"""Tell a document's own title from what its software left in the title field."""

import re

_MAX_TITLE_CHARS = 300
_LEFT_BY_SOFTWARE = re.compile(
    r"""
      (untitled|unbenannt|sans\ titre|sin\ título|unknown|none|title|no\ title|scan(ned)?)
        (\ (document|presentation|spreadsheet|image))? [\W\d]*
    | ((word|pdf)\ )? (document|dokument|documento|slide|book|sheet|layout|print) [\W\d]*
    | \W* (powerpoint\W+)? pr[eéä]senta[tcz]i[oó]ne? (\ de)? (\W+powerpoint)? [\W\d]*
    | microsoft\ (word|powerpoint|excel)\ -\ .*
    | .*\.(docx?|pdf|dvi|tex|indd|qx[dp]|pptx?|xlsx?|odt|rtf|txt|e?ps|tiff?|jpe?g|png|html?)
    | \((anonymous|unspecified)\) | about:blank | \w+://\S+ | [\W\d_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)


def meaningful_title(title: str | None) -> str | None:
    title = " ".join((title or "").split())[:_MAX_TITLE_CHARS]
    return None if _LEFT_BY_SOFTWARE.fullmatch(title) else title
