"""A strict stand-in for macOS's `security` program, and the state of the keychain behind it.

It takes only the commands and options that Memex uses. A dialog is recorded, and answered as
`answer` says: "allow", "cancel", "never", or "impossible" as over SSH.
"""

import getopt
import json
import re
import sys
import time
from pathlib import Path

ITSELF = "/usr/bin/security"
NOT_FOUND, DUPLICATE, NO_DEFAULT = -25300, -25299, -25307
NO_INTERACTION, WRONG_PASSWORD, CANCELLED = -25308, -25293, -128
_LINE_BYTES = 4096
_OPTIONS = {
    "add-generic-password": "Us:a:l:w:",
    "find-generic-password": "s:a:w",
    "delete-generic-password": "s:a:",
    "unlock-keychain": "",
}


class Failure(Exception):
    pass


class Keychain:
    def __init__(self, file):
        self.file = Path(file)

    def create(self):
        state = {"exists": True, "locked": False, "answer": "never", "password_is_right": True}
        self.file.write_text(json.dumps(state | {"items": {}, "dialogs": [], "commands": []}))

    def __getitem__(self, name):
        return json.loads(self.file.read_text())[name]

    def set(self, **changes):
        self.file.write_text(json.dumps(json.loads(self.file.read_text()) | changes))

    def _dialog(self, kind):
        if self["answer"] == "impossible":
            raise Failure(NO_INTERACTION)
        self.set(dialogs=[*self["dialogs"], kind])
        if self["answer"] == "never":
            time.sleep(600)
        if self["answer"] != "allow":
            raise Failure(CANCELLED)

    def _open(self, item, program):
        if self["locked"]:
            self._dialog("unlock")
            self.set(locked=False)
        if item and item["made_by"] != program:
            self._dialog("access")

    def find(self, key, program):
        if not (item := self["items"].get(key)):
            raise Failure(NOT_FOUND)
        self._open(item, program)
        return item["secret"]

    def add(self, key, secret, label, program, update=False):
        old = self["items"].get(key)
        if old and not update:
            raise Failure(DUPLICATE)
        self._open(old, program)
        item = (old or {"made_by": program}) | {"secret": secret, "label": label}
        self.set(items=self["items"] | {key: item})

    def run(self, command, *arguments):
        pairs, rest = getopt.getopt(arguments, _OPTIONS[command])
        assert not rest
        options = dict(pairs)
        if not self["exists"]:
            raise Failure(NO_DEFAULT if command.startswith(("add", "unlock")) else NOT_FOUND)
        if command == "unlock-keychain":
            if not self["password_is_right"]:
                raise Failure(WRONG_PASSWORD)
            self.set(locked=False)
            return
        key = f"{options['-s']}/{options['-a']}"
        if command == "add-generic-password":
            self.add(key, options["-w"], options["-l"], ITSELF, "-U" in options)
        elif command == "find-generic-password":
            assert "-w" in options
            secret = self.find(key, ITSELF)
            print(secret if secret.isascii() and secret.isprintable() else secret.encode().hex())
        elif key in self["items"]:
            self.set(items={other: item for other, item in self["items"].items() if other != key})
        else:
            raise Failure(NOT_FOUND)


def _words(line):
    """Not as a shell: a backslash escapes inside either quote, and a quote's end ends the word."""
    assert line.endswith("\n") and len(line.encode()) < _LINE_BYTES
    word = r"""(["'])((?:\\.|(?!\1)[^\\])*)\1|((?:\\.|\S)+)"""
    return [re.sub(r"\\(.)", r"\1", quoted or bare) for _, quoted, bare in re.findall(word, line)]


def main(file):
    keychain, arguments, status = Keychain(file), sys.argv[1:], 0
    keychain.set(commands=[*keychain["commands"], arguments])
    for command in map(_words, sys.stdin) if arguments == ["-i"] else [arguments]:
        try:
            keychain.run(*command)
            status = 0
        except Failure as failure:
            [status] = failure.args
    sys.exit(status & 0xFF)
