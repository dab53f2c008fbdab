"""Memex: a local, private memory of what you read, copied and saved.

with memex.Vault.open() as vault:
    vault.save_text("The gate code is on the fridge")
    print(vault.search("gate code").hits[0].item.content)
"""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from memex.compat import OldPaths

if TYPE_CHECKING:
    from memex.api import *  # noqa: F403

__version__ = "0.3.0"

# ONNX Runtime otherwise sets up its maker's telemetry as soon as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.meta_path.insert(0, OldPaths)


def __getattr__(name: str) -> Any:
    """The API is loaded at its first use, so that a child process or `--help` does without."""
    if name == "__all__" or name[0].isupper() or name == "load_settings":
        return getattr(import_module("memex.api"), name)
    raise AttributeError(f"module 'memex' has no attribute {name!r}")
