import plistlib
import struct

import pytest

from memex.desktop import folders
from memex.settings import Settings
from memex.sources.files import Folder, find_folders


@pytest.fixture(autouse=True)
def linux(monkeypatch, home):
    monkeypatch.setattr(folders, "on_macos", lambda: False)
    monkeypatch.setenv("XDG_DATA_DIRS", str(home / "share"))


@pytest.fixture
def found(home):
    """Each folder under the home folder, and whether only screenshots count there."""
    return lambda kind: {
        str(folder.path.relative_to(home)): folder.screenshots_only
        for folder in find_folders(Settings(home), kind)
    }


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)


def test_defaults_need_not_exist(found):
    assert found("download") == {"Downloads": False}
    assert found("screenshot") == {"Pictures/Screenshots": False, "Desktop": True, "Pictures": True}


def test_configured_folders_replace_the_systems_and_count_once(home):
    (home / "link").symlink_to(home / "Desktop")
    settings = Settings(home, screenshot_dirs=(home / "Desktop", home / "link"))
    assert find_folders(settings, "screenshot") == [Folder(home / "Desktop", "screenshot")]


def test_translated_folders(home, found):
    write(
        home / ".config/user-dirs.dirs",
        '# XDG_DOWNLOAD_DIR="$HOME/old"\nXDG_DOWNLOAD_DIR="$HOME/Загрузки \\"мои\\""\r\n'
        'XDG_PICTURES_DIR="$HOME/Изображения"\nXDG_DESKTOP_DIR="$HOME/"\n',
    )
    for name in ("Снимки экрана", "Отпуск", "Screenshots of the old flat"):
        (home / "Изображения" / name).mkdir(parents=True)
    assert found("download") == {'Загрузки "мои"': False}
    assert found("screenshot") == {
        "Изображения/Screenshots": False,
        "Изображения/Снимки экрана": False,
        "Изображения": True,
        "Desktop": True,
    }


def test_gnome_in_a_language_that_memex_does_not_know(home, found, monkeypatch):
    english, welsh = b"Screenshots", b"Sgrinluniau"
    catalog = struct.pack("<11I", 0x950412DE, 0, 1, 28, 36, 0, 0, 11, 44, 11, 56)
    write(
        home / "share/locale/cy/LC_MESSAGES/gnome-shell.mo",
        catalog + english + b"\0" + welsh + b"\0",
    )
    monkeypatch.setenv("LANGUAGE", "cy")
    assert found("screenshot")["Pictures/Sgrinluniau"] is False


def test_kde(home, found):
    write(
        home / ".config/spectaclerc",
        f"[ImageSave]\nimageSaveLocation=file://{home}/My%20Shots/\n"
        "translatedScreenshotsFolder=Pantaila-argazkiak\n",
    )
    assert {"My Shots", "Pictures/Pantaila-argazkiak"} <= found("screenshot").keys()


@pytest.mark.parametrize(
    ("defaults", "expected"),
    [
        (b"damaged", {}),
        (plistlib.dumps({"location": "~/Shots"}, fmt=plistlib.FMT_BINARY), {"Shots": False}),
        (plistlib.dumps({"location": "~/Old", "location-screenshot": "~/New"}), {"New": False}),
        (plistlib.dumps({"location": "~/Downloads/"}), {"Downloads": True}),
    ],
)
def test_macos(home, found, monkeypatch, defaults, expected):
    monkeypatch.setattr(folders, "on_macos", lambda: True)
    write(home / "Library/Preferences/com.apple.screencapture.plist", defaults)
    assert found("screenshot") == expected | {"Desktop": True}
