"""Tokens that their provider marks with a prefix."""

import re
from collections.abc import Iterator
from functools import cache

from memex.privacy.scan import Finding, Rule

_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-f]"
_SAFE = r"[\w-]"
_BASE64 = r"[\w+/=-]"
_BASE58 = "[1-9A-HJ-NP-Za-km-z]"

# Kind, prefix (read by RE2 and by `re`), the rest (`re` only). The first row that fits wins.
PROVIDERS = (
    ("1Password key", "A3-", r"[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"),
    ("1Password key", "ops_eyJ", _BASE64 + "{40,}"),
    ("age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    ("Airtable token", r"pat[A-Za-z0-9]{14}\.", _HEX + "{64}"),
    ("Alibaba Cloud key", "LTAI", _ALNUM + r"{12,20}\b"),
    ("Anthropic key", "sk-ant-", _SAFE + "{20,}"),
    ("Atlassian token", "AT[AC]TT3|ATBB", r"[\w=-]{28,}"),
    ("AWS key", "AKIA|ASIA|ABIA|ACCA", r"[A-Z0-9]{16}\b"),
    ("AWS key", "ABSK|bedrock-api-key-|IQoJb3JpZ2lu|FwoGZXIvYXdz", _BASE64 + "{60,}"),
    ("AWS key", r"amzn\.mws\.|Atz[ar]\|", _SAFE + "{36,}"),
    ("Azure secret", r"[\w.~-]{3}[78]Q~", r"[\w.~-]{30,}"),
    ("Brevo key", "x(?:key|smtp)sib-", _SAFE + "{40,}"),
    ("Buildkite token", "bk[ua]a_", _ALNUM + "{38,}"),
    ("CircleCI token", "CCI(?:PAT|PRJ)_", r"\w{40,}"),
    ("Cloudflare token", "cf(?:k|ut|at)_", _ALNUM + "{40,}"),
    ("crates.io token", "cio", r"(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{32}\b"),
    ("Databricks token", "dapi", _HEX + r"{32}(?:-\d)?"),
    ("DigitalOcean token", "do[opr]_v1_", _HEX + "{40,}"),
    ("Discord token", "[MNO][DTjz][AEIMQUYcgk][0-5w-z]", r"\w{19,24}\.[\w-]{6}\.[\w-]{27,}"),
    ("Docker token", "dckr_[po]at_|SWMTKN-1-", _SAFE + "{24,}"),
    ("Doppler token", r"dp\.(?:pt|st|ct|sa|scim|audit)\.", r"(?:[\w-]{1,35}\.)?\w{40,}"),
    ("Dropbox token", r"sl\.", r"(?:u\.)?[\w-]{100,}"),
    ("Dynatrace token", r"dt0[cs]\d\d\.", r"\w{8,24}\.\w{64}"),
    ("Facebook token", "EAA", _ALNUM + "{80,}"),
    ("Figma token", "fig[dur]_", _SAFE + "{30,}"),
    ("Fly.io token", "fo1_|fm[12][ar]?_", _BASE64 + "{40,}"),
    ("GitHub token", "gh[pousr]_", _ALNUM + "{20,}"),
    ("GitHub token", "github_pat_", r"\w{30,}"),
    ("GitLab token", "gl(?:pat|rt|dt|ptt|ft|cbt|oas|soat|imt|agent)-", r"[\w.-]{19,}[\w-]"),
    ("GitLab token", "GR1348941", _SAFE + "{20,}"),
    ("Google key", "AIza", _SAFE + "{30,}"),
    ("Google key", "GOCSPX-", _SAFE + "{24,}"),
    ("Google token", r"ya29\.|1//0", r"[\w.-]{30,}[\w-]"),
    ("Grafana token", "glsa_|glc_|eyJrIjoi", _BASE64 + "{32,}"),
    ("Memex key", "memex_", _SAFE + "{43}"),
    ("Groq key", "gsk_", _ALNUM + "{40,}"),
    ("Heroku key", "HRKU-", _SAFE + "{36,}"),
    ("HubSpot token", r"pat-(?:na|eu)\d-", "[0-9a-f-]{36}"),
    ("Hugging Face token", "hf_|api_org_", _ALNUM + "{30,}"),
    ("JFrog token", "AKCp|cmVmdGtu", _ALNUM + "{50,}"),
    ("LangSmith key", "lsv2_(?:pt|sk)_", r"\w{32,}"),
    ("Linear key", "lin_(?:api|oauth)_", _ALNUM + "{32,}"),
    ("Mailgun key", "key-", _HEX + r"{32}\b"),
    ("Mapbox token", r"sk\.eyJ", r"[\w.-]{40,}[\w-]"),
    ("Netlify token", "nf[pcoub]_", _ALNUM + "{30,}"),
    ("New Relic key", "NR(?:AK|II|AA)-", _SAFE + "{27,}"),
    ("Notion token", "ntn_|secret_", _ALNUM + "{40,}"),
    ("npm token", "npm_", _ALNUM + "{32,}"),
    ("NuGet key", "oy2", r"[a-z0-9]{43}\b"),
    ("NVIDIA key", "nvapi-", _SAFE + "{40,}"),
    ("OpenRouter key", "sk-or-v1-", _ALNUM + "{40,}"),
    ("OpenAI key", "sk-(?:proj|svcacct|admin|None)-", _SAFE + "{20,}"),
    ("Perplexity key", "pplx-", _ALNUM + "{40,}"),
    ("Pinecone key", "pcsk_", r"\w{40,}"),
    ("PlanetScale token", "pscale_(?:tkn|pw|oauth)_", _SAFE + "{32,}"),
    ("PostHog key", "phx_", _ALNUM + "{40,}"),
    ("Postman key", "PMAK-", "[0-9a-f-]{50,}"),
    ("Pulumi token", "pul-", _HEX + "{40}"),
    ("PyPI token", "pypi-Ag", _SAFE + "{40,}"),
    ("Render key", "rnd_", _ALNUM + "{24,}"),
    ("Replicate token", "r8_", _ALNUM + "{34,}"),
    ("Resend key", "re_", r"(?=[a-z_]{0,12}[A-Z0-9])[A-Za-z0-9]{8}_?[A-Za-z0-9]{24,}"),
    ("RubyGems key", "rubygems_", _HEX + "{48}"),
    ("SendGrid key", r"SG\.", r"[\w-]{16,32}\.[\w-]{30,}"),
    ("Sentry token", "sntry[usai]_", _BASE64 + "{40,}"),
    ("Shopify token", "shp(?:at|ca|pa|ss)_", _ALNUM + "{32,}"),
    ("Slack token", r"xox[abcdeoprs]-|xoxe\.xox[bp]-|xapp-", r"[\w%-]{14,}"),
    ("Sonar token", "sq[upa]_", _HEX + "{40}"),
    ("Square token", "sq0(?:atp|csp)-", _SAFE + "{22,}"),
    ("Stripe key", "[sr]k_(?:live|test|prod)_|whsec_", "[A-Za-z0-9+/]{16,}=*"),
    ("Supabase key", "sbp_|sb_secret_", _SAFE + "{28,}"),
    ("Tailscale key", "tskey-", _SAFE + "{20,}"),
    ("Tavily key", "tvly-", _SAFE + "{28,}"),
    ("Telegram token", r"(?:bot)?\d{8,10}:AA", _SAFE + "{30,}"),
    ("Terraform token", r"\w{14}\.atlasv1\.", r"[\w=-]{50,}"),
    ("Twilio key", "SK", _HEX + r"{32}\b"),
    ("Vault token", r"hv[sbr]\.", _SAFE + "{24,}"),
    ("Vercel token", "vc[pkiar]_|vercel_blob_rw_", r"\w{24,}"),
    ("wallet key", "[xyzt]prv", _BASE58 + "{100,}"),
    ("wallet key", "nsec1", "[a-z0-9]{58}"),
    ("xAI key", "xai-", _ALNUM + "{40,}"),
    ("Yandex token", "y[0-3]_|AQVN", _SAFE + "{35,}"),
    ("API key", "c?sk[-_]", r"(?:\w{1,8}[-_]){0,2}[A-Za-z0-9]{20}[\w-]*"),
    ("API key", "[a-z]{2,10}_(?:sk|pat|apikey|secret)_", r"(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{24,}"),
)

# A token starts a word, or follows an escape such as `\n` or `%3D`.
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2}|_)"
_START_BEHIND = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_REST_OF_WORD = r"[\w.+/=~%-]{12}[\w.+/=~%:|-]*"
# The crypt format of /etc/shadow, htpasswd and most user tables: scheme, parameters, salt, digest.
_PASSWORD_HASH = (
    r"\$(?:[1567y]|2[abxy]|gy|apr1|argon2(?:id?|d)|scrypt|pbkdf2[\w-]*)"
    r"\$(?:[\w./+=,]+\$)+[A-Za-z0-9./+]{22}[A-Za-z0-9./+]*"
)
_BLANKED = re.compile(r"(?i)x{8}|[-_]your[-_]")
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d)\d{0,3}(?:[-_.]+|$))++")


@cache
def _any_token() -> re.Pattern[str]:
    rows = "|".join(f"((?:{prefix}){rest})" for _, prefix, rest in PROVIDERS)
    return re.compile(f"{_START_BEHIND}(?:{rows})", re.A)


def _read_tokens(text: str, start: int, end: int) -> Iterator[Finding]:
    for match in _any_token().finditer(text, start, end):
        if match.lastindex and not (_BLANKED.search(match[0]) or _WORDS.fullmatch(match[0])):
            yield Finding(*match.span(), PROVIDERS[match.lastindex - 1][0])


def _cue() -> str:
    # Prefixes that open with "any characters" are cued by their fixed part, in RULES.
    prefixes = (prefix for _, prefix, _ in PROVIDERS if not prefix.startswith((r"\w", r"[\w")))
    return f"{_START}(?:{'|'.join(prefixes)}){_REST_OF_WORD}"


RULES = (
    Rule("API key", _cue(), _read_tokens),
    Rule("API key", r"[\w.~-]+(?:[78]Q~|\.atlasv1\.)[\w.~=-]+", _read_tokens),
    Rule("JWT", r"eyJ[\w-]{8,}\.(?:e[yw][\w-]+\.[\w-]*|[\w-]*(?:\.[\w-]+){3})"),
    Rule("password hash", _PASSWORD_HASH),
    Rule("PASETO token", r"\bv[1-4]\.local\.[\w-]{8}[\w.-]*"),
    Rule("one-time password key", r"(?i:otpauth)(?:-migration)?://[^\s\x00]*=[^\s\x00\"'<>]+"),
)
