"""The one API behind every interface.

with Vault.open() as vault:
    vault.save_text("The gate code is on the fridge")
    print(vault.search("gate code").hits[0].item.content)
"""

from memex.vault.grants import Grant
from memex.vault.vault import Vault

__all__ = ["Grant", "Vault"]
