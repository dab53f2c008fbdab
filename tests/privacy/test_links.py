import pytest

from memex.privacy.links import acts_when_opened
from tests.privacy.fakes import fill


@pytest.mark.parametrize(
    "template",
    [
        "https://example.com/auth/magic?token=«safe:43»",
        "https://example.com/auth/magic?token=REDACTED",
        "https://example.com/a?token=«hex:32»",
        "https://example.com/login/«alnum:8»",
        "https://example.com/reset-password/«hex:40»",
        "https://example.com/#/verify-email/«digits:6»",
        "https://example.com/users/confirmation?id=7",
        "https://example.com/index.php?action=unsubscribe&id=7",
        "https://example.com/newsletter/unsubscribe?email=a%40example.com",
        "https://example.com/team/join/«alnum:16»",
        "https://discord.gg/«alnum:8»",
        "https://files.example.com/a.pdf?Expires=1&Signature=«alnum:40»",
        "https://mail.example.com/ls/click?upn=«alnum:40»",
        "https://out.example.com/?u=https%3A%2F%2Fexample.com%2Funsubscribe%2F7",
        "https://[broken/",
    ],
)
def test_links_that_act(template):
    assert acts_when_opened(fill(template)[0])


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/",
        "https://example.com/how-to-reset-your-password",
        "https://example.com/blog/magic-links-explained",
        "https://support.example.com/account/reset-password",
        "https://en.wikipedia.org/wiki/Login",
        "https://git-scm.com/docs/git-reset",
        "https://example.com/2026/03/senate-votes-to-confirm-judge",
        "https://example.com/search?q=unsubscribe",
        "https://www.youtube.com/watch?v=EXAMPLE0001&t=4",
        "https://example.com/authors/ana",
    ],
)
def test_links_that_only_show(url):
    assert not acts_when_opened(url)
