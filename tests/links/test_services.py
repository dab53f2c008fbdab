"""The services' real addresses, resolved to an HTTPS server on loopback."""

import io
import json

import pytest
from PIL import Image, ImageDraw, ImageFont

from memex.errors import TryLater, Unreadable
from memex.links.reader import read_link
from memex.links.x import embed_token
from memex.privacy.secrets import SecretFilter
from tests.support import needs
from tests.support.webserver import Answer, WebServer

VIDEO = "https://youtu.be/GJLlxj_dtq8?si=abc"
POST = "https://twitter.com/baker/status/20?s=46"
PLAYER, CAPTIONS, POSTS = "/youtubei/v1/player", "/api/timedtext", "/tweet-result"
HOSTS = ["www.youtube.com", "cdn.syndication.twimg.com", "publish.x.com", "pbs.twimg.com", "s.test"]
CUES = '<t><text start="1.5">First we mix</text><text start="95.2">then we\nbake</text></t>'


@pytest.fixture
def web():
    with WebServer(HOSTS) as server:
        server.add("/watch", '<script>{"INNERTUBE_API_KEY": "test"}</script>')
        server.add(CAPTIONS, CUES)
        yield server


@pytest.fixture
def read(web):
    return lambda url: read_link(url, web.net(), SecretFilter())


def recorded(name):
    return needs.shared(f"samples/services/{name}").read_bytes()


def player(*tracks):
    """A track is a language, with "*" after it if it is automatic."""
    listed = [
        {
            "baseUrl": f"https://www.youtube.com{CAPTIONS}?track={track}",
            "languageCode": track.rstrip("*"),
            "name": {"runs": [{"text": track}]},
            "kind": "asr" if track.endswith("*") else "",
        }
        for track in tracks
    ]
    return {
        "playabilityStatus": {"status": "OK"},
        "videoDetails": {"title": "Bread", "author": "Bakery", "shortDescription": "A recipe"},
        "captions": {"playerCaptionsTracklistRenderer": {"captionTracks": listed}},
    }


def test_each_passage_of_a_transcript_has_its_moment(web, read):
    web.add(PLAYER, player("en"))
    video = read(VIDEO)
    assert video.text == "Bread\nBakery\n\nFirst we mix\n\nthen we bake\n\nA recipe"
    moments = [(video.text[mark.offset :][:5], mark.seconds) for mark in video.marks]
    assert moments == [("Bread", 0), ("First", 1), ("then ", 95), ("A rec", 0)]
    assert (video.subtype, video.title, video.status) == ("video", "Bread", "ready")
    assert json.loads(web.requests[1].body)["videoId"] == "GJLlxj_dtq8"


@pytest.mark.parametrize(
    ("tracks", "best"),
    [
        ("de en es-MX es*", "es-MX"),
        ("en ja*", "ja*"),
        ("de en-US", "en-US"),
        ("ar* de* en*", "en*"),
        ("ko", "ko"),
    ],
)
def test_the_best_language(web, read, tracks, best):
    web.add(PLAYER, player(*tracks.split()))
    assert read(VIDEO).metadata["language"] == best.rstrip("*")
    assert web.requests[-1].query["track"] == best


@pytest.mark.parametrize("captions", [Answer(""), Answer("<t/>"), Answer(status=404)])
def test_a_video_keeps_its_title_when_its_captions_are_broken(web, read, captions):
    web.add(PLAYER, player("en"))
    web.routes[CAPTIONS] = captions
    video = read(VIDEO)
    assert (video.title, video.status) == ("Bread", "partial")
    assert "transcript" in video.reason


@pytest.mark.parametrize(
    ("reply", "reason"),
    [(player("en"), None), (player("en") | {"captions": {}}, "The video has no transcript.")],
)
def test_a_consent_page_stops_no_video_and_gets_no_cookie(web, read, reply, reason):
    web.add("/watch", '<form action="https://consent.youtube.com/s"><input name="v" value="cb">')
    web.add(PLAYER, reply)
    video = read(VIDEO)
    assert (video.title, video.reason, "we bake" in video.text) == ("Bread", reason, not reason)
    assert not any(name.lower() == "cookie" for sent in web.requests for name in sent.headers)


def test_a_short_link_to_a_video_is_read_as_the_video(web, read):
    web.add(PLAYER, player("en"))
    web.redirect("/short", "https://www.youtube.com/watch?v=GJLlxj_dtq8")
    assert read("https://s.test/short").subtype == "video"


@pytest.mark.parametrize(("url", "path"), [(VIDEO, PLAYER), (VIDEO, CAPTIONS), (POST, POSTS)])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_service_is_tried_later(web, read, url, path, status):
    web.add(PLAYER, player("en"))
    web.add(path, status=status)
    with pytest.raises(TryLater):
        read(url)


@pytest.mark.parametrize("url", [VIDEO, POST])
def test_the_services_are_behind_the_guard(web, url):
    with pytest.raises(Unreadable):
        read_link(url, web.net(allow_hosts=()), SecretFilter())
    assert web.connections == 0


@pytest.mark.parametrize("name", ["captions-handwritten.xml", "captions-automatic.xml"])
def test_recorded_captions(web, read, name):
    web.add(PLAYER, recorded("youtube/player-captions.json"))
    web.add(CAPTIONS, recorded(f"youtube/{name}"), content_type="text/xml")
    expected = json.loads(recorded("expected.json"))["files"][f"youtube/{name}"]
    video = read(VIDEO)
    assert all(phrase in video.text for phrase in expected["phrases"])
    assert not any(phrase in video.text for phrase in expected["absent"])
    assert (video.title, video.metadata["author"]) == ("Surface Go Review - It’s Awesome", "Dave2D")
    assert (web.requests[-1].query["lang"], web.requests[-1].query.get("kind")) == ("en", None)


@pytest.mark.parametrize(
    ("name", "title", "cause"),
    [("no-captions", "Angèle", "no transcript"), ("po-token-required", "Surface", "own player")],
)
def test_recorded_videos_without_a_transcript(web, read, name, title, cause):
    web.add(PLAYER, recorded(f"youtube/player-{name}.json"))
    video = read(VIDEO)
    assert video.title.startswith(title)
    assert video.status == "partial"
    assert cause in video.reason


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [
        (PLAYER, "player-bot-check.json", "bot"),
        (PLAYER, "player-unavailable.json", "unavailable"),
        ("/watch", "consent-page.html", "consent"),
    ],
)
def test_recorded_refusals_keep_at_most_the_title(web, read, path, name, cause):
    web.add(path, recorded(f"youtube/{name}"))
    with pytest.raises(Unreadable, match=cause):
        read(VIDEO)
    web.add("/oembed", {"title": "Bread", "author_name": "Bakery"})
    video = read(VIDEO)
    assert (video.text, video.status) == ("Bread\nBakery", "partial")
    assert not any("Cookie" in request.headers for request in web.requests)


def post(text, **more):
    return {"text": text, "user": {"name": "Bakery", "screen_name": "baker"}, **more}


def photo(path):
    return [{"type": "photo", "media_url_https": f"https://pbs.twimg.com{path}"}]


@pytest.mark.parametrize(
    ("post_id", "token"),
    [
        ("20", "6dq1a2xwd93"),
        ("1669886454712115200", "41q3piffw38"),
        ("1683920951807971329", "42y6zv7ufp"),
        ("1872514028259680687", "4jeoci5d93o"),
        ("2100595165371199589", "53b7ps8dts"),
    ],
)
def test_the_embed_token(post_id, token):
    assert embed_token(post_id) == token


def test_a_post_with_a_link_and_a_quoted_picture(web, read):
    picture, file = Image.new("RGB", (640, 120), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((20, 30), "Closed on Monday", "black", ImageFont.load_default(48))
    picture.save(file, "PNG")
    web.add("/sign.png", file.getvalue())
    links = {"urls": [{"url": "https://t.co/a1", "expanded_url": "https://site.test/rye"}]}
    quoted = post("Our hours", mediaDetails=photo("/sign.png"))
    web.add(POSTS, post("Rye &amp; more https://t.co/a1", entities=links, quoted_tweet=quoted))
    result = read(POST)
    assert result.title == "Bakery (@baker): Rye & more https://site.test/rye"
    assert "Quoting Bakery (@baker):\nOur hours" in result.text
    assert "Closed on Monday" in result.text
    assert (result.subtype, result.status) == ("post", "ready")
    assert web.requests[0].query["id"] == "20"


@pytest.mark.parametrize(
    ("more", "cause"),
    [({"note_tweet": {"id": "1"}}, "long post"), ({"mediaDetails": photo("/gone")}, "picture")],
)
def test_a_post_says_what_it_lacks(web, read, more, cause):
    web.add(POSTS, post("Rye today", **more))
    result = read(POST)
    assert "Rye today" in result.text
    assert result.status == "partial"
    assert cause in result.reason


@pytest.mark.parametrize("answer", [Answer({}), Answer("[1]"), Answer(status=404)])
def test_the_embed_is_the_second_choice(web, read, answer):
    web.routes[POSTS] = answer
    with pytest.raises(Unreadable, match="unavailable"):
        read(POST)
    web.add("/oembed", {"author_name": "Bakery", "html": "<blockquote><p>Rye<br>today</p>— Bakery"})
    result = read(POST)
    assert (result.text, result.status) == ("Bakery:\nRye\ntoday", "partial")


@pytest.mark.parametrize("name", ["post-with-link-card.json", "post-with-gif.json"])
def test_recorded_posts(web, read, name):
    web.add(POSTS, json.loads(recorded(f"x/{name}"))["response"])
    expected = json.loads(recorded("expected.json"))["files"][f"x/{name}"]
    result = read(f"https://x.com/anyone/status/{expected['id']}")
    assert all(phrase in result.text for phrase in expected["phrases"] + expected["links"])
    assert "//t.co/" not in result.text
    assert (result.metadata["handle"], result.status) == (expected["author"], "ready")


def test_a_recorded_tombstone(web, read):
    web.add(POSTS, json.loads(recorded("x/tombstone.json"))["response"])
    with pytest.raises(Unreadable, match="unavailable"):
        read(POST)
