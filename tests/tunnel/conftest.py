import json
import shlex
import subprocess
import sys

import pytest

from tests.support.needs import eventually
from tests.tunnel import stand_in


class Cloudflared:
    def __init__(self, folder):
        self.folder = folder
        self.program = folder / "cloudflared"
        command = shlex.join([sys.executable, "-I", "-S", stand_in.__file__])
        self.program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        self.program.chmod(0o755)

    def become(self, state):
        (self.folder / state).touch()

    def starts(self):
        return len(list(self.folder.glob("*.json")))

    def start(self, number=0):
        """Waits for that start, and gives its pid, arguments and environment."""
        path = self.folder / f"{number}.json"
        eventually(path.exists)
        return json.loads(path.read_text())

    def is_running(self, number=0):
        """A process that has exited, and that nobody has collected, is not running."""
        command = ["ps", "-o", "stat=", "-p", str(self.start(number)["pid"])]
        state = subprocess.run(command, capture_output=True, text=True).stdout.strip()
        return bool(state) and not state.startswith("Z")


@pytest.fixture
def cloudflared(memex, tmp_path):
    folder = tmp_path / "stand in"
    folder.mkdir()
    fake = Cloudflared(folder)
    memex.env |= {"OMNICONTEXT_CLOUDFLARED": fake.program, "STAND_IN_DIR": folder}
    return fake
