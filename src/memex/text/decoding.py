"""Turn bytes of an unknown encoding into text. Where the encoding is known, just decode."""

import re
import sys
import threading

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32"
# chardet knows many more, which it would choose for a stray accent, or for base64 (UTF-7).
_CODE_PAGES = (
    "cp1250 cp1252 cp1254 cp1257 cp1258 cp850 iso8859-2 mac-roman cp932 euc_jis_2004 "
    "iso2022_jp_2 gb18030 big5hkscs cp949"
)
_OTHER_ALPHABETS = (
    "cp1251 cp1253 cp1255 cp1256 cp874 cp866 koi8-r koi8-u iso8859-5 iso8859-7 iso8859-8 "
    "mac-cyrillic"
)
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_ACCENT = re.compile(rb"[\x80-\xff](?:(?=[A-Za-z])|(?<=[A-Za-z].))")
_SAMPLE = 1 << 20
# chardet follows a page's own claim only to an encoding that it may choose from.
_OWN_CLAIM = re.compile(rb"""<(?:meta|\?xml)\s[^>]*(?:charset|encoding)=["']?([\w-]+)""", re.I)
_CLAIM_BYTES = 4096
# Text that declares one of these is, in practice, written in its larger Windows variant.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis_2004": "cp932",
    "euc_kr": "cp949",
    "tis-620": "cp874",
}
# Threads that find chardet's models unloaded would each load a copy.
_one_at_a_time = threading.Lock()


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

    if not declared and (own := _OWN_CLAIM.search(data, 0, _CLAIM_BYTES)):
        declared = own[1].decode()
    claim = lookup_encoding(declared or "") or "ascii"
    page = None if claim.startswith(("ascii", "utf")) else _SUPERSETS.get(claim, claim)
    pages = page or _likely_pages(data[:_SAMPLE])
    with _one_at_a_time:
        found = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=f"{_UNICODE} {pages}".split(),
            no_match_encoding=page or "cp1252",
            compat_names=False,
        )
    # Binary data has no encoding, and what starts as ASCII may go on as UTF-8.
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")


def _likely_pages(data: bytes) -> str:
    """chardet goes by languages, so it misreads a lone "£", or a few accents as Cyrillic."""
    runs, accents = _BEYOND_ASCII.findall(data), len(_ACCENT.findall(data))
    size = sum(map(len, runs))
    if runs and size == len(runs) and not accents:
        return "cp1252"
    return _CODE_PAGES if accents > 0.75 * size else f"{_CODE_PAGES} {_OTHER_ALPHABETS}"


def release_models() -> None:
    """For a daemon at rest. They are loaded again in a twentieth of a second."""
    for value in getattr(sys.modules.get("chardet.models"), "__dict__", {}).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def unix_lines(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff")
