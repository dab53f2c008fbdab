"""Screenshot and download folders as a source: where they are, what they hold, when they change."""

from memex.sources.files.folders import Folder, find_folders, origin_url
from memex.sources.files.listing import FoundFile, Listing, scan
from memex.sources.files.watching import watch_folders

__all__ = ["Folder", "FoundFile", "Listing", "find_folders", "origin_url", "scan", "watch_folders"]
