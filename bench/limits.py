"""Input over each limit, under a cap on time and memory; and growth at ten times the size.

python -m bench.limits        (Linux only)
"""

import json
import random
import socket
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from tempfile import TemporaryFile

from bench.corpus import Corpus
from bench.harness import megabytes, run_measured, scratch
from memex.extract import limits
from memex.http import shares
from memex.ingest.importing import files
from memex.model import MAX_TEXT_CHARS
from memex.search.query import MAX_QUERY_CHARS
from tests.support.documents import pdf_bytes
from tests.support.program import COMMAND, KEY

CAP_SECONDS, CAP_MEGABYTES = 20, 500
# Ten times the input may cost this many times as much; the rest is room for a busy machine.
MOST_GROWTH = 13


def _sparse(path, size, head):
    with path.open("wb") as file:
        file.write(head)
        file.truncate(size)
    return path


def _repeated(path, size, head=b"", unit=b"herons "):
    path.write_bytes(head + unit * (size // len(unit) + 1))
    return path


def _png(path, side):
    """Small on disk, and `side` squared pixels once decoded."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT", zlib.compress(bytes((side // 8 + 1) * side)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND", b""))
    return path


def _swollen_docx(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package,
        package.open("word/document.xml", "w") as part,
    ):
        part.write(b"<document>")
        for _ in range(limits.MAX_UNPACKED_BYTES // 2**20 + 1):
            part.write(b" " * 2**20)
    return path


def _line(path, **fields):
    metadata = {"createdAt": "2026-08-10T09:00:00Z"} | fields.pop("metadata", {})
    path.write_text(json.dumps({"type": "note", "content": "x", "metadata": metadata} | fields))
    return path


def _commands(home):
    """Each limit, a command that exceeds it, its standard input, and what the answer must say."""
    path = home / "input"
    yield "Text", ["add", "-"], _repeated(path, MAX_TEXT_CHARS), "limit of 10,000,000"
    yield "Endless input", ["add", "-"], "/dev/zero", "limit of 10,000,000"
    yield "Query", ["search", "a " * (MAX_QUERY_CHARS // 2 + 1)], None, "limit of 100,000"
    yield "Search offset", ["search", "a", "--offset", 10**9], None, "10,000"
    pdf = _sparse(home / "big.pdf", limits.MAX_FILE_BYTES + 1, b"%PDF-1.4\n")
    yield "File", ["add", pdf], None, "500 MB"
    image = _sparse(home / "big.png", limits.MAX_IMAGE_BYTES + 1, _png(path, 8).read_bytes())
    yield "Image's bytes", ["add", image], None, "250 MB"
    yield "Image's pixels", ["add", _png(home / "wide.png", 40_000)], None, "megapixels"
    yield "Unpacked XML", ["add", _swollen_docx(home / "swollen.docx")], None, "MB"
    line = _repeated(path, files.MAX_LINE_CHARS)
    yield "Import line", ["import", line], None, "limit of 64,000,000"
    array = _sparse(path, files.MAX_ARRAY_BYTES + 1, b"[{" + b" " * 8)
    yield "Import array", ["import", array], None, "512 MB"
    yield "Import nesting", ["import", _repeated(path, 10**6, b'{"a":', b"[")], None, "too deeply"
    yield "Import id", ["import", _line(path, id="a" * 10**6)], None, "at most 500"


def _run_capped(memex, arguments, source):
    """What it printed, its seconds, and the peak megabytes of its processes together."""
    command = [*COMMAND, *map(str, arguments)]
    with open(source or "/dev/null", "rb") as given, TemporaryFile() as output:  # noqa: PTH123
        began, peak = time.monotonic(), 0.0
        streams = {"stdin": given, "stdout": output, "stderr": output}
        with subprocess.Popen(command, env=memex.environment(), **streams) as process:
            while process.poll() is None:
                peak = max(peak, megabytes(process.pid, "VmHWM"))
                if peak > CAP_MEGABYTES or time.monotonic() - began > CAP_SECONDS:
                    process.kill()
                time.sleep(0.005)
        output.seek(0)
        return " ".join(output.read().decode().split()), time.monotonic() - began, peak


def _announce_body(daemon, path, kind, length):
    """Sends no body at all, so an answer proves that none was waited for."""
    with socket.create_connection(("127.0.0.1", daemon.info["port"]), CAP_SECONDS) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
            f"Content-Type: {kind}\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        return connection.recv(4096).decode()


def _refusals():
    with scratch() as (memex, home):
        for name, arguments, source, wanted in _commands(home):
            yield name, wanted, *_run_capped(memex, arguments, source)
        with memex.daemon() as daemon:
            for name, *request in (
                ("HTTP text", "/ingest", "text/plain", shares.MAX_TEXT_BYTES + 1),
                ("HTTP upload", "/ingest", "image/png", shares.MAX_UPLOAD_BYTES + 1),
                ("HTTP search", "/search", "text/plain", 2 << 20),
                ("MCP request", "/mcp", "application/json", 5 << 20),
            ):
                began = time.monotonic()
                answer = _announce_body(daemon, *request)
                peak = megabytes(daemon.process.pid, "VmHWM")
                yield name, " 413 ", answer, time.monotonic() - began, peak


def refusals():
    failures = 0
    for name, wanted, answer, seconds, peak in _refusals():
        is_good = wanted in answer and seconds < CAP_SECONDS and peak < CAP_MEGABYTES
        print(f"{name:16}{seconds:6.1f} s{peak:6.0f} MB", "" if is_good else f"FAILED: {answer}")
        failures += not is_good
    return failures


def _costs(corpus, times):
    """Seconds and megabytes of each command, at this many times the usual size."""
    rng = random.Random(1)
    with scratch() as (memex, home):
        corpus.write(items := home / "items.jsonl", 3000 * times, 0)
        (text := home / "long.txt").write_text(corpus.text(rng, 50_000 * times))
        (word := home / "word.txt").write_text("a" * 300_000 * times)
        rows = (corpus.text(rng, 5).replace(" ", ",") for _ in range(5000 * times))
        (table := home / "rows.csv").write_text("\n".join(rows))
        pages = [corpus.text(rng, 10) for _ in range(200 * times)]
        (pdf := home / "pages.pdf").write_bytes(pdf_bytes(pages))
        commands = {
            "Import": ["import", items],
            "Export": ["export", home / "export.jsonl"],
            "Backup": ["backup", home / "copy"],
            "Forget": ["forget", "--type", "history", "--yes"],
            "Long text": ["add", text],
            "One long word": ["add", word],
            "Table": ["add", table],
            "PDF": ["add", pdf],
            "Purge": ["purge", "--yes"],
        }
        return {name: run_measured(memex, *command) for name, command in commands.items()}


def growth():
    corpus, failures = Corpus(), 0
    usual, large = _costs(corpus, 1), _costs(corpus, 10)
    for name, (seconds, peak) in large.items():
        slower, larger = seconds / usual[name][0], peak / usual[name][1]
        is_good = max(slower, larger) < MOST_GROWTH
        figures = f"time ×{slower:.1f} ({seconds:.1f} s), memory ×{larger:.1f} ({peak:.0f} MB)"
        print(f"{name:16}{figures}", "" if is_good else "FAILED")
        failures += not is_good
    return failures


if __name__ == "__main__":
    sys.exit(refusals() + growth() > 0)
