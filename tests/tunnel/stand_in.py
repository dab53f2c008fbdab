"""Stands in for cloudflared, which needs Cloudflare. It forwards nothing.

Like the real one, it takes only its own options, logs to stderr, names a quick tunnel before that
can be reached, answers /ready, and drains for a long time after SIGTERM. It notes each start in
STAND_IN_DIR, and is connected while a file `connected` is there. A quick tunnel never connects
by QUIC alone, as where UDP is blocked, nor if it would serve the rules of a config.yml.
"""

import argparse
import json
import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ADDRESS = "https://quiet-marble-otter-lamp.trycloudflare.com"


def log(line):
    print(f"2026-01-01T00:00:00Z {line}", file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    tunnel = parser.add_subparsers(required=True).add_parser("tunnel", allow_abbrev=False)
    tunnel.add_argument("--no-autoupdate", action="store_true", required=True)
    tunnel.add_argument("--metrics", required=True)
    tunnel.add_argument("--config", default=str(Path.home() / ".cloudflared/config.yml"))
    tunnel.add_argument("--protocol", choices=["auto", "quic", "http2"], default="quic")
    tunnel.add_argument("--url")
    tunnel.add_argument("command", nargs="?", choices=["run"])
    options = parser.parse_args()
    folder = Path(os.environ["STAND_IN_DIR"])
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    file = os.environ.get("TUNNEL_TOKEN_FILE")
    token = os.environ.get("TUNNEL_TOKEN") or (file and Path(file).read_text())
    start = {
        "token": token,
        "pid": os.getpid(),
        "arguments": sys.argv[1:],
        "environment": dict(os.environ),
    }
    (folder / "start.part").write_text(json.dumps(start))
    (folder / "start.part").rename(folder / f"{len(list(folder.glob('*.json')))}.json")

    if options.command:
        log(f"INF Settings: map[token:{token or sys.exit('No token.')}]")
        if (folder / "refused").exists():
            sys.exit("Provided Tunnel token is not valid.")
    else:
        log("INF Requesting new quick Tunnel on trycloudflare.com...")
        if (folder / "refused").exists():
            sys.exit('failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel"')
        log("DBG POST https://api.trycloudflare.com/tunnel")
        log(f"INF +{'-' * 60}+\nINF |  {ADDRESS:58}|\nINF +{'-' * 60}+")

    works = options.command or (options.protocol != "quic" and not Path(options.config).is_file())

    class Metrics(BaseHTTPRequestHandler):
        def do_GET(self):
            connected = works and (folder / "connected").exists()
            self.send_response(404 if self.path != "/ready" else 200 if connected else 503)
            self.end_headers()
            (folder / "asked").touch()

    host, _, port = options.metrics.partition(":")
    HTTPServer((host, int(port)), Metrics).serve_forever()


if __name__ == "__main__":
    main()
