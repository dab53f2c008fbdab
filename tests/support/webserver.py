"""A web server on loopback, with routes and a log of what it was asked.

with WebServer() as web:
    url = web.add("/page", "<p>Hello</p>")
    web.net().fetch(url)
    assert web.paths == ["/page"]
"""

import datetime
import json
import ssl
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from memex.net import Net

LOOPBACK = "127.0.0.1"


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes


@dataclass
class Answer:
    """A dict is sent as JSON. An iterator of bytes is sent piece by piece, with no length."""

    body: str | bytes | dict | Iterable[bytes] = b""
    status: int = 200
    content_type: str | None = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)


class WebServer:
    """With `https_names`, it speaks HTTPS with a certificate of its own for those names."""

    def __init__(self, https_names=()):
        self.routes = {}  # path -> Answer, or a function from Request to Answer
        self.requests = []
        self.connections = 0
        self._names = tuple(https_names)
        self._server = _Server((LOOPBACK, 0), _Handler)
        self._server.owner = self
        self.port = self._server.server_address[1]
        self._server_tls, self._client_tls = _tls_pair(self._names) if self._names else (None, None)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, path, host=LOOPBACK):
        return f"{'https' if self._names else 'http'}://{host}:{self.port}{path}"

    def add(self, path, body=b"", **answer):
        """Serve `body` at `path`, whatever the query, and give its address."""
        self.routes[path] = body if callable(body) else Answer(body, **answer)
        return self.url(path)

    def redirect(self, path, target, status=302):
        return self.add(path, status=status, headers={"Location": target})

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def resolve(self, host, port):
        """A resolver under which every name and port is this server."""
        return [(LOOPBACK, self.port)]

    def net(self, allow_hosts=(LOOPBACK,)):
        """A `Net` that can reach this server and nothing else."""
        return Net(allow_hosts, resolver=self.resolve, tls=self._client_tls)


class _Server(ThreadingHTTPServer):
    def finish_request(self, request, client_address):
        self.owner.connections += 1
        tls = self.owner._server_tls
        # Clients hang up early on purpose: over a limit, or on a certificate that they refuse.
        with (
            suppress(OSError),
            tls.wrap_socket(request, server_side=True) if tls else request as connection,
        ):
            super().finish_request(connection, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            self.command, parts.path, dict(parse_qsl(parts.query)), self.headers, sent
        )
        self.server.owner.requests.append(request)
        route = self.server.owner.routes.get(parts.path, Answer("Not found", 404))
        self._send(route(request) if callable(route) else route)

    do_POST = do_GET

    def _send(self, answer):
        body, headers = answer.body, {"Content-Type": answer.content_type}
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            body, headers["Content-Length"] = [body], str(len(body))
        self.send_response(answer.status)
        for name, value in (headers | answer.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        for piece in body:
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


def _tls_pair(names):
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Memex tests")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(map(x509.DNSName, names)), critical=False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(private + certificate)
        file.flush()
        server.load_cert_chain(file.name)
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.load_verify_locations(cadata=certificate.decode())
    return server, client
