from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memex.text.shared_links import Link, split_link
from memex.text.urls import canonical_url, host_of, link_subtype, moment_url, url_identity

ID = "GJLlxj_dtq8"
VIDEO = f"https://www.youtube.com/watch?v={ID}"
POST = "https://x.com/i/status/20"
URL = "https://site.test/a?b=1"


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        (" HTTPS://Site.Test.:443 ", "https://site.test/"),
        ("http://me:mine@site.test:8080/A b", "http://site.test:8080/A%20b"),
        ("https://site.test/?utm_source=a&id=3&fbclid=b&UTM_Medium=c", "https://site.test/?id=3"),
        ("https://site.test/a?gclid=1#History", "https://site.test/a"),
        ("https://site.test/a#:~:text=one/two", "https://site.test/a"),
        ("https://site.test/#/", "https://site.test/"),
        ("https://site.test/#/a?utm_source=b&c=1", "https://site.test/#/a?c=1"),
        ("https://open.spotify.com/track/1?si=abc", "https://open.spotify.com/track/1"),
        ("https://www.amazon.co.uk/dp/B01?tag=a&th=1", "https://www.amazon.co.uk/dp/B01?th=1"),
        ("https://de.m.wikipedia.org/wiki/Zug", "https://de.wikipedia.org/wiki/Zug"),
        ("https://mobile.twitter.com/jack?s=20", "https://x.com/jack"),
        (f"https://www.google.com/url?sa=t&q={quote(URL + '&utm_id=1', safe='')}", URL),
        (f"https://l.facebook.com/l.php?u={quote(URL, safe='')}&h=1", URL),
    ],
)
def test_canonical_addresses(url, canonical):
    assert canonical_url(url) == canonical


@pytest.mark.parametrize(
    "url",
    [
        "https://site.test/?z=%2F+&a&s=word&t=5&si=1&ref=main&source=x",
        "https://site.test/#/inbox/3",
        "https://site.test/#!/inbox",
        "https://site.test/mail/#inbox/3",
        "http://[::1]:8080/",
        "https://www.youtube.com/playlist?list=PL1",
        "https://www.youtube.com/embed/videoseries?list=PL1",
        f"https://notyoutube.com/watch?v={ID}",
        f"https://youtube.com.site.test/watch?v={ID}",
        "https://netflix.com/jack/status/20",
        "file:///tmp/a.html#b",
        "http://[broken",
    ],
)
def test_what_chooses_a_page_is_left_alone(url):
    assert (canonical_url(url), link_subtype(url)) == (url, "link")


@pytest.mark.parametrize(
    "url",
    [
        f"https://youtu.be/{ID}?si=abc&t=30",
        f"http://m.youtube.com/watch?feature=share&v={ID}&list=PL1#t=3",
        f"https://music.youtube.com/watch?v={ID}",
        f"https://www.youtube-nocookie.com/embed/{ID}?start=4",
        f"https://www.youtube.com/attribution_link?u=%2Fwatch%3Fv%3D{ID}",
        *(f"https://youtube.com/{form}/{ID}" for form in ("shorts", "live", "v", "e")),
    ],
)
def test_every_form_of_a_video(url):
    assert (canonical_url(url), link_subtype(url)) == (VIDEO, "video")
    assert moment_url(url, 75) == f"{VIDEO}&t=75s"


@pytest.mark.parametrize(
    "url",
    [
        "https://x.com/jack/status/20?s=46&t=abc",
        "http://mobile.twitter.com/Jack/status/20/photo/1",
        "https://twitter.com/i/web/status/20",
        "https://www.twitter.com/statuses/20",
    ],
)
def test_every_form_of_a_post(url):
    assert (canonical_url(url), link_subtype(url)) == (POST, "post")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("http://www.site.test/a/?x=1&y=2", "https://site.test/a?y=2&x=1", True),
        ("https://bücher.test/é?q=a+b", "https://xn--bcher-kva.test/%c3%a9?q=a%20b", True),
        ("https://site.test/a", "https://site.test/A", False),
        ("https://site.test/a/b", "https://site.test/a%2Fb", False),
        ("https://site.test/?q=c%2B%2B", "https://site.test/?q=c++", False),
        ("https://site.test/%E9", "https://site.test/%E8", False),
        ("https://site.test:8080/", "https://site.test/", False),
        ("https://site.test/#/a", "https://site.test/#/b", False),
    ],
)
def test_identity(one, other, same):
    assert (url_identity(one) == url_identity(other)) is same


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://me@WWW.Site.test.:8/a@b", "www.site.test"),
        ("https://site.test\\@other.test/", "site.test"),
        ("http://[::1]/", "::1"),
        ("about:blank", ""),
    ],
)
def test_hosts(url, host):
    assert host_of(url) == host


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f" {URL}\n", None),
        (f"Why bread rises - {URL}", "Why bread rises"),
        (f"Why bread rises | Kitchen\n\n{URL}", "Why bread rises | Kitchen"),
        (f"Check this out: {URL}.", "Check this out"),
        (f"Dr. Lee vs. Mr. Kim: E=mc² explained {URL}", "Dr. Lee vs. Mr. Kim: E=mc² explained"),
        (f"Git for beginners {URL}", "Git for beginners"),
        (f"open source is eating the world {URL}", "open source is eating the world"),
        (f"Save $50 on (almost) anything {URL}", "Save $50 on (almost) anything"),
        (f"パンが膨らむ理由：{URL}", "パンが膨らむ理由"),
    ],
)
def test_shared_links(text, words):
    assert split_link(text) == Link(URL, words)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ftp://site.test/a",
        f"{URL} is the address",
        f"{URL} {URL}",
        f"curl {URL}",
        f"git clone {URL}",
        f"sometool --output a {URL}",
        f"$ fetch {URL}",
        f"url = {URL}",
        f"API_URL={URL}",
        f"homepage: {URL}",
        f"GET {URL}",
        f"let a = 1; // see {URL}",
        f"import os\nimport sys\n# {URL}",
        f"We met on Monday. The budget was approved. Notes are at {URL}",
        f"{'and so on ' * 40}{URL}",
    ],
)
def test_text_that_is_not_a_link(text):
    assert split_link(text) is None


HOSTS = ["site.test", "youtu.be", "x.com", "a.m.wikipedia.org", "www.google.com/url?q=http://"]
PIECES = [*"/?&#=!%:@.\\ \té[]", "utm_id=1", "%2F", "%20", ":~:", "/status/1", ID, "a", ":443"]
ADDRESSES = st.builds(
    lambda host, pieces: f"https://{host}{''.join(pieces)}",
    st.sampled_from(HOSTS),
    st.lists(st.sampled_from(PIECES) | st.characters(), max_size=10),
)
WORDS = st.text("bcdefg", min_size=1, max_size=4)


@settings(max_examples=400, deadline=None, database=None)
@given(ADDRESSES | st.text())
def test_any_text_has_a_stable_address_and_identity(text):
    canonical = canonical_url(text)
    assert canonical_url(canonical) == canonical
    assert url_identity(canonical) == url_identity(text)
    assert link_subtype(canonical) == link_subtype(text)
    assert host_of(text) == host_of(text).lower()
    assert "t=5" in moment_url(text, 5)
    assert (link := split_link(text)) is None or link.url in text


@settings(deadline=None, database=None)
@given(st.lists(st.builds("{}={}".format, WORDS, WORDS), min_size=1), st.data())
def test_order_and_tracking_never_make_another_item(pairs, data):
    shuffled = data.draw(st.permutations([*pairs, "utm_source=mail", "fbclid=1"]))
    url = f"https://site.test/a?{'&'.join(pairs)}"
    assert canonical_url(url) == url
    assert url_identity(f"http://www.site.test/a/?{'&'.join(shuffled)}") == url_identity(url)
