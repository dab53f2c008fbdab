"""Turn bytes of an unknown encoding into text. Where the encoding is known, just decode."""

import re
import sys

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32"
# chardet knows many more, which it would choose for a stray accent, or for base64 (UTF-7).
_CODE_PAGES = (
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 cp850 cp866 koi8-r "
    "koi8-u iso8859-2 iso8859-5 iso8859-7 iso8859-8 mac-roman mac-cyrillic cp932 euc_jis_2004 "
    "iso2022_jp_2 gb18030 big5hkscs cp949"
)
_LATIN_PAGES = "cp1250 cp1252 cp1254 cp1257 cp1258 cp850 iso8859-2 mac-roman"
_OTHER_ALPHABETS = re.compile(r"cp(125[1356]|866|874)|koi8-.|iso8859-[578]|mac-cyrillic")
_BY_A_LATIN_LETTER = re.compile(rb"[\x80-\xff](?:(?=[A-Za-z])|(?<=[A-Za-z].))")
# chardet goes by languages. Signs that stand alone, as in "£3", are of none.
_IN_A_WORD = re.compile(rb"[\x80-\xff](?:[A-Za-z\x80-\xff]|(?<=[A-Za-z].))")
# Text that declares one of these is, in practice, written in its larger Windows variant.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis_2004": "cp932",
    "euc_kr": "cp949",
}


def decode_text(data: bytes, declared: str | None = None) -> str:
    """The text in `data`, with `\\n` line ends."""
    return unix_lines(data.decode(encoding_of(data, declared), "replace"))


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """Of a text, or of the start of one.

    `declared` is a charset that it claims to have. A code page leaves only itself and Unicode to
    choose from; ASCII and UTF-8 are claimed for anything, and rule nothing out.
    """
    # Its models take 33 MB, which only a process that has to guess should pay.
    import chardet
    from chardet.registry import lookup_encoding

    claim = lookup_encoding(declared or "") or "ascii"
    page = None if claim.startswith(("ascii", "utf")) else _SUPERSETS.get(claim, claim)
    if not (page or data.isascii() or _IN_A_WORD.search(data)):
        page = "cp1252"

    def best_of(pages: str) -> str:
        found = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=f"{_UNICODE} {pages}".split(),
            no_match_encoding=page or "cp1252",
            prefer_superset=True,
            compat_names=False,
        )
        # Binary data has no encoding, and what starts as ASCII may go on as UTF-8.
        return (found["encoding"] or "ascii").replace("ascii", "utf-8")

    best = best_of(page or _CODE_PAGES)
    if not page and _OTHER_ALPHABETS.fullmatch(best) and _has_only_accents(data):
        return best_of(_LATIN_PAGES)
    return best


def _has_only_accents(data: bytes) -> bool:
    """Accented letters stand among Latin ones; another alphabet makes words of its own."""
    beyond_ascii = len(data.translate(None, bytes(range(128))))
    return sum(1 for _ in _BY_A_LATIN_LETTER.finditer(data)) > beyond_ascii * 0.75


def release_models() -> None:
    """For a daemon at rest. They are loaded again in a twentieth of a second."""
    for value in getattr(sys.modules.get("chardet.models"), "__dict__", {}).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def unix_lines(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff")
