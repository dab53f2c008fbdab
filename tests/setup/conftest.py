from tests.setup.machine import cli, managers, on_linux, on_macos  # noqa: F401
