"""Checks /mcp with the official Inspector and conformance suite.

    python -m tests.connectors.conformance [FOLDER]

It needs npm and nginx. The tools are installed in FOLDER, to keep them, or in a temporary one.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import needs
from tests.support.nginx import free_ports, nginx
from tests.support.program import KEY, Memex

PACKAGES = (
    "node@22.24.0",  # The suite crashes on older ones.
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@modelcontextprotocol/inspector@2.12.0",
)
# Pins what those depend on, too. Move it forward with them.
PUBLISHED_BEFORE = "2026-12-26"
# The others need sessions, streams, or the sample tools, prompts and resources of the suite's own.
SCENARIOS = (
    ("2025-11-25", "server-initialize"),
    ("2025-11-25", "ping"),
    ("2025-11-25", "tools-list"),
    ("2025-11-25", "dns-rebinding-protection"),
    ("2026-07-28", "server-stateless"),
    ("2026-07-28", "tools-list"),
    ("2026-07-28", "caching"),
    ("2026-07-28", "http-header-validation"),
    ("2026-07-28", "dns-rebinding-protection"),
)
# Checks within those scenarios that call a sample tool, which Memex does not have.
NEED_SAMPLE_TOOLS = (
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
)
# The suite cannot send a key, so a proxy adds this vault's and leaves the rest as it is.
PROXY = """
server {{
    listen 127.0.0.1:{port};
    location / {{
        proxy_pass {upstream};
        proxy_set_header Host $http_host;
        proxy_set_header Authorization "Bearer {key}";
    }}
}}
"""


def passes_scenario(url, version, scenario, folder):
    results = folder / f"{version}-{scenario}"
    options = ["--url", url, "--spec-version", version, "--scenario", scenario, "-o", results]
    subprocess.run(["conformance", "server", *options], capture_output=True, timeout=120)
    checks = [c for path in results.rglob("checks.json") for c in json.loads(path.read_bytes())]
    for check in checks:
        if check["id"] in NEED_SAMPLE_TOOLS:
            check["status"] = "NOT APPLICABLE"
        elif check["status"] in ("FAILURE", "WARNING"):
            print(f"{check['status']} {check['id']}: {check.get('errorMessage')}")
    counts = Counter(check["status"] for check in checks)
    print(f"{version} {scenario}: {', '.join(f'{n} {s.lower()}' for s, n in counts.items())}")
    return counts["SUCCESS"] > 0 and not counts["FAILURE"]


def passes_inspector(url):
    def inspect(*options):
        target = ["--cli", url, "--transport", "http", "--header", f"Authorization: Bearer {KEY}"]
        command = ["mcp-inspector", *target, "--method", *options]
        return json.loads(subprocess.check_output(command, timeout=120))

    def call(tool, argument):
        return inspect("tools/call", "--tool-name", tool, "--tool-arg", argument)

    tools, text = inspect("tools/list")["tools"], "A grey heron stood in the reeds."
    call("save_to_vault", f"content={text}")
    (found,) = call("search", "query=heron")["structuredContent"]["results"]
    is_same = call("fetch", f"id={json.dumps(found['id'])}")["structuredContent"]["text"] == text
    print(
        f"Inspector: {len(tools)} tools; save, search and fetch {'agree' if is_same else 'DIFFER'}"
    )
    return is_same


def main(folder):
    tools = Path(sys.argv[1]).absolute() if len(sys.argv) > 1 else folder / "tools"
    install = ["install", "--no-audit", "--no-fund", "--loglevel=error", "--prefix", tools]
    pinned = ["--save-exact", "--before", PUBLISHED_BEFORE, *PACKAGES]
    subprocess.run([needs.program("npm"), *install, *pinned], check=True)
    # None of the user's files, displays or settings.
    path = f"{tools / 'node_modules/.bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ.clear()
    os.environ.update(HOME=str(folder), PATH=path)
    memex = Memex(folder / "data", OMNICONTEXT_NO_CLIPBOARD="1", OMNICONTEXT_NO_NOTES="1")
    (port,) = free_ports(1)
    with (
        memex.daemon() as daemon,
        nginx(folder, PROXY.format(port=port, upstream=daemon.url, key=KEY)),
    ):
        url = f"http://127.0.0.1:{port}/mcp"
        passed = [passes_scenario(url, *scenario, folder) for scenario in SCENARIOS]
        return all([*passed, passes_inspector(f"{daemon.url}/mcp")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(Path(scratch)) else 1)
