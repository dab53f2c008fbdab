"""Files that are stores of secrets."""


def secret_file_kind(name: str, head: str = "") -> str | None:
    if name.endswith(".env"):
        return "environment file"
    return "private key" if "PRIVATE KEY-----" in head[:100] else None
