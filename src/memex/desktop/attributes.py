"""What the system knows about a file besides its content."""

import ctypes
import fcntl
import functools
import os
import plistlib
import signal
import sys
from pathlib import Path
from typing import Any

_SF_DATALESS = 0x40000000
_XATTR_NOFOLLOW = 1
_MAX_ATTRIBUTE_BYTES = 64 * 1024


def read_attribute(path: Path, name: str) -> bytes | None:
    """An extended attribute, or None where the file or the file system has none."""
    if sys.platform == "darwin":
        return _read_on_macos(path, name)
    try:
        return os.getxattr(path, name, follow_symlinks=False)
    except OSError:
        return None


@functools.cache
def _macos_getxattr() -> Any:
    getxattr = ctypes.CDLL(None).getxattr
    text, size = ctypes.c_char_p, ctypes.c_size_t
    getxattr.argtypes = (text, text, ctypes.c_void_p, size, ctypes.c_uint32, ctypes.c_int)
    getxattr.restype = ctypes.c_ssize_t
    return getxattr


def _read_on_macos(path: Path, name: str) -> bytes | None:
    buffer = ctypes.create_string_buffer(_MAX_ATTRIBUTE_BYTES)
    size = _macos_getxattr()(
        os.fsencode(path), name.encode(), buffer, len(buffer), 0, _XATTR_NOFOLLOW
    )
    return buffer.raw[:size] if size >= 0 else None


def is_screen_capture(path: Path) -> bool:
    """macOS marks its screenshots, whatever they are named."""
    return read_attribute(path, "com.apple.metadata:kMDItemIsScreenCapture") is not None


def where_from(path: Path) -> list[str]:
    """What the browser noted of a download: its own address, then the page that linked to it."""
    if data := read_attribute(path, "com.apple.metadata:kMDItemWhereFroms"):
        try:
            return [entry for entry in plistlib.loads(data) if isinstance(entry, str)]
        except Exception:  # plistlib has no one error for damaged data
            return []
    values = (read_attribute(path, f"user.xdg.{name}.url") for name in ("origin", "referrer"))
    return [value.decode(errors="replace") for value in values if value]


def is_cloud_placeholder(status: os.stat_result) -> bool:
    """Reading such a file, or listing such a folder, would download it."""
    return bool(getattr(status, "st_flags", 0) & _SF_DATALESS)


def is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on a file that a program is writing. macOS cannot tell."""
    if sys.platform != "linux":
        return False
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError:
        return False
    try:
        # A writer that arrives during the lease raises a signal, and the default one would kill.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False
