"""Strict stand-ins for `launchctl` and `systemctl --user`, which cannot run in a test.

Each knows only documented calls, refuses them out of order, and really starts the program that the
agent or unit names, with nothing but the environment that the file gives.
"""

import json
import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

STATE = json.loads(Path(os.environ["STAND_IN_STATE"]).read_text())
JOBS = STATE["jobs"]
AGENT_KEYS = {
    *("Label", "ProgramArguments", "EnvironmentVariables", "RunAtLoad", "KeepAlive"),
    *("LimitLoadToSessionType", "WorkingDirectory", "ProcessType", "StandardErrorPath"),
}


def refuse(status, message):
    print(message, file=sys.stderr)
    sys.exit(status)


def live_pid(name):
    pid = JOBS.get(name)
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return pid if pid and state.strip()[:1] not in (b"", b"Z") else None


def start(name, command, environment, errors=os.devnull):
    assert Path(command[0]).is_absolute()
    environment = {"HOME": os.environ["HOME"], "PATH": "/usr/bin:/bin"} | environment
    quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
    command = ["false"] if STATE["crash"] else command
    with Path(errors).open("ab") as stderr:
        JOBS[name] = subprocess.Popen(command, env=environment, cwd="/", stderr=stderr, **quiet).pid


def stop(name):
    if pid := live_pid(name):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    while live_pid(name):
        time.sleep(0.05)
    JOBS.pop(name, None)


def launchctl(arguments):
    domain = f"gui/{os.getuid()}"
    label = arguments[-1].removeprefix(f"{domain}/")
    match arguments:
        case ["print", target] if target == domain:
            pass
        case ["print" | "bootout", _] if label not in JOBS:
            refuse(113, "Could not find service")
        case ["print", _]:
            print("\tstate = running\n\tpid = %d" % pid if (pid := live_pid(label)) else "")  # noqa: UP031
        case ["bootout", _]:
            stop(label)
        case ["enable", target] if target != label:
            STATE["enabled"] = True
        case ["bootstrap", target, file] if target == domain:
            agent = plistlib.loads(Path(file).read_bytes())
            assert agent.keys() <= AGENT_KEYS and agent["RunAtLoad"]
            if agent["Label"] in JOBS or Path(file).stat().st_mode & 0o022:
                refuse(5, "Bootstrap failed: 5: Input/output error")
            STATE["throttled"] = agent.get("ProcessType") != "Interactive"
            start(
                agent["Label"],
                agent["ProgramArguments"],
                agent.get("EnvironmentVariables", {}),
                agent.get("StandardErrorPath", os.devnull),
            )
        case _:
            refuse(64, "Unrecognized subcommand")


def unit_words(key):
    lines = [line.partition("=") for line in STATE["unit"].splitlines()]
    return [w.replace("%%", "%") for k, _, value in lines if k == key for w in shlex.split(value)]


def systemctl(arguments):
    unit = "memex.service"
    file = Path.home() / ".config/systemd/user" / unit
    match " ".join(arguments).replace(unit, "UNIT"):
        case "--user show-environment":
            pass
        case "--user is-active graphical-session.target":
            sys.exit(0 if STATE["desktop"] else 3)
        case "--user daemon-reload":
            STATE["unit"] = file.read_text() if file.exists() else None
        case "--user show --property=MainPID --value UNIT":
            print(live_pid(unit) or 0)
        case _ if not (STATE["unit"] and file.exists()):
            refuse(5, f"Unit {unit} not found.")
        case "--user reenable UNIT":
            STATE["enabled"] = bool(unit_words("WantedBy"))
        case "--user restart UNIT":
            stop(unit)
            environment = dict(word.split("=", 1) for word in unit_words("Environment"))
            start(unit, unit_words("ExecStart"), environment)
        case "--user disable --now UNIT":
            stop(unit)
            STATE["enabled"] = False
        case _:
            refuse(1, "Unknown command verb")


if __name__ == "__main__":
    program, *arguments = sys.argv[1:]
    if not STATE["session"]:
        refuse(1, "Failed to connect to bus: No medium found")
    if STATE["refuse"] in arguments:
        refuse(5, "Input/output error")
    {"launchctl": launchctl, "systemctl": systemctl}[program](arguments)
    Path(os.environ["STAND_IN_STATE"]).write_text(json.dumps(STATE))
