"""The assistants that can use Memex over stdio, and its entry in their settings."""

from memex.desktop.assistants.clients import CLIENTS, Client
from memex.desktop.assistants.connection import (
    Change,
    Standing,
    connect,
    disconnect,
    remarks,
    standing,
)

__all__ = [
    "CLIENTS",
    "Change",
    "Client",
    "Standing",
    "connect",
    "disconnect",
    "remarks",
    "standing",
]
