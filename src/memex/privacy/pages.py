"""Pages that show one person's own affairs, told by their address and title alone."""

import re
from urllib.parse import unquote, urlsplit

# For each kind: sites, with their subdomains; words in a host's name, before its registered part;
# and the words that open a path. A site that ends in a dot stands for every country's.
_KINDS = {
    "webmail": (
        "outlook.com outlook.live.com outlook.office.com outlook.office365.com "
        "outlook.cloud.microsoft icloud.com app.fastmail.com app.hey.com app.tuta.com",
        "mail webmail email inbox owa correo posta roundcube",
        "mail webmail inbox owa roundcube",
    ),
    "banking": (
        "paypal.com chase.com wellsfargo.com citi.com capitalone.com americanexpress.com "
        "schwab.com fidelity.com vanguard.com revolut.com wise.com n26.com monzo.com coinbase.com "
        "venmo.com hsbc. barclays. natwest.com santander. bbva. ing. dashboard.stripe.com",
        "bank banking ebanking netbanking onlinebanking banca wallet pay payments payroll",
        "banking onlinebanking online-banking ebanking wallet statements transactions",
    ),
    "health": (
        "mychart.com doctolib. zocdoc.com 23andme.com patientaccess.com nhsapp.service.nhs.uk",
        "mychart patient patients patientportal myhealth",
        "mychart patient-portal patientportal myhealth my-health test-results",
    ),
    "messaging": (
        "web.whatsapp.com web.telegram.org messenger.com app.slack.com discord.com "
        "teams.microsoft.com teams.live.com teams.cloud.microsoft app.element.io",
        "chat messages messenger",
        "messages messaging message direct dm dms chat chats",
    ),
    "account": (
        "1password.com vault.bitwarden.com lastpass.com passwords.google.com",
        "account accounts myaccount my billing checkout admin console secure vault",
        "account accounts myaccount my-account settings billing checkout cart basket orders "
        "order-history your-orders your-account admin wp-admin cuenta mi-cuenta konto compte",
    ),
}
# In a registered name, such as "examplebank.com". A data bank or a food bank keeps no money.
_BANK = re.compile(
    r"(?<!world)(?<!data)(?<!food)(?<!gen)bank(?!r|sy)|banco|banque|sparkasse|creditunion"
)
# "/en-gb/u/0/settings" opens with "settings".
_BEFORE_A_WORD = re.compile(r"(?:/(?:[a-z]{1,2}(?:[-_][a-z]{2})?|\d+|app|user|web)(?=/))*/([\w-]+)")
# A mailbox's title has its owner's address or counts what is unread.
_MAILBOX = re.compile(
    r"(?:^|[-–|] )[\w.+-]+@[\w-]+(?:\.[\w-]+)+ [-–|]"
    r"|^(?:inbox|posteingang|recibidos|bandeja de entrada|boîte de réception) ?(?:\(\d|[-–|:]|$)"
)


def _is_on(host: str, site: str) -> bool:
    ending = r"(?:com?\.)?[a-z]{2,3}" if site.endswith(".") else ""
    return bool(re.search(rf"(?:^|\.){re.escape(site)}{ending}$", host))


def private_kind(url: str, title: str | None = None) -> str | None:
    """Webmail, banking, health, messaging or account; None for any other page."""
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return None
    host = (parts.hostname or "").rstrip(".")
    labels = host.split(".")
    subdomains = {word for label in labels[:-2] for word in re.split(r"[-\d]+", label)}
    paths = (unquote(parts.path), "/" + parts.fragment.lstrip("!/") * ("/" in parts.fragment))
    openings = {found[1] for path in paths if (found := _BEFORE_A_WORD.match(path))}
    for kind, (sites, names, words) in _KINDS.items():
        if (
            any(_is_on(host, site) for site in sites.split())
            or not subdomains.isdisjoint(names.split())
            or not openings.isdisjoint(words.split())
        ):
            return kind
    if _BANK.search(host):
        return "banking"
    return "webmail" if _MAILBOX.search((title or "").lower()) else None
