"""Blanks each page's unused middle on its way into the database file.

Before version 3.55, SQLite leaves copies of rows there when it rebalances pages, even with
`secure_delete`, and they outlast the rows. The build that can encrypt is older than that. So every
checkpoint and copy goes through here, until that build has caught up.

It replaces `xWrite` in the open file's table of methods, where pages are still in plain. A VFS of
APSW's cannot do this: it copies the WAL's name, and the cipher then does not know that file.
"""

import ctypes
import sys
import threading
from collections.abc import Callable
from ctypes import addressof, c_int, c_int64, c_void_p
from functools import cache

import apsw

_IS_NEEDED = apsw.SQLITE_VERSION_NUMBER < 3_055_000
# The length of a b-tree page's header, by its first byte.
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
# Any other page begins with a page's number, which in a larger file could pass for those bytes.
MAX_PAGES = (2 << 24) - 1
# SQLite never writes the page that it takes its locks on.
_LOCK_PAGE_OFFSET = 1 << 30
# `sqlite3_io_methods` as words: how many each version has, and where two of its methods are.
_WORDS, _READ, _WRITE = {1: 13, 2: 17, 3: 19}, 2, 3
_Transfer = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_int64)
# Beside a busy thread, each page would otherwise wait 5 ms for the interpreter.
_SWITCH_SECONDS, _USUAL_SWITCH_SECONDS = 0.00005, sys.getswitchinterval()


def _blank(page: int, size: int) -> None:
    head = ctypes.string_at(page, 7)
    if header := _HEADER_BYTES.get(head[0]):
        start, end = header + 2 * int.from_bytes(head[3:5]), int.from_bytes(head[5:7])
        if start < end <= size:
            ctypes.memset(page + start, 0, end - start)


class _Methods:
    def __init__(self, address: int) -> None:
        words = c_void_p * _WORDS[c_int.from_address(address).value]
        self.table = words.from_buffer_copy(words.from_address(address))
        self.read, self._write = (_Transfer(self.table[n] or 0) for n in (_READ, _WRITE))
        self._hook = _Transfer(self.write)
        self.table[_WRITE] = ctypes.cast(self._hook, c_void_p).value

    def write(self, file: int, page: int, size: int, offset: int) -> int:
        _blank(page, size)
        return int(self._write(file, page, size, offset))


_methods_at = cache(_Methods)


def _file_of(sql: apsw.Connection) -> int:
    file = c_void_p()
    sql.file_control("main", apsw.SQLITE_FCNTL_FILE_POINTER, addressof(file))
    return file.value or 0


def run(sql: apsw.Connection, work: Callable[[], object], *, closes: bool = False) -> None:
    """`work` may write the database file, but never the WAL: the cipher would be left out."""
    if not _IS_NEEDED:
        work()
        return
    slot, failures = c_void_p.from_address(_file_of(sql)), list[BaseException]()
    own = slot.value

    def hooked() -> None:
        slot.value = addressof(_methods_at(own).table)
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            work()
        except BaseException as error:
            failures.append(error)
        finally:
            sys.setswitchinterval(_USUAL_SWITCH_SECONDS)
            if not closes:
                slot.value = own

    if threading.current_thread() is threading.main_thread():
        # Here a signal could raise inside the hook, and SQLite would take the page for written.
        (thread := threading.Thread(target=hooked)).start()
        try:
            thread.join()
        finally:
            thread.join()
    else:
        hooked()
    if failures:
        raise failures[0]


def checkpoint(sql: apsw.Connection, mode: int = apsw.SQLITE_CHECKPOINT_TRUNCATE) -> None:
    run(sql, lambda: sql.wal_checkpoint(mode=mode))


def rewrite(sql: apsw.Connection) -> None:
    """For a file that `VACUUM INTO` has just written, and that nobody else has open."""
    if not _IS_NEEDED:
        return
    size, count, file = sql.pragma("page_size"), sql.pragma("page_count"), _file_of(sql)
    methods = _methods_at(c_void_p.from_address(file).value)
    page = ctypes.create_string_buffer(size)
    for offset in range(size, size * count, size):
        if offset == _LOCK_PAGE_OFFSET:
            continue
        if code := methods.read(file, page, size, offset):
            raise apsw.exception_for(code)
        before = page.raw
        _blank(addressof(page), size)
        if page.raw != before and (code := methods.write(file, addressof(page), size, offset)):
            raise apsw.exception_for(code)
