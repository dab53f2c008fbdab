"""Recognises a page that stands in for the real one: a captcha, a login, an empty shell.

An article may mention any of these, or have a login box beside it. So one sign counts only on a
page with next to no text, two on a short page, and none on a long one.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lxml.html import HtmlElement

from memex.errors import Unreadable
from memex.model import Extracted

CAPTCHA = "The site asks for a captcha or a browser check."
_JAVASCRIPT = "The page needs JavaScript to show its text."

# The most text that a wall has, by the number of its signs.
_MAX_CHARS = (-1, 400, 1500, 2500)
_MAX_TEASER_CHARS = 3000
_MAX_PROMPT_CHARS = 200
_MAX_NAME_WORDS = 3
_TITLE_BREAK = re.compile(r"\s[-–—|·•/]\s|(?<=:)\s")
_HOST_LINE = re.compile(r"\A(?:[a-z0-9-]+\.)+(?!(?:js|py|txt|md|json|ya?ml)$)[a-z]{2,}$", re.M)
_REQUEST_ID = re.compile(r"\bRay(?: ID)? ?[:：] ?[0-9a-f]{16}\b", re.I)
_OUTSIDE_FURNITURE = "not(ancestor::nav | ancestor::aside | ancestor::header | ancestor::footer)"
_XPATH_EXTENSIONS = {"re": "http://exslt.org/regular-expressions"}


@dataclass(frozen=True)
class _Wall:
    """`title` is a whole part of the title, `words` occur in the text, and `markup` is an XPath."""

    reason: str
    title: str
    words: str
    markup: str = "false()"
    # One more sign, told from the title and the text without knowing their language.
    layout: Callable[[str, str], bool] | None = None

    def stands_in(self, page: HtmlElement, article: Extracted) -> bool:
        titles = (article.title or "", " ".join((page.findtext(".//title") or "").split()))
        titled = any(map(self._is_its_title, titles))
        worded = bool(re.search(self.words, article.text, re.I))
        marked = bool(page.xpath(self.markup, namespaces=_XPATH_EXTENSIONS))
        signs = titled + worded + marked
        if self.layout and (laid_out := self.layout(titles[1], article.text)):
            signs = min(signs + laid_out, 3)
        elif self.layout and signs == worded and self._has_a_subject(titles[1]):
            return False
        # One sign does not outweigh a page's own statement that it holds an article.
        if signs == 1 and page.xpath("//article[.//p][not(.//form)]"):
            return False
        return len(article.text) <= _MAX_CHARS[signs]

    def _is_its_title(self, title: str) -> bool:
        """At most a site's name stands beside it. "Access denied: what to do" has a subject."""
        parts = _TITLE_BREAK.split(title)
        own = [part for part in parts if re.fullmatch(rf"(?:{self.title})[^\w:]*", part, re.I)]
        return bool(own) and all(p in own or len(p.split()) <= _MAX_NAME_WORDS for p in parts)

    def _has_a_subject(self, title: str) -> bool:
        rest = re.sub(self.words, "", title, flags=re.I)
        return len(rest.split()) > _MAX_NAME_WORDS + 2


def _is_laid_out_as_challenge(title: str, text: str) -> bool:
    """In any language, one names the site by its host and says so again, or gives a request id."""
    if not (host := _HOST_LINE.search(text)):
        return bool(_REQUEST_ID.search(text))
    is_repeated = re.search(rf"(?<![@/\w.]){re.escape(host[0])}(?!/)", text[host.end() :], re.A)
    is_waiting = title.endswith(("…", "..."))
    return bool(is_waiting or _REQUEST_ID.search(text) or (is_repeated and host[0] not in title))


def _phrases(name: str) -> str:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return "|".join(line.partition(": ")[2] for line in lines if not line.startswith("#"))


_CHALLENGE = _Wall(
    CAPTCHA,
    title=r"just a moment|one moment,? please|attention required|access denied|(?:re|h)?captcha"
    r"|are you (?:a )?(?:robot|human)|(?:security|robot|bot|browser) check(?:point)?|ddos-guard"
    r"|(?:human|bot|security) verification|verification required|client challenge|un momento"
    r"|pardon our interruption|making sure you.re not a bot|access to this page has been denied"
    r"|um momento|un attimo|un instant|(?:nur )?einen moment|even geduld|cierpliwości|chwileczkę"
    r"|bir dakika lütfen|один момент|(?:вы|ви) не робот|tunggu sebentar|chờ một chút|لحظة"
    r"|安全[验驗][证證]|人[机機][验驗][证證]|[请請]稍候|しばらくお待ちください|잠시만 기다리십시오"
    r"|sicherheits(?:über)?prüfung|v[ée]rifica\w+ de (?:sécurité|seguridad|segurança)",
    words=r"(?:verify|verifying|confirm|prove|sure|know) (?:that )?you(?: a|.)re (?:a |not a )?"
    r"(?:human|(?:ro)?bot)|checking (?:your browser|if the site connection)|unusual traffic from"
    r"|(?:complete|solve) the (?:captcha|security check)|security of your connection"
    r"|you have been blocked|made us think you were a bot|incapsula incident|ray id:"
    rf"|{_phrases('challenges.txt')}",
    markup=f"//*[{_OUTSIDE_FURNITURE}][not(ancestor::form[.//textarea[not(@hidden)]])]"
    "[re:test(concat(@id, ' ', @class, ' ', @action, ' ', self::iframe/@src),"
    " 'captcha|turnstile|challenge-(form|stage|running|error)|anubis_|_Incapsula_', 'i')]"
    " | //script[re:test(concat(@src, .), '_cf_chl_opt|captcha-delivery|awswaf.com')]",
    layout=_is_laid_out_as_challenge,
)
_OTHER_WALLS = (
    _Wall(
        "The page needs a login.",
        title=r"(?:please )?(?:sign|log) ?-?(?:in|on|up)(?: (?:to|or|required)\b.*)?|anmelden"
        r"|(?:authentication|authorization) required|inicia(?:r)? sesión|connexion|se connecter"
        r"|anmeldung|accedi|entrar|вход|登录|登入|ログイン|로그인",
        words=r"(?:sign|log) ?in (?:or \w+(?: \w+){0,2} )?to (?:continue|view|see|read|access|your)"
        r"|must (?:be )?(?:logged|signed|log|sign) in|forgot(?:ten)? (?:your )?password"
        r"|subscribe to (?:continue|read)|inicia sesión para",
        markup=f"//input[re:test(@type, '^password$', 'i')][{_OUTSIDE_FURNITURE}]",
    ),
    _Wall(
        _JAVASCRIPT,
        title=r"loading|javascript (?:is )?(?:required|disabled|not available)",
        words=r"(?:enable|turn on|activate|requires?|needs?) (?:javascript|js)\b|^loading\W*$"
        r"|javascript (?:is|must be) (?:required|disabled|enabled|not (?:available|enabled))"
        r"|without javascript enabled|(?:activ|habilit)\w+ (?:el |o )?javascript"
        r"|javascript (?:zu )?aktivier|включите javascript|启用 ?javascript|javascript ?を有効",
        markup="//*[self::app-root or re:test(@id, '^(root|app|__next|__nuxt|react-root)$')]"
        "[string-length(normalize-space()) < 30][//script]",
    ),
    _Wall(
        "The link is dead: the site says that there is no such page.",
        title=r"(?:error )?404(?: error)?|(?:404 )?(?:page )?not found|página no encontrada"
        r"|seite nicht gefunden|page introuvable|страница не найдена",
        words=r"page (?:you \w+ (?:looking for )?)?(?:could not|cannot|can.t|was not|wasn.t)"
        r" (?:be )?found|page (?:you \w+ (?:looking for )?)?does(?: not|n.t) exist",
    ),
    _Wall(
        "The site asks for consent to cookies before it shows the page.",
        title=r"before you continue.*|bevor sie zu .* weitergehen|antes de ir a .*"
        r"|your privacy choices|cookie consent",
        words=r"^before you continue to",
        markup="//form[starts-with(@action, 'https://consent.')]",
    ),
)
_READ_ON_PROMPT = re.compile(
    r"(?:subscribe|sign in|log in|register|create an? (?:free )?account)(?: \w+){0,4} to"
    r" (?:(?:continue|keep) reading|read the (?:full|rest))|is for (?:paid )?subscribers"
    r"|suscríbete para seguir leyendo|réservée? aux abonnés",
    re.IGNORECASE,
)


def announces_challenge(headers: Mapping[str, str]) -> bool:
    return headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers


def is_challenge(page: HtmlElement, article: Extracted) -> bool:
    return len(article.text) <= _MAX_CHARS[-1] and _CHALLENGE.stands_in(page, article)


def without_walls(page: HtmlElement, article: Extracted) -> Extracted:
    """The article, or the part of it that is free to read. Raises `Unreadable` for a wall."""
    if len(article.text) <= _MAX_CHARS[-1]:
        for wall in (_CHALLENGE, *_OTHER_WALLS):
            if wall.stands_in(page, article):
                raise Unreadable(wall.reason)
    if not article.text:
        raise Unreadable(_JAVASCRIPT if page.xpath("//script") else "The page has no text.")
    return _teaser(article) if len(article.text) <= _MAX_TEASER_CHARS else article


def _teaser(article: Extracted) -> Extracted:
    lines = article.text.split("\n")
    for number, line in enumerate(lines):
        if number and len(line) <= _MAX_PROMPT_CHARS and _READ_ON_PROMPT.search(line):
            reason = "Only the start can be read without a login or a subscription."
            return replace(article, text="\n".join(lines[:number]), status="partial", reason=reason)
    return article
