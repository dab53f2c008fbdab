"""Links that must not be fetched, because opening them signs in, confirms or spends something."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from memex.privacy.rules.urls import secret_parts
from memex.privacy.values import is_key

_ACTIONS = (
    "log ?(?:in|on|out|off)|sign ?(?:in|on|out)|magic ?link|reset|recover|forgot|verify|confirm"
    "|verification|confirmation|activate|activation|invite|invitations?|accept|approve|decline"
    "|unsub(?:scribe)?|opt ?(?:out|in)|oauth2?|authorize|sso|saml2?|callback|redeem|rsvp|otp"
    "|(?:set|change) ?password|passwordless|verificar|confirmar|restablecer|abmelden|desinscription"
)
_OBJECTS = (
    "e?mail|account|password|user|link|code|token|subscription|identity|device|my|me|wp|auth"
    "|request|page|newsletter|list|all|team|invite|confirm|registration|signup|pw"
)
# A path segment that names an action and at most its object: `reset-password`, not an article's
# `how-to-reset-your-password`.
_ACTION = re.compile(rf"(?:(?:{_OBJECTS}) ?){{0,2}}(?:{_ACTIONS})(?: ?(?:{_OBJECTS})){{0,2}}")
_READING = re.compile(
    r"(?:docs?|documentation|blogs?|wiki|help|support|articles?|news|questions|guides?|learn|tags?"
    r"|tutorials?|reference|manual|kb|faq|topics?|dictionary|blob|tree|packages?|project|r|library)"
)
_ACTION_HOST = re.compile(r"(?:unsub(?:scribe)?|opt-?out)\.|discord\.gg$|chat\.whatsapp\.com$")
# Mail services wrap every link of a message, sign-in links included, in a counted redirect.
_MAIL_REDIRECT = re.compile(r"/(?:ls|wf|track)/click|^/CL0/|^/ss/c/|^/e3t/")
_VAGUE_ACTION = re.compile(r"auth|magic|join|claim|cancel|password|token|secret|webhooks?")
_MODE_PARAMETERS = {"action", "mode", "do", "op", "cmd", "type", "act"}
_LONGEST_NAME = 60
_NESTING = 2


def acts_when_opened(url: str) -> bool:
    """Whether this is a sign-in, reset, confirmation, invitation, unsubscribe or signed link."""
    return _acts(url.strip(), _NESTING)


def _acts(url: str, depth: int) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return True  # What cannot be read cannot be shown to be harmless.
    if "REDACTED" in url or any(secret_parts(url)):
        return True
    if _ACTION_HOST.match(parts.hostname or "") or _MAIL_REDIRECT.search(parts.path):
        return True
    route = parts.path + (parts.fragment if parts.fragment.startswith(("/", "!/")) else "")
    segments = [unquote(segment) for segment in re.split("[/?]", route) if segment]
    parameters = parse_qsl(parts.query, keep_blank_values=True)
    if any(_parameter_acts(name, value, depth) for name, value in parameters):
        return True
    names = [_words(segment) for segment in segments]
    subdomain = (parts.hostname or "").partition(".")[0]
    if any(map(_READING.fullmatch, (subdomain, *names[:-1]))):
        names = names[-2:] if any(is_key(value) for _, value in parameters) else []
    if any(map(_ACTION.fullmatch, names)):
        return True
    values = (*segments, *(value for _, value in parameters))
    return any(map(_VAGUE_ACTION.fullmatch, names)) and any(is_key(value, 8) for value in values)


def _parameter_acts(name: str, value: str, depth: int) -> bool:
    if value.startswith(("http://", "https://")):
        return depth > 0 and _acts(value, depth - 1)
    return bool(_ACTION.fullmatch(_words(value if name.lower() in _MODE_PARAMETERS else name)))


def _words(name: str) -> str:
    name = re.sub(r"\.(?:php|aspx?|jsp|html?|cgi|do)$", "", name[:_LONGEST_NAME].lower())
    return re.sub(r"[-_.]", " ", name).strip()
