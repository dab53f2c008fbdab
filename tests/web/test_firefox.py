"""The page's main paths, in real Firefox."""

from memex.auth import sign_in
from memex.daemon.demo_vault import fill
from tests.support import extension
from tests.support.needs import eventually
from tests.support.vaults import found
from tests.support.webserver import WebServer

# The page tells its user of an error in a listener, so an alert counts as one too.
_WATCH = """
window.faults = [];
for (const name of ["error", "unhandledrejection", "securitypolicyviolation"])
    addEventListener(name, (event) => faults.push(`${name}: ${event.message ?? event.reason}`));
new MutationObserver(() => {
    for (const alert of document.querySelectorAll("[role=alert]:not(:empty)"))
        faults.push(alert.textContent);
}).observe(document.body, { childList: true, subtree: true });
"""
_FIND = """
const [selector, text] = [arguments[0], arguments[1].toLowerCase()];
return [...document.querySelectorAll(selector)].find(
    (each) => each.checkVisibility() && each.textContent.toLowerCase().includes(text));
"""
_IS_IN_VIEW = """
const { x, y, width, height } = arguments[0].getClientRects()[0];
return arguments[0].contains(document.elementFromPoint(x + width / 2, y + height / 2));
"""


class Tab:
    def __init__(self, send):
        self.send = send

    def run(self, script, *args):
        return self.send("WebDriver:ExecuteScript", script=script, args=args)["value"]

    def look(self, selector, text=""):
        return self.run(_FIND, selector, text)

    def find(self, selector, text=""):
        return eventually(lambda: self.look(selector, text))

    def click(self, selector, text=""):
        (element,) = self.find(selector, text).values()
        self.send("WebDriver:ElementClick", id=element)

    def type(self, selector, text):
        (element,) = self.find(selector).values()
        self.send("WebDriver:ElementSendKeys", id=element, text=text)


def test_signing_in_searching_reading_forgetting_and_every_view(vault, site, tmp_path):
    fill(vault)
    days = [f"On day {day} the tide left the mud bare, and waders came." for day in range(400)]
    days[300] = "At dusk a spoonbill swept the shallows."
    vault.save_text("\n\n".join(days))
    with WebServer() as proxy, extension.firefox(tmp_path, proxy) as send:
        tab = Tab(send)
        send("WebDriver:Navigate", url=sign_in.new_link(vault, site))
        tab.find(".row")
        tab.run(_WATCH)

        tab.type("input[type=search]", "spoonbill")
        tab.click(".row mark", "spoonbill")
        match = tab.find("dialog mark", "spoonbill")
        eventually(lambda: tab.run(_IS_IN_VIEW, match))
        send("WebDriver:Back")
        eventually(lambda: not tab.look("dialog"))

        tab.click(".row mark", "spoonbill")
        tab.click("dialog button", "Forget")
        tab.click("dialog.question .solid", "Forget")
        tab.find(".toast", "Forgot 1 item")
        eventually(lambda: not tab.look("dialog") and not tab.look(".row mark", "spoonbill"))
        assert found(vault, "spoonbill") == []

        views = tab.run("return [...document.querySelectorAll('nav a')].map((a) => a.text)")
        assert {"Vault", "Sources", "Privacy", "Clients"} < set(views)
        for view in views[1:]:
            tab.click("nav a", view)
            tab.find("main h1", view)
            tab.find("main .card")
        assert tab.run("return window.faults") == []
