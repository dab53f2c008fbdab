"""The browser extension: its files, its packages and its key."""
