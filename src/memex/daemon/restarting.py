"""Beginning again as the same process, so that a terminal or a service manager keeps hold of it.

The lock on the data folder and the port are never let go meanwhile: a request waits, and is not
refused. The vault's key is handed over too, through a pipe, so that nobody is asked for it again.
"""

import json
import logging
import os
import socket
import sys
from dataclasses import dataclass
from typing import NoReturn, Self

from memex.encryption.key import Key

_PIPE = "MEMEX_RESTART_PIPE"


@dataclass
class Handover:
    lock: int | None = None
    listener: socket.socket | None = None
    key: Key | None = None

    @classmethod
    def received(cls) -> Self:
        """Empty at a first start."""
        if not (descriptor := os.environ.pop(_PIPE, None)):
            return cls()
        with os.fdopen(int(descriptor)) as pipe:
            lock, listener, key = json.load(pipe)
        for each in filter(None, (lock, listener)):
            os.set_inheritable(each, False)
        return cls(
            lock, listener and socket.socket(fileno=listener), key and Key(bytes.fromhex(key))
        )

    def close_port(self) -> None:
        if self.listener:
            self.listener.close()
        self.listener = None

    def restart(self) -> NoReturn:
        descriptors = self.lock, self.listener.fileno() if self.listener else None
        theirs, ours = os.pipe()
        with os.fdopen(ours, "w") as pipe:
            json.dump([*descriptors, self.key and self.key.secret.hex()], pipe)
        for each in filter(None, (theirs, *descriptors)):
            os.set_inheritable(each, True)
        logging.shutdown()
        arguments = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, arguments, os.environ | {_PIPE: str(theirs)})
