"""Real displays for tests: Xvfb and a headless sway, and ways to copy on them.

with xvfb() as display:
    daemon = start(env=os.environ | display.env)
    display.copy_text("hello")
"""

import os
import pwd
import select
import socket
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.support.needs import eventually, program

PASSWORD_HINT = "x-kde-passwordManagerHint"
TEXT = "text/plain;charset=utf-8"
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Display:
    """`env` holds the variables that a process needs. A copy returns once it is on offer."""

    def __init__(self, server, env, cleanup):
        self.env = env
        self._server = server
        self._cleanup = cleanup

    def copy_text(self, text):
        return self.copy(text.encode())

    def copy_image(self, data, mime_type="image/png"):
        return self.copy(data, mime_type)

    def copy_concealed(self, text):
        """Copy as a password manager does."""
        return self.offer({TEXT: text.encode(), PASSWORD_HINT: b"secret"})

    def shut_down(self):
        _end(self._server)

    def _start(self, command, data):
        with tempfile.TemporaryFile() as source:
            source.write(data)
            source.seek(0)
            process = subprocess.Popen(command, stdin=source, env=os.environ | self.env, **_QUIET)
        self._cleanup.callback(_end, process)
        return process

    def _output(self, command, timeout=30):
        run = subprocess.run(
            command, env=os.environ | self.env, capture_output=True, timeout=timeout
        )
        return run.stdout

    def _serve(self, connection, answer):
        """Answer requests on a thread until the display is closed."""
        closing = threading.Event()

        def serve():
            with suppress(Exception):  # the display may go first
                while not closing.is_set():
                    answer()
                    select.select([connection], [], [], 0.05)
                connection.close()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        self._cleanup.callback(thread.join, 5)
        self._cleanup.callback(closing.set)


class X11Display(Display):
    def __init__(self, server, env, cleanup):
        super().__init__(server, env, cleanup)
        self._observer = self._connect()
        cleanup.callback(self._disconnect)

    def copy(self, data, mime_type="UTF8_STRING", xclip="xclip"):
        """Copy with xclip, and give its process."""
        from Xlib.ext import xfixes

        observer = self._observer
        observer.xfixes_query_version()
        observer.xfixes_select_selection_input(
            observer.screen().root,
            observer.get_atom("CLIPBOARD"),
            xfixes.XFixesSetSelectionOwnerNotifyMask,
        )
        observer.sync()
        while observer.pending_events():
            observer.next_event()
        command = [program(xclip), "-quiet", "-selection", "clipboard", "-t", mime_type]
        process = self._start(command, data)
        eventually(observer.pending_events)
        return process

    def offer(self, formats, app=None):
        """Own the clipboard with several formats, and give the list of those asked for.

        A format whose data is None is never answered. `TARGETS: None` withholds the list itself.
        """
        from Xlib import X, Xatom
        from Xlib.protocol.event import SelectionNotify

        connection, asked = self._connect(), []
        connection.set_error_handler(lambda *_: None)
        window = connection.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        if app:
            window.set_wm_class(app.lower(), app)
        atoms = [connection.get_atom(name) for name in formats]

        def answer():
            while connection.pending_events():
                request = connection.next_event()
                if request.type != X.SelectionRequest:
                    continue
                name = connection.get_atom_name(request.target)
                if name in formats and formats[name] is None:
                    asked.append(name)
                    continue
                given = (Xatom.ATOM, 32, atoms) if name == "TARGETS" else None
                given = (request.target, 8, formats[name]) if name in formats else given
                if given:
                    request.requestor.change_property(request.property, *given)
                reply = SelectionNotify(
                    time=request.time,
                    requestor=request.requestor,
                    selection=request.selection,
                    target=request.target,
                    property=request.property if given else X.NONE,
                )
                request.requestor.send_event(reply)
                connection.sync()
                asked.append(name)

        window.set_selection_owner(connection.get_atom("CLIPBOARD"), X.CurrentTime)
        connection.sync()
        self._serve(connection, answer)
        return asked

    def paste(self):
        # xclip ignores a request that comes while it serves another, so ask again.
        command = [program("xclip"), "-o", "-selection", "clipboard"]
        for timeout in (0.5, 2, 5):
            with suppress(subprocess.TimeoutExpired):
                return self._output(command, timeout)
        return self._output(command)

    def _connect(self):
        import Xlib.display

        return Xlib.display.Display(self.env["DISPLAY"])

    def _disconnect(self):
        with suppress(Exception):  # the display may go first
            self._observer.close()


class WaylandDisplay(Display):
    def __init__(self, server, env, cleanup):
        super().__init__(server, env, cleanup)
        self._copies = cleanup.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        count = f'[ "$CLIPBOARD_STATE" = nil ] || printf . >> {self._copies.name}'
        self._start([program("wl-copy"), "--foreground"], b"there from the start")
        self._start([program("wl-paste"), "--watch", "sh", "-c", count], b"")
        eventually(self._count)
        self._output([program("wl-copy"), "--clear"])

    def copy(self, data, mime_type=TEXT):
        """Copy with wl-copy, and give its process."""
        before = self._count()
        process = self._start([program("wl-copy"), "--foreground", "--type", mime_type], data)
        eventually(lambda: self._count() > before)
        return process

    def offer(self, formats):
        """As on X11. wl-copy offers one format only, so this speaks the protocol itself.

        The list also holds the requests of the wl-paste that counts copies here.
        """
        connection, asked = socket.socket(socket.AF_UNIX), []
        connection.connect(str(Path(self.env["XDG_RUNTIME_DIR"], self.env["WAYLAND_DISPLAY"])))
        registry, listed, manager, seat, device, source, offered = range(2, 9)
        unread, pipes, names, answered = bytearray(), [], {}, set()

        def send(target, opcode, *arguments):
            body = b""
            for argument in arguments:
                if isinstance(argument, str):
                    text = argument.encode() + b"\0"
                    body += struct.pack("I", len(text)) + text + bytes(-len(text) % 4)
                else:
                    body += struct.pack("I", argument)
            connection.sendall(struct.pack("IHH", target, opcode, 8 + len(body)) + body)

        def answer():
            if select.select([connection], [], [], 0)[0]:
                data, descriptors, *_ = socket.recv_fds(connection, 65536, 32)
                if not data:
                    raise ConnectionResetError
                unread.extend(data)
                pipes.extend(descriptors)
            while len(unread) >= 8 and len(unread) >= (size := struct.unpack("H", unread[6:8])[0]):
                (sender, opcode), body = struct.unpack("IH", unread[:6]), bytes(unread[8:size])
                del unread[:size]
                answered.add(sender)
                if sender == registry:
                    names[body[8:].split(b"\0")[0].decode()] = struct.unpack("I", body[:4])[0]
                elif (sender, opcode) == (source, 0):
                    asked.append(body[4:].split(b"\0")[0].decode())
                    if formats[asked[-1]] is None:
                        self._cleanup.callback(os.close, pipes.pop(0))
                        continue
                    with suppress(BrokenPipeError), os.fdopen(pipes.pop(0), "wb") as pipe:
                        pipe.write(formats[asked[-1]])

        self._serve(connection, answer)
        send(1, 1, registry)
        send(1, 0, listed)
        eventually(lambda: listed in answered)
        for interface, new_id in (("zwlr_data_control_manager_v1", manager), ("wl_seat", seat)):
            send(registry, 0, names[interface], interface, 1, new_id)
        send(manager, 1, device, seat)
        send(manager, 0, source)
        for name in formats:
            send(source, 0, name)
        before = self._count()
        send(device, 0, source)
        send(1, 0, offered)
        eventually(lambda: offered in answered and self._count() > before)
        return asked

    def paste(self):
        return self._output([program("wl-paste"), "--no-newline"])

    def _count(self):
        return Path(self._copies.name).stat().st_size


@contextmanager
def xvfb():
    with ExitStack() as cleanup:
        command = [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
        server = subprocess.Popen(
            [*command, "-screen", "0", "640x480x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        cleanup.enter_context(server.stdout)
        cleanup.callback(_end, server)
        number = server.stdout.readline().decode().strip()
        assert number, "Xvfb did not start"
        yield X11Display(server, {"DISPLAY": f":{number}"}, cleanup)


@contextmanager
def sway():
    with ExitStack() as cleanup:
        # Not under pytest's folder: a socket's path is short, and sway's user has to reach it.
        runtime = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="memex-sway-")))
        (runtime / "config").write_text("xwayland disable\nswaybg_command -\n")
        (runtime / "config").chmod(0o644)
        user = {}
        if os.geteuid() == 0:  # sway does not run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(runtime, nobody.pw_uid, nobody.pw_gid)
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        env = {"XDG_RUNTIME_DIR": str(runtime)}
        headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman", "HOME": str(runtime)}
        command = [program("sway"), "--config", runtime / "config"]
        server = subprocess.Popen(command, env=env | headless, cwd=runtime, **user, **_QUIET)
        cleanup.callback(_end, server)
        # The control socket is made after the display's own.
        eventually(lambda: any(runtime.glob("sway-ipc.*")) or server.poll() is not None)
        assert server.poll() is None, "sway did not start"
        name = next(runtime.glob("wayland-?")).name
        yield WaylandDisplay(server, env | {"WAYLAND_DISPLAY": name}, cleanup)


def _end(process):
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
