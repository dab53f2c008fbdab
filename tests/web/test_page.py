"""The page, used in real Chromium."""

from playwright.sync_api import expect

from memex import clock
from memex.auth import keys, sign_in
from memex.daemon.demo_vault import fill
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting
from memex.store import progress
from memex.vault import Grant
from tests.support.program import files_holding
from tests.support.webserver import WebServer


def keep(vault, *records):
    vault.gate.admit(list(map(Offer, records)), Arrival.LIVE)


def note(text, days_ago=0, **fields):
    return Record("note", text, [Sighting(clock.now() - days_ago * clock.DAY, "edited")], **fields)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_a_link_followed_from_another_site_signs_in_until_signing_out(page, vault, site):
    with WebServer() as other:
        other.add("/", f'<a href="{sign_in.new_link(vault, site)}">Sign in</a>'.encode())
        page.goto(other.url("/", "localhost"))
        page.get_by_role("link").click()
        expect(page.get_by_text("Nothing here yet")).to_be_visible()
    assert page.url == f"{site}/"
    page.reload()
    page.get_by_role("link", name="Privacy").click()
    press(page, "Sign out")
    expect(page.get_by_text("memex open")).to_be_visible()
    assert not page.context.cookies()


def test_search_as_you_type_marks_the_words_and_leaves_no_trace(visit, vault):
    keep(vault, note("Le CAFÉ près de la cafétéria"), note("明日は東京に行きます"), note("Tea"))
    page = visit()
    page.keyboard.type("cafe")
    expect(page.locator("mark").first).to_have_text("CAFÉ")
    expect(page.locator(".row")).to_have_count(1)
    page.get_by_role("searchbox").fill("東京")
    expect(page.locator("mark")).to_have_text(["東京"])
    page.get_by_role("searchbox").fill("zeppelin")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert "zeppelin" not in page.url
    assert vault.owner.accesses() == []


def test_filters_and_the_chart_narrow_the_timeline(visit, vault):
    now = clock.now()
    copies = [Sighting(now - minutes, "copied") for minutes in range(8)]
    clip = Record("clipboard", "Often copied", [*copies, Sighting(now - 20 * clock.DAY, "copied")])
    keep(vault, clip, note("An old note", 10))
    page = visit()
    rows = page.locator(".row .passage")
    expect(page.locator(".day")).to_have_count(2)
    page.get_by_role("radio", name="Notes").check()
    expect(rows).to_have_text(["An old note"])
    page.get_by_label("Period").select_option("Last 7 days")
    press(page, "Clear the filters")
    expect(rows).to_have_count(2)
    bar = page.locator(".bar:has(span)").first
    bar.click()
    expect(rows).to_have_text(["Often copied"])
    # Under the day that was asked for, though eight sightings are newer.
    expect(page.locator(".list section")).to_have_attribute(
        "data-day", bar.get_attribute("data-day")
    )


def test_a_long_list_grows_as_it_is_scrolled(visit, vault):
    keep(vault, *(note(f"Note number {number}") for number in range(55)))
    page = visit()
    expect(page.locator(".row")).to_have_count(40)
    page.locator(".row").last.scroll_into_view_if_needed()
    expect(page.locator(".row")).to_have_count(55)


def test_a_long_item_opens_at_its_match_and_can_be_read_whole(visit, vault):
    text = "Rain 🌧 again today. " * 700 + "The heron came back. " + "Sun all day long. " * 2600
    keep(vault, note(text.strip(), title="Weather diary"))
    page = visit()
    page.keyboard.type("heron")
    page.locator(".opener:has(mark)").click()
    drawer = page.get_by_role("dialog")
    expect(drawer.locator("mark")).to_be_in_viewport()
    for name in ("Show earlier text", "Show more"):
        drawer.get_by_role("button", name=name).click()
        expect(drawer.get_by_role("button", name=name)).to_be_hidden()
    assert drawer.locator(".text").text_content() == text.strip()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(drawer, "Copy text")
    expect(page.locator(".toast")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == text.strip()


def test_captured_text_stays_text(visit, vault):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> <b>bold</b>'
    record = note(markup, title=f"A {markup}", url="javascript:window.ran=1")
    record.seen = [Sighting(clock.now(), "edited", markup)]
    keep(vault, record)
    vault.owner.add_rule("app", "<b>app</b>")
    vault.as_client(Grant("<b>client</b>")).recent()
    page = visit()
    page.keyboard.type("bold")
    page.locator(".opener:has(mark)").click()
    expect(page.locator(".text")).to_have_text(markup)
    injected = page.locator("body :is(b, script, [onerror], [href^=javascript])")
    expect(injected).to_have_count(0)
    page.keyboard.press("Escape")
    for view, text in (("Privacy", "<b>app</b>"), ("Clients", "<b>client</b>")):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_text(text).first).to_be_visible()
        expect(injected).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_a_row_cannot_be_reversed_by_its_text(visit, vault):
    keep(vault, note("open \u202egnp.exe \x1b[31m"))
    expect(visit().locator(".opener")).to_contain_text("open gnp.exe \ufffd[31m")


def test_forgetting_many_by_keyboard_and_one_from_its_drawer(visit, vault):
    keep(vault, *(note(text, age) for age, text in enumerate(["quokka", "wombat", "emu", "koala"])))
    page = visit()
    rows = page.locator(".row .passage")
    expect(rows).to_have_count(4)
    for key in ("ArrowDown", "x", "j", "x", "Delete"):
        page.keyboard.press(key)
    press(page.get_by_role("dialog"), "Cancel")
    assert vault.stats()["total"] == 4
    page.keyboard.press("Delete")
    press(page.get_by_role("dialog", name="Forget 2 items?"), "Forget")
    expect(rows).to_have_text(["emu", "koala"])
    page.keyboard.press("Enter")
    press(page.get_by_role("dialog", name="emu"), "Forget")
    press(page.get_by_role("dialog", name="Forget 1 item?"), "Forget")
    expect(rows).to_have_text(["koala"])
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [item.content for item in vault.recent().items] == ["koala"]
    assert not files_holding(vault.settings.data_dir, "quokka")


def test_pausing_and_excluding(visit, vault):
    keep(vault, note("Statement", url="https://bank.example.com/may"), note("Other"))
    page = visit("Privacy")
    press(page, "1 hour")
    expect(page.get_by_text("Capture is paused")).to_be_visible()
    assert vault.status()["paused"]["until"]
    press(page.get_by_role("main"), "Resume")
    expect(page.get_by_text("Capture is paused")).to_be_hidden()
    assert not vault.status()["paused"]

    page.get_by_label("What to exclude").fill("not a domain!")
    press(page, "Exclude")
    expect(page.get_by_role("alert")).to_contain_text("not a domain")
    page.get_by_label("What to exclude").fill("bank.example.com")
    press(page, "Exclude")
    press(page.get_by_role("dialog"), "Forget")
    expect(page.locator(".toast")).to_have_text("Forgot 1 item.")
    assert [item.content for item in vault.recent().items] == ["Other"]
    press(page, "Remove the rule for bank.example.com")
    expect(page.get_by_text("bank.example.com")).to_be_hidden()
    assert vault.owner.rules() == []


def test_a_pattern_is_asked_about_before_it_rewrites_anything(page, visit, vault):
    saved = vault.save_text("Your booking has the number 77123, as we said on the phone")
    visit("Privacy")
    page.get_by_label("Kind of rule").select_option("pattern")
    page.get_by_label("What to exclude").fill(r"\d+")
    press(page, "Exclude")
    expect(page.get_by_role("dialog")).to_contain_text("Redact it in 1 stored item")
    press(page.get_by_role("dialog"), "Cancel")
    expect(page.locator(".toast")).to_contain_text("nothing was changed")
    assert (vault.owner.rules(), "77123" in vault.get(saved.id).content) == ([], True)
    press(page, "Exclude")
    press(page.get_by_role("dialog"), "Redact")
    expect(page.locator(".toast")).to_contain_text("now counts as a secret")
    assert "77123" not in vault.get(saved.id).content


def test_health_skipped_secrets_clients_and_pictures_at_phone_width(page, visit, vault):
    fill(vault)
    keys.create_key(vault, "tablet", ["read"], ["note"], 7)
    failing = progress.Health("Safari", "history", "failing", "No access.", clock.now(), None)
    with vault.database.write() as tx:
        progress.set_health(tx.sql, failing)
    page.set_viewport_size({"width": 360, "height": 740})
    visit()
    page.locator(".opener:has(img)").first.click()
    expect(page.locator("img.whole")).to_have_js_property("naturalWidth", 960)
    press(page, "Close")
    for view, text in (
        ("Vault", "Safari unreadable since"),
        ("Sources", "No access. Failing since"),
        ("Privacy", "Secret: GitHub token"),
        ("Clients", "Read · only Notes · the last 7 days"),
    ):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.get_by_text(text)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator("summary").last.click()
    page.get_by_role("button", name="Tenancy agreement.pdf").click()
    expect(page.get_by_role("dialog")).to_contain_text("Cats are allowed")


def test_new_items_appear_but_a_hidden_page_asks_for_nothing(page, visit, vault):
    set_hidden = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.clock.install()
    visit()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    keep(vault, note("While watching"))
    page.clock.fast_forward(11_000)
    expect(page.locator(".row")).to_have_count(1)

    # Headless tabs are always visible, so the page is told what a browser would tell it.
    page.evaluate(set_hidden, True)
    page.evaluate(
        "() => { const real = fetch; window.asked = 0; fetch = (...a) => (asked++, real(...a)) }"
    )
    keep(vault, note("While away"))
    page.clock.fast_forward(600_000)
    assert page.evaluate("asked") == 0
    page.evaluate(set_hidden, False)
    expect(page.locator(".row")).to_have_count(2)


def test_a_page_without_its_text_says_so(visit, vault):
    url, seen = "https://example.com/herons", [Sighting(clock.now(), "visited")]
    keep(vault, Record("history", f"Herons\n{url}", seen, "link", "Herons", url=url), note("Egret"))
    page = visit()
    expect(page.get_by_text("Title only")).to_have_count(1)
    page.locator(".opener", has_text="Herons").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its text was not captured")
