"""The one way out to the network. The HTTP libraries load with the first request."""

from memex.net.client import Net, Reply
from memex.net.guard import Resolver

__all__ = ["Net", "Reply", "Resolver"]
