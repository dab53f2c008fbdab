"""Browser history: find the profiles, tell cheaply whether one changed, and read its visits."""

from memex.desktop.browsers import Profile
from memex.sources.history.profiles import find_profiles, stamp
from memex.sources.history.visits import Batch, read_visits

__all__ = ["Batch", "Profile", "find_profiles", "read_visits", "stamp"]
