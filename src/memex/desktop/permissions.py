"""What macOS grants its permissions to, and how the user gives one."""

import sys
from pathlib import Path
from typing import Literal

Permission = Literal["Paste from Other Apps", "Automation", "Full Disk Access", "Files & Folders"]

# The anchor of each permission's pane in System Settings.
PANES: dict[Permission, str] = {
    "Paste from Other Apps": "Privacy_Pasteboard",
    "Automation": "Privacy_Automation",
    "Full Disk Access": "Privacy_AllFiles",
    "Files & Folders": "Privacy_FilesAndFolders",
}


def permission_holder() -> Path:
    """What macOS grants a permission to: the real interpreter, or a framework's inner app."""
    real = Path(sys.executable).resolve()
    app = real.parent.parent / "Resources/Python.app"
    return app if app.is_dir() else real


def holder_name() -> str:
    """What macOS's dialogs and lists call it. They never say "Memex"."""
    return permission_holder().name.removesuffix(".app")


def permission_advice(permission: Permission) -> str:
    """Whole sentences that say how to give Memex this permission."""
    # Only this list is added to by hand, and its file picker hides folders such as ~/.local.
    how = (
        f"click +, press Cmd-Shift-G and enter {permission_holder()}"
        if permission == "Full Disk Access"
        else f'allow "{holder_name()}"'
    )
    return (
        f"In System Settings > Privacy & Security > {permission}, {how}, which runs Memex "
        "(or allow your terminal, if you start Memex there). Then restart Memex."
    )
