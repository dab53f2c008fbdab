"""Encrypted data folders for tests, and what lies under their encryption.

Run as a program, it prints the files of a folder that hold a text once they are decrypted.
"""

import shlex
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from memex.encryption import unlocking
from memex.encryption.key import Key
from memex.private_files import write_private
from memex.settings import save_setting
from memex.store.opening import connect

PAGE, WAL_HEADER, FRAME_HEADER = 4096, 32, 24
PASSPHRASE = "correct " + "horse battery"


def passphrase_command(folder, passphrase=PASSPHRASE):
    (file := Path(folder, f"passphrase {len(passphrase)}")).write_text(passphrase + "\n")
    return shlex.join(["cat", str(file)])


def start_encrypted(data_dir):
    """The vault that is made in this folder will be encrypted."""
    command = passphrase_command(data_dir.parent)
    save_setting(data_dir, unlocking.KEY_COMMAND, command)
    write_private(data_dir / unlocking.HEADER, unlocking.header_for(Key.random(), command))
    return command


def _decrypted(pages, key):
    """SQLite decrypts a page only at its own place, so each is put there in a scratch file.

    Page 1 stays the scratch file's own. It holds nothing but the start of the schema.
    """
    pages = [(number, page) for number, page in pages if number > 1 and any(page)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "scratch.db")).touch()
        with closing(connect(path, 0, key=key)) as sql:
            size = PAGE * max((number for number, _ in pages), default=0)
            sql.execute("PRAGMA synchronous=OFF; CREATE TABLE t AS SELECT zeroblob(?)", (size,))
        while pages:
            now, later = {}, []
            for number, page in pages:
                later.append((number, page)) if number in now else now.update({number: page})
            with path.open("r+b") as file:
                for number, page in now.items():
                    file.seek((number - 1) * PAGE)
                    file.write(page)
            with closing(connect(path, 0, key=key)) as sql:
                whole = sql.serialize("main")
            yield from (whole[(number - 1) * PAGE : number * PAGE] for number in now)
            pages = later


def plaintext(path, key):
    """Every page of a database, free ones too; every frame of a WAL, stale ones too."""
    data = path.read_bytes()
    if not key:
        return data
    if path.suffix == ".db":
        pages = [(at // PAGE + 1, data[at : at + PAGE]) for at in range(0, len(data), PAGE)]
    elif path.suffix == ".db-wal":
        step = FRAME_HEADER + PAGE
        frames = (data[at : at + step] for at in range(WAL_HEADER, len(data) - step + 1, step))
        pages = [(int.from_bytes(frame[:4]), frame[FRAME_HEADER:]) for frame in frames]
    else:
        return key.unseal(path.name.removesuffix(".part"), data) or data
    return data + b"".join(_decrypted(pages, key))


if __name__ == "__main__":
    secret, _, text = sys.stdin.buffer.read().partition(b" ")
    key = Key(bytes.fromhex(secret.decode()))
    for each in Path(sys.argv[1]).rglob("*"):
        if each.is_file() and text.lower() in plaintext(each, key).lower():
            print(each.name)
