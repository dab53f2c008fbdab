"""Turn the bytes of a text file into text, however it was saved."""

import codecs
import re
from contextlib import suppress

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Text that declares one of these is, in practice, written in its larger Windows variant.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_CODE_PAGES = (
    "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 cp932 gb18030 cp950 "
    "cp949 euc_jp koi8_r cp866 iso8859_2 iso8859_5 iso8859_7 utf_16_le utf_16_be"
)
_WESTERN = "àâæçéèêëîïôœùûüÿ äöüßé áéíñóúü áàâãçéêíóôõú àèéìòù àçèéíïòóúü æøåé åäöé áðéíóúýþæö"
_CENTRAL = "ąćęłńóśźż áčďéěíňóřšťúůýž áäčďéíĺľňóôŕšťúýž áéíóöőúüű čćđšž ăâîşţ"
# The alphabets that each Latin code page is used for, the likeliest page first.
_LATIN_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "cp1254": "âçğıİîöşûü",
    "cp1257": "ąčęėįšųūž āčēģīķļņšūž äöõüšž",
    "iso8859_2": _CENTRAL,
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
}
_USUAL_SIGN = re.compile(
    r"[\xa0’–—…´·ºª]|(?<![^\W\d])[©®™€£¥¢°±²³µ§«»“”‘„•½¼¾×¿¡]|[©®™°²³«»“”‘](?![^\W\d])"
)
# Each East Asian standard keeps its everyday letters in a few rows. Here are a code page, its
# strict core, and for some stretches of rows the least share of a text's letters that they hold.
_ROWS: tuple[tuple[str, str, dict[range, float]], ...] = (
    ("cp949", "euc_kr", {range(0xB0, 0xC9): 0.97}),
    ("euc_jp", "euc_jp", {range(0xA4, 0xA6): 0.25}),
    ("cp932", "shift_jis", {range(0x82, 0x84): 0.25}),
    ("gb18030", "gb2312", {range(0xB0, 0xD8): 0.85, range(0xD0, 0xD8): 0.05}),
)
_LEAST_LETTERS = 10
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_SAMPLE_BYTES = 64 * 1024


def decode_text(data: bytes, declared: str | None = None) -> str:
    """The text in `data`, with `\\n` line ends. `declared` is a charset that it claims to have."""
    encoding = _unicode_encoding(data) or _known(declared) or _guess(data)
    return re.sub(r"\r+\n|\r", "\n", data.decode(encoding, "replace")).lstrip("\ufeff")


def _unicode_encoding(data: bytes) -> str | None:
    """The encoding, where the bytes leave no doubt of it."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # In UTF-16, spaces, digits and Latin letters have a zero byte, always on the same side.
    even, odd = (data[side:_SAMPLE_BYTES:2].count(0) for side in (0, 1))
    if max(even, odd) > 4 * min(even, odd) + 1 + min(len(data), _SAMPLE_BYTES) // 100:
        return "utf-16-le" if odd > even else "utf-16-be"
    if data.isascii():
        return "iso2022_jp_ext" if b"\x1b$B" in data else "utf-8"
    # UTF-8 that was cut short, or that holds a few stray bytes, is still UTF-8.
    text = data.decode("utf-8", "replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return "utf-8" if broken * 4 <= beyond_ascii else None


def _known(declared: str | None) -> str | None:
    try:
        name = codecs.lookup(declared or "").name
        b"\xff".decode(name, "replace")  # Refuses codecs that are no charsets, such as zlib.
    except (LookupError, ValueError):
        return None
    # The bytes have already shown that they are not Unicode.
    return None if name.startswith("utf") else _SUPERSETS.get(name, name)


def _guess(data: bytes) -> str:
    first = _HIGH_BYTE.search(data)
    line_start = data.rfind(b"\n", 0, first.start()) + 1 if first else 0
    sample = data[line_start : line_start + _SAMPLE_BYTES]
    if len(data) >= _SAMPLE_BYTES:  # It may end in the middle of a character.
        sample = sample[: max(sample.rfind(b"\n"), sample.rfind(b" ")) + 1] or sample
    if known := _latin_code_page(sample) or _east_asian_code_page(sample):
        return known

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_CODE_PAGES.split(), threshold=0.4).best()
    return best.encoding if best else "cp1252"


def _east_asian_code_page(sample: bytes) -> str | None:
    """The rows tell it from one sentence, which is too little for letter frequencies."""
    for page, codec, shares in _ROWS:
        with suppress(UnicodeError):
            text = sample.decode(codec)
            if codec == "gb2312" and not re.search("[，。？！]", text):
                continue  # Thai falls in the same rows, but makes none of these.
            letters = [c for c in text if c.isalpha() and not c.isascii()]
            rows = [letter.encode(codec)[0] for letter in letters]
            if len(rows) >= _LEAST_LETTERS and all(
                sum(row in some for row in rows) >= share * len(rows)
                for some, share in shares.items()
            ):
                return page
    return None


def _latin_code_page(sample: bytes) -> str | None:
    """The page in which the accented letters best fit one alphabet, if the text is Latin.

    charset-normalizer goes by letter frequencies, which a few accents among ASCII do not have.
    """
    high = len(_HIGH_BYTE.findall(sample))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample)))
    if not high or in_runs * 5 > high:
        return None
    misfits = {page: _misfits(sample, page) for page in _LATIN_ALPHABETS}
    best = min(misfits, key=misfits.__getitem__)
    return best if misfits[best] * 2 < high else None


def _misfits(sample: bytes, page: str) -> float:
    """Characters outside the best alphabet. Another language's letter counts less: names vary."""
    text = sample.decode(page, "replace")
    rest = re.sub(r"[\x00-\x7f]+", "", _USUAL_SIGN.sub("", text))
    outside = [
        len(re.sub(f"[{letters}]", "", rest, flags=re.IGNORECASE))
        for letters in _LATIN_ALPHABETS[page].split()
    ]
    unknown = len(re.sub(f"[{_LATIN_ALPHABETS[page]}]", "", rest, flags=re.IGNORECASE))
    return unknown + 0.4 * (min(outside) - unknown)
