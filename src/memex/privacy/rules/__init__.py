"""The built-in rules. Raise `secrets.RULES_VERSION` with any change, so that vaults rescan."""
