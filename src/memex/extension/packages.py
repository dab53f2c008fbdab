"""The extension as browsers take it: a paired folder, and packages for the stores."""

import io
import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memex import __version__, presence
from memex.errors import MemexError
from memex.extension import pairing
from memex.private_files import write_private
from memex.settings import Settings

FOLDER, XPI = "extension", "extension.xpi"
_STATIC = Path(__file__).with_name("static")
# One manifest loads in both families, but each store objects to the other's entries.
_FOREIGN = {
    "chrome": ("browser_specific_settings", "scripts"),
    "firefox": ("minimum_chrome_version", "service_worker"),
}


def _files(family: str | None = None) -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for path in sorted(_STATIC.glob("[!.]*"))}
    manifest = json.loads(files["manifest.json"]) | {"version": __version__}
    if family:
        entry, background = _FOREIGN[family]
        del manifest[entry], manifest["background"][background]
    return files | {"manifest.json": json.dumps(manifest, indent=2).encode()}


def _zipped(files: dict[str, bytes]) -> bytes:
    """Without dates, so that the same files give the same bytes."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _write_if_changed(path: Path, data: bytes) -> None:
    with suppress(FileNotFoundError):
        if path.read_bytes() == data:
            return
    write_private(path, data)


def write_paired(data_dir: Path, port: int) -> Path:
    """The folder, and beside it the same as one file for Firefox. Both hold the key."""
    try:
        key = pairing.stored_key(data_dir) or pairing.new_key(data_dir)
        paired = {"pairing.json": json.dumps({"port": port, "key": key}).encode()}
        for name, data in (_files() | paired).items():
            _write_if_changed(data_dir / FOLDER / name, data)
        _write_if_changed(data_dir / XPI, _zipped(_files("firefox") | paired))
    except OSError as error:
        raise MemexError(f"The extension cannot be written: {error.strerror}.") from None
    return data_dir / FOLDER


def write_for(settings: Settings) -> Path:
    port = presence.daemon_fact(settings.data_dir, "port") or settings.port
    return write_paired(settings.data_dir, int(port))


class WayToLoad(NamedTuple):
    browsers: str
    steps: list[str]
    path: str


def ways_to_load(data_dir: Path) -> list[WayToLoad]:
    return [
        WayToLoad(
            "Chrome, Chromium, Arc, Brave, Edge, Opera, Vivaldi",
            [
                "Open chrome://extensions, turn on Developer mode and leave it on.",
                "Choose Load unpacked, and this folder (Cmd+Shift+G or Ctrl+L takes a path):",
            ],
            str(data_dir / FOLDER),
        ),
        WayToLoad(
            "Firefox, until it quits",
            ["Open about:debugging#/runtime/this-firefox, choose Load Temporary Add-on, and:"],
            str(data_dir / FOLDER / "manifest.json"),
        ),
        WayToLoad(
            "Firefox ESR, Developer Edition or Nightly, for good",
            [
                "In about:config, set xpinstall.signatures.required to false.",
                "In about:addons, choose Install Add-on From File, and:",
            ],
            str(data_dir / XPI),
        ),
    ]


def remove(data_dir: Path) -> None:
    """Its key goes too, so every browser that still has it is refused."""
    try:
        pairing.remove_key(data_dir)
        (data_dir / XPI).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(data_dir / FOLDER)
    except OSError as error:
        raise MemexError(f"The extension cannot be removed: {error.strerror}.") from None


def write_for_stores(folder: Path) -> list[Path]:
    paths = {folder / f"memex-{family}.zip": family for family in _FOREIGN}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, family in paths.items():
            path.write_bytes(_zipped(_files(family)))
    except OSError as error:
        raise MemexError(f"Cannot write to {folder}: {error.strerror}.") from None
    return list(paths)
