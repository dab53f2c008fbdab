"""The `memex` and `memex-mcp` programs."""

import sys


def main() -> None:
    from memex.cli.app import run

    run(sys.argv[1:])


def main_mcp() -> None:
    from memex.cli.app import run

    run(["mcp", *sys.argv[1:]])
