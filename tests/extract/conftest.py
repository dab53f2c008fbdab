import pytest

from memex.extract.files import extract_file
from memex.privacy.secrets import SecretFilter


@pytest.fixture
def read(tmp_path):
    """Save the data under a name, and extract that file."""

    def save_and_extract(name, data, **options):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return extract_file(path, SecretFilter(), **options)

    return save_and_extract
