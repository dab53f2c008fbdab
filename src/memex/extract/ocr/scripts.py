"""Tell text that an engine lacks the letters for, and say how to get it read."""

import sys
from collections.abc import Iterable

import regex

# By Tesseract's pack. RapidOCR has only some of their letters, and drops the others.
_HALF_KNOWN = {
    "ell": ("Greek", regex.compile(r"(?:\p{Greek}{2}.*){2}|\p{Greek}{3}")),
    "vie": ("Vietnamese", regex.compile(r"(?i)[ơư]|^(?=.*đ).*[àâãêìòôùă]")),
}


def half_known_language(text: str) -> str | None:
    """The Tesseract pack for a line whose remains show its language."""
    return next((pack for pack, (_, sign) in _HALF_KNOWN.items() if sign.search(text)), None)


def advice(misread: Iterable[str]) -> str:
    pack = next(filter(None, map(half_known_language, misread)), None)
    if sys.platform == "darwin":
        command = "`brew install tesseract-lang`"
    elif pack:
        command = f"`apt install tesseract-ocr-{pack}`"
    else:
        command = "such as `apt install tesseract-ocr-rus`, or -ara, -heb, -hin, -kor, -tha"
    cause = f"in {_HALF_KNOWN[pack][0]}, which" if pack else "illegible, or in a script that"
    return (
        f"some text is {cause} needs Tesseract and its language pack ({command}); "
        "add the file again once that is installed"
    )
