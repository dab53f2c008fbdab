"""A strict stand-in for the parts of AppKit and Quartz that the clipboard uses.

It has no other method, takes no keyword, and fails any call made outside an autorelease pool.
"""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

_pools = threading.local()


@contextmanager
def _autorelease_pool():
    _pools.depth = getattr(_pools, "depth", 0) + 1
    try:
        yield
    finally:
        _pools.depth -= 1


def _pooled(method):
    def call(*arguments):
        assert getattr(_pools, "depth", 0), "this call would leak outside an autorelease pool"
        return method(*arguments)

    return call


class _Data:
    def __init__(self, data):
        self._data = data

    def __bytes__(self):
        return self._data

    def length(self):
        return len(self._data)

    def subdataWithRange_(self, span, /):
        start, length = span
        assert start + length <= len(self._data), "NSRangeException"
        return _Data(self._data[start : start + length])


class FakeMac:
    """Also has the methods of `tests.support.displays.Display`."""

    def __init__(self):
        self.env = {}
        self.count, self.formats, self.asked = 7, {}, []
        self.front_app = ("TextEdit", "com.apple.TextEdit")
        self.on_read = lambda: None
        self.closed = threading.Event()
        board = SimpleNamespace(
            changeCount=_pooled(lambda: self.count),
            types=_pooled(lambda: tuple(self.formats) or None),
            dataForType_=_pooled(self._read),
            clearContents=_pooled(lambda: self.offer({})),
            setString_forType_=_pooled(self._write),
        )
        self.modules = {
            "objc": SimpleNamespace(autorelease_pool=_autorelease_pool),
            "AppKit": SimpleNamespace(
                NSPasteboard=SimpleNamespace(generalPasteboard=_pooled(lambda: board)),
                NSRunningApplication=SimpleNamespace(
                    runningApplicationWithProcessIdentifier_=_pooled(self._app)
                ),
            ),
            "Quartz": SimpleNamespace(
                kCGWindowListOptionOnScreenOnly=1,
                kCGWindowListExcludeDesktopElements=16,
                kCGNullWindowID=0,
                CGWindowListCopyWindowInfo=_pooled(self._windows),
            ),
        }

    def offer(self, formats):
        self.formats, self.asked = {}, []
        self.count += 1
        self.formats = dict(formats)
        return self.asked

    def copy_text(self, text):
        self.offer({"public.utf8-plain-text": text.encode()})

    def copy_image(self, data):
        self.offer({"public.tiff": b"II*\0 the same, uncompressed", "public.png": data})

    def copy_concealed(self, text):
        marker = {"org.nspasteboard.ConcealedType": b""}
        return self.offer({"public.utf8-plain-text": text.encode()} | marker)

    def _read(self, name):
        self.asked.append(name)
        self.on_read()
        if name not in self.formats:
            return None
        if (data := self.formats[name]) is None:
            self.closed.wait()
            return None
        return _Data(data)

    def _write(self, text, name):
        self.formats[name] = text.encode()
        return True

    def _windows(self, options, relative_to):
        assert options & 1, "only windows on screen are listed from front to back"
        if self.front_app is None:
            return None
        layers = ((25, 90), (0, 501), (0, 502))
        return [{"kCGWindowLayer": layer, "kCGWindowOwnerPID": pid} for layer, pid in layers]

    def _app(self, pid):
        name, bundle = self.front_app if pid == 501 else ("Finder", "com.apple.finder")
        return SimpleNamespace(localizedName=lambda: name, bundleIdentifier=lambda: bundle)


class RealMac(FakeMac):
    """The same ways to copy, on the real pasteboard."""

    def offer(self, formats):
        import AppKit
        import pytest

        if None in formats.values():
            pytest.skip("an app that never answers is not staged on a real Mac")
        board = AppKit.NSPasteboard.generalPasteboard()
        board.declareTypes_owner_(list(formats), None)
        for name, data in formats.items():
            board.setData_forType_(AppKit.NSData.dataWithBytes_length_(data, len(data)), name)
        return []
