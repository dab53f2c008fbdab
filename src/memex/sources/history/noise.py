"""Addresses that are steps on the way to a page, not pages worth remembering."""

import re
from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

from memex.privacy.links import acts_when_opened


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Matches the start of `host/path?query`, if it ends where a path segment or a value does."""
    return re.compile(rf"(?:{'|'.join(patterns)})(?![\w-])", re.IGNORECASE)


_COUNTRY = r"(?:com|(?:com?\.)?[a-z]{2}|cat)"
_HAS_QUERY = r"\?(?:.*&)?(?:q|query)=[^&]*"

_SEARCH_RESULTS = _any_of(
    rf"(?:encrypted\.|images\.|news\.)?google\.{_COUNTRY}/(?:search(?=/?\?)|imgres|sorry)",
    rf"(?:scholar\.)?google\.{_COUNTRY}/(?:webhp|scholar)?{_HAS_QUERY}",
    r"(?:\w+\.)?bing\.com/(?:(?:images|videos|news|shop)/)?(?:copilot)?search",
    rf"(?:\w+\.)?duckduckgo\.com/(?:(?:html|lite)/?)?{_HAS_QUERY}",
    r"(?:html|lite)\.duckduckgo\.com/(?:html|lite)",
    rf"(?:\w+\.)*search\.(?:yahoo|aol)\.{_COUNTRY}",
    rf"(?:yandex\.{_COUNTRY}|ya\.ru)/(?:(?:images|video)/)?(?:touch/)?(?:yand)?search",
    r"(?:image\.)?baidu\.com/(?:from=[^/]*/)?(?:s|baidu|search)",
    r"search\.brave\.com/(?:search|images|news|videos|ask)",
    r"(?:ecosia\.org|kagi\.com)/(?:search|images|news|videos)",
    r"(?:\w+\.)?startpage\.com/(?:sp|do|rvd)/\w*search",
    rf"(?:lite\.)?qwant\.com/{_HAS_QUERY}",
    r"search\.(?:naver\.com|daum\.net|seznam\.cz)",
    r"(?:sogou|ask)\.com/web",
    r"so\.com/s",
    rf"(?:mojeek\.com|you\.com|presearch\.com|perplexity\.ai)/search/?{_HAS_QUERY}",
    r"youtube\.com/results",
)

# Pages whose only job is to send the browser on, which they often do by script.
_REDIRECTORS = _any_of(
    rf"google\.{_COUNTRY}/(?:url|aclk)",
    r"bing\.com/(?:ck/a|aclk)",
    r"duckduckgo\.com/l/.*",
    r"baidu\.com/link",
    r"youtube\.com/redirect",
    r"lm?\.(?:facebook|instagram|messenger)\.com/.*",
    r"(?:t\.co|out\.reddit\.com|[\w.]+\.safelinks\.protection\.outlook\.com)/.*",
    rf"consent\.(?:google|youtube|yahoo)\.{_COUNTRY}/.*",
)

# A sign-in word counts only near the root, so that /wiki/Login and /docs/oauth are kept.
_ACCOUNT_AREA = (
    r"(?:[a-z]{2}(?:[-_][a-z]{2})?|v\d[\d.]*|[aiu]|accounts?|users?|members?|customer|my|admin"
    r"|api|app|auth|flow|uas|cas|idp|identity|sessions?|oauth2?|oidc|sso|saml2?|connect|dialog)"
)
_SIGN_IN_STEP = (
    r"(?:(?:wp-)?(?:log|sign)[-_]?(?:in|on|out|up)|authori[sz]e|callback|signin-oidc"
    r"|two[-_]factor|2fa|mfa|(?:forgot|reset)[-_]?password|password[-_]?reset)"
)
_SIGN_IN = _any_of(
    r"(?:login|signin|auth|oauth|sso|idmsa|idp)\.[\w-]+\.[\w.-]+/.*",
    rf"(?:accounts\.(?:google|youtube|spotify|firefox)\.{_COUNTRY}|appleid\.apple\.com)/.*",
    r"[\w.-]+\.signin\.aws\.amazon\.com/.*",
    rf"[^/]+/(?:{_ACCOUNT_AREA}/){{0,5}}{_SIGN_IN_STEP}(?:\.\w+)?(?=[/?])",
)
_PARAMETER = re.compile(r"(?:^|[?&#])([\w.]+)=([^&#]*)")
_SIGN_IN_PARAMETERS = (
    {"client_id", "redirect_uri"},
    {"client_id", "response_type"},
    {"SAMLRequest"},
    {"SAMLResponse"},
    {"oauth_token"},
    {"access_token"},
    {"id_token"},
    {"openid.mode"},
)
# An OAuth code is long, unlike the one in ?code=90210&state=CA.
_SHORTEST_OAUTH_CODE = 12
# Too risky to fetch is a wider class than not worth keeping: /golang/oauth2 is a page to remember.
_OPAQUE_VALUE = re.compile(r"[A-Za-z0-9]{16}|=[\w%.-]{16}")


def is_noise(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return True
    host = (parts.hostname or "").rstrip(".")
    if parts.scheme not in ("http", "https") or not host or _is_this_machine(host):
        return True
    site = host.removeprefix("www.").removeprefix("m.")
    address = f"{site}{parts.path or '/'}?{parts.query}"
    return (
        any(rule.match(address) for rule in (_SEARCH_RESULTS, _REDIRECTORS, _SIGN_IN))
        or _carries_sign_in(parts)
        or bool(_OPAQUE_VALUE.search(url) and acts_when_opened(url))
    )


def _is_this_machine(host: str) -> bool:
    if not (host[-1].isdigit() or ":" in host):
        return host == "localhost" or host.endswith((".localhost", ".localdomain"))
    try:
        address = ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _carries_sign_in(parts: SplitResult) -> bool:
    values = dict(_PARAMETER.findall(f"{parts.query}#{parts.fragment}"))
    return any(names <= values.keys() for names in _SIGN_IN_PARAMETERS) or (
        "state" in values and len(values.get("code", "")) >= _SHORTEST_OAUTH_CODE
    )
