"""Lets a library that is built on `requests` go out through `Net`."""

from io import BytesIO
from typing import Any

import requests
from requests.adapters import BaseAdapter

from memex.net.client import MAX_BYTES, Net


def guarded_session(net: Net) -> requests.Session:
    """A session with all of `net`'s limits and errors. Any status but a success raises."""
    session = requests.Session()
    session.trust_env = False
    session.adapters.clear()
    session.mount("", _Adapter(net))
    return session


class _Adapter(BaseAdapter):
    def __init__(self, net: Net) -> None:
        super().__init__()
        self._net = net

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        body = request.body.encode() if isinstance(request.body, str) else request.body
        if not (body is None or isinstance(body, bytes)):
            raise TypeError("A streamed request body is not supported.")
        headers = {name: str(value) for name, value in request.headers.items()}
        response = requests.Response()
        with self._net.open(request.url or "", body=body, headers=headers) as reply:
            reply.raise_for_status()
            response.raw = BytesIO(reply.read(MAX_BYTES))
        response.request = request
        response.url = reply.url
        response.status_code = reply.status
        response.encoding = reply.charset or "utf-8"
        return response

    def close(self) -> None:
        """Each request has closed its own connections."""
