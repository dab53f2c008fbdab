"""The vocabulary. Both languages are translated into one plain English that the grammar reads."""

import re
import unicodedata
from collections.abc import Sequence

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
# The hours from and to. Night runs into the next day; a Spanish "tarde" outlasts an afternoon.
DAY_PARTS = {
    "dawn": (0, 7),
    "morning": (0, 12),
    "lunchtime": (11, 15),
    "afternoon": (12, 18),
    "tarde": (12, 21),
    "evening": (17, 24),
    "night": (18, 30),
}

# Each entry is a plain word, then the other ways to say it.
_SYNONYMS = """
    monday mon lunes, tuesday tue tues martes, wednesday wed miercoles,
    thursday thu thur thurs jueves, friday fri viernes, saturday sat sabado, sunday sun domingo,
    january jan enero ene, february feb febrero, march mar marzo, april apr abril abr, may mayo,
    june jun junio, july jul julio, august aug agosto, september sep sept septiembre setiembre,
    october oct octubre, november nov noviembre, december dec diciembre dic,
    second s sec secs seconds seg segundo segundos, minute m min mins minutes minuto minutos,
    hour h hr hrs hours hora horas, day d days dia dias, week w wk wks weeks semana semanas,
    month mo months mes meses, year yr yrs years ano anos, weekend finde,
    today hoy, yesterday ayer, ereyesterday anteayer antier, now ahora,
    recently recent lately recientemente reciente recientes ultimamente,
    dawn madrugada, morning, manana, lunchtime lunch mediodia, afternoon, tarde, evening,
    night noche, noon midday, am a.m, pm p.m, this current este esta, last previous pasado pasada
    anterior, past ultimo ultima ultimos ultimas, ago back, hace, few several unos unas algunos
    algunas varios varias, half media medio, since desde, after despues, before antes,
    until till hasta, to through thru al - – — .., between entre, and y, a, at around about,
    1 one an un una uno primero first, 2 two dos couple par, 3 three tres, 4 four cuatro,
    5 five cinco, 6 six seis, 7 seven siete, 8 eight ocho, 9 nine nueve, 10 ten diez,
    11 eleven once, 12 twelve doce, 13 thirteen trece, 14 fourteen catorce, 15 fifteen quince,
    20 twenty veinte, 30 thirty treinta, 40 forty cuarenta, 50 fifty cincuenta, 60 sixty sesenta,
    90 ninety noventa
"""
PLAIN = {
    **{word: words[0] for words in map(str.split, _SYNONYMS.split(",")) for word in words},
    "anoche": "last night",
    "anteanoche": "ereyesterday night",
    "tonight": "this night",
    "fortnight": "2 week",
}
FILLERS = frozenset(
    {"the", "of", "on", "in", "during", "from", "over", "within", "earlier", "o'clock"}
    | {"el", "la", "los", "las", "de", "del", "en", "por", "durante"}
)
# Words that mean something only inside one of the idioms below.
IDIOM_WORDS = frozenset(
    {"just", "right", "moment", "moments", "momento", "while", "rato", "poco", "mismo", "other"}
    | {"otro", "fin", "partir"}
)
# Applied in order, after translation and before fillers are dropped.
_IDIOMS = (
    (r"(?:just|right) now|now mismo|(?:a moment|moments) ago|hace 1 momento", "justnow"),
    (r"a while ago|hace poco", "recently"),
    (r"hace 1 rato", "past 3 hour"),
    (r"the other day|el otro day", "few day ago"),
    (r"day before yesterday|before de yesterday", "ereyesterday"),
    (r"fin de week", "weekend"),
    (r"a partir", "since"),
    (r"the last", "past"),
    (r"la manana", "morning"),
    (r"this manana", "this morning"),
    (r"a las?(?= \d)", "at"),
    (r"(?:a|to|at)(?: la)? (?=lunchtime|night|tarde|morning|dawn)(\w+)", r"\1"),
    (r"half (?:1 )?hour", "30 minute"),
    (r"(?:a|1) (2|few)(?= (?:of |de )?(?:second|minute|hour|day|week|month|year))", r"\1"),
    (r"a(?= (?:second|minute|hour|day|week|month|year))", "1"),
    (r"a", "to"),
    (r"between (.+) and", r"\1 to"),
)
_ANY_IDIOM = "|".join(f"(?:{pattern})" for pattern, _ in _IDIOMS)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).lower()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def split_words(text: str) -> list[str]:
    words = fold(text).replace(",", " ").replace("_", " ").replace("..", " to ").split()
    return [word.strip(".?!¿¡\"'") for word in words]


def translate(words: Sequence[str]) -> str:
    """["el", "martes", "pasado"] becomes "tuesday last"."""
    text = " ".join(_translate_word(word) for word in words)
    if re.search(rf"\b(?:{_ANY_IDIOM})\b", text):
        for pattern, meaning in _IDIOMS:
            text = re.sub(rf"\b(?:{pattern})\b", meaning, text)
    return " ".join(word for word in text.split() if word not in FILLERS)


def _translate_word(word: str) -> str:
    if word in PLAIN:
        return PLAIN[word]
    if joined := re.fullmatch(r"([\d:]+)([a-z.]+)", word):
        number, suffix = joined.groups()
        if suffix in ("st", "nd", "rd", "th", "o", "ro"):
            return number
        if suffix in PLAIN:
            return f"{number} {PLAIN[suffix]}"
    return word
