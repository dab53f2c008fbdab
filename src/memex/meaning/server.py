"""The process that holds the model and the vectors, so that no idle program has to."""

from pathlib import Path

from memex.desktop.processes import serve, settle_as_child
from memex.encryption.key import Key
from memex.errors import MemexError
from memex.meaning.files import INSTALL_ADVICE, ModelError
from memex.meaning.process import Embed, Find


def main(descriptor: str, data_dir: str, niceness: str, warm_seconds: str) -> None:
    """Ends after a rest, and when the program that started it does."""
    settle_as_child(int(niceness))
    service = None

    def answer(message: tuple[Embed | Find, Key | None]) -> object:
        nonlocal service
        request, key = message
        try:
            # Imported here, so that a library that does not load gets a message too.
            from memex.meaning.service import Service

            service = service or Service(Path(data_dir), key=key)
            return service.answer(request)
        except MemexError as error:
            return error
        except ImportError:
            return ModelError(f"The model's libraries are too old or damaged. {INSTALL_ADVICE}")
        # Only the kind is passed on: a library's own message may quote the text.
        except Exception as error:
            return ModelError(f"The model failed ({type(error).__name__}).")

    serve(int(descriptor), answer, float(warm_seconds))
