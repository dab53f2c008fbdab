"""Runs a mounted application in a child that ends after a rest, since Python unloads no library.

The daemon keeps the connections, the guards and the limits. It alone decides when the child ends,
and only while no request is with it, so none is lost.
"""

import asyncio
import gc
import logging
import os
import pickle
import socket
import subprocess
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from itertools import count
from logging.handlers import QueueHandler
from typing import Any, NamedTuple, Self

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memex.desktop.processes import on_stop_signals, settle_as_child, start_child
from memex.encryption.key import Key
from memex.errors import TryLater
from memex.http.guards import Limits
from memex.http.replies import Refusal, explain
from memex.settings import Settings
from memex.vault import Grant, Vault

log = logging.getLogger(__name__)

# Long enough for an assistant's follow-up call.
REST_SECONDS = 45.0
_EXIT_SECONDS = 1.5
_SIZE_BYTES = 4
# Collecting garbage during the imports would only delay the first answer.
_START = "import gc, sys; gc.disable(); from memex.http.relay import main; main(int(sys.argv[1]))"


class _Opening(NamedTuple):
    """The child's first message. Secrets go here, never into its arguments or environment."""

    module: str
    settings: Settings
    key: Key | None


class _Pipe:
    """Many requests share it. Each has a number, under which the two ends speak in turn."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._waiting: dict[int, asyncio.Future[Any]] = {}

    @classmethod
    async def over(cls, descriptor: int) -> Self:
        return cls(*await asyncio.open_connection(sock=socket.socket(fileno=descriptor)))

    @property
    def is_open(self) -> bool:
        return not self._writer.is_closing()

    def close(self) -> None:
        self._writer.transport.abort()

    def send(self, number: int, message: object) -> None:
        data = pickle.dumps((number, message))
        self._writer.write(len(data).to_bytes(_SIZE_BYTES) + data)

    async def receive(self) -> Any:
        size = int.from_bytes(await self._reader.readexactly(_SIZE_BYTES))
        return pickle.loads(await self._reader.readexactly(size))

    async def ask(self, number: int, message: object) -> Any:
        """Raises EOFError if the other end goes before it answers."""
        if not self.is_open:
            raise EOFError
        self.send(number, message)
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        return await answer

    async def listen(self, on_unasked: Callable[[int, Any], object]) -> None:
        """Until either end closes."""
        try:
            with suppress(EOFError, OSError):
                while True:
                    number, message = await self.receive()
                    if (answer := self._waiting.pop(number, None)) is None:
                        on_unasked(number, message)
                    elif not answer.cancelled():
                        answer.set_result(message)
        finally:
            self.close()
            for answer in self._waiting.values():
                if not answer.cancelled():
                    answer.set_exception(EOFError())


class Relay:
    """Stands in for `module`'s application. Requests and replies pass whole: nothing streams."""

    def __init__(self, module: str, vault: Vault) -> None:
        self._module = module
        self._vault = vault
        self._pipe: _Pipe | None = None
        self._starting = asyncio.Lock()
        self._children: set[asyncio.Task[None]] = set()
        self._numbers = count(1)
        self._under_way = 0
        self._rest: asyncio.TimerHandle | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._under_way += 1
        if self._rest:
            self._rest.cancel()
        try:
            reply = await self._ask(scope, (await receive())["body"])
        except EOFError:
            log.warning("HTTP: the process for MCP and OAuth ended during a request")
            raise TryLater("Memex's process for this request ended unexpectedly.") from None
        finally:
            self._under_way -= 1
            if self._pipe and not self._under_way:
                self._rest = asyncio.get_running_loop().call_later(REST_SECONDS, self._pipe.close)
        for message in reply:
            await send(message)

    async def _ask(self, scope: Scope, body: bytes) -> list[Message]:
        async with self._starting:
            if not (self._pipe and self._pipe.is_open):
                self._pipe = await self._start()
        pipe, number, limits = self._pipe, next(self._numbers), Limits().or_lent(scope)
        plain = {name: value for name, value in scope.items() if value is not limits}
        said = await pipe.ask(number, (plain, body))
        while not isinstance(said, list):
            method, *arguments = said
            try:
                await getattr(limits, method)(*arguments)
                refusal = None
            except Refusal as error:
                refusal = (error.status, str(error), error.headers)
            said = await pipe.ask(number, refusal)
        return said

    async def _start(self) -> _Pipe:
        # If the vault has been moved, the child would make an empty one in its place.
        await asyncio.to_thread(self._vault.require_in_place)
        process, ours = start_child(_START)
        with ours:
            pipe = await _Pipe.over(os.dup(ours.fileno()))
        pipe.send(0, _Opening(self._module, self._vault.settings, self._vault.database.key))
        self._children.add(task := asyncio.create_task(_attend(process, pipe)))
        task.add_done_callback(self._children.discard)
        return pipe


def _log(number: int, message: object) -> None:
    if isinstance(message, logging.LogRecord):
        logging.getLogger(message.name).handle(message)


def _see_off(process: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_SECONDS)
    process.kill()
    process.wait()


async def _attend(process: subprocess.Popen[bytes], pipe: _Pipe) -> None:
    """The server's end cancels this, so the child never outlives it."""
    try:
        await pipe.listen(_log)
    finally:
        await asyncio.to_thread(_see_off, process)


class _DaemonsLimits(Limits):
    """They count the daemon's own routes too, and outlast the child."""

    def __init__(self, pipe: _Pipe, number: int) -> None:
        self._pipe, self._number = pipe, number

    async def _ask(self, *call: object) -> None:
        if refusal := await self._pipe.ask(self._number, call):
            raise Refusal(*refusal)

    async def admit(self, grant: Grant) -> None:
        await self._ask("admit", grant)

    async def take_turn(self, what: str, a_minute: int, caller: Hashable) -> None:
        await self._ask("take_turn", what, a_minute, caller)

    async def slow_a_guess(self) -> None:
        await self._ask("slow_a_guess")


class _DaemonsLog(QueueHandler):
    def __init__(self, pipe: _Pipe) -> None:
        logging.Handler.__init__(self)
        self._pipe, self._loop = pipe, asyncio.get_running_loop()

    def enqueue(self, record: logging.LogRecord) -> None:
        self._loop.call_soon_threadsafe(self._pipe.send, 0, record)


async def _answer(
    load: Callable[[], ASGIApp], pipe: _Pipe, number: int, scope: Scope, body: bytes
) -> None:
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    reply: list[Message] = []

    async def send(message: Message) -> None:
        reply.append(message)

    _DaemonsLimits(pipe, number).lend_to(scope)
    try:
        await load()(scope, incoming.get, send)
    except Exception as error:
        explained = explain(error)
        if not reply:
            await explained(scope, incoming.get, send)
    pipe.send(number, reply)


async def _serve(descriptor: int) -> None:
    pipe = await _Pipe.over(descriptor)
    _, opening = await pipe.receive()
    logger = logging.getLogger("memex")
    logger.setLevel(opening.settings.log_level.upper())
    logger.addHandler(_DaemonsLog(pipe))
    answering: set[asyncio.Task[None]] = set()

    @cache
    def load() -> ASGIApp:
        """Within a request, so that a failure is explained, and is tried again at the next."""
        build = import_module(opening.module).build
        gc.freeze()
        gc.enable()
        app: ASGIApp = build(stack.enter_context(Vault(opening.settings, key=opening.key)))
        return app

    def take(number: int, request: tuple[Scope, bytes]) -> None:
        answering.add(task := asyncio.create_task(_answer(load, pipe, number, *request)))
        task.add_done_callback(answering.discard)

    with ExitStack() as stack:
        await pipe.listen(take)


def main(descriptor: int) -> None:
    """The child. It ends when the daemon closes the pipe, or dies."""
    settle_as_child(0)
    # A service manager signals every process, and the daemon may still be finishing a request.
    on_stop_signals(lambda: None)
    asyncio.run(_serve(descriptor))
