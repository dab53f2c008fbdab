"""Hosted assistants that the owner has let in through OAuth.

A client registers (`clients`), the owner approves its sign-in (`approvals`), and the connection
that results lives on its rotating tokens (`tokens`).
"""

import re

from memex import clock
from memex.auth import oauth_table
from memex.model import Json
from memex.text.display import storable
from memex.vault import Vault


def list_connections(vault: Vault) -> list[Json]:
    """The newest first."""
    vault.grant.require_owner()
    with vault.database.read() as sql:
        return [
            {
                "name": row.name,
                **row.rights,
                "address": row.issuer,
                "createdAt": clock.to_iso(row.created_at),
            }
            for row in oauth_table.connections(sql)
        ]


def namesakes(vault: Vault, name: str) -> list[str]:
    """A client that connects again gets its name with a number."""
    numbered = re.compile(re.escape(re.sub(r" \d+$", "", name)) + r"( \d+)?", re.IGNORECASE)
    return [each["name"] for each in list_connections(vault) if numbered.fullmatch(each["name"])]


def revoke_connection(vault: Vault, name: str) -> bool:
    """Whether there was one of that name. Its tokens stop working at once."""
    vault.grant.require_owner()
    with vault.database.write() as tx:
        return oauth_table.remove_connection(tx.sql, storable(name))
