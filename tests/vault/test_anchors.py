"""A saved link keeps its #section, which is no part of what names the page."""

from memex.vault import shapes
from tests.mcp.test_no_text import assistant_of
from tests.support.vaults import TOKEN, copy, everything, traces, visit

PAGE = "https://example.com/herons"


def test_the_last_section_that_was_copied_is_given_everywhere(vault, memex):
    visit(vault, f"{PAGE}#top", "Herons", at=1000)
    assert everything(vault)[0].address == PAGE
    copy(vault, f"{PAGE}#diet", at=2000)
    copy(vault, f"{PAGE}?utm_source=x#nests", at=3000)
    visit(vault, PAGE, "Herons", at=4000)
    (page,) = everything(vault)
    assert (page.url, page.address) == (PAGE, f"{PAGE}#nests")
    assert shapes.item(page, vault.assets)["metadata"]["sourceUrl"] == page.address
    assert page.address in memex.run("recent").stdout
    with assistant_of(vault) as assistant:
        assert page.address in assistant.ask("get_asset_by_id", id=page.id)


def test_a_section_goes_with_the_copy_that_brought_it(vault, memex):
    day = 86_400_000
    copy(vault, f"{PAGE}#diet", at=10 * day)
    copy(vault, f"{PAGE}#quarrels", at=20 * day)
    memex.run("forget", "--after", "1970-01-15", "--yes")
    assert everything(vault)[0].address == f"{PAGE}#diet"
    assert not traces(vault, "quarrels")


def test_a_secret_is_no_section(vault):
    for number, fragment in enumerate([TOKEN, f"access_token={TOKEN}", "0123456789abcdef" * 2]):
        copy(vault, f"{PAGE}/{number}#{fragment}")
        assert not traces(vault, fragment)
