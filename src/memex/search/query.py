"""Reads a question: its words, its exact strings, and its hints about time and kind."""

import math
import re
from collections import Counter
from itertools import islice

from memex.errors import TooLarge
from memex.store.index import Phrase, Query, QueryWord
from memex.text import variants
from memex.text.languages import guess_languages, is_stop_word
from memex.text.times import find_time_phrase
from memex.text.words import MAX_WORD_CHARS, Token, fold, lower, normalize, split_words, tokenize

_KINDS = {
    "clipboard": "clipboard clip copy copied pasted portapapeles copie copiado",
    "screenshot": "screenshot screenshots screengrab screencap captura capturas pantallazo",
    "download": "download downloads downloaded file files descarga descargas descargue descargado "
    "archivo archivos fichero",
    "note": "note notes wrote nota notas apunte apuntes anote escribi",
    "history": "history visited browsed website webpage site historial visite sitio",
    "pdf": "pdf pdfs",
    "document": "document docx slides presentation ebook documento presentacion diapositivas",
    "table": "spreadsheet csv xlsx excel",
    "image": "image picture photo imagen foto",
    "article": "article articles blog articulo articulos",
    "video": "video videos youtube watched",
    "post": "tweet tweets tuit",
    "link": "link links url urls enlace enlaces",
}
KIND_OF_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}

# An article that was only visited is a link in the history.
ALSO_MEANS = {"article": ("link",), "link": ("article", "video", "post"), "document": ("pdf",)}

FRAMING_WORDS = frozenset(
    """find show search look looking looked remember recall read reading saw seen saved opened
    took shared thing something stuff please encuentra busca buscar muestra muestrame recuerdas
    lei vi guarde abri comparti cosa algo mentions mentioned mencionaba""".split()  # noqa: SIM905
)

# These are ordinary words, unless the whole question asks for a list: "what did I just copy?".
RECENCY_WORDS = frozenset(
    """just last latest newest recent most doing acabo ultimo ultima ultimos ultimas reciente
    haciendo hice""".split()  # noqa: SIM905
)
LISTED_KINDS = {
    **dict.fromkeys(("visit", "sites", "websites", "pages", "paginas", "sitios"), "history"),
    **dict.fromkeys(("copies", "clips", "copiar"), "clipboard"),
    "descargar": "download",
}


MAX_QUERY_CHARS = 100_000
# Beyond this, words only count through the exact match of the whole text.
_READ_CHARS = 2000
MAX_WORDS = 64

_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|«([^»]+)»|「([^」]+)」|„([^“”]+)[“”]')
_AROUND_A_WORD = "\"'`()[]{}<>,;:!?¿¡.“”‘’«»"
# Joined by anything but a hyphen or an apostrophe between letters: a path, an address, a code.
_TECHNICAL = re.compile(r"[\d_/\\@:=#+$<>(]|\w\.\w")
_ABBREVIATION = re.compile(r"(?:[A-Za-z]\.)+[A-Za-z]")
_IN_PIECES = re.compile(r"\b(?:[^\W\d_]{1,20}-[^\W\d_]{2,20}|\d{1,5}(?:[ -]\d{1,5}){2,5})\b")
_IN_A_CODE = re.compile(r"\b(?=[A-Za-z-]{0,12}\d)[A-Za-z\d]{1,12}(?:-[A-Za-z\d]{1,12}){1,3}\b")
_HOST = re.compile(r"(?<![\w.-])(?:[\w-]{1,63}\.){1,6}[A-Za-z]{2,10}\b")
_ENDING = re.compile(r"^www(?=\.)|(?<=\w\w\.)(?:com?|org|ac|gov)(?=\.[a-z]{2}$)|(?<=\w\w\.)[a-z]+$")
_UNSPACED_LANGUAGES = ("chinese", "japanese", "korean", "thai")
_HINT_WEIGHT = 0.5
_CHARACTER_WEIGHT = 0.5
_ENDING_WEIGHT = 0.2
_MAX_AMOUNTS = 3
# Fewer words than this stand in a row by chance. Two characters of an unspaced script are a word.
_QUOTATION_WORDS = 3


def _stop_characters(characters: list[str]) -> list[bool]:
    """Which characters of a run belong to a particle or a question word."""
    stops = [False] * len(characters)
    for start in range(len(characters)):
        for end in range(start + 1, min(start + 6, len(characters)) + 1):
            if is_stop_word("".join(characters[start:end]), _UNSPACED_LANGUAGES):
                stops[start:end] = [True] * (end - start)
    return stops


def _run_words(token: Token) -> list[QueryWord]:
    characters = token.pieces
    stops = _stop_characters(characters)
    edged = [True, *stops, True]
    words = []
    for index, character in enumerate(characters):
        if not stops[index]:
            alone = edged[index] and edged[index + 2]
            words.append(QueryWord(character, _CHARACTER_WEIGHT, alone, is_literal=True))
        if index + 1 < len(characters):
            stopped = stops[index] + stops[index + 1]
            pair = character + characters[index + 1]
            words.append(QueryWord(pair, (1, 0.7, 0.2)[stopped], stopped < 2, is_literal=True))
    return words or [QueryWord(characters[0], 0, False, is_literal=True)]


def _with_japanese_forms(words: list[QueryWord], run: str, query: Query) -> list[QueryWord]:
    """The start of 食べました says what it means. Its ending is that of any other verb."""
    endings = set()
    for found in variants.JAPANESE_INFLECTED.finditer(run):
        query.stand_ins[found[0][:2]] = variants.japanese_forms(*found[0][:2])
        endings |= set(split_words(found[0][1:]))
    return [
        word._replace(weight=min(word.weight, _ENDING_WEIGHT), leads=False)
        if word.text in endings
        else word
        for word in words
    ]


def _add_other_writings(text: str, query: Query) -> None:
    """For what is several words as typed, and may be stored as one, or cut elsewhere."""
    for word in variants.WITH_APOSTROPHE.findall(text)[:MAX_WORDS]:
        for piece in split_words(word):
            query.stand_ins.setdefault(piece, set()).update(variants.spellings_of(lower(word)))
    for amount in islice(variants.AMOUNT.finditer(text), _MAX_AMOUNTS):
        writings = variants.writings(amount)
        for piece in split_words(amount["whole"]):
            query.stand_ins.setdefault(piece, set()).add(writings[0][0])
        typed = Phrase(amount[0], split_words(amount[0]))
        phrases = (typed, *(typed._replace(words=words) for words in writings))
        known = [phrase.words for phrase in query.phrases]
        query.phrases += {tuple(p.words): p for p in phrases if p.words not in known}.values()


def _phrases(text: str) -> list[Phrase]:
    quoted = [next(filter(None, groups)) for groups in _QUOTED.findall(text)]
    phrases = [Phrase(phrase, split_words(phrase)) for phrase in quoted]
    for stretch in _QUOTED.sub(" ", text).split():
        stretch = stretch.strip(_AROUND_A_WORD)
        is_plain = stretch.isalnum() or _ABBREVIATION.fullmatch(stretch)
        if (
            _TECHNICAL.search(stretch)
            and not is_plain
            and not any(t.unspaced for t in tokenize(stretch))
        ):
            phrases.append(Phrase(stretch, split_words(stretch)))
    return phrases


def _quotation(text: str, query: Query) -> Phrase | None:
    size = sum(len(token.pieces) / 2 if token.unspaced else 1 for token in tokenize(text))
    size = max(size, len(text.split())) if len(query.sequence) > 1 else 0
    is_known = any(phrase.words == query.sequence for phrase in query.phrases)
    return (
        Phrase(text.strip(), query.sequence) if size >= _QUOTATION_WORDS and not is_known else None
    )


def _spaced_word(token: Token, query: Query, *, shouted: bool) -> QueryWord:
    text = lower(token.text)
    is_acronym = len(text) > 1 and token.text.isupper() and not shouted
    if is_stop_word(text, query.languages) and not is_acronym:
        return QueryWord(text, 0, leads=False)
    if kind := KIND_OF_WORD.get(fold(text)):
        query.kinds.add(kind)
    if kind or fold(text) in FRAMING_WORDS:
        return QueryWord(text, _HINT_WEIGHT)
    return QueryWord(text, parts=tuple(token.pieces))


def _kinds_to_list(query: Query, subjects: list[str], words: int) -> set[str] | None:
    """None unless the question only describes a list. Empty is every kind."""
    others = [word for word in subjects if word not in RECENCY_WORDS]
    if not all(word in LISTED_KINDS for word in others):
        return None
    kinds = query.kinds.union(LISTED_KINDS[word] for word in others)
    says_when = query.span or len(others) < len(subjects)
    # In "the copies" and "my note about the last visit", such a word is the subject.
    if others and not (says_when and len(kinds) == 1):
        return None
    return kinds if query.span or (kinds and words > max(1, len(subjects))) else None


def _readable(text: str, chars: int | None = None) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise TooLarge(f"The query is longer than the limit of {MAX_QUERY_CHARS:,} characters.")
    return normalize(text[:chars].encode(errors="replace").decode())


def read_part(text: str) -> str:
    """As much of a query as is read word by word."""
    return _readable(text, _READ_CHARS)


def read_every_word(text: str) -> Query:
    """For deleting: no word is a hint or a stop word, and none is cut off."""
    query, text = Query(text), _readable(text)
    query.phrases, query.languages = _phrases(text), guess_languages(split_words(text))
    words = []
    for token in tokenize(text):
        if token.unspaced:
            words += [QueryWord(word, is_literal=True) for word in token.words()]
            continue
        # A little word has no other endings: "not" is no form of "note".
        is_little = is_stop_word(word := lower(token.text), query.languages)
        words.append(QueryWord(word, parts=tuple(token.pieces), is_literal=is_little))
        if len(token.text) > MAX_WORD_CHARS:  # The index knows only its start.
            query.phrases.append(Phrase(token.text, [word]))
    query.words = list(dict.fromkeys(words))
    return query


def read_query(text: str) -> Query:
    query, text = Query(text), read_part(text)
    query.phrases = [phrase for phrase in _phrases(text) if phrase.words][:8]
    _add_other_writings(text, query)
    query.sequence = split_words(text)
    query.quotation = _quotation(text, query)
    in_pieces = dict.fromkeys(_IN_PIECES.findall(text) + _IN_A_CODE.findall(text))
    query.joined = [fold(lower(re.sub("[ -]", "", part))) for part in list(in_pieces)[:8]]
    query.languages = guess_languages(query.sequence)
    stretches = [(text, False)]
    if found := find_time_phrase(text):
        start, end, query.span = found
        stretches = [(text[:start], False), (text[start:end], True), (text[end:], False)]

    words: list[QueryWord] = []
    subjects: list[str] = []
    for stretch, is_time in stretches:
        for token in tokenize(stretch):
            if token.unspaced:
                words += _with_japanese_forms(_run_words(token), token.text, query)
                subjects.append(token.text)
                continue
            word = _spaced_word(token, query, shouted=text.isupper())
            if word.weight == 1 and not is_time:
                subjects.append(fold(word.text))
            words.append(word._replace(weight=min(word.weight, _HINT_WEIGHT)) if is_time else word)
    query.subjects = subjects
    # In `nytimes.com`, "com" alone must not make a match.
    endings = {
        label for found in _HOST.finditer(text) for label in _ENDING.findall(found[0].lower())
    }
    words = [word._replace(leads=False) if word.text in endings else word for word in words]
    if (kinds := _kinds_to_list(query, subjects, len(words))) is not None:
        query.is_only_hints, query.kinds = True, kinds
    has_subject = bool(subjects) and not query.is_only_hints
    if not any(word.leads for word in words):
        words = [word._replace(weight=1.0, leads=True) for word in words]
    elif has_subject and query.languages and (query.kinds or query.span):
        # In a whole question, "article" and "last week" describe the item and are not its words.
        words = [w._replace(leads=w.leads and (w.is_literal or w.weight == 1)) for w in words]
    best: dict[str, QueryWord] = {}
    for word in words:
        if word.weight and (word.text not in best or word.leads > best[word.text].leads):
            best[word.text] = word
    # A word that a long question keeps coming back to is its subject.
    uses = Counter(word.text for word in words)
    weighed = [w._replace(weight=w.weight * (1 + math.log(uses[w.text]))) for w in best.values()]
    query.words = sorted(weighed, key=lambda word: not word.leads)[:MAX_WORDS]
    return query
