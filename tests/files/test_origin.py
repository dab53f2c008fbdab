import ctypes
import os
import plistlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

from memex.desktop import attributes
from memex.sources.files import origin_url

URL = "https://example.org/report.pdf"
PAGE = "https://example.org/"
WHERE_FROMS = "com.apple.metadata:kMDItemWhereFroms"


def plist(value):
    return plistlib.dumps(value, fmt=plistlib.FMT_BINARY)


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's attribute")
def test_linux(put):
    path = put("report.pdf")
    assert origin_url(path) is None
    try:
        os.setxattr(path, "user.xdg.origin.url", URL.encode())
    except OSError:
        pytest.skip("this file system has no extended attributes")
    assert origin_url(path) == URL


@pytest.mark.parametrize(
    ("noted", "expected"),
    [
        (plist([URL, PAGE]), URL),
        (plist(["data:application/pdf;base64,AAAA", PAGE]), PAGE),
        (plist(["A sender", "A subject", "message:1"]), None),
        (plist(7), None),
        (plist([URL])[:20], None),
    ],
)
def test_macos_with_a_fake_libc(put, monkeypatch, noted, expected):
    def getxattr(path, name, buffer, size, position, options):
        assert (path, position, options) == (bytes(file), 0, 1)
        if name != WHERE_FROMS.encode():
            return -1
        ctypes.memmove(buffer, noted, min(size, len(noted)))
        return len(noted)

    file = put("report.pdf")
    monkeypatch.setattr(attributes, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(attributes, "_macos_getxattr", lambda: getxattr)
    assert origin_url(file) == expected


@pytest.mark.macos
def test_macos(put):
    path = put("report.pdf")
    subprocess.run(["xattr", "-wx", WHERE_FROMS, plist([URL]).hex(), path], check=True)
    assert origin_url(path) == URL


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_that_came_through_windows(put, encoding):
    zone = f"[ZoneTransfer]\r\nZoneId=3\r\nReferrerUrl={PAGE}\r\nHostUrl={URL}\r\n"
    put("report.pdf:Zone.Identifier", data=zone.encode(encoding))
    assert origin_url(put("report.pdf")) == URL


def test_a_file_that_is_gone(tmp_path):
    assert origin_url(tmp_path / "gone.pdf") is None
