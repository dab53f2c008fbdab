import json
import re
from statistics import mean

import pytest

from bench.articles import share_kept
from memex.extract.article import parse_html, read_html, visible_text
from tests.links.pages import STORY, furnished, page
from tests.support import needs

RUSSIAN = "Пекарь кормит закваску на рассвете, и к полудню она вырастает вдвое."
JAPANESE = "パン屋は夜明けに酵母に餌をやり、昼までにそれは二倍に膨らみます。"
FRENCH = "Le boulanger façonne la pâte à l’aube, déjà prête."


def test_an_article_with_its_details_and_without_its_furniture():
    head = '<meta name="description" content="How to bake"><meta name="author" content="Ana Ruiz">'
    body = f"<p>{STORY}</p><figure><img src=a><figcaption>A loaf, cooling</figcaption></figure>"
    read = read_html(furnished(body, head=head).encode(), url="https://www.site.test/bread")
    assert STORY in read.text
    assert "A loaf, cooling" in read.text
    assert not re.search("shop|rights", read.text)
    assert (read.subtype, read.title, read.summary) == ("article", "Bread", "How to bake")
    assert read.metadata == {"author": "Ana Ruiz", "site": "site.test"}


def test_a_short_article_loses_its_furniture_too():
    assert read_html(furnished("<p>Back on Monday.</p>").encode()).text == "Bread\nBack on Monday."


def test_a_page_that_is_no_article_keeps_all_that_is_visible():
    receipt = page(
        "<div>Order <b>A</b>-1042</div><table><tr><td>Rye</td><td>4.50</td></tr></table>"
        f"<p>{STORY}</p><p hidden>unseen</p><script>unseen()</script><pre>one\ntwo</pre>"
    )
    text = read_html(f"{receipt}</html><p>Thank you".encode()).text
    assert text == f"Order A-1042\nRye 4.50\n{STORY}\none\ntwo\nThank you"


def test_a_forum_that_serves_its_posts_in_noscript():
    posts = f"<div class=post><p>{STORY}</p><p>{STORY.upper()}</p></div>"
    html = page(f"<nav><a href=/>Home</a></nav><section id=main></section><noscript>{posts}")
    assert STORY in read_html(html.encode()).text


@pytest.mark.parametrize(
    ("text", "actual", "header", "meta"),
    [
        (RUSSIAN, "cp1251", None, "windows-1251"),
        (RUSSIAN, "koi8-r", "koi8-r", "windows-1251"),
        (RUSSIAN, "cp1251", "iso-8859-1", "windows-1251"),
        (RUSSIAN, "cp1251", "utf-8", "iso-8859-1"),
        (RUSSIAN, "utf-8", "windows-1251", "windows-1251"),
        (RUSSIAN, "utf-16", None, "utf-8"),
        (JAPANESE, "shift_jis", None, "Shift_JIS"),
        (JAPANESE, "euc-jp", "utf-8", "euc-jp"),
        (FRENCH, "cp1252", None, "iso-8859-1"),
        (FRENCH, "cp1252", "nonsense", "zlib"),
    ],
)
def test_the_right_charset_whatever_is_declared(text, actual, header, meta):
    html = furnished(f"<p>{text}</p>", head=f'<meta charset="{meta}">')
    assert text in read_html(html.encode(actual), charset=header).text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"", ""),
        (b"<!-- only -->", ""),
        (b"just words", "just words"),
        (b"<nav>a&#11;b</nav>c&#1;d<noscript>e</noscript>f&#2;", "c d f"),
        (b'<?xml version="1.0" encoding="utf-8"?><html><body>xhtml</body></html>', "xhtml"),
        pytest.param(b"<div>" * 1500 + b"deep", "deep", id="deep"),
    ],
)
def test_odd_input(data, text):
    assert read_html(data).text.replace(" ", "") == text.replace(" ", "")


def test_public_pages():
    folder = needs.shared("samples/pages")
    kept, precise = [], []
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items():
        read = read_html((folder / name).read_bytes())
        flat = " ".join(read.text.split())
        assert [phrase for phrase in expected["phrases"] if phrase not in flat] == [], name
        assert [phrase for phrase in expected["absent"] if phrase in flat] == [], name
        assert " ".join(expected.get("title", "").split()) in read.title, name
        reference = (folder / expected["reference"]).read_text()
        if expected["reference"].endswith(".html"):
            reference = visible_text(parse_html(reference.encode()))
        kept.append(share_kept(reference, within=read.text))
        precise.append(share_kept(read.text, within=reference))
    print(f"{len(kept)} pages: {mean(kept):.1%} kept, {mean(precise):.1%} of the output is article")
    assert mean(kept) >= 0.93
    assert mean(precise) >= 0.9
