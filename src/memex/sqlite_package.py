"""What to say when `apsw`, which earlier releases needed, has spoiled `apsw-sqlite3mc`.

Both packages install the folder `apsw/`: adding one overwrites the other, and removing one guts it.
"""

import shlex
import shutil
import sys
from pathlib import Path


def is_usable() -> bool:
    try:
        import apsw
    except ImportError:
        return False
    return hasattr(apsw, "Connection")  # What is left of the folder imports as an empty package.


def repair_advice() -> str:
    from importlib.metadata import distributions

    # An environment that uv made has no pip. `make` may have put uv beside the environment.
    if any(each.read_text("INSTALLER") == "uv" for each in distributions(name="memex-vault")):
        beside = Path(sys.prefix).parent / ".tools/bin/uv"
        uv = str(beside) if beside.exists() and not shutil.which("uv") else "uv"
        install = [uv, "pip", "install", "--python", sys.executable, "--reinstall"]
    else:
        install = [sys.executable, "-m", "pip", "install", "--force-reinstall"]
    command = shlex.join([*install, "--no-deps", "apsw-sqlite3mc"])
    return f"Installing or removing the package apsw does this. Repair it with `{command}`."
