"""Secrets that people introduce in words: "the password is ...", "Contraseña: ...", "密码是..."."""

import re
from collections.abc import Iterator

from memex.privacy.randomness import randomness
from memex.privacy.rules.assignments import CREDENTIAL, PASSWORD
from memex.privacy.rules.generated import is_generated, is_passphrase
from memex.privacy.scan import Rule, Span
from memex.privacy.values import UUID, is_key, is_password_like, is_placeholder
from memex.privacy.wordlists import is_common

PASSWORD_WORDS = (
    r"\b(?:pass ?(?:word|code|phrase)|passwd|pwd?|contrase[ñn]a|clave|senha|palavra-passe"
    r"|mot de passe|mdp|wachtwoord|has[łl]o|heslo|l[öo]senord|adgangskode|passord|salasana"
    r"|jelsz[óo]|parola|lozinka|kata sandi|nenosiri|m[ậa]t kh[ẩa]u|sifre)|passwort|kennwort|şifre"
    "|парол[ья]|κωδικός|סיסמה|סיסמא|كلمة (?:المرور|السر)|رمز عبور|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน"
    "|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|패스워드"
)
_KEY_WORDS = (
    r"(?:\b|_|auth)(?:key|token|secret|llave|chave|jeton)\b|apikey|\bclé|schlüssel|ключ|токен"
    "|密钥|密鑰|令牌|トークン|キー|토큰"
)
_PIN = r"\b(?:PIN|Pin|pin code)(?: code| number)?(?: ?[:=：]| is| es| ist) ?\d{4,8}\b"
_PIN_CELL = r"\bPIN[,;]\d{4}\b"
_ONE_TIME_CODE = (
    r"(?i)(?:\b(?:verification|security|log-?in|sign-in|authentication|one-time|2fa) code|\botp"
    r"|\bc[óo]digo de (?:verifica(?:ci[óo]n|[çc][ãa]o)|seguridad)|\bcode de v[ée]rification"
    r"|\bbestätigungscode|код подтверждения|验证码|認証コード|인증 ?번호)"
    r"(?: ?[:：是为は]| is:?| es:?| é| est| lautet:?) ?\d{4,8}\b"
)
# Reads like an attribute in code, but those seldom end in a number that is no technical term.
_DOTTED_WORDS = re.compile(r"(?:[^\W\d_]+\.)+([^\W\d_]+\d{2,}!?)")
_REACH = 160
_MOST_WORDS = 8
_CANDIDATE = re.compile(r"[!-~¡-ɏЀ-ӿ]+")
_ENDING = re.compile(r"[^\W\d_]{0,4}(?![A-Za-z])")
_LINKING_WORD = (
    r"\b(?:is|was|to|now|be|es|era|est|ist|lautet|é|è|e|jest|je|är|er|on|adalah|là"
    r"|это|теперь|هي|היא)"
)
# Quick tests that spare most labels in prose a closer look.
_NOT_JUST_WORDS = re.compile(r"""[\d@#$%^&*+~"“«「]|[a-z][A-Z]|[-.!?][A-Za-z]""")
_LONG_WORD = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{12}|[-_][a-z]*[A-Z0-9]\w*[-_]\w")
_INTRODUCED = re.compile(
    rf"(?i)(?:[:：=是为為はが는은]|{_LINKING_WORD}|\s[-–—]|->|→)[\s*\"'`“‘«「]*$"
)
_COLON = re.compile(r"\**[ \t]?[:：]\**[ \t]*")
_NEXT_LINE = re.compile(r"[^\n]{0,50}:\s*\n|\w{0,2}\s*\n")
_OTHER_SUBJECT = re.compile(
    r"(?i)\b(?:public|pública|host|gpg|pgp|primary|cache|fingerprint|id|commit|hash|sha\d*|address"
    r"|contract|user(?:name)?|login|ticket|order|version|error|issue|idempotency|usuario)\b"
)
_SENTENCE_ENDS = re.compile(r"[.?!;]\s|[。？\0]")
# The label was an argument, and another statement or the next command has begun.
_CODE_GOES_ON = re.compile(r"^\w*(?:[)\]]|, *[\w$*]).*(?:[=;{]|\w\()|\s\$ ", re.DOTALL)
_KEY_CELL = re.compile(r"[\w+/=.~-]{16,200}(?=[,;\r\n]|$)")
_QUOTES = "\"'`«»"


def judge(name: str, value: str) -> str | None:
    """The kind of secret that this value is under a name in any language."""
    labelled = re.fullmatch(f"(?i){PASSWORD_WORDS}", name) and " " not in value
    return PASSWORD if labelled and is_password_like(value) else None


def _candidates(text: str, end: int) -> Iterator[tuple[str, int, str]]:
    """The words after a label, each with its start and with what stands between the two."""
    window = text[end : end + _REACH]
    next_line = _NEXT_LINE.match(window)
    line_end = window.find("\n", next_line.end() + 1 if next_line else 0) % (len(window) + 1)
    colon = _COLON.match(window)
    quoted = any(quote in window for quote in "“「")
    words = _CANDIDATE.finditer(window, colon.end() if colon else 0, line_end)
    for match, _ in zip(words, range(_MOST_WORDS), strict=False):
        if match.end() == _REACH:
            return
        if len(match[0]) < 4 or (match[0].isalpha() and match[0].islower() and not quoted):
            continue
        word, start = _unwrapped(match[0], match.start())
        between = window[:start]
        if _SENTENCE_ENDS.search(between) or _OTHER_SUBJECT.search(between):
            return
        if _CODE_GOES_ON.search(between) and not is_generated(word):
            return
        if match.start() or not window[0].isascii() or not text[end - 1].isascii():
            yield word, end + start, between


def _unwrapped(word: str, start: int) -> tuple[str, int]:
    word = word.rstrip(",;.")
    if word[:2] == word[-2:] == "**":
        word, start = word[2:-2], start + 2
    if word.endswith(")") and "(" not in word:
        word = word[:-1]
    bare = word.lstrip(_QUOTES)
    return bare.rstrip(_QUOTES), start + len(word) - len(bare)


def _read_password(text: str, start: int, end: int) -> Iterator[Span]:
    if not _NOT_JUST_WORDS.search(text, end, end + _REACH):
        return
    if not (ending := _ENDING.match(text, end)) and text[end - 1].isascii():
        return
    if ending and text[end - 1].isascii() and ending[0].isascii():
        if ending[0] and text[start:end].lower() in ("pw", "pwd", "clave", "mdp"):
            return
        end = ending.end()  # An inflection: "şifresi", "passwords".
    for word, position, between in _candidates(text, end):
        line_ends = text[position + len(word) : position + len(word) + 1] in ("", "\n", "\r")
        if _is_password(word, between, line_ends):
            yield position, position + len(word)
            return


def _is_password(word: str, between: str, line_ends: bool) -> bool:
    """The further a word is from its label, the more it has to look the part."""
    if len(word) < 4 or (re.match(r"[\w-]+[=:(]|--?[a-z]", word) and randomness(word) < 10):
        return False
    if is_generated(word) or is_passphrase(word):
        return True
    if re.match(r"%[sdr(]|.*(?:\\[rn]|<[a-z]+>)", word):  # A format string, or a syntax.
        return False
    adjacent = not between.strip(" \t\r\n|*" + _QUOTES)
    introduced = bool(_INTRODUCED.search(between)) and not re.fullmatch(r"\s*[!=]*=\s*", between)
    if word.isdigit():
        colon = between.strip() in (":", "：")
        return len(word) >= (4 if colon else 6) and (introduced or (adjacent and line_ends))
    if introduced and (dotted := _DOTTED_WORDS.fullmatch(word)):
        return is_password_like(dotted[1])
    if is_password_like(word):
        if "_" in word and randomness(word) < 0 and word.islower():
            return False
        mixed = any(map(str.isdigit, word)) and not word.isupper() and len(word) >= 7
        return introduced or (adjacent and (mixed or randomness(word) > 4))
    quoted = introduced and between[-1] in '"“«「' and len(between) < 8
    plain = word.isalpha() and word.isascii() and word.islower() and len(word) >= 6
    return quoted and plain and not (is_placeholder(word) or is_common(word))


def _read_key(text: str, start: int, end: int) -> Iterator[Span]:
    if not _LONG_WORD.search(text, end, end + _REACH):
        return
    if _OTHER_SUBJECT.search(text[max(0, start - 12) : start].replace("_", " ")):
        return
    specific = re.search(
        r"(?i)api|secret|token|access|private|auth", text[max(0, start - 10) : end]
    )
    for word, position, between in _candidates(text, end):
        if len(word) < 16 or not re.fullmatch(r"[\w+/=.~-]+", word) or not is_key(word):
            continue
        digest = UUID.search(word) or word.islower() or word.isupper()
        introduced = _INTRODUCED.search(between) or not between.strip(" \t\r\n|" + _QUOTES)
        if re.fullmatch(r"0x\w{40}|AAAA.*|\w+=[^=]+", word):
            return
        if (specific and introduced) if digest else randomness(word) > 8:
            yield position, position + len(word)
            return


def _read_key_cell(text: str, start: int, end: int) -> Iterator[Span]:
    if (cell := _KEY_CELL.match(text, end)) and is_key(cell[0]) and randomness(cell[0]) > 8:
        yield cell.span()


def _read_number(text: str, start: int, end: int) -> Iterator[Span]:
    if digits := re.search(r"\d+$", text[start:end]):
        yield start + digits.start(), end


def _read_pin(text: str, start: int, end: int) -> Iterator[Span]:
    # In India a "PIN code" is the postcode.
    if not re.search(r"(?i)code\D*\d{6}$", text[start:end]):
        yield from _read_number(text, start, end)


RULES = (
    Rule(PASSWORD, f"(?i){PASSWORD_WORDS}", _read_password),
    Rule(CREDENTIAL, f"(?i){_KEY_WORDS}", _read_key),
    Rule(CREDENTIAL, r"(?i)\b(?:(?:api|access|secret)[ _-]?key|token|secret)[,;]", _read_key_cell),
    Rule("PIN", _PIN, _read_pin),
    Rule("PIN", _PIN_CELL, _read_pin),
    Rule("one-time code", _ONE_TIME_CODE, _read_number),
    Rule("payment card", r"(?i)\b(?:cvv|cvc)2?[:=]? ?\d{3,4}\b", _read_number),
)
