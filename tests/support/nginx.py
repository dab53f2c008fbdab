"""A real nginx on loopback."""

import socket
import subprocess
from contextlib import ExitStack, contextmanager

from tests.support import needs

_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    {servers}
}}
"""


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


@contextmanager
def nginx(folder, servers):
    program, config = needs.program("nginx", "/usr/sbin/nginx"), folder / "nginx.conf"
    config.write_text(_CONFIG.format(servers=servers))
    with subprocess.Popen([program, "-e", "stderr", "-p", folder, "-c", config]) as process:
        try:
            needs.eventually((folder / "nginx.pid").exists)
            yield
        finally:
            process.terminate()
