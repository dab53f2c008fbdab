import io
import itertools
import tempfile

import docx
import pytest

from memex.errors import TryLater, Unreadable
from memex.links.reader import read_link
from memex.privacy.secrets import SecretFilter
from tests.links.pages import STORY, furnished, page
from tests.support import needs
from tests.support.webserver import Answer

PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
    b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Contents 4 0 R/Resources"
    b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
    b"4 0 obj<</Length 75>>stream\n"
    b"BT/F 12 Tf 20 100 Td(The harvest of rye was larger than in any year)Tj ET\n"
    b"endstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF"
)
CHALLENGE = page(
    "<h1>site.test</h1><p>Verify you are human by completing the action below.</p>"
    "<script>window._cf_chl_opt={}</script>",
    "Just a moment...",
)
LOGIN_FORM = "<form><label>Name</label><input name=user><input type=password></form>"


@pytest.fixture
def read(web):
    return lambda url: read_link(url, web.net(), SecretFilter())


def test_a_page_is_fetched_without_tracking_and_read_in_the_servers_charset(web, read):
    html = furnished(f"<p>{STORY} Хлеб готов.</p>").encode("koi8-r")
    url = web.add("/bread", html, content_type="text/html; charset=koi8-r")
    article = read(f"{url}?id=3&utm_source=mail")
    assert f"{STORY} Хлеб готов." in article.text
    assert (article.title, article.status) == ("Bread", "ready")
    assert web.requests[0].query == {"id": "3"}


@pytest.mark.parametrize(
    ("html", "cause"),
    [
        (CHALLENGE, "captcha"),
        (page('<p>Bitte bestätigen</p><form><div class="g-recaptcha"></div></form>'), "captcha"),
        (
            page(f"<p>Please verify you are a human.</p><p>{STORY}</p>", "Are you a robot?"),
            "captcha",
        ),
        (page(f"<h1>Tervetuloa</h1>{LOGIN_FORM}"), "login"),
        (page(f"<p>{STORY}</p><p>{STORY}</p>{LOGIN_FORM}", "Sign in · Bakery"), "login"),
        (page("<p>You must be logged in to view this page.</p>"), "login"),
        (
            page("<noscript>Activez-le.</noscript><div id=root></div><script></script>"),
            "JavaScript",
        ),
        (page("<header>Bakery</header><div id=app></div><script></script>"), "JavaScript"),
        (page("<p>Please enable JavaScript to continue.</p>"), "JavaScript"),
        (page("<div>Loading…</div><script></script>", "Bakery"), "JavaScript"),
        (page("<p>Sorry!</p>", "Page not found | Bakery"), "dead"),
        (page(""), "no text"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_walls_give_a_reason_and_no_text(web, read, html, cause):
    with pytest.raises(Unreadable, match=cause):
        read(web.add("/", html))


@pytest.mark.parametrize(
    "html",
    [
        furnished(
            "".join(f"<p>{n}. {STORY} Verify you are human.</p>" for n in range(9)), "Captcha"
        ),
        furnished(f"<p>{STORY[:75]} Please enable JavaScript, the oven said.</p>"),
        page(f"<aside>{LOGIN_FORM}</aside><p>{STORY[:75]}</p>"),
        page(f"<p>{STORY[:75]}</p><form><textarea></textarea><div class=g-recaptcha></div></form>"),
        page(f"<noscript>Please enable JavaScript.</noscript><p>{STORY[:75]}</p><script></script>"),
        page(f"<div id=root><p>{STORY[:75]}</p></div><script></script>", "Login forms that work"),
    ],
    ids=range(6),
)
def test_pages_that_only_resemble_walls_are_read(web, read, html):
    assert STORY[:75] in read(web.add("/", html)).text


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("<p>Potwierdź, że jesteś człowiekiem, wykonując poniższą czynność.</p>", "Sklep"),
        ("<p>以下のアクションを完了して、あなたが人間であることを確認してください。</p>", ""),
        ("<p>يرجى التحقق من أنك إنسان للمتابعة</p>", "متجر"),
        ("<p>Lütfen robot olmadığınızı doğrulayın.</p>", "Güvenlik"),
        # In languages for which there is no wording.
        ("<h1>verslun.test</h1><p>verslun.test þarf að yfirfara öryggi tengingar.</p>", "Bíddu"),
        ("<h1>siop.test</h1><p>Cadarnhewch eich bod yn berson.</p>", "Un eiliad…"),
        ("<p>Egiaztatu gizakia zarela.</p><p>Ray ID : 8c1f00aa12bc34de</p>", "Itxaron"),
    ],
    ids=range(7),
)
def test_a_captcha_in_any_language(web, read, body, title):
    with pytest.raises(Unreadable, match="captcha"):
        read(web.add("/", page(body, title, "<meta charset=utf-8>")))


@pytest.mark.parametrize(
    ("title", "more"),
    [
        ("Access denied: fixing S3 bucket policies", ""),
        ("Access denied: MySQL", ""),
        ("Just a moment - why bread needs its rest", ""),
        ("Login: a short history", ""),
        ("Page not found: custom error pages in nginx", ""),
        ("Why my bakery's shop has no puzzles any more", "Nobody likes to prove you are human."),
        ("bakery.test", "Write to us at bakery.test any day."),
    ],
)
def test_a_short_page_about_a_wall_is_read(web, read, title, more):
    html = page(f"<h1>{title}</h1><p>{STORY[:75]} {more}</p>", title)
    assert STORY[:75] in read(web.add("/", html)).text


def test_no_public_article_is_taken_for_a_wall(web, read):
    for source in sorted(needs.shared("samples/pages").glob("*/source.html")):
        assert read(web.add("/", source.read_bytes())).status == "ready", source.parent.name


def test_a_paywalled_article_keeps_its_start(web, read):
    article = read(web.add("/", furnished(f"<p>{STORY}</p><p>Subscribe to continue reading.</p>")))
    assert article.text.endswith(STORY)
    assert article.status == "partial"
    assert "subscription" in article.reason


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (Answer(CHALLENGE, 403), Unreadable, "captcha"),
        (Answer(CHALLENGE, 503), Unreadable, "captcha"),
        (Answer("", 403, headers={"cf-mitigated": "challenge"}), Unreadable, "captcha"),
        (Answer("<p>Down for maintenance</p>", 503), TryLater, "503"),
        (Answer("Slow down", 429), TryLater, "429"),
        (Answer(furnished(STORY), 404), Unreadable, "dead"),
        (Answer("", 401), Unreadable, "login"),
        (Answer(itertools.repeat(b"<p>more</p>" * 9999)), Unreadable, "limit of 10 MB"),
        (Answer(itertools.repeat(bytes(9999)), content_type="video/mp4"), Unreadable, "video"),
    ],
)
def test_failures_say_whether_to_try_again(web, read, answer, error, cause):
    web.routes["/"] = answer
    with pytest.raises(error, match=cause):
        read(web.url("/"))


def refreshing(target):
    return page("Redirecting…", head=f'<meta http-equiv="Refresh" content="0; URL={target}">')


def test_a_link_that_acts_is_not_opened_by_any_route(web, read):
    action = web.add("/unsubscribe", furnished(STORY)) + "?u=8f3a91c2d4e5b6a7"
    for url in (action, web.redirect("/a", action), web.add("/b", refreshing(action))):
        with pytest.raises(Unreadable, match="not opened"):
            read(url)
    assert web.paths == ["/a", "/b"]


def test_a_page_that_forwards_is_followed_but_not_for_ever(web, read):
    web.add("/bread", furnished(STORY))
    assert STORY in read(web.add("/old", refreshing("/bread"))).text
    web.add("/a", refreshing("/b"))
    with pytest.raises(Unreadable, match="forwards"):
        read(web.add("/b", refreshing("/a")))


@pytest.mark.parametrize("declared", ["application/pdf", "text/html", None])
def test_a_pdf_is_read_as_a_pdf_whatever_it_is_called(web, read, declared):
    document = read(web.add("/get", PDF, content_type=declared))
    assert document.subtype == "pdf"
    assert "The harvest of rye" in document.text


def test_a_document_never_has_a_name_on_disk(web, read, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    word, file = docx.Document(), io.BytesIO()
    word.add_paragraph(STORY)
    word.save(file)
    names = []

    def body():
        for piece in (file.getvalue()[:9000], file.getvalue()[9000:]):
            yield piece
            names.extend(tmp_path.iterdir())

    assert STORY in read(web.add("/a.docx", body(), content_type="application/zip")).text
    assert [*names, *tmp_path.iterdir()] == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Content-Type": "text/csv"},
        {"Content-Type": "text/plain", "Content-Disposition": 'attachment; filename="rye.csv"'},
    ],
)
def test_a_text_format_is_known_by_its_declared_type_or_name(web, read, headers):
    assert read(web.add("/export", "grain,price\nrye,4\n", headers=headers)).subtype == "table"
