"""What a short text is or holds."""

HOLDINGS = ("address", "phone", "email", "link", "command", "code", "error")
