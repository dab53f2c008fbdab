"""What the SDK's authorization server asks of its storage, answered from the vault."""

from asyncio import to_thread
from base64 import b64decode
from dataclasses import dataclass
from urllib.parse import unquote

from mcp.server.auth.middleware.client_auth import AuthenticationError, ClientAuthenticator
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from memex import clock
from memex.auth import approvals, clients, tokens
from memex.auth.connections import revoke_connection
from memex.auth.oauth_table import Connection
from memex.errors import TryLater, Unreadable
from memex.http.connectors import addresses, client_metadata
from memex.http.connectors.addresses import CONSENT_PATH, is_our_resource
from memex.net import Net
from memex.vault import Vault

# The rest of a registration is never used, and so is not kept.
_KEPT = {"redirect_uris", "grant_types", "token_endpoint_auth_method"}
_CHALLENGE_CHARS = 43


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> None:
        """The owner chooses the scope, so nothing that a client asks for is an error."""

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri and any(
            addresses.differs_only_in_port(redirect_uri, known)
            for known in self.redirect_uris or ()
        ):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


@dataclass
class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """One for each request, since the issuer can follow the Host header."""

    vault: Vault
    issuer: str
    # The caller's address.
    source: str

    async def get_client(self, client_id: str) -> Client | None:
        found = await run_in_threadpool(clients.find, self.vault, client_id)
        return Client(client_id=found.id, **found.registration) if found else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not all(map(addresses.is_safe, client_info.redirect_uris or ())):
            raise RegistrationError(
                "invalid_redirect_uri",
                "A redirect URI needs https, http on loopback or an app's own scheme, and can "
                "have no user name or fragment.",
            )
        await run_in_threadpool(
            clients.register,
            self.vault,
            client_info.client_id,
            client_info.model_dump(mode="json", include=_KEPT),
            name=client_info.client_name,
            secret=client_info.client_secret,
            source=self.source,
        )

    async def register_by_document(self, client_id: str) -> None:
        """At each sign-in and never at a refresh, so no connection hangs on the client's site."""
        net = Net(self.vault.settings.fetch_allow_hosts)
        try:
            await self.register_client(await to_thread(client_metadata.fetch, net, client_id))
        except RegistrationError as error:
            raise Unreadable(error.error_description) from None
        except TryLater:
            if not await self.get_client(client_id):
                raise

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        if params.resource and not is_our_resource(self.issuer, params.resource):
            raise AuthorizeError("invalid_target", f"The resource here is {self.issuer}/mcp.")
        if len(params.code_challenge) != _CHALLENGE_CHARS:
            raise AuthorizeError("invalid_request", "code_challenge is not an S256 challenge.")
        parameters = params.model_dump(mode="json", exclude={"scopes"})
        handle = await run_in_threadpool(
            approvals.begin, self.vault, client.client_id, self.issuer, parameters, self.source
        )
        return f"{self.issuer}{CONSENT_PATH}?request={handle}"

    async def _check(self, ticket: str, client_id: str) -> Connection | None:
        return await run_in_threadpool(
            tokens.check_ticket, self.vault, ticket, client_id, self.issuer
        )

    async def _redeem(self, ticket: str, client_id: str, scopes: list[str]) -> OAuthToken:
        new = await run_in_threadpool(
            tokens.redeem, self.vault, ticket, client_id, self.issuer, scopes
        )
        if new is None:
            raise TokenError("invalid_grant", "It has been used or revoked.")
        return OAuthToken(
            access_token=new.access,
            refresh_token=new.refresh,
            expires_in=tokens.ACCESS_LIFE // clock.SECOND,
            scope=" ".join(scopes),
        )

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        connection = await self._check(authorization_code, client.client_id)
        if not (connection and connection.parameters):
            return None
        return AuthorizationCode(
            code=authorization_code,
            client_id=connection.client,
            scopes=connection.rights["scopes"],
            expires_at=connection.expires_at / clock.SECOND,
            **connection.parameters,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        code = authorization_code
        return await self._redeem(code.code, client.client_id, code.scopes)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        connection = await self._check(refresh_token, client.client_id)
        # With parameters, it is still an authorization code, and must not get round PKCE here.
        if not connection or connection.parameters:
            return None
        scopes = connection.rights["scopes"]
        return RefreshToken(
            token=refresh_token, client_id=connection.client, scopes=scopes, subject=connection.name
        )

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._redeem(refresh_token.token, client.client_id, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        if not (found := await run_in_threadpool(tokens.holder, self.vault, token, self.issuer)):
            return None
        connection, grant = found
        return AccessToken(
            token=token,
            client_id=connection.client,
            scopes=[*grant.scopes],
            subject=connection.name,
        )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        """Either token ends the whole connection, whose name is its subject."""
        await run_in_threadpool(revoke_connection, self.vault, token.subject or "")


class HashedSecrets(ClientAuthenticator):
    """The SDK's own authenticator needs each client's secret in the clear."""

    provider: Provider

    async def authenticate_request(self, request: Request) -> OAuthClientInformationFull:
        form = await request.form()
        client_id, secret = str(form.get("client_id", "")), str(form.get("client_secret", ""))
        scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            try:
                client_id, secret = map(unquote, b64decode(encoded).decode().split(":", 1))
            except ValueError:
                raise AuthenticationError("The Basic credentials cannot be read.") from None
        vault = self.provider.vault
        is_authentic = await run_in_threadpool(clients.is_authentic, vault, client_id, secret)
        if not (is_authentic and (client := await self.provider.get_client(client_id))):
            raise AuthenticationError("The client is not registered, or its secret is wrong.")
        return client
