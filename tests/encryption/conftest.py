import pytest

from memex.settings import load_settings
from memex.vault import Vault
from tests.meaning.conftest import lend_model, model_folder  # noqa: F401
from tests.reliability.support import add_picture
from tests.reliability.test_hostile_machine import disk  # noqa: F401
from tests.support.encryption import passphrase_command
from tests.tunnel.conftest import cloudflared  # noqa: F401
from tests.upgrades.test_open_release import released  # noqa: F401


def opened(memex):
    return Vault.open(load_settings(memex.environment()))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def plain(memex):
    """A vault with a note, a picture and a waiting upload, whose keys are in `.env`."""
    del memex.env["OMNICONTEXT_API_KEY"]
    with opened(memex) as vault:
        vault.save_text("The herons nest by the sluice")
        add_picture(vault, "shot", "kingfisher")
        vault.save_upload(b"bird\nbittern", "birds.csv")
    return memex


@pytest.fixture
def with_passphrase(plain, tmp_path):
    plain.env["OMNICONTEXT_KEY_COMMAND"] = passphrase_command(tmp_path)
    return plain


@pytest.fixture
def encrypted(with_passphrase):
    with_passphrase.run("encrypt", "--yes")
    return with_passphrase
