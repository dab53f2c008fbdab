"""How another program starts this installation of Memex."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from memex.settings import DATA_DIR, find_data_dir


def memex_command(subcommand: str) -> list[str]:
    """Absolute, since apps and services do not have the shell's PATH."""
    # Not resolved: beside the real interpreter there is no virtual environment.
    script = Path(sys.executable).with_name("memex")
    if os.access(script, os.X_OK):
        return [str(script), subcommand]
    return [sys.executable, "-P", "-m", "memex", subcommand]


def passed_on(data_dir: Path) -> dict[str, str]:
    """The environment that leads to this data folder. All other settings are kept inside it."""
    return {} if data_dir == find_data_dir({}) else {DATA_DIR: str(data_dir)}


def data_dir_of(environment: Mapping[str, object]) -> Path:
    return find_data_dir({DATA_DIR: str(environment.get(DATA_DIR, ""))})
