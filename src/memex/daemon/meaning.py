from memex.daemon.supervisor import Supervisor
from memex.vault import Vault


def start_embedding(vault: Vault, supervisor: Supervisor) -> None:
    pass
