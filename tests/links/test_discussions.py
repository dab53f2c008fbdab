"""Made-up threads, each in the markup of one kind of forum."""

import pytest

from memex.errors import Unreadable
from memex.extract.article import parse_html, read_html, read_page
from memex.links.walls import without_walls
from tests.links.pages import STORY, furnished, page

REPLIES = [
    "Pour off the liquid and feed it rye flour twice a day, since it is only hungry.",
    "Mine did the same until I moved it to the door shelf and left the lid loose.",
    "Thanks, the rye worked within three days.",
]
# The opening post, and a reply.
MARKUPS = {
    "comments": (
        "<article><p>{}</p></article>",
        "<div class=comment><a href=/u>ana</a><div class=comment-body><p>{}</div></div>",
    ),
    "answers": (
        "<div class=question><div class='s-prose js-post-body'><p>{}</div></div>",
        "<div class='answer js-answer'><div class='s-prose js-post-body'><p>{}</div></div>",
    ),
    "issue": (
        "<div class=markdown-body><p>{}</div>",
        "<div class=IssueCommentViewer-module__Body--x1><div class=markdown-body>{}</div></div>",
    ),
    "table": (
        "<table class=fatitem><tr><td><div class=toptext>{}</div></table>",
        "<table class=comment-tree><tr><td><div class=comment><div class=commtext>{}</table>",
    ),
    "board": ("<div class='post bg1'><div class=content>{}</div></div>",) * 2,
    "numbered": ("<table id=post123><tr><td>{}</table>",) * 2,
    "messages": ("<article class=message><div class=bbWrapper>{}</div></article>",) * 2,
    "elements": ("<site-post><p>{}</p></site-post>", "<site-comment><p>{}</p></site-comment>"),
    "forms": (
        "<div class=entry><form><div class=md><p>{}</div></form></div>",
        "<div class='thing comment'><form><div class=md><p>{}</div></form></div>",
    ),
}


def thread(markup, opening=STORY, replies=REPLIES, head=""):
    first, reply = MARKUPS[markup]
    return page(
        "<nav><a href=/>Visit our shop</a></nav><main><h1>Starter smells</h1>"
        f"{first.format(opening)}<div id=comments>{''.join(map(reply.format, replies))}</div>"
        "</main><aside><div class=comment>The latest comment, from another thread.</div></aside>"
        "<footer>All rights reserved</footer>",
        head=head,
    ).encode()


@pytest.mark.parametrize("replies", [REPLIES, REPLIES[:1]], ids=["three", "one"])
@pytest.mark.parametrize("markup", MARKUPS)
def test_a_thread_keeps_each_post_once_and_in_order(markup, replies):
    text = read_html(thread(markup, replies=replies)).text
    posts = [STORY, *replies]
    assert [text.count(post) for post in posts] == [1] * len(posts)
    assert sorted(posts, key=text.index) == posts
    assert not any(word in text for word in ("shop", "rights", "another thread"))


def test_a_long_opening_is_an_article_unless_the_page_says_otherwise():
    long = "</p><p>".join(f"On day {day}: {STORY}" for day in range(10))
    declared = '<script type="application/ld+json">{"@type": "QAPage"}</script>'
    assert REPLIES[0] not in read_html(thread("comments", long)).text
    assert REPLIES[0] in read_html(thread("comments", long, head=declared)).text
    assert REPLIES[0] in read_html(thread("comments", long), url="https://a.test/b/issues/7").text


def test_links_to_other_posts_and_the_reply_form_are_no_replies():
    others = "<div class=post><a href=/o>Ten other loaves to bake this winter</a></div>" * 3
    form = "<div class=comment-respond>Your email address will not be published.</div>"
    text = read_html((furnished(f"<p>{STORY}</p>") + others + form).encode()).text
    assert text == f"Bread\n{STORY}"


def test_a_browser_check_in_portuguese_is_a_wall():
    wall = parse_html(page("<p>Confirme que você é humano.", "Um momento…").encode())
    with pytest.raises(Unreadable, match="captcha"):
        without_walls(wall, read_page(wall))
