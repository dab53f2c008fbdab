"""The signs of a postal address, for RE2: a street with its number, or a postcode in its place."""


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


def _either_case(words: str) -> str:
    """Cheaper for RE2 than ignoring case, which brings in letters such as the Kelvin sign."""
    return _any(f"{words} {words.upper()}")


_UPPER, _LETTER = "[A-ZÀ-ÞĄĆČŁŚŠŹŻŽ]", "[A-Za-zÀ-ž'’-]"
_NAME = rf"{_UPPER}{_LETTER}*\.?"
_TOWN = rf"{_UPPER}{_LETTER}{_LETTER}"
_START = r"(?:^|[\s,:;(])"
_END = r"(?:$|[,;)]|\.(?:\s|$)| -)"
_BREAK = r"(?:, *\n?| *\n *| - )"
_HOUSE = r"\d{1,4}(?: ?[A-Za-z])?(?:[/-]\d+)*"
# Not a year, which is how most sentences put a number before a name.
_NUMBER_FIRST = r"(?:\d{1,3}|\d{5}|(?:1[0-7]|2[1-9]|[3-9]\d)\d\d)[A-Za-z]?"
_ENGLISH_NAME = rf"(?:(?:{_NAME}|\d+(?:st|nd|rd|th)) ){{1,3}}"
_STREETS = (
    "Street St Avenue Ave Road Rd Boulevard Blvd Lane Ln Terrace Crescent Cres Parkway Pkwy "
    "Highway "
    "Hwy Mews Pde Ct Marg"
)
# These are everyday words too.
_LOOSE_STREETS = (
    "Drive Dr Way Court Place Pl Square Sq Close Circle Gardens Grove Row Hill Parade Trail Loop "
    "Plaza Quay Walk"
)
_STATES = (
    "AL AK AZ AR CA CO CT DE DC FL GA HI IL IA KS KY LA MD MA MI MN MS MO MT NE NV NH NJ NM NY NC "
    "ND OH PA PR RI SC SD TN TX UT VT VA WA WV WI WY"
)
_STATES_OR_WORDS = "ID IN ME OK OR"
_STATE_NAMES = (
    "Alabama Alaska Arizona Arkansas California Colorado Connecticut Delaware Florida Georgia "
    "Hawaii Idaho Illinois Indiana Iowa Kansas Kentucky Louisiana Maine Maryland Massachusetts "
    "Michigan Minnesota Mississippi Missouri Montana Nebraska Nevada Hampshire Jersey Mexico York "
    "Carolina Dakota Ohio Oklahoma Oregon Pennsylvania Island Tennessee Texas Utah Vermont "
    "Virginia "
    "Washington Wisconsin Wyoming"
)
_INDIAN_PLACES = (
    "Pradesh Assam Bihar Chhattisgarh Goa Gujarat Haryana Jharkhand Karnataka Kerala Maharashtra "
    "Odisha Punjab Rajasthan Nadu Telangana Uttarakhand Bengal Delhi Chandigarh Mumbai Bengaluru "
    "Bangalore Chennai Kolkata Hyderabad Pune Ahmedabad Jaipur Noida Gurugram Gurgaon"
)
_FRENCH = "[Rr]ue [Aa]venue [Aa]v\\. [Bb]oulevard [Bb]d\\.? [Cc]hemin [Ii]mpasse [Aa]llée [Qq]uai"
_PARTICLES = r"(?:(?:d[aeiou]s?|del|dell[aeo]|degli|dei|la|las|los|le|les|el) |d'|d’|l'|l’|dell')*"
# Spanish, Catalan, Italian, Portuguese and Polish put the kind of street first and the number last.
_KIND_FIRST = (
    r"[Cc]alle C/ [Aa]venida Avda\.? Av\.? Paseo Carretera Ctra\. Calzada Camino Pasaje Ronda "
    r"Jirón Jr\. Blvd\. Carrer Passeig Avinguda Rambla Viale Piazza Piazzale Corso Vicolo "
    r"[Rr]ua Travessa Praça Alameda Estrada Rodovia [Uu]l\. [Uu]lica [Aa]leja [Aa]leje"
)
_LOOSE_KIND_FIRST = r"[Vv]ia Vía Plaza Largo R\. [Aa]l\. [Pp]l\. [Oo]s\."
_NAME_THEN_NUMBER = (
    rf" ?{_PARTICLES}(?:\d+ de )?{_NAME}(?: {_PARTICLES}{_NAME})*,? (?:(?:[Nn]\.?[º°o]\.?|#) ?)?"
)
# German, Dutch and the Nordic languages join the kind of street to its name.
_JOINED = (
    r"stra(?:ß|ss)e str\. gasse allee straat laan gracht plein kade singel dijk gatan vägen gränd "
    r"gade vej veien vegen gata katu kuja stræde"
)
_LOOSE_JOINED = "weg platz ring damm ufer markt torget tie gate vei"
_RUSSIAN = (
    r"ул\. [Уу]лица Ул\. [Пп]роспект пр-к?т\.? просп\. пер\. переулок шоссе бульвар б-р наб\. "
    r"набережная проезд"
)
_CYRILLIC, _HAN, _HANGUL = "[А-яЁё.-]", "[一-龥ぁ-ヿ々]", "[가-힣]"
_POSTCODE = r"(?:(?:[A-Z]{1,2}-)?\d{5}|(?:[A-Z]{1,2}-)\d{4}|\d{3} \d\d|\d\d-\d{3}|\d{4}-\d{3})"

SURE = (
    # English
    rf"(?:^|[\s,:;(/#-]){_NUMBER_FIRST},? {_ENGLISH_NAME}{_either_case(_STREETS)}\b",
    rf"(?:^|\b(?:at|to|is) |[:,] )\d{{1,5}}[A-Za-z]? {_ENGLISH_NAME}{_any(_STREETS)}"
    rf"(?:{_END}| [NSEW]\b| Apt| #)",
    rf"(?:\A|\b(?:at|to|is) |: )\d{{1,5}}[A-Za-z]? {_ENGLISH_NAME}{_any(_LOOSE_STREETS)}{_END}",
    rf"^\d{{1,5}}[A-Za-z]? {_ENGLISH_NAME}{_any(_LOOSE_STREETS)}{_BREAK}{_TOWN}",
    rf"(?:\A|\b(?:at|is) |: )\d{{1,5}}[a-z]? (?:[a-z]+ ){{1,2}}(?:street|st|avenue|ave|rd|blvd|ln)"
    rf"(?:{_END}| apt)",
    r"\b(?:P\.? ?O\.? ?(?:Box|BOX)|Postfach|Postbus|Apartado(?: de [Cc]orreos)?|Caixa Postal) \d\d",
    rf"{_LETTER},? {_any(_STATES)},? +\d{{5}}(?:-\d{{4}})?(?:$|[\s,.])",
    rf"[A-Z][a-z]+, (?:OR|IN|ME|OK|(?:[A-Z][a-z]+ )?{_any(_STATE_NAMES)}),? +\d{{5}}\b",
    rf"(?:{_TOWN}{_LETTER}*,? |{_LETTER},?\n"
    rf"|\A)[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{{2}}(?:$|[,.]| U)",
    r"\b[ABCEGHJ-NPRSTVXY]\d[A-Z] \d[A-Z]\d\b",
    rf"{_TOWN}{_LETTER}*,? (?:NSW|VIC|QLD|TAS),? \d{{4}}\b",
    rf"\b{_any(_INDIAN_PLACES)}[ ,-]+[1-8]\d\d ?\d{{3}}\b",
    # Continental
    rf"{_START}\d{{1,4}}(?: ?(?:bis|ter|[A-B]))?,? {_any(_FRENCH)} {_PARTICLES}{_UPPER}",
    rf"{_START}{_any(_KIND_FIRST)}{_NAME_THEN_NUMBER}{_HOUSE}(?:{_END}| \d| {_UPPER})",
    rf"(?:\A|: |\bin |\ben ){_any(_LOOSE_KIND_FIRST.replace('[Vv]', 'V'))}{_NAME_THEN_NUMBER}"
    rf"{_HOUSE}{_END}",
    r"\b(?:Calle|Carrera|Cra\.?|Cl\.?|Avenida|Diagonal|Transversal) \d+ ?[A-Z]? ?(?:#|No\.?) ?\d",
    rf"{_UPPER}{_LETTER}+{_any(_JOINED)} ?{_HOUSE}(?:$|[\s,.;)])",
    rf"{_UPPER}{_LETTER}+[ -](?:Stra(?:ß|ss)e|Str\.|Allee|Gasse) {_HOUSE}(?:$|[\s,.;)])",
    # Whatever the street is called: its number, then a postcode and a town.
    rf"{_TOWN}{_LETTER}*\.?,? {_HOUSE}{_BREAK}(?:{_POSTCODE}|\d{{4}} ?[A-Z]{{2}}) {_TOWN}",
    r"\bCEP:? ?\d{5}-?\d{3}\b",
    # Russian
    rf"{_START}{_any(_RUSSIAN)} ?(?:\d+-?[а-я]* )?[А-ЯЁ]{_CYRILLIC}*(?: {_CYRILLIC}+)?"
    rf"(?:,? (?:д\.|дом) ?\d|,? {_HOUSE}[а-я]?{_END})",
    rf"[А-ЯЁ]{_CYRILLIC}+ {_any(_RUSSIAN)}(?:,? (?:д\.|дом) ?\d|,? {_HOUSE}[а-я]?{_END})",
    r"(?:д\.|дом) ?\d+[а-я]?,? (?:кв|корп|стр)",
    # Japanese, Chinese and Korean
    r"〒 ?\d{3}-?\d{4}",
    rf"[市区町村郡]{_HAN}+ ?(?:\d+|[一二三四五六七八九十]+)"
    rf"(?:丁目 ?\d|番地|番\d+号|[-ー]\d+(?:[-ー]\d|$|\s))",
    rf"[市区區县縣镇]{_HAN}+(?:路|街|大道|巷|胡同)(?:{_HAN}段)? ?\d+ ?[号號弄巷]",
    rf"{_HANGUL}[시구군] (?:{_HANGUL}+[읍면] )?{_HANGUL}[가-힣\d]*(?:로|길|동) ?\d+(?:번?길 ?\d+)?"
    rf"(?:-\d+|번지)?(?:$|[\s,(])",
)
WEAK = (
    # A street
    rf"\b\d{{1,5}}[A-Za-z]?,? (?:[\w.]+ ){{1,3}}"
    rf"{_any(f'{_STREETS} {_LOOSE_STREETS} {_STREETS.lower()} dr drive way')}"
    rf"(?:\.?(?:,|$)| (?i:apt|unit|suite))"
    rf"|{_START}\d{{1,4}}(?: bis| ter)?,? (?:{_any(_FRENCH)}|[Pp]lace|[Rr]oute|[Cc]ours) {_LETTER}"
    rf"|{_START}{_any(f'{_KIND_FIRST} {_LOOSE_KIND_FIRST}')}{_NAME_THEN_NUMBER}(?:\d|s/n)"
    rf"|{_LETTER}{_any(f'{_JOINED} {_LOOSE_JOINED}')} {_HOUSE}(?:{_END}| \d)"
    rf"|{_TOWN}{_LETTER}*\.? \d{{1,3}}[a-z]?,?\n\d{{4}} {_TOWN}"
    r"|\b(?:Nagar|Colony|Sector \d+|Layout|Enclave),",
    # A part of a building
    r"\b(?:[Aa]pt|Apartment|[Ss]uite|Ste|Flat|Unit|Plot|Depto|[Pp]iso|[Aa]pto)\.? "
    r"(?:No\.? ?|#)?\d+[A-Za-z]?(?:,|$|/)",
    # A postcode beside its town
    rf"(?:, *|^|\d | - )(?:{_POSTCODE}|\d{{4}} ?[A-Z]{{2}}) {_TOWN}"
    rf"|\d[A-Za-z]?{_BREAK}\d{{4}} {_TOWN}{_LETTER}*(?: {_NAME})?{_END}"
    rf"|[ ,]{_any(f'{_STATES.lower()} {_STATES_OR_WORDS} {_STATES_OR_WORDS.lower()}')} \d{{5}}"
    rf"(?:$|[,.-])"
    rf"|[a-z],? (?:WA|SA|NT|ACT) \d{{4}}\b|, {_NAME}(?: | ?- ?)\d{{4,6}}(?:$|,)"
    rf"|[ ,]\d{{5}}-\d{{3}}\b"
    r"|\b(?i:[a-z]{1,2}\d[a-z\d]? ?\d[abd-hjlnp-uw-z]{2})$",
    # A label
    r"\b(?:[Aa]ddress|[Aa]dresse|[Aa]dres|Anschrift|[Dd]irección|[Ii]ndirizzo|[Ee]ndereço|Morada)"
    r"(?::| is| es)",
)
