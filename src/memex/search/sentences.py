"""What a sentence says of the item besides its words: "the command I copied from Slack".

Each such hint raises the items that it describes, and hides none. English and Spanish, without
accents.
"""

import re
from collections import Counter

import apsw

from memex.filters import App, Has, Met, Predicate, Site, Where, is_app, matching, site_of
from memex.model import Order
from memex.search.query import LISTED_KINDS, RECENCY_WORDS
from memex.store import index, listing
from memex.store.index import Query
from memex.text.words import fold

# Each is matched against the whole question, with single spaces between its words.
_HINTS: dict[str, Predicate] = {
    "(?:from|on|desde|del?|en) (?:my|the|mi|el) (?:i?phone|android|mobile|movil|telefono|celular)"
    "|(?:i|did i) (?:send|sent|shared?)|envie|mande|comparti": Met("shared"),
    "edit(?:ed)?|changed?|updated?|edite|editado|modifique|cambie": Met("edited"),
    "(?:e ?mail|correo)s?(?: address(?:es)?| electronico)?|direccion de correo": Has("email"),
    "(?:(?:tele)?phone|mobile) numbers?|phone|(?:numeros? de )?telefonos?": Has("phone"),
    "(?:(?:postal|home|street) )?address(?:es)?|direccion(?:es)?|domicilio": Has("address"),
    "(?:(?:shell|terminal) )?commands?|comandos?": Has("command"),
    "(?:code )?snippets?|code|codigo": Has("code"),
    "errors?(?: messages?)?|exceptions?|stack ?traces?|tracebacks?|errores|fallo": Has("error"),
    "links?|urls?|enlaces?": Has("link"),
}
_ORDERS: dict[str, Order] = {
    "first (?:come across|came across|see|saw|hear|heard|read|met|find|found|time)"
    "|(?:por )?primera vez": "oldest",
    "keep (?:going|coming) back|keep (?:visiting|opening|returning)|(?:use|used|visit|visited|open"
    "|opened) (?:the )?most(?: often)?|most (?:often|visited|used)|mas (?:visito|visite|uso|use)"
    "|(?:visito|visite|uso|use|vuelvo) mas|siempre vuelvo|sigo volviendo|most$": "most_seen",
    "(?:latest|last|most recent) (?:thing|time)|lo ultimo que|ultima vez": "newest",
}
_DIGEST = "summari[sz]e|summary|recap|overview|digest|review|resume(?:n|me)?|(?:walk|take) me"
_BEFORE_A_NAME = frozenset("from on in at de del desde en".split())  # noqa: SIM905
_ARTICLES = frozenset("the my el la mi".split())  # noqa: SIM905
# In "what did that error say?", no word is one to look for.
_ASKING = frozenset(
    """say said see get got use used look page thing things stuff list browse watch week month day
    apps app dijo decia dice mire estuve pagina semana mes dia""".split()  # noqa: SIM905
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


def _names(sql: apsw.Connection, query: Query, words: list[str], reach: Where) -> set[str]:
    """Takes the apps and sites that it names as hints, and gives their words."""
    origins, used = listing.origins(sql), set()
    words = [word for word in words if word not in _ARTICLES]
    for before, word in dict.fromkeys(zip(["", *words], words, strict=False)):
        if word not in query.subjects and word != "youtube":
            continue
        hints: list[Predicate | None] = []
        if any(is_app(origin, word) for origin in origins) and listing.newest(
            sql, Where.of(reach, App(word)), 1
        ):
            hints.append(App(word))
            # Its name is no typo, even if no text has it.
            query.words = [
                w._replace(is_literal=True) if w.text == word else w for w in query.words
            ]
        if before in _BEFORE_A_NAME and (
            found := [*filter(None, [*hints, _site_called(sql, word, reach)])]
        ):
            query.hints += found
            used.add(word)
    for phrase in query.phrases:
        if re.fullmatch(r"[\w.-]+\.[A-Za-z]{2,}", phrase.text) and (
            host := site_of(f"https://{phrase.text}")
        ):
            query.hints.append(Site(host.removeprefix("www.")))
            used.update(map(fold, phrase.words))
    return used


def read_sentence(sql: apsw.Connection, query: Query, reach: Where) -> None:
    words = list(map(fold, query.sequence))
    used, verbs = _names(sql, query, words, reach), set[str]()
    # Without a little word or another hint, "error handling" is only two words.
    if not (query.languages or query.kinds or query.span):
        return
    text = " ".join(words)
    for pattern, hint in _HINTS.items():
        if rest := _take(pattern, text, used if isinstance(hint, Has) else verbs):
            text, query.hints = rest, [*query.hints, hint]
    query.order = next((order for p, order in _ORDERS.items() if _take(p, text, verbs)), None)
    summing = set[str]()
    is_summary = _take(_DIGEST, text, summing)
    others = set(query.subjects) - used - verbs - summing - _ASKING - RECENCY_WORDS
    if (
        others <= LISTED_KINDS.keys()
        and (query.hints or query.order or is_summary)
        and query.languages
    ):
        query.is_only_hints = True
        query.kinds.update(LISTED_KINDS[word] for word in others)
        about_all = not {"sites", "sitios", "apps"}.isdisjoint(words) and query.order == "most_seen"
        query.asks_for_digest = bool(is_summary or about_all)
    elif query.order:
        verbs -= others
        query.words = [word for word in query.words if fold(word.text) not in verbs]
    query.subjects = (
        []
        if query.is_only_hints
        else [s for s in query.subjects if s in others or (s in _ASKING and not query.hints)]
    )
