"""The process that holds the model and the vectors, so that no idle program has to."""

from multiprocessing.connection import Connection
from pathlib import Path

from memex.desktop.processes import settle_as_child
from memex.errors import MemexError
from memex.meaning.catalog import ModelError
from memex.meaning.files import INSTALL_ADVICE


def _explained(error: Exception) -> MemexError:
    if isinstance(error, MemexError):
        return error
    if isinstance(error, ImportError):
        return ModelError(f"The model's libraries are too old or damaged. {INSTALL_ADVICE}")
    # Only the kind is passed on: a library's own message may quote the text.
    return ModelError(f"The model failed ({type(error).__name__}).")


def main(descriptor: str, data_dir: str, niceness: str, warm_seconds: str) -> None:
    """Ends after a rest, and when the program that started it does."""
    settle_as_child(int(niceness))
    service = None
    with Connection(int(descriptor)) as pipe:
        while pipe.poll(float(warm_seconds)):
            try:
                request = pipe.recv()
            except EOFError:
                return
            try:
                # Imported here, so that a library that does not load gets a message too.
                from memex.meaning.service import Service

                service = service or Service(Path(data_dir))
                pipe.send(service.answer(request))
            except Exception as error:
                pipe.send(_explained(error))
