"""The one way out to the network. The HTTP libraries load with the first request."""

from memex.net.client import Net
from memex.net.guard import Resolver
from memex.net.reply import Reply

__all__ = ["Net", "Reply", "Resolver"]
