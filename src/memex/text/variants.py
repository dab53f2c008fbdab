"""Other ways to write a word or an amount, and the forms that no Snowball stemmer knows.

These are guesses to look up in a vault's vocabulary, which drops those that are no words.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import product

_ZEROS = "0٠۰०০੦૦୦௦౦೦൦๐໐༠၀០"
_DIGIT = re.compile(r"\d")
# Unicode counts these as letters, so they stay inside an indexed word. The others end it.
_LETTER_APOSTROPHES = "ʼʻʹʽʾʿꞌ"
_APOSTROPHE = re.compile(rf"['’‘`′{_LETTER_APOSTROPHES}]| ?\u0301")
WITH_APOSTROPHE = re.compile(r"\b[^\W\d_]{1,30}(?:(?:['’‘`′]| \u0301)[^\W\d_]{1,30}){1,2}")

_PAIRS = [("ä", "ae"), ("ö", "oe"), ("ü", "ue"), ("ø", "oe"), ("å", "aa"), ("ؤ", "ئ"), ("ٱ", "ا")]
_PAIRS += [("ة", "ه"), ("ہ", "ه"), ("ھ", "ه"), ("ۀ", "ه")]
_ALIKE = {
    one: [one, *(b if a == one else a for a, b in _PAIRS if one in (a, b))]
    for pair in _PAIRS
    for one in pair
}
_VARYING = re.compile("([äöüøåؤئٱہھ]|[aou]e|aa|^ا|[ةهۀ]$)")
_MOST_PLACES = 4


def spellings_of(word: str) -> set[str]:
    """The same lower-case word in other letters or digits: "koeln" for "köln", "48" for "٤٨"."""
    found = set()
    if _DIGIT.search(word):
        found |= {_in_digits(word, zero) for zero in _ZEROS}
    if len(parts := apostrophe_parts(word)) > 1:
        found |= {mark.join(parts) for mark in _LETTER_APOSTROPHES}
    if len(word) > 1 and len(parts := _VARYING.split(word, _MOST_PLACES)) > 1:
        choices = (_ALIKE[part] if place % 2 else [part] for place, part in enumerate(parts))
        found |= {other for other in map("".join, product(*choices)) if len(other) > 1}
    return found - {word}


def apostrophe_parts(word: str) -> list[str]:
    return _APOSTROPHE.split(word)


def _in_digits(text: str, zero: str) -> str:
    return _DIGIT.sub(lambda digit: chr(ord(zero) + int(digit[0])), text)


# Thousands in threes, or in twos before the last three as in India; then perhaps cents.
AMOUNT = re.compile(
    r"(?<![\d.,])(?!0)(?P<whole>\d{1,3}(?P<mark>[.,'’ ٬])(?:(?:\d{3}(?P=mark)){0,3}|(?:\d\d,){1,3})"
    r"\d{3}|\d{4,12}(?=[.,٫]\d))(?:(?!(?P=mark))[.,٫](?P<cents>\d\d?))?(?![.,]?\d)"
)


def writings(amount: re.Match[str]) -> list[list[str]]:
    """The words of each way to write a match of `AMOUNT`. The first has no thousands mark."""
    whole, cents = "".join(_DIGIT.findall(amount["whole"])), amount["cents"] or ""
    head, last = whole[:-3], whole[-3:]
    groupings = [[whole], *([*_groups(head, size), last] for size in (3, 2))]
    # 12.50 is 12.5, and 12.00 is 12.
    endings = (cents, cents.rstrip("0"), cents and cents.ljust(2, "0"))
    found = (
        tuple(_in_digits(word, zero) for word in (*groups, ending) if word)
        for zero in dict.fromkeys((chr(ord(whole[0]) - int(whole[0])), *_ZEROS[:3]))
        for groups in groupings
        for ending in endings
    )
    return [list(words) for words in dict.fromkeys(found)]


def _groups(digits: str, size: int) -> list[str]:
    return [digits[max(0, end - size) : end] for end in range(len(digits), 0, -size)][::-1]


def inflections(word: str, languages: Sequence[str]) -> set[str]:
    """Likely other forms of a lower-case Hebrew or Ukrainian word."""
    if "א" <= word[0] <= "ת":
        return _hebrew(word) - {word}
    is_ukrainian = not languages or "ukrainian" in languages or re.search("[іїєґ]", word)
    if is_ukrainian and re.fullmatch(f"[а-щьюяіїєґ{_LETTER_APOSTROPHES}]{{3,}}", word):
        return _ukrainian(word) - {word}
    return set()


def _stems(word: str, endings: Iterable[str], shortest: int) -> set[str]:
    cuts = (word.removesuffix(ending) for ending in endings)
    return {word, *(stem for stem in cuts if len(stem) >= shortest)}


# "And", "that" or "when", then "the", "in", "as", "to" or "from", all written as part of the word.
_HEBREW_PREFIXES = [
    "".join(parts)
    for parts in product(("", "ו"), ("", "ש", "כש"), ("", "ה", "ב", "כ", "ל", "מ", "מה"))
]
_HEBREW_ENDINGS = ("", "ה", "ת", "ים", "ות")
_MEDIAL, _FINAL = "כמנפצ", "ךםןףץ"


def _hebrew(word: str) -> set[str]:
    cuts = (word.removeprefix(prefix) for prefix in _HEBREW_PREFIXES)
    bare = {word, *(cut for cut in cuts if len(cut) >= 3)}
    # Other letters often belong to the word, and a second guess on top would go too far.
    sure = bare & {word, word.removeprefix("ו").removeprefix("ה")}
    stems = {stem for one in sure if len(one) >= 3 for stem in _stems(one, _HEBREW_ENDINGS, 3)}
    to_medial, to_final = str.maketrans(_FINAL, _MEDIAL), str.maketrans(_MEDIAL, _FINAL)
    forms = (stem.translate(to_medial) + ending for stem in stems for ending in _HEBREW_ENDINGS)
    bare |= {form[:-1] + form[-1].translate(to_final) for form in forms}
    return {prefix + form for prefix in _HEBREW_PREFIXES for form in bare}


_UKRAINIAN_NOMINAL = """а я у ю і ї и о е є ь й ом ем єм ою ею єю ью ові еві єві ів їв ей ам ям
    ами ями ах ях ий ій ого ому ої им ім их іх ими іми ього ьому ьої ьою""".split()  # noqa: SIM905
_UKRAINIAN_VERBAL = [
    ending + reflexive
    for ending in (
        *(
            vowel + end
            for vowel in ("а", "я", "и", "і", "ува", "юва")
            for end in ("ти", "в", "ла", "ло", "ли")
        ),
        *(
            vowel + end
            for vowel in ("а", "я", "у", "ю")
            for end in ("ю", "єш", "є", "ємо", "єте", "ють", "й")
        ),
        *"у ю лю еш е емо ете уть иш ить имо ите ять ать лять іть".split(),  # noqa: SIM905
    )
    for reflexive in ("", "ся")
]
# What changes in a stem before an ending: квиток, квитки; стіл, столу; рука, руці.
_CONSONANT = "[бвгґджзклмнпрстфхцчшщ]"
_ALTERNATIONS = [
    (re.compile(f"{pattern}$"), changed.split(","))
    for pattern, changed in (
        (rf"(?<={_CONSONANT})[ое]({_CONSONANT})", r"\1,ь\1,і\1"),
        (rf"(?<={_CONSONANT})ь?([кцнрлв])", r"о\1,е\1"),
        (rf"і({_CONSONANT}{{1,2}})", r"о\1,е\1"),
        (r"[ое](ст)", r"і\1"),
        ("їв", "єв"), ("єв", "їв"),
        ("к", "ц"), ("г", "з"), ("х", "с"), ("ц", "к"), ("з", "г"), ("с", "х"),
    )
]  # fmt: skip


def _ukrainian(word: str) -> set[str]:
    stems = _stems(word, _UKRAINIAN_NOMINAL, 2 if len(word) <= 4 else 3)
    changed = {
        pattern.sub(change, stem)
        for stem in stems
        for pattern, changes in _ALTERNATIONS
        for change in changes
    }
    # A stem of two letters is too common to be trusted as it stands: дня, день, but not мама, мали.
    stems = {stem for stem in stems | changed if len(stem) > 2 or stem not in stems}
    nouns = {stem + ending for stem in stems for ending in ("", *_UKRAINIAN_NOMINAL)}
    roots = _stems(word, _UKRAINIAN_VERBAL, 3) - {word}
    return nouns | {root + ending for root in roots for ending in _UKRAINIAN_VERBAL}


# A kanji, the kana after it unless that is a particle, and the endings that may follow.
JAPANESE_INFLECTED = re.compile(
    r"[\u4e00-\u9fff](?!から|まで|より|です|でし|さん|など)(?![はをのとでへやにがも](?![るりっれらな]))[ぁ-ん]"
    r"(?:[ぁ-ん]??(?:ま(?:す|した|して|せん|しょう)|でし?た|です|な(?:い|かった|く)|か?った|って|たい"
    r"|ら?れ|さ?せ|よう|[てで]い|[るたてだでいくうすむば])+)?"
)
# A verb's last syllable changes within its row, and before the past ending to い, っ or ん.
# が and に are left out, since after a kanji they are nearly always particles.
_ROWS = (
    "かきくけこいっ", "ぎぐげごい", "さしすせそ", "たちつてとっ", "なぬねん", "ばびぶべぼん",
    "まみむめもん", "らりるれろっ", "わいうえおっ", "るたてまなよれ", "いかくけさ",
)  # fmt: skip


def japanese_forms(kanji: str, kana: str) -> set[str]:
    """How the word may begin in its other forms: 書く as 書い(た) or 書き(ます)."""
    return {kanji + other for row in _ROWS if kana in row for other in row if other != kana}
