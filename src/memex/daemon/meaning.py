"""Gives new passages their vectors while search by meaning is on."""

import threading
from contextlib import closing
from functools import partial

from memex.daemon.supervisor import Supervisor
from memex.ingest.embedding import embed_waiting
from memex.meaning.process import ModelProcess
from memex.store import vectors
from memex.vault import Vault
from memex.vault.meaning import turn_on_if_asked

NAME = "Search by meaning"
_ROUND_SECONDS = 3
# Captures come in bursts, and loading the model costs as much as twenty passages.
_WARM_SECONDS = 15


def _keep_embedding(vault: Vault, supervisor: Supervisor, alarm: threading.Event) -> None:
    database = vault.database
    model = ModelProcess(vault.settings.data_dir, background=True, warm_seconds=_WARM_SECONDS)
    dealt_with: object = object()
    with closing(model):
        while not supervisor.stop.is_set():
            alarm.clear()
            if (change := database.change_stamp()) != dealt_with:
                turn_on_if_asked(vault, model, supervisor.advance)
                with database.read() as sql:
                    waiting = vectors.next_waiting(sql, 1)
                if not waiting or embed_waiting(database, model, supervisor.advance):
                    dealt_with = change
                    supervisor.set_trouble(NAME, None)
            alarm.wait(_ROUND_SECONDS)


def start_embedding(vault: Vault, supervisor: Supervisor) -> None:
    supervisor.start(NAME, partial(_keep_embedding, vault, supervisor, supervisor.alarm()))
