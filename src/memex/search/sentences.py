"""What a sentence says of the item besides its words: "the command I copied from Slack".

Each such hint raises the items that it describes, and hides none. English and Spanish, without
accents.
"""

import re
from collections import Counter

import apsw

from memex.filters import App, Has, Kind, Met, Predicate, Site, Where, is_app, matching, site_of
from memex.model import Order
from memex.search.query import ALSO_MEANS, LISTED_KINDS, RECENCY_WORDS, read_part
from memex.store import index, listing
from memex.store.index import Query
from memex.text.words import fold, lower, tokenize

# Each is matched against the whole question, with single spaces between its words.
_HINTS: dict[str, Predicate] = {
    "(?:(?:from|on|off|desde|de|en) (?:my|the|mi|el)|del) (?:i?phone|android|mobile|movil|celular"
    "|telefono)|i (?:send|sent|shared?)|(?:sent|shared)(?= from)|envie|mande|comparti"
    "|he (?:enviado|mandado|compartido)": Met("shared"),
    "(?<=i )(?:edit|change|update|modify)|edit(?:ed|ing)|changed|updated|modified|edite|editado"
    "|modifique|modificado|cambie|actualice": Met("edited"),
    "browse|browsing|navegue|navegando|navegacion": Met("visited"),
    "(?:e ?mail|correo)s?(?: address(?:es)?| electronico)?|direccion de correo": Has("email"),
    "(?:(?:tele)?phone|mobile) numbers?|phone|(?:numeros? de )?telefonos?": Has("phone"),
    "(?:(?:postal|home|street) )?address(?:es)?|direccion(?:es)?|domicilio": Has("address"),
    "(?:(?:shell|terminal) )?commands?|comandos?": Has("command"),
    "(?:code )?snippets?|code|codigo|functions?(?= i)": Has("code"),
    "errors?(?: messages?)?|exceptions?|stack ?traces?|tracebacks?|errores|fallo": Has("error"),
    "links?|urls?|enlaces?": Has("link"),
}
_ORDERS: dict[str, Order] = {
    "first (?:come across|came across|see|saw|hear|heard|read|met|find|found|time)|(?<=i )first"
    "|(?:first|earliest|oldest) (?:mention|thing|visit|reference)|(?:por )?primera vez"
    "|(?<=when did i )discover|(?<=cuando )(?:descubri|conoci)": "oldest",
    "(?:keep|always) (?:go|come|going|coming) back|(?:keep|always) (?:visit|open|return)(?:ing)?"
    "|(?:use|used|visit|visited|open|opened) (?:the )?most(?: often)?|most$"
    "|most (?:(?:often|frequent(?:ly)?)(?: visited| used| opened)?|visited|used|opened)"
    "|(?<=my )(?:top|favou?rite)(?= (?:(?:web)?sites|apps|pages))"
    "|mas (?:visit(?:o|e|ad[oa]s?)|us(?:o|e|ad[oa]s?)|abro|abri|entro|frecuentes?)"
    "|(?:(?:open|visit) )?(?:again and again|over and over)|una y otra vez"
    "|spen[dt] (?:the )?most time on"
    "|(?:(?:visito|uso|abro) )?mas a menudo"
    "|(?:visito|visite|uso|use|vuelvo|abro|entro) mas|siempre vuelvo|sigo volviendo": "most_seen",
    "(?:latest|last|most recent) (?:thing|time|mention)|(?<=i )last|lo ultimo que"
    "|(?:por )?ultima vez": "newest",
}
# These ask for a summary, of a time or of one item, and are never words to look for.
_SUM_UP = (
    "summari[sz]e|sum up|(?:walk|take) me|catch me up|resumeme|resumir|^resume(?= (?:el|la|mi|lo))"
    "|(?:give me|hazme|dame) (?:an?|un) (?:quick |short |breve )?"
    "(?:summary|recap|overview|digest|review|rundown|resumen|repaso)"
)
# These do so only of a time. In "my resume" and "the review from Monday" they name an item.
_DIGEST = (
    "(?<!the )(?<!that )(?<!my )(?<!el )(?<!ese )(?<!mi )"
    "(?:summary|recap|overview|digest|review|rundown|resumen?|repaso|highlights)"
    "|(?:summary|recap|overview|review|resumen|repaso)(?= (?:of|del?))"
    "|(?:what|which|main|que) (?:topics|subjects|themes|temas)|(?:been|was i|i) up to"
    "|^what (?:have i been|was i|did i) work(?:ing)? on"
    "|^en que (?:he estado |estuve |he )?trabaj\\w+"
    "|kept me busy|tl dr|^a que (?:dedique|he dedicado)"
    "|spen[dt] (?:most of )?(?:my|the most) time|se me (?:fue|ha ido) el tiempo"
    "|^how (?:was|is|did|has)(?: \\w+){1,2} (?:day|week|month|year)(?: go| going| gone| been)?$"
    "|^(?:como|que tal) (?:me )?(?:fue|va|ha ido)"
)
# Neither the way of asking nor a vague time is a word to look for.
_REQUEST = (
    "(?:pull|bring|dig|look) up|(?:remind|tell|give|get) me|^list(?: all)?|all(?= the| my)"
    "|i (?:need|want)|earlier|lately|recently|the other day|a while (?:ago|back)"
    "|how long ago|tengo"
    "|ensename|recuerdame|dame|dime|necesito|quiero(?: ver)?|el otro dia|ultimamente|hace poco"
)
_PERIODS = frozenset("day week month year dia semana mes ano".split())  # noqa: SIM905
_ALL_OF_A_KIND = frozenset("sites websites sitios webs apps aplicaciones".split())  # noqa: SIM905
# The asker's own verb, told by its place: "the error I hit", "que estuve viendo", "que pegué".
_OWN_VERB = re.compile(
    r"\b(?:i (?:(?:ve|d|m|have|had|was|been|just|ever|first|last|already|recently) )*(\w+)"
    r"|(?:he|había|estuve|estaba) (?:estado )?(\w+(?:ado|[ií]do|ndo|to))"
    r"|(?:qu[eé]|cu[aá]ndo|me) (\w+[éíó]))\b"
)
_ASKER = re.compile(r"i|my|me|mis?|yo|vi|lei|(?!qué|aquí|así)\w{2,}[éí]")
_BEFORE_A_NAME = frozenset("from on in at off de del desde en".split())  # noqa: SIM905
_AFTER_A_NAME = frozenset("clip clips copies page pages tab tabs thread threads posts".split())  # noqa: SIM905
_ARTICLES = frozenset("the my el la mi".split())  # noqa: SIM905
_NAME_WORDS = 3
# In "what did that error say?", no word is one to look for.
_ASKING = frozenset(
    """say said see get got came use used look page thing things stuff list watch week month day
    apps app tab tabs anything everything someone somebody thread threads posts dijo decia dice
    mire estuve pagina web webs aplicaciones cosas alguien semana mes dia""".split()  # noqa: SIM905
)
_PROBED_ITEMS = 30


def _take(pattern: str, text: str, used: set[str]) -> str | None:
    """The text without the pattern's matches, whose words go to `used`. None if there is none."""
    found = list(re.finditer(rf"\b(?:{pattern})\b", text))
    used.update(word for match in found for word in match[0].split())
    return re.sub(rf"\b(?:{pattern})\b", "-", text) if found else None


def _site_called(sql: apsw.Connection, word: str, reach: Where) -> Site | None:
    keys = matching(sql, index.newest_with(sql, word, _PROBED_ITEMS), reach)
    name = re.compile(rf"(?:^|\.)({re.escape(word)}\.(?:com?\.)?[a-z]+)$")
    domains = Counter(found[1] for host in listing.hosts(sql, keys) if (found := name.search(host)))
    return Site(max(sorted(domains), key=domains.__getitem__)) if domains else None


def _places(
    sql: apsw.Connection, query: Query, name: str, origins: list[str], reach: Where
) -> list[Predicate]:
    """The app and the site of this name, if they gave an item of a kind that is asked for.

    No note comes from docker.com, so in "my notes on Docker" it is the subject.
    """
    app = App(name) if any(is_app(origin, name) for origin in origins) else None
    kinds = [Kind(k) for kind in query.kinds for k in (kind, *ALSO_MEANS.get(kind, ()))]
    scopes = [Where.of(reach, kind) for kind in kinds] or [reach]
    return [
        place
        for place in (app, _site_called(sql, name.replace(" ", ""), reach))
        if place and any(listing.newest(sql, Where.of(among, place), 1) for among in scopes)
    ]


def _names(sql: apsw.Connection, query: Query, words: list[str], reach: Where) -> set[str]:
    """Takes the apps and sites that it names as hints, and gives their words."""
    origins, used = listing.origins(sql), set[str]()
    words = [word for word in words if word not in _ARTICLES]
    for start, word in enumerate(words):
        if word in used or (word not in query.subjects and word != "youtube"):
            continue
        if any(is_app(origin, word) for origin in origins) and listing.newest(
            sql, Where.of(reach, App(word)), 1
        ):
            # Its name is no typo, even if no text has it.
            query.words = [
                w._replace(is_literal=True) if w.text == word else w for w in query.words
            ]
        before = words[max(0, start - 2) : start]
        # "Out of Slack" names a place, and "the history of Slack" does not.
        is_placed = not _BEFORE_A_NAME.isdisjoint(before[-1:]) or before == ["out", "of"]
        for end in range(min(start + _NAME_WORDS, len(words)), start, -1):
            name = words[start:end]
            if (
                (is_placed or not _AFTER_A_NAME.isdisjoint(words[end : end + 1]))
                and set(name[1:]).issubset(query.subjects)
                and (found := _places(sql, query, " ".join(name), origins, reach))
            ):
                query.hints += found
                used.update(name)
                break
    for phrase in query.phrases:
        if re.fullmatch(r"[\w.-]+\.[A-Za-z]{2,}", phrase.text) and (
            host := site_of(f"https://{phrase.text}")
        ):
            query.hints.append(Site(host.removeprefix("www.")))
            used.update(map(fold, phrase.words))
    return used


def _order(query: Query, text: str, typed: list[str], used: set[str]) -> Order | None:
    """In "who used the word oxygen for the first time?", it is not the asker's first time."""
    for pattern, order in _ORDERS.items():
        if _take(pattern, text, taken := set[str]()) and (
            len(set(query.subjects) - taken) <= _NAME_WORDS or any(map(_ASKER.fullmatch, typed))
        ):
            used |= taken
            return order
    return None


def _asks_for_digest(query: Query, text: str, words: list[str], used: set[str]) -> bool:
    """Its words go to `used`. A digest is of everything, so not of "the PDF that I downloaded"."""
    is_told = _take(_SUM_UP, text, used)
    if query.order == "most_seen" and not _ALL_OF_A_KIND.isdisjoint(words):
        return True
    if query.kinds - {"history"} or set(query.hints) - {Met("visited")}:
        return False
    is_of_a_time = query.span or not _PERIODS.isdisjoint(words)
    return bool((is_of_a_time and _take(_DIGEST, text, used)) or is_told)


def asks_for_list(query: Query) -> bool:
    """Hints alone may also be plain prose, which speaks neither of the asker nor of a time."""
    is_pointed = query.span or query.hints or query.order or query.asks_for_digest
    is_own = any(_ASKER.fullmatch(word) or word in RECENCY_WORDS for word in query.sequence)
    return query.is_only_hints and bool(is_pointed or is_own)


def read_sentence(sql: apsw.Connection, query: Query, reach: Where) -> None:
    # Not `query.sequence`, where "GitHub" is followed by "git" and "hub".
    typed = [lower(token.text) for token in tokenize(read_part(query.text))]
    words = list(map(fold, typed))
    used, verbs = _names(sql, query, words, reach), set[str]()
    # Without a little word or another hint, "error handling" is only two words.
    if not (query.languages or query.kinds or query.span):
        return
    text = " ".join(words)
    for pattern, hint in _HINTS.items():
        if rest := _take(pattern, text, used if isinstance(hint, Has) else verbs):
            text, query.hints = rest, [*query.hints, hint]
    query.order = _order(query, text, typed, verbs)
    summing = set[str]()
    is_digest = _asks_for_digest(query, text, words, summing)
    if query.hints or query.order or is_digest:
        _take(_REQUEST, text, verbs)
    others = set(query.subjects) - used - verbs - _ASKING - RECENCY_WORDS
    own = others & {
        fold(found[found.lastindex or 0]) for found in _OWN_VERB.finditer(" ".join(typed))
    }
    if others <= own and not (query.hints or query.kinds or is_digest):
        own = set()  # In "when did I last park?" the verb is all there is to go by.
    is_described = query.hints or query.order or is_digest or (summing and query.kinds)
    left = others - summing - own
    if (
        left <= LISTED_KINDS.keys()
        and (is_described or (own and query.kinds and query.span))
        and query.languages
    ):
        query.is_only_hints, query.asks_for_digest = True, is_digest
        query.kinds.update(LISTED_KINDS[word] for word in others & LISTED_KINDS.keys())
        query.verbs = own - summing
    elif query.order:
        others -= own if left else set()
        verbs = (verbs | own) - others
        query.words = [word for word in query.words if fold(word.text) not in verbs]
    elif is_described and left:
        others -= own
    if _take(_SUM_UP, text, told := set[str]()) and others - told:
        others -= told
    query.subjects = (
        []
        if query.is_only_hints
        else [s for s in query.subjects if s in others or (s in _ASKING and not query.hints)]
    )
