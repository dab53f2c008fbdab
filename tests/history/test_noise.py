import pytest

from memex.sources.history.noise import is_noise

KEY = "a1B2c3D4" * 4

NOISE = f"""
    https://www.google.com/search?q=tides https://www.google.co.jp/search?q=a
    https://www.google.com.br/url?q=x https://scholar.google.com/scholar?hl=en&q=a
    https://cn.bing.com/search?q=a https://www.bing.com/images/search?q=a
    https://duckduckgo.com/?t=h_&q=a https://html.duckduckgo.com/html/
    https://uk.search.yahoo.com/search;_ylt=x?p=a https://search.yahoo.co.jp/search?p=a
    https://yandex.ru/search/?text=a https://www.baidu.com/s?wd=a https://kagi.com/search?q=a
    https://search.brave.com/search?q=a https://www.ecosia.org/search?q=a https://t.co/abc
    https://www.startpage.com/sp/search https://www.qwant.com/?q=a https://www.sogou.com/web?query=a
    https://search.naver.com/search.naver?query=a https://m.youtube.com/results?search_query=a
    https://accounts.google.com/v3/signin/identifier https://login.microsoftonline.com/common/x
    https://github.com/login https://github.com/sessions/two-factor/app https://x.com/i/flow/login
    https://gitlab.com/users/sign_in https://example.com/wp-login.php https://example.com/en/signin/
    https://example.com/x?client_id=a&redirect_uri=b https://example.com/cb?code={KEY}&state=b
    https://example.com/#access_token=a https://example.com/list/unsubscribe?u={KEY}
    http://localhost:3000/ http://app.localhost/ http://127.0.0.2/ http://[::1]:8/ http://0.0.0.0/
    chrome://settings/ about:blank file:///etc/hosts moz-extension://a/b data:text/html,a
"""

PAGES = """
    https://www.google.com/ https://developers.google.com/search?hl=en https://duckduckgo.com/about
    https://www.google.com/search/howsearchworks/ https://www.google.com/maps/place/Lisbon
    https://baike.baidu.com/item/a https://news.yahoo.com/a https://www.youtube.com/watch?v=abc
    https://en.wikipedia.org/wiki/Login https://github.com/golang/oauth2 https://login.gov/help
    https://auth0.com/docs/authenticate/login https://example.com/login-page-design-tips
    https://oauth.net/2/ https://example.com/stores?code=90210&state=CA http://192.168.1.5/wiki
    https://example.com/blog/2024/callback https://localhost.run/ https://пример.рф/страница
    https://stackoverflow.com/questions/1/login-with-oauth https://git-scm.com/book/reset
"""


@pytest.mark.parametrize("url", NOISE.split())
def test_noise(url):
    assert is_noise(url)


@pytest.mark.parametrize("url", PAGES.split())
def test_lookalikes_are_kept(url):
    assert not is_noise(url)
