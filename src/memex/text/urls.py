"""One address for one page. Pure functions that never raise, whatever text they are given."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from memex.model import Subtype

_PREFIXES = (
    "utm_", "pk_", "mtm_", "matomo_", "piwik_", "hsa_", "_hs", "__hs", "__cf_chl_", "__cft__",
    "_branch_", "ga_", "gad_", "itm_", "oly_", "vero_", "fb_action_", "guce_", "wt.", "wt_",
)  # fmt: skip
_NAMES = frozenset({
    "__s", "__tn__", "__twitter_impression", "_ga", "_gl", "_kx", "_openstat", "at_campaign",
    "at_medium", "ck_subscriber_id", "cmpid", "dclid", "epik", "fb_ref", "fb_source", "fbclid",
    "gbraid", "gclid", "gclsrc", "guccounter", "hsctatracking", "icid", "igsh", "igshid",
    "irclickid", "li_fat_id", "mbid", "mc_cid", "mc_eid", "mibextid", "mkt_tok", "ml_subscriber",
    "ml_subscriber_hash", "msclkid", "ncid", "ocid", "rb_clickid", "rdt_cid", "ref_src", "ref_url",
    "s_cid", "s_kwcid", "sc_cid", "smid", "spm", "sr_share", "srsltid", "ttclid", "twclid",
    "wbraid", "wickedid", "xtor", "yclid", "ysclid",
})  # fmt: skip

# Elsewhere these names may choose the page: `s` is WordPress's search and `ref` a Git branch.
_BY_SITE = {
    r"amazon\.(?:com?\.)?[a-z]+": "_encoding content-id crid dib dib_tag linkcode linkid pd_rd_i"
    " pd_rd_r pd_rd_w pd_rd_wg pf_rd_p pf_rd_r qid ref ref_ sprefix sr tag",
    r"bilibili\.com": "share_medium share_source spm_id_from vd_source",
    r"(?:docs|drive)\.google\.com": "usp",
    r"facebook\.com": "ref sfnsn",
    r"imdb\.com": "ref_",
    r"linkedin\.com": "lipi rcm refid trackingid trk",
    r"medium\.com": "source",
    r"nytimes\.com": "referringsource smtyp",
    r"reddit\.com": "rdt ref ref_source share_id",
    r"spotify\.com": "si",
    r"substack\.com": "isfreemail r showwelcomeonshare triedredirect",
    r"tiktok\.com": "_r _t is_from_webapp sender_device web_id",
    r"x\.com": "s t",
    r"youtube\.com": "feature pp si",
}


def without_tracking(query: str, host: str) -> str:
    """The other parameters, in their order and spelling: a signed address needs both."""
    of_site = _names_of_site(host)
    kept = []
    for pair in query.split("&"):
        name = pair.partition("=")[0].lower().removeprefix("amp;")
        if pair and name not in _NAMES and name not in of_site and not name.startswith(_PREFIXES):
            kept.append(pair)
    return "&".join(kept)


_SITE = re.compile(r"(?:^|\.)(?:" + "|".join(f"({site})" for site in _BY_SITE) + ")$")
_SITE_NAMES = [frozenset(names.split()) for names in _BY_SITE.values()]


@lru_cache(maxsize=1024)
def _names_of_site(host: str) -> frozenset[str]:
    match = _SITE.search(host)
    return _SITE_NAMES[match.lastindex - 1] if match and match.lastindex else frozenset()


# `urlsplit` takes several times as long, and raises on some hosts. A backslash ends the host, as
# it does in browsers.
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*)://(?:[^/?#\\]*@)?"
    r"(?P<host>\[[0-9A-Fa-f:.]+\]|[^/?#\\:@\s\[\]]+)(?::(?P<port>[0-9]*))?"
    r"(?P<path>[/\\][^?#]*)?(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.DOTALL,
)
_DEFAULT_PORTS = {"http": "80", "https": "443"}
_WHITESPACE = re.compile(r"\s")
# "#/inbox", "#!/inbox", "#inbox/42" and "#map=12/48.8/2.3" choose the page; "#History" does not.
_HASH_ROUTE = re.compile(r"(?:!/|/|!(?!/))[^?]|[!/]+\?.|[a-z]+(?:=[^/&?]*)?/")
# So do a wiki's "#Boiler manual", a chat's "#@name" and an app's "#id=7", but not "#page=2".
_HASH_NAME = re.compile(
    r"[^=]*%20|@\w|(?:.*&)?(?:\w*id|q|query|search|doc|file|path|route|note|topic|board)=[^&]", re.I
)
# Apps put an encryption key in the fragment because no server is sent that part.
_HASH_KEY = re.compile(r"REDACTED|[0-9a-f]{32}|(?=(?:[a-z0-9_-]*[A-Z]){4})[A-Za-z0-9_-]{20}")
_MAX_ANCHOR_CHARS = 300
_WORDS = re.compile(r"[^\W_]+")
# Escapes that cannot be undone without changing the address: # % & + / = ?
_STRUCTURAL_ESCAPE = re.compile(r"%(2[356BF]|3[DF])", re.IGNORECASE)

_YOUTUBE_HOST = re.compile(r"(?:[\w-]+\.)*youtube(?:-nocookie)?\.com")
_VIDEO_ID = r"(?!videoseries|live_stream)([0-9A-Za-z_-]{11})(?![0-9A-Za-z_-])"
_VIDEO_IN_SHORT_PATH = re.compile(rf"/{_VIDEO_ID}")
_VIDEO_IN_PATH = re.compile(rf"/(?:shorts|live|embed|watch|v|e)/{_VIDEO_ID}")
_VIDEO_IN_QUERY = re.compile(rf"(?:^|[&?!;])v={_VIDEO_ID}")
_X_HOSTS = frozenset(
    prefix + name
    for prefix in ("", "www.", "m.", "mobile.")
    for name in ("x.com", "twitter.com", "fxtwitter.com", "vxtwitter.com", "fixupx.com")
)
_POST_IN_PATH = re.compile(r"(?:/i/web|/\w+)?/status(?:es)?/([0-9]{1,20})(?:/|$)")

# Pages that only count a click and pass it on: host and path, then the target's parameter.
_WRAPPER = re.compile(
    r"(?:(?:www\.)?google\.(?:com?\.)?[a-z]{2,3}/url|(?:www\.)?youtube\.com/redirect"
    r"|lm?\.facebook\.com/l\.php|l\.instagram\.com/|out\.reddit\.com/\w*|duckduckgo\.com/l/"
    r"|[\w.]+\.safelinks\.protection\.outlook\.com/)"
)
_WRAPPED_TARGET = re.compile(r"(?:^|&)(?:q|u|url|uddg)=(https?(?::|%3[Aa])[^&]+)")

# A search engine's copy of an AMP page: host and path, which ends in the publisher's address.
_AMP_CACHE = re.compile(
    r"(?:(?:www\.)?(?:google\.(?:com?\.)?[a-z]{2,3}|bing\.com)/amp"
    r"|(?:[\w-]+\.)?(?:cdn\.ampproject\.org|bing-amp\.com)/[cv])/(s/)?([\w-]+\.[\w.-]+(?:/.*)?)"
)
_AMP_PARAMETER = re.compile(
    r"(?i)_?amp(?:=(?:1|true|yes)?)?|(?:output(?:type)?|format)=amp|(?:amp_\w+|usqp)=.*"
)
# A publisher's own mark. It counts only beside an article's slug or number: "/shop/amp" is a page.
_AMP_IN_PATH = re.compile(r"^/amp(?=/.)|/amp(?=/articles?/)|/amp(?:\.html)?/?$|\.amp(?=\.html$|$)")
_SLUG = re.compile(r"[^/]-[^/]|\d{4}")
_CODE_HOSTS = frozenset({"github.com", "gitlab.com", "codeberg.org", "www.npmjs.com"})


class _Address(NamedTuple):
    scheme: str
    host: str
    port: str = ""  # with its colon
    path: str = "/"
    query: str = ""
    route: str = ""

    def text(self) -> str:
        query = self.query and f"?{self.query}"
        route = self.route and f"#{self.route}"
        return f"{self.scheme}://{self.host}{self.port}{self.path}{query}{route}"


def canonical_url(url: str) -> str:
    """The address to keep and to fetch: no tracking, credentials or anchor within the page."""
    address = _canonical(url)
    return address.text() if address else url.strip()


def url_identity(url: str) -> str:
    """The key under which one page is one item. It is not an address."""
    address = _canonical(url)
    return _key(_article(address)) if address else url.strip()


def former_identity(url: str) -> str:
    """The key that release 0.1 gave the page. What was forgotten then is known by no other."""
    address = _canonical(url, formerly=True)
    return _key(address) if address else url.strip()


def is_amp(url: str) -> bool:
    address = _canonical(url)
    return address is not None and address != _article(address)


def anchor_of(url: str) -> str:
    """The fragment that `canonical_url` drops, unless it is no name: a key, or a parameter."""
    address, canonical = _parse(url), _canonical(url)
    if not (address and canonical) or canonical.route or canonical.path != address.path:
        return ""
    anchor = address.route.partition(":~:")[0]
    is_name = len(anchor) <= _MAX_ANCHOR_CHARS and _WORDS.search(anchor)
    if not is_name or _HASH_KEY.search(anchor) or link_subtype(url) != "link":
        return ""
    return without_tracking(anchor, address.host)


def is_named_by_anchor(url: str, title: str) -> bool:
    """Whether the title is the anchor's and not the path's, as in a wiki that is one file."""
    anchor, path = (_run_together(unquote(part)) for part in (anchor_of(url), url.split("#")[0]))
    parts = re.split(r"\s[-–—|·•/]\s|:\s", title)
    return bool(anchor) and anchor not in path and anchor in map(_run_together, parts)


def _run_together(text: str) -> str:
    return "".join(_WORDS.findall(text.casefold()))


def _article(address: _Address) -> _Address:
    """Without the publisher's marks of an AMP page. That is a guess, so it is never fetched."""
    if "amp" not in address.host + address.path or address.host in _CODE_HOSTS:
        return address
    host, path = address.host, address.path
    if host.count(".") > 1 and path != "/":
        host = host.removeprefix("amp.")
    if _SLUG.search(path):
        path = _AMP_IN_PATH.sub("", path)
    return address._replace(host=host, path=path)


def _key(address: _Address) -> str:
    key = _ascii_host(address.host).removeprefix("www.") + address.port
    key += _unescaped(address.path).rstrip("/")
    if address.query:
        key += "?" + "&".join(sorted(_unescaped(address.query.replace("+", " ")).split("&")))
    return f"{key}#{_unescaped(address.route)}" if address.route else key


def host_of(url: str) -> str:
    """The host in lower case, without port or brackets; "" if there is none."""
    match = _URL.fullmatch(url.strip())
    return match["host"].lower().strip("[]").rstrip(".") if match else ""


def video_id(url: str) -> str | None:
    """The id of the YouTube video that the address shows, if it shows one."""
    address = _canonical(url)
    return _video_id(address) if address else None


def post_id(url: str) -> str | None:
    """The id of the post on X that the address shows, if it shows one."""
    address = _canonical(url)
    return _post_id(address) if address else None


def link_subtype(url: str) -> Subtype:
    address = _canonical(url)
    if address and _video_id(address):
        return "video"
    return "post" if address and _post_id(address) else "link"


def moment_url(url: str, seconds: int) -> str:
    """The address that starts playing at this second."""
    start = max(0, int(seconds))
    if video_id(url):
        return f"{canonical_url(url)}&t={start}s"
    return f"{url.partition('#')[0]}#t={start}"


def _canonical(url: str, formerly: bool = False) -> _Address | None:
    address = _parse(url)
    if address is None:
        return None
    while target := _wrapped_target(address) or (None if formerly else _cached_page(address)):
        address = target
    if video := _video_id(address):
        return _Address("https", "www.youtube.com", path="/watch", query=f"v={video}")
    if post := _post_id(address):
        return _Address("https", "x.com", path=f"/i/status/{post}")
    scheme, host, port, path, query, fragment = address
    if host in _X_HOSTS and not port:
        scheme, host = "https", "x.com"
    elif host.endswith(".m.wikipedia.org"):
        host = re.sub(r"(?:\.m)+(?=\.wikipedia\.org$)", "", host)
    query = query and without_tracking(query, host)
    if query and not formerly:
        query = "&".join(pair for pair in query.split("&") if not _AMP_PARAMETER.fullmatch(pair))
    return _Address(scheme, host, port, path, query, fragment and _route(fragment, host, formerly))


def _parse(url: str) -> _Address | None:
    url = url.strip()
    if " " in url or not url.isprintable():
        url = _WHITESPACE.sub(lambda space: "%20" if space[0] not in "\t\r\n" else "", url)
    match = _URL.fullmatch(url)
    if match is None:
        return None
    scheme, host, port, path, query, fragment = match.groups("")
    scheme, host = scheme.lower(), host.lower().rstrip(".")
    if scheme not in _DEFAULT_PORTS or not host:
        return None
    port = "" if port in ("", _DEFAULT_PORTS[scheme]) else f":{port}"
    return _Address(scheme, host, port, path.replace("\\", "/") or "/", query, fragment)


def _wrapped_target(address: _Address) -> _Address | None:
    if "=http" not in address.query or not _WRAPPER.fullmatch(address.host + address.path):
        return None
    target = _WRAPPED_TARGET.search(address.query)
    return _parse(unquote(target[1])) if target else None


def _cached_page(address: _Address) -> _Address | None:
    if "amp" not in (place := address.host + address.path):
        return None
    if not (cached := _AMP_CACHE.fullmatch(place)):
        return None
    page = re.sub("(?i)%3F", "?", re.sub("(?i)%3D", "=", cached[2]))
    query = address.query and ("&" if "?" in page else "?") + address.query
    return _parse(f"{'https' if cached[1] else 'http'}://{page}{query}")


def _video_id(address: _Address) -> str | None:
    if "youtu" not in address.host or address.port:
        return None
    match = None
    if address.host in ("youtu.be", "www.youtu.be"):
        match = _VIDEO_IN_SHORT_PATH.match(address.path)
    elif _YOUTUBE_HOST.fullmatch(address.host):
        match = _VIDEO_IN_PATH.match(address.path)
        if address.path.rstrip("/") in ("", "/watch", "/watch_popup", "/attribution_link"):
            match = _VIDEO_IN_QUERY.search(unquote(f"{address.query}&{address.route}"))
    return match[1] if match else None


def _post_id(address: _Address) -> str | None:
    if address.host not in _X_HOSTS or address.port:
        return None
    match = _POST_IN_PATH.match(address.path)
    return match[1] if match else None


def _route(fragment: str, host: str, formerly: bool) -> str:
    # What follows ":~:" is a phrase for the browser to highlight.
    path, _, query = fragment.partition(":~:")[0].partition("?")
    query = without_tracking(query, host)
    route = f"{path}?{query}" if query else path
    if _HASH_ROUTE.match(route):
        return route
    if formerly or len(route) > _MAX_ANCHOR_CHARS or _HASH_KEY.search(route):
        return ""
    return route if _HASH_NAME.match(route) and route == without_tracking(route, host) else ""


def _ascii_host(host: str) -> str:
    if host.isascii():
        return host
    return ".".join(
        label if label.isascii() else "xn--" + label.encode("punycode").decode()
        for label in host.split(".")
    )


def _unescaped(text: str) -> str:
    if "%" not in text:
        return text
    protected = _STRUCTURAL_ESCAPE.sub(lambda escape: f"%25{escape[1].upper()}", text)
    return unquote(protected, errors="backslashreplace")
