"""Behind a real nginx with TLS, which, like a tunnel, calls from loopback."""

import ssl
import subprocess

import httpx2
import pytest

from memex.auth import keys
from tests.http.helpers import bearer
from tests.support.documents import pdf_bytes
from tests.support.needs import program
from tests.support.nginx import free_ports, nginx
from tests.support.program import KEY

HOST = "memex.example.org"
SERVER = """
server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    client_max_body_size 0;
    location / {{ proxy_pass {upstream}; proxy_set_header Host $http_host; }}
}}
"""


@pytest.fixture
def remote(start, tmp_path):
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=memex"
    subprocess.run(
        [program("openssl"), *certify.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    upstream = str(start(public_url=f"https://{HOST}").base_url).rstrip("/")
    (port,) = free_ports(1)
    client = httpx2.Client(
        base_url=f"https://127.0.0.1:{port}",
        headers={"Host": HOST},
        verify=ssl.create_default_context(cafile=tmp_path / "cert.pem"),
        timeout=60,
        trust_env=False,
    )
    with client, nginx(tmp_path, SERVER.format(port=port, upstream=upstream)):
        yield client


def test_a_phone_and_an_assistant_behind_tls(remote, vault):
    assert remote.get("/recent").status_code == 401
    assert remote.get("/openapi.json").json()["servers"] == [{"url": f"https://{HOST}"}]
    file = remote.get("/phone/" + keys.offer_pickup(vault, "phone", f"https://{HOST}")).json()
    phone = bearer(file["categories"][0]["shortcuts"][0]["authToken"])
    assert remote.post("/ingest", content="ferry times", headers=phone).json()["ok"]
    upload = {"file": ("map.pdf", pdf_bytes(["a map"]) + b"\n" * 3_000_000)}
    assert remote.post("/ingest", files=upload, headers=phone).json()["ok"]

    remote.headers.update(bearer(KEY))
    assert len(remote.get("/api/recent").json()["assets"]) == 2
    assert remote.post("/search", content=b"a" * 5_000_000).status_code == 413
    assert remote.get("/recent", headers={"Host": "example.org"}).status_code == 403
    assert remote.get("/recent", headers={"Origin": "https://example.org"}).status_code == 403
