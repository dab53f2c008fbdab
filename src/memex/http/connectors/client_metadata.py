"""Client ID Metadata Documents: a client's id is the https address of its own registration."""

from urllib.parse import unquote, urlsplit

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl, BaseModel, Field, ValidationError

from memex.errors import Unreadable
from memex.net import Net

MAX_BYTES = 16_000
SECONDS = 5.0
MAX_ID_CHARS = 500


class _Document(BaseModel):
    client_id: str
    client_name: str | None = None
    redirect_uris: list[AnyUrl] = Field(min_length=1)
    token_endpoint_auth_method: str = "none"
    # ChatGPT would rather sign its requests, and lists here that it can do without.
    token_endpoint_auth_methods_supported: list[str] = []


def is_address(client_id: str) -> bool:
    return client_id.startswith("https://")


def _check_address(client_id: str) -> None:
    try:
        parts = urlsplit(client_id)
    except ValueError:
        raise Unreadable("It is not a valid address.") from None
    is_plain = client_id.isascii() and client_id.isprintable() and " " not in client_id
    has_dots = not {".", ".."}.isdisjoint(unquote(parts.path).split("/"))
    if len(client_id) > MAX_ID_CHARS or not is_plain:
        raise Unreadable(f"Its address may have up to {MAX_ID_CHARS} ASCII characters.")
    if parts.path in ("", "/") or has_dots or "#" in client_id or "@" in parts.netloc:
        raise Unreadable("Its address needs a path, and no user name, dot segment or fragment.")


def _refuse_redirect(target: str) -> None:
    raise Unreadable("Its address redirects.")


def fetch(net: Net, client_id: str) -> OAuthClientInformationFull:
    """Raises `Unreadable`, or `TryLater` if its site does not answer now."""
    _check_address(client_id)
    direct = net.checking_redirects(_refuse_redirect)
    with direct.open(client_id, headers={"accept": "application/json"}, seconds=SECONDS) as reply:
        reply.raise_for_status()
        body = reply.read(MAX_BYTES)
    try:
        document = _Document.model_validate_json(body)
    except ValidationError:
        raise Unreadable("It is not JSON with a client_id and redirect_uris.") from None
    if document.client_id != client_id:
        raise Unreadable("Its client_id is not its own address.")
    methods = (document.token_endpoint_auth_method, *document.token_endpoint_auth_methods_supported)
    if "none" not in methods:
        raise Unreadable("It must allow the token_endpoint_auth_method none.")
    return OAuthClientInformationFull(
        client_id=client_id,
        client_name=document.client_name or urlsplit(client_id).hostname,
        redirect_uris=document.redirect_uris,
        grant_types=["authorization_code", "refresh_token"],
        token_endpoint_auth_method="none",
    )
