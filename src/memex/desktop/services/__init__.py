"""Starting Memex at login: a launchd agent on macOS, a systemd user unit on Linux."""

from memex.desktop import folders
from memex.desktop.services.base import Definition, NoServiceManager, Service
from memex.desktop.services.launchd import LaunchAgent
from memex.desktop.services.systemd import UserUnit

__all__ = ["Definition", "NoServiceManager", "Service", "find_service"]


def find_service() -> Service:
    return LaunchAgent() if folders.on_macos() else UserUnit()
