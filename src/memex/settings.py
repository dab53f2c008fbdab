"""Settings: from the environment, else from `.env` in the data folder.

In an encrypted folder, the secret ones are in a sealed file instead.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from memex.encryption import staging, unlocking
from memex.encryption.key import Key
from memex.errors import SettingsError, VaultLocked
from memex.private_files import write_private

DATA_DIR = "OMNICONTEXT_DATA_DIR"
MIN_KEY_LENGTH = 32
# The only address that Memex listens on.
LOOPBACK = "127.0.0.1"
SEALED_FILE = "secrets.sealed"


def _flag(text: str) -> bool:
    if text.lower() in ("1", "true", "yes", "on"):
        return True
    if text.lower() in ("0", "false", "no", "off"):
        return False
    raise ValueError("use 1 or 0")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("use a whole number, 0 or more")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ValueError("use a port number up to 65535")
    return int(text)


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _paths(text: str) -> tuple[Path, ...]:
    return tuple(_path(part) for part in text.split(os.pathsep) if part.strip())


def _names(text: str) -> tuple[str, ...]:
    return tuple(part.strip().lower() for part in text.split(",") if part.strip())


def _key(text: str) -> str:
    if len(text) < MIN_KEY_LENGTH:
        raise ValueError(f"a key needs at least {MIN_KEY_LENGTH} characters")
    return text


def _command(text: str) -> str:
    shlex.split(text)
    return text


def _level(text: str) -> str:
    level = {"warn": "warning"}.get(text.lower(), text.lower())
    if level not in ("debug", "info", "warning", "error"):
        raise ValueError("use debug, info, warning or error")
    return level


def base_address(address: str) -> str:
    """People have the address for assistants at hand, which ends in /mcp."""
    return re.sub(r"(?<!/)(/api)?/mcp$", "", address.strip().rstrip("/"))


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("use an address such as https://memex.example.com")
    return base_address(text)


def _origins(text: str) -> tuple[str, ...]:
    origins = tuple(name.rstrip("/") for name in _names(text))
    if not all(re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/*\s]+", origin) for origin in origins):
        raise ValueError("use origins such as https://assistant.example, with commas between")
    return origins


def _setting(name: str, parse: Callable[[str], Any], default: Any, *, secret: bool = False) -> Any:
    return field(
        default=default, repr=not secret, metadata={"name": name, "parse": parse, "secret": secret}
    )


@dataclass(frozen=True)
class Settings:
    data_dir: Path = field(metadata={"name": DATA_DIR, "parse": _path, "secret": False})
    api_key: str | None = _setting("OMNICONTEXT_API_KEY", _key, None, secret=True)
    port: int = _setting("OMNICONTEXT_PORT", _port, 4322)
    allowed_hosts: tuple[str, ...] = _setting("OMNICONTEXT_ALLOWED_HOSTS", _names, ())
    clipboard_max_age_days: int = _setting("OMNICONTEXT_CLIPBOARD_MAX_AGE_DAYS", _count, 30)
    clipboard_max_count: int = _setting("OMNICONTEXT_CLIPBOARD_MAX_COUNT", _count, 2000)
    history_max_age_days: int = _setting("OMNICONTEXT_HISTORY_MAX_AGE_DAYS", _count, 0)
    no_screenshots: bool = _setting("OMNICONTEXT_NO_SCREENSHOTS", _flag, False)
    no_browser_history: bool = _setting("OMNICONTEXT_NO_BROWSER_HISTORY", _flag, False)
    no_clipboard: bool = _setting("OMNICONTEXT_NO_CLIPBOARD", _flag, False)
    no_downloads: bool = _setting("OMNICONTEXT_NO_DOWNLOADS", _flag, False)
    no_notes: bool = _setting("OMNICONTEXT_NO_NOTES", _flag, False)
    # No folders given means the system's own.
    screenshot_dirs: tuple[Path, ...] = _setting("OMNICONTEXT_SCREENSHOT_DIRS", _paths, ())
    download_dirs: tuple[Path, ...] = _setting("OMNICONTEXT_DOWNLOAD_DIRS", _paths, ())
    notes_db: Path | None = _setting("OMNICONTEXT_NOTES_DB", _path, None)  # noqa: RUF009
    notes_dirs: tuple[Path, ...] = _setting("OMNICONTEXT_NOTES_DIRS", _paths, ())
    history_files: tuple[Path, ...] = _setting("OMNICONTEXT_HISTORY_FILES", _paths, ())
    fetch_links: bool = _setting("OMNICONTEXT_FETCH_LINKS", _flag, True)
    fetch_allow_hosts: tuple[str, ...] = _setting("OMNICONTEXT_FETCH_ALLOW_HOSTS", _names, ())
    log_level: str = _setting("OMNICONTEXT_LOG_LEVEL", _level, "info")
    allow_remote: bool = _setting("API_ALLOW_REMOTE", _flag, False)
    tunnel_token: str | None = _setting("CLOUDFLARE_TUNNEL_TOKEN", str, None, secret=True)
    cloudflared: str | None = _setting("OMNICONTEXT_CLOUDFLARED", str, None)
    public_url: str | None = _setting("OMNICONTEXT_PUBLIC_URL", _address, None)
    allowed_origins: tuple[str, ...] = _setting("OMNICONTEXT_ALLOWED_ORIGINS", _origins, ())
    private_sites: tuple[str, ...] = _setting("OMNICONTEXT_PRIVATE_SITES", _names, ())
    page_text_sites: tuple[str, ...] = _setting("OMNICONTEXT_PAGE_TEXT_SITES", _names, ())
    page_text_max_age_days: int = _setting("OMNICONTEXT_PAGE_TEXT_MAX_AGE_DAYS", _count, 0)
    fetch_visited: bool = _setting("OMNICONTEXT_FETCH_VISITED", _flag, False)
    # Hidden like a secret, since it might hold one. It cannot be sealed.
    key_command: str | None = _setting(unlocking.KEY_COMMAND, _command, None, secret=True)

    @property
    def env_file(self) -> Path:
        return self.data_dir / ".env"

    def value_of(self, name: str) -> Any:
        return getattr(self, _SPECS[name].name)

    def shown(self) -> dict[str, object]:
        """Every setting by its name, fit for JSON, with the secret ones hidden."""
        values: dict[str, object] = {}
        for spec in fields(self):
            value = getattr(self, spec.name)
            if spec.metadata["secret"] and value:
                value = "(set)"
            elif isinstance(value, tuple):
                value = [str(part) for part in value]
            elif isinstance(value, Path):
                value = str(value)
            values[spec.metadata["name"]] = value
        return values


_SPECS = {spec.metadata["name"]: spec for spec in fields(Settings)}
SETTING_NAMES = tuple(_SPECS)
SEALED_NAMES = ("OMNICONTEXT_API_KEY", "CLOUDFLARE_TUNNEL_TOKEN")


def _parse(name: str, text: str) -> Any:
    if name not in _SPECS:
        raise SettingsError(f"There is no setting {name}; `memex config` lists them.")
    try:
        return _SPECS[name].metadata["parse"](text.strip())
    except ValueError as error:
        raise SettingsError(f"{name} is not valid: {error}.", setting=name) from None


def read_env_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    try:
        values = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot read {path} as UTF-8 text: {error}") from None
    return {name: value for name, value in values.items() if value}


def find_data_dir(environ: Mapping[str, str] = os.environ) -> Path:
    return _path(environ.get(DATA_DIR, "").strip() or "~/.omnicontext")


def load_settings(environ: Mapping[str, str] = os.environ, *, sealed: bool = True) -> Settings:
    """Without the `sealed` ones, this needs no key and waits for no conversion."""
    data_dir = find_data_dir(environ)
    if sealed:
        staging.settle(data_dir)
    given = read_env_file(data_dir / ".env") | {k: v for k, v in environ.items() if v.strip()}
    values: dict[str, Any] = {
        spec.name: _parse(name, given[name]) for name, spec in _SPECS.items() if name in given
    }
    values["data_dir"] = data_dir
    settings = Settings(**values)
    return with_sealed(settings) if sealed and unlocking.is_encrypted(data_dir) else settings


def vault_key(data_dir: Path, command: str | None = None) -> Key | None:
    """None for a plain vault. Whatever opens a data folder calls this first."""
    staging.settle(data_dir)
    if not unlocking.is_encrypted(data_dir):
        return None
    name = unlocking.KEY_COMMAND
    command = command or os.environ.get(name, "").strip() or None
    command = command or read_env_file(data_dir / ".env").get(name)
    return unlocking.find_key(data_dir, command and _parse(name, command))


def read_sealed(data_dir: Path, key: Key | None) -> dict[str, str]:
    path = data_dir / SEALED_FILE
    if not (key and path.is_file()):
        return {}
    if (text := key.unseal(SEALED_FILE, path.read_bytes())) is None:
        raise VaultLocked(
            f"{path} was sealed with another key than this vault's, or has been changed.",
            fix="Delete it: Memex then makes a new main key, and CLOUDFLARE_TUNNEL_TOKEN has to "
            "be set again.",
        )
    return dict(json.loads(text))


def write_sealed(folder: Path, key: Key, values: Mapping[str, str]) -> None:
    write_private(folder / SEALED_FILE, key.seal(SEALED_FILE, json.dumps(values).encode()))


def kept_settings(data_dir: Path, key_command: str | None = None) -> dict[str, str]:
    """All that the data folder holds. One in `.env` wins over a sealed one."""
    sealed = read_sealed(data_dir, vault_key(data_dir, key_command))
    return sealed | read_env_file(data_dir / ".env")


def with_sealed(settings: Settings) -> Settings:
    """It reads `.env` again, since a conversion may just have moved them there."""
    kept = kept_settings(settings.data_dir, settings.key_command)
    lacking = (name for name in SEALED_NAMES if name in kept and not settings.value_of(name))
    return replace(settings, **{_SPECS[name].name: _parse(name, kept[name]) for name in lacking})


def env_without(path: Path, names: tuple[str, ...]) -> str:
    """The file's text without these settings, and without lines that comment them out."""
    from dotenv.parser import parse_stream

    if not path.is_file():
        return ""
    commented = re.compile(rf"\s*#.*({'|'.join(names)})\s*=\s*\S")
    with path.open(encoding="utf-8-sig") as stream:
        lines = [line.original.string for line in parse_stream(stream) if line.key not in names]
    return "".join(line for line in lines if not commented.match(line))


def paths_in(name: str, text: str) -> list[str]:
    """The paths that this value of a setting names, as they were written."""
    parse = _SPECS[name].metadata["parse"]
    parts = text.split(os.pathsep) if parse is _paths else [text] if parse is _path else []
    return [part.strip() for part in parts if part.strip()]


def _sealing_key(data_dir: Path, command: str | None) -> Key | None:
    """A vault that has lost its header is still encrypted, and must get no secret in plain."""
    from memex.encryption.file_header import needs_key

    if not (key := vault_key(data_dir, command)) and needs_key(data_dir):
        raise unlocking.unusable_header(data_dir)
    return key


def save_setting(data_dir: Path, name: str, text: str, *, key_command: str | None = None) -> None:
    """Check one setting and keep it in the data folder's `.env`; empty text is the default."""
    from dotenv import set_key

    if name == DATA_DIR:
        raise SettingsError(f"{DATA_DIR} can only come from the environment.")
    if text or name not in _SPECS:
        _parse(name, text)
    if paths := paths_in(name, text):
        # The daemon has another current folder. `~` is the same for it, and is kept.
        parts = (part if part.startswith("~") else str(_path(part)) for part in paths)
        text = os.pathsep.join(parts)
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    staging.settle(data_dir)
    path = data_dir / ".env"
    if name in SEALED_NAMES and (key := _sealing_key(data_dir, key_command)):
        values = read_sealed(data_dir, key) | {name: text.strip()}
        write_sealed(data_dir, key, {name: value for name, value in values.items() if value})
        write_private(path, env_without(path, (name,)).encode())
        return
    path.touch(mode=0o600)
    set_key(path, name, text, quote_mode="auto")
    path.chmod(0o600)


def new_key() -> str:
    """The prefix lets the secret filter recognise a key that is copied."""
    from secrets import token_urlsafe

    return "memex_" + token_urlsafe(32)


def with_api_key(settings: Settings) -> Settings:
    """The main key is made at the first start, and kept in the data folder."""
    if settings.api_key:
        return settings
    key = new_key()
    save_setting(settings.data_dir, "OMNICONTEXT_API_KEY", key, key_command=settings.key_command)
    return replace(settings, api_key=key)
