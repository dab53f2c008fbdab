import pytest

from tests.support.webserver import WebServer


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
