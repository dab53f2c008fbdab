"""Running Cloudflare's `cloudflared`, so that it never outlives the process that started it."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from memex.desktop.processes import signal_group
from memex.errors import MemexError
from memex.settings import LOOPBACK, SETTING_NAMES

# A service started at login has a short PATH.
_USUAL_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "~/.local/bin")
# Left to itself, cloudflared drains for half a minute after SIGTERM.
_DRAIN_SECONDS = 1
# Its input is a pipe that only this process holds, so the read ends however this process does.
# It then ends its process group. macOS has no signal for a parent's death.
_WATCHDOG = f"trap '' TERM HUP; read line; kill -TERM 0; sleep {_DRAIN_SECONDS}; kill -KILL 0"

_QUICK_ADDRESS = re.compile(r"https://(?!api\.)[a-z0-9-]+\.trycloudflare\.com\b")
# Its lines quote the addresses of requests, and may quote the token, so none is passed on.
_CAUSES = (
    (
        re.compile("token is not valid|invalid tunnel secret|unauthorized:", re.IGNORECASE),
        "Cloudflare refused the token; check CLOUDFLARE_TUNNEL_TOKEN",
    ),
    (
        re.compile("failed to (request|unmarshal|parse) quick tunnel", re.IGNORECASE),
        "Cloudflare gave no quick tunnel; check the network, or try again later",
    ),
    (
        re.compile("failed to dial|edge discovery", re.IGNORECASE),
        "Cloudflare cannot be reached; check the network, and that port 7844 is open outward",
    ),
)


def find_program(setting: str | None) -> str:
    """`setting` is OMNICONTEXT_CLOUDFLARED."""
    folders = [*os.get_exec_path(), *(str(Path(f).expanduser()) for f in _USUAL_FOLDERS)]
    name = os.path.expanduser(setting or "cloudflared")  # noqa: PTH111 - Path would drop a "./"
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    how = (
        "with `brew install cloudflared`"
        if sys.platform == "darwin"
        else "from https://github.com/cloudflare/cloudflared/releases"
    )
    cause = (
        f"OMNICONTEXT_CLOUDFLARED names {setting}, which was not found or cannot be run"
        if setting
        else "cloudflared was not found"
    )
    raise MemexError(f"{cause}. Install cloudflared {how}, or set OMNICONTEXT_CLOUDFLARED to it.")


class Tunnel:
    """A running cloudflared."""

    def __init__(self, process: subprocess.Popen[bytes], metrics_port: int) -> None:
        # A quick tunnel's address. It is known some seconds before it can be reached.
        self.address: str | None = None
        self._process = process
        self._metrics_port = metrics_port
        self._cause: str | None = None
        self._reader = threading.Thread(target=self._read, args=(process.stdout,), daemon=True)
        self._reader.start()

    def _read(self, output: Iterable[bytes]) -> None:
        for data in output:
            line = data.decode(errors="replace")
            if not self.address and (found := _QUICK_ADDRESS.search(line)):
                self.address = found[0]
            self._cause = next((cause for sign, cause in _CAUSES if sign.search(line)), self._cause)

    def is_connected(self) -> bool:
        from http.client import HTTPConnection, HTTPException

        try:
            with closing(HTTPConnection(LOOPBACK, self._metrics_port, timeout=1)) as metrics:
                metrics.request("GET", "/ready")
                if metrics.getresponse().status != 200:
                    return False
        except (OSError, HTTPException):
            return False
        self._cause = None  # It is over, and must not be blamed for later trouble.
        return True

    def explain(self, trouble: str) -> str:
        """`trouble` as a sentence, with its cause if cloudflared has named a known one."""
        return f"{trouble}: {self._cause}." if self._cause else f"{trouble}."

    def require_running(self) -> None:
        if (status := self._process.poll()) is not None:
            self._reader.join(1)
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise MemexError(self.explain(f"cloudflared {how}"))


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def _run(
    program: str,
    arguments: Sequence[str],
    secrets: Mapping[str, str],
    descriptors: Sequence[int] = (),
) -> Iterator[Tunnel]:
    withheld = (*SETTING_NAMES, "TUNNEL_TOKEN", "TUNNEL_TOKEN_FILE")
    environment = {name: value for name, value in os.environ.items() if name not in withheld}
    port = _free_port()
    options = ["--no-autoupdate", "--metrics", f"{LOOPBACK}:{port}"]
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        process_group=0,
    ) as watchdog:
        try:
            process = subprocess.Popen(
                [program, "tunnel", *options, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=environment | dict(secrets),
                pass_fds=descriptors,
                process_group=watchdog.pid,
            )
        except OSError as error:
            watchdog.kill()
            raise MemexError(f"Cannot run {program}: {error.strerror}.") from None
        with process:
            try:
                yield Tunnel(process, port)
            finally:
                signal_group(watchdog.pid, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_DRAIN_SECONDS)
                signal_group(watchdog.pid, signal.SIGKILL)


def named_tunnel(program: str, token: str) -> AbstractContextManager[Tunnel]:
    """The token goes in the environment, since anyone can list a process's arguments."""
    return _run(program, ["run"], {"TUNNEL_TOKEN": token})


@contextmanager
def named_tunnel_by_pipe(program: str, token: str) -> Iterator[Tunnel]:
    """For a sealed token, which stays out of the environment too. Older versions cannot do this."""
    theirs, ours = os.pipe()
    with os.fdopen(ours, "w", encoding="utf-8") as pipe:
        pipe.write(token)
    given = {"TUNNEL_TOKEN_FILE": f"/dev/fd/{theirs}"}
    with os.fdopen(theirs, "rb"), _run(program, ["run"], given, [theirs]) as tunnel:
        yield tunnel


def quick_tunnel(program: str, port: int) -> AbstractContextManager[Tunnel]:
    # The ingress rules of a config.yml would win over --url. And unless it is told a protocol,
    # it may keep to QUIC, which never connects where UDP is blocked.
    options = ["--config", "", "--protocol", "auto"]
    return _run(program, [*options, "--url", f"http://{LOOPBACK}:{port}"], {})
