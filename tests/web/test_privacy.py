from playwright.sync_api import expect

from tests.support import vaults


def double_click(page, control, between):
    """As a person does it: the page has time to change between the two clicks."""
    control.click()
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_a_double_click_or_a_held_key_changes_one_thing(visit, vault):
    for site in ("a.example", "b.example", "c.example"):
        vault.owner.add_rule("domain", site)
    page = visit("Privacy")
    changes = []
    page.on("request", lambda request: request.method == "POST" and changes.append(request.url))
    remove = page.get_by_role("button", name="Remove the rule for a.example")
    double_click(page, remove, expect(remove).to_be_hidden)

    resume = page.get_by_role("main").get_by_role("button", name="Resume")
    double_click(page, page.get_by_role("button", name="15 minutes"), expect(resume).to_be_visible)
    resume = page.get_by_role("group", name="Capture").get_by_role("button", name="Resume")
    resume.focus()
    page.keyboard.down("Enter")
    expect(resume).to_be_hidden()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")

    page.get_by_role("button", name="Remove the rule for c.example").click()
    expect(page.get_by_text("c.example")).to_be_hidden()
    assert [url.split("/api/")[1] for url in changes] == [
        "rules/remove",
        "pause",
        "resume",
        "rules/remove",
    ]
    assert [rule.value for rule in vault.owner.rules()] == ["b.example"]


def test_what_was_seen_is_offered_and_a_rule_that_matches_none_says_so(visit, vault):
    vaults.copy(vault, "Hello", app="Slack")
    vaults.visit(vault, "https://www.mybank.example/")
    page = visit("Privacy")
    value = page.get_by_label("What to exclude")
    for kind, offered, typed in (("domain", "mybank.example", "bank"), ("app", "Slack", "Slak")):
        page.get_by_label("Kind of rule").select_option(kind)
        value.click()
        expect(page.locator(f"datalist [value='{offered}']")).to_be_attached()
        value.fill(typed)
        page.get_by_role("button", name="Exclude").click()
        expect(page.locator(".doubts")).to_contain_text(f"Did you mean {offered}?")
