"""Links that hold a secret or do something when they are opened."""


def acts_when_opened(url: str) -> bool:
    return "token=" in url or "/unsubscribe" in url
