import json
import re
import runpy
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex.errors import InvalidInput
from memex.privacy.rules.tokens import PROVIDERS
from memex.privacy.secrets import Finding, SecretFilter, apply_findings, marker
from tests.privacy import cases
from tests.privacy.fakes import fill
from tests.support.needs import shared

FILTER = SecretFilter()
TOKEN = fill("«gh+p_+alnum:36»")[0]
# Nothing but context could tell these apart; docs/limits.md lists them as limits.
AMBIGUOUS = ("«hex:8»\n", "apple banana cherry")

# One sample for each kind of provider token.
SAMPLES = {
    "1Password key": "A3+-+caps:6+-+caps:6+-+caps:5+-+caps:5+-+caps:5+-+caps:5",
    "age key": "AGE-SECRET+-KEY-1+caps:58",
    "Airtable token": "pat+alnum:14+.+hex:64",
    "Alibaba Cloud key": "LT+AI+alnum:20",
    "Anthropic key": "sk-+ant-api03-+safe:93+AA",
    "Atlassian token": "ATA+TT3+safe:177+=+caps:8",
    "AWS key": "AK+IA+caps:16",
    "Azure secret": "alnum:3+8Q~+alnum:34",
    "Brevo key": "xkey+sib-+hex:64+-+alnum:16",
    "Buildkite token": "bk+ua_+hex:40",
    "CircleCI token": "CCI+PAT_+alnum:22+_+hex:40",
    "Cloudflare token": "cf+ut_+alnum:48",
    "crates.io token": "cio+alnum:32",
    "Databricks token": "da+pi+hex:32",
    "DigitalOcean token": "dop+_v1_+hex:64",
    "Discord token": "MTA1+alnum:22+.+alnum:6+.+alnum:38",
    "Docker token": "dckr+_pat_+alnum:27",
    "Doppler token": "dp.+st.prd.+alnum:43",
    "Dropbox token": "sl.+alnum:136",
    "Dynatrace token": "dt0+c01.+caps:24+.+caps:64",
    "Facebook token": "EA+A+alnum:150",
    "Figma token": "fi+gd_+alnum:40",
    "Fly.io token": "fo+1_+alnum:43",
    "GitHub token": "github+_pat_+alnum:22+_+alnum:59",
    "GitLab token": "gl+pat-+alnum:20",
    "Google key": "AI+zaSy+alnum:33",
    "Google token": "ya+29.+alnum:120",
    "Grafana token": "gl+sa_+alnum:32+_+hex:8",
    "Groq key": "gs+k_+alnum:52",
    "Memex key": "mem+ex_+alnum:43",
    "Heroku key": "HR+KU-+alnum:60",
    "HubSpot token": "pat-+na1-+uuid",
    "Hugging Face token": "h+f_+alnum:34",
    "JFrog token": "AK+Cp+alnum:69",
    "LangSmith key": "lsv2+_pt_+hex:32+_+hex:10",
    "Linear key": "lin+_api_+alnum:40",
    "Mailgun key": "key-+hex:32",
    "Mapbox token": "sk.+eyJ+alnum:60+.+alnum:22",
    "Netlify token": "nf+p_+alnum:36",
    "New Relic key": "NR+AK-+caps:27",
    "Notion token": "nt+n_+alnum:46",
    "npm token": "np+m_+alnum:36",
    "NuGet key": "oy+2+small:43",
    "NVIDIA key": "nv+api-+alnum:64",
    "OpenRouter key": "sk-+or-v1-+hex:64",
    "OpenAI key": "sk-+proj-+alnum:120",
    "Perplexity key": "pp+lx-+alnum:48",
    "Pinecone key": "pc+sk_+alnum:6+_+alnum:63",
    "PlanetScale token": "pscale+_pw_+alnum:43",
    "PostHog key": "ph+x_+alnum:47",
    "Postman key": "PM+AK-+hex:24+-+hex:34",
    "Pulumi token": "pu+l-+hex:40",
    "PyPI token": "py+pi-Ag+alnum:150",
    "Render key": "rn+d_+alnum:28",
    "Replicate token": "r8+_+alnum:37",
    "Resend key": "re+_+alnum:8+_+alnum:24",
    "RubyGems key": "ruby+gems_+hex:48",
    "SendGrid key": "S+G.+alnum:22+.+alnum:43",
    "Sentry token": "snt+ryu_+hex:64",
    "Shopify token": "shp+at_+hex:32",
    "Slack token": "xo+xb-+digits:12+-+digits:13+-+alnum:24",
    "Sonar token": "sq+p_+hex:40",
    "Square token": "sq0+atp-+alnum:22",
    "Stripe key": "sk+_live_+alnum:24",
    "Supabase key": "sb+p_+hex:40",
    "Tailscale key": "ts+key-auth-+alnum:12+-+alnum:32",
    "Tavily key": "tv+ly-+alnum:32",
    "Telegram token": "digits:10+:AA+alnum:33",
    "Terraform token": "alnum:14+.atlas+v1.+alnum:67",
    "Twilio key": "S+K+hex:32",
    "Vault token": "hv+s.+alnum:90",
    "Vercel token": "vc+p_+alnum:56",
    "wallet key": "xp+rv+b58:107",
    "xAI key": "xa+i-+alnum:80",
    "Yandex token": "y0+_+alnum:55",
    "API key": "sk-+alnum:48",
}


def rates(drawn):
    """The shares of secrets that were missed and of ordinary texts that were altered."""
    failed = {True: [], False: []}
    for text, secrets in drawn:
        failed[bool(secrets)].append(not cases.handled(FILTER, text, secrets))
    return [sum(failed[secret]) / len(failed[secret]) for secret in (True, False)]


def test_every_provider_has_a_sample():
    assert set(SAMPLES) == {kind for kind, _, _ in PROVIDERS}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_token_is_refused_alone_and_redacted_in_text(kind):
    token = fill(f"«{SAMPLES[kind]}»")[0]
    assert FILTER.refusal(f" {token}\n") == kind
    for around in ("Try {} before Friday, please.", "请使用{}登录", "\ud800 línea\0{} \0"):
        assert FILTER.redact(around.format(token)) == around.format(marker(kind))
    assert token not in FILTER.redact(json.dumps(f"one\n{token}\nthree"))


def test_each_case_is_handled():
    templates = [t for t in (*cases.SECRETS, *cases.ORDINARY) if not t.startswith(AMBIGUOUS)]
    for template in templates:
        handled = [cases.handled(FILTER, *fill(template, seed)) for seed in range(10)]
        assert sum(handled) >= 8, template


def test_shared_cases_reach_the_target():
    draw = runpy.run_path(str(shared("secret_cases.py")))["cases"]
    drawn = [(c.text, [c.secret] if c.secret else []) for seed in range(20) for c in draw(seed)]
    missed, altered = rates(drawn)
    assert missed <= 0.03
    assert altered <= 0.01


@pytest.mark.parametrize("corpus", ["cranfield", "xquad-en", "xquad-es", "xquad-ru", "xquad-zh"])
def test_real_prose_is_left_alone(corpus):
    lines = shared(f"retrieval/{corpus}/items.jsonl").read_text("utf-8").splitlines()
    assert FILTER.find("\n".join(json.loads(line)["content"] for line in lines)) == []


@pytest.mark.parametrize("module", ["getpass", "netrc", "tokenize", "secrets", "hmac", "ftplib"])
def test_code_about_secrets_is_left_alone(module):
    assert FILTER.find(Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text("utf-8")) == []


def test_redaction_is_idempotent():
    for text, _ in cases.cases(0):
        assert FILTER.find(FILTER.redact(text)) == [], text


def test_a_marker_cannot_hide_a_secret():
    assert TOKEN not in FILTER.redact(f"[REDACTED: {TOKEN}]")


def test_only_the_secret_leaves_a_longer_text():
    text, _ = fill("Añadido ✓\nhost: db\nuser: app\npassword: «mix:16»\nport: 5432\n")
    assert FILTER.refusal(text) is None
    assert FILTER.redact(text) == (
        "Añadido ✓\nhost: db\nuser: app\npassword: [REDACTED: password]\nport: 5432\n"
    )


@pytest.mark.parametrize(
    ("template", "kind"),
    [
        ("DB_PASSWORD=«mix:16»", "password"),
        ("«apple»", "generated password"),
        ("Contraseña: Perro.Verde31", "password"),
        ("Password: hashlib.sha256", None),
        ("ana:$6$«alnum:16»$«alnum:86»:19000:0:::", "password hash"),
        ("$2b$12$«alnum:53»", "password hash"),
        ("echo $1$2$3", None),
        ("Verification code: 204817", "one-time code"),
        ("验证码：204817", "one-time code"),
        ("The verification code is 6 digits long", None),
        ("«card:4### #### #### ####»", "payment card"),
        ("«seed:english:12: »", "seed phrase"),
        ("postgres://app:«mix:16»@db.example.com/shop", "connection string"),
        ("Recovery codes\n" + "«hex:5+-+hex:5»\n" * 8, "recovery codes"),
        ("https://a.io/?token=«hex:32»", None),
    ],
)
def test_refusal_names_the_kind(template, kind):
    assert FILTER.refusal(fill(template)[0]) == kind


@pytest.mark.parametrize(
    "template",
    [
        "https://ana:«mix:12»@example.com/a?b=1",
        "https://example.com/a?x=1&access_token=«safe:30»&y=2#top",
        "https://example.com/cb#id_token=«alnum:40»&state=1",
        "https://example.com/reset-password/«hex:40»?lang=es",
        "https://example.com/账户/reset/«hex:40»",
        "https://example.com/búsqueda?q=«gh+p_+alnum:36»",
    ],
)
def test_a_url_loses_only_its_secret(template):
    url, (secret,) = fill(template)
    cleaned = FILTER.clean_url(url)
    assert cleaned == url.replace(secret, "REDACTED")
    assert FILTER.clean_url(cleaned) == cleaned
    assert FILTER.find(cleaned) == []


def test_a_clean_url_is_unchanged():
    url = "https://example.com/a%20b?q=token&page=2#key"
    assert FILTER.clean_url(url) == url


def test_a_name_makes_its_value_a_secret():
    assert FILTER.find_named("password", "opensesame") == [Finding(0, 10, "password")]
    assert FILTER.find_named("Contraseña", "girasol77") == [Finding(0, 9, "password")]
    assert FILTER.find_named("apiKey", fill("«hex:32»")[0]) == [Finding(0, 32, "credential")]
    assert FILTER.find_named("title", f"a {TOKEN}") == [Finding(2, 42, "GitHub token")]
    assert FILTER.find_named("password", marker("password")) == []
    assert FILTER.find_named("sha256", fill("‹hex:64›")[0]) == []


def test_users_add_patterns():
    custom = SecretFilter([r"ACME-\d{4}", "(?i)pattern", "[A-Z]{4}$"])
    assert custom.refusal("ACME-1234") == "custom pattern"
    redacted = custom.redact("né ACME-1234.")
    assert redacted == "né [REDACTED: custom pattern]."
    assert custom.redact(redacted) == redacted
    assert custom.clean_url(custom.clean_url("https://a.io/ACME-1234")) == "https://a.io/REDACTED"


@pytest.mark.parametrize(
    ("pattern", "cause"), [("(hush", "missing )"), ("(?:hush)*", "empty"), ("(?=hush)", "invalid")]
)
def test_a_bad_pattern_is_refused_without_being_quoted(pattern, cause):
    with pytest.raises(InvalidInput, match=f"pattern 2 .*{re.escape(cause)}") as error:
        SecretFilter(["fine", pattern])
    assert "hush" not in str(error.value)


def test_overlapping_findings_become_one():
    assert apply_findings("abcdef", [Finding(2, 5, "b"), Finding(1, 3, "a")]) == "a[REDACTED: a]f"


def test_threads_share_a_filter():
    texts = [text for text, _ in cases.cases(1)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(FILTER.find, texts)) == list(map(FILTER.find, texts))


@pytest.mark.parametrize("unit", ["a", "eyJ", "sk-", "http://a/", "password=", "4111 ", "curl "])
def test_a_secret_is_found_after_an_endless_line(unit):
    assert TOKEN not in FILTER.redact(f"{unit * 20_000} {TOKEN}")


FRAGMENTS = sorted({part for text, _ in cases.cases(0) for part in re.split(r"(\W)", text)})


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*FRAGMENTS, "\ud800", "\0"]) | st.text(" \n:=\"'/", max_size=2)))
def test_findings_are_ordered_and_within_any_text(parts):
    text = "".join(parts)
    bounds = [0, *(edge for finding in FILTER.find(text) for edge in finding[:2]), len(text)]
    assert bounds == sorted(bounds)


@pytest.mark.parametrize("value", ["Mar" + "m0t&7xq", "Sun" + "flower42"])
@pytest.mark.parametrize(
    "row", ["Password,{}", "Wi-Fi password,{},hall", "Kennwort;{}", 'Senha,"{}"', "Password|{}"]
)
def test_a_password_in_the_cell_after_its_label(row, value):
    text = f"Network,Casa\n{row.format(value)}\nRoom,hall"
    assert apply_findings(text, FILTER.find(text)) == text.replace(value, marker("password"))


@pytest.mark.parametrize(
    "text", ["name,password,Address1", "Password,required", "login(user,password,sha256sum)"]
)
def test_a_name_in_the_cell_after_a_label_is_kept(text):
    assert not FILTER.find(text)


@pytest.mark.parametrize("mark", ",;")
def test_passwords_in_the_column_under_their_label(mark):
    value = "Sun" + "flower42"
    rows = [
        "Site,User,Password,Note",
        f'"A, B",,{value},Room12',
        "Shop,Robert77,none",
        "",
        "a,b,Room12",
    ]
    text = "\n".join(rows).replace(",", mark)
    assert apply_findings(text, FILTER.find(text)) == text.replace(value, marker("password"))


@pytest.mark.parametrize(
    ("label", "value", "kind"),
    [("Card PIN", "48" + "21", "PIN"), ("API key", "Zx8q" + "L2mN9vB4tR7yK1pW5sD3", "credential")],
)
def test_a_pin_or_key_in_the_cell_after_its_label(label, value, kind):
    text = f"Item,Value\n{label},{value}\nPIN,560001"
    assert apply_findings(text, FILTER.find(text)) == text.replace(value, marker(kind))
