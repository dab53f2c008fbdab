"""The OAuth 2.1 endpoints: the SDK's handlers, behind limits, for the request's own issuer."""

import json
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.routes import build_metadata
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from memex.errors import NotFound, TooLarge, TryLater, Unreadable
from memex.http import bodies, guards
from memex.http.connectors import addresses, client_metadata, consent
from memex.http.connectors.addresses import CONSENT_PATH, RESOURCE_METADATA_PATH
from memex.http.connectors.provider import HashedSecrets, Provider
from memex.http.mounts import MCP_PATHS
from memex.http.replies import wrong_method
from memex.vault import Vault
from memex.vault.grants import SCOPES

# For each caller's address.
REGISTRATIONS_A_MINUTE = 20
SIGN_INS_A_MINUTE = 20
MAX_REQUEST_BYTES = 16_000

Endpoint = Callable[[Request, Provider], Awaitable[Response]]


def _oauth_error(error: str, description: str) -> Response:
    return JSONResponse({"error": error, "error_description": description}, 400)


async def _server_metadata(request: Request, provider: Provider) -> Response:
    registration = ClientRegistrationOptions(enabled=True, valid_scopes=list(SCOPES))
    metadata = build_metadata(
        AnyHttpUrl(provider.issuer), None, registration, RevocationOptions(enabled=True)
    )
    # Clients compare issuers letter by letter, and the SDK's would end in a slash.
    ours = {
        "issuer": provider.issuer,
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": True,
    }
    return JSONResponse(metadata.model_dump(mode="json", exclude_none=True) | ours)


async def _resource_metadata(request: Request, provider: Provider) -> Response:
    path = request.scope["path"].removeprefix(RESOURCE_METADATA_PATH) or MCP_PATHS[0]
    return JSONResponse(
        {
            "resource": provider.issuer + path,
            "resource_name": "Memex",
            "authorization_servers": [provider.issuer],
            # Clients ask for all of these, and some ask again on refresh. The owner may give more.
            "scopes_supported": ["read"],
            "bearer_methods_supported": ["header"],
        }
    )


async def _consent(request: Request, provider: Provider) -> Response:
    return await consent.consent(provider.vault, request)


async def _token(request: Request, provider: Provider) -> Response:
    resource = (await request.form()).get("resource")
    if resource and not addresses.is_our_resource(provider.issuer, str(resource)):
        return _oauth_error("invalid_target", f"The resource here is {provider.issuer}/mcp.")
    reply: Response = await TokenHandler(provider, HashedSecrets(provider)).handle(request)
    return reply


async def _revoke(request: Request, provider: Provider) -> Response:
    return await RevocationHandler(provider, HashedSecrets(provider)).handle(request)


class AuthorizationServer:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._limits = guards.Limits()
        self._endpoints: dict[str, tuple[Endpoint, tuple[str, ...]]] = {
            "/.well-known/oauth-authorization-server": (_server_metadata, ("GET",)),
            **{
                RESOURCE_METADATA_PATH + path: (_resource_metadata, ("GET",))
                for path in ("", *MCP_PATHS)
            },
            "/register": (self._register, ("POST",)),
            "/authorize": (self._authorize, ("GET", "POST")),
            CONSENT_PATH: (_consent, ("GET", "POST")),
            "/token": (_token, ("POST",)),
            "/revoke": (_revoke, ("POST",)),
        }

    async def _register(self, request: Request, provider: Provider) -> Response:
        limits = self._limits.or_lent(request.scope)
        await limits.take_turn("registrations", REGISTRATIONS_A_MINUTE, provider.source)
        options = ClientRegistrationOptions(enabled=True)
        return await RegistrationHandler(provider, options).handle(request)

    async def _authorize(self, request: Request, provider: Provider) -> Response:
        limits = self._limits.or_lent(request.scope)
        await limits.take_turn("sign-ins", SIGN_INS_A_MINUTE, provider.source)
        asked = request.query_params if request.method == "GET" else await request.form()
        if client_metadata.is_address(client_id := str(asked.get("client_id", ""))):
            try:
                await provider.register_by_document(client_id)
            except (TryLater, Unreadable) as error:
                cause = f"The client's metadata document cannot be used. {error}"
                return consent.refusal(f"invalid_client: {cause}", 400)
        reply = await AuthorizationHandler(provider).handle(request)
        location = reply.headers.get("location")
        answer = dict(parse_qsl(urlsplit(location or "").query))
        if not location and "text/html" in request.headers.get("accept", ""):
            answer = json.loads(bytes(reply.body))
        if "error" in answer:
            # Anyone can register, so sending errors back would make this an open redirector.
            return consent.refusal(f"{answer['error']}: {answer.get('error_description')}", 400)
        return reply

    async def answer(self, request: Request) -> Response:
        if (path := request.scope["path"]) not in self._endpoints:
            raise NotFound("There is no such route.")
        endpoint, methods = self._endpoints[path]
        if request.method not in methods:
            raise wrong_method(methods)
        body = await request.body()
        if len(body) + len(request.scope["query_string"]) > MAX_REQUEST_BYTES:
            raise TooLarge(f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes.")
        if request.method == "POST" and path != "/register":
            if bodies.media_type(request.headers) != bodies.FORM:
                return _oauth_error("invalid_request", f"Send the body as {bodies.FORM}.")
            bodies.form_fields(body.decode("latin-1"))  # Refuses what the SDK's parser fails on.
        issuer = addresses.issuer_of(self._vault.settings, request.headers)
        provider = Provider(self._vault, issuer, addresses.source_of(request.headers))
        return await endpoint(request, provider)
