import pytest

from tests.support.encryption import start_encrypted


@pytest.fixture(params=["plain", "encrypted"])
def memex(memex, request):
    if request.param == "encrypted":
        memex.env["OMNICONTEXT_KEY_COMMAND"] = start_encrypted(memex.data_dir)
    return memex
