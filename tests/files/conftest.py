import pytest

from memex.sources.files import Folder


@pytest.fixture
def downloads(tmp_path):
    (tmp_path / "Downloads").mkdir()
    return Folder(tmp_path / "Downloads", "download")


@pytest.fixture
def put(downloads):
    """Write files into the folder, and give the last one's path."""

    def write(*names, data=b"content"):
        for name in names:
            path = downloads.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return path

    return write
