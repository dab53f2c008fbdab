"""Query parameters that say where a visitor came from, and not which page they get."""

import re
from functools import lru_cache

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
